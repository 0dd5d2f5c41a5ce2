//! A reducer that relies on a type which the serialiser does not keep.

use super::trigger::Trigger;
use crate::model::language::Language;
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::BreaksAfterCheckpoint,
    severity: Severity::Warning,
    when: "The reducer behaves differently on the state as LangGraph's serialiser gives it back.",
    consequence: "The first turn works. After a resume, or on the next turn, a tuple has become a list, a Counter \
        a plain dict or a JavaScript Date a string, and the result changes or the reducer raises.",
    fix: "Convert the state on the way in, as in `Counter(existing)`, or keep plain data in it.",
    other_fixes: &[(
        Language::JavaScript,
        "Convert the state on the way in, as in `new Date(existing)`, or keep plain data in it.",
    )],
    exempt: "A type that changes without changing the result.",
    example: r#"
 def add_stops(stops: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
-    return stops + new
+    return tuple(stops) + new

 class State(TypedDict):
     stops: Annotated[tuple[str, ...], add_stops]"#,
};

pub(super) const TRIGGER: Trigger = Trigger::Witness(|witness, _| {
    let is_broken = witness.claim == Claim::SurvivesCheckpoint && witness.only.is_none();
    is_broken.then(|| format!("behaves differently on a state read back from a checkpoint: {}", witness.summary))
});
