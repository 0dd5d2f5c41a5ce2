//! Fuzzes many generated graphs, in parallel.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::compile::Reducers;
use super::features;
use super::generate::{self, Stock};
use super::shrink::shrink;
use super::spec::Spec;
use crate::graph::engine::{Graph, Semantics, Trace};
use crate::graph::explore::{Observation, Runner, explore};
use crate::graph::fuzz::fuzz;
use crate::graph::log::{Contest, OrderEffect, RunLog};
use crate::graph::options::Options;
use crate::graph::refold;
use crate::model::finding::{Evidence, Finding};
use crate::model::fuzz_report::{FuzzSummary, GraphReport};
use crate::model::law::Law;
use crate::model::reducer_report::Verdict;
use crate::model::report::Report;
use crate::model::schedule::Schedule;
use crate::model::span::Location;
use crate::model::witness::Mildness;
use crate::reducer::generate::stream;
use crate::reducer::native::Registry;
use crate::reducer::search;

/// Threads are slow, so only one graph in this many also runs on them.
const THREADED_EVERY: usize = 50;
/// Several are shrunk, because some only come down to a `Send` or a subgraph rather than two plain nodes.
const SHRUNK: usize = 6;
/// Echoes and `Send`s in a loop multiply, and a huge run shows nothing that a small one does not.
const MAX_TASKS: usize = 40;
const MAX_STATE_PARTS: usize = 250;
/// The example in a report is the first of this many graphs that a reader can take in at a glance.
const EXAMPLE_CANDIDATES: usize = 50;
const EXAMPLE_STEPS: usize = 3;
const EXAMPLE_WIDTH: usize = 4;
const NAME: &str = "generated";

/// Generates graphs from the registry's pure reducers, and fuzzes each.
pub fn generated(registry: &Registry, options: &Options) -> Report {
    Campaign::new(&[registry], options).run(&|| ())
}

pub(crate) struct Campaign<'a> {
    pub reducers: Reducers,
    options: &'a Options,
    semantics: Semantics,
    stocks: Vec<Stock>,
    /// Reducers whose commutativity held without even a difference of list order.
    commuting: BTreeSet<String>,
}

impl<'a> Campaign<'a> {
    /// Of two reducers with one name, that of the later registry counts.
    pub fn new(registries: &[&Registry], options: &'a Options) -> Self {
        let mut entries: Vec<_> = registries.iter().rev().flat_map(|registry| &registry.entries).collect();
        let mut names = BTreeSet::new();
        entries.retain(|entry| names.insert(&entry.about().name));
        let checked = entries.par_iter().filter_map(|entry| {
            let report = entry.check(&search::Options { seed: options.seed, cases: None, required: Vec::new() });
            if report.law(Law::Purity).witness.as_ref().is_some_and(|it| it.only != Some(Mildness::MessageIds)) {
                return None;
            }
            Some((report.law(Law::Commutativity).verdict == Verdict::Holds, Stock::of(&***entry, options.seed)?))
        });
        let checked: Vec<(bool, Stock)> = checked.collect();
        let commuting = checked.iter().filter(|(commutes, _)| *commutes).map(|(_, stock)| stock.name.clone()).collect();
        let stocks = checked.into_iter().map(|(_, stock)| stock).collect();
        Self { reducers: Reducers::of(registries), options, semantics: options.commit_order.into(), stocks, commuting }
    }

    /// Graph number `index`, and its run in task order.
    pub fn graph(&self, index: usize) -> (Spec, Graph, Trace) {
        let random = &mut stream(self.options.seed, index as u64);
        loop {
            let spec = generate::graph(random, &self.stocks);
            if let Some((graph, trace)) = self.baseline(&spec).filter(|(graph, trace)| is_modest(graph, trace)) {
                return (spec, graph, trace);
            }
        }
    }

    /// Which of two failures surfaces does depend on timing, in LangGraph too, so such graphs are set aside.
    pub fn baseline(&self, spec: &Spec) -> Option<(Graph, Trace)> {
        let graph = spec.compile(NAME, &self.reducers).ok()?;
        let trace = graph.run(&Schedule::default(), self.semantics);
        (!trace.has_rival_failures()).then_some((graph, trace))
    }

    /// `tick` is called after each graph.
    pub fn run(&self, tick: &(dyn Fn() + Sync)) -> Report {
        let one = |index| {
            let summary = self.fuzz(index);
            tick();
            let divergent = if summary.finish_order_dependent > 0 { vec![index] } else { Vec::new() };
            (summary, divergent)
        };
        let merge = |(mut all, mut divergent): (FuzzSummary, Vec<usize>), (more, others): (FuzzSummary, Vec<usize>)| {
            all.absorb(more);
            divergent.extend(others.into_iter().take(SHRUNK - divergent.len()));
            (all, divergent)
        };
        let (mut summary, divergent) =
            (0..self.options.graphs).into_par_iter().map(one).reduce(Default::default, merge);
        if self.stocks.is_empty() {
            let undecided =
                vec!["no reducer is pure and has updates to write, so the graphs had only plain channels".into()];
            summary.shown.push(GraphReport { name: NAME.into(), undecided, ..GraphReport::default() });
        }
        summary.shown.extend(self.example());

        let shrunk = divergent.into_par_iter().map(|index| shrink(self.graph(index).0, &mut |it| self.diverges(it)));
        let plainest = shrunk.min_by_key(|spec| (spec.routers.len() + spec.family().len(), spec.nodes.len().max(2)));
        let findings = plainest.and_then(|spec| self.finding(&spec)).into_iter().collect();
        Report { findings, fuzz: Some(summary), ..Report::new(self.options.seed) }
    }

    fn fuzz(&self, index: usize) -> FuzzSummary {
        let (spec, graph, trace) = self.graph(index);
        let runner = graph.runner(self.semantics);
        let Observation { facts, mut log, run } = runner.observation(trace);
        let Ok(()) = refold::observed::refold(&facts, &mut log, &runner.channels(&run), self.options.task_orders());
        let threaded = index.is_multiple_of(THREADED_EVERY) && run.width() > 1;
        let Ok(explored) = explore(&runner, &run, self.options.finish_orders(), threaded);
        let mut summary = FuzzSummary {
            graphs: 1,
            schedules: explored.schedules,
            finish_order_dependent: explored.divergence.is_some().into(),
            exhaustive: explored.is_exhaustive.into(),
            threaded: threaded.into(),
            features: features::used(&spec, &graph, &run).into_iter().map(|feature| (feature.into(), 1)).collect(),
            ..FuzzSummary::default()
        };
        if !explored.doubts.is_empty() {
            let name = format!("generated graph {index}");
            summary.shown.push(GraphReport { name, undecided: explored.doubts, ..GraphReport::default() });
        }
        for (step, contest) in
            log.steps.iter().enumerate().flat_map(|(at, it)| it.contests.iter().map(move |it| (at, it)))
        {
            summary.contested = 1;
            let Some(reducer) = &spec.channels[&contest.key].reducer else { continue };
            let is_predicted = self.commuting.contains(reducer)
                && !spec.stores_a_wrapper(&contest.key)
                && is_ordinary(&graph, &run, &log, step, contest);
            summary.predicted_stable += usize::from(is_predicted);
            if !matches!(contest.effect, OrderEffect::Nothing) {
                summary.task_order_dependent = 1;
                summary.law_contradictions += usize::from(is_predicted);
                summary.changed_by_task_order.insert(reducer.clone(), 1);
            }
        }
        summary
    }

    /// One of the first graphs, to show what is meant: its finish order changes nothing, and its task order would.
    fn example(&self) -> Option<GraphReport> {
        (0..self.options.graphs.min(EXAMPLE_CANDIDATES)).find_map(|index| {
            let (_, graph, trace) = self.graph(index);
            if trace.end.is_err() || trace.steps.len() > EXAMPLE_STEPS || trace.width() > EXAMPLE_WIDTH {
                return None;
            }
            let shown = graph.fuzz_with(self.options).fuzz?.shown.pop()?;
            let name = format!("generated graph {index}, as an example");
            (!shown.task_order.is_empty()).then_some(GraphReport { name, ..shown })
        })
    }

    fn diverges(&self, spec: &Spec) -> bool {
        self.baseline(spec).is_some_and(|(graph, baseline)| {
            let Ok(explored) = explore(&graph.runner(self.semantics), &baseline, self.options.finish_orders(), false);
            explored.divergence.is_some()
        })
    }

    /// A generated graph breaks most rules, and only the one about finish order is the engine's fault.
    fn finding(&self, spec: &Spec) -> Option<Finding> {
        let mut graph = spec.compile(NAME, &self.reducers).ok()?;
        graph.location = Location { file: NAME.into(), line: 1 };
        for vertex in &mut graph.topology.vertices {
            vertex.location = graph.location.clone();
        }
        let Ok(analysis) = fuzz(&graph.runner(self.semantics), self.options);
        analysis.report.findings.into_iter().find_map(|mut finding| {
            let Evidence::Schedules(divergence) = &mut finding.witness else { return None };
            divergence.graph = serde_json::to_value(spec).ok();
            Some(finding)
        })
    }
}

/// The laws say nothing about an Overwrite, or about a channel that is still unset.
fn is_ordinary(graph: &Graph, trace: &Trace, log: &RunLog, step: usize, contest: &Contest) -> bool {
    let was_set = graph.find_channel(&contest.key).is_some_and(|it| trace.held(&graph.channels, step, it).is_some());
    let mut writes = log.steps[step].tasks.iter().flat_map(|task| task.behaviour.writes_to(&contest.key));
    was_set && !writes.any(|write| write.overwrites)
}

fn is_modest(graph: &Graph, trace: &Trace) -> bool {
    let last = trace.steps.iter().rev().find_map(|step| step.checkpoint.as_ref());
    !trace.was_cut_short()
        && trace.widths().iter().sum::<usize>() <= MAX_TASKS
        && last.is_none_or(|values| graph.state(values).size() <= MAX_STATE_PARTS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_engine_that_leaks_between_siblings_is_caught() {
        let (registry, options) =
            (crate::reducer::native::builtin::registry(), Options { graphs: 300, ..Options::default() });
        let mut campaign = Campaign::new(&[&registry], &options);
        for (semantics, leaks) in [
            (Semantics::LangGraph, false),
            (Semantics::RoutersSeeSiblings, true),
            (Semantics::NodesReadLiveState, true),
        ] {
            campaign.semantics = semantics;
            let caught = campaign.run(&|| ()).fuzz.unwrap().finish_order_dependent;
            assert_eq!(caught > 0, leaks, "{semantics:?} differed in {caught} graphs");
        }
    }
}
