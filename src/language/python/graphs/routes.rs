//! Where each router and each `goto` can lead.

use ruff_python_ast::Expr;

use super::outline::{Move, Outliner};
use super::values::{Condition, Known, List, Router};
use crate::graph::superstep::Access;
use crate::language::python::source::At;
use crate::model::value::Value;

impl<'p> Outliner<'p, '_> {
    pub fn read_router(&mut self, router: &Router<'p>) {
        let Some(index) = self.index(&router.source) else { return };
        let (mut moves, mut reads, mut returns_a_command) = (Some(Vec::new()), Vec::new(), false);
        match self.callable(&router.route) {
            Some(function) => {
                self.input_schema(&function);
                self.paths(&function, |it, mut returned| {
                    if let (Known::Test(_), Some(at)) = (&returned, it.last_return) {
                        returned = Known::Constant(it.truth(&returned, at.node).into());
                    }
                    let more = self.moves(
                        &returned,
                        &router.path_map,
                        function.returns.map(|it| function.module.at(it)),
                        &it.conditions,
                    );
                    moves = moves.take().zip(more).map(|(known, more)| [known, more].concat());
                    returns_a_command |= returned.built("Command").is_some();
                    reads.extend(it.reads.iter().map(|read| Access {
                        is_of_last_item: read.is_of_last_item,
                        members: read.members.clone(),
                        ..Access::certain(&read.key, &self.python.place(read.at))
                    }));
                });
            }
            None => {
                let is_tools_condition =
                    matches!(&router.route, Known::Library(path) if path.ends_with("tools_condition"));
                let usual = Known::list(["tools", "__end__"].map(|name| Known::Constant(name.into())).into(), false);
                let path_map =
                    if is_tools_condition && router.path_map.constant().is_some() { &usual } else { &router.path_map };
                moves = self.moves(&Known::Opaque, path_map, None, &[]);
            }
        }
        if returns_a_command {
            self.gap(
                router.at,
                format!("the router after `{}` returns a Command, which only works in a node", router.source),
            );
        } else if moves.is_none() {
            self.gap(router.at, format!("where the router after `{}` leads could not be followed", router.source));
        }
        reads.sort_by(|a, b| (&a.key, a.is_of_last_item, &a.location).cmp(&(&b.key, b.is_of_last_item, &b.location)));
        reads.dedup_by(|later, first| {
            let is_same = later.key == first.key;
            first.members.extend(later.members.iter().filter(|_| is_same).cloned());
            is_same
        });
        self.outline.nodes[index].router_reads.extend(reads);
        self.outline.nodes[index].choices.push(distinct_moves(moves.unwrap_or_default()));
    }

    /// Where `returned` leads. An unknown name may be any one of those in `path_map` or in the return annotation.
    pub fn moves(
        &self,
        returned: &Known<'p>,
        path_map: &Known<'p>,
        annotation: Option<At<'p, Expr>>,
        conditions: &[Condition],
    ) -> Option<Vec<Move>> {
        let mapped: Vec<(Value, Known<'p>)> = match path_map {
            Known::Dict(dict) => dict.borrow().entries.iter().map(|it| (it.key.clone(), it.value.clone())).collect(),
            other => other.elements().items.into_iter().filter_map(|it| Some((it.constant()?.clone(), it))).collect(),
        };
        let targets = as_targets(returned);
        let (mut known, mut is_complete) = (Move { conditions: conditions.into(), ..Move::default() }, true);
        for target in &targets.items {
            match (target.built("Send"), target.constant()) {
                (Some(send), _) => {
                    let node = send.get(0, "node").and_then(Known::text).and_then(|name| self.index(name));
                    is_complete &= node.is_some();
                    known.sends.extend(node.into_iter().cycle().take(1 + usize::from(targets.is_open)));
                }
                (_, Some(name)) if mapped.is_empty() && path_map.constant().is_some() => {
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
        let annotated = annotation
            .into_iter()
            .flat_map(|it| it.text().split(['"', '\'']).skip(1).step_by(2))
            .filter(|_| mapped.is_empty());
        let names: Vec<&str> = mapped.iter().filter_map(|(_, node)| node.text()).chain(annotated).collect();
        let one_of = |name: &&str| Move {
            nodes: self.index(name).into_iter().collect(),
            conditions: conditions.into(),
            ..Move::default()
        };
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
            Some(known) => known.conditions.retain(|condition| new.conditions.contains(condition)),
            None => distinct.push(new),
        }
    }
    distinct
}
