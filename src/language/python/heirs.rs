//! Finds the classes that wire a graph, or replace a node of one, whose builder a method of an ancestor makes.

use ruff_python_ast::helpers::map_subscript;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt, StmtClassDef, StmtFunctionDef};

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
    let heirs = classes.filter(|it| !it.node.bases().is_empty() && making(*it).is_none());
    let changes_the_graph = |heir: &Heir<'p>| {
        let mut wired = WiredMethods::default();
        wired.visit_body(&heir.ancestor.body);
        let At { module, node } = heir.class;
        let mut own = node.body.iter().filter_map(Stmt::as_function_def_stmt);
        own.any(|it| wired.0.contains(&it.name.as_str())) || builds(project, module, &node.body)
    };
    heirs.filter_map(|class| as_heir(project, class, making)).filter(changes_the_graph).collect()
}

/// The attributes that a class gives to its builder as nodes and routers.
#[derive(Default)]
struct WiredMethods<'p>(Vec<&'p str>);

impl<'p> Visitor<'p> for WiredMethods<'p> {
    fn visit_expr(&mut self, expr: &'p Expr) {
        if let Expr::Call(call) = expr
            && let Expr::Attribute(method) = &*call.func
            && ["add_node", "add_conditional_edges"].contains(&method.attr.as_str())
        {
            self.0.extend(call.arguments.args.iter().filter_map(Expr::as_attribute_expr).map(|it| it.attr.as_str()));
        }
        visitor::walk_expr(self, expr);
    }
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
