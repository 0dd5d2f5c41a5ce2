//! Statements, assignment targets and `match` patterns.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Pattern, PatternMatchClass, Singleton, Stmt, StmtFor, StmtMatch};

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
        match target {
            Expr::Name(name) => self.bind(&name.id, terms),
            Expr::Subscript(it) => {
                let (owner, key) = (self.value(&it.value), self.value(&it.slice));
                self.flow.lookup(&owner, &key, true);
                self.flow.mark(&terms, Kind::Placed);
                self.flow.store(&owner, &key, &terms);
            }
            Expr::Tuple(it) => self.unpack(&it.elts, &terms),
            Expr::List(it) => self.unpack(&it.elts, &terms),
            _ => {
                self.value(target);
            }
        }
    }

    fn unpack(&mut self, targets: &'p [Expr], terms: &[Term]) {
        for (index, target) in targets.iter().enumerate() {
            let found = self.flow.position(terms, index);
            self.assign(target, found);
        }
    }

    fn for_loop(&mut self, statement: &'p StmtFor) {
        let collection = self.value(&statement.iter);
        let items = self.flow.items(&collection);
        self.assign(&statement.target, items);
        // Twice, since what one turn stores, the next may read.
        self.block(&statement.body);
        self.block(&statement.body);
        self.block(&statement.orelse);
    }

    fn match_cases(&mut self, statement: &'p StmtMatch) {
        let subject = self.value(&statement.subject);
        for case in &statement.cases {
            self.pattern(&case.pattern, &subject);
            if let Some(guard) = &case.guard {
                self.value(guard);
            }
            self.block(&case.body);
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
                self.patterns(&it.patterns, &items);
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
            Pattern::MatchClass(it) => self.class_pattern(it, subject),
            Pattern::MatchAs(it) => {
                if let Some(inner) = &it.pattern {
                    self.pattern(inner, subject);
                }
                if let Some(name) = &it.name {
                    self.bind(name, subject.into());
                }
            }
            Pattern::MatchOr(it) => self.patterns(&it.patterns, subject),
            Pattern::MatchStar(_) => {}
        }
    }

    fn patterns(&mut self, patterns: &'p [Pattern], subject: &[Term]) {
        for pattern in patterns {
            self.pattern(pattern, subject);
        }
    }

    fn class_pattern(&mut self, pattern: &'p PatternMatchClass, subject: &[Term]) {
        let class = self.value(&pattern.cls);
        self.test_instance(subject, &class);
        self.patterns(&pattern.arguments.patterns, subject);
        for keyword in &pattern.arguments.keywords {
            let found = self.flow.member(subject, &keyword.attr, false, true);
            self.pattern(&keyword.pattern, &found);
        }
    }
}

impl<'p> Visitor<'p> for Reader<'p, '_> {
    fn visit_stmt(&mut self, statement: &'p Stmt) {
        match statement {
            Stmt::Assign(it) => {
                let terms = self.value(&it.value);
                for target in &it.targets {
                    self.assign(target, terms.clone());
                }
            }
            Stmt::AnnAssign(it) => {
                let terms = self.optional_value(it.value.as_deref());
                self.assign(&it.target, terms);
            }
            Stmt::AugAssign(it) => {
                let terms = self.operation(&it.target, it.op, &it.value);
                if it.target.is_name_expr() {
                    self.assign(&it.target, terms);
                }
            }
            Stmt::Return(it) => {
                let terms = self.optional_value(it.value.as_deref());
                join(&mut self.frame().returned, terms);
            }
            Stmt::For(it) => self.for_loop(it),
            Stmt::Match(it) => self.match_cases(it),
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
