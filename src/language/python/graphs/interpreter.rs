//! The state of one path through code.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use ruff_python_ast::{Expr, Stmt, StmtClassDef};
use ruff_text_size::{Ranged, TextSize};

use super::builder::builds;
use super::values::{Arguments, Body, Builder, Dict, Known, Part, Scope, Shared, shared};
use crate::graph::condition::{Condition, Test};
use crate::language::python::source::{At, Module, Project, Symbol, dotted};
use crate::model::value::Value;

/// Expressions evaluated on one path, after which its code is taken not to end.
pub(super) const MAX_STEPS: usize = 40_000;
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
    /// Nothing on this path can have put the key there.
    pub is_of_the_input: bool,
    pub is_of_last_item: bool,
    /// The keys that were looked up in it.
    pub members: Vec<String>,
}

/// A place where a path can go two ways: the addresses of the last statement and expression, and a count since then.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Question {
    pub statement: usize,
    pub expression: usize,
    pub number: usize,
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
    pub answers: Vec<(bool, Question)>,
    /// Where it is, for telling one question from another.
    pub position: Question,
    /// A condition that is spelt the same gets the same answer.
    decided: HashMap<&'p str, bool>,
    flags: Vec<Flag<'p>>,
    modules: HashMap<*const Module, Shared<Scope<'p>>>,
    pub depth: usize,
    /// How many loops of unknown length enclose the current statement.
    pub open_loops: usize,
    pub steps: usize,
    pub conditions: Vec<Condition>,
    /// How many of its answers were to questions that the state does not settle.
    pub guesses: usize,
    /// The state as the node, router or tool was given it.
    pub state: Shared<Dict<'p>>,
    /// The keys that were tested for having a value.
    pub probed: Vec<String>,
    /// A function that it called has raised, which ends the path.
    pub has_raised: bool,
    /// Whether each function that was called, known by its body, has returned.
    pub helpers: HashMap<*const Stmt, bool>,
    /// Those that are not to be followed.
    pub unfollowed: Rc<HashSet<*const Stmt>>,
    /// The code has asked what kind of object the state is, so it may serve others too.
    pub has_inspected_state: bool,
    /// The keys that were set on the state, and then read or handed on.
    pub used_again: Vec<Value>,
    pub reads: Vec<Read<'p>>,
    pub mutations: Vec<Mutation<'p>>,
    /// What was given to code that is not followed.
    pub lent: Vec<Known<'p>>,
    pub builders: Vec<Shared<Builder<'p>>>,
    pub last_return: Option<At<'p, Expr>>,
    /// What the running function has yielded.
    pub yielded: Vec<Known<'p>>,
}

impl<'p> Interpreter<'p> {
    pub fn new(project: &'p Project, module: &'p Module, is_building: bool, script: Vec<bool>) -> Self {
        Self {
            project,
            module,
            scope: shared(Scope::default()),
            is_building,
            script,
            answers: Vec::new(),
            position: Question::default(),
            decided: HashMap::new(),
            flags: Vec::new(),
            modules: HashMap::new(),
            depth: 0,
            open_loops: 0,
            steps: 0,
            conditions: Vec::new(),
            guesses: 0,
            state: shared(Dict::state()),
            probed: Vec::new(),
            has_raised: false,
            helpers: HashMap::new(),
            unfollowed: Rc::default(),
            has_inspected_state: false,
            used_again: Vec::new(),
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
        self.guesses += 1;
        self.answer()
    }

    fn answer(&mut self) -> bool {
        let answer = self.script.get(self.answers.len()).copied().unwrap_or(true);
        self.answers.push((answer, self.position));
        self.position.number += 1;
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
            | Known::Measure(_)
            | Known::Test(_)
            | Known::Library(_)
            | Known::Built(_) => None,
            _ => Some(true),
        }
    }

    /// `value` is being tested.
    pub fn note_probe(&mut self, value: &Known<'p>) {
        self.probed.extend(match value {
            Known::Test(Condition { key, test: Test::Truthy | Test::IsSet | Test::Equals(Value::None), .. }) => {
                Some(key.clone())
            }
            Known::Part(Part { key, is_whole: true, .. }) => Some(key.clone()),
            _ => None,
        });
    }

    pub fn truth(&mut self, value: &Known<'p>, test: &'p Expr) -> bool {
        self.note_probe(value);
        match value {
            Known::Test(condition) => self.decide_condition(condition.clone()),
            Known::Part(Part { key, is_whole: true, .. }) => self.decide_condition(Condition::that(key, Test::Truthy)),
            _ if self.is_building => self.decide_by_text(value, test),
            Known::Part(_) | Known::Measure(_) => self.decide_flag(test, Self::answer),
            _ => self.settled(value).unwrap_or_else(|| self.decide_flag(test, Self::choose)),
        }
    }

    /// A variable, or an attribute of one, keeps its truth until something is assigned.
    fn decide_flag(&mut self, test: &'p Expr, decide: fn(&mut Self) -> bool) -> bool {
        if let Some(negation) = test.as_unary_op_expr().filter(|it| it.op.is_not()) {
            return !self.decide_flag(&negation.operand, decide);
        }
        let Some(path) = dotted(test) else { return decide(self) };
        let mut earlier = self.flags.iter();
        if let Some(flag) = earlier.find(|it| it.path == path && Rc::ptr_eq(&it.scope, &self.scope)) {
            return flag.holds;
        }
        let holds = decide(self);
        self.flags.push(Flag { scope: self.scope.clone(), path, holds });
        holds
    }

    /// `name` is a variable or an attribute that has been assigned.
    pub fn forget_flags(&mut self, name: &str) {
        self.flags.retain(|flag| !flag.path.contains(&name));
    }

    /// Answers a test on the state in keeping with the earlier ones on this path.
    fn decide_condition(&mut self, condition: Condition) -> bool {
        let denied = condition.denied();
        let is_possible = |it: &Condition| self.conditions.iter().all(|known| !known.excludes(it));
        let answer = match (is_possible(&condition), is_possible(&denied)) {
            (true, true) => self.answer(),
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
