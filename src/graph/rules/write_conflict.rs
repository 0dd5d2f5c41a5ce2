//! Two writes in one step to a channel that takes one.

use super::case::Case;
use crate::graph::behaviour::{Doer, Write};
use crate::graph::facts::{ChannelKind, reachable};
use crate::graph::log::{Rivals, Step, Stop, Task};
use crate::graph::topology::ENTRY;
use crate::model::finding::Finding;
use crate::model::phrases::listed;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::WriteConflict,
    severity: Severity::Error,
    when: "A key that takes one write gets two in a step: from nodes, Send targets, subgraphs, tool calls or a node's \
        own Commands. So does a key that gets two Overwrites. It is a warning when it needs some route or reply.",
    consequence: "LangGraph raises InvalidUpdateError at the barrier, even for equal values, and the step saves no \
        checkpoint.",
    fix: "Write it from one task only, or give the subgraph an output schema without it. If each write should count, \
        give the key a reducer that keeps them all.",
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
    let log = case.log;
    let mut rivals = log.rivals();
    rivals.retain(|&it| clash(case, it).is_some());
    for &pair in &rivals {
        if let Some(finding) = conflict(case, pair) {
            case.report(&log.steps[pair.step], finding);
        }
    }
    // A channel of the user's own may refuse writes too, and then only the run knows.
    if let (Some(Stop::Conflict(error)), Some(last)) = (&log.stop, log.steps.last())
        && rivals.iter().all(|pair| pair.step + 1 < log.steps.len())
    {
        case.report(last, refusal(case, last, error));
    }
}

/// Two writes of the pair that their channel refuses.
fn clash<'a>(case: &Case<'a>, Rivals { key, step, tasks }: Rivals<'a>) -> Option<[&'a Write; 2]> {
    let writes = |task: usize| {
        let is_refused = |it: &&Write| match case.facts.channels.get(key) {
            Some(ChannelKind::Plain) => true,
            Some(ChannelKind::Reduced) => it.overwrites,
            _ => false,
        };
        case.log.steps[step].tasks[task].behaviour.writes_to(key).filter(is_refused)
    };
    if tasks[0] == tasks[1] {
        let mut own = writes(tasks[0]).filter(|it| it.is_repeated || case.log.is_observed());
        return Some([own.next()?, own.next()?]);
    }
    writes(tasks[0]).find_map(|ours| Some([ours, writes(tasks[1]).find(|theirs| ours.can_meet(theirs))?]))
}

fn conflict<'a>(case: &Case<'a>, pair @ Rivals { key, step, tasks }: Rivals<'a>) -> Option<Finding> {
    let [first, second] = tasks.map(|task| &case.log.steps[step].tasks[task]);
    let [ours, theirs] = clash(case, pair)?;
    let is_certain = match case.log.is_observed() {
        true => ours.is_certain && theirs.is_certain,
        false => {
            always_happens(case, first, ours)
                && always_happens(case, second, theirs)
                && always_meet(case, first, second)
        }
    };

    let names = [case.writer(first, &ours.by), case.writer(second, &theirs.by)];
    let what = match (tasks[0] == tasks[1] && !matches!(ours.by, Doer::Tool(_)), is_certain) {
        (true, _) => format!("`{}` writes `{key}` twice", names[0]),
        (_, true) => format!("{} both write `{key}`", case.both(&names)),
        (_, false) => format!("{} can both write `{key}`", case.both(&names)),
    };
    let (why, error) = match case.facts.is_kind(key, ChannelKind::Plain) {
        true => ("it has no reducer", format!("At key '{key}': Can receive only one value per step.")),
        false => ("each overwrites it", "Can receive only one Overwrite value per super-step.".into()),
    };
    let mut finding = Finding::about_key(&PAGE, key, &theirs.location, format!("{what} in one step, and {why}"));
    for ((task, write), name) in [(first, ours), (second, theirs)].into_iter().zip(names) {
        finding = finding.with_node(case.node_of(task), &write.location);
        finding = finding.with_fact(name, format!("writes it at {}", write.location));
    }
    Some(finding.with_fact("LangGraph raises", format!("InvalidUpdateError: {error}")).warning_unless(is_certain))
}

/// A key of the whole state is written back if it is set, which it is once every route has surely written it.
fn always_happens(case: &Case<'_>, task: &Task, write: &Write) -> bool {
    let facts = case.facts;
    let sets_it = |node: usize| facts.nodes[node].writes_to(&write.key).any(|it| it.is_certain && !it.is_incidental);
    let is_set = || {
        !reachable(ENTRY, |from| if sets_it(from) { Vec::new() } else { facts.successors(from) }).contains(&task.node)
    };
    write.is_certain || (write.is_incidental && is_set())
}

fn always_meet(case: &Case<'_>, first: &Task, second: &Task) -> bool {
    let has = |step: &Step, wanted: &Task| step.tasks.iter().any(|task| task.node == wanted.node);
    let count = |step: &Step| step.tasks.iter().filter(|task| task.node == first.node).count();
    let is_one_node = first.node == second.node && first.send != second.send;
    case.log.steps.iter().all(|step| has(step, first) == has(step, second) && !(is_one_node && count(step) == 1))
}

fn refusal(case: &Case<'_>, step: &Step, error: &str) -> Finding {
    let tasks = listed(&step.task_names(case.facts));
    let message = format!("the writes of {tasks} cannot be applied: {error}");
    let finding = Finding::new(&PAGE, &tasks, &case.facts.location, message);
    step.tasks.iter().fold(finding, |finding, task| finding.with_node(case.node_of(task), case.location_of(task.node)))
}
