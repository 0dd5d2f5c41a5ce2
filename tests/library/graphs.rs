//! Graphs built in Rust, and generated ones.

use std::collections::HashSet;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use reducer_lab::fuzz::{self, CommitOrder, Graph, Options, START};
use reducer_lab::report::{Evidence, Status};
use reducer_lab::{Law, Reducer, Registry, Report, Rule, builtin};

fn appender() -> Reducer<Vec<String>, Vec<String>> {
    Reducer::new("append", |list: &mut Vec<String>, more: Vec<String>| list.extend(more))
}

fn last_state(report: &Report) -> String {
    let steps = &report.fuzz.as_ref().unwrap().shown[0].runs[0].steps;
    steps.iter().rev().find_map(|step| step.state.as_ref()).unwrap().to_string()
}

/// Four tasks with a router each, then a node that notes the state that they committed.
fn tasting(reducer: &Reducer<Vec<String>, Vec<String>>) -> (Graph, Arc<Mutex<HashSet<Vec<String>>>>) {
    let mut graph = Graph::new("tasting");
    let tasted = graph.channel("tasted", reducer);
    let states = Arc::new(Mutex::new(HashSet::new()));
    let seen = states.clone();
    graph.node("note", move |task| seen.lock().unwrap().extend([task.read(tasted).unwrap().to_vec()]));
    for tea in ["assam", "mint", "oolong", "sencha"] {
        graph
            .node(tea, move |task| task.write(tasted, vec![tea.into()]))
            .edge(START, tea)
            .router(tea, |task| task.goto("note"));
    }
    (graph, states)
}

#[test]
fn a_pure_reducer_commits_one_state_in_all_24_orders() {
    let (graph, states) = tasting(&appender());
    let report = graph.fuzz();
    report.assert_holds();
    let summary = report.fuzz.unwrap();
    assert_eq!((summary.schedules, summary.exhaustive, summary.task_order_dependent), (24 + 1, 1, 1));
    assert_eq!(states.lock().unwrap().len(), 1);
}

#[test]
fn an_in_place_reducer_with_routers_commits_24_states() {
    let (graph, states) = tasting(&appender().aliased());
    assert!(graph.fuzz().finding(Rule::FinishOrderDependent).unwrap().message.contains("in place"));
    for order in (0..4 * 4 * 4 * 4)
        .map(|it| vec![it % 4, it / 4 % 4, it / 16 % 4, it / 64])
        .filter(|it| HashSet::<&usize>::from_iter(it).len() == 4)
    {
        graph.run_under(&fuzz::Schedule { steps: vec![vec![0], order], ..fuzz::Schedule::default() });
    }
    assert_eq!(states.lock().unwrap().len(), 24);
}

#[test]
fn writes_fold_by_name_and_then_by_send_index() {
    let mut graph = Graph::new("order");
    let log = graph.channel("log", &appender());
    for name in ["b", "node2", "node10", "Z"] {
        graph.node(name, move |task| task.write(log, vec![name.into()])).edge(START, name);
    }
    graph.node("a", move |task| task.write(log, vec![task.argument::<u8>().unwrap().to_string()]));
    graph.router(START, |task| [9_u8, 1].into_iter().for_each(|number| task.send("a", number)));
    assert_eq!(last_state(&graph.fuzz()), r#"{"log": ["Z", "b", "node10", "node2", "9", "1"]}"#);
}

#[test]
fn a_conflict_keeps_the_last_good_checkpoint() {
    let mut graph = Graph::new("conflict");
    let answer = graph.plain_channel("answer");
    graph.input(answer, 0);
    for name in ["fast", "careful"] {
        graph.node(name, move |task| task.write(answer, 42)).edge(START, name);
    }
    let report = graph.fuzz();
    assert_eq!(
        (report.finding(Rule::WriteConflict).unwrap().location.file.as_str(), last_state(&report).as_str()),
        (file!(), r#"{"answer": 0}"#)
    );
}

#[test]
fn a_node_that_varies_by_itself_is_not_blamed_on_order() {
    static CLOCK: AtomicI64 = AtomicI64::new(0);
    let mut graph = Graph::new("clock");
    let total = graph.channel("total", &builtin::add());
    graph.node("a", move |task| task.write(total, CLOCK.fetch_add(1, Ordering::Relaxed))).edge(START, "a");
    let report = graph.fuzz();
    assert_eq!((report.status(), report.findings.len()), (Status::Inconclusive, 0));
}

#[test]
fn two_failing_tasks_race_and_a_panic_is_a_failure() {
    let mut graph = Graph::new("failures");
    graph.node("a", |_| panic!("no")).node("b", |task| task.fail("nor I")).edge(START, "a").edge(START, "b");
    assert!(graph.fuzz().finding(Rule::FinishOrderDependent).unwrap().message.contains("several tasks fail"));
}

#[test]
fn generated_graphs_depend_on_task_order_and_never_on_finish_order() {
    let report = fuzz::generated(&builtin::registry(), &Options { graphs: 500, ..Options::default() });
    report.assert_holds();
    let summary = report.fuzz.unwrap();
    assert_eq!((summary.finish_order_dependent, summary.law_contradictions), (0, 0));
    assert!(
        summary.task_order_dependent > 100 && summary.predicted_stable > 100 && summary.threaded > 0,
        "{summary:?}"
    );
    assert!(summary.changed_by_task_order.contains_key("merge_orders"));
}

#[test]
fn a_users_reducers_back_generated_channels() {
    let summary =
        fuzz::generated(&Registry::new().with(appender()), &Options { graphs: 50, ..Options::default() }).fuzz.unwrap();
    assert_eq!(Vec::from_iter(summary.changed_by_task_order.keys()), ["append"]);
}

#[test]
fn committing_in_finish_order_is_caught_and_shrunk_to_two_nodes() {
    for seed in 0..5 {
        let report = fuzz::generated(
            &builtin::registry(),
            &Options { seed, graphs: 60, commit_order: CommitOrder::Finish, ..Options::default() },
        );
        let Evidence::Schedules(witness) = &report.findings[0].witness else { panic!("{report}") };
        let graph = witness.graph.as_ref().unwrap();
        assert_eq!(
            (graph["nodes"].as_object().unwrap().len(), graph["channels"].as_object().unwrap().len()),
            (2, 1),
            "{graph}"
        );
    }
}

fn two_writers<S: reducer_lab::Data>(reducer: &Reducer<S, u32>, amounts: [u32; 2]) -> Report {
    let mut graph = Graph::new("two writers");
    let spent = graph.channel("spent", reducer);
    for (name, amount) in ["a", "b"].into_iter().zip(amounts) {
        graph.node(name, move |task| task.write(spent, amount)).edge(START, name);
    }
    graph.fuzz()
}

#[test]
fn a_channel_is_held_to_its_invariants_and_required_laws() {
    let spend = Reducer::new("spend", |total: u32, amount: u32| total + amount).require([Law::Commutativity]);
    let spend = spend.invariant("within budget", |total| *total <= 100);
    assert!(two_writers(&spend, [50, 70]).findings[0].message.contains("within budget"));
    two_writers(&spend, [50, 30]).assert_holds();

    let push = Reducer::new("push", |all: &mut Vec<u32>, amount: u32| all.push(amount));
    two_writers(&push, [1, 2]).assert_holds();
    assert_eq!(two_writers(&push.clone().require([Law::Commutativity]), [1, 2]).status(), Status::Failed);
    assert_eq!(two_writers(&push.require([Law::Associativity]), [1, 2]).status(), Status::Inconclusive);
}

#[test]
fn a_graph_in_which_no_node_ran_is_inconclusive() {
    let mut graph = Graph::new("no way in");
    graph.node("a", |_| ());
    assert_eq!(graph.fuzz().status(), Status::Inconclusive);
    graph.edge(START, "a").fuzz().assert_holds();
}
