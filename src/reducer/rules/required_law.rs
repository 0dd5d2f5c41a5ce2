//! A law or an invariant that the user asked for.

use super::trigger::Trigger;
use crate::model::finding::Finding;
use crate::model::language::Language;
use crate::model::law::Claim;
use crate::model::phrases::listed;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::span::Location;

pub(super) const PAGE: Page = Page {
    rule: Rule::RequiredLaw,
    severity: Severity::Error,
    when: "A law or an invariant that you require is violated.",
    consequence: "Whatever relies on that law or invariant can go wrong for the inputs shown.",
    fix: "Change the reducer until the witness passes, or stop requiring the law.",
    other_fixes: &[(
        Language::Rust,
        "Change the reducer until the witness passes, or stop requiring the law. Where a law compares two states \
            that are as good as equal, say so with `tolerance` or `equal_when`.",
    )],
    exempt: "Laws that you do not require. They are shown as traits.",
    example: r#"
 # With --require commutativity
 def cheapest(known: dict[str, int], new: dict[str, int]) -> dict[str, int]:
-    return known | new
+    return known | {shop: min(price, known.get(shop, price)) for shop, price in new.items()}

 class State(TypedDict):
     prices: Annotated[dict[str, int], cheapest]"#,
};

pub(super) const TRIGGER: Trigger = Trigger::Witness(|witness, context| match witness.claim.law() {
    Some(law) if context.is_required => Some(format!("breaks {law}, which is required: {}", witness.summary)),
    _ if matches!(witness.claim, Claim::Invariant(_)) => Some(witness.summary.clone()),
    _ => None,
});

/// The finding for an invariant of `key`, or of the whole state, that a real step of `tasks` broke.
pub(crate) fn in_a_run(invariant: &str, key: Option<&str>, value: String, tasks: &[String], at: &Location) -> Finding {
    let message = format!("the invariant `{invariant}` is broken after the step of {}", listed(tasks));
    let finding = Finding::new(&PAGE, key.unwrap_or(invariant), at, message).with_cause(invariant);
    Finding { key: key.map(String::from), ..finding.with_fact(key.unwrap_or("state"), value) }
}
