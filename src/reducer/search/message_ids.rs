//! LangChain gives messages random ids by design, so comparisons must see past them.

use std::collections::HashSet;

use crate::model::messages::is_message;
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
        let supplied = supplied.get_or_insert_with(|| {
            let mut strings = HashSet::new();
            scenario.values().for_each(|input| input.walk(&mut |part| strings.extend(part.as_str())));
            strings
        });
        *value = with_ids(value, |id| id.as_str().filter(|id| !supplied.contains(id)).map(|_| FRESH.into()));
    }
}

/// `value` as it was before any hidden id was filled in.
pub(super) fn without_fresh_ids(value: &Value) -> Value {
    with_ids(value, |id| (id.as_str() == Some(FRESH)).then_some(Value::None))
}

fn with_ids(value: &Value, replace: impl Fn(&Value) -> Option<Value>) -> Value {
    value.rewritten(&mut |mut part| {
        if is_message(&part)
            && let Value::Object(_, body) = &mut part
            && let Value::Map(fields) = &mut **body
            && let Some((_, id)) = fields.iter_mut().find(|(name, _)| name.as_str() == Some("id"))
            && let Some(replacement) = replace(id)
        {
            *id = replacement;
        }
        part
    })
}
