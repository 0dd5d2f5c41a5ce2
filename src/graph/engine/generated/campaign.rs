//! Fuzzes many generated graphs, in parallel.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::compile::Reducers;
use super::explore::{Options, contests, diverges, finish_orders};
use super::features;
use super::generate::{self, Stock};
use super::shrink::shrink;
use super::single::finish_order_finding;
use super::spec::Spec;
use crate::graph::engine::{Graph, Semantics, Trace};
use crate::graph::schedule::Schedule;
use crate::model::finding::Finding;
use crate::model::fuzz_report::{Divergence, FuzzSummary, GraphReport};
use crate::model::reducer_report::{Mildness, Verdict};
use crate::model::report::Report;
use crate::model::span::Location;
use crate::reducer::generate::stream;
use crate::reducer::law::Law;
use crate::reducer::native::registry::Registry;
use crate::reducer::search;

const THREADED_EVERY: usize = 50;
/// Several are shrunk, because some only come down to a `Send` or a subgraph rather than two plain nodes.
const SHRUNK: usize = 6;
const MAX_TASKS: usize = 40;
const MAX_STATE_PARTS: usize = 250;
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
    pub fn new(registries: &[&Registry], options: &'a Options) -> Self {
        let mut entries: Vec<_> = registries.iter().rev().flat_map(|registry| &registry.entries).collect();
        let mut names = BTreeSet::new();
        entries.retain(|entry| names.insert(&entry.about().name));
        let checked = entries.par_iter().filter_map(|entry| {
            let report = entry.check(&search::Options { seed: options.seed, ..search::Options::default() });
            let is_pure =
                report.law(Law::Purity).witness.as_ref().is_none_or(|it| it.only == Some(Mildness::MessageIds));
            let stock = Stock::of(&***entry, options.seed).filter(|_| is_pure)?;
            Some((report.law(Law::Commutativity).verdict == Verdict::Holds, stock))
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
            let divergent = Vec::from_iter((summary.finish_order_dependent > 0).then_some(index));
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
        let shrunk: Vec<Spec> = divergent
            .into_par_iter()
            .map(|index| shrink(self.graph(index).0, &mut |it| self.divergent(it).is_some()))
            .collect();
        let plainest =
            shrunk.into_iter().min_by_key(|spec| (spec.routers.len() + spec.family().len(), spec.nodes.len().max(2)));
        Report {
            findings: plainest.and_then(|spec| self.finding(&spec)).into_iter().collect(),
            fuzz: Some(summary),
            ..Report::new(self.options.seed)
        }
    }

    fn fuzz(&self, index: usize) -> FuzzSummary {
        let (spec, graph, baseline) = self.graph(index);
        let threaded = index.is_multiple_of(THREADED_EVERY) && baseline.width() > 1;
        let explored = finish_orders(&graph, &baseline, self.options.step_orders(), self.semantics, threaded);
        let mut summary = FuzzSummary {
            graphs: 1,
            schedules: explored.schedules,
            finish_order_dependent: explored.divergent.is_some().into(),
            exhaustive: explored.is_exhaustive.into(),
            threaded: threaded.into(),
            features: features::used(&spec, &graph, &baseline).into_iter().map(|feature| (feature.into(), 1)).collect(),
            ..FuzzSummary::default()
        };
        for contest in contests(&graph, &baseline, self.options.task_orders()) {
            summary.contested = 1;
            let Some(reducer) = &graph.channels[contest.channel].reducer else { continue };
            // The laws say nothing about an Overwrite, or about a state that no reducer made.
            let is_ordinary = contest.was_set
                && !spec.stores_a_wrapper(&graph.channels[contest.channel].name)
                && contest.writers.iter().flat_map(|(_, writes)| writes).all(|write| !write.overwrites);
            let is_predicted = is_ordinary && self.commuting.contains(reducer.name());
            summary.predicted_stable += usize::from(is_predicted);
            if contest.reordering.is_some() {
                summary.task_order_dependent = 1;
                summary.law_contradictions += usize::from(is_predicted);
                summary.changed_by_task_order.insert(reducer.name().into(), 1);
            }
        }
        summary
    }

    /// One of the first graphs, to show what is meant: its finish order changes nothing, and its task order would.
    fn example(&self) -> Option<GraphReport> {
        let is_small = |trace: &Trace| trace.end.is_ok() && trace.steps.len() <= 3 && trace.width() <= 4;
        let graphs = (0..self.options.graphs.min(THREADED_EVERY))
            .map(|index| (index, self.graph(index)))
            .filter(|(_, it)| is_small(&it.2));
        let mut shown = graphs.filter_map(|(index, (_, graph, _))| {
            Some(GraphReport {
                name: format!("generated graph {index}, as an example"),
                ..graph.fuzz_with(self.options).fuzz?.shown.pop()?
            })
        });
        shown.find(|graph| !graph.task_order.is_empty())
    }

    fn divergent(&self, spec: &Spec) -> Option<(Graph, Schedule)> {
        let (graph, baseline) = self.baseline(spec)?;
        let schedule = finish_orders(&graph, &baseline, self.options.step_orders(), self.semantics, false).divergent?;
        Some((graph, schedule))
    }

    fn finding(&self, spec: &Spec) -> Option<Finding> {
        let (graph, schedule) = self.divergent(spec)?;
        let divergence = diverges(&graph, [Schedule::default(), schedule], self.options.commit_order)?;
        let divergence = Divergence { graph: serde_json::to_value(spec).ok(), ..divergence };
        Some(finish_order_finding(&graph, divergence, Location { file: NAME.into(), line: 1 }))
    }
}

/// Echoes and `Send`s in a loop multiply, and a huge run shows nothing that a small one does not.
fn is_modest(graph: &Graph, trace: &Trace) -> bool {
    let last = trace.steps.iter().rev().find_map(|step| step.checkpoint.as_ref());
    !trace.was_cut_short()
        && trace.steps.iter().map(|step| step.tasks.len()).sum::<usize>() <= MAX_TASKS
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
