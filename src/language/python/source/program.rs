//! A slice of a project, in the form that a worker is sent.

use std::collections::{BTreeMap, BTreeSet};

use ruff_python_ast::{Alias, Stmt, StmtImportFrom};
use serde::Serialize;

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
    /// Names that seem to be only logged through. One that cannot be loaded gets a mute stand-in.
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
    /// Set if it is an import of one name.
    #[serde(skip)]
    pub imported: Option<Imported>,
}

#[derive(Clone)]
pub(crate) struct Imported {
    pub module: String,
    pub name: String,
    pub alias: Option<String>,
}

impl Imported {
    /// What `statement` imports, if anything.
    pub fn all_of(statement: &Stmt) -> Vec<Self> {
        let one = |module: String, it: &Alias| Self {
            module,
            name: it.name.to_string(),
            alias: it.asname.as_ref().map(ToString::to_string),
        };
        match statement {
            Stmt::Import(import) => import.names.iter().map(|it| one(it.name.to_string(), it)).collect(),
            Stmt::ImportFrom(import) => import.names.iter().map(|it| one(spelled_source(import), it)).collect(),
            _ => Vec::new(),
        }
    }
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

/// What stands between `from` and `import`.
pub(super) fn spelled_source(import: &StmtImportFrom) -> String {
    ".".repeat(import.level as usize) + import.module.as_deref().unwrap_or_default()
}
