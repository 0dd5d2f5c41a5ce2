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

pub mod builtin;
mod check;
mod engine;
pub mod fuzz;
mod generate;
mod langchain;
mod law;
mod native;
mod registry;
pub mod report;
mod rule;
mod scenario;
mod schedule;
mod shape;
mod shrink;
mod subject;
mod suggestion;
mod superstep;
mod topology;
pub mod value;

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "cli")]
mod error;
#[cfg(feature = "cli")]
mod infer;
#[cfg(feature = "cli")]
mod javascript;
#[cfg(feature = "cli")]
mod project;
#[cfg(feature = "cli")]
mod python;
#[cfg(feature = "cli")]
mod sketch;
#[cfg(feature = "cli")]
mod worker;

#[cfg(all(test, feature = "cli"))]
mod protocol_tests;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

pub use check::Options;
pub use law::Law;
pub use native::{Data, IntoFold, Reducer};
pub use registry::Registry;
pub use report::{Report, Verdict};
pub use rule::Rule;
pub use value::Value;
