//! One Python reducer on one type.

use super::declarations;
use super::load::Source;
use super::reproduction;
use super::runtime::Python;
use super::source::Field;
use crate::model::finding::Finding;
use crate::model::reducer_report::ReducerReport;
use crate::project::{Candidate, Loaded, Misfit, Obstacle, Settings};
use crate::reducer::subject::Subject;

pub(super) struct PythonReducer<'p> {
    pub python: &'p Python<'p>,
    pub about: ReducerReport,
    pub source: Source<'p>,
    /// The fields that use it. They all have one type.
    pub fields: Vec<Field<'p>>,
    /// Its code is not in the project.
    pub is_foreign: bool,
}

impl Candidate for PythonReducer<'_> {
    fn about(&self) -> &ReducerReport {
        &self.about
    }

    fn load(&self, settings: &Settings) -> Result<Loaded<'_>, Obstacle> {
        let Self { python, source, fields, is_foreign, .. } = self;
        let (with_defaults, defaults): (Vec<_>, Vec<_>) =
            fields.iter().filter_map(|field| Some((field, field.default_value()?))).unzip();
        let batch = (!fields.is_empty()).then_some(self.about.batch);
        let running = python.load(source, fields.first(), batch, &defaults, settings)?;

        let start = &running.subject.profile().domain.start;
        let findings = (with_defaults.into_iter().zip(&running.defaults))
            .filter_map(|(field, value)| declarations::default_ignored(python, field, value.as_ref()?, start))
            .collect();
        let definition = running.definition.filter(|_| fields.is_empty() && *is_foreign);
        Ok(Loaded { subject: Box::new(running.subject), is_foreign: *is_foreign, definition, findings })
    }

    fn not_installed(&self, misfit: &Misfit) -> Vec<Finding> {
        // `Annotated` takes any note, and source alone could not tell whether this one was meant as a reducer.
        let fields = self.fields.iter().filter(|_| !matches!(misfit, Misfit::NotCallable));
        fields.map(|field| declarations::not_installed(self.python, field, &self.about.name, misfit)).collect()
    }

    fn reproduction(&self, finding: &Finding, batch: bool, settings: &Settings) -> Option<String> {
        reproduction::of_calls(self.python, &self.source, self.fields.first(), finding, batch, settings)
    }
}
