//! Reads a TypeScript type as a shape.

use super::project::Project;
use super::shapes::{UNDEFINED, built_in, dictionary, intersection, langchain_type, number};
use super::strip::{enum_members, parameter_properties};
use super::syntax::{Space, Syntax};
use crate::model::shape::{Field, Shape};

/// How many times a type may contain itself.
const MAX_RECURSION: usize = 2;
/// Bounds the time that a library's web of generic types can take.
const MAX_DECLARATIONS: usize = 300;
/// The members of a type or a class that hold data.
const FIELDS: [&str; 4] = ["property_signature", "public_field_definition", "required_parameter", "optional_parameter"];

pub(super) struct Types<'p> {
    pub project: &'p Project,
    /// The project's classes that values will be built from.
    pub classes: Vec<Syntax<'p>>,
    /// What each type parameter in scope stands for, innermost last.
    arguments: Vec<(&'p str, Shape)>,
    /// The ids of the declarations that are being read.
    open: Vec<usize>,
    declarations_left: usize,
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
            ("optional_parameter", _) => Shape::union([self.shape(syntax.field("type")), UNDEFINED]),
            ("literal_type", _) => syntax.first().and_then(Syntax::constant).map_or(Shape::Any, Shape::Exactly),
            ("array_type", _) => Shape::list(self.shape(syntax.first())),
            ("tuple_type", _) => Shape::Tuple(self.shapes(syntax.parts())),
            ("union_type", _) => Shape::union(self.shapes(syntax.parts())),
            ("intersection_type", _) => self.intersection_of(syntax.parts()),
            ("object_type" | "interface_body" | "class_body", _) => self.members(syntax),
            ("lookup_type", _) => self.lookup(syntax),
            ("type_identifier" | "nested_type_identifier", _) => self.named(syntax, &[]),
            ("generic_type", _) => {
                let Some(name) = syntax.field("name") else { return Shape::Any };
                self.named(name, &syntax.field("type_arguments").map(Syntax::parts).unwrap_or_default())
            }
            _ => Shape::Any,
        }
    }

    fn shapes(&mut self, all: Vec<Syntax<'p>>) -> Vec<Shape> {
        all.into_iter().map(|it| self.shape(Some(it))).collect()
    }

    fn intersection_of(&mut self, all: Vec<Syntax<'p>>) -> Shape {
        self.shapes(all).into_iter().reduce(intersection).unwrap_or(Shape::Any)
    }

    /// `Owner["key"]` or `List[number]`.
    fn lookup(&mut self, syntax: Syntax<'p>) -> Shape {
        match self.shapes(syntax.parts()).as_slice() {
            [Shape::Record(fields), Shape::Exactly(key)] => {
                fields.iter().find(|it| key.as_str() == Some(&it.name)).map_or(Shape::Any, |it| it.shape.clone())
            }
            [Shape::Seq(_, item), _] => (**item).clone(),
            _ => Shape::Any,
        }
    }

    fn members(&mut self, body: Syntax<'p>) -> Shape {
        let mut fields = Vec::new();
        let mut indexed_values = None;
        for member in body.parts().into_iter().flat_map(|it| [vec![it], parameter_properties(it)].concat()) {
            let is_field = FIELDS.contains(&member.kind()) && !member.has_token("static");
            if is_field && let Some(name) = member.field("name").or(member.field("pattern")) {
                let shape = self.shape(member.field("type"));
                fields.push(Field::new(name.name(), shape, !member.has_token("?")));
            } else if member.kind() == "index_signature" {
                indexed_values = Some(self.shape(member.field("type")));
            }
        }
        match indexed_values {
            Some(values) if fields.is_empty() => dictionary(Shape::Str, values),
            _ => Shape::Record(fields),
        }
    }

    /// The type that `name` refers to, with the type arguments that it is `given`.
    fn named(&mut self, name: Syntax<'p>, given: &[Syntax<'p>]) -> Shape {
        let last = name.field("name").unwrap_or(name).text();
        // As in `z.infer<typeof schema>`.
        if matches!(last, "infer" | "input" | "output")
            && let Some(schema) = given.first().and_then(|it| it.first())
        {
            return self.zod(schema).shape;
        }
        if let Some((_, shape)) = self.arguments.iter().rfind(|(known, _)| *known == last) {
            return shape.clone();
        }
        let arguments = self.shapes(given.into());
        let declaration = name.declaration(last, Space::Type);
        let import = declaration.and_then(|it| it.as_import(last));
        let may_be_langchains = name.file.is_installed() || import.is_some_and(|it| it.specifier.contains("langchain"));
        if may_be_langchains && let Some(shape) = langchain_type(last) {
            return shape;
        }
        if declaration.is_none()
            && let Some(shape) = built_in(last, &arguments)
        {
            return shape;
        }
        self.declared(self.project.definition(name, Space::Type), arguments)
    }

    /// Runs `read` on a declaration, unless that would go round in circles or take too long.
    pub fn within<T>(&mut self, declaration: Syntax<'p>, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let times_open = self.open.iter().filter(|id| **id == declaration.id()).count();
        if self.declarations_left == 0 || times_open >= MAX_RECURSION {
            return None;
        }
        self.declarations_left -= 1;
        self.open.push(declaration.id());
        let result = read(self);
        self.open.pop();
        Some(result)
    }

    fn declared(&mut self, declaration: Syntax<'p>, arguments: Vec<Shape>) -> Shape {
        let outer = self.arguments.len();
        self.bind_type_parameters(declaration, arguments);
        let shape = self.within(declaration, |types| types.declaration_body(declaration));
        self.arguments.truncate(outer);
        shape.unwrap_or(Shape::NEVER)
    }

    /// A parameter without an argument stands for its default, or else for its constraint.
    fn bind_type_parameters(&mut self, declaration: Syntax<'p>, arguments: Vec<Shape>) {
        let mut arguments = arguments.into_iter();
        for parameter in declaration.field("type_parameters").map(Syntax::parts).unwrap_or_default() {
            let shape = match arguments.next() {
                Some(argument) => argument,
                None => self.shape(parameter.field("value").or(parameter.field("constraint"))),
            };
            if let Some(name) = parameter.field("name") {
                self.arguments.push((name.text(), shape));
            }
        }
    }

    fn declaration_body(&mut self, declaration: Syntax<'p>) -> Shape {
        match declaration.kind() {
            "type_alias_declaration" => self.shape(declaration.field("value")),
            "interface_declaration" => {
                let clauses = declaration.parts().into_iter().filter(|it| it.kind() == "extends_type_clause");
                let bases = clauses.flat_map(Syntax::parts);
                self.intersection_of(bases.chain(declaration.field("body")).collect())
            }
            "enum_declaration" => {
                Shape::union(enum_members(declaration).into_iter().map(|(_, value)| Shape::Exactly(value)))
            }
            "class_declaration" if is_plain_class(declaration) => {
                self.classes.push(declaration);
                let name = declaration.field("name").map_or("", Syntax::text);
                Shape::Object(name.into(), Box::new(self.shape(declaration.field("body"))))
            }
            _ => Shape::Any,
        }
    }
}

/// An instance is made without its constructor, which private or inherited state would need.
fn is_plain_class(class: Syntax<'_>) -> bool {
    !class.file.is_installed() && !class.has_token("class_heritage") && !class.text().contains("this.#")
}
