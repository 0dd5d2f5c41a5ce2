//! Works out what a Rust reducer is given in one check.

use std::any::type_name;
use std::sync::Arc;

use super::closure::Plain;
use super::kernel::Kernel;
use super::learn::Gaps;
use super::ledger::Ledger;
use super::reducer::Reducer;
use crate::model::language::Language;
use crate::model::shape::Shape;
use crate::model::value::Value;
use crate::reducer::generate::{Domain, Inputs, Start};
use crate::reducer::subject::{Profile, Subject};

const OWN_UPDATES: &str = "Use `updates_from`, `arbitrary_updates` or `samples`.";

/// Why a reducer cannot be checked, and what to do about it.
pub(crate) type Unfit = (String, &'static str);

impl<S: Plain, U: Plain> Reducer<S, U> {
    pub(super) fn state_shape(&self) -> Shape {
        self.state_abilities.learner().map_or(Shape::Any, |learn| learn(&[]).0)
    }

    /// The given start, or else the plainest value of `shape`, which is the state's.
    pub(super) fn start_state(&self, shape: &Shape) -> Option<S> {
        let plainest = || if *shape == Shape::Any { Some(Value::None) } else { shape.simplest() };
        self.start.clone().or_else(|| self.state_abilities.build(&plainest()?))
    }

    pub(crate) fn subject(&self) -> Result<Box<dyn Subject>, Unfit> {
        let (states, updates) =
            (Arc::new(Ledger::new(self.state_abilities)), Arc::new(Ledger::new(self.update_abilities)));
        let state_shape = self.state_shape();
        let start = match (&self.state_source, self.start_state(&state_shape)) {
            (Some(_), _) => Start::Drawn,
            (None, Some(state)) => Start::Value(states.keep(state)),
            (None, None) => {
                return Err((format!("no `{}` can be made to start from", type_name::<S>()), "Give it a `start`."));
            }
        };
        let samples: Vec<Value> = self.samples.iter().map(|sample| updates.keep(sample.clone())).collect();
        let (update_shape, gaps) = self.update_shape(&samples)?;
        let domain = Domain {
            start,
            states: Inputs { shape: state_shape, source: self.state_source.as_ref().map(|make| make(states.clone())) },
            updates: Inputs {
                shape: update_shape,
                source: self.update_source.as_ref().map(|make| make(updates.clone())),
            },
            literals: self.literals.clone(),
            samples,
        };
        let (names, invariants) = self.invariants.iter().cloned().unzip();
        let profile = Profile {
            batch: self.about.batch,
            invariants: names,
            language: Language::Rust,
            none_fits_state: states.get(&Value::None).is_some(),
            none_fits_update: updates.get(&Value::None).is_some(),
            has_serialiser: false,
            seeks_coverage: false,
            variants: gaps.variants.into_iter().map(Into::into).collect(),
            notes: self.notes(&domain, gaps.part),
            domain,
        };
        let (fold, equality) = (self.fold.clone(), self.equality.clone());
        Ok(Box::new(Kernel { fold, invariants, equality, aliased: self.aliased, states, updates, profile }))
    }

    fn update_shape(&self, samples: &[Value]) -> Result<(Shape, Gaps), Unfit> {
        if self.update_source.is_some() {
            return Ok((Shape::Any, Gaps::default()));
        }
        let unknown = || (Shape::NEVER, Gaps { part: Some(String::new()), ..Gaps::default() });
        let (shape, gaps) = self.learn_updates.map_or_else(unknown, |learn| learn(samples));
        match &gaps.part {
            Some(path) if samples.is_empty() => {
                Err((format!("no value could be made for `{}{path}`", type_name::<U>()), OWN_UPDATES))
            }
            _ if shape.is_inhabited() => Ok((shape, gaps)),
            _ => Ok((Shape::union(samples.iter().cloned().map(Shape::Exactly)), gaps)),
        }
    }

    /// `unknown_part` is the path of a part of the update that only samples supply.
    fn notes(&self, domain: &Domain, unknown_part: Option<String>) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(path) = unknown_part {
            notes.push(format!("For `{}{path}`, only the values of the samples were tried.", type_name::<U>()));
        }
        if domain.updates.source.is_some() {
            notes.push("loses-item and duplicate-key were not tested, since they would leave your generator.".into());
        }
        if self.update_abilities.learner().is_none() {
            notes.push("Without serde, None is only tried where your generator draws it.".into());
        }
        notes
    }
}
