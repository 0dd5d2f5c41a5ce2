//! What each node writes, and what it changes in place.

use super::interpreter::Mutation;
use super::outline::{Echo, Outliner, Written};
use super::routes::{as_targets, distinct_moves};
use super::values::{Builder, Condition, Dict, Known, Node, Output, shared};
use crate::graph::sketch::Hole;
use crate::graph::superstep::Access;
use crate::language::python::source::{Channel, Field, Schema};
use crate::model::span::Location;
use crate::model::value::Value;

const MAX_NESTING: usize = 4;
const SKETCH_DEPTH: usize = 4;

impl<'p> Outliner<'p, '_> {
    pub fn read_node(&mut self, node: &Node<'p>) {
        let Some(index) = self.index(&node.name) else { return };
        node.input.iter().for_each(|schema| self.add_schema(schema.as_ref()));
        let at = self.python.place(node.at);
        if let Known::Builder(child) = &node.action {
            let child = child.borrow().clone();
            return self.outline.nodes[index].writes = self.subgraph_writes(&child, &Dict::state(), &at);
        }
        if node.action.built("ToolNode").is_some() {
            let written = plain_write(Access::certain("messages", &at), &Known::Opaque, &[]);
            return self.outline.nodes[index]
                .writes
                .extend(self.outline.channels.contains_key("messages").then_some(written));
        }
        let Some(function) = self.callable(&node.action) else {
            return self.gap(node.at, format!("the code of node `{}` could not be followed", node.name));
        };
        let input = node.input.clone().flatten().or(self.input_schema(&function)).or(self.builder.state.clone());
        let (mut paths, mut moves, mut mutations, mut is_whole) = (Vec::new(), Vec::new(), Vec::new(), true);
        self.paths(&function, |it, returned| {
            let at = it.last_return.map_or(at.clone(), |at| self.python.place(at));
            let mut writes = Vec::new();
            let mut goto = Vec::new();
            let parts = if matches!(returned, Known::List(_)) { returned.elements().items } else { vec![returned] };
            for part in parts {
                let command = part.built("Command");
                if command.is_none_or(|command| command.named("graph").is_none()) {
                    goto.extend(command.and_then(|it| it.named("goto")).cloned());
                    let update = command.map_or(Some(&part), |it| it.named("update"));
                    is_whole &= update
                        .is_none_or(|update| self.update(update, input.as_ref(), &at, &it.conditions, &mut writes));
                }
            }
            let targets = goto.iter().fold(Known::list(Vec::new(), false).elements(), |mut all, one| {
                all.extend(as_targets(one));
                all
            });
            moves.extend(
                self.moves(
                    &Known::List(shared(targets)),
                    &Known::NONE,
                    function.returns.map(|it| function.module.at(it)),
                    &it.conditions,
                )
                .unwrap_or_default(),
            );
            mutations.append(&mut it.mutations);
            paths.push(writes);
        });
        if !is_whole {
            self.gap(node.at, format!("node `{}` may write keys that its source does not spell out", node.name));
        }

        let is_on_every_path = |key: &str| {
            paths.iter().all(|writes| writes.iter().any(|it: &Written| it.access.key == key && it.access.is_certain))
        };
        let mut writes: Vec<Written> = Vec::new();
        for written in paths.iter().flatten() {
            let is_known = |it: &Written| {
                (&it.access.location, &it.access.key, &it.sketch, &it.conditions)
                    == (&written.access.location, &written.access.key, &written.sketch, &written.conditions)
            };
            if !writes.iter().any(is_known) {
                writes.push(Written {
                    access: Access { is_certain: is_on_every_path(&written.access.key), ..written.access.clone() },
                    ..written.clone()
                });
            }
        }
        // Pydantic validates a node's input, which copies its lists and dicts.
        let sees_the_channels = input.as_ref().is_some_and(|schema| !schema.is_model);
        mutations.retain(|Mutation { part, needs_a_container, .. }| {
            let is_in_place = |field| {
                (!needs_a_container || part.is_whole)
                    && (is_container(field) || !(*needs_a_container || part.is_through_copy))
            };
            sees_the_channels && self.outline.channels.get(part.key.as_str()).is_some_and(is_in_place)
        });
        mutations.sort_by_key(|it| it.at.line());
        let mutations = mutations
            .iter()
            .map(|it| (Access::certain(&it.part.key, &self.python.place(it.at)), it.at.text().into()))
            .collect();
        let behaviour = &mut self.outline.nodes[index];
        (behaviour.writes, behaviour.mutations) = (writes, mutations);
        behaviour.choices.push(distinct_moves(moves));
    }

    /// Adds what `update` writes, and says whether that is all.
    fn update(
        &self,
        update: &Known<'p>,
        input: Option<&Schema<'p>>,
        at: &Location,
        conditions: &[Condition],
        writes: &mut Vec<Written>,
    ) -> bool {
        let dict = match update {
            Known::Dict(dict) => dict.borrow(),
            Known::OutputOf(Output { graph, given, key: None }) => {
                writes.extend(self.subgraph_writes(&graph.borrow(), &given.borrow(), at));
                return !given.borrow().is_open;
            }
            other => return other.constant() == Some(&Value::None),
        };
        for entry in &dict.entries {
            let Some(key) = entry.key.as_str() else { continue };
            let mut written = plain_write(Access::certain(key, &self.python.place(entry.at)), &entry.value, conditions);
            if let Known::OutputOf(Output { graph, given, key: Some(picked) }) = &entry.value {
                let all = self.subgraph_writes(&graph.borrow(), &given.borrow(), at);
                written.echo = all.iter().find(|it| picked == key && it.access.key == key).and_then(|it| it.echo);
            }
            // A reducer may merge a dict key by key. Without one, the write replaces them all.
            let is_merged = self
                .outline
                .channels
                .get(key)
                .is_some_and(|it| matches!(it.declaration.channel, Channel::Reduced { .. }));
            if let Known::Dict(value) = &entry.value
                && (is_merged || written.echo.is_some())
                && !value.borrow().is_overwritten
            {
                written.access.members =
                    value.borrow().entries.iter().filter_map(|it| it.key.as_str().map(String::from)).collect();
            }
            writes.push(written);
        }
        // What an unknown update overrides is not known, so nothing can be said to be written back.
        for field in input.iter().filter(|_| dict.is_state && !dict.is_open).flat_map(|it| &it.fields) {
            if dict.entries.iter().all(|entry| entry.key.as_str() != Some(field.key)) {
                writes.push(echoed(field.key, at, Echo::Unchanged, conditions));
            }
        }
        !dict.is_open
    }

    fn subgraph_writes(&self, child: &Builder<'p>, given: &Dict<'p>, at: &Location) -> Vec<Written> {
        let schema = |given: &Option<Option<Schema<'p>>>| given.clone().unwrap_or(child.state.clone());
        let (Some(input), Some(output), true) =
            (schema(&child.input), schema(&child.output), self.nesting < MAX_NESTING)
        else {
            return Vec::new();
        };
        let inner = self.python.outline(child, self.nesting + 1);
        let write = |field: &Field<'p>| {
            let own: Vec<&Written> = inner
                .nodes
                .iter()
                .flat_map(|it| &it.writes)
                .filter(|it| it.access.key == field.key && !it.is_incidental)
                .collect();
            let is_input = input.fields.iter().any(|it| it.key == field.key);
            let replacement = given.get(field.key).filter(|it| it.carries().as_deref() != Some(field.key));
            let is_passed_in = is_input
                && replacement.is_none()
                && (given.get(field.key).is_some() || (given.is_state && !given.is_open));
            let is_reduced = inner
                .channels
                .get(field.key)
                .is_some_and(|it| matches!(it.declaration.channel, Channel::Reduced { .. }));
            let echo = match own.as_slice() {
                _ if !is_passed_in => None,
                // A node that could not be followed may have replaced it.
                [] => (is_reduced || inner.gaps.is_empty()).then_some(Echo::Unchanged),
                _ if own.iter().any(|it| it.removes_messages) => Some(Echo::Reduced),
                _ => (is_reduced || own.iter().all(|it| it.echo.is_some())).then_some(Echo::Extended),
            };
            let access =
                Access { is_certain: own.iter().any(|it| it.access.is_certain), ..Access::certain(field.key, at) };
            match own.as_slice() {
                [] if is_input && replacement.is_some() => {
                    Some(plain_write(Access::certain(field.key, at), &Known::Opaque, &[]))
                }
                [] => echo.map(|echo| echoed(field.key, at, echo, &[])),
                _ => Some(Written { echo, ..plain_write(access, &Known::Opaque, &[]) }),
            }
        };
        output.fields.iter().filter(|field| self.outline.channels.contains_key(field.key)).filter_map(write).collect()
    }
}

fn plain_write(access: Access, value: &Known<'_>, conditions: &[Condition]) -> Written {
    let is_unchanged = matches!(value, Known::Part(_));
    let echo = value
        .carries()
        .filter(|key| *key == access.key)
        .map(|_| if is_unchanged { Echo::Unchanged } else { Echo::Extended });
    let sketch = if value.built("Overwrite").is_some() { Hole::Overwrite.into() } else { value.sketch(SKETCH_DEPTH) };
    Written {
        access,
        conditions: conditions.into(),
        sketch,
        echo,
        removes_messages: value.removes_messages(),
        is_incidental: false,
    }
}

/// A key that is written back only if it is set.
fn echoed(key: &str, at: &Location, echo: Echo, conditions: &[Condition]) -> Written {
    let access = Access { is_certain: false, ..Access::certain(key, at) };
    Written {
        sketch: Value::Constant(format!("={key}").into()),
        echo: Some(echo),
        is_incidental: true,
        ..plain_write(access, &Known::Opaque, conditions)
    }
}

fn is_container(field: &Field<'_>) -> bool {
    let declared = field
        .declaration
        .value_type
        .text()
        .trim_start_matches("Optional[")
        .trim_start_matches("typing.")
        .to_lowercase();
    ["list", "dict", "set", "deque", "sequence", "mutable", "counter", "defaultdict"]
        .iter()
        .any(|name| declared.starts_with(name))
}
