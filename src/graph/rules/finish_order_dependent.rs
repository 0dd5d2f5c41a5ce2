//! A run whose result hangs on which task finishes first.

use super::case::Case;
use crate::model::finding::{Evidence, Finding};
use crate::model::fuzz_report::Divergence;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::schedule::CommitOrder;

pub(super) const PAGE: Page = Page {
    rule: Rule::FinishOrderDependent,
    severity: Severity::Error,
    when: "Two finish orders of one graph and one input committed different states.",
    consequence: "The result depends on how fast each model or tool answers, so it cannot be reproduced.",
    fix: "Stop reducers and nodes from changing shared values in place. `reducer-lab check` points at the lines.",
    other_fixes: &[],
    exempt: "Fresh ids, clocks and random choices, which also differ when the order is the same.",
    example: r#"
 class State(TypedDict):
     tickets: Annotated[list[int], operator.add]

 counter = itertools.count()

 def draw(state: State):
-    return {"tickets": [next(counter)]}
+    return {"tickets": [len(state["tickets"])]}

 builder = StateGraph(State)
 builder.add_node("left", draw).add_edge(START, "left")
 builder.add_node("right", draw).add_edge(START, "right")
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    let (facts, log) = (case.facts, case.log);
    let Some(divergence) = &log.divergence else { return };
    let Some(race) = log.steps.iter().take(divergence.step + 1).rfind(|step| step.tasks.len() > 1).or(log.steps.last())
    else {
        return;
    };
    let what = divergence.channel.as_ref().map_or("how the run goes on".into(), |channel| format!("`{channel}`"));
    let message = format!(
        "{what} after step {} depends on which task finishes first: {}",
        divergence.step,
        cause(case, divergence)
    );
    let mut finding = Finding {
        key: divergence.channel.clone(),
        witness: Evidence::Schedules(Box::new(divergence.clone())),
        ..Finding::new(&PAGE, divergence.channel.as_ref().unwrap_or(&facts.name), &facts.location, message)
    };
    for task in &race.tasks {
        finding = finding.with_node(case.node_of(task), case.location_of(task.node));
    }
    case.report(race, finding);
}

fn cause(case: &Case<'_>, divergence: &Divergence) -> &'static str {
    let mut contests = case.log.steps.iter().flat_map(|step| &step.contests);
    if divergence.commit_order == CommitOrder::Finish {
        "writes were committed as they finished"
    } else if contests.any(|contest| contest.is_in_place && Some(&contest.key) == divergence.channel.as_ref()) {
        "its reducer changes the state in place, and routers call it as their tasks finish"
    } else if divergence.runs.iter().all(|run| run.error.is_some()) {
        "several tasks fail, and the first to finish is the one reported"
    } else {
        "tasks of one step share a value, or an outside variable, that one of them changes"
    }
}
