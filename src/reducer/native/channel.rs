//! A reducer and its values with their types hidden, so that one graph can hold many kinds.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::closure::Data;
use super::kernel::{Invariant, call};
use super::panics::catch;
use super::reducer::Reducer;
use super::sources;
use crate::model::outcome::{Failure, FailureKind};
use crate::model::reducer_report::Verdict;
use crate::model::report::Report;
use crate::model::rule::Rule;
use crate::model::value::Value;
use crate::reducer::search::Options;

/// A value of any Rust type, shared by reference as LangGraph shares its values.
#[derive(Clone)]
pub(crate) struct Datum(Arc<dyn Payload>);

trait Payload: Any + Send + Sync {
    fn value(&self) -> Value;
    /// `None` if `==` cannot tell: the two have different types, or this does not even equal itself.
    fn equals(&self, other: &dyn Any) -> Option<bool>;
}

impl<T: Data> Payload for T {
    fn value(&self) -> Value {
        (self as &dyn Any).downcast_ref::<Value>().cloned().unwrap_or_else(|| Value::of(self).unwrap_or_default())
    }

    fn equals(&self, other: &dyn Any) -> Option<bool> {
        let other: &T = other.downcast_ref()?;
        let answer = catch(|| if self == other { Some(true) } else { T::eq(self, self).then_some(false) });
        answer.ok()?
    }
}

impl Datum {
    pub fn new<T: Data>(value: T) -> Self {
        Self(Arc::new(value))
    }

    /// As [`Self::new`], in the allocation of `spare` if nothing else holds that.
    pub fn reusing<T: Data>(mut spare: Option<Self>, value: T) -> Self {
        let slot = spare.as_mut().and_then(|it| (Arc::get_mut(&mut it.0)? as &mut dyn Any).downcast_mut());
        let Some(slot) = slot else { return Self::new(value) };
        *slot = value;
        spare.expect("the slot is inside it")
    }

    pub fn value(&self) -> Value {
        Payload::value(&*self.0)
    }

    /// Whether the two are one object.
    pub fn is(&self, other: &Datum) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// It is only converted when it has another type, as a first write or an echo may.
    pub fn get<T: Data>(&self) -> Option<Cow<'_, T>> {
        self.exactly().map(Cow::Borrowed).or_else(|| self.value().to().ok().map(Cow::Owned))
    }

    fn exactly<T: Data>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

impl PartialEq for Datum {
    fn eq(&self, other: &Self) -> bool {
        Payload::equals(&*self.0, &*other.0 as &dyn Any).unwrap_or_else(|| self.value().is_same_as(&other.value()))
    }
}

/// A reducer as a channel uses it.
pub(crate) trait Folder: Send + Sync {
    fn name(&self) -> &str;
    fn is_batch(&self) -> bool;
    /// Whether a result takes the place of the state for all who hold it.
    fn is_aliased(&self) -> bool;
    fn broken_invariants(&self, state: &Datum) -> Vec<&str>;
    /// Holds it to the laws that it requires, on states and updates that are made of `writes`.
    fn check_required_laws(&self, writes: &[&Datum], seed: u64) -> Option<Report>;
    fn start(&self) -> Option<Datum>;
    fn state_from(&self, value: &Value) -> Result<Datum, String>;
    fn update_from(&self, value: &Value) -> Result<Datum, String>;
    fn fold(&self, state: &Datum, writes: &[&Datum]) -> Result<Datum, Failure>;
}

struct Typed<S: Data, U: Data> {
    reducer: Reducer<S, U>,
    start: Option<Datum>,
}

impl<S: Data, U: Data> Reducer<S, U> {
    pub(crate) fn folder(&self) -> Arc<dyn Folder> {
        let start = self.start.clone().or_else(|| self.start_state(&self.state_shape())).map(Datum::new);
        Arc::new(Typed { reducer: self.clone(), start })
    }
}

impl<S: Data, U: Data> Folder for Typed<S, U> {
    fn name(&self) -> &str {
        &self.reducer.about.name
    }

    fn is_batch(&self) -> bool {
        self.reducer.about.batch
    }

    fn broken_invariants(&self, state: &Datum) -> Vec<&str> {
        let holds = |invariant: &Invariant<S>| state.get().is_none_or(|state| catch(|| invariant(&state)) == Ok(true));
        self.reducer
            .invariants
            .iter()
            .filter(|(_, invariant)| !holds(invariant))
            .map(|(name, _)| name.as_str())
            .collect()
    }

    fn check_required_laws(&self, writes: &[&Datum], seed: u64) -> Option<Report> {
        let required = self.reducer.required.clone();
        let writes: Vec<U> = writes.iter().filter_map(|write| Some(write.get::<U>()?.into_owned())).collect();
        if required.is_empty() || writes.is_empty() {
            return None;
        }
        let on_real_writes = Reducer {
            update_source: Some(sources::listed(writes)),
            samples: Vec::new(),
            invariants: Vec::new(),
            ..self.reducer.clone()
        };
        let mut report = on_real_writes.check_with(&Options { seed, cases: None, required: required.clone() });
        report.findings.retain(|finding| finding.rule == Rule::RequiredLaw);
        report.reducers.retain(|it| required.iter().any(|law| it.laws[law].verdict == Verdict::Inconclusive));
        Some(report)
    }

    fn is_aliased(&self) -> bool {
        // A DeltaChannel hands routers a copy.
        self.reducer.aliased && !self.is_batch()
    }

    fn start(&self) -> Option<Datum> {
        self.start.clone()
    }

    fn state_from(&self, value: &Value) -> Result<Datum, String> {
        value.to::<S>().map(Datum::new).map_err(|error| error.to_string())
    }

    fn update_from(&self, value: &Value) -> Result<Datum, String> {
        value.to::<U>().map(Datum::new).map_err(|error| error.to_string())
    }

    fn fold(&self, state: &Datum, writes: &[&Datum]) -> Result<Datum, Failure> {
        let mistyped = |datum: &Datum| {
            Failure::new(FailureKind::Crash, "TypeError", format!("cannot take {}", datum.value().brief()))
        };
        let state = state.get::<S>().ok_or_else(|| mistyped(state))?;
        let as_they_are: SmallVec<[&U; 16]> = writes.iter().map_while(|write| write.exactly()).collect();
        if as_they_are.len() == writes.len() {
            return call(&self.reducer.fold, state, &as_they_are).map(Datum::new);
        }
        let converted = writes.iter().map(|write| write.get::<U>().ok_or_else(|| mistyped(write)));
        let converted = converted.collect::<Result<Vec<_>, _>>()?;
        call(&self.reducer.fold, state, &converted.iter().map(|write| &**write).collect::<Vec<_>>()).map(Datum::new)
    }
}
