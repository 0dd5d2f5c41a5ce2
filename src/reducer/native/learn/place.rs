//! One part of a whole value, where others can be tried.

use super::complaint::Complaint;
use super::scalars;
use crate::model::value::Value;

#[derive(Clone, Default)]
pub(super) struct Place {
    /// From the outside in: each value that encloses the place, and the index of the child that leads to it.
    enclosing: Vec<(Value, usize)>,
    /// For a part of a key whose value is not known yet, the position of that map in `enclosing`.
    key_of: Option<usize>,
    /// While what encloses the place lacks other parts too: the complaints about that, before this part was added.
    pub unfinished: Option<Vec<Complaint>>,
    /// How each enclosing part answered the same wrong value, which tells when a type recurs.
    pub ancestry: Vec<Option<Complaint>>,
}

impl Place {
    fn child(&self, parent: Value, index: usize) -> Self {
        let mut child = self.clone();
        child.enclosing.push((parent, index));
        child
    }

    /// The value of `key` in `map`, which gains that entry if it lacks it.
    pub fn entry(&self, map: &Value, key: &Value) -> Self {
        let mut entries = map.entries().unwrap_or_default().to_vec();
        let position = entries.iter().position(|(known, _)| known == key).unwrap_or_else(|| {
            entries.push((key.clone(), Value::None));
            entries.len() - 1
        });
        self.child(Value::Map(entries), 2 * position + 1)
    }

    /// The item at `index` of `list`, or a new one at its end.
    pub fn item(&self, list: &Value, index: usize) -> Self {
        let mut items = list.items().unwrap_or_default().to_vec();
        items.resize(items.len().max(index + 1), Value::None);
        self.child(Value::list(items), index)
    }

    /// The key of a map's only entry. Without a `value`, a wrong one stands beside it.
    pub fn key(&self, value: Option<&Value>) -> Self {
        let [probe, _] = scalars::probes();
        let key = self.child(Value::Map(vec![(Value::None, value.cloned().unwrap_or(probe))]), 0);
        if value.is_some() { key } else { Self { key_of: Some(self.enclosing.len()), ..key } }
    }

    pub fn awaiting(self, complaints: &[Complaint]) -> Self {
        Self { unfinished: Some(complaints.into()), ..self }
    }

    pub fn whole_with(&self, value: &Value) -> Value {
        self.enclosing.iter().rev().fold(value.clone(), |part, (parent, index)| parent.with_child(*index, &part))
    }

    /// Inside a key: the whole again, with another wrong value beside that key.
    pub fn twin_with(&self, value: &Value) -> Option<Value> {
        let [_, other_probe] = scalars::probes();
        let mut twin = self.clone();
        twin.enclosing[self.key_of?].0 = Value::Map(vec![(Value::None, other_probe)]);
        Some(twin.whole_with(value))
    }

    /// What stands here in `whole`, whose fields may be others or in another order.
    pub fn find_in<'a>(&self, whole: &'a Value) -> Option<&'a Value> {
        self.enclosing.iter().try_fold(whole, |part, (parent, index)| match (parent, part.entries()) {
            (Value::Map(_), Some([(key, _)])) if *index == 0 => Some(key),
            (Value::Map(ours), Some(theirs)) => {
                // Only a text is sure to come back as it went.
                let wanted = &ours[index / 2].0;
                theirs.iter().find(|(key, _)| key == wanted || wanted.as_str().is_none()).map(|(_, value)| value)
            }
            _ => part.items()?.get(*index),
        })
    }

    /// As in `.owner.email`.
    pub fn path(&self) -> String {
        let step = |(parent, index): &(Value, usize)| match parent.entries().and_then(|it| it[index / 2].0.as_str()) {
            Some(name) if name != scalars::MARKER => format!(".{name}"),
            _ => "[..]".into(),
        };
        self.enclosing.iter().map(step).collect()
    }

    /// How many enclosing parts look like the innermost one, and stand in one that looks like its parent.
    pub fn recursion(&self) -> usize {
        let pairs = self.ancestry.windows(2);
        pairs.clone().next_back().map_or(0, |last| pairs.filter(|pair| *pair == last).count())
    }
}
