//! Where each router and each `goto` can lead.

use ruff_python_ast::Expr;

use super::effects::Effects;
use super::input::Input;
use super::interpreter::Interpreter;
use super::outline::Outliner;
use super::values::{Function, Known, List};
use crate::graph::behaviour::{Doer, Move};
use crate::graph::facts::Hidden;
use crate::language::python::source::At;
use crate::model::span::Location;
use crate::model::value::Value;

/// Each value that a router may return, and the node that it leads to. Without one, a value is a node's name.
pub(super) type PathMap<'p> = Option<Vec<(Value, Known<'p>)>>;

pub(super) fn path_map<'p>(given: &Known<'p>) -> PathMap<'p> {
    match given {
        Known::Constant(_) => None,
        Known::Dict(dict) => Some(dict.borrow().entries.iter().map(|it| (it.key.clone(), it.value.clone())).collect()),
        other => Some(other.elements().items.into_iter().filter_map(|it| Some((it.constant()?.clone(), it))).collect()),
    }
}

/// What a router does on all its paths.
#[derive(Default)]
struct Routing {
    moves: Vec<Move>,
    /// On some path it is not known where it leads.
    is_open: bool,
    returns_a_command: bool,
}

impl Routing {
    fn add(&mut self, moves: Option<Vec<Move>>) {
        self.is_open |= moves.is_none();
        self.moves.extend(moves.unwrap_or_default());
    }
}

impl<'p> Outliner<'p> {
    /// `route` is the router's function, or else what is known of it.
    pub fn read_router(
        &mut self,
        source: &str,
        route: Result<&Function<'p>, &Known<'p>>,
        input: &Input,
        path_map: &PathMap<'p>,
        at: &Location,
    ) {
        let Some(index) = self.index(source) else { return };
        let mut effects = Effects::new(Doer::Router, input);
        let routing = match route {
            Ok(function) => self.follow_router(function, path_map, &mut effects),
            Err(known) => self.guess_router(known, path_map),
        };
        if routing.returns_a_command {
            let reason = format!("the router after `{source}` returns a Command, which only works in a node");
            self.give_up(Hidden::Routes, at, reason);
        } else if routing.is_open {
            self.give_up(Hidden::Routes, at, format!("where the router after `{source}` leads could not be followed"));
        }
        let behaviour = self.facts.node_mut(index);
        behaviour.router_reads.extend(effects.reads);
        behaviour.changes.extend(effects.changes);
        behaviour.unreturned.extend(effects.unreturned);
        // The first choice is the node's own.
        if behaviour.choices.is_empty() {
            behaviour.choices.push(Vec::new());
        }
        behaviour.choices.push(if routing.is_open { Vec::new() } else { distinct_moves(routing.moves) });
    }

    fn follow_router(&self, function: &Function<'p>, path_map: &PathMap<'p>, effects: &mut Effects<'_>) -> Routing {
        let annotation = function.returns.map(|it| function.module.at(it));
        let mut routing = Routing::default();
        let are_all = self.paths(function, &Doer::Router, |path, mut returned| {
            if let (Known::Test(_), Some(at)) = (&returned, path.last_return) {
                returned = Known::Constant(path.truth(&returned, at.node).into());
            }
            routing.add(self.moves(&returned, path_map, annotation, path));
            routing.returns_a_command |= returned.built("Command").is_some();
            // A `Send` may take the changed state to its target.
            let sends = as_targets(&returned).items.iter().any(|it| it.built("Send").is_some());
            effects.note(self, path, |_| sends);
        });
        routing.is_open |= !are_all;
        routing
    }

    /// A router whose code is not there may lead anywhere that its path map allows.
    fn guess_router(&self, route: &Known<'p>, path_map: &PathMap<'p>) -> Routing {
        let is_tools_condition = matches!(route, Known::Library(path) if path.starts_with("langgraph.") && path.ends_with(".tools_condition"));
        let usual = Some(["tools", "__end__"].map(|name| (name.into(), Known::string(name))).into());
        let path_map = if is_tools_condition && path_map.is_none() { &usual } else { path_map };
        let mut routing = Routing::default();
        routing.add(self.allowed_moves(path_map, None));
        routing
    }

    /// Where `returned` leads. An unknown name may be any one of those in `path_map` or in the return annotation.
    pub fn moves(
        &self,
        returned: &Known<'p>,
        path_map: &PathMap<'p>,
        annotation: Option<At<'p, Expr>>,
        path: &Interpreter<'p>,
    ) -> Option<Vec<Move>> {
        let mapped = path_map.as_deref().unwrap_or_default();
        let targets = as_targets(returned);
        let (mut known, mut is_complete) =
            (Move { conditions: path.conditions.clone(), is_by_chance: path.guesses > 0, ..Move::default() }, true);
        for target in &targets.items {
            match (target.built("Send"), target.constant()) {
                (Some(send), _) => {
                    let node = send.get(0, "node").and_then(Known::text).and_then(|name| self.index(name));
                    is_complete &= node.is_some();
                    let keys = send.get(1, "arg").and_then(|it| self.keys_of(it));
                    known.arguments.extend(node.map(|node| (node, keys)));
                    let times = if targets.is_open { 2 } else { 1 };
                    known.sends.extend(std::iter::repeat_n(node, times).flatten());
                }
                (_, Some(Value::Str(name))) if path_map.is_none() && name == "__end__" => known.ends = true,
                (_, Some(name)) if path_map.is_none() => {
                    known.nodes.extend(name.as_str().and_then(|it| self.index(it)))
                }
                (_, Some(name)) => match mapped.iter().find(|(key, _)| key == name).and_then(|(_, node)| node.text()) {
                    Some(node) => known.nodes.extend(self.index(node)),
                    None => is_complete = false,
                },
                _ => is_complete = false,
            }
        }
        if is_complete {
            return Some(vec![known]);
        }
        let allowed = self.allowed_moves(path_map, annotation)?;
        let may_send = targets.items.iter().any(|it| it.constant().is_none() && it.stems_from().is_none());
        Some(allowed.into_iter().map(|it| Move { conditions: path.conditions.clone(), may_send, ..it }).collect())
    }

    fn keys_of(&self, argument: &Known<'p>) -> Option<Vec<String>> {
        let Known::Dict(dict) = argument else { return None };
        let dict = dict.borrow();
        let of_the_state = self.facts.channels.keys().filter(|_| dict.is_state).cloned();
        let own = dict.entries.iter().filter_map(|it| it.key.as_str().map(String::from));
        (!dict.is_open && (!dict.is_state || self.facts.knows_every_key)).then(|| of_the_state.chain(own).collect())
    }

    fn allowed_moves(&self, path_map: &PathMap<'p>, annotation: Option<At<'p, Expr>>) -> Option<Vec<Move>> {
        let mapped = path_map.as_deref().unwrap_or_default();
        let names: Vec<&str> = match annotation {
            Some(annotation) if mapped.is_empty() && !annotation.node.is_string_literal_expr() => {
                texts_in(annotation.node)
            }
            _ => mapped.iter().filter_map(|(_, node)| node.text()).collect(),
        };
        let one_of = |name: &&str| Move::assumed(self.index(name));
        (!names.is_empty()).then(|| names.iter().map(one_of).collect())
    }
}

pub(super) fn as_targets<'p>(returned: &Known<'p>) -> List<'p> {
    if matches!(returned, Known::List(_)) {
        returned.elements()
    } else {
        Known::list(vec![returned.clone()], false).elements()
    }
}

/// Paths that lead to the same place are one move, under the conditions that they share.
pub(super) fn distinct_moves(moves: Vec<Move>) -> Vec<Move> {
    let mut distinct: Vec<Move> = Vec::new();
    for new in moves {
        match distinct.iter_mut().find(|known| (&known.nodes, &known.sends) == (&new.nodes, &new.sends)) {
            Some(known) => {
                known.conditions.retain(|condition| new.conditions.contains(condition));
                known.arguments.extend(new.arguments);
                known.ends |= new.ends;
                known.may_send &= new.may_send;
                known.is_assumed &= new.is_assumed;
                known.is_by_chance |= new.is_by_chance;
            }
            None => distinct.push(new),
        }
    }
    distinct
}

/// The texts of the `Literal`s in an annotation.
fn texts_in(annotation: &Expr) -> Vec<&str> {
    match annotation {
        Expr::StringLiteral(text) => vec![text.value.to_str()],
        Expr::Subscript(it) => texts_in(&it.slice),
        Expr::Tuple(it) => it.iter().flat_map(texts_in).collect(),
        Expr::BinOp(it) => [texts_in(&it.left), texts_in(&it.right)].concat(),
        _ => Vec::new(),
    }
}
