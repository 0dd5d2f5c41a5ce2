//! Runs one graph under other finish orders, on whatever can run it.

use rayon::prelude::*;

use super::facts::Facts;
use super::log::RunLog;
use super::orders::Orders;
use super::refold::Channels;
use crate::model::fuzz_report::{Divergence, RunView};
use crate::model::schedule::{CommitOrder, Schedule};

/// A coin that a node tosses survives this many repeats of both orders less than once in a thousand.
const CONFIRMATIONS: usize = 5;

/// Something that runs one graph on one input, with its tasks finishing in any order that it is given.
pub(crate) trait Runner: Sync {
    /// A run in the runner's own terms, which are the cheapest to compare.
    type Run: Default + Send + Sync;
    type Error: Send;
    /// Fewer runs than this are not worth a second thread.
    const RUNS_PER_THREAD: usize;
    /// Whether it can give each task a thread of its own.
    const HAS_THREADS: bool;

    /// Runs the graph once, and notes all that its tasks do.
    fn observe(&self) -> Result<Observation<Self::Run>, Self::Error>;

    /// The channels as they stood in each step of the observed run. They serve until the next run.
    fn channels<'a>(&'a self, observed: &'a Self::Run) -> impl Channels<Error = Self::Error> + 'a;

    /// Overwrites `run`. The positions in `schedule` are those of the tasks that `earlier` had.
    fn run(&self, schedule: &Schedule, earlier: &Self::Run, run: &mut Self::Run) -> Result<(), Self::Error>;

    /// The steps that can be reordered, going by two runs in one order.
    fn steady_steps(&self, control: &[Self::Run; 2]) -> Steady;

    /// Where `run` first differs from the two runs of `control`, in something on which they agree.
    fn first_difference(&self, control: &[Self::Run; 2], run: &Self::Run) -> Option<Difference>;

    fn view(&self, run: &Self::Run, schedule: &Schedule) -> RunView;

    /// `orders`, or fewer if a step this wide makes each run dear.
    fn affordable(&self, orders: Orders, _width: usize) -> Orders {
        orders
    }

    /// What a witness needs besides its schedules to be run again.
    fn setting(&self) -> (CommitOrder, Option<serde_json::Value>);
}

pub(crate) struct Observation<Run> {
    pub facts: Facts,
    pub log: RunLog,
    pub run: Run,
}

#[derive(Default)]
pub(crate) struct Steady {
    /// The number of tasks in each step, for as long as two runs in one order go the same way.
    pub widths: Vec<usize>,
    /// The most tasks in one of those steps, subgraphs included.
    pub widest: usize,
    /// Why the other steps cannot be tried.
    pub doubt: Option<String>,
}

pub(crate) struct Difference {
    pub step: usize,
    /// Missing when the runs differ in how they go on, and not in a value.
    pub channel: Option<String>,
}

pub(crate) struct Exploration<Run> {
    /// Two runs in task order.
    control: [Run; 2],
    widths: Vec<usize>,
    pub schedules: usize,
    pub is_exhaustive: bool,
    pub divergence: Option<Divergence>,
    pub doubts: Vec<String>,
}

/// Gives every step its order number `n` in run number `n`. While all checkpoints agree, the steps are
/// independent, so this tries each order of each step without trying their product.
pub(crate) fn explore<R: Runner>(
    runner: &R,
    earlier: &R::Run,
    orders: Orders,
    also_on_threads: bool,
) -> Result<Exploration<R::Run>, R::Error> {
    let control = control(runner, &Schedule::default(), earlier)?;
    let Steady { widths, widest, doubt } = runner.steady_steps(&control);
    let orders = runner.affordable(orders, widest);
    let count = orders.count(widest);

    let differs = |(schedule, run): &mut (Schedule, R::Run), index: usize| {
        orders.schedule(&widths, index.min(count - 1), schedule);
        schedule.threaded = index == count;
        runner.run(schedule, &control[0], run)?;
        let difference = runner.first_difference(&control, run);
        Ok(difference.map(|difference| (index, divergence(runner, &control[0], run, schedule, difference))))
    };
    let indexes = 1..count + usize::from(also_on_threads && !widths.is_empty());
    let tried = indexes.clone().into_par_iter().with_min_len(R::RUNS_PER_THREAD).map_init(Default::default, differs);
    let suspect = tried.find_map_first(Result::transpose).transpose()?;

    let mut explored = Exploration {
        schedules: suspect.as_ref().map_or(indexes.end, |(index, _)| index + 1),
        is_exhaustive: suspect.is_none() && doubt.is_none() && orders.covers(widest),
        divergence: None,
        doubts: doubt.into_iter().collect(),
        control,
        widths,
    };
    if let Some((_, suspect)) = suspect {
        if is_repeatable(runner, &explored.control, &suspect)? {
            explored.divergence = Some(suspect);
        } else {
            explored
                .doubts
                .push(format!("step {} varies from run to run, also when the order is the same", suspect.step));
        }
    }
    Ok(explored)
}

/// Whatever differs between two runs in one order is noise, and is not blamed on order.
fn control<R: Runner>(runner: &R, schedule: &Schedule, earlier: &R::Run) -> Result<[R::Run; 2], R::Error> {
    Ok([run_once(runner, schedule, earlier)?, run_once(runner, schedule, earlier)?])
}

fn run_once<R: Runner>(runner: &R, schedule: &Schedule, earlier: &R::Run) -> Result<R::Run, R::Error> {
    let mut run = R::Run::default();
    runner.run(schedule, earlier, &mut run)?;
    Ok(run)
}

fn divergence<R: Runner>(
    runner: &R,
    usual: &R::Run,
    run: &R::Run,
    schedule: &Schedule,
    difference: Difference,
) -> Divergence {
    let (commit_order, input) = runner.setting();
    Divergence {
        runs: [runner.view(usual, &Schedule::default()), runner.view(run, schedule)],
        schedules: [Schedule::default(), schedule.clone()],
        step: difference.step,
        channel: difference.channel,
        commit_order,
        graph: None,
        input,
    }
}

fn is_repeatable<R: Runner>(runner: &R, control: &[R::Run; 2], suspect: &Divergence) -> Result<bool, R::Error> {
    let differs = |schedule| {
        let run = run_once(runner, schedule, &control[0])?;
        Ok(runner.first_difference(control, &run).is_some_and(|difference| difference.step <= suspect.step))
    };
    for _ in 0..CONFIRMATIONS {
        if differs(&suspect.schedules[0])? || !differs(&suspect.schedules[1])? {
            return Ok(false);
        }
    }
    Ok(true)
}

impl<Run> Exploration<Run> {
    /// A run in task order, and one in the reverse.
    pub fn views<R: Runner<Run = Run>>(&self, runner: &R) -> Result<Vec<RunView>, R::Error> {
        let mut views = vec![runner.view(&self.control[0], &Schedule::default())];
        if self.widths.iter().any(|&width| width > 1) {
            let reverse = Schedule::reversing(&self.widths);
            views.push(runner.view(&run_once(runner, &reverse, &self.control[0])?, &reverse));
        }
        Ok(views)
    }
}

/// What a witness's two schedules do today.
pub(crate) enum Rerun {
    Agree,
    /// At this step.
    Differ(usize),
    /// The run no longer has the witness's tasks, so its schedules mean nothing.
    TakesAnotherRoute,
    /// The witness's channel differs between two runs in one order, which would hide the race.
    Varies(String),
}

pub(crate) fn rerun<R: Runner>(runner: &R, witness: &Divergence) -> Result<Rerun, R::Error> {
    let [usual, other] = &witness.schedules;
    let earlier = run_once(runner, &Schedule::default(), &R::Run::default())?;
    let control = control(runner, usual, &earlier)?;
    let today = runner.view(&control[0], usual);
    let goes_as_before = witness.runs[0].steps.iter().take(witness.step + 1).enumerate().all(|(index, then)| {
        today
            .steps
            .get(index)
            .is_some_and(|now| now.tasks == then.tasks && (now.state.is_some() || then.state.is_none()))
    });
    if !goes_as_before || runner.steady_steps(&control).widths.len() <= witness.step {
        return Ok(Rerun::TakesAnotherRoute);
    }
    let difference = runner.first_difference(&control, &run_once(runner, other, &control[0])?);
    let again = runner.view(&control[1], usual);
    let varies = |key: &str| {
        let [first, second] = [&today, &again].map(|run| run.steps[witness.step].state.as_ref()?.get(key));
        first.zip(second).is_some_and(|(first, second)| !first.is_same_as(second))
    };
    Ok(match (difference, &witness.channel) {
        (Some(difference), _) => Rerun::Differ(difference.step),
        (None, Some(key)) if varies(key) => Rerun::Varies(key.clone()),
        (None, _) => Rerun::Agree,
    })
}
