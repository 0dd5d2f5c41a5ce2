//! What a worker needs to import a module of the project whole: its name, and where imports start from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ruff_python_ast::Stmt;

use super::runtime::Python;
use super::source::{Module, suites};
use crate::language::host::protocol::build::{Way, World};
use crate::project::project_root;

/// What every graph needs, and the worker's own part for it.
const ALWAYS_IMPORTED: [&str; 1] = [".graphs.run"];

fn imports<'a>(body: &'a [Stmt], found: &mut Vec<&'a Stmt>) {
    for statement in body {
        if statement.is_import_stmt() || statement.is_import_from_stmt() {
            found.push(statement);
        }
        suites(statement).into_iter().for_each(|inner| imports(inner, found));
    }
}

/// Its dotted name and the folder that this starts from. A relative import needs packages above it, marked or not.
fn importable(module: &Module) -> (String, &Path) {
    let mut statements = Vec::new();
    imports(&module.body, &mut statements);
    let levels = statements.iter().filter_map(|it| it.as_import_from_stmt()).map(|it| it.level as usize).max();
    let is_package = module.path.ends_with("__init__.py");
    let stem = module.path.file_stem().unwrap_or_default().to_string_lossy();
    let mut name = if stem.contains('.') { stem.replace('.', "_") } else { module.name.clone() };
    let mut root = module.root.as_path();
    while name.matches('.').count() + usize::from(is_package) < levels.unwrap_or(0) {
        let (Some(folder), Some(parent)) = (root.file_name(), root.parent()) else { break };
        (name, root) = (format!("{}.{name}", folder.display()), parent);
    }
    (name, root)
}

/// Whether it imports from the package of this name, by that name.
fn imports_from(module: &Module, package: &str, counts_relative: bool) -> bool {
    let mut statements = Vec::new();
    imports(&module.body, &mut statements);
    let mut sources = statements.iter().filter_map(|it| it.as_import_from_stmt());
    sources.any(|it| match it.level {
        0 => it.module.as_deref().and_then(|name| name.split('.').next()) == Some(package),
        _ => counts_relative,
    })
}

fn knows_its_package(module: &Module) -> bool {
    imports_from(module, module.name.split('.').next().unwrap_or_default(), true)
}

/// Whether it names its own package from `folder` down, as when `src` has an `__init__.py` and is a root all the same.
fn starts_from(module: &Module, folder: &Path) -> bool {
    let package = module.path.strip_prefix(folder).ok().and_then(|below| below.parent()?.iter().next());
    package.is_some_and(|it| imports_from(module, &it.to_string_lossy(), false))
}

impl Python<'_> {
    pub(super) fn way(&self, module: &Module, name: Option<String>, as_script: bool) -> Way {
        Way {
            file: module.path.clone(),
            module: importable(module).0,
            name,
            as_script,
            goal: None,
            world: self.world(module),
        }
    }

    pub(super) fn module_name(module: &Module) -> String {
        importable(module).0
    }

    pub(super) fn world(&self, module: &Module) -> World {
        let (name, root) = importable(module);
        if module.is_installed() {
            let package = root.join(name.split('.').next().unwrap_or_default());
            return World { folders: vec![package], roots: Vec::new(), home: None };
        }
        let repository = root.ancestors().find(|folder| folder.join(".git").exists());
        let around = Some(self.workspace.root.as_path()).filter(|it| module.path.starts_with(it));
        let folders = [repository, around, project_root(root), Some(root), module.path.parent()];
        let mut roots: Vec<PathBuf> = vec![root.into()];
        for folder in self.project.import_roots(module) {
            // A module that knows its package is no script, and its neighbours must not hide other packages.
            let is_inside = folder != root && folder.starts_with(root.join(name.split('.').next().unwrap_or_default()));
            let may_hide = is_inside && knows_its_package(module) && !starts_from(module, &folder);
            if folder.is_dir() && !roots.contains(&folder) && !may_hide {
                roots.push(folder);
            }
        }
        World {
            folders: BTreeSet::from_iter(folders.into_iter().flatten().map(PathBuf::from)).into_iter().collect(),
            roots,
            home: module.path.ancestors().find(|folder| folder.join("langgraph.json").is_file()).map(PathBuf::from),
        }
    }

    /// The modules of LangGraph and LangChain that `project` imports. They take a second, and are imported once.
    pub(super) fn libraries(&self, project: &[PathBuf]) -> &[String] {
        self.libraries.get_or_init(|| {
            let importers =
                self.modules_with(project, |text| text.contains("langchain") || text.contains("deepagents"));
            let statements = importers.iter().flat_map(|module| &module.body).filter_map(Stmt::as_import_from_stmt);
            let is_library =
                |name: &&str| ["langchain", "langgraph", "deepagents"].iter().any(|it| name.starts_with(it));
            let named = statements.filter(|it| it.level == 0).filter_map(|it| it.module.as_deref()).filter(is_library);
            ALWAYS_IMPORTED.into_iter().chain(BTreeSet::from_iter(named)).map(String::from).collect()
        })
    }
}
