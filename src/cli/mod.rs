//! The command line. A crate with its own reducers can run it from its own `main`:
//!
//! ```no_run
//! use reducer_lab::{Reducer, Registry};
//!
//! fn main() -> std::process::ExitCode {
//!     reducer_lab::cli::main(Registry::new().with(Reducer::new("peak", u32::max)))
//! }
//! ```

mod arguments;
mod output;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::command::{self, Context};
use crate::graph::options::Options;
use crate::model::answers::Replay;
use crate::model::error::{Error, Result};
use crate::model::report::Report;
use crate::model::status::Status;
use crate::project::Workspace;
use crate::reducer::native::{Registry, builtin};
use crate::render::Format;
use crate::render::answers::Replays;
use crate::render::explain::Topic;
use crate::render::style::{RED, printable};
use arguments::{Arguments, Check, Command, Fuzz, Shared};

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
    threads.install(|| dispatch(command, &shared, own))
}

fn dispatch(command: Command, shared: &Shared, own: Registry) -> Result<Status> {
    match command {
        Command::Check(arguments) => {
            let report = in_context(shared, own, |context| command::check::run(&context, &check_request(&arguments)))?;
            output::report(shared, "check", &Report { strict: arguments.strict, ..report })
        }
        Command::Fuzz(arguments) => {
            let request = fuzz_request(&arguments, shared.seed);
            let report = in_context(shared, own, |context| command::fuzz::run(&context, &request))?;
            output::report(shared, "fuzz", &Report { strict: arguments.strict, ..report })
        }
        Command::List { paths } => {
            let listing = in_context(shared, own, |context| command::list::run(&context, &paths))?;
            output::answer(shared, &listing).map(|()| Status::Clean)
        }
        Command::Replay { report } => {
            let replays = in_context(shared, own, |context| command::replay::run(context, &report))?;
            output::answer(shared, &Replays(&replays))?;
            Ok(Status::worst_of(replays.iter().map(Replay::status)))
        }
        Command::Explain { name } => {
            let topic = name.as_deref().map_or(Ok(Topic::Index), Topic::named)?;
            output::print(&topic).map(|()| Status::Clean)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "reducer-lab", &mut script);
            output::print_raw(&String::from_utf8_lossy(&script)).map(|()| Status::Clean)
        }
    }
}

/// The progress bar is gone by the time this returns, so nothing is printed over it.
fn in_context<T>(shared: &Shared, own: Registry, work: impl FnOnce(Context<'_>) -> Result<T>) -> Result<T> {
    work(Context {
        seed: shared.seed,
        python: shared.python.clone(),
        run: shared.run,
        own,
        builtin: builtin::registry(),
        workspace: Workspace::here()?,
        progress: &output::Bar::new(),
    })
}

fn check_request(arguments: &Check) -> command::check::Request<'_> {
    command::check::Request {
        targets: &arguments.targets,
        required: &arguments.require,
        cases: arguments.cases.map(NonZeroUsize::get),
        baseline: arguments.baseline.as_deref(),
        updates_baseline: arguments.update_baseline,
    }
}

fn fuzz_request(arguments: &Fuzz, seed: u64) -> command::fuzz::Request<'_> {
    command::fuzz::Request {
        targets: &arguments.targets,
        options: Options {
            seed,
            graphs: arguments.graphs.get(),
            orders: arguments.orders as usize,
            commit_order: arguments.commit_order,
        },
        against_langgraph: arguments.against_langgraph,
        input: arguments.input.as_deref(),
        context: arguments.context.as_deref(),
        config: arguments.config.as_deref(),
        stored: &[],
        checkpoints: arguments.checkpoints.as_deref(),
        shows_stored_text: arguments.show_stored_text,
    }
}
