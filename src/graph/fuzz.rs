//! Analyses a graph that can be run: one run is observed and refolded, and the others vary the finish order.

use super::coverage::{Analysis, Coverage};
use super::explore::{Observation, Runner, explore};
use super::facts::{BlindSpot, Hidden};
use super::log::{RunLog, Stop};
use super::options::Options;
use super::refold::{self, TaskOrder};
use super::routes;
use super::rules::{self, Findings};
use super::topology::ENTRY;
use crate::model::fuzz_report::{FuzzSummary, GraphReport};
use crate::model::outcome::FailureKind;
use crate::model::report::Report;

pub(crate) fn fuzz<R: Runner>(runner: &R, options: &Options) -> Result<Analysis, R::Error> {
    let Observation { mut facts, mut log, run } = runner.observe()?;
    refold::observed::refold(&facts, &mut log, &runner.channels(&run), options.task_orders())?;
    routes::learn(&mut facts, &log);

    let explored = explore(runner, &run, options.finish_orders(), R::HAS_THREADS)?;
    let runs = explored.views(runner)?;
    log.divergence = explored.divergence;
    let mut findings = Findings::default();
    let left_open = rules::apply(&facts, &facts, &log, &mut findings);

    let undecided: Vec<String> = unexplained_stop(&log).into_iter().chain(explored.doubts).collect();
    let mut task_order = TaskOrder::default();
    task_order.note(&log);
    let shown = GraphReport { name: facts.name.clone(), runs, undecided: undecided.clone(), ..GraphReport::default() };
    let summary = FuzzSummary {
        schedules: explored.schedules,
        exhaustive: explored.is_exhaustive.into(),
        threaded: R::HAS_THREADS.into(),
        finish_order_dependent: log.divergence.is_some().into(),
        ..task_order.summary(shown)
    };
    facts.blind_spots.extend(left_open);
    let not_analysed = facts.blind_spots.iter().map(BlindSpot::gap).collect();
    let mut report =
        Report { findings: findings.merged(), fuzz: Some(summary), not_analysed, ..Report::new(options.seed) };
    report.index_findings();

    // Whatever stopped the run may hide the steps that would have followed.
    let mut hidden = undecided;
    if log.stop.is_some() {
        hidden.push("the run stops early".into());
    }
    for reason in hidden {
        facts.blind_spots.push(BlindSpot { hides: Hidden::Anything, location: facts.location.clone(), reason });
    }
    let mut coverage = Coverage::none(facts);
    coverage.visit(&log);
    Ok(Analysis { report, graphs: vec![coverage] })
}

/// A conflict and a crash are findings. Any other early end leaves the rest of the graph untested.
pub(super) fn unexplained_stop(log: &RunLog) -> Option<String> {
    let mut tasks = log.steps.iter().flat_map(|step| &step.tasks);
    if log.stop.is_none() && tasks.all(|task| task.node == ENTRY) {
        return Some("no node ran, so nothing was tested. Look for a missing edge from START".into());
    }
    match log.stop.as_ref()? {
        Stop::Conflict(_) => None,
        Stop::Reducer(failure) if failure.kind == FailureKind::Crash => None,
        Stop::Reducer(failure) => Some(format!("the run did not finish: a reducer {failure}")),
        Stop::OutOfSteps(steps) => Some(format!("the run did not finish: it does not end within {steps} steps")),
        Stop::Other(why) => Some(format!("the run did not finish: {why}")),
    }
}
