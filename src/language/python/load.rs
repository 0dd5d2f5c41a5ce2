//! Loads a reducer into a pair of workers, and works out its inputs.

use ruff_python_ast::Expr;
use ruff_text_size::TextSize;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::body::{self, Definition};
use super::dialect::PythonDialect;
use super::known_types::{expand, object_with};
use super::runtime::Python;
use super::source::{At, DefaultValue, Field, Module, Program, Slicer, Snippet, Symbol};
use crate::language::host::{Dialect, Remote, Role, WorkerSubject};
use crate::language::infer::{self, Declared};
use crate::model::error::Error;
use crate::model::shape::Shape;
use crate::model::span::Location;
use crate::model::value::Value;
use crate::project::{Misfit, Obstacle, Settings};
use crate::reducer::generate::Start;
use crate::reducer::subject::Profile;

/// How to get hold of a function.
#[derive(Clone)]
pub(super) enum Source<'p> {
    Expression(At<'p, Expr>),
    /// A dotted name, as it stands at an offset.
    Name(&'p Module, String, TextSize),
}

/// A reducer in its workers.
pub(super) struct Running<'p> {
    pub subject: WorkerSubject<'p, PythonDialect<'p>>,
    /// Where the function itself is written, if it is written in Python.
    pub definition: Option<Location>,
    /// The value of each default that was asked for.
    pub defaults: Vec<Option<Value>>,
}

#[derive(Serialize)]
pub(super) struct Setup {
    pub modules: Program,
    /// What is under test: a reducer, or a graph.
    pub reducer: Snippet,
    pub invariants: Vec<Snippet>,
}

#[derive(Deserialize)]
struct Signature {
    callable: bool,
    parameters: Option<Vec<Parameter>>,
    definition: Option<Definition>,
    #[serde(default)]
    is_async: bool,
    #[serde(default)]
    has_serialiser: bool,
}

#[derive(Deserialize)]
struct Parameter {
    name: String,
    shape: Option<Shape>,
}

#[derive(Deserialize)]
struct FieldFacts {
    shape: Shape,
    start: StartFact,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum StartFact {
    Value(Value),
    Unset,
    Unknown,
}

impl Source<'_> {
    pub fn snippet<'s>(&'s self, slicer: &mut Slicer<'s>) -> Snippet {
        match self {
            Source::Expression(expr) => slicer.value(*expr),
            Source::Name(module, path, offset) => slicer.name(module, path, *offset),
        }
    }
}

impl Python<'_> {
    /// `batch` is `None` when no field says how the reducer is called.
    pub(super) fn load<'p>(
        &'p self,
        source: &Source<'p>,
        field: Option<&Field<'p>>,
        batch: Option<bool>,
        defaults: &[DefaultValue<'p>],
        settings: &Settings,
    ) -> Result<Running<'p>, Obstacle> {
        let invariants = settings.invariants.iter().map(|it| self.function_in(&it.file, &it.name));
        let invariants = invariants.collect::<Result<Vec<_>, _>>().map_err(Obstacle::Fatal)?;
        let mut slicer = Slicer::new(&self.project);
        let reducer = source.snippet(&mut slicer);
        let annotation = field.map(|field| slicer.annotation(field.declaration.value_type));
        let as_snippet = |default: &DefaultValue<'p>| {
            let snippet = slicer.value(default.expression);
            if default.is_factory { Snippet { code: format!("({})()", snippet.code), ..snippet } } else { snippet }
        };
        let defaults: Vec<Snippet> = defaults.iter().map(as_snippet).collect();
        let invariants = invariants.iter().map(|it| it.snippet(&mut slicer)).collect();
        let program = Setup { modules: slicer.finish(), reducer, invariants };
        let is_sliced = |file: &str| program.modules.0.iter().any(|module| module.file == file);
        let setup = json!({ "program": program });

        let mut dialect = PythonDialect { workspace: self.workspace, reads: Default::default() };
        let (mut main, mut twin) = (self.workers.remote(Role::Main), self.workers.remote(Role::Twin));
        let describe = |main: &mut Remote<'_>, twin: &mut Remote<'_>| {
            main.set_up("describe.load", &setup)?;
            twin.set_up("describe.load", &setup)?;
            let signature: Signature = main.call("describe.reducer", ())?;
            let field = annotation.map(|it| main.call::<FieldFacts>("describe.field", json!({ "annotation": it })));
            Ok((signature, field.transpose()?))
        };
        let (signature, field) = describe(&mut main, &mut twin).map_err(|fault| dialect.obstacle(fault))?;
        let [state, update] = signature.two_parameters().map_err(Obstacle::Unfit)?;
        let evaluate = |snippet| main.call("describe.evaluate", json!({ "snippet": snippet })).ok();
        let defaults = defaults.into_iter().map(evaluate).collect();

        let mut ask = |scope, path: &[&str], imports: &[String]| {
            main.call("describe.name", json!({ "scope": scope, "path": path, "imports": imports })).unwrap_or_default()
        };
        let (body, reads) = body::read(&self.project, signature.definition.as_ref(), &mut ask);
        dialect.reads = reads;
        let shape = |declared: Option<&Shape>| declared.map_or(Shape::Any, expand);
        let mut declared = Declared {
            field: shape(field.as_ref().map(|it| &it.shape)),
            state: shape(state.shape.as_ref()),
            update: shape(update.shape.as_ref()),
            start: field.and_then(|field| match field.start {
                StartFact::Value(value) => Some(Start::Value(value)),
                StartFact::Unset => Some(Start::Unset),
                StartFact::Unknown => None,
            }),
            batch: false,
        };
        declared.batch = batch.unwrap_or(settings.batch || takes_a_batch(&update.name, &declared));

        let profile = Profile {
            domain: infer::domain(&declared, body, object_with, settings.samples.clone()),
            batch: declared.batch,
            invariants: settings.invariants.iter().map(|it| it.name.clone()).collect(),
            compiled: false,
            none_fits_state: true,
            none_fits_update: true,
            has_undefined: false,
            has_serialiser: signature.has_serialiser,
            seeks_coverage: signature.definition.as_ref().is_some_and(|it| is_sliced(&it.file)),
        };
        let definition = signature.definition.map(|it| dialect.shown(Location { file: it.file, line: it.line }));
        Ok(Running { subject: WorkerSubject::new(profile, dialect, main, twin), definition, defaults })
    }

    pub(super) fn parsed(&self, file: &std::path::Path) -> Result<&Module, Error> {
        self.project
            .module(file)
            .map_err(|(line, problem)| Error(format!("{}: {problem}", self.workspace.location(file, *line))))
    }

    pub fn verify_syntax(&self, file: &std::path::Path) -> Result<(), Error> {
        self.parsed(file).map(drop)
    }

    /// The function that `name` means at the end of `file`.
    pub(super) fn function_in(&self, file: &std::path::Path, name: &str) -> Result<Source<'_>, Error> {
        let module = self.parsed(file)?;
        let root = name.split('.').next().unwrap_or_default();
        let is_starred =
            !matches!(self.project.resolve_path(module, module.end(), &[root]), Symbol::External(_) | Symbol::Unknown);
        if is_starred || module.top_level_names().any(|known| known == root) {
            return Ok(Source::Name(module, name.into(), module.end()));
        }
        let hint = crate::model::suggestion::suggestion(name, module.top_level_names());
        Err(Error(format!("{} has no `{name}`.{hint}", self.workspace.relative(file))))
    }
}

/// Without a field to say so, a batch reducer shows by the name or the type of its second parameter.
fn takes_a_batch(parameter: &str, declared: &Declared) -> bool {
    let is_list_of_states = matches!(&declared.update, Shape::Seq(_, write) if **write == declared.state && matches!(**write, Shape::Seq(..) | Shape::Map(..)));
    is_list_of_states
        || ["writes", "batch"].contains(&parameter) && matches!(declared.update, Shape::Seq(..) | Shape::Any)
}

impl Signature {
    fn two_parameters(&self) -> Result<&[Parameter; 2], Misfit> {
        match self.parameters.as_deref() {
            _ if !self.callable => Err(Misfit::NotCallable),
            _ if self.is_async => Err(Misfit::Async("coroutine")),
            None => Err(Misfit::NoSignature),
            Some(all) => all.try_into().map_err(|_| Misfit::Parameters(all.len())),
        }
    }
}
