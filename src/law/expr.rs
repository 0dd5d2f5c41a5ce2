//! The little language that laws are written in.

/// An expression over a reducer `f`, a state `s` and up to three updates `a`, `b`, `c`.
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
    /// The text of the expression. It is shown to users, and workers run it as it is.
    pub fn render(&self, batch: bool) -> String {
        match self {
            Expr::State => "s".into(),
            Expr::Update(index) => ["a", "b", "c"][*index].into(),
            Expr::None => "None".into(),
            Expr::Undefined => "undefined".into(),
            Expr::Call(state, updates) => {
                let state = state.render(batch);
                let updates = updates.iter().map(|update| update.render(batch)).collect::<Vec<_>>().join(", ");
                if batch { format!("f({state}, [{updates}])") } else { format!("f({state}, {updates})") }
            }
            Expr::Reload(inner) => format!("reload({})", inner.render(batch)),
            Expr::Checked(index, inner) => format!("invariant({index}, {})", inner.render(batch)),
        }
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
