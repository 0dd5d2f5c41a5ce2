//! What a deserialiser says against a value.

use std::cell::RefCell;
use std::fmt::Display;

use serde::de::{Error, Expected, Unexpected};

use crate::model::value::BuildError;

thread_local! {
    /// An untagged enum drops the errors of its variants, so each is noted as it is made.
    static HEARD: RefCell<Vec<Complaint>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{self:?}")]
pub(super) enum Complaint {
    Lacks(&'static str),
    /// An enum has only these.
    Variants(&'static [&'static str]),
    /// A number of items, and what was expected instead.
    Length(usize, String),
    /// What was given, and what was expected.
    WrongKind(String, String),
    UnknownField,
    Other(String),
}

#[derive(Clone, PartialEq)]
pub(super) struct Reply {
    pub verdict: Result<(), Complaint>,
    /// Every complaint on the way.
    pub heard: Vec<Complaint>,
}

impl Reply {
    pub fn to(build: impl FnOnce() -> Result<(), Complaint>) -> Self {
        HEARD.take();
        Self { verdict: build(), heard: HEARD.take() }
    }

    pub fn refusal() -> Self {
        Self { verdict: Err(Complaint::Other(String::new())), heard: Vec::new() }
    }

    /// Whether both say the same, apart from quoting what was given.
    pub fn is_like(&self, other: &Self) -> bool {
        let are_alike = |pair: (&Complaint, &Complaint)| match pair {
            (Complaint::WrongKind(_, expected), Complaint::WrongKind(_, other)) => expected == other,
            (Complaint::Other(_), Complaint::Other(_)) => true,
            (one, other) => one == other,
        };
        self.heard.len() == other.heard.len() && self.heard.iter().zip(&other.heard).all(are_alike)
    }

    pub fn variants(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        for complaint in &self.heard {
            if let Complaint::Variants(all) = complaint {
                let new: Vec<&str> = all.iter().copied().filter(|name| !names.contains(name)).collect();
                names.extend(new);
            }
        }
        names
    }

    /// The fields and items that are asked for. Where several variants ask, only the wishes that `before` lacks count.
    pub fn wishes_since(&self, before: &[Complaint]) -> Vec<&Complaint> {
        if let Err(verdict) = &self.verdict
            && verdict.is_a_wish()
        {
            return vec![verdict];
        }
        let count = |all: &[Complaint], one: &Complaint| all.iter().filter(|it| *it == one).count();
        let mut wishes = Vec::new();
        for wish in self.heard.iter().filter(|it| it.is_a_wish()) {
            if count(&self.heard, wish) > count(before, wish) && !wishes.contains(&wish) {
                wishes.push(wish);
            }
        }
        wishes
    }
}

impl BuildError for Complaint {
    fn meets_enum(variants: &'static [&'static str]) {
        Self::Variants(variants).noted();
    }
}

impl Complaint {
    fn is_a_wish(&self) -> bool {
        matches!(self, Self::Lacks(_) | Self::Length(..))
    }

    fn noted(self) -> Self {
        HEARD.with_borrow_mut(|heard| heard.push(self.clone()));
        self
    }
}

impl Error for Complaint {
    fn custom<T: Display>(message: T) -> Self {
        Self::Other(message.to_string()).noted()
    }

    fn invalid_type(given: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::WrongKind(given.to_string(), expected.to_string()).noted()
    }

    fn invalid_length(len: usize, expected: &dyn Expected) -> Self {
        Self::Length(len, expected.to_string()).noted()
    }

    fn unknown_variant(_: &str, variants: &'static [&'static str]) -> Self {
        Self::Variants(variants).noted()
    }

    fn unknown_field(_: &str, _: &'static [&'static str]) -> Self {
        Self::UnknownField.noted()
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Lacks(field).noted()
    }
}
