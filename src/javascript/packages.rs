//! The repository's own packages, whose source stands in for output that has not been built.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

#[derive(Deserialize)]
struct Manifest {
    name: String,
}

pub(super) struct Packages(HashMap<String, PathBuf>);

impl Packages {
    pub fn under(root: &Path) -> Self {
        let entries = ignore::WalkBuilder::new(root)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(|it| it.file_name() != "node_modules")
            .build();
        let named = entries.flatten().filter(|it| it.file_name() == "package.json").filter_map(|it| {
            let manifest: Manifest = serde_json::from_slice(&std::fs::read(it.path()).ok()?).ok()?;
            Some((manifest.name, it.path().parent()?.into()))
        });
        Self(named.collect())
    }

    /// The paths, without an extension, where the source of `specifier` may be.
    pub fn sources(&self, specifier: &str) -> Vec<PathBuf> {
        let inside =
            self.0.iter().filter_map(|(name, folder)| Some((folder, Path::new(specifier).strip_prefix(name).ok()?)));
        inside.flat_map(|(folder, rest)| [folder.join("src").join(rest), folder.join(rest)]).collect()
    }
}
