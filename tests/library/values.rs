//! Properties of the dynamic value and of the report's JSON.

use std::collections::{BTreeMap, HashSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reducer_lab::value::SeqKind;
use reducer_lab::{Options, Report, Value};

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::None),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(|number| Value::Int(number.into())),
        proptest::num::f64::ANY.prop_map(Value::from),
        r"\$?(tuple|\PC{0,4})".prop_map(|text| Value::from(text.as_str())),
        "[a-z]:[A-Z]".prop_map(|path| Value::Constant(path.into())),
    ];
    leaf.prop_recursive(4, 32, 4, |part| {
        prop_oneof![
            prop::collection::vec(part.clone(), 0..4).prop_map(Value::list),
            prop::collection::vec(part.clone(), 0..4).prop_map(|items| Value::Seq(SeqKind::Tuple, items)),
            prop::collection::btree_set(part.clone(), 0..4)
                .prop_map(|set| Value::Seq(SeqKind::Set, set.into_iter().collect())),
            prop::collection::vec((part.clone(), part.clone()), 0..4).prop_map(Value::Map),
            part.prop_map(|body| Value::Object("m:C".into(), Box::new(body))),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_value_survives_json(value in any_value()) {
        let json = serde_json::to_string(&value).unwrap();
        prop_assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), value);
    }

    #[test]
    fn a_rust_value_survives_conversion(original: (BTreeMap<(u8, char), Option<Vec<String>>>, HashSet<i16>, Result<u64, ()>)) {
        prop_assert_eq!(Ok(original.clone()), Value::of(&original).unwrap().to().map_err(drop));
    }
}

#[test]
fn a_report_survives_json() {
    let report = reducer_lab::builtin::registry().check(&Options::default());
    assert_eq!(serde_json::from_str::<Report>(&serde_json::to_string(&report).unwrap()).unwrap(), report);
}
