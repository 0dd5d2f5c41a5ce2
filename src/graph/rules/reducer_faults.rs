//! Hands to the rules about reducers what a real run shows of theirs.

use super::case::Case;
use crate::graph::log::{Step, Stop};
use crate::model::outcome::{Failure, Outcome};
use crate::reducer::rules::{crashes, required_law};

pub(super) fn report(case: &mut Case<'_>) {
    let (facts, log) = (case.facts, case.log);
    for step in &log.steps {
        for broken in &step.broken_invariants {
            let (key, value, tasks) = (broken.key.as_deref(), case.brief(&broken.value), step.task_names(facts));
            case.report(step, required_law::in_a_run(&broken.name, key, value, &tasks, &facts.location));
        }
        for (key, failure) in failed_channels(step) {
            report_crash(case, step, Some(key), failure);
        }
    }
    // A reducer that fails in a router's preview leaves no writes to tell which channel it was.
    if let (Some(Stop::Reducer(failure)), Some(last)) = (&log.stop, log.steps.last())
        && failed_channels(last).next().is_none()
    {
        report_crash(case, last, None, failure);
    }
}

fn failed_channels(step: &Step) -> impl Iterator<Item = (&str, &Failure)> {
    step.mismatches.iter().filter_map(|mismatch| match (&mismatch.today, &mismatch.stored) {
        (Outcome::Failed(failure), None) => Some((mismatch.key.as_str(), failure)),
        _ => None,
    })
}

fn report_crash(case: &mut Case<'_>, step: &Step, key: Option<&str>, failure: &Failure) {
    let writer = step.tasks.iter().find(|task| key.is_some_and(|key| task.behaviour.writes_to(key).next().is_some()));
    let Some(task) = writer.or(step.tasks.first()) else { return };
    let (node, at) = (case.node_of(task), case.location_of(task.node));
    if let Some(finding) = crashes::in_a_run(key, node, at, failure, case.facts.language) {
        case.report(step, finding);
    }
}
