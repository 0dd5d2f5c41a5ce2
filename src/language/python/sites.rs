//! Finds the calls that make a graph or an agent, and the code that leads to each.
//!
//! A way that is found here is only tried. Whether it makes the graph is for the worker to say.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;
use ruff_python_ast::helpers::{map_callable, map_subscript};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprCall, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::heirs::{Heir, heirs};
use super::runtime::Python;
use super::source::{At, Module, Symbol, dotted, mentions};
use crate::language::front_end::Site;
use crate::language::host::protocol::build::Way;
use crate::model::span::Location;
use crate::project::Files;

/// By package and name.
const MAKERS: [(&str, &str); 9] = [
    ("langgraph", "StateGraph"),
    ("langgraph", "MessageGraph"),
    ("langgraph", "create_react_agent"),
    ("langgraph", "entrypoint"),
    ("langchain", "create_agent"),
    ("deepagents", "create_deep_agent"),
    ("deepagents", "async_create_deep_agent"),
    ("langgraph_supervisor", "create_supervisor"),
    ("langgraph_swarm", "create_swarm"),
];
/// How many calls away from a site its callers are looked for, and how many ways are tried in all.
const MAX_DISTANCE: usize = 3;
const MAX_WAYS: usize = 6;

/// Every call of a module, and every class.
#[derive(Default)]
struct Calls<'p> {
    /// What each calls, and all of it.
    calls: Vec<(&'p Expr, TextRange)>,
    /// Those that are given a name first, which they may call in turn.
    relays: Vec<&'p ExprCall>,
    classes: Vec<&'p StmtClassDef>,
}

impl<'p> Visitor<'p> for Calls<'p> {
    fn visit_stmt(&mut self, statement: &'p Stmt) {
        self.classes.extend(statement.as_class_def_stmt());
        // Python may place a decorator's call at the `def` below it.
        if let Stmt::FunctionDef(function) = statement {
            for decorator in &function.decorator_list {
                self.calls.push((map_callable(&decorator.expression), decorator.range.cover(function.name.range)));
            }
            return self.visit_body(&function.body);
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expr: &'p Expr) {
        if let Expr::Call(call) = expr {
            self.calls.push((map_subscript(&call.func), call.range()));
            self.relays.extend(call.arguments.args.first().and_then(dotted).map(|_| call));
        }
        visitor::walk_expr(self, expr);
    }
}

fn calls_of(module: &Module) -> Calls<'_> {
    let mut calls = Calls::default();
    calls.visit_body(&module.body);
    calls
}

/// The top-level code that holds a place.
#[derive(Clone, Copy)]
enum Holder<'p> {
    Module,
    /// `if __name__ == "__main__"`.
    Script,
    Function(&'p StmtFunctionDef, Option<&'p StmtClassDef>),
}

fn holder(module: &Module, offset: TextSize) -> Holder<'_> {
    let (mut class, mut found) = (None, Holder::Module);
    for statement in module.statements_around(offset) {
        match statement {
            Stmt::If(it) if mentions(&it.test, "__name__") => return Holder::Script,
            Stmt::ClassDef(it) => class = class.or(Some(it)),
            Stmt::FunctionDef(it) if offset > it.name.end() => {
                found = Holder::Function(it, class);
                break;
            }
            _ => {}
        }
    }
    found
}

fn needs_arguments(function: &StmtFunctionDef, is_method: bool) -> bool {
    let required = function.parameters.iter_non_variadic_params().filter(|it| it.default.is_none());
    required.count() > usize::from(is_method)
}

impl Holder<'_> {
    /// The dotted name that runs it, and the name by which other code calls it.
    fn names(self) -> Option<(String, String)> {
        let Holder::Function(function, class) = self else { return None };
        Some(match class {
            Some(class) if ["__init__", "__post_init__", "model_post_init"].contains(&function.name.as_str()) => {
                (class.name.to_string(), class.name.to_string())
            }
            Some(class) => (format!("{}.{}", class.name, function.name), function.name.to_string()),
            None => (function.name.to_string(), function.name.to_string()),
        })
    }

    fn needs_arguments(self) -> bool {
        let Holder::Function(function, class) = self else { return false };
        let methods = class.iter().flat_map(|class| &class.body).filter_map(Stmt::as_function_def_stmt);
        let mut constructors = methods.filter(|it| it.name.as_str() == "__init__");
        needs_arguments(function, class.is_some()) || constructors.any(|it| needs_arguments(it, true))
    }
}

impl<'p> Python<'p> {
    pub(super) fn sites_in(&'p self, files: &[PathBuf], project: &[PathBuf]) -> Vec<Site> {
        let modules = self.modules_with(files, |text| MAKERS.iter().any(|(_, name)| text.contains(name)));
        let places: Vec<_> = modules
            .into_par_iter()
            .flat_map_iter(|it| self.places(it).into_iter().map(move |place| (it, place)))
            .collect();
        let mut callers = HashMap::new();
        let mut site = |(module, (range, class)): (&'p Module, (TextRange, Option<&'p StmtClassDef>))| {
            let own = holder(module, range.start());
            let (name, ways) = match class {
                Some(class) => {
                    let names = (class.name.to_string(), class.name.to_string());
                    (names.0.clone(), self.ways_to_call(module, names, true, project, &mut callers))
                }
                None => match own.names() {
                    Some(names) => (
                        names.0.clone(),
                        self.ways_to_call(module, names, own.needs_arguments(), project, &mut callers),
                    ),
                    None => (variable(module, range), vec![self.way(module, None, matches!(own, Holder::Script))]),
                },
            };
            let goal = Location { file: module.path.display().to_string(), line: module.line(range.start()) };
            Site {
                file: module.path.clone(),
                lines: goal.line..=module.line(range.end()),
                name,
                ways: ways.into_iter().map(|way| Way { goal: Some(goal.clone()), ..way }).collect(),
                is_inherited: false,
                is_left_to_heirs: false,
            }
        };
        let class_of = |(module, (range, _)): &(&'p Module, (TextRange, _))| match holder(module, range.start()) {
            Holder::Function(_, class) => class,
            _ => None,
        };
        let makers: Vec<&str> = places.iter().filter_map(class_of).map(|it| it.name.as_str()).collect();
        let may_have_one = |text: &str| text.contains("add_node") || makers.iter().any(|name| text.contains(name));
        let heirs = heirs(&self.project, &self.modules_with(files, may_have_one), &|class| self.making_method(class));
        let mut own = Vec::new();
        for place in places {
            let is_completed_by = |heir: &Heir<'p>| {
                class_of(&place).is_some_and(|it| std::ptr::eq(heir.ancestor, it))
                    && heir.completes_its_ancestor(&self.project, place.0)
            };
            own.push(Site { is_left_to_heirs: heirs.iter().any(is_completed_by), ..site(place) });
        }
        own.into_iter().chain(heirs.iter().map(|heir| self.site_of_heir(heir))).collect()
    }

    fn making_method(&'p self, class: At<'p, StmtClassDef>) -> Option<&'p StmtFunctionDef> {
        self.places(class.module).into_iter().find_map(|(range, _)| match holder(class.module, range.start()) {
            Holder::Function(method, Some(owner)) if std::ptr::eq(owner, class.node) => Some(method),
            _ => None,
        })
    }

    fn site_of_heir(&'p self, &Heir { class, method, .. }: &Heir<'p>) -> Site {
        let (name, _) = Holder::Function(method, Some(class.node)).names().unwrap_or_default();
        let ways = BTreeSet::from([name.clone(), class.node.name.to_string()]).into_iter().rev();
        let ways = ways.map(|name| self.way(class.module, Some(name), false)).collect();
        Site {
            file: class.module.path.clone(),
            lines: class.line()..=class.line(),
            name,
            ways,
            is_inherited: true,
            is_left_to_heirs: false,
        }
    }

    pub(super) fn modules_with(
        &'p self,
        files: &[PathBuf],
        matters: impl Fn(&str) -> bool + Sync + Copy,
    ) -> Vec<&'p Module> {
        let wanted = files
            .par_iter()
            .filter(|file| Files::is_python(file) && self.workspace.sources.code_if(file, matters).is_some());
        wanted.filter_map(|file| self.project.module(file).ok()).collect()
    }

    /// Each call of a maker, and each subclass of one that calls its constructor.
    fn places(&'p self, module: &'p Module) -> Vec<(TextRange, Option<&'p StmtClassDef>)> {
        let is_maker =
            |expr: &'p Expr| self.project.resolve(module.at(expr)).external().is_some_and(|it| MAKERS.contains(&it));
        let is_subclass = |class: &'p StmtClassDef| class.bases().iter().any(|base| is_maker(map_subscript(base)));
        let has_constructor = |class: &StmtClassDef| {
            class.body.iter().filter_map(Stmt::as_function_def_stmt).any(|it| it.name.as_str() == "__init__")
        };
        let makes_one = |callee: &'p Expr| match self.project.resolve(module.at(callee)) {
            Symbol::Class(class) => {
                std::ptr::eq(class.module, module) && is_subclass(class.node) && !has_constructor(class.node)
            }
            Symbol::Value(At { module, node: Expr::Call(call) }) => {
                self.hands_a_maker_to(module.at(call), ("functools", "partial"))
            }
            _ => is_maker(callee),
        };
        let Calls { calls, relays, classes } = calls_of(module);
        let made = calls.into_iter().filter(|(callee, _)| makes_one(callee)).map(|(_, range)| (range, None));
        let subclasses = classes.into_iter().filter(|it| is_subclass(it) && has_constructor(it));
        let in_threads =
            relays.into_iter().filter(|&it| self.hands_a_maker_to(module.at(it), ("asyncio", "to_thread")));
        let made = made.chain(in_threads.map(|call| (call.range(), None)));
        let mut places: Vec<_> = made.chain(subclasses.map(|it| (it.range, Some(it)))).collect();
        places.sort_by_key(|(range, _)| range.start());
        places
    }

    fn hands_a_maker_to(&'p self, call: At<'p, ExprCall>, function: (&str, &str)) -> bool {
        let first = call.node.arguments.args.first().map(|it| self.project.resolve(call.with(it)));
        first.is_some_and(|it| it.external().is_some_and(|it| MAKERS.contains(&it)))
            && self.project.resolve(call.with(&*call.node.func)).external() == Some(function)
    }

    /// A caller has the real arguments, so callers come first where the function needs some.
    fn ways_to_call(
        &'p self,
        module: &'p Module,
        (path, called_as): (String, String),
        needs_arguments: bool,
        project: &[PathBuf],
        callers: &mut HashMap<String, Vec<(&'p Module, Holder<'p>)>>,
    ) -> Vec<Way> {
        let (mut loads, mut plain_calls, mut others) = (Vec::new(), Vec::new(), Vec::new());
        let (mut names, mut seen) = (vec![called_as], HashSet::new());
        for _ in 0..MAX_DISTANCE {
            for name in std::mem::take(&mut names) {
                if !seen.insert(name.clone()) {
                    continue;
                }
                let mut found = callers.entry(name).or_insert_with_key(|name| self.callers(name, project)).clone();
                found.sort_by_key(|(caller, _)| !std::ptr::eq(*caller, module));
                for (caller, holder) in found {
                    let (name, called_as) = holder.names().unzip();
                    let way = self.way(caller, name, matches!(holder, Holder::Script));
                    match holder {
                        Holder::Module => loads.push(way),
                        _ if holder.needs_arguments() => others.push(way),
                        _ => plain_calls.push(way),
                    }
                    names.extend(called_as);
                }
            }
        }
        // A constructor may call the method, which then may not be called again.
        let constructor = path.split_once('.').map(|(class, _)| self.way(module, Some(class.into()), false));
        let direct = [self.way(module, Some(path), false)].into_iter().chain(constructor);
        let (near, far): (Vec<_>, Vec<_>) = loads.into_iter().partition(|way| way.file == module.path);
        let from_callers = far.into_iter().chain(plain_calls).take(MAX_WAYS / 2);
        let all: Vec<Way> = match needs_arguments {
            true => near.into_iter().chain(from_callers).chain(direct).chain(others).collect(),
            false => near.into_iter().chain(direct).chain(from_callers).chain(others).collect(),
        };
        let distinct = all.iter().enumerate().filter(|(index, way)| !all[..*index].contains(way));
        distinct.map(|(_, way)| way.clone()).take(MAX_WAYS).collect()
    }

    /// The code that calls something by this name. Tests are left alone.
    fn callers(&'p self, name: &str, project: &[PathBuf]) -> Vec<(&'p Module, Holder<'p>)> {
        let is_named = |expr: &Expr| match expr {
            Expr::Attribute(it) => it.attr.as_str() == name,
            _ => dotted(expr).is_some_and(|path| path == [name]),
        };
        let mut found = Vec::new();
        for module in self.modules_with(project, |text| text.contains(name)) {
            if Files::is_test(module.path.strip_prefix(&self.workspace.root).unwrap_or(module.name.as_ref())) {
                continue;
            }
            let calls = calls_of(module).calls.into_iter().filter(|(callee, _)| is_named(callee));
            found.extend(calls.map(|(_, range)| (module, holder(module, range.start()))));
        }
        found
    }
}

/// The name that the statement around a place binds.
fn variable(module: &Module, place: TextRange) -> String {
    let target = match module.statements_around(place.start()).last() {
        Some(Stmt::FunctionDef(function)) => return function.name.to_string(),
        Some(Stmt::Assign(it)) => it.targets.first(),
        Some(Stmt::AnnAssign(it)) => Some(&*it.target),
        _ => None,
    };
    target.and_then(dotted).map_or("graph".into(), |path| path.join("."))
}
