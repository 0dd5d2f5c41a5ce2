//! Reducers of published packages, as installed.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use reducer_lab::builtin::{self, Message, REMOVE_ALL_MESSAGES, Role};
use serde_json::json;

use crate::sandbox::{Sandbox, findings, reducer, verdicts};

#[test]
fn add_messages_breaks_every_law_and_no_rule() {
    let report = Sandbox::new().json("check langgraph.graph.message:add_messages");
    assert_eq!((verdicts(&report["reducers"][0]).as_str(), findings(&report)), ("vvvvv", vec![]));
    assert_eq!(report["reducers"][0]["file"], "langgraph/graph/message.py");
}

#[test]
fn the_built_in_add_messages_agrees_with_langgraph() {
    let message = |role, id: &str| Message { role, content: String::new(), id: Some(id.into()) };
    let leftover =
        vec![message(Role::Remove, REMOVE_ALL_MESSAGES), message(Role::Ai, "m2"), message(Role::Remove, "m2")];
    let mut histories = vec![vec![leftover]];
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(0);
    for _ in 0..3_000 {
        let mut one = |position: usize| {
            let role = [Role::Human, Role::Human, Role::Ai, Role::Ai, Role::Remove][random.random_range(0..5)];
            let id = ["a", "a", "b", "b", "c", "c", "", REMOVE_ALL_MESSAGES, "none"][random.random_range(0..9)];
            let content = if role == Role::Remove { String::new() } else { position.to_string() };
            Message { role, content, id: (id != "none").then(|| id.into()) }
        };
        histories.push([3, 2, 3].map(|len| (0..len).map(&mut one).collect()).into());
    }

    let mut expected = String::new();
    let reducer = builtin::add_messages();
    for history in &histories {
        let mut state = Some(Vec::new());
        for write in history {
            match reducer.apply(&state, &Some(write.clone())) {
                Ok(next) => state = next,
                Err(_) => expected.push('!'),
            }
        }
        let shown = |it: &Message| json!([it.role, it.content, it.id.as_ref().filter(|id| !id.starts_with("minted"))]);
        writeln!(expected, "{}", json!(state.unwrap().iter().map(shown).collect::<Vec<_>>())).unwrap();
    }
    assert!(expected.starts_with(r#"[["ai","","m2"],["remove","","m2"]]"#));

    let sandbox = Sandbox::new().with("histories.json", &json!(histories).to_string());
    let run = sandbox.python(
        r#"
import json
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langgraph.graph import add_messages
CLASSES = {"human": HumanMessage, "ai": AIMessage, "remove": RemoveMessage}
for history in json.load(open("histories.json")):
    state = []
    for write in history:
        try:
            state = add_messages(state, [CLASSES[m["role"]](content=m["content"], id=m["id"]) for m in write])
        except ValueError:
            print("!", end="")
    print(json.dumps([[m.type, m.content, m.id if len(m.id) < 30 else None] for m in state], separators=(",", ":")))
"#,
    );
    run.exits(0).stdout.lines().zip(expected.lines()).for_each(|(python, rust)| assert_eq!(python, rust));
    assert_eq!(run.stdout.lines().count(), histories.len());
}

#[test]
fn a_deliberate_raise_in_a_library_is_no_finding() {
    let report = Sandbox::new().json("check langgraph.graph.ui:ui_message_reducer");
    assert_eq!((&verdicts(&report["reducers"][0])[..1], findings(&report)), ("h", vec![]));
}

#[test]
fn deepagents_is_clean_and_its_batch_reducers_regroup() {
    let sandbox = Sandbox::new();
    let folder = sandbox
        .python("import importlib.util as it; print(it.find_spec('deepagents').submodule_search_locations[0])")
        .stdout;
    let report = sandbox.json(&format!("check {}", folder.trim()));
    assert_eq!(findings(&report), [""; 0]);
    for name in ["_messages_delta_reducer", "_file_data_delta_reducer"] {
        assert_eq!((&reducer(&report, name)["batch"], &verdicts(reducer(&report, name))[..2]), (&json!(true), "hh"));
    }
}

#[test]
fn known_faults_are_found() {
    let sandbox = Sandbox::new();
    let trustcall = sandbox.findings("check trustcall._base:_reduce_messages --cases 400");
    assert_eq!(trustcall, ["loses-item _reduce_messages", "mutates-state _reduce_messages"]);
    assert_eq!(sandbox.findings("check langgraph_bigtool.graph:_add_new"), ["duplicate-in-update _add_new"]);
}

#[test]
fn an_unannotated_reducer_is_run_through_its_magic_branch() {
    let report = Sandbox::new().json("check open_deep_research.state:override_reducer");
    assert_eq!(findings(&report), [""; 0]);
    for reducer in report["reducers"].as_array().unwrap() {
        assert_eq!((&verdicts(reducer)[..1], reducer.get("unreached")), ("h", None));
    }
}

#[test]
fn a_name_means_the_library_reducer_that_the_project_uses_before_the_built_in() {
    let source =
        "from langgraph.graph import add_messages\nclass State(TypedDict):\n    chat: Annotated[list, add_messages]";
    let origin = |sandbox: Sandbox| sandbox.json("check add_messages")["reducers"][0]["origin"].clone();
    assert_eq!([origin(Sandbox::app(source)), origin(Sandbox::new())], ["library", "builtin"]);
}
