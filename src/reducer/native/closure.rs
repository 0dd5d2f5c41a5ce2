//! The forms that a reducer closure may take.
//!
//! Its parameters, its types and its result are held to separate traits, so that each mistake gets its own error.

use std::borrow::{Borrow, Cow};
use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// What every state and update must be. It is implemented for every type that qualifies.
pub trait Plain: Clone + PartialEq + Send + Sync + 'static {}

impl<T: Clone + PartialEq + Send + Sync + 'static> Plain for T {}

/// A state or an update whose values can be derived from its type. It is implemented for every type that qualifies.
pub trait Data: Plain + Serialize + DeserializeOwned {}

impl<T: Plain + Serialize + DeserializeOwned> Data for T {}

/// The one form that all closures are brought to. It is given at least one update.
pub(super) type Fold<S, U> = Arc<dyn Fn(Cow<'_, S>, &[&U]) -> Result<S, String> + Send + Sync>;

/// A function or closure that can be a reducer:
///
/// | State | Update | Returns |
/// |---|---|---|
/// | `S` | `U` or `&U` | `S` or `Result<S, E>` |
/// | `&S` | `U` or `&U` | `S` or `Result<S, E>` |
/// | `&mut S` | `U` or `&U` | `()` or `Result<(), E>` |
///
/// A reference may also be to the borrowed form, such as `&[T]`; for `&str`, name the type, as in
/// `Reducer::<_, String>::new`. `Err` refuses the input, and a panic is a crash.
/// `Form` only tells these apart, and is always inferred, as is `Types`.
#[diagnostic::on_unimplemented(
    message = "this is not a function of a state and an update that reducer-lab can call",
    label = "must take `(S, U)`, `(&S, U)` or `(&mut S, U)`, where `U` may be a reference too",
    note = "give both parameters a type, and capture nothing mutably",
    note = "both types need `Clone`, and serde's `Serialize` and `Deserialize`",
    note = "for types without serde, use `Reducer::without_serde` and a strategy"
)]
pub trait IntoFold<S: Clone, U: Clone, Form, Types = WithSerde>: Send + Sync + 'static {
    #[doc(hidden)]
    fn fold(&self, state: Cow<'_, S>, update: Cow<'_, U>) -> Result<S, String>;
}

impl<F, S: Clone, U: Clone, Form, R, K, Types> IntoFold<S, U, (Form, R, K), Types> for F
where
    F: Takes<S, U, Form, R, Types> + Send + Sync + 'static,
    R: Returns<F::Wanted, K>,
{
    fn fold(&self, state: Cow<'_, S>, update: Cow<'_, U>) -> Result<S, String> {
        self.apply(state, update, R::into_result)
    }
}

#[diagnostic::on_unimplemented(
    message = "this is not a function of a state and an update that reducer-lab can call",
    label = "must take `(S, U)`, `(&S, U)` or `(&mut S, U)`, where `U` may be a reference too",
    note = "give both parameters a type, and capture nothing mutably",
    note = "both types need `Clone`, and serde's `Serialize` and `Deserialize`",
    note = "for types without serde, use `Reducer::without_serde` and a strategy"
)]
pub trait Takes<S: Clone, U: Clone, Form, R, Types> {
    /// What the function must return.
    type Wanted;

    fn apply(
        &self,
        state: Cow<'_, S>,
        update: Cow<'_, U>,
        unwrap: fn(R) -> Result<Self::Wanted, String>,
    ) -> Result<S, String>;
}

#[diagnostic::on_unimplemented(
    message = "this reducer returns `{Self}`, but must return `{T}` or a `Result` of it",
    label = "returns `{Self}`",
    note = "a reducer returns its new state, unless it takes `&mut`: then it returns nothing, so end it with `;`",
    note = "a reducer cannot be async, since LangGraph never awaits one"
)]
pub trait Returns<T, Form> {
    fn into_result(self) -> Result<T, String>;
}

pub struct Bare;
pub struct Fallible;
pub struct Owned;
pub struct Mutable;
pub struct Shared<T: ?Sized>(PhantomData<T>);
pub struct WithSerde;
pub struct WithoutSerde;

/// No reference can be deserialised, which is how a parameter `&T` is known to borrow a `T`. Without serde, it is the
/// start value and the strategy that say so.
pub trait Among<Types> {}

impl<T: DeserializeOwned> Among<WithSerde> for T {}

impl<T> Among<WithoutSerde> for T {}

#[diagnostic::do_not_recommend]
impl<T> Returns<T, Bare> for T {
    fn into_result(self) -> Result<T, String> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T, E: Display> Returns<T, Fallible> for Result<T, E> {
    fn into_result(self) -> Result<T, String> {
        self.map_err(|error| error.to_string())
    }
}

/// Implements the three forms of the state for one form of the update.
macro_rules! forms {
    ([$($generics:tt)*] [$($bounds:tt)*] $form:ty, $parameter:ty, |$update:ident| $argument:expr) => {
        impl<F, S, U, R, Types, $($generics)*> Takes<S, U, (Owned, $form), R, Types> for F
        where
            F: Fn(S, $parameter) -> R,
            S: Clone + Among<Types>,
            U: Clone + Among<Types>,
            $($bounds)*
        {
            type Wanted = S;

            fn apply(&self, state: Cow<'_, S>, $update: Cow<'_, U>, unwrap: fn(R) -> Result<S, String>) -> Result<S, String> {
                unwrap(self(state.into_owned(), $argument))
            }
        }

        impl<F, S, U, A, R, Types, $($generics)*> Takes<S, U, (Shared<A>, $form), R, Types> for F
        where
            F: Fn(&A, $parameter) -> R,
            A: ToOwned<Owned = S> + ?Sized,
            S: Clone + Among<Types> + Borrow<A>,
            U: Clone + Among<Types>,
            $($bounds)*
        {
            type Wanted = S;

            fn apply(&self, state: Cow<'_, S>, $update: Cow<'_, U>, unwrap: fn(R) -> Result<S, String>) -> Result<S, String> {
                unwrap(self(S::borrow(&state), $argument))
            }
        }

        impl<F, S, U, R, Types, $($generics)*> Takes<S, U, (Mutable, $form), R, Types> for F
        where
            F: Fn(&mut S, $parameter) -> R,
            S: Clone + Among<Types>,
            U: Clone + Among<Types>,
            $($bounds)*
        {
            type Wanted = ();

            fn apply(&self, state: Cow<'_, S>, $update: Cow<'_, U>, unwrap: fn(R) -> Result<(), String>) -> Result<S, String> {
                let mut state = state.into_owned();
                unwrap(self(&mut state, $argument)).map(|()| state)
            }
        }
    };
}

forms!([] [] Owned, U, |update| update.into_owned());
forms!([B: ToOwned<Owned = U> + ?Sized] [U: Borrow<B>] Shared<B>, &B, |update| U::borrow(&update));
