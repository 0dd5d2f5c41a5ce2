//! Analyses the threads that a checkpointer stored, one at a time. No node runs.

use super::coverage::{Analysis, Coverage};
use super::facts::Facts;
use super::log::RunLog;
use super::options::Options;
use super::refold::{self, Channels, TaskOrder};
use super::routes;
use super::rules::{self, Findings};
use crate::model::fuzz_report::{FuzzSummary, GraphReport};
use crate::model::mask::Mask;
use crate::model::report::Report;

pub(crate) struct StoredThreads<'a> {
    options: &'a Options,
    shows_text: bool,
    coverage: Coverage,
    findings: Findings,
    task_order: TaskOrder,
    pub steps: usize,
}

impl<'a> StoredThreads<'a> {
    pub fn new(facts: Facts, options: &'a Options, shows_text: bool) -> Self {
        let coverage = Coverage::none(facts);
        Self {
            options,
            shows_text,
            coverage,
            findings: Findings::default(),
            task_order: TaskOrder::default(),
            steps: 0,
        }
    }

    /// `facts` are the graph's, with any node that only this thread has.
    pub fn add<C: Channels>(&mut self, mut facts: Facts, mut log: RunLog, channels: &C) -> Result<(), C::Error> {
        refold::observed::refold(&facts, &mut log, channels, self.options.task_orders())?;
        if !self.shows_text {
            Mask::default().cover(&mut log);
        }
        routes::learn(&mut facts, &log);
        let undecided = rules::apply(&facts, &facts, &log, &mut self.findings);
        self.coverage.facts.blind_spots.extend(undecided);
        self.coverage.visit(&log);
        self.task_order.note(&log);
        self.steps += log.steps.len();
        Ok(())
    }

    pub fn finish(self) -> Analysis {
        let facts = &self.coverage.facts;
        let shown = GraphReport { name: facts.name.clone(), ..GraphReport::default() };
        let summary = FuzzSummary { recorded_steps: self.steps, ..self.task_order.summary(shown) };
        let report = Report {
            findings: self.findings.merged(),
            fuzz: Some(summary),
            not_analysed: facts.blind_spots.iter().map(|spot| spot.gap()).collect(),
            ..Report::new(self.options.seed)
        };
        Analysis { report, graphs: vec![self.coverage] }
    }
}
