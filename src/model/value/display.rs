//! Values in Python's notation, which LangGraph users read most easily, or in Rust's.

use std::fmt::{self, Display, Formatter};

use super::{SeqKind, Value};
use crate::model::language::Language;

const BRIEF_CHARS: usize = 160;
/// A generated text that is longer than this is only there for its length.
const SPELT_OUT: usize = 24;

impl Value {
    /// The printed value, cut short when it is long.
    pub(crate) fn brief(&self) -> String {
        self.brief_in(Language::Python)
    }

    /// As [`Self::brief`], with `language`'s words for the constants.
    pub(crate) fn brief_in(&self, language: Language) -> String {
        let mut text = Spelt(self, language).to_string();
        let Some((cut, _)) = text.char_indices().nth(BRIEF_CHARS) else { return text };
        text.truncate(cut);
        match self.items().map(<[_]>::len).or(self.entries().map(<[_]>::len)) {
            Some(len @ 2..) => format!("{text}… ({len} in all)"),
            _ => format!("{text}…"),
        }
    }

    /// A class's or constant's name without its module.
    pub(crate) fn short_name(path: &str) -> &str {
        path.rsplit([':', '>']).next().unwrap_or(path).trim_start_matches('.')
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Spelt(self, Language::Python).fmt(out)
    }
}

struct Spelt<'a>(&'a Value, Language);

impl Display for Spelt<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let &Spelt(value, language) = self;
        let part = |part| Spelt(part, language);
        if let Some(text) = value.opaque_text() {
            return out.write_str(text);
        }
        if language == Language::Rust
            && let Some(text) = in_rust(value)
        {
            return out.write_str(&text);
        }
        match value {
            Value::None => out.write_str(language.none()),
            Value::Bool(flag) => out.write_str(language.boolean(*flag)),
            Value::Int(number) => write!(out, "{number}"),
            Value::Float(number) if number.0.is_finite() => write!(out, "{:?}", number.0),
            Value::Float(number) => write!(out, "float(\"{}\")", number.0),
            Value::Str(text) if text.len() > SPELT_OUT && text.bytes().all(|letter| letter == b'a') => {
                write!(out, "\"a\" * {}", text.len())
            }
            // A JSON string is also a Python string.
            Value::Str(text) => write!(out, "{}", serde_json::Value::from(text.as_str())),
            Value::Constant(path) => out.write_str(Value::short_name(path)),
            Value::Seq(SeqKind::List, items) => write!(out, "[{}]", commas(items.iter().map(part))),
            Value::Seq(SeqKind::Tuple, items) if items.len() == 1 => write!(out, "({},)", part(&items[0])),
            Value::Seq(SeqKind::Tuple, items) => write!(out, "({})", commas(items.iter().map(part))),
            Value::Seq(SeqKind::Set, items) if items.is_empty() => out.write_str("set()"),
            Value::Seq(SeqKind::Set, items) => write!(out, "{{{}}}", commas(items.iter().map(part))),
            Value::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| format!("{}: {}", part(key), part(value)));
                write!(out, "{{{}}}", commas(entries))
            }
            Value::Object(class, body) => {
                let name = Value::short_name(class);
                match keywords(class, body, language) {
                    Some(arguments) => write!(out, "{name}({})", commas(arguments)),
                    None => write!(out, "{name}({})", part(body)),
                }
            }
        }
    }
}

/// `value` as `Debug` would show it, where that differs from Python's notation.
fn in_rust(value: &Value) -> Option<String> {
    let part = |part| Spelt(part, Language::Rust);
    Some(match value {
        Value::Float(number) => format!("{:?}", number.0),
        Value::Str(text) => format!("{text:?}"),
        Value::Seq(SeqKind::Set, items) if items.is_empty() => "{}".into(),
        Value::Object(class, body) => match (Value::short_name(class), &**body) {
            (name, Value::Seq(SeqKind::Tuple, fields)) => format!("{name}({})", commas(fields.iter().map(part))),
            (name, Value::Map(fields)) if fields.is_empty() => format!("{name} {{ .. }}"),
            (name, Value::Map(fields)) => {
                let field = |(name, value): &(Value, Value)| {
                    Some(format!("{}: {}", name.as_str()?, Spelt(value, Language::Rust)))
                };
                format!("{name} {{ {} }}", commas(fields.iter().map(field).collect::<Option<Vec<_>>>()?))
            }
            _ => return None,
        },
        _ => return None,
    })
}

/// An object's fields as keyword arguments. The standard collections take a map instead.
fn keywords(class: &str, body: &Value, language: Language) -> Option<Vec<String>> {
    let Value::Map(fields) = body else { return None };
    if class.starts_with("collections:") || class == "Map" {
        return None;
    }
    fields.iter().map(|(name, value)| Some(format!("{}={}", name.as_str()?, Spelt(value, language)))).collect()
}

fn commas(parts: impl IntoIterator<Item = impl Display>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}
