//! Reads a TypeScript type as a shape.

use super::project::Project;
use super::strip::{enum_members, parameter_properties};
use super::syntax::{Space, Syntax};
use crate::language::infer::messages::{any_message, message, removal};
use crate::model::shape::{Field, Shape};
use crate::model::value::{SeqKind, Value};

const MAX_RECURSION: usize = 2;
const MAX_DECLARATIONS: usize = 300;

pub(super) struct Types<'p> {
    pub project: &'p Project,
    /// The project's classes that values will be built from.
    pub classes: Vec<Syntax<'p>>,
    arguments: Vec<(&'p str, Shape)>,
    open: Vec<usize>,
    declarations_left: usize,
}

pub(super) fn number() -> Shape {
    Shape::union([Shape::INT, Shape::Rare(Box::new(Shape::FLOAT))])
}

pub(super) fn date() -> Shape {
    let days = ["2024-01-01T00:00:00.000Z", "2024-01-01T12:00:00.000Z", "2025-06-30T00:00:00.000Z"];
    Shape::Object("Date".into(), Box::new(Shape::union(days.map(|day| Shape::Exactly(day.into())))))
}

/// An object's keys are strings, whatever its type says.
pub(super) fn dictionary(keys: Shape, values: Shape) -> Shape {
    let names: Option<Vec<&str>> = keys
        .alternatives()
        .into_iter()
        .map(|it| if let Shape::Exactly(key) = it { key.as_str() } else { None })
        .collect();
    match names {
        Some(names) => Shape::Record(names.into_iter().map(|name| Field::new(name, values.clone(), true)).collect()),
        None => Shape::Map(Box::new(Shape::Str), Box::new(values)),
    }
}

pub(super) fn map(keys: Shape, values: Shape) -> Shape {
    Shape::Object("Map".into(), Box::new(Shape::Map(Box::new(keys), Box::new(values))))
}

pub(super) fn with_fields(shape: &Shape, change: &dyn Fn(&Field) -> Option<Field>) -> Shape {
    match shape {
        Shape::Record(fields) => Shape::Record(fields.iter().filter_map(change).collect()),
        Shape::Union(parts) => Shape::union(parts.iter().map(|part| with_fields(part, change))),
        other => other.clone(),
    }
}

/// Both at once. Of two fields with one name, the later counts.
pub(super) fn intersection(first: Shape, second: Shape) -> Shape {
    match (first, second) {
        (Shape::Record(mut fields), Shape::Record(more)) => {
            fields.retain(|field| more.iter().all(|other| other.name != field.name));
            Shape::Record([fields, more].concat())
        }
        (Shape::Union(parts), other) | (other, Shape::Union(parts)) => {
            Shape::union(parts.into_iter().map(|part| intersection(part, other.clone())))
        }
        // What an unknown part adds is missing from every value.
        (Shape::Any, Shape::Any) => Shape::Any,
        (Shape::Any, known) | (known, Shape::Any) => Shape::Guess(Box::new(known)),
        (first, _) => first,
    }
}

impl<'p> Types<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self {
            project,
            classes: Vec::new(),
            arguments: Vec::new(),
            open: Vec::new(),
            declarations_left: MAX_DECLARATIONS,
        }
    }

    pub fn shape(&mut self, syntax: Option<Syntax<'p>>) -> Shape {
        let Some(syntax) = syntax else { return Shape::Any };
        match (syntax.kind(), syntax.text()) {
            ("predefined_type", "string") | ("template_literal_type", _) => Shape::Str,
            ("predefined_type", "number") => number(),
            ("predefined_type", "boolean") => Shape::Bool,
            ("predefined_type", "never") => Shape::NEVER,
            ("predefined_type", "object") => dictionary(Shape::Str, Shape::Any),
            ("type_annotation" | "parenthesized_type" | "readonly_type" | "default_type" | "constraint", _) => {
                self.shape(syntax.first())
            }
            ("required_parameter", _) => self.shape(syntax.field("type")),
            ("optional_parameter", _) => {
                Shape::union([self.shape(syntax.field("type")), Shape::Exactly(Value::UNDEFINED)])
            }
            ("literal_type", _) => syntax.first().and_then(Syntax::constant).map_or(Shape::Any, Shape::Exactly),
            ("array_type", _) => Shape::list(self.shape(syntax.first())),
            ("tuple_type", _) => Shape::Tuple(self.shapes(syntax.parts())),
            ("union_type", _) => Shape::union(self.shapes(syntax.parts())),
            ("intersection_type", _) => {
                self.shapes(syntax.parts()).into_iter().reduce(intersection).unwrap_or(Shape::Any)
            }
            ("object_type" | "interface_body" | "class_body", _) => self.members(syntax),
            ("lookup_type", _) => match self.shapes(syntax.parts()).as_slice() {
                [Shape::Record(fields), Shape::Exactly(key)] => {
                    fields.iter().find(|it| key.as_str() == Some(&it.name)).map_or(Shape::Any, |it| it.shape.clone())
                }
                [Shape::Seq(_, item), _] => (**item).clone(),
                _ => Shape::Any,
            },
            ("type_identifier" | "nested_type_identifier", _) => self.named(syntax, &[]),
            ("generic_type", _) => syntax.field("name").map_or(Shape::Any, |name| {
                self.named(name, &syntax.field("type_arguments").map(Syntax::parts).unwrap_or_default())
            }),
            _ => Shape::Any,
        }
    }

    fn shapes(&mut self, all: Vec<Syntax<'p>>) -> Vec<Shape> {
        all.into_iter().map(|it| self.shape(Some(it))).collect()
    }

    fn members(&mut self, body: Syntax<'p>) -> Shape {
        let mut fields = Vec::new();
        let mut values = None;
        for member in body.parts().into_iter().flat_map(|it| [vec![it], parameter_properties(it)].concat()) {
            let is_field =
                ["property_signature", "public_field_definition", "required_parameter", "optional_parameter"]
                    .contains(&member.kind());
            match member.field("name").or(member.field("pattern")).filter(|_| is_field && !member.has_token("static")) {
                Some(name) => {
                    fields.push(Field::new(name.name(), self.shape(member.field("type")), !member.has_token("?")))
                }
                None if member.kind() == "index_signature" => values = Some(self.shape(member.field("type"))),
                None => {}
            }
        }
        values.filter(|_| fields.is_empty()).map_or(Shape::Record(fields), |values| dictionary(Shape::Str, values))
    }

    fn named(&mut self, name: Syntax<'p>, given: &[Syntax<'p>]) -> Shape {
        let last = name.field("name").unwrap_or(name).text();
        if let ("infer" | "input" | "output", Some(schema)) = (last, given.first().and_then(|it| it.first())) {
            return self.zod(schema).shape;
        }
        if let Some((_, shape)) = self.arguments.iter().rfind(|(known, _)| *known == last) {
            return shape.clone();
        }
        let arguments = self.shapes(given.into());
        let declared = name.declaration(last, Space::Type);
        let is_langchains = name.file.is_installed()
            || declared.and_then(|it| it.as_import(last)).is_some_and(|it| it.specifier.contains("langchain"));
        let known = if is_langchains { langchain_type(last) } else { None }
            .or_else(|| built_in(last, &arguments).filter(|_| declared.is_none()));
        known.unwrap_or_else(|| self.declared(self.project.definition(name, Space::Type), arguments))
    }

    /// Runs `read` on a declaration, unless that would go round in circles or take too long.
    pub fn within<T>(&mut self, declaration: Syntax<'p>, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.declarations_left = self
            .declarations_left
            .checked_sub(1)
            .filter(|_| self.open.iter().filter(|it| **it == declaration.id()).count() < MAX_RECURSION)?;
        self.open.push(declaration.id());
        let result = read(self);
        self.open.pop();
        Some(result)
    }

    fn declared(&mut self, declaration: Syntax<'p>, arguments: Vec<Shape>) -> Shape {
        let (outer, mut arguments) = (self.arguments.len(), arguments.into_iter());
        for parameter in declaration.field("type_parameters").map(Syntax::parts).unwrap_or_default() {
            let shape = arguments
                .next()
                .unwrap_or_else(|| self.shape(parameter.field("value").or(parameter.field("constraint"))));
            self.arguments.extend(parameter.field("name").map(|name| (name.text(), shape)));
        }
        let shape = self.within(declaration, |types| match declaration.kind() {
            "type_alias_declaration" => types.shape(declaration.field("value")),
            "interface_declaration" => {
                let bases = declaration
                    .parts()
                    .into_iter()
                    .filter(|it| it.kind() == "extends_type_clause")
                    .flat_map(Syntax::parts);
                types
                    .shapes(bases.chain(declaration.field("body")).collect())
                    .into_iter()
                    .reduce(intersection)
                    .unwrap_or(Shape::Any)
            }
            "enum_declaration" => {
                Shape::union(enum_members(declaration).into_iter().map(|(_, value)| Shape::Exactly(value)))
            }
            // An instance is made without its constructor, which private or inherited state would need.
            "class_declaration"
                if !declaration.file.is_installed()
                    && !declaration.has_token("class_heritage")
                    && !declaration.text().contains("this.#") =>
            {
                types.classes.push(declaration);
                Shape::Object(
                    declaration.field("name").map_or("", Syntax::text).into(),
                    Box::new(types.shape(declaration.field("body"))),
                )
            }
            _ => Shape::Any,
        });
        self.arguments.truncate(outer);
        shape.unwrap_or(Shape::NEVER)
    }
}

fn built_in(name: &str, arguments: &[Shape]) -> Option<Shape> {
    let [first, second] = [0, 1].map(|index| arguments.get(index).cloned().unwrap_or(Shape::Any));
    Some(match name {
        "Array" | "ReadonlyArray" => Shape::list(first),
        "Set" | "ReadonlySet" => Shape::Seq(SeqKind::Set, Box::new(first)),
        "Map" | "ReadonlyMap" => map(first, second),
        "Record" => dictionary(first, second),
        "Date" => date(),
        "Readonly" => first,
        "Partial" | "Required" => {
            with_fields(&first, &|field| Some(Field { required: name == "Required", ..field.clone() }))
        }
        "Pick" | "Omit" => with_fields(&first, &|field| {
            (second.admits(&Value::Str(field.name.clone())) == (name == "Pick")).then(|| field.clone())
        }),
        "NonNullable" => Shape::union(
            first.alternatives().into_iter().filter(|it| !matches!(it, Shape::Exactly(it) if it.is_nothing())).cloned(),
        ),
        _ => return None,
    })
}

fn langchain_type(name: &str) -> Option<Shape> {
    let message_like = || Shape::union([any_message(), Shape::Rare(Box::new(Shape::union([removal(), Shape::Str])))]);
    Some(match name {
        "BaseMessage" => any_message(),
        "BaseMessageLike" => message_like(),
        "Messages" => Shape::union([Shape::list(message_like()), message_like()]),
        "AIMessage" | "HumanMessage" | "SystemMessage" | "ToolMessage" | "RemoveMessage" => message(name),
        "Document" | "DocumentInterface" => Shape::Record(vec![
            Field::new("pageContent", Shape::Str, true),
            Field::new("metadata", dictionary(Shape::Str, Shape::Any), true),
            Field::new("id", Shape::Str, false),
        ]),
        _ => return None,
    })
}
