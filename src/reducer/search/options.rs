//! What a user can ask of a check.

use crate::model::law::Law;

/// How to check.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The same seed gives the same report, within one release.
    pub seed: u64,
    /// Different inputs per law. Without it there are 1,000, or fewer if the reducer takes over ten seconds for them.
    pub cases: Option<usize>,
    /// Laws whose violation is a finding.
    pub required: Vec<Law>,
}
