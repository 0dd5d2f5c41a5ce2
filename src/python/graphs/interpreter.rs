//! Statements, and the search through the answers to unknown conditions.

use std::collections::{HashMap, VecDeque};

use ruff_python_ast::{ExceptHandler, Expr, Pattern, Stmt, StmtClassDef, StmtIf, StmtMatch};
use ruff_text_size::{Ranged, TextSize};

use super::values::{Arguments, Body, Builder, Condition, Known, Part, Scope, Shared, shared};
use crate::python::source::{At, Module, Project, Symbol, suites};

const MAX_STEPS: usize = 40_000;
const MAX_UNROLLED: usize = 256;
/// Code without these cannot change a graph, so its conditions are not worth trying both ways.
const BUILDING_WORDS: [&str; 7] =
    ["StateGraph", "add_node", "add_edge", "add_conditional_edges", "add_sequence", "_entry_point", ".compile("];

/// How a statement ended, if not by running on.
pub(super) enum Exit<'p> {
    Return(Known<'p>),
    Break,
    Continue,
    Raise,
}

pub(super) type Flow<'p> = Result<(), Exit<'p>>;

/// A change to a channel's value. `needs_a_container` is set when the operation might not be in place.
pub(super) struct Mutation<'p> {
    pub part: Part,
    pub at: At<'p, Expr>,
    pub needs_a_container: bool,
}

/// A look at a channel's value.
pub(super) struct Read<'p> {
    pub key: String,
    pub at: At<'p, Expr>,
    pub is_of_last_item: bool,
    /// The keys that were looked up in it.
    pub members: Vec<String>,
}

/// One path through some code, and what was seen on the way.
pub(super) struct Interpreter<'p> {
    pub project: &'p Project,
    pub module: &'p Module,
    pub scope: Shared<Scope<'p>>,
    /// It follows code that builds graphs, and not a node or a router.
    is_building: bool,
    script: Vec<bool>,
    answers: Vec<bool>,
    /// A condition that is spelt the same gets the same answer.
    decided: HashMap<&'p str, bool>,
    modules: HashMap<*const Module, Shared<Scope<'p>>>,
    pub depth: usize,
    /// How many loops of unknown length enclose the current statement.
    pub open_loops: usize,
    pub steps: usize,
    pub conditions: Vec<Condition>,
    pub reads: Vec<Read<'p>>,
    pub mutations: Vec<Mutation<'p>>,
    pub builders: Vec<Shared<Builder<'p>>>,
    pub last_return: Option<At<'p, Expr>>,
    /// What the running function has yielded.
    pub yielded: Vec<Known<'p>>,
}

/// Runs `code` once for each way of answering its unknown conditions, those with the fewest changes first.
pub(super) fn each_path<'p>(
    project: &'p Project,
    module: &'p Module,
    is_building: bool,
    mut code: impl FnMut(&mut Interpreter<'p>),
) {
    let mut scripts = VecDeque::from([Vec::new()]);
    let (mut paths_left, mut steps_left) = (if is_building { 24 } else { 160 }, 10 * MAX_STEPS);
    while let Some(script) = scripts.pop_front().filter(|_| paths_left > 0 && steps_left > 0) {
        let (decided, modules, conditions, reads, mutations, builders) = Default::default();
        let (scope, answers) = (shared(Scope::default()), Vec::new());
        let mut interpreter = Interpreter {
            project,
            module,
            scope,
            is_building,
            script,
            answers,
            decided,
            modules,
            depth: 0,
            open_loops: 0,
            steps: 0,
            conditions,
            reads,
            mutations,
            builders,
            last_return: None,
            yielded: Vec::new(),
        };
        code(&mut interpreter);
        let Interpreter { script, answers, steps, .. } = interpreter;
        (paths_left, steps_left) = (paths_left - 1, steps_left.saturating_sub(steps));
        scripts.extend(
            (script.len()..answers.len().min(script.len() + 40)).map(|flip| [&answers[..flip], &[false]].concat()),
        );
    }
}

pub(super) fn builds(text: &str) -> bool {
    BUILDING_WORDS.iter().any(|word| text.contains(word))
}

impl<'p> Interpreter<'p> {
    pub fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    pub fn is_building(&self) -> bool {
        self.is_building
    }

    /// Answers a question that source cannot.
    pub fn choose(&mut self) -> bool {
        let answer = self.script.get(self.answers.len()).copied().unwrap_or(true);
        self.answers.push(answer);
        answer
    }

    /// The truth of `value`, if it is known without choosing.
    pub fn settled(&self, value: &Known<'p>) -> Option<bool> {
        match value {
            Known::Constant(value) => Some(!value.is_blank()),
            Known::List(list) => (!list.borrow().is_open).then(|| !list.borrow().items.is_empty()),
            Known::Dict(dict) => Some(!dict.borrow().entries.is_empty())
                .filter(|&is_full| is_full || !(dict.borrow().is_open || dict.borrow().is_state)),
            Known::Opaque
            | Known::OutputOf(_)
            | Known::Part(_)
            | Known::Test(_)
            | Known::Library(_)
            | Known::Built(_) => None,
            _ => Some(true),
        }
    }

    pub fn truth(&mut self, value: &Known<'p>, test: &'p Expr) -> bool {
        let condition = match value {
            Known::Test(condition) => condition.clone(),
            Known::Part(Part { key, is_whole: true, .. }) => Condition { key: key.clone(), value: None, holds: true },
            _ => {
                let text = self.module.at(test).text();
                let earlier = self.decided.get(text).copied().filter(|_| self.is_building);
                let answer = self.settled(value).or(earlier).unwrap_or_else(|| self.choose());
                self.decided.insert(text, answer);
                return answer;
            }
        };
        let denied = Condition { holds: !condition.holds, ..condition.clone() };
        let is_possible = |it: &Condition| self.conditions.iter().all(|known| !known.excludes(it));
        let answer = is_possible(&condition) && (!is_possible(&denied) || self.choose());
        self.conditions.push(if answer { condition } else { denied });
        answer
    }

    /// The names of `module` after its top-level code, which is only followed if it builds a graph.
    pub fn globals(&mut self, module: &'p Module) -> Shared<Scope<'p>> {
        if let Some(known) = self.modules.get(&std::ptr::from_ref(module)) {
            return known.clone();
        }
        let scope = shared(Scope::default());
        self.modules.insert(module, scope.clone());
        if self.is_building && module.text.contains("StateGraph") {
            let _ = self.inside(module, scope.clone(), |it| it.block(&module.body));
        }
        scope
    }

    pub fn inside<T>(&mut self, module: &'p Module, scope: Shared<Scope<'p>>, code: impl FnOnce(&mut Self) -> T) -> T {
        let saved = (std::mem::replace(&mut self.module, module), std::mem::replace(&mut self.scope, scope));
        self.depth += 1;
        let result = code(self);
        self.depth -= 1;
        (self.module, self.scope) = saved;
        result
    }

    pub fn name(&mut self, name: &str, offset: TextSize) -> Known<'p> {
        let mut scopes = std::iter::successors(Some(self.scope.clone()), |scope| scope.borrow().parent.clone());
        let local = scopes.find_map(|scope| scope.borrow().names.get(name).cloned());
        local.unwrap_or_else(|| self.symbol(self.project.resolve_path(self.module, offset, &[name])))
    }

    pub fn symbol(&mut self, symbol: Symbol<'p>) -> Known<'p> {
        match (symbol.external(), &symbol) {
            (Some(("langgraph", "START")), _) => Known::Constant("__start__".into()),
            (Some(("langgraph", "END")), _) => Known::Constant("__end__".into()),
            (Some(_), Symbol::External(path)) => Known::Library(path.clone()),
            (_, Symbol::Function(function)) => {
                let globals = self.globals(function.module);
                self.inside(function.module, globals, |it| it.define(function.node))
            }
            (_, Symbol::Class(class)) => Known::Class(*class),
            (_, Symbol::Module(module)) => Known::Module(module),
            (_, Symbol::Value(value)) if self.depth < 12 => self.variable(*value),
            _ => Known::Opaque,
        }
    }

    /// The value of a variable outside the running code, which `value` was assigned to.
    fn variable(&mut self, value: At<'p, Expr>) -> Known<'p> {
        let globals = self.globals(value.module);
        let statement = value.module.statements_around(value.start()).pop();
        let target = statement
            .and_then(|it| it.as_assign_stmt()?.targets[0].as_name_expr())
            .or_else(|| statement?.as_ann_assign_stmt()?.target.as_name_expr());
        let name = target.map(|it| it.id.as_str());
        let known = name.and_then(|name| globals.borrow().names.get(name).cloned());
        match known {
            Some(known) => known,
            None if name.is_some_and(|name| value.module.may_change(name)) => Known::Opaque,
            None => self.inside(value.module, globals, |it| it.value(value.node)),
        }
    }

    pub fn block(&mut self, body: &'p [Stmt]) -> Flow<'p> {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &'p Stmt) -> Flow<'p> {
        let is_beside_the_point =
            self.is_building && !suites(statement).is_empty() && !builds(self.module.at(statement).text());
        match statement {
            _ if self.is_exhausted() => return Err(Exit::Return(Known::Opaque)),
            Stmt::FunctionDef(function) => {
                let defined = self.define(function);
                self.scope.borrow_mut().names.insert(&function.name, defined);
            }
            Stmt::ClassDef(class) => {
                drop(self.scope.borrow_mut().names.insert(&class.name, Known::Class(self.module.at(class))))
            }
            Stmt::Assign(it) => {
                let value = self.value(&it.value);
                it.targets.iter().for_each(|target| self.assign(target, value.clone()));
            }
            Stmt::AnnAssign(it) => it.value.iter().for_each(|value| {
                let value = self.value(value);
                self.assign(&it.target, value);
            }),
            Stmt::AugAssign(it) => self.augment(it),
            Stmt::Expr(it) => drop(self.value(&it.value)),
            Stmt::Delete(it) => it.targets.iter().for_each(|target| self.delete(target)),
            Stmt::Return(it) => {
                let value = it.value.as_ref().map_or(Known::NONE, |value| self.value(value));
                if self.yielded.is_empty() {
                    self.last_return = it.value.as_deref().map(|value| self.module.at(value));
                }
                return Err(Exit::Return(value));
            }
            Stmt::Raise(_) => return Err(Exit::Raise),
            Stmt::Break(_) => return Err(Exit::Break),
            Stmt::Continue(_) => return Err(Exit::Continue),
            Stmt::If(it) => return self.branch(it, statement, is_beside_the_point),
            Stmt::For(it) => return self.repeat(Some((&it.target, &it.iter)), &it.body),
            Stmt::While(it) => return self.repeat(None, &it.body),
            Stmt::With(it) => {
                it.items
                    .iter()
                    .filter_map(|item| item.optional_vars.as_ref())
                    .for_each(|target| self.assign(target, Known::Opaque));
                return self.block(&it.body);
            }
            Stmt::Try(it) => {
                let handler = it.handlers.iter().find(|_| !self.is_building && !self.choose());
                let flow = match handler {
                    Some(ExceptHandler::ExceptHandler(handler)) => {
                        self.forget(&it.body);
                        self.block(&handler.body)
                    }
                    None => self.block(&it.body).and_then(|()| self.block(&it.orelse)),
                };
                return self.block(&it.finalbody).and(flow);
            }
            Stmt::Match(_) if is_beside_the_point => self.forget(std::slice::from_ref(statement)),
            Stmt::Match(it) => return self.select(it),
            _ => {}
        }
        Ok(())
    }

    fn branch(&mut self, branch: &'p StmtIf, whole: &'p Stmt, is_beside_the_point: bool) -> Flow<'p> {
        let clauses = branch.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
        for (test, body) in [(Some(&*branch.test), &branch.body)].into_iter().chain(clauses) {
            let Some(test) = test else { return self.block(body) };
            let value = self.value(test);
            if is_beside_the_point && self.settled(&value).is_none() {
                self.forget(std::slice::from_ref(whole));
                break;
            }
            if self.truth(&value, test) {
                return self.block(body);
            }
        }
        Ok(())
    }

    fn select(&mut self, selection: &'p StmtMatch) -> Flow<'p> {
        let subject = self.value(&selection.subject);
        for case in &selection.cases {
            let matches = match &case.pattern {
                Pattern::MatchValue(it) => {
                    let expected = self.value(&it.value);
                    self.truth(&Self::equality(&subject, &expected), &it.value)
                }
                pattern => pattern.is_irrefutable() || self.choose(),
            };
            if matches && (case.guard.is_none() || self.choose()) {
                return self.block(&case.body);
            }
        }
        Ok(())
    }

    fn repeat(&mut self, over: Option<(&'p Expr, &'p Expr)>, body: &'p [Stmt]) -> Flow<'p> {
        let elements = over.map_or(Known::Opaque, |(_, collection)| self.value(collection)).elements();
        let is_open = elements.is_open || elements.items.len() > MAX_UNROLLED;
        if is_open && !self.is_building && !self.choose() {
            return Ok(());
        }
        self.open_loops += usize::from(is_open);
        let mut flow = Ok(());
        for item in elements.items.into_iter().take(MAX_UNROLLED) {
            over.iter().for_each(|(target, _)| self.assign(target, item.clone()));
            match self.block(body) {
                Ok(()) | Err(Exit::Continue) => continue,
                Err(Exit::Break) => {}
                exit => flow = exit,
            }
            break;
        }
        self.open_loops -= usize::from(is_open);
        if is_open {
            // After any number of turns, a counter or a name that the loop sets could be anything.
            let constants = assigned_names(self.module, body)
                .filter(|name| self.scope.borrow().names.get(name).is_some_and(|it| it.constant().is_some()));
            constants
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|name| drop(self.scope.borrow_mut().names.insert(name, Known::Opaque)));
        }
        flow
    }

    /// Gives up on whatever `body`, which may or may not have run, could have set or changed.
    fn forget(&mut self, body: &'p [Stmt]) {
        let Some((first, last)) = body.first().zip(body.last()) else { return };
        for (name, is_rebound) in self.module.names_set_in(first.range().cover(last.range())) {
            let known = self.scope.borrow().names.get(name).cloned();
            match known {
                Some(Known::Dict(dict)) if !is_rebound => dict.borrow_mut().forget(),
                Some(Known::List(list)) if !is_rebound => list.borrow_mut().forget(),
                _ if is_rebound => drop(self.scope.borrow_mut().names.insert(name, Known::Opaque)),
                _ => {}
            }
        }
    }

    /// An instance after its `__init__`, with nothing known about the arguments that `given` lacks.
    pub fn instantiate(&mut self, class: At<'p, StmtClassDef>, given: Arguments<'p>) -> Known<'p> {
        let instance = Known::Instance(class, shared(Scope::default()));
        if let Known::Function(init) = self.attribute(&instance, "__init__", None)
            && matches!(init.body, Body::Block(_))
        {
            self.invoke(&init, given);
        }
        instance
    }
}

fn assigned_names<'p>(module: &'p Module, body: &[Stmt]) -> impl Iterator<Item = &'p str> {
    let range = body.first().zip(body.last()).map(|(first, last)| first.range().cover(last.range()));
    range.into_iter().flat_map(|range| module.names_set_in(range)).map(|(name, _)| name)
}
