//! An upsert that sometimes misses the item which it should replace.
//!
//! The key is not known. It is enough to find two items of which one takes the other's place in the middle of a
//! list, and then to write the very same two in another arrangement.

use super::trigger::{Tried, Trigger};
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, Severity};
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::model::witness::{Side, SideKind, Witness};
use crate::reducer::probe::Prober;
use crate::reducer::probe::items::Items;

pub(super) const PAGE: Page = Page {
    rule: Rule::DuplicateKey,
    severity: Severity::Warning,
    when: "The reducer replaces an item by its key, but can leave two items under one key.",
    consequence: "Code that looks an item up finds the stale one, and code that goes through the list sees both.",
    fix: "Keep the items in a map by key while you merge. Look for an index of 0 that is taken for \"not found\", for a \
        search that stops early, and for a lookup that misses what the same write has added.",
    other_fixes: &[],
    exempt: "Reducers that append, merge only with the last item, or replace all the rows of a group.",
    example: r#"
 class Task(TypedDict):
     id: str
     title: str

 def upsert(tasks: list[Task], new: Task) -> list[Task]:
     position = next((at for at, task in enumerate(tasks) if task["id"] == new["id"]), None)
-    if not position:
+    if position is None:
         return [*tasks, new]
     return [*tasks[:position], new, *tasks[position + 1 :]]

 class State(TypedDict):
     tasks: Annotated[list[Task], upsert]"#,
};

pub(super) const TRIGGER: Trigger = Trigger::Test { claim: Claim::Rule(PAGE.rule), refute, tried: Tried::OnSamples };

/// Most items have a field beside their key among the first few, and each try costs a call.
const MAX_FIELDS: usize = 4;
/// In a sorted list, a value this far off lands beyond all the other items.
const FAR: u8 = 6;

fn refute(prober: Prober<'_>, scenario: &Scenario) -> Option<Witness> {
    // The arrangement is the whole history, and it is made anew from the update when the witness is replayed.
    let scenario = &Scenario { history: Vec::new(), ..scenario.clone() };
    Items::whole(prober, scenario)
        .into_iter()
        .chain(Items::in_lists(prober, scenario))
        .find_map(|items| witness(&items))
}

fn witness(items: &Items<'_>) -> Option<Witness> {
    let count = |writes: &[&[&Value]]| Some(items.after(writes)?.as_list()?.len());
    let [before, next, last, unrelated] = &[2, 3, 4, 5].map(|variant| items.another(variant));
    let old = items.item;
    let held = count(&[&[before], &[old], &[next], &[last]])?;
    let with = |new: &Value| count(&[&[before], &[old], &[next], &[last], &[new]]);
    // A cap or a replace reducer does not grow either.
    if with(old)? != held || with(unrelated)? != held + 1 || count(&[&[old], &[next], &[last]])? + 1 != held {
        return None;
    }
    // One that keeps an exact repeat in a write is `duplicate-in-update`, or replaces a group.
    let folds_a_write = items.list.is_some() && count(&[&[before], &[next], &[last], &[old, old]]) == Some(held);
    let (near, far) = (&items.siblings(1), &items.siblings(FAR));
    let mut pairs = Vec::new();
    for ((_, near), (_, far)) in near.iter().zip(far).take(MAX_FIELDS) {
        if near == old || !items.admits(&[near]) || with(near) != Some(held) {
            continue;
        }
        pairs.push((old, near));
        // A value that merges with nothing, as a finished entry of a log, has no key.
        if count(&[&[before], &[near], &[next], &[last], &[near]]) == Some(held) {
            pairs.push((near, old));
        }
        if items.admits(&[far]) && count(&[&[old], &[far]]) == count(&[&[old]]) {
            pairs.push((old, far));
        }
    }
    let (old, new, mut history, expected) = pairs.into_iter().find_map(|(old, new)| {
        // No more items stand between the two than above, in case it only looks back so far.
        let arrangements: [(&[&[&Value]], usize); 3] = [
            (&[&[old], &[next], &[last], &[new]], held - 1),
            (&[&[before], &[next], &[last], &[old], &[new]], held),
            (&[&[before], &[next], &[last], &[old, new]], held),
        ];
        let tried = &arrangements[..if folds_a_write { 3 } else { 2 }];
        let (writes, expected) = tried.iter().find(|(writes, expected)| count(writes) > Some(*expected))?;
        Some((old, new, writes.iter().map(|write| items.write(write)).collect::<Vec<_>>(), *expected))
    })?;

    let prober = items.prober;
    let scenario =
        Scenario { start: items.scenario.start.clone(), updates: history.split_off(history.len() - 1), history };
    let (state, call) = prober.call(&scenario)?;
    let summary = format!(
        "keeps both {} and {}, though in another arrangement one takes the place of the other",
        prober.brief(old),
        prober.brief(new)
    );
    let expected = Side { kind: SideKind::Length, ..Side::showing("items expected", &Value::Int(expected as i128)) };
    Some(prober.witness(Claim::Rule(PAGE.rule), &scenario, &state, vec![call, expected], summary))
}
