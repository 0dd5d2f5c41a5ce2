//! Seeded properties of the protocol, against real workers of both languages.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::language::front_end::FrontEnd;
use crate::language::javascript::JavaScript;
use crate::language::python::Python;
use crate::model::law::Claim;
use crate::model::scenario::Scenario;
use crate::model::shape::arbitrary::{any_shape, seeded};
use crate::model::value::{SeqKind, Value};
use crate::project::{Settings, Workspace};
use crate::reducer::generate::{DEFAULT_CASES, Domain, Plan, Start};
use crate::reducer::subject::{Assignment, CaseStatus, Mode, Probe, Subject};

/// Gives `test` the function `f` of `source`, loaded into its workers.
fn with_subject(name: &str, source: &str, test: impl Fn(&dyn Subject)) {
    let folder = tempfile::tempdir().unwrap();
    let (root, files) = (folder.path(), [folder.path().join(name)]);
    std::fs::write(&files[0], source).unwrap();
    let workspace = Workspace { root: root.into(), current: root.into(), sources: Default::default() };
    let interpreter = std::env::var_os("REDUCER_LAB_TEST_PYTHON").unwrap_or("python3".into());
    let python = Python::new(&workspace, Some(interpreter.as_ref()), root, Vec::new()).unwrap();
    let javascript = JavaScript::new(&workspace, root);
    let front_end: &dyn FrontEnd = if python.reads(&files[0]) { &python } else { &javascript };
    let function = front_end.function(&files[0], "f").unwrap();
    let Ok(loaded) = function.code.load(&Settings::default()) else { panic!("{name} cannot be loaded") };
    test(&*loaded.subject);
}

/// JavaScript has no tuples, and one kind of number.
fn as_in_javascript(value: &Value) -> Value {
    value.rewritten(&mut |part| match part {
        Value::Seq(SeqKind::Tuple, items) => Value::list(items),
        Value::Float(number) if number.0.fract() == 0.0 => Value::Int(number.0 as i128),
        other => other,
    })
}

#[test]
fn any_value_comes_back_from_a_worker_as_it_was_sent() {
    let texts = prop::collection::vec(r"\$?(tuple|__proto__|[\x00-\x20\\\x22\PC]{0,4})", 3);
    for (name, source) in [("s.py", "def f(a, b): return b"), ("s.js", "export const f = (a, b) => b;")] {
        with_subject(name, source, |subject| {
            let property = |(shape, texts, seed): (crate::model::shape::Shape, Vec<String>, u64)| {
                let literals = texts.iter().map(|text| text.as_str().into()).collect();
                let (states, updates) = (shape.clone().into(), shape.into());
                let domain = Domain { start: Start::Drawn, states, updates, literals, samples: Vec::new() };
                let sent = Value::list(Plan::new(&domain, seed, DEFAULT_CASES).round(6, &[]).0.updates);
                let scenario = Scenario { updates: vec![sent.clone()], ..Scenario::default() };
                let probe =
                    Probe { scenario: &scenario, exprs: &[Claim::single_call()], mode: Mode::Watched, hurried: false };
                let probed = subject.probe(&probe).unwrap();
                let expected = if name.ends_with(".js") { as_in_javascript(&sent) } else { sent };
                prop_assert!(probed.outcomes[0].value().is_some_and(|it| it.is_same_as(&expected)), "{probed:?}");
                prop_assert!(probed.operands.iter().all(|(before, after)| before == after));
                Ok(())
            };
            TestRunner::new(seeded(200)).run(&(any_shape(), &texts, any::<u64>()), property).unwrap();
        });
    }
}

#[test]
fn screening_and_probing_agree_on_every_case() {
    // Each raises for some inputs, and the second of each language works in place.
    for (name, source) in [
        ("s.py", "def f(a: list[int], b: list[int]): return [next(it for it in b if it != 1)] + a[:2]"),
        ("s.py", "def f(a: list[int], b: list[int]):\n    a.insert(0, b[0])\n    return a[:3]"),
        ("s.ts", "export const f = (a: number[], b: number[]) => [b.reduce((x, y) => x - y), ...a.slice(0, 2)];"),
        ("s.ts", "export const f = (a: number[], b: number[]) => (a.unshift(b.reduce((x) => x)), a.slice(0, 3));"),
    ] {
        let claims = [Claim::Deterministic, Claim::Associative, Claim::Commutative, Claim::Idempotent];
        let equations = claims.map(|claim| claim.equations(false, &[]).remove(0));
        with_subject(name, source, |subject| {
            let property = |(seed, index): (u64, usize)| {
                let (round, mut random) = Plan::new(&subject.profile().domain, seed, DEFAULT_CASES).round(index, &[]);
                let cases = round.cases(&mut random, 0);
                let assignment =
                    |equation| Assignment { equation, cases: cases.clone(), watch: false, trace: false, collect: 0 };
                let screening = subject.screen(&round, &equations.each_ref().map(assignment), f64::MAX);
                for (equation, screened) in equations.iter().zip(screening.assignments) {
                    prop_assert_eq!(screened.statuses.len(), cases.len());
                    for (&case, status) in cases.iter().zip(screened.statuses) {
                        let scenario = &round.scenario(case, equation.arity());
                        let probed = subject
                            .probe(&Probe { scenario, exprs: &equation.0, mode: Mode::Plain, hurried: false })
                            .unwrap();
                        let expected = match [0, 1].map(|side| probed.outcomes[side].value().is_some()) {
                            [true, true] if probed.equal => &[CaseStatus::Agree][..],
                            [true, true] => &[CaseStatus::Differ, CaseStatus::Reordered],
                            [false, true] => &[CaseStatus::LeftRaised],
                            [true, false] => &[CaseStatus::RightRaised],
                            [false, false] => &[CaseStatus::BothRaised],
                        };
                        prop_assert!(expected.contains(&status), "{status:?} for {probed:?}");
                    }
                }
                Ok(())
            };
            TestRunner::new(seeded(8)).run(&(any::<u64>(), 0..5_usize), property).unwrap();
        });
    }
}
