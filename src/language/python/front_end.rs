//! Python as a front end.

use std::path::{Path, PathBuf};

use super::dialect::PythonDialect;
use super::requests::Locate;
use super::runtime::Python;
use super::source::{Symbol, positional};
use crate::graph::source::ReadGraph;
use crate::language::front_end::{Field, FrontEnd, Function, GraphMaker, Import};
use crate::language::host::{Dialect, Fault, Role};
use crate::model::error::{Error, Result};
use crate::model::language::Language;
use crate::model::report::Gap;
use crate::project::Files;

impl FrontEnd for Python<'_> {
    fn language(&self) -> Language {
        Language::Python
    }

    fn reads(&self, file: &Path) -> bool {
        Files::is_python(file)
    }

    fn verify_syntax(&self, file: &Path) -> Result<()> {
        self.parsed(file).map(drop)
    }

    fn has_met_a_broken_file(&self) -> bool {
        self.project.has_met_a_broken_file()
    }

    fn fields(&self, files: &[PathBuf], mentioning: Option<&str>) -> (Vec<Field<'_>>, Vec<Gap>) {
        let (modules, gaps) = self.modules(files, mentioning);
        (self.state_fields(&modules).into_iter().filter_map(|field| self.field(field)).collect(), gaps)
    }

    fn function(&self, file: &Path, name: &str) -> Result<Function<'_>> {
        self.function_in(file, name)?;
        Ok(self.lone_function(self.parsed(file)?, name))
    }

    fn functions_named(&self, files: &[PathBuf], name: &str) -> Vec<(PathBuf, Function<'_>)> {
        let mut modules = self.modules(files, Some(name)).0;
        modules.retain(|&module| match self.project.resolve_path(module, module.end(), &[name]) {
            Symbol::Function(it) => std::ptr::eq(it.module, module) && positional(&it.parameters) == 2,
            _ => false,
        });
        modules.into_iter().map(|module| (module.path.clone(), self.lone_function(module, name))).collect()
    }

    /// From the project if it is there, and from the environment otherwise.
    fn import(&self, module: &str, name: &str, _: &Path) -> Result<Option<Import<'_>>> {
        if module.contains(['/', '@', '-']) {
            return Ok(None);
        }
        if let Some(file) = self.project.find(module) {
            return Ok(Some(Import::Source(file)));
        }
        let file = match self.workers.remote(Role::Main).call(&Locate { module }) {
            Ok(Some(file)) => file,
            Err(Fault::Unavailable(error)) => {
                return Err(Error(format!("{error}. {}", PythonDialect(self.workspace).how_to_start())));
            }
            _ => return Ok(None),
        };
        if Files::is_python(&file) {
            if self.project.can_slice(module) {
                return Ok(Some(Import::Source(file)));
            }
            self.function_in(&file, name)?;
        }
        let (target, root) = (format!("{module}:{name}"), name.split('.').next().unwrap_or_default());
        let importer = self.project.synthetic(&target, &format!("from {module} import {root}\n"));
        let importer = importer.map_err(|_| Error(format!("`{target}` is not a module and a name")))?;
        Ok(Some(Import::Installed(self.lone_function(importer, name))))
    }

    fn read_graphs(&self, files: &[PathBuf]) -> Vec<Vec<ReadGraph<'_>>> {
        self.graphs_in(files)
    }

    fn graph_maker(&self) -> Option<&dyn GraphMaker> {
        Some(self)
    }
}
