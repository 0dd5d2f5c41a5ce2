//! The commands and their options.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use strum::VariantArray;

use crate::model::law::Law;
use crate::model::schedule::CommitOrder;
use crate::model::suggestion::suggestion;
use crate::project::RunNodes;
use crate::render::Format;

const EXIT_CODES: &str =
    "Exit codes: 0 clean, 1 an error was found, 2 could not run or found nothing to check, 3 inconclusive.";

/// Verifies LangGraph state reducers.
#[derive(Parser)]
#[command(name = "reducer-lab", version, after_help = EXIT_CODES)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Check reducers against the five laws, and build and run graphs
    Check(Check),
    /// Run graphs under every finish order, and refold their steps in every task order
    Fuzz(Fuzz),
    /// List reducers without running any of your code
    List {
        /// Files or folders [default: the current folder]
        paths: Vec<String>,
    },
    /// Explain a law or a rule
    Explain {
        /// Without one, all are listed
        #[arg(value_name = "LAW|RULE")]
        name: Option<String>,
    },
    /// Run a JSON report's witnesses again, and say which are fixed
    Replay {
        #[arg(value_name = "REPORT.json")]
        report: PathBuf,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(super) struct Check {
    /// A reducer's name, a file or folder, FILE:name, package.module:name or builtin:NAME [default: .]
    #[arg(value_name = "TARGET")]
    pub targets: Vec<String>,
    /// Make it an error to break these laws
    #[arg(long, value_name = "LAW,...", value_delimiter = ',', value_parser = law)]
    pub require: Vec<Law>,
    /// Cases per law [default: 2000]
    #[arg(long, value_name = "N")]
    pub cases: Option<NonZeroUsize>,
    /// Fail only on findings that this file does not list
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Record today's findings in the baseline, and drop its stale entries
    #[arg(long, requires = "baseline")]
    pub update_baseline: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
}

#[derive(Args)]
pub(super) struct Fuzz {
    /// A graph file, or file.py:graph [default: generated graphs]
    #[arg(value_name = "GRAPH")]
    pub targets: Vec<String>,
    /// How many graphs to generate
    #[arg(long, value_name = "N", default_value = "1000", conflicts_with = "targets")]
    pub graphs: NonZeroUsize,
    /// The most orders to try on one step
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(2..))]
    pub orders: u32,
    /// The order in which the engine folds a step's writes
    #[arg(long, value_enum, default_value_t = CommitOrder::Task)]
    pub commit_order: CommitOrder,
    /// Also run each graph on the installed LangGraph, and compare every step
    #[arg(long)]
    pub against_langgraph: bool,
    /// The graph's input [default: generated ones]
    #[arg(long, value_name = "JSON|@FILE", requires = "targets")]
    pub input: Option<String>,
    /// The run's context
    #[arg(long, value_name = "JSON|@FILE", requires = "targets")]
    pub context: Option<String>,
    /// What the run's configuration has under `configurable`
    #[arg(long, value_name = "JSON|@FILE", requires = "targets")]
    pub config: Option<String>,
    /// Refold the threads in a SqliteSaver's file, and run no node
    #[arg(long, value_name = "FILE", requires = "targets", conflicts_with_all = ["input", "context", "config", "against_langgraph"])]
    pub checkpoints: Option<PathBuf>,
    /// Show stored text in witnesses, which is masked otherwise
    #[arg(long, requires = "checkpoints")]
    pub show_stored_text: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Shared options")]
pub(super) struct Shared {
    /// The seed of all generated inputs
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Threads to use; results are the same for any number
    #[arg(long, global = true, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// The Python interpreter or virtual environment [default: the active one, the project's, or python3]
    #[arg(long, global = true, value_name = "PATH")]
    pub python: Option<PathBuf>,
    /// When to build graphs and run their nodes [default: auto]
    #[arg(long, global = true, value_enum, value_name = "WHEN")]
    pub run: Option<RunNodes>,
    /// What to print
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// Also write the report there as JSON, JUnit XML, SARIF, Markdown and HTML
    #[arg(long, global = true, value_name = "DIR")]
    pub report_dir: Option<PathBuf>,
}

fn law(name: &str) -> Result<Law, String> {
    let names = Law::VARIANTS.iter().map(Law::to_string).collect::<Vec<_>>();
    name.trim().parse().map_err(|_| format!("the laws are {}.{}", names.join(", "), suggestion(name, &names)))
}
