//! Connects the import statements of a slice to the project's modules that they mean.

use std::path::Path;

use ruff_python_ast::{Alias, Stmt, StmtImportFrom};

use super::bindings::{MODULE, STAR};
use super::module::Module;
use super::names::package_of;
use super::program::{Link, spelled_source};
use super::slice::Slicer;
use super::uses::{Purpose, Use};

impl<'p> Slicer<'p> {
    /// If the import is of a project module, connects it and queues the part of it that `rest` goes on to use.
    pub(super) fn link(
        &mut self,
        from: &'p Module,
        import: &'p Stmt,
        alias: &'p Alias,
        rest: &[&'p str],
        purpose: Purpose,
    ) -> Link {
        match import {
            Stmt::ImportFrom(import) => self.link_member(from, import, alias, rest, purpose),
            _ => self.link_module(from, alias, rest, purpose),
        }
    }

    /// `import a.b`, which also makes each package on the way reachable.
    fn link_module(&mut self, from: &'p Module, alias: &'p Alias, rest: &[&'p str], purpose: Purpose) -> Link {
        let spelled = alias.name.as_str();
        let Some(file) = self.project.locate(from, 0, spelled, None) else { return Link::Nothing };
        for (levels, (end, _)) in (1..).zip(spelled.rmatch_indices('.')) {
            self.connect(from, &spelled[..end], &package_of(&file, levels));
        }
        if let Some(target) = self.connect(from, spelled, &file) {
            // Without `as`, a use spells the module's whole name again.
            let repeated = if alias.asname.is_some() { 0 } else { spelled.matches('.').count() };
            self.descend(from, spelled, target, rest.get(repeated..).unwrap_or_default(), purpose);
        }
        Link::Module
    }

    /// `from a import b`, where `b` may turn out to be a module.
    fn link_member(
        &mut self,
        from: &'p Module,
        import: &'p StmtImportFrom,
        alias: &'p Alias,
        rest: &[&'p str],
        purpose: Purpose,
    ) -> Link {
        let source = import.module.as_deref().unwrap_or_default();
        let member = Some(alias.name.as_str()).filter(|name| *name != STAR);
        let Some(file) = self.project.locate(from, import.level, source, member) else { return Link::Nothing };
        let spelled = spelled_source(import);
        let Some(target) = self.connect(from, &spelled, &file) else { return Link::Module };
        let path: Vec<&str> = member.into_iter().chain(rest.iter().copied()).collect();
        self.descend(from, &spelled, target, &path, purpose);
        let index = self.index(from);
        let is_submodule = self.plan(index).links.contains_key(&format!("{spelled}:{}", alias.name));
        if is_submodule { Link::Module } else { Link::Member }
    }

    /// Connects the submodules that `path` goes through, and queues the name that it ends at.
    fn descend(&mut self, from: &'p Module, spelled: &str, target: &'p Module, path: &[&'p str], purpose: Purpose) {
        let Some((&member, rest)) = path.split_first() else { return };
        let is_own = !std::ptr::eq(from, target)
            && target.bindings.all(member).iter().any(|it| it.scope == MODULE && it.gives_value());
        match self.project.submodule(target, member) {
            Some(file) if !is_own => {
                let spelled = format!("{spelled}:{member}");
                if let Some(submodule) = self.connect(from, &spelled, &file) {
                    self.descend(from, &spelled, submodule, rest, purpose);
                }
            }
            _ => self.want(target, Use { path: path.to_vec(), offset: target.end(), deferred: true, purpose }),
        }
    }

    fn connect(&mut self, from: &'p Module, spelled: &str, file: &Path) -> Option<&'p Module> {
        let from = self.index(from);
        let target = match self.project.module(file) {
            Ok(module) => module,
            Err((line, problem)) => self.stand_in(file, *line, problem)?,
        };
        let index = self.index(target);
        self.plan(from).links.insert(spelled.into(), index);
        Some(target)
    }

    /// A module in the place of an unreadable one, which raises when anything is asked of it.
    fn stand_in(&mut self, file: &Path, line: u32, problem: &str) -> Option<&'p Module> {
        let complaint = format!("line {line} of {}: {problem}", file.file_name().unwrap_or_default().display());
        let text = format!("def __getattr__(name):\n    raise ImportError({complaint:?})\n");
        let module = self.project.synthetic(&format!("<{}>", file.display()), &text).ok()?;
        self.name(module, "__getattr__", module.end());
        Some(module)
    }
}
