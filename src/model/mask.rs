//! Keeps what was stored, or read from a data file, out of reports, which get shared.

use std::collections::{HashMap, HashSet};

use smol_str::{SmolStr, format_smolstr};

use super::value::Value;

/// A word or a number of no more letters than this holds no secret.
const HARMLESS_LETTERS: usize = 3;

/// Replaces each different string with a placeholder of its own, so equal ones stay equal.
#[derive(Clone, Default)]
pub(crate) struct Mask {
    placeholders: HashMap<SmolStr, SmolStr>,
    /// With this, a text or a whole number that has no other words is shown.
    public: Option<HashSet<String>>,
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let all = text.split(|letter: char| !letter.is_alphanumeric());
    all.filter(|word| word.chars().count() > HARMLESS_LETTERS).map(str::to_lowercase)
}

impl Mask {
    /// The words of `text` are no secret.
    pub fn allow(&mut self, text: &str) {
        self.public.get_or_insert_default().extend(words(text));
    }

    pub fn allow_value(&mut self, value: &Value) {
        value.walk(&mut |part| match part {
            Value::Int(number) => self.allow(&number.to_string()),
            _ => self.allow(part.as_str().unwrap_or_default()),
        });
    }

    fn is_public(&self, text: &str) -> bool {
        self.public.as_ref().is_some_and(|public| words(text).all(|word| public.contains(&word)))
    }

    pub fn placeholder(&mut self, text: &str) -> SmolStr {
        if self.is_public(text) {
            return text.into();
        }
        let next = self.placeholders.len() + 1;
        self.placeholders.entry(text.into()).or_insert_with(|| format_smolstr!("text{next}")).clone()
    }

    pub fn masked(&mut self, value: &Value) -> Value {
        match value {
            Value::Str(text) if !text.is_empty() => Value::Str(self.placeholder(text)),
            Value::Int(number) if self.public.is_some() && !self.is_public(&number.to_string()) => {
                Value::Constant(self.placeholder(&number.to_string()))
            }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_allowed_and_very_short_words_are_shown() {
        let mut mask = Mask::default();
        mask.allow("return {'status': 'Done', 'limit': 1000}");
        let given =
            Value::list(["done: ok".into(), "done hunter2".into(), 1000.into(), 4711.into(), "done hunter2".into()]);
        let hidden = Value::Constant("text2".into());
        assert_eq!(
            mask.masked(&given),
            Value::list(["done: ok".into(), "text1".into(), 1000.into(), hidden, "text1".into()])
        );
    }
}
