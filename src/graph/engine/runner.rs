//! The engine as a runner, and the public ways to run a graph.

use std::convert::Infallible;

use super::barrier::Channel;
use super::graph::Graph;
use super::observe::{self, TracedChannels};
use super::semantics::Semantics;
use super::trace::{StepRecord, Trace};
use crate::graph::explore::{Difference, Observation, Runner, Steady};
use crate::graph::fuzz::fuzz;
use crate::graph::log::task_name;
use crate::graph::options::Options;
use crate::graph::refold::Channels;
use crate::model::fuzz_report::{RunView, StepView};
use crate::model::report::Report;
use crate::model::schedule::{CommitOrder, Schedule};

pub(crate) struct EngineRunner<'a> {
    pub graph: &'a Graph,
    pub semantics: Semantics,
}

impl Graph {
    /// Runs the graph under every finish order of each narrow step, and a sample for wide ones.
    ///
    /// Each channel is held to its reducer's invariants, and to its required laws on the writes that the run makes.
    pub fn fuzz(&self) -> Report {
        self.fuzz_with(&Options::default())
    }

    /// As [`Self::fuzz`], with options.
    pub fn fuzz_with(&self, options: &Options) -> Report {
        let Ok(analysis) = fuzz(&self.runner(options.commit_order.into()), options);
        let of_reducers = self.check_required_laws(options.seed);
        Report::merged(options.seed, [analysis.report].into_iter().chain(of_reducers))
    }

    fn check_required_laws(&self, seed: u64) -> Vec<Report> {
        let trace = self.run(&Schedule::default(), Semantics::LangGraph);
        let writes = || trace.steps.iter().flat_map(|step| &step.tasks).flat_map(|task| &task.writes);
        let check = |(index, channel): (usize, &Channel)| {
            let own = writes().filter(|write| write.channel == index && !write.overwrites);
            channel.reducer.as_ref()?.check_required_laws(&own.map(|write| &write.value).collect::<Vec<_>>(), seed)
        };
        self.channels.iter().enumerate().filter_map(check).collect()
    }

    /// Runs the graph once, with its tasks finishing as `schedule` says.
    pub fn run_under(&self, schedule: &Schedule) -> RunView {
        self.runner(Semantics::LangGraph).view(&self.run(schedule, Semantics::LangGraph), schedule)
    }

    pub(crate) fn runner(&self, semantics: Semantics) -> EngineRunner<'_> {
        EngineRunner { graph: self, semantics }
    }
}

impl EngineRunner<'_> {
    pub fn observation(&self, run: Trace) -> Observation<Trace> {
        Observation { facts: observe::facts(self.graph, &run), log: observe::log(self.graph, &run), run }
    }
}

impl Runner for EngineRunner<'_> {
    type Run = Trace;
    type Error = Infallible;
    const RUNS_PER_THREAD: usize = 512;
    const HAS_THREADS: bool = true;

    fn observe(&self) -> Result<Observation<Trace>, Infallible> {
        Ok(self.observation(self.graph.run(&Schedule::default(), self.semantics)))
    }

    fn channels<'a>(&'a self, observed: &'a Trace) -> impl Channels<Error = Infallible> + 'a {
        TracedChannels { graph: self.graph, trace: observed }
    }

    fn run(&self, schedule: &Schedule, _: &Trace, run: &mut Trace) -> Result<(), Infallible> {
        self.graph.run_over(run, schedule, self.semantics);
        Ok(())
    }

    /// A Rust graph mints no ids of its own, so nothing is put down to noise.
    fn steady_steps(&self, [first, second]: &[Trace; 2]) -> Steady {
        match first.first_difference(second) {
            None => Steady { widths: first.widths(), widest: first.width(), doubt: None },
            Some((step, _)) => {
                let doubt = format!(
                    "two runs in the same order differ at step {step}, so a node or a reducer is not deterministic"
                );
                Steady { doubt: Some(doubt), ..Steady::default() }
            }
        }
    }

    fn first_difference(&self, [usual, _]: &[Trace; 2], run: &Trace) -> Option<Difference> {
        let (step, channel) = usual.first_difference(run)?;
        Some(Difference { step, channel: channel.map(|it| self.graph.channels[it].name.clone()) })
    }

    fn view(&self, run: &Trace, schedule: &Schedule) -> RunView {
        let vertices = &self.graph.topology.vertices;
        let view = |(index, step): (usize, &StepRecord)| StepView {
            tasks: step.numbered().map(|(task, send)| task_name(&vertices[task.node].name, send)).collect(),
            finished: schedule.order_of(index, step.tasks.len()).into(),
            state: step.checkpoint.as_ref().map(|values| self.graph.state(values)),
        };
        let error = run.end.as_ref().err().map(ToString::to_string);
        RunView { steps: run.steps.iter().enumerate().map(view).collect(), error }
    }

    fn setting(&self) -> (CommitOrder, Option<serde_json::Value>) {
        (if self.semantics == Semantics::CommitOnFinish { CommitOrder::Finish } else { CommitOrder::Task }, None)
    }
}
