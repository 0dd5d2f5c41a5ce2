//! The user's modules: each parsed once, and found by what an import statement spells.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use elsa::sync::{FrozenMap, FrozenVec};
use ruff_python_ast::{Expr, Stmt};
use ruff_python_stdlib::sys::is_known_standard_library;

use super::module::{At, Module};
use crate::project::Sources;

/// These always come from the environment. A second copy of their classes would break `isinstance`.
const NEVER_SLICED: [&str; 5] = ["langgraph", "langchain", "langchain_core", "pydantic", "typing_extensions"];

/// A line, and why the file cannot be used.
pub(crate) type Unreadable = (u32, String);

/// The importing file, the number of dots, the module, and the member.
type Import = (OsString, u32, String, Option<String>);

#[derive(Default)]
pub(crate) struct Project {
    /// Folders that imports may start from, besides those around the importing file.
    pub roots: Vec<PathBuf>,
    sources: Arc<Sources>,
    has_met_a_broken_file: AtomicBool,
    modules: FrozenMap<PathBuf, Box<Result<Module, Unreadable>>>,
    /// Where each import leads, since following code asks again and again.
    imports: FrozenMap<Import, Box<Option<PathBuf>>>,
    quoted: FrozenVec<Box<Expr>>,
}

/// Whether `package` comes with Python, going by the list of version 3.12.
pub(crate) fn is_standard(package: &str) -> bool {
    const MINOR_VERSION: u8 = 12;
    is_known_standard_library(MINOR_VERSION, package)
}

pub(super) fn is_never_ours(module: &str) -> bool {
    let package = module.split('.').next().unwrap_or_default();
    NEVER_SLICED.contains(&package) || is_standard(package)
}

impl Project {
    pub fn new(roots: Vec<PathBuf>, sources: Arc<Sources>) -> Self {
        Self { roots, sources, ..Self::default() }
    }

    pub fn module(&self, path: &Path) -> Result<&Module, &Unreadable> {
        if let Some(known) = self.modules.get(path) {
            return known.as_ref();
        }
        let text = if path.is_dir() { Ok("".into()) } else { self.sources.code(path).map_err(|why| (1, why)) };
        let module = text.and_then(|text| Module::parse(path, text));
        self.has_met_a_broken_file.fetch_or(module.is_err(), Ordering::Relaxed);
        self.modules.insert(path.into(), Box::new(module)).as_ref()
    }

    pub fn has_met_a_broken_file(&self) -> bool {
        self.has_met_a_broken_file.load(Ordering::Relaxed)
    }

    /// A module that exists only here. `name` must be unique to `text`.
    pub fn synthetic(&self, name: &str, text: &str) -> Result<&Module, &Unreadable> {
        let path = PathBuf::from(name);
        self.modules.insert_with(path.clone(), || Box::new(Module::parse(&path, text.into()))).as_ref()
    }

    /// The expression inside a quoted annotation, or `annotation` itself.
    pub(super) fn unquoted<'p>(&'p self, annotation: At<'p, Expr>) -> At<'p, Expr> {
        let Expr::StringLiteral(quoted) = annotation.node else { return annotation };
        match ruff_python_parser::typing::parse_type_annotation(quoted, &annotation.module.text) {
            Ok(parsed) if parsed.kind().is_simple() => {
                annotation.with(self.quoted.push_get(Box::new(parsed.expression().clone())))
            }
            _ => annotation,
        }
    }

    /// The file or namespace folder that `from` means by `level` dots and then `dotted`, if it is the project's.
    /// A folder only counts when `member` is a module in it, since any folder can share a package's name.
    pub(super) fn locate(&self, from: &Module, level: u32, dotted: &str, member: Option<&str>) -> Option<PathBuf> {
        let import = (from.path.clone().into(), level, dotted.into(), member.map(String::from));
        let known = self.imports.get(&import);
        known.unwrap_or_else(|| self.imports.insert(import, Box::new(self.search(from, level, dotted, member)))).clone()
    }

    fn search(&self, from: &Module, level: u32, dotted: &str, member: Option<&str>) -> Option<PathBuf> {
        let below = |base: &Path| {
            let folder: PathBuf = base.join(dotted.replace('.', "/")).components().collect();
            let has_member = || member.is_some_and(|it| file_for(&folder.join(it)).is_some());
            file_for(&folder).or_else(|| ((level > 0 && folder.is_dir()) || has_member()).then(|| folder.clone()))
        };
        if level > 0 {
            return below(from.path.ancestors().nth(level as usize)?);
        }
        if is_never_ours(dotted) || from.path.is_relative() {
            return None;
        }
        if from.is_installed() {
            let is_same_package = dotted.split('.').next() == from.name.split('.').next();
            return if is_same_package { below(&from.root) } else { None };
        }
        self.import_roots(from).filter_map(|base| below(&base)).find(|found| *found != from.path)
    }

    /// The folders that an import in `from` may start from, the nearest first.
    pub fn import_roots(&self, from: &Module) -> impl Iterator<Item = PathBuf> {
        let mut outward = Vec::new();
        for folder in from.root.ancestors() {
            outward.extend([folder.to_owned(), folder.join("src")]);
            if folder.join(".git").exists() || folder.parent().is_none_or(|parent| parent.parent().is_none()) {
                break;
            }
        }
        // A script inside a package imports its neighbours by their bare names.
        let inside = from.path.ancestors().skip(1).take_while(|folder| *folder != from.root).map(Path::to_owned);
        outward.into_iter().chain(self.roots.iter().cloned()).chain(inside)
    }

    /// The project's file that an import statement starts from.
    pub fn imported_file(&self, from: &Module, import: &Stmt) -> Option<PathBuf> {
        match import {
            Stmt::ImportFrom(it) => self.locate(from, it.level, it.module.as_deref().unwrap_or_default(), None),
            Stmt::Import(it) => self.locate(from, 0, &it.names[0].name, None),
            _ => None,
        }
    }

    /// Whether an installed module may be loaded in part, as the project's own are.
    pub fn can_slice(&self, module: &str) -> bool {
        !is_never_ours(module)
    }

    /// The module that `module.path:name` names, if it is in the project.
    pub fn find(&self, dotted: &str) -> Option<PathBuf> {
        if is_never_ours(dotted) {
            return None;
        }
        self.roots.iter().find_map(|root| file_for(&root.join(dotted.replace('.', "/"))))
    }

    pub(super) fn submodule(&self, package: &Module, name: &str) -> Option<PathBuf> {
        let folder =
            if package.path.ends_with("__init__.py") { package.path.parent()? } else { &package.path }.join(name);
        file_for(&folder).or_else(|| folder.is_dir().then_some(folder))
    }
}

/// The file of the package or module whose path, without an extension, is `stem`.
pub(super) fn file_for(stem: &Path) -> Option<PathBuf> {
    [stem.join("__init__.py"), stem.with_added_extension("py")].into_iter().find(|file| file.is_file())
}
