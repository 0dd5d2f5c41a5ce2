//! Workers that are kept between reducers, since importing LangGraph takes a second.

use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::process::{Death, Launch, Process, locked};
use super::protocol::{Envelope, Raised, Reply, Request};
use crate::model::error::Error;

/// A busy worker sends heartbeats, so this much silence means that native code is stuck.
const SILENCE: Duration = Duration::from_secs(5);
const GRACE: Duration = Duration::from_millis(1_500);
/// Loading a large native library can hold the interpreter for much longer.
const SILENCE_WHILE_LOADING: Duration = Duration::from_secs(60);

/// The first line of a worker that has started.
const READY: &[u8] = b"{}\n";

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Main,
    /// Has another hash seed and another clock.
    Twin,
}

pub(crate) struct Workers {
    launches: [Launch; 2],
    idle: [Mutex<Vec<Process>>; 2],
}

pub(crate) enum Fault {
    Raised(Box<Raised>),
    Died(Death),
    /// No worker can be started, so no reducer can be checked.
    Unavailable(Error),
}

/// The use of one worker, which is replaced and set up again if it dies.
pub(crate) struct Remote<'a> {
    workers: &'a Workers,
    role: Role,
    process: Option<Process>,
    setup: Option<Vec<u8>>,
    is_new: bool,
    awaits_setup: bool,
    is_reusable: bool,
}

impl Workers {
    pub fn new(main: Launch, twin: Launch) -> Self {
        Self { launches: [main, twin], idle: Default::default() }
    }

    /// A main worker and its twin, each set up by `request`.
    pub fn pair(&self, request: &impl Request<Reply = ()>) -> Result<[Remote<'_>; 2], Fault> {
        let mut pair = [Role::Main, Role::Twin].map(|role| self.remote(role));
        for remote in &mut pair {
            remote.set_up(request)?;
        }
        Ok(pair)
    }

    fn idle(&self, role: Role) -> MutexGuard<'_, Vec<Process>> {
        locked(&self.idle[role as usize])
    }

    pub fn remote(&self, role: Role) -> Remote<'_> {
        Remote {
            workers: self,
            role,
            process: None,
            setup: None,
            is_new: false,
            awaits_setup: false,
            is_reusable: true,
        }
    }
}

fn encode<R: Request>(request: &R) -> Vec<u8> {
    serde_json::to_vec(&Envelope { call: R::NAME, arguments: request }).expect("requests hold nothing that JSON lacks")
}

impl Remote<'_> {
    /// Sends the request that every later one depends on, without waiting for its reply.
    pub fn set_up(&mut self, request: &impl Request<Reply = ()>) -> Result<(), Fault> {
        self.release();
        self.setup = Some(encode(request));
        self.process().map(drop)
    }

    pub fn call<R: Request>(&mut self, request: &R) -> Result<R::Reply, Fault> {
        self.call_waiting(request, SILENCE)
    }

    /// For a request in which one call may take `patience` seconds. The worker gets the time to report that itself.
    pub fn call_within<R: Request>(&mut self, request: &R, patience: f64) -> Result<R::Reply, Fault> {
        self.call_waiting(request, Duration::from_secs_f64(patience) + GRACE)
    }

    fn call_waiting<R: Request>(&mut self, request: &R, silence: Duration) -> Result<R::Reply, Fault> {
        self.settle()?;
        self.process()?.send(encode(request));
        self.reply(silence)
    }

    /// Ends the worker with this use, because user code may leave it in any condition.
    pub fn never_reuse(&mut self) {
        self.is_reusable = false;
    }

    /// The next call starts a worker of its own.
    pub fn discard(&mut self) {
        self.process = None;
    }

    fn process(&mut self) -> Result<&mut Process, Fault> {
        if let Some(process) = self.process.take() {
            return Ok(self.process.insert(process));
        }
        let idle = self.workers.idle(self.role).pop();
        self.is_new = idle.is_none();
        let start = || Process::start(&self.workers.launches[self.role as usize]);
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
            self.reply::<()>(SILENCE_WHILE_LOADING)?;
        }
        Ok(())
    }

    fn reply<T: DeserializeOwned>(&mut self, patience: Duration) -> Result<T, Fault> {
        let line = self.process()?.receive(patience);
        match line.and_then(|line| serde_json::from_slice(&line).map_err(Death::Garbles)) {
            Ok(Reply::Ok(value)) => Ok(value),
            Ok(Reply::Error(raised)) => Err(Fault::Raised(raised)),
            Err(death) => {
                self.discard();
                Err(Fault::Died(death))
            }
        }
    }

    fn unavailable(&self, why: &str) -> Fault {
        let program = self.workers.launches[self.role as usize].program.display();
        Fault::Unavailable(Error(format!("cannot start `{program}`: {why}")))
    }

    fn release(&mut self) {
        if self.process.is_none() || !self.is_reusable {
            return;
        }
        // A worker that still owes a reply is only of use once that has been read. If it died, none is left.
        let _ = self.settle();
        self.workers.idle(self.role).extend(self.process.take());
    }
}

impl Drop for Remote<'_> {
    fn drop(&mut self) {
        self.release();
    }
}
