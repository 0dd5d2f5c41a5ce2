//! A serde deserializer that builds any Rust type from a [`Value`].

use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::Value;
use super::from_rust::ConversionError;

pub(crate) trait BuildError: Error {
    /// Told of an enum that is given a name which it lacks. One with a catch-all variant would not complain.
    fn meets_enum(_variants: &'static [&'static str]) {}
}

impl BuildError for ConversionError {}

impl Value {
    /// Builds a Rust value through its `Deserialize` implementation.
    pub fn to<T: DeserializeOwned>(&self) -> Result<T, ConversionError> {
        self.build()
    }

    /// As [`Self::to`], with an error of any kind.
    pub(crate) fn build<T: DeserializeOwned, E: BuildError>(&self) -> Result<T, E> {
        T::deserialize(reader(self))
    }
}

struct Reader<'a, E>(&'a Value, PhantomData<E>);

fn reader<E>(value: &Value) -> Reader<'_, E> {
    Reader(value, PhantomData)
}

fn read_entries<E: BuildError>(
    entries: &[(Value, Value)],
) -> MapDeserializer<'_, impl Iterator<Item = (Reader<'_, E>, Reader<'_, E>)>, E> {
    MapDeserializer::new(entries.iter().map(|(key, value)| (reader(key), reader(value))))
}

impl<'de, E: BuildError> Deserializer<'de> for Reader<'de, E> {
    type Error = E;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        match self.0 {
            Value::None => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Int(number) => match (i64::try_from(*number), u64::try_from(*number)) {
                (_, Ok(unsigned)) => visitor.visit_u64(unsigned),
                (Ok(signed), _) => visitor.visit_i64(signed),
                _ => visitor.visit_i128(*number),
            },
            Value::Float(number) => visitor.visit_f64(number.0),
            Value::Str(text) | Value::Constant(text) => visitor.visit_borrowed_str(text),
            Value::Seq(_, items) => SeqDeserializer::new(items.iter().map(reader)).deserialize_any(visitor),
            Value::Map(entries) => read_entries(entries).deserialize_any(visitor),
            Value::Object(..) if self.0.opaque_text().is_some() => Err(E::custom("only its text was kept")),
            Value::Object(_, body) => reader(body).deserialize_any(visitor),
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
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        match self.0 {
            Value::Str(variant) => {
                if !variants.contains(&variant.as_str()) {
                    E::meets_enum(variants);
                }
                visitor.visit_enum(variant.as_str().into_deserializer())
            }
            Value::Map(entries) => visitor.visit_enum(MapAccessDeserializer::new(read_entries(entries))),
            _ => self.deserialize_any(visitor),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl<'de, E: BuildError> IntoDeserializer<'de, E> for Reader<'de, E> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
