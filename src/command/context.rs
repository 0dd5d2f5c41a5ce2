//! What every command works with.

use std::path::{Path, PathBuf};

use crate::language::front_end::FrontEnd;
use crate::language::javascript::JavaScript;
use crate::language::python::Python;
use crate::model::error::Result;
use crate::project::{RunNodes, Workspace, project_root};
use crate::reducer::native::Registry;

pub(crate) struct Context<'a> {
    pub seed: u64,
    /// The interpreter or virtual environment that the user chose.
    pub python: Option<PathBuf>,
    /// What `--run` says, which comes before the configuration.
    pub run: Option<RunNodes>,
    /// The reducers of a program that runs the command line as its own.
    pub own: Registry,
    pub builtin: Registry,
    pub workspace: Workspace,
    pub progress: &'a dyn Progress,
}

/// Told how far a command has come.
pub(crate) trait Progress: Sync {
    fn start(&self, total: usize, what: &str);
    fn advance(&self);
}

/// The front ends that serve one project.
pub(super) struct Languages<'a> {
    pub python: Python<'a>,
    javascript: JavaScript<'a>,
}

impl<'a> Languages<'a> {
    /// Workers run in `folder`, and imports may start from `roots`.
    pub fn new(context: &'a Context<'_>, folder: &Path, roots: Vec<PathBuf>) -> Result<Self> {
        let python = Python::new(&context.workspace, context.python.as_deref(), folder, roots)?;
        Ok(Self { python, javascript: JavaScript::new(&context.workspace, folder) })
    }

    /// For the project that `place`, a file or a folder, is in.
    pub fn around(context: &'a Context<'_>, place: &Path) -> Result<Self> {
        let folder = place.ancestors().find(|it| it.is_dir()).unwrap_or(place);
        let root = project_root(folder).unwrap_or(folder);
        Self::new(context, root, vec![root.into(), root.join("src")])
    }

    pub fn all(&self) -> [&dyn FrontEnd; 2] {
        [&self.python, &self.javascript]
    }

    pub fn of(&self, file: &Path) -> Option<&dyn FrontEnd> {
        self.all().into_iter().find(|front_end| front_end.reads(file))
    }
}
