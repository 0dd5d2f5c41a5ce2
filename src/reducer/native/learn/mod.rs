//! Learns the shape of a Rust type by offering it values, and listening to what its `Deserialize` says.
//!
//! Serde buffers tagged, untagged and flattened types, so what they ask for cannot be watched. But their errors name
//! the variants and fields that they want, and a value that was accepted shows the rest when it is serialised again.

mod complaint;
mod examples;
mod place;
mod scalars;
mod shapes;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::panics::catch;
use crate::model::shape::Shape;
use crate::model::value::{Notation, Value};
use complaint::{Complaint, Reply};
use place::Place;

/// How many times a type may enclose itself. The less is for a type that would take too many offers otherwise.
const RECURSIONS: [usize; 3] = [3, 2, 1];
const MAX_OFFERS: usize = 100_000;

#[derive(Default)]
pub(super) struct Gaps {
    /// The variants for which no value was found somewhere.
    pub variants: BTreeSet<&'static str>,
    /// The path of the first part for which none was found, or only the samples' own texts.
    pub part: Option<String>,
}

/// The texts in `samples` are tried where no well-known form fits.
pub(super) fn learn<T: Serialize + DeserializeOwned>(samples: &[Value]) -> (Shape, Gaps) {
    let mut texts = BTreeSet::new();
    for sample in samples {
        sample.walk(&mut |part| texts.extend(part.as_str().map(Value::from)));
    }
    for recursion in RECURSIONS {
        let learner = Learner {
            build: |value| value.build::<T, Complaint>().map(drop),
            echo: |value| Value::in_notation(&value.to::<T>().ok()?, Notation::EveryField).ok(),
            sample_texts: &texts,
            recursion,
            offers: Cell::new(0),
            gaps: RefCell::default(),
        };
        let shape = learner.shape(&Place::default());
        if !learner.is_spent() {
            return (shape, learner.gaps.take());
        }
    }
    (Shape::NEVER, Gaps { part: Some(String::new()), ..Gaps::default() })
}

struct Learner<'a> {
    build: fn(&Value) -> Result<(), Complaint>,
    echo: fn(&Value) -> Option<Value>,
    sample_texts: &'a BTreeSet<Value>,
    recursion: usize,
    offers: Cell<usize>,
    gaps: RefCell<Gaps>,
}

impl Learner<'_> {
    fn is_spent(&self) -> bool {
        self.offers.get() >= MAX_OFFERS
    }

    fn offer(&self, place: &Place, value: &Value) -> Reply {
        let reply = self.offer_whole(&place.whole_with(value));
        // A key is right once the complaint is about the value beside it.
        match place.twin_with(value) {
            Some(twin) if self.offer_whole(&twin) != reply => Reply { verdict: Ok(()), heard: Vec::new() },
            _ => reply,
        }
    }

    fn offer_whole(&self, whole: &Value) -> Reply {
        if self.is_spent() {
            return Reply::refusal();
        }
        self.offers.set(self.offers.get() + 1);
        catch(|| Reply::to(|| (self.build)(whole))).unwrap_or_else(|_| Reply::refusal())
    }

    /// Whether nothing is wrong with `value` itself. What encloses it may still be unfinished.
    fn takes(&self, place: &Place, value: &Value) -> bool {
        let reply = self.offer(place, value);
        let Some(before) = &place.unfinished else { return reply.verdict.is_ok() };
        reply.verdict.is_ok() || reply.wishes_since(before).into_iter().any(|wish| !self.is_own(place, value, wish))
    }

    /// Whether it is `value` that lacks what is wished for, and not something around it. Adding that tells.
    fn is_own(&self, place: &Place, value: &Value, wish: &Complaint) -> bool {
        let reply = self.offer(place, value);
        let replies = |inside: Place| scalars::probes().map(|probe| self.offer(&inside, &probe));
        match (wish, value) {
            (Complaint::Lacks(field), Value::Map(_)) => {
                // A map minds the name as little, or as much, as any other.
                let [named, unnamed] = [*field, scalars::MARKER].map(|key| replies(place.entry(value, &key.into())));
                named.iter().zip(&unnamed).any(|(named, unnamed)| *named != reply && !named.is_like(unnamed))
            }
            (Complaint::Length(len, expected), Value::Seq(_, items)) if *len == items.len() => {
                let is_too_long = |it: &Complaint| matches!(it, Complaint::Length(more, other) if *more == len + 1 && other != expected);
                let has_no_use = |with_it: &Reply| *with_it == reply || with_it.heard.iter().any(is_too_long);
                !replies(place.item(value, *len)).iter().all(has_no_use)
            }
            _ => false,
        }
    }

    /// `value` as it is serialised once it has been built.
    fn echo_of(&self, place: &Place, value: &Value) -> Option<Value> {
        let whole = catch(|| (self.echo)(&place.whole_with(value))).ok()??;
        place.find_in(&whole).cloned()
    }
}
