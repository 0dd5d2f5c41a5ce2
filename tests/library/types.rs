//! Types whose values are derived with no hints, and what is said when they cannot be.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::num::NonZeroU8;
use std::time::Duration;

use reducer_lab::report::Status;
use reducer_lab::{Data, Law, Reducer, Rule, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use uuid::Uuid;

/// The smallest update for which `is_wanted` holds, as the report shows it.
#[track_caller]
fn smallest<U: Data>(is_wanted: fn(&U) -> bool) -> String {
    let count = move |count: u8, update: U| {
        assert!(!is_wanted(&update));
        count.wrapping_add(1)
    };
    let report = Reducer::<u8, U>::new("count", count).check();
    assert!(!report.reducers[0].is_inconclusive(), "{report}");
    let finding = report.finding(Rule::Crashes).unwrap_or_else(|| panic!("{report}"));
    finding.calls().unwrap().rust.as_ref().unwrap().operands[1].clone()
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Tagged {
    Keep { id: u8 },
    Drop { id: u8 },
    Move { id: u8, to: (i8, String), note: Option<String> },
    Group { parts: Vec<Tagged> },
    Reset,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op")]
enum Open {
    Known {
        id: u8,
    },
    Later {
        name: String,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "t", content = "c")]
enum Adjacent {
    Count(u8),
    Names(Vec<String>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Number(i64),
    Pair(bool, bool),
    Point { x: u8, y: u8 },
    Named { name: String, id: Uuid },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Flattened {
    author: String,
    #[serde(flatten)]
    change: Tagged,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Extended {
    id: u8,
    #[serde(flatten)]
    rest: BTreeMap<String, bool>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Sparse {
    #[serde(alias = "n")]
    count: u8,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tags: Vec<char>,
}

#[test]
fn every_variant_of_a_tagged_type_is_drawn() {
    assert_eq!(smallest(|it| matches!(it, Tagged::Drop { .. })), r#"Tagged { op: "drop", id: 0 }"#);
    assert!(smallest(|it| matches!(it, Tagged::Move { note: Some(_), to: (..0, _), .. })).contains(r#"to: (-1, "a")"#));
    smallest(|it| matches!(it, Tagged::Group { parts } if parts.contains(&Tagged::Reset)));
    assert_eq!(smallest(|it| matches!(it, Open::Later { .. })), r#"Open { op: "Later", name: "a" }"#);
    smallest(|it| matches!(it, Adjacent::Names(names) if names.len() > 1));
}

#[test]
fn untagged_and_flattened_types_show_their_parts() {
    smallest(|it| matches!(it, Untagged::Number(..0)));
    smallest(|it| matches!(it, Untagged::Pair(true, false)));
    smallest(|it| matches!(it, Untagged::Point { y: 1.., .. }));
    smallest(|it| matches!(it, Untagged::Named { .. }));
    smallest(|it: &Flattened| it.change == Tagged::Reset);
    smallest(|it: &Extended| it.rest.values().any(|flag| *flag));
}

#[test]
fn odd_scalars_keys_and_hidden_fields_are_drawn() {
    assert_eq!(smallest(|it: &u128| *it > u64::MAX.into()), "18446744073709551616");
    assert_eq!(smallest(|it: &NonZeroU8| it.get() > 200), "201");
    assert_eq!(
        smallest(|it: &Option<Sparse>| it.as_ref().is_some_and(|it| it.tags.contains(&'é'))),
        r#"Some(Sparse { count: 0, tags: ["é"] })"#
    );
    smallest(|it: &BTreeMap<Sparse, IpAddr>| it.len() > 1);
    smallest(|it: &BTreeMap<(u8, Uuid), [[u8; 2]; 2]>| it.values().any(|rows| rows[1][1] > 3));
    smallest(|it: &Duration| it.as_secs() > 60);
    smallest(|it: &f32| it.is_nan());
}

#[test]
fn a_field_that_is_missing_further_out_is_not_looked_for_in_a_map() {
    #[derive(Clone, PartialEq, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Tally<K: Ord> {
        counts: BTreeMap<K, u8>,
    }
    #[derive(Clone, PartialEq, Serialize, Deserialize)]
    struct Both<K: Ord> {
        up: Tally<K>,
        down: Tally<K>,
    }
    smallest(|it: &Both<u8>| it.up.counts.len() > 1 && !it.down.counts.is_empty());
    smallest(|it: &Both<String>| it.up.counts.len() > 1 && !it.down.counts.is_empty());
    smallest(|it: &Both<Uuid>| it.up.counts.len() > 1 && !it.down.counts.is_empty());
}

#[test]
fn json_is_nested() {
    fn merge_patch(base: Json, patch: Json) -> Json {
        let Json::Object(patch) = patch else { return patch };
        let mut base = if let Json::Object(base) = base { base } else { Default::default() };
        for (key, value) in patch {
            let old = base.remove(&key).unwrap_or_default();
            if !value.is_null() {
                base.insert(key, merge_patch(old, value));
            }
        }
        Json::Object(base)
    }
    let report = Reducer::new("merge_patch", merge_patch).check();
    assert_eq!(
        [Law::Associativity, Law::Idempotence].map(|law| report.law(law).verdict),
        [Verdict::Violated, Verdict::Holds]
    );
}

/// A text that must have `MARK` in it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct Checked<const MARK: char>(String);

impl<const MARK: char> TryFrom<String> for Checked<MARK> {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.contains(MARK) { Ok(Self(text)) } else { Err("not of this kind") }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Contact {
    Nobody,
    Ticket(Checked<'§'>),
}

fn collecting<U: Data + Ord>() -> Reducer<BTreeSet<U>, U> {
    Reducer::<BTreeSet<U>, U>::new("collect", |all: &mut BTreeSet<U>, new: U| all.extend([new]))
}

#[test]
fn a_well_known_text_needs_no_sample_and_one_sample_does_not_pin_it() {
    collecting::<Checked<'@'>>().assert_holds();
    let one_owner = Reducer::new("one owner", |owner: Option<Uuid>, new: Uuid| {
        assert!(owner.is_none_or(|owner| owner == new));
        Some(new)
    });
    assert!(one_owner.samples([Uuid::from_u128(7)]).check().finding(Rule::Crashes).is_some());
}

#[test]
fn what_cannot_be_drawn_is_inconclusive_until_a_sample_has_it() {
    let ticket = || Checked::<'§'>("§1".into());
    let report = collecting::<Contact>().samples([Contact::Nobody]).check();
    assert!(
        report.status() == Status::Inconclusive && report.to_string().contains("no update with `Ticket`"),
        "{report}"
    );
    assert_eq!(collecting::<Contact>().check().status(), Status::Inconclusive);
    assert_eq!(collecting::<Option<Checked<'§'>>>().check().status(), Status::Inconclusive);
    assert_eq!(collecting::<Vec<Checked<'§'>>>().check().status(), Status::Inconclusive);

    let report = collecting().samples([Contact::Ticket(ticket())]).check();
    assert!(report.status() == Status::Clean && report.reducers[0].notes[0].contains(".Ticket`, only"), "{report}");
}
