//! `reducer-lab check`.

use std::path::Path;

use super::checked::Checked;
use super::consequences;
use super::context::Context;
use super::examine::{Examination, examine};
use super::graphs::{self, Graphs};
use super::scope::Scope;
use crate::language::host::uninterrupted;
use crate::model::error::{Error, Result};
use crate::model::law::Law;
use crate::model::report::Report;
use crate::project::Baseline;

const NOTHING_FOUND: &str = "found no state field with a reducer, and no graph. Notebooks are not read. Name a function \
    with file.py:name, or see the built-ins with `reducer-lab list`";

pub(crate) struct Request<'a> {
    pub targets: &'a [String],
    pub required: &'a [Law],
    pub cases: Option<usize>,
    pub baseline: Option<&'a Path>,
    pub updates_baseline: bool,
}

pub(crate) fn run(context: &Context<'_>, request: &Request<'_>) -> Result<Report> {
    // A baseline that cannot be used is refused before any work is done.
    let baseline = request.baseline.map(|path| Baseline::read(path, request.updates_baseline)).transpose()?;
    let scope = Scope::new(context, request.targets, &context.workspace.current)?;
    let mut inventory = scope.inventory()?;
    let Graphs { analysis, installations } = graphs::analyse(&scope, &[])?;
    inventory.correct(installations, &context.workspace);
    scope.verify_config(&inventory, &analysis.graphs, &analysis.report.findings)?;
    let Examination { mut report, graphs, reducers } =
        examine(&scope, inventory, analysis, request.required, request.cases)?;
    if report.reducers.is_empty() && report.findings.is_empty() && report.coverage.is_empty() && report.notes.is_empty()
    {
        let unread = report.not_analysed.iter().find(|gap| gap.hides_reducers);
        return Err(Error(unread.map_or(NOTHING_FOUND.into(), |gap| format!("{}: {}", gap.location, gap.reason))));
    }
    let checked = Checked::new(&scope, &report, &graphs, &reducers);
    scope.config.excuse(&mut report);
    match (request.baseline, baseline) {
        (Some(path), _) if request.updates_baseline => {
            uninterrupted(|| Baseline::update(path, &mut report, &|known| checked.includes(known)))?;
        }
        (_, Some(baseline)) => baseline.apply(&mut report, &|known| checked.includes(known)),
        _ => {}
    }
    consequences::fold(&mut report, &graphs);
    Ok(report)
}
