//! Numbers and names as they stand in a sentence.

/// A longer list of names is cut short.
const MAX_NAMES: usize = 8;

pub(crate) fn thousands(count: usize) -> String {
    let mut digits = count.to_string();
    for position in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(position, ',');
    }
    digits
}

/// `count`, and `noun` in the right number.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" })
}

/// Names with commas between.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    listed_up_to(MAX_NAMES, names)
}

pub(crate) fn listed_up_to(most: usize, names: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = names.iter().take(most).map(AsRef::as_ref).collect();
    let more = if names.len() > most { format!(" and {} more", names.len() - most) } else { String::new() };
    shown.join(", ") + &more
}
