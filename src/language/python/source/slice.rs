//! Picks out the statements that an expression needs, across modules, so that the application never starts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Alias, Expr, Stmt, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange, TextSize};
use serde::Serialize;

use super::bindings::{Binding, MODULE, Role, STAR};
use super::module::{At, Module};
use super::names::package_of;
use super::project::{Project, is_never_ours};
use super::uses::{Purpose, Use, Uses};

const USES_OF_A_GRAPH: [&str; 6] = ["invoke(", "stream(", "batch(", "get_graph(", "get_state", "update_state("];

/// The modules that a worker builds.
#[derive(Clone, Default, Serialize)]
#[serde(transparent)]
pub(crate) struct Program(pub Vec<ModulePlan>);

#[derive(Clone, Serialize)]
pub(crate) struct ModulePlan {
    pub name: String,
    pub file: String,
    pub statements: Vec<Statement>,
    /// What import statements spell, and the index of the module that each means.
    pub links: BTreeMap<String, usize>,
    /// Names that are only logged through, and get a mute stand-in.
    pub loggers: BTreeSet<String>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Statement {
    pub line: u32,
    pub code: String,
    pub binds: BTreeSet<String>,
    pub types_only: bool,
    /// Runs after all modules have loaded.
    pub late: bool,
    #[serde(skip)]
    pub link: Link,
}

/// What a statement imports from the project.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    Nothing,
    Module,
    Member,
}

/// An expression to evaluate in one of a program's modules.
#[derive(Clone, Serialize)]
pub(crate) struct Snippet {
    pub module: usize,
    pub line: u32,
    pub code: String,
}

/// Statements hoisted out of a function run after the module's own. The last part tells aliases apart.
type Order = (bool, TextSize, usize);

pub(crate) struct Slicer<'p> {
    project: &'p Project,
    modules: Vec<(&'p Module, ModulePlan, BTreeMap<Order, Statement>)>,
    indexes: HashMap<&'p Path, usize>,
    pending: Vec<(&'p Module, Use<'p>, TextRange)>,
    done: HashSet<(usize, Vec<&'p str>, TextSize, Purpose)>,
    attributes: HashSet<&'p str>,
    methods: Vec<(At<'p, StmtFunctionDef>, TextRange)>,
    /// Libraries call a model's or a tool's methods without the project ever naming them.
    takes_every_method: bool,
}

impl<'p> Slicer<'p> {
    pub fn new(project: &'p Project) -> Self {
        let (modules, indexes, pending, done, attributes, methods) = Default::default();
        Self { project, modules, indexes, pending, done, attributes, methods, takes_every_method: false }
    }

    pub fn for_running_a_graph(project: &'p Project) -> Self {
        Self { takes_every_method: true, ..Self::new(project) }
    }

    pub fn value(&mut self, expr: At<'p, Expr>) -> Snippet {
        self.expression(expr, Purpose::Running)
    }

    /// Whatever a type needs and fails to load is taken to be an unknown type.
    pub fn annotation(&mut self, expr: At<'p, Expr>) -> Snippet {
        self.expression(expr, Purpose::Typing)
    }

    /// The value of a dotted name at `offset`.
    pub fn name(&mut self, module: &'p Module, path: &'p str, offset: TextSize) -> Snippet {
        let wanted = Use { path: path.split('.').collect(), offset, deferred: false, purpose: Purpose::Running };
        self.attributes.extend(&wanted.path);
        self.pending.push((module, wanted, TextRange::default()));
        Snippet { module: self.index(module), line: 1, code: path.into() }
    }

    fn expression(&mut self, expr: At<'p, Expr>, purpose: Purpose) -> Snippet {
        self.scan(expr.module, expr.range(), purpose, |uses| uses.visit_expr(expr.node));
        Snippet { module: self.index(expr.module), line: expr.line(), code: expr.text().into() }
    }

    pub fn finish(mut self) -> Program {
        loop {
            while let Some((module, wanted, within)) = self.pending.pop() {
                self.provide(module, &wanted, within);
            }
            let called = |(method, _): &mut (At<'p, StmtFunctionDef>, _)| {
                self.takes_every_method || self.attributes.contains(method.name.as_str())
            };
            let called: Vec<_> = self.methods.extract_if(.., called).collect();
            if called.is_empty() {
                break;
            }
            for (method, within) in called {
                self.scan(method.module, within, Purpose::Running, |uses| uses.visit_function_body(method.node));
            }
        }
        let plans = self
            .modules
            .into_iter()
            .map(|(_, plan, statements)| ModulePlan { statements: statements.into_values().collect(), ..plan });
        Program(plans.collect())
    }

    fn index(&mut self, module: &'p Module) -> usize {
        *self.indexes.entry(&module.path).or_insert_with(|| {
            let mut name = if is_never_ours(&module.name) { format!("_{}", module.name) } else { module.name.clone() };
            while self.modules.iter().any(|(_, plan, _)| plan.name == name) {
                name.push('_');
            }
            let (statements, links, loggers) = Default::default();
            let plan = ModulePlan { name, file: module.path.display().to_string(), statements, links, loggers };
            self.modules.push((module, plan, BTreeMap::new()));
            self.modules.len() - 1
        })
    }

    /// Queues all that the code in `within` uses.
    fn scan(&mut self, module: &'p Module, within: TextRange, purpose: Purpose, visit: impl FnOnce(&mut Uses<'p>)) {
        let mut uses = Uses::new(self.project, module, purpose);
        visit(&mut uses);
        self.attributes.extend(uses.attributes);
        self.methods.extend(uses.methods.into_iter().map(|method| (module.at(method), within)));
        self.pending.extend(uses.names.into_iter().map(|wanted| (module, wanted, within)));
        for import in uses.imports {
            for alias in aliases(import) {
                self.link(module, import, alias, &[], purpose);
            }
        }
    }

    fn provide(&mut self, module: &'p Module, wanted: &Use<'p>, within: TextRange) {
        let (index, name) = (self.index(module), wanted.path[0]);
        let mut bindings = module.bindings.visible(name, wanted.offset, wanted.deferred);
        let is_local = bindings.first().is_some_and(|it| within.contains_range(it.scope));
        if wanted.purpose == Purpose::Logging && !is_local {
            self.modules[index].1.loggers.insert(name.into());
            return;
        }
        if bindings.is_empty() {
            bindings = module.bindings.all(STAR).to_vec();
        }
        for binding in bindings {
            if !self.done.insert((index, wanted.path.clone(), binding.statement.start(), wanted.purpose)) {
                continue;
            }
            let Some(statement) = module.statement(binding.statement) else { continue };
            let mut link = Link::Nothing;
            if let Role::Import(position) = binding.role {
                let alias = &aliases(statement)[position];
                link = self.link(
                    module,
                    statement,
                    alias,
                    &wanted.path[usize::from(alias.name.as_str() != STAR)..],
                    wanted.purpose,
                );
            }
            if !is_local {
                self.include(module, &binding, wanted, link);
                if binding.role == Role::Define {
                    self.include_changes(module, &binding, wanted);
                }
            }
        }
    }

    /// A table is often filled after it is made: directly, or through a decorator or a registering function.
    fn include_changes(&mut self, module: &'p Module, definition: &Binding, wanted: &Use<'p>) {
        let is_set_up = |it: &Binding| {
            it.scope == definition.scope && it.script.is_none() && it.statement.start() > definition.statement.start()
        };
        // A builder may be handed to a function that adds to it. Running or drawing a graph changes nothing.
        let is_builder = module.text[definition.statement].contains("StateGraph(");
        let is_change = |it: &&Binding| it.role == Role::Change || (it.role == Role::Pass && is_builder);
        let uses_a_graph = |it: &&Binding| USES_OF_A_GRAPH.iter().any(|call| module.text[it.statement].contains(call));
        let is_function = |it: &&Binding| module.statement(it.statement).is_some_and(Stmt::is_function_def_stmt);
        for change in module
            .bindings
            .all(wanted.path[0])
            .iter()
            .filter(is_change)
            .filter(|it| is_function(it) || !uses_a_graph(it))
        {
            if is_set_up(change) {
                self.include(module, change, wanted, Link::Nothing);
            } else if let Some(Stmt::FunctionDef(changer)) = module.statements_around(change.statement.start()).first()
                && changer.name.as_str() != "main"
                && module
                    .bindings
                    .visible(wanted.path[0], change.statement.start(), true)
                    .iter()
                    .all(|it| it.scope == MODULE)
            {
                let calls =
                    module.bindings.all(&changer.name).iter().filter(|it| it.role == Role::Invoke && is_set_up(it));
                calls.for_each(|call| self.include(module, call, wanted, Link::Nothing));
            }
        }
    }

    fn include(&mut self, module: &'p Module, binding: &Binding, wanted: &Use<'p>, link: Link) {
        let name = wanted.path[0];
        // A block may also run the application, so it is only taken whole when it decides the value.
        let siblings = module.bindings.all(name).iter().filter(|it| it.outer == binding.outer && it.gives_value());
        let is_declaration = !matches!(
            module.statement(binding.statement),
            Some(Stmt::Assign(_) | Stmt::AnnAssign(_) | Stmt::AugAssign(_) | Stmt::Expr(_))
        );
        let stands_alone = binding.outer.contains(wanted.offset) && wanted.offset != module.end()
            || (is_declaration && siblings.count() <= 1);
        let range = if stands_alone || binding.role == Role::Parameter { binding.statement } else { binding.outer };
        let Some(statement) = module.statement(range) else { return };

        let part = match binding.role {
            Role::Import(position) if range == binding.statement => position + 1,
            Role::Parameter => {
                statement.as_function_def_stmt().and_then(|it| it.parameters.index(name)).unwrap_or(99) + 1
            }
            _ => 0,
        };
        let (index, types_only) = (self.index(module), wanted.purpose != Purpose::Running || binding.types_only);
        let order = (binding.scope != MODULE, range.start(), part);
        let known = self.modules[index].2.get(&order).map(|it| it.types_only);
        let purpose = if types_only { Purpose::Typing } else { Purpose::Running };
        let is_new = known.is_none_or(|was_types_only| was_types_only && !types_only);
        let code = match statement {
            Stmt::FunctionDef(function) if binding.role == Role::Parameter => {
                match function.parameters.iter().find(|it| it.name() == name).and_then(|it| it.default()) {
                    Some(default) => format!("{name} = ({})", self.expression(module.at(default), purpose).code),
                    None => format!("raise NameError('`{name}` is an argument of `{}`')", function.name),
                }
            }
            Stmt::ImportFrom(import) if part > 0 => {
                let source = ".".repeat(import.level as usize) + import.module.as_deref().unwrap_or_default();
                format!("from {source} import {}", module.at(&import.names[part - 1]).text())
            }
            Stmt::Import(import) if part > 0 => format!("import {}", module.at(&import.names[part - 1]).text()),
            _ => {
                if is_new {
                    self.scan(module, range, purpose, |uses| uses.visit_stmt(statement));
                }
                module.indented(range)
            }
        };
        let line = module.line(range.start());
        let new = Statement { line, code, binds: BTreeSet::new(), types_only, late: binding.types_only, link };
        let included = self.modules[index].2.entry(order).or_insert(new);
        included.types_only &= types_only;
        included.binds.insert(name.into());
    }

    /// If the import is of a project module, connects it and queues the part of it that `rest` goes on to use.
    fn link(
        &mut self,
        from: &'p Module,
        import: &'p Stmt,
        alias: &'p Alias,
        rest: &[&'p str],
        purpose: Purpose,
    ) -> Link {
        let (spelled, found, path) = match import {
            Stmt::ImportFrom(import) => {
                let source = import.module.as_deref().unwrap_or_default();
                let member = Some(alias.name.as_str()).filter(|name| *name != STAR);
                let found = self.project.locate(from, import.level, source, member);
                (
                    ".".repeat(import.level as usize) + source,
                    found,
                    member.into_iter().chain(rest.iter().copied()).collect(),
                )
            }
            _ => {
                let skipped = if alias.asname.is_some() { 0 } else { alias.name.matches('.').count() };
                let found = self.project.locate(from, 0, &alias.name, None);
                (alias.name.to_string(), found, rest.get(skipped..).unwrap_or_default().to_vec())
            }
        };
        let Some(found) = found else { return Link::Nothing };
        if import.is_import_stmt() {
            for (levels, (end, _)) in (1..).zip(spelled.rmatch_indices('.')) {
                self.connect(from, spelled[..end].into(), &package_of(&found, levels));
            }
        }
        let Some(target) = self.connect(from, spelled.clone(), &found) else { return Link::Module };
        let member = format!("{spelled}:{}", alias.name);
        self.descend(from, spelled, target, path, purpose);
        let from = self.index(from);
        if import.is_import_stmt() || self.modules[from].1.links.contains_key(&member) {
            Link::Module
        } else {
            Link::Member
        }
    }

    fn descend(&mut self, from: &'p Module, spelled: String, target: &'p Module, path: Vec<&'p str>, purpose: Purpose) {
        let Some(&member) = path.first() else { return };
        let is_own = !std::ptr::eq(from, target)
            && target.bindings.all(member).iter().any(|it| it.scope == MODULE && it.gives_value());
        match self.project.submodule(target, member).filter(|_| !is_own) {
            Some(file) => {
                let spelled = format!("{spelled}:{member}");
                if let Some(submodule) = self.connect(from, spelled.clone(), &file) {
                    self.descend(from, spelled, submodule, path[1..].to_vec(), purpose);
                }
            }
            None => self.pending.push((
                target,
                Use { path, offset: target.end(), deferred: true, purpose },
                TextRange::default(),
            )),
        }
    }

    fn connect(&mut self, from: &'p Module, spelled: String, file: &Path) -> Option<&'p Module> {
        let (from, parsed) = (self.index(from), self.project.module(file));
        let target = parsed.or_else(|(line, problem)| {
            let complaint = format!(
                "raise ImportError({:?})",
                format!("line {line} of {}: {problem}", file.file_name().unwrap_or_default().display())
            );
            self.project
                .synthetic(&format!("<{}>", file.display()), &format!("def __getattr__(name):\n    {complaint}\n"))
        });
        let target = target.ok()?;
        let index = self.index(target);
        if parsed.is_err() {
            self.name(target, "__getattr__", target.end());
        }
        self.modules[from].1.links.insert(spelled, index);
        Some(target)
    }
}

fn aliases(import: &Stmt) -> &[Alias] {
    match import {
        Stmt::Import(it) => &it.names,
        Stmt::ImportFrom(it) => &it.names,
        _ => &[],
    }
}
