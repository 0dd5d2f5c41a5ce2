//! One parsed file, and where a name in it is declared.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tree_sitter::{Node, Parser, Tree};

use crate::model::value::Value;
use crate::project::{MAX_NESTING, too_deep};

pub(super) const FUNCTIONS: [&str; 6] = [
    "arrow_function",
    "function_expression",
    "function_declaration",
    "generator_function_declaration",
    "method_definition",
    "function_signature",
];
const TYPE_DECLARATIONS: [&str; 2] = ["interface_declaration", "type_alias_declaration"];
const TYPES_AND_VALUES: [&str; 3] = ["class_declaration", "abstract_class_declaration", "enum_declaration"];

pub(super) struct File {
    pub path: PathBuf,
    pub text: Arc<str>,
    tree: Tree,
}

/// A node of a file's syntax tree.
#[derive(Clone, Copy)]
pub(super) struct Syntax<'p> {
    pub file: &'p File,
    pub node: Node<'p>,
}

/// Types and values have separate names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Value,
    Type,
}

impl File {
    /// The error is a phrase about the file.
    pub fn parse(path: &Path, text: Arc<str>) -> Result<Self, String> {
        // Only the grammar for `.ts` reads `<T>value`, and only the other reads JSX.
        let is_plain = path.extension().is_some_and(|it| it.to_string_lossy().ends_with("ts"));
        let language =
            if is_plain { tree_sitter_typescript::LANGUAGE_TYPESCRIPT } else { tree_sitter_typescript::LANGUAGE_TSX };
        let mut parser = Parser::new();
        parser.set_language(&language.into()).map_err(|error| error.to_string())?;
        let tree = parser.parse(&*text, None).ok_or("it cannot be parsed")?;
        if is_too_deep(&tree) { Err(too_deep()) } else { Ok(Self { path: path.into(), tree, text }) }
    }

    pub fn root(&self) -> Syntax<'_> {
        Syntax { file: self, node: self.tree.root_node() }
    }

    pub fn is_installed(&self) -> bool {
        self.path.components().any(|part| part.as_os_str() == "node_modules")
    }
}

fn is_too_deep(tree: &Tree) -> bool {
    let mut pending = vec![(tree.root_node(), 0)];
    while let Some((node, depth)) = pending.pop() {
        if depth > MAX_NESTING {
            return true;
        }
        let may_reach_the_limit = |child: &Node<'_>| depth + child.descendant_count() > MAX_NESTING;
        pending.extend(node.children(&mut node.walk()).filter(may_reach_the_limit).map(|child| (child, depth + 1)));
    }
    false
}

impl<'p> Syntax<'p> {
    fn at(self, node: Node<'p>) -> Self {
        Self { file: self.file, node }
    }

    pub fn kind(self) -> &'p str {
        self.node.kind()
    }

    pub fn text(self) -> &'p str {
        &self.file.text[self.node.byte_range()]
    }

    pub fn line(self) -> u32 {
        self.node.start_position().row as u32 + 1
    }

    /// Equal for one node, and for no other in the project.
    pub fn id(self) -> usize {
        self.node.id()
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.node.child_by_field_name(name).map(|it| self.at(it))
    }

    pub fn parent(self) -> Option<Self> {
        self.node.parent().map(|it| self.at(it))
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |it| it.parent())
    }

    /// All children, punctuation included.
    pub fn tokens(self) -> Vec<Self> {
        self.node.children(&mut self.node.walk()).map(|it| self.at(it)).collect()
    }

    pub fn parts(self) -> Vec<Self> {
        self.node
            .named_children(&mut self.node.walk())
            .filter(|it| it.kind() != "comment")
            .map(|it| self.at(it))
            .collect()
    }

    pub fn first(self) -> Option<Self> {
        self.parts().into_iter().next()
    }

    pub fn has_token(self, kind: &str) -> bool {
        self.tokens().iter().any(|it| it.kind() == kind)
    }

    pub fn contains(self, other: Self) -> bool {
        std::ptr::eq(self.file, other.file)
            && self.node.start_byte() <= other.node.start_byte()
            && other.node.end_byte() <= self.node.end_byte()
    }

    /// Calls `visit` on this node and, for as long as it says so, on those below.
    pub fn walk(self, visit: &mut impl FnMut(Self) -> bool) {
        let mut pending = vec![self];
        while let Some(next) = pending.pop() {
            if visit(next) {
                pending.extend(next.parts().into_iter().rev());
            }
        }
    }

    /// The expression inside parentheses and type assertions.
    pub fn bare(self) -> Self {
        match self.kind() {
            "parenthesized_expression"
            | "as_expression"
            | "satisfies_expression"
            | "non_null_expression"
            | "instantiation_expression" => self.first().map_or(self, Self::bare),
            _ => self,
        }
    }

    /// A name or a key, without its quotes.
    pub fn name(self) -> &'p str {
        self.text().trim_matches(['"', '\'', '`'])
    }

    pub fn arguments(self) -> Vec<Self> {
        self.field("arguments").map(Self::parts).unwrap_or_default()
    }

    /// The last name of what a call or a `new` calls.
    pub fn callee(self) -> Option<&'p str> {
        let callee = self.field("function").or(self.field("constructor"))?;
        Some(callee.field("property").unwrap_or(callee).text())
    }

    pub fn of_kind(self, kind: &str) -> Option<Self> {
        (self.kind() == kind).then_some(self)
    }

    /// The value of an object literal's property. A method is its own value.
    pub fn property(self, wanted: &str) -> Option<Self> {
        self.parts().into_iter().find_map(|part| match part.kind() {
            "pair" if part.field("key")?.name() == wanted => part.field("value"),
            "pair" => None,
            "method_definition" => part.field("name").is_some_and(|name| name.name() == wanted).then_some(part),
            _ => (part.text() == wanted).then_some(part),
        })
    }

    pub fn parameters(self) -> Vec<Self> {
        self.field("parameters").map_or(Vec::from_iter(self.field("parameter")), Self::parts)
    }

    pub fn constant(self) -> Option<Value> {
        match self.kind() {
            "string" | "template_string" if !self.text().contains("${") => {
                Some(self.text().get(1..self.text().len() - 1)?.replace("\\n", "\n").as_str().into())
            }
            "number" | "unary_expression" | "true" | "false" | "null" => {
                serde_json::from_str(&self.text().replace('_', "")).ok()
            }
            "undefined" => Some(Value::UNDEFINED),
            _ => None,
        }
    }

    /// What declares `name` as seen from here: a declaration, a declarator, a parameter or a part of an import.
    pub fn declaration(self, name: &str, space: Space) -> Option<Self> {
        [self].into_iter().chain(self.ancestors()).find_map(|scope| match scope.kind() {
            "program" | "statement_block" | "switch_case" | "for_statement" => {
                let declared = scope
                    .parts()
                    .into_iter()
                    .filter(|it| it.text().contains(name))
                    .filter_map(|it| it.declares(name, space));
                // Overloads come before the function that has the body.
                declared.reduce(|first, later| {
                    if first.kind() == "function_signature" && later.kind() == "function_declaration" {
                        later
                    } else {
                        first
                    }
                })
            }
            _ if space == Space::Type => None,
            "for_in_statement" => scope.field("left").filter(|it| it.binds(name)),
            "catch_clause" => scope.field("parameter").filter(|it| it.binds(name)),
            kind if FUNCTIONS.contains(&kind) => {
                let own_name = scope.field("name").filter(|it| kind == "function_expression" && it.text() == name);
                scope.parameters().into_iter().find(|it| it.field("pattern").unwrap_or(*it).binds(name)).or(own_name)
            }
            _ => None,
        })
    }

    fn declares(self, name: &str, space: Space) -> Option<Self> {
        match self.kind() {
            "export_statement" | "ambient_declaration" => {
                self.field("declaration").or(self.first())?.declares(name, space)
            }
            "lexical_declaration" | "variable_declaration" if space == Space::Value => {
                self.parts().into_iter().find(|it| it.field("name").is_some_and(|pattern| pattern.binds(name)))
            }
            "import_statement" => {
                let mut found = None;
                self.first()?.walk(&mut |part| {
                    let local = if part.kind() == "import_specifier" {
                        part.field("alias").or(part.field("name"))
                    } else {
                        Some(part).filter(|it| it.kind() == "identifier")
                    };
                    found = found.or(local.filter(|it| it.text() == name).map(|_| part));
                    local.is_none()
                });
                found
            }
            kind => {
                let fits = TYPES_AND_VALUES.contains(&kind)
                    || if space == Space::Type { TYPE_DECLARATIONS.contains(&kind) } else { FUNCTIONS.contains(&kind) };
                self.field("name").filter(|it| fits && it.text() == name).map(|_| self)
            }
        }
    }

    /// Whether this pattern gives a value to `name`.
    fn binds(self, name: &str) -> bool {
        match self.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => self.text() == name,
            "pair_pattern" => self.field("value").is_some_and(|it| it.binds(name)),
            "assignment_pattern" | "object_assignment_pattern" => self.field("left").is_some_and(|it| it.binds(name)),
            _ => self.parts().into_iter().any(|it| it.binds(name)),
        }
    }
}
