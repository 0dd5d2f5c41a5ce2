//! Reads a zod schema as a shape, from source.

use super::shapes::{UNDEFINED, date, dictionary, intersection, map, number, with_fields};
use super::syntax::{Space, Syntax};
use super::types::Types;
use crate::model::shape::{Field, Shape};
use crate::model::value::SeqKind;

pub(super) struct Schema<'p> {
    pub shape: Shape,
    /// The argument of its `.default(...)`.
    pub default: Option<Syntax<'p>>,
}

impl From<Shape> for Schema<'_> {
    fn from(shape: Shape) -> Self {
        Self { shape, default: None }
    }
}

impl<'p> Types<'p> {
    pub fn zod(&mut self, expression: Syntax<'p>) -> Schema<'p> {
        let call = self.project.definition(expression, Space::Value);
        let Some(schema) = self.within(call, |types| types.zod_call(call)) else { return Shape::NEVER.into() };
        schema.unwrap_or(Shape::Any.into())
    }

    /// `None` means that the call is not understood.
    fn zod_call(&mut self, call: Syntax<'p>) -> Option<Schema<'p>> {
        if call.kind() == "member_expression" {
            return Some(self.zod(call.field("object")?));
        }
        let method = call.callee()?;
        let arguments = call.arguments();
        let receiver = call.field("function")?.field("object");
        if method == "withLangGraph" {
            return Some(self.zod(*arguments.first()?));
        }
        match receiver {
            Some(schema) if !is_zod_itself(schema) => self.zod_method(schema, method, &arguments),
            _ => self.zod_constructor(call, method, &arguments).map(Schema::from),
        }
    }

    /// A call such as `z.array(item)`.
    fn zod_constructor(&mut self, call: Syntax<'p>, name: &str, arguments: &[Syntax<'p>]) -> Option<Shape> {
        let mut inner = |index: usize| arguments.get(index).map_or(Shape::Any, |&it| self.zod(it).shape);
        Some(match name {
            "string" => Shape::Str,
            "number" => number(),
            "int" => super::shapes::SAFE_INT,
            "boolean" => Shape::Bool,
            "null" => Shape::NONE,
            "date" => date(),
            "array" => Shape::list(inner(0)),
            "set" => Shape::Seq(SeqKind::Set, Box::new(inner(0))),
            "map" => map(inner(0), inner(1)),
            "record" if arguments.len() > 1 => dictionary(inner(0), inner(arguments.len() - 1)),
            "record" => dictionary(Shape::Str, inner(0)),
            "optional" => Shape::union([inner(0), UNDEFINED]),
            "nullable" => Shape::union([inner(0), Shape::NONE]),
            "lazy" => self.zod(arguments.first()?.field("body")?).shape,
            "custom" => self.shape(call.field("type_arguments")?.first()),
            "object" | "strictObject" | "looseObject" => self.zod_fields(*arguments.first()?),
            "literal" => Shape::Exactly(self.project.definition(*arguments.first()?, Space::Value).constant()?),
            "enum" | "union" => Shape::union(self.zod_list(*arguments.first()?)?),
            "discriminatedUnion" => Shape::union(self.zod_list(*arguments.get(1)?)?),
            "tuple" => Shape::Tuple(self.zod_list(*arguments.first()?)?),
            format => formatted(format)?,
        })
    }

    /// The shapes in an array of schemas or of constants.
    fn zod_list(&mut self, list: Syntax<'p>) -> Option<Vec<Shape>> {
        let list = self.project.definition(list, Space::Value);
        if list.kind() != "array" {
            return None;
        }
        let mut shapes = Vec::new();
        for item in list.parts() {
            shapes.push(match item.constant() {
                Some(constant) => Shape::Exactly(constant),
                None => self.zod(item).shape,
            });
        }
        Some(shapes)
    }

    /// A call such as `schema.optional()`.
    fn zod_method(&mut self, receiver: Syntax<'p>, method: &str, arguments: &[Syntax<'p>]) -> Option<Schema<'p>> {
        let Schema { shape, default } = self.zod(receiver);
        let shape = match method {
            "default" => return Some(Schema { shape, default: arguments.first().copied() }),
            "optional" => Shape::union([shape, UNDEFINED]),
            "nullable" => Shape::union([shape, Shape::NONE]),
            "nullish" => Shape::union([shape, Shape::NONE, UNDEFINED]),
            "array" => Shape::list(shape),
            "int" => super::shapes::SAFE_INT,
            // The reducer gets what these return, which only running them would tell.
            "transform" | "pipe" => Shape::Any,
            _ if let Some(examples) = formatted(method) => examples,
            "or" => Shape::union([shape, self.zod(*arguments.first()?).shape]),
            "extend" => intersection(shape, self.zod_fields(*arguments.first()?)),
            "partial" => with_fields(&shape, &|field| Some(Field { required: false, ..field.clone() })),
            "describe" | "meta" | "register" | "reducer" | "metadata" | "readonly" | "strict" | "passthrough" => shape,
            // Any other method narrows the schema in a way that values may not meet.
            _ => Shape::Guess(Box::new(shape)),
        };
        Some(Schema { shape, default })
    }

    fn zod_fields(&mut self, object: Syntax<'p>) -> Shape {
        let parts = self.project.definition(object, Space::Value).parts();
        let (spreads, properties): (Vec<_>, Vec<_>) = parts.into_iter().partition(|it| it.kind() == "spread_element");
        let mut shape = Shape::Record(properties.into_iter().map(|it| self.zod_field(it)).collect());
        for spread in spreads.into_iter().filter_map(Syntax::first) {
            shape = intersection(self.zod(spread).shape, shape);
        }
        shape
    }

    /// A field that may be `undefined` is one that may be left out.
    fn zod_field(&mut self, property: Syntax<'p>) -> Field {
        let name = property.field("key").unwrap_or(property).name();
        let mut shape = self.zod(property.field("value").unwrap_or(property)).shape;
        let required = !shape.alternatives().contains(&&UNDEFINED);
        if matches!(shape, Shape::Union(_)) {
            shape = Shape::union(shape.alternatives().into_iter().filter(|it| **it != UNDEFINED).cloned());
        }
        Field::new(name, shape, required)
    }
}

/// Whether `name` is imported from zod, as the `z` of `z.string()` is.
fn is_zod_itself(name: Syntax<'_>) -> bool {
    let import = name.declaration(name.text(), Space::Value).and_then(|it| it.as_import(name.text()));
    import.is_some_and(|it| it.specifier.starts_with("zod"))
}

/// A few strings in one of zod's formats.
fn formatted(format: &str) -> Option<Shape> {
    let pattern = match format {
        "url" => "https://example.com/#",
        "email" => "user#@example.com",
        "uuid" => "00000000-0000-4000-8000-00000000000#",
        "datetime" => "2020-01-0#T00:00:00Z",
        _ => return None,
    };
    Some(Shape::union(["1", "2", "3", "4"].map(|digit| Shape::Exactly(pattern.replace('#', digit).as_str().into()))))
}
