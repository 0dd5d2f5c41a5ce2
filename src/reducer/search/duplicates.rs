//! `duplicate-in-update`: repeats are dropped across writes, but kept within one.

use smol_str::format_smolstr;

use super::examiner::{Examiner, returned, witness};
use crate::model::reducer_report::Witness;
use crate::model::scenario::Scenario;
use crate::model::value::{Likeness, SeqKind, Value};
use crate::reducer::law::Claim;

/// An update seldom holds more lists than this, and each costs several calls.
const MAX_LISTS: usize = 3;
/// How the name of a field ends when it tells one item from all others.
const ITEM_KEYS: [&str; 14] =
    ["id", "key", "ref", "name", "title", "slug", "url", "uri", "link", "path", "sku", "isbn", "hash", "email"];
/// How it starts when it refers to something that has many items.
const OWNERS: [&str; 9] = ["agent", "node", "worker", "source", "group", "parent", "owner", "batch", "run"];

/// Tries the first item of each outermost list in the scenario's update.
pub(super) fn refute(examiner: Examiner<'_>, scenario: &Scenario) -> Option<Witness> {
    let update = scenario.updates.first()?;
    let mut lists = Vec::new();
    outermost_lists(update, &mut lists);
    lists.into_iter().take(MAX_LISTS).find_map(|list| refute_in(examiner, scenario, list))
}

fn refute_in(examiner: Examiner<'_>, scenario: &Scenario, list: &Value) -> Option<Witness> {
    let update = &scenario.updates[0];
    let write = |items: &[&Value]| with_items(update, list, items);
    let after = |writes: &[&Value]| examiner.state_after(scenario, writes);
    let x = list.items()?.first()?;
    let (once, twice) = (write(&[x]), write(&[x, x]));
    if !examiner.profile().domain.updates.shape.admits(&twice) {
        return None;
    }

    let (with_one, with_two) = (after(&[&once])?, after(&[&twice])?);
    let resent = after(&[&once, &once])?;
    if with_two.size() <= with_one.size() || resent.size() != with_one.size() {
        return None;
    }
    // A replace reducer, a cap or a guard against echoes would have come this far too. A reducer that
    // really drops repeats grows with each new item, and picks an old one out of a mixed write.
    let [w, y, z] = [1, 2, 3].map(|variant| another_item(examiner, x, variant, |item| write(&[item])));
    let (first, last) = (write(&[&y]), write(&[&z]));
    let grown = [after(&[&first])?, after(&[&first, &once])?, after(&[&first, &once, &last])?];
    let new_only = after(&[&first, &once, &last, &write(&[&w])])?;
    let mixed = after(&[&first, &once, &last, &write(&[x, &w])])?;
    let grows = grown.iter().chain([&new_only]).is_sorted_by(|a, b| a.size() < b.size());
    if !grows || mixed.likeness(&new_only) == Likeness::Different {
        return None;
    }
    // A write may be meant to replace all the rows of one group, such as one agent's.
    if after(&[&twice, &once])?.size() < with_two.size() {
        let is_key = |field: &str| {
            let varied = another_item(examiner, x, 1, |item| write(&[item]));
            let sibling = with_field(x, field, varied.get(field));
            after(&[&once, &write(&[&sibling])]).is_some_and(|both| both.size() > with_one.size())
        };
        let fields = x.entries().unwrap_or_default().iter().filter_map(|(name, _)| name.as_str());
        let (keys, others): (Vec<&str>, _) = fields.partition(|field| is_key(field));
        if is_a_group(&keys, &others) {
            return None;
        }
    }

    let scenario = scenario.with_updates(vec![twice]);
    let call = Claim::single_call();
    let probed = examiner.probe(&scenario, std::slice::from_ref(&call))?;
    let sides = vec![examiner.side(&call, &probed.outcomes[0]), returned("as two writes", &resent)];
    let summary = format!("keeps {} twice when one write repeats it, though it drops repeats across writes", x.brief());
    Some(witness(&Claim::DropsRepeatsAlike, &scenario, &probed.state, sides, summary))
}

/// Behaviour cannot tell a group's key from an item's, so only a name that is plainly an item's own counts.
fn is_a_group(keys: &[&str], others: &[&str]) -> bool {
    let names_an_item = |key: &&str| {
        let key = key.to_lowercase();
        let is_foreign = OWNERS.iter().any(|owner| key.starts_with(owner));
        !is_foreign && ITEM_KEYS.iter().any(|word| key.ends_with(word))
    };
    !keys.is_empty() && (others.contains(&"id") || !keys.iter().any(names_an_item))
}

fn with_field(item: &Value, field: &str, value: Option<&Value>) -> Value {
    match item {
        Value::Map(entries) => {
            let entry = |(name, old): &(Value, Value)| {
                (name.clone(), value.filter(|_| name.as_str() == Some(field)).unwrap_or(old).clone())
            };
            Value::Map(entries.iter().map(entry).collect())
        }
        _ => item.with_children(|body| with_field(body, field, value)),
    }
}

fn outermost_lists<'a>(value: &'a Value, found: &mut Vec<&'a Value>) {
    match value {
        Value::Seq(SeqKind::List | SeqKind::Tuple, _) => found.push(value),
        _ => value.children().for_each(|child| outermost_lists(child, found)),
    }
}

/// `update`, with other items in `list`, which is one of its parts.
fn with_items(update: &Value, list: &Value, items: &[&Value]) -> Value {
    match update {
        Value::Seq(kind, _) if std::ptr::eq(update, list) => {
            Value::Seq(*kind, items.iter().copied().cloned().collect())
        }
        _ => update.with_children(|child| with_items(child, list, items)),
    }
}

/// An item like `item` that shares none of its data, so that it differs whatever the key is.
fn another_item(examiner: Examiner<'_>, item: &Value, variant: u8, write: impl Fn(&Value) -> Value) -> Value {
    let vary = |numbers_too: bool| {
        item.rewritten(&mut |part| match part {
            Value::Str(text) if !examiner.vocabulary.contains(&text) => Value::Str(format_smolstr!("{text}{variant}")),
            Value::Int(number) if numbers_too => Value::Int(number + i128::from(variant)),
            Value::Float(number) if numbers_too => (number.0 + f64::from(variant)).into(),
            other => other,
        })
    };
    let varied = vary(true);
    if examiner.profile().domain.updates.shape.admits(&write(&varied)) { varied } else { vary(false) }
}
