//! Checks one built graph: its source is read, it is run, and the two accounts become one.

use crate::graph::coverage::Analysis;
use crate::graph::facts::{BlindSpot, Hidden};
use crate::graph::options::Options;
use crate::graph::simulation::{Budget, Given, Simulated, simulate};
use crate::graph::source;
use crate::language::front_end::GraphMaker;
use crate::language::host::{BuiltGraph, LiveRunner};
use crate::model::coverage::GraphCoverage;
use crate::model::finding::{Basis, Finding};

/// `stored` are findings whose runs are tried first.
pub(super) fn check(
    maker: &dyn GraphMaker,
    graph: &BuiltGraph<'_>,
    given: &Given,
    stored: &[&Finding],
    seed: u64,
) -> (Analysis, GraphCoverage) {
    let (read, brief) = maker.read_built(graph);
    let is_of_this_graph =
        |finding: &&&Finding| finding.nodes.iter().all(|node| graph.facts.topology.find(node).is_some());
    let scripts: Vec<_> = stored.iter().filter(is_of_this_graph).filter_map(|it| it.run.as_deref()).collect();
    let options = Options { seed, ..Options::default() };
    let Simulated { findings, mut coverage, has_run, failure, .. } =
        simulate(&LiveRunner::new(graph, brief, seed), given, &scripts, &Budget::CHECK, &options);

    let mut analysis = source::analyse(vec![read], seed);
    for finding in findings {
        add(&mut analysis.report.findings, Finding { target: graph.facts.name.clone(), ..finding });
    }
    // The coverage lists the nodes that neither ran nor were read.
    let seen = &mut analysis.graphs[0];
    let about_no_node = seen.facts.blind_spots.iter().filter(|spot| !matches!(spot.hides, Hidden::Node(_)));
    analysis.report.not_analysed = about_no_node.map(BlindSpot::gap).collect();
    seen.facts.blind_spots.retain(|spot| !matches!(&spot.hides, Hidden::Node(node) if has_run.contains(node)));
    seen.unvisited.retain(|&node| !has_run.contains(seen.facts.node_name(node)));
    if let Some(failure) = failure {
        let spot =
            BlindSpot { hides: Hidden::Anything, location: seen.facts.location.clone(), reason: failure.0.clone() };
        seen.facts.blind_spots.push(spot);
        coverage.reason = Some(failure.0);
    }
    (analysis, coverage)
}

/// Source has the exact line, so a run only adds its witness to what source has found too.
fn add(findings: &mut Vec<Finding>, seen: Finding) {
    let mut is_new = true;
    for read in findings.iter_mut().filter(|it| it.run.is_none() && it.is_same_fault(&seen)) {
        is_new = false;
        read.severity = read.severity.min(seen.severity);
        (read.evidence, read.run) = (Some(Basis::Run), seen.run.clone());
    }
    if is_new {
        findings.push(seen);
    }
}
