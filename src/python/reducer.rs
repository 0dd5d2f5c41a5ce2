//! One Python reducer on one type, and the findings that come of checking it.

use super::declarations;
use super::load::{Loaded, Source};
use super::reproduction;
use super::runtime::Python;
use super::source::Field;
use crate::check::check;
use crate::error::{Error, Result};
use crate::project::{Candidate, Job, Obstacle, Settings};
use crate::report::{Finding, Origin, ReducerReport, Report};
use crate::rule::Rule;
use crate::subject::Subject;

pub(super) struct PythonReducer<'p> {
    pub python: &'p Python<'p>,
    pub about: ReducerReport,
    pub source: Source<'p>,
    /// The fields that use it. They all have one type.
    pub fields: Vec<Field<'p>>,
    /// Its code is not in the project, so a fault in how it is used lies with each field.
    pub is_foreign: bool,
}

impl<'p> PythonReducer<'p> {
    fn load(&self, settings: &Settings) -> Result<Loaded<'p>, Obstacle> {
        let defaults: Vec<_> = self.fields.iter().filter_map(Field::default_value).collect();
        let batch = (!self.fields.is_empty()).then_some(self.about.batch);
        self.python.load(&self.source, self.fields.first(), batch, &defaults, settings)
    }

    /// Puts a finding where the user can fix it, which may be in several places.
    fn placed(&self, mut finding: Finding, job: &Job, loaded: &Loaded<'_>) -> Vec<Finding> {
        finding.reproduction = reproduction::of_calls(
            self.python,
            &self.source,
            self.fields.first(),
            &finding,
            loaded.subject.profile().batch,
            &job.settings,
        );
        if self.about.origin == Origin::Library && !job.named && !finding.rule.is_about_use() {
            return Vec::new();
        }
        if self.fields.is_empty() || !(self.is_foreign || finding.rule == Rule::FirstWriteSkipsReducer) {
            return vec![finding];
        }
        let at_field = |field: &Field<'_>| Finding {
            subject: if finding.rule == Rule::FirstWriteSkipsReducer {
                field.key.into()
            } else {
                finding.subject.clone()
            },
            location: self.python.workspace.location(&field.module.path, field.line),
            fields: vec![field.qualified_name()],
            ..finding.clone()
        };
        self.fields.iter().map(at_field).collect()
    }
}

impl Candidate for PythonReducer<'_> {
    fn about(&self) -> &ReducerReport {
        &self.about
    }

    fn check(&self, job: &Job) -> Result<Report> {
        let mut report = Report::new(job.options.seed);
        let loaded = match self.load(&job.settings) {
            Ok(loaded) => loaded,
            Err(Obstacle::Fatal(error)) => return Err(error),
            Err(Obstacle::Unfit(why)) if self.fields.is_empty() => {
                return Err(Error(format!("`{}` {why}", self.about.name)));
            }
            // Source alone could not tell whether this note was meant as a reducer.
            Err(Obstacle::Unfit(why)) if why == "is not a function" => return Ok(report),
            Err(Obstacle::Unfit(why)) => {
                report.findings.extend(
                    self.fields.iter().map(|it| declarations::not_installed(self.python, it, &self.about.name, &why)),
                );
                return Ok(report);
            }
            Err(Obstacle::Unloaded(reason, remedy)) => {
                report.reducers.push(self.about.clone().undecided(&reason, &remedy));
                return Ok(report);
            }
        };
        let mut about = self.about.clone();
        if let Some(definition) = loaded.definition.clone().filter(|_| self.fields.is_empty() && self.is_foreign) {
            about.location = definition;
        }
        report = check(&loaded.subject, about, &job.options);
        report.findings =
            std::mem::take(&mut report.findings).into_iter().flat_map(|it| self.placed(it, job, &loaded)).collect();

        let with_defaults = self.fields.iter().filter(|field| field.default_value().is_some());
        let start = &loaded.subject.profile().domain.start;
        let ignored = with_defaults
            .zip(&loaded.defaults)
            .filter_map(|(field, value)| declarations::default_ignored(self.python, field, value.as_ref()?, start));
        report.findings.extend(ignored);
        Ok(report)
    }

    fn subject(&self, settings: &Settings) -> Result<Box<dyn Subject + '_>, Obstacle> {
        Ok(Box::new(self.load(settings)?.subject))
    }
}
