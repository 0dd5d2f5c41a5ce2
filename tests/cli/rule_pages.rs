//! The example on each rule's page, in each mode. What fires where is measured here, for the manual's table.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::LazyLock;

use reducer_lab::Rule;
use serde_json::Value;

use crate::generated::is_current;
use crate::sandbox::{Sandbox, findings};

const IMPORTS: &str = "import itertools, operator
from dataclasses import dataclass
from typing import *
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, RemoveMessage, ToolMessage
from langgraph.channels import DeltaChannel
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.types import Command, Overwrite
";
const MODES: [&str; 4] = ["`check --run never`", "`fuzz`, live", "`fuzz`, recorded", "The engine"];
const FAULTY: char = '-';
const MENDED: char = '+';

/// The graphs of the pages as graph files, for the faults that one can hold.
const ON_THE_ENGINE: [(Rule, &str); 6] = [
    (Rule::WriteConflict, include_str!("../../examples/graphs/answers_conflict.toml")),
    (Rule::RouterMissesWrite, include_str!("../../examples/graphs/router_misses_write.toml")),
    (Rule::OrderDependent, include_str!("../fixtures/graphs/order_dependent.toml")),
    (Rule::Echo, include_str!("../fixtures/graphs/echo.toml")),
    (Rule::JoinRunsTwice, include_str!("../fixtures/graphs/join_runs_twice.toml")),
    (Rule::FinishOrderDependent, include_str!("../fixtures/graphs/finish_order_dependent.toml")),
];

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let index = Sandbox::new().run("explain").stdout;
    index.lines().filter_map(|line| line.split_whitespace().next()?.parse().ok()).collect()
});

fn file(rule: Rule) -> String {
    format!("{}.py", rule.to_string().replace('-', "_"))
}

fn builds_a_graph(rule: &Rule) -> bool {
    rule.page().example.ends_with("graph = builder.compile()")
}

fn example(rule: Rule, version: char) -> String {
    let lines = rule.page().example.lines().filter(|line| line.is_empty() || line.starts_with([' ', version]));
    lines.fold(IMPORTS.into(), |text, line| text + line.get(1..).unwrap_or_default() + "\n")
}

/// One version of every example, a file each.
fn project(version: char) -> Sandbox {
    let sandbox = Sandbox::new().with("reducer-lab.toml", "reducers.cheapest.require = ['commutativity']");
    for &rule in RULES.iter() {
        sandbox.write(&file(rule), example(rule, version));
    }
    sandbox
}

/// The rules that fire on their own example.
fn fired(report: &Value) -> BTreeSet<Rule> {
    let findings = report["findings"].as_array().unwrap().iter();
    let rules = findings.map(|it| (it["rule"].as_str().unwrap().parse().unwrap(), &it["file"]));
    rules.filter(|(rule, found_in)| **found_in == file(*rule)).map(|(rule, _)| rule).collect()
}

fn live(sandbox: &Sandbox, rules: &[Rule]) -> Value {
    let targets: Vec<String> = rules.iter().map(|&rule| format!("{}:graph", file(rule))).collect();
    sandbox.json(&format!("fuzz {}", targets.join(" ")))
}

/// The threads are stored by the faulty graphs, except where the fault is that the graph has changed since.
fn recorded(sandbox: &Sandbox, rules: &[Rule]) -> BTreeSet<Rule> {
    let record = |&rule: &Rule| {
        let version = if rule == Rule::NotReproduced { MENDED } else { FAULTY };
        format!(
            "{}from langgraph.checkpoint.sqlite import SqliteSaver\n\
             with SqliteSaver.from_conn_string('{rule}.sqlite') as saver:\n    \
             builder.compile(checkpointer=saver).invoke({{}}, {{'configurable': {{'thread_id': '1'}}, 'recursion_limit': 20}}, durability='sync')",
            example(rule, version)
        )
    };
    for (&rule, (code, error)) in rules.iter().zip(sandbox.pythons(&rules.iter().map(record).collect::<Vec<_>>())) {
        assert_eq!(code != 0, [Rule::WriteConflict, Rule::StuckLoop].contains(&rule), "{rule}: {error}");
    }
    let refold = |&rule: &Rule| fired(&sandbox.json(&format!("fuzz {}:graph --checkpoints {rule}.sqlite", file(rule))));
    rules.iter().flat_map(refold).collect()
}

fn on_the_engine() -> BTreeSet<Rule> {
    let fires = |(rule, graph): &(Rule, &str)| {
        let found = Sandbox::new().with("graph.toml", graph).findings("fuzz graph.toml");
        assert!(found.len() == 1 && found[0].starts_with(&rule.to_string()), "{rule}: {found:?}");
        *rule
    };
    ON_THE_ENGINE.iter().map(fires).collect()
}

#[test]
fn each_faulty_example_fires_in_the_modes_that_the_manual_says() {
    let faulty = project(FAULTY);
    let of_graphs: Vec<Rule> = RULES.iter().copied().filter(builds_a_graph).collect();
    let modes = [
        fired(&faulty.json("check --run never")),
        fired(&live(&faulty, &of_graphs)),
        recorded(&faulty, &of_graphs),
        on_the_engine(),
    ];
    assert_eq!(fired(&faulty.json("check")), &modes[0] | &modes[1]);
    for rule in RULES.iter() {
        assert!(modes.iter().any(|mode| mode.contains(rule)), "{rule} does not fire on its example");
    }

    let mut page = String::from("# Laws and rules\n\n`reducer-lab explain NAME` prints each of these.\n\n");
    writeln!(page, "## Where graph rules fire\n\n| Rule | {} |\n|---|---|---|---|---|", MODES.join(" | ")).unwrap();
    for rule in of_graphs {
        let cells = modes.each_ref().map(|mode| if mode.contains(&rule) { "yes" } else { "no" });
        writeln!(page, "| [{rule}](#{rule}-{}) | {} |", rule.page().severity, cells.join(" | ")).unwrap();
    }
    page += "\nEach cell comes from running the rule's example. `check` finds what the first two columns do.\n\
        Source shows no finish order. Stored threads show no reads,\n\
        dropped writes or changes in place, and [only some echoes](limits.md#what-is-not-covered). The engine runs graph\n\
        files and graphs built in Rust, whose nodes can neither name an unknown key nor change the state.\n";
    for line in faulty.run("explain").stdout.lines() {
        page += "\n## ";
        page += &faulty.run(&format!("explain {}", line.split_whitespace().next().unwrap())).stdout;
    }
    is_current("docs/rules.md", &page);
}

#[test]
fn each_mended_example_is_fully_analysed_and_silent() {
    let mended = project(MENDED);
    // Source cannot show the faults of finish order or of stored threads, so those two are also run.
    for report in [mended.json("check"), live(&mended, &[Rule::FinishOrderDependent])] {
        assert_eq!((findings(&report), report.get("not_analysed")), (vec![], None));
    }
    assert_eq!(recorded(&mended, &[Rule::NotReproduced]), BTreeSet::new());
}
