//! Workers that are kept between reducers, since importing LangGraph takes a second.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::process::{Fate, Launch, Process};
use super::protocol::{Raised, Reply, Request};
use crate::model::error::Error;

/// A busy worker sends heartbeats, so this much silence means that native code is stuck.
const SILENCE: Duration = Duration::from_secs(5);
/// Loading a large native library can hold the interpreter for much longer.
const SILENCE_WHILE_LOADING: Duration = Duration::from_secs(60);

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
    Died(Fate),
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
}

impl Workers {
    pub fn new(main: Launch, twin: Launch) -> Self {
        Self { launches: [main, twin], idle: Default::default() }
    }

    pub fn remote(&self, role: Role) -> Remote<'_> {
        Remote { workers: self, role, process: None, setup: None, is_new: false, awaits_setup: false }
    }
}

fn encode(call: &str, arguments: impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Request { call, arguments }).expect("requests hold nothing that JSON lacks")
}

impl Remote<'_> {
    /// Sends the request that every later one depends on, without waiting for its reply.
    pub fn set_up(&mut self, call: &str, arguments: impl Serialize) -> Result<(), Fault> {
        self.release();
        self.setup = Some(encode(call, arguments));
        self.process().map(drop)
    }

    pub fn call<T: DeserializeOwned>(&mut self, call: &str, arguments: impl Serialize) -> Result<T, Fault> {
        self.settle()?;
        self.process()?.send(encode(call, arguments));
        self.reply(SILENCE)
    }

    /// Ends the worker, because user code may have left it in any condition.
    pub fn discard(&mut self) {
        self.process = None;
    }

    fn process(&mut self) -> Result<&mut Process, Fault> {
        if let Some(process) = self.process.take() {
            return Ok(self.process.insert(process));
        }
        let idle = self.workers.idle[self.role as usize].lock().unwrap_or_else(PoisonError::into_inner).pop();
        self.is_new = idle.is_none();
        let start = || Process::start(&self.workers.launches[self.role as usize]);
        let mut process = idle.map_or_else(start, Ok).map_err(|error| self.unavailable(&error.to_string()))?;
        self.awaits_setup = self.setup.is_some();
        self.setup.iter().for_each(|setup| process.send(setup.clone()));
        Ok(self.process.insert(process))
    }

    /// Reads the replies that are owed for starting and for setting up.
    fn settle(&mut self) -> Result<(), Fault> {
        self.process()?;
        if std::mem::take(&mut self.is_new) {
            let greeting = self.process()?.receive(SILENCE_WHILE_LOADING);
            if !greeting.as_ref().is_ok_and(|line| line == b"{}\n") {
                self.discard();
                return Err(self.unavailable(&format!(
                    "it {}",
                    greeting.map_or_else(|fate| fate.to_string(), |_| "is not an interpreter".into())
                )));
            }
        }
        if std::mem::take(&mut self.awaits_setup) {
            self.reply::<()>(SILENCE_WHILE_LOADING)?;
        }
        Ok(())
    }

    fn reply<T: DeserializeOwned>(&mut self, patience: Duration) -> Result<T, Fault> {
        let line = self.process()?.receive(patience);
        match line.and_then(|line| serde_json::from_slice(&line).map_err(Fate::Garbles)) {
            Ok(Reply::Ok(value)) => Ok(value),
            Ok(Reply::Error(raised)) => Err(Fault::Raised(raised)),
            Err(fate) => {
                self.discard();
                Err(Fault::Died(fate))
            }
        }
    }

    fn unavailable(&self, why: &str) -> Fault {
        let program = self.workers.launches[self.role as usize].program.display();
        Fault::Unavailable(Error(format!("cannot start `{program}`: {why}")))
    }

    fn release(&mut self) {
        // A worker that still owes a reply is only of use once that has been read.
        if self.process.is_some() && !matches!(self.settle(), Err(Fault::Died(_) | Fault::Unavailable(_))) {
            self.workers.idle[self.role as usize]
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .extend(self.process.take());
        }
    }
}

impl Drop for Remote<'_> {
    fn drop(&mut self) {
        self.release();
    }
}
