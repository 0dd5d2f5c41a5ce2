//! What the paths through a node, a router or a tool do to the state, apart from what they return.

use std::collections::BTreeSet;

use ruff_python_ast::Expr;

use super::input::Input;
use super::interpreter::{Interpreter, Mutation};
use super::outline::Outliner;
use super::values::{Entry, Known};
use crate::graph::behaviour::{Change, Doer, Read};
use crate::graph::condition::{Condition, Test};
use crate::language::python::source::At;

pub(super) struct Effects<'a> {
    by: Doer,
    input: &'a Input,
    /// One for each key: its plainest and earliest read.
    pub reads: Vec<Read>,
    pub changes: Vec<Change>,
    pub unreturned: Vec<Change>,
    pub lent: BTreeSet<String>,
}

impl<'a> Effects<'a> {
    pub fn new(by: Doer, input: &'a Input) -> Self {
        Self { by, input, reads: Vec::new(), changes: Vec::new(), unreturned: Vec::new(), lent: BTreeSet::new() }
    }

    /// `is_returned` says whether the path may write a key.
    pub fn note<'p>(&mut self, outliner: &Outliner<'p>, path: &Interpreter<'p>, is_returned: impl Fn(&str) -> bool) {
        self.lent.extend(path.lent.iter().flat_map(|value| channels_in(outliner, value)));
        self.note_reads(outliner, path);
        path.mutations.iter().for_each(|mutation| self.note_mutation(outliner, mutation));
        for Entry { key, value, at } in &path.state.borrow().entries {
            let Some(name) = key.as_str().filter(|it| outliner.facts.channels.contains_key(*it) && !is_returned(it))
            else {
                continue;
            };
            let stems_from_itself = value.carries().as_deref() == Some(name);
            let is_a_count = stems_from_itself && !outliner.containers.contains(name);
            let is_for_its_own_use = path.used_again.contains(key) && !is_a_count && self.by != Doer::Router;
            let is_as_it_was = stems_from_itself && matches!(value, Known::Part(_));
            if !is_for_its_own_use && !is_as_it_was {
                add(&mut self.unreturned, change(outliner, name, *at, &self.by));
            }
        }
    }

    fn note_reads<'p>(&mut self, outliner: &Outliner<'p>, path: &Interpreter<'p>) {
        let lacks = |key: &str| self.input.lacks(key, outliner.facts.channels.contains_key(key));
        // A path that needs a key which the node never gets is for the code's other callers.
        let needs_one = |it: &Condition| it.holds && matches!(it.test, Test::Truthy | Test::IsSet) && lacks(&it.key);
        let is_never_taken = self.by == Doer::Node && path.conditions.iter().any(needs_one);
        for seen in &path.reads {
            let mut read = Read {
                by: self.by.clone(),
                is_withheld: seen.is_of_the_input && lacks(&seen.key),
                is_out_of_reach: is_never_taken,
                is_of_the_input: seen.is_of_the_input && !seen.at.is_attribute_expr(),
                is_a_probe: path.probed.contains(&seen.key),
                is_of_last_item: seen.is_of_last_item,
                members: seen.members.clone(),
                ..Read::whole(&seen.key, &outliner.python.place(seen.at))
            };
            let Some(known) = self.reads.iter_mut().find(|known| known.key == read.key) else {
                self.reads.push(read);
                continue;
            };
            // Code that sets a key where it is missing does not count on being given it.
            let both = (known.is_withheld && read.is_withheld, known.is_of_the_input && read.is_of_the_input);
            let is_out_of_reach = known.is_out_of_reach && read.is_out_of_reach;
            if (read.is_of_last_item, &read.location) < (known.is_of_last_item, &known.location) {
                std::mem::swap(known, &mut read);
            }
            (known.is_withheld, known.is_of_the_input) = both;
            known.is_out_of_reach = is_out_of_reach;
            known.is_a_probe |= read.is_a_probe;
            read.members.retain(|member| !known.members.contains(member));
            known.members.extend(read.members);
        }
    }

    fn note_mutation<'p>(&mut self, outliner: &Outliner<'p>, Mutation { part, at, needs_a_container }: &Mutation<'p>) {
        let is_container = outliner.containers.contains(&part.key);
        // The copy may come back changed, though the channel's own value is not.
        if part.is_detached {
            self.lent.insert(part.key.clone());
            return;
        }
        // A model's validation copies a list or a dict, but not a model, even as one's item.
        if is_container && !self.input.is_shared {
            self.lent.extend((!part.is_whole).then(|| part.key.clone()));
            return;
        }
        let is_in_place =
            if *needs_a_container { part.is_whole && is_container } else { !part.is_through_copy || is_container };
        if is_in_place && outliner.facts.channels.contains_key(&part.key) {
            add(&mut self.changes, change(outliner, &part.key, *at, &self.by));
        }
    }
}

fn change(outliner: &Outliner<'_>, key: &str, at: At<'_, Expr>, by: &Doer) -> Change {
    let code = Some(at.text().split_whitespace().collect::<Vec<_>>().join(" "));
    Change { key: key.into(), location: outliner.python.place(at), by: by.clone(), code }
}

/// Keeps `changes` in the order of their lines, each once.
fn add(changes: &mut Vec<Change>, new: Change) {
    let rank = |it: &Change| (it.location.line, it.code.clone(), it.key.clone());
    if let Err(position) = changes.binary_search_by_key(&rank(&new), rank) {
        changes.insert(position, new);
    }
}

/// The channels that `value` is, or is a part of, or directly holds.
fn channels_in<'p>(outliner: &Outliner<'p>, value: &Known<'p>) -> Vec<String> {
    let key = |part: &Known<'p>| if let Known::Part(part) = part { Some(part.key.clone()) } else { part.carries() };
    match value {
        Known::Dict(dict) if dict.borrow().is_state => outliner.facts.channels.keys().cloned().collect(),
        Known::Dict(dict) => dict.borrow().entries.iter().map(|it| &it.value).chain([value]).filter_map(key).collect(),
        _ => value.elements().items.iter().chain([value]).filter_map(key).collect(),
    }
}
