//! Gives the functions and fields that were found a name, a place and an identity.

use std::sync::Arc;

use ruff_python_ast::Expr;
use ruff_python_ast::visitor::{self, Visitor};

use super::load::Source;
use super::reducer::PythonReducer;
use super::runtime::Python;
use super::source::{At, Channel, Field, Module, Project, Symbol, dotted, is_standard};
use crate::language::front_end::{self, Function};
use crate::model::reducer_report::{FieldUse, Origin};
use crate::model::span::Location;

impl<'p> Python<'p> {
    pub(super) fn lone_function(&'p self, module: &'p Module, name: &str) -> Function<'p> {
        let symbol = self.project.resolve_path(module, module.end(), &name.split('.').collect::<Vec<_>>());
        let code = PythonReducer { python: self, source: Source::Name(module, name.into(), module.end()), field: None };
        self.named_function(&symbol, name.into(), self.workspace.location(&module.path, 1), code)
    }

    /// `None` if the field names no reducer.
    pub(super) fn field(&'p self, field: Field<'p>) -> Option<front_end::Field<'p>> {
        let (reducer, batch, misfit) = match &field.declaration.channel {
            Channel::Reduced { reducer, batch, .. } => (*reducer, *batch, None),
            Channel::Lost { reducer, why, .. } => (*reducer, false, Some(why.clone())),
            Channel::Plain | Channel::Other => return None,
        };
        let location = self.workspace.location(&field.module.path, field.line);
        let code = PythonReducer { python: self, source: Source::Expression(reducer), field: Some(field.clone()) };
        let mut function =
            self.named_function(&self.project.resolve(reducer), self.name_of(reducer, &field), location.clone(), code);
        function.identity.get_or_insert_with(|| reducer.place());
        Some(front_end::Field {
            usage: FieldUse { schema: field.owner.into(), key: field.key.into(), location },
            file: field.module.path.clone(),
            reducer: function,
            batch,
            type_identity: self.type_identity(field.declaration.value_type),
            misfit,
        })
    }

    fn named_function(
        &self,
        symbol: &Symbol<'_>,
        name: String,
        used_at: Location,
        code: PythonReducer<'p>,
    ) -> Function<'p> {
        let (location, origin) = self.provenance(symbol, used_at);
        let is_foreign = matches!(symbol, Symbol::External(_));
        Function { name, identity: symbol.identity(), location, origin, is_foreign, code: Arc::new(code) }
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

    fn name_of(&self, reducer: At<'_, Expr>, field: &Field<'_>) -> String {
        let symbol = self.project.resolve(reducer);
        match (&symbol, symbol.external(), reducer.node) {
            (_, _, Expr::Lambda(_)) => format!("lambda of {}", field.qualified_name()),
            (Symbol::Function(function), ..) => function.name.to_string(),
            (_, Some(("operator", name)), _) => format!("operator.{name}"),
            (_, Some((_, name)), _) => name.into(),
            _ => reducer.text().split_whitespace().collect::<Vec<_>>().join(" ").trim_matches(['"', '\'']).into(),
        }
    }

    /// Equal for two annotations that mean the same type, wherever they stand.
    fn type_identity(&self, annotation: At<'_, Expr>) -> String {
        let mut spelling = Spelling { project: &self.project, module: annotation.module, text: String::new() };
        spelling.visit_expr(annotation.node);
        spelling.text
    }
}

/// Spells an annotation with each name resolved.
struct Spelling<'p> {
    project: &'p Project,
    module: &'p Module,
    text: String,
}

impl<'p> Visitor<'p> for Spelling<'p> {
    fn visit_expr(&mut self, expr: &'p Expr) {
        if dotted(expr).is_none() && !expr.is_literal_expr() {
            self.text.push(if expr.is_bin_op_expr() { '|' } else { '(' });
            visitor::walk_expr(self, expr);
            self.text.push(')');
            return;
        }
        let at = self.module.at(expr);
        let symbol = self.project.resolve(at);
        let resolved = match symbol.external() {
            // `List` and `list` are one type.
            Some((_, name)) => Some(name.to_lowercase()),
            None if expr.is_literal_expr() && !expr.is_string_literal_expr() => None,
            None => symbol.identity(),
        };
        self.text += resolved.as_deref().unwrap_or(at.text());
        self.text.push(',');
    }
}
