//! What a worker is refused. Its own hooks stop the acts that are named here, and say which line tried. The
//! kernel stops the worst of them in native extensions too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::kernel;
use super::protocol::Act;
use crate::project::Files;

const REFUSED: [Act; 6] =
    [Act::UseNetwork, Act::StartProcess, Act::SignalProcess, Act::WriteFile, Act::ReadSecret, Act::ReadTerminal];
/// The names of files that hold keys, as a regular expression that every worker's language reads alike.
const SECRET_FILES: &str = r"^\.env(\.|$|rc$)|\.env$|^environ$";
/// Where tools keep credentials, from the home folder.
const SECRETS_AT_HOME: [&str; 24] = [
    ".ssh",
    ".aws",
    ".azure",
    ".gnupg",
    ".kube",
    ".docker",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".npmrc",
    ".git-credentials",
    ".databrickscfg",
    ".vault-token",
    ".password-store",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".cargo/credentials.toml",
    ".cache/huggingface/token",
    ".huggingface",
    ".local/share/keyrings",
    ".terraform.d",
    ".bash_history",
    ".zsh_history",
];
/// The kernel is told of the secret files this deep in a project. The worker's own hook refuses them at any depth.
const SECRET_DEPTH: usize = 5;

/// Variables that an interpreter needs to start. No other reaches a worker, so no API key does.
const PASSED_ON: [&str; 18] = [
    "PATH",
    "HOME",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYTHONHOME",
    "PYTHONPATH",
    "PYTHONUSERBASE",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "ASDF_DATA_DIR",
    "NODE_PATH",
    "NVM_DIR",
    "VOLTA_HOME",
];

/// The first line that a worker reads. What the `excused` modules do on a reducer's behalf is not its side effect.
pub(crate) fn greeting(sources: &[(&str, &str)], excused: &[&str]) -> String {
    let policy = serde_json::json!({
        "refused": REFUSED,
        "secret_files": SECRET_FILES,
        "secret_paths": secrets_at_home(),
        "excused": excused,
        "filters": kernel::process_filters(),
    });
    serde_json::json!({ "sources": BTreeMap::from_iter(sources.iter().copied()), "policy": policy }).to_string()
}

pub(super) fn environment() -> impl Iterator<Item = (&'static str, std::ffi::OsString)> {
    PASSED_ON.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)))
}

fn secrets_at_home() -> Vec<PathBuf> {
    let home = std::env::home_dir().filter(|it| it.to_str().is_some());
    home.iter().flat_map(|home| SECRETS_AT_HOME.map(|it| home.join(it))).collect()
}

/// The real paths of all that a worker in `folder` must not read.
pub(super) fn secrets_around(folder: &Path) -> Vec<PathBuf> {
    let pattern = regex::Regex::new(SECRET_FILES).expect("the pattern is fixed");
    let outside = folder.ancestors().skip(1).map(Path::to_owned).chain(std::env::home_dir());
    let files = outside.flat_map(|it| Files::every_file(&it, 1)).chain(Files::every_file(folder, SECRET_DEPTH));
    let named = files.filter(|file| file.file_name().is_some_and(|name| pattern.is_match(&name.to_string_lossy())));
    named.chain(secrets_at_home()).filter_map(|path| path.canonicalize().ok()).collect()
}
