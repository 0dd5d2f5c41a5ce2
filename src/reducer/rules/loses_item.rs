//! An update that names some items of a collection loses or corrupts another.
//!
//! The key is not known, so an item is recognised by its *handles*: the strings and ids in it that
//! are data, not field names or tags. Intent is told by a control: the same update, naming
//! items that do not exist.

use std::collections::BTreeSet;

use smol_str::{SmolStr, format_smolstr};

use super::trigger::{Tried, Trigger};
use crate::model::law::Claim;
use crate::model::messages::REMOVE_ALL_MESSAGES;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::scenario::Scenario;
use crate::model::shape::is_identifier;
use crate::model::value::{SeqKind, Value};
use crate::model::witness::{Side, SideKind, Witness};
use crate::reducer::probe::Prober;

pub(super) const PAGE: Page = Page {
    rule: Rule::LosesItem,
    severity: Severity::Warning,
    when: "An update that names some items of a keyed collection loses or corrupts another.",
    consequence: "Data that no node asked to change disappears from the state, with no error.",
    fix: "Carry over every item that the update does not name. Look for positions that are reused after a removal, \
        and for branches that skip an append.",
    other_fixes: &[],
    exempt: "Caps, evictions, resets, replace reducers, counts by position, and removals that the update asks for.",
    example: r#"
 class Task(TypedDict):
     id: str
     title: str

 def upsert(tasks: list[Task], new: Task) -> list[Task]:
     for position, task in enumerate(tasks):
         if task["id"] == new["id"]:
-            return [*tasks[:position], new]
+            return [*tasks[:position], new, *tasks[position + 1 :]]
     return [*tasks, new]

 class State(TypedDict):
     tasks: Annotated[list[Task], upsert]"#,
};

pub(super) const TRIGGER: Trigger =
    Trigger::Test { claim: Claim::KeepsOtherItems, refute, tried: Tried::OnSuspects(is_suspicious) };

/// Every item is compared with every other, and the fault shows in small collections too.
const MAX_ITEMS: usize = 16;
/// Added to an id, it gives one that no generated item has.
const UNKNOWN_ID_OFFSET: i128 = 100;

type Handles = BTreeSet<Value>;

struct Item {
    value: Value,
    handles: Handles,
    /// The handles that no other item of its collection has.
    own: Handles,
}

#[derive(Clone, Copy, PartialEq)]
enum Survival {
    Kept,
    Changed,
    Lost,
}

/// A first look, from values alone, at whether [`refute`] is worth its calls.
fn is_suspicious(vocabulary: &BTreeSet<SmolStr>, state: &Value, update: &Value, result: &Value) -> bool {
    Change::new(vocabulary, state, update, result).is_some_and(|change| change.victims().next().is_some())
}

fn refute(prober: Prober<'_>, scenario: &Scenario) -> Option<Witness> {
    // The control may be a write that the user's generator never gives.
    if prober.profile().domain.updates.source.is_some() {
        return None;
    }
    let update = scenario.updates.first()?;
    let (state, call) = prober.call(scenario)?;
    let change = Change::new(prober.vocabulary, &state, update, call.outcome.value()?)?;
    change.victims().next()?;

    let named: Handles =
        change.named().flat_map(|index| change.before[index].own.intersection(&change.mentioned)).cloned().collect();
    // In a sorted collection an unknown name lands beside the known one, or else last. Only a cap minds which,
    // and a cap does not shrink a collection.
    let prefix = if change.after.len() < change.before.len() { "zz-" } else { "" };
    let control = update.rewritten(&mut |part| match part {
        Value::Str(ref text) if named.contains(&part) => Value::Str(format_smolstr!("{prefix}{text}-unknown")),
        Value::Int(number) if named.contains(&part) => Value::Int(number.saturating_add(UNKNOWN_ID_OFFSET)),
        other => other,
    });
    let control = prober.state_after(scenario, &[&control]).and_then(|result| items(prober.vocabulary, &result));
    let victim = &change.before[change.victims().find(|&victim| change.is_unintended(victim, control.as_deref()))?];
    let verb = if victim.survival(&change.after) == Survival::Lost { "loses" } else { "changes" };
    let summary = format!("{verb} {}, which the update does not name", prober.brief(&victim.value));
    let sides = vec![call, Side { kind: SideKind::Missing, ..Side::showing("missing", &victim.value) }];
    Some(prober.witness(Claim::KeepsOtherItems, scenario, &state, sides, summary))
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
        if state.children().nth(1).is_none() || state == result || is_reset() || are_counters(state, result) {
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
        let is_hit = |item: &Item| match item.survival(&self.after) {
            Survival::Kept => false,
            Survival::Lost => self.after.len() < self.before.len() || !has_new_item(&self.before, &self.after),
            Survival::Changed => item.successors(&self.after).all(|new| !new.handles.is_disjoint(&self.mentioned)),
        };
        self.bystanders().filter(move |&index| self.named().next().is_some() && is_hit(&self.before[index]))
    }

    fn is_unintended(&self, victim: usize, control: Option<&[Item]>) -> bool {
        let is_new = |item: &Item| self.before.iter().all(|old| old.value != item.value);
        let is_edited =
            |old: &Item| old.survival(&self.after) == Survival::Changed && old.successors(&self.after).any(is_new);
        let is_edit = self.named().any(|named| is_edited(&self.before[named]));
        match control.filter(|control| self.before[victim].survival(control) != Survival::Kept) {
            // It goes whatever is named. That is an eviction or a reset, unless all the update does is edit.
            Some(control) => {
                let is_known = |handle: &Value| {
                    self.mentioned.contains(handle) || self.before.iter().any(|it| it.handles.contains(handle))
                };
                let has_grown = control.len() > self.before.len()
                    || has_new_item(&self.before, control)
                    || !control.iter().flat_map(|item| &item.handles).all(is_known);
                is_edit && self.before[victim].survival(&self.after) == Survival::Lost && !has_grown
            }
            // Cutting everything before or after a named item is a rewind, so another item there must remain.
            None => {
                let is_beside = |other: usize| self.named().all(|named| (named < other) == (named < victim));
                is_edit
                    || self
                        .bystanders()
                        .any(|other| is_beside(other) && self.before[other].survival(&self.after) == Survival::Kept)
            }
        }
    }
}

impl Item {
    fn successors<'a>(&self, after: &'a [Item]) -> impl Iterator<Item = &'a Item> {
        after.iter().filter(|new| !new.handles.is_disjoint(&self.own))
    }

    fn survival(&self, after: &[Item]) -> Survival {
        if after.iter().any(|new| new.value.is_same_as(&self.value)) {
            Survival::Kept
        } else if self.successors(after).next().is_some() {
            Survival::Changed
        } else {
            Survival::Lost
        }
    }

    fn ids(&self) -> Handles {
        let fields = self.value.entries().unwrap_or_default().iter();
        fields.filter(|(name, _)| name.as_str().is_some_and(is_identifier)).map(|(_, id)| id.clone()).collect()
    }
}

/// Numbers that change in their places are counts by position, as in a histogram, and no items.
fn are_counters(before: &Value, after: &Value) -> bool {
    let (Some(before), Some(after)) = (before.as_list(), after.as_list()) else { return false };
    after.len() >= before.len() && after.iter().all(|item| matches!(item, Value::Int(_)))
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
