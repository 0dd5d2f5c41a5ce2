//! Shapes for property tests.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Field, Shape};

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(cases) }
}

pub(crate) fn any_shape() -> impl Strategy<Value = Shape> {
    let leaf = prop::sample::select(vec![Shape::Bool, Shape::Int(-3, 50), Shape::FLOAT, Shape::Str, Shape::NONE]);
    leaf.prop_recursive(3, 12, 3, |part| {
        let field = |(shape, name)| Field::new(name, shape, name != "note");
        prop_oneof![
            part.clone().prop_map(Shape::list),
            part.clone().prop_map(|values| Shape::Map(Box::new(Shape::Str), Box::new(values))),
            prop::collection::vec(part.clone(), 1..3).prop_map(Shape::Tuple),
            prop::collection::vec(part.clone(), 2..4).prop_map(Shape::union),
            prop::collection::vec(part, 1..4)
                .prop_map(move |it| Shape::Record(it.into_iter().zip(["id", "note", "n"]).map(field).collect())),
        ]
    })
}
