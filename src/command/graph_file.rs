//! Reads a graph file, and points at the line of any mistake in it.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use crate::graph::engine::Graph;
use crate::graph::engine::generated::{Reducers, Spec};
use crate::model::error::{Error, Result};
use crate::model::span::Location;
use crate::project::{Limit, in_toml, line_at, read_text};

pub(super) struct GraphFile {
    pub spec: Spec,
    pub graph: Graph,
}

impl GraphFile {
    /// `shown` is the path as messages give it. `input` takes the place of the file's own.
    pub fn read(path: &Path, shown: &str, input: Option<&serde_json::Value>, reducers: &Reducers) -> Result<Self> {
        let text = read_text(path, Limit::Settings)?;
        let mut spec: Spec = toml::from_str(&text).map_err(|error| in_toml(Path::new(shown), &text, &error))?;
        if let Some(input) = input {
            spec.input = serde_json::from_value(input.clone()).map_err(Error::unfit_input)?;
        }
        let document = DeTable::parse(&text).ok().map(|root| DeValue::Table(root.into_inner()));
        let mut graph = spec.compile(shown, reducers).map_err(|mistake| match mistake.path.first() {
            Some(part) if part == "input" && input.is_some() => Error::unfit_input(mistake.message),
            _ => Error(format!("{shown}:{}: {}", line_of(document.as_ref(), &text, &mistake.path), mistake.message)),
        })?;
        let at = |line| Location { file: shown.into(), line: line as u32 };
        graph.location = at(1);
        for vertex in &mut graph.topology.vertices {
            vertex.location = at(line_of(document.as_ref(), &text, &["nodes".into(), vertex.name.clone()]));
        }
        Ok(Self { spec, graph })
    }
}

/// The line of the deepest part of `path` that is in the file.
fn line_of(document: Option<&DeValue<'_>>, text: &str, path: &[String]) -> usize {
    let Some(mut value) = document else { return 1 };
    let mut offset = 0;
    for step in path {
        let Some(part) = value.get(step.as_str()).or_else(|| value.get(step.parse::<usize>().ok()?)) else { break };
        (value, offset) = (part.get_ref(), part.span().start);
    }
    line_at(text, offset)
}
