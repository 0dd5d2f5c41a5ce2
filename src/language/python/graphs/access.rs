//! Reading and setting items and attributes, which is how code reaches the state.

use std::rc::Rc;

use ruff_python_ast::{Expr, StmtAugAssign, StmtFunctionDef};

use super::interpreter::{Interpreter, Mutation, Read};
use super::values::{Dict, Function, Known, List, Output, Part};
use crate::language::python::source::{At, Symbol};
use crate::model::value::Value;

impl<'p> Interpreter<'p> {
    pub fn read(&mut self, key: &str, at: &'p Expr) -> Known<'p> {
        self.reads.push(Read { key: key.into(), at: self.module.at(at), is_of_last_item: false, members: Vec::new() });
        Known::Part(Part { key: key.into(), is_whole: true, is_through_copy: false })
    }

    pub fn item(&mut self, owner: &Known<'p>, key: &Known<'p>, at: &'p Expr) -> Known<'p> {
        match (owner, key.constant()) {
            (Known::Dict(dict), Some(wanted)) => {
                let dict = dict.borrow();
                match (dict.entries.iter().find(|entry| entry.key == *wanted), wanted.as_str(), &dict.carries) {
                    (Some(own), ..) => own.value.clone(),
                    (_, Some(channel), _) if dict.is_state => self.read(channel, at),
                    // A shallow copy shares its values with the channel.
                    (_, _, Some(key)) if !dict.is_overwritten => {
                        Known::Part(Part { key: key.clone(), is_whole: false, is_through_copy: false })
                    }
                    _ => Known::Opaque,
                }
            }
            (Known::OutputOf(output @ Output { key: None, .. }), Some(Value::Str(key))) => {
                Known::OutputOf(Output { key: Some(key.to_string()), ..output.clone() })
            }
            (Known::List(list), Some(Value::Int(index))) if !list.borrow().is_open => {
                let items = &list.borrow().items;
                usize::try_from(if *index < 0 { index + items.len() as i128 } else { *index })
                    .ok()
                    .and_then(|it| items.get(it))
                    .cloned()
                    .unwrap_or_default()
            }
            (Known::List(list), _) => list.borrow().any_item(),
            (Known::Part(part), member) => {
                if let Some(read) = self.reads.iter_mut().rfind(|read| part.is_whole && read.key == part.key) {
                    read.members.extend(member.and_then(Value::as_str).map(String::from));
                }
                Known::Part(Part { is_whole: false, ..part.clone() })
            }
            (Known::Library(_) | Known::Class(_), _) => owner.clone(),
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
                    _ if class
                        .body
                        .iter()
                        .any(|it| it.as_ann_assign_stmt().is_some_and(|it| class.with(&*it.target).text() == name)) =>
                    {
                        Known::Opaque
                    }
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
        let is = |decorator: &str| method.decorator_list.iter().any(|it| method.with(it).text().ends_with(decorator));
        let Known::Function(function) = self.symbol(Symbol::Function(method)) else { return Known::Opaque };
        let mut function = Function::clone(&function);
        function.given.positional.extend((!is("staticmethod")).then(|| instance.clone()));
        if is("property") { self.invoke(&function, Default::default()) } else { Known::Function(Rc::new(function)) }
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
        let (owner, key) = match target {
            Expr::Name(name) => return drop(self.scope.borrow_mut().names.insert(&name.id, value)),
            Expr::Subscript(it) => (self.value(&it.value), self.value(&it.slice)),
            Expr::Attribute(it) => match self.value(&it.value) {
                Known::Instance(_, attributes) if self.is_building() => {
                    return drop(attributes.borrow_mut().names.insert(&it.attr, value));
                }
                owner => (owner, Known::Constant(it.attr.as_str().into())),
            },
            Expr::Starred(it) => return self.assign(&it.value, Known::Opaque),
            _ => {
                let parts = target.as_tuple_expr().map(|it| &it.elts).or(target.as_list_expr().map(|it| &it.elts));
                let List { items, is_open, .. } = value.elements();
                let fits = !is_open && parts.is_some_and(|parts| parts.len() == items.len());
                let mut items = items.into_iter().filter(|_| fits);
                return parts
                    .into_iter()
                    .flatten()
                    .for_each(|part| self.assign(part, items.next().unwrap_or_default()));
            }
        };
        self.mutate(&owner, target, false);
        match owner {
            Known::Dict(dict) => dict.borrow_mut().set(&key, value, self.module.at(target)),
            Known::List(list) => list.borrow_mut().forget(),
            _ => {}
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
