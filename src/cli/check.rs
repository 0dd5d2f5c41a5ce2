//! `reducer-lab check`.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use rayon::prelude::*;

use super::arguments::{Check, Context};
use super::output;
use super::targets::Scope;
use crate::language::host::uninterrupted;
use crate::model::error::{Error, Result};
use crate::model::report::{Report, Status};
use crate::project::{Baseline, Candidate, Inventory, Job};
use crate::reducer::search::Options;

pub(super) fn run(context: &Context, arguments: &Check) -> Result<Status> {
    let baseline =
        arguments.baseline.as_deref().map(|path| Baseline::read(path, arguments.update_baseline)).transpose()?;
    let scope = Scope::new(context, &arguments.targets, &context.workspace.current)?;
    let inventory = scope.inventory()?;
    scope.verify_config(&inventory)?;
    let hidden =
        inventory.gaps.iter().find(|gap| gap.hides_reducers).map(|gap| format!("{}: {}", gap.location, gap.reason));
    let mut report = examine(context, &scope, inventory, arguments)?;
    if report.reducers.is_empty() && report.findings.is_empty() && report.graphs.is_empty() {
        let hint = "found no state field with a reducer, and no graph. Notebooks are not read. Name a function with file.py:name, or see the built-ins with `reducer-lab list`";
        return Err(Error(hidden.unwrap_or(hint.into())));
    }
    scope.config.excuse(&mut report);
    if let Some(baseline) = baseline {
        let files: HashSet<String> = scope.files().iter().map(|file| context.workspace.relative(file)).collect();
        let decided = |is_decided: bool| -> HashSet<(String, String)> {
            let reducers = report.reducers.iter().filter(|it| it.is_inconclusive() != is_decided);
            reducers.map(|it| (it.location.file.clone(), it.name.clone())).collect()
        };
        let (decided, undecided) = (decided(true), decided(false));
        let was_checked = |file: &str, subject: &str| {
            let (reducer, is_gone) =
                ((file.into(), subject.into()), !files.is_empty() && !context.workspace.root.join(file).exists());
            !undecided.contains(&reducer)
                && (decided.contains(&reducer) || files.contains(file) || (is_gone && !file.starts_with("builtin:")))
        };
        uninterrupted(|| baseline.apply(&mut report, arguments.update_baseline, was_checked))?;
    }
    output::report(context, "check", &Report { strict: arguments.strict, ..report })
}

pub(super) fn examine(
    context: &Context,
    scope: &Scope<'_>,
    inventory: Inventory<'_>,
    arguments: &Check,
) -> Result<Report> {
    let seed = context.shared.seed;
    let progress = output::progress(inventory.candidates.len(), "reducers");
    let check = |(candidate, named): &(Box<dyn Candidate + '_>, bool)| {
        let settings = scope.config.settings(candidate.about());
        let required = [&arguments.require[..], &settings.require].concat();
        let options = Options { seed, cases: arguments.cases.map(NonZeroUsize::get), required };
        let report = candidate.check(&Job { options, settings, named: *named });
        progress.inc(1);
        report
    };
    let parts = inventory.candidates.par_iter().with_max_len(1).map(check).collect::<Result<Vec<_>>>();
    let graphs = parts.is_ok().then(|| scope.python.check_graphs(&scope.files(), seed));
    progress.finish_and_clear();

    let from_source = Report { findings: inventory.findings, not_analysed: inventory.gaps, ..Report::new(seed) };
    let mut report = Report::merged(seed, parts?.into_iter().chain([from_source]).chain(graphs));
    // A function that serves several types shows one fault in each of them.
    report.findings.dedup_by(|later, first| {
        let is_same = (later.rule, &later.location, &later.subject) == (first.rule, &first.location, &first.subject)
            && later.calls().map(|it| &it.claim) == first.calls().map(|it| &it.claim);
        let new: Vec<String> =
            later.fields.iter().filter(|it| is_same && !first.fields.contains(it)).cloned().collect();
        first.fields.extend(new);
        is_same
    });
    report.findings.iter_mut().for_each(|finding| finding.source = context.workspace.excerpt(&finding.location));
    Ok(report)
}
