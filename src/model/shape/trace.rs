//! Learns the shape of a Rust type by watching what its `Deserialize` asks for.
//!
//! One run sees one variant of each enum, so runs repeat until every variant has been seen.

use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer};
use serde::de::{Error as _, VariantAccess, Visitor};

use super::merge::merge;
use super::{Field, Shape};
use crate::model::value::{ConversionError, SeqKind, Value};

/// How many times a type may contain itself.
const RECURSION: usize = 2;
/// Past `RECURSION`, collections and options are left empty. A type that still goes on to here has no end.
const MAX_DEPTH: usize = RECURSION + 2;
/// Ends the search in a type with very many variants.
const MAX_RUNS: usize = 2_000;

type Traced<T> = Result<T, ConversionError>;

impl Shape {
    pub fn of<T: DeserializeOwned>() -> Traced<Shape> {
        let mut pending = vec![Choices::new()];
        let mut merged = Shape::NEVER;
        let mut failure = None;
        for _ in 0..MAX_RUNS {
            let Some(choices) = pending.pop() else { break };
            let run = Run { choices, ..Run::default() };
            let slot = Slot::default();
            match T::deserialize(Tracer { run: &run, slot: &slot, place: String::new(), within: Vec::new() }) {
                Ok(_) => merged = merge(merged, seen(&slot)),
                Err(_) if run.too_deep.get() => {}
                Err(error) => failure = Some(error),
            }
            pending.extend(run.untried.into_inner().into_iter().rev());
        }
        failure.map_or(Ok(merged), Err)
    }
}

/// The variant to take at each place in the type; the first where none is given.
type Choices = BTreeMap<String, usize>;
/// Where a tracer leaves the shape that it saw.
type Slot = Cell<Option<Shape>>;

#[derive(Default)]
struct Run {
    choices: Choices,
    untried: RefCell<Vec<Choices>>,
    too_deep: Cell<bool>,
    /// The innermost type has put its name in the error, so those around it do not.
    has_named_a_type: Cell<bool>,
}

impl Run {
    /// Which of an enum's variants to take at `place`. The others are noted for later runs.
    fn choose_variant(&self, place: &str, variants: usize) -> usize {
        if let Some(&chosen) = self.choices.get(place) {
            return chosen;
        }
        // Only places below the last choice branch again, which keeps the number of runs linear.
        if self.choices.keys().all(|chosen| place.starts_with(chosen)) {
            for other in 1..variants {
                let mut choices = self.choices.clone();
                choices.insert(place.into(), other);
                self.untried.borrow_mut().push(choices);
            }
        }
        0
    }
}

struct Tracer<'a> {
    run: &'a Run,
    slot: &'a Slot,
    place: String,
    /// The named types that enclose this place.
    within: Vec<&'static str>,
}

impl<'a> Tracer<'a> {
    fn part<'b>(&self, step: impl std::fmt::Display, slot: &'b Slot) -> Tracer<'b>
    where
        'a: 'b,
    {
        Tracer { run: self.run, slot, place: format!("{}/{step}", self.place), within: self.within.clone() }
    }

    /// How many times the innermost named type encloses this place.
    fn depth(&self) -> usize {
        self.within.last().map_or(0, |last| self.within.iter().filter(|name| *name == last).count())
    }

    /// How many items a collection or an option here gets: one, or none to end a recursion.
    fn fillings(&self) -> usize {
        usize::from(self.depth() <= RECURSION)
    }

    fn enter<T>(&mut self) -> Traced<()> {
        self.within.push(type_name::<T>());
        if self.depth() > MAX_DEPTH {
            self.run.too_deep.set(true);
            return Err(ConversionError::custom("the type has no end"));
        }
        Ok(())
    }

    fn record<T>(&self, shape: Shape, built: Traced<T>) -> Traced<T> {
        self.slot.set(Some(shape));
        built.map_err(|error| match self.within.last() {
            Some(name) if !self.run.has_named_a_type.get() => {
                self.run.has_named_a_type.set(true);
                ConversionError::custom(format!("in {name}: {error}"))
            }
            _ => error,
        })
    }

    fn parts<'de, V: Visitor<'de>>(&self, count: usize, visitor: V) -> (Vec<Shape>, Traced<V::Value>) {
        let slots: Vec<Slot> = (0..count).map(|_| Slot::default()).collect();
        let parts = slots.iter().enumerate().map(|(index, slot)| self.part(index, slot));
        let built = visitor.visit_seq(SeqDeserializer::new(parts));
        (slots.iter().map(seen).collect(), built)
    }

    fn fields<'de, V: Visitor<'de>>(&self, names: &[&'static str], visitor: V) -> (Shape, Traced<V::Value>) {
        let slots: Vec<Slot> = names.iter().map(|_| Slot::default()).collect();
        let entries = names.iter().zip(&slots).map(|(name, slot)| (*name, self.part(name, slot)));
        let built = MapAccessDeserializer::new(MapDeserializer::new(entries)).deserialize_any(visitor);
        let fields = names.iter().zip(&slots).map(|(name, slot)| Field::new(name, seen(slot), true));
        (Shape::Record(fields.collect()), built)
    }
}

fn seen(slot: &Slot) -> Shape {
    slot.take().unwrap_or(Shape::NEVER)
}

macro_rules! scalars {
    ($($method:ident => $shape:expr, $visit:ident($($sample:expr)?);)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Traced<V::Value> {
            self.record($shape, visitor.$visit($($sample)?))
        })*
    };
}

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = ConversionError;

    // The sample is 1 so that the `NonZero` types accept it.
    scalars! {
        deserialize_bool => Shape::Bool, visit_bool(false);
        deserialize_i8 => Shape::Int(i8::MIN.into(), i8::MAX.into()), visit_i64(1);
        deserialize_i16 => Shape::Int(i16::MIN.into(), i16::MAX.into()), visit_i64(1);
        deserialize_i32 => Shape::Int(i32::MIN.into(), i32::MAX.into()), visit_i64(1);
        deserialize_i64 => Shape::INT, visit_i64(1);
        deserialize_i128 => Shape::INT, visit_i64(1);
        deserialize_u8 => Shape::Int(0, u8::MAX.into()), visit_u64(1);
        deserialize_u16 => Shape::Int(0, u16::MAX.into()), visit_u64(1);
        deserialize_u32 => Shape::Int(0, u32::MAX.into()), visit_u64(1);
        deserialize_u64 => Shape::Int(0, i64::MAX), visit_u64(1);
        deserialize_u128 => Shape::Int(0, i64::MAX), visit_u64(1);
        deserialize_f32 => Shape::FLOAT, visit_f64(0.0);
        deserialize_f64 => Shape::FLOAT, visit_f64(0.0);
        deserialize_char => Shape::Str, visit_char('a');
        deserialize_str => Shape::Str, visit_str("a");
        deserialize_string => Shape::Str, visit_str("a");
        deserialize_bytes => Shape::list(Shape::Int(0, 255)), visit_bytes(&[]);
        deserialize_byte_buf => Shape::list(Shape::Int(0, 255)), visit_bytes(&[]);
        deserialize_unit => Shape::NONE, visit_unit();
        deserialize_ignored_any => Shape::NONE, visit_unit();
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Traced<V::Value> {
        if [type_name::<Value>(), type_name::<serde_json::Value>()].contains(&type_name::<V::Value>()) {
            return self.record(Shape::Any, visitor.visit_unit());
        }
        self.record(Shape::NEVER, Err(ConversionError::custom("a tagged, untagged or flattened type hides its parts")))
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Traced<V::Value> {
        self.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Traced<V::Value> {
        let slot = Slot::default();
        let built = if self.fillings() == 0 { visitor.visit_none() } else { visitor.visit_some(self.part("?", &slot)) };
        let mut alternatives = vec![Shape::NONE];
        match seen(&slot) {
            Shape::Union(variants) => alternatives.extend(variants),
            inner => alternatives.push(inner),
        }
        self.record(Shape::Union(alternatives), built)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Traced<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(mut self, _: &'static str, visitor: V) -> Traced<V::Value> {
        self.enter::<V::Value>()?;
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Traced<V::Value> {
        let (mut items, built) = self.parts(self.fillings(), visitor);
        let item = items.pop().unwrap_or(Shape::NEVER);
        self.record(Shape::Seq(SeqKind::of::<V::Value>(), Box::new(item)), built)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Traced<V::Value> {
        let (parts, built) = self.parts(len, visitor);
        self.record(Shape::Tuple(parts), built)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Traced<V::Value> {
        self.enter::<V::Value>()?;
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Traced<V::Value> {
        let (key, value) = (Slot::default(), Slot::default());
        let entries = (0..self.fillings()).map(|_| (self.part("key", &key), self.part("value", &value)));
        let built = visitor.visit_map(MapDeserializer::new(entries));
        self.record(Shape::Map(Box::new(seen(&key)), Box::new(seen(&value))), built)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Traced<V::Value> {
        self.enter::<V::Value>()?;
        let (body, built) = self.fields(fields, visitor);
        self.record(Shape::Object(name.into(), Box::new(body)), built)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Traced<V::Value> {
        self.enter::<V::Value>()?;
        let index = self.run.choose_variant(&self.place, variants.len());
        let name = *variants.get(index).ok_or_else(|| ConversionError::custom("an enum has no variants"))?;
        let payload = Slot::default();
        let built = visitor.visit_enum(Variant { name, payload: self.part(name, &payload) });
        let shape = match payload.take() {
            Some(payload) => Shape::Record(vec![Field::new(name, payload, true)]),
            None => Shape::Exactly(name.into()),
        };
        self.record(Shape::Union(vec![shape]), built)
    }
}

impl<'de> IntoDeserializer<'de, ConversionError> for Tracer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Variant<'a> {
    name: &'static str,
    payload: Tracer<'a>,
}

impl<'de> EnumAccess<'de> for Variant<'_> {
    type Error = ConversionError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Traced<(S::Value, Self)> {
        Ok((seed.deserialize(StrDeserializer::new(self.name))?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_> {
    type Error = ConversionError;

    fn unit_variant(self) -> Traced<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Traced<S::Value> {
        seed.deserialize(self.payload)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Traced<V::Value> {
        self.payload.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Traced<V::Value> {
        let (shape, built) = self.payload.fields(fields, visitor);
        self.payload.record(shape, built)
    }
}
