//! Repeats are dropped across writes, but kept within one.

use super::trigger::{Tried, Trigger};
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::scenario::Scenario;
use crate::model::value::{Likeness, Value};
use crate::model::witness::{Side, Witness};
use crate::reducer::probe::Prober;
use crate::reducer::probe::items::Items;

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

/// How the name of a field ends when it tells one item from all others.
const ITEM_KEYS: [&str; 14] =
    ["id", "key", "ref", "name", "title", "slug", "url", "uri", "link", "path", "sku", "isbn", "hash", "email"];
/// How it starts when it refers to something that has many items.
const OWNERS: [&str; 9] = ["agent", "node", "worker", "source", "group", "parent", "owner", "batch", "run"];

fn refute(prober: Prober<'_>, scenario: &Scenario) -> Option<Witness> {
    if prober.profile().domain.updates.source.is_some() {
        return among_drawn_writes(prober, scenario);
    }
    Items::in_lists(prober, scenario).iter().find_map(with_an_item_repeated)
}

fn with_an_item_repeated(items: &Items<'_>) -> Option<Witness> {
    let Items { prober, item, scenario, .. } = *items;
    if !items.admits(&[item, item]) {
        return None;
    }
    let with_one = items.after(&[&[item]])?;
    let with_two = items.after(&[&[item, item]])?;
    let resent = items.after(&[&[item], &[item]])?;
    if with_two.size() <= with_one.size() || resent.size() != with_one.size() || !drops_repeats(items)? {
        return None;
    }
    let replaces_both = items.after(&[&[item, item], &[item]])?.size() < with_two.size();
    if replaces_both && is_keyed_by_group(items, &with_one) {
        return None;
    }
    let scenario = scenario.with_updates(vec![items.write(&[item, item])]);
    witness(prober, &scenario, item, Side::showing("as two writes", &resent))
}

fn witness(prober: Prober<'_>, scenario: &Scenario, item: &Value, control: Side) -> Option<Witness> {
    let (state, call) = prober.call(scenario)?;
    let summary =
        format!("keeps {} twice when one write repeats it, though it drops repeats across writes", prober.brief(item));
    Some(prober.witness(Claim::DropsRepeatsAlike, scenario, &state, vec![call, control], summary))
}

/// A replace reducer, a cap or a guard against echoes ignores a resent write too. One that really drops
/// repeats grows with each new item, and picks an old one out of a mixed write.
fn drops_repeats(items: &Items<'_>) -> Option<bool> {
    let old = items.item;
    let [new, first, last] = &[1, 2, 3].map(|variant| items.another(variant));
    let growing = [
        items.after(&[&[first]])?,
        items.after(&[&[first], &[old]])?,
        items.after(&[&[first], &[old], &[last]])?,
        items.after(&[&[first], &[old], &[last], &[new]])?,
    ];
    let mixed = items.after(&[&[first], &[old], &[last], &[old, new]])?;
    Some(growing.is_sorted_by(|a, b| a.size() < b.size()) && mixed.likeness(&growing[3]) != Likeness::Different)
}

/// A write may be meant to replace all the rows of one group, such as one agent's.
fn is_keyed_by_group(items: &Items<'_>, with_one: &Value) -> bool {
    let (mut keys, mut others) = (Vec::new(), Vec::new());
    for (field, sibling) in items.siblings(1) {
        let is_key = items.after(&[&[items.item], &[&sibling]]).is_some_and(|both| both.size() > with_one.size());
        if is_key { &mut keys } else { &mut others }.extend(field);
    }
    is_a_group(&keys, &others)
}

/// With a user's generator, only the writes that it drew may be used. It takes one that repeats an item, and another
/// whose items must all stay, once, while that write adds every item that is new.
fn among_drawn_writes(prober: Prober<'_>, scenario: &Scenario) -> Option<Witness> {
    let empty = Scenario { start: scenario.start.clone(), ..Scenario::default() };
    let count = |list: &Value, item: &Value| list.children().filter(|it| *it == item).count();
    let lists = || scenario.writes().filter(|write| write.as_list().is_some());
    for (repeating, other) in lists().flat_map(|repeating| lists().map(move |other| (repeating, other))) {
        let is_shared_repeat = |item: &&Value| count(repeating, item) > 1 && count(other, item) == 1;
        let Some(item) = repeating.children().find(is_shared_repeat) else { continue };
        let both_have_more =
            [(repeating, other), (other, repeating)].iter().all(|(a, b)| a.children().any(|it| count(b, it) == 0));
        if !both_have_more {
            continue;
        }
        let (alone, after_other) =
            (prober.state_after(&empty, &[repeating])?, prober.state_after(&empty, &[other, repeating])?);
        let has_all = repeating.children().chain(other.children()).all(|it| count(&after_other, it) > 0);
        let new_repeats_stay =
            repeating.children().all(|it| count(other, it) > 0 || count(&after_other, it) == count(repeating, it));
        if count(&alone, item) > 1 && count(&after_other, item) == 1 && has_all && new_repeats_stay {
            return witness(
                prober,
                &empty.with_updates(vec![repeating.clone()]),
                item,
                Side::showing("after another write", &after_other),
            );
        }
    }
    None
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
