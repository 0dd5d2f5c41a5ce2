//! GitHub Actions annotations.

use super::style::{printable, printable_lines};
use crate::model::report::Report;
use crate::model::span::Location;

/// The runner shows ten of each level for a step, and cuts a message at 4,096 characters.
const MAX_PER_LEVEL: usize = 10;
const MAX_MESSAGE_CHARS: usize = 4_000;

pub(super) fn render(report: &Report) -> String {
    let problems = report.notices();
    let mut out = String::new();
    for level in ["error", "warning"] {
        let of_level = problems.iter().filter(|it| it.is_error() == (level == "error"));
        for problem in of_level.take(MAX_PER_LEVEL) {
            let place = problem.location.map(|Location { file, line }| format!("file={},line={line},", property(file)));
            let message: String = printable_lines(&problem.text).chars().take(MAX_MESSAGE_CHARS).collect();
            let (place, title) = (place.unwrap_or_default(), property(&problem.title));
            out += &format!("::{level} {place}title={title}::{}\n", data(&message));
        }
    }
    out + &format!("::notice title=reducer-lab::{}\n", data(&report.summary()))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable(text)).replace(':', "%3A").replace(',', "%2C")
}
