//! A serde deserializer that builds any Rust type from a [`Value`].

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::Value;
use super::from_rust::ConversionError;

impl Value {
    /// Builds a Rust value through its `Deserialize` implementation.
    pub fn to<T: DeserializeOwned>(&self) -> Result<T, ConversionError> {
        T::deserialize(Reader(self))
    }
}

struct Reader<'a>(&'a Value);

fn read_entries(
    entries: &[(Value, Value)],
) -> MapDeserializer<'_, impl Iterator<Item = (Reader<'_>, Reader<'_>)>, ConversionError> {
    MapDeserializer::new(entries.iter().map(|(key, value)| (Reader(key), Reader(value))))
}

impl<'de> Deserializer<'de> for Reader<'de> {
    type Error = ConversionError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self.0 {
            Value::None => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Int(number) => match (i64::try_from(*number), u64::try_from(*number)) {
                (Ok(signed), _) => visitor.visit_i64(signed),
                (_, Ok(unsigned)) => visitor.visit_u64(unsigned),
                _ => visitor.visit_i128(*number),
            },
            Value::Float(number) => visitor.visit_f64(number.0),
            Value::Str(text) | Value::Constant(text) => visitor.visit_borrowed_str(text),
            Value::Seq(_, items) => SeqDeserializer::new(items.iter().map(Reader)).deserialize_any(visitor),
            Value::Map(entries) => read_entries(entries).deserialize_any(visitor),
            Value::Object(_, body) => Reader(body).deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self.0 {
            Value::None => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Self::Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        match self.0 {
            Value::Str(variant) => visitor.visit_enum(variant.as_str().into_deserializer()),
            Value::Map(entries) => visitor.visit_enum(MapAccessDeserializer::new(read_entries(entries))),
            _ => self.deserialize_any(visitor),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, ConversionError> for Reader<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
