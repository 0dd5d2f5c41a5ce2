//! Repeats are dropped across writes, but kept within one.

use smol_str::format_smolstr;

use super::trigger::{Tried, Trigger};
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::scenario::Scenario;
use crate::model::value::{Likeness, SeqKind, Value};
use crate::model::witness::{Side, Witness};
use crate::reducer::probe::Prober;

pub(super) const PAGE: Page = Page {
    rule: Rule::DuplicateInUpdate,
    severity: Severity::Warning,
    when: "The reducer drops repeats across writes, but keeps them within one write.",
    consequence: "A node that returns one item twice, say from two overlapping searches, leaves a duplicate in a \
        list that the rest of the graph takes to be unique.",
    fix: "Add each item to the seen set as you keep it.",
    other_fixes: &[],
    exempt: "Reducers that append, replace or cap without dropping repeats, and those that replace all the rows of \
        a group.",
    example: r#"
 def add_ids(ids: list[str], new: list[str]) -> list[str]:
-    return ids + [it for it in new if it not in ids]
+    return list(dict.fromkeys(ids + new))

 class State(TypedDict):
     ids: Annotated[list[str], add_ids]"#,
};

pub(super) const TRIGGER: Trigger = Trigger::Test { claim: Claim::DropsRepeatsAlike, refute, tried: Tried::OnSamples };

/// An update seldom holds more lists than this, and each costs several calls.
const MAX_LISTS: usize = 3;
/// How the name of a field ends when it tells one item from all others.
const ITEM_KEYS: [&str; 14] =
    ["id", "key", "ref", "name", "title", "slug", "url", "uri", "link", "path", "sku", "isbn", "hash", "email"];
/// How it starts when it refers to something that has many items.
const OWNERS: [&str; 9] = ["agent", "node", "worker", "source", "group", "parent", "owner", "batch", "run"];

/// Tries the first item of each outermost list in the scenario's update.
fn refute(prober: Prober<'_>, scenario: &Scenario) -> Option<Witness> {
    let mut lists = Vec::new();
    outermost_lists(scenario.updates.first()?, &mut lists);
    lists.into_iter().take(MAX_LISTS).find_map(|list| {
        let item = list.items()?.first()?;
        Experiment { prober, scenario, list, item }.witness()
    })
}

/// Writes that differ from the scenario's update only in the items of one list.
struct Experiment<'a> {
    prober: Prober<'a>,
    scenario: &'a Scenario,
    list: &'a Value,
    /// The item to repeat.
    item: &'a Value,
}

impl Experiment<'_> {
    fn witness(&self) -> Option<Witness> {
        let Self { prober, item, .. } = *self;
        let twice = self.write(&[item, item]);
        if !prober.profile().domain.updates.shape.admits(&twice) {
            return None;
        }
        let with_one = self.after(&[&[item]])?;
        let with_two = self.after(&[&[item, item]])?;
        let resent = self.after(&[&[item], &[item]])?;
        if with_two.size() <= with_one.size() || resent.size() != with_one.size() || !self.drops_repeats()? {
            return None;
        }
        let replaces_both = self.after(&[&[item, item], &[item]])?.size() < with_two.size();
        if replaces_both && self.is_keyed_by_group(&with_one) {
            return None;
        }
        let scenario = self.scenario.with_updates(vec![twice]);
        let (state, call) = prober.call(&scenario)?;
        let sides = vec![call, Side::showing("as two writes", &resent)];
        let summary = format!(
            "keeps {} twice when one write repeats it, though it drops repeats across writes",
            prober.brief(item)
        );
        Some(prober.witness(Claim::DropsRepeatsAlike, &scenario, &state, sides, summary))
    }

    /// A replace reducer, a cap or a guard against echoes ignores a resent write too. One that really drops
    /// repeats grows with each new item, and picks an old one out of a mixed write.
    fn drops_repeats(&self) -> Option<bool> {
        let old = self.item;
        let [new, first, last] = &[1, 2, 3].map(|variant| self.another_item(variant));
        let growing = [
            self.after(&[&[first]])?,
            self.after(&[&[first], &[old]])?,
            self.after(&[&[first], &[old], &[last]])?,
            self.after(&[&[first], &[old], &[last], &[new]])?,
        ];
        let mixed = self.after(&[&[first], &[old], &[last], &[old, new]])?;
        Some(growing.is_sorted_by(|a, b| a.size() < b.size()) && mixed.likeness(&growing[3]) != Likeness::Different)
    }

    /// A write may be meant to replace all the rows of one group, such as one agent's.
    fn is_keyed_by_group(&self, with_one: &Value) -> bool {
        let varied = self.another_item(1);
        let is_key = |field: &&str| {
            let sibling = with_field(self.item, field, varied.get(field));
            self.after(&[&[self.item], &[&sibling]]).is_some_and(|both| both.size() > with_one.size())
        };
        let fields = self.item.entries().unwrap_or_default().iter().filter_map(|(name, _)| name.as_str());
        let (keys, others): (Vec<&str>, _) = fields.partition(is_key);
        is_a_group(&keys, &others)
    }

    fn write(&self, items: &[&Value]) -> Value {
        with_items(&self.scenario.updates[0], self.list, items)
    }

    /// The state after one write for each list of items.
    fn after(&self, lists: &[&[&Value]]) -> Option<Value> {
        let writes: Vec<Value> = lists.iter().map(|items| self.write(items)).collect();
        self.prober.state_after(self.scenario, &writes.iter().collect::<Vec<_>>())
    }

    /// An item that shares none of the first one's data, so that it differs whatever the key is.
    fn another_item(&self, variant: u8) -> Value {
        let vary = |numbers_too: bool| {
            self.item.rewritten(&mut |part| match part {
                Value::Str(text) if !self.prober.vocabulary.contains(&text) => {
                    Value::Str(format_smolstr!("{text}{variant}"))
                }
                Value::Int(number) if numbers_too => Value::Int(number + i128::from(variant)),
                Value::Float(number) if numbers_too => (number.0 + f64::from(variant)).into(),
                other => other,
            })
        };
        let varied = vary(true);
        if self.prober.profile().domain.updates.shape.admits(&self.write(&[&varied])) { varied } else { vary(false) }
    }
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
            let entry = |(name, old): &(Value, Value)| match value {
                Some(new) if name.as_str() == Some(field) => (name.clone(), new.clone()),
                _ => (name.clone(), old.clone()),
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
