//! The search through the answers to conditions that source does not settle.

use std::collections::{HashSet, VecDeque};

use super::interpreter::{Interpreter, MAX_STEPS};
use crate::language::python::source::{Module, Project};

/// A few paths may run to their limit before the search gives up.
const MAX_STEPS_OF_ALL_PATHS: usize = 10 * MAX_STEPS;
/// Each path through building code gives whole graphs to judge, so few are affordable.
const MAX_BUILDING_PATHS: usize = 24;
/// Paths through one node or router double with each unknown condition. Beyond these, only new branches are taken.
const MAX_RUNNING_PATHS: usize = 160;
/// A loop can ask questions without end, so only a path's first new answers are tried the other way.
const MAX_FLIPS: usize = 40;

/// Runs `code` once for each way of answering its unknown conditions, starting with those that take a new branch.
/// Returns whether it took them all or, in a node or a router, at least each branch once.
pub(super) fn each_path<'p>(
    project: &'p Project,
    module: &'p Module,
    is_building: bool,
    mut code: impl FnMut(&mut Interpreter<'p>),
) -> bool {
    let (mut to_new_branches, mut others) = (VecDeque::from([Vec::new()]), VecDeque::new());
    let (mut flipped, mut steps_left) = (HashSet::new(), MAX_STEPS_OF_ALL_PATHS);
    let max_paths = if is_building { MAX_BUILDING_PATHS } else { MAX_RUNNING_PATHS };
    let (mut all_ended, mut are_all) = (true, true);
    for count in 0.. {
        let is_within_budget = count < max_paths;
        let script = to_new_branches.pop_front_if(|_| is_within_budget || !is_building);
        let Some(script) = script.or_else(|| others.pop_front_if(|_| is_within_budget)) else { break };
        let given = script.len();
        let mut interpreter = Interpreter::new(project, module, is_building, script);
        code(&mut interpreter);
        let Interpreter { answers, steps, .. } = interpreter;
        all_ended &= steps <= MAX_STEPS;
        are_all &= answers.len() <= given + MAX_FLIPS;
        for (index, (_, question)) in answers.iter().enumerate().skip(given) {
            let flip = || answers[..index].iter().map(|(answer, _)| *answer).chain([false]).collect();
            if flipped.insert(*question) {
                to_new_branches.push_back(flip());
            } else if index < given + MAX_FLIPS && others.len() < max_paths {
                others.push_back(flip());
            }
        }
        let Some(left) = steps_left.checked_sub(steps) else { break };
        steps_left = left;
    }
    all_ended && to_new_branches.is_empty() && (!is_building || (are_all && others.is_empty()))
}
