//! Finds the graphs that a module builds, and checks each.

use std::path::PathBuf;

use rayon::prelude::*;
use ruff_python_ast::{Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::Ranged;

use super::interpreter::{Interpreter, each_path};
use super::rules::judge;
use super::values::{Arguments, Builder, Known};
use crate::graph::superstep::distinct;
use crate::language::python::runtime::Python;
use crate::language::python::source::{Module, Symbol, suites};
use crate::model::finding::Finding;
use crate::model::report::Report;

/// A function, and the class that it is a method of.
type Factory<'p> = (&'p StmtFunctionDef, Option<&'p StmtClassDef>);

impl<'p> Python<'p> {
    pub fn check_graphs(&'p self, files: &[PathBuf], seed: u64) -> Report {
        let modules = self.modules_mentioning(files, "StateGraph");
        let mut report =
            Report::merged(seed, modules.par_iter().map(|module| self.check_module(module, seed)).collect::<Vec<_>>());
        report.not_analysed.sort();
        report.not_analysed.dedup();
        report
    }

    /// The names that the graphs give their nodes and keys.
    pub fn graph_names(&'p self, files: &[PathBuf]) -> Vec<String> {
        let outlines = self
            .modules_mentioning(files, "StateGraph")
            .into_iter()
            .flat_map(|it| self.builders(it))
            .map(|it| self.outline(&it, 0));
        let names = outlines.flat_map(|outline| {
            let written = outline.nodes.into_iter().flat_map(|node| node.writes).map(|it| it.access.key);
            outline
                .topology
                .vertices
                .into_iter()
                .map(|it| it.name)
                .chain(written)
                .chain(outline.channels.into_keys().map(String::from))
        });
        names.collect()
    }

    fn check_module(&'p self, module: &'p Module, seed: u64) -> Report {
        let mut report = Report::new(seed);
        let builders = self.builders(module);
        for variants in builders.chunk_by(|a, b| a.at.start() == b.at.start()) {
            let mut findings = Vec::new();
            for builder in variants {
                let (found, gaps) = judge(self, &self.outline(builder, 0), seed);
                findings.extend(
                    found.into_iter().map(|it| Finding { target: self.workspace.relative(&module.path), ..it }),
                );
                report.not_analysed.extend(gaps);
            }
            report.findings.extend(distinct(findings));
            report.graphs.push(self.place(variants[0].at));
        }
        report
    }

    /// Each graph that the module's own code creates, once for each way that conditions can wire it.
    fn builders(&'p self, module: &'p Module) -> Vec<Builder<'p>> {
        let mut found: Vec<Builder<'p>> = Vec::new();
        let collect = |found: &mut Vec<Builder<'p>>, start: &dyn Fn(&mut Interpreter<'p>)| {
            each_path(&self.project, module, true, |it| {
                start(it);
                for builder in it.builders.iter().map(|it| it.borrow()).filter(|it| std::ptr::eq(it.at.module, module))
                {
                    if found.iter().all(|known| wiring(known) != wiring(&builder)) {
                        found.push(builder.clone());
                    }
                }
            });
        };
        collect(&mut found, &|it| drop(it.globals(module)));
        let mut factories = Vec::new();
        find_factories(module, &module.body, None, &mut factories);
        for (function, class) in factories {
            if found.iter().all(|builder| !function.range.contains(builder.at.start())) {
                collect(&mut found, &|it| {
                    let factory = match class {
                        Some(class) => {
                            let instance = it.instantiate(module.at(class), Arguments::default());
                            let is_done =
                                it.builders.iter().any(|builder| function.range.contains(builder.borrow().at.start()));
                            if is_done { Known::Opaque } else { it.attribute(&instance, &function.name, None) }
                        }
                        None => it.symbol(Symbol::Function(module.at(function))),
                    };
                    if let Known::Function(factory) = factory {
                        it.invoke(&factory, Arguments::default());
                    }
                });
            }
        }
        found.sort_by_key(|builder| builder.at.start());
        found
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
    module: &Module,
    body: &'p [Stmt],
    class: Option<&'p StmtClassDef>,
    found: &mut Vec<Factory<'p>>,
) {
    for statement in body.iter().filter(|it| module.text[it.range()].contains("StateGraph")) {
        found.extend(statement.as_function_def_stmt().map(|function| (function, class)));
        suites(statement)
            .into_iter()
            .for_each(|inner| find_factories(module, inner, statement.as_class_def_stmt(), found));
    }
}
