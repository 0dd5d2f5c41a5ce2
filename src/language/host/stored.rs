//! Reads the threads that a `SqliteSaver` stored for a built graph.

use std::path::Path;

use super::built_graph::BuiltGraph;
use super::observed::WorkerChannels;
use super::protocol::graph::{NextThread, OpenStore, ThreadMarks, ThreadSteps};
use super::remote::Fault;
use crate::graph::coverage::Analysis;
use crate::graph::log::LogKind;
use crate::graph::options::Options;
use crate::graph::stored::StoredThreads;
use crate::model::error::{Error, Result};
use crate::model::phrases::counted;
use crate::model::report::Gap;

/// The exceptions that are about the file. Any other may quote what is stored in it.
const FILE_ERRORS: [&str; 3] = ["DatabaseError", "OperationalError", "OSError"];

impl BuiltGraph<'_> {
    pub fn analyse_threads(&self, file: &Path, options: &Options, shows_text: bool) -> Result<Analysis> {
        let name = file.file_name().unwrap_or_default().display().to_string();
        let unreadable = |fault| unreadable(&name, fault);
        let Some(count) = self.call(&OpenStore { path: file }).map_err(unreadable)? else {
            return Err(Error(format!("{name} was not written by LangGraph's SqliteSaver")));
        };
        let mut threads = StoredThreads::new(self.facts.clone(), options, shows_text);
        let mut foreign = 0;
        for _ in 0..count {
            if !self.may_have_made(&self.call(&NextThread).map_err(unreadable)?) {
                foreign += 1;
                continue;
            }
            let steps = self.call(&ThreadSteps { detail: self.detail() }).map_err(unreadable)?;
            let (facts, log, lengths) = self.log(LogKind::Stored, steps);
            threads.add(facts, log, &WorkerChannels { graph: self, lengths: &lengths })?;
        }
        match (threads.steps, foreign) {
            (0, 0) => return Err(Error(format!("{name} holds no steps"))),
            (0, _) => return Err(Error(format!("{name} was made by another graph than {}", self.facts.name))),
            _ => {}
        }
        let mut analysis = threads.finish();
        if foreign > 0 {
            let reason = format!("{} in {name} came from another graph", counted(foreign, "thread"));
            analysis.report.not_analysed.push(Gap {
                location: self.facts.location.clone(),
                reason,
                hides_reducers: false,
            });
        }
        Ok(analysis)
    }

    /// Graphs change, so one node and one key in common are enough.
    fn may_have_made(&self, ThreadMarks { nodes, keys }: &ThreadMarks) -> bool {
        (nodes.is_empty() || nodes.iter().any(|node| self.description.nodes.contains_key(node)))
            && (keys.is_empty() || keys.iter().any(|key| self.facts.channels.contains_key(key)))
    }
}

fn unreadable(name: &str, fault: Fault) -> Error {
    Error(match fault {
        Fault::Unavailable(error) => return error,
        Fault::Died(death) => format!("reading {name} {death}"),
        Fault::Raised(raised) if raised.class == "ModuleNotFoundError" => {
            "--checkpoints needs the package langgraph-checkpoint-sqlite".into()
        }
        Fault::Raised(raised) if FILE_ERRORS.contains(&raised.class.as_str()) => {
            format!("{name} cannot be read: {}", raised.message())
        }
        Fault::Raised(raised) => {
            format!("{name} is corrupt or was made by another graph: reading it raises {}", raised.class)
        }
    })
}
