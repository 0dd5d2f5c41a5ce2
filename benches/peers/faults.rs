//! Planted Rust faults: the share that each tool finds at its defaults.
//!
//! Only faults that one equation states are used, since the peers need a property to be written for them.

use proptest::test_runner::{Config, RngSeed, TestCaseError, TestRunner};
use quickcheck::{Arbitrary, Gen};
use reducer_lab::{Data, Value};

use crate::draws::Draw;
use crate::planted::*;
use crate::rates::Rates;

const SEEDS: u64 = 10;
/// quickcheck's number of tests and size.
const QUICKCHECK_DEFAULTS: (usize, usize) = (100, 100);

/// Each takes a seed, and says whether the fault was found.
type Search = Box<dyn Fn(u64) -> bool + Sync>;

struct Fault {
    /// reducer-lab, proptest and quickcheck.
    at_defaults: [Search; 3],
}

/// What a user of a peer would assert. The state is reached by one write, or is empty.
fn holds<S: Data + Default, U: Data>(
    f: &Reducer<S, U>,
    rule: Rule,
    law: Option<Law>,
    input: &(Option<U>, (U, U)),
) -> Option<bool> {
    let (write, (a, b)) = input;
    let fold =
        |updates: &[&U]| write.iter().chain(updates.iter().copied()).try_fold(S::default(), |s, u| f.apply(&s, u)).ok();
    let merged = || Value::of(&f.apply(&Value::of(a).ok()?.to().ok()?, b).ok()?).ok()?.to::<U>().ok();
    let doubled = || Value::list([Value::of(a).ok()?.items()?; 2].concat()).to::<U>().ok();
    Some(match (rule, law) {
        (Rule::Crashes, _) | (_, Some(Law::NoneSafety)) => fold(&[a]).is_some(),
        (Rule::Nondeterministic, _) => fold(&[a]) == fold(&[a]),
        (Rule::DuplicateInUpdate, _) => doubled().is_none_or(|twice| fold(&[&twice]) == fold(&[a])),
        (_, Some(Law::Commutativity)) => fold(&[a, b]) == fold(&[b, a]),
        (_, Some(Law::Idempotence)) => fold(&[a, a]) == fold(&[a]),
        (_, Some(Law::Associativity)) => merged().is_none_or(|both| fold(&[a, b]) == fold(&[&both])),
        _ => return None,
    })
}

impl Fault {
    fn new<S, U>(faulty: Reducer<S, U>, rule: Rule, law: Option<Law>) -> Option<Self>
    where
        S: Data + Default,
        U: Data + Draw + Arbitrary,
    {
        holds(&faulty, rule, law, &Arbitrary::arbitrary(&mut Gen::from_size_and_seed(1, 0)))?;
        let with = |search: fn(&Reducer<S, U>, Rule, Option<Law>, u64) -> bool| -> Search {
            let faulty = faulty.clone().require(law);
            Box::new(move |seed| search(&faulty, rule, law, seed))
        };
        let at_defaults = [
            with(|f, rule, _, seed| f.clone().seed(seed).check().finding(rule).is_some()),
            with(|f, rule, law, seed| proptest(f, rule, law, seed)),
            with(|f, rule, law, seed| {
                let (tests, size) = QUICKCHECK_DEFAULTS;
                let generator = &mut Gen::from_size_and_seed(size, seed);
                (0..tests).any(|_| holds(f, rule, law, &Arbitrary::arbitrary(generator)) == Some(false))
            }),
        ];
        Some(Self { at_defaults })
    }
}

fn proptest<S: Data + Default, U: Data + Draw>(f: &Reducer<S, U>, rule: Rule, law: Option<Law>, seed: u64) -> bool {
    let config =
        Config { failure_persistence: None, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(seed), ..Config::default() };
    let test = |input| (holds(f, rule, law, &input) == Some(true)).then_some(()).ok_or(TestCaseError::fail(""));
    TestRunner::new(config).run(&Draw::strategy(false), test).is_err()
}

macro_rules! faults {
    ($($name:ident: $rule:ident $([$law:ident])?, $witness:expr, faulty $faulty:expr, sound $sound:expr;)+) => {
        [$({
            let _only_for_the_tests = ($witness, $sound);
            Fault::new($faulty, Rule::$rule, None$(.or(Some(Law::$law)))?)
        }),+]
    };
}

pub fn measure(rates: &mut Rates) {
    let faults: Vec<Fault> = planted!(faults).into_iter().flatten().collect();
    for (tool, name) in ["reducer-lab", "proptest", "quickcheck"].into_iter().enumerate() {
        let runs = faults.iter().flat_map(|fault| (0..SEEDS).map(&fault.at_defaults[tool]));
        rates.share(&format!("{} Rust faults on {SEEDS} seeds, {name}", faults.len()), runs);
    }
}
