//! A reducer that lives in a worker, as the checker sees it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::protocol::{ProbeReply, ProbeRequest, Raised, RaisedKind, Reply, Screen, ScreenReply, ScreenTask};
use super::remote::{Fault, Remote};
use crate::generate::Round;
use crate::law::Claim;
use crate::scenario::{Failure, FailureKind, Location, Outcome};
use crate::subject::{Effect, Mode, Probe, Probed, Profile, Screened, Status, Subject, Task};
use crate::value::Value;

/// Seconds that one call may take before it counts as a hang.
const PATIENCE: f64 = 2.0;
const HURRIED_PATIENCE: f64 = 0.1;

/// What only a reducer's language can say.
pub(crate) trait Dialect: Sync {
    /// Whether an ordinary exception was meant.
    fn is_deliberate(&self, raised: &Raised) -> bool;

    /// The reason and the remedy, if the exception comes from something that was not loaded.
    fn missing_piece(&self, raised: &Raised) -> Option<(String, String)>;

    /// Whether the reducer or a helper ever reads the outside variable `name`.
    fn reads(&self, name: &str) -> bool;

    /// `location` as a report shows it.
    fn shown(&self, location: Location) -> Location;

    fn outcome(&self, reply: Reply<Value>) -> Outcome {
        match reply {
            Reply::Ok(value) => Outcome::Returned(value),
            Reply::Error(raised) => Outcome::Failed(self.failure(Fault::Raised(raised))),
        }
    }

    fn failure(&self, fault: Fault) -> Failure {
        let raised = match fault {
            Fault::Raised(raised) => raised,
            Fault::Died(fate) => return Failure::new(FailureKind::Fatal, "fatal", fate),
            Fault::Unavailable(error) => return Failure::new(FailureKind::Unloaded, &error.0, "Run it again."),
        };
        let ordinary = |kind| Failure::new(kind, &raised.class, &raised.message);
        let fatal = |fate: &str| Failure::new(FailureKind::Fatal, "fatal", fate);
        let failure = match (raised.kind, self.missing_piece(&raised)) {
            (RaisedKind::Hang, _) => fatal("hangs"),
            (RaisedKind::Memory, _) => fatal("runs out of memory"),
            (RaisedKind::Exit, _) => fatal("exits its process"),
            (_, Some((reason, remedy))) => Failure::new(FailureKind::Unloaded, &reason, remedy),
            (RaisedKind::Blocked, _) => ordinary(FailureKind::Blocked),
            (RaisedKind::Invariant, _) => ordinary(FailureKind::Refusal),
            _ if self.is_deliberate(&raised) => ordinary(FailureKind::Refusal),
            _ => ordinary(FailureKind::Crash),
        };
        // Where a hang is interrupted is a matter of chance.
        let location = raised.location.filter(|_| raised.kind != RaisedKind::Hang);
        Failure { location: location.map(|it| self.shown(it)), ..failure }
    }
}

pub(crate) struct WorkerSubject<'a, D> {
    profile: Profile,
    dialect: D,
    step: String,
    main: Mutex<Remote<'a>>,
    twin: Mutex<Remote<'a>>,
    unreached: Mutex<Vec<Location>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a, D: Dialect> WorkerSubject<'a, D> {
    pub fn new(profile: Profile, dialect: D, main: Remote<'a>, twin: Remote<'a>) -> Self {
        Self {
            step: Claim::single_call().render(profile.batch),
            profile,
            dialect,
            main: main.into(),
            twin: twin.into(),
            unreached: Mutex::default(),
        }
    }

    fn effects(&self, reply: &ProbeReply) -> Vec<Effect> {
        let outside = reply.effects.iter().map(|effect| Effect {
            description: effect.does.clone(),
            is_variable: false,
            location: effect.location.clone().map(|it| self.dialect.shown(it)),
        });
        // A variable that is filled once and then read is a cache.
        let variables = reply.variables.iter().filter(|it| !(it.settles && self.dialect.reads(&it.name)));
        let variables = variables.map(|variable| Effect {
            description: format!("changes the outside variable `{}`", variable.name),
            is_variable: true,
            location: None,
        });
        outside.chain(variables).collect()
    }
}

fn status(letter: u8) -> Status {
    match letter {
        b'=' => Status::Agree,
        b'i' => Status::Idle,
        b'd' => Status::Differ,
        b'o' => Status::Reordered,
        b'l' => Status::LeftRaised,
        b'r' => Status::RightRaised,
        b'b' => Status::BothRaised,
        b'-' => Status::Skipped,
        _ => Status::Suspect,
    }
}

impl<D: Dialect> Subject for WorkerSubject<'_, D> {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn screen(&self, round: &Round, tasks: &[Task<'_>]) -> Vec<Screened> {
        let describe = |task| {
            let &Task { equation, ref cases, watch, trace, collect } = task;
            let sides = equation.0.each_ref().map(|side| side.render(self.profile.batch));
            ScreenTask { sides, arity: equation.arity(), cases, watch, trace, collect }
        };
        let request =
            Screen { round, tasks: tasks.iter().map(describe).collect(), step: &self.step, patience: PATIENCE };
        let Ok(reply) = lock(&self.main).call::<ScreenReply>("screen.screen", request) else {
            let lost =
                |task: &Task<'_>| Screened { statuses: vec![Status::Lost; task.cases.len()], ..Screened::default() };
            return tasks.iter().map(lost).collect();
        };
        *lock(&self.unreached) = reply.unreached;
        let screened = reply.tasks.into_iter().map(|task| Screened {
            statuses: task.statuses.bytes().map(status).collect(),
            raised: task.raised,
            novel: task.novel,
            collected: task.collected,
        });
        screened.collect()
    }

    fn probe(&self, probe: &Probe<'_>) -> Option<Probed> {
        let (remote, mode) = match probe.mode {
            Mode::Plain => (&self.main, "plain"),
            Mode::Watched => (&self.main, "watched"),
            Mode::Elsewhere => (&self.twin, "elsewhere"),
        };
        let request = ProbeRequest {
            scenario: probe.scenario,
            expressions: probe.exprs.iter().map(|expr| expr.render(self.profile.batch)).collect(),
            mode,
            step: &self.step,
            patience: if probe.hurried { HURRIED_PATIENCE } else { PATIENCE },
        };
        let reply: ProbeReply = match lock(remote).call::<Option<_>>("probe.probe", request) {
            Ok(reply) => reply?,
            // The worker could not copy or describe a value, which says nothing about the reducer.
            Err(Fault::Raised(raised)) if raised.kind == RaisedKind::Raise => return None,
            Err(fault) => return Some(Probed::failed(probe, &self.dialect.failure(fault))),
        };
        let effects = self.effects(&reply);
        let outcomes = reply.outcomes.into_iter().map(|outcome| self.dialect.outcome(outcome));
        Some(Probed {
            state: reply.state,
            outcomes: outcomes.collect(),
            equal: reply.equal,
            operands: reply.operands,
            effects,
        })
    }

    fn unreached(&self) -> Vec<Location> {
        lock(&self.unreached).iter().map(|it| self.dialect.shown(it.clone())).collect()
    }
}
