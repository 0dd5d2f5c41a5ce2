//! Runs a script again in other orders, where tasks meet that have not met before.

use std::collections::{BTreeSet, HashSet};

use super::budget::Budget;
use super::stage::Stage;
use crate::graph::explore::{Observation, explore};
use crate::graph::log::Step;
use crate::graph::orders::Orders;
use crate::model::error::Result;
use crate::model::fuzz_report::RunView;
use crate::model::phrases::listed;

#[derive(Default)]
pub(super) struct Meetings {
    /// The nodes of each step whose order has been varied.
    explored: HashSet<BTreeSet<String>>,
    /// The same of those that the budget did not reach.
    unvaried: BTreeSet<BTreeSet<String>>,
    explorations: usize,
    pub schedules: usize,
    /// Some order was left out.
    pub is_sampled: bool,
    pub is_threaded: bool,
    pub shown: Vec<RunView>,
    doubts: Vec<String>,
}

impl Meetings {
    /// The next run is varied, whatever came before.
    pub fn forget(&mut self) {
        self.explored.clear();
        self.explorations = 0;
    }

    /// Why a race may have been missed.
    pub fn doubts(&self) -> Vec<String> {
        let left_out = self.unvaried.iter().filter(|nodes| !self.explored.contains(*nodes));
        let steps: Vec<String> = left_out.map(|nodes| Vec::from_iter(nodes.iter().cloned()).join(" + ")).collect();
        let unvaried = format!("these steps ran in one order only: {}", listed(&steps));
        self.doubts.iter().cloned().chain((!steps.is_empty()).then_some(unvaried)).collect()
    }

    /// Notes in the log whether the order mattered.
    pub fn vary<S: Stage>(
        &mut self,
        stage: &S,
        seen: &mut Observation<S::Run>,
        budget: &Budget,
        seed: u64,
    ) -> Result<()> {
        let Observation { facts, log, run } = seen;
        let remarks = stage.remarks(run);
        let nodes = |step: &Step| step.tasks.iter().map(|task| facts.node_name(task.node).to_owned()).collect();
        let wide = log.steps.iter().filter(|step| step.tasks.len() > 1 || remarks.widest_inside > 1);
        let meetings: Vec<BTreeSet<String>> = wide.map(nodes).collect();
        let is_first = budget.shows_a_run && self.shown.is_empty();
        if !is_first && meetings.iter().all(|it| self.explored.contains(it)) {
            return Ok(());
        }
        if self.explorations >= budget.explorations {
            self.is_sampled = true;
            self.unvaried.extend(meetings);
            return Ok(());
        }
        self.explorations += usize::from(!meetings.is_empty());
        let on_threads = remarks.is_async && !meetings.is_empty();
        self.explored.extend(meetings);
        let explored = explore(stage, run, Orders { limit: budget.orders, seed }, on_threads)?;
        if is_first {
            self.shown = explored.views(stage)?;
            if remarks.has_read_data {
                let mut mask = stage.author().mask();
                self.shown.iter_mut().for_each(|run| mask.cover_run(run));
            }
        }
        self.schedules += explored.schedules;
        self.is_sampled |= !explored.is_exhaustive;
        self.is_threaded |= on_threads;
        self.doubts.extend(explored.doubts);
        log.divergence = explored.divergence;
        Ok(())
    }
}
