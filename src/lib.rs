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

#[cfg(feature = "cli")]
pub mod cli;
mod graph;
#[cfg(feature = "cli")]
mod language;
mod model;
#[cfg(feature = "cli")]
mod project;
mod reducer;
mod render;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

pub use graph::engine::generated as fuzz;
pub use model::report::{Report, Verdict};
pub use model::rule::Rule;
pub use model::value::Value;
pub use model::{report, value};
pub use reducer::law::Law;
pub use reducer::native::registry::Registry;
pub use reducer::native::{Data, IntoFold, Reducer, builtin};
pub use reducer::search::Options;
