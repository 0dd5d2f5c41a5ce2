//! LangChain gives messages random ids by design, so comparisons must see past them.

use std::collections::HashSet;

use crate::model::messages::{is_message, with_message_ids};
use crate::model::outcome::Outcome;
use crate::model::scenario::Scenario;
use crate::model::value::Value;
use crate::reducer::subject::Probed;

const FRESH: &str = "<fresh id>";

/// Replaces every message id that the scenario did not supply with one fixed word.
pub(super) fn hide_fresh_ids(probed: &mut Probed, scenario: &Scenario) {
    let results = probed.outcomes.iter_mut().filter_map(|outcome| match outcome {
        Outcome::Returned(value) => Some(value),
        Outcome::Failed(_) => None,
    });
    let operands = probed.operands.iter_mut().flat_map(|(before, after)| [before, after]);
    let mut supplied = None;
    for value in results.chain(operands).chain([&mut probed.state]).filter(|value| value.any(&is_message)) {
        let supplied = supplied.get_or_insert_with(|| strings_in(scenario));
        *value = with_message_ids(value, |id| (!supplied.contains(id.as_str()?)).then(|| FRESH.into()));
    }
}

fn strings_in(scenario: &Scenario) -> HashSet<&str> {
    let mut strings = HashSet::new();
    for input in scenario.values() {
        input.walk(&mut |part| strings.extend(part.as_str()));
    }
    strings
}

/// `value` as it was before any hidden id was filled in.
pub(super) fn without_fresh_ids(value: &Value) -> Value {
    with_message_ids(value, |id| (id.as_str() == Some(FRESH)).then_some(Value::None))
}
