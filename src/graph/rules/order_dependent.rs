//! A channel whose value hangs on what its writers are called.

use super::case::Case;
use crate::graph::behaviour::Doer;
use crate::graph::log::{Contest, OrderEffect, Reordering, Step};
use crate::model::finding::Finding;
use crate::model::phrases::listed;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::OrderDependent,
    severity: Severity::Warning,
    when: "Tasks of one step write a key, and which value survives depends on their names or on the order of their \
        Sends or tool calls. So it does when each writes what the key held, plus its own, to a reducer that replaces.",
    consequence: "One task's result is silently discarded, and renaming a node changes which.",
    fix: "Write only the entries that change, give each task its own key, collect all the values, or use a reducer \
        that picks by content, such as the highest version.",
    other_fixes: &[],
    exempt: "List order, float rounding, equal values, and different keys of a merged dict.",
    example: r#"
 class State(TypedDict):
     checks: Annotated[dict[str, str], operator.or_]

 builder = StateGraph(State)
 builder.add_node("spelling", lambda state: {"checks": {"text": "pass"}}).add_edge(START, "spelling")
-builder.add_node("sources", lambda state: {"checks": {"text": "fail"}}).add_edge(START, "sources")
+builder.add_node("sources", lambda state: {"checks": {"links": "fail"}}).add_edge(START, "sources")
 graph = builder.compile()"#,
};

/// How many writers have their value shown, besides the two at fault.
const MAX_BYSTANDERS: usize = 4;

pub(super) fn trigger(case: &mut Case<'_>) {
    for step in &case.log.steps {
        for contest in &step.contests {
            // An echo that the reducer does not absorb is the cause, and has its own finding.
            let is_echo = |&task: &usize| {
                step.echoes
                    .iter()
                    .any(|it| it.task == task && step.tasks[task].behaviour.writes[it.write].key == contest.key)
            };
            if let OrderEffect::Decisive(reordering) = &contest.effect
                && !reordering.culprits.map(|writer| contest.writers[writer]).iter().any(is_echo)
            {
                case.report(step, finding(case, step, contest, reordering));
            }
        }
    }
}

fn finding(case: &Case<'_>, step: &Step, contest: &Contest, reordering: &Reordering) -> Finding {
    let Reordering { values, orders, outcomes, culprits } = reordering;
    let key = &contest.key;
    let task = |writer: usize| &step.tasks[contest.writers[writer]];
    let write = |writer: usize| task(writer).behaviour.writes_to(key).next();
    let plain_name = |writer: usize| case.writer(task(writer), write(writer).map_or(&Doer::Node, |it| &it.by));
    let name = |writer: usize| match write(writer).map(|it| &it.by) {
        Some(Doer::Tool(tool)) => format!("{tool}#{writer}"),
        _ => plain_name(writer),
    };
    let place = |writer: usize| write(writer).map_or(&case.facts.location, |it| &it.location);
    let are_calls = culprits.iter().all(|&it| write(it).is_some_and(|it| matches!(it.by, Doer::Tool(_))));
    let order = if are_calls { "the order of the calls" } else { "their names or Send order" };

    let writers = case.both(&culprits.map(plain_name));
    let message = format!("{writers} write `{key}` in one step, and which value survives depends on {order}");
    let mut finding = Finding::about_key(&PAGE, key, place(culprits[1]), message);
    for &culprit in culprits {
        finding = finding.with_node(case.node_of(task(culprit)), place(culprit));
    }
    let bystanders = (0..values.len()).filter(|writer| !culprits.contains(writer)).take(MAX_BYSTANDERS);
    for writer in culprits.iter().copied().chain(bystanders) {
        finding = finding.with_fact(format!("{} writes", name(writer)), case.brief(&values[writer]));
    }
    for (order, outcome) in orders.iter().zip(case.contrast(outcomes.each_ref())) {
        let names: Vec<String> = order.iter().map(|&writer| name(writer)).collect();
        finding = finding.with_fact(format!("in the order {}", listed(&names)), outcome);
    }
    finding
}
