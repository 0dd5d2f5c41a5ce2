//! Finds the schemas that a module defines or hands to a graph.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprCall, Stmt};

use super::module::Module;
use super::project::Project;
use super::schemas::{MAX_ANCESTRY, Schema};

const FILTER_KEYWORDS: [&str; 4] = ["input", "output", "input_schema", "output_schema"];

/// The schemas that a module defines, and those that it gives to a graph or an agent.
#[derive(Default)]
pub(crate) struct Mentions<'p> {
    pub defined: Vec<Schema<'p>>,
    pub states: Vec<Schema<'p>>,
    /// Used only to filter a graph's input or output.
    pub filters: Vec<Schema<'p>>,
}

impl Project {
    pub fn schemas<'p>(&'p self, module: &'p Module) -> Mentions<'p> {
        let mut finder = Finder { project: self, module, found: Mentions::default() };
        finder.visit_body(&module.body);
        finder.found
    }
}

struct Finder<'p> {
    project: &'p Project,
    module: &'p Module,
    found: Mentions<'p>,
}

impl<'p> Finder<'p> {
    fn schema(&self, expr: Option<&'p Expr>) -> Option<Schema<'p>> {
        self.project.schema(self.module.at(expr?))
    }

    fn call(&mut self, call: &'p ExprCall) {
        let keyword = |name| call.arguments.find_keyword(name).map(|it| &it.value);
        let callee = self.module.at(&*call.func).text();
        let builds_graph = callee.split('[').next().is_some_and(|name| name.ends_with("StateGraph"));
        let positional_state = if builds_graph { call.arguments.args.first() } else { None };
        let state = positional_state.or(keyword("state_schema"));
        if let Some(state) = self.schema(state).or_else(|| self.project.root_schema(self.module.at(state?))) {
            self.found.states.push(state);
        }
        if builds_graph {
            for name in FILTER_KEYWORDS {
                if let Some(filter) = self.schema(keyword(name)) {
                    self.found.filters.push(filter);
                }
            }
        } else if callee.ends_with("TypedDict")
            && let Some(schema) = self.project.functional_schema(self.module.at(call))
        {
            self.found.defined.push(schema);
        }
    }
}

impl<'p> Visitor<'p> for Finder<'p> {
    fn visit_stmt(&mut self, statement: &'p Stmt) {
        match statement {
            Stmt::ClassDef(class) => {
                let schema = self.project.class_schema(self.module.at(class), MAX_ANCESTRY);
                if !schema.fields.is_empty() {
                    self.found.defined.push(schema);
                }
            }
            // Middleware names its state in a class attribute.
            Stmt::Assign(it)
                if it.targets.iter().any(|target| self.module.at(target).text().ends_with("state_schema")) =>
            {
                if let Some(state) = self.project.schema(self.module.at(&it.value)) {
                    self.found.states.push(state);
                }
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expr: &'p Expr) {
        if let Expr::Call(call) = expr {
            self.call(call);
        }
        visitor::walk_expr(self, expr);
    }
}
