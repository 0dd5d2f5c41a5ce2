//! Widens each example of a place to all the values of its form, one part at a time.

use std::collections::HashSet;

use super::Learner;
use super::complaint::Complaint;
use super::examples::{Example, Form};
use super::place::Place;
use super::scalars::MARKER;
use crate::model::shape::{Field, Shape};
use crate::model::value::{SeqKind, Value};

/// The keys that are drawn for a map which is flattened into a struct.
const EXTRA_KEYS: [&str; 2] = ["a", "b"];

impl Learner<'_> {
    /// All that `place` takes. The rest of its whole must be right.
    pub(super) fn shape(&self, place: &Place) -> Shape {
        let place = &self.entered(place);
        let mut examples = self.examples(place, usize::MAX);
        let kinds = [Value::None, false.into(), MARKER.into(), Value::list([]), Value::Map(Vec::new())];
        if kinds.iter().all(|kind| examples.iter().any(|it| it.value == *kind)) {
            return Shape::Any;
        }
        // Some types also take a form that they never give, and a variant's index stands for its name.
        let mut echoes = HashSet::new();
        if examples.len() > 1 {
            examples.retain(|Example { value, form }| match self.echo_of(place, value) {
                Some(echo) if matches!(form, Form::Fields(_)) => echo.entries().is_some() && echoes.insert(echo),
                Some(echo) if matches!(form, Form::List | Form::Tuple) => echo.items().is_some(),
                _ => true,
            });
        }
        let is_all_none = examples.iter().all(|it| it.value == Value::None);
        let wants_a_text = matches!(place.ancestry.last(), Some(Some(Complaint::Other(_))));
        if is_all_none && (examples.is_empty() || wants_a_text) && place.recursion() < 2 {
            self.gaps.borrow_mut().part.get_or_insert_with(|| place.path());
        }
        Shape::union(examples.iter().map(|example| self.widened(place, example)))
    }

    fn widened(&self, place: &Place, Example { value, form }: &Example) -> Shape {
        let inner = |part: Place| if self.is_too_deep(place) { Shape::NEVER } else { self.shape(&part) };
        match form {
            Form::Scalar => self.scalar_shape(place, value),
            Form::Constant => Shape::Exactly(value.clone()),
            Form::Variant => {
                let field = |(name, _): &(Value, Value)| {
                    Field::new(name.as_str().unwrap_or_default(), inner(place.entry(value, name)), true)
                };
                Shape::Record(value.entries().unwrap_or_default().iter().map(field).collect())
            }
            Form::List => {
                let is_set = matches!(self.echo_of(place, value), Some(Value::Seq(SeqKind::Set, _)));
                Shape::Seq(if is_set { SeqKind::Set } else { SeqKind::List }, Box::new(inner(place.item(value, 0))))
            }
            Form::Tuple => Shape::Tuple((0..value.children().count()).map(|it| inner(place.item(value, it))).collect()),
            Form::Fields(tags) => match self.echo_of(place, value) {
                Some(echo) if echo != Value::Map(Vec::new()) => self.record(place, value, &echo, tags),
                _ if value.is_blank() => self.map(place),
                _ => self.record(place, value, value, tags),
            },
        }
    }

    /// The echo also has the fields that may be left out.
    fn record(&self, place: &Place, example: &Value, echo: &Value, tags: &[&str]) -> Shape {
        let mut fields: Vec<Field> = Vec::new();
        for (key, _) in [echo, example].into_iter().flat_map(|it| it.entries().unwrap_or_default()) {
            let Some(name) = key.as_str().filter(|name| fields.iter().all(|it| it.name != *name)) else { continue };
            let shape = match echo.get(name) {
                Some(tag @ Value::Str(_)) if tags.contains(&name) => Shape::Exactly(tag.clone()),
                _ if self.is_too_deep(place) => Shape::NEVER,
                _ => self.shape(&place.entry(example, key)),
            };
            let is_required = shape.is_inhabited() || example.get(name).is_some();
            fields.push(Field::new(name, shape, is_required));
        }
        match echo {
            Value::Object(class, _) => Shape::Object(class.clone(), Box::new(Shape::Record(fields))),
            _ => Shape::Record([fields, self.extra_fields(place, example)].concat()),
        }
    }

    /// A struct with a flattened map keeps the keys that it does not know.
    fn extra_fields(&self, place: &Place, example: &Value) -> Vec<Field> {
        let extra = place.entry(example, &MARKER.into());
        let is_kept = |value: Value| self.echo_of(&extra, &value).is_some();
        if self.is_too_deep(place) || !self.first_example(&extra).is_some_and(is_kept) {
            return Vec::new();
        }
        let shape = self.shape(&extra);
        let is_free = |name: &&str| example.get(name).is_none();
        EXTRA_KEYS.into_iter().filter(is_free).map(|name| Field::new(name, shape.clone(), false)).collect()
    }

    fn map(&self, place: &Place) -> Shape {
        let of = |keys, values| Shape::Map(Box::new(keys), Box::new(values));
        if self.is_too_deep(place) {
            return of(Shape::NEVER, Shape::NEVER);
        }
        let entry = self.first_example(&place.key(None)).map(|key| place.entry(&Value::Map(Vec::new()), &key));
        let Some((entry, value)) = entry.and_then(|entry| Some((entry.clone(), self.first_example(&entry)?))) else {
            if place.recursion() < 2 {
                self.gaps.borrow_mut().part.get_or_insert_with(|| place.key(None).path());
            }
            return of(Shape::NEVER, Shape::NEVER);
        };
        of(self.shape(&place.key(Some(&value))), self.shape(&entry))
    }
}
