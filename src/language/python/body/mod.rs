//! Reads a reducer's body and its helpers for what they expect of their arguments.
//!
//! Names from outside a function are put to the worker, which knows closures, partials and constants.

mod calls;
mod expressions;
mod library;
mod methods;
mod statements;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Parameters, Stmt};
use ruff_text_size::{Ranged, TextSize};
use serde::Deserialize;

use super::known_types::expand;
use super::source::{Module, Project, read_names};
use crate::language::infer::{Body, Flow, Kind, Made, Term, Terms, join};
use crate::model::shape::Shape;
use crate::model::value::Value;

/// Loops are read twice and helpers at each call, so the work needs a bound.
const MAX_STEPS: usize = 60_000;
/// Helpers further from the reducer than this are not read.
const MAX_CALL_DEPTH: usize = 6;
/// A function that calls itself shows all that it expects within a few levels.
const MAX_RECURSION: usize = 3;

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

impl<'p> Function<'p> {
    /// Equal for two functions that were made from the same source.
    fn place(&self) -> Option<(*const Module, TextSize)> {
        self.parameters.map(|it| (std::ptr::from_ref(self.module), it.start()))
    }

    /// The parameters that positional arguments go to.
    fn open_parameters(&self) -> impl Iterator<Item = &'p str> {
        positional_names(self.parameters).filter(|name| !self.given.iter().any(|given| given == name))
    }
}

fn positional_names(parameters: Option<&Parameters>) -> impl Iterator<Item = &str> {
    parameters.into_iter().flat_map(|all| all.posonlyargs.iter().chain(&all.args)).map(|it| it.name().as_str())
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
    let mut reader = Reader {
        project,
        ask,
        flow: Flow::default(),
        functions: Vec::new(),
        frames: Vec::new(),
        stack: Vec::new(),
        meanings: HashMap::new(),
        reads: HashSet::new(),
        steps: 0,
    };
    let arguments = reader.flow.arguments();
    let function = reducer.and_then(|reducer| reader.define(reducer));
    let returned = function.map(|function| reader.invoke(function, &arguments, &[])).unwrap_or_default();
    (reader.flow.finish(&returned), reader.reads)
}

impl<'p> Reader<'p, '_> {
    fn frame(&mut self) -> &mut Frame<'p> {
        &mut self.frames[self.stack[self.stack.len() - 1]]
    }

    fn variable(&self, name: &str) -> Option<&Terms> {
        let mut frames = std::iter::successors(self.stack.last().copied(), |&frame| self.frames[frame].function.parent);
        frames.find_map(|frame| self.frames[frame].variables.get(name))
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
        let outer = self.frame().function.clone();
        let parent = self.stack.last().copied();
        self.functions.push(Function { parameters, code, given: Vec::new(), parent, ..outer });
        vec![Term::Function(self.functions.len() - 1)]
    }

    fn invoke(&mut self, function: usize, arguments: &[Terms], keywords: &[(&'p str, Terms)]) -> Terms {
        let function = self.functions[function].clone();
        let recursion =
            self.stack.iter().filter(|&&frame| self.frames[frame].function.place() == function.place()).count();
        if self.stack.len() >= MAX_CALL_DEPTH || recursion >= MAX_RECURSION {
            return arguments.concat();
        }
        let variables =
            function.open_parameters().zip(arguments.iter().cloned()).chain(keywords.iter().cloned()).collect();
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

    /// What a dotted name from outside the function may be.
    fn outside(&mut self, path: Vec<&'p str>) -> Terms {
        let scope = self.frame().function.scope;
        if let Some(known) = self.meanings.get(&(scope, path.clone())) {
            return known.clone();
        }
        let imports = self.frame().imports.clone();
        let meaning = (self.ask)(scope, &path, &imports);
        let terms = self.terms_of(meaning);
        self.meanings.insert((scope, path), terms.clone());
        terms
    }

    fn terms_of(&mut self, meaning: Meaning) -> Terms {
        let mut terms = Terms::new();
        if let Some(name) = meaning.qualified {
            terms.push(Term::Named(name));
        }
        if let Some(class) = &meaning.class {
            terms.push(Term::Class(expand(class)));
        }
        if let Some(definition) = &meaning.function
            && let Some(function) = self.define(definition)
        {
            terms.push(Term::Function(function));
        }
        if let Some(pattern) = &meaning.pattern {
            self.flow.pattern(pattern);
        }
        for constant in meaning.constants {
            join(&mut terms, self.flow.literal(constant));
        }
        if let Some(members) = meaning.members {
            terms.extend(self.collection(members, &meaning.table));
        }
        terms
    }

    /// A collection of `members`. With a `table`, it maps them to those functions.
    fn collection(&mut self, members: Vec<Value>, table: &[Definition]) -> Terms {
        let mut values = Terms::new();
        for definition in table {
            if let Some(function) = self.define(definition) {
                values.push(Term::Function(function));
            }
        }
        let kind = if table.is_empty() { None } else { Some(Kind::Map) };
        let items = members.into_iter().map(Term::Literal).collect();
        self.flow.make(Made { kind, items, values, ..Made::default() })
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
            && positional_names(it.parameters.as_deref()).eq(&self.definition.parameters)
        {
            self.found = Some((it.parameters.as_deref(), Code::Lambda(&it.body)));
        }
        visitor::walk_expr(self, expr);
    }
}
