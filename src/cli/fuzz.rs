//! `reducer-lab fuzz`.

use std::path::{Path, PathBuf};

use clap::Parser;

use super::against::Referee;
use super::arguments::{Arguments, Command, Context, Fuzz};
use super::graph_file::GraphFile;
use super::output;
use crate::graph::engine::generated::{Campaign, Options, Reducers, Spec, diverges};
use crate::graph::schedule::CommitOrder;
use crate::language::python::Python;
use crate::model::error::{Error, Result};
use crate::model::fuzz_report::Divergence;
use crate::model::report::{Report, Status};
use crate::project::text::{Limit, read_text};
use crate::project::{Config, project_root};

/// Starts the target of a finding that `fuzz` made. The rest is the command's arguments, as a JSON list.
pub(super) const TARGET_PREFIX: &str = "fuzz:";

pub(super) fn run(context: &Context, arguments: &Fuzz) -> Result<Status> {
    let report = report(context, arguments, &context.workspace.current)?;
    output::report(context, "fuzz", &Report { strict: arguments.strict, ..report })
}

/// Relative paths start from `base`.
fn report(context: &Context, arguments: &Fuzz, base: &Path) -> Result<Report> {
    let &Fuzz { graphs, orders, commit_order, .. } = arguments;
    let options = Options { seed: context.shared.seed, graphs: graphs.get(), orders: orders as usize, commit_order };
    if arguments.targets.is_empty() {
        return generated(context, &options, arguments.against_langgraph);
    }
    let input = arguments.input.as_deref().map(|text| read_input(text, base)).transpose()?;
    let one = |target: &String| {
        let (path, name) = locate(target, base)?;
        let config = Config::nearest(&path)?;
        let mut report = match name {
            Some(_) if arguments.against_langgraph || commit_order == CommitOrder::Finish => {
                return Err(Error("--against-langgraph and --commit-order are for the engine, and a Python graph runs on LangGraph itself".into()));
            }
            Some(name) => {
                let python = python_at(context, &path)?;
                let mut graph = python.running_graph(&path, name, &config)?;
                match &arguments.checkpoints {
                    Some(file) => {
                        graph.refold_recorded(&existing(file, base)?, &options, arguments.show_stored_text)?
                    }
                    None => graph.fuzz(input.as_ref().unwrap_or(&serde_json::json!({})), &options)?,
                }
            }
            None => graph_file(context, &path, arguments, input.as_ref(), &options)?,
        };
        let mut again =
            vec![context.workspace.relative(&path) + &name.map(|name| format!(":{name}")).unwrap_or_default()];
        again.extend(input.iter().map(|input| format!("--input={input}")));
        again.extend(
            arguments
                .checkpoints
                .iter()
                .map(|it| format!("--checkpoints={}", context.workspace.relative(&base.join(it)))),
        );
        for finding in &mut report.findings {
            finding.target = format!("{TARGET_PREFIX}{}", serde_json::json!(again));
            finding.source = context.workspace.excerpt(&finding.location);
        }
        config.excuse(&mut report);
        Ok(report)
    };
    Ok(Report::merged(options.seed, arguments.targets.iter().map(one).collect::<Result<Vec<_>>>()?))
}

fn existing(file: &Path, base: &Path) -> Result<PathBuf> {
    base.join(file).canonicalize().map_err(|error| Error::io("read", file, &error))
}

/// A target's file, and the name of its graph if it is a Python one.
fn locate<'a>(target: &'a str, base: &Path) -> Result<(PathBuf, Option<&'a str>)> {
    let is_python = |file: &str| Path::new(file).extension().is_some_and(|it| it == "py");
    match target.rsplit_once(':') {
        Some((file, name)) if is_python(file) => Ok((existing(file.as_ref(), base)?, Some(name))),
        _ if is_python(target) => Err(Error(format!("name the graph in {target}, as in {target}:graph"))),
        _ => Ok((existing(target.as_ref(), base)?, None)),
    }
}

fn read_input(given: &str, base: &Path) -> Result<serde_json::Value> {
    let text = given.strip_prefix('@').map_or(Ok(given.into()), |file| read_text(&base.join(file), Limit::Data))?;
    serde_json::from_str(&text).map_err(|error| Error(format!("--input is not JSON: {error}")))
}

fn python_at<'a>(context: &'a Context, place: &Path) -> Result<Python<'a>> {
    let folder = place.ancestors().find(|it| it.is_dir()).unwrap_or(place);
    let root = project_root(folder).unwrap_or(folder);
    Python::new(&context.workspace, context.shared.python.as_deref(), root, vec![root.into(), root.join("src")])
}

fn generated(context: &Context, options: &Options, against_langgraph: bool) -> Result<Report> {
    // A host program's own reducers have no Python twins.
    let registries = [&context.builtin, &context.own];
    let campaign = Campaign::new(&registries[..if against_langgraph { 1 } else { 2 }], options);
    let progress = output::progress(options.graphs * (1 + usize::from(against_langgraph)), "graphs");
    let mut report = campaign.run(&|| progress.inc(1));
    if against_langgraph {
        let python = python_at(context, &context.workspace.current)?;
        let referee =
            Referee { workers: &python.workers, reducers: &campaign.reducers, semantics: options.commit_order.into() };
        let comparison = referee.compare(options.graphs, &|index| campaign.graph(index).0, &|| progress.inc(1));
        report.fuzz.get_or_insert_default().langgraph = Some(comparison.inspect_err(|_| progress.finish_and_clear())?);
    }
    progress.finish_and_clear();
    Ok(report)
}

fn graph_file(
    context: &Context,
    path: &Path,
    arguments: &Fuzz,
    input: Option<&serde_json::Value>,
    options: &Options,
) -> Result<Report> {
    if arguments.checkpoints.is_some() {
        return Err(Error("--checkpoints needs the Python graph that made them, as file.py:graph".into()));
    }
    let reducers = Reducers::of(&[&context.builtin, &context.own]);
    let file = GraphFile::read(path, &context.workspace.relative(path), input, &reducers)?;
    let mut report = file.graph.fuzz_with(options);
    if arguments.against_langgraph {
        let python = python_at(context, path)?;
        let referee = Referee { workers: &python.workers, reducers: &reducers, semantics: options.commit_order.into() };
        report.fuzz.get_or_insert_default().langgraph = Some(referee.compare(1, &|_| file.spec.clone(), &|| ())?);
    }
    Ok(report)
}

/// The arguments that a finding's target stands for.
fn arguments_of(target: &str) -> Result<Fuzz> {
    let unreadable = || Error(format!("`{target}` is not a target that `fuzz` wrote"));
    let given: Vec<String> =
        target.strip_prefix(TARGET_PREFIX).and_then(|json| serde_json::from_str(json).ok()).ok_or_else(unreadable)?;
    match Arguments::try_parse_from(["reducer-lab", "fuzz"].map(String::from).into_iter().chain(given)) {
        Ok(Arguments { command: Command::Fuzz(arguments), .. }) if arguments.targets.len() == 1 => Ok(arguments),
        _ => Err(unreadable()),
    }
}

/// Fuzzes a finding's graph again, as it is today.
pub(super) fn again(context: &Context, target: &str) -> Result<Report> {
    report(context, &arguments_of(target)?, &context.workspace.root)
}

/// Runs a witness's two schedules again, and gives the step at which they still differ.
pub(super) fn replay(context: &Context, target: &str, witness: &Divergence) -> Result<Option<usize>> {
    let (root, reducers) = (&context.workspace.root, Reducers::of(&[&context.builtin, &context.own]));
    let graph = if let Some(graph) = &witness.graph {
        let spec: Spec = serde_json::from_value(graph.clone())
            .map_err(|error| Error(format!("its graph cannot be read: {error}")))?;
        spec.compile("", &reducers).map_err(|mistake| Error(mistake.message))?
    } else {
        let arguments = arguments_of(target)?;
        let (path, name) = locate(&arguments.targets[0], root)?;
        if let Some(name) = name {
            return python_at(context, &path)?.running_graph(&path, name, &Config::default())?.replay(witness);
        }
        let input = arguments.input.as_deref().map(|text| read_input(text, root)).transpose()?;
        GraphFile::read(&path, &arguments.targets[0], input.as_ref(), &reducers)?.graph
    };
    Ok(diverges(&graph, witness.schedules.clone(), witness.commit_order).map(|it| it.step))
}
