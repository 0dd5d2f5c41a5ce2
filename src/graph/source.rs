//! Analyses a graph that was read from source. No node runs, and a reducer only where a rule needs one of its laws.

use super::coverage::{Analysis, Coverage};
use super::facts::{BlindSpot, Facts, Hidden};
use super::refold::sampled::{self, LoadReducer};
use super::routes::{self, Routes};
use super::rules::{self, Findings};
use crate::model::report::Report;

/// One way in which the source can wire a graph.
pub(crate) struct ReadGraph<'a> {
    pub facts: Facts,
    pub load_reducer: LoadReducer<'a>,
}

/// `variants` are all the ways of one graph, which conditions in the code that builds it choose between.
pub(crate) fn analyse(variants: Vec<ReadGraph<'_>>, seed: u64) -> Analysis {
    let mut report = Report::new(seed);
    report.graphs.extend(variants.first().map(|graph| graph.facts.location.clone()));
    let mut findings = Findings::default();
    let mut graphs = Vec::new();
    for ReadGraph { mut facts, load_reducer } in variants {
        let Routes { mut log, unreached, is_complete } = routes::follow(&facts);
        if !is_complete {
            let reason = "this graph has too many routes to follow them all".into();
            facts.blind_spots.push(BlindSpot { hides: Hidden::Routes, location: facts.location.clone(), reason });
        }
        let unloaded = sampled::refold(&facts, &mut log, &load_reducer, seed);
        facts.blind_spots.extend(unloaded);
        let undecided = rules::apply(&facts, &facts, &log, &mut findings);
        facts.blind_spots.extend(undecided);

        report.not_analysed.extend(facts.blind_spots.iter().map(BlindSpot::gap));
        let unvisited = if facts.blind_spots.is_empty() { Vec::new() } else { unreached };
        graphs.push(Coverage { facts, unvisited });
    }
    report.findings = findings.merged();
    // A node's function may live in another file than the graph, which is the one to check again.
    if let Some(graph) = graphs.first() {
        for finding in &mut report.findings {
            finding.target.clone_from(&graph.facts.name);
        }
    }
    Analysis { report, graphs }
}
