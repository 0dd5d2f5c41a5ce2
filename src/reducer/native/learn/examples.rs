//! Finds one value for each form that a place takes, by adding what is said to be missing.

use super::Learner;
use super::complaint::Complaint;
use super::place::Place;
use super::scalars::MARKER;
use crate::model::value::Value;

/// Serde's arrays end at 32.
const MAX_TUPLE_LEN: usize = 32;
/// A tag with a catch-all variant names none of the others, but takes their indexes.
const MAX_HIDDEN_VARIANTS: i128 = 32;

pub(super) struct Example {
    pub value: Value,
    pub form: Form,
}

#[derive(Clone, PartialEq)]
pub(super) enum Form {
    Scalar,
    /// A variant without a payload.
    Constant,
    Variant,
    List,
    Tuple,
    /// A map or a struct, with the fields that say which variant it is.
    Fields(Vec<&'static str>),
}

/// The examples found so far, of which there may be enough.
struct Found {
    examples: Vec<Example>,
    wanted: usize,
}

impl Found {
    fn add(&mut self, value: Value, form: Form) {
        self.examples.push(Example { value, form });
    }

    fn is_enough(&self) -> bool {
        self.examples.len() >= self.wanted
    }
}

impl Learner<'_> {
    /// `place`, with its own type added to its ancestry.
    pub(super) fn entered(&self, place: &Place) -> Place {
        let mut entered = place.clone();
        entered.ancestry.push(self.offer(place, &MARKER.into()).verdict.err());
        entered
    }

    pub(super) fn is_too_deep(&self, entered: &Place) -> bool {
        entered.recursion() > self.recursion
    }

    pub(super) fn first_example(&self, place: &Place) -> Option<Value> {
        self.examples(&self.entered(place), 1).into_iter().next().map(|example| example.value)
    }

    /// At least `wanted` of them, if there are as many.
    pub(super) fn examples(&self, place: &Place, wanted: usize) -> Vec<Example> {
        let mut found = Found { examples: Vec::new(), wanted };
        for scalar in self.scalars(place).take(wanted) {
            found.add(scalar, Form::Scalar);
        }
        self.add_variants(place, &mut found);
        let before = place.unfinished.as_deref().unwrap_or_default();
        self.add_records(place, Value::Map(Vec::new()), Vec::new(), before, &mut found);
        let has_fields = found.examples.iter().any(|it| matches!(it.form, Form::Fields(_)));
        // A struct also takes its fields as a list. Only an untagged enum may have a real one beside it.
        let is_struct = has_fields && matches!(place.ancestry.last(), Some(Some(Complaint::WrongKind(..))));
        if !found.is_enough() && !is_struct {
            self.add_sequence(place, &mut found);
        }
        found.examples
    }

    fn add_variants(&self, place: &Place, found: &mut Found) {
        for name in self.offer(place, &MARKER.into()).variants() {
            if found.is_enough() {
                return;
            }
            if self.takes(place, &name.into()) {
                found.add(name.into(), Form::Constant);
                continue;
            }
            let inside = place.entry(&Value::Map(Vec::new()), &name.into());
            match if self.is_too_deep(place) { None } else { self.first_example(&inside) } {
                Some(payload) => found.add(Value::record([(name, payload)]), Form::Variant),
                None => drop(self.gaps.borrow_mut().variants.insert(name)),
            }
        }
    }

    /// Completes `map` in each way that is asked for. `before` is what was said before its last field was added.
    fn add_records(&self, place: &Place, map: Value, tags: Vec<&'static str>, before: &[Complaint], found: &mut Found) {
        if found.is_enough() {
            return;
        }
        if self.takes(place, &map) {
            found.add(map.clone(), Form::Fields(tags.clone()));
        }
        if self.is_too_deep(place) {
            return;
        }
        let reply = self.offer(place, &map);
        for wish in reply.wishes_since(before) {
            let &Complaint::Lacks(field) = wish else { continue };
            if map.get(field).is_some() || !self.is_own(place, &map, wish) {
                continue;
            }
            let inside = place.entry(&map, &field.into()).awaiting(&reply.heard);
            let is_first = map.is_blank();
            let is_shared = reply.heard.iter().filter(|it| *it == wish).count() > 1;
            let (values, tags) = match self.tag_values(&inside, is_first) {
                Some(values) => (values, [&tags[..], &[field]].concat()),
                None if is_shared => {
                    let all = self.examples(&self.entered(&inside), usize::MAX);
                    (all.into_iter().map(|it| it.value).collect(), tags.clone())
                }
                None => (Vec::from_iter(self.first_example(&inside)), tags.clone()),
            };
            if values.is_empty() && !self.is_too_deep(&self.entered(&inside)) && place.recursion() < 2 {
                self.gaps.borrow_mut().part.get_or_insert_with(|| inside.path());
            }
            for value in values {
                let mut entries = map.entries().unwrap_or_default().to_vec();
                entries.push((field.into(), value));
                self.add_records(place, Value::Map(entries), tags.clone(), &reply.heard, found);
            }
        }
    }

    /// The values of a field on which the other fields may depend.
    fn tag_values(&self, field: &Place, is_first: bool) -> Option<Vec<Value>> {
        // Unlike an ordinary enum, a tag may be given as its index.
        let takes_an_index = self.takes(field, &Value::Int(0));
        let names = self.offer(field, &MARKER.into()).variants();
        if !names.is_empty() {
            let values: Vec<Value> = names.iter().map(|&name| name.into()).collect();
            let is_tag = (is_first || takes_an_index) && values.iter().all(|it| self.takes(field, it));
            self.gaps.borrow_mut().variants.extend(names);
            return is_tag.then_some(values);
        }
        let has_catch_all = takes_an_index && self.takes(field, &MARKER.into()) && !self.takes(field, &Value::Int(-1));
        has_catch_all.then(|| (0..MAX_HIDDEN_VARIANTS).map(Value::Int).collect())
    }

    fn add_sequence(&self, place: &Place, found: &mut Found) {
        let mut items = Vec::new();
        while items.len() <= MAX_TUPLE_LEN {
            let list = Value::list(items.clone());
            if self.takes(place, &list) {
                return found.add(list, if items.is_empty() { Form::List } else { Form::Tuple });
            }
            let reply = self.offer(place, &list);
            let is_short = |it: &Complaint| matches!(it, Complaint::Length(len, _) if *len == items.len());
            if self.is_too_deep(place) || !reply.heard.iter().any(is_short) {
                return;
            }
            let Some(item) = self.first_example(&place.item(&list, items.len()).awaiting(&reply.heard)) else { return };
            items.push(item);
        }
    }
}
