//! The state of one path through code, and the search through the answers to unknown conditions.

use std::collections::{HashMap, VecDeque};

use ruff_python_ast::{Expr, StmtClassDef};
use ruff_text_size::{Ranged, TextSize};

use super::values::{Arguments, Body, Builder, Condition, Known, Part, Scope, Shared, shared};
use crate::language::python::source::{At, Module, Project, Symbol};

const MAX_STEPS: usize = 40_000;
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
