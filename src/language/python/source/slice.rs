//! Picks out the statements that an expression needs, across modules, so that the application never starts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Alias, Expr, Stmt, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::bindings::{Binding, MODULE, Role, STAR};
use super::module::{At, Module};
use super::program::{Imported, Link, ModulePlan, Program, Snippet, Statement, spelled_source};
use super::project::{Project, is_never_ours};
use super::uses::{Purpose, Use, Uses};

/// A parameter with no position, such as `*args`, is put after the others.
const AFTER_ALL_PARAMETERS: usize = 99;

/// Where a statement goes in its module.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Order {
    /// Statements hoisted out of a function run after the module's own.
    is_hoisted: bool,
    start: TextSize,
    /// Which alias or parameter is taken on its own. `None` is the whole statement.
    part: Option<usize>,
}

/// A module's plan, with its statements kept in order until all are known.
struct Draft {
    plan: ModulePlan,
    statements: BTreeMap<Order, Statement>,
}

pub(crate) struct Slicer<'p> {
    pub(super) project: &'p Project,
    modules: Vec<Draft>,
    indexes: HashMap<&'p Path, usize>,
    pending: Vec<(&'p Module, Use<'p>, TextRange)>,
    done: HashSet<(usize, Vec<&'p str>, TextSize, Purpose)>,
    attributes: HashSet<&'p str>,
    methods: Vec<(At<'p, StmtFunctionDef>, TextRange)>,
    /// The functions that change a variable of the slice, each by its module and name.
    changers: Vec<(&'p Module, &'p StmtFunctionDef)>,
    /// The names that running code uses, each with its module.
    called: HashSet<(usize, &'p str)>,
}

impl<'p> Slicer<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self {
            project,
            modules: Vec::new(),
            indexes: HashMap::new(),
            pending: Vec::new(),
            done: HashSet::new(),
            attributes: HashSet::new(),
            methods: Vec::new(),
            changers: Vec::new(),
            called: HashSet::new(),
        }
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
        self.want(module, wanted);
        Snippet { module: self.index(module), line: 1, code: path.into() }
    }

    fn expression(&mut self, expr: At<'p, Expr>, purpose: Purpose) -> Snippet {
        self.scan(expr.module, expr.range(), purpose, |uses| uses.visit_expr(expr.node));
        Snippet { module: self.index(expr.module), line: expr.line(), code: expr.text().into() }
    }

    pub fn finish(self) -> Program {
        self.finish_and_tell().0
    }

    /// Also tells whether the slice is known to be complete. It is not if a function outside it changes one of its
    /// variables, since any module may call that.
    pub fn finish_and_tell(mut self) -> (Program, bool) {
        loop {
            while let Some((module, wanted, within)) = self.pending.pop() {
                self.provide(module, &wanted, within);
            }
            let called =
                |(method, _): &mut (At<'p, StmtFunctionDef>, _)| self.attributes.contains(method.name.as_str());
            let called: Vec<_> = self.methods.extract_if(.., called).collect();
            if called.is_empty() {
                break;
            }
            for (method, within) in called {
                self.scan(method.module, within, Purpose::Running, |uses| uses.visit_function_body(method.node));
            }
        }
        let is_inside = |(module, changer): &(&Module, &StmtFunctionDef)| {
            self.called.contains(&(self.indexes[module.path.as_path()], changer.name.as_str()))
        };
        let is_complete = self.changers.iter().all(is_inside);
        let plans = self
            .modules
            .into_iter()
            .map(|Draft { plan, statements }| ModulePlan { statements: statements.into_values().collect(), ..plan });
        (Program(plans.collect()), is_complete)
    }

    /// Queues a use that comes from outside the module's own code.
    pub(super) fn want(&mut self, module: &'p Module, wanted: Use<'p>) {
        self.pending.push((module, wanted, TextRange::default()));
    }

    /// The place of `module` in the program, which gains it if it is new.
    pub(super) fn index(&mut self, module: &'p Module) -> usize {
        if let Some(&known) = self.indexes.get(module.path.as_path()) {
            return known;
        }
        let mut name = if is_never_ours(&module.name) { format!("_{}", module.name) } else { module.name.clone() };
        while self.modules.iter().any(|draft| draft.plan.name == name) {
            name.push('_');
        }
        let plan = ModulePlan {
            name,
            file: module.path.display().to_string(),
            statements: Vec::new(),
            links: BTreeMap::new(),
            loggers: BTreeSet::new(),
        };
        let index = self.modules.len();
        self.modules.push(Draft { plan, statements: BTreeMap::new() });
        self.indexes.insert(&module.path, index);
        index
    }

    pub(super) fn plan(&mut self, index: usize) -> &mut ModulePlan {
        &mut self.modules[index].plan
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
        let index = self.index(module);
        let name = wanted.path[0];
        if wanted.deferred {
            self.called.insert((index, name));
        }
        let mut bindings = module.bindings.visible(name, wanted.offset, wanted.deferred);
        let is_local = bindings.first().is_some_and(|it| within.contains_range(it.scope));
        if wanted.purpose == Purpose::Logging && !is_local {
            self.plan(index).loggers.insert(name.into());
        }
        if bindings.is_empty() {
            bindings = module.bindings.all(STAR).to_vec();
        }
        for binding in bindings {
            let is_new = self.done.insert((index, wanted.path.clone(), binding.statement.start(), wanted.purpose));
            if !is_new {
                continue;
            }
            let Some(statement) = module.statement(binding.statement) else { continue };
            let mut link = Link::Nothing;
            if let Role::Import(position) = binding.role {
                let alias = &aliases(statement)[position];
                let rest = if alias.name.as_str() == STAR { &wanted.path[..] } else { &wanted.path[1..] };
                link = self.link(module, statement, alias, rest, wanted.purpose);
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
        let name = wanted.path[0];
        let is_set_up = |it: &Binding| {
            it.scope == definition.scope && it.script.is_none() && it.statement.start() > definition.statement.start()
        };
        for change in module.bindings.all(name).iter().filter(|it| it.role == Role::Change) {
            if is_set_up(change) {
                self.include(module, change, &use_that_needs(definition, change, wanted, module), Link::Nothing);
            } else if let Some(changer) = function_changing_global(module, name, change) {
                self.changers.push((module, changer));
                for call in module.bindings.all(&changer.name) {
                    if call.role == Role::Invoke && is_set_up(call) && changer.name.as_str() != "main" {
                        self.include(module, call, &use_that_needs(definition, call, wanted, module), Link::Nothing);
                    }
                }
            }
        }
    }

    fn include(&mut self, module: &'p Module, binding: &Binding, wanted: &Use<'p>, link: Link) {
        let name = wanted.path[0];
        let range = if stands_alone(module, binding, wanted) { binding.statement } else { binding.outer };
        let Some(statement) = module.statement(range) else { return };
        let part = match binding.role {
            Role::Import(position) if range == binding.statement => Some(position),
            Role::Parameter => {
                let position = statement.as_function_def_stmt().and_then(|it| it.parameters.index(name));
                Some(position.unwrap_or(AFTER_ALL_PARAMETERS))
            }
            _ => None,
        };
        let index = self.index(module);
        let order = Order { is_hoisted: binding.scope != MODULE, start: range.start(), part };
        let types_only = wanted.purpose != Purpose::Running || binding.types_only;
        let purpose = if types_only { Purpose::Typing } else { Purpose::Running };
        let needs_scan = self.modules[index].statements.get(&order).is_none_or(|known| known.types_only && !types_only);
        let code = match (statement, part) {
            (Stmt::FunctionDef(function), _) if binding.role == Role::Parameter => {
                self.parameter_as_statement(module.at(function), name, purpose)
            }
            (Stmt::ImportFrom(import), Some(position)) => {
                format!("from {} import {}", spelled_source(import), module.at(&import.names[position]).text())
            }
            (Stmt::Import(import), Some(position)) => format!("import {}", module.at(&import.names[position]).text()),
            _ => {
                if needs_scan {
                    self.scan(module, range, purpose, |uses| uses.visit_stmt(statement));
                }
                module.indented(range)
            }
        };
        let line = module.line(range.start());
        let imported = part.and_then(|position| Imported::all_of(statement).into_iter().nth(position));
        let new =
            Statement { line, code, binds: BTreeSet::new(), types_only, late: binding.types_only, link, imported };
        let included = self.modules[index].statements.entry(order).or_insert(new);
        included.types_only &= types_only;
        included.binds.insert(name.into());
    }

    /// Code that gives a parameter its default, or says that it has none.
    fn parameter_as_statement(&mut self, function: At<'p, StmtFunctionDef>, name: &str, purpose: Purpose) -> String {
        match function.node.parameters.iter().find(|it| it.name() == name).and_then(|it| it.default()) {
            Some(default) => format!("{name} = ({})", self.expression(function.with(default), purpose).code),
            None => format!("raise NameError('`{name}` is an argument of `{}`')", function.name),
        }
    }
}

/// A change under an `if` is taken with that `if`, unless the variable itself is made there.
fn use_that_needs<'p>(definition: &Binding, change: &Binding, wanted: &Use<'p>, module: &Module) -> Use<'p> {
    let offset = if definition.outer == change.outer { wanted.offset } else { module.end() };
    Use { path: wanted.path.clone(), offset, ..*wanted }
}

/// Whether the binding's statement is taken without the block around it.
/// A block may also run the application, so it is only taken whole when it decides the value.
fn stands_alone(module: &Module, binding: &Binding, wanted: &Use<'_>) -> bool {
    let is_used_in_block = binding.outer.contains(wanted.offset) && wanted.offset != module.end();
    if !binding.gives_value() {
        return is_used_in_block;
    }
    let is_declaration = !matches!(
        module.statement(binding.statement),
        Some(Stmt::Assign(_) | Stmt::AnnAssign(_) | Stmt::AugAssign(_) | Stmt::Expr(_))
    );
    let in_block =
        module.bindings.all(wanted.path[0]).iter().filter(|it| it.outer == binding.outer && it.gives_value());
    binding.role == Role::Parameter || is_used_in_block || (is_declaration && in_block.count() <= 1)
}

/// The top-level function in which `change` is made to the global `name`.
fn function_changing_global<'p>(module: &'p Module, name: &str, change: &Binding) -> Option<&'p StmtFunctionDef> {
    let offset = change.statement.start();
    let function = module.statements_around(offset).first()?.as_function_def_stmt()?;
    let is_global = module.bindings.visible(name, offset, true).iter().all(|it| it.scope == MODULE);
    is_global.then_some(function)
}

fn aliases(import: &Stmt) -> &[Alias] {
    match import {
        Stmt::Import(it) => &it.names,
        Stmt::ImportFrom(it) => &it.names,
        _ => &[],
    }
}
