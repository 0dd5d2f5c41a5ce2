//! Which names a piece of code uses, and how.

use std::collections::HashSet;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Comprehension, Expr, ExprLambda, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::{Ranged, TextSize};

use super::bindings::root_name;
use super::module::Module;
use super::names::dotted;
use super::project::Project;

const LOG_METHODS: [&str; 10] =
    ["debug", "info", "warning", "warn", "error", "exception", "critical", "log", "success", "trace"];

/// Why a name is wanted, weakest reason first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Purpose {
    /// Only to call a method of it that loggers have.
    Logging,
    /// Only as a type.
    Typing,
    Running,
}

pub(super) struct Use<'p> {
    pub path: Vec<&'p str>,
    pub offset: TextSize,
    /// Inside a function, so it runs later than it stands.
    pub deferred: bool,
    pub purpose: Purpose,
}

pub(super) struct Uses<'p> {
    project: &'p Project,
    module: &'p Module,
    pub names: Vec<Use<'p>>,
    pub imports: Vec<&'p Stmt>,
    pub attributes: HashSet<&'p str>,
    /// Ordinary methods, whose bodies only matter if something calls them.
    pub methods: Vec<&'p StmtFunctionDef>,
    /// Variables of lambdas, comprehensions and class bodies.
    shadowed: Vec<&'p str>,
    deferred: bool,
    purpose: Purpose,
}

impl<'p> Uses<'p> {
    pub fn new(project: &'p Project, module: &'p Module, purpose: Purpose) -> Self {
        Self {
            project,
            module,
            names: Vec::new(),
            imports: Vec::new(),
            attributes: HashSet::new(),
            methods: Vec::new(),
            shadowed: Vec::new(),
            deferred: false,
            purpose,
        }
    }

    pub fn visit_function_body(&mut self, function: &'p StmtFunctionDef) {
        let was_deferred = std::mem::replace(&mut self.deferred, true);
        let shadowed = std::mem::take(&mut self.shadowed);
        self.visit_body(&function.body);
        self.deferred = was_deferred;
        self.shadowed = shadowed;
    }

    fn visit_signature(&mut self, function: &'p StmtFunctionDef) {
        for decorator in &function.decorator_list {
            self.visit_decorator(decorator);
        }
        self.visit_parameters(&function.parameters);
        if let Some(annotation) = &function.returns {
            self.visit_annotation(annotation);
        }
    }

    fn visit_class(&mut self, class: &'p StmtClassDef) {
        for decorator in &class.decorator_list {
            self.visit_decorator(decorator);
        }
        if let Some(arguments) = &class.arguments {
            self.visit_arguments(arguments);
        }
        for member in &class.body {
            match member {
                Stmt::FunctionDef(method) if !runs_unasked(method) => {
                    self.visit_signature(method);
                    self.methods.push(method);
                }
                _ => self.visit_stmt(member),
            }
        }
    }

    fn visit_expression_statement(&mut self, expr: &'p Expr) {
        if let Expr::Call(call) = expr
            && let Some(path) = dotted(&call.func)
            && matches!(path[..], [_logger, method] if LOG_METHODS.contains(&method))
        {
            self.note(path, call.start(), Purpose::Logging);
            self.visit_arguments(&call.arguments);
        } else {
            self.visit_expr(expr);
        }
    }

    fn visit_quoted_type(&mut self, quoted: &'p Expr) {
        // Other strings in a type, such as `Literal["graph"]`, must not pull in a variable.
        let inner = self.project.unquoted(self.module.at(quoted));
        let is_variable = inner.is_name_expr() && inner.text().starts_with(char::is_lowercase);
        if !inner.is_string_literal_expr() && !is_variable {
            self.visit_expr(inner.node);
        }
    }

    fn visit_lambda(&mut self, lambda: &'p ExprLambda) {
        let outer = self.shadowed.len();
        if let Some(parameters) = &lambda.parameters {
            self.visit_parameters(parameters);
            self.shadowed.extend(parameters.iter().map(|it| it.name().as_str()));
        }
        let was_deferred = std::mem::replace(&mut self.deferred, true);
        self.visit_expr(&lambda.body);
        self.shadowed.truncate(outer);
        self.deferred = was_deferred;
    }

    fn note(&mut self, path: Vec<&'p str>, offset: TextSize, purpose: Purpose) {
        self.attributes.extend(&path[1..]);
        if !self.shadowed.contains(&path[0]) {
            self.names.push(Use { path, offset, deferred: self.deferred, purpose });
        }
    }

    fn with_variables(&mut self, generators: &'p [Comprehension], expr: &'p Expr) {
        let outer = self.shadowed.len();
        for generator in generators {
            self.visit_expr(&generator.iter);
            let mut pending = vec![&generator.target];
            while let Some(target) = pending.pop() {
                match target {
                    Expr::Name(name) => self.shadowed.push(&name.id),
                    Expr::Starred(it) => pending.push(&it.value),
                    Expr::Tuple(it) => pending.extend(&it.elts),
                    Expr::List(it) => pending.extend(&it.elts),
                    _ => {}
                }
            }
        }
        visitor::walk_expr(self, expr);
        self.shadowed.truncate(outer);
    }
}

impl<'p> Visitor<'p> for Uses<'p> {
    fn visit_stmt(&mut self, statement: &'p Stmt) {
        match statement {
            Stmt::Import(_) | Stmt::ImportFrom(_) => self.imports.push(statement),
            Stmt::FunctionDef(function) => {
                self.visit_signature(function);
                self.visit_function_body(function);
            }
            Stmt::ClassDef(class) => self.visit_class(class),
            Stmt::Expr(line) => self.visit_expression_statement(&line.value),
            Stmt::Global(it) => {
                for name in &it.names {
                    self.note(vec![name], name.start(), self.purpose);
                }
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_annotation(&mut self, annotation: &'p Expr) {
        let saved = std::mem::replace(&mut self.purpose, Purpose::Typing);
        self.visit_expr(annotation);
        self.purpose = saved;
    }

    fn visit_expr(&mut self, expr: &'p Expr) {
        match expr {
            Expr::Name(name) if name.ctx.is_store() => {}
            Expr::Name(name) => self.note(vec![&name.id], expr.start(), self.purpose),
            Expr::Attribute(it) => match dotted(expr) {
                Some(path) => self.note(path, expr.start(), self.purpose),
                None => {
                    self.attributes.insert(&it.attr);
                    self.visit_expr(&it.value);
                }
            },
            Expr::StringLiteral(text) => {
                // It may be given to `getattr`.
                self.attributes.insert(text.value.to_str());
                if self.purpose == Purpose::Typing && !self.deferred {
                    self.visit_quoted_type(expr);
                }
            }
            Expr::Lambda(lambda) => self.visit_lambda(lambda),
            Expr::ListComp(it) => self.with_variables(&it.generators, expr),
            Expr::SetComp(it) => self.with_variables(&it.generators, expr),
            Expr::DictComp(it) => self.with_variables(&it.generators, expr),
            Expr::Generator(it) => self.with_variables(&it.generators, expr),
            _ => visitor::walk_expr(self, expr),
        }
    }
}

/// Whether Python or a framework calls the method without the code naming it.
fn runs_unasked(method: &StmtFunctionDef) -> bool {
    let is_plain = |name: &str| ["staticmethod", "classmethod", "property"].contains(&name);
    method.name.starts_with('_')
        || method.name.starts_with("model_")
        || method.decorator_list.iter().any(|it| !root_name(&it.expression).is_some_and(|name| is_plain(name)))
}

/// The names and attributes whose value `body` reads, as opposed to only storing into them.
pub(crate) fn read_names(body: &[Stmt], found: &mut HashSet<String>) {
    struct Reads<'a>(&'a mut HashSet<String>);

    impl<'a> Visitor<'a> for Reads<'_> {
        fn visit_stmt(&mut self, statement: &'a Stmt) {
            match statement.as_expr_stmt().and_then(|line| line.value.as_call_expr()) {
                Some(call) if call.func.is_attribute_expr() => self.visit_arguments(&call.arguments),
                _ => visitor::walk_stmt(self, statement),
            }
        }

        fn visit_expr(&mut self, expr: &'a Expr) {
            match expr {
                Expr::Name(name) if name.ctx.is_load() => {
                    self.0.insert(name.id.to_string());
                }
                Expr::Attribute(it) if it.ctx.is_load() => {
                    self.0.insert(it.attr.to_string());
                    self.visit_expr(&it.value);
                }
                Expr::Subscript(it) if !it.ctx.is_load() => self.visit_expr(&it.slice),
                Expr::Attribute(_) => {}
                _ => visitor::walk_expr(self, expr),
            }
        }
    }
    Reads(found).visit_body(body);
}
