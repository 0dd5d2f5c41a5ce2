//! Defining and calling the project's functions, and telling which kind of callee a call goes to.

use std::rc::Rc;

use ruff_python_ast::{Expr, ExprCall, Parameters, Stmt, StmtFunctionDef};

use super::builder::output_of;
use super::interpreter::Interpreter;
use super::statements::Exit;
use super::values::{Arguments, Body, Dict, Function, Known, List, Scope, shared};

/// Deeper calls are not followed, which ends recursion.
const MAX_DEPTH: usize = 10;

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
        let mut defaults = Vec::new();
        for parameter in parameters.into_iter().flat_map(Parameters::iter_non_variadic_params) {
            if let Some(default) = parameter.default.as_deref()
                && !default.is_call_expr()
            {
                defaults.push((parameter.name().as_str(), self.value(default)));
            }
        }
        Known::Function(Rc::new(Function {
            name,
            module: self.module,
            parameters,
            returns,
            body,
            closure: Some(self.scope.clone()),
            defaults,
            given: Arguments::default(),
        }))
    }

    pub fn invoke(&mut self, function: &Function<'p>, arguments: Arguments<'p>) -> Known<'p> {
        if matches!(function.body, Body::Block(body) if self.unfollowed.contains(&body.as_ptr())) {
            return self.lend(&arguments);
        }
        let returned = self.try_invoke(function, arguments);
        self.has_raised |= returned.is_none() && !self.is_building();
        // Only a function whose job is to raise is trusted to do so on every path. A subclass may replace a method.
        if let Body::Block(body) = function.body
            && !(body.last().is_some_and(Stmt::is_raise_stmt) && function.given.positional.is_empty())
        {
            *self.helpers.entry(body.as_ptr()).or_default() |= returned.is_some();
        }
        returned.unwrap_or_default()
    }

    /// `None` means that the function raises on this path.
    pub fn try_invoke(&mut self, function: &Function<'p>, arguments: Arguments<'p>) -> Option<Known<'p>> {
        if self.depth >= MAX_DEPTH {
            return Some(self.lend(&arguments));
        }
        let scope = shared(scope_of_call(function, arguments));
        let outer_yields = std::mem::take(&mut self.yielded);
        let returned = self.inside(function.module, scope, |it| it.run_body(function.body));
        let items = std::mem::replace(&mut self.yielded, outer_yields);
        if returned.is_none() || items.is_empty() {
            return returned;
        }
        Some(Known::Yields(shared(List { items, is_open: true, carries: None, is_rearranged: false })))
    }

    fn run_body(&mut self, body: Body<'p>) -> Option<Known<'p>> {
        match body {
            Body::Lambda(body) => {
                self.last_return = Some(self.module.at(body));
                Some(self.value(body))
            }
            Body::Block(body) => match self.block(body) {
                Err(Exit::Return(value)) => Some(value),
                Err(Exit::Raise) => None,
                // A branch that was passed over may have returned something.
                _ if self.is_building() => Some(Known::Opaque),
                _ => Some(Known::NONE),
            },
        }
    }

    pub fn call(&mut self, call: &'p ExprCall, at: &'p Expr) -> Known<'p> {
        let Expr::Attribute(method) = &*call.func else {
            let callee = self.value(&call.func);
            return self.call_value(callee, call, at);
        };
        match self.value(&method.value) {
            owner @ (Known::Library(_) | Known::Module(_) | Known::Class(_) | Known::Instance(..)) => {
                let callee = self.attribute(&owner, &method.attr, None);
                self.call_value(callee, call, at)
            }
            Known::Builder(builder) => {
                let arguments = self.arguments(call);
                self.build(&builder, &method.attr, &arguments, call, at)
            }
            graph @ Known::Compiled(_) if matches!(&*method.attr, "invoke" | "ainvoke") => {
                let arguments = self.arguments(call);
                output_of(graph, &arguments)
            }
            owner => {
                let arguments = self.arguments(call);
                self.method(&owner, &method.attr, &arguments, at)
            }
        }
    }

    fn call_value(&mut self, callee: Known<'p>, call: &'p ExprCall, at: &'p Expr) -> Known<'p> {
        let arguments = self.arguments(call);
        match callee {
            Known::Function(function) => self.invoke(&function, arguments),
            Known::Library(path) => {
                let result = self.library(path.rsplit('.').next().unwrap_or_default(), arguments.clone(), call, at);
                if matches!(result, Known::Opaque) && !only_looks(&path) {
                    self.lend(&arguments);
                }
                result
            }
            Known::Class(_) if self.project.schema(self.module.at(&call.func)).is_some_and(|it| it.is_typed_dict) => {
                self.dictionary(&arguments, at)
            }
            Known::Class(class) => self.instantiate(class, arguments),
            Known::Instance(..) => match self.attribute(&callee, "__call__", None) {
                Known::Function(function) => self.invoke(&function, arguments),
                _ => self.lend(&arguments),
            },
            _ => self.lend(&arguments),
        }
    }

    /// A call of code that is not followed.
    pub fn lend(&mut self, arguments: &Arguments<'p>) -> Known<'p> {
        let named = arguments.named.iter().map(|(_, value)| value);
        self.lent.extend(arguments.positional.iter().chain(named).cloned());
        Known::Opaque
    }

    fn arguments(&mut self, call: &'p ExprCall) -> Arguments<'p> {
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
        for argument in arguments.positional.iter().chain(arguments.named.iter().map(|(_, value)| value)) {
            if let Known::Dict(dict) = argument
                && dict.borrow().is_state
            {
                self.used_again.extend(dict.borrow().entries.iter().map(|it| it.key.clone()));
            }
        }
        arguments
    }

    /// As `dict(...)` does.
    pub fn dictionary(&mut self, arguments: &Arguments<'p>, at: &'p Expr) -> Known<'p> {
        let mut dict = Dict::default();
        for other in &arguments.positional {
            dict.merge(other);
        }
        for (name, value) in &arguments.named {
            match name.as_str() {
                "**" => dict.merge(value),
                name => dict.set(&Known::Constant(name.into()), value.clone(), self.module.at(at)),
            }
        }
        Known::Dict(shared(dict))
    }
}

/// Python's own functions neither change nor hand back their arguments, apart from those about attributes.
fn only_looks(path: &str) -> bool {
    let builtin = path.strip_prefix("builtins.");
    builtin.is_some_and(|name| !name.contains('.') && !["vars", "setattr", "delattr"].contains(&name))
}

/// The scope in which a call starts, with a value for each parameter.
fn scope_of_call<'p>(function: &Function<'p>, arguments: Arguments<'p>) -> Scope<'p> {
    let mut scope = Scope { parent: function.closure.clone(), ..Scope::default() };
    let Some(parameters) = function.parameters else { return scope };
    let mut positional = function.given.positional.iter().cloned().chain(arguments.positional);
    let keywords =
        Arguments { named: [function.given.named.clone(), arguments.named].concat(), ..Arguments::default() };
    let by_position = parameters.posonlyargs.len() + parameters.args.len();
    for (index, parameter) in parameters.iter_non_variadic_params().enumerate() {
        let name = parameter.name().as_str();
        let given = match keywords.named(name) {
            Some(value) => Some(value.clone()),
            None if index < by_position => positional.next(),
            None => None,
        };
        let default = || function.defaults.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone());
        scope.names.insert(name, given.or_else(default).unwrap_or_default());
    }
    if let Some(rest) = &parameters.vararg {
        scope.names.insert(rest.name.as_str(), Known::list(positional.collect(), false));
    }
    if let Some(rest) = &parameters.kwarg {
        scope.names.insert(rest.name.as_str(), Known::Opaque);
    }
    scope
}
