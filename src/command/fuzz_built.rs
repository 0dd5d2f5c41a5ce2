//! `fuzz` on a graph that the user's code builds.

use std::path::Path;

use super::context::{Context, Languages};
use super::fuzz_request::Request;
use super::fuzz_target::{FuzzTarget, RunArguments};
use super::graphs::refusal;
use crate::graph::causes;
use crate::graph::coverage::{Analysis, Coverage};
use crate::graph::facts::{BlindSpot, Hidden};
use crate::graph::simulation::{Budget, Given, Simulated, simulate};
use crate::language::front_end::GraphMaker;
use crate::language::host::{BuiltGraph, LiveRunner, Recipe, Studio};
use crate::model::coverage::GraphCoverage;
use crate::model::error::{Error, Result};
use crate::model::report::{Gap, Report};
use crate::model::schedule::CommitOrder;
use crate::model::value::Value;
use crate::project::{Config, RunNodes};

pub(super) fn analyse(
    context: &Context<'_>,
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
    if target.checkpoints.is_none() {
        verify_that_nodes_may_run(context, config)?;
    }
    let (maker, studio) = studio(context, languages, &target.file, config)?;
    let (graph, gaps) = build(context, maker, &studio, &target.file, name)?;
    let mut analysis = match &target.checkpoints {
        Some(file) => graph.analyse_threads(file, &request.options, request.shows_stored_text)?,
        None => at_length(maker, &graph, &given(target, name, config)?, request)?,
    };
    analysis.report.not_analysed.extend(gaps);
    Ok(analysis)
}

/// `run = "never"` in the configuration is about `check`. To fuzz a graph is to ask for its nodes to run.
pub(super) fn verify_that_nodes_may_run(context: &Context<'_>, config: &Config) -> Result<()> {
    let configured = if config.run == RunNodes::Never { RunNodes::Auto } else { config.run };
    refusal(context.run.unwrap_or(configured)).map_or(Ok(()), |why| Err(Error(why.into())))
}

pub(super) fn studio<'a>(
    context: &Context<'_>,
    languages: &'a Languages<'_>,
    file: &Path,
    config: &Config,
) -> Result<(&'a dyn GraphMaker, Studio<'a>)> {
    let maker = languages.of(file).and_then(|front_end| front_end.graph_maker()).ok_or_else(|| {
        Error(format!("`fuzz` does not run TypeScript or JavaScript, such as {}", context.workspace.relative(file)))
    })?;
    Ok((maker, maker.studio(&[file.into()], &config.graph_invariants())?))
}

/// The graph that `name` gives in `file`, and the statements that failed on the way.
pub(super) fn build<'a>(
    context: &Context<'_>,
    maker: &dyn GraphMaker,
    studio: &'a Studio<'a>,
    file: &Path,
    name: &str,
) -> Result<(BuiltGraph<'a>, Vec<Gap>)> {
    let (way, location) = maker.way_to(file, name)?;
    let name = format!("{}:{name}", context.workspace.relative(file));
    let unloaded = |why: String| Error(format!("{name} cannot be loaded: {why}"));
    let surveyed = studio.survey(&way).map_err(|error| unloaded(error.0))?;
    let Some(index) = surveyed.result else {
        let cause = studio.cause(&surveyed, surveyed.unfinished.last().map(|it| &it.error));
        return Err(cause.map_or(
            Error(format!(
                "{name} is not a graph, a StateGraph, or a function that makes one. Name a method as `Class.method`"
            )),
            unloaded,
        ));
    };
    let graph = studio.choose(Recipe { way, index }, &name, &location).map_err(|error| unloaded(error.0))?;
    Ok((graph, studio.gaps(&surveyed)))
}

/// What was typed, and else what the configuration has for this graph.
pub(super) fn given(target: &FuzzTarget, name: &str, config: &Config) -> Result<Given> {
    let mut settings = config.graphs.values();
    let configured = settings.find(|it| it.target.file == target.file && it.target.name == name);
    let Given { inputs, context, config } = configured.map(Given::from).unwrap_or_default();
    let value = |json: &Option<serde_json::Value>| {
        json.clone().map(serde_json::from_value::<Value>).transpose().map_err(Error::unfit_input)
    };
    let RunArguments { input, context: typed_context, config: typed_config } = &target.arguments;
    let config = value(typed_config)?.or(config).map(|it| it.get("configurable").unwrap_or(&it).clone());
    if config.as_ref().is_some_and(|it| it.entries().is_none()) {
        return Err(Error("--config must be a JSON object".into()));
    }
    Ok(Given {
        inputs: value(input)?.map_or(inputs, |input| vec![input]),
        context: value(typed_context)?.or(context),
        config,
    })
}

fn at_length(maker: &dyn GraphMaker, graph: &BuiltGraph<'_>, given: &Given, request: &Request<'_>) -> Result<Analysis> {
    given.inputs.iter().try_for_each(|input| graph.verify_input(input)).map_err(Error::unfit_input)?;
    let Request { options, stored, .. } = request;
    let (read, brief) = maker.read_built(graph);
    let runner = LiveRunner::new(graph, brief, options.seed);
    let scripts: Vec<_> = stored.iter().filter_map(|it| it.run.as_deref()).collect();
    let Simulated { mut findings, coverage, reached, summary, failure, gaps, .. } =
        simulate(&runner, given, &scripts, &Budget::at_length(options.orders), options);
    if let Some(failure) = failure {
        return Err(failure);
    }
    causes::link(&read.facts, &mut findings);
    let mut seen = Coverage::none(graph.facts.clone());
    seen.unvisited.retain(|&node| !reached.contains(graph.facts.node_name(node)));
    let not_analysed = gaps.iter().map(BlindSpot::gap).collect();
    seen.facts.blind_spots = gaps;
    for reason in summary.shown.iter().flat_map(|it| &it.undecided).cloned() {
        seen.facts.blind_spots.push(BlindSpot {
            hides: Hidden::Anything,
            location: graph.facts.location.clone(),
            reason,
        });
    }
    let mut report = Report { findings, fuzz: Some(summary), not_analysed, ..Report::new(options.seed) };
    report.coverage.graphs.push(GraphCoverage { name: graph.facts.name.clone(), ..coverage });
    Ok(Analysis { report, graphs: vec![seen] })
}
