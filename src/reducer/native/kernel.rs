//! Evaluates laws on a Rust reducer's own types.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::closure::{Fold, Plain};
use super::ledger::Ledger;
use super::panics;
use crate::model::language::Language;
use crate::model::outcome::{Failure, FailureKind, Outcome};
use crate::model::value::Value;
use crate::model::witness::{Side, SideKind, Texts, Witness};
use crate::reducer::generate::Round;
use crate::reducer::law::Expr;
use crate::reducer::subject::{Assignment, CaseStatus, Mode, Probe, Probed, Profile, Screened, Screening, Subject};

pub(super) type Invariant<S> = Arc<dyn Fn(&S) -> bool + Send + Sync>;
pub(super) type Equality<S> = Arc<dyn Fn(&S, &S) -> bool + Send + Sync>;

pub(super) struct Kernel<S: Plain, U: Plain> {
    pub fold: Fold<S, U>,
    pub invariants: Vec<Invariant<S>>,
    /// Takes the place of `PartialEq`.
    pub equality: Option<Equality<S>>,
    /// The result takes the place of the state that was passed in.
    pub aliased: bool,
    pub states: Arc<Ledger<S>>,
    pub updates: Arc<Ledger<U>>,
    pub profile: Profile,
}

enum NoResult {
    Failed(Box<Failure>),
    /// An update cannot serve as a state, or the other way round.
    Mistyped,
}

type Evaluated<'a, S> = Result<Cow<'a, S>, NoResult>;

struct Operands<'a, S, U> {
    state: &'a S,
    updates: &'a [Option<&'a U>],
}

/// Borrows `value` as a `To` when that is its type, and converts it when it is not.
fn cast<'a, From: Plain, To: Plain>(value: Cow<'a, From>, from: &Ledger<From>, to: &Ledger<To>) -> Option<Cow<'a, To>> {
    match value {
        Cow::Borrowed(same) if (same as &dyn Any).is::<To>() => (same as &dyn Any).downcast_ref().map(Cow::Borrowed),
        other => {
            let mut slot = Some(other.into_owned());
            let same = (&mut slot as &mut dyn Any).downcast_mut::<Option<To>>().and_then(Option::take);
            same.or_else(|| to.abilities.build(&from.abilities.view(&slot?))).map(Cow::Owned)
        }
    }
}

pub(super) fn call<S: Plain, U: Plain>(fold: &Fold<S, U>, state: Cow<'_, S>, updates: &[&U]) -> Result<S, Failure> {
    panics::catch(|| fold(state, updates))?.map_err(|message| Failure::new(FailureKind::Refusal, "Err", message))
}

impl From<Failure> for NoResult {
    fn from(failure: Failure) -> Self {
        NoResult::Failed(Box::new(failure))
    }
}

impl<S: Plain, U: Plain> Kernel<S, U> {
    fn state<'a>(&self, expr: &Expr, operands: &Operands<'a, S, U>) -> Evaluated<'a, S> {
        match expr {
            Expr::State => Ok(Cow::Borrowed(operands.state)),
            Expr::None | Expr::Undefined => self.states.get(&Value::None).map(Cow::Owned).ok_or(NoResult::Mistyped),
            Expr::Update(_) => {
                cast(self.update(expr, operands)?, &self.updates, &self.states).ok_or(NoResult::Mistyped)
            }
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

    fn update<'a>(&self, expr: &Expr, operands: &Operands<'a, S, U>) -> Evaluated<'a, U> {
        match expr {
            Expr::Update(index) => operands.updates.get(*index).copied().flatten().map(Cow::Borrowed),
            Expr::None | Expr::Undefined => self.updates.get(&Value::None).map(Cow::Owned),
            _ => cast(self.state(expr, operands)?, &self.states, &self.updates),
        }
        .ok_or(NoResult::Mistyped)
    }

    /// Two states that do not even equal themselves, as with NaN, are told apart by how they look.
    fn are_equal(&self, a: &S, b: &S) -> Result<bool, Failure> {
        let equal = |a, b| self.equality.as_ref().map_or_else(|| a == b, |equality| equality(a, b));
        let look_alike = || self.states.abilities.view(a).is_same_as(&self.states.abilities.view(b));
        panics::catch(|| equal(a, b) || (!equal(a, a) && !equal(b, b) && look_alike()))
    }

    fn fold_history<'a>(&self, start: &Value, history: impl Iterator<Item = &'a U>) -> Option<S> {
        let step = |state: S, update| call(&self.fold, Cow::Borrowed(&state), &[update]).unwrap_or(state);
        Some(history.fold(self.states.get(start)?, step))
    }

    fn status(&self, [left, right]: [&Evaluated<'_, S>; 2], watched_state: Option<&S>) -> CaseStatus {
        match (left, right) {
            (Ok(left), Ok(right)) => match self.are_equal(left, right) {
                Ok(true) if watched_state.is_some_and(|state| self.are_equal(left, state) == Ok(true)) => {
                    CaseStatus::Idle
                }
                Ok(true) => CaseStatus::Agree,
                Ok(false) => CaseStatus::Differ,
                Err(_) => CaseStatus::Suspect,
            },
            (Err(NoResult::Mistyped), _) | (_, Err(NoResult::Mistyped)) => CaseStatus::Skipped,
            (Err(_), Ok(_)) => CaseStatus::LeftRaised,
            (Ok(_), Err(_)) => CaseStatus::RightRaised,
            (Err(_), Err(_)) => CaseStatus::BothRaised,
        }
    }

    fn run(&self, assignment: &Assignment<'_>, states: &[Option<S>], updates: &[Option<U>]) -> Screened {
        let mut screened = Screened { statuses: Vec::with_capacity(assignment.cases.len()), ..Screened::default() };
        for (index, &[state, a, b, c]) in assignment.cases.iter().enumerate() {
            let Some(state) = &states[state] else {
                screened.statuses.push(CaseStatus::Skipped);
                continue;
            };
            let operands = Operands { state, updates: &[a, b, c].map(|update| updates.get(update)?.as_ref()) };
            let [left, right] = assignment.equation.0.each_ref().map(|expr| self.state(expr, &operands));
            screened.statuses.push(self.status([&left, &right], assignment.watch.then_some(state)));
            match left {
                Ok(result) if index < assignment.collect => {
                    screened.collected.push((index, self.states.abilities.view(&result)));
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

    /// The state of the probe's scenario, and its updates.
    fn inputs(&self, probe: &Probe<'_>) -> Option<(S, Vec<U>)> {
        let build = |keys: &[Value]| keys.iter().map(|key| self.updates.get(key)).collect::<Option<Vec<U>>>();
        let (history, updates) = (build(&probe.scenario.history)?, build(&probe.scenario.updates)?);
        Some((self.fold_history(&probe.scenario.start, history.iter())?, updates))
    }

    fn evaluate(&self, expr: &Expr, state: &S, updates: &[U]) -> Result<S, NoResult> {
        let updates: Vec<Option<&U>> = updates.iter().map(Some).collect();
        self.state(expr, &Operands { state, updates: &updates }).map(Cow::into_owned)
    }

    /// A new thread has its own thread-locals and hash keys, as a new process would.
    fn evaluate_elsewhere(&self, probe: &Probe<'_>) -> Option<Result<S, NoResult>> {
        let work = || self.inputs(probe).map(|(state, updates)| self.evaluate(&probe.exprs[0], &state, &updates));
        std::thread::scope(|scope| scope.spawn(work).join().ok()?)
    }
}

impl<S: Plain, U: Plain> Subject for Kernel<S, U> {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn screen(&self, round: &Round, assignments: &[Assignment<'_>], _: f64) -> Screening {
        let updates: Vec<Option<U>> = round.updates.iter().map(|update| self.updates.get(update)).collect();
        let states: Vec<Option<S>> = (round.states.iter())
            .map(|it| self.fold_history(&it.start, it.history.iter().filter_map(|&index| updates[index].as_ref())))
            .collect();
        let shown = if round.wide { &[] } else { &states[..] };
        let view = |state: &Option<S>| state.as_ref().map(|it| self.states.abilities.view(it)).unwrap_or_default();
        Screening {
            states: shown.iter().map(view).collect(),
            assignments: assignments.iter().map(|assignment| self.run(assignment, &states, &updates)).collect(),
        }
    }

    fn probe(&self, probe: &Probe<'_>) -> Option<Probed> {
        let (state, updates) = self.inputs(probe)?;
        let view = |state: &S| self.states.abilities.view(state);
        let observe = |state| [view(state)].into_iter().chain(updates.iter().map(|it| self.updates.abilities.view(it)));
        let evaluate = |expr| self.evaluate(expr, &state, &updates);

        let mut probed = Probed { state: view(&state), ..Probed::default() };
        let mut results = Vec::new();
        match probe.mode {
            Mode::Plain => results.push(evaluate(&probe.exprs[0])),
            Mode::Elsewhere => results.extend([self.evaluate_elsewhere(probe)?, evaluate(&probe.exprs[0])]),
            Mode::Watched => {
                let before: Vec<Value> = observe(&state).collect();
                let result = evaluate(&probe.exprs[0]);
                let after = if self.aliased { result.as_ref().unwrap_or(&state) } else { &state };
                probed.operands =
                    before.into_iter().zip([view(after)].into_iter().chain(observe(&state).skip(1))).collect();
                results.push(result);
            }
        }
        results.extend(probe.exprs[1..].iter().map(evaluate));
        if let [Ok(left), Ok(right), ..] = results.as_slice() {
            match self.are_equal(left, right) {
                Ok(equal) => probed.equal = equal,
                // A result that cannot be compared is of no use, so the panic counts as that of both calls.
                Err(panic) => results = results.iter().map(|_| Err(panic.clone().into())).collect(),
            }
        }
        for result in results.into_iter().take(probe.exprs.len()) {
            probed.outcomes.push(match result {
                Ok(value) => Outcome::Returned(view(&value)),
                Err(NoResult::Failed(failure)) => Outcome::Failed(*failure),
                Err(NoResult::Mistyped) => return None,
            });
        }
        Some(probed)
    }

    fn texts(&self, witness: &Witness) -> Option<Texts> {
        let side = |side: &Side| match (&side.outcome, side.kind) {
            (Outcome::Returned(part), SideKind::Missing | SideKind::Length) => part.brief_in(Language::Rust),
            (Outcome::Returned(update), SideKind::Afterwards(1..)) => self.updates.text(update),
            (Outcome::Returned(state), _) => self.states.text(state),
            (failed, _) => failed.phrase(Language::Rust),
        };
        let updates = |keys: &[Value]| keys.iter().map(|key| self.updates.text(key)).collect::<Vec<_>>();
        Some(Texts {
            operands: [vec![self.states.text(&witness.state)], updates(&witness.scenario.updates)].concat(),
            history: updates(&witness.scenario.history),
            sides: witness.sides.iter().map(side).collect(),
        })
    }
}
