//! The frame of every request and reply, and the facts about anything that goes wrong.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::graph::simulation::Question;
use crate::model::span::Location;

/// Something that a worker can be asked. Its fields are the arguments.
pub(crate) trait Request: Serialize {
    /// The worker's module and function.
    const NAME: &'static str;
    type Reply: DeserializeOwned;
}

/// Gives each request its name and the type of its reply.
macro_rules! requests {
    ($($request:ty = $name:literal -> $reply:ty;)+) => {
        $(impl $crate::language::host::protocol::Request for $request {
            const NAME: &'static str = $name;
            type Reply = $reply;
        })+
    };
}
pub(crate) use requests;

#[derive(Serialize)]
pub(crate) struct Envelope<'a, R> {
    pub call: &'static str,
    /// The worker imports these, and forks a process that answers this request and all until [`Leave`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolated_after: Option<&'a [String]>,
    #[serde(flatten)]
    pub arguments: &'a R,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reply<T> {
    Ok(T),
    Error(Box<Raised>),
}

/// What a worker says after a request. A question is answered with one line, after which it goes on.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Turn<T> {
    Ok(T),
    Error(Box<Raised>),
    Question(Box<Question>),
}

#[derive(Serialize)]
pub(crate) struct Enter;

#[derive(Serialize)]
pub(crate) struct Leave;

requests! {
    Enter = "isolation.enter" -> ();
    Leave = "isolation.leave" -> ();
}

/// The facts about an exception. What they mean is for the language's dialect to say.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Raised {
    pub kind: RaisedKind,
    pub class: String,
    message: String,
    /// The innermost line of the user's code.
    pub location: Option<Location>,
    /// The library modules that were running below that line.
    pub through: Vec<String>,
    /// Whether it came from a `raise`, `assert` or `throw` statement.
    pub explicit: bool,
    /// What the guard refused.
    effect: Option<Effect>,
    /// The message may quote a data file. A worker that leaves out such words itself does not say this.
    #[serde(default)]
    has_read_data: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RaisedKind {
    Raise,
    Invariant,
    Hang,
    Memory,
    Exit,
    Blocked,
    Unloaded,
    /// The worker gave up on code that cannot go on with stand-ins. The message is its own.
    Stopped,
}

/// Something that user code did, or tried to do, outside its process.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Effect {
    pub act: Act,
    /// The name of the file, without its folder.
    #[serde(default)]
    pub file: String,
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Act {
    UseNetwork,
    StartProcess,
    SignalProcess,
    WriteFile,
    WriteScratch,
    ReadFile,
    ReadSecret,
    ListFolder,
    SetVariable,
    RemoveVariable,
    ReadTerminal,
}

impl Raised {
    /// For telling what went wrong, and never for showing.
    pub fn raw_message(&self) -> &str {
        &self.message
    }

    pub fn message(&self) -> String {
        match &self.effect {
            None if self.has_read_data => "(withheld, since the code has read a data file)".into(),
            Some(effect) => format!("reducer-lab does not run code that {}", effect.phrase()),
            None => self.message.clone(),
        }
    }

    pub fn first_line(&self) -> String {
        self.message().lines().next().unwrap_or_default().into()
    }
}

impl Effect {
    /// What the code does.
    pub fn phrase(&self) -> String {
        match self.act {
            Act::UseNetwork => "uses the network".into(),
            Act::StartProcess => "starts a process".into(),
            Act::SignalProcess => "signals another process".into(),
            Act::WriteFile => format!("writes the file `{}`", self.file),
            Act::WriteScratch => "writes a temporary file".into(),
            Act::ReadFile | Act::ReadSecret => format!("reads the file `{}`", self.file),
            Act::ListFolder => "lists a folder".into(),
            Act::SetVariable => "sets an environment variable".into(),
            Act::RemoveVariable => "removes an environment variable".into(),
            Act::ReadTerminal => "reads from the terminal".into(),
        }
    }
}
