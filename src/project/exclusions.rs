//! The paths that the configuration leaves out, in the notation of `.gitignore`.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

#[derive(Clone, Default)]
pub(crate) struct Exclusions(Option<Gitignore>);

impl Exclusions {
    /// `patterns` are relative to `folder`.
    pub fn new(folder: &Path, patterns: &[String]) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new(folder);
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            // Git would match nothing with a leading `./`.
            builder.add_line(None, &pattern.strip_prefix("./").map_or(pattern.clone(), |rest| format!("/{rest}")))?;
        }
        Ok(Self(Some(builder.build()?)))
    }

    /// Whether `path`, or a folder that it is in, is left out.
    pub fn cover(&self, path: &Path) -> bool {
        self.0.as_ref().is_some_and(|patterns| {
            path.starts_with(patterns.path()) && patterns.matched_path_or_any_parents(path, path.is_dir()).is_ignore()
        })
    }
}
