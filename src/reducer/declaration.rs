//! How a state field declares its reducer, as the rules about declarations see it.

use super::generate::Start;
use crate::model::language::Language;
use crate::model::reducer_report::FieldUse;
use crate::model::value::Value;

pub(crate) struct Declaration<'a> {
    pub field: &'a FieldUse,
    pub language: Language,
    /// The reducer's name.
    pub reducer: &'a str,
    pub channel: Installed<'a>,
}

/// What LangGraph makes of a declaration.
pub(crate) enum Installed<'a> {
    No(&'a Misfit),
    Yes {
        start: &'a Start,
        /// The field's own default, if it has one.
        default: Option<&'a Value>,
    },
}

/// Why LangGraph would not take something as a reducer.
#[derive(Clone, Debug)]
pub(crate) enum Misfit {
    NotCallable,
    Async,
    NoSignature,
    Parameters(usize),
    /// LangGraph never sees it, for this reason.
    Hidden(String),
    /// The built graph has another reducer for its key.
    Replaced,
    /// Another schema of the graph has given its key another channel.
    Clashes,
}

impl Misfit {
    /// The reason, to follow the function's name.
    pub fn phrase(&self, language: Language) -> String {
        match self {
            Misfit::NotCallable => "is not a function".into(),
            Misfit::Async if language == Language::JavaScript => "is async, so the state would hold a promise".into(),
            Misfit::Async => "is async, so the state would hold a coroutine".into(),
            Misfit::NoSignature => "has no signature, so LangGraph rejects it; wrap it in a lambda".into(),
            Misfit::Parameters(count) => {
                format!("has {count} positional parameters, and LangGraph rejects any number but 2")
            }
            Misfit::Hidden(why) => why.clone(),
            Misfit::Replaced => "is not used, because another schema of the graph gives the key another reducer".into(),
            Misfit::Clashes => "is rejected, because an earlier schema of the graph declares the key otherwise".into(),
        }
    }
}
