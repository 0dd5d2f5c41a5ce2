//! An empty write that is meant to clear a channel, and that its reducer takes for nothing new.

use super::case::Case;
use crate::graph::facts::{ChannelKind, reachable};
use crate::graph::log::{Holding, Task};
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::IgnoredReset,
    severity: Severity::Warning,
    when: "A node that mostly resets keys writes an empty value to one whose reducer then keeps what it held, from an \
        earlier node or an earlier turn.",
    consequence: "The old items stay, and the new ones are added to them.",
    fix: "Wrap the value in `Overwrite`, or give the reducer an update that means a reset.",
    other_fixes: &[],
    exempt: "A node that has something for the key on another path or empties no plain key, and a key that is not \
        filled both before and after.",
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
 builder.add_node("scan_next", lambda state: {"basket": ["jam"]}).add_edge("next_customer", "scan_next")
 graph = builder.compile()"#,
};

/// A run does not show whether a value is empty by design or by chance.
pub(super) fn trigger(case: &mut Case<'_>) {
    for step in &case.log.steps {
        for Holding { key, value, after } in &step.holdings {
            let Some([task, write]) = *after else { continue };
            let task = &step.tasks[task];
            if value.is_blank() || !task.behaviour.resets(key) || !starts_over(case, task, key) {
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

/// Whether `key` was filled and will be again, and a plain key is emptied too. To a reducer alone, that may mean "nothing new".
fn starts_over(case: &Case<'_>, task: &Task, key: &str) -> bool {
    let (facts, later) = (case.facts, reachable(task.node, |node| case.facts.successors(node)));
    let is_plain = |key: &str| facts.is_kind(key, ChannelKind::Plain);
    task.behaviour.writes.iter().any(|it| is_plain(&it.key) && it.value.is_blank())
        && (facts.keeps_threads || facts.writes_by(later, key).any(|(_, write)| !write.value.is_blank()))
        && can_be_filled(case, task, key)
}

fn can_be_filled(case: &Case<'_>, task: &Task, key: &str) -> bool {
    let facts = case.facts;
    let earlier = match facts.keeps_threads {
        true => (0..facts.nodes.len()).collect(),
        false => case.predecessors.ancestors(task.node),
    };
    facts.writes_by(earlier, key).any(|(_, write)| !write.value.is_blank())
}
