//! Joins the shapes that two runs of the tracer saw of one Rust type.

use super::{Field, Shape};

/// The two differ only in the variants that each run took, so their parts line up.
pub(super) fn merge(left: Shape, right: Shape) -> Shape {
    let boxed = |a: Box<Shape>, b: Box<Shape>| Box::new(merge(*a, *b));
    match (left, right) {
        (Shape::Seq(kind, a), Shape::Seq(_, b)) => Shape::Seq(kind, boxed(a, b)),
        (Shape::Map(a_keys, a), Shape::Map(b_keys, b)) => Shape::Map(boxed(a_keys, b_keys), boxed(a, b)),
        (Shape::Object(name, a), Shape::Object(_, b)) => Shape::Object(name, boxed(a, b)),
        (Shape::Tuple(a), Shape::Tuple(b)) => Shape::Tuple(a.into_iter().zip(b).map(|(a, b)| merge(a, b)).collect()),
        (Shape::Record(a), Shape::Record(b)) => {
            Shape::Record(a.into_iter().zip(b).map(|(a, b)| Field { shape: merge(a.shape, b.shape), ..a }).collect())
        }
        (Shape::Union(a), right) if a.is_empty() => right,
        (Shape::Union(a), Shape::Union(b)) => Shape::Union(merge_variants(a, b)),
        (left, _) => left,
    }
}

fn merge_variants(mut known: Vec<Shape>, more: Vec<Shape>) -> Vec<Shape> {
    for new in more {
        match known.iter_mut().find(|old| is_same_variant(old, &new)) {
            Some(old) => *old = merge(old.clone(), new),
            None => known.push(new),
        }
    }
    known
}

fn is_same_variant(a: &Shape, b: &Shape) -> bool {
    match (a, b) {
        // A variant with a payload is a record whose one field has the variant's name.
        (Shape::Record(a), Shape::Record(b)) => a[0].name == b[0].name,
        (Shape::Exactly(a), Shape::Exactly(b)) => a == b,
        _ => std::mem::discriminant(a) == std::mem::discriminant(b),
    }
}
