//! Pieces of the HTML page that its sections share.

use maud::{Markup, html};

use super::style::printable;

/// Text in which backticks mark code.
pub(super) fn prose(text: &str) -> Markup {
    html! { @for (index, part) in printable(text).split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// `text`, with the stretch in which it differs from `other` marked.
pub(super) fn marked(text: &str, other: &str) -> Markup {
    let shared = |a: &mut dyn Iterator<Item = char>, b: &mut dyn Iterator<Item = char>| {
        a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum::<usize>()
    };
    let start = shared(&mut text.chars(), &mut other.chars());
    let end = text.len() - shared(&mut text[start..].chars().rev(), &mut other[start..].chars().rev());
    html! { (printable(&text[..start])) @if start < end { mark { (printable(&text[start..end])) } } (printable(&text[end..])) }
}
