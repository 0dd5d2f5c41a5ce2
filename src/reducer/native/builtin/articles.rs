//! Two reducers that tutorials teach, flaws included, and a sound replacement for each.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::model::value::Value;
use crate::reducer::native::Reducer;

/// Orders by their id.
pub type Orders<T = Value> = BTreeMap<String, T>;

type Ids = Vec<String>;

/// An order that says how recent it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Order {
    /// Raised by whoever changes the order.
    pub version: u32,
    /// What has become of it.
    pub status: String,
}

/// `{**existing, **update}`, with a guard for a `None` state.
///
/// Of two writes to one order the later wins, and a `None` write raises.
pub fn merge_orders() -> Reducer<Option<Orders>, Option<Orders>> {
    let merge = |existing: Option<Orders>, update: Option<Orders>| {
        let mut merged = existing.unwrap_or_default();
        merged.extend(update.ok_or("'NoneType' object is not a mapping")?);
        Ok::<_, &str>(Some(merged))
    };
    Reducer::new("merge_orders", merge).start(Some(Orders::new())).updates_like::<Orders>()
}

/// Appends the ids that the state lacks, with a guard for a `None` state.
///
/// An id that one write repeats is kept twice, and a `None` write raises.
pub fn dedup_ids() -> Reducer<Option<Ids>, Option<Ids>> {
    let dedup = |existing: &Option<Ids>, update: &Option<Ids>| {
        let existing = existing.as_deref().unwrap_or_default();
        let update = update.as_ref().ok_or("'NoneType' object is not iterable")?;
        let seen: HashSet<&String> = existing.iter().collect();
        let unseen = update.iter().filter(|id| !seen.contains(id));
        let ids: Ids = existing.iter().chain(unseen).cloned().collect();
        Ok::<_, &str>(Some(ids))
    };
    Reducer::new("dedup_ids", dedup).start(Some(Ids::new())).updates_like::<Ids>()
}

/// Keeps the highest version of each order, and breaks a tie by content. It obeys all five laws.
pub fn latest_orders() -> Reducer<Option<Orders<Order>>, Option<Orders<Order>>> {
    let merge = |existing: Option<Orders<Order>>, update: Option<Orders<Order>>| {
        let mut merged = existing.unwrap_or_default();
        for (id, order) in update.unwrap_or_default() {
            if merged.get(&id).is_none_or(|known| *known < order) {
                merged.insert(id, order);
            }
        }
        Some(merged)
    };
    Reducer::new("latest_orders", merge).start(Some(Orders::new()))
}

/// Keeps the first copy of each id, wherever the others are. Only the list's order depends on task order.
pub fn unique_ids() -> Reducer<Option<Ids>, Option<Ids>> {
    let dedup = |existing: &Option<Ids>, update: &Option<Ids>| {
        let mut seen = HashSet::new();
        let mut ids = Ids::new();
        for id in existing.iter().chain(update).flatten() {
            if seen.insert(id) {
                ids.push(id.clone());
            }
        }
        Some(ids)
    };
    Reducer::new("unique_ids", dedup).start(Some(Ids::new()))
}
