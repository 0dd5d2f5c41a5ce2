//! The rules about one reducer, a file each. `model/rule.rs` lists them.

mod trigger;

pub(crate) use trigger::{Context, Refute, Tried, Trigger};

use super::declaration::Declaration;
use crate::model::finding::{Basis, Finding};
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, rule_list};
use crate::model::witness::{Mildness, Witness};

macro_rules! reducer_rules {
    (reducer { $($rule:ident in $file:ident,)* } graph $_others:tt) => {
        $(pub(crate) mod $file;)*
        $(const _: () = assert!(matches!($file::PAGE.rule, Rule::$rule), "a page names another rule");)*

        pub(crate) static RULES: &[(Page, Trigger)] = &[$(($file::PAGE, $file::TRIGGER),)*];
    };
}
rule_list!(reducer_rules);

/// The claim, the test and the occasion of each rule that has a test of its own.
pub(crate) fn tests() -> impl Iterator<Item = (&'static Claim, Refute, Tried)> {
    RULES.iter().filter_map(|(_, trigger)| match trigger {
        Trigger::Test { claim, refute, tried } => Some((claim, *refute, *tried)),
        _ => None,
    })
}

/// The first rule that `witness` shows to be broken, and what the reducer does wrong.
pub(crate) fn broken_by(witness: &Witness, context: Context) -> Option<(&'static Page, String)> {
    if witness.only == Some(Mildness::Edge) {
        return None;
    }
    RULES.iter().find_map(|(page, trigger)| {
        let complaint = match trigger {
            Trigger::Witness(complaint) => complaint(witness, context)?,
            Trigger::Test { claim, .. } if *claim == witness.claim => witness.summary.clone(),
            _ => return None,
        };
        Some((page, complaint))
    })
}

/// What is wrong with the way in which a field declares its reducer.
pub(crate) fn judge_declaration(declaration: &Declaration<'_>) -> Vec<Finding> {
    let findings = RULES.iter().filter_map(|(_, trigger)| match trigger {
        Trigger::Declaration(judge) => judge(declaration),
        _ => None,
    });
    let field = declaration.field.qualified_name();
    let complete = |finding: Finding| Finding {
        fields: vec![field.clone()],
        evidence: Some(Basis::Source),
        language: Some(declaration.language),
        ..finding.with_cause(&field)
    };
    findings.map(complete).collect()
}
