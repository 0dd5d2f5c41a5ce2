//! A reducer that lives in a worker, as the checker sees it.

use std::collections::HashSet;
use std::sync::Mutex;

use super::dialect::Dialect;
use super::process::{Death, locked};
use super::protocol::RaisedKind;
use super::protocol::reducer::{self as request, ProbeReply, Screen, ScreenReply};
use super::remote::{Fault, Remote};
use super::table::{Calling, tables};
use crate::model::law::Claim;
use crate::model::span::Location;
use crate::project::Settings;
use crate::reducer::generate::{Domain, Round};
use crate::reducer::law::Expr;
use crate::reducer::subject::{
    Assignment, CaseStatus, Effect, Mode, Probe, Probed, Profile, Screened, Screening, Subject,
};

/// Seconds that one call may take before it counts as a hang.
const PATIENCE: f64 = 2.0;
/// While a known hang is shrunk.
const HURRIED_PATIENCE: f64 = 0.1;
/// A slow reducer gets fewer cases of each round, so that it still sees many rounds.
const SECONDS_PER_SCREENING: f64 = 1.0;

pub(crate) struct WorkerSubject<'a> {
    profile: Profile,
    dialect: Box<dyn Dialect + 'a>,
    /// The outside names that the reducer and its helpers read.
    reads: HashSet<String>,
    main: Mutex<Remote<'a>>,
    twin: Mutex<Remote<'a>>,
    unreached: Mutex<Vec<Location>>,
}

/// What a front end has worked out about a reducer.
pub(crate) struct Inferred {
    pub domain: Domain,
    pub batch: bool,
    pub reads: HashSet<String>,
    pub has_serialiser: bool,
    pub seeks_coverage: bool,
}

impl<'a> WorkerSubject<'a> {
    pub fn new(
        [main, twin]: [Remote<'a>; 2],
        dialect: Box<dyn Dialect + 'a>,
        inferred: Inferred,
        settings: &Settings,
    ) -> Self {
        let Inferred { domain, batch, reads, has_serialiser, seeks_coverage } = inferred;
        let profile = Profile {
            domain,
            batch,
            invariants: settings.invariants.iter().map(|it| it.label.clone()).collect(),
            language: dialect.language(),
            none_fits_state: true,
            none_fits_update: true,
            has_serialiser,
            seeks_coverage,
        };
        Self { profile, dialect, reads, main: main.into(), twin: twin.into(), unreached: Mutex::default() }
    }

    /// `None` means that the worker died.
    fn ask_to_screen(&self, round: &Round, assignments: &[Assignment<'_>]) -> Option<ScreenReply> {
        let Profile { batch, language, .. } = self.profile;
        let ask = |on_copies| {
            let request = Screen {
                round,
                tables: tables(assignments, Calling { batch, language, on_copies }),
                step: Claim::single_call().code(batch, language, &mut |name| on_copies && name != "s"),
                on_copies,
                shows_states: !round.wide,
                patience: PATIENCE,
                seconds: SECONDS_PER_SCREENING,
            };
            locked(&self.main).call(&request).ok()
        };
        // Copying costs more than most reducers do, so a round runs without and is redone if the pool changed.
        ask(false)?.or_else(|| ask(true)?)
    }

    fn ask_to_probe(&self, probe: &Probe<'_>) -> Result<Option<ProbeReply>, Fault> {
        let Profile { batch, language, .. } = self.profile;
        // The worker copies what it watches, to compare it afterwards.
        let code = |(position, expr): (usize, &Expr)| {
            expr.code(batch, language, &mut |_| probe.mode != Mode::Watched || position > 0)
        };
        let request = request::Probe {
            scenario: probe.scenario,
            expressions: probe.exprs.iter().enumerate().map(code).collect(),
            mode: probe.mode,
            step: Claim::single_call().render(batch),
            patience: if probe.hurried { HURRIED_PATIENCE } else { PATIENCE },
        };
        let mut remote = locked(if probe.mode == Mode::Elsewhere { &self.twin } else { &self.main });
        match remote.call(&request) {
            // Something outside may have killed the worker, so the reducer is only blamed if that happens again.
            Err(Fault::Died(Death::Killed | Death::Crashes(_))) if !probe.hurried => remote.call(&request),
            other => other,
        }
    }

    fn effects(&self, reply: &ProbeReply) -> Vec<Effect> {
        let outside = reply.effects.iter().map(|effect| Effect {
            description: effect.phrase(),
            variable: None,
            location: effect.location.as_ref().map(|it| self.dialect.shown(it)),
        });
        // A variable that is filled once and then read is a cache.
        let variables = reply.variables.iter().filter(|it| !(it.settles && self.reads.contains(&it.name)));
        let variables = variables.map(|variable| Effect {
            description: format!("changes the outside variable `{}`", variable.name),
            variable: Some(variable.name.clone()),
            location: None,
        });
        outside.chain(variables).collect()
    }
}

fn status(letter: u8) -> CaseStatus {
    match letter {
        b'=' => CaseStatus::Agree,
        b'i' => CaseStatus::Idle,
        b'd' => CaseStatus::Differ,
        b'o' => CaseStatus::Reordered,
        b'l' => CaseStatus::LeftRaised,
        b'r' => CaseStatus::RightRaised,
        b'b' => CaseStatus::BothRaised,
        b'-' => CaseStatus::Skipped,
        _ => CaseStatus::Suspect,
    }
}

impl Subject for WorkerSubject<'_> {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn screen(&self, round: &Round, assignments: &[Assignment<'_>]) -> Screening {
        let Some(mut reply) = self.ask_to_screen(round, assignments) else {
            let lost = |it: &Assignment<'_>| Screened {
                statuses: vec![CaseStatus::Lost; it.cases.len()],
                ..Screened::default()
            };
            return Screening { states: Vec::new(), assignments: assignments.iter().map(lost).collect() };
        };
        *locked(&self.unreached) = reply.unreached;
        reply.compared.sort_by_key(|it| it.comparison.index);
        let screened = reply.compared.into_iter().map(|it| Screened {
            statuses: it.statuses.bytes().map(status).collect(),
            raised: it.raised,
            novel: it.novel,
            collected: it.collected,
        });
        Screening { states: reply.states, assignments: screened.collect() }
    }

    fn probe(&self, probe: &Probe<'_>) -> Option<Probed> {
        let reply = match self.ask_to_probe(probe) {
            Ok(reply) => reply?,
            // The worker could not copy or describe a value, which says nothing about the reducer.
            Err(Fault::Raised(raised)) if raised.kind == RaisedKind::Raise => return None,
            Err(fault) => return Some(Probed::failed(probe, &self.dialect.failure(fault))),
        };
        let effects = self.effects(&reply);
        let outcomes = reply.outcomes.into_iter().map(|outcome| self.dialect.outcome(outcome)).collect();
        Some(Probed { state: reply.state, outcomes, equal: reply.equal, operands: reply.operands, effects })
    }

    fn unreached(&self) -> Vec<Location> {
        locked(&self.unreached).iter().map(|it| self.dialect.shown(it)).collect()
    }
}
