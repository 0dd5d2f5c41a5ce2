//! The user's project, whatever its languages: its files, its configuration, and the reducers in it.

mod baseline;
mod candidate;
mod config;
mod files;
mod workspace;

pub(crate) use baseline::Baseline;
pub(crate) use candidate::{Candidate, Inventory, Job, Obstacle, Wanted};
pub(crate) use config::{Config, Settings};
pub(crate) use files::{Files, project_root};
pub(crate) use workspace::Workspace;
