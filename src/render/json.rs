//! JSON that is also safe to print.

use serde::Serialize;

/// Indented JSON. Characters that a terminal or a CI runner would act on only occur in strings, and are escaped there.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("reports hold nothing that JSON lacks");
    let mut safe = String::with_capacity(json.len() + 1);
    for letter in json.replace("##[", r"##\u005b").chars() {
        match letter {
            '\u{7f}'..='\u{9f}' => safe.push_str(&format!(r"\u{:04x}", u32::from(letter))),
            _ => safe.push(letter),
        }
    }
    safe + "\n"
}
