//! Two writes in one step to a channel that takes one.

use super::case::Case;
use crate::graph::behaviour::Write;
use crate::graph::facts::ChannelKind;
use crate::graph::log::{Rivals, Step, Stop, Task};
use crate::model::finding::Finding;
use crate::model::phrases::listed;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::WriteConflict,
    severity: Severity::Error,
    when: "Two tasks of one step write a key that has no reducer. Send targets and subgraph outputs count. It is a \
        warning when only some routes or paths do it.",
    consequence: "LangGraph raises InvalidUpdateError at the barrier, even for equal values, and the step saves no \
        checkpoint.",
    fix: "Give the key a reducer, write it from one node only, or give the subgraph an output schema without it.",
    other_fixes: &[],
    exempt: "Branches that exclude each other, and a key whose reducer is reported as not installed.",
    example: r#"
 class State(TypedDict):
-    answers: list[str]
+    answers: Annotated[list[str], operator.add]

 builder = StateGraph(State)
 builder.add_node("fast", lambda state: {"answers": ["41"]}).add_edge(START, "fast")
 builder.add_node("careful", lambda state: {"answers": ["42"]}).add_edge(START, "careful")
 graph = builder.compile()"#,
};

pub(super) fn trigger(case: &mut Case<'_>) {
    let (facts, log) = (case.facts, case.log);
    let mut rivals = log.rivals();
    rivals.retain(|it| facts.is_kind(it.key, ChannelKind::Plain));
    for &pair in &rivals {
        if let Some(finding) = conflict(case, pair) {
            case.report(&log.steps[pair.step], finding);
        }
    }
    // Other channels refuse writes too, such as a second `Overwrite`, and then only the run knows.
    if let (Some(Stop::Conflict(error)), Some(last)) = (&log.stop, log.steps.last())
        && rivals.iter().all(|pair| pair.step + 1 < log.steps.len())
    {
        case.report(last, refusal(case, last, error));
    }
}

fn conflict(case: &Case<'_>, Rivals { key, step, tasks }: Rivals<'_>) -> Option<Finding> {
    let [first, second] = tasks.map(|task| &case.log.steps[step].tasks[task]);
    let (ours, theirs) = first.behaviour.writes_to(key).find_map(|ours| {
        let theirs = second.behaviour.writes_to(key).find(|theirs| ours.can_meet(theirs))?;
        Some((ours, theirs))
    })?;
    let is_certain = case.log.is_observed()
        || (always_happens(case, first, ours)
            && always_happens(case, second, theirs)
            && always_meet(case, first, second));

    let names = [first.name(case.facts), second.name(case.facts)];
    let what = match (tasks[0] == tasks[1], is_certain) {
        (true, _) => format!("`{}` writes `{key}` twice", names[0]),
        (_, true) => format!("`{}` and `{}` both write `{key}`", names[0], names[1]),
        (_, false) => format!("`{}` and `{}` can both write `{key}`", names[0], names[1]),
    };
    let mut finding =
        Finding::about_key(&PAGE, key, &theirs.location, format!("{what} in one step, and it has no reducer"));
    for ((task, write), name) in [(first, ours), (second, theirs)].into_iter().zip(names) {
        finding = finding.with_node(case.node_of(task), &write.location);
        finding = finding.with_fact(name, format!("writes it at {}", write.location));
    }
    let error = format!("InvalidUpdateError: At key '{key}': Can receive only one value per step.");
    Some(finding.with_fact("LangGraph raises", error).warning_unless(is_certain))
}

/// A key of the whole state is written back if it is set, which it is once an earlier node has surely written it.
fn always_happens(case: &Case<'_>, task: &Task, write: &Write) -> bool {
    let is_set =
        || case.facts.writes_by(case.predecessors.ancestors(task.node), &write.key).any(|(_, it)| it.is_certain);
    write.is_certain || (write.is_incidental && is_set())
}

fn always_meet(case: &Case<'_>, first: &Task, second: &Task) -> bool {
    let has = |step: &Step, wanted: &Task| step.tasks.iter().any(|task| task.node == wanted.node);
    case.log.steps.iter().all(|step| has(step, first) == has(step, second))
}

fn refusal(case: &Case<'_>, step: &Step, error: &str) -> Finding {
    let tasks = listed(&step.task_names(case.facts));
    let message = format!("the writes of {tasks} cannot be applied: {error}");
    let finding = Finding::new(&PAGE, &tasks, &case.facts.location, message);
    step.tasks.iter().fold(finding, |finding, task| finding.with_node(case.node_of(task), case.location_of(task.node)))
}
