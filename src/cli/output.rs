//! Standard output, and the progress bar.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::arguments::{Context, Shared};
use crate::language::host::uninterrupted;
use crate::model::error::{Error, Result};
use crate::model::report::{Format, to_json};
use crate::model::report::{Report, Status};

/// Delivers the report wherever it was asked for. `name` is the command's, and that of its files.
pub(super) fn report(context: &Context, name: &str, report: &Report) -> Result<Status> {
    let Shared { format, report_dir, .. } = &context.shared;
    if *format == Format::Text { print(report) } else { print_raw(&report.render(*format)) }?;
    if let Some(folder) = report_dir {
        uninterrupted(|| report.write_files(folder, name)).map_err(|error| Error(error.to_string()))?;
    }
    if std::env::var_os("GITHUB_ACTIONS").is_some_and(|it| it == "true") {
        // The runner reads both streams, and standard output may be on its way to a parser.
        if *format != Format::Github {
            written(io::stderr().write_all(report.render(Format::Github).as_bytes()))?;
        }
        if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") {
            let append = |mut file: File| file.write_all(report.render(Format::Markdown).as_bytes());
            File::options()
                .append(true)
                .create(true)
                .open(&path)
                .and_then(append)
                .map_err(|error| Error::io("write", path.as_ref(), &error))?;
        }
    }
    Ok(report.status())
}

/// Prints in colour, which is stripped unless a terminal is listening.
pub(super) fn print(text: &dyn Display) -> Result<()> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    written(write!(out, "{text:#}").and_then(|()| out.flush()))
}

pub(super) fn print_raw(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    written(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    print_raw(&to_json(value))
}

fn written(result: io::Result<()>) -> Result<()> {
    match result {
        // A closed pipe means that the reader, such as `head`, has seen all that it wanted.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error(format!("cannot write the output: {error}"))),
        _ => Ok(()),
    }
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
