//! A batch reducer that is not associative.

use super::trigger::Trigger;
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::BatchingDependent,
    severity: Severity::Error,
    when: "A batch reducer gives another state for one batch of writes than for the same writes in two.",
    consequence: "A DeltaChannel reduces step by step while it runs, but replays all its writes in one call when \
        it loads, so the reloaded thread differs from the live one.",
    fix: "Apply the whole rule to each write in turn, inside the loop over the batch.",
    other_fixes: &[],
    exempt: "Differences that are only float rounding.",
    example: r#"
 def fill(level: int, flows: list[int]) -> int:
-    return max(0, level + sum(flows))
+    for flow in flows:
+        level = max(0, level + flow)
+    return level

 class State(TypedDict):
     level: Annotated[int, DeltaChannel(fill)]"#,
};

pub(super) const TRIGGER: Trigger = Trigger::Witness(|witness, context| {
    let is_broken = context.is_batch && witness.breaks(Claim::Associative);
    is_broken.then(|| format!("depends on how its writes are batched: {}", witness.summary))
});
