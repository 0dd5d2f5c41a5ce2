//! Turns what the search found into verdicts and findings, one finding for each root cause.

use strum::VariantArray;

use super::Options;
use super::inquiry::Findings;
use super::trial::Tally;
use crate::model::finding::{Evidence, Finding};
use crate::model::outcome::FailureKind;
use crate::model::reducer_report::{
    FieldUse, LawResult, Mildness, NoneEffect, NoneSides, ReducerReport, Verdict, Witness,
};
use crate::model::report::Report;
use crate::model::rule::Rule;
use crate::model::shape::Shape;
use crate::reducer::law::{Claim, Law};
use crate::reducer::subject::Profile;

const FIX_FIRST: &str = "Fix that first.";

pub(super) fn judge(mut found: Findings, profile: &Profile, mut about: ReducerReport, options: &Options) -> Report {
    let unrepeatable = drop_consequences(&mut found);
    found.witnesses.values_mut().filter(|_| profile.has_undefined).for_each(Witness::speak_javascript);
    about.laws = Law::VARIANTS.iter().map(|&law| (law, law_result(law, &found, profile, &unrepeatable))).collect();
    about.batch = profile.batch;
    if !profile.compiled {
        about.state_type = profile.domain.states.shape.to_string();
        about.update_type = profile.domain.updates.shape.to_string();
        profile.domain.updates.shape.walk(&mut |shape| about.guessed |= matches!(shape, Shape::Any | Shape::Guess(_)));
    }
    if !found.halted {
        about.unreached = found.unreached.clone();
    }
    if found.out_of_time {
        about
            .notes
            .push("The reducer is slow, so the search stopped after ten seconds. --cases lifts that limit.".into());
    }
    if found.fragile_state && !profile.has_serialiser && !profile.compiled {
        about.notes.push("breaks-after-checkpoint was not tested, because LangGraph is not installed.".into());
    }

    let mut report = Report::new(options.seed);
    for witness in found.witnesses.values() {
        let law = witness.claim.law();
        let required =
            law.filter(|law| options.required.contains(law) && about.laws[law].witness.as_ref() == Some(witness));
        let (rule, what) = match (rule(witness, profile), required) {
            (Some(rule), _) => (rule, headline(witness)),
            (None, Some(law)) => (Rule::RequiredLaw, format!("breaks {law}, which is required: {}", witness.summary)),
            (None, None) => continue,
        };
        let location = witness.at.clone().unwrap_or_else(|| about.location.clone());
        let evidence = Evidence::Calls(Box::new(witness.clone()));
        report.findings.push(Finding {
            target: about.target.clone(),
            fields: about.fields.iter().map(FieldUse::qualified_name).collect(),
            ..Finding::new(rule, &about.name, location, format!("`{}` {what}", about.name), evidence)
        });
    }
    report.reducers.push(about);
    report.sort_findings();
    report
}

/// Removes witnesses that only follow from another fault. Returns the claims that varying results leave open.
fn drop_consequences(found: &mut Findings) -> Vec<Claim> {
    let is_grave = |claim| found.witnesses.get(&claim).is_some_and(|witness: &Witness| witness.only.is_none());
    let (varies, changes_update) = (is_grave(Claim::Deterministic), is_grave(Claim::KeepsUpdate));
    // When both arguments are one object, changing the update changes the state.
    found
        .witnesses
        .retain(|claim, it| !(changes_update && *claim == Claim::KeepsState && it.scenario.updates.is_empty()));
    if found.witnesses.contains_key(&Claim::ReturnsAState) {
        found.witnesses.retain(|claim, _| *claim == Claim::ReturnsAState || claim.law() == Some(Law::Purity));
    }
    if !varies {
        return Vec::new();
    }
    let follows = |claim: &Claim, witness: &mut Witness| match claim {
        Claim::NoSideEffect => witness.only == Some(Mildness::OutsideVariable),
        // A random value stamped onto the update is one fault, and the mutation is its plainer half.
        Claim::Deterministic => found.stamps_update,
        Claim::Associative | Claim::Commutative | Claim::Idempotent => true,
        Claim::SurvivesCheckpoint | Claim::FirstWriteHarmless | Claim::KeepsOtherItems | Claim::DropsRepeatsAlike => {
            true
        }
        _ => false,
    };
    found.witnesses.extract_if(.., follows).map(|(claim, _)| claim).collect()
}

/// The rule that a witness breaks whatever the user requires.
fn rule(witness: &Witness, profile: &Profile) -> Option<Rule> {
    Some(match (&witness.claim, witness.only) {
        (_, Some(Mildness::MessageIds | Mildness::Rounding)) => return None,
        (Claim::KeepsState, _) => Rule::MutatesState,
        (Claim::KeepsUpdate, _) => Rule::MutatesUpdate,
        (Claim::Deterministic, _) => Rule::Nondeterministic,
        (Claim::NoSideEffect, _) => Rule::SideEffect,
        (Claim::NoCrash, _) => Rule::Crashes,
        (Claim::ReturnsAState, _) => Rule::ReturnsNothing,
        (Claim::Associative, _) if profile.batch => Rule::BatchingDependent,
        (Claim::Invariant(_), _) => Rule::RequiredLaw,
        (Claim::DropsRepeatsAlike, _) => Rule::DuplicateInUpdate,
        (Claim::KeepsOtherItems, _) => Rule::LosesItem,
        (Claim::SurvivesCheckpoint, None) => Rule::BreaksAfterCheckpoint,
        (Claim::FirstWriteHarmless, _) => Rule::FirstWriteSkipsReducer,
        _ => return None,
    })
}

fn headline(witness: &Witness) -> String {
    match witness.claim {
        Claim::Associative => format!("depends on how its writes are batched: {}", witness.summary),
        Claim::SurvivesCheckpoint => {
            format!("behaves differently on a state read back from a checkpoint: {}", witness.summary)
        }
        _ => witness.summary.clone(),
    }
}

fn tally(found: &Findings, law: Law) -> Tally {
    found.trials.iter().filter(|trial| law.claims().contains(&trial.claim)).map(|trial| trial.tally).sum()
}

pub(super) fn law_result(law: Law, found: &Findings, profile: &Profile, unrepeatable: &[Claim]) -> LawResult {
    let tally = tally(found, law);
    let witness =
        law.claims().iter().rev().filter_map(|claim| found.witnesses.get(claim)).max_by_key(|it| it.gravity());
    let not_applicable =
        |reason: &str| LawResult { reason: Some(reason.into()), ..LawResult::new(Verdict::NotApplicable, 0) };
    let mut result = match (witness, obstacle(found, profile)) {
        (Some(witness), _) => {
            LawResult { witness: Some(witness.clone()), ..LawResult::new(Verdict::Violated, tally.distinct.max(1)) }
        }
        _ if law == Law::NoneSafety && !profile.none_fits_state && !profile.none_fits_update => {
            return not_applicable("the types rule out None");
        }
        (_, Some((reason, remedy))) => LawResult::inconclusive(tally.distinct, reason, remedy),
        _ if law.claims().iter().any(|claim| unrepeatable.contains(claim)) => {
            LawResult::inconclusive(0, "its results vary for equal inputs".into(), FIX_FIRST.into())
        }
        _ if law == Law::Associativity && !profile.batch && tally.is_hollow() && !found.out_of_time => {
            not_applicable("an update cannot serve as a state")
        }
        _ if tally.is_hollow() => {
            let (reason, remedy) = few_cases(found, profile);
            LawResult::inconclusive(tally.distinct, reason, remedy)
        }
        _ => LawResult::new(Verdict::Holds, tally.distinct),
    };
    let has_fault = [Claim::NoCrash, Claim::NoSideEffect, Claim::ReturnsAState]
        .iter()
        .any(|claim| found.witnesses.contains_key(claim))
        || !unrepeatable.is_empty();
    result.awaits_a_fix = has_fault && result.remedy.as_deref() == Some(FIX_FIRST);
    if law == Law::NoneSafety && result.verdict != Verdict::Inconclusive {
        let effect = |claim: Claim, fits: bool| match found.none_effects.get(&claim) {
            _ if found.witnesses.contains_key(&claim) => NoneEffect::Raises,
            _ if !fits => NoneEffect::Impossible,
            effect => effect.copied().unwrap_or(NoneEffect::Unknown),
        };
        result.undefined = profile.has_undefined.then(|| NoneSides {
            state: effect(Claim::TakesUndefinedState, true),
            update: effect(Claim::TakesUndefinedUpdate, true),
        });
        let state = effect(Claim::TakesNoneState, profile.none_fits_state);
        result.none = Some(NoneSides { state, update: effect(Claim::TakesNoneUpdate, profile.none_fits_update) });
    }
    result
}

/// What keeps every law from holding, as a reason and a remedy.
fn obstacle(found: &Findings, profile: &Profile) -> Option<(String, String)> {
    let calls = tally(found, Law::Purity);
    if found.witnesses.contains_key(&Claim::ReturnsAState) {
        Some(("it never returns a state".into(), FIX_FIRST.into()))
    } else if found.halted || calls.is_hollow() {
        Some(few_cases(found, profile))
    } else if calls.is_idle() && profile.domain.updates.shape.alternatives().into_iter().any(is_always_empty) {
        let reason = "no item of an update can be built, as its type is abstract, endless or too large";
        Some((reason.into(), better_inputs(profile).into()))
    } else if calls.is_idle() && (profile.compiled || !found.unreached.is_empty()) {
        // With every line run, a reducer that keeps its first value has been tested in full.
        Some(("no update changed the state".into(), better_inputs(profile).into()))
    } else {
        None
    }
}

fn is_always_empty(shape: &Shape) -> bool {
    matches!(shape, Shape::Seq(_, item) | Shape::Map(_, item) if !item.is_inhabited())
}

fn few_cases(found: &Findings, profile: &Profile) -> (String, String) {
    let Some((scenario, failure)) = &found.failed_call else {
        let reason = if found.out_of_time { "it is too slow to test" } else { "hardly any input could be built" };
        return (reason.into(), better_inputs(profile).into());
    };
    let update = scenario.updates[0].brief();
    match failure.kind {
        FailureKind::Unloaded => (failure.class.clone(), failure.message.clone()),
        FailureKind::Fatal => (format!("it {failure} on the update {update}"), FIX_FIRST.into()),
        FailureKind::Blocked => ("its side effect was refused".into(), FIX_FIRST.into()),
        _ if found.witnesses.contains_key(&Claim::NoCrash) => ("nearly every call crashes".into(), FIX_FIRST.into()),
        _ => (
            format!("nearly every input was turned down: on the update {update} it {failure}"),
            better_inputs(profile).into(),
        ),
    }
}

fn better_inputs(profile: &Profile) -> &'static str {
    if profile.compiled {
        "Supply valid updates with `updates_from`, `arbitrary_updates` or `samples`."
    } else {
        "Annotate its parameters more exactly, or give it `samples` in the configuration."
    }
}
