//! Runs a built graph on generated inputs and generated replies, whatever its language.
//!
//! The replies of a model are inputs of the property test: they are drawn, steered towards the nodes that have not
//! run, and shrunk. A [`Script`](crate::model::script::Script) holds all of them for one run.

mod annotate;
mod author;
mod brief;
mod budget;
mod campaign;
mod draw;
mod history;
mod inputs;
mod invention;
mod meetings;
mod progress;
mod question;
mod replies;
mod sightings;
mod stage;

pub(crate) use author::Author;
pub(crate) use brief::{Brief, Call, Hints, Part};
pub(crate) use budget::Budget;
pub(crate) use campaign::{Simulated, simulate};
pub(crate) use inputs::Given;
pub(crate) use question::Question;
pub(crate) use stage::{Attempt, Remarks, Stage};
