//! Reads a zod schema as a shape, from source.

use super::syntax::{Space, Syntax};
use super::types::{Types, date, dictionary, intersection, map, number, with_fields};
use crate::model::shape::{Field, Shape};
use crate::model::value::{SeqKind, Value};

pub(super) struct Schema<'p> {
    pub shape: Shape,
    /// The argument of its `.default(...)`.
    pub default: Option<Syntax<'p>>,
}

impl<'p> Types<'p> {
    pub fn zod(&mut self, expression: Syntax<'p>) -> Schema<'p> {
        let call = self.project.definition(expression, Space::Value);
        let read = self.within(call, |types| types.zod_call(call));
        read.unwrap_or(Some(Schema { shape: Shape::NEVER, default: None }))
            .unwrap_or(Schema { shape: Shape::Any, default: None })
    }

    fn zod_call(&mut self, call: Syntax<'p>) -> Option<Schema<'p>> {
        if call.kind() == "member_expression" {
            return Some(self.zod(call.field("object")?));
        }
        let (method, arguments) = (call.callee()?, call.arguments());
        let receiver = call.field("function")?.field("object");
        let is_constructor = receiver.is_none_or(|it| {
            it.declaration(it.text(), Space::Value)
                .and_then(|found| found.as_import(it.text()))
                .is_some_and(|it| it.specifier.starts_with("zod"))
        });
        let mut inner = |index: usize| arguments.get(index).map_or(Shape::Any, |&it| self.zod(it).shape);
        let shape = match (method, is_constructor) {
            ("withLangGraph", _) => return Some(self.zod(*arguments.first()?)),
            (_, false) => return self.zod_method(receiver?, method, &arguments),
            ("string", _) => Shape::Str,
            _ if let Some(examples) = formatted(method) => examples,
            ("number", _) => number(),
            ("int", _) => Shape::INT,
            ("boolean", _) => Shape::Bool,
            ("null", _) => Shape::NONE,
            ("date", _) => date(),
            ("array", _) => Shape::list(inner(0)),
            ("set", _) => Shape::Seq(SeqKind::Set, Box::new(inner(0))),
            ("map", _) => map(inner(0), inner(1)),
            ("record", _) => dictionary(
                if arguments.len() > 1 { inner(0) } else { Shape::Str },
                inner(arguments.len().saturating_sub(1)),
            ),
            ("optional", _) => Shape::union([inner(0), Shape::Exactly(Value::UNDEFINED)]),
            ("nullable", _) => Shape::union([inner(0), Shape::NONE]),
            ("lazy", _) => self.zod(arguments.first()?.field("body")?).shape,
            ("custom", _) => self.shape(call.field("type_arguments")?.first()),
            ("object" | "strictObject" | "looseObject", _) => self.zod_fields(*arguments.first()?),
            ("literal", _) => Shape::Exactly(self.project.definition(*arguments.first()?, Space::Value).constant()?),
            ("enum" | "union" | "discriminatedUnion" | "tuple", _) => {
                let list = Some(
                    self.project.definition(*arguments.get(usize::from(method == "discriminatedUnion"))?, Space::Value),
                )
                .filter(|it| it.kind() == "array")?;
                let parts =
                    list.parts().into_iter().map(|it| it.constant().map_or_else(|| self.zod(it).shape, Shape::Exactly));
                if method == "tuple" { Shape::Tuple(parts.collect()) } else { Shape::union(parts) }
            }
            _ => return None,
        };
        Some(Schema { shape, default: None })
    }

    fn zod_method(&mut self, receiver: Syntax<'p>, method: &str, arguments: &[Syntax<'p>]) -> Option<Schema<'p>> {
        let Schema { shape, default } = self.zod(receiver);
        let undefined = Shape::Exactly(Value::UNDEFINED);
        let shape = match method {
            "default" => return Some(Schema { shape, default: arguments.first().copied() }),
            "optional" => Shape::union([shape, undefined]),
            "nullable" => Shape::union([shape, Shape::NONE]),
            "nullish" => Shape::union([shape, Shape::NONE, undefined]),
            "array" => Shape::list(shape),
            "int" => Shape::INT,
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
        let (spreads, parts): (Vec<_>, Vec<_>) = self
            .project
            .definition(object, Space::Value)
            .parts()
            .into_iter()
            .partition(|it| it.kind() == "spread_element");
        let field = |part: Syntax<'p>| {
            let shape = self.zod(part.field("value").unwrap_or(part)).shape;
            let is_undefined = |it: &&Shape| **it == Shape::Exactly(Value::UNDEFINED);
            let present = if matches!(shape, Shape::Union(_)) {
                Shape::union(shape.alternatives().into_iter().filter(|it| !is_undefined(it)).cloned())
            } else {
                shape.clone()
            };
            Field::new(
                part.field("key").unwrap_or(part).name(),
                present,
                !shape.alternatives().iter().any(is_undefined),
            )
        };
        let own = Shape::Record(parts.into_iter().map(field).collect());
        spreads.into_iter().filter_map(Syntax::first).fold(own, |all, spread| intersection(self.zod(spread).shape, all))
    }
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
