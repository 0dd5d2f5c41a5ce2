//! How much of each graph was checked, and the run that shows a finding, in words.

use super::words::Rows;
use crate::model::coverage::{GraphCoverage, GraphStatus};
use crate::model::finding::Finding;
use crate::model::phrases::{counted, listed};
use crate::model::script::{Answer, AnswerKind, Script};
use crate::model::value::Value;

/// The others are in the JSON report.
const MAX_ANSWERS: usize = 8;

impl GraphCoverage {
    pub(super) fn title(&self) -> String {
        format!("{} ({})", self.name, self.location)
    }

    pub(super) fn sentence(&self) -> String {
        let nodes = counted(self.nodes, "node");
        let mut sentence = match self.status {
            GraphStatus::None => "not checked".into(),
            GraphStatus::Read => format!("read from source, {} of {nodes} in full", self.nodes_checked),
            GraphStatus::Run | GraphStatus::Built => {
                let runs = counted(self.runs, "run");
                format!("{} of {nodes} run and {} checked, in {runs}", self.nodes_run, self.nodes_checked)
            }
        };
        if !self.stand_ins.is_empty() {
            sentence += &format!("; stand-ins for {}", listed(&self.stand_ins));
        }
        sentence
    }

    /// What was not run, and why.
    pub(super) fn shortfalls(&self) -> Vec<String> {
        let heading = if self.runs == 0 { "not run" } else { "stopped" };
        let whole = self.reason.iter().map(|reason| format!("{heading}: {reason}"));
        let nodes = self.not_run.iter().map(|it| {
            format!("`{}` {}: {}", it.node, if it.is_read { "was only read" } else { "was not checked" }, it.reason)
        });
        whole.chain(nodes).collect()
    }

    pub(super) fn text(&self) -> String {
        [self.sentence()].into_iter().chain(self.shortfalls()).collect::<Vec<_>>().join("\n")
    }
}

impl Finding {
    /// The run that shows it, if any, and then its witness.
    pub(super) fn rows(&self) -> Rows {
        self.run.iter().flat_map(|script| script.rows()).chain(self.witness.rows()).collect()
    }
}

impl Script {
    pub(super) fn rows(&self) -> Rows {
        let mut rows = Rows::new();
        for (turn, input) in self.turns.iter().enumerate() {
            let label = match &self.alone {
                Some(alone) => format!("`{}` called alone on", alone.node),
                None if self.turns.len() > 1 => format!("input of turn {}", turn + 1),
                None => "input".into(),
            };
            rows.push((label, input.brief()));
        }
        for (label, value) in [("context", &self.context), ("config", &self.config)] {
            rows.extend(value.iter().filter(|it| !it.is_blank()).map(|it| (label.into(), it.brief())));
        }
        rows.extend(self.answers.iter().take(MAX_ANSWERS).map(Answer::row));
        if self.answers.len() > MAX_ANSWERS {
            rows.push(("and".into(), counted(self.answers.len() - MAX_ANSWERS, "more answer")));
        }
        rows
    }
}

impl Answer {
    fn row(&self) -> (String, String) {
        let call = |it: &Value| {
            let [name, arguments] = ["name", "args"].map(|part| it.get(part).unwrap_or(&Value::None));
            format!("{}({})", name.as_str().unwrap_or_default(), arguments.brief())
        };
        let (site, calls) = (&self.site, self.value.get("tool_calls").and_then(Value::items));
        match (self.kind, calls) {
            (AnswerKind::Reply, Some(calls)) => {
                (format!("model calls, in {site}"), calls.iter().map(call).collect::<Vec<_>>().join(", "))
            }
            (AnswerKind::Reply, None) => {
                (format!("model says, in {site}"), self.value.get("content").unwrap_or(&self.value).brief())
            }
            (AnswerKind::Structured, _) => (format!("model says, in {site}"), self.value.brief()),
            (AnswerKind::Person, _) => (format!("answer to {site}"), self.value.brief()),
            (AnswerKind::Invented, _) => (format!("invented for {site}"), self.value.brief()),
        }
    }
}
