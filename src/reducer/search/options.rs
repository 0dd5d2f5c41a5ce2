//! What a user can ask of a check.

use std::str::FromStr;

use crate::model::law::Law;

pub(crate) const SEED_VARIABLE: &str = "PROPTEST_RNG_SEED";
pub(crate) const CASES_VARIABLE: &str = "PROPTEST_CASES";

/// How to check.
#[derive(Clone, Debug)]
pub struct Options {
    /// The same seed gives the same report, within one release.
    pub seed: u64,
    /// Different inputs per law. Without it there are 2,000, and a reducer that takes over 30 seconds is inconclusive.
    pub cases: Option<usize>,
    /// Laws whose violation is a finding.
    pub required: Vec<Law>,
}

impl Default for Options {
    /// Takes the seed from `PROPTEST_RNG_SEED` and the cases from `PROPTEST_CASES`, where those are set.
    ///
    /// # Panics
    /// If one of them is not a number.
    fn default() -> Self {
        let cases = number_in::<std::num::NonZeroUsize>(CASES_VARIABLE).map(usize::from);
        Self { seed: number_in(SEED_VARIABLE).unwrap_or(0), cases, required: Vec::new() }
    }
}

fn number_in<T: FromStr<Err: std::fmt::Display>>(variable: &str) -> Option<T> {
    let text = std::env::var(variable).ok().filter(|text| !text.is_empty())?;
    Some(text.trim().parse().unwrap_or_else(|error| panic!("{variable} is `{text}`: {error}")))
}
