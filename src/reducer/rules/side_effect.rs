//! A reducer that acts outside its arguments.

use super::trigger::Trigger;
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::SideEffect,
    severity: Severity::Error,
    when: "The reducer touches a file, the network, a process or a variable outside itself.",
    consequence: "A reducer runs once per write, once more for each conditional edge, and again on replay, so the \
        effect happens an unpredictable number of times.",
    fix: "Move the effect into a node.",
    other_fixes: &[],
    exempt: "Printing, logging, importing, and a cache in front of a pure helper.",
    example: r#"
 def add_cost(total: int, cost: int) -> int:
-    open("costs.txt", "a").write(str(cost))
     return total + cost

 class State(TypedDict):
     total: Annotated[int, add_cost]"#,
};

pub(super) const TRIGGER: Trigger =
    Trigger::Witness(|witness, _| witness.breaks(Claim::NoSideEffect).then(|| witness.summary.clone()));
