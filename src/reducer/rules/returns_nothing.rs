//! A forgotten `return`, under which every law would hold.

use super::trigger::{Tried, Trigger};
use crate::model::language::Language;
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::scenario::Scenario;
use crate::model::witness::Witness;
use crate::reducer::probe::Prober;

pub(super) const PAGE: Page = Page {
    rule: Rule::ReturnsNothing,
    severity: Severity::Error,
    when: "Every call returns None or undefined, or a generator.",
    consequence: "LangGraph stores what the reducer returns, so each write empties the channel. A generator is \
        empty once it has been read, and cannot be saved.",
    fix: "Return the new state. Look for a missing `return`, and for methods such as `update`, which return \
        nothing. Put a generator into `list`.",
    other_fixes: &[(
        Language::JavaScript,
        "Return the new state. Look for a missing `return`, and for methods such as `forEach`, which return \
            nothing.",
    )],
    exempt: "A reducer that returns None for some updates only, as a reset.",
    example: r#"
 def merge(known: dict[str, int], new: dict[str, int]) -> dict[str, int]:
-    dict(known).update(new)
+    return known | new

 class State(TypedDict):
     stock: Annotated[dict[str, int], merge]"#,
};

pub(super) const TRIGGER: Trigger = Trigger::Test { claim: Claim::ReturnsAState, refute, tried: Tried::ByTheSearch };

fn refute(prober: Prober<'_>, scenario: &Scenario) -> Option<Witness> {
    let update = scenario.updates.first()?;
    let (state, call) = prober.call(scenario)?;
    let result = call.outcome.value()?;
    if !result.is_no_state() || update.is_nothing() || state.is_nothing() {
        return None;
    }
    let summary = format!("returns {} whatever is written", prober.brief(result));
    Some(prober.witness(Claim::ReturnsAState, scenario, &state, vec![call], summary))
}
