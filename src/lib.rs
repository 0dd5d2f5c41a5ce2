//! Verifies state reducers: the functions `(existing, update) -> new` that fold parallel writes
//! into a LangGraph channel.
//!
//! Merging two maps looks harmless, until two tasks write one order in the same step:
//!
//! ```
//! use std::collections::BTreeMap;
//! use reducer_lab::{Law, Reducer, Verdict};
//!
//! type Orders = BTreeMap<String, u32>;
//! let report = Reducer::new("merge_orders", |orders: &mut Orders, update: Orders| orders.extend(update)).check();
//!
//! assert_eq!(report.law(Law::Idempotence).verdict, Verdict::Holds);
//! let witness = report.law(Law::Commutativity).witness.as_ref().unwrap();
//! assert_eq!(witness.scenario.updates[0].to_string(), r#"{"a": 0}"#);
//! assert_eq!(witness.scenario.updates[1].to_string(), r#"{"a": 1}"#);
//! ```
//!
//! [`Reducer`] checks one reducer, [`Registry`] several, and [`fuzz`] whole graphs.

#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unused_imports, reason = "only the command line reads other languages")
)]

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "cli")]
mod command;
mod graph;
#[cfg(feature = "cli")]
mod language;
mod model;
mod project;
mod reducer;
mod render;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

pub use model::law::Law;
pub use model::reducer_report::Verdict;
pub use model::report::Report;
pub use model::rule::Rule;
pub use model::value::{self, Value};
pub use reducer::native::{Data, IntoFold, Plain, Reducer, Registry, builtin};
pub use reducer::search::Options;

/// Shows that committed state depends on task order and not on finish order, or shows where that stops being true.
///
/// Build a [`Graph`](fuzz::Graph) and fuzz it, or let [`generated`](fuzz::generated) make graphs from a registry's
/// reducers.
pub mod fuzz {
    pub use crate::graph::engine::generated::generated;
    pub use crate::graph::engine::{END, Graph, Key, START, Task};
    pub use crate::graph::options::Options;
    pub use crate::model::schedule::{CommitOrder, Schedule};
}

/// What a run found. The checker returns one [`Report`], and each format only renders it.
pub mod report {
    pub use crate::model::coverage::{CoverageReport, GraphCoverage, GraphStatus, NotRun};
    pub use crate::model::finding::{Allowed, Basis, Evidence, Finding};
    pub use crate::model::fuzz_report::{
        Comparison, Divergence, FuzzSummary, GraphReport, OrderTrait, RunView, StepView,
    };
    pub use crate::model::language::Language;
    pub use crate::model::law::Claim;
    pub use crate::model::outcome::{Failure, FailureKind, Outcome};
    pub use crate::model::reducer_report::{
        FieldUse, LawResult, NoneEffect, NoneSides, Origin, ReducerReport, Verdict,
    };
    pub use crate::model::report::{FORMAT_VERSION, Gap, Report};
    pub use crate::model::rule::{Page, Severity};
    pub use crate::model::scenario::Scenario;
    pub use crate::model::script::{Alone, Answer, AnswerKind, Script};
    pub use crate::model::span::{Location, Span};
    pub use crate::model::status::Status;
    pub use crate::model::witness::{Mildness, Side, SideKind, Texts, Witness};
    pub use crate::project::replace::WriteError;
    pub use crate::render::Format;
}
