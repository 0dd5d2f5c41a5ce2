//! Draws values of a shape from a palette.

use std::collections::BTreeSet;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use super::numbers::{edge_of, float_within, int_within};
use super::palette::{Filler, MODEST, Palette, Reach, Spread};
use super::random::{Random, one_in, pick};
use crate::model::shape::{Field, Format, Shape, is_identifier};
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
const STRAY_KEY_ONE_IN: u32 = 6;

const JSON_DEPTH: usize = 3;
/// What stands in for an unknown type must be exact in every language.
const SAFE_INTS: (i128, i128) = (1 - (1 << 53), (1 << 53) - 1);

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
    /// Values here must be hashable, and should often collide.
    is_key: bool,
}

impl Place<'_> {
    /// The place of the items of a collection that stands here.
    fn inside(self) -> Self {
        Self { depth: self.depth + 1, len: None, ..self }
    }

    /// The first part of a tuple is often its key.
    fn in_tuple(self, index: usize) -> Self {
        Self { is_key: self.is_key || index == 0, ..self }
    }
}

impl Palette {
    /// A value of `shape`. Its outermost collections get `len` items, if that is given.
    pub fn draw(&self, random: &mut Random, shape: &Shape, len: Option<usize>) -> Value {
        let items = len.unwrap_or(self.max_len).max(MIN_BUDGETED_ITEMS);
        let mut drawing = Drawing { palette: self, random, budget: (PARTS_PER_ITEM * items).cast_signed() };
        drawing.value(shape, Place { field: "", depth: 0, len, is_key: false })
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
        let child = value.children().nth(chosen).expect("there is a shape for each child");
        value.with_child(chosen, &self.vary(random, shapes[chosen], child))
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
            Shape::Int(min, max) => Value::Int(self.int_between(*min, *max, place)),
            Shape::Float(min, max) => self.float(shape.is_any_float(), *min, *max).into(),
            Shape::Formatted(format) => self.formatted(*format, place),
            Shape::Str => self.text(place),
            Shape::Seq(kind, item) => {
                Value::seq(*kind, self.items(item, Place { is_key: *kind == SeqKind::Set, ..place }))
            }
            Shape::Tuple(parts) => Value::Seq(
                SeqKind::Tuple,
                parts.iter().enumerate().map(|(index, part)| self.value(part, place.in_tuple(index))).collect(),
            ),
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
            && matches!(self.palette.spread, Spread::Crowded | Spread::Broad)
            && one_in(self.random, REPEATS_AN_ITEM_ONE_IN)
        {
            *last = first.clone();
        }
        items
    }

    fn map(&mut self, keys: &Shape, values: &Shape, place: Place<'_>) -> Value {
        let len = if keys.is_inhabited() && values.is_inhabited() { self.len(place) } else { 0 };
        let key_place = Place { field: "", is_key: true, ..place.inside() };
        let value_place = Place { field: "value", is_key: false, ..place.inside() };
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
                let value = self.value(
                    &field.shape,
                    Place { field: &field.name, is_key: place.is_key || is_identifier(&field.name), ..place },
                );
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
        let most = match (place.depth, self.palette.spread) {
            (0, Spread::Broad) => usize::MAX,
            (0, _) => MAX_OUTER_LEN,
            (1, Spread::Broad) => MAX_OUTER_LEN,
            _ => MAX_INNER_LEN,
        };
        self.random.random_range(1..=self.palette.max_len.min(most))
    }

    fn text(&mut self, place: Place<'_>) -> Value {
        let Palette { spread, max_len, strings, .. } = self.palette;
        let text: SmolStr = match spread {
            Spread::Wide => format_smolstr!("k{}", self.random.random_range(0..max_len * WIDE_KEYS_PER_ITEM)),
            Spread::Distinct if !place.field.is_empty() && !is_identifier(place.field) => {
                format_smolstr!("{}-{}", place.field, pick(self.random, strings))
            }
            _ => self.pick(strings, place),
        };
        Value::Str(text)
    }

    /// A broad palette's keys mostly come from its first few entries.
    fn pick<T: Clone>(&mut self, choices: &[T], place: Place<'_>) -> T {
        let is_crowded = self.palette.spread == Spread::Broad && place.is_key && !one_in(self.random, STRAY_KEY_ONE_IN);
        pick(self.random, if is_crowded { &choices[..self.palette.keys] } else { choices })
    }

    fn formatted(&mut self, format: Format, place: Place<'_>) -> Value {
        let Palette { spread, strings, first_id, .. } = self.palette;
        let position = match spread {
            Spread::Crowded | Spread::Distinct => first_id - 1 + self.random.random_range(0..=strings.len() as i128),
            Spread::Wide | Spread::Broad => self.int(place),
        };
        format.nth(position.unsigned_abs() as u64)
    }

    fn int_between(&mut self, min: i128, max: i128, place: Place<'_>) -> i128 {
        let number = self.int(place);
        if self.palette.spread != Spread::Broad {
            // Mirroring keeps the variety that clamping to an unsigned type would lose.
            return if number < min { number.saturating_neg() } else { number }.max(min).min(max);
        }
        let (min, max) = match self.palette.reach {
            Reach::Full => (min, max.max(min)),
            Reach::Modest => ((-MODEST).max(min).min(max), MODEST.max(min).min(max)),
        };
        let is_edge =
            self.palette.has_edges && !(place.is_key && self.random.random()) && self.random.random_ratio(2, 3);
        if is_edge { edge_of(self.random, min, max) } else { int_within(number, min, max) }
    }

    fn float(&mut self, may_be_any: bool, min: f64, max: f64) -> f64 {
        let number = pick(self.random, &self.palette.floats);
        match (self.palette.spread, self.palette.reach) {
            (Spread::Broad, Reach::Modest) => {
                float_within(number % MODEST as f64, min.max(-MODEST as f64), max.min(MODEST as f64)).max(min).min(max)
            }
            (Spread::Broad, _) if may_be_any && !number.is_finite() => number,
            (Spread::Broad, _) if !may_be_any => float_within(number, min, max),
            _ => number.max(min).min(max),
        }
    }

    fn int(&mut self, place: Place<'_>) -> i128 {
        let Palette { spread, max_len, strings, ints, first_id, .. } = self.palette;
        match spread {
            Spread::Wide => self.random.random_range(0..(max_len * WIDE_KEYS_PER_ITEM) as i64).into(),
            Spread::Distinct if is_identifier(place.field) => {
                first_id + i128::from(self.random.random_range(0..strings.len() as i64))
            }
            _ => self.pick(ints, place),
        }
    }

    fn filler(&mut self, place: Place<'_>) -> Value {
        match self.palette.filler {
            Filler::Number => Value::Int(self.int_between(SAFE_INTS.0, SAFE_INTS.1, place)),
            Filler::Json if !place.is_key => self.json(place, JSON_DEPTH),
            Filler::Nested if place.depth > 0 && !is_identifier(place.field) => self.nested_filler(place),
            _ => self.text(place),
        }
    }

    /// Often a map, whose few keys meet those of other values at each level.
    fn json(&mut self, place: Place<'_>, levels: usize) -> Value {
        self.budget -= 1;
        let may_nest = levels > 0 && self.budget > 0;
        let inside = place.inside();
        match self.random.random_range(if may_nest { 0..20 } else { 11..20 }) {
            0..8 => {
                let keys: BTreeSet<Value> = (0..self.len(place).min(MAX_INNER_LEN))
                    .map(|_| self.text(Place { is_key: true, ..inside }))
                    .collect();
                Value::Map(keys.into_iter().map(|key| (key, self.json(inside, levels - 1))).collect())
            }
            8..11 => Value::list((0..self.len(place).min(MAX_INNER_LEN)).map(|_| self.json(inside, levels - 1))),
            11..13 => Value::None,
            13 => self.random.random::<bool>().into(),
            14 => self.float(false, -MODEST as f64, MODEST as f64).into(),
            15..18 => Value::Int(self.int_between(SAFE_INTS.0, SAFE_INTS.1, place)),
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
