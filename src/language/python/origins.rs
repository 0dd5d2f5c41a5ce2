//! Follows a name to the code that its value may come from.

use std::collections::HashSet;

use ruff_python_ast::Expr;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_text_size::{Ranged, TextRange};

use super::source::{Module, Project, Symbol, dotted};

/// A graph is made within this many definitions of its name.
const MAX_DEFINITIONS: usize = 256;

#[derive(Default)]
struct Names<'p>(Vec<&'p Expr>);

impl<'p> Visitor<'p> for Names<'p> {
    fn visit_expr(&mut self, expr: &'p Expr) {
        self.0.extend(dotted(expr).map(|_| expr));
        visitor::walk_expr(self, expr);
    }
}

/// Each dotted name in `expr`.
pub(super) fn names_in(expr: &Expr) -> Vec<&Expr> {
    let mut names = Names::default();
    names.visit_expr(expr);
    names.0
}

/// The definition of `symbol`, and those of all that it names in turn.
pub(super) fn origins<'p>(project: &'p Project, symbol: Symbol<'p>) -> Vec<(&'p Module, TextRange)> {
    let (mut symbols, mut seen, mut found) = (vec![symbol], HashSet::new(), Vec::new());
    let mut next = 0;
    while let Some(symbol) = symbols.get(next).filter(|_| found.len() < MAX_DEFINITIONS) {
        next += 1;
        let mut names = Names::default();
        let (module, range) = match symbol {
            Symbol::Value(it) => {
                names.visit_expr(it.node);
                (it.module, it.node.range())
            }
            Symbol::Function(it) => {
                names.visit_body(&it.node.body);
                (it.module, it.node.range())
            }
            Symbol::Class(it) => {
                it.node.bases().iter().for_each(|base| names.visit_expr(base));
                names.visit_body(&it.node.body);
                (it.module, it.node.range())
            }
            _ => continue,
        };
        found.push((module, range));
        let named = names.0.into_iter().map(|name| project.resolve(module.at(name)));
        symbols.extend(named.filter(|it| seen.insert(it.identity())));
    }
    found
}
