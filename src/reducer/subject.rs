//! All that the checker needs from a reducer in any language: a fast look and a close one.

use smol_str::SmolStr;

use crate::model::language::Language;
use crate::model::outcome::{Failure, FailureKind, Outcome};
use crate::model::scenario::Scenario;
use crate::model::shape::Shape;
use crate::model::span::Location;
use crate::model::value::Value;
use crate::model::witness::{Texts, Witness};
use crate::reducer::generate::{Case, Domain, Round, Start};
use crate::reducer::law::{Equation, Expr};

pub(crate) trait Subject: Sync {
    fn profile(&self) -> &Profile;

    /// Runs many cases over one pool of values and says which look wrong. It may raise false
    /// suspicions, because nothing is reported until [`Self::probe`] has confirmed it.
    /// It may leave cases out once it has taken `seconds`.
    fn screen(&self, round: &Round, assignments: &[Assignment<'_>], seconds: f64) -> Screening;

    /// Evaluates expressions on fresh copies of one scenario. `None` means that its values
    /// could not be built, for instance because a validator turned them down.
    fn probe(&self, probe: &Probe<'_>) -> Option<Probed>;

    /// Lines of the reducer and its helpers that no case has run.
    fn unreached(&self) -> Vec<Location> {
        Vec::new()
    }

    /// How its language shows the values of `witness`, if that cannot be told from the values alone.
    fn texts(&self, _witness: &Witness) -> Option<Texts> {
        None
    }
}

/// What is known about a reducer before it is called.
#[derive(Clone)]
pub(crate) struct Profile {
    pub domain: Domain,
    pub batch: bool,
    pub invariants: Vec<String>,
    pub language: Language,
    pub none_fits_state: bool,
    pub none_fits_update: bool,
    /// Whether [`Expr::Reload`] can be evaluated.
    pub has_serialiser: bool,
    /// Whether unreached lines are worth more rounds. A library's are not the user's concern.
    pub seeks_coverage: bool,
    /// Variants of the update's type that its shape may lack. Each must be drawn for a law to hold.
    pub variants: Vec<SmolStr>,
    /// What its inputs keep from being tested.
    pub notes: Vec<String>,
}

impl Profile {
    /// Whether a compiler has checked the types, so that no input is a guess.
    pub fn is_compiled(&self) -> bool {
        self.language == Language::Rust
    }

    /// Whether the language has a second kind of nothing.
    pub fn has_undefined(&self) -> bool {
        self.language == Language::JavaScript
    }

    /// Whether the declared types promise that `scenario` is valid input, so `failure` cannot be blamed on a guess.
    pub fn vouches_for(&self, scenario: &Scenario, failure: &Failure) -> bool {
        let Domain { start, states, updates, samples, .. } = &self.domain;
        let start_is_sure = match start {
            Start::Value(_) => true,
            Start::Guessed(_) => false,
            Start::Unset | Start::Drawn => states.shape.declares(&scenario.start),
        };
        let is_sure = |write: &Value| updates.shape.declares(write) || samples.contains(write);
        // `{}` is a `dict`, but a reducer that wants certain keys in it has not said which.
        let has_open_map = updates.shape.any(|shape| matches!(shape, Shape::Map(_, values) if **values == Shape::Any));
        let has_empty_map = scenario.writes().any(|write| write.any(&|part| *part == Value::Map(Vec::new())));
        let fails_on_any_map = failure.kind == FailureKind::Fatal || failure.message.contains("'dict'");
        let may_lack_a_key = has_open_map && has_empty_map && !fails_on_any_map;
        self.is_compiled() || (start_is_sure && scenario.writes().all(is_sure) && !may_lack_a_key)
    }
}

/// One equation over some cases of a round.
pub(crate) struct Assignment<'a> {
    pub equation: &'a Equation,
    pub cases: Vec<Case>,
    /// Look for mutation, effects and new kinds of exception after each case.
    pub watch: bool,
    /// Note which lines run.
    pub trace: bool,
    /// Hand back the left side's value for this many cases.
    pub collect: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CaseStatus {
    Agree,
    /// A watched call that returned the state as it was.
    Idle,
    Differ,
    /// Two lists of the very same items.
    Reordered,
    LeftRaised,
    RightRaised,
    BothRaised,
    /// Something changed or went badly wrong, and only a probe can say what.
    Suspect,
    /// The worker died somewhere in the round.
    Lost,
    /// The inputs could not be built.
    Skipped,
}

/// The result of one round.
#[derive(Debug, Default)]
pub(crate) struct Screening {
    /// What each of the round's recipes led to. A wide round's are left out, since they are large.
    pub states: Vec<Value>,
    pub assignments: Vec<Screened>,
}

/// The result of one [`Assignment`]. One that hangs or runs out of time leaves the last cases without a status.
#[derive(Debug, Default)]
pub(crate) struct Screened {
    pub statuses: Vec<CaseStatus>,
    /// The first case that raised each kind of exception, and a name for that kind.
    pub raised: Vec<(usize, String)>,
    /// Cases that ran a line for the first time.
    pub novel: Vec<usize>,
    /// A case, and the left side's value.
    pub collected: Vec<(usize, Value)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Probe<'a> {
    pub scenario: &'a Scenario,
    pub exprs: &'a [Expr],
    pub mode: Mode,
    /// Give up on a hang early. Only for shrinking one that is already known.
    pub hurried: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    Plain,
    /// Observe the first expression's operands and effects.
    Watched,
    /// Run on another thread and, where there is a worker, in a process with another hash seed and clock.
    Elsewhere,
}

#[derive(Debug, Default)]
pub(crate) struct Probed {
    pub state: Value,
    pub outcomes: Vec<Outcome>,
    /// Whether the language's own equality joins the first two outcomes.
    pub equal: bool,
    /// When watched: the state and each update, before and after the first expression.
    pub operands: Vec<(Value, Value)>,
    pub effects: Vec<Effect>,
}

impl Probed {
    /// Every expression ended in `failure`.
    pub fn failed(probe: &Probe<'_>, failure: &Failure) -> Self {
        let outcomes = vec![Outcome::Failed(failure.clone()); probe.exprs.len().max(1)];
        Self { state: probe.scenario.start.clone(), outcomes, ..Self::default() }
    }
}

/// Something that a call did outside its arguments.
#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub description: String,
    /// Set if it changed a variable, as opposed to touching a file, a socket or a process.
    pub variable: Option<String>,
    pub location: Option<Location>,
}
