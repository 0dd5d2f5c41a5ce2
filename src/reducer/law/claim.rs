//! Every law, written once. Screening, shrinking, replay and reports all read these equations.

use super::expr::{Equation, Expr};
use crate::model::law::Claim;

const S: Expr = Expr::State;
const A: Expr = Expr::Update(0);
const B: Expr = Expr::Update(1);

fn f(state: Expr, update: Expr) -> Expr {
    batch(state, [update])
}

fn batch<const N: usize>(state: Expr, updates: [Expr; N]) -> Expr {
    Expr::Call(Box::new(state), updates.into())
}

fn reload(value: Expr) -> Expr {
    Expr::Reload(Box::new(value))
}

/// If this holds for every number of writes, no way of batching them makes a difference.
fn last_write_apart(writes: usize) -> [Expr; 2] {
    let first = |count| Expr::Call(Box::new(S), (0..count).map(Expr::Update).collect());
    [f(first(writes - 1), Expr::Update(writes - 1)), first(writes)]
}

impl Claim {
    /// The equation that tests this claim on so many updates.
    pub(crate) fn equation(&self, updates: usize, is_batch: bool, invariants: &[String]) -> Option<Equation> {
        if *self == Claim::Associative && is_batch && updates > 1 {
            return Some(Equation(last_write_apart(updates)));
        }
        self.equations(is_batch, invariants).into_iter().find(|equation| equation.arity() == updates)
    }

    /// The equations that screening tests this claim with, each with a different number of updates.
    pub(crate) fn equations(&self, is_batch: bool, invariants: &[String]) -> Vec<Equation> {
        let sides = match self {
            Claim::Associative if is_batch => vec![last_write_apart(2), last_write_apart(3)],
            Claim::Associative => vec![[f(f(S, A), B), f(S, f(A, B))]],
            Claim::Commutative => vec![[f(f(S, A), B), f(f(S, B), A)]],
            Claim::Idempotent => vec![[f(f(S, A), A), f(S, A)]],
            // For these only a raise on the left counts. The right side shows that the rest is valid.
            Claim::TakesNoneState => vec![[f(Expr::None, A), f(S, A)]],
            Claim::TakesNoneUpdate => vec![[f(S, Expr::None), S]],
            Claim::TakesUndefinedState => vec![[f(Expr::Undefined, A), f(S, A)]],
            Claim::TakesUndefinedUpdate => vec![[f(S, Expr::Undefined), S]],
            Claim::Invariant(name) => {
                let index = invariants.iter().position(|known| known == name);
                index.map(|index| [Expr::Checked(index, Box::new(f(S, A))), f(S, A)]).into_iter().collect()
            }
            Claim::SurvivesCheckpoint => vec![[reload(f(reload(S), A)), reload(f(S, A))]],
            Claim::FirstWriteHarmless => vec![[A, f(Expr::None, A)]],
            Claim::AbsorbsEcho => vec![[f(S, S), S], [f(S, f(S, A)), f(S, A)]],
            // The other claims are about a single call, which is made twice.
            _ if is_batch => vec![[f(S, A), f(S, A)], [batch(S, [A, B]), batch(S, [A, B])]],
            _ => vec![[f(S, A), f(S, A)]],
        };
        sides.into_iter().map(Equation).collect()
    }

    /// Whether it puts nothing in the place of the state.
    pub(crate) fn is_about_a_missing_state(&self) -> bool {
        matches!(self, Claim::TakesNoneState | Claim::TakesUndefinedState | Claim::FirstWriteHarmless)
    }

    /// The state after the update `a`.
    pub(crate) fn single_call() -> Expr {
        f(S, A)
    }

    /// A call whose two arguments are one object.
    pub(crate) fn aliased_call() -> Equation {
        Equation([f(S, S), f(S, S)])
    }

    /// The inner call on associativity's right side, which must itself be a valid update.
    pub(crate) fn merged_updates() -> Expr {
        f(A, B)
    }
}
