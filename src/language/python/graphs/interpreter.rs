//! The state of one path through code, and the search through the answers to unknown conditions.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use ruff_python_ast::{Expr, StmtClassDef};
use ruff_text_size::{Ranged, TextSize};

use super::builder::builds;
use super::values::{Arguments, Body, Builder, Known, Part, Scope, Shared, shared};
use crate::graph::behaviour::Condition;
use crate::language::python::source::{At, Module, Project, Symbol, dotted};

/// Expressions evaluated on one path, after which its code is taken not to end.
const MAX_STEPS: usize = 40_000;
/// A few paths may run to their limit before the search gives up.
const MAX_STEPS_OF_ALL_PATHS: usize = 10 * MAX_STEPS;
/// Each path through building code gives whole graphs to judge, so few are affordable.
const MAX_BUILDING_PATHS: usize = 24;
/// Paths through one node or router, whose number doubles with each unknown condition.
const MAX_RUNNING_PATHS: usize = 160;
/// A loop can ask questions without end, so only a path's first new answers are tried the other way.
const MAX_FLIPS: usize = 40;
/// Variables that are defined by each other more deeply than this are circular.
const MAX_VARIABLE_DEPTH: usize = 12;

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

/// The answer that this path gave for a dotted name.
struct Flag<'p> {
    scope: Shared<Scope<'p>>,
    path: Vec<&'p str>,
    holds: bool,
}

/// One path through some code, and what was seen on the way.
pub(super) struct Interpreter<'p> {
    pub project: &'p Project,
    pub module: &'p Module,
    pub scope: Shared<Scope<'p>>,
    /// It follows code that builds graphs, and not a node or a router.
    is_building: bool,
    /// The answers to give first. Every later one is `true`.
    script: Vec<bool>,
    answers: Vec<bool>,
    /// A condition that is spelt the same gets the same answer.
    decided: HashMap<&'p str, bool>,
    flags: Vec<Flag<'p>>,
    modules: HashMap<*const Module, Shared<Scope<'p>>>,
    pub depth: usize,
    /// How many loops of unknown length enclose the current statement.
    pub open_loops: usize,
    pub steps: usize,
    pub conditions: Vec<Condition>,
    pub reads: Vec<Read<'p>>,
    pub mutations: Vec<Mutation<'p>>,
    /// What was given to code that is not followed.
    pub lent: Vec<Known<'p>>,
    pub builders: Vec<Shared<Builder<'p>>>,
    pub last_return: Option<At<'p, Expr>>,
    /// What the running function has yielded.
    pub yielded: Vec<Known<'p>>,
}

/// Runs `code` once for each way of answering its unknown conditions, those with the fewest changes first.
/// Returns whether those were all.
pub(super) fn each_path<'p>(
    project: &'p Project,
    module: &'p Module,
    is_building: bool,
    mut code: impl FnMut(&mut Interpreter<'p>),
) -> bool {
    let mut scripts = VecDeque::from([Vec::new()]);
    let mut steps_left = MAX_STEPS_OF_ALL_PATHS;
    let max_paths = if is_building { MAX_BUILDING_PATHS } else { MAX_RUNNING_PATHS };
    let mut is_complete = true;
    for _ in 0..max_paths {
        let Some(script) = scripts.pop_front() else { return is_complete };
        let mut interpreter = Interpreter::new(project, module, is_building, script);
        code(&mut interpreter);
        let Interpreter { script, answers, steps, .. } = interpreter;
        if steps >= steps_left {
            return false;
        }
        steps_left -= steps;
        is_complete &= steps <= MAX_STEPS && answers.len() <= script.len() + MAX_FLIPS;
        for flip in (script.len()..answers.len()).take(MAX_FLIPS) {
            scripts.push_back([&answers[..flip], &[false]].concat());
        }
    }
    is_complete && scripts.is_empty()
}

impl<'p> Interpreter<'p> {
    fn new(project: &'p Project, module: &'p Module, is_building: bool, script: Vec<bool>) -> Self {
        Self {
            project,
            module,
            scope: shared(Scope::default()),
            is_building,
            script,
            answers: Vec::new(),
            decided: HashMap::new(),
            flags: Vec::new(),
            modules: HashMap::new(),
            depth: 0,
            open_loops: 0,
            steps: 0,
            conditions: Vec::new(),
            reads: Vec::new(),
            mutations: Vec::new(),
            lent: Vec::new(),
            builders: Vec::new(),
            last_return: None,
            yielded: Vec::new(),
        }
    }

    /// Gives `name` a value in the current scope.
    pub fn bind(&mut self, name: &'p str, value: Known<'p>) {
        self.forget_flags(name);
        self.scope.borrow_mut().names.insert(name, value);
    }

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
            Known::List(list) if list.borrow().is_open => None,
            Known::List(list) => Some(!list.borrow().items.is_empty()),
            Known::Dict(dict) if !dict.borrow().entries.is_empty() => Some(true),
            Known::Dict(dict) if dict.borrow().is_open || dict.borrow().is_state => None,
            Known::Dict(_) => Some(false),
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
        match value {
            Known::Test(condition) => self.decide_condition(condition.clone()),
            Known::Part(Part { key, is_whole: true, .. }) => {
                self.decide_condition(Condition { key: key.clone(), value: None, holds: true })
            }
            _ if self.is_building => self.decide_by_text(value, test),
            _ => self.settled(value).unwrap_or_else(|| self.decide_flag(test)),
        }
    }

    /// A variable, or an attribute of one, keeps its truth until something is assigned.
    fn decide_flag(&mut self, test: &'p Expr) -> bool {
        if let Some(negation) = test.as_unary_op_expr().filter(|it| it.op.is_not()) {
            return !self.decide_flag(&negation.operand);
        }
        let Some(path) = dotted(test) else { return self.choose() };
        let mut earlier = self.flags.iter();
        if let Some(flag) = earlier.find(|it| it.path == path && Rc::ptr_eq(&it.scope, &self.scope)) {
            return flag.holds;
        }
        let holds = self.choose();
        self.flags.push(Flag { scope: self.scope.clone(), path, holds });
        holds
    }

    /// `name` is a variable or an attribute that has been assigned.
    pub fn forget_flags(&mut self, name: &str) {
        self.flags.retain(|flag| !flag.path.contains(&name));
    }

    /// Answers a test on the state in keeping with the earlier ones on this path.
    fn decide_condition(&mut self, condition: Condition) -> bool {
        let denied = Condition { holds: !condition.holds, ..condition.clone() };
        let is_possible = |it: &Condition| self.conditions.iter().all(|known| !known.excludes(it));
        let answer = match (is_possible(&condition), is_possible(&denied)) {
            (true, true) => self.choose(),
            (may_hold, _) => may_hold,
        };
        self.conditions.push(if answer { condition } else { denied });
        answer
    }

    fn decide_by_text(&mut self, value: &Known<'p>, test: &'p Expr) -> bool {
        let text = self.module.at(test).text();
        let earlier = self.decided.get(text).copied();
        let answer = match self.settled(value).or(earlier) {
            Some(answer) => answer,
            None => self.choose(),
        };
        self.decided.insert(text, answer);
        answer
    }

    /// Whether `value` is a condition in building code that source does not settle.
    pub fn is_unknown_while_building(&self, value: &Known<'p>) -> bool {
        self.is_building && self.settled(value).is_none()
    }

    /// The names of `module` after its top-level code, which is only followed if it builds a graph.
    pub fn globals(&mut self, module: &'p Module) -> Shared<Scope<'p>> {
        if let Some(known) = self.modules.get(&std::ptr::from_ref(module)) {
            return known.clone();
        }
        let scope = shared(Scope::default());
        self.modules.insert(module, scope.clone());
        if self.is_building && builds(self.project, module, &module.body) {
            let _ = self.inside(module, scope.clone(), |it| it.block(&module.body));
        }
        scope
    }

    pub fn inside<T>(&mut self, module: &'p Module, scope: Shared<Scope<'p>>, code: impl FnOnce(&mut Self) -> T) -> T {
        let outer_module = std::mem::replace(&mut self.module, module);
        let outer_scope = std::mem::replace(&mut self.scope, scope);
        self.depth += 1;
        let result = code(self);
        self.depth -= 1;
        self.module = outer_module;
        self.scope = outer_scope;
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
            (_, Symbol::Value(value)) if self.depth < MAX_VARIABLE_DEPTH => self.variable(*value),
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
