//! Statements: assignments, branches and loops.

use ruff_python_ast::{ExceptHandler, Expr, Pattern, Stmt, StmtIf, StmtMatch};
use ruff_text_size::Ranged;

use super::interpreter::Interpreter;
use super::values::Known;
use crate::language::python::source::{Module, suites};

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

impl<'p> Interpreter<'p> {
    pub fn block(&mut self, body: &'p [Stmt]) -> Flow<'p> {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &'p Stmt) -> Flow<'p> {
        let is_beside_the_point =
            self.is_building() && !suites(statement).is_empty() && !builds(self.module.at(statement).text());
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
                let (module, is_building) = (self.module, self.is_building());
                let mut relevant = it.handlers.iter().filter(|it| !is_building || builds(module.at(*it).text()));
                let handler = relevant.find(|_| !self.choose());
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
        if is_open && !self.is_building() && !self.choose() {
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
}

fn builds(text: &str) -> bool {
    BUILDING_WORDS.iter().any(|word| text.contains(word))
}

fn assigned_names<'p>(module: &'p Module, body: &[Stmt]) -> impl Iterator<Item = &'p str> {
    let range = body.first().zip(body.last()).map(|(first, last)| first.range().cover(last.range()));
    range.into_iter().flat_map(|range| module.names_set_in(range)).map(|(name, _)| name)
}
