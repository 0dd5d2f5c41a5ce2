//! An unset channel stores its first write as it is.

use super::trigger::{Tried, Trigger};
use crate::model::language::Language;
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::model::witness::{Side, Witness};
use crate::reducer::generate::Start;
use crate::reducer::law::Expr;
use crate::reducer::probe::Prober;

pub(super) const PAGE: Page = Page {
    rule: Rule::FirstWriteSkipsReducer,
    severity: Severity::Warning,
    when: "The channel starts unset, and storing the first write as it is differs from reducing it.",
    consequence: "LangGraph starts a channel as `T()`. When that call fails, as for Optional, a union or Any, or \
        in JavaScript when there is no `default`, the first write is stored without calling the reducer.",
    fix: "Declare a type that can be built empty, such as `list[str]`, and use NotRequired if the key may be \
        missing.",
    other_fixes: &[(Language::JavaScript, "Give the field a `default`.")],
    exempt: "Reducers that would have returned the first write unchanged.",
    example: r#"
 def invite(guests: list[str] | None, guest: str) -> list[str]:
     return [*(guests or []), guest]

 class State(TypedDict):
-    guests: Annotated[list[str] | None, invite]
+    guests: Annotated[list[str], invite]"#,
};

pub(super) const TRIGGER: Trigger =
    Trigger::Test { claim: Claim::FirstWriteHarmless, refute, tried: Tried::ByTheSearch };

fn refute(prober: Prober<'_>, scenario: &Scenario) -> Option<Witness> {
    let (update, domain) = (scenario.updates.first()?, &prober.profile().domain);
    if update.is_nothing() || domain.start != Start::Unset {
        return None;
    }
    let exprs = [Expr::Update(0), Claim::single_call()];
    let (scenario, probed) = empty_states(prober).into_iter().find_map(|start| {
        let scenario = Scenario { start, history: Vec::new(), updates: vec![update.clone()] };
        let probed = prober.probe(&scenario, &exprs)?;
        probed.outcomes[1].value().is_some().then_some((scenario, probed))
    })?;
    let (stored, reduced) = (probed.outcomes[0].value()?, probed.outcomes[1].value()?);

    // Such a reducer keeps the old value, and relies on the skip to get its first one.
    let is_plain_state =
        (stored.is_blank() || stored.children().next().is_none()) && domain.states.shape.admits(stored);
    let keeps_the_first = reduced.is_nothing() || (reduced.is_blank() && is_plain_state);
    if probed.equal || stored.is_same_as(reduced) || keeps_the_first {
        return None;
    }
    let sides = vec![Side::showing("stored as it is", stored), prober.side(&exprs[1], &probed.outcomes[1])];
    let (stored, reduced) = (prober.brief(stored), prober.brief(reduced));
    let summary = format!("never sees the first write, which is stored as {stored} and not as {reduced}");
    Some(prober.witness(Claim::FirstWriteHarmless, &scenario, &probed.state, sides, summary))
}

/// What may stand for "nothing yet". Zero may not: a minimum is declared Optional to avoid starting from it.
fn empty_states(prober: Prober<'_>) -> Vec<Value> {
    let profile = prober.profile();
    let nothing = if profile.has_undefined() { Value::UNDEFINED } else { Value::None };
    let simplest = profile.domain.states.shape.alternatives().into_iter().filter_map(|shape| shape.simplest());
    let empty = simplest.filter(|value| value.is_blank() && (value.items().is_some() || value.entries().is_some()));
    [nothing].into_iter().chain(empty).collect()
}
