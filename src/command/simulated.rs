//! Checks one built graph: its source is read, it is run, and the two accounts become one.

use std::collections::BTreeSet;

use crate::graph::behaviour::WriteBack;
use crate::graph::causes;
use crate::graph::coverage::Analysis;
use crate::graph::facts::{BlindSpot, Facts, Hidden};
use crate::graph::options::Options;
use crate::graph::simulation::{Budget, Given, Simulated, simulate};
use crate::graph::source::{self, ReadGraph};
use crate::language::front_end::GraphMaker;
use crate::language::host::{BuiltGraph, LiveRunner};
use crate::model::coverage::GraphCoverage;
use crate::model::finding::{Basis, Finding};
use crate::model::rule::Rule;

/// A graph that has been run and read.
pub(super) struct Accounts<'a> {
    read: ReadGraph<'a>,
    simulated: Simulated,
}

/// `stored` are findings whose runs are tried first.
pub(super) fn run<'a>(
    maker: &'a dyn GraphMaker,
    graph: &BuiltGraph<'_>,
    given: &Given,
    stored: &[&Finding],
    seed: u64,
) -> Accounts<'a> {
    let (read, brief) = maker.read_built(graph);
    let is_of_this_graph =
        |finding: &&&Finding| finding.nodes.iter().all(|node| graph.facts.topology.find(node).is_some());
    let scripts: Vec<_> = stored.iter().filter(is_of_this_graph).filter_map(|it| it.run.as_deref()).collect();
    let options = Options { seed, ..Options::default() };
    Accounts {
        read,
        simulated: simulate(&LiveRunner::new(graph, brief, seed), given, &scripts, &Budget::CHECK, &options),
    }
}

/// It may load a reducer, so the worker that ran the graph had better be free again.
pub(super) fn judge(Accounts { read, simulated }: Accounts<'_>, seed: u64) -> (Analysis, GraphCoverage) {
    let Simulated { findings, mut coverage, has_run, reached, clean_writes, surprises, gaps, doubts, failure, .. } =
        simulated;
    let target = read.facts.name.clone();
    let mut analysis = source::analyse(vec![read], seed);
    for finding in findings {
        let is_sure = !needs_some_state(&finding, &analysis.graphs[0].facts);
        add(&mut analysis.report.findings, Finding { target: target.clone(), ..finding }.warning_unless(is_sure));
    }
    let facts = &analysis.graphs[0].facts;
    analysis.report.findings.retain(|finding| !is_contradicted(finding, facts, &clean_writes));
    let is_disproved = |it: &Finding| it.rule == Rule::StuckLoop && it.run.is_none() && surprises.contains(&it.subject);
    analysis.report.findings.retain(|finding| !is_disproved(finding));
    causes::link(facts, &mut analysis.report.findings);
    let seen = &mut analysis.graphs[0];
    let unseen = unseen_by_both(&seen.facts, gaps, doubts);
    seen.facts.blind_spots.extend(unseen);
    // The coverage lists the nodes that neither ran nor were read.
    let about_no_node = seen.facts.blind_spots.iter().filter(|spot| !matches!(spot.hides, Hidden::Node(_)));
    analysis.report.not_analysed = about_no_node.map(BlindSpot::gap).collect();
    seen.facts.blind_spots.retain(|spot| !matches!(&spot.hides, Hidden::Node(node) if has_run.contains(node)));
    seen.unvisited.retain(|&node| !reached.contains(seen.facts.node_name(node)));
    if let Some(failure) = failure {
        let spot =
            BlindSpot { hides: Hidden::Anything, location: seen.facts.location.clone(), reason: failure.0.clone() };
        seen.facts.blind_spots.push(spot);
        coverage.reason = Some(failure.0);
    }
    (analysis, coverage)
}

/// What the runs could not see, less what the source of a router shows.
fn unseen_by_both(read: &Facts, gaps: Vec<BlindSpot>, doubts: Vec<String>) -> Vec<BlindSpot> {
    let has_unread_router = |name: &str| {
        read.topology.find(name).is_none_or(|node| read.nodes[node].choices.iter().skip(1).any(Vec::is_empty))
    };
    let gaps = gaps.into_iter().filter(|it| matches!(&it.hides, Hidden::Node(node) if has_unread_router(node)));
    let doubts = doubts.into_iter().map(|reason| (read.location.clone(), reason));
    let spot = |(location, reason)| BlindSpot { hides: Hidden::Routes, location, reason };
    gaps.map(|it| (it.location, it.reason)).chain(doubts).map(spot).collect()
}

/// Every run may have met a conflict by chance, if fewer than two of its nodes write the key whatever the state holds.
fn needs_some_state(finding: &Finding, facts: &Facts) -> bool {
    let nodes = finding.nodes.iter().filter_map(|name| facts.topology.find(name));
    let is_conditional = |&node: &usize| {
        let mut writes = facts.nodes[node].writes_to(&finding.subject).peekable();
        writes.peek().is_some() && writes.all(|it| !it.is_certain && !it.is_incidental && !it.conditions.is_empty())
    };
    let conditional = nodes.filter(is_conditional).count();
    finding.rule == Rule::WriteConflict && conditional > 0 && finding.nodes.len() - conditional < 2
}

/// A run wins over a reading: every path makes the suspect write, on one line, and a run of it made no echo.
fn is_contradicted(finding: &Finding, facts: &Facts, clean_writes: &BTreeSet<(String, String)>) -> bool {
    let Some(key) = finding.key.as_ref().filter(|_| finding.rule == Rule::Echo && finding.run.is_none()) else {
        return false;
    };
    finding.nodes.iter().all(|node| {
        let mut writes = facts.topology.find(node).into_iter().flat_map(|it| facts.nodes[it].writes_to(key));
        clean_writes.contains(&(node.clone(), key.clone()))
            && writes.all(|it| {
                it.location == finding.location && it.write_back.is_some_and(|it| it != WriteBack::Rearranged)
            })
    })
}

/// Source has the exact line, so a run only adds its witness to what source has found too.
fn add(findings: &mut Vec<Finding>, seen: Finding) {
    let mut is_new = true;
    for read in findings.iter_mut().filter(|it| it.run.is_none() && it.is_same_fault(&seen)) {
        is_new = false;
        // The values that a reading makes up would not fit the run's script.
        if [Rule::Echo, Rule::OrderDependent].contains(&read.rule) {
            read.witness = seen.witness.clone();
        }
        if seen.severity < read.severity {
            read.message.clone_from(&seen.message);
        }
        read.severity = read.severity.min(seen.severity);
        (read.evidence, read.run) = (Some(Basis::Run), seen.run.clone());
    }
    if is_new {
        findings.push(seen);
    }
}
