//! What a worker is refused. Its own hooks stop the acts that are named here, and say which line tried. The
//! operating system stops the worst of them in native extensions too.

use std::collections::BTreeMap;
use std::path::Path;

use super::protocol::Act;

const REFUSED: [Act; 6] =
    [Act::UseNetwork, Act::StartProcess, Act::SignalProcess, Act::WriteFile, Act::ReadSecret, Act::ReadTerminal];
/// The names of files that hold keys, as a regular expression that every worker's language reads alike.
const SECRET_FILES: &str = r"^\.env(\.|$)|\.env$";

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
    let policy = serde_json::json!({ "refused": REFUSED, "secret_files": SECRET_FILES, "excused": excused });
    serde_json::json!({ "sources": BTreeMap::from_iter(sources.iter().copied()), "policy": policy }).to_string()
}

pub(super) fn environment() -> impl Iterator<Item = (&'static str, std::ffi::OsString)> {
    PASSED_ON.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)))
}

/// Takes sockets, and writes outside `scratch`, from this thread and from all that it starts.
///
/// An older kernel enforces what it can, and the worker's own hook covers the rest.
#[cfg(target_os = "linux")]
pub(super) fn restrict_this_thread(scratch: &Path) {
    let _ = refuse_writes(scratch);
    let _ = refuse_sockets();
}

#[cfg(not(target_os = "linux"))]
pub(super) fn restrict_this_thread(_scratch: &Path) {}

#[cfg(target_os = "linux")]
fn refuse_writes(scratch: &Path) -> Result<(), landlock::RulesetError> {
    use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};

    let writes = AccessFs::from_write(ABI::V3);
    let allowed = path_beneath_rules([scratch, Path::new("/dev/null")], writes);
    Ruleset::default().handle_access(writes)?.create()?.add_rules(allowed)?.restrict_self().map(drop)
}

#[cfg(target_os = "linux")]
fn refuse_sockets() -> Result<(), seccompiler::Error> {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    // `socketpair` stays, because event loops wake themselves through one.
    let calls = [libc::SYS_socket, libc::SYS_io_uring_setup].map(|call| (call, Vec::new()));
    let refusal = SeccompAction::Errno(libc::EACCES.cast_unsigned());
    let filter = SeccompFilter::new(calls.into(), SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
