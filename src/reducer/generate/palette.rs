//! The strings and numbers that one round's values are made of.

use std::ops::{Range, RangeInclusive};

use rand::RngExt;
use rand::seq::IndexedRandom;
use smol_str::SmolStr;

use super::numbers::{Numbers, THEMES, Theme};
use super::random::{Random, one_in, pick};
use super::texts::{STYLES, texts};
use crate::model::value::Value;

const LETTERS: [&str; 12] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];
const OTHER_LETTERS: [&str; 6] = ["u", "v", "w", "x", "y", "z"];
/// Strings that trip truthiness tests, case folding, trimming and splitting.
const ODD_STRINGS: [&str; 5] = ["", "A", " a", "a b", "é"];
const INTS: [i128; 14] = [0, 0, 1, 1, 2, 2, 3, -1, -1, -2, 5, 10, 100, -60];
const FLOATS: [f64; 10] = [0.0, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 2.5, -1.5, 100.0];
const FILLERS: [Filler; 4] = [Filler::Text, Filler::Text, Filler::Number, Filler::Nested];

// How many letters a new palette has. So few that keys collide.
const MAX_CROWDED_LETTERS: usize = 4;
const UNCROWDED_LETTERS: usize = 3;

// How often a palette has each feature. Most rounds stay plain, so that ordinary inputs are well covered.
const OFFERS_RARE_ONE_IN: u32 = 3;
const MUTES_ONE_IN: u32 = 2;
const ODD_STRINGS_EVERY: usize = 3;
const ROUNDS_PER_LITERAL: usize = 2;
const MAX_RANDOM_LITERALS: usize = 2;

/// Past every id that a palette which starts at 1 draws.
const FIRST_ID_APART: i128 = 21;
/// Bystanders only have to be there, so they stay small.
const MAX_LEN_APART: usize = 2;
/// What widening adds: numbers of both signs that seldom repeat.
const WIDENING_INTS: Range<i128> = -500..1_000;
/// A power of two, so that the fractions are exact.
const WIDENING_DENOMINATOR: f64 = 8.0;
/// The numbers that may be a limit on the length of a text.
const TEXT_LIMITS: RangeInclusive<i128> = 4..=10_000;

/// Larger numbers could make a reducer's work grow beyond what a check can afford.
pub(crate) const MODEST: i128 = 1_024;
// What broad rounds take in turn. The lengths have no common factor with the themes and styles.
const BROAD_LENGTHS: [usize; 5] = [2, 3, 6, 4, 12];
const BROAD_KEYS: [usize; 9] = [2, 3, 5, 2, 3, 10, 2, 4, 6];
const BROAD_FILLERS: [Filler; 6] =
    [Filler::Json, Filler::Text, Filler::Json, Filler::Json, Filler::Number, Filler::Json];

/// How a round's values are spread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spread {
    /// One to four strings serve for everything, so nearly every key collides.
    Crowded,
    /// Each field has its own few strings, so items can be told apart by their content.
    Distinct,
    /// Enough different keys to fill a collection past its cap.
    Wide,
    /// Dozens of numbers and texts on one theme, of which only the keys often collide.
    Broad,
}

/// How large numbers may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Reach {
    #[default]
    Full,
    /// Up to [`MODEST`].
    Modest,
}

/// What stands in for a value of unknown type.
#[derive(Clone, Copy)]
pub(super) enum Filler {
    Text,
    Number,
    Nested,
    Json,
}

#[derive(Clone)]
pub(super) struct Palette {
    pub spread: Spread,
    pub max_len: usize,
    pub strings: Vec<SmolStr>,
    pub ints: Vec<i128>,
    pub floats: Vec<f64>,
    pub first_id: i128,
    pub filler: Filler,
    pub offers_rare: bool,
    /// Switches union alternatives off for a whole round. Features that undo each other, such as
    /// adding and clearing, hide bugs when they always appear together.
    pub muted: u64,
    /// How many of a broad palette's first texts and numbers serve as keys.
    pub keys: usize,
    /// Whether the ends of each integer type are drawn too.
    pub has_edges: bool,
    pub reach: Reach,
}

impl Palette {
    /// Odd strings and literals take turns by `round`, so that chance cannot leave one out.
    pub fn new(random: &mut Random, spread: Spread, max_len: usize, literals: &[Value], round: usize) -> Self {
        let is_crowded = spread == Spread::Crowded;
        let letters = if is_crowded { random.random_range(1..=MAX_CROWDED_LETTERS) } else { UNCROWDED_LETTERS };
        let mut palette = Self {
            spread,
            max_len,
            strings: LETTERS[..letters].iter().map(|&letter| letter.into()).collect(),
            ints: INTS.sample(random, letters + 1).copied().collect(),
            floats: FLOATS.sample(random, letters + 2).copied().collect(),
            first_id: 1,
            filler: pick(random, &FILLERS),
            offers_rare: spread != Spread::Wide && one_in(random, OFFERS_RARE_ONE_IN),
            muted: 0,
            keys: 0,
            has_edges: false,
            reach: Reach::Full,
        };
        if spread != Spread::Distinct && one_in(random, MUTES_ONE_IN) {
            // About a quarter of the bits.
            palette.muted = random.random::<u64>() & random.random::<u64>();
        }
        if is_crowded {
            palette.add_odd_strings(random, round);
            palette.add_literals(random, literals, round);
        }
        palette
    }

    /// Themes take turns, so that chance cannot leave one out.
    pub fn broad(random: &mut Random, literals: &[Value], turn: usize, reach: Reach) -> Self {
        fn in_turn<T: Copy>(choices: &[T], turn: usize) -> T {
            choices[turn % choices.len()]
        }
        let theme = in_turn(&THEMES, turn);
        let mut numbers = Numbers::new(random, theme, literals);
        Self {
            ints: numbers.ints(),
            floats: numbers.floats(),
            strings: texts(random, in_turn(&STYLES, turn), literals),
            filler: in_turn(&BROAD_FILLERS, turn),
            keys: in_turn(&BROAD_KEYS, turn),
            has_edges: theme == Theme::Edges,
            reach,
            ..Self::new(random, Spread::Broad, in_turn(&BROAD_LENGTHS, turn), &[], turn)
        }
    }

    /// Every number is about `size`, and every alternative is on offer.
    pub fn of_magnitude(random: &mut Random, size: i128) -> Self {
        let ints = vec![size, size + 1, size + size / 2, size * 2, -size];
        Self {
            floats: ints.iter().map(|&int| int as f64).collect(),
            ints,
            filler: Filler::Number,
            offers_rare: true,
            muted: 0,
            ..Self::new(random, Spread::Crowded, 2, &[], 1)
        }
    }

    /// A palette that shares no string or id with this one.
    pub fn apart(&self) -> Self {
        Self {
            strings: OTHER_LETTERS.map(SmolStr::from).into(),
            first_id: FIRST_ID_APART,
            max_len: MAX_LEN_APART,
            offers_rare: false,
            muted: 0,
            ..self.clone()
        }
    }

    /// Adds `more` strings and numbers of each kind, for a large round. That has room for rare alternatives
    /// many times over, so it offers them less often.
    pub fn widen(&mut self, random: &mut Random, more: usize) {
        if more == 0 {
            return;
        }
        self.offers_rare &= one_in(random, more as u32);
        for letter in LETTERS.into_iter().skip(MAX_CROWDED_LETTERS).take(more) {
            let number = random.random_range(WIDENING_INTS);
            self.strings.push(letter.into());
            self.ints.push(number);
            self.floats.push(number as f64 / WIDENING_DENOMINATOR);
        }
    }

    /// Adds a text that is just longer than `literal`, in case that is what the number limits.
    pub fn add_long_text(&mut self, literal: Option<&Value>) {
        if let Some(Value::Int(limit)) = literal
            && TEXT_LIMITS.contains(limit)
        {
            self.strings.push("a".repeat(*limit as usize + 1).into());
        }
    }

    fn add_odd_strings(&mut self, random: &mut Random, round: usize) {
        if round.is_multiple_of(ODD_STRINGS_EVERY) {
            let turn = round / ODD_STRINGS_EVERY;
            self.strings.push(ODD_STRINGS[turn % ODD_STRINGS.len()].into());
            self.strings.push(pick(random, &ODD_STRINGS).into());
        }
    }

    fn add_literals(&mut self, random: &mut Random, literals: &[Value], round: usize) {
        if !literals.is_empty() {
            let turn = round / ROUNDS_PER_LITERAL;
            self.add_literal(&literals[turn % literals.len()]);
        }
        let count = random.random_range(0..=MAX_RANDOM_LITERALS);
        for literal in literals.sample(random, count) {
            self.add_literal(literal);
        }
    }

    /// A number brings its neighbours, because it is usually a threshold.
    fn add_literal(&mut self, literal: &Value) {
        match *literal {
            Value::Str(ref text) => self.strings.push(text.clone()),
            Value::Int(number) => {
                self.ints.extend([number.saturating_sub(1), number, number.saturating_add(1)]);
                self.floats.extend([number as f64, number as f64 + 0.5]);
            }
            Value::Float(number) => self.floats.extend([number.0, number.0 * 1.5]),
            _ => {}
        }
    }
}
