//! A Rust reducer, and how its inputs are made.

use std::any::type_name;
use std::borrow::Cow;
use std::fmt::Debug;
use std::sync::Arc;

use proptest::strategy::Strategy;
use quickcheck::Arbitrary;

use super::channel::Folder;
use super::closure::{Data, Fold, IntoFold, Plain, WithoutSerde};
use super::kernel::{Equality, Invariant, call};
use super::ledger::{Abilities, Learn};
use super::sources::{self, MakeSource};
use crate::model::finding::Allowed;
use crate::model::law::Law;
use crate::model::outcome::Failure;
use crate::model::reducer_report::{LawResult, ReducerReport};
use crate::model::report::Report;
use crate::model::rule::Rule;
use crate::model::value::{Likeness, Tolerance, Value};
use crate::reducer::search::{self, Options};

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
pub struct Reducer<S: Plain, U: Plain> {
    pub(crate) about: ReducerReport,
    pub(super) seed: Option<u64>,
    pub(super) cases: Option<usize>,
    pub(super) required: Vec<Law>,
    pub(super) allowed: Vec<(Rule, String)>,
    pub(super) fold: Fold<S, U>,
    pub(super) aliased: bool,
    pub(super) equality: Option<Equality<S>>,
    pub(super) invariants: Vec<(String, Invariant<S>)>,
    pub(super) state_abilities: Abilities<S>,
    pub(super) update_abilities: Abilities<U>,
    pub(super) start: Option<S>,
    pub(super) state_source: Option<MakeSource<S>>,
    pub(super) update_source: Option<MakeSource<U>>,
    pub(super) learn_updates: Option<Learn>,
    pub(super) samples: Vec<U>,
    pub(super) literals: Vec<Value>,
    /// Only serde types can be a graph's channels.
    pub(super) make_folder: Option<MakeFolder<S, U>>,
}

type MakeFolder<S, U> = fn(&Reducer<S, U>) -> Arc<dyn Folder>;

fn one_by_one<S: Plain, U: Plain, Form, Types>(function: impl IntoFold<S, U, Form, Types>) -> Fold<S, U> {
    Arc::new(move |state, updates| {
        let first = function.fold(state, Cow::Borrowed(updates[0]))?;
        updates[1..].iter().try_fold(first, |state, &update| function.fold(Cow::Owned(state), Cow::Borrowed(update)))
    })
}

fn all_at_once<S: Plain, U: Plain, Form, Types>(function: impl IntoFold<S, Vec<U>, Form, Types>) -> Fold<S, U> {
    Arc::new(move |state, updates| function.fold(state, Cow::Owned(updates.iter().copied().cloned().collect())))
}

impl<S: Data, U: Data> Reducer<S, U> {
    /// A reducer that takes one update at a time. [`IntoFold`] lists the forms that `function` may have.
    #[track_caller]
    pub fn new<Form>(name: &str, function: impl IntoFold<S, U, Form>) -> Self {
        Self::from_fold(name, false, one_by_one(function)).with_serde()
    }

    /// A reducer that takes all of a step's writes at once, as a `DeltaChannel`'s does.
    #[track_caller]
    pub fn batch<Form>(name: &str, function: impl IntoFold<S, Vec<U>, Form>) -> Self {
        Self::from_fold(name, true, all_at_once(function)).with_serde()
    }

    fn with_serde(self) -> Self {
        let (state_abilities, update_abilities) = (Abilities::of_data(), Abilities::of_data());
        Self { state_abilities, update_abilities, make_folder: Some(Self::folder), ..self }.updates_like::<U>()
    }

    /// Draws updates from a narrower type with the same serde form, such as `T` for `Option<T>`.
    pub fn updates_like<T: Data>(self) -> Self {
        Self { learn_updates: Abilities::<T>::of_data().learner(), ..self }
    }

    /// Takes two states to be equal if their floats differ by at most `tolerance` times the smaller, or by
    /// `tolerance` itself near zero.
    pub fn tolerance(self, tolerance: f64) -> Self {
        let within = Tolerance { relative: tolerance, ..Tolerance::USUAL };
        self.equal_when(move |a, b| match (Value::of(a), Value::of(b)) {
            _ if a == b => true,
            (Ok(a), Ok(b)) => a.likeness_within(&b, within) == Likeness::Rounding,
            _ => false,
        })
    }
}

impl<S: Plain + Debug, U: Plain + Debug> Reducer<S, U> {
    /// As [`Self::new`], for types that lack serde. Give it a start, and a generator of updates.
    ///
    /// ```
    /// use proptest::prelude::*;
    /// use reducer_lab::{Law, Reducer};
    ///
    /// #[derive(Clone, Debug, PartialEq)]
    /// struct Peak(u32);
    ///
    /// Reducer::without_serde("peak", |old: Peak, new: Peak| Peak(old.0.max(new.0)))
    ///     .start(Peak(0))
    ///     .updates_from(|| any::<u32>().prop_map(Peak))
    ///     .require([Law::Commutativity])
    ///     .assert_holds();
    /// ```
    #[track_caller]
    pub fn without_serde<Form>(name: &str, function: impl IntoFold<S, U, Form, WithoutSerde>) -> Self {
        Self::from_fold(name, false, one_by_one(function)).with_debug()
    }

    /// As [`Self::batch`], for types that lack serde.
    #[track_caller]
    pub fn batch_without_serde<Form>(name: &str, function: impl IntoFold<S, Vec<U>, Form, WithoutSerde>) -> Self {
        Self::from_fold(name, true, all_at_once(function)).with_debug()
    }

    fn with_debug(self) -> Self {
        Self { state_abilities: Abilities::NONE.with_debug(), update_abilities: Abilities::NONE.with_debug(), ..self }
    }
}

impl<S: Plain, U: Plain> Reducer<S, U> {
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
            seed: None,
            cases: None,
            required: Vec::new(),
            allowed: Vec::new(),
            fold,
            aliased: false,
            equality: None,
            invariants: Vec::new(),
            state_abilities: Abilities::NONE,
            update_abilities: Abilities::NONE,
            start: None,
            state_source: None,
            update_source: None,
            learn_updates: None,
            samples: Vec::new(),
            literals: Vec::new(),
            make_folder: None,
        }
    }

    /// Sets the channel's start value.
    pub fn start(self, state: S) -> Self {
        Self { start: Some(state), ..self }
    }

    /// Draws start values from a proptest strategy.
    pub fn starts_from<G: Strategy<Value = S>>(self, build: impl Fn() -> G + Send + Sync + 'static) -> Self {
        let state_abilities = sources::with_debug::<G>(self.state_abilities);
        Self { state_source: Some(sources::proptest(build)), state_abilities, ..self }
    }

    /// Draws start values from their quickcheck `Arbitrary`.
    pub fn arbitrary_starts(self) -> Self
    where
        S: Arbitrary,
    {
        Self { state_source: Some(sources::quickcheck()), ..self }
    }

    /// Draws updates from a proptest strategy. Keep its keys few, or no two updates will share one.
    pub fn updates_from<G: Strategy<Value = U>>(self, build: impl Fn() -> G + Send + Sync + 'static) -> Self {
        let update_abilities = sources::with_debug::<G>(self.update_abilities);
        Self { update_source: Some(sources::proptest(build)), update_abilities, ..self }
    }

    /// Draws updates from their quickcheck `Arbitrary`.
    pub fn arbitrary_updates(self) -> Self
    where
        U: Arbitrary,
    {
        Self { update_source: Some(sources::quickcheck()), ..self }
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

    /// Makes it a finding when one of `laws` is violated, and inconclusive when it does not apply. Purity is always required.
    pub fn require(mut self, laws: impl IntoIterator<Item = Law>) -> Self {
        self.required.extend(laws);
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

    /// Compares states with `equal`, in the place of their `PartialEq`.
    pub fn equal_when(self, equal: impl Fn(&S, &S) -> bool + Send + Sync + 'static) -> Self {
        Self { equality: Some(Arc::new(equal)), ..self }
    }

    /// Accepts the findings of `rule`. The report still shows them, with `reason`.
    ///
    /// # Panics
    /// If `reason` is empty.
    #[track_caller]
    pub fn allow(mut self, rule: Rule, reason: &str) -> Self {
        assert!(!reason.trim().is_empty(), "allowing {rule} needs a reason");
        self.allowed.push((rule, reason.into()));
        self
    }

    /// Sets the seed of all inputs, whatever `PROPTEST_RNG_SEED` says.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Sets the number of cases per law, whatever `PROPTEST_CASES` says.
    pub fn cases(self, cases: usize) -> Self {
        Self { cases: Some(cases), ..self }
    }

    /// Applies one update. The error says whether the reducer refused it or panicked.
    pub fn apply(&self, state: &S, update: &U) -> Result<S, Failure> {
        call(&self.fold, Cow::Borrowed(state), &[update])
    }

    /// Checks every law and rule.
    pub fn check(&self) -> Report {
        let usual = Options::default();
        let (seed, cases) = (self.seed.unwrap_or(usual.seed), self.cases.or(usual.cases));
        self.check_with(&Options { seed, cases, required: self.required.clone() })
    }

    /// Checks the reducer, and gives the result for one law.
    pub fn check_law(&self, law: Law) -> LawResult {
        self.check().law(law).clone()
    }

    pub(crate) fn check_with(&self, options: &Options) -> Report {
        let mut report = match self.subject() {
            Ok(subject) => search::check(&*subject, self.about.clone(), options),
            Err((reason, remedy)) => {
                Report { reducers: vec![self.about.clone().undecided(&reason, remedy)], ..Report::new(options.seed) }
            }
        };
        self.excuse(&mut report);
        report
    }

    pub(super) fn excuse(&self, report: &mut Report) {
        for (rule, reason) in &self.allowed {
            let findings = report.findings.extract_if(.., |finding| finding.rule == *rule);
            report.allowed.extend(findings.map(|finding| Allowed { finding, reason: reason.clone() }));
        }
    }
}

impl<S: Plain, U: Plain> Debug for Reducer<S, U> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Reducer<{}, {}>({:?})", type_name::<S>(), type_name::<U>(), self.about.name)
    }
}
