//! Planted faults, each with a sound twin. The tests and the benchmarks share them.

pub use std::collections::{BTreeMap, BTreeSet, HashSet};
pub use std::sync::atomic::{AtomicU32, Ordering};

pub use reducer_lab::{Law, Reducer, Rule};
use serde::{Deserialize, Serialize};

/// For a fault that shows by chance, whose witness does not always shrink to the same writes.
pub const A_FEW_ITEMS: &str = "a few items";

pub type List = Vec<String>;
pub type Counts = BTreeMap<String, i64>;
pub type Records = Vec<Record>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub version: u8,
    pub note: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Edit {
    Put(Record),
    Drop { id: String },
}

pub fn unique(items: impl IntoIterator<Item = String>) -> List {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

pub fn last<T: Clone>(count: usize, items: &[T]) -> Vec<T> {
    items[items.len().saturating_sub(count)..].to_vec()
}

pub fn upsert(records: &mut Records, new: Record) {
    match records.iter_mut().find(|old| old.id == new.id) {
        Some(old) => *old = new,
        None => records.push(new),
    }
}

pub fn by_id(wins: fn(&Record, &Record) -> bool) -> Reducer<BTreeMap<String, Record>, Record> {
    Reducer::new("planted", move |all: &mut BTreeMap<String, Record>, new: Record| {
        if all.get(&new.id).is_none_or(|old| wins(&new, old)) {
            all.insert(new.id.clone(), new);
        }
    })
}

pub fn apply_edits(positions_go_stale: bool) -> Reducer<Records, Vec<Edit>> {
    Reducer::new("planted", move |records: &mut Records, edits: Vec<Edit>| {
        let before = records.clone();
        for edit in edits {
            match edit {
                Edit::Drop { id } => records.retain(|record| record.id != id),
                Edit::Put(new) => match before.iter().position(|old| old.id == new.id) {
                    Some(index) if positions_go_stale && index < records.len() => records[index] = new,
                    _ => upsert(records, new),
                },
            }
        }
    })
}

pub static CALLS: AtomicU32 = AtomicU32::new(0);

/// Hands the table to the macro `$each`. An entry is a fault, its minimal witness, and the same reducer put right.
macro_rules! planted {
    ($each:ident) => {
        $each! {
            repeats_within_a_write: DuplicateInUpdate, r#"["a", "a"]"#,
                faulty Reducer::new("planted", |a: &List, b: &List| a.iter().chain(b.iter().filter(|it| !a.contains(it))).cloned().collect::<List>()),
                sound Reducer::new("planted", |a: List, b: List| unique([a, b].concat()));
            repeats_of_a_record_id: DuplicateInUpdate, r#"[Record(id="a", version=0, note="a"), Record(id="a", version=0, note="a")]"#,
                faulty Reducer::new("planted", |a: Records, b: Records| a.into_iter().filter(|old| b.iter().all(|new| new.id != old.id)).chain(b.clone()).collect::<Records>()),
                sound Reducer::new("planted", |a: &mut Records, b: Records| b.into_iter().for_each(|new| upsert(a, new)));
            hash_order: Nondeterministic, A_FEW_ITEMS,
                faulty Reducer::new("planted", |a: List, b: List| HashSet::<String>::from_iter([a, b].concat()).into_iter().collect::<List>()),
                sound Reducer::new("planted", |a: List, b: List| BTreeSet::from_iter([a, b].concat()).into_iter().collect::<List>());
            hidden_counter: Nondeterministic, "None",
                faulty Reducer::new("planted", |a: &mut Vec<u32>, b: Option<u32>| a.push(b.unwrap_or_else(|| CALLS.fetch_add(1, Ordering::Relaxed)))),
                sound Reducer::new("planted", |a: &mut Vec<usize>, b: Option<usize>| a.push(b.unwrap_or(a.len())));
            shared_state: MutatesState, r#"["a"]"#,
                faulty Reducer::new("planted", |a: &mut List, b: List| a.extend(b)).aliased(),
                sound Reducer::new("planted", |a: &mut List, b: List| a.extend(b));
            empty_write: Crashes, "[]",
                faulty Reducer::new("planted", |_: String, b: List| b[0].clone()),
                sound Reducer::new("planted", |a: String, b: List| b.first().cloned().unwrap_or(a));
            unknown_key: Crashes, r#"{"a": 0}"#,
                faulty Reducer::new("planted", |a: &mut Counts, b: Counts| b.into_iter().for_each(|(key, n)| *a.get_mut(&key).unwrap() += n)),
                sound Reducer::new("planted", |a: &mut Counts, b: Counts| b.into_iter().for_each(|(key, n)| *a.entry(key).or_default() += n));
            empty_string: Crashes, r#""""#,
                faulty Reducer::new("planted", |a: &mut Vec<char>, b: String| a.push(b.chars().next().unwrap())),
                sound Reducer::new("planted", |a: &mut Vec<char>, b: String| a.extend(b.chars().next()));
            byte_index_in_a_character: Crashes, r#""é""#,
                faulty Reducer::new("planted", |a: &mut List, b: String| a.push(b[..b.len().min(1)].into())),
                sound Reducer::new("planted", |a: &mut List, b: String| a.push(b.chars().take(1).collect()));
            overflow_of_a_fixed_buffer: Crashes, "65 items",
                faulty Reducer::new("planted", |a: &mut List, b: List| { a.extend(b); assert!(a.len() <= 64) }),
                sound Reducer::new("planted", |a: List, b: List| last(64, &[a, b].concat()));
            cap_reached_one_item_at_a_time: RequiredLaw, "21 items",
                faulty Reducer::new("planted", |a: &mut List, b: String| { a.push(b); a.truncate(21) }).invariant("capped", |it| it.len() <= 20),
                sound Reducer::new("planted", |a: &mut List, b: String| { a.push(b); a.truncate(20) }).invariant("capped", |it| it.len() <= 20);
            cap_before_the_append: RequiredLaw, "101 items",
                faulty Reducer::new("planted", |a: List, b: List| [last(100, &a), b].concat()).invariant("capped", |it| it.len() <= 100),
                sound Reducer::new("planted", |a: List, b: List| last(100, &[a, b].concat())).invariant("capped", |it| it.len() <= 100);
            version_ties: RequiredLaw [Commutativity], r#"Record(id="a", version=0, note="a"), Record(id="a", version=0, note="b")"#,
                faulty by_id(|new, old| new.version >= old.version),
                sound by_id(|new, old| (new.version, &new.note) > (old.version, &old.note));
            first_spelling_wins: RequiredLaw [Commutativity], r#""a", "A""#,
                faulty Reducer::new("planted", |a: &mut BTreeMap<String, String>, b: String| { a.entry(b.to_lowercase()).or_insert(b); }),
                sound Reducer::new("planted", |a: &mut BTreeSet<String>, b: String| a.extend([b.to_lowercase()]));
            clamp_at_zero: RequiredLaw [Commutativity], "1, -1",
                faulty Reducer::new("planted", |a: i64, b: i64| (a + b).max(0)),
                sound Reducer::new("planted", |a: i64, b: i64| a + b);
            zero_taken_for_unset: RequiredLaw [Commutativity], "0, 1",
                faulty Reducer::new("planted", |a: u32, b: u32| if a == 0 { b } else { a.min(b) }),
                sound Reducer::new("planted", |a: Option<u32>, b: u32| Some(a.map_or(b, |a| a.min(b))));
            mean_of_two: RequiredLaw [Associativity], "0.0, 1.0",
                faulty Reducer::new("planted", |a: f64, b: f64| f64::midpoint(a, b)),
                sound Reducer::new("planted", |a: f64, b: f64| a.max(b));
            tombstone_dropped_early: RequiredLaw [Associativity], r#"{"a": 0}, {}, {"a": None}"#,
                faulty Reducer::new("planted", |a: &mut BTreeMap<String, Option<u8>>, b: BTreeMap<String, Option<u8>>| { a.extend(b); a.retain(|_, it| it.is_some()) }),
                sound Reducer::new("planted", |a: &mut BTreeMap<String, Option<u8>>, b: BTreeMap<String, Option<u8>>| a.extend(b));
            only_neighbours_deduplicated: RequiredLaw [Idempotence], r#"["a", "b"]"#,
                faulty Reducer::new("planted", |a: &mut List, b: List| { a.extend(b); a.dedup() }),
                sound Reducer::new("planted", |a: &mut List, b: List| { a.extend(b); a.sort(); a.dedup() });
            window_forgets_what_it_saw: RequiredLaw [Idempotence], "11 items",
                faulty Reducer::new("planted", |a: List, b: List| last(10, &unique([a, b].concat()))),
                sound Reducer::new("planted", |a: List, b: List| last(10, &Vec::from_iter(BTreeSet::from_iter([a, b].concat()))));
            none_write: RequiredLaw [NoneSafety], "",
                faulty Reducer::new("planted", |a: i64, b: Option<i64>| b.map(|b| a + b).ok_or("no amount")),
                sound Reducer::new("planted", |a: i64, b: Option<i64>| a + b.unwrap_or(0));
            clamp_after_the_batch: BatchingDependent, "-1, 1",
                faulty Reducer::batch("planted", |a: i64, b: Vec<i64>| (a + b.iter().sum::<i64>()).max(0)),
                sound Reducer::batch("planted", |a: i64, b: Vec<i64>| b.iter().fold(a, |level, flow| (level + flow).max(0)));
            tail_lost_after_a_match: LosesItem, A_FEW_ITEMS,
                faulty Reducer::new("planted", |a: &mut Records, b: Record| { a.truncate(a.iter().position(|it| it.id == b.id).unwrap_or(a.len())); a.push(b) }),
                sound Reducer::new("planted", |a: &mut Records, b: Record| { upsert(a, b); *a = last(3, a) });
            stale_positions: LosesItem, r#"[{"Put": Record(id="a", version=0, note="a")}, {"Put": Record(id="b", version=0, note="b")}, {"Put": Record(id="c", version=0, note="c")}], [{"Drop": {"id": "a"}}, {"Put": Record(id="a", version=0, note="a")}]"#,
                faulty apply_edits(true),
                sound apply_edits(false);
        }
    };
}

pub(crate) use planted;
