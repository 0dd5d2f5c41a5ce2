//! Standard output, the report's files, and the progress bar.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::arguments::Shared;
use crate::command::Progress;
use crate::language::host::uninterrupted;
use crate::model::error::{Error, Result};
use crate::model::report::Report;
use crate::model::status::Status;
use crate::render::Format;
use crate::render::answers::Answer;

const REDRAW: Duration = Duration::from_millis(100);

/// Delivers the report wherever it was asked for. `name` is the command's, and that of its files.
pub(super) fn report(Shared { format, report_dir, .. }: &Shared, name: &str, report: &Report) -> Result<Status> {
    if *format == Format::Text { print(report) } else { print_raw(&report.render(*format)) }?;
    if let Some(folder) = report_dir {
        uninterrupted(|| report.write_files(folder, name)).map_err(|error| Error(error.to_string()))?;
    }
    if std::env::var_os("GITHUB_ACTIONS").is_some_and(|it| it == "true") {
        tell_github(report, *format)?;
    }
    Ok(report.status())
}

fn tell_github(report: &Report, printed: Format) -> Result<()> {
    // The runner reads both streams, and standard output may be on its way to a parser.
    if printed != Format::Github {
        written(io::stderr().write_all(report.render(Format::Github).as_bytes()))?;
    }
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let file = File::options().append(true).create(true).open(&path);
    let appended = file.and_then(|mut file| file.write_all(report.render(Format::Markdown).as_bytes()));
    appended.map_err(|error| Error::io("write", path.as_ref(), &error))
}

pub(super) fn answer(shared: &Shared, answer: &dyn Answer) -> Result<()> {
    if shared.format == Format::Json { print_raw(&answer.json()) } else { print(answer) }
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

fn written(result: io::Result<()>) -> Result<()> {
    match result {
        // A closed pipe means that the reader, such as `head`, has seen all that it wanted.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error(format!("cannot write the output: {error}"))),
        _ => Ok(()),
    }
}

/// It is drawn from the first `start` until it is dropped, and only when standard error is a terminal.
pub(super) struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} {msg}").expect("the template is fixed");
        Self(ProgressBar::hidden().with_style(style))
    }
}

impl Progress for Bar {
    fn start(&self, total: usize, what: &str) {
        self.0.set_position(0);
        self.0.set_length(total as u64);
        self.0.set_message(what.to_string());
        if self.0.is_hidden() {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
        if !self.0.is_hidden() {
            self.0.enable_steady_tick(REDRAW);
        }
    }

    fn advance(&self) {
        self.0.inc(1);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
