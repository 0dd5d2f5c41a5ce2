//! Turns what the user typed into the reducers and the files to check.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::context::{Context, Languages};
use crate::graph::coverage::Coverage;
use crate::graph::facts::Facts;
use crate::language::front_end::Import;
use crate::language::inventory::{Candidate, Inventory, Wanted};
use crate::model::error::{Error, Result};
use crate::model::finding::Finding;
use crate::model::reducer_report::FieldUse;
use crate::model::suggestion::suggestion;
use crate::project::{Config, Files, project_root};
use crate::reducer::native::Registry;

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
    pub context: &'a Context<'a>,
    pub config: Config,
    pub languages: Languages<'a>,
    /// The files that are to be checked whole, sorted.
    pub files: Vec<PathBuf>,
    /// The graphs that a `langgraph.json` names, each with its file.
    pub served: Vec<(PathBuf, String)>,
    pub bad_manifests: Vec<(PathBuf, String)>,
    /// The top of the project.
    pub folder: PathBuf,
    base: PathBuf,
    /// Each with the source files in which to look for it.
    targets: Vec<(Target, Vec<PathBuf>)>,
}

/// Walks each folder once, and notes the folders that its manifests say imports start from.
struct Walker<'a> {
    config: &'a Config,
    walked: HashMap<(PathBuf, Option<usize>), Vec<PathBuf>>,
    roots: Vec<PathBuf>,
    served: Vec<(PathBuf, String)>,
    bad_manifests: Vec<(PathBuf, String)>,
}

pub(super) fn existing(path: impl AsRef<Path>, base: &Path) -> Result<PathBuf> {
    base.join(&path).canonicalize().map_err(|error| Error::io("read", path.as_ref(), &error))
}

impl Target {
    /// A relative path starts from `base`.
    fn parse(text: &str, base: &Path) -> Result<Self> {
        let looks_like_path = |text: &str| Files::is_source(text.as_ref()) || text.ends_with(".ipynb");
        let target = match text.rsplit_once(':') {
            _ if base.join(text).exists() => Target::Path(existing(text, base)?),
            Some(("builtin", name)) => Target::Builtin(name.into()),
            Some((file, name)) if looks_like_path(file) => Target::InFile(existing(file, base)?, name.into()),
            Some((module, name)) => Target::Importable(module.into(), name.into()),
            None if looks_like_path(text) || text.contains('/') => Target::Path(existing(text, base)?),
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

impl Walker<'_> {
    fn sources(&mut self, folder: &Path, depth: Option<usize>) -> Vec<PathBuf> {
        let walk = || {
            let mut files = Files::under(folder, &self.config.excluded, depth);
            self.roots.extend(files.follow_manifests(&self.config.excluded));
            self.served.append(&mut files.served);
            self.bad_manifests.append(&mut files.bad_manifests);
            files.sources
        };
        self.walked.entry((folder.into(), depth)).or_insert_with(walk).clone()
    }

    fn files_for(&mut self, target: &Target, base: &Path, own: &Registry) -> Vec<PathBuf> {
        match target {
            Target::Builtin(_) => Vec::new(),
            Target::Name(name) if own.get(name).is_some() => Vec::new(),
            Target::Importable(..) | Target::Name(_) => self.sources(base, None),
            Target::Path(path) if path.is_file() => vec![path.clone()],
            Target::Path(folder) => self.sources(folder, None),
            // The fields that use a function say what it is given, and they may be anywhere in its project.
            Target::InFile(file, _) => {
                let mut files = match project_root(file) {
                    Some(root) => self.sources(root, None),
                    None => self.sources(file.parent().unwrap_or(file), Some(1)),
                };
                if !files.contains(file) {
                    files.push(file.clone());
                }
                files
            }
        }
    }
}

impl<'a> Scope<'a> {
    pub fn new(context: &'a Context<'a>, typed: &[String], base: &Path) -> Result<Self> {
        let mut targets = typed.iter().map(|text| Target::parse(text, base)).collect::<Result<Vec<_>>>()?;
        if targets.is_empty() {
            targets.extend(context.own.names().map(|name| Target::Name(name.into())));
        }
        if targets.is_empty() {
            targets.push(Target::Path(base.into()));
        }
        let focus = targets.iter().find_map(Target::path).unwrap_or(base);
        let focus = if focus.is_file() { focus.parent().unwrap_or(base) } else { focus };
        let config = Config::nearest(focus)?;
        let folder = project_root(focus).unwrap_or(focus).to_owned();

        let roots = vec![base.into(), base.join("src"), folder.clone(), folder.join("src")];
        let mut walker =
            Walker { config: &config, walked: HashMap::new(), roots, served: Vec::new(), bad_manifests: Vec::new() };
        let lists: Vec<_> = targets.iter().map(|target| walker.files_for(target, base, &context.own)).collect();
        let targets: Vec<_> = targets.into_iter().zip(lists).collect();
        let whole = targets.iter().filter(|(target, _)| matches!(target, Target::Path(_)));
        let files = BTreeSet::from_iter(whole.flat_map(|(_, files)| files)).into_iter().cloned().collect();
        let Walker { roots, served, bad_manifests, .. } = walker;
        let languages = Languages::new(context, &folder, roots)?;
        Ok(Self { context, config, languages, files, served, bad_manifests, folder, base: base.into(), targets })
    }

    /// Whether one of the folders to be checked is `path`, or has it inside.
    pub fn encloses(&self, path: &Path) -> bool {
        self.targets.iter().any(|(target, _)| matches!(target, Target::Path(folder) if path.starts_with(folder)))
    }

    /// Whether `file` is a test, and only in scope because a folder around the tests is.
    pub fn is_unnamed_test(&self, file: &Path) -> bool {
        let mut around = self.targets.iter().filter_map(|(target, _)| file.strip_prefix(target.path()?).ok());
        around.all(Files::is_test)
    }

    /// Everything that the targets mean, each reducer once.
    pub fn inventory(&self) -> Result<Inventory<'_>> {
        let mut inventory = Inventory::default();
        for (target, files) in &self.targets {
            inventory.absorb(self.resolve(target, files)?);
        }
        inventory.absorb(self.found(&self.files, Wanted::All)?);
        Ok(inventory)
    }

    fn found(&self, files: &[PathBuf], wanted: Wanted<'_>) -> Result<Inventory<'_>> {
        let mut inventory = Inventory::default();
        for front_end in self.languages.all() {
            if !matches!(wanted, Wanted::In(file, _) if !front_end.reads(file)) {
                inventory.absorb(Inventory::take(front_end, &self.context.workspace, files, wanted)?);
            }
        }
        Ok(inventory)
    }

    fn resolve(&self, target: &Target, files: &[PathBuf]) -> Result<Inventory<'_>> {
        let builtin = &self.context.builtin;
        match target {
            Target::Path(path) => {
                if path.is_file()
                    && let Some(front_end) = self.languages.of(path)
                {
                    front_end.verify_syntax(path)?;
                }
                Ok(Inventory::default())
            }
            Target::InFile(file, name) => self.found(files, Wanted::In(file, name)),
            Target::Importable(module, name) => self.import(module, name, files),
            Target::Builtin(name) => registered(builtin, name).ok_or_else(|| {
                Error(format!("there is no built-in reducer named `{name}`.{}", suggestion(name, builtin.names())))
            }),
            Target::Name(name) => self.named(name, files),
        }
    }

    fn import(&self, module: &str, name: &str, files: &[PathBuf]) -> Result<Inventory<'_>> {
        // Python comes last, since asking it takes a worker.
        for front_end in self.languages.all().into_iter().rev() {
            match front_end.import(module, name, &self.base)? {
                Some(Import::Source(file)) => {
                    let files = BTreeSet::from_iter(files.iter().chain([&file]).cloned());
                    return self.found(&Vec::from_iter(files), Wanted::In(&file, name));
                }
                Some(Import::Installed(function)) => {
                    return Ok(Inventory::of(Candidate::alone(
                        function,
                        front_end.language(),
                        format!("{module}:{name}"),
                    )));
                }
                None => {}
            }
        }
        Err(Error(format!("there is no module `{module}` in the project or among its installed packages")))
    }

    /// A name means the host program's reducer, the project's, a library's that the project uses, or a built-in.
    fn named(&self, name: &str, files: &[PathBuf]) -> Result<Inventory<'_>> {
        let Context { own, builtin, .. } = self.context;
        if let Some(found) = registered(own, name) {
            return Ok(found);
        }
        let in_project = self.found(files, Wanted::Named(name))?;
        if !in_project.is_empty() {
            return Ok(in_project);
        }
        let all = self.found(files, Wanted::All)?.candidates;
        let (used, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.about.name == name);
        if !used.is_empty() {
            let candidates = used.into_iter().map(|it| Candidate { is_named: true, ..it }).collect();
            return Ok(Inventory { candidates, ..Inventory::default() });
        }
        registered(builtin, name).ok_or_else(|| {
            let known = others.iter().map(|it| it.about.name.as_str()).chain(own.names()).chain(builtin.names());
            Error(format!("there is no reducer, file or folder named `{name}`.{}", suggestion(name, known)))
        })
    }

    /// Checks the configuration's names against its whole project, whatever part of it is being checked.
    /// Some names only show in the graphs that were `seen`, or in what was `found` there.
    pub fn verify_config(&self, inventory: &Inventory<'_>, seen: &[Coverage], found: &[Finding]) -> Result<()> {
        let Some(folder) = self.config.path.as_deref().and_then(Path::parent) else { return Ok(()) };
        if !self.config.has_names() {
            return Ok(());
        }
        let files = Files::under(folder, &self.config.excluded, None).sources;
        let whole = self.found(&files, Wanted::All)?;
        let all = || whole.candidates.iter().chain(&inventory.candidates).map(|it| &it.about);
        let registered = self.context.own.names().chain(self.context.builtin.names()).map(String::from);
        let mut reducers: Vec<String> = all().map(|about| about.name.clone()).chain(registered).collect();
        for name in self.config.reducer_names() {
            // It may be a function that no field uses.
            if !reducers.contains(name) && !self.found(&files, Wanted::Named(name))?.is_empty() {
                reducers.push(name.clone());
            }
        }
        let fields = all().flat_map(|about| &about.fields).flat_map(FieldUse::names);
        let findings = whole.findings.iter().chain(&inventory.findings);
        let mut others: Vec<String> = findings.flat_map(|it| it.fields.iter().chain([&it.subject])).cloned().collect();
        for graph in self.languages.all().into_iter().flat_map(|it| it.read_graphs(&files)).flatten() {
            others.extend(names_in(&graph.facts).cloned());
        }
        others.extend(seen.iter().flat_map(|it| names_in(&it.facts)).cloned());
        others.extend(found.iter().map(|it| it.subject.clone()));
        self.config.verify_names(&reducers, &fields.collect::<Vec<_>>(), &others)
    }
}

fn registered<'a>(registry: &'a Registry, name: &str) -> Option<Inventory<'a>> {
    registry.get(name).map(|entry| Inventory::of(Candidate::registered(&**entry)))
}

/// All that a finding about the graph may have as its subject.
fn names_in(facts: &Facts) -> impl Iterator<Item = &String> {
    let written = facts.nodes.iter().flat_map(|node| &node.writes).map(|write| &write.key);
    facts.topology.vertices.iter().map(|vertex| &vertex.name).chain(facts.channels.keys()).chain(written)
}
