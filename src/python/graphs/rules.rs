//! The graph rules, applied to an outline. A reducer is only run where a rule needs one of its laws.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::outline::{Echo, Outline, Written};
use super::steps::Step;
use crate::check::{Examiner, needs};
use crate::python::known_types::removal_scenario;
use crate::python::load::{Running, Source};
use crate::python::runtime::Python;
use crate::python::source::Channel;
use crate::report::{Finding, Gap};
use crate::rule::Rule;
use crate::subject::Subject;
use crate::suggestion::suggestion;
use crate::superstep::{self, Access, TaskFacts, Writer, finding};
use crate::value::Value;

pub(super) struct Judge<'p, 'o> {
    python: &'p Python<'p>,
    outline: &'o Outline<'p>,
    seed: u64,
    steps: BTreeSet<Step>,
    /// `None` for a reducer that cannot be loaded.
    reducers: HashMap<&'p str, Option<Running<'p>>>,
    findings: Vec<Finding>,
    gaps: Vec<Gap>,
}

pub(super) fn judge<'p>(python: &'p Python<'p>, outline: &Outline<'p>, seed: u64) -> (Vec<Finding>, Vec<Gap>) {
    let (steps, is_complete) = outline.steps();
    let mut judge = Judge {
        python,
        outline,
        seed,
        steps,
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
    let mut pairs = HashSet::new();
    for step in judge.steps.clone() {
        let tasks: Vec<usize> = step.tasks().collect();
        for (position, &first) in tasks.iter().enumerate() {
            tasks[position + 1..]
                .iter()
                .filter(|&&second| pairs.insert((first, second)))
                .for_each(|&second| judge.siblings(first, second));
        }
        judge.uneven_joins(&step);
    }
    (superstep::distinct(judge.findings), judge.gaps)
}

impl<'p> Judge<'p, '_> {
    fn name(&self, node: usize) -> &str {
        &self.outline.topology.vertices[node].name
    }

    /// A task that only `Send`s start is given their argument, which is not the state.
    fn sees_the_state(&self, node: usize) -> bool {
        self.steps.iter().any(|step| step.nodes.contains(&node))
            || self.steps.iter().all(|step| !step.sends.contains(&node))
    }

    fn with_reducer<T>(&mut self, key: &str, ask: impl FnOnce(Examiner<'_>) -> Option<T>) -> Option<T> {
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
    fn writes_before(&self, node: usize, key: &str) -> impl Iterator<Item = (usize, &Written)> {
        let writes =
            self.outline.nodes.iter().enumerate().flat_map(|(other, it)| it.writes.iter().map(move |it| (other, it)));
        writes.filter(move |(other, it)| {
            it.access.key == key && !it.is_incidental && self.outline.reachable(*other, false, &[]).contains(&node)
        })
    }

    /// Whether `key` can hold something by the time `node` runs, and whether a node is sure to have put it there.
    fn is_filled_before(&self, node: usize, key: &str) -> (bool, bool) {
        let writes: Vec<&Written> = self.writes_before(node, key).map(|(_, written)| written).collect();
        (!writes.is_empty() || self.outline.supplied.contains(&key), writes.iter().any(|it| it.access.is_certain))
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
        for Written { access: Access { key, location, .. }, echo, .. } in &outline.nodes[node].writes {
            if outline.knows_every_key && !outline.channels.contains_key(key.as_str()) && !key.starts_with("__") {
                let message = format!(
                    "node `{name}` writes `{key}`, which no channel has.{}",
                    suggestion(key, outline.channels.keys())
                );
                let facts = vec![("channels".into(), outline.channels.keys().copied().collect::<Vec<_>>().join(", "))];
                self.findings.push(finding(Rule::UnknownKey, key, location, message, facts));
            }
            let Some(echo) =
                echo.filter(|_| sees_the_state && echoes.insert(key) && self.is_filled_before(node, key).0)
            else {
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

    fn facts(&self, node: usize, label: &str) -> TaskFacts {
        let behaviour = &self.outline.nodes[node];
        let is_news = |it: &&Written| {
            it.echo != Some(Echo::Unchanged) && self.outline.channels.contains_key(it.access.key.as_str())
        };
        let writes = behaviour.writes.iter().filter(is_news).map(|it| it.access.clone()).collect();
        TaskFacts { name: format!("{}{label}", self.name(node)), writes, router_reads: behaviour.router_reads.clone() }
    }

    fn siblings(&mut self, first: usize, second: usize) {
        let outline = self.outline;
        let labels = if first == second { ["#0", "#1"] } else { ["", ""] };
        let tasks = [self.facts(first, labels[0]), self.facts(second, labels[1])];
        self.findings.extend(superstep::routers_that_miss_a_write(&tasks));

        let has = |step: &Step, node| step.tasks().any(|it| it == node);
        let always_together = self.steps.iter().all(|step| has(step, first) == has(step, second));
        let mut tried = HashSet::new();
        for (ours, theirs) in outline.nodes[first]
            .writes
            .iter()
            .flat_map(|ours| outline.nodes[second].writes.iter().map(move |theirs| (ours, theirs)))
        {
            let key = ours.access.key.as_str();
            // Tasks that `Send`s start each test their own argument.
            let share_the_state = self.sees_the_state(first) && self.sees_the_state(second);
            let exclude_each_other =
                || share_the_state && ours.conditions.iter().any(|a| theirs.conditions.iter().any(|b| a.excludes(b)));
            if key != theirs.access.key
                || (!share_the_state && (ours.is_incidental || theirs.is_incidental))
                || exclude_each_other()
            {
                continue;
            }
            let access = |node, it: &Written| Access {
                is_certain: it.access.is_certain || (it.is_incidental && self.is_filled_before(node, key).1),
                ..it.access.clone()
            };
            match outline.channels.get(key).map(|field| &field.declaration.channel) {
                Some(Channel::Plain) if tried.insert((key, None)) => {
                    let conflict = superstep::write_conflict(
                        (&tasks[0], &access(first, ours)),
                        (&tasks[1], &access(second, theirs)),
                        always_together,
                    );
                    self.findings.push(conflict);
                }
                Some(Channel::Reduced { .. }) if tried.insert((key, Some([&ours.sketch, &theirs.sketch]))) => {
                    let sketches = [ours, theirs].map(|it| self.in_full(it, [first, second]));
                    self.clash([(&tasks[0], &ours.access), (&tasks[1], &theirs.access)], sketches);
                }
                _ => {}
            }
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
                    |part| if part == Value::Constant("?".into()) { Value::Constant("=old".into()) } else { part };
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

    /// A node that runs beside another which is bound to trigger it again, by a different edge.
    fn uneven_joins(&mut self, step: &Step) {
        let outline = self.outline;
        for &node in &step.nodes {
            let sources: Vec<usize> = (0..outline.nodes.len())
                .filter(|&other| other != node && outline.successors(other, false).contains(&node))
                .collect();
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
