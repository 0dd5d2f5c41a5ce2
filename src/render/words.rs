//! The wording that every format shares.

use super::style::{counted, thousands};
use crate::model::finding::{Evidence, Finding};
use crate::model::fuzz_report::{Divergence, FuzzSummary, OrderTrait};
use crate::model::reducer_report::{LawResult, Mildness, NoneEffect, Origin, ReducerReport, Verdict, Witness};
use crate::model::report::Report;
use crate::model::rule::{Rule, Severity};
use crate::model::value::Value;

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
        rows.into_iter()
            .map(|row| if self.javascript { (in_javascript(&row.0), in_javascript(&row.1)) } else { row })
            .collect()
    }

    pub(crate) fn speak_javascript(&mut self) {
        (self.javascript, self.summary) = (true, in_javascript(&self.summary));
    }
}

/// `text` with Python's words for constants and exceptions replaced, outside its strings.
fn in_javascript(text: &str) -> String {
    let translated = |code: &str| {
        code.replace("None", "null").replace("True", "true").replace("False", "false").replace("raises", "throws")
    };
    text.split('"')
        .enumerate()
        .map(|(index, part)| if index % 2 == 0 { translated(part) } else { part.into() })
        .collect::<Vec<String>>()
        .join("\"")
}

impl Evidence {
    pub(crate) fn rows(&self) -> Rows {
        match self {
            Evidence::Calls(witness) => witness.rows(),
            Evidence::Schedules(divergence) => divergence.rows(),
            Evidence::Facts { facts } => facts.clone(),
        }
    }
}

impl Finding {
    /// What the fault does to a running graph.
    pub(crate) fn consequence(&self) -> &'static str {
        let law = self.calls().and_then(|witness| witness.claim.law());
        match law {
            Some(law) if self.rule == Rule::RequiredLaw => law.consequence(),
            _ => self.rule.page().consequence,
        }
    }
}

/// Rows as aligned plain text.
pub(crate) fn table(rows: &Rows) -> String {
    let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    rows.iter().map(|(label, text)| format!("  {label:width$}  {text}")).collect::<Vec<_>>().join("\n")
}

impl LawResult {
    /// The verdict, and whether it is only a mild one.
    pub(crate) fn label(&self) -> String {
        match self.witness.as_ref().and_then(|witness| witness.only) {
            Some(Mildness::OutsideVariable) | None => self.verdict.to_string(),
            Some(mildness) => format!("only {mildness}").replace('-', " "),
        }
    }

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
        let sides =
            [(if self.undefined.is_some() { "null" } else { "None" }, self.none), ("undefined", self.undefined)];
        let sides = sides.into_iter().filter_map(|(word, sides)| {
            Some(format!(
                "{word} as the state {}, {word} as the update {}",
                sides?.state.phrase(),
                sides?.update.phrase()
            ))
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
            NoneEffect::Changes => "does not raise, but changes the result",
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
        let graphs = self.graphs.len() + self.fuzz.as_ref().map_or(0, |fuzz| fuzz.graphs);
        let subjects = [(self.reducers.len(), "reducer", self.fuzz.is_none()), (graphs, "graph", graphs > 0)];
        let subjects: Vec<String> =
            subjects.iter().filter(|it| it.2).map(|(count, noun, _)| counted(*count, noun)).collect();
        format!("{}: {} (seed {})", subjects.join(", "), parts.join(", "), self.seed)
    }
}

/// Names with commas between, cut short when there are many.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    const MAX_NAMES: usize = 8;
    let shown: Vec<&str> = names.iter().take(MAX_NAMES).map(AsRef::as_ref).collect();
    let more = if names.len() > MAX_NAMES { format!(" and {} more", names.len() - MAX_NAMES) } else { String::new() };
    shown.join(", ") + &more
}

impl Divergence {
    pub(crate) fn message(&self, cause: &str) -> String {
        let what = self.channel.as_ref().map_or("how the run goes on".into(), |channel| format!("`{channel}`"));
        format!("{what} after step {} depends on which task finishes first: {cause}", self.step)
    }

    fn rows(&self) -> Rows {
        let mut rows: Rows = self.graph.iter().map(|graph| ("graph".into(), graph.to_string())).collect();
        for run in &self.runs {
            let step = run.steps.get(self.step);
            let state = step.and_then(|step| step.state.as_ref());
            let value = self.channel.as_ref().map_or(state, |channel| state?.get(channel));
            let outcome = value.map(Value::brief).or(run.error.clone()).unwrap_or_else(|| "nothing".into());
            // What a race did may only show in a later step.
            let race = run.steps.iter().take(self.step + 1).rfind(|it| it.tasks.len() > 1).or(step);
            rows.push((
                format!("finishing {}", listed(&race.map(|it| it.finish_order()).unwrap_or_default())),
                outcome,
            ));
        }
        rows
    }
}

impl OrderTrait {
    pub(crate) fn sentence(&self) -> String {
        let what = match self.only {
            Some(Mildness::Rounding) => "the rounding",
            Some(_) => "the order of the items",
            None => "the value",
        };
        format!("In step {}, another task order would change {what} of `{}`.", self.step, self.channel)
    }
}

impl FuzzSummary {
    pub(crate) fn rows(&self) -> Rows {
        let graphs = |count| counted(count, "graph");
        let mut rows = vec![
            ("Changed by finish order", graphs(self.finish_order_dependent)),
            ("Changed by task order", graphs(self.task_order_dependent)),
        ];
        if self.recorded_steps > 0 {
            rows = vec![rows.remove(1), ("Refolded", counted(self.recorded_steps, "recorded step"))];
        } else {
            let (contested, exhaustive, threaded) =
                (thousands(self.contested), thousands(self.exhaustive), thousands(self.threaded));
            rows.push(("Covered", format!("{} of {}", counted(self.schedules, "schedule"), graphs(self.graphs))));
            rows.push((
                "",
                format!("{contested} with contested channels, {exhaustive} in every order, {threaded} also on threads"),
            ));
        }
        if self.predicted_stable > 0 {
            let (steps, changed) =
                (counted(self.predicted_stable, "contested step"), thousands(self.law_contradictions));
            rows.push(("Against the laws", format!("{steps} had reducers that commute; task order changed {changed}")));
        }
        rows.into_iter().map(|(label, text)| (label.into(), text)).collect()
    }
}
