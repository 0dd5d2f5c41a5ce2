//! The report files, read back by independent parsers.

use std::process::Stdio;

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_sarif::sarif::{ResultLevel, Sarif};

use crate::sandbox::{Run, Sandbox};

const EXTENSIONS: [&str; 5] = ["json", "junit.xml", "sarif", "md", "html"];
const HOSTILE: &str = r"<script>alert(1)</script> ]]> \x1b[31m \x00 \x9b [x](http://x) ``` | ##[error]x\n::error::x";

/// Failures and errors in the JUnit file, and errors in the SARIF.
fn counts(sandbox: &Sandbox, name: &str) -> [usize; 3] {
    let xml = sandbox.read(&format!("out/{name}.junit.xml"));
    let junit = roxmltree::Document::parse(&xml).unwrap();
    let count = |tag| junit.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!(junit.root_element().attribute("failures"), Some(count("failure").to_string().as_str()));
    let sarif: Sarif = serde_json::from_str(&sandbox.read(&format!("out/{name}.sarif"))).unwrap();
    let results = sarif.runs[0].results.as_ref().unwrap();
    let rules = sarif.runs[0].tool.driver.rules.as_ref().unwrap();
    assert!(
        results
            .iter()
            .all(|it| it.locations.is_some() && rules.iter().any(|rule| Some(&rule.id) == it.rule_id.as_ref()))
    );
    [count("failure"), count("error"), results.iter().filter(|it| it.level == Some(ResultLevel::Error)).count()]
}

#[test]
fn every_format_agrees_with_the_exit_code() {
    let sandbox = Sandbox::app("import gone\ndef unloaded(a, b): return gone.f(a, b)");
    for (command, code, word, expected) in [
        ("check merge_orders", 0, "clean", [0, 0, 0]),
        ("check dedup_ids", 0, "clean", [0, 0, 0]),
        ("check dedup_ids --strict", 1, "failed", [1, 0, 1]),
        ("check append_in_place merge_orders --require commutativity", 1, "failed", [3, 0, 3]),
        ("check app.py:unloaded", 3, "inconclusive", [0, 1, 0]),
        ("fuzz --graphs 30", 0, "clean", [0, 0, 0]),
        ("fuzz --graphs 30 --commit-order finish", 1, "failed", [1, 0, 1]),
    ] {
        let name = command.split(' ').next().unwrap();
        sandbox.run(&format!("{command} --report-dir out")).exits(code).says("(seed 0)");
        assert_eq!(counts(&sandbox, name), expected, "{command}");
        let report: reducer_lab::Report = serde_json::from_str(&sandbox.read(&format!("out/{name}.json"))).unwrap();
        assert_eq!(report.status() as i32, code);
        for extension in ["md", "html"] {
            assert!(
                sandbox.read(&format!("out/{name}.{extension}")).contains(&format!("reducer-lab: {word}")),
                "{command}"
            );
        }
        assert_eq!(
            sandbox.run(&format!("{command} --format github")).exits(code).stdout.matches("::error ").count(),
            expected[0]
        );
    }
}

#[test]
fn the_same_seed_gives_the_same_bytes_wherever_the_project_is() {
    let source = "
        import time, uuid
        def stamp(a: list[str], b: list[str]): return a + b + [f'{uuid.uuid4()} {time.time()}']
        def other(a: list[str], b: list[str]): return list(set(a + b))
        ";
    let files = |jobs| {
        let sandbox = Sandbox::app(source);
        sandbox.run(&format!("check app.py:other app.py:stamp --report-dir out --jobs {jobs}")).exits(1);
        EXTENSIONS.map(|extension| sandbox.read(&format!("out/check.{extension}")))
    };
    assert_eq!(files(1), files(2));
}

#[test]
fn hostile_text_stays_text_in_every_format() {
    let source = format!(
        "def f(a: int, b: int):\n    '''\n::error::from a docstring \x1b[2J\n    '''\n    return {{}}['{HOSTILE}']"
    );
    let source = format!("{source}\nState = TypedDict('State', {{'{HOSTILE}': Annotated[int, lambda a, b: f(a, b)]}})");
    let sandbox = Sandbox::new().with("a&b, <c>.py", &format!("from typing import *\n{source}"));
    let run = sandbox.run("check --report-dir out");
    let github = sandbox.run("check --format github").stdout;
    assert_eq!(counts(&sandbox, "check"), [1, 0, 1]);
    for text in EXTENSIONS.map(|it| sandbox.read(&format!("out/check.{it}"))).iter().chain([&run.stdout, &github]) {
        assert!(text.contains("alert"), "{text}");
        assert!(!text.contains(['\x1b', '\0', '\u{9b}']) && !text.contains("##["), "{text}");
    }
    assert!(run.stdout.lines().all(|line| !line.trim_start().starts_with("::")), "{}", run.stdout);
    assert_eq!(github.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(), ["::error", "::notice"]);
    assert!(github.contains("file=a&b%2C <c>.py,line="), "{github}");
    assert!(!sandbox.read("out/check.html").contains("<script"));
    let markdown = sandbox.read("out/check.md");
    let events: Vec<Event<'_>> = Parser::new_ext(&markdown, Options::ENABLE_TABLES).collect();
    let is_markup =
        |event: &&Event<'_>| matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }));
    assert_eq!(events.iter().filter(is_markup).count(), 1, "only our own mark: {markdown}");
}

#[test]
fn a_huge_value_is_shortened_for_display_and_whole_in_the_json() {
    let sandbox = Sandbox::app("def f(a: str, b: str): return b + 'x' * 50_000");
    let run = sandbox.run("check app.py:f --report-dir out");
    assert!(run.stdout.len() < 5_000 && sandbox.read("out/check.html").len() < 30_000);
    assert!(sandbox.read("out/check.json").contains(&"x".repeat(50_000)));
}

#[test]
fn github_actions_gets_annotations_within_its_limit_and_a_summary() {
    let fields: String = (0..12).map(|n| format!("    k{n}: Annotated[list, operator.iadd]\n")).collect();
    let sandbox = Sandbox::app(&format!("class State(TypedDict):\n{fields}")).with("summary.md", "earlier step\n");
    let mut command = sandbox.command("check");
    let run: Run = command
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", sandbox.path("summary.md"))
        .output()
        .unwrap()
        .into();
    assert_eq!(run.exits(1).stderr.matches("::error file=app.py,line=").count(), 10);
    let summary = sandbox.read("summary.md");
    assert!(summary.starts_with("earlier step\n") && summary.matches("### error").count() == 12, "{summary}");
}

#[test]
fn only_our_own_files_are_replaced_and_never_by_halves() {
    let sandbox = Sandbox::new().with("out/check.md", "my notes on reducer-lab").with("file", "");
    sandbox
        .run("check max --report-dir out")
        .exits(2)
        .says("out/check.md: it exists, and reducer-lab did not write it");
    assert_eq!(
        (sandbox.read("out/check.md").as_str(), sandbox.path("out").read_dir().unwrap().count()),
        ("my notes on reducer-lab", 1)
    );
    sandbox.run("check max --report-dir file/out").exits(2).says("cannot write file/out");

    sandbox.run("check max --report-dir full").exits(0);
    let before = EXTENSIONS.map(|it| sandbox.read(&format!("full/check.{it}")));
    let script = format!(
        "trap '' XFSZ; ulimit -f 4; exec {} check min merge_orders --report-dir full",
        env!("CARGO_BIN_EXE_reducer-lab")
    );
    let run: Run =
        std::process::Command::new("sh").args(["-c", &script]).current_dir(sandbox.root()).output().unwrap().into();
    run.exits(2).says("cannot write full/check.");
    assert_eq!(EXTENSIONS.map(|it| sandbox.read(&format!("full/check.{it}"))), before);
    assert_eq!(sandbox.path("full").read_dir().unwrap().count(), EXTENSIONS.len());
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run: Run =
        Sandbox::new().command("check append_in_place").stdout(writer).stderr(Stdio::piped()).output().unwrap().into();
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
}

#[test]
fn shells_get_completions() {
    Sandbox::new().run("completions bash").exits(0).says("--against-langgraph");
}
