//! Which features of the engine a run really used, so that a report can show that none was left out.

use std::collections::BTreeSet;

use super::spec::Spec;
use crate::graph::engine::{BarrierError, Graph, Halt, Trace};

pub(super) fn used(spec: &Spec, graph: &Graph, trace: &Trace) -> BTreeSet<&'static str> {
    let mut used = BTreeSet::new();
    let mut note = |feature, is_used: bool| {
        if is_used {
            used.insert(feature);
        }
    };
    let mut runs = vec![0; graph.topology.vertices.len()];
    for (index, step) in trace.steps.iter().enumerate() {
        note("interrupt and resume", !step.pauses.is_empty());
        note(
            "pending writes",
            !step.pauses.is_empty() && step.tasks.iter().any(|it| it.pauses() == 0 && !it.writes.is_empty()),
        );
        for task in &step.tasks {
            let name = &graph.topology.vertices[task.node].name;
            let node = spec.nodes.get(name);
            runs[task.node] += usize::from(task.argument.is_none());
            note("Send", task.argument.is_some());
            note("router", task.extras.as_ref().is_some_and(|it| !it.router_reads.is_empty()));
            note("subgraph", node.is_some_and(|it| it.subgraph.is_some()));
            note("deferred node", node.is_some_and(|it| it.defer));
            note("Command goto", node.is_some_and(|it| !it.goto.is_empty()));
            note(
                "read-dependent write",
                node.is_some_and(|it| !it.reads.is_empty() && it.writes.iter().any(|it| it.choices.len() > 1)),
            );
            note("loop", runs[task.node] > 2);
            for write in &task.writes {
                let channel = &graph.channels[write.channel];
                let is_unset = trace.held(&graph.channels, index, write.channel).is_none();
                note("Overwrite", write.overwrites);
                note("first write to an unset channel", is_unset && channel.reducer.is_some());
                note("batch channel", channel.reducer.as_ref().is_some_and(|it| it.is_batch()));
            }
        }
    }
    note(
        "join",
        graph.topology.joins.iter().any(|join| join.sources.iter().chain([&join.target]).all(|&node| runs[node] > 0)),
    );
    note("input schema", graph.input.iter().any(|write| !graph.channels[write.channel].is_input));
    note("output schema", trace.end.is_ok() && graph.channels.iter().any(|channel| !channel.is_output));
    note(ending(trace), true);
    used
}

fn ending(trace: &Trace) -> &'static str {
    match trace.end {
        Err(Halt::Barrier(BarrierError::Conflict(_))) => "InvalidUpdateError",
        Err(Halt::Barrier(BarrierError::SecondOverwrite)) => "second Overwrite",
        Err(Halt::Barrier(BarrierError::Reducer(..))) => "failing reducer",
        Err(Halt::Node { .. }) => "failing node",
        Err(Halt::RecursionLimit(_) | Halt::EndlessPauses | Halt::Overgrown) => "recursion limit",
        Ok(_) => "clean end",
    }
}
