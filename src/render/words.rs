//! The wording that every format shares.

use crate::model::finding::Evidence;
use crate::model::fuzz_report::{Divergence, FuzzSummary, OrderTrait, StepView};
use crate::model::phrases::{counted, listed, thousands};
use crate::model::reducer_report::{LawResult, NoneEffect, Origin, ReducerReport, Verdict};
use crate::model::report::{Gap, Report};
use crate::model::rule::Severity;
use crate::model::value::Value;
use crate::model::witness::{Mildness, Texts, Witness};
use crate::reducer::law::{MORE, OPERANDS};

/// Labels and their text.
pub(super) type Rows = Vec<(String, String)>;

impl Witness {
    pub(super) fn input_rows(&self) -> Rows {
        let Texts { mut operands, history, .. } = self.texts();
        let more = operands.split_off(operands.len().min(OPERANDS.len()));
        let label = |(index, name)| if index == 0 { format!("state {name}") } else { format!("update {name}") };
        let mut rows: Rows = OPERANDS.iter().enumerate().map(label).zip(operands).collect();
        if !more.is_empty() {
            rows.push((format!("updates {MORE}"), brief_list(&more)));
        }
        match self.scenario.history.as_slice() {
            [] => {}
            [only] if only.is_same_as(&self.state) => {}
            [_] => rows.insert(1, ("  after the write".into(), history.concat())),
            _ => rows.insert(1, ("  after the writes".into(), brief_list(&history))),
        }
        rows
    }

    /// The inputs and then the evaluations.
    pub(super) fn rows(&self) -> Rows {
        let sides = self.sides.iter().map(|side| side.label.clone()).zip(self.texts().sides);
        self.input_rows().into_iter().chain(sides).collect()
    }
}

fn brief_list(texts: &[String]) -> String {
    Value::list(texts.iter().map(|text| Value::opaque(text, 0))).brief()
}

impl Gap {
    pub(super) fn sentence(&self) -> String {
        format!("not analysed, {}: {}", self.location, self.reason)
    }
}

impl Evidence {
    pub(super) fn rows(&self) -> Rows {
        match self {
            Evidence::Calls(witness) => witness.rows(),
            Evidence::Schedules(divergence) => divergence.rows(),
            Evidence::Facts { facts } => facts.clone(),
        }
    }
}

/// Rows as aligned plain text.
pub(super) fn table(rows: &Rows) -> String {
    let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
    rows.iter().map(|(label, text)| format!("  {label:width$}  {text}")).collect::<Vec<_>>().join("\n")
}

impl LawResult {
    /// The verdict, and whether it is only a mild one.
    pub(super) fn label(&self) -> String {
        match self.witness.as_ref().and_then(|witness| witness.only) {
            Some(Mildness::OutsideVariable) | None => self.verdict.to_string(),
            Some(Mildness::Edge) => "only at the edge".into(),
            Some(Mildness::MessageIds) => "only message ids".into(),
            Some(Mildness::Rounding) => "only rounding".into(),
            Some(Mildness::ListOrder) => "only list order".into(),
        }
    }

    /// What there is to say beside the verdict.
    pub(super) fn detail(&self) -> String {
        let main = match (self.verdict, &self.witness) {
            (Verdict::Holds, _) => Some(counted(self.cases, "case")),
            (Verdict::Violated, Some(witness)) if self.none.is_none() => Some(match witness.only {
                Some(Mildness::ListOrder) => "only in the order of list items".into(),
                Some(Mildness::Edge) => "only with NaN, infinity or numbers at the edge of their type".into(),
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
    pub(super) fn provenance(&self) -> String {
        match self.origin {
            Origin::Builtin => "built-in".into(),
            Origin::Project => self.location.to_string(),
            Origin::Library => format!("from a library, {}", self.location),
        }
    }

    /// What a reader should know beside its verdicts.
    pub(super) fn caveats(&self) -> Vec<String> {
        let edge = |witness: &Witness| {
            let Texts { operands, .. } = witness.texts();
            format!("At the edge of its types, f({}) {}.", operands.join(", "), witness.summary)
        };
        self.edges.iter().map(edge).chain(self.notes.iter().cloned()).collect()
    }

    /// The lines that no input ran, grouped by file.
    pub(super) fn unreached_lines(&self) -> Option<String> {
        let files = self.unreached.chunk_by(|a, b| a.file == b.file).map(|lines| {
            let numbers: Vec<String> = lines.iter().map(|location| location.line.to_string()).collect();
            format!("{}:{}", lines[0].file, numbers.join(", "))
        });
        (!self.unreached.is_empty()).then(|| files.collect::<Vec<_>>().join("; "))
    }
}

impl Report {
    /// The run in one line.
    pub(super) fn summary(&self) -> String {
        let findings = |severity| self.findings.iter().filter(|finding| finding.severity == severity).count();
        let mut parts =
            vec![counted(findings(Severity::Error), "error"), counted(findings(Severity::Warning), "warning")];
        let undecided = self.reducers.iter().filter(|reducer| reducer.is_inconclusive()).count()
            + self.coverage.graphs.iter().filter(|graph| graph.lacks_a_verdict).count();
        for (count, what) in
            [(undecided, "inconclusive"), (self.allowed.len(), "allowed"), (self.not_analysed.len(), "not analysed")]
        {
            if count > 0 {
                parts.push(format!("{count} {what}"));
            }
        }
        let graphs = self.fuzz.as_ref().map_or(self.coverage.graphs.len(), |fuzz| fuzz.graphs);
        let mut subjects = Vec::new();
        if self.fuzz.is_none() {
            subjects.push(counted(self.reducers.len(), "reducer"));
        }
        if graphs > 0 {
            subjects.push(counted(graphs, "graph"));
        }
        format!("{}: {} (seed {})", subjects.join(", "), parts.join(", "), self.seed)
    }
}

impl Divergence {
    fn rows(&self) -> Rows {
        let mut rows: Rows = self.graph.iter().map(|graph| ("graph".into(), graph.to_string())).collect();
        for run in &self.runs {
            let step = run.steps.get(self.step);
            let state = step.and_then(|step| step.state.as_ref());
            let value = self.channel.as_ref().map_or(state, |channel| state?.get(channel));
            let outcome = value.map(Value::brief).or(run.error.clone()).unwrap_or_else(|| "nothing".into());
            let finished = self.race(run).map(StepView::finish_order).unwrap_or_default();
            rows.push((format!("finishing {}", listed(&finished)), outcome));
        }
        rows
    }
}

impl OrderTrait {
    pub(super) fn sentence(&self) -> String {
        let what = match self.only {
            Some(Mildness::Rounding) => "the rounding",
            Some(_) => "the order of the items",
            None => "the value",
        };
        format!("In step {}, another task order would change {what} of `{}`.", self.step, self.channel)
    }
}

impl FuzzSummary {
    pub(super) fn rows(&self) -> Rows {
        let graphs = |count| counted(count, "graph");
        let by_task_order = ("Changed by task order", graphs(self.task_order_dependent));
        let mut rows = Vec::new();
        if self.recorded_steps > 0 {
            rows.extend([by_task_order, ("Refolded", counted(self.recorded_steps, "recorded step"))]);
        } else {
            rows.extend([("Changed by finish order", graphs(self.finish_order_dependent)), by_task_order]);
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
