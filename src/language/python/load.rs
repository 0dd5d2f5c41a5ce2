//! Loads a reducer into a pair of workers, and works out its inputs.

use std::path::Path;

use ruff_python_ast::Expr;
use ruff_text_size::TextSize;

use super::body;
use super::dialect::PythonDialect;
use super::known_types::{expand, object_with};
use super::requests::{
    DescribeField, DescribeName, DescribeReducer, FieldFacts, LoadedValue, Parameter, Setup, Signature, StartFact,
};
use super::runtime::Python;
use super::source::{At, DefaultValue, Field, Module, Slicer, Snippet, Symbol, constant};
use crate::language::front_end::Loaded;
use crate::language::host::protocol::reducer::Load;
use crate::language::host::{Dialect, Inferred, Obstacle, Role, WorkerSubject};
use crate::language::infer::{self, Declared};
use crate::model::error::Error;
use crate::model::shape::Shape;
use crate::model::suggestion::suggestion;
use crate::model::value::Value;
use crate::project::Settings;
use crate::reducer::declaration::Misfit;
use crate::reducer::generate::Start;

/// How to get hold of a function.
#[derive(Clone)]
pub(super) enum Source<'p> {
    Expression(At<'p, Expr>),
    /// A dotted name, as it stands at an offset.
    Name(&'p Module, String, TextSize),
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
        settings: &Settings,
    ) -> Result<Loaded<'p>, Obstacle> {
        let invariants = settings.invariants.iter().map(|it| self.function_in(&it.file, &it.name));
        let invariants = invariants.collect::<Result<Vec<_>, _>>().map_err(Obstacle::Fatal)?;
        let mut slicer = Slicer::new(&self.project);
        let target = source.snippet(&mut slicer);
        let annotation = field.map(|field| slicer.annotation(field.declaration.value_type));
        let invariants = invariants.iter().map(|it| it.snippet(&mut slicer)).collect();
        let load = Load { program: Setup { modules: slicer.finish(), target, invariants } };

        let dialect: Box<dyn Dialect> = Box::new(PythonDialect(self.workspace));
        let obstacle = |fault| dialect.obstacle(fault);
        let [mut main, twin] = self.workers.pair(&load).map_err(obstacle)?;
        let signature = main.call(&DescribeReducer).map_err(obstacle)?;
        let field = annotation.map(|it| main.call(&DescribeField { annotation: &it })).transpose().map_err(obstacle)?;
        let [state, update] = signature.two_parameters().map_err(Obstacle::Unfit)?;
        let mut declared = declared(field, state, update);
        declared.batch = batch.unwrap_or(settings.batch || declared.takes_a_list_of_states());

        let definition = signature.definition.as_ref();
        let (body, reads) = body::read(&self.project, definition, &mut |scope, path: &[&str], imports: &[String]| {
            main.call(&DescribeName { scope, path, imports }).unwrap_or_default()
        });
        let is_sliced = |file: &str| load.program.modules.0.iter().any(|module| module.file == file);
        let inferred = Inferred {
            domains: infer::domains(&declared, body, object_with, settings.samples.clone()),
            batch: declared.batch,
            reads,
            has_serialiser: signature.has_serialiser,
            seeks_coverage: definition.is_some_and(|it| is_sliced(&it.file)),
        };
        Ok(Loaded {
            subject: Box::new(WorkerSubject::new([main, twin], dialect, inferred, settings)),
            definition: definition.map(|it| self.workspace.location(it.file.as_ref(), it.line)),
        })
    }

    /// The value of a field's default. Anything but a literal takes a worker.
    pub(super) fn evaluate(&self, default: &DefaultValue<'_>) -> Option<Value> {
        if let Some(literal) = constant(default.expression.node) {
            return Some(literal);
        }
        let mut slicer = Slicer::new(&self.project);
        let mut target = slicer.value(default.expression);
        if default.is_factory {
            target.code = format!("({})()", target.code);
        }
        let mut remote = self.workers.remote(Role::Main);
        remote.set_up(&Load { program: Setup { modules: slicer.finish(), target, invariants: Vec::new() } }).ok()?;
        remote.call(&LoadedValue).ok()
    }

    pub(super) fn parsed(&self, file: &Path) -> Result<&Module, Error> {
        self.project
            .module(file)
            .map_err(|(line, problem)| Error(format!("{}: {problem}", self.workspace.location(file, *line))))
    }

    /// The function that `name` means at the end of `file`.
    pub(super) fn function_in(&self, file: &Path, name: &str) -> Result<Source<'_>, Error> {
        let module = self.parsed(file)?;
        let root = name.split('.').next().unwrap_or_default();
        let is_starred =
            !matches!(self.project.resolve_path(module, module.end(), &[root]), Symbol::External(_) | Symbol::Unknown);
        if is_starred || module.top_level_names().any(|known| known == root) {
            return Ok(Source::Name(module, name.into(), module.end()));
        }
        let hint = suggestion(name, module.top_level_names());
        Err(Error(format!("{} has no `{name}`.{hint}", self.workspace.relative(file))))
    }
}

fn declared(field: Option<FieldFacts>, state: &Parameter, update: &Parameter) -> Declared {
    let shape = |declared: Option<&Shape>| declared.map_or(Shape::Any, expand);
    Declared {
        field: shape(field.as_ref().map(|it| &it.shape)),
        state: shape(state.shape.as_ref()),
        update: shape(update.shape.as_ref()),
        start: field.and_then(|field| match field.start {
            StartFact::Value(value) => Some(Start::Value(value)),
            StartFact::Unset => Some(Start::Unset),
            StartFact::Unknown => None,
        }),
        batch: false,
    }
}

impl Signature {
    fn two_parameters(&self) -> Result<&[Parameter; 2], Misfit> {
        match self.parameters.as_deref() {
            _ if !self.callable => Err(Misfit::NotCallable),
            _ if self.is_async => Err(Misfit::Async),
            None => Err(Misfit::NoSignature),
            Some(all) => all.try_into().map_err(|_| Misfit::Parameters(all.len())),
        }
    }
}
