//! Loads a reducer into a pair of workers, and works out its inputs.

use std::path::Path;

use ruff_python_ast::Expr;
use ruff_text_size::TextSize;

use super::body;
use super::dialect::PythonDialect;
use super::known_types::{expand, object_with};
use super::requests::{
    DescribeField, DescribeName, DescribeReducer, FieldFacts, LoadWhole, LoadedValue, Parameter, Setup, Signature,
    StartFact, WholeSetup,
};
use super::runtime::Python;
use super::source::{At, DefaultValue, Field, Module, Program, Slicer, Snippet, Symbol, constant};
use crate::language::front_end::Loaded;
use crate::language::host::protocol::build;
use crate::language::host::protocol::reducer::Load;
use crate::language::host::{Dialect, Fault, Inferred, Obstacle, Recipe, Remote, Role, WorkerSubject};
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

impl<'p> Source<'p> {
    fn module(&self) -> &'p Module {
        match self {
            Source::Expression(expr) => expr.module,
            Source::Name(module, ..) => module,
        }
    }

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
        let invariants = self.invariants(settings)?;
        let mut slicer = Slicer::new(&self.project);
        let target = source.snippet(&mut slicer);
        let annotation = field.map(|field| slicer.annotation(field.declaration.value_type));
        let invariants = invariants.iter().map(|it| it.snippet(&mut slicer)).collect();
        let (modules, is_complete) = slicer.finish_and_tell();
        let files: Vec<String> = modules.0.iter().map(|module| module.file.clone()).collect();
        let pair = if is_complete {
            self.workers.pair(&Load { program: Setup { modules, target, invariants } }, None)
        } else {
            let home = field.map_or(source.module(), |it| it.module);
            let program = WholeSetup {
                world: self.world(home),
                setup: Setup { modules: self.whole(modules), target, invariants },
            };
            self.workers.pair(&LoadWhole { program }, Some(&[]))
        };
        self.subject(pair, annotation.map(Some), batch, &|file| files.iter().any(|it| it == file), settings)
    }

    /// The reducer that LangGraph installed for `key` in a built graph.
    pub(super) fn load_installed(
        &self,
        recipe: &Recipe,
        key: &str,
        is_batch: bool,
        settings: &Settings,
    ) -> Result<Loaded<'_>, Obstacle> {
        let invariants = &self.whole_invariants(&self.invariants(settings)?);
        let Recipe { way, index } = recipe;
        let program = build::Program { way, world: &way.world, invariants, index: Some(*index), key: Some(key) };
        let pair = self.workers.pair(&build::LoadReducer { program }, Some(self.libraries(&[])));
        let is_users = |file: &str| self.project.module(file.as_ref()).is_ok_and(|it| !it.is_installed());
        self.subject(pair, Some(None), Some(is_batch), &is_users, settings)
    }

    fn invariants(&self, settings: &Settings) -> Result<Vec<Source<'_>>, Obstacle> {
        let functions = settings.invariants.iter().map(|it| self.function_in(&it.file, &it.name));
        functions.collect::<Result<_, _>>().map_err(Obstacle::Fatal)
    }

    /// Invariants and their modules, for a worker that imports modules whole.
    pub(super) fn whole_invariants(&self, functions: &[Source<'_>]) -> serde_json::Value {
        let mut slicer = Slicer::new(&self.project);
        let snippets: Vec<_> = functions.iter().map(|it| it.snippet(&mut slicer)).collect();
        serde_json::json!({ "modules": self.whole(slicer.finish()), "invariants": snippets })
    }

    /// The modules of `program`, to be imported as they are.
    fn whole(&self, mut program: Program) -> Program {
        for plan in &mut program.0 {
            plan.statements.clear();
            plan.name = self.project.module(plan.file.as_ref()).map_or(plan.name.clone(), Self::module_name);
        }
        program
    }

    /// `annotation` is there if a field uses the reducer, and is itself missing if the built graph has the type.
    fn subject<'p>(
        &'p self,
        pair: Result<[Remote; 2], Fault>,
        annotation: Option<Option<Snippet>>,
        batch: Option<bool>,
        is_users: &dyn Fn(&str) -> bool,
        settings: &Settings,
    ) -> Result<Loaded<'p>, Obstacle> {
        let dialect: Box<dyn Dialect> = Box::new(PythonDialect(self.workspace));
        let obstacle = |fault| dialect.obstacle(fault);
        let [mut main, twin] = pair.map_err(obstacle)?;
        let signature = main.call(&DescribeReducer).map_err(obstacle)?;
        let field =
            annotation.map(|it| main.call(&DescribeField { annotation: it.as_ref() })).transpose().map_err(obstacle)?;
        let [state, update] = signature.two_parameters().map_err(Obstacle::Unfit)?;
        let mut declared = declared(field, state, update);
        declared.start = settings.start.clone().or(declared.start);
        declared.batch = batch.unwrap_or(settings.batch || declared.takes_a_list_of_states());

        let definition = signature.definition.as_ref();
        let (body, reads) = body::read(&self.project, definition, &mut |scope, path: &[&str], imports: &[String]| {
            main.call(&DescribeName { scope, path, imports }).unwrap_or_default()
        });
        let inferred = Inferred {
            domains: infer::domains(&declared, body, object_with, settings.samples.clone()),
            batch: declared.batch,
            reads,
            has_serialiser: signature.has_serialiser,
            seeks_coverage: definition.is_some_and(|it| is_users(&it.file)),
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
