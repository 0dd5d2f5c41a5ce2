//! A reducer that lives in a worker, as the checker sees it.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Mutex, OnceLock};

use super::dialect::Dialect;
use super::process::{Death, locked};
use super::protocol::reducer::{self as request, ProbeReply, Screen, ScreenReply};
use super::protocol::{Raised, RaisedKind, Reply};
use super::remote::{Fault, Remote};
use super::table::{Calling, tables};
use crate::model::law::Claim;
use crate::model::mask::Mask;
use crate::model::span::Location;
use crate::model::value::Value;
use crate::project::Settings;
use crate::reducer::generate::{Domain, Round};
use crate::reducer::law::Expr;
use crate::reducer::probe::Prober;
use crate::reducer::search::takes_some_update;
use crate::reducer::subject::{
    Assignment, CaseStatus, Effect, Mode, Probe, Probed, Profile, Screened, Screening, Subject,
};

/// Seconds that one call may take before it counts as a hang.
const PATIENCE: f64 = 2.0;
/// The first call that seems to hang gets this long, since it may only be slow, or the machine busy.
const LONG_PATIENCE: f64 = 8.0;
/// While a known hang is shrunk.
const HURRIED_PATIENCE: f64 = 0.1;

/// What became of a call that outlasted the usual patience.
#[derive(Clone, Copy, PartialEq)]
enum Lateness {
    Returned,
    Hung,
}

pub(crate) struct WorkerSubject<'a> {
    profile: Profile,
    dialect: Box<dyn Dialect + 'a>,
    /// The outside names that the reducer and its helpers read.
    reads: HashSet<String>,
    main: Mutex<Remote>,
    twin: Mutex<Remote>,
    unreached: Mutex<Vec<Location>>,
    lateness: OnceLock<Lateness>,
    mask: Mutex<Mask>,
}

/// What a front end has worked out about a reducer.
pub(crate) struct Inferred {
    /// As declared, and as the body would have it if that contradicts the declaration.
    pub domains: (Domain, Option<Domain>),
    pub batch: bool,
    pub reads: HashSet<String>,
    pub has_serialiser: bool,
    pub seeks_coverage: bool,
}

impl<'a> WorkerSubject<'a> {
    pub fn new(
        [main, twin]: [Remote; 2],
        dialect: Box<dyn Dialect + 'a>,
        inferred: Inferred,
        settings: &Settings,
    ) -> Self {
        let Inferred { domains: (domain, contradicting), batch, reads, has_serialiser, seeks_coverage } = inferred;
        let profile = Profile {
            domain,
            batch,
            invariants: settings.invariants.iter().map(|it| it.label.clone()).collect(),
            language: dialect.language(),
            none_fits_state: true,
            none_fits_update: true,
            has_serialiser,
            seeks_coverage,
            variants: Vec::new(),
            notes: Vec::new(),
        };
        Self {
            profile,
            dialect,
            reads,
            main: main.into(),
            twin: twin.into(),
            unreached: Mutex::default(),
            lateness: OnceLock::new(),
            mask: Mutex::default(),
        }
        .believing_the_body_if_it_must(contradicting)
    }

    /// An annotation only gives way when the reducer takes nothing that it declares, and does take what the body shows.
    fn believing_the_body_if_it_must(mut self, of_body: Option<Domain>) -> Self {
        let works =
            |subject: &Self| takes_some_update(Prober::new(subject, &BTreeSet::new()), |update| !update.is_blank());
        if let Some(of_body) = of_body
            && !works(&self)
        {
            let declared = std::mem::replace(&mut self.profile.domain, of_body);
            if works(&self) {
                self.profile
                    .notes
                    .push("It fails on every update of its declared type, so its updates follow its body.".into());
            } else {
                self.profile.domain = declared;
            }
        }
        self
    }

    fn patience(&self) -> f64 {
        if self.lateness.get() == Some(&Lateness::Returned) { LONG_PATIENCE } else { PATIENCE }
    }

    /// `None` means that the worker died.
    fn ask_to_screen(&self, round: &Round, assignments: &[Assignment<'_>], seconds: f64) -> Option<ScreenReply> {
        let Profile { batch, language, .. } = self.profile;
        let ask = |on_copies| {
            let request = Screen {
                round,
                tables: tables(assignments, Calling { batch, language, on_copies }),
                step: Claim::single_call().code(batch, language, &mut |name| on_copies && name != "s"),
                on_copies,
                shows_states: !round.wide,
                patience: self.patience(),
                seconds,
            };
            locked(&self.main).call_within(&request, request.patience).ok()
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
        let mut request = request::Probe {
            scenario: probe.scenario,
            expressions: probe.exprs.iter().enumerate().map(code).collect(),
            mode: probe.mode,
            step: Claim::single_call().render(batch),
            patience: if probe.hurried { HURRIED_PATIENCE } else { self.patience() },
        };
        let mut remote = locked(if probe.mode == Mode::Elsewhere { &self.twin } else { &self.main });
        let reply = remote.call_within(&request, request.patience);
        match disaster(&reply) {
            _ if probe.hurried => reply,
            Some(Disaster::Hang) if self.lateness.get().is_none() => {
                request.patience = LONG_PATIENCE;
                let reply = remote.call_within(&request, LONG_PATIENCE);
                let _ = self.lateness.set(if disaster(&reply) == Some(Disaster::Hang) {
                    Lateness::Hung
                } else {
                    Lateness::Returned
                });
                reply
            }
            // The cause may be earlier calls or something outside, so it only counts if a new worker meets it too.
            Some(Disaster::Loss) => {
                remote.discard();
                remote.call_within(&request, request.patience)
            }
            _ => reply,
        }
    }

    /// Masks whatever in `results` is not made of `inputs` or of the reducer's own words, since it may be from a file.
    fn withhold<'v>(&self, inputs: impl Iterator<Item = &'v Value>, results: impl Iterator<Item = &'v mut Value>) {
        let mut mask = locked(&self.mask);
        mask.allow(&Vec::from_iter(self.profile.domain.vocabulary()).join(" "));
        inputs.for_each(|input| mask.allow_value(input));
        results.for_each(|result| *result = mask.masked(result));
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

#[derive(PartialEq)]
enum Disaster {
    Hang,
    /// Of the worker, or of its memory.
    Loss,
}

fn disaster(reply: &Result<Option<ProbeReply>, Fault>) -> Option<Disaster> {
    let of_kind = |raised: &Raised| match raised.kind {
        RaisedKind::Hang => Some(Disaster::Hang),
        RaisedKind::Memory => Some(Disaster::Loss),
        _ => None,
    };
    match reply {
        Ok(reply) => reply
            .as_ref()?
            .outcomes
            .iter()
            .find_map(|it| if let Reply::Error(raised) = it { of_kind(raised) } else { None }),
        Err(Fault::Raised(raised)) => of_kind(raised),
        Err(Fault::Died(Death::Silent)) => Some(Disaster::Hang),
        Err(Fault::Died(Death::Killed | Death::Crashes(_))) => Some(Disaster::Loss),
        Err(_) => None,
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

    fn screen(&self, round: &Round, assignments: &[Assignment<'_>], seconds: f64) -> Screening {
        let Some(mut reply) = self.ask_to_screen(round, assignments, seconds) else {
            let lost = |it: &Assignment<'_>| Screened {
                statuses: vec![CaseStatus::Lost; it.cases.len()],
                ..Screened::default()
            };
            return Screening { states: Vec::new(), assignments: assignments.iter().map(lost).collect() };
        };
        if reply.has_read_data {
            let collected = reply.compared.iter_mut().flat_map(|it| &mut it.collected).map(|(_, value)| value);
            let inputs = round.updates.iter().chain(round.states.iter().map(|it| &it.start));
            self.withhold(inputs, reply.states.iter_mut().chain(collected));
        }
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
        let mut reply = match self.ask_to_probe(probe) {
            Ok(reply) => reply?,
            // The worker could not copy or describe a value, which says nothing about the reducer.
            Err(Fault::Raised(raised)) if raised.kind == RaisedKind::Raise => return None,
            Err(fault) => return Some(Probed::failed(probe, &self.dialect.failure(fault))),
        };
        if reply.has_read_data {
            let ProbeReply { state, outcomes, operands, .. } = &mut reply;
            let returned =
                outcomes.iter_mut().filter_map(|it| if let Reply::Ok(value) = it { Some(value) } else { None });
            let operands = operands.iter_mut().flat_map(|(before, after)| [before, after]);
            let inputs =
                [&probe.scenario.start].into_iter().chain(&probe.scenario.history).chain(&probe.scenario.updates);
            self.withhold(inputs, returned.chain(operands).chain([state]));
        }
        let effects = self.effects(&reply);
        let outcomes = reply.outcomes.into_iter().map(|outcome| self.dialect.outcome(outcome)).collect();
        Some(Probed { state: reply.state, outcomes, equal: reply.equal, operands: reply.operands, effects })
    }

    fn unreached(&self) -> Vec<Location> {
        locked(&self.unreached).iter().map(|it| self.dialect.shown(it)).collect()
    }
}
