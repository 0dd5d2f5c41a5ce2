//! Texts that match a regular expression, since drawn ones hardly ever would.

use regex_syntax::hir::{Class, Hir, HirKind};

/// A longer match would be too long to keep as a literal.
const MAX_BYTES: usize = 60;
/// A few alternatives of each choice are enough to get past a test.
const MAX_ALTERNATIVES: usize = 3;
/// Tried in turn for a class of characters.
const PLAIN: [char; 5] = ['a', '1', 'A', ' ', '-'];

/// A short match for each of the first few alternatives. Look-arounds and back-references give none.
pub(super) fn examples(pattern: &str) -> Vec<String> {
    let Ok(parsed) = regex_syntax::parse(pattern) else { return Vec::new() };
    let mut found: Vec<String> = (0..MAX_ALTERNATIVES).filter_map(|choice| example(&parsed, choice)).collect();
    found.dedup();
    found
}

fn example(pattern: &Hir, choice: usize) -> Option<String> {
    let text = match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => String::new(),
        HirKind::Literal(literal) => str::from_utf8(&literal.0).ok()?.into(),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |wanted: &char| class.iter().any(|range| (range.start()..=range.end()).contains(wanted));
            PLAIN.into_iter().find(has).or(class.iter().next().map(|range| range.start()))?.into()
        }
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(it) => example(&it.sub, choice)?.repeat((it.min as usize).clamp(1, MAX_BYTES + 1)),
        HirKind::Capture(group) => example(&group.sub, choice)?,
        HirKind::Concat(parts) => parts.iter().map(|part| example(part, choice)).collect::<Option<_>>()?,
        HirKind::Alternation(options) => example(&options[choice.min(options.len() - 1)], choice)?,
    };
    (text.len() <= MAX_BYTES).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::examples;

    #[test]
    fn each_alternative_gets_a_short_match() {
        assert_eq!(examples(r"^sk-\w+$"), ["sk-a"]);
        assert_eq!(examples(r"\b(bug|task)#\d{3}\/[x-z]?"), ["bug#111/x", "task#111/x"]);
    }

    #[test]
    fn what_is_too_long_or_not_regular_gets_none() {
        assert!([r"((a{1000}){1000}){1000}", r"(?<=a)b", r"(a)\1", "("].iter().all(|it| examples(it).is_empty()));
    }
}
