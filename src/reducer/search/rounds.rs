//! The rounds of a search: cases are screened in bulk, and the suspects are handed on to be confirmed.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use rayon::prelude::*;
use smol_str::SmolStr;

use super::confirm::{Confirmer, Found};
use super::options::Options;
use super::progress::Progress;
use super::reach::reach;
use crate::model::law::{Claim, Law};
use crate::model::reducer_report::NoneEffect;
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::reducer::generate::{Case, DEFAULT_CASES, Domain, Plan, Round, Start};
use crate::reducer::probe::{Prober, equation};
use crate::reducer::rules::{self, Tried};
use crate::reducer::subject::{CaseStatus, Profile, Screened, Screening, Subject};

/// The most rounds that are screened together. Fixed, so that results do not depend on the threads.
const WAVE: usize = 8;
/// How many times the usual effort goes into refused inputs or unreached lines.
const PERSISTENCE: usize = 3;
const SUSPECTS_PER_ROUND: usize = 3;
/// Only an input that was not guessed can show a crash, so one example is not enough.
const EXAMPLES_PER_EXCEPTION: usize = 16;
/// Most faults of a single call have shown by then, so later rounds get one close look each.
const THOROUGH_ROUNDS: usize = Plan::NARROW / 4;
/// The rules' own tests cost many calls, so after this they only follow new lines.
const ROUNDS_WITH_RULE_TESTS: usize = Plan::NARROW / 2;
/// One round in this many also tries the call whose two arguments are one object.
const ALIASED_EVERY: usize = 4;
/// On a large state an item is often there already, so one sample in this many starts from the empty state.
const EMPTY_STATE_EVERY: usize = 3;
/// When only the laws are wanted, of a reducer for which a full check takes seconds.
const CASES_FOR_LAWS: usize = 200;
/// Then this many of the sweep's last rounds are compared with another process.
const ROUNDS_WITH_THE_TWIN: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    Faults,
    Laws,
}

struct Search<'a> {
    aim: Aim,
    confirmer: Confirmer<'a>,
    /// Scenarios that were the first to run some line.
    corpus: Vec<Scenario>,
    /// How often each kind of exception has been looked at.
    exceptions: HashMap<String, usize>,
}

/// A round after its screening.
struct ScreenedRound {
    round: Round,
    states: Vec<Value>,
    batches: Vec<Batch>,
    /// The rules and the coverage are still being served, and not only the laws.
    exploring: bool,
}

/// The cases that one equation was given in one round, and what became of them.
struct Batch {
    /// The index of its [`Progress`].
    equation: usize,
    arity: usize,
    cases: Vec<Case>,
    /// For each case, a hash of its operands.
    inputs: Vec<Option<u64>>,
    screened: Screened,
}

impl Batch {
    fn scenario(&self, round: &Round, case: usize) -> Scenario {
        round.scenario(self.cases[case], self.arity)
    }
}

pub(super) fn search(subject: &dyn Subject, options: &Options, aim: Aim) -> Found {
    let profile = subject.profile();
    let vocabulary = profile.domain.vocabulary();
    let progress = claims(profile).iter().flat_map(|claim| Progress::all_of(claim, profile)).collect();
    let confirmer = Confirmer::new(Prober::new(subject, &vocabulary), progress, options.cases.is_none());
    let mut search = Search { aim, confirmer, corpus: Vec::new(), exceptions: HashMap::new() };

    let cases = options.cases.unwrap_or(if aim == Aim::Laws { CASES_FOR_LAWS } else { DEFAULT_CASES });
    let mut plan = Plan::new(&profile.domain, options.seed, cases);
    search.confirmer.found.undrawn = words_to_draw(profile);
    let mut done = 0;
    while search.confirmer.found.progress.iter().any(|it| it.is_open) && !search.confirmer.must_stop() {
        if done == Plan::NARROW {
            plan.reach = reach(search.confirmer.prober, &plan);
            search.confirmer.found.reach = plan.reach;
        }
        // Meanwhile the twin imports the library.
        search.confirmer.prober.spares_the_twin =
            aim == Aim::Laws && done + ROUNDS_WITH_THE_TWIN < Plan::SWEEP.min(cases);
        let wave = next_wave(profile, done);
        done = wave.end;
        for screened in search.screen_wave(&plan, wave) {
            for batch in &screened.batches {
                search.follow_up(&screened, batch);
            }
            search.finish_round(&plan, &screened.round);
        }
        search.close_finished(done, &plan, cases);
    }
    let mut confirmer = search.confirmer;
    confirmer.found.out_of_time = confirmer.must_stop() && !confirmer.found.halted;
    confirmer.conclude()
}

/// The claims that are screened from the start.
fn claims(profile: &Profile) -> Vec<Claim> {
    let mut claims = vec![Claim::Deterministic, Claim::Associative, Claim::Commutative, Claim::Idempotent];
    if profile.none_fits_state {
        claims.push(Claim::TakesNoneState);
    }
    if profile.none_fits_update {
        claims.push(Claim::TakesNoneUpdate);
    }
    if profile.has_undefined() {
        claims.extend([Claim::TakesUndefinedState, Claim::TakesUndefinedUpdate]);
    }
    if profile.domain.start == Start::Unset {
        claims.push(Claim::FirstWriteHarmless);
    }
    claims.extend(profile.invariants.iter().cloned().map(Claim::Invariant));
    claims
}

/// The rounds to screen together after the first `done`. Waves start small, since most witnesses come early.
fn next_wave(profile: &Profile, done: usize) -> Range<usize> {
    // A worker runs one round at a time, and after a hang there is no point in sending it more.
    // What a user's generator draws is numbered as it comes, so its rounds take turns too.
    let Domain { states, updates, .. } = &profile.domain;
    let is_parallel = profile.is_compiled() && states.source.is_none() && updates.source.is_none();
    let end = done + if is_parallel { (done / 2).clamp(1, WAVE) } else { 1 };
    done..[Plan::NARROW, Plan::SWEEP].into_iter().find(|&stage| stage > done).map_or(end, |stage| end.min(stage))
}

/// Other languages show what was missed by the lines that never ran.
fn words_to_draw(profile: &Profile) -> BTreeSet<SmolStr> {
    let mut words: BTreeSet<SmolStr> = profile.variants.iter().cloned().collect();
    if profile.is_compiled() {
        profile.domain.updates.shape.add_words(&mut words);
    }
    words
}

impl Search<'_> {
    fn has_code_to_reach(&self, rounds: usize) -> bool {
        let subject = self.confirmer.prober.subject;
        subject.profile().seeks_coverage && rounds < Plan::SWEEP * PERSISTENCE && !subject.unreached().is_empty()
    }

    fn finish_round(&mut self, plan: &Plan<'_>, round: &Round) {
        let undrawn = &mut self.confirmer.found.undrawn;
        if !undrawn.is_empty() {
            for word in round.words() {
                undrawn.remove(word);
            }
        }
        let wants_a_batch = self.confirmer.prober.profile().batch && !round.wide && round.index < Plan::SWEEP;
        if wants_a_batch && let Some(batch) = plan.long_batch(round) {
            self.confirmer.try_claim(&Claim::Associative, &batch);
        }
    }

    fn close_finished(&mut self, rounds: usize, plan: &Plan<'_>, cases: usize) {
        if rounds < Plan::SWEEP.min(cases) {
            return;
        }
        let keep_exploring =
            (cases >= DEFAULT_CASES && self.has_code_to_reach(rounds)) || !self.confirmer.found.undrawn.is_empty();
        for progress in &mut self.confirmer.found.progress {
            let is_done = progress.has_enough(cases) && !(progress.watches_calls() && keep_exploring);
            if is_done || rounds >= plan.rounds() * PERSISTENCE {
                progress.is_open = false;
            }
        }
    }

    fn screen_wave(&self, plan: &Plan<'_>, wave: Range<usize>) -> Vec<ScreenedRound> {
        let exploring = wave.start < Plan::SWEEP || self.has_code_to_reach(wave.start);
        let screen = |index| self.screen(plan, index, exploring);
        if wave.len() > 1 { wave.into_par_iter().map(screen).collect() } else { wave.map(screen).collect() }
    }

    fn screen(&self, plan: &Plan<'_>, index: usize, exploring: bool) -> ScreenedRound {
        let subject = self.confirmer.prober.subject;
        let (round, mut random) = plan.round(index, if exploring { &self.corpus } else { &[] });
        let shared = round.cases(&mut random, 0);
        let (mut open, mut assignments) = (Vec::new(), Vec::new());
        for (equation, progress) in self.confirmer.found.progress.iter().enumerate().filter(|(_, it)| it.is_open) {
            open.push(equation);
            assignments.push(progress.assignment(subject.profile(), &round, &shared, &mut random, exploring));
        }
        let Screening { states, assignments: results } =
            subject.screen(&round, &assignments, self.confirmer.seconds_left());
        let identity = round.identities(&states);
        let batches = open.into_iter().zip(assignments).zip(results).map(|((equation, assignment), screened)| {
            let arity = assignment.equation.arity();
            let inputs = assignment.cases.iter().map(|case| identity(&case[..=arity])).collect();
            Batch { equation, arity, cases: assignment.cases, inputs, screened }
        });
        let batches = batches.collect();
        ScreenedRound { round, states, batches, exploring }
    }

    /// Counts the cases of `batch`, and takes a close look at some.
    fn follow_up(&mut self, screened: &ScreenedRound, batch: &Batch) {
        let (round, progress) = (&screened.round, &self.confirmer.found.progress[batch.equation]);
        let claim = progress.claim.clone();
        let is_sparing = round.wide || (progress.watches_calls() && round.index >= THOROUGH_ROUNDS);
        let mut looks_left = if is_sparing { 1 } else { SUSPECTS_PER_ROUND };
        for (case, (&status, &input)) in batch.screened.statuses.iter().zip(&batch.inputs).enumerate() {
            let found = &mut self.confirmer.found;
            let progress = &mut found.progress[batch.equation];
            if !progress.is_open || found.halted {
                return;
            }
            if progress.is_vacuous(round, batch.cases[case]) {
                continue;
            }
            progress.count(status, input);
            // When the worker died, every case is a suspect and the culprit may be any of them.
            let deserves_a_look = progress.suspects(status) && (looks_left > 0 || status == CaseStatus::Lost);
            let is_old_news = status == CaseStatus::Reordered && found.refutes(&claim);
            if deserves_a_look && !is_old_news && !self.confirmer.must_stop() {
                looks_left = looks_left.saturating_sub(1);
                self.examine_suspect(&claim, &batch.scenario(round, case), status, batch.equation);
            }
        }
        if claim == Claim::Deterministic {
            self.review_exceptions(round, batch);
            self.review_sample(screened, batch);
            if self.aim == Aim::Faults {
                self.test_suspects_of_rules(screened, batch);
            }
        } else if claim.law() == Some(Law::NoneSafety) && !round.wide {
            self.note_none_effect(claim, round, batch);
        }
    }

    fn examine_suspect(&mut self, claim: &Claim, scenario: &Scenario, status: CaseStatus, equation: usize) {
        let confirmer = &mut self.confirmer;
        if *claim == Claim::Deterministic {
            return confirmer.review_call(scenario);
        }
        // A second call may fail on a state that no single-call case had.
        let has_failed = !matches!(status, CaseStatus::Differ | CaseStatus::Reordered);
        if has_failed && !confirmer.found.progress[equation].is_about_none() && *claim != Claim::FirstWriteHarmless {
            for (first, second) in scenario.updates.iter().zip(scenario.updates.iter().rev()) {
                let mut later = scenario.with_updates(vec![second.clone()]);
                later.history.push(first.clone());
                confirmer.review_call(&later);
            }
        }
        confirmer.try_claim(claim, scenario);
        confirmer.found.progress[equation].is_open = !confirmer.found.is_settled(claim);
    }

    /// Keeps the gravest thing that `None` is seen to do short of raising.
    fn note_none_effect(&mut self, claim: Claim, round: &Round, batch: &Batch) {
        let Confirmer { prober, found, .. } = &mut self.confirmer;
        let last_with = |wanted| batch.screened.statuses.iter().rposition(|status| *status == wanted);
        let known = found.none_effects.get(&claim).copied();
        let case = match known {
            None => last_with(CaseStatus::Differ).or(last_with(CaseStatus::Agree)),
            Some(effect) if effect < NoneEffect::Stored => last_with(CaseStatus::Differ),
            Some(_) => None,
        };
        let effect = case.and_then(|case| equation::none_effect(*prober, &claim, &batch.scenario(round, case)));
        if let Some(gravest) = effect.max(known) {
            found.none_effects.insert(claim, gravest);
        }
    }

    fn review_exceptions(&mut self, round: &Round, batch: &Batch) {
        for (case, kind) in &batch.screened.raised {
            let examples = self.exceptions.entry(kind.clone()).or_default();
            if *examples < EXAMPLES_PER_EXCEPTION {
                *examples += 1;
                self.confirmer.review_call(&batch.scenario(round, *case));
            }
        }
    }

    /// Screening cannot see another process or a rule's conditions, so some clean cases get a close look too.
    fn review_sample(&mut self, screened: &ScreenedRound, batch: &Batch) {
        let (round, novel) = (&screened.round, &batch.screened.novel);
        if !round.wide {
            self.corpus.extend(novel.iter().map(|&case| batch.scenario(round, case)));
        }
        let is_sampled = screened.exploring && round.index < Plan::SWEEP;
        let ordinary = if is_sampled { eventful_case(round, &batch.screened) } else { None };
        for (position, case) in novel.iter().copied().chain(ordinary).enumerate() {
            let mut scenario = batch.scenario(round, case);
            self.confirmer.review_call(&scenario);
            if round.wide || scenario.updates.len() > 1 || self.aim == Aim::Laws {
                continue;
            }
            if position == 0 && round.index % ALIASED_EVERY == ALIASED_EVERY / 2 {
                self.confirmer.review_call(&scenario.with_updates(Vec::new()));
            }
            if round.index >= ROUNDS_WITH_RULE_TESTS && novel.is_empty() {
                continue;
            }
            if (round.index + position).is_multiple_of(EMPTY_STATE_EVERY) {
                scenario.history.clear();
            }
            for (claim, ..) in rules::tests().filter(|(.., tried)| matches!(tried, Tried::OnSamples)) {
                self.confirmer.try_claim(claim, &scenario);
            }
        }
    }

    fn test_suspects_of_rules(&mut self, screened: &ScreenedRound, batch: &Batch) {
        let vocabulary = self.confirmer.prober.vocabulary;
        for (claim, _, tried) in rules::tests() {
            let Tried::OnSuspects(is_suspicious) = tried else { continue };
            let suspects = batch.screened.collected.iter().filter(|(case, result)| {
                let [state, update, ..] = batch.cases[*case];
                let (state, update) = (screened.states.get(state), &screened.round.updates[update]);
                state.is_some_and(|state| is_suspicious(vocabulary, state, update, result))
            });
            for (case, _) in suspects.take(SUSPECTS_PER_ROUND) {
                self.confirmer.try_claim(claim, &batch.scenario(&screened.round, *case));
            }
        }
    }
}

/// A case in which the update did something. Cases grow within a round, so rounds take a small and a large one in turn.
fn eventful_case(round: &Round, screened: &Screened) -> Option<usize> {
    let is_eventful = |case: &usize| {
        !matches!(screened.statuses[*case], CaseStatus::BothRaised | CaseStatus::Skipped | CaseStatus::Idle)
    };
    let eventful: Vec<usize> = (0..screened.statuses.len()).filter(is_eventful).collect();
    if round.index.is_multiple_of(2) { eventful.get(eventful.len() / 3) } else { eventful.last() }.copied()
}
