//! A built graph as a runner: its own nodes run, under forced finish orders.

use super::built_graph::BuiltGraph;
use super::observed::{Lengths, WorkerChannels};
use super::protocol::graph::{Detail, End, Run, RunReply, StepReply};
use super::protocol::{Raised, RaisedKind};
use crate::graph::explore::{Difference, Observation, Runner, Steady};
use crate::graph::log::{LogKind, Stop, task_name};
use crate::graph::noise;
use crate::graph::orders::Orders;
use crate::graph::refold::Channels;
use crate::model::error::{Error, Result};
use crate::model::fuzz_report::{RunView, StepView};
use crate::model::messages::without_message_ids;
use crate::model::schedule::{CommitOrder, Schedule};
use crate::model::span::Location;
use crate::model::suggestion::suggestion;

/// LangGraph allows 10,007, which would take minutes to reach.
const MAX_STEPS: usize = 200;
/// A graph with a fake model takes far less, so a run that is still going is taken to be stuck.
const SECONDS_PER_RUN: f64 = 20.0;
/// LangGraph takes over a second for 1,000 tasks, so a step that is wider than this gets fewer orders in proportion.
const WIDE_STEP: usize = 100;
/// Task order, its reverse, and a few others.
const MIN_ORDERS: usize = 8;
const WAY_OUT: &str = "Give the graph a fake model, or refold threads that it has already run with --checkpoints.";
/// LangGraph's words for a run's configuration that did not reach a node. It has no class of exception for that.
const NO_CONFIGURATION: &str = "get_config outside of a runnable context";

pub(crate) struct LiveRunner<'a, 'graph> {
    graph: &'a BuiltGraph<'graph>,
    input: serde_json::Value,
}

#[derive(Default)]
pub(crate) struct LiveRun {
    view: RunView,
    /// Only an observed run has them.
    lengths: Lengths,
}

impl<'a, 'graph> LiveRunner<'a, 'graph> {
    pub fn new(graph: &'a BuiltGraph<'graph>, input: Option<&serde_json::Value>) -> Result<Self> {
        let input = input.cloned().unwrap_or_else(|| serde_json::json!({}));
        if let Some(known) = &graph.input_keys {
            let given = input.as_object().ok_or_else(|| Error::unfit_input("it must be a JSON object"))?;
            if let Some(key) = given.keys().find(|key| !known.contains(key)) {
                return Err(Error::unfit_input(format!("the graph takes no `{key}`.{}", suggestion(key, known))));
            }
        }
        Ok(Self { graph, input })
    }

    /// A run that says nothing about the graph, because it was stopped from outside, is an error.
    fn ask(&self, orders: Vec<Vec<&str>>, detail: Option<Detail<'_>>, stand_ins: bool) -> Result<RunReply> {
        let (BuiltGraph { dialect, facts, .. }, name) = (self.graph, &self.graph.facts.name);
        let request =
            Run { input: &self.input, orders, detail, stand_ins, max_steps: MAX_STEPS, seconds: SECONDS_PER_RUN };
        let reply = self.graph.call(&request).map_err(|fault| self.graph.cannot("run", fault))?;
        if let Some(effect) = &reply.refused {
            let place = self.place(effect.location.as_ref());
            return Err(Error(format!("{} was stopped, because {place} {}. {WAY_OUT}", facts.name, effect.phrase())));
        }
        let why = match (&reply.end, raised(&reply.end)) {
            (End::OutOfSteps, _) => format!("does not end within {MAX_STEPS} steps"),
            (_, Some(error)) if error.kind == RaisedKind::Hang => {
                format!("does not end: one run took over {SECONDS_PER_RUN} seconds")
            }
            (_, Some(error)) if error.kind == RaisedKind::Unloaded => {
                format!("cannot run: {}. {WAY_OUT}", dialect.explain(error))
            }
            (_, Some(error)) if error.message().contains(NO_CONFIGURATION) => "cannot reach its run's configuration. \
                In an asynchronous run, as this is, `interrupt` and its like need Python 3.11 or later"
                .into(),
            _ => return Ok(reply),
        };
        Err(Error(format!("{name} {why}")))
    }

    fn place(&self, location: Option<&Location>) -> String {
        location.map_or("a node".into(), |it| self.graph.dialect.shown(it).to_string())
    }

    /// An error in a channel is for the rules to judge. One in a node means that the graph could not be tested.
    fn stop(&self, reply: &RunReply) -> Result<Option<Stop>> {
        let dialect = &self.graph.dialect;
        let what = |error: &Raised| format!("{}: {}", error.class, error.first_line());
        Ok(match &reply.end {
            End::Finished | End::OutOfSteps => None,
            End::Paused => Some(Stop::Other(
                "it paused at an interrupt, so the steps after that were not tried. Threads that have been resumed \
                 can be refolded with --checkpoints"
                    .into(),
            )),
            End::Conflict(error) | End::InReducer(error) if reply.steps.len() <= 1 => {
                return Err(Error::unfit_input(what(error)));
            }
            End::Conflict(error) => Some(Stop::Conflict(what(error))),
            End::InReducer(error) => Some(Stop::Reducer(dialect.failure_of(error))),
            End::InNode(error) => {
                let place = self.place(error.location.as_ref());
                let (name, raises) = (&self.graph.facts.name, dialect.language().raises());
                return Err(Error(format!("{name} fails on this --input: {place} {raises} {}", what(error))));
            }
        })
    }
}

fn raised(end: &End) -> Option<&Raised> {
    match end {
        End::Conflict(error) | End::InReducer(error) | End::InNode(error) => Some(error),
        End::Finished | End::Paused | End::OutOfSteps => None,
    }
}

fn view(reply: &RunReply) -> RunView {
    let step = |step: &StepReply| StepView {
        tasks: step.tasks.iter().map(|task| task_name(&task.node, task.send)).collect(),
        finished: Vec::new(),
        state: step.state.first().map(without_message_ids),
    };
    RunView { steps: reply.steps.iter().map(step).collect(), error: raised(&reply.end).map(|it| it.class.clone()) }
}

impl Runner for LiveRunner<'_, '_> {
    type Run = LiveRun;
    type Error = Error;
    /// It has one worker.
    const RUNS_PER_THREAD: usize = usize::MAX;
    const HAS_THREADS: bool = false;

    fn observe(&self) -> Result<Observation<LiveRun>> {
        let mut reply = self.ask(Vec::new(), Some(self.graph.detail()), true)?;
        // Some code takes nothing but a real dict, so a node is only blamed if it fails on one too.
        if matches!(reply.end, End::InNode(_)) {
            reply = self.ask(Vec::new(), Some(self.graph.detail()), false)?;
        }
        let (stop, view) = (self.stop(&reply)?, view(&reply));
        let (facts, mut log, lengths) = self.graph.log(LogKind::Run, reply.steps);
        log.stop = stop;
        Ok(Observation { facts, log, run: LiveRun { view, lengths } })
    }

    fn channels<'a>(&'a self, observed: &'a LiveRun) -> impl Channels<Error = Error> + 'a {
        WorkerChannels { graph: self.graph, lengths: &observed.lengths }
    }

    fn run(&self, schedule: &Schedule, earlier: &LiveRun, run: &mut LiveRun) -> Result<()> {
        let orders = earlier.view.steps.iter().enumerate().map(|(index, StepView { tasks, .. })| {
            schedule.order_of(index, tasks.len()).iter().map(|&task| tasks[task].as_str()).collect()
        });
        run.view = view(&self.ask(orders.collect(), None, false)?);
        Ok(())
    }

    fn steady_steps(&self, control: &[LiveRun; 2]) -> Steady {
        noise::steady_steps(control.each_ref().map(|run| &run.view))
    }

    fn first_difference(&self, control: &[LiveRun; 2], run: &LiveRun) -> Option<Difference> {
        noise::first_difference(control.each_ref().map(|run| &run.view), &run.view)
    }

    fn view(&self, run: &LiveRun, schedule: &Schedule) -> RunView {
        let mut view = run.view.clone();
        for (index, step) in view.steps.iter_mut().enumerate() {
            step.finished = schedule.order_of(index, step.tasks.len()).into();
        }
        view
    }

    fn affordable(&self, orders: Orders, width: usize) -> Orders {
        let in_proportion = orders.limit * WIDE_STEP / width.max(1);
        Orders { limit: orders.limit.min(in_proportion.max(MIN_ORDERS)), ..orders }
    }

    fn setting(&self) -> (CommitOrder, Option<serde_json::Value>) {
        (CommitOrder::Task, Some(self.input.clone()))
    }
}
