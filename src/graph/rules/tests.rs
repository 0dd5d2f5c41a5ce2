//! Each rule on facts and a log that are written by hand, with what the terminal shows.

use std::sync::Arc;

use super::{Findings, apply};
use crate::graph::behaviour::{Behaviour, Change, Read, Write, WriteBack};
use crate::graph::facts::{BlindSpot, ChannelKind, Facts, Hidden};
use crate::graph::log::{Contest, Echo, LogKind, Mismatch, OrderEffect, Reordering, RunLog, Step, Stop, Task};
use crate::graph::topology::Topology;
use crate::model::finding::Finding;
use crate::model::fuzz_report::Divergence;
use crate::model::language::Language;
use crate::model::outcome::Outcome;
use crate::model::report::Report;
use crate::model::span::Location;
use crate::model::value::Value;
use crate::model::witness::Mildness;

/// A graph with the channels `plain` and `log`, and the nodes `a` to `d` on lines 10 to 40.
struct Scene {
    facts: Facts,
    log: RunLog,
}

fn at(line: u32) -> Location {
    Location { file: "app.py".into(), line }
}

fn items(texts: &[&str]) -> Value {
    Value::list(texts.iter().map(|&text| Value::Str(text.into())))
}

impl Scene {
    /// Each of `steps` has a letter for each of its tasks.
    fn new(kind: LogKind, steps: &[&str]) -> Self {
        let mut facts = Facts::new("app.py", &at(1), Language::Python, Topology::default());
        facts.channels = [("plain".into(), ChannelKind::Plain), ("log".into(), ChannelKind::Reduced)].into();
        for (name, line) in [("a", 10), ("b", 20), ("c", 30), ("d", 40)] {
            facts.add_node(name, at(line));
        }
        let task = |name: char| Task {
            node: facts.topology.find(&name.to_string()).unwrap(),
            send: None,
            behaviour: Arc::default(),
        };
        let step = |(number, names): (usize, &&str)| Step {
            label: number.to_string(),
            tasks: names.chars().map(task).collect(),
            ..Step::default()
        };
        let log = RunLog::new(kind, (1..).zip(steps).map(step).collect());
        Self { facts, log }
    }

    fn node(&self, name: &str) -> usize {
        self.facts.topology.find(name).unwrap()
    }

    /// Changes what the node and all its tasks do. `change` is given a line of the node's body.
    fn does(mut self, name: &str, change: impl FnOnce(&mut Behaviour, Location)) -> Self {
        let node = self.node(name);
        let line = self.facts.topology.vertices[node].location.line + 1;
        change(self.facts.node_mut(node), at(line));
        for task in self.log.steps.iter_mut().flat_map(|step| &mut step.tasks).filter(|task| task.node == node) {
            task.behaviour = self.facts.nodes[node].clone();
        }
        self
    }

    fn writes(self, name: &str, key: &str) -> Self {
        self.does(name, |it, line| it.writes.push(Write::certain(key, &line, items(&[name]))))
    }

    fn edges(mut self, edges: &[(&str, &str)]) -> Self {
        for (from, to) in edges {
            let (from, to) = (self.node(from), self.node(to));
            self.facts.topology.vertices[from].edges.push(to);
        }
        self
    }

    fn last_step(mut self, change: impl FnOnce(&mut Step)) -> Self {
        change(self.log.steps.last_mut().unwrap());
        self
    }

    /// A rule that cannot decide has not found a near miss.
    #[track_caller]
    fn findings(&self) -> Vec<Finding> {
        let mut findings = Findings::default();
        assert_eq!(apply(&self.facts, &self.facts, &self.log, &mut findings), []);
        findings.merged()
    }

    #[track_caller]
    fn is_silent(&self) {
        assert_eq!(self.findings().iter().map(|it| &it.message).collect::<Vec<_>>(), [""; 0]);
    }

    /// `expected` is the one finding as it is printed, up to its rule's standing advice.
    #[track_caller]
    fn prints(&self, expected: &str) {
        let report = Report { findings: self.findings(), ..Report::new(0) };
        let text = report.to_string();
        assert_eq!(report.findings.len(), 1, "{text}");
        assert_eq!(text.split("  In a graph:").next().unwrap().trim(), textwrap::dedent(expected).trim(), "{text}");
    }
}

#[test]
fn write_conflict() {
    let both = |kind, steps| Scene::new(kind, steps).writes("a", "plain").writes("b", "plain");
    both(LogKind::Run, &["ab"]).prints(
        "
        error[write-conflict]: `a` and `b` both write `plain` in one step, and it has no reducer
          --> app.py:21
            a                 writes it at app.py:11
            b                 writes it at app.py:21
            LangGraph raises  InvalidUpdateError: At key 'plain': Can receive only one value per step.
            in step           1",
    );
    both(LogKind::Possible, &["ab"]).does("b", |it, _| it.writes[0].is_certain = false).prints(
        "
        warning[write-conflict]: `a` and `b` can both write `plain` in one step, and it has no reducer
          --> app.py:21
            a                 writes it at app.py:11
            b                 writes it at app.py:21
            LangGraph raises  InvalidUpdateError: At key 'plain': Can receive only one value per step.",
    );
    both(LogKind::Run, &["a", "b"]).is_silent();
    Scene::new(LogKind::Run, &["ab"]).writes("a", "log").writes("b", "log").is_silent();
}

#[test]
fn a_refusal_by_another_kind_of_channel_is_a_write_conflict() {
    let mut scene = Scene::new(LogKind::Run, &["ab"]).writes("a", "log").writes("b", "log");
    scene.log.stop = Some(Stop::Conflict("two Overwrites".into()));
    scene.prints(
        "
        error[write-conflict]: the writes of a, b cannot be applied: two Overwrites
          --> app.py:1
            in step  1",
    );
}

#[test]
fn order_dependent() {
    let contested = |effect| {
        let contest = Contest { key: "log".into(), writers: vec![0, 1, 2], effect, is_in_place: false };
        let scene = Scene::new(LogKind::Stored, &["abc"]).writes("a", "log").writes("b", "log").writes("c", "log");
        scene.last_step(|step| step.contests.push(contest))
    };
    let reordering = Reordering {
        values: vec![items(&["a"]), items(&["b"]), items(&["c"])],
        orders: [vec![0, 1, 2], vec![2, 1, 0]],
        outcomes: [items(&["a", "c"]), items(&["a", "b"])].map(Outcome::Returned),
        culprits: [1, 2],
    };
    contested(OrderEffect::Decisive(Box::new(reordering))).prints(r#"
        warning[order-dependent]: `b` and `c` write `log` in one step, and which value survives depends on their names or Send order
          --> app.py:31
            b writes              ["b"]
            c writes              ["c"]
            a writes              ["a"]
            in the order a, b, c  ["c"]
            in the order c, b, a  ["b"]
            after checkpoint      1"#);
    contested(OrderEffect::Mild(Mildness::ListOrder)).is_silent();
}

fn echoing(kind: LogKind, write_back: Option<WriteBack>) -> Scene {
    let (held, result) = (items(&["a"]), Outcome::Returned(items(&["a", "a"])));
    let echo = Echo { task: 0, write: 0, written: held.clone(), held, result };
    let scene = Scene::new(kind, &["a", "b"]).edges(&[("a", "b")]).writes("b", "log");
    scene.does("b", |it, _| it.writes[0].write_back = write_back).last_step(|step| step.echoes.push(echo))
}

#[test]
fn echo() {
    echoing(LogKind::Possible, Some(WriteBack::Unchanged)).writes("a", "log").prints(
        r#"
        error[echo]: `b` writes back what `log` already holds, and its reducer does not absorb that
          --> app.py:21
            the channel holds  ["a"]
            written back       ["a"]
            reduced to         ["a", "a"]"#,
    );
    echoing(LogKind::Stored, None).prints(
        r#"
        warning[echo]: `b` seems to write back what `log` already holds, and its reducer does not absorb that
          --> app.py:21
            the channel holds  ["a"]
            written back       ["a"]
            reduced to         ["a", "a"]
            after checkpoint   2"#,
    );
    // Nothing has filled the channel.
    echoing(LogKind::Possible, Some(WriteBack::Unchanged)).is_silent();
}

#[test]
fn an_echo_after_an_unread_node_is_left_open() {
    let Scene { mut facts, log } = echoing(LogKind::Possible, Some(WriteBack::Unchanged));
    facts.blind_spots.push(BlindSpot { hides: Hidden::Node("a".into()), location: at(10), reason: String::new() });
    let mut findings = Findings::default();
    let open = apply(&facts, &facts, &log, &mut findings);
    assert_eq!(open.iter().map(|it| &it.hides).collect::<Vec<_>>(), [&Hidden::Key("log".into())]);
    assert!(findings.merged().is_empty());
}

#[test]
fn unknown_key() {
    let typo = || Scene::new(LogKind::Run, &["a", "a"]).writes("a", "plane");
    typo().prints(
        "
        warning[unknown-key]: node `a` writes `plane`, which no channel has. Did you mean `plain`?
          --> app.py:11
            graph     app.py:1
            channels  log, plain
            in step   1, 2",
    );
    typo().does("a", |it, line| it.router_reads.push(Read::whole("plane", &line))).is_silent();
    Scene::new(LogKind::Run, &["a"]).writes("a", "plain").is_silent();
}

#[test]
fn router_misses_write() {
    let routed = |steps| {
        let scene = Scene::new(LogKind::Run, steps).writes("b", "log");
        scene.does("a", |it, line| it.router_reads.push(Read::whole("log", &line)))
    };
    routed(&["ab"]).prints("
        warning[router-misses-write]: the router after `a` reads `log`, but cannot see what `b` writes there in the same step
          --> app.py:11
            router of a  reads it at app.py:11
            b            writes it at app.py:21
            in step      1");
    routed(&["b", "a"]).is_silent();
    routed(&["ab"]).writes("a", "log").does("a", |it, _| it.router_reads[0].is_of_last_item = true).is_silent();
    let other_entry = routed(&["ab"]).does("a", |it, _| it.router_reads[0].members = vec!["x".into()]);
    other_entry.does("b", |it, _| it.writes[0].members = vec!["y".into()]).is_silent();
}

#[test]
fn join_runs_twice() {
    let uneven = || Scene::new(LogKind::Run, &["ab", "cd", "d"]).edges(&[("a", "d"), ("b", "c"), ("c", "d")]);
    uneven().prints(
        "
        warning[join-runs-twice]: `d` runs twice: once after `a`, and again after `c`, whose branch is longer
          --> app.py:40
            first run   in the same step as `c`
            second run  after `c`
            in step     2",
    );
    uneven().edges(&[("d", "c")]).is_silent();
    Scene::new(LogKind::Run, &["ab", "d"]).edges(&[("a", "d"), ("b", "d")]).is_silent();
}

#[test]
fn mutates_snapshot() {
    let changing = |kind, code: Option<&str>| {
        Scene::new(kind, &["ab"]).does("a", |it, location| {
            it.changes.push(Change { key: "log".into(), location, code: code.map(Into::into), ..Change::default() })
        })
    };
    changing(LogKind::Possible, Some("state['log'].pop()")).prints(
        "
        error[mutates-snapshot]: node `a` changes `log` in place
          --> app.py:11
            a  state['log'].pop()",
    );
    changing(LogKind::Run, None).prints(
        "
        error[mutates-snapshot]: node `a` changes `log` in place
          --> app.py:11
            in step  1",
    );
    Scene::new(LogKind::Run, &["a"]).does("a", |it, line| it.reads = Some(vec![Read::whole("log", &line)])).is_silent();
    let alone = Scene::new(LogKind::Run, &["a"])
        .does("a", |it, location| it.changes.push(Change { key: "log".into(), location, ..Change::default() }));
    alone.prints(
        "
        warning[mutates-snapshot]: node `a` changes `log` in place
          --> app.py:11
            in step  1",
    );
}

#[test]
fn finish_order_dependent() {
    let mut scene = Scene::new(LogKind::Run, &["c", "ab"]);
    scene.is_silent();
    let run = |first: usize, log: [&str; 2]| {
        let race = serde_json::json!({ "tasks": ["a", "b"], "finished": [first, 1 - first], "state": { "log": log } });
        serde_json::from_value(serde_json::json!({ "steps": [{ "tasks": ["c"], "finished": [0] }, race] })).unwrap()
    };
    scene.log.divergence = Some(Divergence {
        step: 1,
        channel: Some("log".into()),
        runs: [run(0, ["a", "b"]), run(1, ["b", "a"])],
        schedules: Default::default(),
        commit_order: Default::default(),
        graph: None,
        input: None,
    });
    scene.prints(r#"
        error[finish-order-dependent]: `log` after step 1 depends on which task finishes first: tasks of one step share a value, or an outside variable, that one of them changes
          --> app.py:1
            finishing a, b  ["a", "b"]
            finishing b, a  ["b", "a"]"#);
}

#[test]
fn not_reproduced() {
    let refolded = |today: &[&str]| {
        let (today, stored) = (Outcome::Returned(items(today)), Some(items(&["a", "b"])));
        let mismatch = Mismatch { key: "log".into(), today, stored };
        Scene::new(LogKind::Stored, &["a"]).last_step(|step| step.mismatches.push(mismatch))
    };
    refolded(&["b", "a"]).prints(
        r#"
        warning[not-reproduced]: today's reducer of `log` does not give the value that was stored
          --> app.py:1
            stored            ["a", "b"]
            today             ["b", "a"]
            after checkpoint  1"#,
    );
    refolded(&["a", "b"]).is_silent();
}

#[test]
fn an_id_follows_the_nodes_and_not_the_lines() {
    let id = |steps, other, shift| {
        let scene = Scene::new(LogKind::Run, steps).writes("a", "plain").writes(other, "plain");
        let findings = scene.does(other, |it, _| it.writes[0].location.line += shift).findings();
        findings.iter().map(Finding::fingerprint).collect::<Vec<_>>()
    };
    assert_eq!(id(&["ab"], "b", 0), id(&["d", "ab"], "b", 5));
    assert_ne!(id(&["ab"], "b", 0), id(&["ac"], "c", 0));
}
