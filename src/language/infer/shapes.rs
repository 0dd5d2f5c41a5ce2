//! Questions about shapes and changes to them that need nothing from a body.

use super::usage::Kind;
use crate::model::shape::Shape;
use crate::model::value::{SeqKind, Value};

pub(super) fn guess(shape: Shape) -> Shape {
    Shape::Guess(Box::new(shape))
}

pub(super) fn guess_unless_open(shape: Shape) -> Shape {
    if shape == Shape::Any { shape } else { guess(shape) }
}

pub(super) fn rare(shape: Shape) -> Shape {
    Shape::Rare(Box::new(shape))
}

fn open_map() -> Shape {
    Shape::Map(Box::new(guess(Shape::Str)), Box::new(Shape::Any))
}

pub(super) fn shape_of(kind: Kind) -> Option<Shape> {
    let seq = |kind| Shape::Seq(kind, Box::new(Shape::Any));
    Some(match kind {
        Kind::List | Kind::Iterable => seq(SeqKind::List),
        Kind::Set => seq(SeqKind::Set),
        Kind::Tuple => seq(SeqKind::Tuple),
        Kind::Map => open_map(),
        Kind::Str => Shape::Str,
        Kind::Int => Shape::INT,
        Kind::Float => Shape::FLOAT,
        Kind::Bool => Shape::Bool,
        Kind::None => Shape::NONE,
        Kind::Joined | Kind::Placed => return None,
    })
}

pub(super) fn has_kind(shape: &Shape, kind: Kind) -> bool {
    shape.alternatives().into_iter().any(|alternative| match (alternative, kind) {
        (Shape::Any, _) | (_, Kind::Joined | Kind::Placed) => true,
        (Shape::Object(_, body), _) => !matches!(**body, Shape::Record(_)) && has_kind(body, kind),
        (Shape::Seq(..) | Shape::Tuple(_) | Shape::Map(..) | Shape::Record(_), Kind::Iterable) => true,
        (Shape::Seq(SeqKind::List, _), Kind::List) | (Shape::Seq(SeqKind::Set, _), Kind::Set) => true,
        (Shape::Seq(SeqKind::Tuple, _) | Shape::Tuple(_), Kind::Tuple) => true,
        (Shape::Map(..) | Shape::Record(_), Kind::Map) => true,
        (Shape::Str | Shape::Formatted(_) | Shape::Exactly(Value::Str(_)), Kind::Str) | (Shape::Bool, Kind::Bool) => {
            true
        }
        (Shape::Int(..) | Shape::Float(..) | Shape::Bool, Kind::Int | Kind::Float) => true,
        (Shape::Exactly(Value::None), Kind::None) => true,
        _ => false,
    })
}

/// `shape`, drawn half the time from those of `literals` that fit it.
pub(super) fn with_literals(shape: Shape, literals: impl IntoIterator<Item = Value>) -> Shape {
    let fitting =
        Shape::union(literals.into_iter().filter(|it| !it.is_blank() && shape.admits(it)).map(Shape::Exactly));
    if fitting.is_inhabited() { Shape::union([shape, guess(fitting)]) } else { shape }
}

/// Applies `change` to each alternative of `shape`, and keeps their marks.
pub(super) fn map_alternatives(shape: &Shape, change: &dyn Fn(&Shape) -> Shape) -> Shape {
    match shape {
        Shape::Union(_) | Shape::Guess(_) | Shape::Rare(_) => {
            shape.with_parts(&mut |part| map_alternatives(part, change))
        }
        plain => change(plain),
    }
}

/// `shape`, without the values that nest deeper than `depth`.
pub(super) fn pruned(shape: &Shape, depth: usize) -> Shape {
    match (shape, depth.checked_sub(1)) {
        (Shape::Union(_) | Shape::Guess(_) | Shape::Rare(_), _) => shape.with_parts(&mut |part| pruned(part, depth)),
        (_, Some(depth)) => shape.with_parts(&mut |part| pruned(part, depth)),
        (_, None) => Shape::NEVER,
    }
}

pub(super) fn item_of(collection: &Shape) -> Option<&Shape> {
    collection.alternatives().into_iter().find_map(|alternative| match alternative {
        Shape::Seq(_, item) | Shape::Map(_, item) => Some(&**item),
        Shape::Object(_, body) => item_of(body),
        _ => None,
    })
}

/// `shape`, with what it leaves open taken from `known`.
pub(super) fn fill(shape: &Shape, known: &Shape) -> Shape {
    let is_open = |shape: &Shape| matches!(shape, Shape::Map(_, values) if **values == Shape::Any);
    match (shape, counterpart(shape, known)) {
        (Shape::Any, _) => known.clone(),
        (Shape::Union(_), _) => shape.with_parts(&mut |part| fill(part, known)),
        (Shape::Seq(kind, item), Some(Shape::Seq(_, known))) => Shape::Seq(*kind, Box::new(fill(item, known))),
        (Shape::Map(..), Some(known @ (Shape::Map(..) | Shape::Record(_)))) if is_open(shape) && !is_open(known) => {
            known.clone()
        }
        _ => shape.clone(),
    }
}

/// The part of `known` that is of the same kind as `shape`.
fn counterpart<'a>(shape: &Shape, known: &'a Shape) -> Option<&'a Shape> {
    let mut candidates = known.alternatives();
    let has_map = candidates.iter().any(|it| outer_kind(it) == Kind::Map);
    // A bare `dict` next to a list of records is one of those records.
    if !has_map && let Some(item) = item_of(known) {
        candidates.extend(item.alternatives().into_iter().filter(|it| matches!(it, Shape::Record(_))));
    }
    candidates.into_iter().find(|it| outer_kind(it) == outer_kind(shape))
}

pub(super) fn outer_kind(shape: &Shape) -> Kind {
    match shape {
        Shape::Seq(..) => Kind::List,
        Shape::Map(..) | Shape::Record(_) => Kind::Map,
        Shape::Object(_, body) if matches!(**body, Shape::Seq(..) | Shape::Map(..)) => outer_kind(body),
        _ => Kind::Placed,
    }
}

/// What calling the type with no arguments gives.
pub(super) fn empty_value(shape: &Shape) -> Option<Value> {
    match shape {
        Shape::Any | Shape::Exactly(_) | Shape::Tuple(_) => None,
        Shape::Record(_) => Some(Value::Map(Vec::new())),
        _ => shape.simplest().filter(Value::is_blank),
    }
}
