//! One equation on its way through the rounds, and the count of what became of its cases.

use foldhash::HashSet;

use crate::model::law::{Claim, Law};
use crate::reducer::generate::{Case, Random, Round};
use crate::reducer::law::Equation;
use crate::reducer::subject::{Assignment, CaseStatus, Profile};

/// A law is undecided when fewer than one case in this many could test it.
const MIN_USEFUL_SHARE: usize = 25;
/// A small type has few inputs, which shows when several rounds bring no new one.
const MIN_REPEATS_OF_A_SMALL_TYPE: usize = 400;
/// Serialising is slow, and a type that a checkpoint changes shows in most cases.
const CHECKPOINT_STRIDE: usize = 3;
/// A lost item needs the right state and the right update to meet.
const COLLECTED_PER_ROUND: usize = 64;

pub(super) struct Progress {
    pub claim: Claim,
    pub equation: Equation,
    pub tally: Tally,
    /// Whether more cases could still change the answer.
    pub is_open: bool,
    /// Only a raise on the left refutes the claim.
    is_one_sided: bool,
    /// The hashes of the inputs that tested the claim.
    seen: HashSet<u64>,
    repeats_in_a_row: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    /// Cases that were put to the reducer.
    pub attempted: usize,
    /// Those that tested the claim.
    pub useful: usize,
    /// Useful cases, counting each input once. Those of wide rounds, whose states are too large to compare, are left out.
    pub distinct: usize,
    /// Useful cases in which the update made no difference.
    pub idle: usize,
}

impl Tally {
    pub fn is_hollow(&self) -> bool {
        self.useful == 0 || self.useful * MIN_USEFUL_SHARE < self.attempted
    }

    pub fn is_idle(&self) -> bool {
        self.idle == self.useful
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |a, b| Self {
            attempted: a.attempted + b.attempted,
            useful: a.useful + b.useful,
            distinct: a.distinct + b.distinct,
            idle: a.idle + b.idle,
        })
    }
}

impl Progress {
    pub fn all_of(claim: &Claim, profile: &Profile) -> impl Iterator<Item = Progress> {
        let equations = claim.equations(profile.batch, &profile.invariants).into_iter();
        equations.map(|equation| Progress {
            claim: claim.clone(),
            equation,
            tally: Tally::default(),
            is_open: true,
            is_one_sided: claim.law() == Some(Law::NoneSafety) || matches!(claim, Claim::Invariant(_)),
            seen: HashSet::default(),
            repeats_in_a_row: 0,
        })
    }

    /// Whether it makes single calls, which serve for purity and for crashes.
    pub fn watches_calls(&self) -> bool {
        self.claim == Claim::Deterministic
    }

    pub fn is_about_none(&self) -> bool {
        self.claim.law() == Some(Law::NoneSafety)
    }

    /// Whether it needs no more rounds, once a sweep is over.
    pub fn has_enough(&self, cases: usize) -> bool {
        let Tally { attempted, distinct, .. } = self.tally;
        let is_exhausted = self.repeats_in_a_row >= (cases / 5).max(MIN_REPEATS_OF_A_SMALL_TYPE);
        // These have one operand or are slow, so a sweep holds all the cases that they get.
        let is_minor =
            self.is_about_none() || self.claim.is_about_a_missing_state() || self.claim == Claim::SurvivesCheckpoint;
        distinct >= cases || is_exhausted || is_minor || attempted == 0
    }

    /// Most assignments take the `shared` cases, so that they can share calls. While `exploring`, one also gathers
    /// what the rules and the coverage need.
    pub fn assignment(
        &self,
        profile: &Profile,
        round: &Round,
        shared: &[Case],
        random: &mut Random,
        exploring: bool,
    ) -> Assignment<'_> {
        let watch = self.watches_calls();
        let collects = watch && exploring && round.distinct && self.equation.arity() == 1;
        let cases = match &self.claim {
            _ if collects => round.cases(random, COLLECTED_PER_ROUND),
            // `None` stands in for an empty state, so that is what it is compared with.
            claim if claim.is_about_a_missing_state() => round.updates_alone(),
            _ if self.equation.arity() == 0 => round.states_alone(),
            Claim::Associative if !profile.batch => {
                let is_state: Vec<bool> =
                    round.updates.iter().map(|it| profile.domain.states.shape.admits(it)).collect();
                shared.iter().filter(|case| is_state[case[1]]).copied().collect()
            }
            Claim::SurvivesCheckpoint => shared.iter().step_by(CHECKPOINT_STRIDE).copied().collect(),
            _ => shared.into(),
        };
        Assignment {
            equation: &self.equation,
            cases,
            watch,
            trace: exploring && (watch || self.is_about_none()),
            // There is room for the variations on cases that reached new code, which come last.
            collect: if collects { 2 * COLLECTED_PER_ROUND } else { 0 },
        }
    }

    /// Whether both sides are spelt the same in this case, although the round has others where they are not.
    pub fn is_vacuous(&self, round: &Round, case: Case) -> bool {
        matches!(self.claim, Claim::Commutative) && case[1] == case[2] && round.updates.len() > 1
    }

    pub fn count(&mut self, status: CaseStatus, input: Option<u64>) {
        let is_useful = match status {
            CaseStatus::Agree | CaseStatus::Idle | CaseStatus::Differ | CaseStatus::Reordered => true,
            CaseStatus::Suspect => self.watches_calls(),
            _ => false,
        };
        self.tally.attempted += 1;
        self.tally.idle += usize::from(status == CaseStatus::Idle);
        if is_useful {
            self.tally.useful += 1;
            self.seen.extend(input);
            let is_new = self.seen.len() > self.tally.distinct;
            self.repeats_in_a_row = if is_new { 0 } else { self.repeats_in_a_row + 1 };
            self.tally.distinct = self.seen.len();
        }
    }

    /// Whether a case that ended so deserves a close look.
    pub fn suspects(&self, status: CaseStatus) -> bool {
        match status {
            CaseStatus::Lost | CaseStatus::Suspect | CaseStatus::LeftRaised => true,
            CaseStatus::Differ | CaseStatus::Reordered | CaseStatus::RightRaised => !self.is_one_sided,
            CaseStatus::Agree | CaseStatus::Idle | CaseStatus::BothRaised | CaseStatus::Skipped => false,
        }
    }
}
