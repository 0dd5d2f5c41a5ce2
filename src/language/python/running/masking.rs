//! Keeps stored text out of reports, which get shared.

use std::collections::HashMap;

use smol_str::{SmolStr, format_smolstr};

use crate::model::messages::MESSAGE_PREFIX;
use crate::model::outcome::{Failure, Outcome};
use crate::model::value::Value;

/// Replaces each different string with a placeholder of its own, so equal ones stay equal.
pub(super) struct Mask {
    is_off: bool,
    placeholders: HashMap<SmolStr, SmolStr>,
}

impl Mask {
    pub fn new(is_off: bool) -> Self {
        Self { is_off, placeholders: HashMap::new() }
    }

    pub fn outcome(&mut self, outcome: Outcome) -> Outcome {
        match outcome {
            _ if self.is_off => outcome,
            Outcome::Returned(value) => Outcome::Returned(self.value(&value)),
            // An exception may quote the value that caused it.
            Outcome::Failed(failure) => Outcome::Failed(Failure { message: String::new(), ..failure }),
        }
    }

    fn value(&mut self, value: &Value) -> Value {
        match value {
            Value::Str(text) if !text.is_empty() => {
                let next = self.placeholders.len() + 1;
                Value::Str(
                    self.placeholders.entry(text.clone()).or_insert_with(|| format_smolstr!("text{next}")).clone(),
                )
            }
            Value::Object(class, _) if class == "builtins:bytes" => {
                Value::Object(class.clone(), Box::new("masked".into()))
            }
            // A class's field names are code. A dict's keys may be data.
            Value::Object(class, body) if !class.starts_with("collections:") && matches!(**body, Value::Map(_)) => {
                let fields =
                    body.entries().unwrap_or_default().iter().map(|(name, field)| (name.clone(), self.value(field)));
                Value::Object(class.clone(), Box::new(Value::Map(fields.collect())))
            }
            _ => value.with_children(|child| self.value(child)),
        }
    }
}

/// The two outcomes without the leading items or the entries that they share.
pub(super) fn differing_parts(outcomes: [Outcome; 2]) -> [Outcome; 2] {
    let trimmed = match [outcomes[0].value(), outcomes[1].value()] {
        [Some(Value::Seq(kind, a)), Some(Value::Seq(other, b))] if kind == other => {
            let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
            [a, b].map(|items| Value::Seq(*kind, items[shared..].into()))
        }
        [Some(Value::Map(a)), Some(Value::Map(b))] => [(a, b), (b, a)]
            .map(|(ours, theirs)| Value::Map(ours.iter().filter(|it| !theirs.contains(it)).cloned().collect())),
        _ => return outcomes,
    };
    trimmed.map(Outcome::Returned)
}

/// A reducer gives a message that has no id a new one each time, which is no difference that matters.
pub(super) fn without_message_ids(value: &Value) -> Value {
    value.rewritten(&mut |part| match part {
        Value::Object(class, body) if class.starts_with(MESSAGE_PREFIX) => {
            let fields = body.entries().unwrap_or_default().iter().filter(|(name, _)| name.as_str() != Some("id"));
            Value::Object(class, Box::new(Value::Map(fields.cloned().collect())))
        }
        other => other,
    })
}
