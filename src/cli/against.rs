//! Holds the engine against the installed LangGraph.

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::graph::engine::generated::{Reducers, Spec, shrink, views};
use crate::graph::engine::{BarrierError, Graph, Semantics, Stop, Trace};
use crate::language::host::{Fault, Role, Workers};
use crate::model::error::{Error, Result};
use crate::model::fuzz_report::{Comparison, RunView};
use crate::model::value::Value;

/// All that can be seen of a run from outside.
#[derive(Deserialize)]
struct Observed {
    checkpoints: Vec<Value>,
    pauses: Vec<Value>,
    error: Value,
    output: Value,
}

pub(super) struct Referee<'a> {
    pub workers: &'a Workers,
    pub reducers: &'a Reducers,
    pub semantics: Semantics,
}

impl Referee<'_> {
    /// `graph` gives each of `count` graphs, and `tick` is called after each.
    pub fn compare(
        &self,
        count: usize,
        graph: &(dyn Fn(usize) -> Spec + Sync),
        tick: &(dyn Fn() + Sync),
    ) -> Result<Comparison> {
        let version = self.workers.remote(Role::Main).call("generated.version", ()).map_err(cannot_compare)?;
        let differs =
            |index| self.disagreement(&graph(index)).map(|found| found.map(|_| index)).inspect(|_| tick()).transpose();
        let disagreeing =
            (0..count).into_par_iter().with_max_len(8).filter_map(differs).collect::<Result<Vec<usize>>>()?;
        let mut example = Vec::new();
        if let Some(&first) = disagreeing.first() {
            let spec = shrink(graph(first), &mut |smaller| matches!(self.disagreement(smaller), Ok(Some(_))));
            example.push(("graph".into(), json!(spec).to_string()));
            example.extend(self.disagreement(&spec)?.into_iter().flatten());
        }
        Ok(Comparison { version, compared: count, disagreements: disagreeing.len(), example })
    }

    /// Runs the graph with its tasks finishing in task order, and then in the reverse.
    fn disagreement(&self, spec: &Spec) -> Result<Option<[(String, String); 3]>> {
        let graph = spec.compile("", self.reducers).map_err(|mistake| Error(mistake.message))?;
        let runs = views(&graph, self.semantics);
        if runs[0].0.has_rival_failures() {
            return Err(Error("two tasks of one step fail, and which of them LangGraph reports is not fixed".into()));
        }
        if runs[0].0.was_cut_short() {
            return Err(Error("the graph keeps pausing or growing, so its run has no end to compare".into()));
        }
        let mut remote = self.workers.remote(Role::Main);
        let orders: Vec<Vec<Vec<&str>>> =
            runs.iter().map(|(_, view)| view.steps.iter().map(|step| step.finish_order()).collect()).collect();
        let request = json!({ "spec": spec, "orders": orders, "recursion_limit": graph.recursion_limit });
        let theirs: Vec<Observed> = remote.call("generated.run", request).map_err(cannot_compare)?;
        let differences = runs.iter().zip(&theirs).zip(["task order", "reverse order"]).filter_map(
            |(((trace, view), theirs), order)| {
                let (ours, theirs) = (observe(&graph, trace, view).parts(), theirs.parts());
                let ((what, ours), (_, theirs)) =
                    ours.into_iter().zip(theirs).find(|(ours, theirs)| !ours.1.is_same_as(&theirs.1))?;
                let rows = [
                    ("differs in", format!("{what}, finishing in {order}")),
                    ("reducer-lab", ours.to_string()),
                    ("LangGraph", theirs.to_string()),
                ];
                Some(rows.map(|(label, text)| (label.into(), text)))
            },
        );
        Ok(differences.into_iter().next())
    }
}

impl Observed {
    fn parts(&self) -> [(&'static str, Value); 4] {
        let list = |values: &[Value]| Value::list(values.iter().cloned());
        [
            ("the checkpoints", list(&self.checkpoints)),
            ("the paused states", list(&self.pauses)),
            ("the error", self.error.clone()),
            ("the output", self.output.clone()),
        ]
    }
}

fn observe(graph: &Graph, trace: &Trace, view: &RunView) -> Observed {
    // Messages are compared by their fields, since the classes differ between the languages.
    let plain =
        |value: &Value| value.rewritten(&mut |part| if let Value::Object(_, fields) = part { *fields } else { part });
    let state = |values: &Option<_>| values.as_ref().map_or(Value::None, |values| plain(&graph.state(values)));
    let error = trace.end.as_ref().err().map(|stop| match stop {
        // A Python reducer words its complaint in its own way.
        Stop::Barrier(BarrierError::Reducer(..)) => "a reducer raised".into(),
        other => other.to_string(),
    });
    Observed {
        checkpoints: view.steps.iter().filter_map(|step| step.state.as_ref()).map(plain).collect(),
        pauses: trace.steps.iter().flat_map(|step| &step.pauses).map(|it| plain(&graph.state(it))).collect(),
        error: error.as_deref().map_or(Value::None, Value::from),
        output: trace.end.as_ref().map_or(Value::None, state),
    }
}

fn cannot_compare(fault: Fault) -> Error {
    match fault {
        Fault::Unavailable(error) => error,
        Fault::Raised(raised) if raised.class == "ModuleNotFoundError" => Error(
            "LangGraph is not installed for this interpreter. Install it, or choose another with --python.".into(),
        ),
        Fault::Raised(raised) => {
            Error(format!("LangGraph could not run a graph: {}: {}", raised.class, raised.message))
        }
        Fault::Died(fate) => Error(format!("LangGraph {fate}")),
    }
}
