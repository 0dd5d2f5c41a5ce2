//! Draws values of a shape from a handful of strings and numbers.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use super::random::Random;
use crate::model::shape::{Shape, is_identifier};
use crate::model::value::{SeqKind, Value};

const LETTERS: [&str; 12] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];
const OTHER_LETTERS: [&str; 6] = ["u", "v", "w", "x", "y", "z"];
/// Strings that trip truthiness tests, case folding, trimming and splitting.
const ODD_STRINGS: [&str; 5] = ["", "A", " a", "a b", "é"];
const INTS: [i64; 14] = [0, 0, 1, 1, 2, 2, 3, -1, -1, -2, 5, 10, 100, -60];
const FLOATS: [f64; 10] = [0.0, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 2.5, -1.5, 100.0];
/// The numbers that may be a limit on the length of a text.
const TEXT_LIMITS: RangeInclusive<i128> = 4..=10_000;
/// The most parts that one value gets, so that deep types stay small.
const PARTS_PER_ITEM: usize = 24;
/// Required fields are drawn whatever the budget. A list of such items ends after these, or, if it is to have a
/// certain length, once it is this many parts over.
const ITEMS_IN_ANY_CASE: usize = 3;
const MAX_OVERDRAFT: isize = 10_000;

/// How a round's values are spread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spread {
    /// One to four strings serve for everything, so nearly every key collides.
    Crowded,
    /// Each field has its own few strings, so items can be told apart by their content.
    Distinct,
    /// Enough different keys to fill a collection past its cap.
    Wide,
}

/// What stands in for a value of unknown type.
#[derive(Clone, Copy)]
enum Filler {
    Text,
    Number,
    Nested,
}

#[derive(Clone)]
pub(super) struct Palette {
    spread: Spread,
    max_len: usize,
    strings: Vec<SmolStr>,
    ints: Vec<i64>,
    floats: Vec<f64>,
    first_id: i64,
    filler: Filler,
    offers_rare: bool,
    /// Switches union alternatives off for a whole round. Features that undo each other, such as
    /// adding and clearing, hide bugs when they always appear together.
    muted: u64,
}

/// Where in a value the drawing stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    field: &'a str,
    /// How many collections enclose it.
    depth: usize,
    len: Option<usize>,
}

impl Palette {
    /// Odd strings and literals take turns by `round`, so that chance cannot leave one out.
    pub fn new(random: &mut Random, spread: Spread, max_len: usize, literals: &[Value], round: usize) -> Self {
        let width = if spread == Spread::Crowded { random.random_range(1..=4) } else { 3 };
        let mut palette = Self {
            spread,
            max_len,
            strings: LETTERS[..width].iter().map(|&letter| letter.into()).collect(),
            ints: INTS.sample(random, width + 1).copied().collect(),
            floats: FLOATS.sample(random, width + 2).copied().collect(),
            first_id: 1,
            filler: [Filler::Text, Filler::Text, Filler::Number, Filler::Nested][random.random_range(0..4)],
            offers_rare: spread != Spread::Wide && random.random_ratio(1, 3),
            muted: if spread != Spread::Distinct && random.random_ratio(1, 2) {
                random.random::<u64>() & random.random::<u64>()
            } else {
                0
            },
        };
        if spread == Spread::Crowded {
            if round.is_multiple_of(3) {
                palette.strings.extend(
                    [ODD_STRINGS[round / 3 % ODD_STRINGS.len()], pick(random, &ODD_STRINGS)].map(SmolStr::from),
                );
            }
            let count = random.random_range(0..=2);
            let in_turn = literals.get(round / 2 % literals.len().max(1));
            in_turn.into_iter().chain(literals.sample(random, count)).for_each(|literal| palette.add(literal));
        }
        palette
    }

    /// A palette that shares no string or id with this one.
    pub fn apart(&self) -> Self {
        let strings = OTHER_LETTERS.map(SmolStr::from).into();
        Self { strings, first_id: 11, max_len: 2, offers_rare: false, muted: 0, ..self.clone() }
    }

    /// Adds `more` strings and numbers of each kind, for a large round. That has room for rare alternatives
    /// many times over, so it offers them less often.
    pub fn widen(&mut self, random: &mut Random, more: usize) {
        self.offers_rare &= more == 0 || random.random_ratio(1, more as u32);
        for letter in LETTERS.into_iter().skip(4).take(more) {
            let number = random.random_range(-500..1_000);
            self.strings.push(letter.into());
            self.ints.push(number);
            self.floats.push(number as f64 / 8.0);
        }
    }

    /// Adds a text that is just longer than `literal`, in case that is what the number limits.
    pub fn add_long_text(&mut self, literal: Option<&Value>) {
        if let Some(Value::Int(limit)) = literal.filter(|it| matches!(it, Value::Int(it) if TEXT_LIMITS.contains(it))) {
            self.strings.push("a".repeat(*limit as usize + 1).into());
        }
    }

    /// A number brings its neighbours, because it is usually a threshold.
    fn add(&mut self, literal: &Value) {
        match *literal {
            Value::Str(ref text) => self.strings.push(text.clone()),
            Value::Int(number) => {
                let number = i64::try_from(number).unwrap_or(i64::MAX);
                self.ints.extend([number.saturating_sub(1), number, number.saturating_add(1)]);
                self.floats.push(number as f64 + 0.5);
            }
            Value::Float(number) => self.floats.extend([number.0, number.0 * 1.5]),
            _ => {}
        }
    }

    /// A value of `shape`. Its outermost collections get `len` items, if that is given.
    pub fn draw(&self, random: &mut Random, shape: &Shape, len: Option<usize>) -> Value {
        let mut budget = (PARTS_PER_ITEM * len.unwrap_or(self.max_len).max(4)).cast_signed();
        self.value(random, shape, Place { field: "", depth: 0, len }, &mut budget)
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
        let is_map = matches!(value, Value::Map(_));
        let open: Vec<usize> = (0..shapes.len()).filter(|index| !is_map || index % 2 == 1).collect();
        match open.choose(random) {
            Some(&chosen) if shapes[chosen].is_inhabited() && !random.random_ratio(1, 8) => {
                let mut indexes = 0..;
                value.with_children(|child| {
                    if indexes.next() == Some(chosen) {
                        self.vary(random, shapes[chosen], child)
                    } else {
                        child.clone()
                    }
                })
            }
            _ => self.draw(random, shape, None),
        }
    }

    fn value(&self, random: &mut Random, shape: &Shape, place: Place<'_>, budget: &mut isize) -> Value {
        *budget -= 1;
        let inside = Place { depth: place.depth + 1, len: None, ..place };
        match shape {
            Shape::Any => self.filler(random, place),
            Shape::Exactly(value) => value.clone(),
            Shape::Bool => random.random::<bool>().into(),
            Shape::Int(min, max) => {
                let number = self.int(random, place);
                // Mirroring keeps the variety that clamping to an unsigned type would lose.
                if number < *min { number.saturating_neg() } else { number }.max(*min).min(*max).into()
            }
            Shape::Float(min, max) => pick(random, &self.floats).max(*min).min(*max).into(),
            Shape::Str => Value::Str(self.string(random, place)),
            Shape::Seq(kind, item) => {
                let len = if item.is_inhabited() { self.len(random, place, *budget) } else { 0 };
                let overdraft = if place.len.is_some() { MAX_OVERDRAFT } else { 0 };
                let mut items = Vec::with_capacity(len);
                while items.len() < len && (items.len() < ITEMS_IN_ANY_CASE || *budget > -overdraft) {
                    items.push(self.value(random, item, inside, budget));
                }
                let len = items.len();
                if len > 1 && self.spread == Spread::Crowded && random.random_ratio(1, 6) {
                    items[len - 1] = items[0].clone();
                }
                Value::seq(*kind, items)
            }
            Shape::Tuple(parts) => {
                Value::Seq(SeqKind::Tuple, parts.iter().map(|part| self.value(random, part, place, budget)).collect())
            }
            Shape::Map(keys, values) => {
                let len =
                    if keys.is_inhabited() && values.is_inhabited() { self.len(random, place, *budget) } else { 0 };
                let keys: BTreeSet<Value> =
                    (0..len).map(|_| self.value(random, keys, Place { field: "", ..inside }, budget)).collect();
                let inside = Place { field: "value", ..inside };
                let mut entries: Vec<_> =
                    keys.into_iter().map(|key| (key, self.value(random, values, inside, budget))).collect();
                entries.shuffle(random);
                Value::Map(entries)
            }
            Shape::Record(fields) => {
                let mut entries = Vec::with_capacity(fields.len());
                for field in fields {
                    let is_key = self.spread != Spread::Crowded && is_identifier(&field.name);
                    let wanted = is_key || (*budget > 0 && random.random_ratio(2, 3));
                    if field.required || (wanted && self.offers(&field.shape)) {
                        let place = Place { field: &field.name, ..place };
                        entries.push((Value::Str(field.name.clone()), self.value(random, &field.shape, place, budget)));
                    }
                }
                Value::Map(entries)
            }
            Shape::Object(class, body) => {
                Value::Object(class.clone(), Box::new(self.value(random, body, place, budget)))
            }
            Shape::Union(parts) => {
                let chosen = self.alternative(random, parts);
                self.value(random, chosen, place, budget)
            }
            Shape::Guess(inner) | Shape::Rare(inner) => self.value(random, inner, place, budget),
        }
    }

    fn offers(&self, shape: &Shape) -> bool {
        (self.offers_rare || !matches!(shape, Shape::Rare(_))) && shape.is_inhabited()
    }

    fn alternative<'a>(&self, random: &mut Random, parts: &'a [Shape]) -> &'a Shape {
        let weight = |&index: &usize| match &parts[index] {
            part if !self.offers(part) => u32::from(part.is_inhabited()),
            _ if self.muted >> ((index * 7 + parts.len()) % 64) & 1 == 1 => 1,
            Shape::Exactly(Value::None) if self.spread == Spread::Wide => 1,
            Shape::Exactly(Value::None) => 3_000,
            _ => 10_000,
        };
        let indexes: SmallVec<[usize; 16]> = (0..parts.len()).collect();
        indexes.choose_weighted(random, weight).map_or(const { &Shape::NONE }, |&index| &parts[index])
    }

    fn len(&self, random: &mut Random, place: Place<'_>, budget: isize) -> usize {
        let most = if place.depth == 0 { self.max_len } else { self.max_len.min(3) };
        match place.len {
            _ if budget <= 0 => 0,
            Some(len) => len,
            None if random.random_ratio(1, 7) => 0,
            None => random.random_range(1..=most.min(8)),
        }
    }

    fn string(&self, random: &mut Random, place: Place<'_>) -> SmolStr {
        match self.spread {
            Spread::Wide => format_smolstr!("k{}", random.random_range(0..self.max_len * 8)),
            Spread::Distinct if !place.field.is_empty() && !is_identifier(place.field) => {
                format_smolstr!("{}-{}", place.field, pick(random, &self.strings))
            }
            _ => pick(random, &self.strings),
        }
    }

    fn int(&self, random: &mut Random, place: Place<'_>) -> i64 {
        match self.spread {
            Spread::Wide => random.random_range(0..self.max_len as i64 * 8),
            Spread::Distinct if is_identifier(place.field) => {
                self.first_id + random.random_range(0..self.strings.len() as i64)
            }
            _ => pick(random, &self.ints),
        }
    }

    fn filler(&self, random: &mut Random, place: Place<'_>) -> Value {
        let text = |random: &mut Random| Value::Str(self.string(random, place));
        match self.filler {
            Filler::Number => self.int(random, place).into(),
            Filler::Nested if place.depth > 0 && !is_identifier(place.field) => match random.random_range(0..6) {
                0 => Value::None,
                1 | 2 => Value::list([text(random)]),
                _ => Value::Map(vec![(text(random), text(random))]),
            },
            _ => text(random),
        }
    }
}

fn pick<T: Clone>(random: &mut Random, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())].clone()
}
