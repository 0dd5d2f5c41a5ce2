//! A reducer that has been found, in any language, and the findings that come of checking it.

use super::config::Settings;
use crate::model::error::{Error, Result};
use crate::model::finding::Finding;
use crate::model::reducer_report::{Origin, ReducerReport};
use crate::model::report::Report;
use crate::model::rule::Rule;
use crate::model::span::Location;
use crate::reducer::native::registry::Entry;
use crate::reducer::search::{Options, check};
use crate::reducer::subject::Subject;

pub(crate) trait Candidate: Send + Sync {
    fn about(&self) -> &ReducerReport;

    fn load(&self, settings: &Settings) -> Result<Loaded<'_>, Obstacle>;

    /// A finding for each field that declares this reducer in vain.
    fn not_installed(&self, _misfit: &Misfit) -> Vec<Finding> {
        Vec::new()
    }

    /// A program that shows `finding` by failing.
    fn reproduction(&self, _finding: &Finding, _batch: bool, _settings: &Settings) -> Option<String> {
        None
    }

    /// `given`, and whatever the reducer asks for itself.
    fn options(&self, given: &Options) -> Options {
        given.clone()
    }
}

pub(crate) struct Loaded<'a> {
    pub subject: Box<dyn Subject + 'a>,
    /// Its code is not in the project, so a fault lies with each field that uses it.
    pub is_foreign: bool,
    /// Where the function itself is written, if only loading could tell.
    pub definition: Option<Location>,
    /// What loading showed to be wrong with its fields.
    pub findings: Vec<Finding>,
}

pub(crate) struct Job {
    pub options: Options,
    pub settings: Settings,
    /// The user asked for this reducer by name.
    pub named: bool,
}

/// Why a reducer cannot be run.
pub(crate) enum Obstacle {
    /// Nothing else can run either.
    Fatal(Error),
    Unfit(Misfit),
    /// A reason and a remedy.
    Unloaded(String, String),
}

/// Why LangGraph would not take something as a reducer. The phrase follows its name.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Misfit {
    #[error("is not a function")]
    NotCallable,
    /// With the language's word for a result that is yet to come.
    #[error("is async, so the state would hold a {0}")]
    Async(&'static str),
    #[error("has no signature, so LangGraph rejects it; wrap it in a lambda")]
    NoSignature,
    #[error("has {0} positional parameters, and LangGraph rejects any number but 2")]
    Parameters(usize),
    /// LangGraph never sees it, for this reason.
    #[error("{0}")]
    Hidden(String),
}

impl<'a> Loaded<'a> {
    pub fn new(subject: Box<dyn Subject + 'a>) -> Self {
        Self { subject, is_foreign: false, definition: None, findings: Vec::new() }
    }
}

impl dyn Candidate + '_ {
    pub fn check(&self, job: &Job) -> Result<Report> {
        let (mut about, empty) = (self.about().clone(), Report::new(job.options.seed));
        let Loaded { subject, is_foreign, definition, findings } = match self.load(&job.settings) {
            Ok(loaded) => loaded,
            Err(Obstacle::Fatal(error)) => return Err(error),
            Err(Obstacle::Unfit(why)) if about.fields.is_empty() => {
                return Err(Error(format!("`{}` {why}", about.name)));
            }
            Err(Obstacle::Unfit(why)) => return Ok(Report { findings: self.not_installed(&why), ..empty }),
            Err(Obstacle::Unloaded(reason, remedy)) => {
                return Ok(Report { reducers: vec![about.undecided(&reason, &remedy)], ..empty });
            }
        };
        about.location = definition.unwrap_or(about.location);
        let mut report = check(&*subject, about, &self.options(&job.options));
        let is_users = |it: &Finding| self.about().origin != Origin::Library || job.named || it.rule.is_about_use();
        let placed = std::mem::take(&mut report.findings).into_iter().filter(is_users).flat_map(|finding| {
            let reproduction = self.reproduction(&finding, subject.profile().batch, &job.settings);
            placed(Finding { reproduction, ..finding }, self.about(), is_foreign)
        });
        report.findings = placed.chain(findings).collect();
        Ok(report)
    }
}

/// Puts a finding where the user can fix it, which may be in several places.
fn placed(finding: Finding, about: &ReducerReport, is_foreign: bool) -> Vec<Finding> {
    let is_about_the_field = finding.rule == Rule::FirstWriteSkipsReducer;
    if about.fields.is_empty() || !(is_foreign || is_about_the_field) {
        return vec![finding];
    }
    let at_fields = about.fields.iter().map(|field| Finding {
        subject: if is_about_the_field { &field.key } else { &finding.subject }.clone(),
        location: field.location.clone(),
        fields: vec![field.qualified_name()],
        ..finding.clone()
    });
    at_fields.collect()
}

impl Candidate for &dyn Entry {
    fn about(&self) -> &ReducerReport {
        Entry::about(*self)
    }

    fn load(&self, _: &Settings) -> Result<Loaded<'_>, Obstacle> {
        self.subject().map(Loaded::new).map_err(|(reason, remedy)| Obstacle::Unloaded(reason, remedy.into()))
    }

    fn options(&self, given: &Options) -> Options {
        Entry::options(*self, given)
    }
}
