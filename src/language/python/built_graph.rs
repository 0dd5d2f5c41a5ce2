//! Picks out the statements that build one graph, and hands them to a worker.

use std::path::Path;

use ruff_python_ast::Expr;

use super::dialect::PythonDialect;
use super::load::Source;
use super::requests::Setup;
use super::runtime::Python;
use super::source::{At, Slicer, Symbol};
use crate::language::host::{BuiltGraph, Role};
use crate::model::error::Result;
use crate::project::GraphInvariant;

impl Python<'_> {
    pub(super) fn built_graph(&self, file: &Path, name: &str, invariants: &[GraphInvariant]) -> Result<BuiltGraph<'_>> {
        let (module, named) = (self.parsed(file)?, self.function_in(file, name)?);
        let symbol = self.project.resolve_path(module, module.end(), &[name]);
        let line = match &symbol {
            Symbol::Value(it) if std::ptr::eq(it.module, module) => it.line(),
            Symbol::Function(it) if std::ptr::eq(it.module, module) => it.line(),
            _ => 1,
        };
        let source = match symbol {
            Symbol::Value(value) => {
                builder_of(value).filter(|&it| !self.is_bound_again(it)).map_or(named, Source::Expression)
            }
            _ => named,
        };
        let functions = invariants.iter().map(|it| self.function_in(&it.function.file, &it.function.name));
        let functions = functions.collect::<Result<Vec<_>>>()?;

        let mut slicer = Slicer::for_running_a_graph(&self.project);
        let target = source.snippet(&mut slicer);
        let snippets = functions.iter().map(|it| it.snippet(&mut slicer)).collect();
        let program = Setup { modules: slicer.finish(), target, invariants: snippets };
        let (name, location) =
            (format!("{}:{name}", self.workspace.relative(file)), self.workspace.location(file, line));
        let dialect = Box::new(PythonDialect(self.workspace));
        BuiltGraph::load(self.workers.remote(Role::Main), dialect, program, (&name, &location), invariants)
    }

    /// A target is evaluated once its module has run, and by then its name may mean another builder.
    fn is_bound_again(&self, builder: At<'_, Expr>) -> bool {
        builder.node.as_name_expr().is_some_and(|name| {
            let at_the_end = self.project.resolve_path(builder.module, builder.module.end(), &[name.id.as_str()]);
            at_the_end.identity() != self.project.resolve(builder).identity()
        })
    }
}

/// The builder in `builder.compile(...)`. That is enough unless nodes need its store, and a saver often needs a database.
fn builder_of(value: At<'_, Expr>) -> Option<At<'_, Expr>> {
    let call = value.node.as_call_expr()?;
    let method = call.func.as_attribute_expr()?;
    let has_store = call.arguments.find_keyword("store").is_some();
    (method.attr.as_str() == "compile" && !has_store).then(|| value.with(&*method.value))
}
