//! Refolds the steps that a `SqliteSaver` stored. No node runs.

use std::path::Path;

use serde_json::json;

use super::RunningGraph;
use super::masking::Mask;
use super::steps::{Evaluation, Step};
use crate::graph::engine::generated::Options;
use crate::language::host::Fault;
use crate::model::error::{Error, Result};
use crate::model::fuzz_report::{FuzzSummary, GraphReport};
use crate::model::report::counted;
use crate::model::report::{Gap, Report};

impl RunningGraph<'_> {
    pub fn refold_recorded(&mut self, file: &Path, options: &Options, shows_text: bool) -> Result<Report> {
        let name = file.file_name().unwrap_or_default().display().to_string();
        let unreadable = |fault| match fault {
            Fault::Raised(raised) if raised.class == "ModuleNotFoundError" => {
                Error("--checkpoints needs the package langgraph-checkpoint-sqlite".into())
            }
            Fault::Raised(raised) if raised.message.starts_with("no such table") => {
                Error(format!("{name} was not written by LangGraph's SqliteSaver"))
            }
            // Other exceptions may quote what is stored.
            Fault::Raised(raised)
                if raised.class.ends_with("Error")
                    && ["Database", "Operational", "OS"].iter().any(|it| raised.class.starts_with(it)) =>
            {
                Error(format!("{name} cannot be read: {}", raised.message))
            }
            Fault::Raised(raised) => {
                Error(format!("{name} is corrupt or was made by another graph: reading it raises {}", raised.class))
            }
            Fault::Died(fate) => Error(format!("reading {name} {fate}")),
            Fault::Unavailable(error) => error,
        };
        let threads: usize = self.remote.call("recorded.open_file", json!({ "path": file })).map_err(unreadable)?;
        let (mut evaluation, mut steps, mut foreign) = (Evaluation::default(), 0, 0);
        for _ in 0..threads {
            let request = json!({ "invariant_keys": self.invariant_keys() });
            match self.remote.call::<Option<Vec<Step>>>("recorded.next_thread", request).map_err(unreadable)? {
                Some(thread) => {
                    steps += thread.len();
                    self.evaluate(thread, options.task_orders(), Some(&mut Mask::new(shows_text)), &mut evaluation)?;
                }
                None => foreign += 1,
            }
        }
        if steps == 0 {
            let why = if foreign > 0 {
                format!("was made by another graph than {}", self.name)
            } else {
                "holds no steps".into()
            };
            return Err(Error(format!("{name} {why}")));
        }

        let mut report = Report { findings: evaluation.findings("after checkpoint"), ..Report::new(options.seed) };
        let reason = format!("{} in {name} came from another graph", counted(foreign, "thread"));
        report.not_analysed.extend((foreign > 0).then(|| Gap {
            location: self.location.clone(),
            reason,
            hides_reducers: false,
        }));
        report.fuzz = Some(FuzzSummary {
            graphs: 1,
            recorded_steps: steps,
            contested: evaluation.is_contested.into(),
            task_order_dependent: (!evaluation.task_order.is_empty()).into(),
            shown: vec![GraphReport {
                name: self.name.clone(),
                task_order: evaluation.task_order,
                ..GraphReport::default()
            }],
            ..FuzzSummary::default()
        });
        Ok(report)
    }
}
