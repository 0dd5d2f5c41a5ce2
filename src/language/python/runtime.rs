//! Finds the user's interpreter, and says how to start a worker in it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::source::Project;
use crate::language::host::{Launch, Workers, greeting};
use crate::model::error::{Error, Result};
use crate::project::Workspace;

macro_rules! worker_modules {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("reducer_lab_worker/", $name, ".py")))),*]
    };
}

const MODULES: &[(&str, &str)] = &worker_modules![
    "calls",
    "chance",
    "clock",
    "coverage",
    "describe",
    "finish_order",
    "generated",
    "graphs/arguments",
    "graphs/build",
    "graphs/capture",
    "graphs/declared",
    "graphs/describe",
    "graphs/functions",
    "graphs/helpers",
    "graphs/hints",
    "graphs/history",
    "graphs/observe",
    "graphs/run",
    "graphs/schemas",
    "graphs/skipping",
    "graphs/spies",
    "graphs/steps",
    "graphs/stored",
    "graphs/take",
    "graphs/tasks",
    "graphs/tools",
    "guard",
    "isolation",
    "messages",
    "probe",
    "screen",
    "serve",
    "session",
    "shapes",
    "slices",
    "snapshots",
    "values",
    "watchdog",
    "wire",
    "world/absent",
    "world/environment",
    "world/files",
    "world/imports",
    "world/install",
    "world/models",
    "world/modules",
    "world/patches",
    "world/prompts",
    "world/scene",
    "world/turns",
    "world/web",
    "world/whole"
];
/// What these do on a reducer's behalf is importing, logging or a library's own set-up.
const EXCUSED: [&str; 8] =
    ["importlib", "_frozen_importlib", "logging", "loguru", "structlog", "warnings", "linecache", "zoneinfo"];

/// A Python project's source, and the workers that run pieces of it.
pub(crate) struct Python<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) project: Project,
    pub workers: Workers,
    pub(super) libraries: OnceLock<Vec<String>>,
}

impl<'a> Python<'a> {
    /// `chosen` is the `--python` option: an interpreter or a virtual environment. Imports may start
    /// from `roots`, and workers run in `folder`. No worker starts until one is needed.
    pub fn new(workspace: &'a Workspace, chosen: Option<&Path>, folder: &Path, roots: Vec<PathBuf>) -> Result<Self> {
        Ok(Self {
            workspace,
            project: Project::new(roots, workspace.sources.clone()),
            workers: workers(chosen, folder)?,
            libraries: OnceLock::new(),
        })
    }
}

fn workers(chosen: Option<&Path>, folder: &Path) -> Result<Workers> {
    let launch = Launch {
        program: interpreter(chosen, folder)?,
        arguments: ["-B", "-X", "utf8", "-c", include_str!("bootstrap.py")].map(String::from).into(),
        environment: vec![("PYTHONHASHSEED", "1")],
        folder: folder.into(),
        greeting: greeting(MODULES, &EXCUSED),
    };
    let twin = Launch { environment: vec![("PYTHONHASHSEED", "2"), ("REDUCER_LAB_TWIN", "1")], ..launch.clone() };
    Ok(Workers::new(launch, twin))
}

fn interpreter(chosen: Option<&Path>, folder: &Path) -> Result<PathBuf> {
    let inside = |environment: &Path| Some(environment.join("bin/python")).filter(|it| it.is_file());
    if let Some(chosen) = chosen {
        let chosen = inside(chosen).unwrap_or_else(|| chosen.into());
        // A bare name is for PATH to resolve. A link must not be followed, or its environment is lost.
        let is_path = chosen.components().count() > 1;
        return if is_path {
            std::path::absolute(&chosen).map_err(|error| Error::io("find", &chosen, &error))
        } else {
            Ok(chosen)
        };
    }
    let active = |variable| inside(Path::new(&std::env::var_os(variable)?));
    let of_project = || {
        let outside = folder.ancestors().find(|it| it.join(".git").exists()).and_then(Path::parent);
        let folders = folder.ancestors().take_while(|it| Some(*it) != outside);
        folders.flat_map(|it| [it.join(".venv"), it.join("venv")]).find_map(|it| inside(&it))
    };
    Ok(active("VIRTUAL_ENV").or_else(of_project).or_else(|| active("CONDA_PREFIX")).unwrap_or_else(|| "python3".into()))
}
