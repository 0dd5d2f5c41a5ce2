//! Values in Python's notation, which LangGraph users read most easily.

use std::fmt::{self, Display, Formatter};

use super::{SeqKind, Value};

const BRIEF_CHARS: usize = 160;
/// A generated text that is longer than this is only there for its length.
const SPELT_OUT: usize = 24;

impl Value {
    /// The printed value, cut short when it is long.
    pub(crate) fn brief(&self) -> String {
        let mut text = self.to_string();
        if let Some((cut, _)) = text.char_indices().nth(BRIEF_CHARS) {
            text.truncate(cut);
            text.push('…');
            if let Some(len) = self.items().map(<[_]>::len).or(self.entries().map(<[_]>::len)).filter(|len| *len > 1) {
                text.push_str(&format!(" ({len} in all)"));
            }
        }
        text
    }

    /// A class's or constant's name without its module.
    pub(crate) fn short_name(path: &str) -> &str {
        path.rsplit([':', '>']).next().unwrap_or(path).trim_start_matches('.')
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => out.write_str("None"),
            Self::Bool(flag) => out.write_str(if *flag { "True" } else { "False" }),
            Self::Int(number) => write!(out, "{number}"),
            Self::Float(number) if number.0.is_finite() => write!(out, "{:?}", number.0),
            Self::Float(number) => write!(out, "float(\"{}\")", number.0),
            Self::Str(text) if text.len() > SPELT_OUT && text.bytes().all(|letter| letter == b'a') => {
                write!(out, "\"a\" * {}", text.len())
            }
            // A JSON string is also a Python string.
            Self::Str(text) => write!(out, "{}", serde_json::Value::from(text.as_str())),
            Self::Constant(path) => out.write_str(Self::short_name(path)),
            Self::Seq(SeqKind::List, items) => write!(out, "[{}]", commas(items)),
            Self::Seq(SeqKind::Tuple, items) if items.len() == 1 => write!(out, "({},)", items[0]),
            Self::Seq(SeqKind::Tuple, items) => write!(out, "({})", commas(items)),
            Self::Seq(SeqKind::Set, items) if items.is_empty() => out.write_str("set()"),
            Self::Seq(SeqKind::Set, items) => write!(out, "{{{}}}", commas(items)),
            Self::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| format!("{key}: {value}"));
                write!(out, "{{{}}}", commas(entries))
            }
            Self::Object(class, body) => {
                let name = Self::short_name(class);
                match keywords(class, body) {
                    Some(arguments) => write!(out, "{name}({})", commas(arguments)),
                    None => write!(out, "{name}({body})"),
                }
            }
        }
    }
}

/// An object's fields as keyword arguments. The standard collections take a map instead.
fn keywords(class: &str, body: &Value) -> Option<Vec<String>> {
    let Value::Map(fields) = body else { return None };
    if class.starts_with("collections:") || class == "Map" {
        return None;
    }
    fields.iter().map(|(name, value)| Some(format!("{}={value}", name.as_str()?))).collect()
}

fn commas(parts: impl IntoIterator<Item = impl Display>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}
