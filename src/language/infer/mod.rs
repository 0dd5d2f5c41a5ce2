//! Works out what to feed a reducer, from its declared types and from what its body does with its arguments.
//!
//! A language's source reader records a [`Body`]; the rest is the same for every language.

mod flow;
pub(crate) mod messages;
mod pattern;
mod refine;
mod shapes;
mod usage;

pub(crate) use flow::{Flow, Made, Term, Terms, View, argument, join, literals};
pub(crate) use refine::ObjectGuess;
pub(crate) use usage::{Body, Kind, Node};

use crate::model::shape::Shape;
use crate::model::value::Value;
use crate::reducer::generate::{Domain, Start};
use refine::Refiner;
use shapes::{empty_value, fill, guess_unless_open, item_of, outer_kind, pruned};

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

impl Declared {
    /// Without a field to say so, this is how a batch reducer shows.
    pub fn takes_a_list_of_states(&self) -> bool {
        let is_collection = matches!(self.state, Shape::Seq(..) | Shape::Map(..));
        is_collection && matches!(&self.update, Shape::Seq(_, write) if **write == self.state)
    }
}

/// The inputs as they are declared, and others if the body does not treat an update as its annotation says.
pub(crate) fn domains(
    declared: &Declared,
    mut body: Body,
    objects: ObjectGuess,
    samples: Vec<Value>,
) -> (Domain, Option<Domain>) {
    let write = if declared.batch { body.usages.elements(&[body.update]) } else { vec![body.update] };
    let like_state = body.usages.contents_of(body.state, &write);
    let refiner = Refiner { usages: &body.usages, objects };

    let known_state = fill(&declared.field, &declared.state);
    let is_known = known_state != Shape::Any;
    let states = if is_known { known_state } else { refiner.outline(body.state, &write, &declared.update) };
    // The state is made of updates, so what the body expects of the state's items it expects of theirs.
    let state_items = [body.usages.elements(&[body.state]), body.usages.values(&[body.state])].concat();
    let domain = |updates: &Shape| {
        let updates = refiner.with_alternatives(updates, &write, &|alternative| {
            let is_like_state = states.alternatives().iter().any(|state| outer_kind(state) == outer_kind(alternative));
            let shared = if is_like_state { std::slice::from_ref(&like_state) } else { &state_items };
            refiner.refine_one(alternative, &[&write, shared].concat())
        });
        Domain {
            start: start(declared, &states, is_known),
            states: pruned(&states, MAX_DEPTH).into(),
            updates: pruned(&updates, MAX_DEPTH).into(),
            literals: body.literals.clone(),
            samples: samples.clone(),
        }
    };
    match annotated_write(declared) {
        Shape::Any if declared.batch && !body.usages.has_evidence(&write) => {
            (domain(&guess_unless_open(item_or_whole(&states))), None)
        }
        Shape::Any => (domain(&unannotated(&refiner, &states, &write, is_known)), None),
        annotated => {
            let is_contradicted = !refiner.agrees(&annotated, &write) || !refiner.agrees_on_keys(&annotated, &write);
            let of_body =
                is_contradicted.then(|| domain(&guess_unless_open(unannotated(&refiner, &states, &write, false))));
            (domain(&fill(&annotated, &states)), of_body)
        }
    }
}

/// The declared type of one write. A batch reducer's parameter is a list of them.
fn annotated_write(declared: &Declared) -> Shape {
    if declared.batch { item_of(&declared.update).cloned().unwrap_or(Shape::Any) } else { declared.update.clone() }
}

fn item_or_whole(states: &Shape) -> Shape {
    Shape::union(item_of(states).into_iter().chain([states]).cloned())
}

fn start(declared: &Declared, states: &Shape, is_known: bool) -> Start {
    if let Some(start) = &declared.start {
        return start.clone();
    }
    match states.alternatives().into_iter().filter(|it| **it != Shape::NONE).find_map(empty_value) {
        Some(empty) if is_known => Start::Value(empty),
        Some(empty) => Start::Guessed(empty),
        None => Start::Drawn,
    }
}

/// An update without a type is what the state is, unless the body treats it as one item or as something else.
fn unannotated(refiner: &Refiner<'_>, states: &Shape, write: &[Node], is_known: bool) -> Shape {
    let usages = refiner.usages;
    let is_placed = usages.is(write, Kind::Placed) && item_of(states).is_some();
    let is_whole = [Kind::Joined, Kind::Iterable].iter().any(|&kind| usages.is(write, kind));
    let fits = refiner.agrees(states, write);
    let is_like_state = fits && !is_placed;
    let may_be_one_item = is_placed || (!fits && !usages.is(write, Kind::Iterable));
    let mut alternatives = Vec::new();
    if is_like_state && is_known {
        alternatives.push(states.clone());
    } else if is_like_state || is_whole {
        alternatives.push(guess_unless_open(states.clone()));
    }
    if may_be_one_item
        && let Some(item) = item_of(states)
        && refiner.agrees(item, write)
    {
        alternatives.push(guess_unless_open(item.clone()));
    }
    if !fits || usages.is_tested(write) {
        alternatives.push(Shape::Any);
    }
    Shape::union(alternatives)
}
