//! One Python function, as a field uses it or by itself.

use super::load::Source;
use super::reproduction;
use super::runtime::Python;
use super::source::{Channel, Field};
use crate::language::front_end::{Code, Loaded};
use crate::language::host::Obstacle;
use crate::model::value::Value;
use crate::model::witness::Witness;
use crate::project::Settings;
use crate::reducer::declaration::{Installed, Misfit};

pub(super) struct PythonReducer<'p> {
    pub python: &'p Python<'p>,
    pub source: Source<'p>,
    pub field: Option<Field<'p>>,
}

impl Code for PythonReducer<'_> {
    fn load(&self, settings: &Settings) -> Result<Loaded<'_>, Obstacle> {
        let field = self.field.as_ref();
        let batch = field.map(|it| matches!(it.declaration.channel, Channel::Reduced { batch: true, .. }));
        match self.python.load(&self.source, field, batch, settings) {
            // `Annotated` takes any note, and source alone could not tell whether this one was meant as a reducer.
            Err(Obstacle::Unfit(Misfit::NotCallable)) if field.is_some() => Err(Obstacle::NoReducer),
            other => other,
        }
    }

    fn default_value(&self) -> Option<Value> {
        self.python.evaluate(&self.field.as_ref()?.default_value()?)
    }

    fn reproduce_calls(&self, witness: &Witness, batch: bool, settings: &Settings) -> Option<String> {
        reproduction::of_calls(self.python, &self.source, self.field.as_ref(), witness, batch, settings)
    }

    fn reproduce_channel(&self, channel: &Installed<'_>) -> Option<String> {
        reproduction::of_channel(self.python, self.field.as_ref()?, channel)
    }
}
