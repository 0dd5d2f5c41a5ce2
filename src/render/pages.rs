//! Finds a rule's page, which stands in the rule's own file.

use crate::graph::rules as graph_rules;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule};
use crate::reducer::rules as reducer_rules;

impl Rule {
    /// The rule's explanation.
    pub fn page(self) -> Page {
        let mut pages = reducer_rules::RULES.iter().map(|(page, _)| page).chain(graph_rules::pages());
        *pages.find(|page| page.rule == self).expect("the rules and their pages are made from one list")
    }
}

impl Finding {
    /// What the fault does to a running graph.
    pub(super) fn consequence(&self) -> &'static str {
        match self.calls().and_then(|witness| witness.claim.law()) {
            Some(law) if self.rule == Rule::RequiredLaw => law.consequence(),
            _ => self.rule.page().consequence,
        }
    }

    /// How to put it right, in the terms of its language.
    pub(super) fn advice(&self) -> &'static str {
        self.rule.page().fix_in(self.language.unwrap_or_default())
    }
}
