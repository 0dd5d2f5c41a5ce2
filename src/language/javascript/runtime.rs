//! Says how to start a worker in Node.

use std::path::Path;

use super::project::Project;
use crate::language::host::{Launch, Workers, greeting};
use crate::project::Workspace;

const MODULES: [(&str, &str); 7] = [
    ("./calls.cjs", include_str!("worker/calls.cjs")),
    ("./guard.cjs", include_str!("worker/guard.cjs")),
    ("./probe.cjs", include_str!("worker/probe.cjs")),
    ("./screen.cjs", include_str!("worker/screen.cjs")),
    ("./serve.cjs", include_str!("worker/serve.cjs")),
    ("./session.cjs", include_str!("worker/session.cjs")),
    ("./values.cjs", include_str!("worker/values.cjs")),
];

/// A project's TypeScript and JavaScript, and the workers that run pieces of it.
pub(crate) struct JavaScript<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) project: Project,
    pub(super) workers: Workers,
}

impl<'a> JavaScript<'a> {
    /// Workers run in `folder`. None starts until one is needed, so a Python project needs no Node.
    pub fn new(workspace: &'a Workspace, folder: &Path) -> Self {
        let launch = Launch {
            program: "node".into(),
            arguments: [
                "--max-old-space-size=1024",
                "--input-type=commonjs",
                "-e",
                include_str!("worker/bootstrap.cjs"),
            ]
            .map(String::from)
            .into(),
            environment: Vec::new(),
            folder: folder.into(),
            greeting: greeting(&MODULES, &["node:internal/modules"]),
        };
        let twin = Launch { environment: vec![("REDUCER_LAB_TWIN", "1")], ..launch.clone() };
        Self {
            workspace,
            project: Project::new(&workspace.root, workspace.sources.clone()),
            workers: Workers::new(launch, twin),
        }
    }
}
