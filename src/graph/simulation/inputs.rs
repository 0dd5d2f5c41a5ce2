//! Makes up what a caller gives a graph: the input of each turn, a context and a configuration.

use std::collections::BTreeSet;

use rand::RngExt;

use super::author::Author;
use super::brief::{Hints, Part};
use super::history::long_history;
use crate::graph::facts::ChannelKind;
use crate::model::messages::{holds_messages, message};
use crate::model::script::{Alone, Script};
use crate::model::shape::{Field, Shape};
use crate::model::value::Value;

/// What the user says that the graph is to be given.
#[derive(Clone, Default)]
pub(crate) struct Given {
    pub inputs: Vec<Value>,
    pub context: Option<Value>,
    pub config: Option<Value>,
}

/// What earlier runs turned out to lack.
#[derive(Default)]
pub(super) struct Needs {
    pub input_keys: BTreeSet<String>,
    pub config_keys: BTreeSet<String>,
    pub has_stopped: bool,
    /// A run ended before any node had started, perhaps on a context that its class refused.
    pub has_failed_to_start: bool,
}

/// The fields of a record, or of a class that is built from one, and whether a required one cannot be left out.
fn fields(shape: &Shape) -> (&[Field], bool) {
    match shape {
        Shape::Record(fields) => (fields, false),
        Shape::Object(_, body) => (fields(body).0, true),
        _ => (&[], false),
    }
}

impl Author {
    /// The script of run `number`, with no answers yet. The first has one turn, as have those on given inputs.
    pub(super) fn opening(&mut self, number: usize, given: &Given, needs: &Needs) -> Script {
        let turns = match (&self.brief.sample, given.inputs.len()) {
            (_, count @ 1..) => vec![given.inputs[number % count].clone()],
            (Some(sample), _) if number.is_multiple_of(3) => vec![sample.clone()],
            _ => (0..=number.min(1)).map(|_| self.input(number, needs)).collect(),
        };
        Script { turns, ..self.setting(given, needs) }
    }

    /// `script` with a long history before the question of its first turn, if one of `keys` has that.
    pub(super) fn after_a_long_history(
        &self,
        script: &Script,
        keys: &BTreeSet<String>,
        is_shifted: bool,
    ) -> Option<Script> {
        let mut input = script.turns.first()?.entries()?.to_vec();
        let is_a_conversation = |key: &Value| {
            key.as_str()
                .filter(|it| keys.contains(*it))
                .and_then(|it| self.brief.shapes.get(it))
                .is_some_and(holds_messages)
        };
        let (_, messages) = input.iter_mut().find(|(key, _)| is_a_conversation(key))?;
        let tool = self.brief.parts.iter().find_map(|it| it.call.as_ref()).map_or("call", |it| &it.tool);
        *messages = long_history(messages.as_list()?, tool, is_shifted);
        Some(Script { turns: vec![Value::Map(input)], ..script.clone() })
    }

    /// A script in which `part` is called on a state that has every key, if it can be called by itself.
    pub(super) fn alone(&mut self, part: &Part, given: &Given, needs: &Needs) -> Option<Script> {
        let brief = self.brief.clone();
        let node = part.call.as_ref().map_or(&part.name, |call| &call.node);
        brief.facts.topology.find(node).filter(|_| brief.has_keys)?;
        let state = match &part.argument {
            Some(argument) => self.value(argument, &part.hints),
            None => Value::record(brief.shapes.iter().map(|(key, shape)| (key.as_str(), self.held(shape, part)))),
        };
        let alone = Some(Alone { node: node.clone(), is_sent: part.argument.is_some() });
        Some(Script { turns: vec![state], alone, ..self.setting(given, needs) })
    }

    fn held(&mut self, shape: &Shape, part: &Part) -> Value {
        let value = self.value(shape, &part.hints);
        // A node that expects a model's reply may be the one that runs its calls.
        if !holds_messages(shape) || (part.call.is_none() && self.random.random()) {
            return value;
        }
        let (tool, arguments) = match &part.call {
            Some(call) => (call.tool.as_str().into(), self.json_of(&call.arguments, &part.hints)),
            None => (self.value(&Shape::Str, &part.hints), self.value(&Shape::open_map(), &part.hints)),
        };
        let call = Value::record([("name", tool), ("args", arguments), ("id", "call".into())]);
        let request = message("AIMessage", [("content", "".into()), ("tool_calls", Value::list([call]))]);
        Value::list(value.items().unwrap_or_default().iter().cloned().chain([request]))
    }

    fn setting(&mut self, given: &Given, needs: &Needs) -> Script {
        let brief = self.brief.clone();
        let context = given.context.clone().or_else(|| {
            let (all, has_defaults) = fields(brief.context.as_ref()?);
            let wanted = all.iter().filter(|field| field.required || !has_defaults);
            Some(Value::record(wanted.map(|it| (it.name.as_str(), self.value(&it.shape, &Hints::default())))))
        });
        let mut config = given.config.as_ref().and_then(Value::entries).unwrap_or_default().to_vec();
        config.extend(needs.config_keys.iter().map(|key| (key.as_str().into(), self.drawer(&[]).word())));
        let is_refused = given.context.is_none() && context.is_some() && needs.has_failed_to_start;
        Script {
            has_any_context: is_refused || (context.is_none() && needs.has_stopped && self.random.random()),
            context: context.filter(|_| !is_refused),
            config: (!config.is_empty()).then_some(Value::Map(config)),
            ..Script::default()
        }
    }

    fn input(&mut self, number: usize, needs: &Needs) -> Value {
        let (brief, hints) = (self.brief.clone(), Hints::default());
        if !brief.has_keys {
            if brief.input == Shape::Any && !self.missed_keys.is_empty() {
                return self.value(&Shape::open_map(), &hints);
            }
            return self.value(&brief.input, &hints);
        }
        let (all, is_checked) = fields(&brief.input);
        let mut entries = Vec::new();
        for Field { name, required, .. } in all {
            let Some(shape) = brief.shapes.get(name.as_str()) else { continue };
            let is_needed = (is_checked && *required) || needs.input_keys.contains(name.as_str());
            let is_reduced = brief.facts.is_kind(name, ChannelKind::Reduced);
            let is_from_the_caller =
                !brief.is_written(name) && (!is_reduced || brief.is_looked_up(name) || brief.is_passed_on(name));
            // A key that nodes write is mostly the graph's own, and a caller leaves it out or blank.
            let is_varied = number > 1 && !is_reduced && brief.is_looked_up(name) && self.random.random_ratio(1, 4);
            let lacks_an_entry = brief.members_of(name).any(|member| self.missed_keys.contains(member));
            if holds_messages(shape)
                || is_varied
                || lacks_an_entry
                || (is_from_the_caller && (*required || self.random.random()))
            {
                entries.push((name.as_str(), self.value(shape, &hints)));
            } else if is_needed {
                entries.push((name, shape.simplest().unwrap_or_default()));
            }
        }
        Value::record(entries)
    }
}
