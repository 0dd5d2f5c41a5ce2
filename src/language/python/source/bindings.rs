//! Where each name of a module, or of a function in it, gets or changes its value.

use std::collections::BTreeMap;

use ruff_python_ast::name::Name;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    Comprehension, ExceptHandler, Expr, ExprAttribute, ExprSubscript, Pattern, Stmt, StmtClassDef, StmtFunctionDef,
    StmtGlobal, StmtImport, StmtImportFrom, StmtNonlocal,
};
use ruff_text_size::{Ranged, TextRange, TextSize};

/// The scope of names at the top of a module.
pub(super) const MODULE: TextRange = TextRange::new(TextSize::new(0), TextSize::new(u32::MAX));
/// Star imports are filed under this name.
pub(super) const STAR: &str = "*";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// A `def`, a `class` or an assignment.
    Define,
    /// The alias with this index in an import statement.
    Import(usize),
    Parameter,
    /// Sets an item or attribute of the value, or calls one of its methods for the effect.
    Change,
    /// Calls it for the effect, or decorates something with it.
    Invoke,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    pub role: Role,
    /// The body of the function that it belongs to, or [`MODULE`].
    pub scope: TextRange,
    pub statement: TextRange,
    /// The `if`, `try` or loop at the top of the scope that holds the statement, or the statement itself.
    pub outer: TextRange,
    /// Under `if TYPE_CHECKING`.
    pub types_only: bool,
    /// The `if __name__ == "__main__"` block that holds it.
    pub script: Option<TextRange>,
}

pub(super) struct Bindings {
    by_name: BTreeMap<Name, Vec<Binding>>,
    /// All but parameters, by where their statements start.
    in_order: Vec<(TextSize, Name, Role)>,
}

impl Binding {
    pub fn gives_value(&self) -> bool {
        !matches!(self.role, Role::Change | Role::Invoke)
    }
}

impl Bindings {
    pub fn of(body: &[Stmt]) -> Self {
        let context = Binding {
            role: Role::Define,
            scope: MODULE,
            statement: MODULE,
            outer: MODULE,
            types_only: false,
            script: None,
        };
        let mut collector = Collector { found: BTreeMap::new(), context, outer: None, declared_outside: Vec::new() };
        collector.visit_body(body);
        let all = collector
            .found
            .iter()
            .flat_map(|(name, all)| all.iter().map(move |it| (it.statement.start(), name.clone(), it.role)));
        let mut in_order: Vec<_> = all.filter(|(.., role)| *role != Role::Parameter).collect();
        in_order.sort_by_key(|(start, ..)| *start);
        Self { by_name: collector.found, in_order }
    }

    pub fn within(&self, range: TextRange) -> impl Iterator<Item = (&str, Role)> {
        let from = self.in_order.partition_point(|(start, ..)| *start < range.start());
        self.in_order[from..]
            .iter()
            .take_while(move |(start, ..)| *start < range.end())
            .map(|(_, name, role)| (name.as_str(), *role))
    }

    pub fn top_level(&self) -> impl Iterator<Item = &str> {
        let is_top_level = |all: &[Binding]| all.iter().any(|it| it.scope == MODULE && it.gives_value());
        self.by_name.iter().filter(move |(_, all)| is_top_level(all)).map(|(name, _)| name.as_str())
    }

    pub fn all(&self, name: &str) -> &[Binding] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The bindings that can give `name` its value at `offset`, in source order. Code that is `deferred`
    /// runs later than it stands, and so also sees what follows it.
    pub fn visible(&self, name: &str, offset: TextSize, deferred: bool) -> Vec<Binding> {
        let is_in_reach = |it: &&Binding| {
            it.gives_value() && it.scope.contains(offset) && it.script.is_none_or(|script| script.contains(offset))
        };
        let in_reach = || self.all(name).iter().filter(is_in_reach);
        let Some(scope) = in_reach().map(|it| it.scope).min_by_key(|scope| scope.len()) else { return Vec::new() };
        let in_scope = || in_reach().filter(move |it| it.scope == scope).copied();
        let earlier: Vec<Binding> =
            in_scope().filter(|it| it.role == Role::Parameter || it.statement.end() <= offset).collect();
        let mut visible = if deferred || earlier.is_empty() { in_scope().collect() } else { earlier };
        let last_certain = visible.iter().rposition(|it| it.outer == it.statement && !it.types_only);
        visible.split_off(last_certain.unwrap_or(0))
    }
}

/// The blocks directly inside `statement`.
pub(crate) fn suites(statement: &Stmt) -> Vec<&[Stmt]> {
    match statement {
        Stmt::FunctionDef(it) => vec![&it.body],
        Stmt::ClassDef(it) => vec![&it.body],
        Stmt::With(it) => vec![&it.body],
        Stmt::For(it) => vec![&it.body, &it.orelse],
        Stmt::While(it) => vec![&it.body, &it.orelse],
        Stmt::If(it) => [&it.body[..]].into_iter().chain(it.elif_else_clauses.iter().map(|it| &it.body[..])).collect(),
        Stmt::Match(it) => it.cases.iter().map(|case| &case.body[..]).collect(),
        Stmt::Try(it) => {
            let handlers = it.handlers.iter().map(|ExceptHandler::ExceptHandler(handler)| &handler.body[..]);
            [&it.body[..]].into_iter().chain(handlers).chain([&it.orelse[..], &it.finalbody]).collect()
        }
        _ => Vec::new(),
    }
}

/// The name at the root of a chain of attributes, items and calls.
pub(super) fn root_name(expr: &Expr) -> Option<&Name> {
    match expr {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(it) => root_name(&it.value),
        Expr::Subscript(it) => root_name(&it.value),
        Expr::Call(it) => root_name(&it.func),
        _ => None,
    }
}

/// Whether the condition of an `if` is about `word`.
pub(crate) fn mentions(test: &Expr, word: &str) -> bool {
    match test {
        Expr::Attribute(it) => it.attr.as_str() == word,
        Expr::Compare(it) => root_name(&it.left).is_some_and(|name| name == word),
        _ => root_name(test).is_some_and(|name| name == word),
    }
}

struct Collector {
    found: BTreeMap<Name, Vec<Binding>>,
    context: Binding,
    outer: Option<TextRange>,
    /// Names that the current function declares `global` or `nonlocal`.
    declared_outside: Vec<Name>,
}

impl Collector {
    fn bind(&mut self, name: &Name, role: Role) {
        let role = if role == Role::Define && self.declared_outside.contains(name) { Role::Change } else { role };
        self.found.entry(name.clone()).or_default().push(Binding { role, ..self.context });
    }

    /// Notes a change to the variable that `target` is a part of.
    fn change(&mut self, target: &Expr) {
        if let Some(name) = root_name(target) {
            self.bind(name, Role::Change);
        }
    }

    fn call_for_effect(&mut self, expr: &Expr) {
        self.effect_of_calling(expr);
        self.visit_expr(expr);
    }

    fn effect_of_calling(&mut self, callee: &Expr) {
        let callee = ruff_python_ast::helpers::map_callable(callee);
        if let Some(name) = root_name(callee) {
            self.bind(name, if callee.is_name_expr() { Role::Invoke } else { Role::Change });
        }
    }

    /// Visits `body` as the top of a block, with `context` in force.
    fn block(&mut self, body: &[Stmt], context: Binding) {
        let saved_context = std::mem::replace(&mut self.context, context);
        let saved_outer = self.outer.take();
        self.visit_body(body);
        self.context = saved_context;
        self.outer = saved_outer;
    }

    fn function_scopes(&mut self, statement: &Stmt) {
        let Stmt::FunctionDef(function) = statement else {
            for inner in suites(statement).into_iter().flatten() {
                self.function_scopes(inner);
            }
            return;
        };
        let scope = TextRange::new(function.body.first().map_or(function.end(), Ranged::start), function.end());
        let context = Binding { scope, statement: function.range, outer: function.range, ..self.context };
        for parameter in &function.parameters {
            self.found
                .entry(parameter.name().id.clone())
                .or_default()
                .push(Binding { role: Role::Parameter, ..context });
        }
        let declared = std::mem::take(&mut self.declared_outside);
        self.block(&function.body, context);
        self.declared_outside = declared;
    }
}

impl<'a> Visitor<'a> for Collector {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let saved_context = self.context;
        let saved_outer = self.outer;
        self.context.statement = statement.range();
        self.context.outer = *self.outer.get_or_insert(statement.range());
        match statement {
            Stmt::FunctionDef(StmtFunctionDef { name, decorator_list, .. })
            | Stmt::ClassDef(StmtClassDef { name, decorator_list, .. }) => {
                self.bind(&name.id, Role::Define);
                for decorator in decorator_list {
                    self.effect_of_calling(&decorator.expression);
                }
                self.function_scopes(statement);
            }
            Stmt::Import(StmtImport { names, .. }) | Stmt::ImportFrom(StmtImportFrom { names, .. }) => {
                for (index, alias) in names.iter().enumerate() {
                    let bound = alias.asname.as_ref().unwrap_or(&alias.name).split('.').next().unwrap_or_default();
                    self.bind(&Name::new(bound), Role::Import(index));
                }
            }
            Stmt::Global(StmtGlobal { names, .. }) | Stmt::Nonlocal(StmtNonlocal { names, .. }) => {
                self.declared_outside.extend(names.iter().map(|name| name.id.clone()));
            }
            Stmt::If(it) if mentions(&it.test, "TYPE_CHECKING") => {
                self.block(&it.body, Binding { types_only: true, ..self.context });
                for clause in &it.elif_else_clauses {
                    self.block(&clause.body, self.context);
                }
            }
            Stmt::If(it) if mentions(&it.test, "__name__") => {
                self.block(&it.body, Binding { script: Some(it.range), ..self.context })
            }
            Stmt::AnnAssign(it) if it.value.is_none() => {}
            Stmt::AugAssign(it) => self.change(&it.target),
            Stmt::Expr(it) if it.value.is_call_expr() => self.call_for_effect(&it.value),
            _ => visitor::walk_stmt(self, statement),
        }
        self.context = saved_context;
        self.outer = saved_outer;
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(name) if name.ctx.is_store() => self.bind(&name.id, Role::Define),
            Expr::Attribute(ExprAttribute { ctx, .. }) | Expr::Subscript(ExprSubscript { ctx, .. })
                if !ctx.is_load() =>
            {
                self.change(expr);
            }
            _ => visitor::walk_expr(self, expr),
        }
    }

    /// A comprehension's variables are its own.
    fn visit_comprehension(&mut self, comprehension: &'a Comprehension) {
        for test in &comprehension.ifs {
            self.visit_expr(test);
        }
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(it) = handler;
        if let Some(name) = &it.name {
            self.bind(&name.id, Role::Define);
        }
        self.visit_body(&it.body);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        let captured = match pattern {
            Pattern::MatchAs(it) => &it.name,
            Pattern::MatchStar(it) => &it.name,
            Pattern::MatchMapping(it) => &it.rest,
            _ => &None,
        };
        if let Some(name) = captured {
            self.bind(&name.id, Role::Define);
        }
        visitor::walk_pattern(self, pattern);
    }
}
