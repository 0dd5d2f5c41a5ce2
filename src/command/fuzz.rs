//! `reducer-lab fuzz`.

use std::path::Path;

use super::against::EngineComparison;
use super::context::{Context, Languages};
use super::examine::finish;
use super::fuzz_target::FuzzTarget;
use super::graph_file::GraphFile;
use super::scope::Scope;
use crate::graph::coverage::Analysis;
use crate::graph::engine::generated::{Campaign, Reducers};
use crate::graph::fuzz::fuzz;
use crate::graph::options::Options;
use crate::language::host::{BuiltGraph, LiveRunner};
use crate::language::inventory::Inventory;
use crate::model::error::{Error, Result};
use crate::model::report::Report;
use crate::model::schedule::CommitOrder;
use crate::project::{Config, Limit, read_text};

pub(crate) struct Request<'a> {
    /// With none, graphs are generated.
    pub targets: &'a [String],
    pub options: Options,
    pub against_langgraph: bool,
    /// JSON, or `@` and a file that holds it.
    pub input: Option<&'a str>,
    pub checkpoints: Option<&'a Path>,
    pub shows_stored_text: bool,
}

pub(crate) fn run(context: &Context<'_>, request: &Request<'_>) -> Result<Report> {
    if request.targets.is_empty() {
        return generated(context, request);
    }
    let base = &context.workspace.current;
    let input = request.input.map(|text| read_input(text, base)).transpose()?;
    let mut reports = Vec::new();
    for typed in request.targets {
        let target = FuzzTarget::new(typed, input.clone(), request.checkpoints, request.options.orders, base)?;
        let config = Config::nearest(&target.file)?;
        let Analysis { mut report, graphs } = analyse(context, &target, &config, request)?;
        let is_elsewhere = |key: String| graphs.iter().all(|graph| !graph.facts.channels.contains_key(&key));
        // It may be another graph's key, or a slip that would leave the invariant unchecked.
        if target.name.is_some() && config.graph_invariants().into_iter().filter_map(|it| it.key).any(is_elsewhere) {
            Scope::new(context, &[target.file.display().to_string()], base)?.verify_config(&Inventory::default())?;
        }
        config.excuse(&mut report);
        reports.push(report);
    }
    Ok(Report::merged(request.options.seed, reports))
}

fn read_input(given: &str, base: &Path) -> Result<serde_json::Value> {
    let text = given.strip_prefix('@').map_or(Ok(given.into()), |file| read_text(&base.join(file), Limit::Data))?;
    serde_json::from_str(&text).map_err(|error| Error(format!("--input is not JSON: {error}")))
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
        Some(name) => built_graph(&languages, target, name, config, request)?,
        None => graph_file(context, &languages, target, request)?,
    };
    for finding in &mut analysis.report.findings {
        finding.target = target.stored(&context.workspace);
    }
    finish(&mut analysis.report, &context.workspace);
    Ok(analysis)
}

pub(super) fn build<'a>(
    languages: &'a Languages<'_>,
    file: &Path,
    name: &str,
    config: &Config,
) -> Result<BuiltGraph<'a>> {
    let front_end = languages.of(file).ok_or_else(|| Error(format!("{} is not a source file", file.display())))?;
    front_end.build_graph(file, name, &config.graph_invariants())
}

fn built_graph(
    languages: &Languages<'_>,
    target: &FuzzTarget,
    name: &str,
    config: &Config,
    request: &Request<'_>,
) -> Result<Analysis> {
    if request.against_langgraph || request.options.commit_order == CommitOrder::Finish {
        let why =
            "--against-langgraph and --commit-order are for the engine, and a Python graph runs on LangGraph itself";
        return Err(Error(why.into()));
    }
    let graph = build(languages, &target.file, name, config)?;
    match &target.checkpoints {
        Some(file) => graph.analyse_threads(file, &request.options, request.shows_stored_text),
        None => fuzz(&LiveRunner::new(&graph, target.input.as_ref())?, &request.options),
    }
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
    let (reducers, semantics) = (Reducers::of(&[&context.builtin, &context.own]), request.options.commit_order.into());
    let file =
        GraphFile::read(&target.file, &context.workspace.relative(&target.file), target.input.as_ref(), &reducers)?;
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
