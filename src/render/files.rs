//! Writes files whole or not at all, and never over someone else's.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use super::Format;
use crate::model::report::Report;

/// Each file's extension, and what stands near the top of one that we wrote.
const FILES: [(Format, &str, &str); 5] = [
    (Format::Json, "json", r#""tool": "reducer-lab""#),
    (Format::Junit, "junit.xml", r#"<testsuites name="reducer-lab""#),
    (Format::Sarif, "sarif", r#""id": "reducer-lab/"#),
    (Format::Markdown, "md", super::markdown::MARK),
    (Format::Html, "html", r#"<meta name="generator" content="reducer-lab">"#),
];
const HEAD_BYTES: u64 = 1_024;

/// A file could not be written. What was there before is still whole.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {source}", path.display())]
pub struct WriteError {
    /// The file or folder.
    pub path: PathBuf,
    /// Why.
    pub source: io::Error,
}

impl Report {
    /// Writes `name` as JSON, JUnit XML, SARIF, Markdown and HTML into `folder`, which is created if need be.
    pub fn write_files(&self, folder: impl AsRef<Path>, name: &str) -> Result<(), WriteError> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder).map_err(|source| WriteError { path: folder.into(), source })?;
        replace_own(
            &FILES.map(|(format, extension, mark)| {
                (folder.join(format!("{name}.{extension}")), self.render(format), mark)
            }),
        )
    }
}

/// Each file is a path, its new text, and the mark that an existing file must bear. All are staged before any is replaced.
pub(crate) fn replace_own(files: &[(PathBuf, String, &str)]) -> Result<(), WriteError> {
    let mut staged = Vec::new();
    for (path, text, mark) in files {
        staged.push((stage(path, text, mark).map_err(|source| WriteError { path: path.clone(), source })?, path));
    }
    staged.into_iter().try_for_each(|(file, path)| {
        file.persist(path).map(drop).map_err(|it| WriteError { path: path.clone(), source: it.error })
    })
}

fn stage(path: &Path, text: &str, mark: &str) -> io::Result<tempfile::NamedTempFile> {
    let mut head = Vec::new();
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => return Err(error),
        Ok(found) => {
            if found.is_file() {
                File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
            }
            if !String::from_utf8_lossy(&head).contains(mark) {
                return Err(io::Error::other("it exists, and reducer-lab did not write it"));
            }
        }
    }
    // Unlike a temporary file's usual permissions, these follow the umask.
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().make_in(folder, create)?;
    file.as_file_mut().write_all(text.as_bytes())?;
    Ok(file)
}
