//! Confirms what screening suspects, and keeps the smallest witness of each fault.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use smol_str::SmolStr;

use super::progress::Progress;
use crate::model::law::Claim;
use crate::model::outcome::{Failure, FailureKind, Outcome};
use crate::model::reducer_report::NoneEffect;
use crate::model::scenario::Scenario;
use crate::model::span::Location;
use crate::model::value::{SeqKind, Value};
use crate::model::witness::Witness;
use crate::reducer::generate::Reach;
use crate::reducer::probe::{Prober, call, edges};
use crate::reducer::refute::refute;
use crate::reducer::shrink::{Effort, USUAL_EFFORT, shrink};

pub(super) const TIME_ALLOWED: Duration = Duration::from_secs(30);
/// A witness that is found late is still worth shrinking.
const TIME_TO_SHRINK: Duration = Duration::from_secs(5);
/// Each attempt waits for a hang or restarts a process.
const FATAL_EFFORT: Effort = Effort { attempts: 12, parts: 20_000 };

/// All that a search has learnt.
#[derive(Default)]
pub(super) struct Found {
    pub progress: Vec<Progress>,
    /// One for each fault.
    pub witnesses: Vec<Witness>,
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
    /// The variants and fields of a Rust type that no update has had yet.
    pub undrawn: BTreeSet<SmolStr>,
    pub reach: Reach,
}

impl Found {
    pub fn refutes(&self, claim: &Claim) -> bool {
        self.witnesses.iter().any(|witness| witness.claim == *claim)
    }

    /// A witness against `claim` that is more than a mild one, so that nothing graver can come.
    pub fn grave_witness(&self, claim: &Claim) -> Option<&Witness> {
        self.witnesses.iter().find(|witness| witness.claim == *claim && witness.only.is_none())
    }

    pub fn is_settled(&self, claim: &Claim) -> bool {
        self.grave_witness(claim).is_some()
    }
}

pub(super) struct Confirmer<'a> {
    pub prober: Prober<'a>,
    pub found: Found,
    deadline: Option<Instant>,
    has_returned_a_state: bool,
    /// A call that returned None for an update that was not.
    empty_handed: Option<Scenario>,
}

impl<'a> Confirmer<'a> {
    pub fn new(prober: Prober<'a>, progress: Vec<Progress>, is_timed: bool) -> Self {
        Self {
            prober,
            found: Found { progress, ..Found::default() },
            deadline: is_timed.then(|| Instant::now() + TIME_ALLOWED),
            has_returned_a_state: false,
            empty_handed: None,
        }
    }

    /// Asks what can only be asked once the search is over.
    pub fn conclude(mut self) -> Found {
        let subject = self.prober.subject;
        let unreached = if subject.profile().seeks_coverage { subject.unreached() } else { Vec::new() };
        // None may be a deliberate reset, so it only counts when nothing else can come back.
        if !self.has_returned_a_state
            && unreached.is_empty()
            && let Some(call) = self.empty_handed.clone()
        {
            self.try_claim(&Claim::ReturnsAState, &Scenario { history: Vec::new(), ..call });
        }
        let changed_update = self.found.grave_witness(&Claim::KeepsUpdate);
        let stamps_update =
            changed_update.is_some_and(|it| refute(self.prober, &Claim::Deterministic, &it.scenario).is_some());
        Found { stamps_update, unreached, ..self.found }
    }

    pub fn must_stop(&self) -> bool {
        self.found.halted || self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    pub fn seconds_left(&self) -> f64 {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        left.map_or(f64::MAX, |left| left.as_secs_f64())
    }

    pub fn review_call(&mut self, scenario: &Scenario) {
        if self.must_stop() {
            return;
        }
        let in_two_processes = !scenario.updates.is_empty() && !self.found.is_settled(&Claim::Deterministic);
        let Some(review) = call::review(self.prober, scenario, in_two_processes) else { return };
        let profile = self.prober.profile();
        for witness in review.witnesses.into_iter().filter_map(|it| edges::weigh(profile, it)) {
            self.record(witness, scenario);
        }
        if !self.found.fragile_state
            && review.state.any(&may_change_in_checkpoint)
            && !edges::is_extreme(profile, scenario)
        {
            self.found.fragile_state = true;
            if profile.has_serialiser {
                self.found.progress.extend(Progress::all_of(&Claim::SurvivesCheckpoint, profile));
            }
        }
        match (review.outcome, scenario.updates.first()) {
            (Outcome::Returned(result), _) if !result.is_no_state() => self.has_returned_a_state = true,
            (Outcome::Returned(_), Some(update)) if !update.is_nothing() => self.empty_handed = Some(scenario.clone()),
            (Outcome::Failed(failure), Some(_)) => self.note_failure(scenario, failure),
            _ => {}
        }
    }

    fn note_failure(&mut self, scenario: &Scenario, failure: Failure) {
        self.found.halted = matches!(failure.kind, FailureKind::Fatal | FailureKind::Unloaded);
        let is_smallest = self.found.failed_call.as_ref().is_none_or(|(known, _)| scenario.size() < known.size());
        if self.found.halted || is_smallest {
            self.found.failed_call = Some((scenario.clone(), failure));
        }
    }

    pub fn try_claim(&mut self, claim: &Claim, scenario: &Scenario) {
        if self.found.is_settled(claim) || self.must_stop() {
            return;
        }
        if let Some(witness) = refute(self.prober, claim, scenario) {
            self.record(witness, scenario);
        }
    }

    /// Shrinks and keeps `witness`, unless one as grave shows the same fault.
    fn record(&mut self, witness: Witness, scenario: &Scenario) {
        // A call on one object twice is the less natural witness.
        let weight = |it: &Witness| (it.gravity(), !it.is_of_a_failed_change(), !it.scenario.updates.is_empty());
        let is_as_good = |known: &Witness| known.shows_same_fault_as(&witness) && weight(known) >= weight(&witness);
        if self.found.witnesses.iter().any(is_as_good) {
            return;
        }
        let smallest = self.shrunk(&witness, scenario).unwrap_or(witness);
        self.found.witnesses.retain(|known| !known.shows_same_fault_as(&smallest));
        self.found.witnesses.push(smallest);
    }

    fn shrunk(&self, witness: &Witness, scenario: &Scenario) -> Option<Witness> {
        let is_fatal = witness.sides.iter().any(|side| side.outcome.failed_as(FailureKind::Fatal));
        let prober = Prober { hurried: is_fatal, ..self.prober };
        let effort = if is_fatal { FATAL_EFFORT } else { USUAL_EFFORT };
        // A call that cannot be interrupted takes seconds each time, also in a search that has no limit.
        let start = if is_fatal { self.deadline.or_else(|| Some(Instant::now())) } else { self.deadline };
        let deadline = start.map(|start| start.max(Instant::now()) + TIME_TO_SHRINK);
        let mut smallest = None;
        shrink(&prober.profile().domain, scenario.clone(), effort, &mut |candidate| {
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return false;
            }
            let Some(smaller) = refute(prober, &witness.claim, candidate) else { return false };
            let is_as_good = smaller.shows_same_fault_as(witness)
                && smaller.gravity() >= witness.gravity()
                && smaller.is_of_a_failed_change() <= witness.is_of_a_failed_change();
            if is_as_good {
                smallest = Some(smaller);
            }
            is_as_good
        });
        // In a hurry, a slow call passes for a hang.
        if is_fatal { refute(self.prober, &witness.claim, &smallest?.scenario) } else { smallest }
    }
}

fn may_change_in_checkpoint(part: &Value) -> bool {
    match part {
        Value::Seq(kind, _) => *kind == SeqKind::Tuple,
        Value::Object(class, _) => !class.starts_with("langchain_core.") && class != "builtins:int",
        Value::Float(number) => !number.0.is_finite(),
        _ => false,
    }
}
