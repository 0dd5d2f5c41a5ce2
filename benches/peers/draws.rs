//! The peers' generators for the types of the planted faults.

use proptest::prelude::*;
use quickcheck::{Arbitrary, Gen};

use crate::planted::{BTreeMap, Edit, Record};

pub const KEYS: [&str; 12] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];

pub trait Draw: Sized + std::fmt::Debug + 'static {
    /// Proptest's default, or with `pooled` its fastest setting: few keys, small numbers and up to eight items.
    fn strategy(pooled: bool) -> BoxedStrategy<Self>;
}

macro_rules! leaves {
    ($($type:ty: $pooled:expr;)+) => {
        $(impl Draw for $type {
            fn strategy(pooled: bool) -> BoxedStrategy<Self> {
                if pooled { $pooled.boxed() } else { any::<Self>().boxed() }
            }
        })+
    };
}

leaves! {
    String: prop::sample::select(&KEYS[..]).prop_map(String::from);
    i32: (-9..10);
    i64: (-9..10_i64);
    u8: (0..10_u8);
    u32: (0..10_u32);
    f64: (-9.0..9.0);
}

fn sizes(pooled: bool) -> prop::collection::SizeRange {
    if pooled { (0..=8).into() } else { Default::default() }
}

impl<T: Draw> Draw for Option<T> {
    fn strategy(pooled: bool) -> BoxedStrategy<Self> {
        prop::option::of(T::strategy(pooled)).boxed()
    }
}

impl<T: Draw> Draw for Vec<T> {
    fn strategy(pooled: bool) -> BoxedStrategy<Self> {
        prop::collection::vec(T::strategy(pooled), sizes(pooled)).boxed()
    }
}

impl<T: Draw> Draw for BTreeMap<String, T> {
    fn strategy(pooled: bool) -> BoxedStrategy<Self> {
        prop::collection::btree_map(String::strategy(pooled), T::strategy(pooled), sizes(pooled)).boxed()
    }
}

impl<A: Draw, B: Draw> Draw for (A, B) {
    fn strategy(pooled: bool) -> BoxedStrategy<Self> {
        (A::strategy(pooled), B::strategy(pooled)).boxed()
    }
}

impl Draw for Record {
    fn strategy(pooled: bool) -> BoxedStrategy<Self> {
        <(String, (u8, String))>::strategy(pooled).prop_map(|(id, (version, note))| Self { id, version, note }).boxed()
    }
}

impl Draw for Edit {
    fn strategy(pooled: bool) -> BoxedStrategy<Self> {
        prop_oneof![
            Record::strategy(pooled).prop_map(Edit::Put),
            String::strategy(pooled).prop_map(|id| Edit::Drop { id })
        ]
        .boxed()
    }
}

impl Arbitrary for Record {
    fn arbitrary(generator: &mut Gen) -> Self {
        let (id, version, note) = Arbitrary::arbitrary(generator);
        Self { id, version, note }
    }
}

impl Arbitrary for Edit {
    fn arbitrary(generator: &mut Gen) -> Self {
        <Result<Record, String> as Arbitrary>::arbitrary(generator).map_or_else(|id| Edit::Drop { id }, Edit::Put)
    }
}
