//! Planted faults must be found on 99 of 100 seeds at default settings, and sound reducers must stay silent.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::atomic::{AtomicU32, Ordering};

use rayon::prelude::*;
use reducer_lab::{Data, Law, Reducer, Rule};
use serde::{Deserialize, Serialize};

const SEEDS: u64 = 100;
/// For a fault that shows by chance, whose witness does not always shrink to the same writes.
const A_FEW_ITEMS: &str = "a few items";

type List = Vec<String>;
type Counts = BTreeMap<String, i64>;
type Records = Vec<Record>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Record {
    id: String,
    version: u8,
    note: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Edit {
    Put(Record),
    Drop { id: String },
}

/// `witness` is the writes of seed 0's minimal case, or its state's length where that is long.
#[track_caller]
fn assert_found<S: Data, U: Data>(reducer: &Reducer<S, U>, rule: Rule, witness: &str) {
    let found =
        (0..SEEDS).into_par_iter().filter(|&seed| reducer.clone().seed(seed).check().finding(rule).is_some()).count();
    assert!(found >= 99, "found on {found} of {SEEDS} seeds");
    let report = reducer.check();
    let found = report.finding(rule).unwrap().calls().unwrap();
    let writes: Vec<String> =
        found.scenario.history.iter().chain(&found.scenario.updates).map(ToString::to_string).collect();
    let items: usize =
        found.scenario.history.iter().chain(&found.scenario.updates).map(|it| it.items().map_or(1, <[_]>::len)).sum();
    if witness == A_FEW_ITEMS {
        return assert!(items <= 8, "{report}");
    }
    assert_eq!(if items > 8 { format!("{items} items") } else { writes.join(", ") }, witness, "{report}");
}

#[track_caller]
fn assert_silent<S: Data, U: Data>(reducer: &Reducer<S, U>) {
    (0..SEEDS).into_par_iter().for_each(|seed| {
        let report = reducer.clone().seed(seed).check();
        report.assert_holds();
    });
}

/// Each entry is a fault, its minimal witness, and the same reducer put right.
macro_rules! planted {
    ($($name:ident: $rule:ident $([$law:ident])?, $witness:expr, faulty $faulty:expr, sound $sound:expr;)+) => {
        $(mod $name {
            use super::*;

            #[test]
            fn is_found() {
                assert_found(&$faulty$(.require([Law::$law]))?, Rule::$rule, $witness);
            }

            #[test]
            fn its_sound_twin_is_silent() {
                assert_silent(&$sound$(.require([Law::$law]))?);
            }
        })+
    };
}

macro_rules! reducer {
    ($function:expr) => {
        Reducer::new("planted", $function)
    };
}

fn unique(items: impl IntoIterator<Item = String>) -> List {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

fn last<T: Clone>(count: usize, items: &[T]) -> Vec<T> {
    items[items.len().saturating_sub(count)..].to_vec()
}

fn upsert(records: &mut Records, new: Record) {
    match records.iter_mut().find(|old| old.id == new.id) {
        Some(old) => *old = new,
        None => records.push(new),
    }
}

fn by_id(wins: fn(&Record, &Record) -> bool) -> Reducer<BTreeMap<String, Record>, Record> {
    reducer!(move |all: &mut BTreeMap<String, Record>, new: Record| {
        if all.get(&new.id).is_none_or(|old| wins(&new, old)) {
            all.insert(new.id.clone(), new);
        }
    })
}

fn apply_edits(positions_go_stale: bool) -> Reducer<Records, Vec<Edit>> {
    reducer!(move |records: &mut Records, edits: Vec<Edit>| {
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

static CALLS: AtomicU32 = AtomicU32::new(0);

planted! {
    repeats_within_a_write: DuplicateInUpdate, r#"["a", "a"]"#,
        faulty reducer!(|a: &List, b: &List| a.iter().chain(b.iter().filter(|it| !a.contains(it))).cloned().collect::<List>()),
        sound reducer!(|a: List, b: List| unique([a, b].concat()));
    repeats_of_a_record_id: DuplicateInUpdate, r#"[Record(id="a", version=0, note="a"), Record(id="a", version=0, note="a")]"#,
        faulty reducer!(|a: Records, b: Records| a.into_iter().filter(|old| b.iter().all(|new| new.id != old.id)).chain(b.clone()).collect::<Records>()),
        sound reducer!(|a: &mut Records, b: Records| b.into_iter().for_each(|new| upsert(a, new)));
    hash_order: Nondeterministic, A_FEW_ITEMS,
        faulty reducer!(|a: List, b: List| HashSet::<String>::from_iter([a, b].concat()).into_iter().collect::<List>()),
        sound reducer!(|a: List, b: List| BTreeSet::from_iter([a, b].concat()).into_iter().collect::<List>());
    hidden_counter: Nondeterministic, "None",
        faulty reducer!(|a: &mut Vec<u32>, b: Option<u32>| a.push(b.unwrap_or_else(|| CALLS.fetch_add(1, Ordering::Relaxed)))),
        sound reducer!(|a: &mut Vec<usize>, b: Option<usize>| a.push(b.unwrap_or(a.len())));
    shared_state: MutatesState, r#"["a"]"#,
        faulty reducer!(|a: &mut List, b: List| a.extend(b)).aliased(),
        sound reducer!(|a: &mut List, b: List| a.extend(b));
    empty_write: Crashes, "[]",
        faulty reducer!(|_: String, b: List| b[0].clone()),
        sound reducer!(|a: String, b: List| b.first().cloned().unwrap_or(a));
    unknown_key: Crashes, r#"{"a": 0}"#,
        faulty reducer!(|a: &mut Counts, b: Counts| b.into_iter().for_each(|(key, n)| *a.get_mut(&key).unwrap() += n)),
        sound reducer!(|a: &mut Counts, b: Counts| b.into_iter().for_each(|(key, n)| *a.entry(key).or_default() += n));
    empty_string: Crashes, r#""""#,
        faulty reducer!(|a: &mut Vec<char>, b: String| a.push(b.chars().next().unwrap())),
        sound reducer!(|a: &mut Vec<char>, b: String| a.extend(b.chars().next()));
    byte_index_in_a_character: Crashes, r#""é""#,
        faulty reducer!(|a: &mut List, b: String| a.push(b[..b.len().min(1)].into())),
        sound reducer!(|a: &mut List, b: String| a.push(b.chars().take(1).collect()));
    overflow_of_a_fixed_buffer: Crashes, "65 items",
        faulty reducer!(|a: &mut List, b: List| { a.extend(b); assert!(a.len() <= 64) }),
        sound reducer!(|a: List, b: List| last(64, &[a, b].concat()));
    cap_reached_one_item_at_a_time: RequiredLaw, "21 items",
        faulty reducer!(|a: &mut List, b: String| { a.push(b); a.truncate(21) }).invariant("capped", |it| it.len() <= 20),
        sound reducer!(|a: &mut List, b: String| { a.push(b); a.truncate(20) }).invariant("capped", |it| it.len() <= 20);
    cap_before_the_append: RequiredLaw, "101 items",
        faulty reducer!(|a: List, b: List| [last(100, &a), b].concat()).invariant("capped", |it| it.len() <= 100),
        sound reducer!(|a: List, b: List| last(100, &[a, b].concat())).invariant("capped", |it| it.len() <= 100);
    version_ties: RequiredLaw [Commutativity], r#"Record(id="a", version=0, note="a"), Record(id="a", version=0, note="b")"#,
        faulty by_id(|new, old| new.version >= old.version),
        sound by_id(|new, old| (new.version, &new.note) > (old.version, &old.note));
    first_spelling_wins: RequiredLaw [Commutativity], r#""a", "A""#,
        faulty reducer!(|a: &mut BTreeMap<String, String>, b: String| { a.entry(b.to_lowercase()).or_insert(b); }),
        sound reducer!(|a: &mut BTreeSet<String>, b: String| a.extend([b.to_lowercase()]));
    clamp_at_zero: RequiredLaw [Commutativity], "1, -1",
        faulty reducer!(|a: i64, b: i64| (a + b).max(0)),
        sound reducer!(|a: i64, b: i64| a + b);
    zero_taken_for_unset: RequiredLaw [Commutativity], "0, 1",
        faulty reducer!(|a: u32, b: u32| if a == 0 { b } else { a.min(b) }),
        sound reducer!(|a: Option<u32>, b: u32| Some(a.map_or(b, |a| a.min(b))));
    mean_of_two: RequiredLaw [Associativity], "0.0, 1.0",
        faulty reducer!(|a: f64, b: f64| f64::midpoint(a, b)),
        sound reducer!(|a: f64, b: f64| a.max(b));
    tombstone_dropped_early: RequiredLaw [Associativity], r#"{"a": 0}, {}, {"a": None}"#,
        faulty reducer!(|a: &mut BTreeMap<String, Option<u8>>, b: BTreeMap<String, Option<u8>>| { a.extend(b); a.retain(|_, it| it.is_some()) }),
        sound reducer!(|a: &mut BTreeMap<String, Option<u8>>, b: BTreeMap<String, Option<u8>>| a.extend(b));
    only_neighbours_deduplicated: RequiredLaw [Idempotence], r#"["a", "b"]"#,
        faulty reducer!(|a: &mut List, b: List| { a.extend(b); a.dedup() }),
        sound reducer!(|a: &mut List, b: List| { a.extend(b); a.sort(); a.dedup() });
    window_forgets_what_it_saw: RequiredLaw [Idempotence], "11 items",
        faulty reducer!(|a: List, b: List| last(10, &unique([a, b].concat()))),
        sound reducer!(|a: List, b: List| last(10, &Vec::from_iter(BTreeSet::from_iter([a, b].concat()))));
    none_write: RequiredLaw [NoneSafety], "",
        faulty reducer!(|a: i64, b: Option<i64>| b.map(|b| a + b).ok_or("no amount")),
        sound reducer!(|a: i64, b: Option<i64>| a + b.unwrap_or(0));
    clamp_after_the_batch: BatchingDependent, "-1, 1",
        faulty Reducer::batch("planted", |a: i64, b: Vec<i64>| (a + b.iter().sum::<i64>()).max(0)),
        sound Reducer::batch("planted", |a: i64, b: Vec<i64>| b.iter().fold(a, |level, flow| (level + flow).max(0)));
    tail_lost_after_a_match: LosesItem, r#"Record(id="a", version=0, note="a"), Record(id="b", version=0, note="b"), Record(id="c", version=0, note="c"), Record(id="b", version=0, note="a")"#,
        faulty reducer!(|a: &mut Records, b: Record| { a.truncate(a.iter().position(|it| it.id == b.id).unwrap_or(a.len())); a.push(b) }),
        sound reducer!(|a: &mut Records, b: Record| { upsert(a, b); *a = last(3, a) });
    stale_positions: LosesItem, r#"[{"Put": Record(id="a", version=0, note="a")}, {"Put": Record(id="b", version=0, note="b")}, {"Put": Record(id="c", version=0, note="c")}], [{"Drop": {"id": "a"}}, {"Put": Record(id="a", version=0, note="a")}]"#,
        faulty apply_edits(true),
        sound apply_edits(false);
}
