//! A reducer that fails by accident.

use super::trigger::Trigger;
use crate::model::finding::Finding;
use crate::model::language::Language;
use crate::model::law::Claim;
use crate::model::outcome::{Failure, FailureKind};
use crate::model::rule::{Page, Rule, Severity};
use crate::model::span::Location;

pub(super) const PAGE: Page = Page {
    rule: Rule::Crashes,
    severity: Severity::Error,
    when: "The reducer raises by accident, hangs or kills its process, on a reachable state and an update of the \
        declared type.",
    consequence: "The step fails at its barrier, after every node in it has run, and fails again when the thread \
        is resumed.",
    fix: "Handle the input, narrow the declared type, or refuse the input with an exception of your own.",
    other_fixes: &[(
        Language::Rust,
        "Handle the input, or refuse it by returning `Err`. For an overflow, use `saturating_add`, `checked_add` or a \
            64-bit type, and for NaN use `total_cmp`. If the input cannot occur, say what can with `updates_from`.",
    )],
    exempt: "A `raise`, `throw` or `assert` in your code, a validating library's error, and inputs that were \
        guessed because the type is loose. A failure that takes a number at the edge of its type is only noted.",
    example: r#"
 def keep_best(best: int, scores: list[int]) -> int:
-    return max(best, scores[0])
+    return max([best, *scores])

 class State(TypedDict):
     best: Annotated[int, keep_best]"#,
};

pub(super) const TRIGGER: Trigger =
    Trigger::Witness(|witness, _| witness.breaks(Claim::NoCrash).then(|| witness.summary.clone()));

/// The finding, if a reducer's `failure` on what `node` wrote in a real run was an accident.
pub(crate) fn in_a_run(
    key: Option<&str>,
    node: &str,
    at: &Location,
    failure: &Failure,
    language: Language,
) -> Option<Finding> {
    if failure.kind != FailureKind::Crash {
        return None;
    }
    let reducer = key.map_or("a reducer".into(), |key| format!("the reducer of `{key}`"));
    let message = format!("{reducer} fails on what `{node}` wrote: it {}", failure.phrase(language));
    let finding = Finding::new(&PAGE, key.unwrap_or(node), at, message).with_node(node, at);
    Some(Finding { key: key.map(String::from), ..finding })
}
