//! Small graphs, each with what LangGraph makes of it. `fuzz --against-langgraph` holds the engine to the real thing.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use super::*;
use crate::model::schedule::{CommitOrder, Schedule};
use crate::model::value::Value;
use crate::reducer::native::{Reducer, builtin};

type Words = Vec<String>;
type Log = Key<Words>;

fn appender() -> Reducer<Words, Words> {
    Reducer::new("append", |list: &mut Words, more: Words| {
        more.iter().all(|it| it != "bad").then(|| list.extend(more)).ok_or("a bad word")
    })
}

fn words(text: &str) -> Words {
    text.split_whitespace().map(String::from).collect()
}

/// A graph with the channel `log`, and nodes that each write their own name there. `edges` are written as `a>b`.
fn logging_with(reducer: &Reducer<Words, Words>, nodes: &str, edges: &str) -> (Graph, Log) {
    let mut graph = Graph::new("litmus");
    let log = graph.channel("log", reducer);
    for name in words(nodes) {
        graph.node(&name.clone(), move |task| task.write(log, vec![name.clone()]));
    }
    for (from, to) in edges.split_whitespace().filter_map(|edge| edge.split_once('>')) {
        graph.edge(if from.is_empty() { START } else { from }, to);
    }
    (graph, log)
}

fn logging(nodes: &str, edges: &str) -> (Graph, Log) {
    logging_with(&appender(), nodes, edges)
}

fn finishing(order: &[usize]) -> Schedule {
    Schedule { steps: vec![vec![0], order.into()], ..Schedule::default() }
}

fn trace(graph: &Graph) -> Trace {
    graph.run(&Schedule::default(), Semantics::LangGraph)
}

/// The words of each channel that is set, with `;` between channels.
fn shown(values: &Values) -> String {
    let text = |value: Value| match value.items() {
        Some(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "),
        None => value.to_string(),
    };
    values.iter().flatten().map(|it| text(it.value())).collect::<Vec<_>>().join(";")
}

fn end_of(trace: &Trace) -> String {
    match &trace.end {
        Ok(output) => output.as_ref().map_or("no output".into(), shown),
        Err(stop) => stop.to_string(),
    }
}

fn end(graph: &Graph) -> String {
    end_of(&trace(graph))
}

fn pauses(graph: &Graph) -> Vec<String> {
    trace(graph).steps.iter().flat_map(|step| &step.pauses).map(shown).collect()
}

/// Adds a node that follows `from` and does `work`.
fn after(graph: &mut Graph, from: &str, name: &str, work: impl Fn(&mut Task<'_>) + Send + Sync + 'static) {
    graph.node(name, work).edge(from, name);
}

fn pausing(log: Log, word: &'static str) -> impl Fn(&mut Task<'_>) + Send + Sync {
    move |task| {
        task.write(log, words(word));
        let _ = task.interrupt();
    }
}

#[test]
fn edges_joins_and_deferred_nodes_decide_the_step() {
    assert_eq!(end(&logging("a b c z", ">a >b b>c a>z c>z z>END").0), "a b c z z");
    let (mut joined, _) = logging("a b c z", ">a >b b>c");
    assert_eq!(end(joined.join(&["a", "c"], "z")), "a b c z");
    let (mut deferred, _) = logging("a b c", ">a >b b>c");
    assert_eq!(end(deferred.defer("a")), "b c a");
}

#[test]
fn goto_and_send_add_tasks_and_ignore_unknown_names() {
    let (mut graph, log) = logging("z", "");
    graph.node("each", move |task| task.write(log, vec![task.argument::<String>().unwrap()]));
    graph.router("each", |task| assert_eq!(task.argument::<String>(), None));
    after(&mut graph, START, "a", |task| {
        ["each", "nobody", "each"].into_iter().zip(words("2 0 1")).for_each(|(node, word)| task.send(node, word));
        ["z", "nobody"].into_iter().for_each(|node| task.goto(node));
    });
    assert_eq!((end(&graph), trace(&graph).width()), ("z 2 1".into(), 3));
}

#[test]
fn an_overwrite_wins_wherever_it_sorts_but_only_once() {
    let with = |reducer: &Reducer<Words, Words>, nodes, edges, overwriters: &[&str]| {
        let (mut graph, log) = logging_with(reducer, nodes, edges);
        overwriters
            .iter()
            .for_each(|name| after(&mut graph, START, name, move |task| task.overwrite(log, words("new"))));
        end(&graph)
    };
    assert_eq!(with(&appender(), "a z", ">a >z", &["m"]), "new");
    assert_eq!(
        with(&appender(), "", "", &["m", "n"]),
        "InvalidUpdateError: Can receive only one Overwrite value per super-step."
    );
    // Earlier writes are still reduced, except by a batch reducer. Later ones are not.
    assert_eq!(with(&appender(), "bad", ">bad", &["m"]), "the reducer of `log` raises Err: a bad word");
    assert_eq!(with(&appender(), "bad", ">bad", &["a"]), "new");
    let refusing = Reducer::batch("refusing", |_: Words, _: Vec<Words>| Err::<Words, _>("never"));
    assert_eq!(with(&refusing, "a", ">a", &["m"]), "new");
    assert_eq!(with(&refusing, "a", ">a", &[]), "the reducer of `log` raises Err: never");
}

#[test]
fn an_unset_channel_stores_its_first_write_as_it_is() {
    let mut graph = Graph::new("unset");
    let (lowest, wrapped) = (graph.unset_channel("lowest", &builtin::min()), graph.plain_channel("wrapped"));
    let from_zero = graph.channel("from zero", &builtin::min());
    graph.unset_channel("batch", &builtin::append_batch());
    graph.unset_channel("untouched", &builtin::min());
    for (name, number) in [("a", 5), ("b", 3)] {
        after(&mut graph, START, name, move |task| {
            [lowest, from_zero].into_iter().for_each(|it| task.write(it, number))
        });
    }
    after(&mut graph, "a", "c", move |task| task.overwrite(wrapped, 1));
    assert_eq!(end(&graph), "3;Overwrite;0;");
}

#[test]
fn a_conflict_names_the_channel_that_was_written_first() {
    let mut graph = Graph::new("conflict");
    let (x, y) = (graph.plain_channel("x"), graph.plain_channel("y"));
    ["a", "b"].into_iter().for_each(|name| {
        after(&mut graph, START, name, move |task| [y, x].into_iter().for_each(|it| task.write(it, 1)))
    });
    assert!(end(&graph).starts_with("InvalidUpdateError: At key 'y'"));
    assert!(trace(&graph).steps[1].checkpoint.is_none());
}

#[test]
fn schemas_filter_the_input_and_the_output() {
    let (mut graph, log) = logging("a", ">a");
    let secret = graph.plain_channel("secret");
    graph.input(log, words("in")).input(secret, 7);
    assert_eq!(end(&graph), "in a;7");
    assert_eq!(end(graph.clone().input_keys(&["secret"])), "a;7");
    assert_eq!(end(graph.clone().output_keys(&["log"])), "in a");
    assert_eq!(end(graph.clone().input_keys(&["log"]).output_keys(&["secret"])), "no output");
    // Only a router after START sees what the schema drops.
    graph.input_keys(&["log"]);
    graph.router(START, move |task| assert_eq!(task.read(secret).as_deref(), Some(&7)));
    assert_eq!(end(graph.router("a", move |task| assert_eq!(task.read(secret), None))), "in a");
}

#[test]
fn n_steps_need_a_limit_above_n_and_a_resume_renews_it() {
    let (mut chain, log) = logging("a b c", ">a a>b b>c");
    assert_eq!(end(chain.recursion_limit(4)), "a b c");
    assert!(end(chain.recursion_limit(3)).starts_with("GraphRecursionError: Recursion limit of 3 reached"));
    after(&mut chain, "a", "pause", pausing(log, ""));
    let steps = trace(chain.edge("c", "c")).steps.len();
    assert_eq!(steps, 2 + (3 + 2));
}

#[test]
fn a_run_that_only_grows_or_pauses_is_cut_short() {
    let (mut endless, log) = logging("", "");
    after(&mut endless, START, "a", pausing(log, ""));
    assert!(!trace(&endless).was_cut_short());
    let paused = trace(endless.edge("a", "a"));
    assert_eq!((end_of(&paused).as_str(), paused.steps.len(), paused.was_cut_short()), ("it keeps pausing", 26, true));

    let (mut doubling, log) = logging("", "");
    doubling.input(log, words("x")).subgraph("echo", logging("a", ">a").0).edge(START, "echo").edge("echo", "echo");
    assert_eq!(end(&doubling), "the state that a subgraph is given keeps growing");

    let (mut fanning, _) = logging("", "");
    after(&mut fanning, START, "a", |task| (0..400).for_each(|it| task.send("a", it)));
    assert_eq!(trace(&fanning).steps.len(), 3);
}

#[test]
fn a_pause_shows_finished_siblings_and_drops_the_paused_tasks_writes() {
    let (mut graph, log) = logging("a z", ">a >z");
    after(&mut graph, START, "m", move |task| {
        task.write(log, words("m"));
        task.goto("a");
        if !task.interrupt() {
            task.write(log, words("resumed"));
        }
    });
    assert_eq!((pauses(&graph), end(&graph)), (vec!["a z".into()], "a m resumed z a".into()));

    let (mut silent, _) = logging("", "");
    after(&mut silent, START, "a", |task| _ = task.interrupt());
    assert_eq!(end(&silent), "");
}

#[test]
fn pending_writes_only_fail_a_pause_in_the_outermost_graph() {
    let (mut child, log) = logging("bad", ">bad");
    after(&mut child, START, "m", pausing(log, ""));
    assert_eq!((pauses(&child).len(), trace(&child).end.is_err()), (0, true));
    let (mut parent, _) = logging("a", ">a");
    parent.subgraph("child", child).edge(START, "child");
    assert_eq!((pauses(&parent), trace(&parent).end.is_err()), (vec!["a".into()], true));
}

#[test]
fn a_subgraph_writes_back_its_whole_output_and_pauses_its_parent() {
    let (mut child, log) = logging("x y", ">x >y");
    after(&mut child, "x", "p", pausing(log, "p"));
    after(&mut child, "p", "q", pausing(log, "q"));
    let (mut parent, log) = logging("", "");
    parent.input(log, words("in")).subgraph("child", child).edge(START, "child");
    after(&mut parent, START, "m", pausing(log, "m"));
    assert_eq!(end(&parent), "in in x y p q m");
    assert_eq!(pauses(&parent), ["in", "in m"]);
}

#[test]
fn the_first_failure_to_finish_is_the_one_reported() {
    let (mut graph, _) = logging("z", "");
    after(&mut graph, START, "a", |task| task.fail("one"));
    graph.router("a", |_| unreachable!());
    assert_eq!((end(&graph).as_str(), trace(&graph).has_rival_failures()), ("node `a` failed: one", false));
    after(&mut graph, START, "b", |_| panic!("two"));
    let reversed = graph.run(&finishing(&[1, 0]), Semantics::LangGraph);
    assert_eq!((end_of(&reversed).as_str(), reversed.has_rival_failures()), ("node `b` failed: two", true));
    assert_eq!(trace(&graph).first_difference(&reversed), Some((1, None)));

    let (mut parent, _) = logging("", "");
    parent.subgraph("child", graph).edge(START, "child");
    let nested = |rank| parent.run(&Schedule { nested: rank, ..finishing(&[0]) }, Semantics::LangGraph);
    assert_eq!((nested(0).has_rival_failures(), nested(0).width()), (true, 2));
    assert_eq!([0, 1].map(|rank| end_of(&nested(rank))), ["node `a` failed: one", "node `b` failed: two"]);
}

/// What each node and then its router read, when `b` finishes before `a`.
fn readings(reducer: &Reducer<Words, Words>, semantics: Semantics) -> (String, String) {
    let (mut graph, log) = logging_with(reducer, "", "");
    let seen = Arc::new(Mutex::new(Vec::new()));
    for name in ["a", "b"] {
        let seen = seen.clone();
        let look = move |task: &mut Task<'_>| {
            seen.lock().unwrap().push(task.read(log).unwrap().join(""));
            task.write(log, words(name));
        };
        graph.node(name, look.clone()).edge(START, name).router(name, look);
    }
    let end = end_of(&graph.run(&finishing(&[1, 0]), semantics));
    (seen.lock().unwrap().join(","), end)
}

#[test]
fn a_router_sees_its_own_nodes_write_and_no_siblings() {
    for (reducer, semantics, seen, committed) in [
        (appender(), CommitOrder::Task.into(), ",b,,a", "a b"),
        (appender(), CommitOrder::Finish.into(), ",b,,a", "b a"),
        (appender(), Semantics::RoutersSeeSiblings, ",b,,ba", "a b"),
        (appender(), Semantics::NodesReadLiveState, ",b,b,a", "a b"),
        (appender().aliased(), Semantics::LangGraph, ",b,b,ba", "b a a b"),
    ] {
        assert_eq!(readings(&reducer, semantics), (seen.into(), committed.into()), "{semantics:?}");
    }
}

#[test]
fn a_preview_changes_nothing_in_place_in_an_unset_or_a_pure_channel() {
    let (mut graph, _) = logging("a", ">a");
    let shared = graph.unset_channel("shared", &appender().aliased());
    after(&mut graph, START, "b", move |task| task.write(shared, words("b")));
    graph.router("a", |_| {}).router("b", |_| {});
    assert_eq!(end(&graph), "a;b");
}

#[test]
fn a_schedule_that_does_not_fit_still_runs_each_task_once() {
    let (graph, _) = logging("a b c", ">a >b >c");
    for (order, committed) in [(&[2, 1, 0][..], "c b a"), (&[2], "c a b"), (&[3, 1, 0], "b a c"), (&[1, 5], "b a c")] {
        assert_eq!(end_of(&graph.run(&finishing(order), Semantics::CommitOnFinish)), committed);
    }
}

#[test]
fn a_threaded_step_gives_each_task_a_thread() {
    let threads_of = |width: usize, threaded| {
        let (mut graph, threads) = (Graph::new("threads"), Arc::new(Mutex::new(HashSet::new())));
        for name in 0..width {
            let threads = threads.clone();
            after(&mut graph, START, &name.to_string(), move |_| {
                threads.lock().unwrap().extend([std::thread::current().id()])
            });
        }
        graph.run(&Schedule { threaded, ..Schedule::default() }, Semantics::LangGraph);
        threads.lock().unwrap().len()
    };
    assert_eq!([threads_of(3, true), threads_of(3, false), threads_of(17, true)], [3, 1, 1]);
}

#[test]
fn the_first_difference_names_its_step_and_channel() {
    let (mut graph, log) = logging("", "");
    let other = graph.channel("other", &appender());
    for name in ["a", "b"] {
        after(&mut graph, START, name, move |task| task.write(other, words(name)));
    }
    let [forward, backward] = [[0, 1], [1, 0]].map(|order| graph.run(&finishing(&order), Semantics::CommitOnFinish));
    assert_eq!(forward.first_difference(&backward), Some((1, Some(1))));
    assert_eq!(forward.first_difference(&trace(&graph.clone())), None);

    let mut longer = graph.clone();
    after(&mut longer, "a", "c", |_| {});
    assert_eq!(forward.first_difference(&trace(&longer)), Some((1, None)));
    after(&mut graph, START, "c", pausing(log, ""));
    assert_eq!(forward.first_difference(&trace(&graph)), Some((1, None)));
}

#[test]
fn an_overwritten_trace_keeps_nothing_of_the_earlier_run() {
    let (mut long, log) = logging("a b c", ">a >b b>c");
    after(&mut long, START, "m", pausing(log, "m"));
    let (short, _) = logging("z", ">z");
    let mut reused = trace(&long);
    short.run_over(&mut reused, &Schedule::default(), Semantics::LangGraph);
    assert_eq!((reused.first_difference(&trace(&short)), end_of(&reused).as_str()), (None, "z"));
}

#[test]
#[should_panic(expected = "already has a node named `END`")]
fn a_node_cannot_be_named_end() {
    logging("END", "");
}

#[test]
#[should_panic(expected = "already has a node named `a`")]
fn a_node_cannot_be_added_twice() {
    logging("a a", "");
}
