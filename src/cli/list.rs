//! `reducer-lab list`.

use std::fmt;

use serde_json::json;

use super::arguments::Context;
use super::output;
use super::targets::Scope;
use crate::model::error::Result;
use crate::model::reducer_report::{Origin, ReducerReport};
use crate::model::report::Format;
use crate::model::report::Status;
use crate::model::rule::Rule;
use crate::render::style::{BOLD, DIM, PLAIN, Pen, RED};

pub(super) fn run(context: &Context, paths: &[String]) -> Result<Status> {
    let scope = Scope::new(context, paths, &context.workspace.current)?;
    let inventory = scope.inventory()?;
    let mut reducers: Vec<&ReducerReport> = inventory.candidates.iter().map(|(it, _)| it.about()).collect();
    let lost: Vec<_> = inventory.findings.iter().filter(|it| it.rule == Rule::ReducerNotInstalled).collect();
    let found_nothing = reducers.is_empty() && lost.is_empty();
    if paths.is_empty() {
        reducers.extend(context.builtin.entries.iter().map(|entry| entry.about()));
    }

    if context.shared.format == Format::Json {
        let entry = |it: &&ReducerReport| {
            let (file, line) = (&it.location.file, it.location.line);
            json!({"name": it.name, "file": file, "line": line, "origin": it.origin, "target": it.target, "batch": it.batch, "fields": it.fields})
        };
        let reducers: Vec<_> = reducers.iter().map(entry).collect();
        output::print_json(
            &json!({"version": crate::model::report::FORMAT_VERSION, "reducers": reducers, "not_installed": lost, "not_analysed": inventory.gaps}),
        )?;
        return Ok(Status::Clean);
    }
    output::print(&fmt::from_fn(|out| {
        let pen = &mut Pen::new(out);
        let (builtin, own): (Vec<&ReducerReport>, _) = reducers.iter().partition(|it| it.origin == Origin::Builtin);
        for reducer in own {
            let batch = if reducer.batch { ", batch" } else { "" };
            pen.line(0, &[(BOLD, &reducer.name), (DIM, &format!("  {}{batch}", reducer.provenance()))])?;
            let fields = reducer.fields.iter().map(|it| (it.qualified_name(), it.location.to_string()));
            pen.table(2, &fields.collect::<Vec<_>>())?;
        }
        for finding in &lost {
            pen.line(
                0,
                &[(RED, &"not installed  "), (PLAIN, &finding.message), (DIM, &format!("  {}", finding.location))],
            )?;
        }
        for gap in &inventory.gaps {
            pen.line(0, &[(DIM, &format!("not analysed, {}: {}", gap.location, gap.reason))])?;
        }
        if found_nothing {
            pen.line(0, &[(PLAIN, &"No state field with a reducer was found.")])?;
        }
        let names: Vec<&str> = builtin.iter().map(|it| it.name.as_str()).collect();
        if names.is_empty() { Ok(()) } else { pen.paragraph(0, DIM, &format!("Built in: {}", names.join(", "))) }
    }))?;
    Ok(Status::Clean)
}
