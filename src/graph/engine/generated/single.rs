//! Fuzzes one graph that the user gave, and applies the graph rules to its run.

use super::explore::{Options, contests, diverges, finish_orders, task_names, views};
use crate::graph::engine::{BarrierError, Graph, Step, Stop, Trace};
use crate::graph::schedule::{CommitOrder, Schedule};
use crate::graph::superstep::{self, Access, TaskFacts};
use crate::model::finding::{Evidence, Finding};
use crate::model::fuzz_report::{Divergence, FuzzSummary, GraphReport, OrderTrait};
use crate::model::outcome::FailureKind;
use crate::model::report::Report;
use crate::model::rule::Rule;
use crate::model::span::Location;

impl Graph {
    /// Runs the graph under every finish order of each narrow step, and a sample for wide ones.
    pub fn fuzz(&self) -> Report {
        self.fuzz_with(&Options::default())
    }

    /// As [`Self::fuzz`], with options.
    pub fn fuzz_with(&self, options: &Options) -> Report {
        let (orders, semantics) = (options.step_orders(), options.commit_order.into());
        let [(baseline, forward), (_, backward)] = views(self, semantics);
        let mut shown =
            GraphReport { name: self.name.clone(), runs: vec![forward, backward], ..GraphReport::default() };
        let mut summary = FuzzSummary { graphs: 1, schedules: 2, ..FuzzSummary::default() };
        let mut findings = self.rule_findings(&baseline);

        // A node that varies by itself would make every order look guilty.
        if let Some((step, _)) = baseline.first_difference(&self.run(&Schedule::default(), semantics)) {
            shown.undecided.push(format!(
                "two runs in the same order differ at step {step}, so a node or a reducer is not deterministic"
            ));
        } else {
            let explored = finish_orders(self, &baseline, orders, semantics, true);
            (summary.schedules, summary.exhaustive, summary.threaded) =
                (explored.schedules, explored.is_exhaustive.into(), 1);
            summary.finish_order_dependent = explored.divergent.is_some().into();
            let divergence =
                explored.divergent.and_then(|other| diverges(self, [Schedule::default(), other], options.commit_order));
            findings.extend(divergence.map(|it| finish_order_finding(self, it, self.location.clone())));
        }

        for contest in contests(self, &baseline, options.task_orders()) {
            summary.contested = 1;
            let Some(reordering) = &contest.reordering else { continue };
            summary.task_order_dependent = 1;
            let name = &self.channels[contest.channel].name;
            if shown.task_order.iter().all(|known| known.channel != *name) {
                shown.task_order.push(OrderTrait { step: contest.step, channel: name.clone(), only: reordering.only });
            }
            let tasks = self.facts(&baseline.steps[contest.step]);
            let writer =
                |task: usize| Some((&tasks[task], tasks[task].writes.iter().find(|write| write.key == *name)?));
            let writers: Vec<_> = contest.writers.iter().filter_map(|(task, _)| writer(*task)).collect();
            let values: Vec<_> = contest.writers.iter().map(|(_, writes)| writes[0].value.value()).collect();
            findings.extend(superstep::order_dependent(&writers, &values, reordering));
        }
        match &baseline.end {
            Err(Stop::Barrier(BarrierError::Conflict(_)))
                if findings.iter().any(|it| it.rule == Rule::WriteConflict) => {}
            Err(Stop::Barrier(error @ (BarrierError::Conflict(_) | BarrierError::SecondOverwrite))) => {
                findings.push(superstep::finding(
                    Rule::WriteConflict,
                    &self.name,
                    &self.location,
                    error.to_string(),
                    Vec::new(),
                ));
            }
            Err(Stop::Barrier(error @ BarrierError::Reducer(key, failure))) if failure.kind == FailureKind::Crash => {
                findings.push(superstep::finding(Rule::Crashes, key, &self.location, error.to_string(), Vec::new()));
            }
            Err(stop) => shown.undecided.push(format!("the run did not finish: {stop}")),
            Ok(_) => {}
        }
        summary.shown.push(shown);
        let mut report =
            Report { findings: superstep::distinct(findings), fuzz: Some(summary), ..Report::new(options.seed) };
        report.sort_findings();
        report
    }

    fn facts(&self, step: &Step) -> Vec<TaskFacts> {
        let access = |node: usize, channel: usize| {
            Access::certain(&self.channels[channel].name, &self.topology.vertices[node].location)
        };
        let facts = step.tasks.iter().zip(task_names(self, step)).map(|(task, name)| TaskFacts {
            name,
            writes: task.writes.iter().map(|write| access(task.node, write.channel)).collect(),
            router_reads: task
                .extras
                .iter()
                .flat_map(|it| &it.router_reads)
                .map(|&channel| access(task.node, channel))
                .collect(),
        });
        facts.collect()
    }

    fn rule_findings(&self, trace: &Trace) -> Vec<Finding> {
        let mut findings = Vec::new();
        for tasks in trace.steps.iter().map(|step| self.facts(step)) {
            let is_plain =
                |key: &str| self.find_channel(key).is_some_and(|channel| self.channels[channel].reducer.is_none());
            let conflicts = superstep::contested(&tasks).into_iter().filter(|writers| is_plain(&writers[0].1.key));
            findings.extend(conflicts.map(|writers| superstep::write_conflict(writers[0], writers[1], true)));
            findings.extend(superstep::routers_that_miss_a_write(&tasks));
        }
        findings
    }
}

pub(super) fn finish_order_finding(graph: &Graph, divergence: Divergence, location: Location) -> Finding {
    let channel = divergence.channel.as_ref().and_then(|name| graph.find_channel(name)).map(|it| &graph.channels[it]);
    let cause = match channel.and_then(|channel| channel.reducer.as_ref()) {
        _ if divergence.commit_order == CommitOrder::Finish => "writes were committed as they finished".into(),
        Some(reducer) if reducer.is_aliased() => {
            format!("`{}` changes the state in place, and routers call it as their tasks finish", reducer.name())
        }
        _ if divergence.runs.iter().all(|run| run.error.is_some()) => {
            "several tasks fail, and the first to finish is the one reported".into()
        }
        _ => "tasks share something that one of them changes".to_string(),
    };
    let subject = divergence.channel.clone().unwrap_or_else(|| graph.name.clone());
    Finding::new(
        Rule::FinishOrderDependent,
        &subject,
        location,
        divergence.message(&cause),
        Evidence::Schedules(Box::new(divergence)),
    )
}
