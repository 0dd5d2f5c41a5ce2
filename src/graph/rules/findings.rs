//! Gathers what the rules report, and makes one finding of each cause.

use std::collections::HashMap;

use crate::model::finding::Finding;
use crate::model::phrases::{listed, listed_up_to};
use crate::model::rule::{Rule, Severity};
use crate::model::span::Location;

/// How many steps a finding lists, of all those that show it.
const MAX_LISTED_STEPS: usize = 20;

#[derive(Default)]
pub(crate) struct Findings {
    sightings: Vec<Sighting>,
    /// Where each is in `sightings`.
    positions: HashMap<(Rule, Severity, String, Vec<String>, Location), usize>,
}

/// A finding, and the steps that showed it.
struct Sighting {
    finding: Finding,
    /// The words that introduce the steps.
    heading: &'static str,
    steps: Vec<String>,
    /// The spans of the finding as its rule reported it. The others were merged in.
    own_spans: usize,
}

impl Findings {
    /// `step` is a heading and a label, if the step really happened.
    pub(super) fn add(&mut self, finding: Finding, step: Option<(&'static str, &str)>) {
        let Finding { rule, severity, subject, causes, location, .. } = &finding;
        let identity = (*rule, *severity, subject.clone(), causes.clone(), location.clone());
        let position = *self.positions.entry(identity).or_insert(self.sightings.len());
        if position == self.sightings.len() {
            self.sightings.push(Sighting { own_spans: finding.spans.len(), finding, heading: "", steps: Vec::new() });
        }
        let sighting = &mut self.sightings[position];
        if let Some((heading, label)) = step
            && sighting.steps.last().is_none_or(|last| last != label)
        {
            sighting.heading = heading;
            sighting.steps.push(label.into());
        }
    }

    /// Of the findings that are one fault, the gravest speaks for all.
    pub fn merged(mut self) -> Vec<Finding> {
        self.sightings.sort_by_key(|sighting| sighting.finding.severity);
        let mut faults: Vec<Sighting> = Vec::new();
        for sighting in self.sightings {
            let Some(first) = faults.iter().position(|known| known.is_same_fault(&sighting)) else {
                faults.push(sighting);
                continue;
            };
            // It may also be the link to faults that seemed apart.
            let linked: Vec<Sighting> =
                faults.extract_if(first + 1.., |known| known.is_same_fault(&sighting)).collect();
            for other in [sighting].into_iter().chain(linked) {
                faults[first].finding.absorb(&other.finding);
                faults[first].steps.extend(other.steps);
            }
        }
        faults.into_iter().map(Sighting::into_finding).collect()
    }
}

impl Sighting {
    fn is_same_fault(&self, other: &Sighting) -> bool {
        !self.finding.nodes.is_empty() && self.finding.is_same_fault(&other.finding)
    }

    fn into_finding(self) -> Finding {
        let Self { mut finding, heading, mut steps, own_spans } = self;
        let others = finding.spans[own_spans..].iter().map(|span| format!("`{}` at {}", span.node, span.location));
        let others: Vec<String> = others.collect();
        if !others.is_empty() {
            finding = finding.with_fact("also", listed(&others));
        }
        if steps.is_empty() {
            return finding;
        }
        // Both step numbers and checkpoint ids are then in the order of time.
        steps.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        steps.dedup();
        finding.with_fact(heading, listed_up_to(MAX_LISTED_STEPS, &steps))
    }
}
