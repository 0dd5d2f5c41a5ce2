//! Turns an undeclared key that nothing can depend on into a note.

use std::path::PathBuf;

use crate::graph::behaviour::{Doer, Write};
use crate::graph::coverage::{Analysis, Coverage};
use crate::graph::facts::Facts;
use crate::model::finding::Finding;
use crate::model::rule::Rule;
use crate::model::suggestion::is_a_slip;
use crate::project::Workspace;

/// `project` are all the files in which a caller, a test or a front end could look for the key.
pub(super) fn set_aside(Analysis { report, graphs }: &mut Analysis, project: &[PathBuf], workspace: &Workspace) {
    // Any second mention keeps the finding, so a mere part of a word errs on the safe side.
    let is_named_once = |key: &str| {
        let texts = project.iter().filter_map(|file| workspace.sources.code_if(file, |text| text.contains(key)));
        texts.map(|text| text.map_or(0, |text| text.matches(key).count())).sum::<usize>() == 1
    };
    let is_spare =
        |it: &mut Finding| is_unused(it, graphs) && is_beside_a_real_write(it, graphs) && is_named_once(&it.subject);
    for Finding { location, subject, .. } in report.findings.extract_if(.., is_spare) {
        report.notes.push(format!("{location}: LangGraph drops the key `{subject}`, which nothing else names"));
    }
}

/// Whether it is an undeclared key that no node reads, and that is no near spelling of a channel.
pub(super) fn is_unused(finding: &Finding, graphs: &[Coverage]) -> bool {
    let key = &finding.subject;
    let is_wanted = |facts: &Facts| {
        facts.channels.keys().any(|other| is_a_slip(key, other))
            || facts.nodes.iter().flat_map(|it| it.all_reads()).any(|it| it.key == *key)
    };
    finding.rule == Rule::UnknownKey && !graphs.iter().any(|it| it.facts.name == finding.target && is_wanted(&it.facts))
}

/// A node whose whole result is dropped does nothing, which cannot be meant.
fn is_beside_a_real_write(finding: &Finding, graphs: &[Coverage]) -> bool {
    let has_one = |facts: &Facts| {
        let node = finding.nodes.first().and_then(|name| facts.topology.find(name));
        let is_real = |it: &Write| it.by == Doer::Node && it.is_news() && facts.channels.contains_key(&it.key);
        node.is_some_and(|node| facts.nodes[node].writes.iter().any(is_real))
    };
    graphs.iter().any(|it| it.facts.name == finding.target && has_one(&it.facts))
}
