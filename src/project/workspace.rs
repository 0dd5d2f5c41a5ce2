//! Paths as reports show them.

use std::path::{Path, PathBuf};

use crate::model::error::{Error, Result};
use crate::model::span::Location;

pub(crate) struct Workspace {
    /// The repository around the current folder, or else that folder.
    pub root: PathBuf,
    pub current: PathBuf,
}

impl Workspace {
    pub fn here() -> Result<Self> {
        let current = Path::new(".")
            .canonicalize()
            .map_err(|error| Error::io("read", Path::new("the current folder"), &error))?;
        let root = current.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&current).into();
        Ok(Self { root, current })
    }

    /// Relative to the repository if it lies inside.
    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }

    /// The line at `location`, and the more deeply indented ones that follow it.
    pub fn excerpt(&self, location: &Location) -> Vec<String> {
        const MAX_LINES: usize = 12;
        const MAX_CHARS: usize = 200;
        let bytes = std::fs::read(self.root.join(&location.file)).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut lines = text.trim_start_matches('\u{feff}').lines().skip(location.line.saturating_sub(1) as usize);
        let Some(first) = lines.next() else { return Vec::new() };
        let belongs = |line: &&str| {
            line.trim().is_empty() || indent(line) > indent(first) || line.trim_start().starts_with([')', ']', '}'])
        };
        let mut excerpt: Vec<String> = [first]
            .into_iter()
            .chain(lines.take_while(belongs))
            .take(MAX_LINES)
            .map(|it| it.chars().take(MAX_CHARS).collect())
            .collect();
        while excerpt.pop_if(|line| line.trim().is_empty()).is_some() {}
        excerpt
    }

    /// Where an environment is installed says nothing to a reader, so a library's path starts at its package.
    pub fn location(&self, path: &Path, line: u32) -> Location {
        let file = self.relative(path);
        let file = file
            .rsplit_once("site-packages/")
            .or(file.rsplit_once("node_modules/"))
            .map_or(file.as_str(), |(_, inside)| inside);
        Location { file: file.into(), line }
    }
}
