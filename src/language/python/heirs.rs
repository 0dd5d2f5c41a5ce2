//! Finds the classes that wire a graph whose builder a method of an ancestor makes.

use ruff_python_ast::helpers::map_subscript;
use ruff_python_ast::{Stmt, StmtClassDef, StmtFunctionDef};

use super::graphs::builds;
use super::source::{At, Module, Project, Symbol};

const MAX_ANCESTORS: usize = 16;

pub(super) struct Heir<'p> {
    pub class: At<'p, StmtClassDef>,
    pub ancestor: &'p StmtClassDef,
    /// The ancestor's method that makes the builder.
    pub method: &'p StmtFunctionDef,
}

/// Gives the method of a class that makes a builder, if it has one.
type MakingMethod<'a, 'p> = &'a dyn Fn(At<'p, StmtClassDef>) -> Option<&'p StmtFunctionDef>;

pub(super) fn heirs<'p>(project: &'p Project, modules: &[&'p Module], making: MakingMethod<'_, 'p>) -> Vec<Heir<'p>> {
    let classes = modules
        .iter()
        .flat_map(|module| module.body.iter().filter_map(Stmt::as_class_def_stmt).map(|it| module.at(it)));
    let wiring = classes.filter(|&class| builds(project, class.module, &class.node.body) && making(class).is_none());
    wiring.filter_map(|class| as_heir(project, class, making)).collect()
}

fn as_heir<'p>(project: &'p Project, class: At<'p, StmtClassDef>, making: MakingMethod<'_, 'p>) -> Option<Heir<'p>> {
    let mut lineage = vec![class];
    for next in 0..MAX_ANCESTORS {
        let ancestor = *lineage.get(next)?;
        if let Some(method) = making(ancestor) {
            return Some(Heir { class, ancestor: ancestor.node, method });
        }
        for base in ancestor.node.bases() {
            if let Symbol::Class(base) = project.resolve(ancestor.with(map_subscript(base))) {
                lineage.push(base);
            }
        }
    }
    None
}

impl<'p> Heir<'p> {
    /// Whether its ancestor, which is in `module`, makes no graph without it.
    pub fn completes_its_ancestor(&self, project: &'p Project, module: &'p Module) -> bool {
        let is_wired_here = |blank: &StmtFunctionDef| match project.attribute(self.class, &blank.name) {
            Symbol::Function(own) => !std::ptr::eq(own.node, blank) && builds(project, own.module, &own.node.body),
            _ => false,
        };
        let is_left_to_it = |it: &StmtFunctionDef| {
            let only_raises = it.body.last().is_some_and(Stmt::is_raise_stmt) && !builds(project, module, &it.body);
            module.at(it).has_decorator("abstractmethod") || (only_raises && is_wired_here(it))
        };
        self.ancestor.body.iter().filter_map(Stmt::as_function_def_stmt).any(is_left_to_it)
    }
}
