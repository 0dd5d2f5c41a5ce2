//! The repository: its sources, and paths as reports show them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::Files;
use super::sources::Sources;
use crate::model::error::{Error, Result};
use crate::model::span::Location;

const MAX_EXCERPT_LINES: usize = 12;
const MAX_EXCERPT_WIDTH: usize = 200;

pub(crate) struct Workspace {
    /// The repository around the current folder, or else that folder.
    pub root: PathBuf,
    pub current: PathBuf,
    pub sources: Arc<Sources>,
}

impl Workspace {
    pub fn here() -> Result<Self> {
        let current = Path::new(".")
            .canonicalize()
            .map_err(|error| Error::io("read", Path::new("the current folder"), &error))?;
        let root = current.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&current).into();
        Ok(Self { root, current, sources: Arc::default() })
    }

    /// Relative to the repository if it lies inside.
    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }

    /// The line at `location`, and the more deeply indented ones that follow it.
    pub fn excerpt(&self, location: &Location) -> Vec<String> {
        let text = self.sources.code(&self.root.join(&location.file)).unwrap_or_default();
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut lines = text.trim_start_matches('\u{feff}').lines().skip(location.line.saturating_sub(1) as usize);
        let Some(first) = lines.next() else { return Vec::new() };
        let belongs = |line: &&str| {
            line.trim().is_empty() || indent(line) > indent(first) || line.trim_start().starts_with([')', ']', '}'])
        };
        let block = [first].into_iter().chain(lines.take_while(belongs)).take(MAX_EXCERPT_LINES);
        let mut excerpt: Vec<String> = block.map(|line| line.chars().take(MAX_EXCERPT_WIDTH).collect()).collect();
        while excerpt.last().is_some_and(|line| line.trim().is_empty()) {
            excerpt.pop();
        }
        excerpt
    }

    /// The line at `location`, up to where a comment may start.
    pub fn code_at(&self, location: &Location) -> String {
        let line = self.excerpt(location).into_iter().next().unwrap_or_default();
        let marker = if Files::is_python(location.file.as_ref()) { "#" } else { "//" };
        line.split(marker).next().unwrap_or_default().into()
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
