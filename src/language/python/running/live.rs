//! Runs the graph under forced finish orders, and compares what each step commits.

use serde::Deserialize;
use serde_json::json;

use super::RunningGraph;
use super::masking::without_message_ids;
use super::noise::Control;
use super::steps::{Evaluation, Step};
use crate::graph::engine::generated::Options;
use crate::graph::schedule::{CommitOrder, Schedule};
use crate::graph::superstep::finding;
use crate::model::error::{Error, Result};
use crate::model::finding::{Evidence, Finding};
use crate::model::fuzz_report::{Divergence, FuzzSummary, GraphReport, RunView, StepView};
use crate::model::report::Report;
use crate::model::rule::Rule;
use crate::model::suggestion::suggestion;

use crate::language::host::{Dialect, Raised, RaisedKind, RawEffect};

/// LangGraph allows 10,007, which would take minutes to reach.
const MAX_STEPS: usize = 200;
/// A coin that a node tosses survives this many repeats of both orders less than once in a thousand.
const CONFIRMATIONS: usize = 5;
/// LangGraph takes over a second for 1,000 tasks, so a step that is wider than this gets fewer orders in proportion.
const WIDE_STEP: usize = 100;
const MIN_ORDERS: usize = 8;
const WAY_OUT: &str = "Give the graph a fake model, or refold threads that it has already run with --checkpoints.";

#[derive(Deserialize)]
struct Run {
    steps: Vec<Step>,
    error: Option<Raised>,
    /// The error came from applying writes, not from a node.
    in_channel: bool,
    paused: bool,
    refused: Vec<RawEffect>,
}

impl RunningGraph<'_> {
    pub fn fuzz(&mut self, input: &serde_json::Value, options: &Options) -> Result<Report> {
        self.verify_input(input)?;
        let discovery = view(&self.run(input, &[], false)?, &Schedule::default());
        let in_task_order = Schedule {
            steps: discovery.steps.iter().map(|step| (0..step.tasks.len()).collect()).collect(),
            ..Schedule::default()
        };
        let first = self.run(input, &names(&discovery, &in_task_order), true)?;
        let (first_view, error, in_channel, paused) =
            (view(&first, &in_task_order), first.error, first.in_channel, first.paused);
        let mut evaluation = Evaluation::default();
        self.evaluate(first.steps, options.task_orders(), None, &mut evaluation)?;
        let mut findings = self.failure(error.as_ref(), in_channel, &first_view, &evaluation)?;

        let control = Control { input, runs: [first_view, self.rerun(input, &discovery, &in_task_order)?] };
        let mut shown =
            GraphReport { name: self.name.clone(), runs: vec![control.runs[0].clone()], ..GraphReport::default() };
        shown
            .undecided
            .extend(paused.then(|| "the run paused at an interrupt, so the steps after it were not tried. Threads that have been resumed can be refolded with --checkpoints".into()));
        let steady = control.steady_steps();
        if steady < control.runs[0].steps.len() {
            shown.undecided.push(format!("from step {steady} on, two runs in the same order take different routes"));
        }

        let widths: Vec<usize> = control.runs[0].steps.iter().map(|it| it.tasks.len()).take(steady).collect();
        let width = widths.iter().copied().max().unwrap_or(1);
        let limit = options.orders.min((options.orders * WIDE_STEP / width.max(1)).max(MIN_ORDERS));
        let orders = Options { orders: limit, ..*options }.step_orders();
        let mut summary =
            FuzzSummary { graphs: 1, schedules: 1, exhaustive: orders.covers(width).into(), ..FuzzSummary::default() };
        for index in 1..orders.count(width) {
            let mut schedule = Schedule::default();
            orders.schedule(&widths, index, &mut schedule);
            let run = self.rerun(input, &control.runs[0], &schedule)?;
            summary.schedules += 1;
            shown.runs.truncate(1);
            shown.runs.push(run.clone());
            let Some((step, channel)) = control.first_difference(&run) else { continue };
            summary.exhaustive = 0;
            if self.is_repeatable(&control, &in_task_order, &schedule, step)? {
                let (runs, schedules) = ([control.runs[0].clone(), run], [in_task_order, schedule]);
                let divergence = Divergence {
                    schedules,
                    runs,
                    step,
                    channel,
                    commit_order: CommitOrder::Task,
                    graph: None,
                    input: Some(input.clone()),
                };
                findings.push(self.divergence_finding(divergence, &evaluation));
                summary.finish_order_dependent = 1;
            } else {
                shown.undecided.push(format!("step {step} varies from run to run, also when the order is the same"));
            }
            break;
        }

        findings.extend(evaluation.findings("in step"));
        (summary.contested, summary.task_order_dependent) =
            (evaluation.is_contested.into(), (!evaluation.task_order.is_empty()).into());
        summary.shown.push(GraphReport { task_order: evaluation.task_order, ..shown });
        Ok(Report { findings, fuzz: Some(summary), ..Report::new(options.seed) })
    }

    /// Runs a witness's two schedules again, and gives the step at which they still differ.
    pub fn replay(&mut self, witness: &Divergence) -> Result<Option<usize>> {
        let input = witness.input.clone().unwrap_or(json!({}));
        let mut run = |side: usize| self.rerun(&input, &witness.runs[side], &witness.schedules[side]);
        let control = Control { input: &input, runs: [run(0)?, run(0)?] };
        Ok(control.first_difference(&run(1)?).map(|(step, _)| step))
    }

    fn verify_input(&self, input: &serde_json::Value) -> Result<()> {
        let Some(known) = self.facts.input_keys.as_ref().filter(|keys| keys.iter().all(|key| key != "__root__")) else {
            return Ok(());
        };
        let given = input.as_object().ok_or_else(|| Error("--input does not fit: it must be a JSON object".into()))?;
        match given.keys().find(|key| !known.contains(key)) {
            Some(key) => {
                Err(Error(format!("--input does not fit: the graph takes no `{key}`.{}", suggestion(key, known))))
            }
            None => Ok(()),
        }
    }

    fn run(&mut self, input: &serde_json::Value, orders: &[Vec<&str>], in_full: bool) -> Result<Run> {
        let request = json!({ "input": input, "orders": orders, "limit": MAX_STEPS, "invariant_keys": in_full.then(|| self.invariant_keys()) });
        let run: Run = self.remote.call("live.run", request).map_err(|fault| self.cannot("run", fault))?;
        if let Some(RawEffect { does, location }) = run.refused.first() {
            let place = location.clone().map_or("a node".into(), |it| self.dialect.shown(it).to_string());
            return Err(Error(format!("{} was stopped, because {place} {does}. {WAY_OUT}", self.name)));
        }
        match &run.error {
            Some(error) if error.class == "GraphRecursionError" => {
                Err(Error(format!("{} does not end within {MAX_STEPS} steps", self.name)))
            }
            // LangGraph's words for a run's configuration that did not reach a node.
            Some(error) if error.message.contains("get_config outside of a runnable context") => Err(Error(format!(
                "{} cannot reach its run's configuration. In an asynchronous run, as this is, `interrupt` and its like need Python 3.11 or later",
                self.name
            ))),
            Some(error) if error.kind == RaisedKind::Hang => {
                Err(Error(format!("{} does not end: one run took over 20 seconds", self.name)))
            }
            Some(error) if error.kind == RaisedKind::Unloaded => {
                Err(Error(format!("{} cannot run: {}. {WAY_OUT}", self.name, self.dialect.explain(error).0)))
            }
            _ => Ok(run),
        }
    }

    /// `schedule` orders the tasks that `known` had.
    fn rerun(&mut self, input: &serde_json::Value, known: &RunView, schedule: &Schedule) -> Result<RunView> {
        Ok(view(&self.run(input, &names(known, schedule), false)?, schedule))
    }

    /// An error in a channel is a finding. Any other means that the graph could not be tested.
    fn failure(
        &self,
        error: Option<&Raised>,
        in_channel: bool,
        run: &RunView,
        evaluation: &Evaluation,
    ) -> Result<Vec<Finding>> {
        let Some(error) = error else { return Ok(Vec::new()) };
        let what = format!("{}: {}", error.class, error.message.lines().next().unwrap_or_default());
        let place = error.location.clone().map(|it| self.dialect.shown(it));
        match (run.steps.len(), in_channel) {
            (0 | 1, true) => Err(Error(format!("--input does not fit: {what}"))),
            _ if evaluation.has(Rule::Crashes) || evaluation.has(Rule::WriteConflict) => Ok(Vec::new()),
            (_, true) => {
                let rule = if error.class == "InvalidUpdateError" { Rule::WriteConflict } else { Rule::Crashes };
                let tasks = run.steps.last().map(|step| crate::model::report::listed(&step.tasks)).unwrap_or_default();
                Ok(vec![finding(
                    rule,
                    &tasks,
                    place.as_ref().unwrap_or(&self.location),
                    format!("the writes of {tasks} cannot be applied: {what}"),
                    Vec::new(),
                )])
            }
            _ => Err(Error(format!(
                "{} fails on this --input: {} raises {what}",
                self.name,
                place.map_or("a node".into(), |it| it.to_string())
            ))),
        }
    }

    fn is_repeatable(
        &mut self,
        control: &Control<'_>,
        usual: &Schedule,
        other: &Schedule,
        step: usize,
    ) -> Result<bool> {
        for _ in 0..CONFIRMATIONS {
            for (schedule, expected) in [(usual, false), (other, true)] {
                let run = self.rerun(control.input, &control.runs[0], schedule)?;
                if control.first_difference(&run).is_some_and(|(first, _)| first <= step) != expected {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn divergence_finding(&self, divergence: Divergence, evaluation: &Evaluation) -> Finding {
        let cause = match &divergence.channel {
            Some(key) if evaluation.changed_in_place.contains(key) => {
                "its reducer changes the state in place, and routers call it as their tasks finish"
            }
            _ => "tasks of one step share a value, or an outside variable, that one of them changes",
        };
        let subject = divergence.channel.clone().unwrap_or_else(|| self.name.clone());
        Finding::new(
            Rule::FinishOrderDependent,
            &subject,
            self.location.clone(),
            divergence.message(cause),
            Evidence::Schedules(Box::new(divergence)),
        )
    }
}

fn names<'a>(known: &'a RunView, schedule: &Schedule) -> Vec<Vec<&'a str>> {
    let step = |(step, order): (&'a StepView, &Vec<usize>)| {
        order.iter().filter_map(|&task| step.tasks.get(task)).map(String::as_str).collect()
    };
    known.steps.iter().zip(&schedule.steps).map(step).collect()
}

fn view(run: &Run, schedule: &Schedule) -> RunView {
    let step = |(index, step): (usize, &Step)| StepView {
        tasks: step.tasks.iter().map(|(name, _)| name.clone()).collect(),
        finished: schedule.steps.get(index).cloned().unwrap_or_else(|| (0..step.tasks.len()).collect()),
        state: step.state.first().map(without_message_ids),
    };
    RunView {
        steps: run.steps.iter().enumerate().map(step).collect(),
        error: run.error.as_ref().map(|it| it.class.clone()),
    }
}
