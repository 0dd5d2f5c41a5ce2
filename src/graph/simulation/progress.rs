//! What the runs so far have reached, and which script may reach more.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::author::Author;
use super::brief::{Brief, Part};
use super::inputs::Needs;
use super::stage::{Attempt, Remarks};
use crate::graph::log::{RunLog, Task};
use crate::graph::topology::ENTRY;
use crate::model::coverage::{GraphCoverage, GraphStatus, NotRun};
use crate::model::script::Script;

#[derive(Default)]
pub(super) struct Progress {
    pub runs: usize,
    pub finished_runs: usize,
    pub tasks: usize,
    /// How many runs in a row have shown nothing new.
    pub quiet_runs: usize,
    pub needs: Needs,
    pub has_run: BTreeSet<String>,
    /// Why each node, inner ones too, stopped the first time that it did.
    pub stops: BTreeMap<String, String>,
    /// The same of routers and of what is inside a node, for as long as they have never run to their end.
    pub inner_stops: BTreeMap<String, Option<String>>,
    /// The keys that some node wrote, though its source shows no such write.
    pub surprises: BTreeSet<String>,
    stand_ins: BTreeSet<String>,
    /// Each step's nodes with the keys that they wrote.
    steps: HashSet<BTreeSet<(usize, Vec<String>)>>,
    /// For each node, a script that reached it.
    reached_by: BTreeMap<String, Script>,
}

impl Progress {
    pub fn note(&mut self, log: &RunLog, remarks: &Remarks, author: &mut Author) {
        let known = (self.has_run.len(), self.steps.len(), self.needs.input_keys.len() + author.missed_keys.len());
        self.runs += 1;
        self.finished_runs += usize::from(remarks.is_finished);
        self.needs.has_failed_to_start |= !remarks.is_finished && log.steps.is_empty();
        self.tasks += remarks.attempts.len();
        self.stand_ins.extend(remarks.stand_ins.iter().cloned());
        for attempt in &remarks.attempts {
            self.note_attempt(attempt, author);
        }
        for (.., task) in log.tasks().into_iter().filter(|(.., task)| task.node != ENTRY) {
            let is_news = |key: &&String| {
                author
                    .brief
                    .facts
                    .nodes
                    .get(task.node)
                    .is_some_and(|it| it.reads.is_some() && it.writes_to(key).next().is_none())
            };
            self.surprises.extend(task.behaviour.writes.iter().map(|it| &it.key).filter(is_news).cloned());
        }
        for step in &log.steps {
            let keys = |task: &Task| task.behaviour.writes.iter().map(|it| it.key.clone()).collect();
            self.steps.insert(step.tasks.iter().map(|task| (task.node, keys(task))).collect());
        }
        let now = (self.has_run.len(), self.steps.len(), self.needs.input_keys.len() + author.missed_keys.len());
        self.quiet_runs = if now == known { self.quiet_runs + 1 } else { 0 };
    }

    fn note_attempt(&mut self, Attempt { name, is_inner, stop, missing_key }: &Attempt, author: &mut Author) {
        if *is_inner {
            let known = self.inner_stops.entry(name.clone()).or_insert(stop.clone());
            *known = known.take().filter(|_| stop.is_some());
        } else if author.script.alone.is_none() {
            self.reached_by.insert(name.clone(), author.script.clone());
        }
        let Some(stop) = stop else {
            if !is_inner {
                self.has_run.insert(name.clone());
            }
            return;
        };
        self.needs.has_stopped = true;
        self.stops.entry(name.clone()).or_insert(stop.clone());
        author.note_stop(name);
        let reads_config = |part: &Part| part.hints.keys.iter().any(|key| key == "configurable");
        let Some(key) = missing_key else { return };
        if author.brief.shapes.contains_key(key) {
            self.needs.input_keys.insert(key.clone());
            return;
        }
        author.missed_keys.insert(key.clone());
        if *is_inner || author.brief.part(name).is_none_or(reads_config) {
            self.needs.config_keys.insert(key.clone());
        }
    }

    pub fn missing<'a>(&self, brief: &'a Brief) -> Vec<&'a Part> {
        brief.parts.iter().filter(|part| !self.has_run.contains(&part.name)).collect()
    }

    /// The start of a script that came near a node that has not run. The rest is drawn anew, with that node in mind.
    pub fn steered(&self, author: &mut Author) -> Option<Script> {
        let brief = author.brief.clone();
        let predecessors = brief.facts.predecessors();
        let mut ways: Vec<(&Part, &str)> = Vec::new();
        for part in self.missing(&brief) {
            let sources = brief.facts.topology.find(&part.name).into_iter().flat_map(|node| predecessors.of(node));
            let near = sources.map(|&source| brief.facts.node_name(source)).chain([part.name.as_str()]);
            ways.extend(near.filter(|name| self.reached_by.contains_key(*name)).map(|name| (part, name)));
        }
        let &(wanted, near) = ways.choose(&mut author.random)?;
        let routes = brief.part(near).into_iter().flat_map(|part| &part.routes);
        author.favoured = routes.filter(|(_, node)| *node == wanted.name).map(|(value, _)| value.clone()).collect();
        author.favoured.extend(brief.part(near).into_iter().flat_map(|part| part.hints.literals.iter().cloned()));
        author.favoured.push(wanted.name.as_str().into());

        let mut script = self.reached_by[near].clone();
        let deciding = script.answers.iter().position(|answer| answer.site.split('/').next() == Some(near));
        // What decides the route may have been drawn by an earlier node.
        let earlier = author.random.random_range(0..script.answers.len().max(1));
        script.answers.truncate(deciding.filter(|_| author.random.random_ratio(2, 3)).unwrap_or(earlier));
        Some(script)
    }

    pub fn coverage(&self, brief: &Brief) -> GraphCoverage {
        let not_run = |part: &Part| NotRun {
            node: part.name.clone(),
            reason: self.stops.get(&part.name).map_or("no run reached it".into(), String::clone),
            is_read: brief.is_read(&part.name),
        };
        let not_run: Vec<NotRun> = self.missing(brief).into_iter().map(not_run).collect();
        let nodes = brief.parts.len();
        GraphCoverage {
            location: brief.facts.location.clone(),
            status: if not_run.len() < nodes { GraphStatus::Run } else { GraphStatus::Built },
            nodes,
            nodes_run: nodes - not_run.len(),
            nodes_checked: nodes - not_run.iter().filter(|it| !it.is_read).count(),
            runs: self.runs,
            finished_runs: self.finished_runs,
            stand_ins: self.stand_ins.iter().cloned().collect(),
            not_run,
            ..GraphCoverage::default()
        }
    }
}
