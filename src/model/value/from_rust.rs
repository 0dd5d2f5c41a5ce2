//! A serde serializer that turns any Rust value into a [`Value`].

use std::any::type_name;

use serde::ser::{self, Serialize};

use super::{SeqKind, Value};

/// A value did not fit the Rust type that it was converted to or from.
pub type ConversionError = serde::de::value::Error;

type Converted<T = Value> = Result<T, ConversionError>;

/// How much of a Rust value's spelling is kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Notation {
    /// As data, from which the value can be built again.
    Data,
    /// The same, with `None` for each field that serde leaves out.
    EveryField,
    /// Only to be shown: with `Some`, and with the names of variants and wrappers.
    Source,
}

impl Value {
    /// Converts a Rust value through its `Serialize` implementation.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Converted {
        Self::in_notation(value, Notation::Data)
    }

    pub(crate) fn in_notation<T: Serialize + ?Sized>(value: &T, notation: Notation) -> Converted {
        value.serialize(Serializer(notation))
    }
}

#[derive(Clone, Copy)]
struct Serializer(Notation);

impl Serializer {
    fn parts(self, name: &'static str) -> Converted<Parts> {
        Ok(Parts { serializer: self, name, parts: Vec::new() })
    }

    /// A name that only source shows.
    fn wrapper(self, name: &str, body: Value) -> Value {
        if self.0 == Notation::Source { Value::Object(name.into(), Box::new(body)) } else { body }
    }

    fn variant(self, name: &str, body: Value) -> Value {
        if self.0 == Notation::Source { self.wrapper(name, body) } else { Value::record([(name, body)]) }
    }

    /// The one field of a tuple struct or a variant.
    fn only_field<T: Serialize + ?Sized>(self, value: &T) -> Converted {
        let field = value.serialize(self)?;
        Ok(if self.0 == Notation::Source { Value::Seq(SeqKind::Tuple, vec![field]) } else { field })
    }
}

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
        serialize_i128(i128) => Value::Int,
        serialize_f64(f64) => <Value as From<f64>>::from,
        serialize_str(&str) => Value::Str,
    }

    /// By its own digits, so that 0.1 stays 0.1.
    fn serialize_f32(self, number: f32) -> Converted {
        number.to_string().parse::<f64>().map(Value::from).map_err(ser::Error::custom)
    }

    fn serialize_u128(self, number: u128) -> Converted {
        Ok(i128::try_from(number).map_or_else(|_| Value::opaque(&number.to_string(), 0), Value::Int))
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
        Ok(self.wrapper("Some", self.only_field(value)?))
    }

    fn serialize_unit(self) -> Converted {
        Ok(Value::None)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Converted {
        Ok(Value::None)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Converted {
        Ok(if self.0 == Notation::Source { Value::Constant(variant.into()) } else { variant.into() })
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Converted {
        Ok(self.wrapper(name, self.only_field(value)?))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Converted {
        Ok(self.variant(variant, self.only_field(value)?))
    }

    fn serialize_seq(self, _: Option<usize>) -> Converted<Parts> {
        self.parts("")
    }

    fn serialize_tuple(self, _: usize) -> Converted<Parts> {
        self.parts("")
    }

    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Converted<Parts> {
        self.parts(name)
    }

    fn serialize_tuple_variant(self, _: &'static str, _: u32, name: &'static str, _: usize) -> Converted<Parts> {
        self.parts(name)
    }

    fn serialize_map(self, _: Option<usize>) -> Converted<Parts> {
        self.parts("")
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Converted<Parts> {
        self.parts(name)
    }

    fn serialize_struct_variant(self, _: &'static str, _: u32, name: &'static str, _: usize) -> Converted<Parts> {
        self.parts(name)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Converted {
        let items = items.into_iter().map(|item| item.serialize(self)).collect::<Converted<_>>()?;
        Ok(Value::seq(SeqKind::of::<I>(), items))
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(self, entries: I) -> Converted {
        let entries = entries.into_iter().map(|(key, value)| Ok((key.serialize(self)?, value.serialize(self)?)));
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
    fn of<Collection>() -> Self {
        let name = outer_type::<Collection>();
        if name.ends_with("HashSet") || name.ends_with("BTreeSet") { Self::Set } else { Self::List }
    }
}

fn outer_type<T>() -> &'static str {
    type_name::<T>().split('<').next().unwrap_or_default()
}

/// The parts of a compound value. For a map, keys and values alternate.
struct Parts {
    serializer: Serializer,
    name: &'static str,
    parts: Vec<Value>,
}

impl Parts {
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
                self.parts.push(part.serialize(self.serializer)?);
                Ok(())
            }

            $(fn skip_field(&mut self, $key: &'static str) -> Converted<()> {
                if self.serializer.0 == Notation::EveryField {
                    self.parts.extend([$key.into(), Value::None]);
                }
                Ok(())
            })?)+

            fn end(self) -> Converted {
                let finish: fn(Parts) -> Value = $finish;
                Ok(finish(self))
            }
        }
    };
}

compound!(SerializeSeq, serialize_element(), |seq| Value::list(seq.parts));
compound!(SerializeTuple, serialize_element(), Parts::into_tuple);
compound!(SerializeTupleStruct, serialize_field(), |it| it.serializer.wrapper(it.name, it.into_tuple()));
compound!(SerializeTupleVariant, serialize_field(), |it| it.serializer.variant(it.name, it.into_tuple()));
compound!(SerializeMap, serialize_key() serialize_value(), Parts::into_map);
compound!(SerializeStruct, serialize_field(name), |it| Value::Object(it.name.into(), Box::new(it.into_map())));
compound!(SerializeStructVariant, serialize_field(name), |it| it.serializer.variant(it.name, it.into_map()));
