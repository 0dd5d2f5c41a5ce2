//! The little language that laws are written in.

use crate::model::language::Language;

/// The names of the state and of each update.
pub(crate) const OPERANDS: [&str; 4] = ["s", "a", "b", "c"];
/// The list of the updates after those, in a long batch.
pub(crate) const MORE: &str = "more";

/// The name of the state for 0, and of an update from 1 on.
pub(crate) fn operand(position: usize) -> String {
    OPERANDS.get(position).map_or_else(|| format!("{MORE}[{}]", position - OPERANDS.len()), |&name| name.into())
}

/// An expression over a reducer `f`, a state `s` and updates `a`, `b`, `c` and so on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expr {
    State,
    Update(usize),
    None,
    Undefined,
    /// One call of the reducer. Only a batch reducer is given several updates.
    Call(Box<Expr>, Vec<Expr>),
    /// The value as a checkpoint gives it back.
    Reload(Box<Expr>),
    /// The value, or a refusal when it breaks the user's invariant with this index.
    Checked(usize, Box<Expr>),
}

/// Two expressions that should be equal.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Equation(pub [Expr; 2]);

impl Expr {
    /// The text of the expression, in Python's notation.
    pub fn render(&self, batch: bool) -> String {
        self.code(batch, Language::Python, &mut |_| false)
    }

    /// The expression as code. `is_copied` is asked about each use of an operand, from left to right.
    pub fn code(&self, batch: bool, language: Language, is_copied: &mut dyn FnMut(&str) -> bool) -> String {
        let mut operand = |position| {
            let name = operand(position);
            if is_copied(&name) { format!("copy({name})") } else { name }
        };
        match self {
            Expr::State => operand(0),
            Expr::Update(index) => operand(index + 1),
            Expr::None => language.none().into(),
            Expr::Undefined => "undefined".into(),
            Expr::Call(state, updates) => {
                let state = state.code(batch, language, is_copied);
                let updates: Vec<String> = updates.iter().map(|it| it.code(batch, language, is_copied)).collect();
                let updates = updates.join(", ");
                if batch { format!("f({state}, [{updates}])") } else { format!("f({state}, {updates})") }
            }
            Expr::Reload(inner) => format!("reload({})", inner.code(batch, language, is_copied)),
            Expr::Checked(index, inner) => format!("invariant({index}, {})", inner.code(batch, language, is_copied)),
        }
    }

    /// The outermost operation, over `s`, `a` and `b`, and the expressions that those stand for.
    pub fn split(&self) -> (Expr, Vec<&Expr>) {
        let state = Box::new(Expr::State);
        match self {
            Expr::Call(first, updates) => {
                let operands = (0..updates.len()).map(Expr::Update).collect();
                (Expr::Call(state, operands), [&**first].into_iter().chain(updates).collect())
            }
            Expr::Reload(inner) => (Expr::Reload(state), vec![inner]),
            Expr::Checked(index, inner) => (Expr::Checked(*index, state), vec![inner]),
            // A constant takes the state too, so that it has a value in every case.
            Expr::None | Expr::Undefined => (self.clone(), vec![&Expr::State]),
            Expr::State | Expr::Update(_) => (self.clone(), Vec::new()),
        }
    }

    pub fn mentions(&self, part: &Expr) -> bool {
        self == part || self.split().1.iter().any(|inner| inner.mentions(part))
    }

    /// How many updates the expression needs.
    pub fn arity(&self) -> usize {
        match self {
            Expr::State | Expr::None | Expr::Undefined => 0,
            Expr::Update(index) => index + 1,
            Expr::Call(state, updates) => updates.iter().map(Expr::arity).fold(state.arity(), usize::max),
            Expr::Reload(inner) | Expr::Checked(_, inner) => inner.arity(),
        }
    }
}

impl Equation {
    pub fn arity(&self) -> usize {
        self.0[0].arity().max(self.0[1].arity())
    }
}
