//! Simplifies one value, from the outside in.

use std::collections::HashSet;

use super::simplicity::plainer_leaves;
use crate::model::shape::Shape;
use crate::model::value::Value;

/// Simplifying each item of a longer collection would use up the effort and help no reader.
const MAX_CHILDREN: usize = 64;
/// Only this many children are tried in the place of their parent, since it seldom fits.
const MAX_PROMOTED_CHILDREN: usize = 4;
/// In a long collection whose length is what matters, every further attempt would miss too.
const MAX_MISSES_IN_A_ROW: usize = 16;

/// Says whether a simpler value still shows the fault, and adopts it if so.
type Keep<'a> = &'a mut dyn FnMut(Value) -> bool;

/// Offers simpler forms of `value` to `keep`, and returns the last one kept.
pub(super) fn simplify(value: Value, shape: &Shape, keep: Keep<'_>) -> Value {
    if !shape.is_inhabited() || value.opaque_text().is_some() {
        return value;
    }
    let mut value = value;
    // A long text or a large number comes down in many steps.
    loop {
        let simpler = replace_whole(value.clone(), shape, keep);
        let is_done = simpler == value || simpler.children().next().is_some();
        value = simpler;
        if is_done {
            break;
        }
    }
    let value = drop_children(value, shape, keep);
    simplify_children(value, shape, keep)
}

fn replace_whole(value: Value, shape: &Shape, keep: Keep<'_>) -> Value {
    let alternatives = shape.alternatives();
    let mut replacements: Vec<Value> = Vec::new();
    if alternatives.contains(&&Shape::Any) {
        replacements.extend([Value::Int(0), Value::Int(1)]);
    }
    replacements.extend(alternatives.into_iter().filter_map(Shape::simplest));
    replacements.extend(plainer_leaves(&value));
    replacements.extend(value.children().take(MAX_PROMOTED_CHILDREN).cloned());
    for replacement in replacements {
        let fits = replacement != value && shape.admits(&replacement);
        if fits && keep(replacement.clone()) {
            return replacement;
        }
    }
    value
}

fn drop_children(value: Value, shape: &Shape, keep: Keep<'_>) -> Value {
    let mut keep_fitting = |simpler: Value| shape.admits(&simpler) && keep(simpler);
    match value {
        Value::Seq(kind, items) => {
            Value::Seq(kind, drop_chunks(items, &mut |fewer| keep_fitting(Value::Seq(kind, fewer.into()))))
        }
        Value::Map(entries) => Value::Map(drop_chunks(entries, &mut |fewer| keep_fitting(Value::Map(fewer.into())))),
        other => other,
    }
}

fn simplify_children(mut value: Value, shape: &Shape, keep: Keep<'_>) -> Value {
    let shapes = shape.children(&value);
    for (index, child_shape) in shapes.into_iter().enumerate().take(MAX_CHILDREN) {
        let parent = value.clone();
        let Some(child) = parent.children().nth(index) else { break };
        simplify(child.clone(), child_shape, &mut |simpler| {
            let whole = without_repeated_keys(parent.with_child(index, &simpler));
            // The shapes belong to the children by position, so none may drop out.
            if whole.children().count() != parent.children().count() {
                return false;
            }
            let kept = keep(whole.clone());
            if kept {
                value = whole;
            }
            kept
        });
    }
    value
}

/// Removes ever smaller runs of `items` for as long as `keep` agrees.
pub(crate) fn drop_chunks<T: Clone>(mut items: Vec<T>, keep: &mut dyn FnMut(&[T]) -> bool) -> Vec<T> {
    let mut chunk = items.len();
    while chunk > 0 {
        let mut from = 0;
        let mut misses = 0;
        while from < items.len() && misses < MAX_MISSES_IN_A_ROW {
            let to = (from + chunk).min(items.len());
            let fewer = [&items[..from], &items[to..]].concat();
            if keep(&fewer) {
                items = fewer;
                misses = 0;
            } else {
                from += chunk;
                misses += 1;
            }
        }
        chunk /= 2;
    }
    items
}

pub(super) fn without_repeated_keys(mut value: Value) -> Value {
    if let Value::Map(entries) = &mut value {
        let mut seen = HashSet::new();
        entries.retain(|(key, _)| seen.insert(key.clone()));
    }
    value
}
