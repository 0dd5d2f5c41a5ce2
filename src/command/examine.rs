//! Checks every reducer and graph of a scope, and makes one report of them.

use std::collections::HashMap;

use rayon::prelude::*;

use super::scope::Scope;
use crate::graph::coverage::{Analysis, Coverage};
use crate::language::front_end::Loaded;
use crate::language::host::Obstacle;
use crate::language::inventory::{Candidate, Inventory};
use crate::model::error::{Error, Result};
use crate::model::finding::Finding;
use crate::model::law::Law;
use crate::model::reducer_report::{FieldUse, Origin, ReducerReport};
use crate::model::report::Report;
use crate::model::rule::Rule;
use crate::project::{Settings, Workspace};
use crate::reducer::declaration::Installed;
use crate::reducer::generate::DEFAULT_CASES;
use crate::reducer::search::{self, Options};

/// The target of a finding that the graphs of several files share.
pub(super) const WHOLE_PROJECT: &str = ".";

/// A report, and how closely each thing was looked at.
pub(super) struct Examination {
    pub report: Report,
    pub graphs: Vec<Coverage>,
    pub reducers: Vec<Examined>,
}

/// What was asked of one reducer.
pub(super) struct Examined {
    pub about: ReducerReport,
    pub was_loaded: bool,
    /// Every law got a verdict on at least the usual number of cases, and no check was left out or cut short.
    pub is_decided: bool,
    /// It is the user's own or they named it, so that all its faults are reported.
    pub is_users: bool,
    /// The names of the laws and invariants.
    pub required: Vec<String>,
}

impl Examined {
    /// Whether its check would have reported a finding of `rule` with these `causes`.
    pub fn could_show<'a>(&self, rule: Rule, causes: impl IntoIterator<Item = &'a String>) -> bool {
        match rule {
            Rule::ReducerNotInstalled | Rule::DefaultIgnored => self.was_loaded,
            Rule::RequiredLaw => self.is_decided && causes.into_iter().any(|cause| self.required.contains(cause)),
            _ => self.is_decided && (self.is_users || rule.is_about_use()),
        }
    }

    pub fn serves(&self, field: &str) -> impl Iterator<Item = &FieldUse> {
        self.about.fields.iter().filter(move |it| it.qualified_name() == field)
    }
}

impl Rule {
    /// Whether it is about how a reducer is used, and so applies to a library's too.
    fn is_about_use(self) -> bool {
        matches!(
            self,
            Rule::FirstWriteSkipsReducer | Rule::RequiredLaw | Rule::DefaultIgnored | Rule::ReducerNotInstalled
        )
    }
}

/// `graphs` is what came of the scope's graphs, which are checked first because they show the real reducers.
pub(super) fn examine(
    scope: &Scope<'_>,
    inventory: Inventory<'_>,
    graphs: Analysis,
    required: &[Law],
    cases: Option<usize>,
) -> Result<Examination> {
    let (context, seed) = (scope.context, scope.context.seed);
    context.progress.start(inventory.candidates.len(), "reducers");
    let check = |candidate: &Candidate<'_>| {
        let settings = Settings { start: candidate.start.clone(), ..scope.config.settings(&candidate.about) };
        let options =
            candidate.code.options(&Options { seed, cases, required: [required, &settings.require].concat() });
        let checked = check_reducer(candidate, &settings, &options, &context.workspace);
        context.progress.advance();
        checked
    };
    let checked = inventory.candidates.par_iter().with_max_len(1).map(check).collect::<Result<Vec<_>>>()?;
    let (reports, reducers): (Vec<_>, Vec<_>) = checked.into_iter().unzip();

    let from_source = Report { findings: inventory.findings, not_analysed: inventory.gaps, ..Report::new(seed) };
    let Analysis { mut report, graphs } =
        Analysis::merged(seed, reports.into_iter().chain([from_source]).map(Analysis::from).chain([graphs]));
    report.not_analysed.sort();
    report.not_analysed.dedup();
    finish(&mut report, &context.workspace);
    Ok(Examination { report, graphs, reducers })
}

fn check_reducer(
    candidate: &Candidate<'_>,
    settings: &Settings,
    options: &Options,
    workspace: &Workspace,
) -> Result<(Report, Examined)> {
    let Candidate { about, language, code, fields, is_foreign, is_named, .. } = candidate;
    let laws = options.required.iter().map(Law::to_string);
    let mut examined = Examined {
        about: about.clone(),
        was_loaded: false,
        is_decided: false,
        is_users: about.origin != Origin::Library || *is_named,
        required: laws.chain(settings.invariants.iter().map(|it| it.label.clone())).collect(),
    };
    // These come first, while the workers are still free.
    let defaults: Vec<_> = fields.iter().map(|field| field.reducer.code.default_value()).collect();
    let mut report = Report::new(options.seed);
    match code.load(settings) {
        Err(Obstacle::Fatal(error)) => return Err(error),
        Err(Obstacle::NoReducer) => {}
        Err(Obstacle::Unfit(misfit)) if fields.is_empty() => {
            return Err(Error(format!("`{}` {}", about.name, misfit.phrase(*language))));
        }
        Err(Obstacle::Unfit(misfit)) => {
            report.findings =
                fields.iter().flat_map(|it| it.judge(Installed::No(&misfit), *language, workspace)).collect();
        }
        Err(Obstacle::Unloaded { reason, remedy }) => report.reducers.push(about.clone().undecided(&reason, &remedy)),
        Ok(Loaded { subject, definition }) => {
            if *is_foreign && fields.is_empty() {
                examined.about.location = definition.unwrap_or(examined.about.location);
            }
            let is_an_aside = !examined.is_users && examined.required.is_empty();
            let check = if is_an_aside { search::check_laws } else { search::check };
            report = check(&*subject, examined.about.clone(), options);
            code.excuse(&mut report);
            examined.was_loaded = true;
            examined.is_decided = report.reducers.iter().all(|it| !it.is_inconclusive() && it.notes == about.notes)
                && options.cases.is_none_or(|cases| cases >= DEFAULT_CASES);
            for mut finding in std::mem::take(&mut report.findings) {
                if examined.is_users || finding.rule.is_about_use() {
                    finding.reproduction =
                        finding.calls().and_then(|it| code.reproduce_calls(it, subject.profile().batch, settings));
                    report.findings.extend(placed(finding, candidate));
                }
            }
            for (field, default) in fields.iter().zip(&defaults) {
                let channel = Installed::Yes { start: &subject.profile().domain.start, default: default.as_ref() };
                report.findings.extend(field.judge(channel, *language, workspace));
            }
        }
    }
    Ok((report, examined))
}

/// Puts a finding where the user can fix it, which may be in several places.
fn placed(finding: Finding, candidate: &Candidate<'_>) -> Vec<Finding> {
    let is_about_the_field = finding.rule == Rule::FirstWriteSkipsReducer;
    if candidate.fields.is_empty() || !(candidate.is_foreign || is_about_the_field) {
        return vec![finding];
    }
    let at_fields = candidate.about.fields.iter().map(|field| Finding {
        subject: if is_about_the_field { &field.key } else { &finding.subject }.clone(),
        key: Some(field.key.clone()),
        location: field.location.clone(),
        fields: vec![field.qualified_name()],
        ..finding.clone().with_cause(&field.qualified_name())
    });
    at_fields.collect()
}

/// Quotes each finding's source, merges those that are one fault, and gives them their ids.
pub(super) fn finish(report: &mut Report, workspace: &Workspace) {
    // The gravest of those that merge comes first, and is the one that is kept.
    report.index_findings();
    let mut positions = HashMap::new();
    for mut finding in std::mem::take(&mut report.findings) {
        finding.source = workspace.excerpt(&finding.location);
        if let Some(at) = finding.calls().and_then(|witness| witness.at.clone()) {
            finding = finding.with_code(&workspace.code_at(&at));
        }
        // A function that serves several types or graphs shows one fault in each of them.
        let causes = if finding.nodes.is_empty() { finding.causes.clone() } else { Vec::new() };
        let identity = (finding.rule, finding.location.clone(), finding.subject.clone(), causes);
        let position = *positions.entry(identity).or_insert(report.findings.len());
        match report.findings.get_mut(position) {
            Some(known) => {
                if known.target != finding.target && !known.nodes.is_empty() {
                    known.target = WHOLE_PROJECT.into();
                }
                known.absorb(&finding);
                if known.run.is_none() && finding.run.is_some() {
                    (known.run, known.evidence) = (finding.run, finding.evidence);
                }
            }
            None => report.findings.push(finding),
        }
    }
    report.index_findings();
}
