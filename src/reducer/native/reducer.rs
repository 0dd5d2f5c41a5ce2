//! A Rust reducer, and how its inputs are made.

use std::any::type_name;
use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use proptest::strategy::Strategy;
use quickcheck::Arbitrary;

use super::closure::{Data, Fold, IntoFold};
use super::kernel::{Invariant, Kernel, call};
use super::sources::{Proptest, Quickcheck};
use crate::model::language::Language;
use crate::model::law::Law;
use crate::model::outcome::Failure;
use crate::model::reducer_report::{LawResult, ReducerReport};
use crate::model::report::Report;
use crate::model::shape::Shape;
use crate::model::value::{ConversionError, Value};
use crate::reducer::generate::{Domain, Inputs, Source, Start};
use crate::reducer::search::{self, Options};
use crate::reducer::subject::{Profile, Subject};

/// A named reducer from states `S` and updates `U` to states.
///
/// Inputs come from the types alone unless you say otherwise. States are reached by applying
/// updates to the start value, which is the plainest `S`: empty, zero or `None`.
///
/// ```
/// use reducer_lab::{Law, Reducer};
///
/// Reducer::new("longest", |best: String, next: String| std::cmp::max_by_key(best, next, |it| (it.len(), it.clone())))
///     .require([Law::Commutativity, Law::Idempotence])
///     .assert_holds();
/// ```
#[derive(Clone)]
#[must_use]
pub struct Reducer<S: Data, U: Data> {
    pub(crate) about: ReducerReport,
    pub(crate) options: Options,
    pub(super) fold: Fold<S, U>,
    pub(super) aliased: bool,
    start: Option<S>,
    state_source: Option<Arc<dyn Source>>,
    update_source: Option<Arc<dyn Source>>,
    update_shape: fn() -> Result<Shape, ConversionError>,
    samples: Vec<U>,
    literals: Vec<Value>,
    invariants: Vec<(String, Invariant<S>)>,
}

impl<S: Data, U: Data> Reducer<S, U> {
    /// A reducer that takes one update at a time. [`IntoFold`] lists the forms that `function` may have.
    #[track_caller]
    pub fn new<Form>(name: &str, function: impl IntoFold<S, U, Form>) -> Self {
        let fold: Fold<S, U> = Arc::new(move |state, updates| {
            let first = function.fold(state, Cow::Borrowed(updates[0]))?;
            updates[1..]
                .iter()
                .try_fold(first, |state, &update| function.fold(Cow::Owned(state), Cow::Borrowed(update)))
        });
        Self::from_fold(name, false, fold)
    }

    /// A reducer that takes all of a step's writes at once, as a `DeltaChannel`'s does.
    #[track_caller]
    pub fn batch<Form>(name: &str, function: impl IntoFold<S, Vec<U>, Form>) -> Self {
        let owned = |updates: &[&U]| updates.iter().copied().cloned().collect();
        Self::from_fold(name, true, Arc::new(move |state, updates| function.fold(state, Cow::Owned(owned(updates)))))
    }

    #[track_caller]
    fn from_fold(name: &str, batch: bool, fold: Fold<S, U>) -> Self {
        let location = std::panic::Location::caller().into();
        Self {
            about: ReducerReport {
                name: name.into(),
                target: name.into(),
                location,
                batch,
                ..ReducerReport::default()
            },
            options: Options::default(),
            fold,
            aliased: false,
            start: None,
            state_source: None,
            update_source: None,
            update_shape: Shape::of::<U>,
            samples: Vec::new(),
            literals: Vec::new(),
            invariants: Vec::new(),
        }
    }

    /// Sets the channel's start value.
    pub fn start(self, state: S) -> Self {
        Self { start: Some(state), ..self }
    }

    /// Draws start values from a proptest strategy.
    pub fn starts_from<G: Strategy<Value = S>>(self, build: impl Fn() -> G + Send + Sync + 'static) -> Self {
        Self { state_source: Some(Arc::new(Proptest::new(build))), ..self }
    }

    /// Draws start values from their quickcheck `Arbitrary`.
    pub fn arbitrary_starts(self) -> Self
    where
        S: Arbitrary,
    {
        Self { state_source: Some(Arc::new(Quickcheck::<S>(PhantomData))), ..self }
    }

    /// Draws updates from a proptest strategy. Keep its keys few, or no two updates will share one.
    pub fn updates_from<G: Strategy<Value = U>>(self, build: impl Fn() -> G + Send + Sync + 'static) -> Self {
        Self { update_source: Some(Arc::new(Proptest::new(build))), ..self }
    }

    /// Draws updates from their quickcheck `Arbitrary`.
    pub fn arbitrary_updates(self) -> Self
    where
        U: Arbitrary,
    {
        Self { update_source: Some(Arc::new(Quickcheck::<U>(PhantomData))), ..self }
    }

    /// Draws updates from a narrower type with the same serde form, such as `T` for `Option<T>`.
    pub fn updates_like<T: Data>(self) -> Self {
        Self { update_shape: Shape::of::<T>, ..self }
    }

    /// Mixes these updates, and variations on them, into the inputs.
    pub fn samples(mut self, updates: impl IntoIterator<Item = U>) -> Self {
        self.samples.extend(updates);
        self
    }

    /// Mixes in strings or numbers that the reducer treats specially, such as a sentinel or a cap.
    pub fn literals(mut self, literals: impl IntoIterator<Item: Into<Value>>) -> Self {
        self.literals.extend(literals.into_iter().map(Into::into));
        self
    }

    /// Makes it a finding when one of `laws` is violated. Purity is always required.
    pub fn require(mut self, laws: impl IntoIterator<Item = Law>) -> Self {
        self.options.required.extend(laws);
        self
    }

    /// Requires `holds` to be true of the state after every write.
    pub fn invariant(mut self, name: &str, holds: impl Fn(&S) -> bool + Send + Sync + 'static) -> Self {
        self.invariants.push((name.into(), Arc::new(holds)));
        self
    }

    /// Models a Python reducer that works in place, whose result replaces the state for all who hold it.
    ///
    /// Without this, a `&mut` closure is pure, since nothing else can see the value it changes.
    pub fn aliased(self) -> Self {
        Self { aliased: true, ..self }
    }

    /// Sets the seed of all inputs.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// Sets the number of cases per law.
    pub fn cases(mut self, cases: usize) -> Self {
        self.options.cases = Some(cases);
        self
    }

    /// Applies one update. The error says whether the reducer refused it or panicked.
    pub fn apply(&self, state: &S, update: &U) -> Result<S, Failure> {
        call(&self.fold, Cow::Borrowed(state), &[update])
    }

    /// Checks every law and rule.
    pub fn check(&self) -> Report {
        self.check_with(&self.options)
    }

    /// Checks the reducer, and gives the result for one law.
    pub fn check_law(&self, law: Law) -> LawResult {
        self.check().law(law).clone()
    }

    pub(crate) fn check_with(&self, options: &Options) -> Report {
        match self.subject() {
            Ok(subject) => search::check(&*subject, self.about.clone(), options),
            Err((reason, remedy)) => {
                Report { reducers: vec![self.about.clone().undecided(&reason, remedy)], ..Report::new(options.seed) }
            }
        }
    }

    pub(super) fn start_value(&self) -> Result<Value, ConversionError> {
        match &self.start {
            Some(state) => Value::of(state),
            None => Shape::of::<S>().map(|shape| shape.simplest().unwrap_or_default()),
        }
    }

    /// The error is a reason and a remedy.
    pub(crate) fn subject(&self) -> Result<Box<dyn Subject>, (String, &'static str)> {
        let cannot_make = |what: &str, error| format!("no {what} can be made from its type ({error})");
        let start = match self.state_source {
            Some(_) => Start::Drawn,
            None => {
                Start::Value(self.start_value().map_err(|error| (cannot_make("state", error), "Give it a `start`."))?)
            }
        };
        let samples: Vec<Value> = self.samples.iter().filter_map(|sample| Value::of(sample).ok()).collect();
        let update_shape = match (self.update_shape)() {
            _ if self.update_source.is_some() => Shape::Any,
            Ok(shape) => shape,
            Err(_) if !samples.is_empty() => Shape::union(samples.iter().cloned().map(Shape::Exactly)),
            Err(error) => {
                return Err((cannot_make("update", error), "Use `updates_from`, `arbitrary_updates` or `samples`."));
            }
        };
        let domain = Domain {
            start,
            states: Inputs { shape: Shape::of::<S>().unwrap_or(Shape::Any), source: self.state_source.clone() },
            updates: Inputs { shape: update_shape, source: self.update_source.clone() },
            literals: self.literals.clone(),
            samples,
        };
        let (names, invariants) = self.invariants.iter().cloned().unzip();
        let profile = Profile {
            domain,
            batch: self.about.batch,
            invariants: names,
            language: Language::Rust,
            none_fits_state: Value::None.to::<S>().is_ok(),
            none_fits_update: Value::None.to::<U>().is_ok(),
            has_serialiser: false,
            seeks_coverage: false,
        };
        Ok(Box::new(Kernel { fold: self.fold.clone(), invariants, aliased: self.aliased, profile }))
    }
}

impl<S: Data, U: Data> std::fmt::Debug for Reducer<S, U> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Reducer<{}, {}>({:?})", type_name::<S>(), type_name::<U>(), self.about.name)
    }
}
