//! Writes files whole or not at all, and never over someone else's.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

/// Our mark stands within this much of a file's start.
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

/// Each file is a path, its new text, and the mark that an existing file must bear. All are staged before any is replaced.
pub(crate) fn replace_own(files: &[(PathBuf, String, &str)]) -> Result<(), WriteError> {
    let mut staged = Vec::new();
    for (path, text, mark) in files {
        staged.push((stage(path, text, mark).map_err(|source| WriteError { path: path.clone(), source })?, path));
    }
    for (file, path) in staged {
        file.persist(path).map_err(|it| WriteError { path: path.clone(), source: it.error })?;
    }
    Ok(())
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
