//! The list of rules, and the page that each one has.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::language::Language;

/// Every rule, with its file under `reducer/rules` or `graph/rules`.
///
/// `$reader` makes something of the list: the enum here, and the modules and their dispatch there. So a line
/// without its file, or a file without its page or its trigger, does not compile.
macro_rules! rule_list {
    ($reader:ident) => {
        $reader! {
            reducer {
                MutatesState in mutates_state,
                MutatesUpdate in mutates_update,
                Nondeterministic in nondeterministic,
                SideEffect in side_effect,
                Crashes in crashes,
                ReturnsNothing in returns_nothing,
                BatchingDependent in batching_dependent,
                RequiredLaw in required_law,
                DuplicateInUpdate in duplicate_in_update,
                DuplicateKey in duplicate_key,
                LosesItem in loses_item,
                BreaksAfterCheckpoint in breaks_after_checkpoint,
                ReducerNotInstalled in reducer_not_installed,
                FirstWriteSkipsReducer in first_write_skips_reducer,
                DefaultIgnored in default_ignored,
            }
            graph {
                WriteConflict in write_conflict,
                OrderDependent in order_dependent,
                Echo in echo,
                UnknownKey in unknown_key,
                MissingReducer in missing_reducer,
                IgnoredReset in ignored_reset,
                RouterMissesWrite in router_misses_write,
                NodeMissesWrite in node_misses_write,
                JoinRunsTwice in join_runs_twice,
                JoinNeverRuns in join_never_runs,
                StrayEdge in stray_edge,
                UnknownRead in unknown_read,
                StuckLoop in stuck_loop,
                BadWrite in bad_write,
                BrokenHistory in broken_history,
                MutatesSnapshot in mutates_snapshot,
                FinishOrderDependent in finish_order_dependent,
                NotReproduced in not_reproduced,
            }
        }
    };
}
pub(crate) use rule_list;

macro_rules! rule_enum {
    ($($_kind:ident { $($rule:ident in $_file:ident,)* })*) => {
        /// A kind of fault. [`Rule::page`] says when each one fires and how to fix it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, Display, EnumString, VariantArray)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        #[non_exhaustive]
        #[expect(missing_docs, reason = "each rule is documented once, on its page")]
        pub enum Rule {
            $($($rule,)*)*
        }
    };
}
rule_list!(rule_enum);

/// Whether a finding fails the run. The graver sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// Fails the run.
    Error,
    /// Fails the run only with `--strict`.
    Warning,
}

/// The explanation of one rule. `explain`, the reports and the manual all show it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Page {
    /// The rule.
    pub rule: Rule,
    /// The usual severity of its findings.
    pub severity: Severity,
    /// When the rule fires.
    pub when: &'static str,
    /// What the fault does to a running graph.
    pub consequence: &'static str,
    /// How to put it right.
    pub fix: &'static str,
    /// The same for the languages in which it is done otherwise.
    pub other_fixes: &'static [(Language, &'static str)],
    /// What looks similar, but is left alone.
    pub exempt: &'static str,
    /// Python without its imports, as a diff: a line that starts with `-` is faulty, and one with `+` mends it.
    pub example: &'static str,
}

impl Page {
    /// How to put it right in `language`.
    pub fn fix_in(&self, language: Language) -> &'static str {
        self.other_fixes.iter().find(|(other, _)| *other == language).map_or(self.fix, |(_, fix)| fix)
    }
}
