//! A reducer that has been found, in any language, and is ready to be checked.

use std::path::Path;

use super::config::Settings;
use crate::check::Options;
use crate::error::{Error, Result};
use crate::registry::Entry;
use crate::report::{Finding, Gap, ReducerReport, Report};
use crate::subject::Subject;

pub(crate) trait Candidate: Send + Sync {
    fn about(&self) -> &ReducerReport;

    fn check(&self, job: &Job) -> Result<Report>;

    /// The loaded reducer, for replaying witnesses.
    fn subject(&self, settings: &Settings) -> Result<Box<dyn Subject + '_>, Obstacle>;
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
    /// LangGraph would not take it as a reducer. The phrase follows its name.
    Unfit(String),
    /// A reason and a remedy.
    Unloaded(String, String),
}

/// Which of the reducers that are found the user asked for.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    All,
    /// The project's own reducers of this name, or the reducers of fields of this name.
    Named(&'a str),
    /// What this name means in this file.
    In(&'a Path, &'a str),
}

/// All that reading source has found.
#[derive(Default)]
pub(crate) struct Inventory<'a> {
    /// Each with whether the user named it.
    pub candidates: Vec<(Box<dyn Candidate + 'a>, bool)>,
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
}

impl Inventory<'_> {
    pub fn absorb(&mut self, other: Self) {
        self.candidates.extend(other.candidates);
        self.findings.extend(other.findings);
        self.gaps.extend(other.gaps);
    }

    pub fn is_empty(&self) -> bool {
        self.candidates.is_empty() && self.findings.is_empty()
    }
}

impl Candidate for &dyn Entry {
    fn about(&self) -> &ReducerReport {
        Entry::about(*self)
    }

    fn check(&self, job: &Job) -> Result<Report> {
        Ok(Entry::check(*self, &job.options))
    }

    fn subject(&self, _: &Settings) -> Result<Box<dyn Subject + '_>, Obstacle> {
        Entry::subject(*self).map_err(|(reason, remedy)| Obstacle::Unloaded(reason, remedy.into()))
    }
}
