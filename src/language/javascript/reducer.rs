//! One JavaScript reducer: loaded into a pair of workers, with its inputs worked out.

use serde::Deserialize;
use serde_json::json;

use super::bundle::Bundler;
use super::dialect::NodeDialect;
use super::installation::not_installed;
use super::runtime::JavaScript;
use super::syntax::{File, Space, Syntax};
use super::types::Types;
use crate::language::host::{Dialect, Role, WorkerSubject};
use crate::language::infer;
use crate::model::error::Error;
use crate::model::finding::Finding;
use crate::model::messages::MESSAGE_PREFIX;
use crate::model::reducer_report::ReducerReport;
use crate::model::shape::Shape;
use crate::model::value::Value;
use crate::project::{Candidate, Loaded, Misfit, Obstacle, Settings};
use crate::reducer::generate::Start;
use crate::reducer::subject::Profile;

/// What source says about a reducer and its field. Each pair is for the state and the update.
#[derive(Clone, Copy)]
pub(super) struct Declared<'p> {
    pub reducer: Syntax<'p>,
    /// The call that declares the field.
    pub at: Option<Syntax<'p>>,
    pub types: [Option<Syntax<'p>>; 2],
    pub schemas: [Option<Syntax<'p>>; 2],
    /// A function that makes the start value.
    pub start: Option<Syntax<'p>>,
    pub batch: Option<bool>,
}

pub(super) struct JavaScriptReducer<'p> {
    pub language: &'p JavaScript<'p>,
    pub about: ReducerReport,
    pub declared: Declared<'p>,
    /// The entry point of the package that it is to be imported from.
    pub installed: Option<&'p File>,
}

#[derive(Deserialize)]
struct Facts {
    callable: bool,
    is_async: bool,
    start: [Value; 1],
}

impl<'p> Declared<'p> {
    pub fn alone(reducer: Syntax<'p>) -> Self {
        Self { reducer, at: None, types: [None; 2], schemas: [None; 2], start: None, batch: None }
    }

    pub fn name(&self) -> &'p str {
        self.reducer.text().lines().next().unwrap_or_default()
    }

    /// The name of the state's variable, and the field's key.
    pub fn field(&self) -> Option<(&'p str, &'p str)> {
        let mut names = self
            .at?
            .ancestors()
            .filter(|it| ["pair", "variable_declarator"].contains(&it.kind()))
            .filter_map(|it| it.field("key").or(it.field("name")));
        let key = names.next().map_or("field", Syntax::name);
        Some((names.last().map_or("state", Syntax::name), key))
    }
}

impl<'p> JavaScriptReducer<'p> {
    /// The reducer's own annotations, which a compiled package keeps in another file.
    fn parameter_shapes(&self, types: &mut Types<'p>) -> ([Shape; 2], bool) {
        let project = &self.language.project;
        let function = project.definition(self.declared.reducer, Space::Value);
        let typed = function
            .field("name")
            .and_then(|name| project.export(project.typed(&function.file.path)?, name.text(), Space::Value));
        let parameters = typed.filter(|_| function.file.is_installed()).unwrap_or(function).parameters();
        let second = parameters.get(1).and_then(|it| it.field("pattern")).map(Syntax::text);
        ([0, 1].map(|index| types.shape(parameters.get(index).copied())), matches!(second, Some("writes" | "batch")))
    }

    fn subject(&self, settings: &Settings) -> Result<WorkerSubject<'p, NodeDialect<'p>>, Obstacle> {
        let JavaScript { workspace, project, workers } = self.language;
        let Declared { reducer, at, schemas, batch, .. } = self.declared;
        let mut types = Types::new(project);
        let [state_schema, update_schema] = schemas.map(|it| it.map(|it| types.zod(it)));
        let start = self.declared.start.or(state_schema.as_ref().and_then(|it| it.default));
        let mut declared = |index: usize, schema: Option<Shape>| {
            Some(types.shape(self.declared.types[index]))
                .filter(|it| *it != Shape::Any)
                .or(schema)
                .unwrap_or(Shape::Any)
        };
        let (field, field_update) =
            (declared(0, state_schema.map(|it| it.shape)), declared(1, update_schema.map(|it| it.shape)));
        let ([state, mut update], looks_like_batch) = self.parameter_shapes(&mut types);
        let batch = batch.unwrap_or(settings.batch || looks_like_batch);
        // TypeScript has checked that nodes write what the field declares, so a reducer's wider type adds nothing.
        let written = if field_update == Shape::Any && update == Shape::Any { field.clone() } else { field_update };
        if written != Shape::Any {
            update = if batch { Shape::list(written) } else { written };
        }

        let mut bundler = Bundler::new(project);
        let function = match self.installed {
            Some(entry) => bundler.installed(entry, &self.about.name),
            None => bundler.value(reducer),
        };
        let mut invariants = Vec::new();
        for invariant in &settings.invariants {
            let found = project.export(
                self.language.parsed(&invariant.file).map_err(Obstacle::Fatal)?,
                &invariant.name,
                Space::Value,
            );
            let missing = || {
                Obstacle::Fatal(Error(format!("{} has no `{}`", workspace.relative(&invariant.file), invariant.name)))
            };
            invariants.push(bundler.value(found.ok_or_else(missing)?));
        }
        let mut has_messages = false;
        [&field, &state, &update].into_iter().for_each(|it| {
            it.walk(&mut |it| {
                has_messages |= matches!(it, Shape::Object(class, _) if class.starts_with(MESSAGE_PREFIX))
            })
        });
        let locate = |package| project.locate(&reducer.file.path, package);
        let library = has_messages
            .then(|| locate("@langchain/core/messages").map_or(json!("@langchain/core/messages"), |it| json!(it)));
        let checkpoint =
            locate("@langchain/langgraph").and_then(|it| project.locate(&it, "@langchain/langgraph-checkpoint"));
        let (start_snippet, classes) =
            (start.map(|it| bundler.value(it)), types.classes.iter().map(|&it| bundler.value(it)).collect::<Vec<_>>());
        let setup = json!({ "program": {
            "reducer": function, "start": start_snippet, "invariants": invariants, "classes": classes,
            "libraries": Vec::from_iter(library), "checkpoint": checkpoint, "modules": bundler.finish(), "probes": bundler.probes,
        }});

        let dialect = NodeDialect { workspace, reads: bundler.reads };
        let (mut main, mut twin) = (workers.remote(Role::Main), workers.remote(Role::Twin));
        let facts = main
            .set_up("describe.load", &setup)
            .and_then(|()| twin.set_up("describe.load", &setup))
            .and_then(|()| main.call("describe.reducer", ()));
        let Facts { callable, is_async, start: [first_value] } = facts.map_err(|fault| dialect.obstacle(fault))?;
        if !callable || is_async {
            return Err(Obstacle::Unfit(if callable { Misfit::Async("promise") } else { Misfit::NotCallable }));
        }
        let start = at.map(|_| {
            if start.is_some() && first_value != Value::UNDEFINED { Start::Value(first_value) } else { Start::Unset }
        });
        let start = start.filter(|start| !(batch && *start == Start::Unset));
        let declared = infer::Declared { field, state, update, start, batch };
        let profile = Profile {
            domain: infer::domain(
                &declared,
                super::body::read(project, project.definition(reducer, Space::Value)),
                |_| Vec::new(),
                settings.samples.clone(),
            ),
            batch,
            invariants: settings.invariants.iter().map(|it| it.name.clone()).collect(),
            compiled: false,
            none_fits_state: true,
            none_fits_update: true,
            has_undefined: true,
            has_serialiser: checkpoint.is_some(),
            seeks_coverage: self.installed.is_none(),
        };
        Ok(WorkerSubject::new(profile, dialect, main, twin))
    }
}

impl Candidate for JavaScriptReducer<'_> {
    fn about(&self) -> &ReducerReport {
        &self.about
    }

    fn load(&self, settings: &Settings) -> Result<Loaded<'_>, Obstacle> {
        Ok(Loaded::new(Box::new(self.subject(settings)?)))
    }

    fn not_installed(&self, misfit: &Misfit) -> Vec<Finding> {
        let why = format!("its reducer {misfit}");
        self.about.fields.iter().map(|field| not_installed(field, &self.about.target, &why, Vec::new())).collect()
    }
}
