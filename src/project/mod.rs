//! The user's project, whatever its languages: its files, its configuration, and the reducers in it.

mod baseline;
mod candidate;
mod config;
mod files;
mod inventory;
pub(crate) mod text;
mod workspace;

pub(crate) use baseline::Baseline;
pub(crate) use candidate::{Candidate, Job, Loaded, Misfit, Obstacle};
pub(crate) use config::{Config, Settings};
pub(crate) use files::{Files, project_root};
pub(crate) use inventory::{Inventory, Wanted};
pub(crate) use workspace::Workspace;
