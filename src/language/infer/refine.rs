//! Sharpens a declared shape with what the body shows. Whatever goes beyond the declaration is marked as a guess.

use smol_str::SmolStr;

use super::usage::{Kind, Node, Usages};
use crate::model::shape::{Field, Shape, is_identifier};
use crate::model::value::{SeqKind, Value};

/// A language's guesses at an object with these attributes: one with just those, then any known classes.
pub(crate) type ObjectGuess = fn(Vec<Field>) -> Vec<Shape>;

/// A guessed record gets this extra field, so that two items with one key can still differ.
const PAYLOAD: &str = "data";

pub(super) struct Refiner<'a> {
    pub usages: &'a Usages,
    pub objects: ObjectGuess,
}

fn guess(shape: Shape) -> Shape {
    Shape::Guess(Box::new(shape))
}

fn rare(shape: Shape) -> Shape {
    Shape::Rare(Box::new(shape))
}

fn open_map() -> Shape {
    Shape::Map(Box::new(guess(Shape::Str)), Box::new(Shape::Any))
}

fn shape_of(kind: Kind) -> Option<Shape> {
    let seq = |kind| Shape::Seq(kind, Box::new(Shape::Any));
    Some(match kind {
        Kind::List | Kind::Iterable => seq(SeqKind::List),
        Kind::Set => seq(SeqKind::Set),
        Kind::Tuple => seq(SeqKind::Tuple),
        Kind::Map => open_map(),
        Kind::Str => Shape::Str,
        Kind::Int => Shape::INT,
        Kind::Float => Shape::FLOAT,
        Kind::Bool => Shape::Bool,
        Kind::None => Shape::NONE,
        Kind::Joined | Kind::Placed => return None,
    })
}

fn has_kind(shape: &Shape, kind: Kind) -> bool {
    shape.alternatives().into_iter().any(|alternative| match (alternative, kind) {
        (Shape::Any, _) | (_, Kind::Joined | Kind::Placed) => true,
        (Shape::Object(_, body), _) => !matches!(**body, Shape::Record(_)) && has_kind(body, kind),
        (Shape::Seq(..) | Shape::Tuple(_) | Shape::Map(..) | Shape::Record(_), Kind::Iterable) => true,
        (Shape::Seq(SeqKind::List, _), Kind::List) | (Shape::Seq(SeqKind::Set, _), Kind::Set) => true,
        (Shape::Seq(SeqKind::Tuple, _) | Shape::Tuple(_), Kind::Tuple) => true,
        (Shape::Map(..) | Shape::Record(_), Kind::Map) => true,
        (Shape::Str | Shape::Exactly(Value::Str(_)), Kind::Str) | (Shape::Bool, Kind::Bool) => true,
        (Shape::Int(..) | Shape::Float(..) | Shape::Bool, Kind::Int | Kind::Float) => true,
        (Shape::Exactly(Value::None), Kind::None) => true,
        _ => false,
    })
}

impl Refiner<'_> {
    pub fn refine(&self, declared: &Shape, nodes: &[Node]) -> Shape {
        if nodes.is_empty() {
            return declared.clone();
        }
        self.with_alternatives(declared, nodes, &|alternative| self.refine_one(alternative, nodes))
    }

    /// Applies `refine` to each alternative of `declared`, and adds those that only the body mentions.
    pub fn with_alternatives(&self, declared: &Shape, nodes: &[Node], refine: &dyn Fn(&Shape) -> Shape) -> Shape {
        fn each(shape: &Shape, refine: &dyn Fn(&Shape) -> Shape) -> Shape {
            match shape {
                Shape::Union(_) | Shape::Guess(_) | Shape::Rare(_) => shape.with_parts(&mut |part| each(part, refine)),
                plain => refine(plain),
            }
        }
        let known = declared.alternatives();
        let is_declared = |class: &Shape| {
            known.iter().any(|it| matches!((it, class), (Shape::Object(a, _), Shape::Object(b, _)) if a == b))
        };
        let is_open = known.contains(&&Shape::Any);
        let tested = self.usages.each(nodes).flat_map(|usage| &usage.tested_as);
        let tested =
            tested.filter(|&&kind| kind != Kind::None && !has_kind(declared, kind)).filter_map(|&kind| shape_of(kind));
        let classes = self.usages.each(nodes).flat_map(|usage| &usage.classes).flat_map(Shape::alternatives);
        let classes =
            classes.filter(|class| !is_open && matches!(class, Shape::Object(..)) && !is_declared(class)).cloned();
        let literals = self.usages.literals(nodes).into_iter().filter(|it| *it != Value::None && !declared.admits(it));
        let extras = Shape::union(tested.chain(classes).map(|it| refine(&it)).chain(literals.map(Shape::Exactly)));
        let is_narrowed = known.len() > 1 && self.usages.each(nodes).any(|usage| usage.is_narrowed);
        let refined = if is_narrowed { guess(each(declared, refine)) } else { each(declared, refine) };
        Shape::union([refined].into_iter().chain(extras.is_inhabited().then(|| rare(guess(extras)))))
    }

    /// Refines a shape that is not a choice between others.
    pub fn refine_one(&self, declared: &Shape, nodes: &[Node]) -> Shape {
        let usages = self.usages;
        // `"x" in value` is recorded as a key, but it asks a string for a part and a list for an item.
        let asked_for = || usages.keys(nodes).into_iter().map(|(name, _)| Value::Str(name));
        match declared {
            Shape::Any => self.guess_from_use(nodes),
            Shape::Str => with_literals(Shape::Str, usages.literals(nodes).into_iter().chain(asked_for())),
            Shape::Int(..) | Shape::Float(..) => with_literals(declared.clone(), usages.literals(nodes)),
            Shape::Seq(kind, item) => {
                let item = self.refine(item, &usages.elements(nodes));
                let list = Shape::Seq(*kind, Box::new(with_literals(item, asked_for())));
                with_literals(list, usages.literals(nodes))
            }
            Shape::Tuple(parts) => {
                let (positions, any) = (usages.positions(nodes), usages.elements(nodes));
                let at = |index: usize| [positions.get(index).map_or(&[][..], Vec::as_slice), &any].concat();
                Shape::Tuple(parts.iter().enumerate().map(|(index, part)| self.refine(part, &at(index))).collect())
            }
            Shape::Map(keys, values) => with_literals(self.refine_map(keys, values, nodes), usages.literals(nodes)),
            Shape::Record(fields) => self.refine_fields(fields, nodes),
            Shape::Object(class, body) => Shape::Object(
                class.clone(),
                Box::new(match &**body {
                    Shape::Record(fields) => self.refine_fields(fields, nodes),
                    Shape::Seq(kind, item) => Shape::Seq(*kind, Box::new(self.refine(item, &usages.elements(nodes)))),
                    other => other.clone(),
                }),
            ),
            _ => declared.clone(),
        }
    }

    fn refine_fields(&self, fields: &[Field], nodes: &[Node]) -> Shape {
        let members = [self.usages.keys(nodes), self.usages.attributes(nodes)].concat();
        let refine = |field: &Field| {
            let uses: Vec<Node> =
                members.iter().filter(|(name, _)| *name == field.name).flat_map(|(_, it)| it.clone()).collect();
            let shape = match &field.shape {
                // A tag tells a union's records apart, so another record's tag must not be tried here.
                Shape::Exactly(_) => return field.clone(),
                // A field that is usually left out matters once the body looks at it.
                Shape::Rare(usual) if !uses.is_empty() => usual,
                shape => shape,
            };
            Field::new(&field.name, self.refine(shape, &uses), field.required)
        };
        Shape::Record(fields.iter().map(refine).collect())
    }

    /// A map whose keys the body spells out is a record in disguise.
    fn refine_map(&self, keys: &Shape, values: &Shape, nodes: &[Node]) -> Shape {
        let (key_nodes, value_nodes) = (self.usages.items(nodes), self.usages.values(nodes));
        let map = Shape::Map(Box::new(self.refine(keys, &key_nodes)), Box::new(self.refine(values, &value_nodes)));
        let named = self.usages.keys(nodes);
        if named.is_empty() || !has_kind(keys, Kind::Str) {
            return map;
        }
        let mut fields = self.guess_fields(named, nodes, values);
        let needs_keys = fields.iter().any(|field| field.required);
        let is_closed = needs_keys && fields.iter().all(|field| field.required) && value_nodes.is_empty();
        if fields.iter().all(|field| field.name != PAYLOAD) {
            fields.push(Field::new(PAYLOAD, self.refine(values, &value_nodes), false));
        }
        let record = guess(Shape::Record(fields));
        let map = if *values == Shape::Any { guess(map) } else { map };
        match (is_closed, needs_keys, value_nodes.is_empty()) {
            (true, ..) => record,
            (_, true, true) => Shape::union([record, rare(guess(map))]),
            (_, true, false) => Shape::union([record, guess(map)]),
            (_, false, true) => Shape::union([record, rare(map)]),
            (_, false, false) => Shape::union([record, map]),
        }
    }

    fn guess_fields(&self, members: Vec<(SmolStr, Vec<Node>)>, owners: &[Node], declared: &Shape) -> Vec<Field> {
        let field = |(name, uses): (SmolStr, Vec<Node>)| {
            let as_declared = self.refine(declared, &uses);
            let as_used =
                (!self.agrees(declared, &uses) || is_identifier(&name)).then(|| self.refine(&Shape::Any, &uses));
            Field::new(
                &name,
                Shape::union([as_declared].into_iter().chain(as_used)),
                !self.usages.is_optional(owners, &name),
            )
        };
        members.into_iter().map(field).collect()
    }

    /// Whether the body treats the value as a `shape` can be treated.
    pub fn agrees(&self, shape: &Shape, nodes: &[Node]) -> bool {
        let usages = self.usages;
        let has_object =
            shape.alternatives().iter().any(|it| matches!(it, Shape::Any | Shape::Object(..) | Shape::Exactly(_)));
        let is_allowed = |&kind: &Kind| has_kind(shape, kind) || (kind == Kind::Iterable && has_kind(shape, Kind::Str));
        usages.each(nodes).flat_map(|usage| &usage.used_as).all(is_allowed)
            && (usages.attributes(nodes).is_empty() || has_object)
            && (usages.positions(nodes).is_empty() || has_kind(shape, Kind::Tuple))
    }

    /// The outermost type of a state that nothing declares.
    pub fn outline(&self, nodes: &[Node], update: &Shape) -> Shape {
        let (state, others) = nodes.split_at(1);
        let first_kind = |nodes: &[Node]| {
            let kinds = self.usages.each(nodes).flat_map(|usage| &usage.used_as);
            kinds.filter(|kind| **kind < Kind::None).min().copied()
        };
        let is_iterable = |nodes| self.usages.is(nodes, Kind::Iterable);
        match first_kind(state).and_then(shape_of) {
            Some(shape) => shape,
            None if *update != Shape::Any && !self.usages.is(others, Kind::Placed) => update.clone(),
            None if is_iterable(state) || self.usages.is(others, Kind::Placed) => Shape::list(Shape::Any),
            None => match first_kind(others).filter(|_| !self.usages.is_tested(others)).and_then(shape_of) {
                Some(shape) => shape,
                None => Shape::list(Shape::Any),
            },
        }
    }

    fn guess_from_use(&self, nodes: &[Node]) -> Shape {
        let usages = self.usages;
        let mut kinds: Vec<Kind> = usages.each(nodes).flat_map(|it| it.used_as.union(&it.tested_as)).copied().collect();
        let (positions, attributes) = (usages.positions(nodes), usages.attributes(nodes));
        let classes: Vec<&Shape> = usages.each(nodes).flat_map(|usage| &usage.classes).collect();
        if !usages.keys(nodes).is_empty() && !kinds.contains(&Kind::Str) {
            kinds.push(Kind::Map);
        }
        let is_collection = |kind: &Kind| matches!(kind, Kind::List | Kind::Set | Kind::Tuple | Kind::Map | Kind::Str);
        if kinds.iter().any(is_collection) && !usages.is_tested(nodes) || !positions.is_empty() {
            kinds.retain(|kind| *kind != Kind::Iterable);
        }
        if !positions.is_empty() {
            kinds.retain(|kind| *kind != Kind::Tuple);
        }

        let mut outlines: Vec<Shape> =
            kinds.iter().filter(|kind| **kind != Kind::None).filter_map(|&kind| shape_of(kind)).collect();
        outlines.extend(classes.iter().flat_map(|class| class.alternatives()).filter(|it| **it != Shape::Any).cloned());
        outlines.extend((!positions.is_empty()).then(|| Shape::Tuple(vec![Shape::Any; positions.len()])));
        let mut alternatives: Vec<Shape> = outlines.iter().map(|outline| self.refine_one(outline, nodes)).collect();
        if !attributes.is_empty() && classes.is_empty() {
            let mut fields = self.guess_fields(attributes, nodes, &Shape::Any);
            fields.retain(|field| field.name != PAYLOAD);
            fields.push(Field::new(PAYLOAD, Shape::Any, false));
            let mut objects = (self.objects)(fields).into_iter();
            alternatives.extend(objects.next());
            alternatives.extend(objects.map(|known| self.refine(&known, nodes)));
        }

        let literals = usages.literals(nodes);
        let covered = Shape::union(alternatives.clone());
        let others = Shape::union(literals.iter().filter(|it| !covered.admits(it)).cloned().map(Shape::Exactly));
        let may_be_none = kinds.contains(&Kind::None).then(|| rare(Shape::NONE));
        if !covered.is_inhabited() && !others.is_inhabited() {
            return Shape::union([Shape::Any].into_iter().chain(may_be_none.map(guess)));
        }
        // A test for one type, or a comparison with one value, implies that others occur too.
        let unforeseen = (usages.is_tested(nodes) || !covered.is_inhabited()).then_some(Shape::Any);
        guess(Shape::union([covered, others].into_iter().chain(unforeseen).chain(may_be_none)))
    }
}

/// `shape`, drawn half the time from those of `literals` that fit it.
fn with_literals(shape: Shape, literals: impl IntoIterator<Item = Value>) -> Shape {
    let fitting =
        Shape::union(literals.into_iter().filter(|it| !it.is_blank() && shape.admits(it)).map(Shape::Exactly));
    if fitting.is_inhabited() { Shape::union([shape, guess(fitting)]) } else { shape }
}
