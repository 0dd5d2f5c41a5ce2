//! The texts of a broad round: of every length and script, and many that are nearly equal.

use rand::RngExt;
use rand::seq::IndexedRandom;
use smol_str::SmolStr;

use super::random::{Random, one_in, pick};
use crate::model::value::Value;

const COUNT: usize = 32;
/// The others are drawn afresh.
const NEAR_EQUAL_ONE_IN: u32 = 3;
/// Room for some letters beside the constant.
const WITH_LITERAL_ONE_IN: u32 = 4;
const MAX_LITERAL_LEN: i128 = 1_000;

/// The letters of a round's texts, and how long they get. Seven, so that each meets each theme of numbers.
pub(super) const STYLES: [(&str, usize); 7] = [
    ("abc", 6),
    ("abcdefghijklmnopqrstuvwxyzeaeao   ", 16),
    ("aAbBcCzZ019 ", 10),
    ("aébßİı中🙂e\u{301}Σς²٣\u{a0} ", 12),
    ("ab1 ,,..;:/-_=|#@\n\r\t'\"\\{}[]()*?%<", 10),
    ("abcdefghijklmnopqrstuvwxyzABCDE0123456789     ,.\né中🙂", 300),
    ("0123456789012.-", 5),
];

/// What trimming, splitting and joining stumble over.
const AFFIXES: [&str; 15] = [" ", " ", "\n", "\n", "\r\n", "\"", "s", "/", ".", ",", ", ", "-", "_", "0", "1"];

pub(super) fn texts(random: &mut Random, (letters, max_len): (&str, usize), literals: &[Value]) -> Vec<SmolStr> {
    let letters: Vec<char> = letters.chars().collect();
    let mut texts: Vec<SmolStr> = Vec::new();
    while texts.len() < COUNT {
        let is_near_equal = !texts.is_empty() && one_in(random, NEAR_EQUAL_ONE_IN);
        let text = if is_near_equal {
            let [one, other] = [(); 2].map(|()| pick(random, &texts));
            near_equal(random, &one, &other, &letters)
        } else {
            fresh(random, &letters, max_len, literals)
        };
        texts.push(text.into());
    }
    texts
}

fn word(random: &mut Random, letters: &[char], len: usize) -> String {
    (0..len).map(|_| pick(random, letters)).collect()
}

fn fresh(random: &mut Random, letters: &[char], max_len: usize, literals: &[Value]) -> String {
    // Half of them are short, also where some are very long.
    let most = if one_in(random, 2) { max_len } else { random.random_range(1..=max_len) };
    let len = random.random_range(0..=most);
    let literal = if one_in(random, WITH_LITERAL_ONE_IN) { literals.choose(random) } else { None };
    match literal {
        Some(Value::Str(literal)) => {
            let [before, after] =
                [(); 2].map(|()| if random.random() { word(random, letters, 2) } else { String::new() });
            format!("{before}{}{after}", literal.repeat(pick(random, &[1, 1, 2])))
        }
        Some(&Value::Int(limit @ 1..=MAX_LITERAL_LEN)) => {
            let len = limit as usize + random.random_range(0..4) - 1;
            word(random, letters, len)
        }
        _ => word(random, letters, len),
    }
}

fn near_equal(random: &mut Random, text: &str, other: &str, letters: &[char]) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    let position = random.random_range(0..=chars.len());
    match random.random_range(0..10) {
        0 => return text.to_uppercase(),
        1 => return text.to_lowercase(),
        2 => return format!("{}{text}", pick(random, &AFFIXES)),
        3 => return format!("{text}{}", pick(random, &AFFIXES)),
        4 => return format!("{text}{}{other}", pick(random, &AFFIXES)),
        5 => chars.truncate(position),
        6 => chars.reverse(),
        7 => chars.insert(position, pick(random, letters)),
        8 => chars.drain(..position).for_each(drop),
        _ => {
            chars.pop();
            chars.push(pick(random, letters));
        }
    }
    chars.into_iter().collect()
}
