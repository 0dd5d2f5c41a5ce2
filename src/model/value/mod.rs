//! One dynamic value for every language: what is generated, shrunk and shown in a witness.

mod compare;
mod display;
mod from_rust;
mod json;
mod to_rust;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use smol_str::SmolStr;

pub(crate) use compare::{Likeness, Tolerance};
pub use from_rust::ConversionError;
pub(crate) use from_rust::Notation;
pub(crate) use to_rust::BuildError;

/// A state or an update, in any language.
///
/// `==` is strict: `1` is not `True`, and a map's key order counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// Python's `None`, Rust's `None` or `()`.
    #[default]
    None,
    /// A boolean.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A floating-point number.
    Float(Float),
    /// Text.
    Str(SmolStr),
    /// An enum member or a sentinel, by its path: `module:Colour.RED`.
    Constant(SmolStr),
    /// A list, a tuple or a set. The items of a set are sorted.
    Seq(SeqKind, Vec<Value>),
    /// A map, in its own order.
    Map(Vec<(Value, Value)>),
    /// A class, and what it is built from: usually a map of its fields.
    Object(SmolStr, Box<Value>),
}

/// The kinds of [`Value::Seq`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SeqKind {
    /// Ordered.
    List,
    /// Ordered and immutable.
    Tuple,
    /// Unordered, without repeats.
    Set,
}

/// An `f64` with a total order, in which NaN equals NaN.
#[derive(Clone, Copy, Debug)]
pub struct Float(pub f64);

impl Value {
    /// JavaScript's other nothing.
    pub(crate) const UNDEFINED: Value = Value::Constant(SmolStr::new_inline("undefined"));

    /// A generator or the like, which is empty once it has been read.
    pub(crate) const ITERATOR: Value = Value::Constant(SmolStr::new_inline("an iterator"));
    /// The class of a Rust value that serde cannot carry. Its body is its text, and a number that tells it from
    /// others with that text.
    const OPAQUE: &str = "rust:opaque";

    pub(crate) fn opaque(text: &str, number: usize) -> Self {
        let body = Self::Seq(SeqKind::Tuple, vec![text.into(), Self::Int(number as i128)]);
        Self::Object(Self::OPAQUE.into(), Box::new(body))
    }

    pub(crate) fn opaque_text(&self) -> Option<&str> {
        match self {
            Self::Object(class, body) if class == Self::OPAQUE => body.items()?.first()?.as_str(),
            _ => None,
        }
    }

    /// The size of a number, whatever its sign.
    pub(crate) fn magnitude(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(number.unsigned_abs() as f64),
            Self::Float(number) => Some(number.0.abs()),
            _ => None,
        }
    }

    pub(crate) fn is_nothing(&self) -> bool {
        *self == Value::None || *self == Value::UNDEFINED
    }

    pub(crate) fn is_no_state(&self) -> bool {
        self.is_nothing() || *self == Value::ITERATOR
    }

    /// A list of `items`.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::Seq(SeqKind::List, items.into_iter().collect())
    }

    /// A map with text keys.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Map(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    pub(crate) fn seq(kind: SeqKind, mut items: Vec<Value>) -> Self {
        if kind == SeqKind::Set {
            items.sort_unstable();
            items.dedup();
        }
        Self::Seq(kind, items)
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }

    /// The entries of a map, or the fields of an object.
    pub fn entries(&self) -> Option<&[(Value, Value)]> {
        match self {
            Self::Map(entries) => Some(entries),
            Self::Object(_, body) => body.entries(),
            _ => None,
        }
    }

    /// The items of a list, tuple or set.
    pub fn items(&self) -> Option<&[Value]> {
        match self {
            Self::Seq(_, items) => Some(items),
            Self::Object(class, body) if class != Self::OPAQUE => body.items(),
            _ => None,
        }
    }

    /// The items of a list, and of nothing else.
    pub(crate) fn as_list(&self) -> Option<&[Value]> {
        match self {
            Self::Seq(SeqKind::List, items) => Some(items),
            _ => None,
        }
    }

    /// The entry or field called `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let entry = self.entries()?.iter().find(|(key, _)| key.as_str() == Some(name));
        entry.map(|(_, value)| value)
    }

    /// The direct parts. A map gives each key and then its value.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Value> {
        let (items, entries): (&[Value], &[(Value, Value)]) = match self {
            Self::Seq(_, items) => (items, &[]),
            Self::Map(entries) => (&[], entries),
            Self::Object(_, body) => (std::slice::from_ref(body), &[]),
            _ => (&[], &[]),
        };
        items.iter().chain(entries.iter().flat_map(|(key, value)| [key, value]))
    }

    /// Calls `visit` on this value and on every part of it, outermost first.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Value)) {
        visit(self);
        self.children().for_each(|child| child.walk(visit));
    }

    /// Whether this value or any part of it passes `test`.
    pub(crate) fn any(&self, test: &impl Fn(&Value) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// A copy in which `rewrite` has had its say on every part, innermost first.
    pub(crate) fn rewritten(&self, rewrite: &mut impl FnMut(Value) -> Value) -> Value {
        let rebuilt = self.with_children(|child| child.rewritten(rewrite));
        rewrite(rebuilt)
    }

    /// A copy with each direct part replaced, in the order of [`Self::children`].
    pub(crate) fn with_children(&self, mut replace: impl FnMut(&Value) -> Value) -> Value {
        match self {
            Self::Seq(kind, items) => Self::seq(*kind, items.iter().map(replace).collect()),
            Self::Map(entries) => {
                Self::Map(entries.iter().map(|(key, value)| (replace(key), replace(value))).collect())
            }
            Self::Object(class, body) => Self::Object(class.clone(), Box::new(replace(body))),
            leaf => leaf.clone(),
        }
    }

    /// A copy with the direct part at `index` replaced.
    pub(crate) fn with_child(&self, index: usize, child: &Value) -> Value {
        let mut position = 0;
        self.with_children(|old| {
            position += 1;
            if position == index + 1 { child } else { old }.clone()
        })
    }

    /// The number of parts, this one included.
    pub(crate) fn size(&self) -> usize {
        1 + self.children().map(Value::size).sum::<usize>()
    }

    /// Whether this is `None`, zero, or an empty string or collection.
    pub(crate) fn is_blank(&self) -> bool {
        match self {
            Self::None | Self::Bool(false) | Self::Int(0) => true,
            Self::Float(number) => number.0 == 0.0,
            Self::Str(text) => text.is_empty(),
            Self::Seq(_, items) => items.is_empty(),
            Self::Map(entries) => entries.is_empty(),
            Self::Object(_, body) => body.is_blank(),
            _ => self.is_nothing(),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number.into())
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Float(Float(if number.is_nan() { f64::NAN } else { number }))
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl Ord for Float {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Float {}

impl Hash for Float {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}
