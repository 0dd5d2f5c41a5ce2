//! Planted faults must be found on 99 of 100 seeds at default settings, and sound reducers must stay silent.

use rayon::prelude::*;
use reducer_lab::Data;

use crate::planted::*;

const SEEDS: u64 = 100;

/// `witness` is the writes of seed 0's minimal case, or its state's length where that is long.
#[track_caller]
fn assert_found<S: Data, U: Data>(reducer: &Reducer<S, U>, rule: Rule, witness: &str) {
    let found =
        (0..SEEDS).into_par_iter().filter(|&seed| reducer.clone().seed(seed).check().finding(rule).is_some()).count();
    assert!(found >= 99, "found on {found} of {SEEDS} seeds");
    let report = reducer.check();
    let found = report.finding(rule).unwrap().calls().unwrap();
    let writes: Vec<String> =
        found.scenario.history.iter().chain(&found.scenario.updates).map(ToString::to_string).collect();
    let items: usize =
        found.scenario.history.iter().chain(&found.scenario.updates).map(|it| it.items().map_or(1, <[_]>::len)).sum();
    if witness == A_FEW_ITEMS {
        return assert!(items <= 8, "{report}");
    }
    assert_eq!(if items > 8 { format!("{items} items") } else { writes.join(", ") }, witness, "{report}");
}

#[track_caller]
fn assert_silent<S: Data, U: Data>(reducer: &Reducer<S, U>) {
    (0..SEEDS).into_par_iter().for_each(|seed| {
        let report = reducer.clone().seed(seed).check();
        report.assert_holds();
    });
}

macro_rules! tests {
    ($($name:ident: $rule:ident $([$law:ident])?, $witness:expr, faulty $faulty:expr, sound $sound:expr;)+) => {
        $(mod $name {
            use super::*;

            #[test]
            fn is_found() {
                assert_found(&$faulty$(.require([Law::$law]))?, Rule::$rule, $witness);
            }

            #[test]
            fn its_sound_twin_is_silent() {
                assert_silent(&$sound$(.require([Law::$law]))?);
            }
        })+
    };
}

planted!(tests);

#[test]
fn one_law_alone_gets_the_verdict_of_a_whole_check() {
    let reducer = Reducer::new("neighbours", |a: &mut List, b: List| {
        a.extend(b);
        a.dedup();
    });
    let whole = reducer.check();
    for law in [Law::Purity, Law::Associativity, Law::Commutativity, Law::Idempotence, Law::NoneSafety] {
        let (alone, whole) = (reducer.check_law(law), whole.law(law));
        assert_eq!((alone.verdict, alone.witness.is_some()), (whole.verdict, whole.witness.is_some()), "{law}");
    }
    assert!(reducer.check_law(Law::Idempotence).cases <= whole.law(Law::Idempotence).cases);
}

#[test]
fn an_input_that_comes_again_is_counted_once() {
    let either = Reducer::new("either", |a: bool, b: bool| a || b).check();
    assert_eq!([Law::Idempotence, Law::Associativity].map(|law| either.law(law).cases), [4, 8]);
    let joined = Reducer::new("joined", |a: &mut List, b: List| a.extend(b)).cases(20_000).check();
    assert!(joined.law(Law::Associativity).cases >= 20_000);
}
