//! `loses-item`: an update that names some items of a collection loses or corrupts another.
//!
//! The key is not known, so an item is recognised by its *handles*: the strings and ids in it that
//! are data, not field names or tags. Intent is told by a control: the same update, naming
//! items that do not exist.

use std::collections::BTreeSet;

use smol_str::{SmolStr, format_smolstr};

use super::examiner::{Examiner, returned, witness};
use crate::model::messages::REMOVE_ALL_MESSAGES;
use crate::model::reducer_report::Witness;
use crate::model::scenario::Scenario;
use crate::model::shape::is_identifier;
use crate::model::value::{SeqKind, Value};
use crate::reducer::law::Claim;

/// Every item is compared with every other, and the fault shows in small collections too.
const MAX_ITEMS: usize = 16;

type Handles = BTreeSet<Value>;

struct Item {
    value: Value,
    handles: Handles,
    /// The handles that no other item of its collection has.
    own: Handles,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    Changed,
    Lost,
}

/// A first look, from values alone, at whether [`refute`] is worth its calls.
pub(super) fn is_suspicious(vocabulary: &BTreeSet<SmolStr>, state: &Value, update: &Value, result: &Value) -> bool {
    Change::new(vocabulary, state, update, result).is_some_and(|change| change.victims().next().is_some())
}

pub(super) fn refute(examiner: Examiner<'_>, scenario: &Scenario) -> Option<Witness> {
    let (update, call) = (scenario.updates.first()?, Claim::single_call());
    let probed = examiner.probe(scenario, std::slice::from_ref(&call))?;
    let change = Change::new(examiner.vocabulary, &probed.state, update, probed.outcomes[0].value()?)?;
    change.victims().next()?;

    let named: Handles =
        change.named().flat_map(|index| change.before[index].own.intersection(&change.mentioned)).cloned().collect();
    // In a sorted collection an unknown name lands beside the known one, or else last. Only a cap minds which,
    // and a cap does not shrink a collection.
    let prefix = if change.after.len() < change.before.len() { "zz-" } else { "" };
    let control = update.rewritten(&mut |part| match part {
        Value::Str(ref text) if named.contains(&part) => Value::Str(format_smolstr!("{prefix}{text}-unknown")),
        Value::Int(number) if named.contains(&part) => Value::Int(number + 100),
        other => other,
    });
    let control = examiner.state_after(scenario, &[&control]).and_then(|result| items(examiner.vocabulary, &result));
    let victim = &change.before[change.victims().find(|&victim| change.is_unintended(victim, control.as_deref()))?];
    let verb = if victim.fate(&change.after) == Fate::Lost { "loses" } else { "changes" };
    let summary = format!("{verb} {}, which the update does not name", victim.value.brief());
    let sides = vec![examiner.side(&call, &probed.outcomes[0]), returned("missing", &victim.value)];
    Some(witness(&Claim::KeepsOtherItems, scenario, &probed.state, sides, summary))
}

struct Change {
    before: Vec<Item>,
    after: Vec<Item>,
    mentioned: Handles,
    /// Every scalar of the update as a reducer might normalise it, since `1` or `" A"` may name `"1"` or `"a"`.
    alluded_to: BTreeSet<String>,
}

impl Change {
    fn new(vocabulary: &BTreeSet<SmolStr>, state: &Value, update: &Value, result: &Value) -> Option<Self> {
        let is_reset = || update.any(&|part| part.as_str() == Some(REMOVE_ALL_MESSAGES));
        if state.children().nth(1).is_none() || state == result || is_reset() {
            return None;
        }
        let (before, after) = (items(vocabulary, state)?, items(vocabulary, result)?);
        let is_in_update = |wanted: &Value| update.any(&|part| part == wanted);
        let is_replacement = match result {
            Value::Map(_) => result.children().all(is_in_update),
            _ => after.iter().all(|item| is_in_update(&item.value)),
        };
        let mut alluded_to = BTreeSet::new();
        update.walk(&mut |part| alluded_to.extend(normalised(part)));
        (!is_replacement).then(|| Self { before, after, mentioned: handles(vocabulary, update), alluded_to })
    }

    fn named(&self) -> impl Iterator<Item = usize> {
        (0..self.before.len()).filter(|&index| !self.before[index].own.is_disjoint(&self.mentioned))
    }

    fn bystanders(&self) -> impl Iterator<Item = usize> {
        let is_apart = |item: &Item| {
            !item.own.is_empty()
                && !item.handles.iter().filter_map(normalised).any(|handle| self.alluded_to.contains(&handle))
                // A shared id may be a link, along which a removal is meant to cascade.
                && self.named().all(|named| self.before[named].ids().is_disjoint(&item.handles))
        };
        (0..self.before.len()).filter(move |&index| is_apart(&self.before[index]))
    }

    fn victims(&self) -> impl Iterator<Item = usize> {
        let is_hit = |item: &Item| match item.fate(&self.after) {
            Fate::Kept => false,
            Fate::Lost => self.after.len() < self.before.len() || !has_new_item(&self.before, &self.after),
            Fate::Changed => item.successors(&self.after).all(|new| !new.handles.is_disjoint(&self.mentioned)),
        };
        self.bystanders().filter(move |&index| self.named().next().is_some() && is_hit(&self.before[index]))
    }

    fn is_unintended(&self, victim: usize, control: Option<&[Item]>) -> bool {
        let is_new = |item: &Item| self.before.iter().all(|old| old.value != item.value);
        let is_edited = |old: &Item| old.fate(&self.after) == Fate::Changed && old.successors(&self.after).any(is_new);
        let is_edit = self.named().any(|named| is_edited(&self.before[named]));
        match control.filter(|control| self.before[victim].fate(control) != Fate::Kept) {
            // It goes whatever is named. That is an eviction or a reset, unless all the update does is edit.
            Some(control) => {
                let is_known = |handle: &Value| {
                    self.mentioned.contains(handle) || self.before.iter().any(|it| it.handles.contains(handle))
                };
                let has_grown = control.len() > self.before.len()
                    || has_new_item(&self.before, control)
                    || !control.iter().flat_map(|item| &item.handles).all(is_known);
                is_edit && self.before[victim].fate(&self.after) == Fate::Lost && !has_grown
            }
            // Cutting everything before or after a named item is a rewind, so another item there must remain.
            None => {
                let is_beside = |other: usize| self.named().all(|named| (named < other) == (named < victim));
                is_edit
                    || self
                        .bystanders()
                        .any(|other| is_beside(other) && self.before[other].fate(&self.after) == Fate::Kept)
            }
        }
    }
}

impl Item {
    fn successors<'a>(&self, after: &'a [Item]) -> impl Iterator<Item = &'a Item> {
        after.iter().filter(|new| !new.handles.is_disjoint(&self.own))
    }

    fn fate(&self, after: &[Item]) -> Fate {
        if after.iter().any(|new| new.value.is_same_as(&self.value)) {
            Fate::Kept
        } else if self.successors(after).next().is_some() {
            Fate::Changed
        } else {
            Fate::Lost
        }
    }

    fn ids(&self) -> Handles {
        let fields = self.value.entries().unwrap_or_default().iter();
        fields.filter(|(name, _)| name.as_str().is_some_and(is_identifier)).map(|(_, id)| id.clone()).collect()
    }
}

fn normalised(scalar: &Value) -> Option<String> {
    match scalar {
        Value::Str(text) => Some(text.trim().to_lowercase()),
        Value::Int(_) | Value::Bool(_) | Value::None => Some(scalar.to_string().to_lowercase()),
        _ => None,
    }
}

fn has_new_item(before: &[Item], after: &[Item]) -> bool {
    let known: Handles = before.iter().flat_map(|item| item.handles.iter().cloned()).collect();
    let is_new = |item: &Item| item.handles.is_disjoint(&known) || !item.ids().is_subset(&known);
    after.iter().any(|item| before.iter().all(|old| old.value != item.value) && is_new(item))
}

/// The items of a list, or a map's entries as pairs.
fn items(vocabulary: &BTreeSet<SmolStr>, collection: &Value) -> Option<Vec<Item>> {
    let pair = |(key, value): &(Value, Value)| Value::Seq(SeqKind::Tuple, vec![key.clone(), value.clone()]);
    let is_field = |key: &Value| key.as_str().is_some_and(|name| vocabulary.contains(name));
    let values: Vec<Value> = match collection {
        Value::Map(entries) if !entries.iter().any(|(key, _)| is_field(key)) => entries.iter().map(pair).collect(),
        _ => collection.items()?.to_vec(),
    };
    if values.len() > MAX_ITEMS {
        return None;
    }
    let all: Vec<Handles> = values.iter().map(|value| handles(vocabulary, value)).collect();
    let is_unique = |handle: &&Value| all.iter().filter(|handles| handles.contains(handle)).count() == 1;
    let item = |(value, handles): (Value, &Handles)| Item {
        value,
        handles: handles.clone(),
        own: handles.iter().filter(is_unique).cloned().collect(),
    };
    Some(values.into_iter().zip(&all).map(item).collect())
}

fn handles(vocabulary: &BTreeSet<SmolStr>, value: &Value) -> Handles {
    fn gather(vocabulary: &BTreeSet<SmolStr>, value: &Value, may_be_id: bool, found: &mut Handles) {
        match value {
            Value::Str(text) if (may_be_id || !text.is_empty()) && !vocabulary.contains(text) => {
                found.extend([value.clone()])
            }
            Value::Int(_) if may_be_id => found.extend([value.clone()]),
            Value::Map(entries) => {
                for (key, value) in entries {
                    gather(vocabulary, key, true, found);
                    gather(vocabulary, value, key.as_str().is_some_and(is_identifier), found);
                }
            }
            _ => value.children().for_each(|child| gather(vocabulary, child, may_be_id, found)),
        }
    }
    let mut found = Handles::new();
    gather(vocabulary, value, true, &mut found);
    found
}
