//! Holds the engine against the installed LangGraph.

use rayon::prelude::*;

use crate::graph::engine::generated::{Reducers, Spec, shrink};
use crate::graph::engine::{BarrierError, Graph, Halt, Semantics, Trace, Values};
use crate::graph::explore::Runner;
use crate::language::host::{Fault, Role, Workers};
use crate::language::python::{LangGraphVersion, ObservedRun, RunSpec};
use crate::model::error::{Error, Result};
use crate::model::fuzz_report::{Comparison, StepView};
use crate::model::schedule::Schedule;
use crate::model::value::Value;

/// Graphs differ much in cost, so threads take few at a time.
const GRAPHS_PER_BATCH: usize = 8;

pub(super) struct EngineComparison<'a> {
    pub workers: &'a Workers,
    pub reducers: &'a Reducers,
    pub semantics: Semantics,
}

impl EngineComparison<'_> {
    /// `graph` gives each of `count` graphs, and `tick` is called after each.
    pub fn of(
        &self,
        count: usize,
        graph: &(dyn Fn(usize) -> Spec + Sync),
        tick: &(dyn Fn() + Sync),
    ) -> Result<Comparison> {
        let version = self.workers.remote(Role::Main).call(&LangGraphVersion).map_err(cannot_compare)?;
        let disagrees = |index| {
            let disagreement = self.disagreement(&graph(index));
            tick();
            Ok(disagreement?.is_some())
        };
        let verdicts =
            (0..count).into_par_iter().with_max_len(GRAPHS_PER_BATCH).map(disagrees).collect::<Result<Vec<bool>>>()?;
        let mut example = Vec::new();
        if let Some(first) = verdicts.iter().position(|&disagrees| disagrees) {
            let spec = shrink(graph(first), &mut |smaller| matches!(self.disagreement(smaller), Ok(Some(_))));
            example.push(("graph".into(), serde_json::json!(spec).to_string()));
            example.extend(self.disagreement(&spec)?.into_iter().flatten());
        }
        Ok(Comparison { version, compared: count, disagreements: verdicts.iter().filter(|&&it| it).count(), example })
    }

    /// Runs the graph with its tasks finishing in task order, and then in the reverse.
    fn disagreement(&self, spec: &Spec) -> Result<Option<[(String, String); 3]>> {
        let graph = spec.compile("", self.reducers).map_err(|mistake| Error(mistake.message))?;
        let forward = graph.run(&Schedule::default(), self.semantics);
        if forward.has_rival_failures() {
            return Err(Error("two tasks of one step fail, and which of them LangGraph reports is not fixed".into()));
        }
        if forward.was_cut_short() {
            return Err(Error("the graph keeps pausing or growing, so its run has no end to compare".into()));
        }
        let schedules = [Schedule::default(), Schedule::reversing(&forward.widths())];
        let traces = [forward, graph.run(&schedules[1], self.semantics)];
        let views = [0, 1].map(|side| graph.runner(self.semantics).view(&traces[side], &schedules[side]));
        let orders = views.iter().map(|view| view.steps.iter().map(StepView::finish_order).collect()).collect();
        let request = RunSpec { spec, orders, recursion_limit: graph.recursion_limit };
        let theirs = self.workers.remote(Role::Main).call(&request).map_err(cannot_compare)?;

        for ((trace, theirs), order) in traces.iter().zip(theirs).zip(["task order", "reverse order"]) {
            let mut pairs = parts(observe(&graph, trace)).into_iter().zip(parts(theirs));
            if let Some(((what, ours), (_, theirs))) = pairs.find(|(ours, theirs)| !ours.1.is_same_as(&theirs.1)) {
                let rows = [
                    ("differs in", format!("{what}, finishing in {order}")),
                    ("reducer-lab", ours.to_string()),
                    ("LangGraph", theirs.to_string()),
                ];
                return Ok(Some(rows.map(|(label, text)| (label.into(), text))));
            }
        }
        Ok(None)
    }
}

fn parts(run: ObservedRun) -> [(&'static str, Value); 4] {
    [
        ("the checkpoints", Value::list(run.checkpoints)),
        ("the paused states", Value::list(run.pauses)),
        ("the error", run.error),
        ("the output", run.output),
    ]
}

fn observe(graph: &Graph, trace: &Trace) -> ObservedRun {
    // Messages are compared by their fields, since the classes differ between the languages.
    let state = |values: &Values| {
        graph.state(values).rewritten(&mut |part| if let Value::Object(_, fields) = part { *fields } else { part })
    };
    let (error, output) = match &trace.end {
        Ok(output) => (Value::None, output.as_ref().map_or(Value::None, state)),
        // A Python reducer words its complaint in its own way.
        Err(Halt::Barrier(BarrierError::Reducer(..))) => ("a reducer raised".into(), Value::None),
        Err(other) => (other.to_string().as_str().into(), Value::None),
    };
    ObservedRun {
        checkpoints: trace.steps.iter().filter_map(|step| step.checkpoint.as_ref()).map(state).collect(),
        pauses: trace.steps.iter().flat_map(|step| &step.pauses).map(state).collect(),
        error,
        output,
    }
}

fn cannot_compare(fault: Fault) -> Error {
    Error(match fault {
        Fault::Unavailable(error) => return error,
        Fault::Raised(raised) if raised.class == "ModuleNotFoundError" => {
            "LangGraph is not installed for this interpreter. Install it, or choose another with --python.".into()
        }
        Fault::Raised(raised) => format!("LangGraph could not run a graph: {}: {}", raised.class, raised.message()),
        Fault::Died(death) => format!("LangGraph {death}"),
    })
}
