//! Makes up the write or the route of code that stopped, from what its source says.

use rand::seq::IndexedRandom;

use super::author::Author;
use crate::graph::behaviour::{Doer, Move, Write};
use crate::graph::facts::ChannelKind;
use crate::graph::sketch::Hole;
use crate::model::messages::{holds_messages, is_message, message};
use crate::model::shape::Shape;
use crate::model::value::Value;

impl Author {
    /// One write for each key that the node's source writes, and one of its `goto`s.
    pub(super) fn write(&mut self, node: &str) -> Value {
        let brief = self.brief.clone();
        let writes = brief.facts.topology.find(node).map_or(&[][..], |it| &brief.facts.nodes[it].writes);
        let hints = brief.part(node).map(|it| it.hints.clone()).unwrap_or_default();
        let mut update = Vec::new();
        for (key, shape) in &brief.shapes {
            let own: Vec<&Write> =
                writes.iter().filter(|it| it.key == *key && !it.is_incidental && it.by == Doer::Node).collect();
            let Some(write) = own.choose(&mut self.random) else { continue };
            let is_spelt_out = !write.value.any(&|part| Hole::of(part).is_some());
            // An unknown write to a reducer need not have the state's type.
            let is_drawable = brief.facts.is_kind(key, ChannelKind::Plain)
                || !shape.any(|it| *it == Shape::Any)
                || holds_messages(shape);
            if is_spelt_out {
                update.push((key.as_str(), write.value.clone()));
            } else if is_drawable {
                update.push((key, self.value(shape, &hints).rewritten(&mut as_reply)));
            }
        }
        Value::record([("update", Value::record(update)), ("goto", self.route(node, 0..1))])
    }

    /// Where one move leads, of those among the node's `choices`.
    pub(super) fn route(&mut self, node: &str, choices: std::ops::Range<usize>) -> Value {
        let brief = self.brief.clone();
        let all = brief.facts.topology.find(node).map_or(&[][..], |it| &brief.facts.nodes[it].choices);
        let moves: Vec<&Move> = all.iter().take(choices.end).skip(choices.start).flatten().collect();
        let chosen = moves.choose(&mut self.random).map_or(&[][..], |it| &it.nodes);
        Value::list(chosen.iter().map(|&target| brief.facts.node_name(target).into()))
    }
}

/// A message that a node writes is the model's.
fn as_reply(part: Value) -> Value {
    match part.get("content") {
        Some(content) if is_message(&part) => message("AIMessage", [("content", content.clone())]),
        _ => part,
    }
}
