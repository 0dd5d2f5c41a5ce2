//! A reducer that changes what a node wrote.

use super::trigger::Trigger;
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::MutatesUpdate,
    severity: Severity::Error,
    when: "The reducer changes the update it was given, at any depth.",
    consequence: "The same update object is reduced again after each router and is saved as the task's write, so \
        later calls and replays see something that the node never wrote.",
    fix: "Copy the update, or the item, before changing it.",
    other_fixes: &[],
    exempt: "Filling in the missing id of a LangChain message.",
    example: r#"
 def add_sorted(scores: list[int], new: list[int]) -> list[int]:
-    new.sort()
-    return scores + new
+    return scores + sorted(new)

 class State(TypedDict):
     scores: Annotated[list[int], add_sorted]"#,
};

pub(super) const TRIGGER: Trigger =
    Trigger::Witness(|witness, _| witness.breaks(Claim::KeepsUpdate).then(|| witness.summary.clone()));
