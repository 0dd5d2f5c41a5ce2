//! Finds the graphs that a module builds.

use std::path::PathBuf;

use rayon::prelude::*;
use ruff_python_ast::{Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::builder::builds;
use super::interpreter::Interpreter;
use super::outline::Outliner;
use super::paths::each_path;
use super::values::{Arguments, Builder, Known};
use crate::graph::source::ReadGraph;
use crate::language::python::load::Source;
use crate::language::python::runtime::Python;
use crate::language::python::source::{Channel, Module, Project, Symbol, suites};
use crate::project::Settings;

/// A function, and the class that it is a method of.
type Factory<'p> = (&'p StmtFunctionDef, Option<&'p StmtClassDef>);

impl<'p> Python<'p> {
    pub(in crate::language::python) fn graphs_in(&'p self, files: &[PathBuf]) -> Vec<Vec<ReadGraph<'p>>> {
        let mut modules = self.modules(files, Some("StateGraph")).0;
        modules.sort_by_key(|module| &module.path);
        let graphs_of = |module: &'p Module| -> Vec<Vec<ReadGraph<'p>>> {
            let builders = self.builders(module);
            let graphs = builders.chunk_by(|a, b| a.at.start() == b.at.start());
            graphs.map(|variants| variants.iter().map(|builder| self.read_graph(builder)).collect()).collect()
        };
        modules.into_par_iter().flat_map_iter(graphs_of).collect()
    }

    fn read_graph(&'p self, builder: &Builder<'p>) -> ReadGraph<'p> {
        let Outliner { facts, fields, .. } = Outliner::read(self, builder, 0);
        let load_reducer = move |key: &str| {
            let field = fields.get(key)?;
            let Channel::Reduced { reducer, batch, .. } = field.declaration.channel else { return None };
            let loaded = self.load(&Source::Expression(reducer), Some(field), Some(batch), &Settings::default());
            Some(loaded.ok()?.subject)
        };
        ReadGraph { facts, load_reducer: Box::new(load_reducer) }
    }

    /// Each graph that the module's own code creates, once for each way that conditions can wire it.
    fn builders(&'p self, module: &'p Module) -> Vec<Builder<'p>> {
        let mut found = Vec::new();
        self.collect_builders(module, &mut found, |it| {
            it.globals(module);
        });
        let mut factories = Vec::new();
        find_factories(&self.project, module, &module.body, None, &mut factories);
        for factory in factories {
            if found.iter().all(|builder| !factory.0.range.contains(builder.at.start())) {
                self.collect_builders(module, &mut found, |it| call_factory(it, module, factory));
            }
        }
        found.sort_by_key(|builder| builder.at.start());
        found
    }

    /// Follows each path through `code`, and adds the builders that are new.
    fn collect_builders(
        &'p self,
        module: &'p Module,
        found: &mut Vec<Builder<'p>>,
        code: impl Fn(&mut Interpreter<'p>),
    ) {
        each_path(&self.project, module, true, |path| {
            code(path);
            for builder in path.builders.iter().map(|it| it.borrow()) {
                if std::ptr::eq(builder.at.module, module)
                    && found.iter().all(|known| wiring(known) != wiring(&builder))
                {
                    found.push(builder.clone());
                }
            }
        });
    }
}

fn call_factory<'p>(path: &mut Interpreter<'p>, module: &'p Module, (function, class): Factory<'p>) {
    let factory = match class {
        Some(class) => {
            let instance = path.instantiate(module.at(class), Arguments::default());
            // The constructor may have called it already.
            if path.builders.iter().any(|builder| function.range.contains(builder.borrow().at.start())) {
                return;
            }
            path.attribute(&instance, &function.name, None)
        }
        None => path.symbol(Symbol::Function(module.at(function))),
    };
    if let Known::Function(factory) = factory {
        path.invoke(&factory, Arguments::default());
    }
}

/// What tells one variant of a graph from another.
fn wiring<'a>(builder: &'a Builder<'_>) -> impl PartialEq + 'a {
    let nodes: Vec<_> = builder.nodes.iter().map(|node| (&node.name, node.at.start())).collect();
    let edges: Vec<_> = builder.edges.iter().map(|(from, to, _)| (from, to)).collect();
    let routers: Vec<_> = builder.routers.iter().map(|router| (&router.source, router.at.start())).collect();
    (builder.at.start(), nodes, edges, routers)
}

fn find_factories<'p>(
    project: &'p Project,
    module: &'p Module,
    body: &'p [Stmt],
    class: Option<&'p StmtClassDef>,
    found: &mut Vec<Factory<'p>>,
) {
    for statement in body.iter().filter(|it| builds(project, module, std::slice::from_ref(it))) {
        if let Stmt::FunctionDef(function) = statement {
            found.push((function, class));
        }
        for inner in suites(statement) {
            find_factories(project, module, inner, statement.as_class_def_stmt(), found);
        }
    }
}
