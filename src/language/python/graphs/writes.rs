//! What each node writes, and what it changes in place.

use super::effects::Effects;
use super::input::Input;
use super::interpreter::Interpreter;
use super::outline::Outliner;
use super::routes::{as_targets, distinct_moves};
use super::tools::may_return_a_command;
use super::values::{Builder, Dict, Entry, Function, Known, List, Node, Output, shared};
use crate::graph::behaviour::{Behaviour, Doer, Move, Write, WriteBack};
use crate::graph::facts::{ChannelKind, Facts, Hidden};
use crate::graph::sketch::Hole;
use crate::language::python::source::Schema;
use crate::model::span::Location;

/// Each level reads its subgraphs again for every path, so deeper ones are left out.
const MAX_NESTING: usize = 4;
const SKETCH_DEPTH: usize = 4;

/// What a node returns on one path.
#[derive(Default)]
struct Returned {
    writes: Vec<Write>,
    /// It may write keys besides these.
    is_open: bool,
    moves: Vec<Move>,
}

impl<'p> Outliner<'p> {
    pub fn read_node(&mut self, node: &Node<'p>, input: &Input, builder: &Builder<'p>) {
        let Some(index) = self.index(&node.name) else { return };
        let at = self.python.place(node.at);
        let behaviour = if let Known::Builder(child) = &node.action {
            let child = child.borrow().clone();
            Behaviour { writes: self.subgraph_writes(&child, &Dict::state(), &at), ..Behaviour::default() }
        } else if let Some(arguments) = node.action.built("ToolNode") {
            let given = arguments.get(0, "tools").map(Known::elements).unwrap_or_default();
            let functions = given.items.iter().filter_map(|tool| self.callable(tool, builder.at.module));
            let tools: Vec<_> = functions.map(|it| (it.name.to_owned(), Some(it))).collect();
            if given.is_open || tools.len() < given.items.len() {
                let reason = format!("not all the tools of node `{}` could be followed", node.name);
                self.give_up(Hidden::Node(node.name.clone()), &at, reason);
            }
            self.read_tools(&node.name, &tools, input, &at)
        } else if let Some(function) = self.callable(&node.action, builder.at.module) {
            self.read_function(&node.name, Doer::Node, &function, input, &[], &at)
        } else {
            let reason = format!("the code of node `{}` could not be followed", node.name);
            return self.give_up(Hidden::Node(node.name.clone()), &at, reason);
        };
        *self.facts.node_mut(index) = behaviour;
    }

    /// Reads the node `name`, or a tool of it. `destinations` are the nodes that it says its `goto` may name.
    pub fn read_function(
        &mut self,
        name: &str,
        by: Doer,
        function: &Function<'p>,
        input: &Input,
        destinations: &[String],
        at: &Location,
    ) -> Behaviour {
        let (mut paths, mut effects) = (Vec::new(), Effects::new(by.clone(), input));
        let may_command = by != Doer::Node && may_return_a_command(&self.python.project, function);
        let are_all = self.paths(function, &by, |path, mut value| {
            // All else that a tool returns is its answer to the model.
            if by != Doer::Node {
                let is_a_command = |it: &Known<'_>| it.built("Command").is_some();
                let is_unknown = may_command && matches!(value, Known::Opaque);
                if !is_unknown {
                    value = Known::list(as_targets(&value).items.into_iter().filter(is_a_command).collect(), false);
                }
            }
            let at = path.last_return.map_or(at.clone(), |at| self.python.place(at));
            let returned = self.returned(path, value, function, input, &at);
            effects.note(self, path, |key| returned.is_open || returned.writes.iter().any(|it| it.key == key));
            paths.push(returned);
        });
        let title = if let Doer::Tool(tool) = &by { format!("tool `{tool}`") } else { format!("node `{name}`") };
        if !are_all {
            self.give_up(Hidden::Node(name.into()), at, format!("{title} has paths that could not be followed"));
        } else if paths.iter().any(|path| path.is_open) {
            let reason = format!("{title} may write keys that its source does not spell out");
            self.give_up(Hidden::Node(name.into()), at, reason);
        }
        if paths.iter().any(|path| path.moves.is_empty()) {
            self.give_up(Hidden::Routes, at, format!("where the `goto` of {title} leads could not be followed"));
            let declared = destinations.iter().filter_map(|it| self.index(it)).map(Move::assumed);
            paths.iter_mut().filter(|path| path.moves.is_empty()).for_each(|path| path.moves.extend(declared.clone()));
        }
        let Effects { reads, changes, unreturned, lent, .. } = effects;
        Behaviour {
            reads: Some(reads),
            writes: distinct_writes(&paths).into_iter().map(|write| Write { by: by.clone(), ..write }).collect(),
            changes,
            unreturned,
            lent,
            choices: vec![distinct_moves(paths.into_iter().flat_map(|path| path.moves).collect())],
            ..Behaviour::default()
        }
    }

    /// `value` is an update, a `Command`, or a list of those.
    fn returned(
        &self,
        path: &Interpreter<'p>,
        value: Known<'p>,
        function: &Function<'p>,
        input: &Input,
        at: &Location,
    ) -> Returned {
        let mut returned = Returned::default();
        let mut targets = List::default();
        let parts = if matches!(value, Known::List(_)) { value.elements().items } else { vec![value] };
        for part in &parts {
            let update = match part.built("Command") {
                // It is meant for the parent graph.
                Some(command) if command.named("graph").is_some() => None,
                Some(command) => {
                    targets.extend(command.named("goto").map(as_targets).unwrap_or_default());
                    command.named("update")
                }
                None => Some(part),
            };
            if let Some(update) = update {
                self.add_update(update, input, at, &mut returned);
            }
        }
        let keys: Vec<String> = returned.writes.iter().map(|it| it.key.clone()).collect();
        for write in &mut returned.writes {
            write.is_repeated = keys.iter().filter(|key| **key == write.key).count() > 1;
            write.conditions.clone_from(&path.conditions);
        }
        let annotation = function.returns.map(|it| function.module.at(it));
        let moves = self.moves(&Known::List(shared(targets)), &None, annotation, path);
        Returned { moves: moves.unwrap_or_default(), ..returned }
    }

    fn add_update(&self, update: &Known<'p>, input: &Input, at: &Location, returned: &mut Returned) {
        let dict = match update {
            Known::Dict(dict) => dict.borrow(),
            Known::OutputOf(Output { graph, given, key: None }) => {
                returned.writes.extend(self.output_writes(graph, &given.borrow(), at));
                returned.is_open |= given.borrow().is_open || !matches!(**graph, Known::Builder(_));
                return;
            }
            other => {
                returned.is_open |= other.constant() != Known::NONE.constant();
                return;
            }
        };
        returned.writes.extend(dict.entries.iter().filter_map(|entry| self.entry_write(entry, at)));
        returned.is_open |= dict.is_open;
        // What an unknown update overrides is not known, so nothing can be said to be written back.
        if dict.is_state && !dict.is_open {
            let rest = input.keys.iter().filter(|key| dict.get(key).is_none());
            returned.writes.extend(rest.map(|key| incidental_write(key, at)));
        }
    }

    fn entry_write(&self, entry: &Entry<'p>, at: &Location) -> Option<Write> {
        let key = entry.key.as_str()?;
        let mut write = plain_write(key, &self.python.place(entry.at), &entry.value);
        match &entry.value {
            Known::OutputOf(Output { graph, given, key: Some(picked) }) if picked == key => {
                let all = self.output_writes(graph, &given.borrow(), at);
                write.write_back = all.iter().find(|it| it.key == key).and_then(|it| it.write_back);
            }
            // A reducer may merge a dict key by key. Without one, the write replaces them all.
            Known::Dict(value) if self.facts.is_kind(key, ChannelKind::Reduced) || write.write_back.is_some() => {
                let value = value.borrow();
                if !value.is_overwritten {
                    write.members = value.entries.iter().filter_map(|it| it.key.as_str().map(String::from)).collect();
                }
            }
            _ => {}
        }
        Some(write)
    }

    fn output_writes(&self, graph: &Known<'p>, given: &Dict<'p>, at: &Location) -> Vec<Write> {
        match graph {
            Known::Builder(child) => self.subgraph_writes(&child.borrow(), given, at),
            Known::Compiled(appended) => {
                let extended = |key: &String| Write {
                    write_back: Some(WriteBack::Extended),
                    ..plain_write(key, at, &Known::Opaque)
                };
                appended.iter().filter(|key| passed(given, key) == Passed::TheChannel).map(extended).collect()
            }
            _ => Vec::new(),
        }
    }

    /// What `child` hands back when it is `given` that input.
    fn subgraph_writes(&self, child: &Builder<'p>, given: &Dict<'p>, at: &Location) -> Vec<Write> {
        let schema = |given: &Option<Option<Schema<'p>>>| given.clone().unwrap_or(child.state.clone());
        let (Some(input), Some(output)) = (schema(&child.input), schema(&child.output)) else { return Vec::new() };
        if self.nesting >= MAX_NESTING {
            return Vec::new();
        }
        let inner = Outliner::read(self.python, child, self.nesting + 1).facts;
        let shared = output.fields.iter().filter(|field| self.fields.contains_key(field.key));
        shared
            .filter_map(|field| {
                let is_input = input.fields.iter().any(|it| it.key == field.key);
                output_write(&inner, field.key, if is_input { passed(given, field.key) } else { Passed::Nothing }, at)
            })
            .collect()
    }
}

/// What a subgraph is given under one key.
#[derive(PartialEq)]
enum Passed {
    Nothing,
    TheChannel,
    AnotherValue,
}

fn passed(given: &Dict<'_>, key: &str) -> Passed {
    match given.get(key) {
        Some(value) if value.carries().as_deref() == Some(key) => Passed::TheChannel,
        Some(_) => Passed::AnotherValue,
        None if given.is_state && !given.is_open => Passed::TheChannel,
        None => Passed::Nothing,
    }
}

/// The write to `key` that a subgraph's output makes, if any.
fn output_write(inner: &Facts, key: &str, passed: Passed, at: &Location) -> Option<Write> {
    let own: Vec<&Write> = inner.writes_by((0..inner.nodes.len()).collect(), key).map(|(_, write)| write).collect();
    let is_reduced = inner.is_kind(key, ChannelKind::Reduced);
    let opaque = plain_write(key, at, &Known::Opaque);
    if own.is_empty() {
        return match passed {
            Passed::AnotherValue => Some(opaque),
            // A node that could not be followed may have replaced it.
            Passed::TheChannel if is_reduced || inner.blind_spots.is_empty() => Some(incidental_write(key, at)),
            _ => None,
        };
    }
    let write_back = if passed != Passed::TheChannel {
        None
    } else if own.iter().any(|it| it.removes_messages) {
        Some(WriteBack::Reduced)
    } else {
        (is_reduced || own.iter().all(|it| it.write_back.is_some())).then_some(WriteBack::Extended)
    };
    Some(Write { write_back, is_certain: own.iter().any(|it| it.is_certain), ..opaque })
}

/// The writes of all paths, each once. One is certain if every path makes a write to its key.
fn distinct_writes(paths: &[Returned]) -> Vec<Write> {
    let is_on_every_path =
        |key: &str| paths.iter().all(|path| path.writes.iter().any(|it| it.key == key && it.is_certain));
    let mut writes: Vec<Write> = Vec::new();
    for new in paths.iter().flat_map(|path| &path.writes) {
        let is_same = |it: &Write| {
            (&it.location, &it.key, &it.value, &it.conditions) == (&new.location, &new.key, &new.value, &new.conditions)
                && !new.is_repeated
        };
        if !writes.iter().any(is_same) {
            writes.push(Write { is_certain: is_on_every_path(&new.key), ..new.clone() });
        }
    }
    writes
}

fn plain_write(key: &str, at: &Location, value: &Known<'_>) -> Write {
    let write_back = match value {
        _ if value.carries().as_deref() != Some(key) => None,
        Known::Part(_) => Some(WriteBack::Unchanged),
        Known::List(list) if list.borrow().is_rearranged && !value.removes_messages() => Some(WriteBack::Rearranged),
        _ => Some(WriteBack::Extended),
    };
    let List { items, is_open, .. } = value.elements();
    let is_given = |item: &Known<'_>| matches!(item, Known::Part(part) if part.key == key);
    Write {
        write_back,
        has_given_items: items.iter().any(is_given),
        is_a_selection: matches!(value, Known::List(_)) && is_open && !items.is_empty() && items.iter().all(is_given),
        overwrites: value.built("Overwrite").is_some(),
        removes_messages: value.removes_messages(),
        instructs: items.iter().any(|it| it.built("SystemMessage").is_some()),
        ..Write::certain(key, at, value.sketch(SKETCH_DEPTH))
    }
}

/// A key of the whole state, which is written back only if it is set.
fn incidental_write(key: &str, at: &Location) -> Write {
    let write = Write::certain(key, at, Hole::Shared(key).into());
    Write { is_certain: false, is_incidental: true, write_back: Some(WriteBack::Unchanged), ..write }
}
