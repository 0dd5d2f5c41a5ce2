//! What a name refers to, followed through imports and plain aliases.

use std::path::{Path, PathBuf};

use ruff_python_ast::{Expr, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_python_stdlib::builtins::is_python_builtin;
use ruff_text_size::{Ranged, TextSize};

use super::bindings::{Binding, Role, STAR};
use super::module::{At, Module};
use super::project::Project;

/// Longer chains of aliases are circular.
const MAX_HOPS: usize = 24;
/// The minor version of Python 3 whose built-ins are assumed.
const BUILTINS_VERSION: u8 = 13;

#[derive(Clone)]
pub(crate) enum Symbol<'p> {
    Function(At<'p, StmtFunctionDef>),
    Class(At<'p, StmtClassDef>),
    /// An expression that is not itself a name.
    Value(At<'p, Expr>),
    /// The value of a `type` statement, which Python does not unwrap.
    TypeAlias(At<'p, Expr>),
    Module(&'p Module),
    /// Something outside the project, by its dotted name.
    External(String),
    Unknown,
}

/// The parts of `a.b.c`.
pub(crate) fn dotted(expr: &Expr) -> Option<Vec<&str>> {
    match expr {
        Expr::Name(name) => Some(vec![name.id.as_str()]),
        Expr::Attribute(it) => dotted(&it.value).map(|path| [path, vec![it.attr.as_str()]].concat()),
        _ => None,
    }
}

impl Symbol<'_> {
    /// The package and the last name of something external. Libraries export one thing under several paths.
    pub fn external(&self) -> Option<(&str, &str)> {
        let Symbol::External(path) = self else { return None };
        let package = path.split('.').next()?;
        Some((if package == "typing_extensions" { "typing" } else { package }, path.rsplit('.').next()?))
    }

    /// Equal for two symbols that are the same thing.
    pub fn identity(&self) -> Option<String> {
        match self {
            Symbol::Function(it) => Some(it.place()),
            Symbol::Class(it) => Some(it.place()),
            Symbol::Value(it) | Symbol::TypeAlias(it) => Some(it.place()),
            Symbol::Module(it) => Some(it.path.display().to_string()),
            Symbol::External(_) => self.external().map(|(package, name)| format!("{package}.{name}")),
            Symbol::Unknown => None,
        }
    }
}

impl Project {
    pub fn resolve<'p>(&'p self, expr: At<'p, Expr>) -> Symbol<'p> {
        self.follow(expr, MAX_HOPS)
    }

    /// What `path` means at `offset` in `module`.
    pub fn resolve_path<'p>(&'p self, module: &'p Module, offset: TextSize, path: &[&str]) -> Symbol<'p> {
        self.follow_path(module, offset, path, MAX_HOPS)
    }

    fn follow<'p>(&'p self, expr: At<'p, Expr>, hops: usize) -> Symbol<'p> {
        match dotted(expr.node) {
            Some(path) => self.follow_path(expr.module, expr.start(), &path, hops),
            None => Symbol::Value(expr),
        }
    }

    fn follow_path<'p>(&'p self, module: &'p Module, offset: TextSize, path: &[&str], hops: usize) -> Symbol<'p> {
        let Some(hops) = hops.checked_sub(1) else { return Symbol::Unknown };
        path[1..].iter().fold(self.name(module, offset, path[0], hops), |owner, name| self.member(owner, name, hops))
    }

    fn name<'p>(&'p self, module: &'p Module, offset: TextSize, name: &str, hops: usize) -> Symbol<'p> {
        let visible = module.bindings.visible(name, offset, false);
        // Of `try: import x` and its fallback, the import says what is meant.
        let import = visible
            .iter()
            .find(|it| matches!(it.role, Role::Import(_)) && visible.last().is_some_and(|last| last.outer == it.outer));
        if let Some(binding) = import.or(visible.last()) {
            return self.bound(module, binding, name, hops);
        }
        self.unbound_name(module, name, hops)
    }

    /// A name that the module does not bind comes from a star import, or is built in.
    fn unbound_name<'p>(&'p self, module: &'p Module, name: &str, hops: usize) -> Symbol<'p> {
        let mut library = None;
        for star in module.bindings.all(STAR).iter().rev() {
            match self.bound(module, star, name, hops) {
                Symbol::Unknown => {}
                Symbol::External(path) if module_exports(&path) => return Symbol::External(path),
                Symbol::External(path) => library = library.or(Some(path)),
                found => return found,
            }
        }
        match library {
            _ if is_python_builtin(name, BUILTINS_VERSION, false) => Symbol::External(format!("builtins.{name}")),
            Some(path) => Symbol::External(path),
            None => Symbol::Unknown,
        }
    }

    fn bound<'p>(&'p self, module: &'p Module, binding: &Binding, name: &str, hops: usize) -> Symbol<'p> {
        let ours = |path: PathBuf| self.module(&path).map_or(Symbol::Unknown, Symbol::Module);
        match (binding.role, module.statement(binding.statement)) {
            (Role::Parameter, _) => Symbol::Unknown,
            (Role::Import(index), Some(Stmt::Import(import))) => {
                let alias = &import.names[index];
                let parts = alias.name.split('.').count();
                match self.locate(module, 0, &alias.name, None) {
                    Some(path) if alias.asname.is_some() => ours(path),
                    Some(path) => ours(package_of(&path, parts - 1)),
                    None => Symbol::External(if alias.asname.is_some() { alias.name.as_str() } else { name }.into()),
                }
            }
            (Role::Import(index), Some(Stmt::ImportFrom(import))) => {
                let member = import.names[index].name.as_str();
                let member = if member == STAR { name } else { member };
                let source = import.module.as_deref().unwrap_or_default();
                match self.locate(module, import.level, source, Some(member)) {
                    Some(path) if path == module.path => self.submodule(module, member).map_or(Symbol::Unknown, ours),
                    Some(path) => self.member(ours(path), member, hops),
                    None => Symbol::External(format!("{source}.{member}")),
                }
            }
            (_, Some(Stmt::FunctionDef(function))) => Symbol::Function(module.at(function)),
            (_, Some(Stmt::ClassDef(class))) => Symbol::Class(module.at(class)),
            (_, Some(Stmt::TypeAlias(alias))) => Symbol::TypeAlias(module.at(&alias.value)),
            (_, Some(statement)) => {
                assigned(statement, name).map_or(Symbol::Unknown, |it| self.follow(module.at(it), hops))
            }
            (_, None) => Symbol::Unknown,
        }
    }

    fn member<'p>(&'p self, owner: Symbol<'p>, name: &str, hops: usize) -> Symbol<'p> {
        match owner {
            Symbol::External(path) => Symbol::External(format!("{path}.{name}")),
            Symbol::Module(module) => match self.follow_path(module, module.end(), &[name], hops) {
                Symbol::Unknown => {
                    let submodule = self.submodule(module, name).and_then(|path| self.module(&path).ok());
                    submodule.map_or(Symbol::Unknown, Symbol::Module)
                }
                found => found,
            },
            Symbol::Class(class) => self.class_member(class, name, hops),
            // A member of an instance is its class's.
            Symbol::Value(At { module, node: Expr::Call(call) }) => match self.follow(module.at(&call.func), hops) {
                Symbol::Class(class) => self.class_member(class, name, hops),
                _ => Symbol::Unknown,
            },
            _ => Symbol::Unknown,
        }
    }

    /// A method or attribute of a class or of one of its bases.
    pub fn attribute<'p>(&'p self, class: At<'p, StmtClassDef>, name: &str) -> Symbol<'p> {
        self.class_member(class, name, MAX_HOPS)
    }

    fn class_member<'p>(&'p self, class: At<'p, StmtClassDef>, name: &str, hops: usize) -> Symbol<'p> {
        let Some(hops) = hops.checked_sub(1) else { return Symbol::Unknown };
        let own = class.node.body.iter().rev().find_map(|statement| match statement {
            Stmt::FunctionDef(method) if method.name.as_str() == name => Some(Symbol::Function(class.with(method))),
            _ => assigned(statement, name).map(|value| self.follow(class.with(value), hops)),
        });
        let inherited = class.node.bases().iter().map(|base| match self.follow(class.with(base), hops) {
            Symbol::Class(base) => self.class_member(base, name, hops),
            _ => Symbol::Unknown,
        });
        own.into_iter().chain(inherited).find(|it| !matches!(it, Symbol::Unknown)).unwrap_or(Symbol::Unknown)
    }
}

/// The value that `statement` gives to the plain name `name`.
fn assigned<'p>(statement: &'p Stmt, name: &str) -> Option<&'p Expr> {
    let is_target = |target: &Expr| target.as_name_expr().is_some_and(|it| it.id == name);
    match statement {
        Stmt::Assign(it) if it.targets.iter().any(is_target) => Some(&it.value),
        Stmt::AnnAssign(it) if is_target(&it.target) => it.value.as_deref(),
        _ => None,
    }
}

/// The package `levels` above the module in `file`.
pub(super) fn package_of(file: &Path, levels: usize) -> PathBuf {
    if levels == 0 {
        return file.into();
    }
    let skip = levels + usize::from(file.ends_with("__init__.py"));
    match file.ancestors().nth(skip) {
        Some(folder) => super::project::file_for(folder).unwrap_or_else(|| folder.into()),
        None => file.into(),
    }
}

/// With several star imports, a name that one of them is known to export settles which it came from.
fn module_exports(path: &str) -> bool {
    let name = path.rsplit('.').next().unwrap_or_default();
    match path.split('.').next().unwrap_or_default() {
        "typing" | "typing_extensions" => {
            ["Annotated", "TypedDict", "Optional", "Union", "Required", "NotRequired"].contains(&name)
        }
        "operator" => ["add", "iadd", "or_", "ior", "concat"].contains(&name),
        "langgraph" => ["add_messages", "StateGraph", "MessagesState", "START", "END"].contains(&name),
        _ => false,
    }
}
