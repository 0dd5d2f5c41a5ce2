//! "Did you mean …?"

/// A question that offers the known name closest to `name`, or nothing if none is close.
pub(crate) fn suggestion(name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    let scored = known.into_iter().map(|it| (strsim::jaro_winkler(name, it.as_ref()), it));
    let closest = scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0));
    closest.map(|(_, it)| format!(" Did you mean `{}`?", it.as_ref())).unwrap_or_default()
}

/// Whether `name` may be a mistyped `other`, and does not just share a word with it.
pub(crate) fn is_a_slip(name: &str, other: &str) -> bool {
    strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase()) <= 2
}
