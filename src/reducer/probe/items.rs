//! Writes that differ from a scenario's update only in their items, for the rules about repeats.

use smol_str::format_smolstr;

use super::prober::Prober;
use crate::model::scenario::Scenario;
use crate::model::shape::Shape;
use crate::model::value::{SeqKind, Value};

/// An update seldom holds more lists than this, and each costs several calls.
const MAX_LISTS: usize = 3;

pub(crate) struct Items<'a> {
    pub prober: Prober<'a>,
    pub scenario: &'a Scenario,
    /// The part of the update that holds the items. Without one, the update is a single item.
    pub list: Option<&'a Value>,
    /// The first of them.
    pub item: &'a Value,
}

impl<'a> Items<'a> {
    /// One for each outermost list of the update. A user's generator may not give such writes, so then there are none.
    pub fn in_lists(prober: Prober<'a>, scenario: &'a Scenario) -> Vec<Self> {
        let mut lists = Vec::new();
        if let (Some(update), None) = (scenario.updates.first(), &prober.profile().domain.updates.source) {
            outermost_lists(update, &mut lists);
        }
        let of_list = |list: &'a Value| Some(Self { prober, scenario, list: Some(list), item: list.items()?.first()? });
        lists.into_iter().take(MAX_LISTS).filter_map(of_list).collect()
    }

    /// The update as one item, if it has fields.
    pub fn whole(prober: Prober<'a>, scenario: &'a Scenario) -> Option<Self> {
        let item = scenario.updates.first()?;
        let is_item = item.children().next().is_some() && item.as_list().is_none();
        (is_item && prober.profile().domain.updates.source.is_none()).then_some(Self {
            prober,
            scenario,
            list: None,
            item,
        })
    }

    pub fn write(&self, items: &[&Value]) -> Value {
        match self.list {
            Some(list) => with_items(&self.scenario.updates[0], list, items),
            None => items[0].clone(),
        }
    }

    pub fn admits(&self, items: &[&Value]) -> bool {
        self.prober.profile().domain.updates.shape.admits(&self.write(items))
    }

    /// The state after the scenario's history, and then one write for each list of items.
    pub fn after(&self, lists: &[&[&Value]]) -> Option<Value> {
        let writes: Vec<Value> = lists.iter().map(|items| self.write(items)).collect();
        self.prober.state_after(self.scenario, &writes.iter().collect::<Vec<_>>())
    }

    /// An item that shares none of the first one's data, so that it differs whatever the key is.
    pub fn another(&self, variant: u8) -> Value {
        let mut formats = Vec::new();
        self.prober.profile().domain.updates.shape.walk(&mut |shape| {
            if let Shape::Formatted(format) = shape {
                formats.push(*format);
            }
        });
        let formatted =
            |text: &Value| formats.iter().find_map(|it| Some(it.nth(it.position(text)? + u64::from(variant))));
        let vary = |numbers_too: bool| {
            self.item.rewritten(&mut |part| match part {
                Value::Str(ref text) if !self.prober.vocabulary.contains(text) => {
                    formatted(&part).unwrap_or_else(|| Value::Str(format_smolstr!("{text}{variant}")))
                }
                Value::Int(number) if numbers_too => Value::Int(number.saturating_add(variant.into())),
                Value::Float(number) if numbers_too => (number.0 + f64::from(variant)).into(),
                other => other,
            })
        };
        let varied = vary(true);
        if self.admits(&[&varied]) { varied } else { vary(false) }
    }

    /// For each of the first item's fields, that item with another value there. A tuple's fields have no names.
    pub fn siblings(&self, variant: u8) -> Vec<(Option<&'a str>, Value)> {
        let flipped = |part| if let Value::Bool(flag) = part { Value::Bool(!flag) } else { part };
        let (item, other) = (self.item, self.another(variant).rewritten(&mut { flipped }));
        match item.entries() {
            Some(fields) => {
                let sibling = |(name, _): &'a (Value, Value)| {
                    Some((name.as_str(), with_field(item, name, other.get(name.as_str()?)?)))
                };
                fields.iter().filter_map(sibling).collect()
            }
            None => other.children().enumerate().map(|(index, part)| (None, item.with_child(index, part))).collect(),
        }
    }
}

fn with_field(item: &Value, field: &Value, value: &Value) -> Value {
    match item {
        Value::Map(entries) => Value::Map(
            entries.iter().map(|(name, old)| (name.clone(), if name == field { value } else { old }.clone())).collect(),
        ),
        _ => item.with_children(|body| with_field(body, field, value)),
    }
}

fn outermost_lists<'a>(value: &'a Value, found: &mut Vec<&'a Value>) {
    match value {
        Value::Seq(SeqKind::List | SeqKind::Tuple, _) => found.push(value),
        _ if value.opaque_text().is_some() => {}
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
