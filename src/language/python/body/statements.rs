//! Statements, assignment targets and `match` patterns.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Pattern, Singleton, Stmt};

use super::{Code, Reader};
use crate::language::infer::{Kind, Term, Terms, join};
use crate::model::value::Value;

impl<'p> Reader<'p, '_> {
    pub(super) fn block(&mut self, body: &'p [Stmt]) {
        self.visit_body(body);
    }

    fn bind(&mut self, name: &'p str, terms: Terms) {
        join(self.frame().variables.entry(name).or_default(), terms);
    }

    pub(super) fn assign(&mut self, target: &'p Expr, terms: Terms) {
        let parts = match target {
            Expr::Name(name) => return self.bind(&name.id, terms),
            Expr::Subscript(it) => {
                let (owner, key) = (self.value(&it.value), self.value(&it.slice));
                self.flow.lookup(&owner, &key, true);
                self.flow.mark(&terms, Kind::Placed);
                return self.flow.store(&owner, &key, &terms);
            }
            Expr::Tuple(it) => &it.elts,
            Expr::List(it) => &it.elts,
            _ => return drop(self.value(target)),
        };
        for (index, part) in parts.iter().enumerate() {
            let found = self.flow.position(&terms, index);
            self.assign(part, found);
        }
    }

    fn pattern(&mut self, pattern: &'p Pattern, subject: &[Term]) {
        match pattern {
            Pattern::MatchValue(it) => {
                let expected = self.value(&it.value);
                self.flow.compare(subject, &expected);
            }
            Pattern::MatchSingleton(it) => {
                let expected =
                    if it.value == Singleton::None { Value::None } else { (it.value == Singleton::True).into() };
                self.flow.compare(subject, &[Term::Literal(expected)]);
            }
            Pattern::MatchSequence(it) if it.patterns.iter().any(Pattern::is_match_star) => {
                self.flow.test(subject, Kind::List);
                let items = self.flow.items(subject);
                it.patterns.iter().for_each(|part| self.pattern(part, &items));
            }
            Pattern::MatchSequence(it) => {
                for (index, part) in it.patterns.iter().enumerate() {
                    let found = self.flow.position(subject, index);
                    self.pattern(part, &found);
                }
            }
            Pattern::MatchMapping(it) => {
                self.flow.test(subject, Kind::Map);
                for (key, part) in it.keys.iter().zip(&it.patterns) {
                    let key = self.value(key);
                    let found = self.flow.lookup(subject, &key, true);
                    self.pattern(part, &found);
                }
            }
            Pattern::MatchClass(it) => {
                let class = self.value(&it.cls);
                self.test_instance(subject, &class);
                it.arguments.patterns.iter().for_each(|part| self.pattern(part, subject));
                for keyword in &it.arguments.keywords {
                    let found = self.flow.member(subject, &keyword.attr, false, true);
                    self.pattern(&keyword.pattern, &found);
                }
            }
            Pattern::MatchAs(it) => {
                it.pattern.iter().for_each(|inner| self.pattern(inner, subject));
                it.name.iter().for_each(|name| self.bind(name, subject.into()));
            }
            Pattern::MatchOr(it) => it.patterns.iter().for_each(|part| self.pattern(part, subject)),
            Pattern::MatchStar(_) => {}
        }
    }
}

impl<'p> Visitor<'p> for Reader<'p, '_> {
    fn visit_stmt(&mut self, statement: &'p Stmt) {
        match statement {
            Stmt::Assign(it) => {
                let terms = self.value(&it.value);
                it.targets.iter().for_each(|target| self.assign(target, terms.clone()));
            }
            Stmt::AnnAssign(it) => {
                let terms = it.value.as_ref().map(|value| self.value(value));
                self.assign(&it.target, terms.unwrap_or_default());
            }
            Stmt::AugAssign(it) => {
                let terms = self.operation(&it.target, it.op, &it.value);
                if it.target.is_name_expr() {
                    self.assign(&it.target, terms);
                }
            }
            Stmt::Return(it) => {
                let terms = it.value.as_ref().map(|value| self.value(value));
                join(&mut self.frame().returned, terms.unwrap_or_default());
            }
            // What one turn of a loop stores, the next may read.
            Stmt::For(it) => {
                let collection = self.value(&it.iter);
                let items = self.flow.items(&collection);
                self.assign(&it.target, items);
                [&it.body, &it.body, &it.orelse].into_iter().for_each(|body| self.block(body));
            }
            Stmt::Match(it) => {
                let subject = self.value(&it.subject);
                for case in &it.cases {
                    self.pattern(&case.pattern, &subject);
                    case.guard.iter().for_each(|guard| self.visit_expr(guard));
                    self.block(&case.body);
                }
            }
            Stmt::FunctionDef(it) => {
                let function = self.nested(Some(&it.parameters), Code::Block(&it.body));
                self.frame().variables.insert(&it.name, function);
            }
            Stmt::Import(_) | Stmt::ImportFrom(_) => {
                let text = self.frame().function.module.at(statement).text().to_string();
                self.frame().imports.push(text);
            }
            // An error message says nothing about valid input.
            Stmt::Raise(_) | Stmt::ClassDef(_) => {}
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expr: &'p Expr) {
        self.value(expr);
    }
}
