//! A reducer that works in place.

use super::trigger::Trigger;
use crate::model::language::Language;
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::MutatesState,
    severity: Severity::Error,
    when: "The reducer changes the state it was given, at any depth.",
    consequence: "LangGraph hands the same state object to each router's preview and then to the commit, so a \
        write can land twice, in the order that tasks finish. Checkpoints that are still being saved change too.",
    fix: "Build a new value, as in `existing + update` or `{**existing, **update}`, and copy every nested value \
        that you change.",
    other_fixes: &[
        (
            Language::JavaScript,
            "Build a new value, as in `[...existing, ...update]` or `{ ...existing, ...update }`, and copy every \
            nested value that you change.",
        ),
        (
            Language::Rust,
            "Build a new state, and do not write through a `Mutex` or an atomic that its clones share. Use `aliased` only \
            to model a reducer that works in place.",
        ),
    ],
    exempt: "Filling in the missing id of a LangChain message.",
    example: r#"
 def add_bids(bids: list[int], new: list[int]) -> list[int]:
-    bids += new
-    return bids
+    return bids + new

 class State(TypedDict):
     bids: Annotated[list[int], add_bids]"#,
};

pub(super) const TRIGGER: Trigger =
    Trigger::Witness(|witness, _| witness.breaks(Claim::KeepsState).then(|| witness.summary.clone()));
