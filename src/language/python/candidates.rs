//! Turns the functions and fields that were found into reducers to check, each with a name and a place.

use std::collections::HashMap;

use ruff_python_ast::Expr;
use ruff_python_ast::visitor::{self, Visitor};

use super::declarations::not_installed;
use super::load::Source;
use super::reducer::PythonReducer;
use super::runtime::Python;
use super::source::{At, Channel, Field, Module, Project, Symbol, dotted};
use crate::model::reducer_report::{FieldUse, Origin, ReducerReport};
use crate::model::span::Location;
use crate::project::Inventory;

impl<'p> Python<'p> {
    pub(super) fn lone_function(&'p self, module: &'p Module, name: &str, target: String) -> PythonReducer<'p> {
        let symbol = self.project.resolve_path(module, module.end(), &name.split('.').collect::<Vec<_>>());
        let (location, origin) = self.provenance(&symbol, self.workspace.location(&module.path, 1));
        let about = ReducerReport { name: name.into(), location, origin, target, ..ReducerReport::default() };
        let (source, is_foreign) =
            (Source::Name(module, name.into(), module.end()), matches!(symbol, Symbol::External(_)));
        PythonReducer { python: self, about, source, fields: Vec::new(), is_foreign }
    }

    fn provenance(&self, symbol: &Symbol<'_>, used_at: Location) -> (Location, Origin) {
        match (symbol, symbol.external()) {
            (Symbol::Function(it), _) => {
                (self.workspace.location(&it.module.path, it.with(&it.node.name).line()), Origin::Project)
            }
            (Symbol::Value(it), _) => {
                let callee = it.node.as_call_expr().map(|call| self.project.resolve(it.with(&call.func)));
                let is_library =
                    callee.is_some_and(|it| it.external().is_some_and(|(package, _)| !is_standard(package)));
                (
                    self.workspace.location(&it.module.path, it.line()),
                    if is_library { Origin::Library } else { Origin::Project },
                )
            }
            (_, Some((package, _))) if !is_standard(package) => (used_at, Origin::Library),
            _ => (used_at, Origin::Project),
        }
    }

    pub(super) fn name_of(&self, reducer: At<'_, Expr>, field: &Field<'_>) -> String {
        let symbol = self.project.resolve(reducer);
        match (&symbol, symbol.external(), reducer.node) {
            (_, _, Expr::Lambda(_)) => format!("lambda of {}", field.qualified_name()),
            (Symbol::Function(function), ..) => function.name.to_string(),
            (_, Some(("operator", name)), _) => format!("operator.{name}"),
            (_, Some((_, name)), _) => name.into(),
            _ => reducer.text().split_whitespace().collect::<Vec<_>>().join(" ").trim_matches(['"', '\'']).into(),
        }
    }

    /// One candidate for each reducer and type, and a finding for each reducer that is lost.
    pub(super) fn add_fields(&'p self, inventory: &mut Inventory<'p>, fields: Vec<Field<'p>>, named: bool) {
        let mut reducers: Vec<PythonReducer<'p>> = Vec::new();
        let mut positions = HashMap::new();
        for field in fields {
            let (reducer, batch) = match &field.declaration.channel {
                Channel::Reduced { reducer, batch, .. } => (*reducer, *batch),
                Channel::Lost { reducer, why, .. } => {
                    inventory.findings.push(not_installed(self, &field, &self.name_of(*reducer, &field), why));
                    continue;
                }
                _ => continue,
            };
            let symbol = self.project.resolve(reducer);
            let used_at = self.workspace.location(&field.module.path, field.line);
            let key = (
                symbol.identity().unwrap_or_else(|| reducer.place()),
                batch,
                self.type_identity(field.declaration.value_type),
            );
            let position = *positions.entry(key).or_insert_with(|| {
                let (location, origin) = self.provenance(&symbol, used_at.clone());
                let target = format!("{}:{}", self.workspace.relative(&field.module.path), field.qualified_name());
                let about = ReducerReport {
                    name: self.name_of(reducer, &field),
                    location,
                    origin,
                    target,
                    batch,
                    ..ReducerReport::default()
                };
                let is_foreign = matches!(symbol, Symbol::External(_));
                reducers.push(PythonReducer {
                    python: self,
                    about,
                    source: Source::Expression(reducer),
                    fields: Vec::new(),
                    is_foreign,
                });
                reducers.len() - 1
            });
            reducers[position].about.fields.push(FieldUse {
                schema: field.owner.into(),
                key: field.key.into(),
                location: used_at,
            });
            reducers[position].fields.push(field);
        }
        inventory.candidates.extend(reducers.into_iter().map(|reducer| (Box::new(reducer) as _, named)));
    }

    /// Equal for two annotations that mean the same type, wherever they stand.
    fn type_identity(&self, annotation: At<'_, Expr>) -> String {
        struct Spelling<'p>(&'p Project, &'p Module, String);
        impl<'p> Visitor<'p> for Spelling<'p> {
            fn visit_expr(&mut self, expr: &'p Expr) {
                let at = self.1.at(expr);
                if dotted(expr).is_some() || expr.is_literal_expr() {
                    let symbol = self.0.resolve(at);
                    let name = symbol
                        .external()
                        .map(|(_, name)| name.to_lowercase())
                        .or(symbol.identity().filter(|_| !expr.is_literal_expr() || expr.is_string_literal_expr()));
                    self.2 += &(name.unwrap_or_else(|| at.text().into()) + ",");
                } else {
                    self.2.push(if expr.is_bin_op_expr() { '|' } else { '(' });
                    visitor::walk_expr(self, expr);
                    self.2.push(')');
                }
            }
        }
        let mut spelling = Spelling(&self.project, annotation.module, String::new());
        spelling.visit_expr(annotation.node);
        spelling.2
    }
}

fn is_standard(package: &str) -> bool {
    ruff_python_stdlib::sys::is_known_standard_library(12, package)
}
