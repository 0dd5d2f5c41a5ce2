//! What a graph rule is given, and where it reports.

use std::cell::OnceCell;

use super::findings::Findings;
use crate::graph::behaviour::{Behaviour, Doer};
use crate::graph::facts::{BlindSpot, Facts, Predecessors};
use crate::graph::log::{LogKind, RunLog, Step, Task};
use crate::model::finding::{Basis, Finding};
use crate::model::outcome::Outcome;
use crate::model::span::Location;
use crate::model::value::Value;

pub(super) struct Case<'a> {
    pub facts: &'a Facts,
    pub source: &'a Facts,
    pub log: &'a RunLog,
    pub predecessors: Predecessors,
    source_predecessors: OnceCell<Predecessors>,
    /// What a rule could not decide.
    pub undecided: Vec<BlindSpot>,
    findings: &'a mut Findings,
}

impl<'a> Case<'a> {
    pub fn new(facts: &'a Facts, source: &'a Facts, log: &'a RunLog, findings: &'a mut Findings) -> Self {
        Self {
            facts,
            source,
            log,
            predecessors: facts.predecessors(),
            source_predecessors: OnceCell::new(),
            undecided: Vec::new(),
            findings,
        }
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

    /// The code of `task` that does something, as the subject of a sentence.
    pub fn doer(&self, task: &Task, by: &Doer) -> String {
        match by {
            Doer::Node => format!("node `{}`", self.node_of(task)),
            Doer::Router => format!("the router after `{}`", self.node_of(task)),
            Doer::Subgraph => format!("the subgraph of `{}`", self.node_of(task)),
            Doer::Hook(name) => format!("hook `{name}`"),
            Doer::Tool(name) => format!("tool `{name}`"),
        }
    }

    /// A short name for the writer, which tells apart the tasks of one node.
    pub fn writer(&self, task: &Task, by: &Doer) -> String {
        if let Doer::Tool(name) = by { name.clone() } else { task.name(self.facts) }
    }

    /// The subject of a sentence about two writers.
    pub fn both(&self, [first, second]: &[String; 2]) -> String {
        if first == second { format!("two calls of `{first}`") } else { format!("`{first}` and `{second}`") }
    }

    /// What the node was seen to do, and what its source shows.
    pub fn accounts(&self, node: usize) -> impl Iterator<Item = &'a Behaviour> + Clone + use<'a> {
        [self.facts, self.source].into_iter().filter_map(move |facts| facts.nodes.get(node).map(|it| &**it))
    }

    pub fn all_accounts(&self) -> impl Iterator<Item = &'a Behaviour> + use<'a> {
        self.facts.nodes.iter().chain(&self.source.nodes).map(|it| &**it)
    }

    pub fn source_predecessors(&self) -> &Predecessors {
        self.source_predecessors.get_or_init(|| self.source.predecessors())
    }

    pub fn is_a_gate(&self, node: usize) -> bool {
        self.facts.is_a_gate(node, &self.predecessors)
            || (!self.source_hides(node) && self.source.is_a_gate(node, self.source_predecessors()))
    }

    pub fn source_hides(&self, node: usize) -> bool {
        node >= self.source.nodes.len() || self.source.is_hidden(node)
    }

    /// Whether a `Send` may start the node, and give it an argument in the place of the state.
    pub fn is_sent_to(&self, node: usize) -> bool {
        let mut tasks = self.log.steps.iter().flat_map(|step| &step.tasks);
        self.source.is_sent_to(node) || tasks.any(|task| task.node == node && task.send.is_some())
    }

    pub fn edge(&self, source: usize, target: usize) -> &'a Location {
        self.facts.topology.place_of_edge(source, target)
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
