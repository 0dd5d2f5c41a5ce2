//! The life of one worker process. Nothing else starts or kills one.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak, mpsc};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use super::{guard, kernel};

const MAX_REPLY_BYTES: u64 = 256 << 20;
/// Most replies then take one read.
const BUFFER_BYTES: usize = 64 << 10;

static RUNNING: Mutex<Vec<Weak<Mutex<Option<Running>>>>> = Mutex::new(Vec::new());

/// How to start a worker.
#[derive(Clone)]
pub(crate) struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub environment: Vec<(&'static str, &'static str)>,
    pub folder: PathBuf,
    /// The first line that the worker reads: its own source, and the guard's policy.
    pub greeting: String,
}

/// What became of a worker that gave no reply. The phrase is about the code that it ran.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Death {
    #[error("hangs")]
    Silent,
    #[error("returns more than {} MiB", MAX_REPLY_BYTES >> 20)]
    Floods,
    #[error("garbles its worker's reply ({0})")]
    Garbles(serde_json::Error),
    #[error("says: {0}")]
    Complains(String),
    #[error("ends its process with exit code {0}")]
    Exits(i32),
    #[error("kills its process with signal {0}")]
    Crashes(i32),
    #[error("ends its process")]
    Killed,
}

pub(super) struct Process {
    running: Arc<Mutex<Option<Running>>>,
    channel: BufReader<UnixStream>,
    /// Keeps the thread that started the worker alive, since the worker asks to die with it.
    _parent: mpsc::Sender<()>,
}

struct Running {
    child: Child,
    _scratch: TempDir,
}

impl Running {
    fn kill(&mut self) -> io::Result<std::process::ExitStatus> {
        // It may have ended already.
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        self.child.wait()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = self.kill();
        }
    }
}

impl Drop for Process {
    /// The lock is held meanwhile, so that Ctrl-C does not end the program before the folder is gone.
    fn drop(&mut self) {
        *locked(&self.running) = None;
    }
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills every worker, removes their folders, and ends the program. For Ctrl-C.
pub(crate) fn stop_all(exit_code: i32) -> ! {
    // Holding the lock to the end keeps new workers from starting.
    let running = locked(&RUNNING);
    for worker in running.iter().filter_map(Weak::upgrade) {
        *locked(&worker) = None;
    }
    std::process::exit(exit_code)
}

/// Does `work` with Ctrl-C held off, and not at all once that has come.
pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _running = locked(&RUNNING);
    work()
}

impl Process {
    pub fn start(launch: &Launch, secrets: &[PathBuf]) -> io::Result<Self> {
        let mut all = locked(&RUNNING);
        let scratch = tempfile::Builder::new().prefix("reducer-lab-").tempdir()?;
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(&launch.program);
        command.args(&launch.arguments).current_dir(&launch.folder).process_group(0);
        command.env_clear().envs(guard::environment()).envs(launch.environment.clone()).env("TMPDIR", scratch.path());
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs)).stderr(Stdio::piped());

        // Restrictions belong to a thread and pass to its children, so each worker gets a parent thread.
        let (started, child) = mpsc::channel();
        let (parent, dropped) = mpsc::channel::<()>();
        let (folder, secrets) = (scratch.path().to_owned(), secrets.to_vec());
        std::thread::spawn(move || {
            if !kernel::restrict_this_thread(&folder, &secrets) && kernel::is_enforced() {
                let _ = started.send(Err(io::Error::other("the kernel did not take the guard")));
                return;
            }
            let spawned = command.spawn();
            drop(command);
            let _ = started.send(spawned);
            let _ = dropped.recv();
        });
        let child = child.recv().map_err(io::Error::other)??;

        let running = Arc::new(Mutex::new(Some(Running { child, _scratch: scratch })));
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&running));
        drop(all);
        let mut process = Self { running, channel: BufReader::with_capacity(BUFFER_BYTES, ours), _parent: parent };
        process.send(launch.greeting.clone().into_bytes());
        Ok(process)
    }

    /// A failure shows when the reply is read, where its cause can be told.
    pub fn send(&mut self, mut line: Vec<u8>) {
        line.push(b'\n');
        let _ = self.channel.get_mut().write_all(&line);
    }

    /// The next line that is not a heartbeat.
    pub fn receive(&mut self, patience: Duration) -> Result<Vec<u8>, Death> {
        let _ = self.channel.get_ref().set_read_timeout(Some(patience));
        loop {
            let mut line = Vec::new();
            match self.channel.by_ref().take(MAX_REPLY_BYTES).read_until(b'\n', &mut line) {
                Ok(1) if line == b"\n" => {}
                Ok(_) if line.ends_with(b"\n") => return Ok(line),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Err(Death::Silent),
                Ok(read) if read as u64 == MAX_REPLY_BYTES => return Err(Death::Floods),
                _ => return Err(self.cause_of_death()),
            }
        }
    }

    fn cause_of_death(&mut self) -> Death {
        // A worker that Ctrl-C has killed says nothing about its reducer.
        let mut slot = uninterrupted(|| locked(&self.running));
        let Some(mut running) = slot.take() else { return Death::Killed };
        let status = running.kill().ok();
        // Standard error is only open until the worker is ready, so this is why it could not start.
        let mut complaint = String::new();
        if let Some(mut stderr) = running.child.stderr.take() {
            let _ = stderr.read_to_string(&mut complaint);
        }
        match (complaint.lines().last(), status.and_then(|it| it.code()), status.and_then(|it| it.signal())) {
            (Some(complaint), ..) => Death::Complains(complaint.into()),
            (_, Some(code), _) => Death::Exits(code),
            (_, _, Some(signal)) if signal != Signal::KILL.as_raw() => Death::Crashes(signal),
            _ => Death::Killed,
        }
    }
}
