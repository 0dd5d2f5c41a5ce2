//! What reading a project's source has found.

use std::path::Path;

use super::candidate::Candidate;
use crate::model::finding::Finding;
use crate::model::report::Gap;

/// Which of the reducers that are found the user asked for.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    All,
    /// The project's own reducers of this name, or the reducers of fields of this name.
    Named(&'a str),
    /// What this name means in this file.
    In(&'a Path, &'a str),
}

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
