//! Finds every graph and agent of a scope, and takes each as far as it can: run, built, read, or only listed.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::scope::Scope;
use super::simulated::{self, Accounts};
use crate::graph::coverage::Analysis;
use crate::graph::facts::{Facts, Hidden};
use crate::graph::simulation::Given;
use crate::graph::source::{self, ReadGraph};
use crate::graph::topology::Vertex;
use crate::language::front_end::{FrontEnd, GraphMaker, Site};
use crate::language::host::protocol::build::{Declared, Made, Surveyed, Way};
use crate::language::host::{Recipe, Studio, is_enforced};
use crate::language::installed::Installation;
use crate::model::coverage::{GraphCoverage, GraphStatus};
use crate::model::error::{Error, Result};
use crate::model::finding::Finding;
use crate::model::phrases::counted;
use crate::model::report::{Gap, Report};
use crate::model::span::Location;
use crate::project::{Files, GraphSettings, RunNodes, project_root};

/// One line may make many graphs, as in a loop. Those past this many different ones are only counted.
const MAX_GRAPHS_PER_SITE: usize = 8;
const WAY_IN: &str = "Name a function that makes it under `[graphs.NAME]` in reducer-lab.toml";

pub(super) struct Graphs<'a> {
    pub analysis: Analysis,
    pub installations: Vec<Installation<'a>>,
}

/// One site, or one graph that the user has named.
struct Job {
    site: Site,
    /// The graph is whatever the way's name gives, wherever that is made.
    is_named: bool,
    is_configured: bool,
    given: Given,
}

/// What came of a job.
#[derive(Default)]
struct Outcome<'a> {
    /// Each with its name. They are judged once the job's worker is free.
    run: Vec<(String, Accounts<'a>)>,
    built: Vec<(Analysis, GraphCoverage)>,
    installations: Vec<Installation<'a>>,
    gaps: Vec<Gap>,
    /// Why nothing was built.
    failure: Option<String>,
}

struct Maker<'a> {
    scope: &'a Scope<'a>,
    front_end: &'a dyn FrontEnd,
    maker: &'a dyn GraphMaker,
    /// Every source file around, in which callers and libraries are looked for.
    project: Vec<PathBuf>,
    stored: &'a [&'a Finding],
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
            jobs.extract_if(.., |job| !job.is_named && self.scope.is_unnamed_test(&job.site.file)).collect();
        let refusal = refusal(context.run.unwrap_or(self.scope.config.run));
        context.progress.start(jobs.len(), "graphs");
        let work = |job: &Job| {
            let outcome = refusal
                .map_or_else(|| self.work(job), |why| Ok(Outcome { failure: Some(why.into()), ..Outcome::default() }));
            context.progress.advance();
            outcome
        };
        let outcomes = jobs.par_iter().with_max_len(1).map(work).collect::<Result<Vec<_>>>()?;

        let mut read = self.front_end.read_graphs(&self.scope.files);
        let (mut parts, mut report) = (Vec::new(), Report::new(context.seed));
        let mut known = HashSet::new();
        let mut to_read = Vec::new();
        for (job, outcome) in jobs.iter().zip(outcomes) {
            let place = self.place(&job.site);
            let is_here = |at: &Location| at.file == place.file && job.site.lines.contains(&at.line);
            let position = read.iter().position(|variants| !job.is_named && is_here(&variants[0].facts.location));
            let mut variants = position.map(|it| read.remove(it)).unwrap_or_default();
            let is_configured = |(at, configured): &(Location, bool)| *configured && is_here(at);
            if !job.is_named && known.iter().any(is_configured) {
                continue;
            }
            installations.extend(outcome.installations);
            report.not_analysed.extend(outcome.gaps);
            if let Some(failure) = outcome.failure {
                let coverage = GraphCoverage {
                    name: job.site.name.clone(),
                    location: place,
                    reason: Some(failure),
                    ..GraphCoverage::default()
                };
                to_read.push((variants, Some(coverage)));
                continue;
            }
            // Conditions that this build did not meet may wire it otherwise.
            if variants.len() > 1 {
                variants.retain(|variant| {
                    outcome.built.iter().all(|(it, _)| !is_wired_alike(&it.graphs[0].facts, &variant.facts))
                });
                to_read.push((variants, None));
            }
            for (analysis, coverage) in outcome.built {
                if job.is_named && !known.insert((coverage.location.clone(), job.is_configured)) && !job.is_configured {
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
        if !in_tests.is_empty() {
            let graphs = counted(in_tests.len(), "graph");
            report.notes.push(format!("not run: {graphs} in test files. Name such a file to run its graphs"));
        }
        parts.par_extend(
            to_read
                .into_par_iter()
                .with_max_len(1)
                .map(|(variants, coverage)| from_source(variants, coverage, context.seed)),
        );
        Ok(Analysis::merged(context.seed, [report.into()].into_iter().chain(parts)))
    }

    fn place(&self, site: &Site) -> Location {
        self.scope.context.workspace.location(&site.file, *site.lines.start())
    }

    /// The configured graphs come first, since they take the place of their sites.
    fn jobs(&self) -> Result<Vec<Job>> {
        let Scope { config, files, served, .. } = self.scope;
        let named = |file: &PathBuf, target: &str, name: &str| {
            let (way, at) = self.maker.way_to(file, target)?;
            Ok(Site { file: file.clone(), lines: at.line..=at.line, name: name.into(), ways: vec![way] })
        };
        let mut jobs = Vec::new();
        for (name, settings) in &config.graphs {
            if self.front_end.reads(&settings.target.file) && files.contains(&settings.target.file) {
                let site = named(&settings.target.file, &settings.target.name, name)?;
                jobs.push(Job { site, is_named: true, is_configured: true, given: settings.into() });
            }
        }
        let sites = self.maker.sites(files, &self.project);
        let is_a_way =
            |file: &PathBuf| sites.iter().any(|site| site.file == *file || site.ways.iter().any(|it| it.file == *file));
        let is_new = |(file, _): &&(PathBuf, String)| self.front_end.reads(file) && !is_a_way(file);
        // One whose name is only imported there is made elsewhere, and is found there.
        let own = served.iter().filter(is_new).filter_map(|(file, name)| named(file, name, name).ok());
        let own: Vec<Site> = own.filter(|site| *site.lines.start() > 1).collect();
        let job = |site, is_named| Job { site, is_named, is_configured: false, given: Given::default() };
        jobs.extend(sites.into_iter().map(|site| job(site, false)).chain(own.into_iter().map(|site| job(site, true))));
        Ok(jobs)
    }

    /// An error is a mistake in the configuration.
    fn work(&self, job: &Job) -> Result<Outcome<'a>> {
        let mut outcome = Outcome::default();
        let studio = match self.maker.studio(&self.project, &self.scope.config.graph_invariants()) {
            Ok(studio) => studio,
            Err(error) => return Ok(Outcome { failure: Some(error.0), ..outcome }),
        };
        let mut failures = Vec::new();
        for way in &job.site.ways {
            let surveyed = match studio.survey(way) {
                Ok(surveyed) => surveyed,
                Err(error) => {
                    failures.push((false, error.0));
                    continue;
                }
            };
            let indexes = wanted(job, &surveyed);
            if indexes.is_empty() {
                failures.extend(self.why_not(&studio, job, way, &surveyed, &mut outcome));
                continue;
            }
            outcome.gaps = studio.gaps(&surveyed);
            if indexes.len() > MAX_GRAPHS_PER_SITE {
                let reason =
                    format!("it makes {} different graphs, of which {MAX_GRAPHS_PER_SITE} were run", indexes.len());
                outcome.gaps.push(Gap { location: self.place(&job.site), reason, hides_reducers: false });
            }
            for &index in indexes.iter().take(MAX_GRAPHS_PER_SITE) {
                let location = if job.is_named {
                    studio.dialect.shown(&surveyed.made[index].location)
                } else {
                    self.place(&job.site)
                };
                self.check(&studio, job, Recipe { way: way.clone(), index }, &location, &mut outcome)?;
            }
            outcome.failure = outcome.failure.filter(|_| outcome.run.is_empty());
            drop(studio);
            for (name, accounts) in std::mem::take(&mut outcome.run) {
                let (analysis, coverage) = simulated::judge(accounts, self.scope.context.seed);
                outcome.built.push((analysis, GraphCoverage { name, ..coverage }));
            }
            return Ok(outcome);
        }
        failures.sort_by_key(|(is_its_own, _)| !is_its_own);
        let why = failures.first().map_or("no call that was tried made it", |(_, why)| why);
        Ok(Outcome { failure: Some(format!("{why}. {WAY_IN}")), ..outcome })
    }

    fn check(
        &self,
        studio: &Studio<'_>,
        job: &Job,
        recipe: Recipe,
        location: &Location,
        outcome: &mut Outcome<'a>,
    ) -> Result<()> {
        let target = self.scope.context.workspace.relative(&job.site.file);
        let graph = match studio.choose(recipe, &target, location) {
            Ok(graph) => graph,
            Err(error) => {
                outcome.failure = Some(error.0);
                return Ok(());
            }
        };
        for input in &job.given.inputs {
            graph
                .verify_input(input)
                .map_err(|why| Error(format!("an input of `graphs.{}` does not fit: {why}", job.site.name)))?;
        }
        outcome
            .installations
            .extend(graph.description.declared.iter().map(|it| self.installation(job, &graph.recipe, it)));
        let accounts = simulated::run(self.maker, &graph, &job.given, self.stored, self.scope.context.seed);
        let name = graph.description.variable.clone().filter(|_| !job.is_named).unwrap_or(job.site.name.clone());
        outcome.run.push((name, accounts));
        Ok(())
    }

    fn installation(&self, job: &Job, recipe: &Recipe, declared: &Declared) -> Installation<'a> {
        Installation {
            declared: declared.clone(),
            field: self.maker.installed_field(recipe, declared),
            language: self.front_end.language(),
            target: self.scope.context.workspace.relative(&job.site.file),
        }
    }

    /// Why `way` did not make the graph, and whether that is about its own builder.
    fn why_not(
        &self,
        studio: &Studio<'_>,
        job: &Job,
        way: &Way,
        surveyed: &Surveyed,
        outcome: &mut Outcome<'a>,
    ) -> Option<(bool, String)> {
        let unfinished = surveyed.unfinished.iter().find(|it| is_at(&job.site, &it.location));
        let recipe = Recipe { way: way.clone(), index: 0 };
        outcome
            .installations
            .extend(unfinished.iter().flat_map(|it| &it.declared).map(|it| self.installation(job, &recipe, it)));
        Some((unfinished.is_some(), studio.cause(surveyed, unfinished.map(|it| &it.error))?))
    }
}

fn is_at(site: &Site, place: &Location) -> bool {
    site.file == Path::new(&place.file) && site.lines.contains(&place.line)
}

/// The different graphs that a job is about.
fn wanted(job: &Job, surveyed: &Surveyed) -> Vec<usize> {
    if job.is_named {
        return surveyed.result.into_iter().collect();
    }
    let is_first =
        |(index, made): &(usize, &Made)| is_at(&job.site, &made.location) && !surveyed.made[..*index].contains(made);
    surveyed.made.iter().enumerate().filter(is_first).map(|(index, _)| index).collect()
}

fn is_wired_alike(built: &Facts, read: &Facts) -> bool {
    let wiring = |facts: &Facts| -> HashSet<(String, Option<String>)> {
        let targets = |vertex: &Vertex| {
            let names = vertex.edges.iter().map(|&target| Some(facts.node_name(target).to_owned()));
            names.chain([None]).map(|target| (vertex.name.clone(), target)).collect::<Vec<_>>()
        };
        facts.topology.vertices.iter().flat_map(targets).collect()
    };
    wiring(built) == wiring(read)
}

/// With `coverage`, this is all that is known of the graph.
fn from_source(variants: Vec<ReadGraph<'_>>, coverage: Option<GraphCoverage>, seed: u64) -> Analysis {
    let mut analysis = source::analyse(variants, seed);
    let Some(mut coverage) = coverage else {
        analysis.report.graphs.clear();
        return analysis;
    };
    if let Some(facts) = analysis.graphs.iter().map(|it| &it.facts).max_by_key(|facts| facts.nodes.len()) {
        let spots = || facts.blind_spots.iter().map(|spot| &spot.hides);
        let is_read = |name: &&String| spots().all(|hidden| *hidden != Hidden::Node((*name).clone()));
        let names = facts.topology.vertices.iter().skip(1).map(|vertex| &vertex.name);
        coverage.nodes = names.len();
        coverage.nodes_checked = names.filter(is_read).count();
        coverage.status = GraphStatus::Read;
    }
    analysis.report.coverage.graphs.push(coverage);
    analysis
}
