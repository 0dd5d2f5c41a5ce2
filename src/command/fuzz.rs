//! `reducer-lab fuzz`.

use std::path::Path;

use super::against::EngineComparison;
use super::consequences;
use super::context::{Context, Languages};
use super::examine::finish;
use super::fuzz_built;
pub(crate) use super::fuzz_request::Request;
use super::fuzz_target::{FuzzTarget, RunArguments};
use super::graph_file::GraphFile;
use super::scope::Scope;
use crate::graph::coverage::Analysis;
use crate::graph::engine::generated::{Campaign, Reducers};
use crate::graph::fuzz::fuzz;
use crate::language::inventory::Inventory;
use crate::model::error::{Error, Result};
use crate::model::report::Report;
use crate::project::{Config, Limit, read_text};

pub(crate) fn run(context: &Context<'_>, request: &Request<'_>) -> Result<Report> {
    if request.targets.is_empty() {
        return generated(context, request);
    }
    let base = &context.workspace.current;
    let json = |option, text: Option<&str>| text.map(|text| read_json(option, text, base)).transpose();
    let arguments = RunArguments {
        input: json("--input", request.input)?,
        context: json("--context", request.context)?,
        config: json("--config", request.config)?,
    };
    let mut reports = Vec::new();
    for typed in request.targets {
        let target = FuzzTarget::new(typed, arguments.clone(), request.checkpoints, request.options.orders, base)?;
        let config = Config::nearest(&target.file)?;
        let Analysis { mut report, graphs } = analyse(context, &target, &config, request)?;
        let is_elsewhere = |key: String| graphs.iter().all(|graph| !graph.facts.channels.contains_key(&key));
        // It may be another graph's key, or a slip that would leave the invariant unchecked.
        if target.name.is_some() && config.graph_invariants().into_iter().filter_map(|it| it.key).any(is_elsewhere) {
            Scope::new(context, &[target.file.display().to_string()], base)?.verify_config(
                &Inventory::default(),
                &graphs,
                &report.findings,
            )?;
        }
        config.excuse(&mut report);
        consequences::fold(&mut report, &graphs);
        reports.push(report);
    }
    Ok(Report::merged(request.options.seed, reports))
}

fn read_json(option: &str, given: &str, base: &Path) -> Result<serde_json::Value> {
    let text = given.strip_prefix('@').map_or(Ok(given.into()), |file| read_text(&base.join(file), Limit::Data))?;
    serde_json::from_str(&text).map_err(|error| Error(format!("{option} is not JSON: {error}")))
}

/// Of `request`, only the ways to fuzz count here.
pub(super) fn analyse(
    context: &Context<'_>,
    target: &FuzzTarget,
    config: &Config,
    request: &Request<'_>,
) -> Result<Analysis> {
    let languages = Languages::around(context, &target.file)?;
    let mut analysis = match &target.name {
        Some(name) => fuzz_built::analyse(context, &languages, target, name, config, request)?,
        None => graph_file(context, &languages, target, request)?,
    };
    for finding in &mut analysis.report.findings {
        finding.target = target.stored(&context.workspace);
    }
    finish(&mut analysis.report, &context.workspace);
    Ok(analysis)
}

fn graph_file(
    context: &Context<'_>,
    languages: &Languages<'_>,
    target: &FuzzTarget,
    request: &Request<'_>,
) -> Result<Analysis> {
    if target.checkpoints.is_some() {
        return Err(Error("--checkpoints needs the Python graph that made them, as file.py:graph".into()));
    }
    if target.arguments.context.is_some() || target.arguments.config.is_some() {
        return Err(Error("--context and --config are for a Python graph, as file.py:graph".into()));
    }
    let (reducers, semantics) = (Reducers::of(&[&context.builtin, &context.own]), request.options.commit_order.into());
    let file = GraphFile::read(
        &target.file,
        &context.workspace.relative(&target.file),
        target.arguments.input.as_ref(),
        &reducers,
    )?;
    let Ok(mut analysis) = fuzz(&file.graph.runner(semantics), &request.options);
    if request.against_langgraph {
        let comparison = EngineComparison { workers: &languages.python.workers, reducers: &reducers, semantics };
        analysis.report.fuzz.get_or_insert_default().langgraph =
            Some(comparison.of(1, &|_| file.spec.clone(), &|| ())?);
    }
    Ok(analysis)
}

fn generated(context: &Context<'_>, &Request { ref options, against_langgraph, .. }: &Request<'_>) -> Result<Report> {
    // A host program's own reducers have no Python twins.
    let registries = if against_langgraph { vec![&context.builtin] } else { vec![&context.builtin, &context.own] };
    let campaign = Campaign::new(&registries, options);
    let advance = || context.progress.advance();
    context.progress.start(options.graphs, "graphs");
    let mut report = campaign.run(&advance);
    if against_langgraph {
        let languages = Languages::around(context, &context.workspace.current)?;
        let (workers, semantics) = (&languages.python.workers, options.commit_order.into());
        let comparison = EngineComparison { workers, reducers: &campaign.reducers, semantics };
        context.progress.start(options.graphs, "graphs on LangGraph");
        let compared = comparison.of(options.graphs, &|index| campaign.graph(index).0, &advance)?;
        report.fuzz.get_or_insert_default().langgraph = Some(compared);
    }
    Ok(report)
}
