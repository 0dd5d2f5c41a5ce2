//! A graph by superstep, and two schedules side by side.

use maud::{Markup, html};

use super::markup::{marked, prose};
use super::style::printable;
use crate::model::fuzz_report::{GraphReport, RunView, StepView};
use crate::model::value::Value;

/// A larger graph is cut short, since all of it is in the JSON.
const MAX_STEPS: usize = 30;
const MAX_TASKS: usize = 12;
/// Even the first bar has room for its number.
const MIN_BAR_PERCENT: usize = 20;

pub(super) fn graph(graph: &GraphReport) -> Markup {
    html! { article {
        h3 { (printable(&graph.name)) }
        (schedules(&graph.runs))
        @for it in &graph.task_order { p.muted { (prose(&it.sentence())) } }
    } }
}

pub(super) fn schedules(runs: &[RunView]) -> Markup {
    let Some(first) = runs.first() else { return html! {} };
    html! {
        ol.supersteps aria-label="The graph by superstep" tabindex="0" {
            @for (index, step) in first.steps.iter().enumerate().take(MAX_STEPS) {
                li { small.muted { "step " (index) } @for task in step.tasks.iter().take(MAX_TASKS) { span.node { (printable(task)) } } (more(step)) }
            }
        }
        p.muted { "Rows are in task order, in which writes are committed. A longer bar finished later." }
        div.schedules {
            @for (side, run) in runs.iter().enumerate() { h4 { "Schedule " (side + 1) @if let Some(error) = &run.error { small.muted { (printable(error)) } } } }
            @for index in 0..first.steps.len().min(MAX_STEPS) {
                @let steps: Vec<Option<&StepView>> = runs.iter().map(|run| run.steps.get(index)).collect();
                @let states: Vec<String> = steps.iter().map(|step| state(*step)).collect();
                @if steps.iter().flatten().any(|step| step.tasks.len() > 1) || states.iter().any(|it| *it != states[0]) {
                    @for (side, step) in steps.iter().enumerate() { section {
                        small.muted { "step " (index) }
                        @if let Some(step) = step { (bars(step)) }
                        p.state { span.muted { "committed " } (marked(&states[side], states.get(side ^ 1).unwrap_or(&states[side]))) }
                    } }
                }
            }
        }
    }
}

fn state(step: Option<&StepView>) -> String {
    step.and_then(|step| step.state.as_ref()).map_or("nothing".into(), Value::brief)
}

fn more(step: &StepView) -> Markup {
    html! { @if step.tasks.len() > MAX_TASKS { small.muted { "and " (step.tasks.len() - MAX_TASKS) " more" } } }
}

fn bars(step: &StepView) -> Markup {
    html! {
        @for (position, task) in step.tasks.iter().enumerate().take(MAX_TASKS) {
            @let place = 1 + step.finished.iter().position(|&it| it == position).unwrap_or(position);
            div.task {
                span { (printable(task)) }
                span.track { span.bar style={ "width:" (MIN_BAR_PERCENT + (100 - MIN_BAR_PERCENT) * place / step.tasks.len()) "%" } title="Place in the finish order" { (place) } }
            }
        }
        (more(step))
    }
}
