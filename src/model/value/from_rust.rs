//! A serde serializer that turns any Rust value into a [`Value`].

use std::any::type_name;
use std::fmt::Display;

use serde::ser::{self, Serialize};

use super::{SeqKind, Value};

/// A value did not fit the Rust type that it was converted to or from.
pub type ConversionError = serde::de::value::Error;

type Converted<T = Value> = Result<T, ConversionError>;

impl Value {
    /// Converts a Rust value through its `Serialize` implementation.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Converted {
        value.serialize(Serializer)
    }
}

struct Serializer;

macro_rules! scalars {
    ($($method:ident($type:ty) => $convert:expr,)*) => {
        $(fn $method(self, value: $type) -> Converted {
            Ok($convert(value.into()))
        })*
    };
}

impl ser::Serializer for Serializer {
    type Ok = Value;
    type Error = ConversionError;
    type SerializeSeq = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeMap = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    scalars! {
        serialize_bool(bool) => Value::Bool,
        serialize_i8(i8) => Value::Int,
        serialize_i16(i16) => Value::Int,
        serialize_i32(i32) => Value::Int,
        serialize_i64(i64) => Value::Int,
        serialize_u8(u8) => Value::Int,
        serialize_u16(u16) => Value::Int,
        serialize_u32(u32) => Value::Int,
        serialize_u64(u64) => Value::Int,
        serialize_f32(f32) => <Value as From<f64>>::from,
        serialize_f64(f64) => <Value as From<f64>>::from,
        serialize_str(&str) => Value::Str,
    }

    fn serialize_i128(self, number: i128) -> Converted {
        i64::try_from(number).map(Value::from).map_err(too_wide)
    }

    fn serialize_u128(self, number: u128) -> Converted {
        self.serialize_u64(number.try_into().map_err(too_wide)?)
    }

    fn serialize_char(self, letter: char) -> Converted {
        self.serialize_str(&letter.to_string())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Converted {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Converted {
        Ok(Value::None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Converted {
        Value::of(value)
    }

    fn serialize_unit(self) -> Converted {
        Ok(Value::None)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Converted {
        Ok(Value::None)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Converted {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Converted {
        Value::of(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Converted {
        Ok(Value::record([(variant, Value::of(value)?)]))
    }

    fn serialize_seq(self, _: Option<usize>) -> Converted<Parts> {
        Ok(Parts::named(""))
    }

    fn serialize_tuple(self, _: usize) -> Converted<Parts> {
        Ok(Parts::named(""))
    }

    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Converted<Parts> {
        Ok(Parts::named(name))
    }

    fn serialize_tuple_variant(self, _: &'static str, _: u32, name: &'static str, _: usize) -> Converted<Parts> {
        Ok(Parts::named(name))
    }

    fn serialize_map(self, _: Option<usize>) -> Converted<Parts> {
        Ok(Parts::named(""))
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Converted<Parts> {
        Ok(Parts::named(name))
    }

    fn serialize_struct_variant(self, _: &'static str, _: u32, name: &'static str, _: usize) -> Converted<Parts> {
        Ok(Parts::named(name))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Converted {
        let items = items.into_iter().map(|item| Value::of(&item)).collect::<Converted<_>>()?;
        Ok(Value::seq(SeqKind::of::<I>(), items))
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(self, entries: I) -> Converted {
        let entries = entries.into_iter().map(|(key, value)| Ok((Value::of(&key)?, Value::of(&value)?)));
        let mut entries = entries.collect::<Converted<Vec<_>>>()?;
        // A hash map's order changes from run to run, and a witness must not.
        if outer_type::<I>().ends_with("HashMap") {
            entries.sort_unstable();
        }
        Ok(Value::Map(entries))
    }
}

impl SeqKind {
    /// Serde presents a set as a sequence, so only the type's name tells them apart.
    pub(crate) fn of<Collection>() -> Self {
        let name = outer_type::<Collection>();
        if name.ends_with("HashSet") || name.ends_with("BTreeSet") { Self::Set } else { Self::List }
    }
}

fn outer_type<T>() -> &'static str {
    type_name::<T>().split('<').next().unwrap_or_default()
}

fn too_wide(_: impl Display) -> ConversionError {
    ser::Error::custom("integers wider than 64 bits are not supported")
}

/// The parts of a compound value. For a map, keys and values alternate.
struct Parts {
    name: &'static str,
    parts: Vec<Value>,
}

impl Parts {
    fn named(name: &'static str) -> Self {
        Self { name, parts: Vec::new() }
    }

    fn into_tuple(self) -> Value {
        Value::Seq(SeqKind::Tuple, self.parts)
    }

    fn into_map(self) -> Value {
        let mut parts = self.parts.into_iter();
        let mut entries = Vec::with_capacity(parts.len() / 2);
        while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
            entries.push((key, value));
        }
        Value::Map(entries)
    }
}

/// Implements one of serde's traits for compound values: the methods that add a part, and what the parts become.
macro_rules! compound {
    ($trait:ident, $($add:ident($($key:ident)?))+, $finish:expr) => {
        impl ser::$trait for Parts {
            type Ok = Value;
            type Error = ConversionError;

            $(fn $add<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? part: &T) -> Converted<()> {
                $(self.parts.push($key.into());)?
                self.parts.push(Value::of(part)?);
                Ok(())
            })+

            fn end(self) -> Converted {
                let finish: fn(Parts) -> Value = $finish;
                Ok(finish(self))
            }
        }
    };
}

compound!(SerializeSeq, serialize_element(), |seq| Value::list(seq.parts));
compound!(SerializeTuple, serialize_element(), Parts::into_tuple);
compound!(SerializeTupleStruct, serialize_field(), Parts::into_tuple);
compound!(SerializeTupleVariant, serialize_field(), |variant| Value::record([(variant.name, variant.into_tuple())]));
compound!(SerializeMap, serialize_key() serialize_value(), Parts::into_map);
compound!(SerializeStruct, serialize_field(name), |it| Value::Object(it.name.into(), Box::new(it.into_map())));
compound!(SerializeStructVariant, serialize_field(name), |variant| Value::record([(variant.name, variant.into_map())]));
