//! A slice of a project, in the form that a worker is sent.

use std::collections::{BTreeMap, BTreeSet};

use ruff_python_ast::StmtImportFrom;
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

/// What stands between `from` and `import`.
pub(super) fn spelled_source(import: &StmtImportFrom) -> String {
    ".".repeat(import.level as usize) + import.module.as_deref().unwrap_or_default()
}
