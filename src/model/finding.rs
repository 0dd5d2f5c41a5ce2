//! One fault, with its places, its proof and its identity.

use std::hash::Hasher;

use serde::{Deserialize, Serialize};

use super::fuzz_report::Divergence;
use super::language::Language;
use super::rule::{Page, Rule, Severity};
use super::script::Script;
use super::span::{Location, Span};
use super::witness::Witness;

/// One root cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Unique in its report, and the same when lines move or the seed changes.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The kind of fault.
    pub rule: Rule,
    /// Whether it fails the run.
    pub severity: Severity,
    /// The reducer's name, or the state key or node.
    pub subject: String,
    /// What tells it from other findings of its rule about its subject: nodes, a law, or the code at fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
    /// The line to look at.
    #[serde(flatten)]
    pub location: Location,
    /// Where each of its nodes plays its part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Span>,
    /// The nodes that play a part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<String>,
    /// The state key that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Whether code was run to show it. Reports of 0.2.0 and earlier do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Basis>,
    /// The language of the code at fault. Reports of 0.2.0 and earlier do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    /// What is wrong, in a sentence.
    pub message: String,
    /// What shows it.
    pub witness: Evidence,
    /// The run of a graph that shows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Box<Script>>,
    /// A command-line target that looks for it again.
    pub target: String,
    /// The state fields that it affects, as `Schema.key`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// The source text from the finding's line on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub source: Vec<String>,
    /// A program that shows the fault without reducer-lab, by failing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduction: Option<String>,
    /// The finding that this one is only a consequence of.
    #[serde(skip)]
    pub(crate) follows_from: Option<Box<Identity>>,
}

/// What names a finding before it has an id.
pub(crate) type Identity = (Rule, String, Location);

/// The kind of evidence that a finding rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// The fault was seen to happen.
    Run,
    /// It follows from the source.
    Source,
}

/// What shows a fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Evidence {
    /// Calls of a reducer.
    Calls(Box<Witness>),
    /// Runs of a graph.
    Schedules(Box<Divergence>),
    /// Facts about a declaration or a step.
    Facts {
        /// Each a label and its text.
        facts: Vec<(String, String)>,
    },
}

/// A finding that the user has accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Allowed {
    /// The finding.
    #[serde(flatten)]
    pub finding: Finding,
    /// Why it is acceptable.
    pub reason: String,
}

impl Finding {
    pub(crate) fn new(page: &Page, subject: &str, location: &Location, message: String) -> Self {
        Self {
            id: String::new(),
            rule: page.rule,
            severity: page.severity,
            subject: subject.into(),
            causes: Vec::new(),
            location: location.clone(),
            spans: Vec::new(),
            nodes: Vec::new(),
            key: None,
            evidence: None,
            language: None,
            message,
            witness: Evidence::Facts { facts: Vec::new() },
            run: None,
            target: location.file.clone(),
            fields: Vec::new(),
            source: Vec::new(),
            reproduction: None,
            follows_from: None,
        }
    }

    /// A finding whose subject is a state key.
    pub(crate) fn about_key(page: &Page, key: &str, location: &Location, message: String) -> Self {
        Self { key: Some(key.into()), ..Self::new(page, key, location, message) }
    }

    /// Notes that `node` plays a part at `location`. Another node makes another finding, so it is a cause too.
    pub(crate) fn with_node(mut self, node: &str, location: &Location) -> Self {
        insert_sorted(&mut self.nodes, node);
        self.with_span(node, location).with_cause(node)
    }

    /// Notes a node that happens to be there, and does not make this another finding.
    pub(crate) fn with_span(mut self, node: &str, location: &Location) -> Self {
        let span = Span { node: node.into(), location: location.clone() };
        if !self.spans.contains(&span) {
            self.spans.push(span);
        }
        self
    }

    pub(crate) fn identity(&self) -> Identity {
        (self.rule, self.subject.clone(), self.location.clone())
    }

    pub(crate) fn with_cause(mut self, cause: &str) -> Self {
        insert_sorted(&mut self.causes, cause);
        self
    }

    /// Makes `code` a cause. Only its words count, so that a formatter does not make a new finding.
    pub(crate) fn with_code(self, code: &str) -> Self {
        let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        self.with_cause(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
    }

    /// Adds a row to what the reader is shown.
    pub(crate) fn with_fact(mut self, label: impl Into<String>, text: impl Into<String>) -> Self {
        if let Evidence::Facts { facts } = &mut self.witness {
            facts.push((label.into(), text.into()));
        }
        self
    }

    /// Lists `other`, which follows from this one and is left out of the report.
    pub(crate) fn with_consequence(self, other: &Finding) -> Self {
        self.with_fact("leads to", format!("{}: {} ({})", other.rule, other.message, other.location))
    }

    /// Takes in `other`, which is the same mistake in another place and is left out of the report.
    pub(crate) fn with_repeat(mut self, other: &Finding) -> Self {
        self.absorb(other);
        self.with_fact("also", format!("{} ({})", other.message, other.location))
    }

    /// A guess is never an error.
    pub(crate) fn warning_unless(self, is_certain: bool) -> Self {
        if is_certain { self } else { Self { severity: Severity::Warning, ..self } }
    }

    /// Takes in the places, nodes, causes and fields of `other`, which is the same fault.
    pub(crate) fn absorb(&mut self, other: &Finding) {
        for span in &other.spans {
            if !self.spans.contains(span) {
                self.spans.push(span.clone());
            }
        }
        for (ours, theirs) in [(&mut self.nodes, &other.nodes), (&mut self.causes, &other.causes)] {
            for name in theirs {
                insert_sorted(ours, name);
            }
        }
        for field in &other.fields {
            if !self.fields.contains(field) {
                self.fields.push(field.clone());
            }
        }
    }

    pub(crate) fn shares_a_node_with(&self, other: &Finding) -> bool {
        other.nodes.iter().any(|node| self.nodes.binary_search(node).is_ok())
    }

    /// Findings of one rule about one subject are one fault if they share a node or a line, or if one change
    /// to the state mends them all.
    pub(crate) fn is_same_fault(&self, other: &Finding) -> bool {
        let shares_a_line = self.location == other.location && self.nodes.is_empty() == other.nodes.is_empty();
        let is_of_the_state = matches!(self.rule, Rule::UnknownKey | Rule::UnknownRead);
        (self.rule, &self.subject) == (other.rule, &other.subject)
            && (is_of_the_state || shares_a_line || self.shares_a_node_with(other))
    }

    /// A hash of all that makes it this finding and no other. FNV's definition is fixed, so releases agree on it.
    pub(crate) fn fingerprint(&self) -> String {
        let mut hasher = fnv::FnvHasher::default();
        for part in [&self.rule.to_string(), &self.location.file, &self.subject].into_iter().chain(&self.causes) {
            hasher.write(part.as_bytes());
            hasher.write_u8(0);
        }
        format!("{:016x}", hasher.finish())
    }

    /// The calls that show the fault, if it is about a reducer's behaviour.
    pub fn calls(&self) -> Option<&Witness> {
        match &self.witness {
            Evidence::Calls(witness) => Some(witness),
            _ => None,
        }
    }
}

fn insert_sorted(names: &mut Vec<String>, name: &str) {
    if let Err(position) = names.binary_search_by(|known| known.as_str().cmp(name)) {
        names.insert(position, name.into());
    }
}
