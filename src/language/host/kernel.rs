//! The part of the guard that Linux enforces, with Landlock and seccomp.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// A BPF instruction, as the kernel lays it out.
type Instruction = (u16, u8, u8, u32);

const REFUSAL: i32 = libc::EACCES;
/// `socketpair` stays, because event loops wake themselves through one.
const SOCKETS: [i64; 2] = [libc::SYS_socket, libc::SYS_io_uring_setup];
const NEW_PROGRAMS: [i64; 2] = [libc::SYS_execve, libc::SYS_execveat];
/// Landlock does not cover a file's mode, owner, times or attributes.
const METADATA: [i64; 11] = [
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
];

cfg_select! {
    target_arch = "x86_64" => {
        const OLDER_FORKS: &[i64] = &[libc::SYS_fork, libc::SYS_vfork];
        const OLDER_METADATA: &[i64] =
            &[libc::SYS_chmod, libc::SYS_chown, libc::SYS_lchown, libc::SYS_utime, libc::SYS_utimes];
    }
    _ => {
        const OLDER_FORKS: &[i64] = &[];
        const OLDER_METADATA: &[i64] = &[];
    }
}

/// Whether this kernel takes the whole guard. A container may hide Landlock.
pub(crate) fn is_enforced() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        let trial = std::thread::spawn(|| restrict_this_thread(&std::env::temp_dir(), &[]));
        trial.join().unwrap_or(false)
    });
    *ANSWER
}

/// Takes sockets, reads of `secrets`, and writes outside `scratch`, from this thread and from all that it starts.
/// Returns whether all of that holds.
pub(super) fn restrict_this_thread(scratch: &Path, secrets: &[PathBuf]) -> bool {
    let files = restrict_files(scratch, secrets).is_ok_and(|status| status != RulesetStatus::NotEnforced);
    let sockets = answer_with(&SOCKETS, REFUSAL);
    // Copying a file into the scratch folder sets these, so they seem to succeed.
    let metadata = answer_with(&[&METADATA, OLDER_METADATA].concat(), 0);
    files && sockets && metadata
}

/// What a worker applies to itself once it runs, in order: an interpreter's launcher may need both.
pub(super) fn process_filters() -> BTreeMap<&'static str, Vec<Vec<Instruction>>> {
    if !has_seccomp() {
        return BTreeMap::new();
    }
    let filters = || -> Result<_, seccompiler::Error> {
        let thread = SeccompCmpOp::MaskedEq(libc::CLONE_THREAD.cast_unsigned().into());
        let no_thread = SeccompRule::new(vec![SeccompCondition::new(0, SeccompCmpArgLen::Dword, thread, 0)?])?;
        let mut forks = always(OLDER_FORKS);
        forks.insert(libc::SYS_clone, vec![no_thread]);
        // A filter cannot see the flags of `clone3`, and without it the C library goes back to `clone`.
        let fork = vec![filter(forks, REFUSAL)?, filter(always(&[libc::SYS_clone3]), libc::ENOSYS)?];
        Ok([("exec", vec![filter(always(&NEW_PROGRAMS), REFUSAL)?]), ("fork", fork)])
    };
    let plain = |program: BpfProgram| program.iter().map(|it| (it.code, it.jt, it.jf, it.k)).collect();
    let all = filters().into_iter().flatten();
    all.map(|(act, programs)| (act, programs.into_iter().map(plain).collect())).collect()
}

fn has_seccomp() -> bool {
    static ANSWER: LazyLock<bool> =
        LazyLock::new(|| std::thread::spawn(|| answer_with(&SOCKETS, REFUSAL)).join().unwrap_or(false));
    *ANSWER
}

/// Has each of `calls` give `error` in this thread from now on. Returns whether the kernel took that.
fn answer_with(calls: &[i64], error: i32) -> bool {
    filter(always(calls), error).is_ok_and(|it| seccompiler::apply_filter(&it).is_ok())
}

fn always(calls: &[i64]) -> BTreeMap<i64, Vec<SeccompRule>> {
    calls.iter().map(|&call| (call, Vec::new())).collect()
}

fn filter(calls: BTreeMap<i64, Vec<SeccompRule>>, error: i32) -> Result<BpfProgram, seccompiler::Error> {
    let answer = SeccompAction::Errno(error.cast_unsigned());
    Ok(SeccompFilter::new(calls, SeccompAction::Allow, answer, std::env::consts::ARCH.try_into()?)?.try_into()?)
}

fn restrict_files(scratch: &Path, secrets: &[PathBuf]) -> Result<RulesetStatus, landlock::RulesetError> {
    let all = AccessFs::from_write(ABI::V3) | AccessFs::ReadFile;
    let mut readable = Vec::new();
    add_all_but(Path::new("/"), secrets, &mut readable);
    let rules = Ruleset::default().handle_access(all)?.scope(Scope::Signal)?.create()?;
    let rules = rules.add_rules(path_beneath_rules([scratch, Path::new("/dev/null")], all))?;
    Ok(rules.add_rules(path_beneath_rules(readable, AccessFs::ReadFile))?.restrict_self()?.ruleset)
}

/// Landlock can only allow, so a folder that holds a secret is allowed entry by entry.
fn add_all_but(path: &Path, secrets: &[PathBuf], readable: &mut Vec<PathBuf>) {
    if !secrets.iter().any(|secret| secret.starts_with(path)) {
        readable.push(path.into());
    } else if !secrets.iter().any(|secret| secret == path) {
        for entry in path.read_dir().into_iter().flatten().flatten() {
            // A link would allow what it leads to.
            if entry.file_type().is_ok_and(|it| !it.is_symlink()) {
                add_all_but(&entry.path(), secrets, readable);
            }
        }
    }
}
