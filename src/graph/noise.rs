//! Tells a difference that order makes from one that any two runs have, such as a fresh id or the time.

use super::explore::{Difference, Steady};
use crate::model::fuzz_report::RunView;
use crate::model::value::Value;

/// `control` holds two runs in one order.
pub(crate) fn steady_steps(control: [&RunView; 2]) -> Steady {
    let alike = control[0].steps.iter().zip(&control[1].steps).take_while(|(a, b)| a.tasks == b.tasks);
    let widths: Vec<usize> = alike.map(|(step, _)| step.tasks.len()).collect();
    let doubt = (control.iter().any(|run| widths.len() < run.steps.len()))
        .then(|| format!("from step {} on, two runs in the same order take different routes", widths.len()));
    Steady { widest: widths.iter().copied().max().unwrap_or(0), widths, doubt }
}

pub(crate) fn first_difference(control: [&RunView; 2], run: &RunView) -> Option<Difference> {
    let Steady { widths, doubt, .. } = steady_steps(control);
    let in_a_step = (0..widths.len()).find_map(|index| {
        let [first, second] = control.map(|run| &run.steps[index]);
        let step = match run.steps.get(index) {
            Some(step) if step.tasks == first.tasks && step.state.is_some() == first.state.is_some() => step,
            _ => return Some(Difference { step: index, channel: None }),
        };
        let states = [first.state.as_ref()?, second.state.as_ref()?, step.state.as_ref()?];
        let entries = states.iter().flat_map(|state| state.entries().unwrap_or_default());
        let differs = |key: &&str| !agrees(states.map(|state| state.get(key).unwrap_or(&Value::None)));
        let key = entries.filter_map(|(key, _)| key.as_str()).find(differs)?;
        Some(Difference { step: index, channel: Some(key.into()) })
    });
    let [end, again, other] = [control[0], control[1], run].map(|run| (run.steps.len(), &run.error));
    if in_a_step.is_none() && doubt.is_none() && end == again && end != other {
        return Some(Difference { step: widths.len().saturating_sub(1), channel: None });
    }
    in_a_step
}

/// Whether `other` equals `first` in all the places where `second` does.
fn agrees([first, second, other]: [&Value; 3]) -> bool {
    if first.is_same_as(second) {
        return first.is_same_as(other);
    }
    if !first.has_outline_of(second) {
        return true;
    }
    if !first.has_outline_of(other) {
        return false;
    }
    match first.entries() {
        // Entries are matched by key, and one whose key is itself fresh is noise.
        Some(entries) => entries.iter().all(|(key, entry)| {
            find(second, key).is_none_or(|again| find(other, key).is_some_and(|it| agrees([entry, again, it])))
        }),
        None => first.children().zip(second.children()).zip(other.children()).all(|((a, b), c)| agrees([a, b, c])),
    }
}

fn find<'a>(value: &'a Value, wanted: &Value) -> Option<&'a Value> {
    value.entries()?.iter().find(|(key, _)| key == wanted).map(|(_, entry)| entry)
}
