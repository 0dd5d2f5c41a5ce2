//! Turns what the user typed into the reducers to check.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::arguments::Context;
use crate::language::javascript::JavaScript;
use crate::language::python::Python;
use crate::model::error::{Error, Result};
use crate::model::suggestion::suggestion;
use crate::project::{Config, Files, Inventory, Wanted, project_root};
use crate::reducer::native::registry::Registry;

enum Target {
    /// A file or a folder.
    Path(PathBuf),
    InFile(PathBuf, String),
    Importable(String, String),
    Builtin(String),
    Name(String),
}

/// The targets of one command, with the configuration and the languages that serve them.
pub(super) struct Scope<'a> {
    context: &'a Context,
    pub config: Config,
    pub python: Python<'a>,
    javascript: JavaScript<'a>,
    base: PathBuf,
    /// Each with the source files in which to look for it.
    targets: Vec<(Target, Vec<PathBuf>)>,
}

impl Target {
    /// A relative path starts from `base`.
    fn parse(text: &str, base: &Path) -> Result<Self> {
        let existing =
            |path: &str| base.join(path).canonicalize().map_err(|error| Error::io("read", Path::new(path), &error));
        let looks_like_path = |text: &str| Files::is_source(text.as_ref()) || text.ends_with(".ipynb");
        let target = match text.rsplit_once(':') {
            _ if base.join(text).exists() => Target::Path(existing(text)?),
            Some(("builtin", name)) => Target::Builtin(name.into()),
            Some((file, name)) if looks_like_path(file) => Target::InFile(existing(file)?, name.into()),
            Some((module, name)) => Target::Importable(module.into(), name.into()),
            None if looks_like_path(text) || text.contains('/') => Target::Path(existing(text)?),
            None => Target::Name(text.into()),
        };
        match target.path() {
            Some(file) if !Files::is_source(file) && (file.is_file() || matches!(target, Target::InFile(..))) => {
                Err(Error(format!("{text} is not a source file that reducer-lab reads")))
            }
            _ => Ok(target),
        }
    }

    fn path(&self) -> Option<&Path> {
        match self {
            Target::Path(path) | Target::InFile(path, _) => Some(path),
            _ => None,
        }
    }
}

impl<'a> Scope<'a> {
    pub fn new(context: &'a Context, typed: &[String], base: &Path) -> Result<Self> {
        let mut targets = typed.iter().map(|text| Target::parse(text, base)).collect::<Result<Vec<_>>>()?;
        match context.own.names().next() {
            _ if !targets.is_empty() => {}
            Some(_) => targets.extend(context.own.names().map(|name| Target::Name(name.into()))),
            None => targets.push(Target::Path(base.into())),
        }
        let focus = targets.iter().find_map(Target::path).unwrap_or(base);
        let focus = if focus.is_file() { focus.parent().unwrap_or(base) } else { focus };
        let config = Config::nearest(focus)?;
        let folder = project_root(focus).unwrap_or(focus).to_owned();

        let mut roots = vec![base.into(), base.join("src"), folder.clone(), folder.join("src")];
        let mut walked = HashMap::new();
        let mut sources = |folder: &Path, depth| -> Vec<PathBuf> {
            let walk = || {
                let mut files = Files::under(folder, &config.excluded, depth);
                roots.extend(files.follow_manifests(&config.excluded));
                files.sources
            };
            walked.entry((folder.to_owned(), depth)).or_insert_with(walk).clone()
        };
        let with_files = |target: Target| {
            let files = match &target {
                Target::Builtin(_) => Vec::new(),
                Target::Name(name) if context.own.get(name).is_some() => Vec::new(),
                Target::Path(path) if path.is_file() => vec![path.clone()],
                Target::Path(folder) => sources(folder, None),
                // The fields that use a function say what it is given, and they may be anywhere in its project.
                Target::InFile(file, _) => {
                    let around = project_root(file).map(|root| sources(root, None));
                    let mut files = around.unwrap_or_else(|| sources(file.parent().unwrap_or(file), Some(1)));
                    files.extend((!files.contains(file)).then(|| file.clone()));
                    files
                }
                Target::Importable(..) | Target::Name(_) => sources(base, None),
            };
            (target, files)
        };
        let targets = targets.into_iter().map(with_files).collect();
        let python = Python::new(&context.workspace, context.shared.python.as_deref(), &folder, roots)?;
        Ok(Self {
            context,
            config,
            python,
            javascript: JavaScript::new(&context.workspace, &folder),
            base: base.into(),
            targets,
        })
    }

    /// The files that are to be checked whole.
    pub fn files(&self) -> Vec<PathBuf> {
        let whole = self.targets.iter().filter(|(target, _)| matches!(target, Target::Path(_)));
        let files: BTreeSet<&PathBuf> = whole.flat_map(|(_, files)| files).collect();
        files.into_iter().cloned().collect()
    }

    /// Everything that the targets mean, each reducer once.
    pub fn inventory(&'a self) -> Result<Inventory<'a>> {
        let mut inventory = Inventory::default();
        for (target, files) in &self.targets {
            inventory.absorb(self.resolve(target, files)?);
        }
        inventory.absorb(self.found(&self.files(), Wanted::All)?);
        let mut seen = HashSet::new();
        inventory.candidates.retain(|(it, _)| {
            seen.insert((
                it.about().target.clone(),
                it.about().location.clone(),
                it.about().fields.first().map(|it| it.location.line),
            ))
        });
        Ok(inventory)
    }

    fn found(&'a self, files: &[PathBuf], wanted: Wanted<'_>) -> Result<Inventory<'a>> {
        match wanted {
            Wanted::In(file, _) if Files::is_javascript(file) => self.javascript.inventory(files, wanted),
            Wanted::In(..) => self.python.inventory(files, wanted),
            _ => {
                let mut inventory = self.python.inventory(files, wanted)?;
                inventory.absorb(self.javascript.inventory(files, wanted)?);
                Ok(inventory)
            }
        }
    }

    fn resolve(&'a self, target: &Target, files: &[PathBuf]) -> Result<Inventory<'a>> {
        let Context { own, builtin, .. } = self.context;
        let registered = |registry: &'a Registry, name: &str| {
            registry
                .get(name)
                .map(|entry| Inventory { candidates: vec![(Box::new(&**entry), true)], ..Inventory::default() })
        };
        match target {
            Target::Path(file) if file.is_file() && !Files::is_javascript(file) => {
                self.python.verify_syntax(file).map(|()| Inventory::default())
            }
            Target::Path(_) => Ok(Inventory::default()),
            Target::InFile(file, name) => self.found(files, Wanted::In(file, name)),
            Target::Importable(module, name) => match self.javascript.importable(module, name, &self.base) {
                Some(found) => found,
                None if module.contains(['/', '@', '-']) => {
                    Err(Error(format!("there is no file or installed package `{module}`")))
                }
                None => self.python.importable(module, name, files),
            },
            Target::Builtin(name) => registered(builtin, name).ok_or_else(|| {
                Error(format!("there is no built-in reducer named `{name}`.{}", suggestion(name, builtin.names())))
            }),
            Target::Name(name) => {
                let in_project = Some(self.found(files, Wanted::Named(name))?).filter(|found| !found.is_empty());
                if let Some(found) = registered(own, name).or(in_project) {
                    return Ok(found);
                }
                // A library's reducer that the project uses answers to its name too.
                let mut all = self.found(files, Wanted::All)?;
                let known = all
                    .candidates
                    .iter()
                    .map(|(it, _)| it.about().name.as_str())
                    .chain(own.names())
                    .chain(builtin.names());
                let unknown =
                    Error(format!("there is no reducer, file or folder named `{name}`.{}", suggestion(name, known)));
                all.candidates.retain(|(it, _)| it.about().name == *name);
                let candidates: Vec<_> = all.candidates.into_iter().map(|(it, _)| (it, true)).collect();
                let used = (!candidates.is_empty()).then(|| Inventory { candidates, ..Inventory::default() });
                used.or_else(|| registered(builtin, name)).ok_or(unknown)
            }
        }
    }

    /// Checks the configuration's names against its whole project, whatever part of it is being checked.
    pub fn verify_config(&'a self, inventory: &Inventory<'_>) -> Result<()> {
        let Some(folder) = self.config.path.as_deref().and_then(Path::parent).filter(|_| self.config.has_names())
        else {
            return Ok(());
        };
        let files = Files::under(folder, &self.config.excluded, None).sources;
        let whole = self.found(&files, Wanted::All)?;
        let all = || whole.candidates.iter().chain(&inventory.candidates).map(|(it, _)| it.about());
        let registered = self.context.own.names().chain(self.context.builtin.names()).map(String::from);
        let mut reducers: Vec<String> = all().map(|about| about.name.clone()).chain(registered).collect();
        for name in self.config.reducer_names() {
            let is_unused_function = !reducers.contains(name) && !self.found(&files, Wanted::Named(name))?.is_empty();
            reducers.extend(is_unused_function.then(|| name.clone()));
        }
        let fields = all().flat_map(|about| &about.fields).flat_map(|it| [it.key.clone(), it.qualified_name()]);
        let findings = whole.findings.iter().chain(&inventory.findings);
        let others: Vec<String> = findings
            .flat_map(|it| it.fields.iter().chain([&it.subject]))
            .cloned()
            .chain(self.python.graph_names(&files))
            .collect();
        self.config.verify_names(&reducers, &fields.collect::<Vec<_>>(), &others)
    }
}
