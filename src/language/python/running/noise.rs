//! Tells a difference that order makes from one that any two runs have.

use crate::model::fuzz_report::RunView;
use crate::model::value::Value;

/// Two runs in the same order. Whatever differs between them is noise, and is not blamed on order.
pub(super) struct Control<'a> {
    pub input: &'a serde_json::Value,
    pub runs: [RunView; 2],
}

impl Control<'_> {
    /// How many steps have the same tasks in both runs.
    pub fn steady_steps(&self) -> usize {
        self.runs[0].steps.iter().zip(&self.runs[1].steps).take_while(|(a, b)| a.tasks == b.tasks).count()
    }

    pub fn first_difference(&self, run: &RunView) -> Option<(usize, Option<String>)> {
        (0..self.steady_steps()).find_map(|index| {
            let [first, second] = self.runs.each_ref().map(|run| &run.steps[index]);
            let Some(step) = run
                .steps
                .get(index)
                .filter(|step| step.tasks == first.tasks && step.state.is_some() == first.state.is_some())
            else {
                return Some((index, None));
            };
            let states = [first.state.as_ref()?, second.state.as_ref()?, step.state.as_ref()?];
            let keys =
                states.iter().flat_map(|state| state.entries().unwrap_or_default()).filter_map(|(key, _)| key.as_str());
            let differs = |key: &&str| !agrees(states.map(|state| state.get(key).unwrap_or(&Value::None)));
            keys.into_iter().find(differs).map(|key| (index, Some(key.into())))
        })
    }
}

/// Whether `other` equals `first` in all the places where `second` does.
fn agrees([first, second, other]: [&Value; 3]) -> bool {
    if first.is_same_as(second) {
        return first.is_same_as(other);
    }
    if !first.has_outline_of(second) {
        return true;
    }
    if let Some(entries) = first.entries() {
        // Entries are matched by key, and one whose key is itself fresh is noise.
        fn find<'a>(value: &'a Value, wanted: &Value) -> Option<&'a Value> {
            value.entries()?.iter().find(|(key, _)| key == wanted).map(|(_, entry)| entry)
        }
        let entry_agrees = |(key, entry): &(Value, Value)| {
            find(second, key).is_none_or(|again| find(other, key).is_some_and(|it| agrees([entry, again, it])))
        };
        return first.has_outline_of(other) && entries.iter().all(entry_agrees);
    }
    first.has_outline_of(other)
        && first.children().zip(second.children()).zip(other.children()).all(|((a, b), c)| agrees([a, b, c]))
}
