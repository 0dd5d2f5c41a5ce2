//! What a new analysis of its target says about a stored finding.

use super::examine::{Examination, Examined};
use crate::graph::coverage::{Analysis, Coverage, Sight, sight};
use crate::model::answers::Replayed;
use crate::model::finding::{Evidence, Finding};
use crate::model::rule::Rule;

pub(super) struct Today {
    findings: Vec<Finding>,
    graphs: Vec<Coverage>,
    reducers: Vec<Examined>,
}

impl From<Examination> for Today {
    fn from(Examination { report, graphs, reducers }: Examination) -> Self {
        Self { findings: report.findings, graphs, reducers }
    }
}

impl From<Analysis> for Today {
    fn from(Analysis { report, graphs }: Analysis) -> Self {
        Self { findings: report.findings, graphs, reducers: Vec::new() }
    }
}

impl Today {
    /// `stored` is one of `all` the findings of its report.
    pub fn says_of(&self, stored: &Finding, all: &[&Finding]) -> Replayed {
        if let Some(finding) = self.successor(stored, all) {
            return Replayed::StillFails(finding.message.clone());
        }
        match self.sight(stored) {
            Sight::Examined => Replayed::Fixed,
            Sight::Gone(why) | Sight::Obscured(why) => Replayed::NotRunnable(why),
        }
    }

    /// The same finding, or else a new one that it may have become when its nodes or its key were renamed.
    fn successor(&self, stored: &Finding, all: &[&Finding]) -> Option<&Finding> {
        let may_be_renamed = |new: &&Finding| {
            new.rule == stored.rule
                && (new.subject == stored.subject || new.shares_a_node_with(stored))
                && !all.iter().any(|old| old.target == stored.target && is_same(old, new))
        };
        self.findings.iter().find(|new| is_same(stored, new)).or_else(|| self.findings.iter().find(may_be_renamed))
    }

    fn sight(&self, stored: &Finding) -> Sight {
        if let Some(field) = stored.fields.first() {
            return match self.reducers.iter().find(|it| it.serves(field).next().is_some()) {
                Some(reducer) if reducer.could_show(stored.rule, &stored.causes) => Sight::Examined,
                Some(_) => Sight::Obscured("its reducer cannot be loaded".into()),
                None => Sight::Gone(format!("`{field}` has no reducer that LangGraph uses")),
            };
        }
        let is_configured = |graph: &Coverage| {
            graph.facts.invariants.iter().any(|name| stored.causes.contains(name) || *name == stored.subject)
        };
        if stored.rule == Rule::RequiredLaw && !self.graphs.iter().any(is_configured) {
            return Sight::Gone("the invariant is no longer configured".into());
        }
        sight(&self.graphs.iter().collect::<Vec<_>>(), stored.rule, &nodes_of(stored), stored.key.as_deref())
    }
}

/// A report of 0.2.0 or earlier names no nodes, so any may be meant.
fn is_same(old: &Finding, new: &Finding) -> bool {
    (old.rule, &old.subject, &old.fields) == (new.rule, &new.subject, &new.fields)
        && (old.nodes.is_empty() || new.shares_a_node_with(old))
}

/// Where such a report has a run, its tasks say which nodes must still be there.
fn nodes_of(stored: &Finding) -> Vec<String> {
    match &stored.witness {
        Evidence::Schedules(divergence) if stored.nodes.is_empty() => {
            divergence.race(&divergence.runs[0]).map(|step| step.tasks.clone()).unwrap_or_default()
        }
        _ => stored.nodes.clone(),
    }
}
