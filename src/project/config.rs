//! `reducer-lab.toml`, or `[tool.reducer-lab]` in `pyproject.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::exclusions::Exclusions;
use super::sources::{Limit, in_toml, read_text};
use crate::model::error::{Error, Result};
use crate::model::finding::{Allowed, Finding};
use crate::model::law::Law;
use crate::model::reducer_report::{FieldUse, ReducerReport};
use crate::model::report::Report;
use crate::model::rule::Rule;
use crate::model::suggestion::suggestion;
use crate::model::value::Value;
use crate::reducer::generate::Start;

const USUAL_MIN_COVERAGE: f64 = 0.5;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Config {
    exclude: Vec<String>,
    require: Vec<Law>,
    /// About a graph's whole state.
    invariants: Vec<Reference>,
    reducers: BTreeMap<String, Settings>,
    fields: BTreeMap<String, Settings>,
    allow: Vec<Allowance>,
    pub run: RunNodes,
    /// The share of a graph's nodes that must be checked for it to get a verdict.
    min_coverage: Option<f64>,
    pub graphs: BTreeMap<String, GraphSettings>,
    /// The file that this came from, if there is one.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    #[serde(skip)]
    pub excluded: Exclusions,
}

/// When `check` builds graphs and runs their nodes.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RunNodes {
    /// Where the kernel enforces the guard
    #[default]
    Auto,
    /// Also where only the worker's own hooks do
    Always,
    /// Graphs are only read from source
    Never,
}

/// How to make one graph, and what to run it on.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GraphSettings {
    pub target: Reference,
    #[serde(default)]
    pub inputs: Vec<Value>,
    pub context: Option<Value>,
    pub config: Option<Value>,
}

/// What the user asks of one reducer or field.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub require: Vec<Law>,
    pub invariants: Vec<Reference>,
    pub samples: Vec<Value>,
    pub batch: bool,
    /// What the built graph's channel starts with.
    #[serde(skip)]
    pub start: Option<Start>,
}

/// A function of the user's, as `file:name`.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Reference {
    pub file: PathBuf,
    pub name: String,
    /// What reports call it: its name, or all of `file:name` if an earlier one from another file has that name.
    pub label: String,
}

/// An invariant that a running graph must keep.
#[derive(Clone)]
pub(crate) struct GraphInvariant {
    pub function: Reference,
    /// Missing if it is about the whole state.
    pub key: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Allowance {
    rule: Rule,
    subject: String,
    file: Option<String>,
    reason: String,
}

#[derive(Deserialize)]
struct PyProject {
    tool: Option<Tools>,
}

#[derive(Deserialize)]
struct Tools {
    #[serde(rename = "reducer-lab", alias = "reducer_lab")]
    ours: Option<Config>,
}

impl TryFrom<String> for Reference {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (file, name) = text.rsplit_once(':').ok_or(format!("`{text}` should be written as `file.py:function`"))?;
        Ok(Self { file: file.into(), name: name.into(), label: name.into() })
    }
}

impl Config {
    /// The nearest configuration from `start` outwards, within its repository.
    pub fn nearest(start: &Path) -> Result<Self> {
        for folder in start.ancestors() {
            for name in ["reducer-lab.toml", "pyproject.toml"] {
                if let Some(config) = Self::read(&folder.join(name))? {
                    return Ok(config);
                }
            }
            if folder.join(".git").exists() {
                break;
            }
        }
        Ok(Self::default())
    }

    fn read(path: &Path) -> Result<Option<Self>> {
        let is_shared = path.ends_with("pyproject.toml");
        if !path.is_file() {
            return Ok(None);
        }
        let text = read_text(path, Limit::Settings)?;
        if is_shared && !text.contains("reducer-lab") && !text.contains("reducer_lab") {
            return Ok(None);
        }
        let parsed = if is_shared {
            toml::from_str::<PyProject>(&text).map(|it| it.tool?.ours)
        } else {
            toml::from_str(&text).map(Some)
        };
        parsed.map_err(|error| in_toml(path, &text, &error))?.map(|config: Self| config.placed_at(path)).transpose()
    }

    /// Makes its paths relative to the file that it came from.
    fn placed_at(mut self, path: &Path) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        let complaint = |problem: String| Error(format!("{}: {problem}", path.display()));
        self.excluded =
            Exclusions::new(folder, &self.exclude).map_err(|error| complaint(format!("in `exclude`: {error}")))?;
        let settings = self.reducers.values_mut().chain(self.fields.values_mut());
        let mut files_by_name = BTreeMap::new();
        for reference in settings.flat_map(|it| &mut it.invariants).chain(&mut self.invariants) {
            let missing =
                |error| complaint(format!("cannot read the invariant's file {}: {error}", reference.file.display()));
            let file = folder.join(&reference.file).canonicalize().map_err(missing)?;
            if *files_by_name.entry(reference.name.clone()).or_insert(file.clone()) != file {
                reference.label = format!("{}:{}", reference.file.display(), reference.name);
            }
            reference.file = file;
        }
        for (name, GraphSettings { target, .. }) in &mut self.graphs {
            let missing =
                |error| complaint(format!("cannot read {}, the target of `{name}`: {error}", target.file.display()));
            target.file = folder.join(&target.file).canonicalize().map_err(missing)?;
        }
        if !(0.0..=1.0).contains(&self.min_coverage()) {
            return Err(complaint("`min-coverage` must be a share from 0 to 1".into()));
        }
        if let Some(allowance) = self.allow.iter().find(|it| it.reason.trim().is_empty()) {
            return Err(complaint(format!("allowing {} for `{}` needs a reason", allowance.rule, allowance.subject)));
        }
        Ok(Self { path: Some(path.into()), ..self })
    }

    pub fn min_coverage(&self) -> f64 {
        self.min_coverage.unwrap_or(USUAL_MIN_COVERAGE)
    }

    pub fn has_names(&self) -> bool {
        self.reducers.len() + self.fields.len() + self.allow.len() > 0
    }

    pub fn reducer_names(&self) -> impl Iterator<Item = &String> {
        self.reducers.keys().chain(self.allow.iter().map(|it| &it.subject))
    }

    /// Refuses a name that matches nothing, since a setting that never applies is a hollow promise.
    pub fn verify_names(&self, reducers: &[String], fields: &[String], others: &[String]) -> Result<()> {
        let subjects = [reducers, fields, others].concat();
        let named = (self.reducers.keys().map(|name| ("reducer", name, reducers)))
            .chain(self.fields.keys().map(|name| ("field", name, fields)))
            .chain(self.allow.iter().map(|it| ("reducer, field or node", &it.subject, &subjects[..])));
        match named.into_iter().find(|(_, name, known)| !known.contains(name)) {
            Some((kind, name, known)) => {
                let path = self.path.as_deref().unwrap_or(Path::new("")).display();
                Err(Error(format!("{path}: there is no {kind} named `{name}`.{}", suggestion(name, known))))
            }
            None => Ok(()),
        }
    }

    /// All that applies to a reducer, through its name or any of its fields.
    pub fn settings(&self, about: &ReducerReport) -> Settings {
        let field_names = about.fields.iter().flat_map(FieldUse::names);
        let applying =
            self.reducers.get(&about.name).into_iter().chain(field_names.filter_map(|name| self.fields.get(&name)));
        let mut all = Settings { require: self.require.clone(), ..Settings::default() };
        for one in applying {
            all.require.extend(&one.require);
            all.samples.extend(one.samples.iter().cloned());
            all.batch |= one.batch;
            for invariant in &one.invariants {
                if all.invariants.iter().all(|known| known.label != invariant.label) {
                    all.invariants.push(invariant.clone());
                }
            }
        }
        all
    }

    pub fn graph_invariants(&self) -> Vec<GraphInvariant> {
        let about = |function: &Reference, key: Option<&str>| GraphInvariant {
            function: function.clone(),
            key: key.map(String::from),
        };
        let of_fields = self.fields.iter().flat_map(|(name, settings)| {
            settings.invariants.iter().map(move |function| about(function, name.rsplit('.').next()))
        });
        self.invariants.iter().map(|function| about(function, None)).chain(of_fields).collect()
    }

    /// Moves the findings that the user has accepted out of the way.
    pub fn excuse(&self, report: &mut Report) {
        let covers = |allowance: &Allowance, finding: &Finding| {
            allowance.rule == finding.rule
                && (allowance.subject == finding.subject || finding.fields.contains(&allowance.subject))
                && allowance.file.as_ref().is_none_or(|file| Path::new(&finding.location.file).ends_with(file))
        };
        for finding in std::mem::take(&mut report.findings) {
            match self.allow.iter().find(|allowance| covers(allowance, &finding)) {
                Some(allowance) => report.allowed.push(Allowed { finding, reason: allowance.reason.clone() }),
                None => report.findings.push(finding),
            }
        }
    }
}
