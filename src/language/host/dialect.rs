//! What a worker's replies mean in its own language.

use super::protocol::{Raised, RaisedKind, Reply};
use super::remote::Fault;
use crate::model::error::Error;
use crate::model::language::Language;
use crate::model::outcome::{Failure, FailureKind, Outcome};
use crate::model::span::Location;
use crate::model::value::Value;
use crate::project::Workspace;
use crate::reducer::declaration::Misfit;

/// Why a reducer cannot be run.
pub(crate) enum Obstacle {
    /// Nothing else can run either.
    Fatal(Error),
    Unfit(Misfit),
    /// What the source took for a field's reducer turned out to be some other note on its type.
    NoReducer,
    Unloaded {
        reason: String,
        remedy: String,
    },
}

/// What only a worker's language can say.
pub(crate) trait Dialect: Send + Sync {
    fn language(&self) -> Language;

    fn workspace(&self) -> &Workspace;

    /// What to do when no worker can be started.
    fn how_to_start(&self) -> &'static str;

    /// What to do about an exception while loading, if there is more to say than that the code needs too much.
    fn remedy(&self, raised: &Raised) -> Option<&'static str>;

    /// Whether an ordinary exception was meant.
    fn is_deliberate(&self, raised: &Raised) -> bool;

    /// Whether the exception comes from something that was not loaded.
    fn lacks_a_piece(&self, raised: &Raised) -> bool;

    /// The exception's text, as far as it helps.
    fn gist(&self, raised: &Raised) -> String {
        raised.first_line()
    }
}

impl dyn Dialect + '_ {
    /// `location` as a report shows it.
    pub fn shown(&self, location: &Location) -> Location {
        self.workspace().location(location.file.as_ref(), location.line)
    }

    /// Where loading failed, and how.
    pub fn explain(&self, raised: &Raised) -> String {
        let place = raised.location.as_ref().map_or("loading it".into(), |it| self.shown(it).to_string());
        if raised.kind == RaisedKind::Hang {
            return format!("{place} does not finish");
        }
        let said = format!("{place} {} {}: {}", self.language().raises(), raised.class, self.gist(raised));
        said.trim_end_matches(['.', ':', ' ']).into()
    }

    /// What went wrong with a request.
    pub fn account(&self, fault: Fault) -> String {
        match fault {
            Fault::Unavailable(error) => error.0,
            Fault::Died(death) => format!("it {death}"),
            Fault::Raised(raised) => self.explain(&raised),
        }
    }

    fn remedy_for(&self, raised: &Raised) -> &'static str {
        self.remedy(raised).unwrap_or("Keep what the reducer needs free of keys, services and run-time arguments.")
    }

    /// What a fault while loading means.
    pub fn obstacle(&self, fault: Fault) -> Obstacle {
        let (reason, remedy) = match fault {
            Fault::Unavailable(error) => return Obstacle::Fatal(Error(format!("{error}. {}", self.how_to_start()))),
            Fault::Died(death) => (format!("loading it {death}"), "Keep what the reducer needs free of effects."),
            Fault::Raised(raised) => (self.explain(&raised), self.remedy_for(&raised)),
        };
        Obstacle::Unloaded { reason, remedy: remedy.into() }
    }

    pub fn outcome(&self, reply: Reply<Value>) -> Outcome {
        match reply {
            Reply::Ok(value) => Outcome::Returned(value),
            Reply::Error(raised) => Outcome::Failed(self.failure_of(&raised)),
        }
    }

    pub fn failure(&self, fault: Fault) -> Failure {
        match fault {
            Fault::Raised(raised) => self.failure_of(&raised),
            Fault::Died(death) => Failure::new(FailureKind::Fatal, "fatal", death.to_string()),
            Fault::Unavailable(error) => Failure::new(FailureKind::Unloaded, &error.0, "Run it again."),
        }
    }

    pub fn failure_of(&self, raised: &Raised) -> Failure {
        let ordinary = |kind| Failure::new(kind, &raised.class, raised.message());
        let fatal = |what: &str| Failure::new(FailureKind::Fatal, "fatal", what);
        let failure = match raised.kind {
            // Where a hang is interrupted is a matter of chance, so it gets no location.
            RaisedKind::Hang => return fatal("hangs"),
            RaisedKind::Memory => fatal("runs out of memory"),
            RaisedKind::Exit => fatal("exits its process"),
            _ if self.lacks_a_piece(raised) => {
                Failure::new(FailureKind::Unloaded, &self.explain(raised), self.remedy_for(raised))
            }
            RaisedKind::Blocked => ordinary(FailureKind::Blocked),
            RaisedKind::Invariant => ordinary(FailureKind::Refusal),
            _ if self.is_deliberate(raised) => ordinary(FailureKind::Refusal),
            _ => ordinary(FailureKind::Crash),
        };
        Failure { location: raised.location.as_ref().map(|it| self.shown(it)), ..failure }
    }
}
