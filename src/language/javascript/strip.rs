//! Turns TypeScript into JavaScript that stands on the same lines, and reports which statements run.

use super::syntax::{FUNCTIONS, Syntax};
use crate::model::span::Location;
use crate::model::value::Value;

/// Syntax that means nothing at run time.
pub(super) const ERASED: [&str; 16] = [
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "asserts_annotation",
    "type_predicate_annotation",
    "accessibility_modifier",
    "override_modifier",
    "implements_clause",
    "interface_declaration",
    "type_alias_declaration",
    "function_signature",
    "method_signature",
    "abstract_method_signature",
    "index_signature",
    "ambient_declaration",
    "decorator",
];

/// The place of each statement that is watched, and the function that it belongs to.
pub(super) type Probes = Vec<(Location, usize)>;

pub(super) fn strip(syntax: Syntax<'_>, probes: &mut Probes) -> String {
    let mut stripper = Stripper { out: String::new(), probes, function: None };
    stripper.write(syntax);
    stripper.out
}

/// Each member of an enum, with its value.
pub(super) fn enum_members<'p>(declaration: Syntax<'p>) -> Vec<(&'p str, Value)> {
    let mut next = 0;
    let mut members = Vec::new();
    for member in declaration.field("body").map(Syntax::parts).unwrap_or_default() {
        let value = member.field("value").and_then(Syntax::constant).unwrap_or(Value::Int(next));
        if let Value::Int(number) = value {
            next = number + 1;
        }
        members.push((member.field("name").unwrap_or(member).name(), value));
    }
    members
}

/// The parameters of a constructor that also declare a field.
pub(super) fn parameter_properties(method: Syntax<'_>) -> Vec<Syntax<'_>> {
    method
        .parameters()
        .into_iter()
        .filter(|it| it.has_token("accessibility_modifier") || it.has_token("readonly"))
        .collect()
}

/// The object that an enum is at run time. Numbers also map back to their names.
fn enum_object(declaration: Syntax<'_>) -> String {
    let members = enum_members(declaration);
    let mut entries: Vec<String> = members.iter().map(|(name, value)| format!("{name:?}: {value}")).collect();
    for (name, value) in &members {
        if matches!(value, Value::Int(_)) {
            entries.push(format!("\"{value}\": {}", Value::from(*name)));
        }
    }
    format!("const {} = {{{}}};", declaration.field("name").map_or("", Syntax::text), entries.join(", "))
}

/// If `block` is a constructor's body, the assignments that its parameter properties stand for.
fn fields_to_set(block: Syntax<'_>) -> String {
    if block.kind() != "statement_block" {
        return String::new();
    }
    let Some(method) = block.parent().filter(|it| it.kind() == "method_definition") else { return String::new() };
    let names = parameter_properties(method).into_iter().filter_map(|it| it.field("pattern"));
    names.map(|name| format!(";this.{0} = {0};", name.text())).collect()
}

struct Stripper<'a> {
    out: String,
    probes: &'a mut Probes,
    function: Option<usize>,
}

impl Stripper<'_> {
    fn erase(&mut self, text: &str) {
        self.out.extend(text.matches('\n'));
    }

    fn write(&mut self, syntax: Syntax<'_>) {
        match syntax.kind() {
            kind if ERASED.contains(&kind) => self.erase(syntax.text()),
            "public_field_definition" if syntax.has_token("declare") || syntax.has_token("abstract") => {
                self.erase(syntax.text())
            }
            "as_expression" | "satisfies_expression" | "non_null_expression" => {
                if let Some(inner) = syntax.first() {
                    self.write(inner);
                    self.erase(&syntax.file.text[inner.node.end_byte()..syntax.node.end_byte()]);
                }
            }
            "enum_declaration" => {
                self.out += &enum_object(syntax);
                self.erase(syntax.text());
            }
            "meta_property" if syntax.text() == "import.meta" => self.out += "__.meta",
            kind if FUNCTIONS.contains(&kind) => {
                let outer = self.function.replace(self.probes.len());
                self.write_tokens(syntax);
                self.function = outer;
            }
            _ => self.write_tokens(syntax),
        }
    }

    fn write_tokens(&mut self, syntax: Syntax<'_>) {
        let text = &syntax.file.text;
        let kind = syntax.kind();
        let mut position = syntax.node.start_byte();
        let mut fields_to_set = fields_to_set(syntax);
        let is_derived = !fields_to_set.is_empty() && syntax.text().contains("super(");
        for token in syntax.tokens() {
            self.out += &text[position..token.node.start_byte()];
            position = token.node.end_byte();
            let is_statement = token.kind().ends_with("_statement") || token.kind() == "lexical_declaration";
            match (kind, token.kind()) {
                (
                    "optional_parameter" | "public_field_definition" | "method_definition" | "variable_declarator",
                    "?" | "!",
                )
                | (_, "readonly" | "abstract") => {}
                ("throw_statement", _) if token.node.is_named() && token.kind() != "comment" => {
                    self.wrapped("__.meant(", token, ")")
                }
                ("statement_block" | "switch_case" | "switch_default", _) if is_statement => {
                    let probe = self.probe(token);
                    self.wrapped(&probe, token, "");
                }
                ("if_statement" | "else_clause", _) if is_statement => {
                    let probe = self.probe(token);
                    self.wrapped(&format!("{{{probe}"), token, "}");
                }
                _ => self.write(token),
            }
            if token.text().starts_with(if is_derived { "super(" } else { "{" }) {
                self.out += &std::mem::take(&mut fields_to_set);
            }
        }
        self.out += &text[position..syntax.node.end_byte()];
    }

    fn wrapped(&mut self, before: &str, syntax: Syntax<'_>, after: &str) {
        self.out += before;
        self.write(syntax);
        self.out += after;
    }

    fn probe(&mut self, statement: Syntax<'_>) -> String {
        let Some(function) = self.function else { return String::new() };
        let location = Location { file: statement.file.path.display().to_string(), line: statement.line() };
        self.probes.push((location, function));
        format!("__.hit({});", self.probes.len() - 1)
    }
}
