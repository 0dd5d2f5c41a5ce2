//! The graph rules, applied to an outline. A reducer is only run where a rule needs one of its laws.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::outline::{Echo, Outline, Written};
use super::steps::Step;
use super::values::Condition;
use crate::graph::superstep::{self, Access, finding};
use crate::language::python::known_types::removal_scenario;
use crate::language::python::load::{Running, Source};
use crate::language::python::runtime::Python;
use crate::language::python::source::Channel;
use crate::model::finding::Finding;
use crate::model::report::Gap;
use crate::model::rule::Rule;
use crate::model::suggestion::suggestion;
use crate::reducer::search::{Examiner, needs};
use crate::reducer::subject::Subject;

pub(super) struct Judge<'p, 'o> {
    python: &'p Python<'p>,
    pub outline: &'o Outline<'p>,
    pub seed: u64,
    pub steps: BTreeSet<Step>,
    predecessors: Vec<BTreeSet<usize>>,
    /// `None` for a reducer that cannot be loaded.
    reducers: HashMap<&'p str, Option<Running<'p>>>,
    pub findings: Vec<Finding>,
    gaps: Vec<Gap>,
}

pub(super) fn judge<'p>(python: &'p Python<'p>, outline: &Outline<'p>, seed: u64) -> (Vec<Finding>, Vec<Gap>) {
    let (steps, is_complete) = outline.steps();
    let mut judge = Judge {
        python,
        outline,
        seed,
        steps,
        predecessors: outline.predecessors(),
        reducers: HashMap::new(),
        findings: Vec::new(),
        gaps: outline.gaps.clone(),
    };
    if !is_complete {
        judge.gaps.push(Gap {
            location: outline.location.clone(),
            reason: "this graph has too many routes to follow them all".into(),
            hides_reducers: false,
        });
    }
    (1..outline.nodes.len()).for_each(|node| judge.node(node));
    judge.siblings();
    judge.steps.clone().iter().for_each(|step| judge.uneven_joins(step));
    (superstep::distinct(judge.findings), judge.gaps)
}

impl<'p> Judge<'p, '_> {
    pub fn name(&self, node: usize) -> &str {
        &self.outline.topology.vertices[node].name
    }

    /// A task that only `Send`s start is given their argument, which is not the state.
    pub fn sees_the_state(&self, node: usize) -> bool {
        self.steps.iter().any(|step| step.nodes.contains(&node))
            || self.steps.iter().all(|step| !step.sends.contains(&node))
    }

    pub fn with_reducer<T>(&mut self, key: &str, ask: impl FnOnce(Examiner<'_>) -> Option<T>) -> Option<T> {
        let field = self.outline.channels.get(key)?;
        let Channel::Reduced { reducer, batch, .. } = field.declaration.channel else { return None };
        // One at a time, since each holds two workers.
        self.reducers.retain(|other, loaded| *other == key || loaded.is_none());
        let loaded = self.reducers.entry(field.key).or_insert_with(|| {
            let loaded =
                self.python.load(&Source::Expression(reducer), Some(field), Some(batch), &[], &Default::default()).ok();
            let reason = format!("the reducer of `{key}` could not be loaded, so the rules that need it were left out");
            self.gaps.extend(loaded.is_none().then(|| Gap {
                location: self.outline.location.clone(),
                reason,
                hides_reducers: false,
            }));
            loaded
        });
        let subject = &loaded.as_ref()?.subject;
        ask(Examiner::new(subject, &subject.profile().domain.vocabulary()))
    }

    /// What the nodes that lead to `node` write to `key`.
    pub fn writes_before(&self, node: usize, key: &str) -> impl Iterator<Item = (usize, &Written)> {
        let (mut earlier, mut pending) = (BTreeSet::new(), vec![node]);
        while let Some(later) = pending.pop() {
            pending.extend(self.predecessors[later].iter().filter(|&&other| earlier.insert(other)));
        }
        let writes =
            earlier.into_iter().flat_map(|other| self.outline.nodes[other].writes.iter().map(move |it| (other, it)));
        writes.filter(move |(_, it)| it.access.key == key && !it.is_incidental)
    }

    /// Whether `key` can hold something by the time `node` runs, and whether a node is sure to have put it there.
    pub fn is_filled_before(&self, node: usize, key: &str) -> (bool, bool) {
        let writes: Vec<&Written> = self.writes_before(node, key).map(|(_, written)| written).collect();
        (!writes.is_empty() || self.outline.supplied.contains(&key), writes.iter().any(|it| it.access.is_certain))
    }

    /// Whether some route leads to `node` on a state that meets `conditions`. A node that no known route leads to may.
    fn can_start(&self, node: usize, conditions: &[Condition]) -> bool {
        let sources = &self.predecessors[node];
        !self.steps.iter().any(|step| step.nodes.contains(&node))
            || sources.iter().any(|&source| self.outline.can_lead(source, node, conditions))
    }

    fn node(&mut self, node: usize) {
        let (outline, name, sees_the_state) = (self.outline, self.name(node).to_string(), self.sees_the_state(node));
        let mut changed = HashSet::new();
        for (Access { key, location, .. }, code) in
            outline.nodes[node].mutations.iter().filter(|it| sees_the_state && changed.insert(&it.0.key))
        {
            let message = format!("node `{name}` changes `{key}` in place");
            self.findings.push(finding(
                Rule::MutatesSnapshot,
                key,
                location,
                message,
                vec![(name.clone(), code.split_whitespace().collect::<Vec<_>>().join(" "))],
            ));
        }
        let mut echoes = HashSet::new();
        for Written { access: Access { key, location, .. }, echo, conditions, .. } in &outline.nodes[node].writes {
            if outline.knows_every_key && !outline.channels.contains_key(key.as_str()) && !key.starts_with("__") {
                let message = format!(
                    "node `{name}` writes `{key}`, which no channel has.{}",
                    suggestion(key, outline.channels.keys())
                );
                let channels = outline.channels.keys().copied().collect::<Vec<_>>().join(", ");
                let facts = vec![("graph".into(), outline.location.to_string()), ("channels".into(), channels)];
                self.findings.push(finding(Rule::UnknownKey, key, location, message, facts));
            }
            let Some(echo) = echo.filter(|_| {
                sees_the_state
                    && self.can_start(node, conditions)
                    && echoes.insert(key)
                    && self.is_filled_before(node, key).0
            }) else {
                continue;
            };
            let seed = self.seed;
            let witness = self.with_reducer(key, |examiner| {
                let general = needs::echo(examiner, seed, echo != Echo::Unchanged);
                general.or_else(|| needs::echo_of(examiner, &removal_scenario()).filter(|_| echo == Echo::Reduced))
            });
            let message =
                format!("`{name}` writes back what `{key}` already holds, and its reducer does not absorb that");
            self.findings.extend(witness.map(|witness| finding(Rule::Echo, key, location, message, witness.rows())));
        }
    }

    /// A node that runs beside another which is bound to trigger it again, by a different edge.
    fn uneven_joins(&mut self, step: &Step) {
        let outline = self.outline;
        for &node in &step.nodes {
            let sources: Vec<usize> = self.predecessors[node].iter().copied().filter(|&other| other != node).collect();
            for sibling in step.tasks().filter(|&other| other != node && sources.len() > 1) {
                let mut branch = outline.reachable(sibling, true, &[node]);
                branch.insert(sibling);
                let late =
                    sources.iter().find(|it| branch.contains(it) && outline.successors(**it, true).contains(&node));
                let early = sources.iter().find(|it| !branch.contains(it));
                // If the node leads back to its sibling, the two are parts of one loop.
                let is_loop = || outline.reachable(node, true, &[]).contains(&sibling);
                if let Some((&early, &late)) = early.zip(late).filter(|_| !is_loop()) {
                    let (name, early, late) = (self.name(node), self.name(early), self.name(late));
                    let message = format!(
                        "`{name}` runs twice: once after `{early}`, and again after `{late}`, whose branch is longer"
                    );
                    let facts = vec![
                        ("first run".into(), format!("in the same step as `{}`", self.name(sibling))),
                        ("second run".into(), format!("after `{late}`")),
                    ];
                    self.findings.push(finding(
                        Rule::JoinRunsTwice,
                        name,
                        &outline.topology.vertices[node].location,
                        message,
                        facts,
                    ));
                }
            }
        }
    }
}
