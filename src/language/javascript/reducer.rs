//! One JavaScript reducer: loaded into a pair of workers, with its inputs worked out.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::bundle::{Bundler, Module, Snippet};
use super::declared::Declared;
use super::dialect::NodeDialect;
use super::runtime::JavaScript;
use super::strip::Probes;
use super::syntax::{File, Space, Syntax};
use super::types::Types;
use crate::language::front_end::{Code, Loaded};
use crate::language::host::protocol::reducer::Load;
use crate::language::host::protocol::requests;
use crate::language::host::{Dialect, Inferred, Obstacle, WorkerSubject};
use crate::language::infer;
use crate::model::error::Result;
use crate::model::messages::MESSAGE_PREFIX;
use crate::model::shape::Shape;
use crate::model::value::Value;
use crate::project::Settings;
use crate::reducer::declaration::Misfit;
use crate::reducer::generate::Start;

const MESSAGES_PACKAGE: &str = "@langchain/core/messages";

pub(super) struct JavaScriptReducer<'p> {
    pub language: &'p JavaScript<'p>,
    pub declared: Declared<'p>,
    /// The entry point of the package that it is to be imported from, and its name there.
    pub installed: Option<(&'p File, String)>,
}

/// What a worker loads.
#[derive(Serialize)]
struct Program {
    reducer: Snippet,
    /// The start value, or a function that makes it.
    start: Option<Snippet>,
    invariants: Vec<Snippet>,
    classes: Vec<Snippet>,
    /// Files whose exports include the classes of messages.
    libraries: Vec<PathBuf>,
    /// The file of LangGraph's checkpoint package.
    checkpoint: Option<PathBuf>,
    modules: Vec<Module>,
    probes: Probes,
}

#[derive(Serialize)]
struct DescribeReducer;

#[derive(Deserialize)]
struct Description {
    callable: bool,
    is_async: bool,
    /// A list of one, since the value may itself be null.
    start: [Value; 1],
}

requests! {
    DescribeReducer = "describe.reducer" -> Description;
}

/// What the source says about the inputs.
struct Inputs<'p> {
    declared: infer::Declared,
    start: Option<Syntax<'p>>,
    /// The classes that values are built from.
    classes: Vec<Syntax<'p>>,
}

impl<'p> JavaScriptReducer<'p> {
    /// The reducer's own parameters, whose annotations a compiled package keeps in another file.
    fn parameters(&self) -> Vec<Syntax<'p>> {
        let project = &self.language.project;
        let function = project.definition(self.declared.reducer, Space::Value);
        let typed =
            || project.export(project.typed(&function.file.path)?, function.field("name")?.text(), Space::Value);
        if function.file.is_installed() { typed().unwrap_or(function) } else { function }.parameters()
    }

    fn inputs(&self, settings: &Settings) -> Inputs<'p> {
        let mut types = Types::new(&self.language.project);
        let [state_schema, update_schema] = self.declared.schemas.map(|it| it.map(|it| types.zod(it)));
        let start = self.declared.start.or(state_schema.as_ref().and_then(|it| it.default));
        let mut of_field = |index: usize, schema: Option<Shape>| match types.shape(self.declared.types[index]) {
            Shape::Any => schema.unwrap_or(Shape::Any),
            annotated => annotated,
        };
        let field = of_field(0, state_schema.map(|it| it.shape));
        let field_update = of_field(1, update_schema.map(|it| it.shape));

        let parameters = self.parameters();
        let [state, update] = [0, 1].map(|index| types.shape(parameters.get(index).copied()));
        let mut declared = infer::Declared { field, state, update, start: None, batch: false };
        declared.batch = self.declared.batch.unwrap_or(settings.batch || declared.takes_a_list_of_states());
        // TypeScript has checked that nodes write what the field declares, so a reducer's wider type adds nothing.
        let is_unstated = field_update == Shape::Any && declared.update == Shape::Any;
        let written = if is_unstated { declared.field.clone() } else { field_update };
        if written != Shape::Any {
            declared.update = if declared.batch { Shape::list(written) } else { written };
        }
        Inputs { declared, start, classes: types.classes }
    }

    /// The program, and the outside names that it reads.
    fn program(&self, inputs: &Inputs<'p>, settings: &Settings) -> Result<(Program, HashSet<String>)> {
        let project = &self.language.project;
        let mut bundler = Bundler::new(project);
        let reducer = match &self.installed {
            Some((entry, name)) => bundler.installed(entry, name),
            None => bundler.value(self.declared.reducer),
        };
        let mut invariants = Vec::new();
        for invariant in &settings.invariants {
            invariants.push(bundler.value(self.language.exported(&invariant.file, &invariant.name)?));
        }
        let locate = |package| project.locate(&self.declared.reducer.file.path, package);
        let infer::Declared { field, state, update, .. } = &inputs.declared;
        let mut libraries = Vec::new();
        if [field, state, update].into_iter().any(has_messages) {
            libraries.push(locate(MESSAGES_PACKAGE).unwrap_or(MESSAGES_PACKAGE.into()));
        }
        let program = Program {
            reducer,
            start: inputs.start.map(|it| bundler.value(it)),
            invariants,
            classes: inputs.classes.iter().map(|&it| bundler.value(it)).collect(),
            libraries,
            checkpoint: locate("@langchain/langgraph")
                .and_then(|it| project.locate(&it, "@langchain/langgraph-checkpoint")),
            modules: bundler.finish(),
            probes: bundler.probes,
        };
        Ok((program, bundler.reads))
    }
}

fn has_messages(shape: &Shape) -> bool {
    shape.any(|part| matches!(part, Shape::Object(class, _) if class.starts_with(MESSAGE_PREFIX)))
}

impl Code for JavaScriptReducer<'_> {
    fn load(&self, settings: &Settings) -> Result<Loaded<'_>, Obstacle> {
        let JavaScript { workspace, project, workers } = self.language;
        let inputs = self.inputs(settings);
        let (program, reads) = self.program(&inputs, settings).map_err(Obstacle::Fatal)?;
        let has_serialiser = program.checkpoint.is_some();

        let dialect: Box<dyn Dialect> = Box::new(NodeDialect(workspace));
        let [mut main, twin] = workers.pair(&Load { program }, None).map_err(|fault| dialect.obstacle(fault))?;
        let Description { callable, is_async, start: [start] } =
            main.call(&DescribeReducer).map_err(|fault| dialect.obstacle(fault))?;
        if !callable || is_async {
            return Err(Obstacle::Unfit(if callable { Misfit::Async } else { Misfit::NotCallable }));
        }
        let mut declared = inputs.declared;
        declared.start = match self.declared.at {
            None => None,
            Some(_) if inputs.start.is_some() && start != Value::UNDEFINED => Some(Start::Value(start)),
            // A batch channel is never unset.
            Some(_) => (!declared.batch).then_some(Start::Unset),
        };
        let body = super::body::read(project, project.definition(self.declared.reducer, Space::Value));
        let inferred = Inferred {
            domains: infer::domains(&declared, body, |_| Vec::new(), settings.samples.clone()),
            batch: declared.batch,
            reads,
            has_serialiser,
            seeks_coverage: self.installed.is_none(),
        };
        Ok(Loaded {
            subject: Box::new(WorkerSubject::new([main, twin], dialect, inferred, settings)),
            definition: None,
        })
    }
}
