//! JavaScript as a front end.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::declared::Declared;
use super::reducer::JavaScriptReducer;
use super::runtime::JavaScript;
use super::syntax::{FUNCTIONS, File, Space, Syntax};
use crate::graph::source::ReadGraph;
use crate::language::front_end::{Field, FrontEnd, Function, GraphMaker, Import};
use crate::model::error::{Error, Result};
use crate::model::language::Language;
use crate::model::reducer_report::{FieldUse, Origin};
use crate::model::report::Gap;
use crate::project::Files;

impl FrontEnd for JavaScript<'_> {
    fn language(&self) -> Language {
        Language::JavaScript
    }

    fn reads(&self, file: &Path) -> bool {
        Files::is_javascript(file)
    }

    fn verify_syntax(&self, file: &Path) -> Result<()> {
        self.parsed(file).map(drop)
    }

    /// Its parser reads on past a syntax error, which is then a gap.
    fn has_met_a_broken_file(&self) -> bool {
        false
    }

    fn fields(&self, files: &[PathBuf], mentioning: Option<&str>) -> (Vec<Field<'_>>, Vec<Gap>) {
        let (parsed, unread) = self.parse_all(files, mentioning);
        let fields = parsed.par_iter().flat_map_iter(|file| {
            let states = self.states_of_graphs(file);
            self.declared_in(file).into_iter().filter_map(move |declared| self.field(declared, &states))
        });
        (fields.collect(), parsed.iter().flat_map(|file| self.gaps(file)).chain(unread).collect())
    }

    fn function(&self, file: &Path, name: &str) -> Result<Function<'_>> {
        Ok(self.lone_function(self.exported(file, name)?, name, None))
    }

    fn functions_named(&self, files: &[PathBuf], name: &str) -> Vec<(PathBuf, Function<'_>)> {
        let parsed = self.parse_all(files, Some(name)).0;
        let declared = parsed.iter().filter_map(|file| file.root().declaration(name, Space::Value));
        let is_own_reducer = |it: &Syntax<'_>| {
            it.as_import(name).is_none() && self.project.definition(*it, Space::Value).parameters().len() == 2
        };
        declared.filter(is_own_reducer).map(|it| (it.file.path.clone(), self.lone_function(it, name, None))).collect()
    }

    fn import(&self, package: &str, name: &str, folder: &Path) -> Result<Option<Import<'_>>> {
        let path = self.project.locate(&folder.join("package.json"), package);
        let Some(entry) = path.and_then(|path| self.project.file(&path)) else { return Ok(None) };
        let exported = self.project.export(entry, name, Space::Value);
        let exported = exported.ok_or_else(|| Error(format!("`{package}` exports no `{name}`")))?;
        let location = self.place(self.project.definition(exported, Space::Value));
        let function =
            Function { location, origin: Origin::Library, ..self.lone_function(exported, name, Some(entry)) };
        Ok(Some(Import::Installed(function)))
    }

    /// Each graph is listed among the gaps of [`Self::fields`].
    fn read_graphs(&self, _: &[PathBuf]) -> Vec<Vec<ReadGraph<'_>>> {
        Vec::new()
    }

    fn graph_maker(&self) -> Option<&dyn GraphMaker> {
        None
    }
}

impl<'p> JavaScript<'p> {
    /// `package` is the entry point that it is to be imported from.
    fn lone_function(&'p self, function: Syntax<'p>, name: &str, package: Option<&'p File>) -> Function<'p> {
        let installed = package.map(|entry| (entry, name.into()));
        Function {
            name: name.into(),
            identity: Some(self.project.definition(function, Space::Value).id().to_string()),
            location: self.place(function),
            origin: Origin::Project,
            is_foreign: false,
            code: Arc::new(JavaScriptReducer { language: self, declared: Declared::alone(function), installed }),
        }
    }

    /// `states` are what the graphs of its file are given.
    fn field(&'p self, declared: Declared<'p>, states: &[Syntax<'p>]) -> Option<Field<'p>> {
        let ((schema, key), at) = (declared.field()?, declared.at?);
        let definition = self.project.definition(declared.reducer, Space::Value);
        let name = definition.text();
        let is_imported = definition.declaration(name, Space::Value).is_some_and(|it| it.as_import(name).is_some());
        let is_library = definition.file.is_installed() || is_imported;
        let is_inline = FUNCTIONS.contains(&declared.reducer.bare().kind());
        let reducer = Function {
            name: if is_inline { format!("reducer of {schema}.{key}") } else { declared.name().into() },
            identity: Some(definition.id().to_string()),
            location: self.place(if is_library { at } else { definition }),
            origin: if is_library { Origin::Library } else { Origin::Project },
            is_foreign: is_library,
            code: Arc::new(JavaScriptReducer { language: self, declared, installed: None }),
        };
        let spelling =
            [declared.types, declared.schemas, [declared.start, None]].map(|all| all.map(|it| it.map(Syntax::text)));
        Some(Field {
            usage: FieldUse { schema: schema.into(), key: key.into(), location: self.place(at) },
            file: at.file.path.clone(),
            reducer,
            batch: declared.batch == Some(true),
            // One spelling only means one type within a file.
            type_identity: format!("{:?}", (&at.file.path, spelling)),
            misfit: self.misfit(&declared, states),
        })
    }
}
