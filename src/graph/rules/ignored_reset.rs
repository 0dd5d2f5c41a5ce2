//! An empty write that is meant to clear a channel, and that its reducer takes for nothing new.

use super::case::Case;
use crate::graph::log::{Holding, Task};
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::IgnoredReset,
    severity: Severity::Warning,
    when: "A node that mostly resets keys writes an empty value to one whose reducer then keeps what it held, from an \
        earlier node or an earlier turn.",
    consequence: "The old items stay, and the new ones are added to them.",
    fix: "Write `Overwrite([])`, or give the reducer an update that means a reset.",
    other_fixes: &[],
    exempt: "A node that has something for the key on another path, and a key that nothing can have filled yet.",
    example: r#"
 class State(TypedDict):
     basket: Annotated[list[str], operator.add]
     coupon: str

 def next_customer(state: State):
-    return {"basket": [], "coupon": ""}
+    return {"basket": Overwrite([]), "coupon": ""}

 builder = StateGraph(State)
 builder.add_node("scan", lambda state: {"basket": ["tea"], "coupon": "TEA10"}).add_edge(START, "scan")
 builder.add_node(next_customer).add_edge("scan", "next_customer")
 graph = builder.compile()"#,
};

/// A run does not show whether a value is empty by design or by chance.
pub(super) fn trigger(case: &mut Case<'_>) {
    for step in &case.log.steps {
        for Holding { key, value, after } in &step.holdings {
            let Some([task, write]) = *after else { continue };
            let task = &step.tasks[task];
            if value.is_blank() || !task.behaviour.resets(key) || !can_be_filled(case, task, key) {
                continue;
            }
            let write = &task.behaviour.writes[write];
            let (writer, empty) = (case.doer(task, &write.by), case.brief(&write.value));
            let message = format!("{writer} resets `{key}` with {empty}, but its reducer keeps what it held");
            let finding = Finding::about_key(&PAGE, key, &write.location, message)
                .with_node(case.node_of(task), &write.location)
                .with_fact("it still holds", case.brief(value));
            case.report(step, finding);
        }
    }
}

fn can_be_filled(case: &Case<'_>, task: &Task, key: &str) -> bool {
    let facts = case.facts;
    let earlier = match facts.keeps_threads {
        true => (0..facts.nodes.len()).collect(),
        false => case.predecessors.ancestors(task.node),
    };
    facts.writes_by(earlier, key).any(|(_, write)| !write.value.is_blank())
}
