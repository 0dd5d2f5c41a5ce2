//! The life of one worker process. Nothing else starts or kills one.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, Weak, mpsc};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use super::guard;

const MAX_REPLY_BYTES: u64 = 256 << 20;

static RUNNING: Mutex<Vec<Weak<Mutex<Option<Running>>>>> = Mutex::new(Vec::new());

/// How to start a worker.
#[derive(Clone)]
pub(crate) struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub environment: Vec<(&'static str, &'static str)>,
    pub folder: PathBuf,
    /// The first line that the worker reads: its own source.
    pub greeting: String,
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

/// Kills every worker, removes their folders, and ends the program. For Ctrl-C.
pub(crate) fn stop_all(exit_code: i32) -> ! {
    // Holding the lock to the end keeps new workers from starting.
    let running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    for worker in running.iter().filter_map(Weak::upgrade) {
        worker.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
    std::process::exit(exit_code)
}

impl Process {
    pub fn start(launch: &Launch) -> io::Result<Self> {
        let mut all = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let scratch = tempfile::Builder::new().prefix("reducer-lab-").tempdir()?;
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(&launch.program);
        command.args(&launch.arguments).current_dir(&launch.folder).process_group(0);
        command.env_clear().envs(guard::environment()).envs(launch.environment.clone()).env("TMPDIR", scratch.path());
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs)).stderr(Stdio::piped());

        // Restrictions belong to a thread and pass to its children, so each worker gets a parent thread.
        let (started, child) = mpsc::channel();
        let (parent, dropped) = mpsc::channel::<()>();
        let folder = scratch.path().to_owned();
        std::thread::spawn(move || {
            guard::restrict_this_thread(&folder);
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
        let mut process = Self { running, channel: BufReader::with_capacity(1 << 16, ours), _parent: parent };
        process.send(launch.greeting.clone().into_bytes());
        Ok(process)
    }

    /// A failure shows when the reply is read, where its cause can be told.
    pub fn send(&mut self, mut line: Vec<u8>) {
        line.push(b'\n');
        let _ = self.channel.get_mut().write_all(&line);
    }

    /// The next line that is not a heartbeat. The error is a phrase for what became of the worker.
    pub fn receive(&mut self, patience: Duration) -> Result<Vec<u8>, String> {
        let _ = self.channel.get_ref().set_read_timeout(Some(patience));
        loop {
            let mut line = Vec::new();
            match self.channel.by_ref().take(MAX_REPLY_BYTES).read_until(b'\n', &mut line) {
                Ok(1) if line == b"\n" => {}
                Ok(_) if line.ends_with(b"\n") => return Ok(line),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Err("hangs".into()),
                Ok(read) if read as u64 == MAX_REPLY_BYTES => return Err("returns more than 256 MiB".into()),
                _ => return Err(self.cause_of_death()),
            }
        }
    }

    fn cause_of_death(&mut self) -> String {
        let Some(mut running) = self.running.lock().unwrap_or_else(PoisonError::into_inner).take() else {
            return "was interrupted".into();
        };
        let status = running.kill().ok();
        // Standard error is only open until the worker is ready, so this is why it could not start.
        let mut complaint = String::new();
        running.child.stderr.take().map(|mut stderr| stderr.read_to_string(&mut complaint));
        match (complaint.lines().last(), status.and_then(|it| it.code()), status.and_then(|it| it.signal())) {
            (Some(complaint), ..) => format!("says: {complaint}"),
            (_, Some(code), _) => format!("ends its process with exit code {code}"),
            (_, _, Some(signal)) if signal != Signal::KILL.as_raw() => {
                format!("kills its process with signal {signal}")
            }
            _ => "ends its process".into(),
        }
    }
}
