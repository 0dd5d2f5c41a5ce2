//! Simplifies one value, from the outside in.

use std::collections::HashSet;

use super::simplicity::plainer_leaves;
use crate::model::shape::Shape;
use crate::model::value::Value;

/// Simplifying each item of a longer collection would use up the effort and help no reader.
const MAX_CHILDREN: usize = 64;

/// Offers simpler forms of `value` to `keep`, and returns the last one kept.
pub(super) fn simplify(mut value: Value, shape: &Shape, keep: &mut dyn FnMut(Value) -> bool) -> Value {
    if !shape.is_inhabited() {
        return value;
    }
    let mut replacements: Vec<Value> = shape.alternatives().into_iter().filter_map(Shape::simplest).collect();
    if shape.alternatives().contains(&&Shape::Any) {
        replacements.splice(0..0, [0.into(), 1.into()]);
    }
    replacements.extend(plainer_leaves(&value));
    replacements.extend(value.children().take(4).cloned());
    if let Some(simpler) = replacements.into_iter().find(|it| *it != value && shape.admits(it) && keep(it.clone())) {
        value = simpler;
    }

    let mut keep_fitting = |simpler: Value| shape.admits(&simpler) && keep(simpler);
    value = match value {
        Value::Seq(kind, items) => {
            Value::Seq(kind, drop_chunks(items, &mut |fewer| keep_fitting(Value::Seq(kind, fewer.into()))))
        }
        Value::Map(entries) => Value::Map(drop_chunks(entries, &mut |fewer| keep_fitting(Value::Map(fewer.into())))),
        other => other,
    };

    let shapes = shape.children(&value);
    for (index, child_shape) in shapes.into_iter().enumerate().take(MAX_CHILDREN) {
        let parent = value.clone();
        let Some(child) = parent.children().nth(index) else { break };
        simplify(child.clone(), child_shape, &mut |simpler| {
            let mut indexes = 0..;
            let whole =
                parent.with_children(|old| if indexes.next() == Some(index) { simpler.clone() } else { old.clone() });
            let whole = without_repeated_keys(whole);
            let kept = whole.children().count() == parent.children().count() && keep(whole.clone());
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
        // In a long collection whose length is what matters, every further attempt would miss too.
        while from < items.len() && misses < MAX_CHILDREN / 4 {
            let fewer = [&items[..from], &items[(from + chunk).min(items.len())..]].concat();
            if keep(&fewer) {
                (items, misses) = (fewer, 0);
            } else {
                (from, misses) = (from + chunk, misses + 1);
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
