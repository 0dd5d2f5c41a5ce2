//! Turns what the search found into verdicts and findings, one finding for each root cause.

use strum::VariantArray;

use super::confirm::{Found, TIME_ALLOWED};
use super::options::Options;
use super::progress::Tally;
use crate::model::finding::{Basis, Evidence, Finding};
use crate::model::law::{Claim, Law};
use crate::model::outcome::FailureKind;
use crate::model::phrases::{listed, thousands};
use crate::model::reducer_report::{FieldUse, LawResult, NoneEffect, NoneSides, Origin, ReducerReport, Verdict};
use crate::model::report::Report;
use crate::model::rule::Rule;
use crate::model::shape::Shape;
use crate::model::witness::{Mildness, Witness};
use crate::reducer::generate::{MODEST, Reach};
use crate::reducer::rules::{self, Context};
use crate::reducer::subject::{Profile, Subject};

/// Why a law could not be decided.
enum Obstacle {
    /// Something that the reducer does wrong.
    Fault(String),
    /// Inputs that do not suit it.
    Inputs(String),
    Other {
        reason: String,
        remedy: String,
    },
}

/// What the search found, less the witnesses that only follow from another fault.
struct Results<'a> {
    found: Found,
    profile: &'a Profile,
    /// The claims that varying results leave open.
    unrepeatable: Vec<Claim>,
    required: &'a [Law],
}

pub(super) fn judge(mut found: Found, subject: &dyn Subject, mut about: ReducerReport, options: &Options) -> Report {
    let profile = subject.profile();
    // The built-ins stand for Python's reducers, and are shown as those would be.
    if about.origin != Origin::Builtin {
        for witness in &mut found.witnesses {
            witness.rust = subject.texts(witness);
        }
    }
    found.witnesses.sort_by(|a, b| (&a.claim, &a.at).cmp(&(&b.claim, &b.at)));
    let unrepeatable = drop_consequences(&mut found);
    let results = Results { found, profile, unrepeatable, required: &options.required };
    results.describe(&mut about);

    let mut report = Report::new(options.seed);
    report.findings = results.found.witnesses.iter().filter_map(|it| finding(it, &about, profile, options)).collect();
    report.reducers.push(about);
    report.index_findings();
    report
}

/// Removes witnesses that only follow from another fault. Returns the claims that varying results leave open.
fn drop_consequences(found: &mut Found) -> Vec<Claim> {
    let varies = found.is_settled(&Claim::Deterministic);
    if found.is_settled(&Claim::KeepsUpdate) {
        // When both arguments are one object, changing the update changes the state.
        found.witnesses.retain(|it| it.claim != Claim::KeepsState || !it.scenario.updates.is_empty());
    }
    if found.refutes(&Claim::ReturnsAState) {
        found.witnesses.retain(|it| it.claim == Claim::ReturnsAState || it.claim.law() == Some(Law::Purity));
    }
    if found.is_settled(&Claim::DropsRepeatsAlike) {
        found.witnesses.retain(|it| it.claim != Claim::Rule(Rule::DuplicateKey));
    }
    if !varies {
        return Vec::new();
    }
    let follows = |witness: &mut Witness| match witness.claim {
        Claim::NoSideEffect => witness.only == Some(Mildness::OutsideVariable),
        // A random value stamped onto the update is one fault, and the mutation is its plainer half.
        Claim::Deterministic => found.stamps_update,
        Claim::Associative
        | Claim::Commutative
        | Claim::Idempotent
        | Claim::SurvivesCheckpoint
        | Claim::FirstWriteHarmless
        | Claim::KeepsOtherItems
        | Claim::DropsRepeatsAlike
        | Claim::Rule(_) => true,
        _ => false,
    };
    found.witnesses.extract_if(.., follows).map(|witness| witness.claim).collect()
}

fn finding(witness: &Witness, about: &ReducerReport, profile: &Profile, options: &Options) -> Option<Finding> {
    let is_required = |law: Law| options.required.contains(&law) && about.laws[&law].witness.as_ref() == Some(witness);
    let context = Context { is_batch: profile.batch, is_required: witness.claim.law().is_some_and(is_required) };
    let (page, complaint) = rules::broken_by(witness, context)?;
    let location = witness.at.as_ref().unwrap_or(&about.location);
    Some(Finding {
        causes: cause(witness).into_iter().collect(),
        witness: Evidence::Calls(Box::new(witness.clone())),
        evidence: Some(Basis::Run),
        language: Some(profile.language),
        target: about.target.clone(),
        fields: about.fields.iter().map(FieldUse::qualified_name).collect(),
        ..Finding::new(page, &about.name, location, format!("`{}` {complaint}", about.name))
    })
}

/// What tells this fault from others of its rule, whatever the seed. For one that has a line, that line's code does.
fn cause(witness: &Witness) -> Option<String> {
    match &witness.claim {
        _ if witness.at.is_some() => None,
        Claim::Invariant(name) => Some(name.clone()),
        Claim::NoSideEffect => witness.variable.clone(),
        Claim::NoCrash => witness.sides[0].outcome.failure().map(|failure| failure.class.clone()),
        claim => claim.law().map(|law| law.to_string()),
    }
}

impl Results<'_> {
    fn describe(&self, about: &mut ReducerReport) {
        let Self { found, profile, .. } = self;
        about.laws = Law::VARIANTS.iter().map(|&law| (law, self.law_result(law))).collect();
        about.batch = profile.batch;
        if !profile.is_compiled() {
            let updates = &profile.domain.updates.shape;
            about.state_type = profile.domain.states.shape.to_string();
            about.update_type = updates.to_string();
            about.guessed = updates.any(|shape| matches!(shape, Shape::Any | Shape::Guess(_)));
        }
        if !found.halted {
            about.unreached = found.unreached.clone();
        }
        let is_shown_nowhere = |it: &&Witness| it.only == Some(Mildness::Edge) && it.claim.law().is_none();
        about.edges = found.witnesses.iter().filter(is_shown_nowhere).cloned().collect();
        about.notes.extend(profile.notes.iter().cloned());
        if found.reach == Reach::Modest {
            about.notes.push(format!(
                "Its work grows with its numbers, so hardly any over {} was tried.",
                thousands(MODEST as usize)
            ));
        }
        if found.fragile_state && !profile.has_serialiser && !profile.is_compiled() {
            about.notes.push("breaks-after-checkpoint was not tested, because LangGraph is not installed.".into());
        }
    }

    fn tally(&self, law: Law) -> Tally {
        self.found.progress.iter().filter(|it| law.claims().contains(&it.claim)).map(|it| it.tally).sum()
    }

    fn law_result(&self, law: Law) -> LawResult {
        let mut result = self.verdict(law);
        if law == Law::NoneSafety && matches!(result.verdict, Verdict::Holds | Verdict::Violated) {
            let profile = self.profile;
            result.none = Some(NoneSides {
                state: self.none_effect(Claim::TakesNoneState, profile.none_fits_state),
                update: self.none_effect(Claim::TakesNoneUpdate, profile.none_fits_update),
            });
            result.undefined = profile.has_undefined().then(|| NoneSides {
                state: self.none_effect(Claim::TakesUndefinedState, true),
                update: self.none_effect(Claim::TakesUndefinedUpdate, true),
            });
        }
        result
    }

    fn verdict(&self, law: Law) -> LawResult {
        let (Self { found, profile, unrepeatable, required }, tally) = (self, self.tally(law));
        let not_applicable = |reason: &str| {
            if required.contains(&law) {
                let reason = format!("{law} is required, but cannot be tested: {reason}");
                return LawResult::inconclusive(0, reason, "Do not require it of this reducer.".into());
            }
            LawResult { reason: Some(reason.into()), ..LawResult::new(Verdict::NotApplicable, 0) }
        };
        // Of equally grave witnesses, the law's first claim has the say.
        let witnesses = found.witnesses.iter().rev().filter(|witness| law.claims().contains(&witness.claim));
        if let Some(witness) = witnesses.max_by_key(|witness| witness.gravity()) {
            let violated = LawResult::new(Verdict::Violated, tally.distinct.max(1));
            return LawResult { witness: Some(witness.clone()), ..violated };
        }
        if law == Law::NoneSafety && !profile.none_fits_state && !profile.none_fits_update {
            return not_applicable("the types rule out None");
        }
        if let Some(obstacle) = self.obstacle_to_every_law() {
            return self.inconclusive(tally.distinct, obstacle);
        }
        if law.claims().iter().any(|claim| unrepeatable.contains(claim)) {
            return self.inconclusive(0, Obstacle::Fault("its results vary for equal inputs".into()));
        }
        if !tally.is_hollow() {
            return LawResult::new(Verdict::Holds, tally.distinct);
        }
        if law == Law::Associativity && !profile.batch {
            return not_applicable("an update cannot serve as a state");
        }
        self.inconclusive(tally.distinct, self.why_few_cases())
    }

    fn none_effect(&self, claim: Claim, fits_the_type: bool) -> NoneEffect {
        if self.found.refutes(&claim) {
            NoneEffect::Raises
        } else if !fits_the_type {
            NoneEffect::Impossible
        } else {
            self.found.none_effects.get(&claim).copied().unwrap_or(NoneEffect::Unknown)
        }
    }

    fn inconclusive(&self, cases: usize, obstacle: Obstacle) -> LawResult {
        let better_inputs = if self.profile.is_compiled() {
            "Supply valid updates with `updates_from`, `arbitrary_updates` or `samples`."
        } else {
            "Annotate its parameters more exactly, or give it `samples` in the configuration."
        };
        match obstacle {
            Obstacle::Fault(reason) => {
                let has_finding = self.found.is_settled(&Claim::NoCrash)
                    || [Claim::NoSideEffect, Claim::ReturnsAState].iter().any(|claim| self.found.refutes(claim))
                    || !self.unrepeatable.is_empty();
                LawResult {
                    awaits_a_fix: has_finding,
                    ..LawResult::inconclusive(cases, reason, "Fix that first.".into())
                }
            }
            Obstacle::Inputs(reason) => LawResult::inconclusive(cases, reason, better_inputs.into()),
            Obstacle::Other { reason, remedy } => LawResult::inconclusive(cases, reason, remedy),
        }
    }

    fn obstacle_to_every_law(&self) -> Option<Obstacle> {
        let (Self { found, profile, .. }, calls) = (self, self.tally(Law::Purity));
        if found.refutes(&Claim::ReturnsAState) {
            Some(Obstacle::Fault("it never returns a state".into()))
        } else if found.out_of_time {
            let reason = format!("it is slow, and the search stopped after {} seconds", TIME_ALLOWED.as_secs());
            Some(Obstacle::Other { reason, remedy: "Ask for a number of cases, which lifts that limit.".into() })
        } else if found.halted || calls.is_hollow() {
            Some(self.why_few_cases())
        } else if !found.undrawn.is_empty() {
            let names: Vec<String> = found.undrawn.iter().map(|name| format!("`{name}`")).collect();
            Some(Obstacle::Inputs(format!("no update with {} could be drawn", listed(&names))))
        } else if calls.is_idle() && profile.domain.updates.shape.alternatives().into_iter().any(is_always_empty) {
            let reason = "no item of an update can be built, as its type is abstract, endless or too large";
            Some(Obstacle::Inputs(reason.into()))
        } else if calls.is_idle() && (profile.is_compiled() || !found.unreached.is_empty()) {
            // With every line run, a reducer that keeps its first value has been tested in full.
            Some(Obstacle::Inputs("no update changed the state".into()))
        } else {
            None
        }
    }

    fn why_few_cases(&self) -> Obstacle {
        let (found, language) = (&self.found, self.profile.language);
        let Some((scenario, failure)) = &found.failed_call else {
            return Obstacle::Inputs("hardly any input could be built".into());
        };
        let (update, fails) = (scenario.updates[0].brief_in(language), failure.phrase(language));
        match failure.kind {
            FailureKind::Unloaded => Obstacle::Other { reason: failure.class.clone(), remedy: failure.message.clone() },
            FailureKind::Fatal => Obstacle::Fault(format!("it {fails} on the update {update}")),
            FailureKind::Blocked => Obstacle::Fault("its side effect was refused".into()),
            _ if found.is_settled(&Claim::NoCrash) => Obstacle::Fault("nearly every call crashes".into()),
            _ => Obstacle::Inputs(format!("nearly every input was turned down: on the update {update} it {fails}")),
        }
    }
}

fn is_always_empty(shape: &Shape) -> bool {
    matches!(shape, Shape::Seq(_, item) | Shape::Map(_, item) if !item.is_inhabited())
}
