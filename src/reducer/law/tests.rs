//! The equations, as the manual states them.

use std::collections::HashSet;

use strum::VariantArray;

use super::{Equation, Expr};
use crate::model::language::Language;
use crate::model::law::{Claim, Law};

fn texts(claim: &Claim, batch: bool) -> Vec<String> {
    let text = |equation: Equation| {
        let [left, right] = equation.0.each_ref().map(|side| side.render(batch));
        format!("{}: {left} = {right}", equation.arity())
    };
    claim.equations(batch, &["first".into(), "second".into()]).into_iter().map(text).collect()
}

#[test]
fn each_claim_has_its_equations() {
    for (claim, expected) in [
        (Claim::Deterministic, &["1: f(s, a) = f(s, a)"][..]),
        (Claim::Associative, &["2: f(f(s, a), b) = f(s, f(a, b))"]),
        (Claim::Commutative, &["2: f(f(s, a), b) = f(f(s, b), a)"]),
        (Claim::Idempotent, &["1: f(f(s, a), a) = f(s, a)"]),
        (Claim::TakesNoneState, &["1: f(None, a) = f(s, a)"]),
        (Claim::TakesNoneUpdate, &["0: f(s, None) = s"]),
        (Claim::TakesUndefinedState, &["1: f(undefined, a) = f(s, a)"]),
        (Claim::TakesUndefinedUpdate, &["0: f(s, undefined) = s"]),
        (Claim::Invariant("second".into()), &["1: invariant(1, f(s, a)) = f(s, a)"]),
        (Claim::Invariant("unknown".into()), &[]),
        (Claim::SurvivesCheckpoint, &["1: reload(f(reload(s), a)) = reload(f(s, a))"]),
        (Claim::FirstWriteHarmless, &["1: a = f(None, a)"]),
        (Claim::AbsorbsEcho, &["0: f(s, s) = s", "1: f(s, f(s, a)) = f(s, a)"]),
    ] {
        assert_eq!(texts(&claim, false), expected);
        assert_eq!(
            claim.is_about_a_missing_state(),
            expected.iter().any(|it| it.contains("f(None") || it.contains("f(undefined"))
        );
    }
}

#[test]
fn a_batch_reducer_is_also_given_several_updates() {
    let regrouped = ["2: f(f(s, [a]), [b]) = f(s, [a, b])", "3: f(f(s, [a, b]), [c]) = f(s, [a, b, c])"];
    assert_eq!(texts(&Claim::Associative, true), regrouped);
    assert_eq!(texts(&Claim::NoCrash, true), ["1: f(s, [a]) = f(s, [a])", "2: f(s, [a, b]) = f(s, [a, b])"]);
}

#[test]
fn a_law_and_its_claims_know_each_other() {
    for &law in Law::VARIANTS {
        assert!(!law.claims().is_empty() && law.claims().iter().all(|claim| claim.law() == Some(law)));
    }
    let texts: HashSet<&str> = Law::VARIANTS.iter().flat_map(|law| [law.statement(), law.consequence()]).collect();
    assert_eq!(texts.len(), 2 * Law::VARIANTS.len());
    assert_eq!(Claim::NoCrash.law(), None);
    assert_eq!([Law::Idempotence, Law::Purity].map(Law::formula), [Some("f(f(s, a), a) = f(s, a)".into()), None]);
}

#[test]
fn a_worker_copies_the_operands_that_it_is_told_to() {
    assert_eq!(Claim::merged_updates().code(false, Language::Python, &mut |name| name == "b"), "f(a, copy(b))");
}

#[test]
fn an_expression_splits_into_one_operation_and_its_parts() {
    let Equation([twice, once]) = Claim::Idempotent.equations(false, &[]).remove(0);
    assert_eq!(twice.split(), (Claim::single_call(), vec![&once, &Expr::Update(0)]));
    assert_eq!([0, 1].map(|index| twice.mentions(&Expr::Update(index))), [true, false]);
}
