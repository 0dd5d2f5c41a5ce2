//! Draws values of a shape from a palette.

use std::collections::BTreeSet;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use super::palette::{Filler, Palette, Spread};
use super::random::{Random, one_in, pick};
use crate::model::shape::{Field, Shape, is_identifier};
use crate::model::value::{SeqKind, Value};

/// A value's budget of parts for each item that it may have, so that deep types stay small.
const PARTS_PER_ITEM: usize = 24;
/// Even a value of one item gets the budget of this many, since that item may be deep.
const MIN_BUDGETED_ITEMS: usize = 4;
/// Required fields are drawn whatever the budget. A list of such items ends after these, or, if it is to have a
/// certain length, once it is this many parts over.
const ITEMS_IN_ANY_CASE: usize = 3;
const MAX_OVERDRAFT: isize = 10_000;

// Collections are short unless a length is asked for, since most faults need only a few items.
const MAX_OUTER_LEN: usize = 8;
const MAX_INNER_LEN: usize = 3;
/// A wide round has this many keys for each item, so that few of them collide.
const WIDE_KEYS_PER_ITEM: usize = 8;

// The odds of the edge cases, which must turn up without crowding out the rest.
const EMPTY_ONE_IN: u32 = 7;
const REPEATS_AN_ITEM_ONE_IN: u32 = 6;
const REDRAWS_WHOLE_ONE_IN: u32 = 8;
const OMITS_A_FIELD_ONE_IN: u32 = 3;

// The weights of a union's alternatives. The last is in effect only chosen when there is nothing else.
const USUAL_WEIGHT: u32 = 10_000;
const NONE_WEIGHT: u32 = 3_000;
const LAST_RESORT_WEIGHT: u32 = 1;
/// Odd, so that each alternative of a union has its own bit of [`Palette::muted`].
const MUTED_BIT_STRIDE: usize = 7;

/// Where in a value the drawing stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    field: &'a str,
    /// How many collections enclose it.
    depth: usize,
    len: Option<usize>,
}

impl Place<'_> {
    /// The place of the items of a collection that stands here.
    fn inside(self) -> Self {
        Self { depth: self.depth + 1, len: None, ..self }
    }
}

impl Palette {
    /// A value of `shape`. Its outermost collections get `len` items, if that is given.
    pub fn draw(&self, random: &mut Random, shape: &Shape, len: Option<usize>) -> Value {
        let items = len.unwrap_or(self.max_len).max(MIN_BUDGETED_ITEMS);
        let mut drawing = Drawing { palette: self, random, budget: (PARTS_PER_ITEM * items).cast_signed() };
        drawing.value(shape, Place { field: "", depth: 0, len })
    }

    /// `value` with about half of the optional fields that it lacks, at any depth.
    pub fn fill(&self, random: &mut Random, shape: &Shape, value: &Value) -> Value {
        let mut shapes = shape.children(value).into_iter();
        let mut filled = value.with_children(|child| self.fill(random, shapes.next().unwrap_or(shape), child));
        if let (Some(Shape::Record(fields)), Value::Map(entries)) = (shape.alternative_for(value), &mut filled) {
            for field in fields.iter().filter(|it| value.get(&it.name).is_none() && it.shape.is_inhabited()) {
                if random.random() {
                    entries.push((Value::Str(field.name.clone()), self.draw(random, &field.shape, None)));
                }
            }
        }
        filled
    }

    /// `value` with one part drawn afresh.
    pub fn vary(&self, random: &mut Random, shape: &Shape, value: &Value) -> Value {
        let shapes = shape.children(value);
        // A map's children are its keys and its values in turn.
        let is_key = |index: usize| matches!(value, Value::Map(_)) && index.is_multiple_of(2);
        let variable: Vec<usize> = (0..shapes.len()).filter(|&index| !is_key(index)).collect();
        let Some(&chosen) = variable.choose(random) else { return self.draw(random, shape, None) };
        if !shapes[chosen].is_inhabited() || one_in(random, REDRAWS_WHOLE_ONE_IN) {
            return self.draw(random, shape, None);
        }
        let mut index = 0;
        value.with_children(|child| {
            let varied = if index == chosen { self.vary(random, shapes[chosen], child) } else { child.clone() };
            index += 1;
            varied
        })
    }

    fn offers(&self, shape: &Shape) -> bool {
        (self.offers_rare || !matches!(shape, Shape::Rare(_))) && shape.is_inhabited()
    }

    fn weight(&self, alternatives: &[Shape], index: usize) -> u32 {
        let alternative = &alternatives[index];
        if !self.offers(alternative) {
            return if alternative.is_inhabited() { LAST_RESORT_WEIGHT } else { 0 };
        }
        let bit = (index * MUTED_BIT_STRIDE + alternatives.len()) % u64::BITS as usize;
        if self.muted & (1 << bit) != 0 {
            return LAST_RESORT_WEIGHT;
        }
        match alternative {
            Shape::Exactly(Value::None) if self.spread == Spread::Wide => LAST_RESORT_WEIGHT,
            Shape::Exactly(Value::None) => NONE_WEIGHT,
            _ => USUAL_WEIGHT,
        }
    }
}

/// The drawing of one value.
struct Drawing<'a> {
    palette: &'a Palette,
    random: &'a mut Random,
    /// How many more parts the value may get. Required ones can take it below zero.
    budget: isize,
}

impl Drawing<'_> {
    fn value(&mut self, shape: &Shape, place: Place<'_>) -> Value {
        self.budget -= 1;
        match shape {
            Shape::Any => self.filler(place),
            Shape::Exactly(value) => value.clone(),
            Shape::Bool => self.random.random::<bool>().into(),
            Shape::Int(min, max) => {
                let number = self.int(place);
                // Mirroring keeps the variety that clamping to an unsigned type would lose.
                let mirrored = if number < *min { number.saturating_neg() } else { number };
                mirrored.max(*min).min(*max).into()
            }
            Shape::Float(min, max) => pick(self.random, &self.palette.floats).max(*min).min(*max).into(),
            Shape::Str => self.text(place),
            Shape::Seq(kind, item) => Value::seq(*kind, self.items(item, place)),
            Shape::Tuple(parts) => {
                Value::Seq(SeqKind::Tuple, parts.iter().map(|part| self.value(part, place)).collect())
            }
            Shape::Map(keys, values) => self.map(keys, values, place),
            Shape::Record(fields) => self.record(fields, place),
            Shape::Object(class, body) => Value::Object(class.clone(), Box::new(self.value(body, place))),
            Shape::Union(parts) => {
                let chosen = self.alternative(parts);
                self.value(chosen, place)
            }
            Shape::Guess(inner) | Shape::Rare(inner) => self.value(inner, place),
        }
    }

    fn items(&mut self, item: &Shape, place: Place<'_>) -> Vec<Value> {
        let wanted = if item.is_inhabited() { self.len(place) } else { 0 };
        let overdraft = if place.len.is_some() { MAX_OVERDRAFT } else { 0 };
        let mut items = Vec::with_capacity(wanted);
        while items.len() < wanted {
            if items.len() >= ITEMS_IN_ANY_CASE && self.budget <= -overdraft {
                break;
            }
            items.push(self.value(item, place.inside()));
        }
        if let [first, .., last] = items.as_mut_slice()
            && self.palette.spread == Spread::Crowded
            && one_in(self.random, REPEATS_AN_ITEM_ONE_IN)
        {
            *last = first.clone();
        }
        items
    }

    fn map(&mut self, keys: &Shape, values: &Shape, place: Place<'_>) -> Value {
        let len = if keys.is_inhabited() && values.is_inhabited() { self.len(place) } else { 0 };
        let key_place = Place { field: "", ..place.inside() };
        let value_place = Place { field: "value", ..place.inside() };
        let keys: BTreeSet<Value> = (0..len).map(|_| self.value(keys, key_place)).collect();
        let mut entries: Vec<_> = keys.into_iter().map(|key| (key, self.value(values, value_place))).collect();
        entries.shuffle(self.random);
        Value::Map(entries)
    }

    fn record(&mut self, fields: &[Field], place: Place<'_>) -> Value {
        let mut entries = Vec::with_capacity(fields.len());
        for field in fields {
            let is_key = self.palette.spread != Spread::Crowded && is_identifier(&field.name);
            let is_wanted = is_key || self.wants_optional_field();
            if field.required || (is_wanted && self.palette.offers(&field.shape)) {
                let value = self.value(&field.shape, Place { field: &field.name, ..place });
                entries.push((Value::Str(field.name.clone()), value));
            }
        }
        Value::Map(entries)
    }

    fn wants_optional_field(&mut self) -> bool {
        self.budget > 0 && self.random.random_ratio(OMITS_A_FIELD_ONE_IN - 1, OMITS_A_FIELD_ONE_IN)
    }

    fn alternative<'s>(&mut self, parts: &'s [Shape]) -> &'s Shape {
        let indexes: SmallVec<[usize; 16]> = (0..parts.len()).collect();
        match indexes.choose_weighted(self.random, |&index| self.palette.weight(parts, index)) {
            Ok(&index) => &parts[index],
            Err(_) => const { &Shape::NONE },
        }
    }

    fn len(&mut self, place: Place<'_>) -> usize {
        if self.budget <= 0 {
            return 0;
        }
        if let Some(len) = place.len {
            return len;
        }
        if one_in(self.random, EMPTY_ONE_IN) {
            return 0;
        }
        let most = if place.depth == 0 { MAX_OUTER_LEN } else { MAX_INNER_LEN };
        self.random.random_range(1..=self.palette.max_len.min(most))
    }

    fn text(&mut self, place: Place<'_>) -> Value {
        let Palette { spread, max_len, strings, .. } = self.palette;
        let text: SmolStr = match spread {
            Spread::Wide => format_smolstr!("k{}", self.random.random_range(0..max_len * WIDE_KEYS_PER_ITEM)),
            Spread::Distinct if !place.field.is_empty() && !is_identifier(place.field) => {
                format_smolstr!("{}-{}", place.field, pick(self.random, strings))
            }
            _ => pick(self.random, strings),
        };
        Value::Str(text)
    }

    fn int(&mut self, place: Place<'_>) -> i64 {
        let Palette { spread, max_len, strings, ints, first_id, .. } = self.palette;
        match spread {
            Spread::Wide => self.random.random_range(0..(max_len * WIDE_KEYS_PER_ITEM) as i64),
            Spread::Distinct if is_identifier(place.field) => {
                first_id + self.random.random_range(0..strings.len() as i64)
            }
            _ => pick(self.random, ints),
        }
    }

    fn filler(&mut self, place: Place<'_>) -> Value {
        match self.palette.filler {
            Filler::Number => self.int(place).into(),
            Filler::Nested if place.depth > 0 && !is_identifier(place.field) => self.nested_filler(place),
            _ => self.text(place),
        }
    }

    /// Mostly a map, since a shallow merge goes wrong on those.
    fn nested_filler(&mut self, place: Place<'_>) -> Value {
        match self.random.random_range(0..6) {
            0 => Value::None,
            1 | 2 => Value::list([self.text(place)]),
            _ => Value::Map(vec![(self.text(place), self.text(place))]),
        }
    }
}
