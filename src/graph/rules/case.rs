//! What a graph rule is given, and where it reports.

use super::findings::Findings;
use crate::graph::facts::{BlindSpot, Facts, Predecessors};
use crate::graph::log::{LogKind, RunLog, Step, Task};
use crate::model::finding::{Basis, Finding};
use crate::model::outcome::Outcome;
use crate::model::span::Location;
use crate::model::value::Value;

pub(super) struct Case<'a> {
    pub facts: &'a Facts,
    pub log: &'a RunLog,
    pub predecessors: Predecessors,
    /// What a rule could not decide.
    pub undecided: Vec<BlindSpot>,
    findings: &'a mut Findings,
}

impl<'a> Case<'a> {
    pub fn new(facts: &'a Facts, log: &'a RunLog, findings: &'a mut Findings) -> Self {
        Self { facts, log, predecessors: facts.predecessors(), undecided: Vec::new(), findings }
    }

    /// Reports `finding`, which `step` shows. A rule need not mind repeats: they are merged.
    pub fn report(&mut self, step: &Step, finding: Finding) {
        let (evidence, heading) = match self.log.kind {
            LogKind::Possible => (Basis::Source, None),
            LogKind::Run => (Basis::Run, Some("in step")),
            LogKind::Stored => (Basis::Run, Some("after checkpoint")),
        };
        let finding = Finding { evidence: Some(evidence), language: Some(self.facts.language), ..finding };
        self.findings.add(finding, heading.map(|heading| (heading, step.label.as_str())));
    }

    pub fn node_of(&self, task: &Task) -> &'a str {
        self.facts.node_name(task.node)
    }

    pub fn location_of(&self, node: usize) -> &'a Location {
        &self.facts.topology.vertices[node].location
    }

    pub fn brief(&self, value: &Value) -> String {
        value.brief_in(self.facts.language)
    }

    /// Two outcomes in brief, without the leading items or the entries that they share.
    pub fn contrast(&self, outcomes: [&Outcome; 2]) -> [String; 2] {
        let trimmed = match outcomes.map(Outcome::value) {
            [Some(Value::Seq(kind, a)), Some(Value::Seq(other, b))] if kind == other => {
                let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
                [a, b].map(|items| Value::Seq(*kind, items[shared..].into()))
            }
            [Some(Value::Map(a)), Some(Value::Map(b))] => [(a, b), (b, a)]
                .map(|(ours, theirs)| Value::Map(ours.iter().filter(|it| !theirs.contains(it)).cloned().collect())),
            _ => return outcomes.map(|outcome| outcome.phrase(self.facts.language)),
        };
        trimmed.map(|value| self.brief(&value))
    }
}
