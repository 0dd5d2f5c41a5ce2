//! Leaves out of a report each finding that only follows from another, which then lists it.
//!
//! This comes last, since a cause that is allowed or baselined must not take its consequences with it.

use crate::graph::coverage::Coverage;
use crate::graph::facts::Facts;
use crate::model::finding::Finding;
use crate::model::report::Report;
use crate::model::rule::{Rule, Severity};
use crate::model::span::Span;
use crate::model::suggestion::is_a_slip;

/// This many undeclared keys that nothing reads are one habit, of returning more than the state keeps.
const HABIT: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Consequence,
    /// The same mistake, made in another place.
    Repeat,
}

/// `graphs` are those that the report is about.
pub(super) fn fold(report: &mut Report, graphs: &[Coverage]) {
    // Races are what `fuzz` is for.
    let is_kept = |it: &Finding| report.fuzz.is_some() && it.rule == Rule::FinishOrderDependent;
    let mut findings = std::mem::take(&mut report.findings);
    let unused: Vec<usize> = (0..findings.len()).filter(|&it| is_an_unused_key(&findings[it], graphs)).collect();
    let first_of_a_habit = |effect: usize| {
        let own: Vec<usize> =
            unused.iter().copied().filter(|&it| findings[it].target == findings[effect].target).collect();
        (own.len() >= HABIT && own[1..].contains(&effect)).then(|| own[0])
    };
    let direct = |effect: usize| {
        if is_kept(&findings[effect]) {
            return None;
        }
        let others =
            (0..findings.len()).filter(|&it| it != effect && findings[it].severity <= findings[effect].severity);
        let cause = others.clone().find(|&it| explains(&findings[it], &findings[effect], graphs));
        let first =
            || others.take_while(|&it| it < effect).find(|&it| repeats(&findings[it], &findings[effect], graphs));
        cause
            .map(|it| (it, Link::Consequence))
            .or_else(|| Some((first().or_else(|| first_of_a_habit(effect))?, Link::Repeat)))
    };
    let links: Vec<Option<(usize, Link)>> = (0..findings.len()).map(direct).collect();
    // Two graphs that share code may each name the other's finding, and then neither is left out.
    let root = |effect: usize| {
        let chain = std::iter::successors(links[effect], |&(cause, _)| links[cause]).take(links.len());
        let is_a_repeat = chain.clone().all(|(_, link)| link == Link::Repeat);
        Some((chain.map(|(cause, _)| cause).find(|&it| links[it].is_none())?, is_a_repeat))
    };
    let roots: Vec<_> = (0..findings.len()).map(root).collect();
    for (effect, root) in roots.iter().enumerate() {
        let &Some((root, is_a_repeat)) = root else { continue };
        let effect = findings[effect].clone();
        findings[root] = match is_a_repeat {
            true => findings[root].clone().with_repeat(&effect),
            false => findings[root].clone().with_consequence(&effect),
        };
    }
    report.findings = findings.into_iter().zip(roots).filter(|(_, root)| root.is_none()).map(|(it, _)| it).collect();
}

fn explains(cause: &Finding, effect: &Finding, graphs: &[Coverage]) -> bool {
    let is_of_its_key =
        || effect.key.is_some() && cause.fields.iter().any(|field| field.rsplit('.').next() == effect.key.as_deref());
    let own_graphs = || graphs.iter().map(|it| &it.facts).filter(|it| it.name == effect.target);
    let is_of_its_graph = cause.target == effect.target;
    let is_an_error = cause.severity == Severity::Error;
    match (cause.rule, effect.rule) {
        _ if effect.follows_from.as_ref().is_some_and(|it| **it == cause.identity()) => true,
        (Rule::MutatesState, Rule::FinishOrderDependent) => {
            is_an_error && cause.location.file == effect.location.file && is_of_its_key()
        }
        (Rule::MutatesSnapshot, Rule::FinishOrderDependent) => {
            is_an_error && is_of_its_graph && cause.shares_a_node_with(effect)
        }
        (Rule::ReducerNotInstalled, Rule::WriteConflict | Rule::BadWrite | Rule::MissingReducer) => {
            is_of_its_key() && own_graphs().any(|it| it.lost_reducers.contains(&effect.subject))
        }
        (Rule::FirstWriteSkipsReducer, Rule::BadWrite) => {
            is_of_its_key() && own_graphs().any(|it| it.unset_at_first.contains(&effect.subject))
        }
        (Rule::UnknownKey, Rule::UnknownRead) => is_of_its_graph && cause.key == effect.key,
        (Rule::MutatesSnapshot, Rule::Echo) => {
            is_of_its_graph && cause.key == effect.key && cause.shares_a_node_with(effect)
        }
        (Rule::UnknownKey, Rule::StuckLoop) => is_of_its_graph && is_a_slip(&cause.subject, &effect.subject),
        (Rule::StuckLoop, Rule::IgnoredReset) => is_of_its_graph && cause.key == effect.key,
        (Rule::MissingReducer, Rule::BrokenHistory) => is_of_its_graph,
        (Rule::StuckLoop, Rule::MutatesSnapshot) => cause.key == effect.key && cause.location == effect.location,
        _ => false,
    }
}

/// A habit of treating one key wrongly is one mistake, and so is one line or one schema that gets several wrong.
fn repeats(first: &Finding, other: &Finding, graphs: &[Coverage]) -> bool {
    let has_both = |it: &Coverage| {
        it.facts.name == first.target
            && [first, other].iter().all(|finding| it.facts.channels.contains_key(&finding.subject))
    };
    (first.rule, &first.target) == (other.rule, &other.target)
        && match first.rule {
            Rule::Echo => first.key == other.key || first.shares_a_node_with(other),
            Rule::OrderDependent | Rule::MissingReducer => first.key == other.key,
            Rule::IgnoredReset | Rule::NodeMissesWrite | Rule::RouterMissesWrite => {
                // The first span is the node at fault. `nodes` are in the order of their names.
                first.spans.first().map(|it| &it.node) == other.spans.first().map(|it| &it.node)
            }
            Rule::MutatesSnapshot => {
                let is_a_habit = first.severity == Severity::Warning && first.shares_a_node_with(other);
                first.key == other.key || first.location == other.location || is_a_habit
            }
            Rule::UnknownRead => first.shares_a_node_with(other) && graphs.iter().any(has_both),
            _ => false,
        }
}

fn is_an_unused_key(finding: &Finding, graphs: &[Coverage]) -> bool {
    let key = &finding.subject;
    let is_wanted = |facts: &Facts| {
        facts.channels.keys().any(|other| is_a_slip(key, other))
            || facts.nodes.iter().flat_map(|it| it.all_reads()).any(|it| it.key == *key)
    };
    finding.rule == Rule::UnknownKey && !graphs.iter().any(|it| it.facts.name == finding.target && is_wanted(&it.facts))
}

/// A line that reads a key for one graph or node is no mistake because another lacks the key.
pub(super) fn drop_shared_reads(findings: &mut Vec<Finding>, graphs: &[Coverage]) {
    let is_shared = |key: &str, span: &Span| {
        graphs.iter().map(|it| &it.facts).any(|facts| {
            // The node itself may be one that only a `Send` keeps the key from.
            let is_another = |&node: &usize| facts.node_name(node) != span.node || !facts.is_sent_to(node);
            let mut reads = (0..facts.nodes.len()).filter(is_another).flat_map(|node| facts.nodes[node].all_reads());
            reads.any(|it| !it.is_withheld && it.key == key && it.location == span.location)
        })
    };
    findings.retain(|it| it.rule != Rule::UnknownRead || !it.spans.iter().all(|span| is_shared(&it.subject, span)));
}
