//! Reads a graph file, and points at the line of any mistake in it.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result, in_toml, line_at, read_text};
use crate::fuzz::{Graph, Reducers, Spec};

const MAX_BYTES: usize = 1 << 20;

pub(super) struct GraphFile {
    pub spec: Spec,
    pub graph: Graph,
    text: String,
}

impl GraphFile {
    /// `shown` is the path as messages give it. `input` takes the place of the file's own.
    pub fn read(path: &Path, shown: &str, input: Option<&serde_json::Value>, reducers: &Reducers) -> Result<Self> {
        let text = read_text(path)?;
        if text.len() > MAX_BYTES {
            return Err(Error(format!("{shown} is larger than the limit of 1 MiB")));
        }
        let mut spec: Spec = toml::from_str(&text).map_err(|error| in_toml(Path::new(shown), &text, &error))?;
        if let Some(input) = input {
            spec.input = serde_json::from_value(input.clone())
                .map_err(|error| Error(format!("--input does not fit: {error}")))?;
        }
        let mut graph = spec.compile(shown, reducers).map_err(|mistake| match mistake.path.first() {
            Some(part) if part == "input" && input.is_some() => {
                Error(format!("--input does not fit: {}", mistake.message))
            }
            _ => Error(format!("{shown}:{}: {}", line_of(&text, &mistake.path), mistake.message)),
        })?;
        graph.location = crate::report::Location { file: shown.into(), line: 1 };
        Ok(Self { spec, graph, text })
    }

    /// The line that declares a channel.
    pub fn channel_line(&self, key: &str) -> u32 {
        line_of(&self.text, &["channels".into(), key.into()]) as u32
    }
}

/// The line of the deepest part of `path` that is in the file.
fn line_of(text: &str, path: &[String]) -> usize {
    let Ok(root) = DeTable::parse(text) else { return 1 };
    let root = DeValue::Table(root.into_inner());
    let (mut value, mut offset) = (&root, 0);
    for step in path {
        let Some(part) = value.get(step.as_str()).or_else(|| value.get(step.parse::<usize>().ok()?)) else { break };
        (value, offset) = (part.get_ref(), part.span().start);
    }
    line_at(text, offset)
}
