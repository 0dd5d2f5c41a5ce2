//! Reading and setting items and attributes, which is how code reaches the state.

use std::rc::Rc;

use ruff_python_ast::{Expr, StmtAugAssign, StmtClassDef, StmtFunctionDef};

use super::interpreter::{Interpreter, Mutation, Read};
use super::values::{Arguments, Dict, Function, Known, List, Output, Part, Shared};
use crate::language::python::source::{At, Symbol};
use crate::model::value::Value;

impl<'p> Interpreter<'p> {
    /// `state` is the state, or a copy of it.
    pub fn read(&mut self, key: &str, state: &Dict<'p>, at: &'p Expr) -> Known<'p> {
        let is_lent = self.lent.iter().any(|it| matches!(it, Known::Dict(dict) if dict.borrow().is_state));
        let is_for_another_type = self.has_inspected_state && at.is_attribute_expr();
        let (at, is_of_the_input) = (self.module.at(at), !state.is_open && !is_lent && !is_for_another_type);
        self.reads.push(Read { key: key.into(), at, is_of_the_input, is_of_last_item: false, members: Vec::new() });
        Known::Part(Part { key: key.into(), is_whole: true, is_through_copy: false, is_detached: state.is_detached })
    }

    pub fn item(&mut self, owner: &Known<'p>, key: &Known<'p>, at: &'p Expr) -> Known<'p> {
        match (owner, key.constant()) {
            (Known::Dict(dict), Some(wanted)) => self.entry(dict, wanted, at),
            (Known::OutputOf(output @ Output { key: None, .. }), Some(Value::Str(key))) => {
                Known::OutputOf(Output { key: Some(key.to_string()), ..output.clone() })
            }
            (Known::List(list), Some(Value::Int(index))) if !list.borrow().is_open => {
                let items = &list.borrow().items;
                let index = if *index < 0 { index + items.len() as i128 } else { *index };
                usize::try_from(index).ok().and_then(|it| items.get(it)).cloned().unwrap_or_default()
            }
            (Known::List(list), _) => list.borrow().any_item(),
            (Known::Part(part), member) => {
                if part.is_whole
                    && let Some(member) = member.and_then(Value::as_str)
                    && let Some(read) = self.reads.iter_mut().rfind(|read| read.key == part.key)
                {
                    read.members.push(member.into());
                }
                Known::Part(Part { is_whole: false, ..part.clone() })
            }
            (Known::Library(_) | Known::Class(_), _) => owner.clone(),
            _ => Known::Opaque,
        }
    }

    fn entry(&mut self, dict: &Shared<Dict<'p>>, wanted: &Value, at: &'p Expr) -> Known<'p> {
        let dict = dict.borrow();
        if let Some(own) = dict.entries.iter().find(|entry| entry.key == *wanted) {
            self.used_again.extend(dict.is_state.then(|| wanted.clone()));
            return own.value.clone();
        }
        if dict.is_state
            && let Some(channel) = wanted.as_str()
        {
            return self.read(channel, &dict, at);
        }
        match &dict.carries {
            // A shallow copy shares its values with the channel.
            Some(key) if !dict.is_overwritten => Known::Part(Part {
                key: key.clone(),
                is_whole: false,
                is_through_copy: false,
                is_detached: dict.is_detached,
            }),
            _ => Known::Opaque,
        }
    }

    pub fn attribute(&mut self, owner: &Known<'p>, name: &str, at: Option<&'p Expr>) -> Known<'p> {
        match (owner, at) {
            (Known::Dict(_) | Known::Part(_), Some(at)) => self.item(owner, &Known::Constant(name.into()), at),
            (Known::Library(path), _) => self.symbol(Symbol::External(format!("{path}.{name}"))),
            (Known::Module(module), _) => self.symbol(self.project.resolve_path(module, module.end(), &[name])),
            (Known::Class(class), _) => self.symbol(self.project.attribute(*class, name)),
            (Known::Instance(class, attributes), _) => {
                let own = attributes.borrow().names.get(name).cloned();
                own.unwrap_or_else(|| match self.project.attribute(*class, name) {
                    Symbol::Function(method) => self.bound(method, owner),
                    // A field's default says nothing about this instance.
                    _ if declares_field(*class, name) => Known::Opaque,
                    other => self.symbol(other),
                })
            }
            (Known::Function(function), _) if name == "__name__" => Known::Constant(function.name.into()),
            // The value of a string enum's member.
            (Known::Constant(_), _) if name == "value" => owner.clone(),
            _ => Known::Opaque,
        }
    }

    fn bound(&mut self, method: At<'p, StmtFunctionDef>, instance: &Known<'p>) -> Known<'p> {
        let Known::Function(function) = self.symbol(Symbol::Function(method)) else { return Known::Opaque };
        let mut function = Function::clone(&function);
        if !method.has_decorator("staticmethod") {
            function.given.positional.push(instance.clone());
        }
        if method.has_decorator("property") {
            self.invoke(&function, Arguments::default())
        } else {
            Known::Function(Rc::new(function))
        }
    }

    pub fn mutate(&mut self, owner: &Known<'p>, at: &'p Expr, needs_a_container: bool) {
        if let Known::Part(part) = owner {
            self.mutations.push(Mutation { part: part.clone(), at: self.module.at(at), needs_a_container });
        }
        // An output that has been edited may no longer hold what the graph was given.
        if let Known::OutputOf(output) = owner {
            *output.given.borrow_mut() = Dict { is_open: true, ..Dict::default() };
        }
    }

    pub fn assign(&mut self, target: &'p Expr, value: Known<'p>) {
        match target {
            Expr::Name(name) => self.bind(&name.id, value),
            Expr::Subscript(it) => {
                let (owner, key) = (self.value(&it.value), self.value(&it.slice));
                self.set_item(&owner, &key, value, target);
            }
            Expr::Attribute(it) => match self.value(&it.value) {
                Known::Instance(_, attributes) if self.is_building() => {
                    attributes.borrow_mut().names.insert(&it.attr, value);
                }
                owner => {
                    self.forget_flags(&it.attr);
                    self.set_item(&owner, &Known::Constant(it.attr.as_str().into()), value, target);
                }
            },
            Expr::Starred(it) => self.assign(&it.value, Known::Opaque),
            Expr::Tuple(it) => self.unpack(&it.elts, &value),
            Expr::List(it) => self.unpack(&it.elts, &value),
            _ => {}
        }
    }

    fn set_item(&mut self, owner: &Known<'p>, key: &Known<'p>, value: Known<'p>, at: &'p Expr) {
        self.mutate(owner, at, false);
        self.used_again.retain(|it| Some(it) != key.constant());
        match owner {
            Known::Dict(dict) => dict.borrow_mut().set(key, value, self.module.at(at)),
            Known::List(list) => list.borrow_mut().forget(),
            _ => {}
        }
    }

    fn unpack(&mut self, targets: &'p [Expr], value: &Known<'p>) {
        let List { items, is_open, .. } = value.elements();
        let fits = !is_open && items.len() == targets.len();
        let items = if fits { items } else { vec![Known::Opaque; targets.len()] };
        for (target, item) in targets.iter().zip(items) {
            self.assign(target, item);
        }
    }

    pub fn delete(&mut self, target: &'p Expr) {
        if let Expr::Subscript(it) = target {
            let (owner, key) = (self.value(&it.value), self.value(&it.slice));
            self.mutate(&owner, target, false);
            if let Known::Dict(dict) = owner {
                dict.borrow_mut().remove(&key);
            }
        }
    }

    pub fn augment(&mut self, statement: &'p StmtAugAssign) {
        let (old, more) = (self.value(&statement.target), self.value(&statement.value));
        let is_whole = old.carries().is_some();
        // `+=` changes a list in place, but only rebinds a number or a string.
        if is_whole || matches!(&more, Known::List(list) if !list.borrow().is_open) {
            self.mutate(&old, &statement.target, is_whole);
        }
        self.assign(&statement.target, Self::operation(&old, statement.op, &more));
    }
}

fn declares_field(class: At<'_, StmtClassDef>, name: &str) -> bool {
    class.body.iter().filter_map(|it| it.as_ann_assign_stmt()).any(|it| class.with(&*it.target).text() == name)
}
