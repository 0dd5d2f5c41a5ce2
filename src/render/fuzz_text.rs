//! The fuzzing part of the text report.

use std::fmt;

use super::style::{BOLD, DIM, GREEN, PLAIN, Pen, RED, YELLOW};
use crate::model::fuzz_report::{FuzzSummary, GraphReport, StepView};
use crate::model::phrases::{counted, listed, thousands};
use crate::model::value::Value;

/// A longer run is cut short, since its end is in the JSON.
const MAX_STEPS_SHOWN: usize = 30;

pub(super) fn write(pen: &mut Pen<'_, '_>, fuzz: &FuzzSummary) -> fmt::Result {
    fuzz.shown.iter().try_for_each(|graph| write_graph(pen, graph))?;
    pen.table(0, &fuzz.rows())?;
    for (title, counts) in [("Task order changed", &fuzz.changed_by_task_order), ("Graphs per feature", &fuzz.features)]
    {
        let counts: Vec<String> = counts.iter().map(|(name, count)| format!("{name} {}", thousands(*count))).collect();
        if !counts.is_empty() {
            pen.paragraph(0, DIM, &format!("{title}: {}", counts.join(", ")))?;
        }
    }
    if let Some(comparison) = &fuzz.langgraph {
        let style = if comparison.disagreements == 0 { GREEN } else { RED };
        let (graphs, disagreements) =
            (counted(comparison.compared, "graph"), counted(comparison.disagreements, "disagreement"));
        pen.line(0, &[(style, &format!("LangGraph {}: {graphs} compared, {disagreements}", comparison.version))])?;
        pen.table(2, &comparison.example)?;
    }
    pen.blank()
}

fn write_graph(pen: &mut Pen<'_, '_>, graph: &GraphReport) -> fmt::Result {
    pen.line(0, &[(BOLD, &graph.name)])?;
    if let Some(run) = graph.runs.first() {
        let row = |(index, step): (usize, &StepView)| {
            let state = step.state.as_ref().map_or("no checkpoint".into(), Value::brief);
            (format!("step {index}: {}", listed(&step.tasks)), state)
        };
        pen.table(2, &run.steps.iter().enumerate().take(MAX_STEPS_SHOWN).map(row).collect::<Vec<_>>())?;
        if let Some(error) = &run.error {
            pen.paragraph(2, PLAIN, error)?;
        }
    }
    graph.task_order.iter().try_for_each(|it| pen.paragraph(2, DIM, &it.sentence()))?;
    graph.undecided.iter().try_for_each(|why| pen.paragraph(2, YELLOW, &format!("Inconclusive: {why}")))?;
    pen.blank()
}
