//! Masks a log itself, so that no rule can leak what it holds.

use std::sync::Arc;

use super::log::{OrderEffect, RunLog, Step};
use crate::model::fuzz_report::RunView;
use crate::model::mask::Mask;
use crate::model::outcome::Outcome;
use crate::model::value::Value;

impl Mask {
    pub(super) fn cover(&mut self, log: &mut RunLog) {
        // What findings show comes first, so that it gets the short placeholders.
        for step in &mut log.steps {
            self.cover_refolds(step);
        }
        for task in log.steps.iter_mut().flat_map(|step| &mut step.tasks) {
            for write in &mut Arc::make_mut(&mut task.behaviour).writes {
                self.cover_value(&mut write.value);
                write.members.iter_mut().for_each(|member| *member = self.placeholder(member.as_str()).into());
            }
        }
        for run in log.divergence.iter_mut().flat_map(|it| &mut it.runs) {
            self.cover_run(run);
        }
    }

    /// A key that no channel has may itself be data.
    pub(super) fn cover_keys(&mut self, log: &mut RunLog) {
        for task in log.steps.iter_mut().flat_map(|step| &mut step.tasks) {
            let behaviour = Arc::make_mut(&mut task.behaviour);
            let reads =
                behaviour.reads.iter_mut().flatten().chain(&mut behaviour.router_reads).chain(&mut behaviour.missed);
            for key in behaviour.writes.iter_mut().map(|it| &mut it.key).chain(reads.map(|it| &mut it.key)) {
                *key = self.placeholder(key).into();
            }
        }
    }

    pub(super) fn cover_run(&mut self, run: &mut RunView) {
        run.steps.iter_mut().flat_map(|step| &mut step.state).for_each(|state| self.cover_value(state));
    }

    fn cover_refolds(&mut self, step: &mut Step) {
        for contest in &mut step.contests {
            if let OrderEffect::Decisive(reordering) = &mut contest.effect {
                reordering.values.iter_mut().for_each(|value| self.cover_value(value));
                reordering.outcomes.iter_mut().for_each(|outcome| self.cover_outcome(outcome));
            }
        }
        for echo in &mut step.echoes {
            self.cover_value(&mut echo.held);
            self.cover_value(&mut echo.written);
            self.cover_outcome(&mut echo.result);
        }
        step.holdings.iter_mut().for_each(|holding| self.cover_value(&mut holding.value));
        for mismatch in &mut step.mismatches {
            self.cover_outcome(&mut mismatch.today);
            if let Some(stored) = &mut mismatch.stored {
                self.cover_value(stored);
            }
        }
        for broken in &mut step.broken_invariants {
            self.cover_value(&mut broken.value);
        }
    }

    fn cover_outcome(&mut self, outcome: &mut Outcome) {
        match outcome {
            Outcome::Returned(value) => self.cover_value(value),
            // An exception may quote the value that caused it.
            Outcome::Failed(failure) => failure.message.clear(),
        }
    }

    fn cover_value(&mut self, value: &mut Value) {
        *value = self.masked(value);
    }
}
