//! A built graph as a runner: its own nodes run, on stand-ins and under forced finish orders.

use std::sync::{Arc, Mutex, MutexGuard};

use super::built_graph::{BuiltGraph, START};
use super::observed::{Lengths, WorkerChannels};
use super::process::locked;
use super::protocol::graph::{AttemptReply, Detail, End, Run, RunReply, StepReply};
use super::protocol::{Raised, RaisedKind};
use crate::graph::explore::{Difference, Observation, Runner, Steady};
use crate::graph::log::{LogKind, Stop, task_name};
use crate::graph::noise;
use crate::graph::orders::Orders;
use crate::graph::refold::Channels;
use crate::graph::simulation::{Attempt, Author, Brief, Remarks, Stage};
use crate::model::error::{Error, Result};
use crate::model::fuzz_report::{RunView, StepView};
use crate::model::messages::without_message_ids;
use crate::model::schedule::{CommitOrder, Schedule};
use crate::model::suggestion::suggestion;
use crate::model::value::Value;

/// Steps of one turn on a given input. LangGraph allows 10,007, which would take minutes to reach.
const MAX_STEPS: usize = 200;
/// On a generated input a loop may well have no end, so a turn gets this many steps for each node, and a few more.
const STEPS_PER_NODE: usize = 4;
const SPARE_STEPS: usize = 12;
/// A task with stand-ins takes far less, so one that is still going is taken to be stuck.
const SECONDS_PER_TASK: f64 = 20.0;
/// LangGraph takes over a second for 1,000 tasks, so a step that is wider than this gets fewer orders in proportion.
const WIDE_STEP: usize = 100;
/// Task order, its reverse, and a few others.
const MIN_ORDERS: usize = 8;
/// Inside a node, tasks take their own order, its reverse, or either from another start.
const MAX_WIDTH_INSIDE: usize = 3;

pub(crate) struct LiveRunner<'a> {
    graph: &'a BuiltGraph<'a>,
    author: Mutex<Author>,
}

#[derive(Default)]
pub(crate) struct LiveRun {
    view: RunView,
    /// Only an observed run has them.
    lengths: Lengths,
    remarks: Remarks,
}

impl BuiltGraph<'_> {
    /// Refuses an input of the user's that has a key which the graph would drop.
    pub fn verify_input(&self, input: &Value) -> Result<(), String> {
        let Some(known) = &self.description.input_keys else { return Ok(()) };
        let given = input.entries().ok_or("it must be a JSON object")?;
        match given.iter().filter_map(|(key, _)| key.as_str()).find(|key| known.iter().all(|it| it != key)) {
            Some(key) => Err(format!("the graph takes no `{key}`.{}", suggestion(key, known))),
            None => Ok(()),
        }
    }
}

impl<'a> LiveRunner<'a> {
    pub fn new(graph: &'a BuiltGraph<'a>, brief: Brief, seed: u64) -> Self {
        Self { graph, author: Author::new(Arc::new(brief), seed).into() }
    }

    /// A run that says nothing about the graph, because it was stopped from outside, is an error.
    fn ask(&self, orders: Vec<Vec<&str>>, schedule: &Schedule, detail: Option<Detail<'_>>) -> Result<RunReply> {
        let mut author = self.author();
        let script = author.script.clone();
        let request = Run {
            script: &script,
            orders,
            nested: schedule.nested,
            is_interleaved: schedule.threaded,
            is_fresh: detail.is_none() || author.has_given_input,
            has_spies: author.has_spies,
            detail,
            max_steps: self.max_steps(&author),
            seconds: SECONDS_PER_TASK,
        };
        let reply = self.graph.studio.converse(&request, &mut |question| author.answer(&question));
        let reply = reply.map_err(|fault| self.graph.cannot("run", fault))?;
        if raised(&reply.end).is_some_and(|error| error.kind == RaisedKind::Hang) {
            return Err(Error(format!(
                "{} does not end: one task took over {SECONDS_PER_TASK} seconds",
                self.graph.facts.name
            )));
        }
        Ok(reply)
    }

    fn max_steps(&self, author: &Author) -> usize {
        if author.has_given_input { MAX_STEPS } else { SPARE_STEPS + STEPS_PER_NODE * self.graph.facts.nodes.len() }
    }

    /// An error in a channel is for the rules to judge, unless something that was made up may have caused it.
    fn stop(&self, reply: &RunReply) -> Result<Option<Stop>> {
        let (author, dialect) = (self.author(), self.graph.dialect);
        let what = |error: &Raised| format!("{}: {}", error.class, error.first_line());
        let last = reply.steps.last().map_or(&[][..], |step| &step.tasks);
        let is_of_the_input = last.iter().all(|task| task.node == START);
        let mut tasks = reply.steps.iter().flat_map(|step| &step.tasks);
        let is_made_up =
            author.has_guessed || author.script.alone.is_some() || tasks.any(|it| it.is_doubtful || it.used_a_stand_in);
        Ok(Some(match &reply.end {
            End::Finished => return Ok(None),
            End::OutOfSteps => Stop::OutOfSteps(self.max_steps(&author)),
            End::Paused => Stop::Other("it keeps pausing at an interrupt".into()),
            End::Conflict(error) | End::InReducer(error) if is_of_the_input && author.has_given_input => {
                return Err(Error::unfit_input(what(error)));
            }
            End::Conflict(error) if !is_of_the_input && last.iter().all(|it| !it.is_invented) => {
                Stop::Conflict(what(error))
            }
            End::InReducer(error) if !is_of_the_input && !is_made_up => Stop::Reducer(dialect.failure_of(error)),
            End::Conflict(error) | End::InReducer(error) | End::InNode(error) => Stop::Other(self.account(error)),
        }))
    }

    fn account(&self, error: &Raised) -> String {
        let dialect = self.graph.dialect;
        let place = error.location.as_ref().map_or("it".into(), |it| dialect.shown(it).to_string());
        match error.kind {
            RaisedKind::Stopped => error.raw_message().into(),
            _ => format!("{place} {} {}: {}", dialect.language().raises(), error.class, error.first_line()),
        }
    }

    fn remarks_on(&self, reply: &RunReply) -> Remarks {
        let attempt = |it: &AttemptReply| Attempt {
            name: it.name.clone(),
            is_inner: it.is_inner,
            stop: it.error.as_ref().map(|error| self.account(error)),
            missing_key: it.missing_key.clone(),
        };
        Remarks {
            attempts: reply.attempts.iter().map(attempt).collect(),
            first_doubtful_step: reply.steps.iter().position(|step| step.tasks.iter().any(|task| task.is_doubtful)),
            is_finished: matches!(reply.end, End::Finished),
            is_async: reply.is_async,
            widest_inside: reply.widest_inside,
            stand_ins: reply.stand_ins.clone(),
            has_read_data: reply.has_read_data,
        }
    }
}

impl Stage for LiveRunner<'_> {
    fn author(&self) -> MutexGuard<'_, Author> {
        locked(&self.author)
    }

    fn remarks<'a>(&self, run: &'a LiveRun) -> &'a Remarks {
        &run.remarks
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

impl Runner for LiveRunner<'_> {
    type Run = LiveRun;
    type Error = Error;
    /// It has one worker.
    const RUNS_PER_THREAD: usize = usize::MAX;
    const HAS_THREADS: bool = false;

    fn observe(&self) -> Result<Observation<LiveRun>> {
        let reply = self.ask(Vec::new(), &Schedule::default(), Some(self.graph.detail()))?;
        let (stop, view, remarks) = (self.stop(&reply)?, view(&reply), self.remarks_on(&reply));
        let (facts, mut log, lengths) = self.graph.log(LogKind::Run, reply.steps);
        if !matches!(stop, Some(Stop::Reducer(_))) {
            log.steps.iter_mut().for_each(|step| step.mismatches.clear());
        }
        log.stop = stop;
        Ok(Observation { facts, log, run: LiveRun { view, lengths, remarks } })
    }

    fn channels<'a>(&'a self, observed: &'a LiveRun) -> impl Channels<Error = Error> + 'a {
        WorkerChannels { graph: self.graph, lengths: &observed.lengths }
    }

    fn run(&self, schedule: &Schedule, earlier: &LiveRun, run: &mut LiveRun) -> Result<()> {
        let orders = earlier.view.steps.iter().enumerate().map(|(index, StepView { tasks, .. })| {
            schedule.order_of(index, tasks.len()).iter().map(|&task| tasks[task].as_str()).collect()
        });
        let reply = self.ask(orders.collect(), schedule, None)?;
        (run.view, run.remarks.widest_inside) = (view(&reply), reply.widest_inside);
        Ok(())
    }

    fn steady_steps(&self, control: &[LiveRun; 2]) -> Steady {
        let steady = noise::steady_steps(control.each_ref().map(|run| &run.view));
        Steady { widest: steady.widest.max(control[0].remarks.widest_inside.min(MAX_WIDTH_INSIDE)), ..steady }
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
        (CommitOrder::Task, self.author().script.turns.first().map(|input| serde_json::json!(input)))
    }
}
