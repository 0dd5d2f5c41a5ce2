//! The search for witnesses: rounds of cases are screened, and the suspects examined and shrunk.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::examiner::Examiner;
use super::refute::refute;
use super::trial::Trial;
use super::{DEFAULT_CASES, Options, call, equation, lost_items};
use crate::generate::{Case, Plan, Round, Start};
use crate::law::{Claim, Law};
use crate::report::{NoneEffect, Witness};
use crate::scenario::{Failure, FailureKind, Location, Outcome, Scenario};
use crate::shrink::{Effort, USUAL_EFFORT, shrink};
use crate::subject::{Screened, Status, Subject};
use crate::value::{SeqKind, Value};

/// Rounds that are made and screened together. Fixed, so that results do not depend on the threads.
const WAVE: usize = 4;
/// How many times the usual effort goes into refused inputs or unreached lines.
const PERSISTENCE: usize = 3;
const SUSPECTS_PER_ROUND: usize = 3;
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

struct Search<'a> {
    examiner: Examiner<'a>,
    found: Findings,
    /// Scenarios that were the first to run some line.
    corpus: Vec<Scenario>,
    deadline: Option<Instant>,
    has_returned_a_state: bool,
    /// A call that returned None for an update that was not.
    empty_handed: Option<Scenario>,
}

/// The cases that one trial was given in one round, and what became of them.
struct Batch {
    trial: usize,
    cases: Vec<Case>,
    screened: Screened,
}

pub(super) fn run(subject: &dyn Subject, options: &Options) -> Findings {
    let profile = subject.profile();
    let vocabulary = profile.domain.vocabulary();
    let mut claims = vec![Claim::Deterministic, Claim::Associative, Claim::Commutative, Claim::Idempotent];
    claims.extend(profile.none_fits_state.then_some(Claim::TakesNoneState));
    claims.extend(profile.none_fits_update.then_some(Claim::TakesNoneUpdate));
    claims.extend(
        [Claim::TakesUndefinedState, Claim::TakesUndefinedUpdate].into_iter().filter(|_| profile.has_undefined),
    );
    claims.extend((profile.domain.start == Start::Unset).then_some(Claim::FirstWriteHarmless));
    claims.extend(profile.invariants.iter().cloned().map(Claim::Invariant));
    let trials = claims.iter().flat_map(|claim| Trial::all_of(claim, profile)).collect();
    let mut search = Search {
        examiner: Examiner::new(subject, &vocabulary),
        found: Findings { trials, ..Findings::default() },
        corpus: Vec::new(),
        deadline: options.cases.is_none().then(|| Instant::now() + TIME_ALLOWED),
        has_returned_a_state: false,
        empty_handed: None,
    };

    let cases = options.cases.unwrap_or(DEFAULT_CASES);
    let plan = Plan::new(&profile.domain, options.seed, cases);
    let mut next = 0;
    while search.found.trials.iter().any(|trial| trial.open) && !search.must_stop() {
        // A worker runs one round at a time, and after a hang there is no point in sending it more.
        let wave = next..next + if profile.compiled { WAVE } else { 1 };
        next = wave.end;
        let exploring = wave.start < Plan::SWEEP || search.has_code_to_reach(wave.start);
        let screen = |index| search.screen(&plan, index, exploring);
        let rounds: Vec<_> =
            if profile.compiled { wave.into_par_iter().map(screen).collect() } else { wave.map(screen).collect() };
        for (round, batches) in rounds {
            batches.iter().for_each(|batch| search.judge(&round, batch, exploring));
        }
        search.close_finished(next, &plan, cases);
    }
    let unreached = if profile.seeks_coverage { subject.unreached() } else { Vec::new() };
    // None may be a deliberate reset, so it only counts when nothing else can come back.
    if let Some(call) = search.empty_handed.take().filter(|_| !search.has_returned_a_state && unreached.is_empty()) {
        search.try_claim(&Claim::ReturnsAState, &Scenario { history: Vec::new(), ..call });
    }
    let stamp = search.found.witnesses.get(&Claim::KeepsUpdate).filter(|_| search.is_settled(&Claim::KeepsUpdate));
    let stamp = stamp.and_then(|witness| refute(search.examiner, &Claim::Deterministic, &witness.scenario));
    Findings { stamps_update: stamp.is_some(), unreached, ..search.found }
}

impl Search<'_> {
    fn must_stop(&mut self) -> bool {
        self.found.out_of_time |= self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        self.found.halted || self.found.out_of_time
    }

    fn has_code_to_reach(&self, rounds: usize) -> bool {
        self.examiner.profile().seeks_coverage
            && rounds < Plan::SWEEP * PERSISTENCE
            && !self.examiner.subject.unreached().is_empty()
    }

    fn close_finished(&mut self, rounds: usize, plan: &Plan<'_>, cases: usize) {
        if rounds < Plan::SWEEP.min(cases) {
            return;
        }
        let keep_exploring = cases >= DEFAULT_CASES && self.has_code_to_reach(rounds);
        for trial in &mut self.found.trials {
            // The None trials have one operand, so a sweep holds all the different cases there are.
            let has_enough = trial.tally.useful >= cases
                || trial.tally.attempted == 0
                || trial.is_about_none()
                || trial.claim == Claim::SurvivesCheckpoint
                || trial.claim.is_about_a_missing_state();
            let has_enough = has_enough && !(trial.watches_calls() && keep_exploring);
            trial.open &= !has_enough && rounds < plan.rounds() * PERSISTENCE;
        }
    }

    fn screen(&self, plan: &Plan<'_>, index: usize, exploring: bool) -> (Round, Vec<Batch>) {
        let (round, mut random) = plan.round(index, &self.corpus);
        let open = || self.found.trials.iter().enumerate().filter(|(_, trial)| trial.open);
        let tasks: Vec<_> =
            open().map(|(_, trial)| trial.task(self.examiner.profile(), &round, &mut random, exploring)).collect();
        let screened = self.examiner.subject.screen(&round, &tasks);
        let batches = open().zip(tasks).zip(screened).map(|(((trial, _), task), screened)| Batch {
            trial,
            cases: task.cases,
            screened,
        });
        let batches = batches.collect();
        (round, batches)
    }

    fn judge(&mut self, round: &Round, batch: &Batch, exploring: bool) {
        let Trial { claim, equation, .. } = &self.found.trials[batch.trial];
        let (claim, arity) = (claim.clone(), equation.arity());
        let scenario = |case: usize| round.scenario(batch.cases[case], arity);
        let mut examined = 0;
        for (case, &status) in batch.screened.statuses.iter().enumerate() {
            let trial = &mut self.found.trials[batch.trial];
            if !trial.open || self.found.halted {
                return;
            }
            // When the worker died, every case is a suspect and the culprit may be any of them.
            let limit = if round.wide || (trial.watches_calls() && round.index >= Plan::SWEEP / 4) {
                1
            } else {
                SUSPECTS_PER_ROUND
            };
            let is_known = status == Status::Reordered && self.found.witnesses.contains_key(&claim);
            if trial.count(status) && !is_known && (examined < limit || status == Status::Lost) && !self.must_stop() {
                examined += 1;
                self.examine_suspect(&claim, &scenario(case), status, batch.trial);
            }
        }
        let has_status = |wanted: &[Status]| batch.screened.statuses.iter().rposition(|status| wanted.contains(status));
        match claim {
            Claim::Deterministic => self.review_sample(round, batch, &scenario, exploring),
            _ if claim.law() == Some(Law::NoneSafety) && !round.wide => {
                let known = self.found.none_effects.get(&claim).copied();
                let case = has_status(&[Status::Differ]).filter(|_| known < Some(NoneEffect::Stored));
                let case = case.or(has_status(&[Status::Agree]).filter(|_| known.is_none()));
                let effect = case.and_then(|case| equation::none_effect(self.examiner, &claim, &scenario(case)));
                self.found.none_effects.extend(effect.max(known).map(|effect| (claim, effect)));
            }
            _ => {}
        }
    }

    fn examine_suspect(&mut self, claim: &Claim, scenario: &Scenario, status: Status, trial: usize) {
        if *claim == Claim::Deterministic {
            self.review_call(scenario);
            return;
        }
        // A second call may fail on a state that no single-call case had.
        let has_failed = !matches!(status, Status::Differ | Status::Reordered);
        if has_failed && !self.found.trials[trial].is_about_none() && *claim != Claim::FirstWriteHarmless {
            for (first, second) in scenario.updates.iter().zip(scenario.updates.iter().rev()) {
                let mut later = scenario.with_updates(vec![second.clone()]);
                later.history.push(first.clone());
                self.review_call(&later);
            }
        }
        if !self.found.halted {
            self.try_claim(claim, scenario);
        }
        self.found.trials[trial].open = self.found.witnesses.get(claim).is_none_or(|witness| witness.only.is_some());
    }

    /// Screening cannot see another process or a rule's conditions, so some clean cases get a close look too.
    fn review_sample(&mut self, round: &Round, batch: &Batch, scenario: &dyn Fn(usize) -> Scenario, exploring: bool) {
        let Screened { statuses, raised, novel, collected } = &batch.screened;
        for &case in raised.iter().filter(|_| exploring) {
            self.review_call(&scenario(case));
        }
        self.corpus.extend(novel.iter().filter(|_| !round.wide).map(|&case| scenario(case)));
        let mut sample = novel.clone();
        if exploring {
            let is_eventful =
                |case: &usize| !matches!(statuses[*case], Status::BothRaised | Status::Skipped | Status::Idle);
            let eventful: Vec<usize> = (0..statuses.len()).filter(is_eventful).collect();
            let position =
                if round.index.is_multiple_of(2) { eventful.len() / 3 } else { eventful.len().saturating_sub(1) };
            sample.extend(eventful.get(position).filter(|_| round.index < Plan::SWEEP));
        }
        for (position, scenario) in sample.into_iter().map(scenario).enumerate() {
            self.review_call(&scenario);
            if round.wide || scenario.updates.len() > 1 {
                continue;
            }
            if position == 0 && round.index % 4 == 2 {
                self.review_call(&scenario.with_updates(Vec::new()));
            }
            // On a large state the item is often there already, so the empty state is tried as well.
            let history =
                if (round.index + position).is_multiple_of(3) { Vec::new() } else { scenario.history.clone() };
            if round.index < Plan::SWEEP / 2 || !novel.is_empty() {
                self.try_claim(&Claim::DropsRepeatsAlike, &Scenario { history, ..scenario.clone() });
            }
        }
        let update = |case: usize| &round.updates[batch.cases[case][1]];
        let vocabulary = self.examiner.vocabulary;
        let suspects = collected
            .iter()
            .filter(|(case, state, result)| lost_items::is_suspicious(vocabulary, state, update(*case), result));
        for (case, ..) in suspects.take(SUSPECTS_PER_ROUND) {
            self.try_claim(&Claim::KeepsOtherItems, &scenario(*case));
        }
    }

    fn review_call(&mut self, scenario: &Scenario) {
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

    fn is_settled(&self, claim: &Claim) -> bool {
        self.found.witnesses.get(claim).is_some_and(|witness| witness.only.is_none())
    }

    fn try_claim(&mut self, claim: &Claim, scenario: &Scenario) {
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
