//! Evaluates laws on a Rust reducer's own types.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::closure::{Data, Fold};
use super::panics;
use crate::model::outcome::{Failure, FailureKind, Outcome};
use crate::model::value::Value;
use crate::reducer::generate::Round;
use crate::reducer::law::Expr;
use crate::reducer::subject::{Assignment, CaseStatus, Mode, Probe, Probed, Profile, Screened, Screening, Subject};

pub(super) type Invariant<S> = Arc<dyn Fn(&S) -> bool + Send + Sync>;

pub(super) struct Kernel<S: Data, U: Data> {
    pub fold: Fold<S, U>,
    pub invariants: Vec<Invariant<S>>,
    /// The result takes the place of the state that was passed in.
    pub aliased: bool,
    pub profile: Profile,
}

enum NoResult {
    Failed(Box<Failure>),
    /// An update cannot serve as a state, or the other way round.
    Mistyped,
}

struct Operands<'a, S, U> {
    state: &'a S,
    updates: [Option<&'a U>; 3],
}

/// Borrows `value` as a `To` when that is its type, and converts it when it is not.
pub(super) fn cast<From: Data, To: Data>(value: Cow<'_, From>) -> Option<Cow<'_, To>> {
    match value {
        Cow::Borrowed(same) if (same as &dyn Any).is::<To>() => (same as &dyn Any).downcast_ref().map(Cow::Borrowed),
        other => {
            let mut slot = Some(other.into_owned());
            let same = (&mut slot as &mut dyn Any).downcast_mut::<Option<To>>().and_then(Option::take);
            same.or_else(|| Value::of(&slot?).ok()?.to().ok()).map(Cow::Owned)
        }
    }
}

pub(super) fn call<S: Data, U: Data>(fold: &Fold<S, U>, state: Cow<'_, S>, updates: &[&U]) -> Result<S, Failure> {
    panics::catch(|| fold(state, updates))?.map_err(|message| Failure::new(FailureKind::Refusal, "Err", message))
}

impl From<Failure> for NoResult {
    fn from(failure: Failure) -> Self {
        NoResult::Failed(Box::new(failure))
    }
}

impl<S: Data, U: Data> Kernel<S, U> {
    fn state<'a>(&self, expr: &Expr, operands: &Operands<'a, S, U>) -> Result<Cow<'a, S>, NoResult> {
        match expr {
            Expr::State => Ok(Cow::Borrowed(operands.state)),
            Expr::None | Expr::Undefined => Value::None.to().map(Cow::Owned).map_err(|_| NoResult::Mistyped),
            Expr::Update(_) => cast(self.update(expr, operands)?).ok_or(NoResult::Mistyped),
            Expr::Call(state, updates) => {
                let state = self.state(state, operands)?;
                let result = if let [only] = updates.as_slice() {
                    call(&self.fold, state, &[&*self.update(only, operands)?])
                } else {
                    let updates = updates.iter().map(|it| self.update(it, operands)).collect::<Result<Vec<_>, _>>()?;
                    call(&self.fold, state, &updates.iter().map(|it| &**it).collect::<SmallVec<[&U; 3]>>())
                };
                Ok(Cow::Owned(result?))
            }
            Expr::Reload(inner) => self.state(inner, operands),
            Expr::Checked(index, inner) => {
                let state = self.state(inner, operands)?;
                let holds = panics::catch(|| self.invariants[*index](&state))?;
                if holds { Ok(state) } else { Err(Failure::new(FailureKind::Refusal, "invariant", "").into()) }
            }
        }
    }

    fn update<'a>(&self, expr: &Expr, operands: &Operands<'a, S, U>) -> Result<Cow<'a, U>, NoResult> {
        match expr {
            Expr::Update(index) => operands.updates[*index].map(Cow::Borrowed),
            Expr::None | Expr::Undefined => Value::None.to().ok().map(Cow::Owned),
            _ => cast(self.state(expr, operands)?),
        }
        .ok_or(NoResult::Mistyped)
    }

    fn fold_history<'a>(&self, start: &Value, history: impl Iterator<Item = &'a U>) -> Option<S> {
        let step = |state: S, update| call(&self.fold, Cow::Borrowed(&state), &[update]).unwrap_or(state);
        Some(history.fold(start.to().ok()?, step))
    }

    fn run(&self, assignment: &Assignment<'_>, states: &[Option<S>], updates: &[Option<U>]) -> Screened {
        let mut screened = Screened { statuses: Vec::with_capacity(assignment.cases.len()), ..Screened::default() };
        for (index, &[state, a, b, c]) in assignment.cases.iter().enumerate() {
            let Some(state) = &states[state] else {
                screened.statuses.push(CaseStatus::Skipped);
                continue;
            };
            let operands = Operands { state, updates: [a, b, c].map(|update| updates.get(update)?.as_ref()) };
            let [left, right] = assignment.equation.0.each_ref().map(|expr| self.state(expr, &operands));
            screened.statuses.push(match (&left, &right) {
                (Ok(left), Ok(right)) if left != right => CaseStatus::Differ,
                (Ok(left), Ok(_)) if assignment.watch && **left == *state => CaseStatus::Idle,
                (Ok(_), Ok(_)) => CaseStatus::Agree,
                (Err(NoResult::Mistyped), _) | (_, Err(NoResult::Mistyped)) => CaseStatus::Skipped,
                (Err(_), Ok(_)) => CaseStatus::LeftRaised,
                (Ok(_), Err(_)) => CaseStatus::RightRaised,
                (Err(_), Err(_)) => CaseStatus::BothRaised,
            });
            match left {
                Ok(result) if index < assignment.collect => {
                    screened.collected.extend(Value::of(&*result).map(|result| (index, result)));
                }
                Err(NoResult::Failed(failure)) if assignment.watch => {
                    let kind = failure.location.as_ref().map(ToString::to_string).unwrap_or_default();
                    let is_new = screened.raised.iter().all(|(_, known)| *known != kind);
                    if is_new {
                        screened.raised.push((index, kind));
                    }
                }
                _ => {}
            }
        }
        screened
    }
}

impl<S: Data, U: Data> Subject for Kernel<S, U> {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn screen(&self, round: &Round, assignments: &[Assignment<'_>]) -> Screening {
        let updates: Vec<Option<U>> = round.updates.iter().map(|update| update.to().ok()).collect();
        let states: Vec<Option<S>> = (round.states.iter())
            .map(|it| self.fold_history(&it.start, it.history.iter().filter_map(|&index| updates[index].as_ref())))
            .collect();
        let shown = if round.wide { &[] } else { &states[..] };
        Screening {
            states: shown.iter().map(|state| Value::of(state).unwrap_or_default()).collect(),
            assignments: assignments.iter().map(|assignment| self.run(assignment, &states, &updates)).collect(),
        }
    }

    fn probe(&self, probe: &Probe<'_>) -> Option<Probed> {
        // A new thread has its own thread-locals and hash keys, as a new process would.
        if probe.mode == Mode::Elsewhere {
            let here = Probe { mode: Mode::Plain, ..*probe };
            return std::thread::scope(|scope| scope.spawn(|| self.probe(&here)).join().ok().flatten());
        }
        let build = |values: &[Value]| values.iter().map(|value| value.to().ok()).collect::<Option<Vec<U>>>();
        let (history, updates) = (build(&probe.scenario.history)?, build(&probe.scenario.updates)?);
        let state = self.fold_history(&probe.scenario.start, history.iter())?;
        let operands = Operands { state: &state, updates: [0, 1, 2].map(|index| updates.get(index)) };
        let observe =
            || [Value::of(&state)].into_iter().chain(updates.iter().map(Value::of)).collect::<Result<Vec<_>, _>>().ok();

        let before = observe()?;
        let evaluate = |expr| self.state(expr, &operands).map(Cow::into_owned);
        let mut results = vec![evaluate(&probe.exprs[0])];
        let mut changes = Vec::new();
        if probe.mode == Mode::Watched {
            let mut after = observe()?;
            if self.aliased
                && let Ok(result) = &results[0]
            {
                after[0] = Value::of(result).ok()?;
            }
            changes = before.iter().cloned().zip(after).collect();
        }
        results.extend(probe.exprs[1..].iter().map(evaluate));

        let equal = matches!(results.as_slice(), [Ok(left), Ok(right), ..] if left == right);
        let outcomes = results.into_iter().map(|result| match result {
            Ok(value) => Value::of(&value).ok().map(Outcome::Returned),
            Err(NoResult::Failed(failure)) => Some(Outcome::Failed(*failure)),
            Err(NoResult::Mistyped) => None,
        });
        let outcomes = outcomes.collect::<Option<_>>()?;
        Some(Probed { state: before.into_iter().next()?, outcomes, equal, operands: changes, effects: Vec::new() })
    }
}
