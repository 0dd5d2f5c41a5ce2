//! Finds every graph and agent of a scope, and takes each as far as it can: run, built, read, or only listed.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::consequences;
use super::graph_job::{Job, Maker, Origin, Outcome};
use super::scope::Scope;
use crate::graph::causes;
use crate::graph::coverage::Analysis;
use crate::graph::facts::{Facts, Hidden};
use crate::graph::simulation::Given;
use crate::graph::source::{self, ReadGraph};
use crate::language::front_end::Site;
use crate::language::host::is_enforced;
use crate::language::installed::Installation;
use crate::model::coverage::{GraphCoverage, GraphStatus};
use crate::model::error::Result;
use crate::model::finding::Finding;
use crate::model::phrases::counted;
use crate::model::report::{Gap, Report};
use crate::model::span::Location;
use crate::project::{Files, GraphSettings, RunNodes, project_root};

pub(super) struct Graphs<'a> {
    pub analysis: Analysis,
    pub installations: Vec<Installation<'a>>,
}

/// `stored` are findings whose runs are tried first.
pub(super) fn analyse<'a>(scope: &'a Scope<'a>, stored: &'a [&'a Finding]) -> Result<Graphs<'a>> {
    let (mut parts, mut installations) = (Vec::new(), Vec::new());
    for front_end in scope.languages.all() {
        let Some(maker) = front_end.graph_maker().filter(|_| !scope.files.is_empty()) else { continue };
        let project = if scope.encloses(&scope.folder) { scope.files.clone() } else { neighbours(scope) };
        parts.push(Maker { scope, front_end, maker, project, stored }.analyse(&mut installations)?);
    }
    let mut analysis = Analysis::merged(scope.context.seed, parts);
    analysis.report.not_analysed.extend(scope.bad_manifests.iter().map(|(file, why)| Gap {
        location: scope.context.workspace.location(file, 1),
        reason: format!("the graphs that it names were not looked for: {why}"),
        hides_reducers: false,
    }));
    consequences::drop_shared_reads(&mut analysis.report.findings, &analysis.graphs);
    analysis.report.coverage.graphs.sort_by(|a, b| a.location.cmp(&b.location));
    analysis.report.coverage.graphs.iter_mut().for_each(|graph| graph.judge(scope.config.min_coverage()));
    Ok(Graphs { analysis, installations })
}

/// Why no node may run.
pub(super) fn refusal(setting: RunNodes) -> Option<&'static str> {
    match setting {
        RunNodes::Never => Some("`run` is set to `never`"),
        RunNodes::Auto if !is_enforced() => {
            Some("this kernel does not enforce the guard, so no node runs. `--run always` runs them anyway")
        }
        _ => None,
    }
}

/// The files of a scope, and those of the project that it is a part of.
fn neighbours(scope: &Scope<'_>) -> Vec<PathBuf> {
    let is_project = project_root(&scope.folder).is_some();
    let around =
        if is_project { Files::under(&scope.folder, &scope.config.excluded, None).sources } else { Vec::new() };
    BTreeSet::from_iter(around.into_iter().chain(scope.files.iter().cloned())).into_iter().collect()
}

impl From<&GraphSettings> for Given {
    fn from(settings: &GraphSettings) -> Self {
        Self { inputs: settings.inputs.clone(), context: settings.context.clone(), config: settings.config.clone() }
    }
}

impl<'a> Maker<'a> {
    fn analyse(&self, installations: &mut Vec<Installation<'a>>) -> Result<Analysis> {
        let (context, mut jobs) = (self.scope.context, self.jobs()?);
        let in_tests: Vec<Job> =
            jobs.extract_if(.., |job| !job.is_named() && self.scope.is_unnamed_test(&job.site.file)).collect();
        let refusal = refusal(context.run.unwrap_or(self.scope.config.run));
        context.progress.start(jobs.len(), "graphs");
        let work = |job: &Job| {
            let outcome = match refusal {
                None if job.site.is_left_to_heirs => Ok(Outcome::default()),
                None => self.work(job, &jobs),
                Some(_) if matches!(job.origin, Origin::Served(Err(_))) => self.work(job, &jobs),
                Some(_) if self.has_a_site(job, &jobs) => Ok(Outcome::default()),
                Some(why) => Ok(Outcome::failed(why.into())),
            };
            context.progress.advance();
            outcome
        };
        let outcomes = jobs.par_iter().with_max_len(1).map(work).collect::<Result<Vec<_>>>()?;
        let mut analysis = self.gather(&jobs, outcomes, installations);
        if !in_tests.is_empty() {
            let graphs = counted(in_tests.len(), "graph");
            analysis.report.notes.push(format!("not run: {graphs} in test files. Name such a file to run its graphs"));
        }
        Ok(analysis)
    }

    /// Source is read for whatever was not built.
    fn gather(&self, jobs: &[Job], outcomes: Vec<Outcome<'a>>, installations: &mut Vec<Installation<'a>>) -> Analysis {
        let context = self.scope.context;
        let mut read = self.front_end.read_graphs(&self.scope.files);
        let (mut parts, mut report) = (Vec::new(), Report::new(context.seed));
        let mut known = HashSet::new();
        let mut to_read = Vec::new();
        for (job, outcome) in jobs.iter().zip(outcomes) {
            let place = self.place(&job.site);
            let is_here = |at: &Location| at.file == place.file && job.site.lines.contains(&at.line);
            let position = read.iter().position(|variants| !job.is_named() && is_here(&variants[0].facts.location));
            let mut variants = position.map(|it| read.remove(it)).unwrap_or_default();
            let is_configured = |(at, configured): &(Location, bool)| *configured && is_here(at);
            if !job.is_named() && known.iter().any(is_configured) {
                continue;
            }
            installations.extend(outcome.installations);
            report.not_analysed.extend(outcome.gaps);
            if let Some(failure) = outcome.failure {
                if self.has_a_site(job, jobs) {
                    let reason = format!("`{}` was not built as `langgraph.json` names it: {failure}", job.site.name);
                    report.not_analysed.push(Gap { location: place, reason, hides_reducers: false });
                    continue;
                }
                let coverage = GraphCoverage {
                    name: job.site.name.clone(),
                    location: place,
                    reason: Some(failure),
                    ..GraphCoverage::default()
                };
                to_read.push((variants, Some(coverage)));
                continue;
            }
            if job.site.is_left_to_heirs {
                to_read.push((variants, None));
                continue;
            }
            // Conditions that this build did not meet may wire it otherwise.
            if variants.len() > 1 {
                variants.retain(|variant| {
                    outcome.built.iter().all(|(it, _)| !is_wired_alike(&it.graphs[0].facts, &variant.facts))
                });
                variants.iter_mut().for_each(|it| it.facts.is_wired_by_guess = true);
                to_read.push((variants, None));
            }
            for (analysis, coverage) in outcome.built {
                let is_configured = matches!(job.origin, Origin::Configured);
                if job.is_named() && !known.insert((coverage.location.clone(), is_configured)) && !is_configured {
                    continue;
                }
                report.coverage.graphs.push(coverage);
                parts.push(analysis);
            }
        }
        // The reader also knows the graphs of tests.
        to_read.extend(read.into_iter().map(|variants| {
            let location = variants[0].facts.location.clone();
            let is_listed = !self.scope.is_unnamed_test(&context.workspace.root.join(&location.file));
            (variants, is_listed.then(|| GraphCoverage { name: "graph".into(), location, ..GraphCoverage::default() }))
        }));
        parts.par_extend(
            to_read
                .into_par_iter()
                .with_max_len(1)
                .map(|(variants, coverage)| from_source(variants, coverage, context.seed)),
        );
        Analysis::merged(context.seed, [report.into()].into_iter().chain(parts))
    }

    /// The configured graphs come first, since they take the place of their sites.
    fn jobs(&self) -> Result<Vec<Job>> {
        let Scope { config, files, served, .. } = self.scope;
        let site_at = |file: &PathBuf, line, name: &str, ways| Site {
            file: file.clone(),
            lines: line..=line,
            name: name.into(),
            ways,
            is_inherited: false,
            is_left_to_heirs: false,
        };
        let named = |file: &PathBuf, target: &str, name: &str| {
            self.maker.way_to(file, target).map(|(way, at)| site_at(file, at.line, name, vec![way]))
        };
        let mut jobs = Vec::new();
        for (name, settings) in &config.graphs {
            if self.front_end.reads(&settings.target.file) && files.contains(&settings.target.file) {
                let site = named(&settings.target.file, &settings.target.name, name)?;
                jobs.push(Job { site, origin: Origin::Configured, given: settings.into() });
            }
        }
        let job = |site, origin| Job { site, origin, given: Given::default() };
        jobs.extend(self.maker.sites(files, &self.project).into_iter().map(|site| job(site, Origin::Site)));
        for (file, name) in served.iter().filter(|(file, _)| self.front_end.reads(file)) {
            let (site, found) = match named(file, name, name) {
                Ok(site) => (site, Ok(())),
                Err(why) => (site_at(file, 1, name, Vec::new()), Err(why)),
            };
            let is_it = |it: &Job| it.site.file == site.file && it.site.lines.contains(site.lines.start());
            if found.is_err() || !jobs.iter().any(is_it) {
                jobs.push(job(site, Origin::Served(found)));
            }
        }
        Ok(jobs)
    }

    /// Whether it is an entry of `langgraph.json` whose value comes from a site, which is listed itself.
    fn has_a_site(&self, job: &Job, all: &[Job]) -> bool {
        if !matches!(job.origin, Origin::Served(Ok(()))) {
            return false;
        }
        let origins = self.maker.origins(&job.site.file, &job.site.name);
        let is_an_origin =
            |site: &Site| origins.iter().any(|(file, lines)| site.file == *file && lines.contains(site.lines.start()));
        all.iter().any(|it| !it.is_named() && is_an_origin(&it.site))
    }
}

fn is_wired_alike(built: &Facts, read: &Facts) -> bool {
    let wiring = |facts: &Facts| -> HashSet<(BTreeSet<String>, String)> {
        let name = |node: usize| facts.node_name(node).to_owned();
        let nodes = (0..facts.nodes.len()).map(|node| (BTreeSet::new(), name(node)));
        let vertices = facts.topology.vertices.iter();
        let edges = vertices.flat_map(|it| it.edges.iter().map(|&target| ([it.name.clone()].into(), name(target))));
        let joins = facts.topology.joins.iter();
        let joins = joins.map(|join| (join.sources.iter().copied().map(name).collect(), name(join.target)));
        nodes.chain(edges).chain(joins).collect()
    };
    wiring(built) == wiring(read)
}

/// With `coverage`, this is all that is known of the graph.
fn from_source(variants: Vec<ReadGraph<'_>>, coverage: Option<GraphCoverage>, seed: u64) -> Analysis {
    let mut analysis = source::analyse(variants, seed);
    analysis.graphs.iter().for_each(|it| causes::link(&it.facts, &mut analysis.report.findings));
    let Some(mut coverage) = coverage else {
        analysis.report.graphs.clear();
        return analysis;
    };
    if let Some(facts) = analysis.graphs.iter().map(|it| &it.facts).max_by_key(|facts| facts.nodes.len()) {
        let named = 1..facts.nodes.len();
        // Each of these stands for at least one node that could not be named.
        coverage.nodes = named.len() + facts.blind_spots.iter().filter(|it| it.hides == Hidden::Anything).count();
        coverage.nodes_checked = named.filter(|&node| !facts.is_hidden(node)).count();
        coverage.status = GraphStatus::Read;
    }
    analysis.report.coverage.graphs.push(coverage);
    analysis
}
