//! Other systems enforce nothing, which leaves the worker's own hooks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(crate) fn is_enforced() -> bool {
    false
}

pub(super) fn restrict_this_thread(_: &Path, _: &[PathBuf]) -> bool {
    false
}

pub(super) fn process_filters() -> BTreeMap<&'static str, ()> {
    BTreeMap::new()
}
