//! The user's project, whatever its languages: its files, its configuration and its baseline.

pub mod replace;

cfg_select! {
    feature = "cli" => {
        mod baseline;
        mod config;
        mod exclusions;
        mod files;
        mod sources;
        mod workspace;

        pub(crate) use baseline::{Baseline, Known};
        pub(crate) use config::{Config, GraphInvariant, GraphSettings, Reference, RunNodes, Settings};
        pub(crate) use exclusions::Exclusions;
        pub(crate) use files::{Files, project_root};
        pub(crate) use sources::{Limit, MAX_NESTING, Sources, in_toml, line_at, read_text, too_deep};
        pub(crate) use workspace::Workspace;
    }
    _ => {}
}
