//! What a worker's replies mean in its own language.

use super::protocol::{Raised, RaisedKind, Reply};
use super::remote::Fault;
use crate::model::error::Error;
use crate::model::outcome::{Failure, FailureKind, Outcome};
use crate::model::span::Location;
use crate::model::value::Value;
use crate::project::Obstacle;

/// What only a reducer's language can say.
pub(crate) trait Dialect: Sync {
    /// What to do when no worker can be started.
    const HOW_TO_START: &'static str;
    /// Whether collections tell objects apart by identity, so that a write that arrives again must be a new one.
    const COMPARES_BY_IDENTITY: bool;

    /// Why loading failed, and what to do about it.
    fn explain(&self, raised: &Raised) -> (String, String);

    /// Whether an ordinary exception was meant.
    fn is_deliberate(&self, raised: &Raised) -> bool;

    /// Whether the exception comes from something that was not loaded.
    fn lacks_a_piece(&self, raised: &Raised) -> bool;

    /// Whether the reducer or a helper ever reads the outside variable `name`.
    fn reads(&self, name: &str) -> bool;

    /// `location` as a report shows it.
    fn shown(&self, location: Location) -> Location;

    /// What a fault while loading means.
    fn obstacle(&self, fault: Fault) -> Obstacle {
        let (reason, remedy) = match fault {
            Fault::Unavailable(error) => return Obstacle::Fatal(Error(format!("{error}. {}", Self::HOW_TO_START))),
            Fault::Died(fate) => (format!("loading it {fate}"), "Keep what the reducer needs free of effects.".into()),
            Fault::Raised(raised) => self.explain(&raised),
        };
        Obstacle::Unloaded(reason, remedy)
    }

    fn outcome(&self, reply: Reply<Value>) -> Outcome {
        match reply {
            Reply::Ok(value) => Outcome::Returned(value),
            Reply::Error(raised) => Outcome::Failed(self.failure(Fault::Raised(raised))),
        }
    }

    fn failure(&self, fault: Fault) -> Failure {
        let raised = match fault {
            Fault::Raised(raised) => raised,
            Fault::Died(fate) => return Failure::new(FailureKind::Fatal, "fatal", fate.to_string()),
            Fault::Unavailable(error) => return Failure::new(FailureKind::Unloaded, &error.0, "Run it again."),
        };
        let ordinary = |kind| Failure::new(kind, &raised.class, &raised.message);
        let fatal = |fate: &str| Failure::new(FailureKind::Fatal, "fatal", fate);
        let failure = match (raised.kind, self.lacks_a_piece(&raised).then(|| self.explain(&raised))) {
            (RaisedKind::Hang, _) => fatal("hangs"),
            (RaisedKind::Memory, _) => fatal("runs out of memory"),
            (RaisedKind::Exit, _) => fatal("exits its process"),
            (_, Some((reason, remedy))) => Failure::new(FailureKind::Unloaded, &reason, remedy),
            (RaisedKind::Blocked, _) => ordinary(FailureKind::Blocked),
            (RaisedKind::Invariant, _) => ordinary(FailureKind::Refusal),
            _ if self.is_deliberate(&raised) => ordinary(FailureKind::Refusal),
            _ => ordinary(FailureKind::Crash),
        };
        // Where a hang is interrupted is a matter of chance.
        let location = raised.location.filter(|_| raised.kind != RaisedKind::Hang);
        Failure { location: location.map(|it| self.shown(it)), ..failure }
    }
}
