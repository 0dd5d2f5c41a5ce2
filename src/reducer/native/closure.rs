//! The forms that a reducer closure may take.

use std::borrow::{Borrow, Cow};
use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A type that can be a state or an update. It is implemented for every type that qualifies.
pub trait Data: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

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
/// `Form` only tells these apart, and is always inferred.
pub trait IntoFold<S: Data, U: Data, Form>: Send + Sync + 'static {
    #[doc(hidden)]
    fn fold(&self, state: Cow<'_, S>, update: Cow<'_, U>) -> Result<S, String>;
}

/// Either `T` or a `Result` of it.
pub trait Returns<T, Form> {
    fn into_result(self) -> Result<T, String>;
}

pub struct Plain;
pub struct Fallible;
pub struct Owned;
pub struct Mutable;
pub struct Shared<T: ?Sized>(PhantomData<T>);

impl<T> Returns<T, Plain> for T {
    fn into_result(self) -> Result<T, String> {
        Ok(self)
    }
}

impl<T, E: Display> Returns<T, Fallible> for Result<T, E> {
    fn into_result(self) -> Result<T, String> {
        self.map_err(|error| error.to_string())
    }
}

/// Implements the three forms of the state for one form of the update.
macro_rules! forms {
    ([$($generics:tt)*] [$($bounds:tt)*] $form:ty, $parameter:ty, |$update:ident| $argument:expr) => {
        impl<F, S: Data, U: Data, R: Returns<S, K>, K, $($generics)*> IntoFold<S, U, (Owned, $form, K)> for F
        where
            F: Fn(S, $parameter) -> R + Send + Sync + 'static,
            $($bounds)*
        {
            fn fold(&self, state: Cow<'_, S>, $update: Cow<'_, U>) -> Result<S, String> {
                self(state.into_owned(), $argument).into_result()
            }
        }

        impl<F, S: Data + Borrow<A>, U: Data, A: ToOwned<Owned = S> + ?Sized, R: Returns<S, K>, K, $($generics)*>
            IntoFold<S, U, (Shared<A>, $form, K)> for F
        where
            F: Fn(&A, $parameter) -> R + Send + Sync + 'static,
            $($bounds)*
        {
            fn fold(&self, state: Cow<'_, S>, $update: Cow<'_, U>) -> Result<S, String> {
                self(S::borrow(&state), $argument).into_result()
            }
        }

        impl<F, S: Data, U: Data, R: Returns<(), K>, K, $($generics)*> IntoFold<S, U, (Mutable, $form, K)> for F
        where
            F: Fn(&mut S, $parameter) -> R + Send + Sync + 'static,
            $($bounds)*
        {
            fn fold(&self, state: Cow<'_, S>, $update: Cow<'_, U>) -> Result<S, String> {
                let mut state = state.into_owned();
                self(&mut state, $argument).into_result().map(|()| state)
            }
        }
    };
}

forms!([] [] Owned, U, |update| update.into_owned());
forms!([B: ToOwned<Owned = U> + ?Sized] [U: Borrow<B>] Shared<B>, &B, |update| U::borrow(&update));
