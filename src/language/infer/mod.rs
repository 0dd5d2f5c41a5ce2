//! Works out what to feed a reducer, from its declared types and from what its body does with its arguments.
//!
//! A language's source reader records a [`Usages`]; the rest is the same for every language.

mod flow;
pub(crate) mod messages;
mod pattern;
mod refine;
mod usage;

pub(crate) use flow::{Flow, Made, Term, Terms, join, literals};
pub(crate) use refine::ObjectGuess;
pub(crate) use usage::{Kind, Node, Usages};

use crate::model::shape::Shape;
use crate::model::value::Value;
use crate::reducer::generate::{Domain, Start};
use refine::Refiner;

/// Workers cut a value off at 32 levels, and a reducer may wrap what it is given.
const MAX_DEPTH: usize = 30;

/// What is declared about a reducer. `Any` stands for a missing annotation.
pub(crate) struct Declared {
    pub field: Shape,
    pub state: Shape,
    pub update: Shape,
    /// `None` when the reducer is checked without a field.
    pub start: Option<Start>,
    pub batch: bool,
}

/// A reducer's body, as far as it could be followed.
pub(crate) struct Body {
    pub usages: Usages,
    pub state: Node,
    pub update: Node,
    pub literals: Vec<Value>,
}

impl Default for Body {
    fn default() -> Self {
        let mut usages = Usages::default();
        Self { state: usages.root(), update: usages.root(), usages, literals: Vec::new() }
    }
}

pub(crate) fn domain(declared: &Declared, mut body: Body, objects: ObjectGuess, samples: Vec<Value>) -> Domain {
    let write = if declared.batch { body.usages.elements(&[body.update]) } else { vec![body.update] };
    let like_state = body.usages.contents_of(body.state, &write);
    let refiner = Refiner { usages: &body.usages, objects };

    let known_state = fill(&declared.field, &declared.state);
    let is_known = known_state != Shape::Any;
    let states =
        if is_known { known_state } else { refiner.outline(&[&[body.state][..], &write].concat(), &declared.update) };
    let annotated =
        if declared.batch { item_of(&declared.update).cloned().unwrap_or(Shape::Any) } else { declared.update.clone() };
    let updates = match annotated {
        Shape::Any if declared.batch && !body.usages.has_evidence(&write) => {
            guess(Shape::union(item_of(&states).cloned().into_iter().chain([states.clone()])))
        }
        Shape::Any => unannotated(&refiner, &states, &write, is_known),
        annotated => fill(&annotated, &states),
    };

    // The state is made of updates, so what the body expects of the state's items it expects of theirs.
    let state_items = [body.usages.elements(&[body.state]), body.usages.values(&[body.state])].concat();
    let updates = refiner.with_alternatives(&updates, &write, &|alternative| {
        let is_like_state = states.alternatives().iter().any(|state| outer_kind(state) == outer_kind(alternative));
        let shared = if is_like_state { std::slice::from_ref(&like_state) } else { &state_items };
        refiner.refine_one(alternative, &[&write, shared].concat())
    });

    let empty = states.alternatives().into_iter().filter(|it| **it != Shape::NONE).filter_map(empty_value).next();
    let start = match (declared.start.clone(), empty) {
        (Some(start), _) => start,
        (None, Some(empty)) if is_known => Start::Value(empty),
        (None, Some(empty)) => Start::Guessed(empty),
        (None, None) => Start::Drawn,
    };
    Domain {
        start,
        states: pruned(&states, MAX_DEPTH).into(),
        updates: pruned(&updates, MAX_DEPTH).into(),
        literals: body.literals,
        samples,
    }
}

/// `shape`, without the values that nest deeper than `depth`.
fn pruned(shape: &Shape, depth: usize) -> Shape {
    match (shape, depth.checked_sub(1)) {
        (Shape::Union(_) | Shape::Guess(_) | Shape::Rare(_), _) => shape.with_parts(&mut |part| pruned(part, depth)),
        (_, Some(depth)) => shape.with_parts(&mut |part| pruned(part, depth)),
        (_, None) => Shape::NEVER,
    }
}

/// An update without a type is what the state is, unless the body treats it as one item or as something else.
fn unannotated(refiner: &Refiner<'_>, states: &Shape, write: &[Node], is_known: bool) -> Shape {
    let usages = refiner.usages;
    let is_placed = usages.is(write, Kind::Placed) && item_of(states).is_some();
    let is_whole = [Kind::Joined, Kind::Iterable].iter().any(|&kind| usages.is(write, kind));
    let fits = refiner.agrees(states, write);
    let mut alternatives = Vec::new();
    if fits && !is_placed && is_known {
        alternatives.push(states.clone());
    } else if is_whole || (fits && !is_placed) {
        alternatives.push(guess(states.clone()));
    }
    if is_placed || (!fits && !usages.is(write, Kind::Iterable)) {
        alternatives.extend(item_of(states).filter(|item| refiner.agrees(item, write)).cloned().map(guess));
    }
    if !fits || usages.is_tested(write) {
        alternatives.push(Shape::Any);
    }
    Shape::union(alternatives)
}

fn guess(shape: Shape) -> Shape {
    if shape == Shape::Any { shape } else { Shape::Guess(Box::new(shape)) }
}

fn item_of(collection: &Shape) -> Option<&Shape> {
    collection.alternatives().into_iter().find_map(|alternative| match alternative {
        Shape::Seq(_, item) | Shape::Map(_, item) => Some(&**item),
        Shape::Object(_, body) => item_of(body),
        _ => None,
    })
}

/// `shape`, with what it leaves open taken from `known`.
fn fill(shape: &Shape, known: &Shape) -> Shape {
    let is_open = |shape: &Shape| matches!(shape, Shape::Map(_, values) if **values == Shape::Any);
    let mut candidates = known.alternatives();
    // A bare `dict` next to a list of records is one of those records.
    candidates.extend(
        item_of(known)
            .filter(|_| candidates.iter().all(|it| outer_kind(it) != Kind::Map))
            .into_iter()
            .flat_map(Shape::alternatives)
            .filter(|it| matches!(it, Shape::Record(_)))
            .collect::<Vec<_>>(),
    );
    let counterpart = candidates.into_iter().find(|it| outer_kind(it) == outer_kind(shape));
    match (shape, counterpart) {
        (Shape::Any, _) => known.clone(),
        (Shape::Union(_), _) => shape.with_parts(&mut |part| fill(part, known)),
        (Shape::Seq(kind, item), Some(Shape::Seq(_, known))) => Shape::Seq(*kind, Box::new(fill(item, known))),
        (Shape::Map(..), Some(known @ (Shape::Map(..) | Shape::Record(_)))) if is_open(shape) && !is_open(known) => {
            known.clone()
        }
        _ => shape.clone(),
    }
}

fn outer_kind(shape: &Shape) -> Kind {
    match shape {
        Shape::Seq(..) => Kind::List,
        Shape::Map(..) | Shape::Record(_) => Kind::Map,
        Shape::Object(_, body) if matches!(**body, Shape::Seq(..) | Shape::Map(..)) => outer_kind(body),
        _ => Kind::Placed,
    }
}

/// What calling the type with no arguments gives.
fn empty_value(shape: &Shape) -> Option<Value> {
    match shape {
        Shape::Any | Shape::Exactly(_) | Shape::Tuple(_) => None,
        Shape::Record(_) => Some(Value::Map(Vec::new())),
        _ => shape.simplest().filter(Value::is_blank),
    }
}
