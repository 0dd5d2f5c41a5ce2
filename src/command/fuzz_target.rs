//! One graph to fuzz, as the user names it and as a finding's target stores it.

use std::path::{Path, PathBuf};

use super::scope::existing;
use crate::graph::options::USUAL_ORDERS;
use crate::model::error::{Error, Result};
use crate::project::{Files, Workspace};

/// A stored target is this, and then the command's arguments as a JSON list.
const PREFIX: &str = "fuzz:";
const INPUT: &str = "--input=";
const CONTEXT: &str = "--context=";
const CONFIG: &str = "--config=";
const CHECKPOINTS: &str = "--checkpoints=";
const ORDERS: &str = "--orders=";

/// What the graph is to be given, as the user typed it.
#[derive(Clone, Default)]
pub(super) struct RunArguments {
    pub input: Option<serde_json::Value>,
    pub context: Option<serde_json::Value>,
    pub config: Option<serde_json::Value>,
}

pub(super) struct FuzzTarget {
    pub file: PathBuf,
    /// The graph's name in a source file. A graph file holds only one.
    pub name: Option<String>,
    pub arguments: RunArguments,
    pub checkpoints: Option<PathBuf>,
    pub orders: usize,
}

impl FuzzTarget {
    /// Relative paths start from `base`.
    pub fn new(
        typed: &str,
        arguments: RunArguments,
        checkpoints: Option<&Path>,
        orders: usize,
        base: &Path,
    ) -> Result<Self> {
        let (file, name) = match typed.rsplit_once(':') {
            Some((file, name)) if Files::is_source(file.as_ref()) => (file, Some(name.into())),
            _ if Files::is_source(typed.as_ref()) => {
                return Err(Error(format!("name the graph in {typed}, as in {typed}:graph")));
            }
            _ => (typed, None),
        };
        let checkpoints = checkpoints.map(|path| existing(path, base)).transpose()?;
        Ok(Self { file: existing(file, base)?, name, arguments, checkpoints, orders })
    }

    pub fn stored(&self, workspace: &Workspace) -> String {
        let file = workspace.relative(&self.file);
        let mut arguments = vec![self.name.as_ref().map_or(file.clone(), |name| format!("{file}:{name}"))];
        let RunArguments { input, context, config } = &self.arguments;
        for (option, value) in [(INPUT, input), (CONTEXT, context), (CONFIG, config)] {
            arguments.extend(value.iter().map(|value| format!("{option}{value}")));
        }
        if let Some(checkpoints) = &self.checkpoints {
            arguments.push(format!("{CHECKPOINTS}{}", workspace.relative(checkpoints)));
        }
        if self.orders != USUAL_ORDERS {
            arguments.push(format!("{ORDERS}{}", self.orders));
        }
        format!("{PREFIX}{}", serde_json::json!(arguments))
    }

    /// `None` means that `stored` is a target of `check`.
    pub fn restore(stored: &str, workspace: &Workspace) -> Option<Result<Self>> {
        let list = stored.strip_prefix(PREFIX)?;
        let unreadable = || Error(format!("`{stored}` is not a target that `fuzz` wrote"));
        let restore = || {
            let arguments: Vec<String> = serde_json::from_str(list).map_err(|_| unreadable())?;
            let (graph, options) = arguments.split_first().ok_or_else(unreadable)?;
            let option = |name| options.iter().find_map(|it| it.strip_prefix(name));
            let json = |name| option(name).map(serde_json::from_str).transpose().map_err(|_| unreadable());
            let given = RunArguments { input: json(INPUT)?, context: json(CONTEXT)?, config: json(CONFIG)? };
            let orders = option(ORDERS).map_or(Ok(USUAL_ORDERS), str::parse).map_err(|_| unreadable())?;
            Self::new(graph, given, option(CHECKPOINTS).map(Path::new), orders, &workspace.root)
        };
        Some(restore())
    }
}
