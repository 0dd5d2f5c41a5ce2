//! A stored step that today's reducer would end otherwise.

use super::case::Case;
use crate::graph::log::{LogKind, Mismatch};
use crate::model::finding::Finding;
use crate::model::outcome::Outcome;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::NotReproduced,
    severity: Severity::Warning,
    when: "Folding a recorded step's writes with today's reducer does not give the value that was stored.",
    consequence: "A thread that is replayed or forked from before that step ends in another state, and a \
        DeltaChannel loads with another value.",
    fix: "If the reducer was changed on purpose, migrate or retire the old threads. If not, look for a clock, \
        randomness or mutation with `reducer-lab check`.",
    other_fixes: &[],
    exempt: "Fresh ids on LangChain messages, and steps that were edited or run twice.",
    example: r#"
 # The threads were stored while it was operator.add.
 class State(TypedDict):
-    stops: Annotated[list[str], lambda old, new: new + old]
+    stops: Annotated[list[str], operator.add]

 builder = StateGraph(State)
 builder.add_node("depart", lambda state: {"stops": ["Oslo"]}).add_edge(START, "depart")
 builder.add_node("arrive", lambda state: {"stops": ["Bergen"]}).add_edge("depart", "arrive")
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    if case.log.kind != LogKind::Stored {
        return;
    }
    for step in &case.log.steps {
        for Mismatch { key, today, stored } in &step.mismatches {
            let Some(stored) = stored else { continue };
            if today.value().is_some_and(|today| today.is_same_as(stored)) {
                continue;
            }
            let [stored, today] = case.contrast([&Outcome::Returned(stored.clone()), today]);
            let message = format!("today's reducer of `{key}` does not give the value that was stored");
            let finding = Finding::about_key(&PAGE, key, &case.facts.location, message);
            case.report(step, finding.with_fact("stored", stored).with_fact("today", today));
        }
    }
}
