//! Runs every command and snippet of the manual, in a copy of the hotel example.
//!
//! A snippet whose first line is a comment with a file's name is saved under that name. Rust snippets are doctests.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::environment::{NODE_MODULES, REPOSITORY};
use crate::sandbox::{Run, Sandbox};

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(REPOSITORY).join(path)).unwrap()
}

fn example() -> Sandbox {
    let sandbox = Sandbox::copy_of("examples/hotel");
    std::os::unix::fs::symlink(&*NODE_MODULES, sandbox.path("node_modules")).unwrap();
    sandbox
}

/// Runs `line` as a shell would, with the binary and the project's environment on the path.
#[track_caller]
fn shell(sandbox: &Sandbox, line: &str) -> Run {
    let usual = sandbox.command("");
    let folders = [Path::new(usual.get_program()), &crate::environment::PYTHON].map(|it| it.parent().unwrap().into());
    let path = std::env::join_paths(folders.into_iter().chain(std::env::split_paths(env!("PATH")))).unwrap();
    let mut command = Command::new("sh");
    for (name, value) in usual.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let run = Run::from(command.args(["-c", line]).current_dir(sandbox.root()).env("PATH", path).output().unwrap());
    // The examples hold faults on purpose, but a failure must come with its report.
    let has_findings = run.code == 1 && (run.stdout.contains("error[") || line.contains("replay"));
    assert!(run.code == 0 || has_findings, "`{line}` exits with {}:\n{}{}", run.code, run.stdout, run.stderr);
    run
}

#[track_caller]
fn run_line(sandbox: &Sandbox, line: &str) {
    let line = line.split(" #").next().unwrap().trim().replace("cargo run --release --", "reducer-lab");
    if line.starts_with("cargo ") {
        reaches_the_compiler(&line);
    } else {
        shell(sandbox, &line);
    }
}

/// Building would take minutes, or run these tests again. So cargo gets a compiler that answers its questions, and
/// stops at the first crate: by then the arguments, the package, its targets and the lock file have all been accepted.
#[track_caller]
fn reaches_the_compiler(line: &str) {
    let wrapper = "#!/bin/sh\ncase \"$*\" in *--emit=*) touch \"$0.reached\"; exit 1;; esac\nexec \"$@\"\n";
    let scratch = Sandbox::new().with("rustc", wrapper);
    fs::set_permissions(scratch.path("rustc"), Permissions::from_mode(0o755)).unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(REPOSITORY).env("RUSTC_WRAPPER", scratch.path("rustc"));
    command.env("CARGO_NET_OFFLINE", "true").env("CARGO_TARGET_DIR", scratch.path("target"));
    let run = Run::from(command.env("CARGO_INSTALL_ROOT", scratch.root()).output().unwrap());
    assert!(scratch.path("rustc.reached").exists(), "`{line}` fails:\n{}", run.stderr);
}

#[test]
#[should_panic(expected = "no test target named `lwas`")]
fn a_wrong_cargo_command_is_noticed() {
    reaches_the_compiler("cargo test --test lwas");
}

fn run_block(sandbox: &Sandbox, page: &str, language: &str, code: &str) {
    let (first, rest) = code.split_once('\n').unwrap();
    match (language, first.split_once(' ')) {
        ("sh", _) => code.lines().for_each(|line| run_line(sandbox, line)),
        ("console", Some(("$", command))) => {
            let printed = shell(sandbox, command).stdout;
            assert!(
                rest.split("...\n").all(|part| printed.contains(part)),
                "{page} is not what is printed:\n{printed}"
            );
        }
        ("python" | "toml" | "ts", Some(("#" | "//", name))) => sandbox.write(name, code),
        ("rust", _) => assert_eq!(page, "docs/rust.md"),
        _ => panic!("{page} has a snippet that nothing runs:\n{code}"),
    }
}

fn follow(page: &str) {
    let (sandbox, text) = (example(), read(page));
    let mut events = Parser::new(&text);
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                let parts = events
                    .by_ref()
                    .map_while(|it| if let Event::Text(text) = it { Some(text.to_string()) } else { None });
                run_block(&sandbox, page, &language, &parts.collect::<String>());
            }
            // A word in capitals stands for something that the reader fills in.
            Event::Code(code) if code.starts_with("reducer-lab ") && !code.contains(char::is_uppercase) => {
                run_line(&sandbox, &code)
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                let file = Path::new(REPOSITORY).join(page).with_file_name(dest_url.split('#').next().unwrap());
                assert!(file.exists(), "{page} links to {dest_url}");
            }
            _ => {}
        }
    }
}

fn files_in(folder: &str) -> impl Iterator<Item = String> {
    let entries = Path::new(REPOSITORY).join(folder).read_dir().unwrap();
    entries.map(move |it| format!("{folder}/{}", it.unwrap().file_name().display()))
}

#[test]
fn every_page_can_be_followed() {
    ["README.md".into(), "reports/README.md".into()]
        .into_iter()
        .chain(files_in("docs"))
        .for_each(|page: String| follow(&page));
}

#[test]
fn every_recipe_writes_the_files_that_it_uploads() {
    for recipe in files_in("examples/ci").map(read) {
        let sandbox = Sandbox::app("class State(TypedDict):\n    log: Annotated[list[str], operator.iadd]");
        let command = recipe.lines().find_map(|line| Some(&line[line.find("reducer-lab check")?..])).unwrap();
        shell(&sandbox, command);
        for file in recipe.split([' ', '\'', '\n']).filter(|word| word.starts_with("reports/")) {
            assert!(sandbox.path(file).is_file(), "`{command}` does not write {file}");
        }
    }
}
