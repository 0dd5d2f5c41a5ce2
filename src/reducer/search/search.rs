//! The search for witnesses: rounds of cases are screened, and the suspects are handed to the inquiry.

use std::collections::HashMap;

use rayon::prelude::*;

use super::examiner::Examiner;
use super::inquiry::{Findings, Inquiry};
use super::trial::Trial;
use super::{Options, equation, lost_items};
use crate::model::reducer_report::NoneEffect;
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::reducer::generate::{Case, DEFAULT_CASES, Plan, Round, Start};
use crate::reducer::law::{Claim, Law};
use crate::reducer::subject::{Profile, Screened, Screening, Status, Subject};

/// The most rounds that are screened together. Fixed, so that results do not depend on the threads.
const WAVE: usize = 8;
/// How many times the usual effort goes into refused inputs or unreached lines.
const PERSISTENCE: usize = 3;
const SUSPECTS_PER_ROUND: usize = 3;
/// Only an input that was not guessed can show a crash, so one example is not enough.
const EXAMPLES_PER_EXCEPTION: usize = 16;

struct Search<'a> {
    inquiry: Inquiry<'a>,
    /// Scenarios that were the first to run some line.
    corpus: Vec<Scenario>,
    /// How often each kind of exception has been looked at.
    exceptions: HashMap<String, usize>,
}

/// The cases that one trial was given in one round, and what became of them.
struct Batch {
    trial: usize,
    cases: Vec<Case>,
    /// For each case, a hash of its operands.
    inputs: Vec<Option<u64>>,
    screened: Screened,
}

/// A round after its screening.
struct Screen {
    round: Round,
    states: Vec<Value>,
    batches: Vec<Batch>,
    /// The rules and the coverage are still being served, and not only the laws.
    exploring: bool,
}

/// With `only`, no other law is tried, and the search ends at that law's first witness.
pub(super) fn run(subject: &dyn Subject, options: &Options, only: Option<Law>) -> Findings {
    let profile = subject.profile();
    let vocabulary = profile.domain.vocabulary();
    let wanted = claims(profile).into_iter().filter(|claim| only.is_none() || claim.law() == only);
    let trials = wanted.flat_map(|claim| Trial::all_of(&claim, profile).collect::<Vec<_>>()).collect();
    let inquiry = Inquiry::new(Examiner::new(subject, &vocabulary), trials, options.cases.is_none());
    let mut search = Search { inquiry, corpus: Vec::new(), exceptions: HashMap::new() };

    let cases = options.cases.unwrap_or(DEFAULT_CASES);
    let plan = Plan::new(&profile.domain, options.seed, cases);
    let mut next = 0;
    while search.goes_on(only) {
        // A worker runs one round at a time, and after a hang there is no point in sending it more.
        let wave = next..next + if profile.compiled { (next / 2).clamp(1, WAVE) } else { 1 };
        let wave = if next < Plan::SWEEP { next..wave.end.min(Plan::SWEEP) } else { wave };
        next = wave.end;
        let exploring = wave.start < Plan::SWEEP || search.has_code_to_reach(wave.start);
        let screen = |index| search.screen(&plan, index, exploring);
        let screens =
            if wave.len() > 1 { wave.into_par_iter().map(screen).collect() } else { vec![screen(wave.start)] };
        for screen in &screens {
            screen.batches.iter().for_each(|batch| search.judge(screen, batch));
        }
        search.close_finished(next, &plan, cases);
    }
    search.inquiry.conclude()
}

/// The claims that are screened from the start.
fn claims(profile: &Profile) -> Vec<Claim> {
    let mut claims = vec![Claim::Deterministic, Claim::Associative, Claim::Commutative, Claim::Idempotent];
    claims.extend(profile.none_fits_state.then_some(Claim::TakesNoneState));
    claims.extend(profile.none_fits_update.then_some(Claim::TakesNoneUpdate));
    if profile.has_undefined {
        claims.extend([Claim::TakesUndefinedState, Claim::TakesUndefinedUpdate]);
    }
    claims.extend((profile.domain.start == Start::Unset).then_some(Claim::FirstWriteHarmless));
    claims.extend(profile.invariants.iter().cloned().map(Claim::Invariant));
    claims
}

impl Search<'_> {
    fn goes_on(&mut self, only: Option<Law>) -> bool {
        let inquiry = &mut self.inquiry;
        // None-safety's result tells of both sides, so one witness does not end its search.
        let is_answered = only
            .is_some_and(|law| law != Law::NoneSafety && law.claims().iter().any(|claim| inquiry.is_settled(claim)));
        !is_answered && inquiry.found.trials.iter().any(|trial| trial.open) && !inquiry.must_stop()
    }

    fn has_code_to_reach(&self, rounds: usize) -> bool {
        let subject = self.inquiry.examiner.subject;
        subject.profile().seeks_coverage && rounds < Plan::SWEEP * PERSISTENCE && !subject.unreached().is_empty()
    }

    fn close_finished(&mut self, rounds: usize, plan: &Plan<'_>, cases: usize) {
        if rounds < Plan::SWEEP.min(cases) {
            return;
        }
        let keep_exploring = cases >= DEFAULT_CASES && self.has_code_to_reach(rounds);
        for trial in &mut self.inquiry.found.trials {
            let is_done = trial.has_enough(cases) && !(trial.watches_calls() && keep_exploring);
            trial.open &= !is_done && rounds < plan.rounds() * PERSISTENCE;
        }
    }

    fn screen(&self, plan: &Plan<'_>, index: usize, exploring: bool) -> Screen {
        let subject = self.inquiry.examiner.subject;
        let (round, mut random) = plan.round(index, if exploring { &self.corpus } else { &[] });
        let cases = round.cases(&mut random, 0);
        let open = || self.inquiry.found.trials.iter().enumerate().filter(|(_, trial)| trial.open);
        let tasks: Vec<_> =
            open().map(|(_, it)| it.task(subject.profile(), &round, &cases, &mut random, exploring)).collect();
        let Screening { states, tasks: results } = subject.screen(&round, &tasks);
        let identity = round.identities(&states);
        let batches = open().zip(tasks).zip(results).map(|(((trial, _), task), screened)| {
            let arity = task.equation.arity();
            let inputs = task.cases.iter().map(|case| identity(&case[..=arity])).collect();
            Batch { trial, cases: task.cases, inputs, screened }
        });
        let batches = batches.collect();
        Screen { round, states, batches, exploring }
    }

    fn judge(&mut self, screen: &Screen, batch: &Batch) {
        let (round, trial) = (&screen.round, &self.inquiry.found.trials[batch.trial]);
        let (claim, arity) = (trial.claim.clone(), trial.equation.arity());
        let is_sparing = round.wide || (trial.watches_calls() && round.index >= Plan::SWEEP / 4);
        let mut suspects_left = if is_sparing { 1 } else { SUSPECTS_PER_ROUND };
        let scenario = |case: usize| round.scenario(batch.cases[case], arity);
        for (case, (&status, &input)) in batch.screened.statuses.iter().zip(&batch.inputs).enumerate() {
            let found = &mut self.inquiry.found;
            if !found.trials[batch.trial].open || found.halted {
                return;
            }
            // When the worker died, every case is a suspect and the culprit may be any of them.
            if !found.trials[batch.trial].is_vacuous(round, batch.cases[case])
                && found.trials[batch.trial].count(status, input)
                && (suspects_left > 0 || status == Status::Lost)
                && !(status == Status::Reordered && found.witnesses.contains_key(&claim))
                && !self.inquiry.must_stop()
            {
                suspects_left = suspects_left.saturating_sub(1);
                self.examine_suspect(&claim, &scenario(case), status, batch.trial);
            }
        }
        if claim == Claim::Deterministic {
            self.review_sample(screen, batch, &scenario);
            self.look_for_lost_items(screen, batch, &scenario);
        } else if claim.law() == Some(Law::NoneSafety) && !round.wide {
            self.note_none_effect(claim, batch, &scenario);
        }
    }

    fn examine_suspect(&mut self, claim: &Claim, scenario: &Scenario, status: Status, trial: usize) {
        let inquiry = &mut self.inquiry;
        if *claim == Claim::Deterministic {
            return inquiry.review_call(scenario);
        }
        // A second call may fail on a state that no single-call case had.
        let has_failed = !matches!(status, Status::Differ | Status::Reordered);
        if has_failed && !inquiry.found.trials[trial].is_about_none() && *claim != Claim::FirstWriteHarmless {
            for (first, second) in scenario.updates.iter().zip(scenario.updates.iter().rev()) {
                let mut later = scenario.with_updates(vec![second.clone()]);
                later.history.push(first.clone());
                inquiry.review_call(&later);
            }
        }
        inquiry.try_claim(claim, scenario);
        inquiry.found.trials[trial].open = !inquiry.is_settled(claim);
    }

    fn note_none_effect(&mut self, claim: Claim, batch: &Batch, scenario: &dyn Fn(usize) -> Scenario) {
        let Inquiry { examiner, found, .. } = &mut self.inquiry;
        let last_with = |wanted| batch.screened.statuses.iter().rposition(|status| *status == wanted);
        let known = found.none_effects.get(&claim).copied();
        let case = last_with(Status::Differ).filter(|_| known < Some(NoneEffect::Stored));
        let case = case.or(last_with(Status::Agree).filter(|_| known.is_none()));
        let effect = case.and_then(|case| equation::none_effect(*examiner, &claim, &scenario(case)));
        found.none_effects.extend(effect.max(known).map(|effect| (claim, effect)));
    }

    /// Screening cannot see another process or a rule's conditions, so some clean cases get a close look too.
    fn review_sample(&mut self, screen: &Screen, batch: &Batch, scenario: &dyn Fn(usize) -> Scenario) {
        let (round, Screened { statuses, raised, novel, .. }) = (&screen.round, &batch.screened);
        for (case, kind) in raised {
            let examples = self.exceptions.entry(kind.clone()).or_default();
            if *examples < EXAMPLES_PER_EXCEPTION {
                *examples += 1;
                self.inquiry.review_call(&scenario(*case));
            }
        }
        self.corpus.extend(novel.iter().filter(|_| !round.wide).map(|&case| scenario(case)));
        let mut sample = novel.clone();
        if screen.exploring && round.index < Plan::SWEEP {
            let is_eventful =
                |case: &usize| !matches!(statuses[*case], Status::BothRaised | Status::Skipped | Status::Idle);
            let eventful: Vec<usize> = (0..statuses.len()).filter(is_eventful).collect();
            sample.extend(if round.index.is_multiple_of(2) {
                eventful.get(eventful.len() / 3)
            } else {
                eventful.last()
            });
        }
        for (position, scenario) in sample.into_iter().map(scenario).enumerate() {
            self.inquiry.review_call(&scenario);
            if round.wide || scenario.updates.len() > 1 {
                continue;
            }
            if position == 0 && round.index % 4 == 2 {
                self.inquiry.review_call(&scenario.with_updates(Vec::new()));
            }
            // On a large state the item is often there already, so the empty state is tried as well.
            let history =
                if (round.index + position).is_multiple_of(3) { Vec::new() } else { scenario.history.clone() };
            if round.index < Plan::SWEEP / 2 || !novel.is_empty() {
                self.inquiry.try_claim(&Claim::DropsRepeatsAlike, &Scenario { history, ..scenario });
            }
        }
    }

    fn look_for_lost_items(&mut self, screen: &Screen, batch: &Batch, scenario: &dyn Fn(usize) -> Scenario) {
        let vocabulary = self.inquiry.examiner.vocabulary;
        let suspects = batch.screened.collected.iter().filter(|(case, result)| {
            let [state, update, ..] = batch.cases[*case];
            let is_suspicious =
                |state| lost_items::is_suspicious(vocabulary, state, &screen.round.updates[update], result);
            screen.states.get(state).is_some_and(is_suspicious)
        });
        for (case, _) in suspects.take(SUSPECTS_PER_ROUND) {
            self.inquiry.try_claim(&Claim::KeepsOtherItems, &scenario(*case));
        }
    }
}
