//! Keeps stored text out of reports, which get shared. It covers the log itself, so no rule can leak.

use std::collections::HashMap;
use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};

use super::log::{OrderEffect, RunLog, Step};
use crate::model::outcome::Outcome;
use crate::model::value::Value;

/// Replaces each different string with a placeholder of its own, so equal ones stay equal.
#[derive(Default)]
pub(super) struct Mask {
    placeholders: HashMap<SmolStr, SmolStr>,
}

impl Mask {
    pub fn cover(mut self, log: &mut RunLog) {
        // What findings show comes first, so that it gets the short placeholders.
        for step in &mut log.steps {
            self.cover_refolds(step);
        }
        for task in log.steps.iter_mut().flat_map(|step| &mut step.tasks) {
            for write in &mut Arc::make_mut(&mut task.behaviour).writes {
                self.cover_value(&mut write.value);
                write.members.iter_mut().for_each(|member| *member = self.placeholder(member.as_str()).into());
            }
        }
    }

    fn cover_refolds(&mut self, step: &mut Step) {
        for contest in &mut step.contests {
            if let OrderEffect::Decisive(reordering) = &mut contest.effect {
                reordering.values.iter_mut().for_each(|value| self.cover_value(value));
                reordering.outcomes.iter_mut().for_each(|outcome| self.cover_outcome(outcome));
            }
        }
        for echo in &mut step.echoes {
            self.cover_value(&mut echo.held);
            self.cover_value(&mut echo.written);
            self.cover_outcome(&mut echo.result);
        }
        for mismatch in &mut step.mismatches {
            self.cover_outcome(&mut mismatch.today);
            if let Some(stored) = &mut mismatch.stored {
                self.cover_value(stored);
            }
        }
        for broken in &mut step.broken_invariants {
            self.cover_value(&mut broken.value);
        }
    }

    fn cover_outcome(&mut self, outcome: &mut Outcome) {
        match outcome {
            Outcome::Returned(value) => self.cover_value(value),
            // An exception may quote the value that caused it.
            Outcome::Failed(failure) => failure.message.clear(),
        }
    }

    fn cover_value(&mut self, value: &mut Value) {
        *value = self.masked(value);
    }

    fn placeholder(&mut self, text: &str) -> SmolStr {
        let next = self.placeholders.len() + 1;
        self.placeholders.entry(text.into()).or_insert_with(|| format_smolstr!("text{next}")).clone()
    }

    fn masked(&mut self, value: &Value) -> Value {
        match value {
            Value::Str(text) if !text.is_empty() => Value::Str(self.placeholder(text)),
            Value::Object(class, bytes) if class == "builtins:bytes" => {
                Value::Object(class.clone(), Box::new(Value::Str(self.placeholder(&bytes.to_string()))))
            }
            // A class's field names are code. A dict's keys may be data.
            Value::Object(class, body) if !class.starts_with("collections:") && matches!(**body, Value::Map(_)) => {
                let fields = body.entries().unwrap_or_default().iter();
                let fields = fields.map(|(name, field)| (name.clone(), self.masked(field))).collect();
                Value::Object(class.clone(), Box::new(Value::Map(fields)))
            }
            _ => value.with_children(|child| self.masked(child)),
        }
    }
}
