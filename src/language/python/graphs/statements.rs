//! Statements: assignments, branches and loops.

use std::slice::from_ref;

use ruff_python_ast::{ExceptHandler, Expr, Pattern, Stmt, StmtIf, StmtMatch, StmtTry, StmtWith};
use ruff_text_size::Ranged;

use super::builder::builds;
use super::interpreter::{Interpreter, Question};
use super::values::Known;
use crate::language::python::source::Module;

/// A loop with more turns than this counts as one of unknown length.
const MAX_UNROLLED: usize = 256;

/// How a statement ended, if not by running on.
pub(super) enum Exit<'p> {
    Return(Known<'p>),
    Break,
    Continue,
    Raise,
}

pub(super) type Flow<'p> = Result<(), Exit<'p>>;

impl<'p> Interpreter<'p> {
    pub fn block(&mut self, body: &'p [Stmt]) -> Flow<'p> {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &'p Stmt) -> Flow<'p> {
        self.position = Question { statement: std::ptr::from_ref(statement).addr(), ..Question::default() };
        match statement {
            _ if self.has_raised => return Err(Exit::Raise),
            _ if self.is_exhausted() => return Err(Exit::Return(Known::Opaque)),
            Stmt::FunctionDef(function) => {
                let defined = self.define(function);
                self.bind(&function.name, defined);
            }
            Stmt::ClassDef(class) => self.bind(&class.name, Known::Class(self.module.at(class))),
            Stmt::Assign(it) => {
                let value = self.value(&it.value);
                for target in &it.targets {
                    self.assign(target, value.clone());
                }
            }
            Stmt::AnnAssign(it) => {
                if let Some(value) = &it.value {
                    let value = self.value(value);
                    self.assign(&it.target, value);
                }
            }
            Stmt::AugAssign(it) => self.augment(it),
            Stmt::Expr(it) => {
                self.value(&it.value);
            }
            Stmt::Delete(it) => {
                for target in &it.targets {
                    self.delete(target);
                }
            }
            Stmt::Return(it) => return self.leave(it.value.as_deref()),
            Stmt::Raise(_) => return Err(Exit::Raise),
            Stmt::Break(_) => return Err(Exit::Break),
            Stmt::Continue(_) => return Err(Exit::Continue),
            Stmt::If(it) => return self.branch(it, statement),
            Stmt::For(it) => return self.repeat(Some((&it.target, &it.iter)), &it.body),
            Stmt::While(it) => return self.repeat(None, &it.body),
            Stmt::With(it) => return self.with_block(it),
            Stmt::Try(it) => return self.try_block(it),
            Stmt::Match(_) if self.is_beside_the_point(from_ref(statement)) => self.forget(from_ref(statement)),
            Stmt::Match(it) => return self.select(it),
            _ => {}
        }
        Ok(())
    }

    /// Whether this is building code, and `code` cannot change a graph.
    fn is_beside_the_point(&self, code: &[Stmt]) -> bool {
        self.is_building() && !builds(self.project, self.module, code)
    }

    fn leave(&mut self, returned: Option<&'p Expr>) -> Flow<'p> {
        let value = self.value_or_none(returned);
        if self.yielded.is_empty() {
            self.last_return = returned.map(|it| self.module.at(it));
        }
        Err(Exit::Return(value))
    }

    fn with_block(&mut self, statement: &'p StmtWith) -> Flow<'p> {
        for target in statement.items.iter().filter_map(|item| item.optional_vars.as_ref()) {
            self.assign(target, Known::Opaque);
        }
        self.block(&statement.body)
    }

    fn try_block(&mut self, statement: &'p StmtTry) -> Flow<'p> {
        let flow = match self.choose_handler(&statement.handlers) {
            Some(ExceptHandler::ExceptHandler(handler)) => {
                self.forget(&statement.body);
                self.block(&handler.body)
            }
            None => self.block(&statement.body).and_then(|()| self.block(&statement.orelse)),
        };
        self.block(&statement.finalbody)?;
        flow
    }

    /// The handler that runs on this path, if the body raises.
    fn choose_handler(&mut self, handlers: &'p [ExceptHandler]) -> Option<&'p ExceptHandler> {
        for handler @ ExceptHandler::ExceptHandler(clause) in handlers {
            if self.is_beside_the_point(&clause.body) {
                continue;
            }
            let is_passed_over = self.choose();
            if !is_passed_over {
                return Some(handler);
            }
        }
        None
    }

    fn branch(&mut self, branch: &'p StmtIf, whole: &'p Stmt) -> Flow<'p> {
        let is_beside_the_point = self.is_beside_the_point(from_ref(whole));
        let clauses = branch.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body));
        let is_inert = !self.is_building() && self.is_inert(from_ref(whole));
        for (test, body) in [(Some(&*branch.test), &branch.body)].into_iter().chain(clauses) {
            let Some(test) = test else { return self.block(body) };
            let value = self.value(test);
            // Both ways end alike, so one path serves for both.
            if is_inert && self.settled(&value).is_none() {
                self.note_probe(&value);
                let had_raised = self.has_raised;
                // If a call raises, the other way is the one that goes on.
                let _ = self.block(body);
                self.has_raised = had_raised;
                continue;
            }
            if is_beside_the_point && self.settled(&value).is_none() {
                self.forget(from_ref(whole));
                break;
            }
            if self.truth(&value, test) {
                return self.block(body);
            }
        }
        Ok(())
    }

    /// Whether `code` only makes calls, as for logging, that get no dict or list which this path keeps track of.
    fn is_inert(&self, code: &[Stmt]) -> bool {
        let is_tracked = |expr: &Expr| {
            let local = expr.as_name_expr().and_then(|it| self.local(&it.id));
            matches!(local, Some(Known::Dict(_) | Known::List(_) | Known::Function(_)))
        };
        code.iter().all(|statement| match statement {
            Stmt::If(it) => self.is_inert(&it.body) && it.elif_else_clauses.iter().all(|it| self.is_inert(&it.body)),
            Stmt::Expr(it) => it.value.as_call_expr().is_some_and(|call| {
                let mut owners = std::iter::successors(Some(&*call.func), |it| match it {
                    Expr::Attribute(it) => Some(&*it.value),
                    Expr::Subscript(it) => Some(&*it.value),
                    Expr::Call(it) => Some(&*it.func),
                    _ => None,
                });
                let mut given = call.arguments.args.iter().chain(call.arguments.keywords.iter().map(|it| &it.value));
                !owners.any(is_tracked) && !given.any(is_tracked)
            }),
            other => other.is_pass_stmt(),
        })
    }

    fn select(&mut self, selection: &'p StmtMatch) -> Flow<'p> {
        let subject = self.value(&selection.subject);
        for case in &selection.cases {
            let matches = match &case.pattern {
                Pattern::MatchValue(it) => {
                    let expected = self.value(&it.value);
                    self.truth(&Self::equality(&subject, &expected), &it.value)
                }
                pattern if pattern.is_irrefutable() => true,
                _ => self.choose(),
            };
            if !matches {
                continue;
            }
            let passes_guard = if case.guard.is_some() { self.choose() } else { true };
            if passes_guard {
                return self.block(&case.body);
            }
        }
        Ok(())
    }

    /// A `for` loop, with its target and collection in `over`, or else a `while` loop.
    fn repeat(&mut self, over: Option<(&'p Expr, &'p Expr)>, body: &'p [Stmt]) -> Flow<'p> {
        let (target, collection) = match over {
            Some((target, collection)) => (Some(target), self.value(collection)),
            None => (None, Known::Opaque),
        };
        let elements = collection.elements();
        if !elements.is_open && elements.items.len() <= MAX_UNROLLED {
            return self.turns(target, elements.items, body);
        }
        let is_entered = if self.is_building() { true } else { self.choose() };
        if !is_entered {
            // That the loop has no turn is a guess, so what it would replace is not known to be still the state's.
            for (name, is_rebound) in names_set_in(self.module, body) {
                let is_the_state = matches!(self.local(name), Some(Known::Dict(dict)) if dict.borrow().is_state);
                if is_rebound && is_the_state {
                    self.bind(name, Known::Opaque);
                }
            }
            return Ok(());
        }
        self.open_loops += 1;
        let flow = self.turns(target, elements.items, body);
        self.open_loops -= 1;
        // After any number of turns, a counter or a name that the loop sets could be anything.
        for (name, _) in names_set_in(self.module, body) {
            if matches!(self.local(name), Some(Known::Constant(_))) {
                self.bind(name, Known::Opaque);
            }
        }
        flow
    }

    fn turns(&mut self, target: Option<&'p Expr>, items: Vec<Known<'p>>, body: &'p [Stmt]) -> Flow<'p> {
        for item in items.into_iter().take(MAX_UNROLLED) {
            if let Some(target) = target {
                self.assign(target, item);
            }
            match self.block(body) {
                Ok(()) | Err(Exit::Continue) => {}
                Err(Exit::Break) => break,
                exit => return exit,
            }
        }
        Ok(())
    }

    /// Gives up on whatever `body`, which may or may not have run, could have set or changed.
    fn forget(&mut self, body: &'p [Stmt]) {
        for (name, is_rebound) in names_set_in(self.module, body) {
            match self.local(name) {
                _ if is_rebound => self.bind(name, Known::Opaque),
                Some(Known::Dict(dict)) => dict.borrow_mut().forget(),
                Some(Known::List(list)) => list.borrow_mut().forget(),
                _ => {}
            }
        }
    }

    fn local(&self, name: &str) -> Option<Known<'p>> {
        self.scope.borrow().names.get(name).cloned()
    }
}

/// Each name that `body` sets, with whether it is bound anew rather than changed.
fn names_set_in<'p>(module: &'p Module, body: &[Stmt]) -> Vec<(&'p str, bool)> {
    let Some((first, last)) = body.first().zip(body.last()) else { return Vec::new() };
    module.names_set_in(first.range().cover(last.range()))
}
