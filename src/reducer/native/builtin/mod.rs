//! The built-in reducers. Each function gives one, and [`registry`] gives them all.

mod articles;
mod messages;

use std::collections::BTreeSet;

pub use crate::model::messages::REMOVE_ALL_MESSAGES;
pub use articles::{Order, Orders, dedup_ids, latest_orders, merge_orders, unique_ids};
pub use messages::{Message, Role, add_messages};

use crate::model::reducer_report::Origin;
use crate::model::span::Location;
use crate::model::value::Value;
use crate::reducer::native::registry::Registry;
use crate::reducer::native::{Data, Reducer};

/// All the built-in reducers.
pub fn registry() -> Registry {
    Registry::new()
        .with(built_in(merge_orders(), "`latest_orders` is a sound replacement."))
        .with(built_in(dedup_ids(), "`unique_ids` is a sound replacement."))
        .with(built_in(add_messages(), ""))
        .with(built_in(latest_orders(), ""))
        .with(built_in(unique_ids(), ""))
        .with(built_in(append(), ""))
        .with(built_in(append_batch(), ""))
        .with(built_in(append_in_place(), "`append` is a sound replacement."))
        .with(built_in(add(), ""))
        .with(built_in(max(), ""))
        .with(built_in(min(), ""))
        .with(built_in(union(), ""))
        .with(built_in(last_write(), ""))
}

fn built_in<S: Data, U: Data>(mut reducer: Reducer<S, U>, note: &str) -> Reducer<S, U> {
    let about = &mut reducer.about;
    about.origin = Origin::Builtin;
    about.target = format!("builtin:{}", about.name);
    // The path that the compiler saw means nothing on the user's machine.
    about.location = Location { file: about.target.clone(), line: 1 };
    if !note.is_empty() {
        about.notes.push(note.into());
    }
    reducer
}

/// Joins lists, as `operator.add` does.
pub fn append() -> Reducer<Vec<Value>, Vec<Value>> {
    Reducer::new("append", |list: &mut Vec<Value>, items: &[Value]| list.extend_from_slice(items))
}

/// Joins lists, taking a step's writes in one call as a `DeltaChannel`'s reducer does.
pub fn append_batch() -> Reducer<Vec<Value>, Vec<Value>> {
    Reducer::batch("append_batch", |list: &mut Vec<Value>, writes: Vec<Vec<Value>>| {
        list.extend(writes.into_iter().flatten())
    })
}

/// Joins lists in place, as `operator.iadd` does. It is impure.
pub fn append_in_place() -> Reducer<Vec<Value>, Vec<Value>> {
    Reducer::new("append_in_place", |list: &mut Vec<Value>, items: &[Value]| list.extend_from_slice(items)).aliased()
}

/// Adds integers.
pub fn add() -> Reducer<i64, i64> {
    Reducer::new("add", |total: i64, amount: i64| total.checked_add(amount).ok_or("the sum does not fit in 64 bits"))
}

/// Keeps the larger integer. Like a LangGraph `int` channel, it starts from 0.
pub fn max() -> Reducer<i64, i64> {
    Reducer::new("max", i64::max)
}

/// Keeps the smaller integer. Like a LangGraph `int` channel, it starts from 0.
pub fn min() -> Reducer<i64, i64> {
    Reducer::new("min", i64::min)
}

/// Unites sets, as `operator.or_` does.
pub fn union() -> Reducer<BTreeSet<Value>, BTreeSet<Value>> {
    Reducer::new("union", |set: &mut BTreeSet<Value>, items: BTreeSet<Value>| set.extend(items))
}

/// Keeps the update.
pub fn last_write() -> Reducer<Value, Value> {
    Reducer::new("last_write", |_: &Value, update: Value| update).start(Value::None)
}
