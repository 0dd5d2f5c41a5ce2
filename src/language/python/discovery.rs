//! Finds the reducers of a project's state fields, without running anything.

use std::collections::HashSet;
use std::path::PathBuf;

use rayon::iter::Either;
use rayon::prelude::*;

use super::runtime::Python;
use super::source::{Channel, Field, Mentions, Module, Schema};
use crate::model::report::Gap;
use crate::project::Files;

/// A file with none of these words defines no state, and is only parsed if another imports from it.
const TELLTALES: [&str; 6] = ["Annotated", "StateGraph", "TypedDict", "state_schema", "State)", "State):"];

impl Python<'_> {
    /// Parses the files that may define a state, or those that build a graph or have the word `mentioning`.
    /// One that cannot be parsed is a gap.
    pub(super) fn modules(&self, files: &[PathBuf], mentioning: Option<&str>) -> (Vec<&Module>, Vec<Gap>) {
        let matters = |text: &str| match mentioning {
            Some(word) => text.contains(word) || text.contains("StateGraph"),
            None => TELLTALES.iter().any(|it| text.contains(it)) || (text.contains("class ") && text.contains("State")),
        };
        let read = |file: &PathBuf| {
            let text = self.workspace.sources.code_if(file, matters)?;
            Some(match self.project.module(file) {
                Ok(module) => Either::Left(module),
                Err((line, reason)) => Either::Right(Gap {
                    location: self.workspace.location(file, *line),
                    reason: reason.clone(),
                    hides_reducers: text
                        .map_or(true, |text| ["Annotated", "StateGraph"].iter().any(|it| text.contains(it))),
                }),
            })
        };
        files.par_iter().filter(|file| Files::is_python(file)).filter_map(read).partition_map(|it| it)
    }

    pub(super) fn state_fields<'p>(&'p self, modules: &[&'p Module]) -> Vec<Field<'p>> {
        reducer_fields(&modules.par_iter().map(|module| self.project.schemas(module)).collect::<Vec<_>>())
    }
}

/// Each field with a reducer, once. `Annotated` serves many libraries, so a doubtful note only counts in a state.
fn reducer_fields<'p>(mentions: &[Mentions<'p>]) -> Vec<Field<'p>> {
    let lineages = |schemas: fn(&Mentions<'p>) -> Vec<Schema<'p>>| -> HashSet<String> {
        mentions.iter().flat_map(schemas).flat_map(|it| it.lineage).collect()
    };
    let (states, filters) = (lineages(|it| it.states.clone()), lineages(|it| it.filters.clone()));
    let is_certain = |field: &Field<'_>| {
        matches!(
            field.declaration.channel,
            Channel::Reduced { certain: true, .. } | Channel::Lost { certain: true, .. }
        )
    };
    let mut seen = HashSet::new();
    let mut fields = Vec::new();
    for schema in mentions.iter().flat_map(|it| it.defined.iter().chain(&it.states)) {
        let is_used = states.contains(&schema.lineage[0]);
        let looks_like_state = schema.extends_library_state
            || schema.fields.iter().any(is_certain)
            || (schema.is_typed_dict && schema.name.contains("State"));
        // The state's own declaration of a key wins over that of an input or output schema.
        let is_only_filter = !is_used && filters.contains(&schema.lineage[0]);
        if !is_used && !looks_like_state {
            continue;
        }
        for field in &schema.fields {
            let counts = match field.declaration.channel {
                Channel::Reduced { .. } => true,
                Channel::Lost { .. } => !is_only_filter,
                _ => false,
            };
            if counts && seen.insert((&field.module.path, field.line, field.owner, field.key)) {
                fields.push(field.clone());
            }
        }
    }
    fields.sort_by_key(|field| (&field.module.path, field.line));
    fields
}
