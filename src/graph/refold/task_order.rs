//! What task order does to a graph's channels, as a report sums it up.

use crate::graph::log::{OrderEffect, RunLog};
use crate::model::fuzz_report::{FuzzSummary, GraphReport, OrderTrait};

#[derive(Default)]
pub(crate) struct TaskOrder {
    is_contested: bool,
    /// One for each channel.
    traits: Vec<OrderTrait>,
}

impl TaskOrder {
    pub fn note(&mut self, log: &RunLog) {
        for (index, step) in log.steps.iter().enumerate() {
            for contest in &step.contests {
                self.is_contested = true;
                let only = match contest.effect {
                    OrderEffect::Nothing => continue,
                    OrderEffect::Mild(mildness) => Some(mildness),
                    OrderEffect::Decisive(_) => None,
                };
                if self.traits.iter().all(|known| known.channel != contest.key) {
                    self.traits.push(OrderTrait { step: index, channel: contest.key.clone(), only });
                }
            }
        }
    }

    /// The summary of one graph.
    pub fn summary(self, shown: GraphReport) -> FuzzSummary {
        FuzzSummary {
            graphs: 1,
            contested: self.is_contested.into(),
            task_order_dependent: (!self.traits.is_empty()).into(),
            shown: vec![GraphReport { task_order: self.traits, ..shown }],
            ..FuzzSummary::default()
        }
    }
}
