//! Colour, wrapping and escaping for a terminal.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const RED: Style = AnsiColor::Red.on_default().bold();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

const WIDTH: usize = 100;

/// Shows control and direction-changing characters as escapes, so that users' text stays text.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(is_unsafe) && !text.contains("##[") {
        return text.into();
    }
    let escaped = |letter: char| if is_unsafe(letter) { letter.escape_default().to_string() } else { letter.into() };
    // This is the older form of a CI runner's commands, which it obeys anywhere in a line.
    text.chars().map(escaped).collect::<String>().replace("##[", r"##\[").into()
}

/// As [`printable`], but line breaks are kept.
pub(crate) fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Writes lines. All text passes through [`printable`] on its way out.
pub(crate) struct Pen<'a, 'f> {
    out: &'a mut Formatter<'f>,
}

impl<'a, 'f> Pen<'a, 'f> {
    /// Colour is on under the alternate flag, as in `{:#}`.
    pub fn new(out: &'a mut Formatter<'f>) -> Self {
        Self { out }
    }

    pub fn line(&mut self, indent: usize, spans: &[(Style, &dyn Display)]) -> fmt::Result {
        write!(self.out, "{:indent$}", "")?;
        for (position, (style, text)) in spans.iter().enumerate() {
            let (style, text) = (if self.out.alternate() { *style } else { PLAIN }, text.to_string());
            // A CI runner takes a line that starts with `::` for a command.
            let guard = if position == 0 && text.trim_start().starts_with("::") { "\\" } else { "" };
            write!(self.out, "{style}{guard}{}{style:#}", printable(&text))?;
        }
        writeln!(self.out)
    }

    pub fn blank(&mut self) -> fmt::Result {
        writeln!(self.out)
    }

    pub fn paragraph(&mut self, indent: usize, style: Style, text: &str) -> fmt::Result {
        let options = textwrap::Options::new(WIDTH - indent).break_words(false);
        let lines = textwrap::wrap(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation));
        lines.iter().try_for_each(|line| self.line(indent, &[(style, line)]))
    }

    /// Labels and values in two columns.
    pub fn table(&mut self, indent: usize, rows: &[(String, String)]) -> fmt::Result {
        let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
        rows.iter()
            .try_for_each(|(label, text)| self.line(indent, &[(CYAN, &format!("{label:width$}  ")), (PLAIN, text)]))
    }
}
