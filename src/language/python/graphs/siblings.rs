//! The rules about tasks that share a step: conflicts, clashes, and routers that miss a write.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::outline::{Echo, Written};
use super::rules::Judge;
use super::steps::Step;
use super::values::Condition;
use crate::graph::sketch::Hole;
use crate::graph::superstep::{self, Access, TaskFacts, Writer};
use crate::language::python::source::Channel;
use crate::model::finding::Finding;
use crate::model::rule::Rule;
use crate::model::value::Value;
use crate::reducer::search::needs;

/// Beyond all neighbours, this many pairs of the writers of one key are compared in a step. That is all for twelve.
const FURTHER_PAIRS: usize = 55;

impl Judge<'_, '_> {
    pub fn siblings(&mut self) {
        let outline = self.outline;
        // Sorted by key, so that each reducer is loaded once.
        let mut rivals: BTreeSet<(&str, [usize; 2])> = BTreeSet::new();
        for step in self.steps.iter().filter(|step| step.tasks().nth(1).is_some()) {
            if step.tasks().any(|node| !outline.nodes[node].router_reads.is_empty()) {
                let tasks: Vec<TaskFacts> = step.tasks().map(|node| self.facts(node, "")).collect();
                self.findings.extend(superstep::routers_that_miss_a_write(&tasks));
                self.findings = superstep::distinct(std::mem::take(&mut self.findings));
            }
            // Those who write one entry of a dict are a group of their own, so that they always meet.
            let mut groups: BTreeMap<(&str, Option<&str>), Vec<usize>> = BTreeMap::new();
            for node in step.tasks() {
                let own = outline.nodes[node].writes.iter().flat_map(|Written { access, .. }| {
                    let members = access.members.iter().map(|member| Some(member.as_str()));
                    members.chain([None]).map(|member| (access.key.as_str(), member))
                });
                own.collect::<BTreeSet<_>>().into_iter().for_each(|group| groups.entry(group).or_default().push(node));
            }
            for ((key, _), writers) in &groups {
                let apart = |distance| writers.iter().zip(&writers[distance..]).map(|(&a, &b)| (*key, [a, b]));
                rivals.extend((1..writers.len()).flat_map(apart).take(writers.len() - 1 + FURTHER_PAIRS));
            }
        }
        rivals.into_iter().for_each(|(key, nodes)| self.compare(key, nodes));
    }

    fn facts(&self, node: usize, label: &str) -> TaskFacts {
        let behaviour = &self.outline.nodes[node];
        let is_news = |it: &&Written| {
            it.echo != Some(Echo::Unchanged) && self.outline.channels.contains_key(it.access.key.as_str())
        };
        let writes = behaviour.writes.iter().filter(is_news).map(|it| it.access.clone()).collect();
        TaskFacts { name: format!("{}{label}", self.name(node)), writes, router_reads: behaviour.router_reads.clone() }
    }

    /// Compares what two nodes that share a step write to `key`.
    fn compare(&mut self, key: &str, nodes @ [first, second]: [usize; 2]) {
        let outline = self.outline;
        let Some(field) = outline.channels.get(key) else { return };
        let labels = if first == second { ["#0", "#1"] } else { ["", ""] };
        let tasks = [self.facts(first, labels[0]), self.facts(second, labels[1])];
        // Tasks that `Send`s start each test their own argument.
        let share_the_state = self.sees_the_state(first) && self.sees_the_state(second);
        let can_meet = |&[ours, theirs]: &[&Written; 2]| match share_the_state {
            true => Condition::are_compatible(&ours.conditions, &theirs.conditions),
            false => !ours.is_incidental && !theirs.is_incidental,
        };
        let writes = |node: usize| outline.nodes[node].writes.iter().filter(move |it| it.access.key == key);
        let mut pairs =
            writes(first).flat_map(|ours| writes(second).map(move |theirs| [ours, theirs])).filter(can_meet);
        match field.declaration.channel {
            Channel::Plain => {
                let Some([ours, theirs]) = pairs.next() else { return };
                let access = |node, it: &Written| Access {
                    is_certain: it.access.is_certain || (it.is_incidental && self.is_filled_before(node, key).1),
                    ..it.access.clone()
                };
                let has = |step: &Step, node| step.nodes.contains(&node) || step.sends.contains(&node);
                let always_together = self.steps.iter().all(|step| has(step, first) == has(step, second));
                let (ours, theirs) = (access(first, ours), access(second, theirs));
                self.findings.push(superstep::write_conflict(
                    (&tasks[0], &ours),
                    (&tasks[1], &theirs),
                    always_together,
                ));
            }
            Channel::Reduced { .. } => {
                let mut tried = HashSet::new();
                for [ours, theirs] in pairs.filter(|pair| tried.insert(pair.map(|it| &it.sketch))) {
                    let sketches = [ours, theirs].map(|it| self.in_full(it, nodes));
                    self.clash([(&tasks[0], &ours.access), (&tasks[1], &theirs.access)], sketches);
                }
            }
            _ => {}
        }
    }

    /// A write's sketch, with the entries of a dict that it writes back, as far as earlier nodes spell them out.
    fn in_full(&self, written: &Written, siblings: [usize; 2]) -> Option<Value> {
        let mut entries = match (&written.sketch, written.echo) {
            (sketch, None) => return Some(sketch.clone()),
            (Value::Map(own), _) => own.clone(),
            (_, Some(Echo::Unchanged)) => Vec::new(),
            _ => return None,
        };
        let earlier = self.writes_before(siblings[0], &written.access.key).filter(|(node, _)| !siblings.contains(node));
        for (key, value) in earlier.filter_map(|(_, it)| it.sketch.entries().filter(|_| it.access.is_certain)).flatten()
        {
            if entries.iter().all(|(known, _)| known != key) {
                // Every task that writes it back has the same value.
                let shared =
                    |part| if part == Hole::Unknown.into() { Hole::Shared(&written.access.key).into() } else { part };
                entries.push((key.clone(), value.rewritten(&mut { shared })));
            }
        }
        (!entries.is_empty()).then_some(Value::Map(entries))
    }

    fn clash(&mut self, writers: [Writer<'_>; 2], sketches: [Option<Value>; 2]) {
        let (key, seed) = (&writers[0].1.key, self.seed);
        let is_explained = |it: &Finding| matches!(it.rule, Rule::OrderDependent | Rule::Echo) && it.subject == *key;
        if let ([Some(ours), Some(theirs)], false) = (&sketches, self.findings.iter().any(is_explained))
            && let Some((values, reordering)) = self.with_reducer(key, |it| needs::clash(it, seed, [ours, theirs]))
        {
            self.findings.extend(superstep::order_dependent(&writers, &values, &reordering));
        }
    }
}
