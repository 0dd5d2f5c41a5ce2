//! LangGraph's `add_messages`, over a plain message type.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::model::messages::REMOVE_ALL_MESSAGES;
use crate::reducer::native::Reducer;

/// The parts of a LangChain message that `add_messages` looks at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
// The checker knows LangChain's messages by this prefix, and excuses their fresh ids.
#[serde(rename = "langchain_core.messages:Message")]
pub struct Message {
    /// Who speaks, or that this is a removal.
    pub role: Role,
    /// The text.
    pub content: String,
    /// The reducer fills in a missing one.
    pub id: Option<String>,
}

/// The kinds of [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// `HumanMessage`.
    Human,
    /// `AIMessage`.
    Ai,
    /// `RemoveMessage`.
    Remove,
}

type Messages = Vec<Message>;

/// Appends messages, replaces or removes them by id, and gives fresh ids to those without.
pub fn add_messages() -> Reducer<Option<Messages>, Option<Messages>> {
    let add = |existing: Option<Messages>, update: Option<Messages>| match existing.zip(update) {
        Some((existing, update)) => merge(existing, update).map(Some),
        None => Err("neither argument may be None".to_string()),
    };
    Reducer::new("add_messages", add).start(Some(Vec::new())).updates_like::<Messages>().literals([REMOVE_ALL_MESSAGES])
}

fn merge(mut merged: Messages, mut update: Messages) -> Result<Messages, String> {
    for message in merged.iter_mut().chain(&mut update) {
        message.id.get_or_insert_with(fresh_id);
    }
    let clears = |message: &Message| message.role == Role::Remove && message.id.as_deref() == Some(REMOVE_ALL_MESSAGES);
    if let Some(marker) = update.iter().rposition(clears) {
        // What follows the marker is kept as it is, repeats and removals included.
        return Ok(update.split_off(marker + 1));
    }

    let mut positions: HashMap<_, _> = merged.iter().map(|message| message.id.clone()).zip(0..).collect();
    let mut removed = HashSet::new();
    for message in update {
        match (positions.get(&message.id), message.role) {
            (Some(_), Role::Remove) => {
                removed.insert(message.id);
            }
            (None, Role::Remove) => return Err("there is no message with the id to remove".into()),
            (Some(&position), _) => {
                removed.remove(&message.id);
                merged[position] = message;
            }
            (None, _) => {
                positions.insert(message.id.clone(), merged.len());
                merged.push(message);
            }
        }
    }
    merged.retain(|message| !removed.contains(&message.id));
    Ok(merged)
}

fn fresh_id() -> String {
    static MINTED: AtomicU64 = AtomicU64::new(0);
    format!("minted-{}", MINTED.fetch_add(1, Ordering::Relaxed))
}
