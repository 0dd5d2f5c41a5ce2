//! Tells which findings about one graph only follow from another, so that a report can give each cause once.

use std::collections::HashSet;

use super::facts::Facts;
use super::routes::meetings;
use super::topology::ENTRY;
use crate::model::finding::Finding;
use crate::model::rule::{Rule, Severity};

/// The rules that only fire because tasks share a step.
const OF_MEETINGS: [Rule; 5] =
    [Rule::WriteConflict, Rule::OrderDependent, Rule::RouterMissesWrite, Rule::NodeMissesWrite, Rule::JoinRunsTwice];

type Meetings = HashSet<[usize; 2]>;

/// `facts` are what source shows of the graph that `findings` are about.
pub(crate) fn link(facts: &Facts, findings: &mut [Finding]) {
    if findings.iter().any(|it| OF_MEETINGS.contains(&it.rule)) {
        let as_it_is = meetings(facts);
        (0..findings.len()).for_each(|position| link_to_stray_edge(facts, &as_it_is, position, findings));
        link_to_early_joins(facts, &as_it_is, findings);
    }
    link_keys_of_the_whole_state(facts, findings);
    let is_of_the_wiring = |it: &&mut Finding| OF_MEETINGS.contains(&it.rule) || it.rule == Rule::StrayEdge;
    for finding in findings.iter_mut().filter(|_| facts.is_wired_by_guess).filter(is_of_the_wiring) {
        let condition = "your settings can wire the graph this way, which could not be told";
        *finding = finding.clone().with_fact("only if", condition).warning_unless(false);
    }
}

/// The positions of the findings whose nodes would no longer meet in `mended`.
fn explained(facts: &Facts, as_it_is: &Meetings, mended: &Facts, findings: &[Finding]) -> Vec<usize> {
    let when_mended = meetings(mended);
    let meet = |finding: &Finding, pairs: &Meetings| {
        let nodes: Vec<usize> = finding.spans.iter().filter_map(|span| facts.topology.find(&span.node)).collect();
        let are_several = nodes.iter().any(|&it| it != nodes[0]);
        nodes
            .iter()
            .any(|&one| nodes.iter().any(|&other| (one != other || !are_several) && pairs.contains(&[one, other])))
    };
    let is_explained = |it: &Finding| {
        OF_MEETINGS.contains(&it.rule) && it.follows_from.is_none() && meet(it, as_it_is) && !meet(it, &when_mended)
    };
    (0..findings.len()).filter(|&position| is_explained(&findings[position])).collect()
}

fn follow(findings: &mut [Finding], cause: usize, consequences: impl IntoIterator<Item = usize>) {
    let identity = Box::new(findings[cause].identity());
    for position in consequences.into_iter().filter(|&it| it != cause) {
        findings[position].follows_from = Some(identity.clone());
    }
}

/// The edge takes on the severity of the gravest thing that it leads to.
fn link_to_stray_edge(facts: &Facts, as_it_is: &Meetings, position: usize, findings: &mut [Finding]) {
    let finding = &findings[position];
    let Some(node) = facts.topology.find(&finding.subject).filter(|_| finding.rule == Rule::StrayEdge) else { return };
    let mut mended = facts.clone();
    let edges = std::mem::take(&mut mended.topology.vertices[node].edges);
    for option in mended.node_mut(node).choices.iter_mut().take(1).flatten().filter(|it| it.targets().next().is_none())
    {
        option.nodes.clone_from(&edges);
    }
    let consequences = explained(facts, as_it_is, &mended, findings);
    findings[position].severity =
        consequences.iter().map(|&it| findings[it].severity).min().unwrap_or(finding.severity);
    follow(findings, position, consequences);
}

/// All that follows a join which runs twice runs twice too, and beside itself. An error stays a finding of its own.
fn link_to_early_joins(facts: &Facts, as_it_is: &Meetings, findings: &mut [Finding]) {
    let depths = depths(facts);
    let joins = findings.iter().enumerate().filter(|(_, it)| it.rule == Rule::JoinRunsTwice);
    let mut joins: Vec<(usize, usize)> =
        joins.filter_map(|(position, it)| Some((position, facts.topology.find(&it.subject)?))).collect();
    joins.sort_by_key(|&(_, node)| depths[node]);
    for (rank, &(position, node)) in joins.iter().enumerate() {
        if findings[position].follows_from.is_some() {
            continue;
        }
        let mut mended = facts.clone();
        mended.topology.vertices[node].deferred = true;
        let mut consequences = explained(facts, as_it_is, &mended, findings);
        consequences.retain(|&it| {
            findings[it].severity == Severity::Warning && joins[..rank].iter().all(|(earlier, _)| *earlier != it)
        });
        follow(findings, position, consequences);
    }
}

/// For each node, the fewest steps that lead to it.
fn depths(facts: &Facts) -> Vec<usize> {
    let (mut depths, mut level) = (vec![usize::MAX; facts.nodes.len()], vec![ENTRY]);
    for depth in 0..facts.nodes.len() {
        level.iter().for_each(|&node| depths[node] = depth);
        level =
            level.iter().flat_map(|&node| facts.successors(node)).filter(|&next| depths[next] == usize::MAX).collect();
        level.sort_unstable();
        level.dedup();
    }
    depths
}

/// A node that returns the whole state writes every key, which is one mistake however many keys there are.
fn link_keys_of_the_whole_state(facts: &Facts, findings: &mut [Finding]) {
    for node in 0..facts.nodes.len() {
        let is_its_doing = |it: &Finding| {
            let mut writes = facts.nodes[node].writes_to(&it.subject).peekable();
            let is_spelt_out = writes.peek().is_some() && writes.all(|it| it.is_incidental);
            let is_a_subgraphs = facts.topology.vertices[node].is_a_subgraph;
            it.nodes.iter().any(|name| name == facts.node_name(node)) && (is_spelt_out || is_a_subgraphs)
        };
        let is_a_cause = |findings: &[Finding], it: &Finding| {
            findings.iter().any(|other| other.follows_from.as_deref() == Some(&it.identity()))
        };
        for rule in [Rule::Echo, Rule::WriteConflict] {
            let is_free = |it: &Finding| {
                it.rule == rule && it.follows_from.is_none() && is_its_doing(it) && !is_a_cause(findings, it)
            };
            let all: Vec<usize> = (0..findings.len()).filter(|&it| is_free(&findings[it])).collect();
            if let Some(&gravest) = all.iter().min_by_key(|&&it| findings[it].severity) {
                let remedy = match facts.topology.vertices[node].is_a_subgraph {
                    true => "Give it an output schema with only the keys that it changes",
                    false => "Return only the keys that it changes",
                };
                let why = format!("`{}` returns the whole state. {remedy}", facts.node_name(node));
                findings[gravest] = findings[gravest].clone().with_fact("cause", why);
                follow(findings, gravest, all);
            }
        }
    }
}
