//! Python as a maker of graphs.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dialect::PythonDialect;
use super::known_types::expand;
use super::origins::origins;
use super::runtime::Python;
use super::source::Symbol;
use crate::graph::simulation::Brief;
use crate::graph::source::ReadGraph;
use crate::language::front_end::{Code, Field, Function, GraphMaker, Loaded, Site};
use crate::language::host::protocol::build::{Declared, Way};
use crate::language::host::{BuiltGraph, Obstacle, Recipe, Role, Studio};
use crate::model::error::Result;
use crate::model::reducer_report::{FieldUse, Origin};
use crate::model::span::Location;
use crate::project::{GraphInvariant, Settings};

impl GraphMaker for Python<'_> {
    fn sites(&self, files: &[PathBuf], project: &[PathBuf]) -> Vec<Site> {
        self.sites_in(files, project)
    }

    fn way_to(&self, file: &Path, name: &str) -> Result<(Way, Location)> {
        self.function_in(file, name)?;
        let module = self.parsed(file)?;
        let line = match self.project.resolve_path(module, module.end(), &[name]) {
            Symbol::Value(it) if std::ptr::eq(it.module, module) => it.line(),
            Symbol::Function(it) if std::ptr::eq(it.module, module) => it.line(),
            _ => 1,
        };
        Ok((self.way(module, Some(name.into()), false), self.workspace.location(file, line)))
    }

    fn origins(&self, file: &Path, name: &str) -> Vec<(&Path, RangeInclusive<u32>)> {
        let Ok(module) = self.project.module(file) else { return Vec::new() };
        let found = origins(&self.project, self.project.resolve_path(module, module.end(), &[name]));
        found.into_iter().map(|(it, range)| (&*it.path, it.line(range.start())..=it.line(range.end()))).collect()
    }

    fn studio(&self, project: &[PathBuf], invariants: &[GraphInvariant]) -> Result<Studio<'_>> {
        let functions = invariants.iter().map(|it| self.function_in(&it.function.file, &it.function.name));
        let code = self.whole_invariants(&functions.collect::<Result<Vec<_>>>()?);
        let remote = self.workers.isolated(Role::Main, Some(self.libraries(project)));
        Studio::open(remote, Box::new(PythonDialect(self.workspace)), invariants, code)
    }

    fn read_built(&self, graph: &BuiltGraph<'_>) -> (ReadGraph<'_>, Brief) {
        let facts = self.facts_of_built(graph);
        let brief = graph.brief(facts.clone(), expand);
        let (recipe, channels) = (graph.recipe.clone(), &graph.description.channels);
        let batched: Vec<String> = channels.iter().filter(|(_, it)| it.is_batch).map(|(key, _)| key.clone()).collect();
        let load_reducer = move |key: &str| {
            let is_batch = batched.iter().any(|it| it == key);
            Some(self.load_installed(&recipe, key, is_batch, &Settings::default()).ok()?.subject)
        };
        (ReadGraph { facts, load_reducer: Box::new(load_reducer) }, brief)
    }

    fn installed_field(&self, recipe: &Recipe, declared: &Declared) -> Field<'_> {
        let Declared { file, lineage, key, reducer, definition, is_batch, .. } = declared;
        let schema = lineage[0].clone();
        let location = self.workspace.location(file, self.line_of_field(file, &schema, key).unwrap_or(1));
        let definition = definition.as_ref().map(|it| self.workspace.location(it.file.as_ref(), it.line));
        let function = Function {
            name: if reducer == "<lambda>" { format!("lambda of {schema}.{key}") } else { reducer.clone() },
            identity: Some(format!("{location}:{key}")),
            origin: if definition.is_some() { Origin::Project } else { Origin::Library },
            is_foreign: definition.is_none(),
            location: definition.unwrap_or(location.clone()),
            code: Arc::new(InstalledReducer {
                python: self,
                recipe: recipe.clone(),
                key: key.clone(),
                is_batch: *is_batch,
            }),
        };
        Field {
            usage: FieldUse { schema, key: key.clone(), location },
            file: file.clone(),
            reducer: function,
            batch: *is_batch,
            type_identity: String::new(),
            misfit: None,
        }
    }
}

impl Python<'_> {
    /// The line of the key in its class, or else of the class.
    fn line_of_field(&self, file: &Path, schema: &str, key: &str) -> Option<u32> {
        let module = self.project.module(file).ok()?;
        let Symbol::Class(class) = self.project.resolve_path(module, module.end(), &[schema]) else { return None };
        let mut fields = class.node.body.iter().filter_map(|it| it.as_ann_assign_stmt());
        let field = fields.find(|it| it.target.as_name_expr().is_some_and(|it| it.id == key));
        Some(field.map_or(class.line(), |it| class.with(it).line()))
    }
}

/// The reducer of one channel of a built graph.
struct InstalledReducer<'p> {
    python: &'p Python<'p>,
    recipe: Recipe,
    key: String,
    is_batch: bool,
}

impl Code for InstalledReducer<'_> {
    fn load(&self, settings: &Settings) -> Result<Loaded<'_>, Obstacle> {
        self.python.load_installed(&self.recipe, &self.key, self.is_batch, settings)
    }
}
