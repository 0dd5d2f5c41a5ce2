//! Workers that are kept between reducers, since importing LangGraph takes a second.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::guard;
use super::process::{Death, Launch, Process, locked};
use super::protocol::{Envelope, Leave, Raised, Request, Turn};
use crate::graph::simulation::Question;
use crate::model::error::Error;
use crate::model::value::Value;

/// A busy worker sends heartbeats, so this much silence means that native code is stuck.
const SILENCE: Duration = Duration::from_secs(5);
const GRACE: Duration = Duration::from_millis(1_500);
/// Loading a large native library can hold the interpreter for much longer.
const SILENCE_WHILE_LOADING: Duration = Duration::from_secs(60);

/// The first line of a worker that has started.
const READY: &[u8] = b"{}\n";

type Answer<'a> = &'a mut dyn FnMut(Question) -> Value;

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Main,
    /// Has another hash seed and another clock.
    Twin,
}

pub(crate) struct Workers(Arc<Pools>);

struct Pools {
    launches: [Launch; 2],
    secrets: OnceLock<Vec<PathBuf>>,
    idle: [Mutex<Vec<Process>>; 2],
    /// Idle too. These have run none of the user's code, so they may still fork.
    unused: [Mutex<Vec<Process>>; 2],
}

pub(crate) enum Fault {
    Raised(Box<Raised>),
    Died(Death),
    /// No worker can be started, so no reducer can be checked.
    Unavailable(Error),
}

/// The use of one worker, which is replaced and set up again if it dies.
pub(crate) struct Remote {
    workers: Arc<Pools>,
    role: Role,
    process: Option<Process>,
    setup: Option<Vec<u8>>,
    is_new: bool,
    awaits_setup: bool,
    /// Set if the work gets a forked process of its own: the libraries that are imported before the fork.
    isolated_after: Option<Vec<String>>,
}

impl Workers {
    pub fn new(main: Launch, twin: Launch) -> Self {
        let (idle, unused) = Default::default();
        Self(Arc::new(Pools { launches: [main, twin], secrets: OnceLock::new(), idle, unused }))
    }

    /// A main worker and its twin, each set up by `request`.
    pub fn pair(
        &self,
        request: &impl Request<Reply = ()>,
        isolated_after: Option<&[String]>,
    ) -> Result<[Remote; 2], Fault> {
        let [mut main, mut twin] = [Role::Main, Role::Twin].map(|role| self.isolated(role, isolated_after));
        main.set_up(request)?;
        // Loading whole modules is dear, and the twin is not always needed.
        if isolated_after.is_some() {
            twin.setup = Some(encode(request, isolated_after));
        } else {
            twin.set_up(request)?;
        }
        Ok([main, twin])
    }

    pub fn remote(&self, role: Role) -> Remote {
        self.isolated(role, None)
    }

    /// With libraries to import first, each set-up starts a process of its own, which may be left in any condition.
    pub fn isolated(&self, role: Role, isolated_after: Option<&[String]>) -> Remote {
        Remote {
            workers: self.0.clone(),
            role,
            process: None,
            setup: None,
            is_new: false,
            awaits_setup: false,
            isolated_after: isolated_after.map(Vec::from),
        }
    }
}

fn encode<R: Request>(request: &R, isolated_after: Option<&[String]>) -> Vec<u8> {
    serde_json::to_vec(&Envelope { call: R::NAME, isolated_after, arguments: request })
        .expect("requests hold nothing that JSON lacks")
}

impl Remote {
    /// Sends the request that every later one depends on, without waiting for its reply.
    pub fn set_up(&mut self, request: &impl Request<Reply = ()>) -> Result<(), Fault> {
        self.release();
        self.setup = Some(encode(request, self.isolated_after.as_deref()));
        self.process().map(drop)
    }

    pub fn call<R: Request>(&mut self, request: &R) -> Result<R::Reply, Fault> {
        self.call_waiting(request, SILENCE, &mut |_| Value::None)
    }

    /// For a request in which one call may take `patience` seconds. The worker gets the time to report that itself.
    pub fn call_within<R: Request>(&mut self, request: &R, patience: f64) -> Result<R::Reply, Fault> {
        self.call_waiting(request, Duration::from_secs_f64(patience) + GRACE, &mut |_| Value::None)
    }

    /// For a request that loads or runs much of the user's code. The worker may ask questions meanwhile.
    pub fn converse<R: Request>(&mut self, request: &R, answer: Answer<'_>) -> Result<R::Reply, Fault> {
        self.call_waiting(request, SILENCE_WHILE_LOADING, answer)
    }

    fn call_waiting<R: Request>(
        &mut self,
        request: &R,
        silence: Duration,
        answer: Answer<'_>,
    ) -> Result<R::Reply, Fault> {
        self.settle()?;
        self.process()?.send(encode(request, None));
        self.reply(silence, answer)
    }

    /// The next call starts a worker of its own.
    pub fn discard(&mut self) {
        self.process = None;
    }

    fn process(&mut self) -> Result<&mut Process, Fault> {
        if let Some(process) = self.process.take() {
            return Ok(self.process.insert(process));
        }
        let (Pools { launches, secrets, idle, unused }, role) = (&*self.workers, self.role as usize);
        let used = if self.isolated_after.is_none() { locked(&idle[role]).pop() } else { None };
        let idle = used.or_else(|| locked(&unused[role]).pop());
        self.is_new = idle.is_none();
        let secrets = || secrets.get_or_init(|| guard::secrets_around(&launches[role].folder));
        let start = || Process::start(&launches[role], secrets());
        let mut process = idle.map_or_else(start, Ok).map_err(|error| self.unavailable(&error.to_string()))?;
        self.awaits_setup = self.setup.is_some();
        if let Some(setup) = &self.setup {
            process.send(setup.clone());
        }
        Ok(self.process.insert(process))
    }

    /// Reads the replies that are owed for starting and for setting up.
    fn settle(&mut self) -> Result<(), Fault> {
        self.process()?;
        if self.is_new {
            self.is_new = false;
            let why = match self.process()?.receive(SILENCE_WHILE_LOADING) {
                Ok(line) if line == READY => None,
                Ok(_) => Some("is not an interpreter".into()),
                Err(death) => Some(death.to_string()),
            };
            if let Some(why) = why {
                self.discard();
                return Err(self.unavailable(&format!("it {why}")));
            }
        }
        if self.awaits_setup {
            self.awaits_setup = false;
            self.reply::<()>(SILENCE_WHILE_LOADING, &mut |_| Value::None)?;
        }
        Ok(())
    }

    fn reply<T: DeserializeOwned>(&mut self, patience: Duration, answer: Answer<'_>) -> Result<T, Fault> {
        loop {
            let line = self.process()?.receive(patience);
            match line.and_then(|line| serde_json::from_slice(&line).map_err(Death::Garbles)) {
                Ok(Turn::Ok(value)) => return Ok(value),
                Ok(Turn::Error(raised)) => return Err(Fault::Raised(raised)),
                Ok(Turn::Question(question)) => {
                    self.process()?.send(serde_json::to_vec(&answer(*question)).expect("a value is JSON"));
                }
                Err(death) => {
                    self.discard();
                    return Err(Fault::Died(death));
                }
            }
        }
    }

    fn unavailable(&self, why: &str) -> Fault {
        let program = self.workers.launches[self.role as usize].program.display();
        Fault::Unavailable(Error(format!("cannot start `{program}`: {why}")))
    }

    fn release(&mut self) {
        if self.process.is_none() {
            return;
        }
        // A worker that still owes a reply is only of use once that has been read. If it died, none is left.
        let _ = self.settle();
        if self.isolated_after.is_some() && self.process.is_some() {
            let _ = self.call(&Leave);
        }
        let pool = if self.isolated_after.is_some() { &self.workers.unused } else { &self.workers.idle };
        locked(&pool[self.role as usize]).extend(self.process.take());
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.release();
    }
}
