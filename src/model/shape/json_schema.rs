//! The values that a JSON Schema allows, as far as a model's reply needs.

use serde_json::Value as Json;

use super::{Field, Format, Shape};
use crate::model::value::Value;

/// A schema may contain itself.
const MAX_DEPTH: usize = 10;
/// A schema that refers to its parts again and again would grow without bound.
const MAX_PARTS: usize = 2_000;

impl Shape {
    pub fn of_json_schema(schema: &Json) -> Self {
        Reader { root: schema, parts_left: MAX_PARTS }.shape(schema, 0)
    }
}

struct Reader<'a> {
    root: &'a Json,
    parts_left: usize,
}

impl Reader<'_> {
    fn shape(&mut self, schema: &Json, depth: usize) -> Shape {
        if depth > MAX_DEPTH || self.parts_left == 0 {
            return Shape::NEVER;
        }
        self.parts_left -= 1;
        let exactly = |value: &Json| Shape::Exactly(serde_json::from_value::<Value>(value.clone()).unwrap_or_default());
        if let Some(pointer) = schema["$ref"].as_str() {
            let target = self.root.pointer(pointer.trim_start_matches('#'));
            return target.map_or(Shape::Any, |it| self.shape(it, depth + 1));
        }
        if let Some(only) = schema.get("const") {
            return exactly(only);
        }
        if let Some(members) = schema["enum"].as_array() {
            return Shape::union(members.iter().map(exactly));
        }
        if let Some(alternatives) = ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array()) {
            return Shape::union(alternatives.iter().map(|it| self.shape(it, depth)));
        }
        match &schema["type"] {
            Json::Array(kinds) => Shape::union(kinds.iter().map(|kind| self.of_kind(kind.as_str(), schema, depth))),
            Json::Null if schema.get("properties").is_some() => self.of_kind(Some("object"), schema, depth),
            kind => self.of_kind(kind.as_str(), schema, depth),
        }
    }

    fn of_kind(&mut self, kind: Option<&str>, schema: &Json, depth: usize) -> Shape {
        let bounds = |step: f64| {
            let low = schema["minimum"].as_f64().or(schema["exclusiveMinimum"].as_f64().map(|it| it + step));
            let high = schema["maximum"].as_f64().or(schema["exclusiveMaximum"].as_f64().map(|it| it - step));
            (low.unwrap_or(f64::MIN), high.unwrap_or(f64::MAX))
        };
        match kind {
            Some("null") => Shape::NONE,
            Some("boolean") => Shape::Bool,
            Some("integer") => Shape::Int(bounds(1.0).0 as i128, bounds(1.0).1 as i128),
            Some("number") => Shape::Float(bounds(0.001).0, bounds(0.001).1),
            Some("string") => text(schema),
            Some("array") => self.array(schema, depth),
            Some("object") => self.object(schema, depth),
            _ => Shape::Any,
        }
    }

    fn array(&mut self, schema: &Json, depth: usize) -> Shape {
        if let Some(parts) = schema["prefixItems"].as_array() {
            return Shape::Tuple(parts.iter().map(|it| self.shape(it, depth + 1)).collect());
        }
        let item = self.shape(&schema["items"], depth + 1);
        match (schema["minItems"].as_u64(), schema["maxItems"].as_u64()) {
            (Some(length @ 2..=32), _) | (_, Some(length @ 0..=2)) => Shape::Tuple(vec![item; length as usize]),
            _ => Shape::list(item),
        }
    }

    fn object(&mut self, schema: &Json, depth: usize) -> Shape {
        let Some(properties) = schema["properties"].as_object() else {
            return Shape::Map(Box::new(Shape::Str), Box::new(self.shape(&schema["additionalProperties"], depth + 1)));
        };
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
        let field = |(name, it): (&String, &Json)| Field::new(name, self.shape(it, depth + 1), is_required(name));
        Shape::Record(properties.iter().map(field).collect())
    }
}

fn text(schema: &Json) -> Shape {
    match (schema["format"].as_str(), schema["minLength"].as_u64()) {
        (Some("date-time"), _) => Shape::Formatted(Format::Instant),
        (Some("date"), _) => Shape::Formatted(Format::Date),
        (Some("time"), _) => Shape::Formatted(Format::Time),
        (Some("duration"), _) => Shape::Formatted(Format::Duration),
        (Some("uuid" | "uuid4"), _) => Shape::Formatted(Format::Uuid),
        (Some("uri" | "url"), _) => Shape::Formatted(Format::Url),
        (Some("email"), _) => Shape::Formatted(Format::Email),
        (_, Some(length @ 2..=10_000)) => Shape::Exactly("a".repeat(length as usize).as_str().into()),
        _ => Shape::Str,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn references_bounds_and_choices_are_kept() {
        let shape = Shape::of_json_schema(&json!({
            "$defs": { "Size": { "enum": ["s", "l"] } },
            "properties": { "size": { "$ref": "#/$defs/Size" }, "count": { "type": "integer", "exclusiveMinimum": 0 } },
            "required": ["size"],
        }));
        let admits = |value: Json| shape.admits(&serde_json::from_value(value).unwrap());
        assert!(admits(json!({ "size": "s" })) && admits(json!({ "size": "l", "count": 1 })));
        assert!(!admits(json!({ "size": "m" })) && !admits(json!({ "size": "s", "count": 0 })) && !admits(json!({})));
    }

    #[test]
    fn a_schema_that_holds_itself_still_has_a_value() {
        let tree = json!({ "properties": { "left": { "$ref": "#" }, "right": { "$ref": "#" } } });
        assert_eq!(Shape::of_json_schema(&tree).simplest(), Some(Value::Map(Vec::new())));
    }
}
