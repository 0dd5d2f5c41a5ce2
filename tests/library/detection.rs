//! Planted faults must be found at default settings, and sound reducers must stay silent.
//!
//! `.ci/measure` sets `REDUCER_LAB_TEST_SEEDS` to 100, of which one may miss.

use rayon::prelude::*;
use reducer_lab::Data;

use crate::planted::*;

fn seeds() -> u64 {
    std::env::var("REDUCER_LAB_TEST_SEEDS").map_or(2, |count| count.parse().unwrap())
}

/// `witness` is the writes of seed 0's minimal case, or its state's length where that is long.
#[track_caller]
fn assert_found<S: Data, U: Data>(reducer: &Reducer<S, U>, rule: Rule, witness: &str) {
    let found =
        (0..seeds()).into_par_iter().filter(|&seed| reducer.clone().seed(seed).check().finding(rule).is_some()).count();
    assert!(found as u64 >= seeds() - seeds() / 100, "found on {found} of {} seeds", seeds());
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
    (0..seeds()).into_par_iter().for_each(|seed| {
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
fn one_law_can_be_asked_for() {
    let reducer = Reducer::new("joined", |a: &mut List, b: List| a.extend(b));
    let is_broken = |law| reducer.check_law(law).witness.is_some();
    assert_eq!([Law::Associativity, Law::Idempotence].map(is_broken), [false, true]);
}

#[test]
fn an_input_that_comes_again_is_counted_once() {
    let either = Reducer::new("either", |a: bool, b: bool| a || b).check();
    assert_eq!([Law::Idempotence, Law::Associativity].map(|law| either.law(law).cases), [4, 8]);
    let joined = Reducer::new("joined", |a: &mut List, b: List| a.extend(b)).cases(20_000).check();
    assert!(joined.law(Law::Associativity).cases >= 20_000);
}
