//! `reducer-lab replay`: runs a report's witnesses again, by value, on today's code.

use std::fmt;
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;
use strum::Display;

use super::arguments::{Check, Context};
use super::targets::Scope;
use super::{check, fuzz, output};
use crate::model::error::{Error, Result};
use crate::model::finding::{Evidence, Finding};
use crate::model::reducer_report::Witness;
use crate::model::report::Format;
use crate::model::report::{FORMAT_VERSION, Report, Status};
use crate::model::rule::Severity;
use crate::project::text::{Limit, read_text};
use crate::project::{Loaded, Obstacle};
use crate::reducer::search::{Examiner, refute};
use crate::render::style::{BOLD, GREEN, PLAIN, Pen, RED, YELLOW};

#[derive(Serialize)]
struct Replayed {
    subject: String,
    /// A rule, or a law whose violation was only a trait.
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    severity: Option<Severity>,
    outcome: Fate,
    #[serde(skip_serializing_if = "String::is_empty")]
    detail: String,
    /// The finding's own words, which name the node at fault.
    #[serde(skip)]
    message: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
enum Fate {
    Fixed,
    StillFails,
    NotRunnable,
}

pub(super) fn read_report(path: &Path) -> Result<Report> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    let text = read_text(path, Limit::Data)?;
    let invalid = |error| Error(format!("{} is not a reducer-lab report: {error}", path.display()));
    match serde_json::from_str::<Versioned>(&text).map_err(invalid)?.version {
        FORMAT_VERSION => serde_json::from_str(&text).map_err(invalid),
        other => Err(Error(format!(
            "{} has format version {other}, and this release reads version {FORMAT_VERSION}",
            path.display()
        ))),
    }
}

pub(super) fn run(context: &Context, path: &Path) -> Result<Status> {
    let report = read_report(path)?;
    let findings: Vec<&Finding> = report.findings.iter().chain(report.allowed.iter().map(|it| &it.finding)).collect();
    let mut cases: Vec<(&str, Replayed, Evidence)> = Vec::new();
    let pending = |subject: &str, name: String, severity| Replayed {
        subject: subject.into(),
        name,
        severity,
        outcome: Fate::NotRunnable,
        detail: String::new(),
        message: String::new(),
    };
    for (index, finding) in findings.iter().enumerate() {
        let severity = (index < report.findings.len()).then_some(finding.severity);
        cases.push((
            &finding.target,
            Replayed {
                message: finding.message.clone(),
                ..pending(&finding.subject, finding.rule.to_string(), severity)
            },
            finding.witness.clone(),
        ));
    }
    for reducer in &report.reducers {
        let witnesses = reducer.laws.iter().filter_map(|(law, result)| Some((law, result.witness.as_ref()?)));
        for (law, witness) in witnesses.filter(|(_, witness)| findings.iter().all(|it| it.calls() != Some(witness))) {
            cases.push((
                &reducer.target,
                pending(&reducer.name, law.to_string(), None),
                Evidence::Calls(Box::new(witness.clone())),
            ));
        }
    }
    cases.sort_by_key(|(target, ..)| *target);
    cases.par_chunk_by_mut(|a, b| a.0 == b.0).for_each(|group| {
        let is_graph = group.iter().any(|(.., it)| matches!(it, Evidence::Schedules(_)))
            || group[0].0.starts_with(fuzz::TARGET_PREFIX);
        if let Err(error) = if is_graph { replay_graph(context, group) } else { replay_target(context, group) } {
            group.iter_mut().for_each(|(_, replayed, _)| replayed.detail = error.0.clone());
        }
    });

    let results: Vec<Replayed> = cases.into_iter().map(|(_, replayed, _)| replayed).collect();
    match context.shared.format {
        Format::Json => output::print_json(&serde_json::json!({ "version": FORMAT_VERSION, "replayed": results }))?,
        _ => output::print(&fmt::from_fn(|out| write_text(&mut Pen::new(out), &results)))?,
    }
    let has = |fate, severity: Option<Severity>| {
        results.iter().any(|it| it.outcome == fate && (severity.is_none() || it.severity == severity))
    };
    Ok(match (has(Fate::StillFails, Some(Severity::Error)), has(Fate::NotRunnable, None)) {
        (true, _) => Status::Failed,
        (_, true) => Status::Inconclusive,
        _ => Status::Clean,
    })
}

fn replay_target(context: &Context, group: &mut [(&str, Replayed, Evidence)]) -> Result<()> {
    let scope = Scope::new(context, &[group[0].0.into()], &context.workspace.root)?;
    let inventory = scope.inventory()?;
    let has_calls = group.iter().any(|(.., evidence)| matches!(evidence, Evidence::Calls(_)));
    for (candidate, _) in inventory.candidates.iter().filter(|_| has_calls) {
        let Loaded { subject, .. } =
            candidate.load(&scope.config.settings(candidate.about())).map_err(|obstacle| match obstacle {
                Obstacle::Fatal(error) => error,
                Obstacle::Unfit(why) => Error(format!("it {why}")),
                Obstacle::Unloaded(reason, _) => Error(reason),
            })?;
        let vocabulary = subject.profile().domain.vocabulary();
        for (_, replayed, evidence) in group.iter_mut().filter(|(_, it, _)| it.outcome != Fate::StillFails) {
            if let Evidence::Calls(witness) = evidence {
                (replayed.outcome, replayed.detail) = fate(Examiner::new(&*subject, &vocabulary), witness);
            }
        }
    }
    // What was read from source is read again.
    if group.iter().any(|(.., evidence)| matches!(evidence, Evidence::Facts { .. })) {
        let today = check::examine(context, &scope, inventory, &Check::default())?;
        for (_, replayed, _) in group.iter_mut().filter(|(.., evidence)| matches!(evidence, Evidence::Facts { .. })) {
            replayed.settle(same_finding(&today, replayed));
        }
    }
    Ok(())
}

fn replay_graph(context: &Context, group: &mut [(&str, Replayed, Evidence)]) -> Result<()> {
    let mut today = None;
    for (target, replayed, evidence) in group {
        let failure = match evidence {
            Evidence::Schedules(divergence) => {
                fuzz::replay(context, target, divergence)?.map(|step| format!("step {step} differs"))
            }
            _ => {
                let report = if let Some(report) = today.take() { report } else { fuzz::again(context, target)? };
                same_finding(today.insert(report), replayed)
            }
        };
        replayed.settle(failure);
    }
    Ok(())
}

fn same_finding(today: &Report, replayed: &Replayed) -> Option<String> {
    fn culprit(message: &str) -> Option<&str> {
        message.split('`').nth(1)
    }
    let mut same =
        today.findings.iter().filter(|it| it.rule.to_string() == replayed.name && it.subject == replayed.subject);
    same.find(|it| culprit(&it.message) == culprit(&replayed.message)).map(|finding| finding.message.clone())
}

impl Replayed {
    fn settle(&mut self, failure: Option<String>) {
        (self.outcome, self.detail) = failure.map_or((Fate::Fixed, String::new()), |detail| (Fate::StillFails, detail));
    }
}

fn fate(examiner: Examiner<'_>, witness: &Witness) -> (Fate, String) {
    match refute(examiner, &witness.claim, &witness.scenario).filter(|today| today.gravity() >= witness.gravity()) {
        Some(today) => (Fate::StillFails, today.summary),
        None => examiner.obstacle(witness).map_or((Fate::Fixed, String::new()), |why| (Fate::NotRunnable, why)),
    }
}

fn write_text(pen: &mut Pen<'_, '_>, results: &[Replayed]) -> fmt::Result {
    for Replayed { subject, name, severity, outcome, detail, .. } in results {
        let (style, word) = match (outcome, severity) {
            (Fate::Fixed, _) => (GREEN, "fixed"),
            (Fate::StillFails, Some(_)) => (RED, "still fails"),
            (Fate::StillFails, None) => (PLAIN, "unchanged"),
            (Fate::NotRunnable, _) => (YELLOW, "not runnable"),
        };
        let detail = if detail.is_empty() { String::new() } else { format!(": {detail}") };
        pen.line(0, &[(style, &format!("{word:14}")), (BOLD, subject), (PLAIN, &format!(" {name}{detail}"))])?;
    }
    let fixed = results.iter().filter(|it| it.outcome == Fate::Fixed).count();
    pen.line(0, &[(BOLD, &format!("{fixed} of {} witnesses fixed", results.len()))])
}
