//! A reducer that lives in a worker, as the checker sees it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::dialect::Dialect;
use super::process::Fate;
use super::protocol::{ProbeReply, ProbeRequest, RaisedKind, Screen, ScreenReply};
use super::remote::{Fault, Remote};
use super::table::{Calling, tables};
use crate::model::span::Location;
use crate::reducer::generate::Round;
use crate::reducer::law::{Claim, Expr};
use crate::reducer::subject::{Effect, Mode, Probe, Probed, Profile, Screened, Screening, Status, Subject, Task};

/// Seconds that one call may take before it counts as a hang.
const PATIENCE: f64 = 2.0;
const HURRIED_PATIENCE: f64 = 0.1;
const SECONDS_PER_SCREENING: f64 = 1.0;

pub(crate) struct WorkerSubject<'a, D> {
    profile: Profile,
    dialect: D,
    main: Mutex<Remote<'a>>,
    twin: Mutex<Remote<'a>>,
    unreached: Mutex<Vec<Location>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a, D: Dialect> WorkerSubject<'a, D> {
    pub fn new(profile: Profile, dialect: D, main: Remote<'a>, twin: Remote<'a>) -> Self {
        Self { profile, dialect, main: main.into(), twin: twin.into(), unreached: Mutex::default() }
    }

    fn screen_request<'r>(&self, round: &'r Round, tasks: &[Task<'_>], on_copies: bool) -> Screen<'r> {
        let calling = Calling { batch: self.profile.batch, on_copies, copies_repeats: D::COMPARES_BY_IDENTITY };
        Screen {
            round,
            tables: tables(tasks, calling),
            step: Claim::single_call().code(self.profile.batch, &mut |name| on_copies && name != "s"),
            on_copies,
            shows_states: !round.wide,
            patience: PATIENCE,
            seconds: SECONDS_PER_SCREENING,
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

    fn screen(&self, round: &Round, tasks: &[Task<'_>]) -> Screening {
        let ask = |on_copies| {
            lock(&self.main).call::<Option<ScreenReply>>("screen.screen", self.screen_request(round, tasks, on_copies))
        };
        // Copying costs more than most reducers do, so a round runs without and is redone if the pool changed.
        let Ok(Some(mut reply)) = ask(false).and_then(|reply| reply.map_or_else(|| ask(true), |it| Ok(Some(it))))
        else {
            let lost =
                |task: &Task<'_>| Screened { statuses: vec![Status::Lost; task.cases.len()], ..Screened::default() };
            return Screening { states: Vec::new(), tasks: tasks.iter().map(lost).collect() };
        };
        *lock(&self.unreached) = reply.unreached;
        reply.tasks.sort_by_key(|it| it.task.index);
        let screened = reply.tasks.into_iter().map(|task| Screened {
            statuses: task.statuses.bytes().map(status).collect(),
            raised: task.raised,
            novel: task.novel,
            collected: task.collected,
        });
        Screening { states: reply.states, tasks: screened.collect() }
    }

    fn probe(&self, probe: &Probe<'_>) -> Option<Probed> {
        let (remote, mode) = match probe.mode {
            Mode::Plain => (&self.main, "plain"),
            Mode::Watched => (&self.main, "watched"),
            Mode::Elsewhere => (&self.twin, "elsewhere"),
        };
        // The worker copies what it watches, to compare it afterwards.
        let code = |(position, expr): (usize, &Expr)| {
            expr.code(self.profile.batch, &mut |_| probe.mode != Mode::Watched || position > 0)
        };
        let request = ProbeRequest {
            scenario: probe.scenario,
            expressions: probe.exprs.iter().enumerate().map(code).collect(),
            mode,
            step: Claim::single_call().render(self.profile.batch),
            patience: if probe.hurried { HURRIED_PATIENCE } else { PATIENCE },
        };
        let ask = || lock(remote).call::<Option<ProbeReply>>("probe.probe", &request);
        // Something outside may have killed the worker, so the reducer is only blamed if that happens again.
        let may_be_innocent =
            |fault: &Fault| matches!(fault, Fault::Died(Fate::Killed | Fate::Crashes(_))) && !probe.hurried;
        let reply = match ask().or_else(|fault| if may_be_innocent(&fault) { ask() } else { Err(fault) }) {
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
