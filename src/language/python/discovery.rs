//! Finds the reducers of a project's state fields, without running anything.

use std::collections::HashSet;
use std::path::PathBuf;

use rayon::prelude::*;
use ruff_python_ast::Expr;
use serde_json::json;

use super::runtime::Python;
use super::source::{At, Channel, Field, Mentions, Module, Schema, Symbol, positional};
use crate::language::host::{Fault, Role};
use crate::model::error::{Error, Result};
use crate::model::report::Gap;
use crate::project::text::read_source;
use crate::project::{Inventory, Wanted};

/// A file with none of these words defines no state, and is only parsed if another imports from it.
const TELLTALES: [&str; 6] = ["Annotated", "StateGraph", "TypedDict", "state_schema", "State)", "State):"];

impl<'p> Python<'p> {
    pub fn inventory(&'p self, files: &[PathBuf], wanted: Wanted<'_>) -> Result<Inventory<'p>> {
        let (modules, gaps) = self.read_all(files, wanted);
        let mentions: Vec<Mentions<'p>> = modules.par_iter().map(|module| self.project.schemas(module)).collect();
        let mut fields = reducer_fields(&mentions);
        let mut inventory = Inventory::default();
        let mut functions = Vec::new();
        match wanted {
            Wanted::All => inventory.gaps = gaps,
            Wanted::Named(name) => {
                let is_ours = |it: At<'p, Expr>| !matches!(self.project.resolve(it), Symbol::External(_));
                let is_named = |field: &Field<'p>| {
                    reducer_of(field).is_some_and(|it| is_ours(it) && self.name_of(it, field) == name)
                };
                let by_key = !fields.iter().any(is_named);
                fields.retain(|field| {
                    is_named(field) || (by_key && (field.qualified_name() == name || field.key == name))
                });
                let is_unused = |symbol: &Symbol<'p>| {
                    fields
                        .iter()
                        .filter_map(reducer_of)
                        .all(|it| self.project.resolve(it).identity() != symbol.identity())
                };
                for module in modules {
                    let symbol = self.project.resolve_path(module, module.end(), &[name]);
                    if matches!(&symbol, Symbol::Function(it) if std::ptr::eq(it.module, module) && positional(&it.parameters) == 2)
                        && is_unused(&symbol)
                    {
                        functions.push((module, name));
                    }
                }
            }
            Wanted::In(file, name) => {
                let module = self.parsed(file)?;
                let identity =
                    self.project.resolve_path(module, module.end(), &name.split('.').collect::<Vec<_>>()).identity();
                fields.retain(|field| {
                    let uses_it = identity.is_some()
                        && reducer_of(field).is_some_and(|it| self.project.resolve(it).identity() == identity);
                    let is_it = || {
                        reducer_of(field).is_some_and(|it| self.name_of(it, field) == name)
                            || field.qualified_name() == name
                            || field.key == name
                    };
                    uses_it || (field.module.path == file && is_it())
                });
                let is_installed = |field: &Field<'_>| matches!(field.declaration.channel, Channel::Reduced { .. });
                if fields.is_empty() || (identity.is_some() && !fields.iter().any(is_installed)) {
                    self.function_in(file, name)?;
                    functions.extend(fields.iter().all(|it| !it.is_rejected()).then_some((module, name)));
                }
            }
        }
        for (module, name) in functions {
            let target = format!("{}:{name}", self.workspace.relative(&module.path));
            inventory.candidates.push((Box::new(self.lone_function(module, name, target)), true));
        }
        self.add_fields(&mut inventory, fields, !matches!(wanted, Wanted::All));
        Ok(inventory)
    }

    /// `package.module:name`, from the project if it is there, and from the environment otherwise.
    pub fn importable(&'p self, module: &str, name: &str, files: &[PathBuf]) -> Result<Inventory<'p>> {
        if let Some(file) = self.project.find(module) {
            return self.inventory(&[files, std::slice::from_ref(&file)].concat(), Wanted::In(&file, name));
        }
        let file: Option<PathBuf> =
            match self.workers.remote(Role::Main).call("describe.locate", json!({ "module": module })) {
                Err(Fault::Unavailable(error)) => {
                    return Err(Error(format!("{error}. Choose an interpreter with --python.")));
                }
                found => found.ok().flatten(),
            };
        let file = file.ok_or_else(|| {
            Error(format!("there is no module `{module}` in the project or in its Python environment"))
        })?;
        let target = format!("{module}:{name}");
        if self.project.can_slice(module) && file.extension().is_some_and(|it| it == "py") {
            return self.inventory(std::slice::from_ref(&file), Wanted::In(&file, name));
        }
        if file.extension().is_some_and(|it| it == "py") {
            self.function_in(&file, name)?;
        }
        let root = name.split('.').next().unwrap_or_default();
        let importer = self.project.synthetic(&target, &format!("from {module} import {root}\n"));
        let importer = importer.map_err(|_| Error(format!("`{target}` is not a module and a name")))?;
        Ok(Inventory {
            candidates: vec![(Box::new(self.lone_function(importer, name, target)), true)],
            ..Inventory::default()
        })
    }

    pub(super) fn modules_mentioning(&'p self, files: &[PathBuf], word: &str) -> Vec<&'p Module> {
        self.read_all(files, Wanted::All).0.into_iter().filter(|module| module.text.contains(word)).collect()
    }

    /// Parses the files that may matter. One that cannot be parsed is a gap.
    pub(super) fn read_all(&'p self, files: &[PathBuf], wanted: Wanted<'_>) -> (Vec<&'p Module>, Vec<Gap>) {
        let read = |file: &PathBuf| {
            let text = read_source(file);
            let has = |word: &str| text.as_ref().is_ok_and(|text| text.contains(word));
            let matters = match wanted {
                Wanted::All => {
                    text.is_err() || TELLTALES.iter().any(|word| has(word)) || (has("class ") && has("State"))
                }
                Wanted::Named(name) | Wanted::In(_, name) => {
                    has(name.rsplit('.').next().unwrap_or(name)) || has("StateGraph")
                }
            };
            matters.then(|| {
                self.project.module(file).map_err(|(line, reason)| Gap {
                    location: self.workspace.location(file, *line),
                    reason: reason.clone(),
                    hides_reducers: has("Annotated") || text.is_err(),
                })
            })
        };
        let is_python = |file: &&PathBuf| file.extension().is_some_and(|it| it == "py");
        files
            .par_iter()
            .filter(is_python)
            .filter_map(read)
            .partition_map(|it| it.map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left))
    }
}

fn reducer_of<'p>(field: &Field<'p>) -> Option<At<'p, Expr>> {
    match field.declaration.channel {
        Channel::Reduced { reducer, .. } | Channel::Lost { reducer, .. } => Some(reducer),
        _ => None,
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
        for field in schema.fields.iter().filter(|_| is_used || looks_like_state) {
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
