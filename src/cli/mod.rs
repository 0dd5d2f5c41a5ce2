//! The command line. A crate with its own reducers can run it from its own `main`:
//!
//! ```no_run
//! use reducer_lab::{Reducer, Registry};
//!
//! fn main() -> std::process::ExitCode {
//!     reducer_lab::cli::main(Registry::new().with(Reducer::new("peak", u32::max)))
//! }
//! ```

mod against;
mod arguments;
mod check;
mod explain;
mod fuzz;
mod graph_file;
mod list;
mod output;
mod replay;
mod targets;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::model::error::{Error, Result};
use crate::model::report::Format;
use crate::model::report::Status;
use crate::project::Workspace;
use crate::reducer::native::registry::Registry;
use crate::render::style::{RED, printable};
use arguments::{Arguments, Command, Context};

const COULD_NOT_RUN: u8 = 2;
const INTERRUPTED: i32 = 130;
/// Parsing and slicing recurse as deep as the source is nested.
const STACK_BYTES: usize = 64 << 20;
/// Each job may hold two interpreters, so more of them cost more memory than they save time.
const MAX_DEFAULT_JOBS: usize = 8;

/// Runs the command line. `own` reducers are checked by default, and come before built-ins of the same name.
pub fn main(own: Registry) -> ExitCode {
    match run(Arguments::parse(), own) {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            anstream::eprintln!("{RED}error{RED:#}: {}", printable(&error.0));
            ExitCode::from(COULD_NOT_RUN)
        }
    }
}

fn run(Arguments { command, shared }: Arguments, own: Registry) -> Result<Status> {
    // A host program may have a handler of its own. Workers then still end with this process.
    let _ = ctrlc::set_handler(|| crate::language::host::stop_all(INTERRUPTED));
    let cores = || std::thread::available_parallelism().map_or(1, usize::from).min(MAX_DEFAULT_JOBS);
    let threads = rayon::ThreadPoolBuilder::new().num_threads(shared.jobs.map_or_else(cores, usize::from));
    let threads =
        threads.stack_size(STACK_BYTES).build().map_err(|error| Error(format!("cannot start threads: {error}")))?;
    let makes_a_report = matches!(command, Command::Check(_) | Command::Fuzz(_));
    if !makes_a_report && (shared.report_dir.is_some() || !matches!(shared.format, Format::Text | Format::Json)) {
        return Err(Error("only `check` and `fuzz` write reports; the other commands print text or JSON".into()));
    }
    let context =
        Context { shared, own, builtin: crate::reducer::native::builtin::registry(), workspace: Workspace::here()? };
    threads.install(|| match command {
        Command::Check(arguments) => check::run(&context, &arguments),
        Command::Fuzz(arguments) => fuzz::run(&context, &arguments),
        Command::List { paths } => list::run(&context, &paths),
        Command::Explain { name } => explain::run(name.as_deref()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "reducer-lab", &mut script);
            output::print_raw(&String::from_utf8_lossy(&script)).map(|()| Status::Clean)
        }
        Command::Replay { report } => replay::run(&context, &report),
    })
}
