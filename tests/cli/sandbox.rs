//! A throwaway project, and runs of the binary in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

use crate::environment::{PYTHON, REPOSITORY};

/// What nearly every Python fixture starts with. It takes four lines.
pub const PRELUDE: &str = "import operator\nfrom typing import *\nfrom dataclasses import dataclass, field\n\n";

pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::Builder::new().prefix("project").tempdir().unwrap());
        fs::create_dir(sandbox.path(".git")).unwrap();
        sandbox
    }

    /// A project whose one file, `app.py`, is [`PRELUDE`] and then `source`.
    pub fn app(source: &str) -> Self {
        Self::new().with("app.py", &format!("{PRELUDE}{}", dedent(source)))
    }

    /// A project holding a copy of one of this repository's files or folders.
    pub fn copy_of(path: &str) -> Self {
        let (sandbox, source) = (Self::new(), Path::new(REPOSITORY).join(path));
        let files =
            fs::read_dir(&source).map_or(vec![source], |entries| entries.map(|it| it.unwrap().path()).collect());
        for file in files.iter().filter(|file| file.is_file()) {
            fs::copy(file, sandbox.root().join(file.file_name().unwrap())).unwrap();
        }
        sandbox
    }

    pub fn with(self, path: &str, text: &str) -> Self {
        self.write(path, dedent(text));
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_reducer-lab"));
        command.args(arguments.split_whitespace()).current_dir(self.root());
        command.env("VIRTUAL_ENV", PYTHON.ancestors().nth(2).unwrap());
        command.env_remove("GITHUB_ACTIONS").env_remove("GITHUB_STEP_SUMMARY").env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    pub fn json(&self, arguments: &str) -> Value {
        let run = self.run(&format!("{arguments} --format json"));
        serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("no JSON, but: {}{}", run.stdout, run.stderr))
    }

    /// `rule subject` for each finding.
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        findings(&self.json(arguments))
    }

    pub fn python(&self, program: &str) -> Run {
        self.write("_program.py", program);
        let run = Command::new(&*PYTHON).args(["-B", "_program.py"]).current_dir(self.root()).output().unwrap().into();
        fs::remove_file(self.path("_program.py")).unwrap();
        run
    }

    /// Each program's exit code, and what it wrote to standard error.
    pub fn pythons(&self, programs: &[String]) -> Vec<(i32, String)> {
        self.write("_programs.json", serde_json::to_string(programs).unwrap());
        serde_json::from_str(&self.python(include_str!("run_each.py")).exits(0).stdout).unwrap()
    }

    /// Runs each finding's reproduction, which must fail for the finding's own reason.
    pub fn reproduce<'a>(&self, findings: impl IntoIterator<Item = &'a Value>) {
        let findings: Vec<&Value> = findings.into_iter().collect();
        let programs: Vec<String> = findings.iter().map(|it| reproduction(it)).collect();
        assert!(!programs.is_empty());
        for ((finding, program), (code, error)) in findings.iter().zip(&programs).zip(self.pythons(&programs)) {
            let failure = finding["witness"]["sides"][0]["failed"]["class"].as_str();
            let expected = match finding["rule"].as_str().unwrap() {
                "side-effect" if error.starts_with("side effect: ") => "side effect: ",
                "reducer-not-installed" if finding["message"].as_str().unwrap().contains("rejects") => "ValueError",
                "crashes" | "breaks-after-checkpoint" => failure.unwrap_or("AssertionError"),
                _ => "AssertionError",
            };
            assert!(code == 1 && error.lines().any(|line| line.starts_with(expected)), "{program}\ngave\n{error}");
        }
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Line breaks and runs of spaces do not count.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.split_whitespace().collect::<Vec<_>>().join(" ").contains(text), "`{text}` is not in:\n{said}");
        self
    }

    /// It could not run, and said why in one line.
    #[track_caller]
    pub fn refuses(&self, reason: &str) {
        self.exits(2).says(reason);
        assert_eq!((self.stdout.as_str(), self.stderr.lines().count()), ("", 1), "{}", self.stderr);
    }
}

pub fn reproduction(finding: &Value) -> String {
    finding["reproduction"].as_str().unwrap_or_else(|| panic!("no reproduction in {finding}")).into()
}

pub fn findings(report: &Value) -> Vec<String> {
    let describe = |it: &Value| format!("{} {}", it["rule"].as_str().unwrap(), it["subject"].as_str().unwrap());
    let mut all: Vec<String> = report["findings"].as_array().unwrap().iter().map(describe).collect();
    all.sort();
    all
}

/// One letter for each law, in the order purity, associativity, commutativity, idempotence, none-safety.
pub fn verdicts(reducer: &Value) -> String {
    let laws = ["purity", "associativity", "commutativity", "idempotence", "none-safety"];
    laws.iter().map(|law| &reducer["laws"][law]["verdict"].as_str().unwrap()[..1]).collect()
}

pub fn reducer<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["reducers"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {report}"))
}

/// Text that starts with a line break is indented with the test around it.
fn dedent(text: &str) -> String {
    text.strip_prefix('\n').map_or(text.into(), textwrap::dedent)
}
