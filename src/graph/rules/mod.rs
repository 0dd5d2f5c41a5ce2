//! The rules about a graph, a file each. `model/rule.rs` lists them.

mod case;
mod findings;
mod loops;
mod reducer_faults;
#[cfg(test)]
mod tests;

use case::Case;
pub(crate) use findings::Findings;

use super::facts::{BlindSpot, Facts};
use super::log::RunLog;
use crate::model::rule::{Page, Rule, rule_list};

type Trigger = fn(&mut Case<'_>);

macro_rules! graph_rules {
    (reducer $_others:tt graph { $($rule:ident in $file:ident,)* }) => {
        $(mod $file;)*
        $(const _: () = assert!(matches!($file::PAGE.rule, Rule::$rule), "a page names another rule");)*

        static RULES: &[(Page, Trigger)] = &[$(($file::PAGE, $file::trigger),)*];
    };
}
rule_list!(graph_rules);

pub(crate) fn pages() -> impl Iterator<Item = &'static Page> {
    RULES.iter().map(|(page, _)| page)
}

/// Adds to `findings` what every rule makes of a graph and its log. Returns what the rules could not decide.
/// For a run, `facts` have what its nodes were seen to do, and `source` has what reading them showed, if anything.
pub(crate) fn apply(facts: &Facts, source: &Facts, log: &RunLog, findings: &mut Findings) -> Vec<BlindSpot> {
    let mut case = Case::new(facts, source, log, findings);
    for (_, trigger) in RULES {
        trigger(&mut case);
    }
    reducer_faults::report(&mut case);
    case.undecided
}
