//! Sharpens a declared shape with what the body shows. Whatever goes beyond the declaration is marked as a guess.

use smol_str::SmolStr;

use super::messages::speakers;
use super::shapes::{guess, has_kind, map_alternatives, rare, shape_of, with_literals};
use super::usage::{Kind, Members, Node, Usages};
use crate::model::shape::{Field, Shape};
use crate::model::value::Value;

/// A language's guesses at an object with these attributes: one with just those, then any known classes.
pub(crate) type ObjectGuess = fn(Vec<Field>) -> Vec<Shape>;

/// A guessed record gets this extra field, so that two items with one key can still differ.
const PAYLOAD: &str = "data";

pub(super) struct Refiner<'a> {
    pub usages: &'a Usages,
    pub objects: ObjectGuess,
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
        let undeclared = self.undeclared(declared, nodes, refine);
        let is_narrowed = declared.alternatives().len() > 1 && self.usages.each(nodes).any(|usage| usage.is_narrowed);
        let refined = map_alternatives(declared, refine);
        let mut alternatives = vec![if is_narrowed { guess(refined) } else { refined }];
        if undeclared.is_inhabited() {
            alternatives.push(rare(guess(undeclared)));
        }
        Shape::union(alternatives)
    }

    /// The kinds, classes and values that the body tests for and `declared` does not allow.
    fn undeclared(&self, declared: &Shape, nodes: &[Node], refine: &dyn Fn(&Shape) -> Shape) -> Shape {
        let known = declared.alternatives();
        let is_open = known.contains(&&Shape::Any);
        let is_new_class = |class: &&Shape| {
            let Shape::Object(name, _) = class else { return false };
            !is_open && !known.iter().any(|it| matches!(it, Shape::Object(other, _) if other == name))
        };
        let is_new_kind = |kind: &Kind| *kind != Kind::None && !has_kind(declared, *kind);
        let is_new_value = |value: &Value| {
            // A number in the body is more often an index or a bound than a marker.
            !matches!(value, Value::None | Value::Int(_) | Value::Float(_)) && !declared.admits(value)
        };

        let kinds = self.usages.each(nodes).flat_map(|usage| &usage.tested_as).copied();
        let classes = self.usages.each(nodes).flat_map(|usage| &usage.classes).flat_map(Shape::alternatives);
        let outlines = kinds.filter(is_new_kind).filter_map(shape_of).chain(classes.filter(is_new_class).cloned());
        let values = self.usages.literals(nodes).into_iter().filter(is_new_value).map(Shape::Exactly);
        Shape::union(outlines.map(|outline| refine(&outline)).chain(values))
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
        if is_closed {
            return record;
        }
        let map = if *values == Shape::Any { guess(map) } else { map };
        let map = if needs_keys { guess(map) } else { map };
        let map = if value_nodes.is_empty() { rare(map) } else { map };
        Shape::union([record, map])
    }

    fn guess_fields(&self, members: Members, owners: &[Node], declared: &Shape) -> Vec<Field> {
        let may_be_a_message = members.iter().any(|(name, _)| name == "content");
        let field = |(name, uses): (SmolStr, Vec<Node>)| {
            let known_texts = if may_be_a_message { speakers(&name) } else { Vec::new() };
            let mut alternatives = vec![with_literals(self.refine(declared, &uses), known_texts)];
            if !self.agrees(declared, &uses) {
                alternatives.push(self.refine(&Shape::Any, &uses));
            }
            let is_required = !self.usages.is_optional(owners, &name);
            Field::new(&name, Shape::union(alternatives), is_required)
        };
        members.into_iter().map(field).collect()
    }

    /// Whether the body treats the value as a `shape` can be treated.
    pub fn agrees(&self, shape: &Shape, nodes: &[Node]) -> bool {
        let usages = self.usages;
        let has_object =
            shape.alternatives().iter().any(|it| matches!(it, Shape::Any | Shape::Object(..) | Shape::Exactly(_)));
        let is_allowed = |&kind: &Kind| has_kind(shape, kind) || (kind == Kind::Iterable && has_kind(shape, Kind::Str));
        let kinds_agree = usages.each(nodes).flat_map(|usage| &usage.used_as).all(is_allowed);
        let attributes_agree = usages.attributes(nodes).is_empty() || has_object;
        let positions_agree = usages.positions(nodes).is_empty() || has_kind(shape, Kind::Tuple);
        let needs_keys = usages.keys(nodes).iter().any(|(name, _)| !usages.is_optional(nodes, name));
        let keys_agree = !needs_keys || has_object || has_kind(shape, Kind::Map);
        kinds_agree && attributes_agree && positions_agree && keys_agree
    }

    /// A loop over a map yields its keys, which a body that expects a list of records treats as those.
    pub fn agrees_on_keys(&self, shape: &Shape, nodes: &[Node]) -> bool {
        let items = self.usages.items(nodes);
        shape
            .alternatives()
            .into_iter()
            .any(|it| if let Shape::Map(keys, _) = it { self.agrees(keys, &items) } else { true })
    }

    /// The outermost type of a state that nothing declares.
    pub fn outline(&self, state: Node, write: &[Node], update: &Shape) -> Shape {
        if let Some(shape) = self.shape_used_as(&[state]) {
            return shape;
        }
        let is_placed = self.usages.is(write, Kind::Placed);
        if *update != Shape::Any && !is_placed {
            return update.clone();
        }
        if is_placed || self.usages.is(&[state], Kind::Iterable) || self.usages.is_tested(write) {
            return Shape::list(Shape::Any);
        }
        self.shape_used_as(write).unwrap_or_else(|| Shape::list(Shape::Any))
    }

    /// The first concrete kind, in the order of [`Kind`], that the value is taken to be.
    fn shape_used_as(&self, nodes: &[Node]) -> Option<Shape> {
        let kinds = self.usages.each(nodes).flat_map(|usage| &usage.used_as).copied();
        kinds.filter(|kind| *kind < Kind::None).min().and_then(shape_of)
    }

    fn guess_from_use(&self, nodes: &[Node]) -> Shape {
        let kinds = self.likely_kinds(nodes);
        let covered = Shape::union(self.likely_shapes(&kinds, nodes));
        let literals = self.usages.literals(nodes).into_iter();
        let others = Shape::union(literals.filter(|it| !covered.admits(it)).map(Shape::Exactly));
        let may_be_none = kinds.contains(&Kind::None);
        if !covered.is_inhabited() && !others.is_inhabited() {
            return if may_be_none { Shape::union([Shape::Any, guess(rare(Shape::NONE))]) } else { Shape::Any };
        }
        // A test for one type, or a comparison with one value, implies that others occur too.
        let may_be_anything = self.usages.is_tested(nodes) || !covered.is_inhabited();
        let mut alternatives = vec![covered, others];
        if may_be_anything {
            alternatives.push(Shape::Any);
        }
        if may_be_none {
            alternatives.push(rare(Shape::NONE));
        }
        guess(Shape::union(alternatives))
    }

    /// The kinds that the value is used or tested as, less those that something more exact stands for.
    fn likely_kinds(&self, nodes: &[Node]) -> Vec<Kind> {
        let usages = self.usages;
        let mut kinds: Vec<Kind> = usages.each(nodes).flat_map(|it| it.used_as.union(&it.tested_as)).copied().collect();
        if !usages.keys(nodes).is_empty() && !kinds.contains(&Kind::Str) {
            kinds.push(Kind::Map);
        }
        let is_collection = |kind: &Kind| matches!(kind, Kind::List | Kind::Set | Kind::Tuple | Kind::Map | Kind::Str);
        let is_known_collection = kinds.iter().any(is_collection) && !usages.is_tested(nodes);
        let is_unpacked = !usages.positions(nodes).is_empty();
        if is_known_collection || is_unpacked {
            kinds.retain(|kind| *kind != Kind::Iterable);
        }
        if is_unpacked {
            kinds.retain(|kind| *kind != Kind::Tuple);
        }
        kinds
    }

    /// A refined shape for each of `kinds`, and for the classes, positions and attributes that the body mentions.
    fn likely_shapes(&self, kinds: &[Kind], nodes: &[Node]) -> Vec<Shape> {
        let classes: Vec<&Shape> = self.usages.each(nodes).flat_map(|usage| &usage.classes).collect();
        let mut outlines: Vec<Shape> =
            kinds.iter().filter(|kind| **kind != Kind::None).filter_map(|&kind| shape_of(kind)).collect();
        outlines.extend(classes.iter().flat_map(|class| class.alternatives()).filter(|it| **it != Shape::Any).cloned());
        let positions = self.usages.positions(nodes);
        if !positions.is_empty() {
            outlines.push(Shape::Tuple(vec![Shape::Any; positions.len()]));
        }
        let mut shapes: Vec<Shape> = outlines.iter().map(|outline| self.refine_one(outline, nodes)).collect();
        let attributes = self.usages.attributes(nodes);
        if !attributes.is_empty() && classes.is_empty() {
            shapes.extend(self.guess_objects(attributes, nodes));
        }
        shapes
    }

    fn guess_objects(&self, attributes: Members, nodes: &[Node]) -> Vec<Shape> {
        let mut fields = self.guess_fields(attributes, nodes, &Shape::Any);
        fields.retain(|field| field.name != PAYLOAD);
        fields.push(Field::new(PAYLOAD, Shape::Any, false));
        let mut objects = (self.objects)(fields);
        // The first is made of `fields`, which are refined already.
        for known_class in objects.iter_mut().skip(1) {
            *known_class = self.refine(known_class, nodes);
        }
        objects
    }
}
