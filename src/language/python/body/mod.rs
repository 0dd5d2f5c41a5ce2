//! Reads a reducer's body and its helpers for what they expect of their arguments.
//!
//! Names from outside a function are put to the worker, which knows closures, partials and constants.

mod calls;
mod expressions;
mod statements;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Parameters, Stmt};
use ruff_text_size::Ranged;
use serde::Deserialize;

use super::known_types::expand;
use super::source::{Module, Project, read_names};
use crate::language::infer::{Body, Flow, Kind, Made, Term, Terms, join};
use crate::model::shape::Shape;
use crate::model::value::Value;

/// Loops are read twice and helpers at each call, so the work needs a bound.
const MAX_STEPS: usize = 60_000;
const MAX_CALL_DEPTH: usize = 6;

/// A Python function, as the worker knows it.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Definition {
    pub file: String,
    pub line: u32,
    pub name: String,
    parameters: Vec<String>,
    /// Parameters that a partial or a bound method has filled in.
    given: Vec<String>,
    scope: usize,
}

/// What the worker says a name means.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Meaning {
    qualified: Option<String>,
    function: Option<Definition>,
    class: Option<Shape>,
    constants: Vec<Value>,
    members: Option<Vec<Value>>,
    table: Vec<Definition>,
    /// A compiled regular expression's.
    pattern: Option<String>,
}

/// Asks what a dotted name means in a scope, after some import statements.
pub(super) type Ask<'a> = &'a mut dyn FnMut(usize, &[&str], &[String]) -> Meaning;

#[derive(Clone, Copy)]
enum Code<'p> {
    Block(&'p [Stmt]),
    Lambda(&'p Expr),
}

#[derive(Clone)]
struct Function<'p> {
    module: &'p Module,
    parameters: Option<&'p Parameters>,
    code: Code<'p>,
    given: Vec<String>,
    scope: usize,
    /// The call in which a nested function was defined.
    parent: Option<usize>,
}

struct Frame<'p> {
    function: Function<'p>,
    variables: HashMap<&'p str, Terms>,
    imports: Vec<String>,
    returned: Terms,
}

struct Reader<'p, 'a> {
    project: &'p Project,
    ask: Ask<'a>,
    flow: Flow,
    functions: Vec<Function<'p>>,
    frames: Vec<Frame<'p>>,
    stack: Vec<usize>,
    meanings: HashMap<(usize, Vec<&'p str>), Terms>,
    reads: HashSet<String>,
    steps: usize,
}

/// What the body shows, and the outside names that it reads.
pub(super) fn read(project: &Project, reducer: Option<&Definition>, ask: Ask<'_>) -> (Body, HashSet<String>) {
    let (flow, functions, frames, stack, meanings, reads) = Default::default();
    let mut reader = Reader { project, ask, flow, functions, frames, stack, meanings, reads, steps: 0 };
    let arguments = [reader.flow.body.state, reader.flow.body.update].map(|node| vec![Term::Input(node)]);
    if let Some(function) = reducer.and_then(|it| reader.define(it)) {
        let returned = reader.invoke(function, &arguments, &[]);
        reader.flow.mark(&returned, Kind::Joined);
    }
    (reader.flow.body, reader.reads)
}

impl<'p> Reader<'p, '_> {
    fn frame(&mut self) -> &mut Frame<'p> {
        &mut self.frames[self.stack[self.stack.len() - 1]]
    }

    fn variable(&self, name: &str) -> Option<&Terms> {
        let frames = std::iter::successors(self.stack.last().copied(), |&frame| self.frames[frame].function.parent);
        frames.into_iter().find_map(|frame| self.frames[frame].variables.get(name))
    }

    fn define(&mut self, definition: &Definition) -> Option<usize> {
        let module = self.project.module(Path::new(&definition.file)).ok()?;
        let mut search = Search { module, definition, found: None };
        search.visit_body(&module.body);
        let (parameters, code) = search.found?;
        let given = definition.given.clone();
        self.functions.push(Function { module, parameters, code, given, scope: definition.scope, parent: None });
        Some(self.functions.len() - 1)
    }

    fn nested(&mut self, parameters: Option<&'p Parameters>, code: Code<'p>) -> Terms {
        let (outer, parent) = (self.frame().function.clone(), self.stack.last().copied());
        self.functions.push(Function { parameters, code, given: Vec::new(), parent, ..outer });
        vec![Term::Function(self.functions.len() - 1)]
    }

    fn invoke(&mut self, function: usize, arguments: &[Terms], keywords: &[(&'p str, Terms)]) -> Terms {
        let function = self.functions[function].clone();
        let start =
            |function: &Function<'_>| function.parameters.map(|it| (std::ptr::from_ref(function.module), it.start()));
        let recursion =
            self.stack.iter().filter(|&&frame| start(&self.frames[frame].function) == start(&function)).count();
        if self.stack.len() >= MAX_CALL_DEPTH || recursion > 2 {
            return arguments.concat();
        }
        let open = function.parameters.into_iter().flat_map(|it| it.posonlyargs.iter().chain(&it.args));
        let open = open.map(|it| it.name().as_str()).filter(|name| !function.given.iter().any(|given| given == name));
        let variables = open.zip(arguments.iter().cloned()).chain(keywords.iter().cloned()).collect();
        let code = function.code;
        self.stack.push(self.frames.len());
        self.frames.push(Frame { function, variables, imports: Vec::new(), returned: Terms::new() });
        let returned = match code {
            Code::Lambda(body) => self.value(body),
            Code::Block(body) => {
                read_names(body, &mut self.reads);
                self.block(body);
                self.frame().returned.clone()
            }
        };
        self.stack.pop();
        returned
    }

    fn outside(&mut self, path: Vec<&'p str>) -> Terms {
        let (scope, imports) = (self.frame().function.scope, self.frame().imports.clone());
        if let Some(known) = self.meanings.get(&(scope, path.clone())) {
            return known.clone();
        }
        let meaning = (self.ask)(scope, &path, &imports);
        let mut terms: Terms = meaning.qualified.map(Term::Named).into_iter().collect();
        terms.extend(meaning.class.map(|class| Term::Class(expand(&class))));
        terms.extend(meaning.function.and_then(|it| self.define(&it)).map(Term::Function));
        meaning.pattern.iter().for_each(|pattern| self.flow.pattern(pattern));
        for constant in meaning.constants {
            join(&mut terms, self.flow.literal(constant));
        }
        if let Some(members) = meaning.members {
            let values = meaning.table.iter().filter_map(|it| self.define(it)).map(Term::Function).collect();
            let kind = (!meaning.table.is_empty()).then_some(Kind::Map);
            terms.extend(self.flow.make(Made {
                kind,
                items: members.into_iter().map(Term::Literal).collect(),
                values,
                ..Made::default()
            }));
        }
        self.meanings.insert((scope, path), terms.clone());
        terms
    }
}

/// Finds the `def` or the lambda that a function was made from.
struct Search<'p, 'a> {
    module: &'p Module,
    definition: &'a Definition,
    found: Option<(Option<&'p Parameters>, Code<'p>)>,
}

impl<'p> Visitor<'p> for Search<'p, '_> {
    fn visit_stmt(&mut self, statement: &'p Stmt) {
        let lines = self.module.line(statement.start())..=self.module.line(statement.end());
        match statement {
            Stmt::FunctionDef(it)
                if it.name.as_str() == self.definition.name && *lines.start() == self.definition.line =>
            {
                self.found = Some((Some(&it.parameters), Code::Block(&it.body)));
            }
            _ if lines.contains(&self.definition.line) => visitor::walk_stmt(self, statement),
            _ => {}
        }
    }

    fn visit_expr(&mut self, expr: &'p Expr) {
        if let Expr::Lambda(it) = expr
            && self.found.is_none()
            && self.module.line(it.start()) == self.definition.line
        {
            let names = it
                .parameters
                .iter()
                .flat_map(|all| all.posonlyargs.iter().chain(&all.args))
                .map(|it| it.name().as_str());
            if names.eq(&self.definition.parameters) {
                self.found = Some((it.parameters.as_deref(), Code::Lambda(&it.body)));
            }
        }
        visitor::walk_expr(self, expr);
    }
}
