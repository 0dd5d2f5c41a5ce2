//! The JSON form of a value, used in reports and by the workers.
//!
//! Plain JSON stands for itself. The rest is an object with one key that starts with `$`.

use std::fmt;

use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smol_str::SmolStr;

use super::{SeqKind, Value};

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let is_plain = |key: &Value| key.as_str().is_some_and(|key| !key.starts_with('$'));
        match self {
            Self::None => out.serialize_unit(),
            Self::Bool(flag) => out.serialize_bool(*flag),
            Self::Int(number) => match (i64::try_from(*number), u64::try_from(*number)) {
                (Ok(signed), _) => out.serialize_i64(signed),
                (_, Ok(unsigned)) => out.serialize_u64(unsigned),
                // A reader of JSON would round it.
                _ => out.collect_map([("$int", number.to_string())]),
            },
            Self::Float(number) if number.0.is_finite() => out.serialize_f64(number.0),
            Self::Float(number) => out.collect_map([("$float", number.0.to_string())]),
            Self::Str(text) => out.serialize_str(text),
            Self::Constant(path) => out.collect_map([("$constant", path)]),
            Self::Seq(SeqKind::List, items) => out.collect_seq(items),
            Self::Seq(SeqKind::Tuple, items) => out.collect_map([("$tuple", items)]),
            Self::Seq(SeqKind::Set, items) => out.collect_map([("$set", items)]),
            Self::Map(entries) if entries.iter().all(|(key, _)| is_plain(key)) => {
                out.collect_map(entries.iter().map(|(key, value)| (key, value)))
            }
            Self::Map(entries) => out.collect_map([("$map", entries)]),
            Self::Object(class, body) => out.collect_map([("$object", (class, body))]),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::None)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(Value::Int(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = input.next_element()? {
            items.push(item);
        }
        Ok(Value::Seq(SeqKind::List, items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = input.next_key::<SmolStr>()? {
            if let Some(value) = read_tagged(&key, &mut input)? {
                return Ok(value);
            }
            entries.push((Value::Str(key), input.next_value()?));
        }
        Ok(Value::Map(entries))
    }
}

/// Reads the value that `key` announces. If it is an ordinary key, nothing is read.
#[inline]
fn read_tagged<'de, A: MapAccess<'de>>(key: &str, input: &mut A) -> Result<Option<Value>, A::Error> {
    let value = match key {
        "$float" => input.next_value::<String>()?.parse::<f64>().map_err(A::Error::custom)?.into(),
        "$int" => Value::Int(input.next_value::<String>()?.parse().map_err(A::Error::custom)?),
        "$constant" => Value::Constant(input.next_value()?),
        "$tuple" => Value::Seq(SeqKind::Tuple, input.next_value()?),
        "$set" => Value::seq(SeqKind::Set, input.next_value()?),
        "$map" => Value::Map(input.next_value()?),
        "$object" => {
            let (class, body) = input.next_value()?;
            Value::Object(class, body)
        }
        _ => return Ok(None),
    };
    Ok(Some(value))
}
