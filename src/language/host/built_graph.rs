//! The user's own graph, built by their own LangGraph in a worker.

use super::dialect::Dialect;
use super::protocol::Request;
use super::protocol::build::{CallDescription, Description, Fate, NodeDescription, Object};
use super::protocol::graph::Detail;
use super::remote::Fault;
use super::studio::{Recipe, Studio};
use crate::graph::facts::{BlindSpot, ChannelKind, Facts, Hidden};
use crate::graph::simulation::{Brief, Call, Part};
use crate::graph::topology::{ENTRY, Topology};
use crate::model::error::Error;
use crate::model::shape::Shape;
use crate::model::span::Location;

/// Seconds that a reducer or an invariant may take on real values, which are larger than generated ones.
pub(super) const PATIENCE: f64 = 10.0;
/// LangGraph's name for the hidden node that writes the input.
pub(crate) const START: &str = "__start__";

pub(crate) struct BuiltGraph<'a> {
    pub(super) studio: &'a Studio<'a>,
    pub(super) dialect: &'a dyn Dialect,
    pub recipe: Recipe,
    pub description: Description,
    /// Its channels and wiring. Nothing is known yet of what its nodes do.
    pub facts: Facts,
}

impl From<&CallDescription> for Call {
    fn from(CallDescription { node, tool, schema }: &CallDescription) -> Self {
        Self { node: node.clone(), tool: tool.clone(), arguments: Shape::of_json_schema(schema) }
    }
}

impl<'a> BuiltGraph<'a> {
    pub(super) fn new(
        studio: &'a Studio<'a>,
        recipe: Recipe,
        description: Description,
        name: &str,
        location: &Location,
    ) -> Self {
        let dialect = &*studio.dialect;
        let mut facts = Facts::new(name, location, dialect.language(), Topology::default());
        facts.topology.vertices[ENTRY].location = location.clone();
        for (node, described) in description.nodes.iter().filter(|(node, _)| *node != START) {
            let place = described.location.as_ref().or(described.added_at.as_ref());
            let index = facts.add_node(node, place.map_or(location.clone(), |it| dialect.shown(it)));
            facts.topology.vertices[index].deferred = described.is_deferred;
            facts.topology.vertices[index].pauses = described.pauses;
            facts.topology.vertices[index].is_a_subgraph = described.is_a_subgraph;
        }
        for (sources, target, at) in &description.edges {
            let index = |name: &String| if name == START { Some(ENTRY) } else { facts.topology.find(name) };
            let (Some(sources), Some(target)) = (sources.iter().map(index).collect::<Option<Vec<_>>>(), index(target))
            else {
                continue;
            };
            facts.topology.connect(sources, target, at.as_ref().map(|it| dialect.shown(it)));
        }
        facts.channels = description.channels.iter().map(|(key, it)| (key.clone(), it.kind)).collect();
        if description.edges.is_empty() && description.parts.iter().any(|part| part.call.is_none()) {
            let reason = "its tasks ran in the order of their calls, and a race between them would not show".into();
            facts.blind_spots.push(BlindSpot { hides: Hidden::Routes, location: location.clone(), reason });
        }
        facts.types = description.channels.iter().map(|(key, it)| (key.clone(), (&it.declared).into())).collect();
        (facts.keeps_threads, facts.is_validated) = (description.keeps_threads, description.is_validated);
        facts.lost_reducers =
            description.declared.iter().filter(|it| it.fate != Fate::Kept).map(|it| it.key.clone()).collect();
        facts.unset_at_first =
            description.declared.iter().filter(|it| it.start.is_empty()).map(|it| it.key.clone()).collect();
        if description.lacks_middleware {
            let reason = "the code that makes its middleware failed, so it may have run without some".into();
            facts.blind_spots.push(BlindSpot { hides: Hidden::Anything, location: location.clone(), reason });
        }
        facts.knows_every_key = description.input_keys.is_some() && !description.lacks_middleware;
        facts.is_wired_by_guess = description.is_wired_by_guess;
        facts.inputs.clone_from(&description.supplied);
        facts.invariants = studio.invariants.iter().map(|it| it.function.label.clone()).collect();
        Self { studio, dialect, recipe, description, facts }
    }

    /// `read` are its facts with what source shows. `expand` gives a body to the library classes in a shape.
    pub fn brief(&self, read: Facts, expand: impl Fn(&Shape) -> Shape) -> Brief {
        let Description { channels, input_keys, input, sample, context, nodes, parts, files, .. } = &self.description;
        let node = |(name, it): (&String, &NodeDescription)| {
            let ends = it.routers.iter().flat_map(|router| router.ends.iter().flatten());
            let route = |(key, node): &(Object, String)| match key {
                Object::Constant(value) => Some((value.clone(), node.clone())),
                _ => None,
            };
            let (hints, argument) = (it.hints.clone(), it.argument.as_ref().map(&expand));
            Part {
                name: name.clone(),
                hints,
                argument,
                routes: ends.filter_map(route).collect(),
                call: it.call.as_ref().map(Call::from),
            }
        };
        let others = parts.iter().filter(|it| !nodes.contains_key(&it.name)).map(|it| Part {
            name: it.name.clone(),
            hints: it.hints.clone(),
            call: it.call.as_ref().map(Call::from),
            ..Part::default()
        });
        let writable = channels.iter().filter(|(_, it)| !it.is_managed && input_keys.is_some());
        Brief {
            facts: read,
            shapes: writable.map(|(key, it)| (key.clone(), expand(&it.shape))).collect(),
            input: expand(input),
            has_keys: input_keys.is_some(),
            sample: sample.clone(),
            context: context.as_ref().map(&expand),
            parts: nodes.iter().filter(|(name, _)| *name != START).map(node).chain(others).collect(),
            first_hints: nodes.get(START).map(|it| it.hints.clone()).unwrap_or_default(),
            source: files.iter().filter_map(|file| self.dialect.workspace().sources.code(file).ok()).collect(),
        }
    }

    pub(super) fn call<R: Request>(&self, request: &R) -> Result<R::Reply, Fault> {
        self.studio.call(request)
    }

    pub(super) fn cannot(&self, what: &str, fault: Fault) -> Error {
        Error(format!("{} cannot {what}: {}", self.facts.name, self.dialect.account(fault)))
    }

    pub(super) fn detail(&self) -> Detail<'_> {
        let reduced = self.facts.channels.iter().filter(|(_, kind)| **kind == ChannelKind::Reduced);
        Detail {
            reduced: reduced.map(|(key, _)| key.as_str()).collect(),
            invariants: self.studio.invariants.iter().map(|it| it.key.as_deref()).collect(),
            patience: PATIENCE,
        }
    }
}
