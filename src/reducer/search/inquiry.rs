//! Confirms suspicions, and keeps the smallest witness against each claim.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::call;
use super::examiner::Examiner;
use super::refute::refute;
use super::trial::Trial;
use crate::model::outcome::{Failure, FailureKind, Outcome};
use crate::model::reducer_report::{NoneEffect, Witness};
use crate::model::scenario::Scenario;
use crate::model::span::Location;
use crate::model::value::{SeqKind, Value};
use crate::reducer::law::Claim;
use crate::reducer::shrink::{Effort, USUAL_EFFORT, shrink};

const TIME_ALLOWED: Duration = Duration::from_secs(10);
/// Each attempt waits for a hang or restarts a process.
const FATAL_EFFORT: Effort = Effort { attempts: 12, parts: 20_000 };

#[derive(Default)]
pub(super) struct Findings {
    pub trials: Vec<Trial>,
    pub witnesses: BTreeMap<Claim, Witness>,
    pub none_effects: BTreeMap<Claim, NoneEffect>,
    /// A call that failed, to explain an undecided law. If it was fatal or unloaded, the search stopped there.
    pub failed_call: Option<(Scenario, Failure)>,
    pub halted: bool,
    pub out_of_time: bool,
    /// The state holds a type that a checkpoint may change.
    pub fragile_state: bool,
    /// What it writes into the update differs from call to call.
    pub stamps_update: bool,
    pub unreached: Vec<Location>,
}

pub(super) struct Inquiry<'a> {
    pub examiner: Examiner<'a>,
    pub found: Findings,
    deadline: Option<Instant>,
    has_returned_a_state: bool,
    /// A call that returned None for an update that was not.
    empty_handed: Option<Scenario>,
}

impl<'a> Inquiry<'a> {
    pub fn new(examiner: Examiner<'a>, trials: Vec<Trial>, is_timed: bool) -> Self {
        Self {
            examiner,
            found: Findings { trials, ..Findings::default() },
            deadline: is_timed.then(|| Instant::now() + TIME_ALLOWED),
            has_returned_a_state: false,
            empty_handed: None,
        }
    }

    /// Asks what can only be asked once the search is over.
    pub fn conclude(mut self) -> Findings {
        let Examiner { subject, .. } = self.examiner;
        let unreached = if subject.profile().seeks_coverage { subject.unreached() } else { Vec::new() };
        // None may be a deliberate reset, so it only counts when nothing else can come back.
        if let Some(call) = self.empty_handed.take().filter(|_| !self.has_returned_a_state && unreached.is_empty()) {
            self.try_claim(&Claim::ReturnsAState, &Scenario { history: Vec::new(), ..call });
        }
        let stamp = self.found.witnesses.get(&Claim::KeepsUpdate).filter(|_| self.is_settled(&Claim::KeepsUpdate));
        let stamp = stamp.and_then(|witness| refute(self.examiner, &Claim::Deterministic, &witness.scenario));
        Findings { stamps_update: stamp.is_some(), unreached, ..self.found }
    }

    pub fn must_stop(&mut self) -> bool {
        self.found.out_of_time |= self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        self.found.halted || self.found.out_of_time
    }

    pub fn review_call(&mut self, scenario: &Scenario) {
        if self.must_stop() {
            return;
        }
        let in_two_processes = !scenario.updates.is_empty() && !self.is_settled(&Claim::Deterministic);
        let Some(review) = call::review(self.examiner, scenario, in_two_processes) else { return };
        review.witnesses.into_iter().for_each(|witness| self.record(witness, scenario));
        if review.state.any(&may_change_in_checkpoint) && !std::mem::replace(&mut self.found.fragile_state, true) {
            let profile = self.examiner.profile();
            self.found
                .trials
                .extend(Trial::all_of(&Claim::SurvivesCheckpoint, profile).filter(|_| profile.has_serialiser));
        }
        match review.outcome.value() {
            Some(result) if !result.is_nothing() => self.has_returned_a_state = true,
            Some(_) if scenario.updates.first().is_some_and(|it| !it.is_nothing()) => {
                self.empty_handed = Some(scenario.clone())
            }
            _ => {}
        }
        if let Outcome::Failed(failure) = review.outcome
            && !scenario.updates.is_empty()
        {
            self.found.halted = matches!(failure.kind, FailureKind::Fatal | FailureKind::Unloaded);
            if self.found.halted
                || self.found.failed_call.as_ref().is_none_or(|(known, _)| scenario.size() < known.size())
            {
                self.found.failed_call = Some((scenario.clone(), failure));
            }
        }
    }

    pub fn is_settled(&self, claim: &Claim) -> bool {
        self.found.witnesses.get(claim).is_some_and(|witness| witness.only.is_none())
    }

    pub fn try_claim(&mut self, claim: &Claim, scenario: &Scenario) {
        if !self.is_settled(claim)
            && !self.must_stop()
            && let Some(witness) = refute(self.examiner, claim, scenario)
        {
            self.record(witness, scenario);
        }
    }

    /// Shrinks and keeps `witness`, unless one as grave is known.
    fn record(&mut self, witness: Witness, scenario: &Scenario) {
        let claim = witness.claim.clone();
        // A call on one object twice is the less natural witness.
        let weight = |it: &Witness| (it.gravity(), !it.scenario.updates.is_empty());
        if self.found.witnesses.get(&claim).is_some_and(|known| weight(known) >= weight(&witness)) {
            return;
        }
        let is_fatal = witness.sides.iter().any(|side| side.outcome.failed_as(FailureKind::Fatal));
        let examiner = Examiner { hurried: is_fatal, ..self.examiner };
        let mut best = None;
        let grace = self.deadline.map(|deadline| deadline.max(Instant::now()) + TIME_ALLOWED / 2);
        let effort = if is_fatal { FATAL_EFFORT } else { USUAL_EFFORT };
        shrink(&examiner.profile().domain, scenario.clone(), effort, &mut |candidate| {
            let in_time = grace.is_none_or(|grace| Instant::now() < grace);
            let smaller = in_time.then(|| refute(examiner, &claim, candidate)).flatten();
            smaller
                .filter(|smaller| smaller.gravity() >= witness.gravity())
                .map(|smaller| best = Some(smaller))
                .is_some()
        });
        // In a hurry, a slow call passes for a hang.
        let best = if is_fatal { best.and_then(|best| refute(self.examiner, &claim, &best.scenario)) } else { best };
        self.found.witnesses.insert(claim, best.unwrap_or(witness));
    }
}

fn may_change_in_checkpoint(part: &Value) -> bool {
    match part {
        Value::Seq(kind, _) => *kind == SeqKind::Tuple,
        Value::Object(class, _) => !class.starts_with("langchain_core."),
        Value::Float(number) => !number.0.is_finite(),
        _ => false,
    }
}
