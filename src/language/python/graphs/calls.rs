//! Calls of the project's functions, and of the built-ins and methods that graphs are written with.

use std::rc::Rc;

use ruff_python_ast::{Expr, ExprCall, Parameters, StmtFunctionDef};

use super::interpreter::Interpreter;
use super::statements::Exit;
use super::values::{Arguments, Body, Dict, Function, Known, List, Part, Scope, shared};
use crate::model::value::Value;

const MAX_DEPTH: usize = 10;
/// Methods that only a container has, and those that change one but that other objects have too.
const SURE_MUTATORS: [&str; 7] = ["append", "extend", "insert", "sort", "reverse", "setdefault", "popitem"];
const LIKELY_MUTATORS: [&str; 6] = ["update", "add", "pop", "remove", "clear", "discard"];

impl<'p> Interpreter<'p> {
    pub fn define(&mut self, function: &'p StmtFunctionDef) -> Known<'p> {
        self.function(
            &function.name,
            Some(&function.parameters),
            function.returns.as_deref(),
            Body::Block(&function.body),
        )
    }

    pub fn function(
        &mut self,
        name: &'p str,
        parameters: Option<&'p Parameters>,
        returns: Option<&'p Expr>,
        body: Body<'p>,
    ) -> Known<'p> {
        let defaults = parameters.into_iter().flat_map(Parameters::iter_non_variadic_params);
        let defaults = defaults
            .filter_map(|it| {
                Some((it.name().as_str(), self.value(it.default.as_deref().filter(|it| !it.is_call_expr())?)))
            })
            .collect();
        let (module, closure) = (self.module, Some(self.scope.clone()));
        Known::Function(Rc::new(Function {
            name,
            module,
            parameters,
            returns,
            body,
            closure,
            defaults,
            given: Arguments::default(),
        }))
    }

    pub fn invoke(&mut self, function: &Function<'p>, arguments: Arguments<'p>) -> Known<'p> {
        self.try_invoke(function, arguments).unwrap_or_default()
    }

    /// `None` means that the function raises on this path.
    pub fn try_invoke(&mut self, function: &Function<'p>, arguments: Arguments<'p>) -> Option<Known<'p>> {
        if self.depth >= MAX_DEPTH {
            return Some(Known::Opaque);
        }
        let mut positional = function.given.positional.iter().cloned().chain(arguments.positional);
        let named =
            Arguments { named: [function.given.named.clone(), arguments.named].concat(), ..Arguments::default() };
        let mut scope = Scope { parent: function.closure.clone(), ..Scope::default() };
        if let Some(parameters) = function.parameters {
            let by_position = parameters.posonlyargs.len() + parameters.args.len();
            for (index, name) in parameters.iter_non_variadic_params().map(|it| it.name().as_str()).enumerate() {
                let given =
                    named.named(name).cloned().or_else(|| if index < by_position { positional.next() } else { None });
                let default =
                    || function.defaults.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone());
                scope.names.insert(name, given.or_else(default).unwrap_or_default());
            }
            scope.names.extend(
                parameters
                    .vararg
                    .iter()
                    .map(|it| (it.name.as_str(), Known::list(positional.by_ref().collect(), false))),
            );
            scope.names.extend(parameters.kwarg.iter().map(|it| (it.name.as_str(), Known::Opaque)));
        }
        let outer = std::mem::take(&mut self.yielded);
        let returned = self.inside(function.module, shared(scope), |it| match function.body {
            Body::Lambda(body) => {
                it.last_return = Some(it.module.at(body));
                Some(it.value(body))
            }
            Body::Block(body) => match it.block(body) {
                Err(Exit::Return(value)) => Some(value),
                Err(Exit::Raise) => None,
                // A branch that was passed over may have returned something.
                _ if it.is_building() => Some(Known::Opaque),
                _ => Some(Known::NONE),
            },
        });
        let items = std::mem::replace(&mut self.yielded, outer);
        returned.map(|it| {
            if items.is_empty() { it } else { Known::Yields(shared(List { items, is_open: true, carries: None })) }
        })
    }

    pub fn call(&mut self, call: &'p ExprCall, at: &'p Expr) -> Known<'p> {
        let (owner, callee) = match &*call.func {
            Expr::Attribute(it) => match self.value(&it.value) {
                owner @ (Known::Library(_) | Known::Module(_) | Known::Class(_) | Known::Instance(..)) => {
                    (None, self.attribute(&owner, &it.attr, None))
                }
                owner => (Some((owner, it.attr.as_str())), Known::Opaque),
            },
            other => (None, self.value(other)),
        };
        let mut arguments = Arguments::default();
        for argument in &call.arguments.args {
            match argument {
                Expr::Starred(it) => arguments.positional.extend(self.value(&it.value).elements().items),
                _ => arguments.positional.push(self.value(argument)),
            }
        }
        for keyword in &call.arguments.keywords {
            let value = self.value(&keyword.value);
            arguments.named.push((keyword.arg.as_deref().unwrap_or("**").into(), value));
        }
        match (owner, callee) {
            (Some((Known::Builder(builder), name)), _) => self.build(&builder, name, &arguments, call, at),
            (Some((owner, name)), _) => self.method(&owner, name, &arguments, at),
            (_, Known::Function(function)) => self.invoke(&function, arguments),
            (_, Known::Library(path)) => self.library(path.rsplit('.').next().unwrap_or_default(), arguments, call, at),
            (_, Known::Class(_))
                if self.project.schema(self.module.at(&call.func)).is_some_and(|it| it.is_typed_dict) =>
            {
                self.dictionary(&arguments, at)
            }
            (_, Known::Class(class)) => self.instantiate(class, arguments),
            (_, instance @ Known::Instance(..)) => match self.attribute(&instance, "__call__", None) {
                Known::Function(function) => self.invoke(&function, arguments),
                _ => Known::Opaque,
            },
            _ => Known::Opaque,
        }
    }

    /// As `dict(...)` does.
    fn dictionary(&mut self, arguments: &Arguments<'p>, at: &'p Expr) -> Known<'p> {
        let mut dict = Dict::default();
        arguments.positional.iter().for_each(|other| dict.merge(other));
        for (name, value) in &arguments.named {
            match name.as_str() {
                "**" => dict.merge(value),
                name => dict.set(&Known::Constant(name.into()), value.clone(), self.module.at(at)),
            }
        }
        Known::Dict(shared(dict))
    }

    fn library(&mut self, name: &str, arguments: Arguments<'p>, call: &'p ExprCall, at: &'p Expr) -> Known<'p> {
        let first = arguments.positional.first().cloned().unwrap_or_default();
        let number =
            |known: &Known<'_>| if let Some(Value::Int(number)) = known.constant() { Some(*number) } else { None };
        let int = |number: i128| Known::Constant(Value::Int(number));
        match (name, &first) {
            ("StateGraph", _) => self.new_builder(call, at),
            ("dict", _) | ("replace" | "asdict", Known::Dict(_)) => self.dictionary(&arguments, at),
            ("list", _) if arguments.positional.is_empty() => Known::list(Vec::new(), false),
            ("list" | "tuple", _) => Known::List(shared(first.elements())),
            ("sorted" | "reversed" | "iter" | "filter", _) => {
                let of = if name == "filter" { arguments.positional.get(1).unwrap_or(&first) } else { &first };
                Known::list(vec![of.elements().any_item()], true)
            }
            ("next" | "max" | "min", _) if name == "next" || arguments.positional.len() == 1 => {
                first.elements().any_item()
            }
            ("getattr", _) => match arguments.positional.get(1).and_then(Known::text) {
                Some(attribute) => self.attribute(&first, attribute, Some(at)),
                None => Known::Opaque,
            },
            ("cast", _) => arguments.positional.get(1).cloned().unwrap_or_default(),
            ("RunnableLambda", _) => first,
            ("partial", Known::Function(function)) => {
                let mut function = Function::clone(function);
                function.given.positional.extend(arguments.positional.into_iter().skip(1));
                function.given.named.extend(arguments.named);
                Known::Function(Rc::new(function))
            }
            ("len", Known::List(list)) if !list.borrow().is_open => int(list.borrow().items.len() as i128),
            ("range", _) => match arguments.positional.iter().map(number).collect::<Option<Vec<_>>>().as_deref() {
                Some(&[to]) if to < 1_000 => Known::list((0..to).map(int).collect(), false),
                Some(&[from, to]) if to.saturating_sub(from) < 1_000 => {
                    Known::list((from..to).map(int).collect(), false)
                }
                _ => Known::Opaque,
            },
            ("enumerate", _) => {
                let List { items, is_open, .. } = first.elements();
                let start = arguments.get(1, "start").map_or(Some(0), number).filter(|_| !is_open);
                let row = |(item, offset)| {
                    Known::list(vec![start.map_or(Known::Opaque, |start| int(start + offset)), item], false)
                };
                Known::list(items.into_iter().zip(0..).map(row).collect(), is_open)
            }
            ("zip", _) => {
                let columns: Vec<List<'p>> = arguments.positional.iter().map(Known::elements).collect();
                let is_open = columns.iter().any(|column| column.is_open);
                let cell = |column: &List<'p>, row: usize| {
                    if is_open && !column.is_open { Known::Opaque } else { column.items[row].clone() }
                };
                let rows = 0..columns.iter().map(|column| column.items.len()).min().unwrap_or(0);
                Known::list(
                    rows.map(|row| Known::list(columns.iter().map(|column| cell(column, row)).collect(), false))
                        .collect(),
                    is_open,
                )
            }
            _ if name.starts_with(char::is_uppercase) => Known::Built(Rc::new((name.into(), arguments))),
            _ => Known::Opaque,
        }
    }

    fn method(&mut self, owner: &Known<'p>, name: &str, arguments: &Arguments<'p>, at: &'p Expr) -> Known<'p> {
        let first = arguments.positional.first().cloned().unwrap_or_default();
        if SURE_MUTATORS.contains(&name) || LIKELY_MUTATORS.contains(&name) {
            self.mutate(owner, at, LIKELY_MUTATORS.contains(&name));
        }
        match (owner, name) {
            (Known::Dict(_) | Known::Part(_) | Known::OutputOf(_), "get" | "setdefault") => {
                return self.item(owner, &first, at);
            }
            (Known::Part(_), "values") => return Known::List(shared(List { carries: None, ..owner.elements() })),
            (Known::Part(part), "copy") => {
                let is_shallow = part.is_whole && arguments.named.is_empty();
                let inner = Known::Part(Part { is_whole: false, is_through_copy: true, ..part.clone() });
                let items = vec![if is_shallow { inner } else { Known::Opaque }];
                return Known::List(shared(List { items, ..owner.elements() }));
            }
            (Known::List(list), "copy") => return Known::List(shared(list.borrow().clone())),
            (Known::List(list), "append") => {
                list.borrow_mut().extend(List { items: vec![first], is_open: self.open_loops > 0, carries: None })
            }
            (Known::List(list), "extend") => {
                let more = first.elements();
                list.borrow_mut().extend(List { is_open: more.is_open || self.open_loops > 0, ..more });
            }
            (Known::List(list), "insert" | "pop" | "remove" | "clear" | "sort" | "reverse") => {
                *list.borrow_mut() = List { items: vec![Known::Opaque], is_open: true, carries: None };
            }
            (Known::List(list), "update" | "add") => list.borrow_mut().forget(),
            (Known::Dict(dict), "update") => {
                let more = self.dictionary(arguments, at);
                dict.borrow_mut().merge(&more);
            }
            (Known::Dict(dict), "pop" | "clear") => dict.borrow_mut().remove(&first),
            (Known::Dict(_), "copy" | "model_copy" | "model_dump" | "dict")
                if arguments.named.iter().all(|(name, _)| name == "update") =>
            {
                let positional = [owner].into_iter().chain(arguments.named("update")).cloned().collect();
                return self.dictionary(&Arguments { positional, ..Arguments::default() }, at);
            }
            (Known::Dict(dict), "items" | "keys" | "values") if !dict.borrow().is_open && !dict.borrow().is_state => {
                let part = |entry: &super::values::Entry<'p>| match (name, Known::Constant(entry.key.clone())) {
                    ("items", key) => Known::list(vec![key, entry.value.clone()], false),
                    ("keys", key) => key,
                    _ => entry.value.clone(),
                };
                return Known::list(dict.borrow().entries.iter().map(part).collect(), false);
            }
            (Known::Constant(Value::Str(text)), "lower") => {
                return Known::Constant(text.to_lowercase().as_str().into());
            }
            (Known::Constant(Value::Str(text)), "upper") => {
                return Known::Constant(text.to_uppercase().as_str().into());
            }
            (Known::Function(_), "with_config" | "with_retry") => return owner.clone(),
            _ => {}
        }
        Known::Opaque
    }
}
