//! The repository's own packages, whose source stands in for output that has not been built.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::project::{Files, Limit, read_text};

#[derive(Deserialize)]
struct Manifest {
    name: String,
}

pub(super) struct Packages(HashMap<String, PathBuf>);

impl Packages {
    pub fn under(root: &Path) -> Self {
        let manifests = Files::under(root, &crate::project::Exclusions::default(), None).manifests;
        let named = manifests.iter().filter(|it| it.ends_with("package.json")).filter_map(|path| {
            let manifest: Manifest = serde_json::from_str(&read_text(path, Limit::Settings).ok()?).ok()?;
            Some((manifest.name, path.parent()?.into()))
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
