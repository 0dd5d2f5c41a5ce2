//! `reducer-lab replay`: runs a report's witnesses again, by value, on today's code.

use std::path::Path;

use rayon::prelude::*;

use super::context::{Context, Languages};
use super::examine::examine;
use super::fuzz;
use super::fuzz_built;
use super::fuzz_target::{FuzzTarget, RunArguments};
use super::graph_file::GraphFile;
use super::graphs::{self, Graphs};
use super::scope::Scope;
use super::today::Today;
use crate::graph::engine::Graph;
use crate::graph::engine::generated::{Reducers, Spec};
use crate::graph::explore::{Rerun, rerun};
use crate::graph::options::Options;
use crate::graph::simulation::Stage;
use crate::language::host::{LiveRunner, Obstacle};
use crate::language::inventory::Candidate;
use crate::model::answers::{Replay, Replayed};
use crate::model::error::{Error, Result};
use crate::model::finding::{Evidence, Finding};
use crate::model::fuzz_report::Divergence;
use crate::model::report::{FORMAT_VERSION, Report};
use crate::model::script::Script;
use crate::model::value::Value;
use crate::model::witness::Witness;
use crate::project::{Config, Limit, read_text};
use crate::reducer::search;

/// What a report holds against one target.
enum Stored<'a> {
    Finding(&'a Finding),
    /// A witness that is only a trait.
    Trait(&'a Witness),
}

struct Item<'a> {
    target: &'a str,
    stored: Stored<'a>,
    replay: Replay,
}

pub(crate) fn run(context: Context<'_>, path: &Path) -> Result<Vec<Replay>> {
    let report = read_report(path)?;
    // What is looked for again may only show on the orders that this seed samples.
    let context = &Context { seed: report.seed, ..context };
    let findings: Vec<&Finding> = report.findings.iter().chain(report.allowed.iter().map(|it| &it.finding)).collect();
    let mut items = items(&report, &findings);
    items.sort_by_key(|item| item.target);
    items.par_chunk_by_mut(|a, b| a.target == b.target).for_each(|group| {
        let stored: Vec<&Stored<'_>> = group.iter().map(|item| &item.stored).collect();
        let results = replay_target(context, group[0].target, &stored, &findings);
        let results = results.unwrap_or_else(|error| vec![Replayed::NotRunnable(error.0); group.len()]);
        for (item, result) in group.iter_mut().zip(results) {
            item.replay.result = result;
        }
    });
    Ok(items.into_iter().map(|item| item.replay).collect())
}

fn read_report(path: &Path) -> Result<Report> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    let (text, shown) = (read_text(path, Limit::Data)?, path.display());
    let invalid = |error| Error(format!("{shown} is not a reducer-lab report: {error}"));
    match serde_json::from_str::<Versioned>(&text).map_err(invalid)?.version {
        FORMAT_VERSION => serde_json::from_str(&text).map_err(invalid),
        other => {
            Err(Error(format!("{shown} has format version {other}, and this release reads version {FORMAT_VERSION}")))
        }
    }
}

/// `findings` are the report's own, and then those that it allowed.
fn items<'a>(report: &'a Report, findings: &[&'a Finding]) -> Vec<Item<'a>> {
    let pending = |id: &str, subject: &str, name: String, severity| Replay {
        id: id.into(),
        subject: subject.into(),
        name,
        severity,
        result: Replayed::NotRunnable(String::new()),
    };
    let mut items = Vec::new();
    for (index, &finding) in findings.iter().enumerate() {
        let severity = (index < report.findings.len()).then_some(finding.severity);
        let replay = pending(&finding.id, &finding.subject, finding.rule.to_string(), severity);
        items.push(Item { target: &finding.target, stored: Stored::Finding(finding), replay });
    }
    for reducer in &report.reducers {
        for (law, result) in &reducer.laws {
            if let Some(witness) =
                result.witness.as_ref().filter(|&it| findings.iter().all(|found| found.calls() != Some(it)))
            {
                let replay = pending("", &reducer.name, law.to_string(), None);
                items.push(Item { target: &reducer.target, stored: Stored::Trait(witness), replay });
            }
        }
    }
    items
}

impl<'a> Stored<'a> {
    fn calls(&self) -> Option<&'a Witness> {
        match *self {
            Stored::Finding(finding) => finding.calls(),
            Stored::Trait(witness) => Some(witness),
        }
    }

    fn finding(&self) -> Option<&'a Finding> {
        if let Stored::Finding(finding) = *self { Some(finding) } else { None }
    }

    fn schedules(&self) -> Option<&'a Divergence> {
        match *self {
            Stored::Finding(Finding { witness: Evidence::Schedules(divergence), .. }) => Some(divergence),
            _ => None,
        }
    }
}

/// One result for each of `stored`. A witness that can be run is run; any other finding is looked for again.
fn replay_target(
    context: &Context<'_>,
    target: &str,
    stored: &[&Stored<'_>],
    all: &[&Finding],
) -> Result<Vec<Replayed>> {
    let fuzz_target = FuzzTarget::restore(target, &context.workspace).transpose()?;
    let mut results: Vec<Option<Replayed>> = Vec::new();
    for item in stored {
        let script = item.finding().and_then(|it| it.run.as_deref());
        results.push(match item.schedules() {
            Some(race) => replay_schedules(context, fuzz_target.as_ref(), race, script)?,
            None => None,
        });
    }
    let findings: Vec<&Finding> = stored.iter().filter_map(|it| it.finding()).collect();
    let is_open = |results: &[Option<Replayed>]| results.contains(&None);
    let mut today = None;
    match fuzz_target {
        _ if !is_open(&results) => {}
        Some(target) => today = Some(fuzz_again(context, &target, stored, &findings)?),
        None => {
            let scope = Scope::new(context, &[target.into()], &context.workspace.root)?;
            let mut inventory = scope.inventory()?;
            let Graphs { analysis, installations } = graphs::analyse(&scope, &findings)?;
            inventory.correct(installations, &context.workspace);
            // A whole file is the target of the reducers that only its built graphs show.
            let is_meant = |it: &&Candidate<'_>| scope.files.is_empty() || it.about.target == target;
            replay_calls(&scope, inventory.candidates.iter().filter(is_meant), stored, &mut results)?;
            if is_open(&results) {
                today = Some(Today::from(examine(&scope, inventory, analysis, &[], None)?));
            }
        }
    }
    let settle = |(stored, result): (&&Stored<'_>, Option<Replayed>)| match (result, stored, &today) {
        (Some(result), ..) => result,
        (_, Stored::Finding(finding), Some(today)) => today.says_of(finding, all),
        _ => Replayed::NotRunnable("its target has no reducer".into()),
    };
    Ok(stored.iter().zip(results).map(settle).collect())
}

/// A function may serve several types. A witness fits one of them, and the graver result is kept.
fn replay_calls<'a>(
    scope: &Scope<'_>,
    candidates: impl Iterator<Item = &'a Candidate<'a>>,
    stored: &[&Stored<'_>],
    results: &mut [Option<Replayed>],
) -> Result<()> {
    let mut open: Vec<_> = stored.iter().zip(results).filter_map(|(it, result)| Some((it.calls()?, result))).collect();
    if open.is_empty() {
        return Ok(());
    }
    for (_, result) in &mut open {
        **result = Some(Replayed::NotRunnable("LangGraph does not use its reducer any more".into()));
    }
    for candidate in candidates {
        let loaded =
            candidate.code.load(&scope.config.settings(&candidate.about)).map_err(|obstacle| match obstacle {
                Obstacle::Fatal(error) => error,
                Obstacle::Unfit(misfit) => Error(format!("it {}", misfit.phrase(candidate.language))),
                Obstacle::NoReducer => Error("it is not a function".into()),
                Obstacle::Unloaded { reason, .. } => Error(reason),
            })?;
        for (witness, result) in &mut open {
            **result = match (result.take(), search::replay(&*loaded.subject, witness)) {
                (known @ Some(Replayed::StillFails(_)), _)
                | (known @ Some(Replayed::Fixed), Replayed::NotRunnable(_)) => known,
                (_, today) => Some(today),
            };
        }
    }
    Ok(())
}

/// `None` means that the graph has changed too much for the two schedules to mean anything.
fn replay_schedules(
    context: &Context<'_>,
    target: Option<&FuzzTarget>,
    witness: &Divergence,
    script: Option<&Script>,
) -> Result<Option<Replayed>> {
    let reducers = Reducers::of(&[&context.builtin, &context.own]);
    let on_engine = |graph: Graph| {
        let Ok(result) = rerun(&graph.runner(witness.commit_order.into()), witness);
        result
    };
    let result = match (&witness.graph, target) {
        (Some(graph), _) => {
            let spec: Spec =
                serde_json::from_value(graph.clone()).map_err(|it| Error(format!("its graph cannot be read: {it}")))?;
            on_engine(spec.compile("", &reducers).map_err(|mistake| Error(mistake.message))?)
        }
        (_, Some(target @ FuzzTarget { file, name: Some(name), .. })) => {
            let (languages, config) = (Languages::around(context, file)?, Config::nearest(file)?);
            fuzz_built::verify_that_nodes_may_run(context, &config)?;
            let (maker, studio) = fuzz_built::studio(context, &languages, file, &config)?;
            let graph = fuzz_built::build(context, maker, &studio, file, name)?.0;
            let runner = LiveRunner::new(&graph, maker.read_built(&graph).1, context.seed);
            // A report of 0.2.0 has no script, and its run had one turn.
            let input = fuzz_built::given(target, name, &config)?.inputs.pop().unwrap_or(Value::Map(Vec::new()));
            runner.author().begin(script.cloned().unwrap_or(Script { turns: vec![input], ..Script::default() }));
            rerun(&runner, witness)?
        }
        (_, Some(FuzzTarget { file, arguments: RunArguments { input, .. }, .. })) => {
            on_engine(GraphFile::read(file, &context.workspace.relative(file), input.as_ref(), &reducers)?.graph)
        }
        // `check` plays the script again.
        (None, None) if script.is_some() => return Ok(None),
        (None, None) => return Err(Error("its graph was built in Rust, so only its own test can run it".into())),
    };
    Ok(match result {
        Rerun::Agree => Some(Replayed::Fixed),
        Rerun::Differ(step) => Some(Replayed::StillFails(format!("step {step} differs"))),
        Rerun::Varies(key) => Some(Replayed::NotRunnable(format!("`{key}` now varies whatever the order"))),
        Rerun::TakesAnotherRoute if target.is_some() => None,
        Rerun::TakesAnotherRoute => Some(Replayed::NotRunnable("its graph no longer takes the same steps".into())),
    })
}

fn fuzz_again(
    context: &Context<'_>,
    target: &FuzzTarget,
    stored: &[&Stored<'_>],
    findings: &[&Finding],
) -> Result<Today> {
    let commit_order = stored.iter().find_map(|it| it.schedules()).map(|it| it.commit_order).unwrap_or_default();
    let request = fuzz::Request {
        options: Options { seed: context.seed, commit_order, orders: target.orders, graphs: 0 },
        targets: &[],
        against_langgraph: false,
        input: None,
        context: None,
        config: None,
        stored: findings,
        checkpoints: None,
        shows_stored_text: false,
    };
    fuzz::analyse(context, target, &Config::nearest(&target.file)?, &request).map(Today::from)
}
