//! Carries values of one Rust type through the search, which only knows [`Value`]s, and gives them back unchanged.

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::{PoisonError, RwLock};

use super::closure::{Data, Plain};
use super::learn::{Gaps, learn};
use super::panics::catch;
use crate::model::language::Language;
use crate::model::shape::Shape;
use crate::model::value::{Notation, Value};

/// What can be done with a type besides cloning and comparing it.
pub(super) struct Abilities<T> {
    serde: Option<Serde<T>>,
    debug: Option<fn(&T) -> String>,
}

struct Serde<T> {
    view: fn(&T, Notation) -> Option<Value>,
    build: fn(&Value) -> Option<T>,
    learn: Learn,
}

pub(super) type Learn = fn(&[Value]) -> (Shape, Gaps);

impl<T> Abilities<T> {
    pub const NONE: Self = Self { serde: None, debug: None };

    pub fn of_data() -> Self
    where
        T: Data,
    {
        let view = |value: &T, notation| Value::in_notation(value, notation).ok();
        Self { serde: Some(Serde { view, build: |value| value.to().ok(), learn: learn::<T> }), debug: None }
    }

    pub fn with_debug(self) -> Self
    where
        T: Debug,
    {
        Self { debug: Some(|value| format!("{value:?}")), ..self }
    }

    pub fn learner(&self) -> Option<Learn> {
        self.serde.as_ref().map(|serde| serde.learn)
    }

    pub fn build(&self, value: &Value) -> Option<T> {
        catch(|| (self.serde.as_ref()?.build)(value)).ok()?
    }

    /// As data if that is possible, and else as text. Either may leave something out.
    pub fn view(&self, value: &T) -> Value {
        self.in_notation(value, Notation::Data).unwrap_or_else(|| Value::opaque(&self.text(value), 0))
    }

    fn in_notation(&self, value: &T, notation: Notation) -> Option<Value> {
        catch(|| (self.serde.as_ref()?.view)(value, notation)).ok()?
    }

    fn debugged(&self, value: &T) -> Option<String> {
        catch(|| self.debug.map(|debug| debug(value))).ok()?
    }

    /// As source would spell it.
    fn spelt(&self, value: &T) -> Option<String> {
        self.in_notation(value, Notation::Source).map(|source| source.brief_in(Language::Rust))
    }

    fn text(&self, value: &T) -> String {
        self.debugged(value).or_else(|| self.spelt(value)).unwrap_or_else(|| std::any::type_name::<T>().into())
    }
}

impl<T> Clone for Abilities<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Abilities<T> {}

impl<T> Clone for Serde<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Serde<T> {}

/// The values that the user supplied in one check.
pub(super) struct Ledger<T> {
    pub abilities: Abilities<T>,
    kept: RwLock<Kept<T>>,
}

struct Kept<T> {
    by_key: HashMap<Value, T>,
    /// The keys of those that serde cannot carry, by their text.
    opaque: HashMap<String, Vec<Value>>,
}

impl<T: Plain> Ledger<T> {
    pub fn new(abilities: Abilities<T>) -> Self {
        Self { abilities, kept: RwLock::new(Kept { by_key: HashMap::new(), opaque: HashMap::new() }) }
    }

    /// Returns the key under which [`Self::get`] finds it: its data if that says all about it, and else its text.
    pub fn keep(&self, value: T) -> Value {
        let view = self.abilities.view(&value);
        let is_faithful = self.abilities.build(&view).is_some_and(|again| self.are_alike(&value, &again));
        let Kept { by_key, opaque } = &mut *self.kept.write().unwrap_or_else(PoisonError::into_inner);
        let key = if is_faithful {
            view
        } else {
            let text = self.abilities.text(&value);
            let keys = opaque.entry(text.clone()).or_default();
            keys.iter().find(|key| self.are_alike(&by_key[key], &value)).cloned().unwrap_or_else(|| {
                keys.push(Value::opaque(&text, keys.len()));
                keys[keys.len() - 1].clone()
            })
        };
        by_key.entry(key.clone()).or_insert(value);
        key
    }

    /// `Debug` may show a field that `==` ignores. Only its letters count, since it shows a hash map in any order.
    fn are_alike(&self, a: &T, b: &T) -> bool {
        let letters = |value| {
            let mut letters = self.abilities.debugged(value).unwrap_or_default().into_bytes();
            letters.sort_unstable();
            letters
        };
        catch(|| a == b).unwrap_or(false) && letters(a) == letters(b)
    }

    /// The very value that was kept under `key`, or else one that is built from it.
    pub fn get(&self, key: &Value) -> Option<T> {
        let kept = self.kept.read().unwrap_or_else(PoisonError::into_inner);
        let own = if kept.by_key.is_empty() { None } else { kept.by_key.get(key).cloned() };
        own.or_else(|| self.abilities.build(key))
    }

    pub fn text(&self, key: &Value) -> String {
        let built = if key.opaque_text().is_some() { None } else { self.get(key) };
        built.and_then(|value| self.abilities.spelt(&value)).unwrap_or_else(|| key.brief_in(Language::Rust))
    }
}
