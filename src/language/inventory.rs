//! Selects the reducers that the user asked for, and groups the fields that one check serves.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::front_end::{Code, Field, FrontEnd, Function};
use crate::model::error::Result;
use crate::model::finding::Finding;
use crate::model::language::Language;
use crate::model::reducer_report::ReducerReport;
use crate::model::report::Gap;
use crate::project::Workspace;
use crate::reducer::declaration::{Declaration, Installed, Misfit};
use crate::reducer::generate::Start;
use crate::reducer::native::registry::Entry;
use crate::reducer::rules::judge_declaration;

/// Which reducers the user asked for.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    All,
    /// The project's own reducers of this name, or else the reducers of fields of this name.
    Named(&'a str),
    /// What this name means in this file.
    In(&'a Path, &'a str),
}

/// One reducer on one type, ready to be checked.
pub(crate) struct Candidate<'a> {
    pub about: ReducerReport,
    pub language: Language,
    pub code: Arc<dyn Code + 'a>,
    pub fields: Vec<Field<'a>>,
    pub is_foreign: bool,
    /// The user asked for it by name.
    pub is_named: bool,
    /// What its channel starts with in a built graph.
    pub start: Option<Start>,
}

#[derive(Default)]
pub(crate) struct Inventory<'a> {
    pub candidates: Vec<Candidate<'a>>,
    /// About the fields whose reducer is surely not installed.
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
}

impl<'a> Candidate<'a> {
    /// A function that was named, and that no field is known to use.
    pub fn alone(function: Function<'a>, language: Language, target: String) -> Self {
        let Function { name, location, origin, is_foreign, code, .. } = function;
        let about = ReducerReport { name, location, origin, target, ..ReducerReport::default() };
        Self { about, language, code, fields: Vec::new(), is_foreign, is_named: true, start: None }
    }

    pub fn registered(entry: &'a dyn Entry) -> Self {
        let about = entry.about().clone();
        Self {
            about,
            language: Language::Rust,
            code: Arc::new(entry),
            fields: Vec::new(),
            is_foreign: false,
            is_named: true,
            start: None,
        }
    }
}

impl Field<'_> {
    fn target(&self, workspace: &Workspace) -> String {
        format!("{}:{}", workspace.relative(&self.file), self.usage.qualified_name())
    }

    fn is_called(&self, name: &str) -> bool {
        self.usage.key == name || self.usage.qualified_name() == name
    }

    fn uses(&self, function: &Function<'_>) -> bool {
        function.identity.is_some() && self.reducer.identity == function.identity
    }

    /// What the rules about declarations make of it, given what becomes of its channel.
    pub fn judge(&self, channel: Installed<'_>, language: Language, workspace: &Workspace) -> Vec<Finding> {
        let declaration = Declaration { field: &self.usage, language, reducer: &self.reducer.name, channel };
        let mut findings = judge_declaration(&declaration);
        for finding in &mut findings {
            finding.target = self.target(workspace);
            finding.reproduction = self.reducer.code.reproduce_channel(&declaration.channel);
        }
        findings
    }
}

impl<'a> Inventory<'a> {
    pub fn of(candidate: Candidate<'a>) -> Self {
        Self { candidates: vec![candidate], ..Self::default() }
    }

    /// What `front_end` has in `files` that is `wanted`.
    pub fn take(
        front_end: &'a dyn FrontEnd,
        workspace: &Workspace,
        files: &[PathBuf],
        wanted: Wanted<'_>,
    ) -> Result<Self> {
        let mut inventory = Self::default();
        let (name, selection) = match wanted {
            Wanted::All => {
                let (fields, gaps) = front_end.fields(files, None);
                inventory.gaps = gaps;
                (None, Selection { fields, functions: Vec::new() })
            }
            Wanted::Named(name) => (Some(name), select_named(front_end, files, name)),
            Wanted::In(file, name) => (Some(name), select_in(front_end, files, file, name)?),
        };
        for (file, function) in selection.functions {
            let target = format!("{}:{}", workspace.relative(&file), function.name);
            inventory.candidates.push(Candidate::alone(function, front_end.language(), target));
        }
        inventory.group(selection.fields, front_end.language(), workspace, name.is_some());
        Ok(inventory)
    }

    /// Adds one candidate for each reducer and type, and a finding for each reducer that is lost.
    pub(super) fn group(&mut self, fields: Vec<Field<'a>>, language: Language, workspace: &Workspace, is_named: bool) {
        let mut positions = HashMap::new();
        for field in fields {
            if let Some(misfit) = &field.misfit {
                self.findings.extend(field.judge(Installed::No(misfit), language, workspace));
                continue;
            }
            let key = (field.reducer.identity.clone(), field.batch, field.type_identity.clone());
            let position = *positions.entry(key).or_insert(self.candidates.len());
            if position == self.candidates.len() {
                let mut candidate = Candidate::alone(field.reducer.clone(), language, field.target(workspace));
                candidate.about.batch = field.batch;
                self.candidates.push(Candidate { is_named, ..candidate });
            }
            self.candidates[position].about.fields.push(field.usage.clone());
            self.candidates[position].fields.push(field);
        }
    }

    /// Adds `other`, less the candidates that are here already.
    pub fn absorb(&mut self, other: Self) {
        let identity = |it: &Candidate<'_>| {
            (it.about.target.clone(), it.about.location.clone(), it.about.fields.first().map(|it| it.location.line))
        };
        let mut known: HashSet<_> = self.candidates.iter().map(identity).collect();
        for candidate in other.candidates {
            if known.insert(identity(&candidate)) {
                self.candidates.push(candidate);
            }
        }
        self.findings.extend(other.findings);
        self.gaps.extend(other.gaps);
    }

    pub fn is_empty(&self) -> bool {
        self.candidates.is_empty() && self.findings.is_empty()
    }
}

struct Selection<'a> {
    fields: Vec<Field<'a>>,
    /// Those that none of the fields uses, each with its file.
    functions: Vec<(PathBuf, Function<'a>)>,
}

/// A file that mentions a dotted name has its last part.
fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

fn select_named<'a>(front_end: &'a dyn FrontEnd, files: &[PathBuf], name: &str) -> Selection<'a> {
    let (mut fields, _) = front_end.fields(files, Some(last_part(name)));
    let has_that_reducer = |field: &Field<'_>| !field.reducer.is_foreign && field.reducer.name == name;
    if fields.iter().any(has_that_reducer) {
        fields.retain(has_that_reducer);
    } else {
        fields.retain(|field| field.is_called(name));
    }
    let mut functions = front_end.functions_named(files, name);
    functions.retain(|(_, function)| !fields.iter().any(|field| field.uses(function)));
    Selection { fields, functions }
}

fn select_in<'a>(front_end: &'a dyn FrontEnd, files: &[PathBuf], file: &Path, name: &str) -> Result<Selection<'a>> {
    front_end.verify_syntax(file)?;
    let function = front_end.function(file, name);
    let uses_it = |field: &Field<'_>| function.as_ref().is_ok_and(|function| field.uses(function));
    let (mut fields, _) = front_end.fields(files, Some(last_part(name)));
    fields.retain(|field| {
        uses_it(field) || (field.file == file && (field.reducer.name == name || field.is_called(name)))
    });
    // A function that every field hides from LangGraph can still be checked by itself.
    let hides_it = |field: &Field<'_>| uses_it(field) && matches!(field.misfit, Some(Misfit::Hidden(_)));
    let functions = if fields.iter().all(hides_it) { vec![(file.into(), function?)] } else { Vec::new() };
    Ok(Selection { fields, functions })
}
