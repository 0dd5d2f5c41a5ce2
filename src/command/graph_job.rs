//! Builds and runs the graphs of one site, in a worker of their own.

use std::path::{Path, PathBuf};

use super::scope::Scope;
use super::simulated::{self, Accounts};
use crate::graph::coverage::Analysis;
use crate::graph::simulation::Given;
use crate::language::front_end::{FrontEnd, GraphMaker, Site};
use crate::language::host::protocol::build::{Declared, Made, Surveyed, Way};
use crate::language::host::{Recipe, Studio};
use crate::language::installed::Installation;
use crate::model::coverage::GraphCoverage;
use crate::model::error::{Error, Result};
use crate::model::finding::Finding;
use crate::model::report::Gap;
use crate::model::span::Location;

/// One line may make many graphs, as in a loop. Those past this many different ones are only counted.
const MAX_GRAPHS_PER_SITE: usize = 8;
const WAY_IN: &str = "Name a function that makes it under `[graphs.NAME]` in reducer-lab.toml";

/// One site, or one graph that the user has named.
pub(super) struct Job {
    pub site: Site,
    pub origin: Origin,
    pub given: Given,
}

pub(super) enum Origin {
    /// A call that makes graphs.
    Site,
    Configured,
    /// An entry of `langgraph.json`, or why it names nothing.
    Served(Result<()>),
}

impl Job {
    /// The graph is whatever the way's name gives, wherever that is made.
    pub fn is_named(&self) -> bool {
        !matches!(self.origin, Origin::Site)
    }
}

/// What came of a job.
#[derive(Default)]
pub(super) struct Outcome<'a> {
    /// Each with its name. They are judged once the job's worker is free.
    run: Vec<(String, Accounts<'a>)>,
    pub built: Vec<(Analysis, GraphCoverage)>,
    pub installations: Vec<Installation<'a>>,
    pub gaps: Vec<Gap>,
    /// Why nothing was built.
    pub failure: Option<String>,
}

/// Why one way did not make the graph.
struct Failure {
    why: String,
    nearness: Nearness,
    /// The user's own code failed, on its own arguments.
    is_the_callers: bool,
}

/// Where a way failed. The nearest to the graph says most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Nearness {
    ItsBuilder,
    ItsFile,
    Elsewhere,
}

pub(super) struct Maker<'a> {
    pub scope: &'a Scope<'a>,
    pub front_end: &'a dyn FrontEnd,
    pub maker: &'a dyn GraphMaker,
    /// Every source file around, in which callers and libraries are looked for.
    pub project: Vec<PathBuf>,
    pub stored: &'a [&'a Finding],
}

impl Outcome<'_> {
    pub fn failed(why: String) -> Self {
        Self { failure: Some(why), ..Self::default() }
    }
}

impl<'a> Maker<'a> {
    pub fn place(&self, site: &Site) -> Location {
        self.scope.context.workspace.location(&site.file, *site.lines.start())
    }

    /// `job` is one of `all`. An error is a mistake in the configuration.
    pub fn work(&self, job: &Job, all: &[Job]) -> Result<Outcome<'a>> {
        if let Origin::Served(Err(error)) = &job.origin {
            return Ok(Outcome::failed(format!("`langgraph.json` names it, but {error}")));
        }
        let mut outcome = Outcome::default();
        let studio = match self.maker.studio(&self.project, &self.scope.config.graph_invariants()) {
            Ok(studio) => studio,
            Err(error) => return Ok(Outcome::failed(error.0)),
        };
        let mut failures = Vec::new();
        for way in &job.site.ways {
            let surveyed = match studio.survey(way) {
                Ok(surveyed) => surveyed,
                Err(error) => {
                    failures.push(Failure { why: error.0, nearness: Nearness::Elsewhere, is_the_callers: false });
                    continue;
                }
            };
            let indexes = wanted(job, &surveyed);
            if indexes.is_empty() {
                failures.extend(self.why_not(&studio, job, way, &surveyed, &mut outcome));
                continue;
            }
            let makes_it = |other: &Job| !other.is_named() && is_at(&other.site, &surveyed.made[indexes[0]].location);
            if matches!(job.origin, Origin::Served(_)) && all.iter().any(makes_it) {
                return Ok(Outcome::default());
            }
            outcome.gaps = studio.gaps(&surveyed);
            if surveyed.has_made_up_arguments
                && let Some(Failure { why, .. }) = failures.iter().find(|it| it.is_the_callers)
            {
                let reason =
                    format!("its arguments are made up, so it may lack nodes or tools. As its caller makes it, {why}");
                outcome.gaps.push(Gap { location: self.place(&job.site), reason, hides_reducers: false });
            }
            if indexes.len() > MAX_GRAPHS_PER_SITE {
                let reason =
                    format!("it makes {} different graphs, of which {MAX_GRAPHS_PER_SITE} were run", indexes.len());
                outcome.gaps.push(Gap { location: self.place(&job.site), reason, hides_reducers: false });
            }
            for &index in indexes.iter().take(MAX_GRAPHS_PER_SITE) {
                let location = if job.is_named() {
                    studio.dialect.shown(&surveyed.made[index].location)
                } else {
                    self.place(&job.site)
                };
                self.check(&studio, job, Recipe { way: way.clone(), index }, &location, &mut outcome)?;
            }
            if let Some(why) = outcome.failure.take_if(|_| !outcome.run.is_empty()) {
                let reason = format!("one of the graphs that it makes was not run: {why}");
                outcome.gaps.push(Gap { location: self.place(&job.site), reason, hides_reducers: false });
            }
            drop(studio);
            for (name, accounts) in std::mem::take(&mut outcome.run) {
                let (analysis, coverage) = simulated::judge(accounts, self.scope.context.seed);
                outcome.built.push((analysis, GraphCoverage { name, ..coverage }));
            }
            return Ok(outcome);
        }
        let why = failures.iter().min_by_key(|it| it.nearness).map_or("no call that was tried made it", |it| &it.why);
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
        let name = graph.description.variable.clone().filter(|_| !job.is_named()).unwrap_or(job.site.name.clone());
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

    fn why_not(
        &self,
        studio: &Studio<'_>,
        job: &Job,
        way: &Way,
        surveyed: &Surveyed,
        outcome: &mut Outcome<'a>,
    ) -> Option<Failure> {
        let unfinished = surveyed.unfinished.iter().find(|it| is_at(&job.site, &it.location));
        let recipe = Recipe { way: way.clone(), index: 0 };
        outcome
            .installations
            .extend(unfinished.iter().flat_map(|it| &it.declared).map(|it| self.installation(job, &recipe, it)));
        let place = surveyed.failure.as_ref().and_then(|it| it.location.as_ref());
        let nearness = match (unfinished, place) {
            (Some(_), _) => Nearness::ItsBuilder,
            (_, Some(place)) if job.site.file == Path::new(&place.file) => Nearness::ItsFile,
            _ => Nearness::Elsewhere,
        };
        Some(Failure {
            why: studio.cause(surveyed, unfinished.map(|it| &it.error))?,
            nearness,
            is_the_callers: !surveyed.has_made_up_arguments && (place.is_some() || surveyed.failure.is_none()),
        })
    }
}

fn is_at(site: &Site, place: &Location) -> bool {
    site.file == Path::new(&place.file) && site.lines.contains(&place.line)
}

/// The different graphs that a job is about.
fn wanted(job: &Job, surveyed: &Surveyed) -> Vec<usize> {
    if job.is_named() || job.site.is_inherited {
        return surveyed.result.into_iter().collect();
    }
    let is_first =
        |(index, made): &(usize, &Made)| is_at(&job.site, &made.location) && !surveyed.made[..*index].contains(made);
    surveyed.made.iter().enumerate().filter(is_first).map(|(index, _)| index).collect()
}
