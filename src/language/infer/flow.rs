//! Follows a reducer's arguments through its body, in any language, without regard to the order of statements.

use std::ops::RangeInclusive;

use super::pattern;
use super::usage::{Body, Kind, Node};
use crate::model::shape::Shape;
use crate::model::value::Value;

/// A longer text is prose, such as a message, and not a key or a tag.
const MAX_LITERAL_CHARS: usize = 60;
/// Bounds what is remembered of one expression, since every branch and every loop adds to it.
const MAX_TERMS: usize = 24;
/// Code that descends into its own results doubles the parts of the arguments with each turn.
const MAX_INPUTS: usize = 128;
/// Integers this small are indexes and steps, not caps or thresholds.
const SMALL_INTS: RangeInclusive<i128> = -2..=3;

/// One thing that an expression may be.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    Input(Node),
    Literal(Value),
    /// Some value of this kind.
    Of(Kind),
    /// A collection that the body built.
    Made(usize),
    /// A function, by an index that the language's reader gives it.
    Function(usize),
    Class(Shape),
    /// Something from a library, by its qualified name.
    Named(String),
}

pub(crate) type Terms = Vec<Term>;

#[derive(Clone, Default)]
pub(crate) struct Made {
    pub kind: Option<Kind>,
    /// A list's items or a map's keys.
    pub items: Terms,
    pub values: Terms,
    /// The values under keys that the body spells out.
    pub members: Vec<(Value, Terms)>,
    /// A tuple's parts.
    pub positions: Vec<Terms>,
}

impl Made {
    fn items_and_positions(&self) -> Terms {
        [self.items.clone(), self.positions.concat()].concat()
    }
}

/// The ways to go through a map.
#[derive(Clone, Copy)]
pub(crate) enum View {
    Entries,
    Keys,
    Values,
}

#[derive(Default)]
pub(crate) struct Flow {
    pub body: Body,
    made: Vec<Made>,
}

/// Adds to `terms` those of `more` that it lacks.
pub(crate) fn join(terms: &mut Terms, more: impl IntoIterator<Item = Term>) {
    for term in more {
        let has_room = match term {
            Term::Literal(_) => true,
            Term::Input(_) => inputs(terms).count() < MAX_INPUTS,
            _ => terms.len() < MAX_TERMS,
        };
        if has_room && !terms.contains(&term) {
            terms.push(term);
        }
    }
}

/// The argument at `index`, or nothing if the call has fewer.
pub(crate) fn argument(arguments: &[Terms], index: usize) -> Terms {
    arguments.get(index).cloned().unwrap_or_default()
}

fn inputs(terms: &[Term]) -> impl Iterator<Item = Node> {
    terms.iter().filter_map(|term| if let Term::Input(node) = term { Some(*node) } else { None })
}

pub(crate) fn literals(terms: &[Term]) -> impl Iterator<Item = &Value> {
    terms.iter().filter_map(|term| if let Term::Literal(value) = term { Some(value) } else { None })
}

fn kind_of_value(value: &Value) -> Option<Kind> {
    Some(match value {
        Value::Bool(_) => Kind::Bool,
        Value::Int(_) => Kind::Int,
        Value::Float(_) => Kind::Float,
        Value::Str(_) => Kind::Str,
        Value::Seq(..) => Kind::List,
        Value::Map(_) => Kind::Map,
        _ => return None,
    })
}

impl Flow {
    pub fn make(&mut self, made: Made) -> Terms {
        self.made.push(made);
        vec![Term::Made(self.made.len() - 1)]
    }

    pub fn list_of(&mut self, items: Terms) -> Terms {
        self.make(Made { kind: Some(Kind::List), items, ..Made::default() })
    }

    /// A list whose items are tuples of `positions`.
    pub fn rows(&mut self, positions: Vec<Terms>) -> Terms {
        let row = self.make(Made { positions, ..Made::default() });
        self.list_of(row)
    }

    /// The reducer's own two arguments.
    pub fn arguments(&self) -> [Terms; 2] {
        [self.body.state, self.body.update].map(|node| vec![Term::Input(node)])
    }

    /// The body, given what the reducer may return.
    pub fn finish(mut self, returned: &[Term]) -> Body {
        self.mark(returned, Kind::Joined);
        self.body
    }

    pub fn view(&mut self, map: &[Term], view: View) -> Terms {
        let (keys, values) = (self.items(map), self.values(map));
        match view {
            View::Entries => self.rows(vec![keys, values]),
            View::Keys => self.list_of(keys),
            View::Values => self.list_of(values),
        }
    }

    /// The result of an operator whose two sides are of one kind. It is no longer any literal that went into it.
    pub fn combine(&mut self, mut left: Terms, right: Terms) -> Terms {
        self.mark_like(&left, &right);
        self.mark_like(&right, &left);
        join(&mut left, right);
        left.retain(|term| !matches!(term, Term::Literal(_)));
        left
    }

    /// Spreads the entries of `other` into the map that `terms` is being made of.
    pub fn spread(&mut self, terms: &mut Terms, other: Terms) {
        self.mark(&other, Kind::Map);
        self.mark(&other, Kind::Joined);
        join(terms, other);
    }

    /// A number in the body is likely to be a cap or a threshold, and a text without letters a separator.
    pub fn literal(&mut self, value: Value) -> Terms {
        let is_telling = match &value {
            Value::Int(number) => !SMALL_INTS.contains(number),
            Value::Float(_) => true,
            Value::Str(text) => !text.contains(char::is_alphanumeric),
            _ => false,
        };
        if is_telling {
            self.mention(&value);
        }
        vec![Term::Literal(value)]
    }

    /// Notes that the body tests texts against a regular expression.
    pub fn pattern(&mut self, pattern: &str) {
        for text in pattern::examples(pattern) {
            self.mention(&text.as_str().into());
        }
    }

    fn mention(&mut self, value: &Value) {
        let is_short_text = value.as_str().is_some_and(|text| (1..=MAX_LITERAL_CHARS).contains(&text.len()));
        let is_number = matches!(value, Value::Int(_) | Value::Float(_));
        if (is_short_text || is_number) && !self.body.literals.contains(value) {
            self.body.literals.push(value.clone());
        }
    }

    pub fn mark(&mut self, terms: &[Term], kind: Kind) {
        for node in inputs(terms) {
            self.body.usages.at(node).used_as.insert(kind);
        }
    }

    /// Takes the inputs among `terms` to be of the same kind as `example`.
    pub fn mark_like(&mut self, terms: &[Term], example: &[Term]) {
        for term in example {
            let kind = match term {
                Term::Literal(value) => kind_of_value(value),
                Term::Of(kind) => Some(*kind),
                Term::Made(index) => self.made[*index].kind,
                _ => None,
            };
            if let Some(kind) = kind {
                self.mark(terms, kind);
            }
        }
    }

    pub fn narrow(&mut self, terms: &[Term]) {
        for node in inputs(terms) {
            self.body.usages.at(node).is_narrowed = true;
        }
    }

    pub fn test(&mut self, terms: &[Term], kind: Kind) {
        for node in inputs(terms) {
            self.body.usages.at(node).tested_as.insert(kind);
        }
    }

    /// Notes that `terms` are checked against, or may be, each alternative of `class`.
    pub fn test_class(&mut self, terms: &[Term], class: &Shape) {
        for alternative in class.alternatives() {
            if let Some(kind) = Kind::of_plain(alternative) {
                self.test(terms, kind);
            } else {
                for node in inputs(terms) {
                    self.body.usages.at(node).classes.push(alternative.clone());
                }
            }
        }
    }

    /// Offers `values` as inputs in the place of `terms`.
    pub fn suggest(&mut self, terms: &[Term], values: impl IntoIterator<Item = Value>) {
        for value in values {
            for node in inputs(terms) {
                let known = &mut self.body.usages.at(node).literals;
                if !known.contains(&value) {
                    known.push(value.clone());
                }
            }
        }
    }

    pub fn compare(&mut self, left: &[Term], right: &[Term]) {
        for (one, other) in [(left, right), (right, left)] {
            for value in literals(other) {
                self.mention(value);
                match value {
                    Value::None => self.test(one, Kind::None),
                    _ => self.suggest(one, [value.clone()]),
                }
            }
        }
    }

    /// What `of_input` finds in each input, and `of_made` in each collection that the body built.
    fn parts(
        &mut self,
        terms: &[Term],
        of_input: impl Fn(&mut Self, Node) -> Node,
        of_made: impl Fn(&Made) -> Terms,
    ) -> Terms {
        let mut found = Terms::new();
        for term in terms {
            match term {
                Term::Input(node) => join(&mut found, [Term::Input(of_input(self, *node))]),
                Term::Made(index) => join(&mut found, of_made(&self.made[*index])),
                Term::Literal(value) => {
                    join(&mut found, value.items().unwrap_or_default().iter().cloned().map(Term::Literal))
                }
                _ => {}
            }
        }
        found
    }

    /// What a loop over `terms` yields.
    pub fn items(&mut self, terms: &[Term]) -> Terms {
        self.mark(terms, Kind::Iterable);
        self.parts(terms, |flow, node| flow.body.usages.item(node), Made::items_and_positions)
    }

    /// What a computed key or index finds.
    pub fn values(&mut self, terms: &[Term]) -> Terms {
        let of_made = |made: &Made| {
            if made.kind == Some(Kind::Map) { made.values.clone() } else { made.items_and_positions() }
        };
        self.parts(terms, |flow, node| flow.body.usages.value(node), of_made)
    }

    pub fn position(&mut self, terms: &[Term], index: usize) -> Terms {
        let of_made = |made: &Made| made.positions.get(index).unwrap_or(&made.items).clone();
        self.parts(terms, |flow, node| flow.body.usages.position(node, index), of_made)
    }

    /// `tuple[index]`, if it can only be a tuple that the body built.
    pub fn part_of_tuple(&self, tuple: &[Term], index: i128) -> Option<Terms> {
        let part = |term: &Term| match term {
            Term::Made(made) => self.made[*made].positions.get(usize::try_from(index).ok()?).cloned(),
            _ => None,
        };
        Some(tuple.iter().map(part).collect::<Option<Vec<Terms>>>()?.concat())
    }

    /// `owner[key]`. It is `optional` when the body copes with its absence.
    pub fn lookup(&mut self, owner: &[Term], key: &[Term], optional: bool) -> Terms {
        let names: Vec<&str> = literals(key).filter_map(Value::as_str).collect();
        let is_computed = names.is_empty() || inputs(key).next().is_some();
        let (given, built): (Terms, Terms) = owner.iter().cloned().partition(|term| matches!(term, Term::Input(_)));
        let mut found = self.values(if is_computed { owner } else { &built });
        let is_wanted = |name: &Value| is_computed || literals(key).any(|wanted| wanted == name);
        let members = |made: &Made| {
            made.members.iter().filter(|(name, _)| is_wanted(name)).flat_map(|(_, it)| it.clone()).collect()
        };
        join(&mut found, self.parts(&built, |_, node| node, members));
        for name in names {
            join(&mut found, self.member(&given, name, optional, false));
        }
        // Looking an input up in a table means that it should be one of the table's keys.
        let choices = self.items(&built);
        let given_keys: Terms = inputs(key).map(Term::Input).collect();
        self.compare(&given_keys, &choices);
        found
    }

    pub fn member(&mut self, owner: &[Term], name: &str, optional: bool, is_attribute: bool) -> Terms {
        let usages = &mut self.body.usages;
        let mut found = Terms::new();
        for node in inputs(owner) {
            if optional {
                usages.at(node).optional.insert(name.into());
            }
            let member = if is_attribute { usages.attribute(node, name) } else { usages.key(node, name) };
            found.push(Term::Input(member));
        }
        found
    }

    /// Puts `items` and `values` into each collection among `owners`.
    pub fn store(&mut self, owners: &[Term], items: &[Term], values: &[Term]) {
        for owner in owners {
            if let Term::Made(index) = owner {
                let made = &mut self.made[*index];
                join(&mut made.items, items.iter().cloned());
                match items {
                    [Term::Literal(name)] if made.members.len() < MAX_TERMS => {
                        made.members.push((name.clone(), values.into()))
                    }
                    _ => join(&mut made.values, values.iter().cloned()),
                }
            }
        }
    }
}
