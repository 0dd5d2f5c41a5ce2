//! Standard output, and the progress bar.

use std::fmt::Display;
use std::io::{BufWriter, ErrorKind, Write};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::arguments::{Context, Format};
use crate::error::{Error, Result};
use crate::report::Report;

pub(super) fn report(context: &Context, report: &Report) -> Result<()> {
    match context.shared.format {
        Format::Text => print(report),
        Format::Json => print_json(report),
    }
}

/// Prints in colour, which is stripped unless a terminal is listening.
pub(super) fn print(text: &dyn Display) -> Result<()> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match write!(out, "{text:#}").and_then(|()| out.flush()) {
        // The reader, such as `head`, has seen all that it wanted.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error(format!("cannot write the output: {error}"))),
        _ => Ok(()),
    }
}

pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value).map_err(|error| Error(error.to_string()))?;
    print(&format_args!("{json}\n"))
}

/// It is only drawn when standard error is a terminal.
pub(super) fn progress(total: usize, what: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} {msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(total as u64).with_style(style).with_message(what.to_string());
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(100));
    }
    bar
}
