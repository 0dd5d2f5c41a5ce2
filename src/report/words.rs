//! The wording that every format shares.

use strum::VariantArray;

use super::style::counted;
use super::{Evidence, Finding, LawResult, Mildness, NoneEffect, Origin, ReducerReport, Report, Verdict, Witness};
use crate::law::Law;
use crate::rule::{Rule, Severity};
use crate::value::Value;

/// Labels and their text.
pub(crate) type Rows = Vec<(String, String)>;

impl Witness {
    /// The inputs and then the evaluations.
    pub(crate) fn rows(&self) -> Rows {
        let mut rows = vec![("state s".to_string(), self.state.brief())];
        match self.scenario.history.as_slice() {
            [] => {}
            [only] if only.is_same_as(&self.state) => {}
            [only] => rows.push(("  after the write".into(), only.brief())),
            several => rows.push(("  after the writes".into(), Value::list(several.iter().cloned()).brief())),
        }
        rows.extend(
            ["a", "b", "c"].iter().zip(&self.scenario.updates).map(|(name, it)| (format!("update {name}"), it.brief())),
        );
        rows.extend(self.sides.iter().map(|side| (side.label.clone(), side.outcome.to_string())));
        rows
    }
}

impl Evidence {
    pub(crate) fn rows(&self) -> Rows {
        match self {
            Evidence::Calls(witness) => witness.rows(),
            Evidence::Facts { facts } => facts.clone(),
        }
    }
}

impl Finding {
    /// What the fault does to a running graph.
    pub(crate) fn consequence(&self) -> &'static str {
        let law =
            self.calls().and_then(|witness| Law::VARIANTS.iter().find(|law| law.claims().contains(&witness.claim)));
        match law {
            Some(law) if self.rule == Rule::RequiredLaw => law.consequence(),
            _ => self.rule.page().consequence,
        }
    }
}

impl LawResult {
    /// What there is to say beside the verdict.
    pub(crate) fn detail(&self) -> String {
        let main = match (self.verdict, &self.witness) {
            (Verdict::Holds, _) => Some(counted(self.cases, "case")),
            (Verdict::Violated, Some(witness)) if self.none.is_none() => Some(match witness.only {
                Some(Mildness::ListOrder) => "only in the order of list items".into(),
                Some(Mildness::Rounding) => "only by float rounding".into(),
                Some(Mildness::MessageIds) => "only by giving messages fresh ids, which is no fault".into(),
                Some(Mildness::OutsideVariable) | None => witness.summary.clone(),
            }),
            _ => self.reason.clone(),
        };
        let sides = self.none.map(|none| {
            format!("None as the state {}, None as the update {}", none.state.phrase(), none.update.phrase())
        });
        main.into_iter().chain(sides).collect::<Vec<_>>().join("; ")
    }
}

impl NoneEffect {
    fn phrase(self) -> &'static str {
        match self {
            NoneEffect::Impossible => "is ruled out by its type",
            NoneEffect::Unknown => "was not tested",
            NoneEffect::Ignored => "is safe (ignored)",
            NoneEffect::Clears => "is safe (clears)",
            NoneEffect::Changes => "is safe (changes the result)",
            NoneEffect::Stored => "is safe (stored)",
            NoneEffect::Raises => "raises",
        }
    }
}

impl ReducerReport {
    /// Whose it is and where.
    pub(crate) fn provenance(&self) -> String {
        match self.origin {
            Origin::Builtin => "built-in".into(),
            Origin::Project => self.location.to_string(),
            Origin::Library => format!("from a library, {}", self.location),
        }
    }

    /// The lines that no input ran, grouped by file.
    pub(crate) fn unreached_lines(&self) -> Option<String> {
        let files = self.unreached.chunk_by(|a, b| a.file == b.file).map(|lines| {
            let numbers: Vec<String> = lines.iter().map(|location| location.line.to_string()).collect();
            format!("{}:{}", lines[0].file, numbers.join(", "))
        });
        (!self.unreached.is_empty()).then(|| files.collect::<Vec<_>>().join("; "))
    }
}

impl Report {
    /// The run in one line.
    pub(crate) fn summary(&self) -> String {
        let findings = |severity| self.findings.iter().filter(|finding| finding.severity == severity).count();
        let mut parts =
            vec![counted(findings(Severity::Error), "error"), counted(findings(Severity::Warning), "warning")];
        let undecided = self.reducers.iter().filter(|reducer| reducer.is_inconclusive()).count();
        for (count, what) in
            [(undecided, "inconclusive"), (self.allowed.len(), "allowed"), (self.not_analysed.len(), "not analysed")]
        {
            parts.extend((count > 0).then(|| format!("{count} {what}")));
        }
        format!("{}: {} (seed {})", counted(self.reducers.len(), "reducer"), parts.join(", "), self.seed)
    }
}
