//! `reducer-lab list`.

use super::context::Context;
use super::scope::Scope;
use crate::model::answers::Listing;
use crate::model::error::Result;

/// With no `paths` it lists the current folder's reducers and the built-ins.
pub(crate) fn run(context: &Context<'_>, paths: &[String]) -> Result<Listing> {
    let scope = Scope::new(context, paths, &context.workspace.current)?;
    let inventory = scope.inventory()?;
    let builtins = if paths.is_empty() { &context.builtin.entries[..] } else { &[] };
    Ok(Listing {
        reducers: inventory.candidates.into_iter().map(|candidate| candidate.about).collect(),
        not_installed: inventory.findings,
        not_analysed: inventory.gaps,
        builtins: builtins.iter().map(|entry| entry.about().clone()).collect(),
    })
}
