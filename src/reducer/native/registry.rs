//! Reducers of any types, by name.

use std::sync::Arc;

use rayon::prelude::*;

use super::channel::Folder;
use super::closure::Plain;
use super::reducer::Reducer;
use super::subject::Unfit;
use crate::model::reducer_report::ReducerReport;
use crate::model::report::Report;
use crate::reducer::search::Options;
use crate::reducer::subject::Subject;

/// Named reducers, to check together or to hand to the command line.
///
/// ```
/// use reducer_lab::{Options, Reducer, Registry};
///
/// let registry = Registry::new().with(Reducer::new("peak", |peak: u32, next: u32| peak.max(next)));
/// registry.check(&Options::default()).assert_holds();
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Registry {
    pub(crate) entries: Vec<Arc<dyn Entry>>,
}

/// A [`Reducer`] with its types hidden.
pub(crate) trait Entry: Send + Sync {
    fn about(&self) -> &ReducerReport;

    /// `given`, with the laws that it requires itself.
    fn options(&self, given: &Options) -> Options;

    fn check(&self, options: &Options) -> Report;

    /// Moves the findings that it allows out of the way.
    fn excuse(&self, report: &mut Report);

    fn folder(&self) -> Option<Arc<dyn Folder>>;

    fn subject(&self) -> Result<Box<dyn Subject>, Unfit>;
}

impl Registry {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `reducer`.
    ///
    /// # Panics
    /// If its name is taken.
    #[track_caller]
    pub fn with<S: Plain, U: Plain>(mut self, reducer: Reducer<S, U>) -> Self {
        let name = &reducer.about.name;
        assert!(self.get(name).is_none(), "the registry already has a reducer named `{name}`");
        self.entries.push(Arc::new(reducer));
        self
    }

    /// The names, in the order they were added.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.about().name.as_str())
    }

    /// Checks all the reducers, in parallel.
    pub fn check(&self, options: &Options) -> Report {
        let reports: Vec<Report> = self.entries.par_iter().map(|entry| entry.check(options)).collect();
        Report::merged(options.seed, reports)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Arc<dyn Entry>> {
        self.entries.iter().find(|entry| entry.about().name == name)
    }
}

impl<S: Plain, U: Plain> Entry for Reducer<S, U> {
    fn about(&self) -> &ReducerReport {
        &self.about
    }

    fn options(&self, given: &Options) -> Options {
        let required = [&self.required[..], &given.required].concat();
        Options { required, cases: given.cases.or(self.cases), seed: given.seed }
    }

    fn check(&self, options: &Options) -> Report {
        self.check_with(&Entry::options(self, options))
    }

    fn excuse(&self, report: &mut Report) {
        Reducer::excuse(self, report);
    }

    fn subject(&self) -> Result<Box<dyn Subject>, Unfit> {
        Reducer::subject(self)
    }

    fn folder(&self) -> Option<Arc<dyn Folder>> {
        self.make_folder.map(|make| make(self))
    }
}
