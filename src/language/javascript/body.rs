//! Reads a reducer's body and its helpers for what they expect of their arguments.

use std::collections::HashMap;

use super::project::Project;
use super::syntax::{FUNCTIONS, Space, Syntax};
use crate::language::infer::{Body, Flow, Kind, Made, Term, Terms, join, literals};
use crate::model::value::Value;

/// Bounds the time for one reducer, since a helper is read again at each call.
const MAX_STEPS: usize = 40_000;
/// How deep calls and definitions are followed.
const MAX_DEPTH: usize = 8;
/// All the calls of a function share its variables, so two already show several levels of its arguments.
const MAX_RECURSION: usize = 2;
/// What one turn of a loop stores, the next may read.
const LOOP_TURNS: usize = 2;
/// What `typeof` may be compared with.
const TYPEOF_KINDS: [(&str, Kind); 4] =
    [("string", Kind::Str), ("number", Kind::Int), ("boolean", Kind::Bool), ("object", Kind::Map)];

pub(super) struct Reader<'p> {
    project: &'p Project,
    pub flow: Flow,
    /// By the id of the declaration and the name, which makes closures work with no scopes to keep.
    variables: HashMap<(usize, &'p str), Terms>,
    functions: Vec<Syntax<'p>>,
    /// What each function that is being read has returned so far.
    returned: Vec<Terms>,
    /// The ids of those functions.
    entered: Vec<usize>,
    steps: usize,
}

pub(super) fn read<'p>(project: &'p Project, reducer: Syntax<'p>) -> Body {
    let mut reader = Reader {
        project,
        flow: Flow::default(),
        variables: HashMap::new(),
        functions: Vec::new(),
        returned: Vec::new(),
        entered: Vec::new(),
        steps: 0,
    };
    let arguments = reader.flow.arguments();
    let function = reader.value(Some(reducer));
    let returned = reader.apply(&function, &arguments);
    reader.flow.finish(&returned)
}

impl<'p> Reader<'p> {
    /// Reads each function among `callee` as if it were called with `arguments`.
    pub fn apply(&mut self, callee: &[Term], arguments: &[Terms]) -> Terms {
        let mut result = Terms::new();
        if self.returned.len() >= MAX_DEPTH {
            return result;
        }
        for term in callee {
            let Term::Function(index) = term else { continue };
            let function = self.functions[*index];
            if self.entered.iter().filter(|&&id| id == function.id()).count() >= MAX_RECURSION {
                continue;
            }
            self.entered.push(function.id());
            for (parameter, given) in function.parameters().into_iter().zip(arguments) {
                self.bind(parameter.field("pattern").unwrap_or(parameter), given.clone());
            }
            self.returned.push(Terms::new());
            let value_of_body = self.value(function.field("body"));
            join(&mut result, self.returned.pop().unwrap_or_default());
            join(&mut result, value_of_body);
            self.entered.pop();
        }
        result
    }

    fn bind(&mut self, pattern: Syntax<'p>, terms: Terms) {
        match pattern.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                if let Some(declaration) = pattern.declaration(pattern.text(), Space::Value) {
                    join(self.variables.entry((declaration.id(), pattern.text())).or_default(), terms);
                }
            }
            "object_pattern" => {
                for part in pattern.parts() {
                    self.bind_property(part, &terms);
                }
            }
            "array_pattern" => {
                for (index, part) in pattern.parts().into_iter().enumerate() {
                    let found = self.flow.position(&terms, index);
                    self.bind(part, found);
                }
            }
            "rest_pattern" | "assignment_pattern" => {
                if let Some(target) = pattern.first() {
                    self.bind(target, terms);
                }
            }
            _ => {
                let owner = self.value(pattern.field("object"));
                let key = self.value(pattern.field("index"));
                self.flow.mark(&terms, Kind::Placed);
                self.flow.store(&owner, &key, &terms);
            }
        }
    }

    /// One part of an object pattern.
    fn bind_property(&mut self, part: Syntax<'p>, owner: &Terms) {
        let target = part.field("value").or(part.field("left")).unwrap_or(part);
        let found = if part.kind() == "rest_pattern" {
            owner.clone()
        } else {
            let has_default = part.field("right").is_some();
            self.key(owner, part.field("key").unwrap_or(target).name(), has_default)
        };
        self.bind(target, found);
    }

    fn key(&mut self, owner: &[Term], name: &str, optional: bool) -> Terms {
        self.flow.lookup(owner, &[Term::Literal(name.into())], optional)
    }

    /// Reads an expression or a statement, and returns what it may evaluate to.
    pub fn value(&mut self, syntax: Option<Syntax<'p>>) -> Terms {
        self.steps += 1;
        if self.steps >= MAX_STEPS {
            return Terms::new();
        }
        let Some(syntax) = syntax.map(Syntax::bare) else { return Terms::new() };
        if let Some(constant) = syntax.constant() {
            return self.flow.literal(if constant.is_nothing() { Value::None } else { constant });
        }
        match syntax.kind() {
            kind if FUNCTIONS.contains(&kind) => {
                self.functions.push(syntax);
                vec![Term::Function(self.functions.len() - 1)]
            }
            "identifier" | "shorthand_property_identifier" => self.variable(syntax),
            "member_expression" => self.member(syntax),
            "subscript_expression" => {
                let owner = self.value(syntax.field("object"));
                let key = self.value(syntax.field("index"));
                self.flow.lookup(&owner, &key, is_guarded(syntax))
            }
            "call_expression" | "new_expression" => self.call(syntax),
            "binary_expression" | "augmented_assignment_expression" => self.operation(syntax),
            "variable_declarator" | "assignment_expression" => self.assignment(syntax),
            "ternary_expression" => {
                self.value(syntax.field("condition"));
                [self.value(syntax.field("consequence")), self.value(syntax.field("alternative"))].concat()
            }
            "array" | "object" => self.collection(syntax),
            "spread_element" => {
                let collection = self.value(syntax.first());
                self.flow.items(&collection)
            }
            _ => {
                self.statement(syntax);
                Terms::new()
            }
        }
    }

    fn variable(&mut self, name: Syntax<'p>) -> Terms {
        let declaration = name.declaration(name.text(), Space::Value);
        match declaration.and_then(|it| self.variables.get(&(it.id(), name.text()))) {
            Some(known) => known.clone(),
            None => self.outside(name),
        }
    }

    fn member(&mut self, member: Syntax<'p>) -> Terms {
        let owner = self.value(member.field("object"));
        if owner.is_empty() {
            return self.outside(member);
        }
        match member.field("property").map_or("", Syntax::text) {
            "length" | "size" => {
                self.flow.mark(&owner, Kind::Iterable);
                vec![Term::Of(Kind::Int)]
            }
            name => self.key(&owner, name, is_guarded(member)),
        }
    }

    fn assignment(&mut self, syntax: Syntax<'p>) -> Terms {
        let terms = self.value(syntax.field("value").or(syntax.field("right")));
        if let Some(target) = syntax.first() {
            self.bind(target, terms.clone());
        }
        terms
    }

    /// A constant or a helper from outside the function.
    fn outside(&mut self, name: Syntax<'p>) -> Terms {
        let definition = self.project.definition(name, Space::Value);
        let kind = definition.kind();
        let is_foreign = definition.file.is_installed() && !name.file.is_installed() && definition.constant().is_none();
        let is_circular = definition.contains(name) && !FUNCTIONS.contains(&kind);
        let is_unresolved = kind.ends_with("identifier");
        if is_foreign || is_circular || is_unresolved || self.returned.len() >= MAX_DEPTH {
            return Terms::new();
        }
        let has_no_value = kind.ends_with("_parameter") || kind == "class_declaration";
        self.returned.push(Terms::new());
        let terms = self.value(if has_no_value { None } else { Some(definition) });
        self.returned.pop();
        terms
    }

    fn statement(&mut self, syntax: Syntax<'p>) {
        match syntax.kind() {
            "return_statement" => {
                let value = self.value(syntax.first());
                if let Some(returned) = self.returned.last_mut() {
                    join(returned, value);
                }
            }
            "for_in_statement" => self.for_loop(syntax),
            "switch_statement" => {
                let subject = self.value(syntax.field("value"));
                for case in syntax.field("body").map(Syntax::parts).unwrap_or_default() {
                    let expected = self.value(case.field("value"));
                    self.flow.compare(&subject, &expected);
                    self.statement(case);
                }
            }
            "regex_pattern" => self.flow.pattern(syntax.text()),
            "throw_statement" | "type_annotation" => {}
            _ => {
                for part in syntax.parts() {
                    self.value(Some(part));
                }
            }
        }
    }

    /// Both `for (key in object)` and `for (item of items)`.
    fn for_loop(&mut self, syntax: Syntax<'p>) {
        let collection = self.value(syntax.field("right"));
        self.flow.mark(&collection, if syntax.has_token("in") { Kind::Map } else { Kind::Iterable });
        let items = self.flow.items(&collection);
        if let Some(target) = syntax.field("left") {
            self.bind(target, items);
        }
        for _ in 0..LOOP_TURNS {
            self.value(syntax.field("body"));
        }
    }

    /// An array literal or an object literal.
    fn collection(&mut self, syntax: Syntax<'p>) -> Terms {
        let is_object = syntax.kind() == "object";
        let kind = if is_object { Kind::Map } else { Kind::List };
        // The literal itself comes first, and then whatever is spread into it.
        let mut terms = self.flow.make(Made { kind: Some(kind), ..Made::default() });
        let mut positions = Vec::new();
        for part in syntax.parts() {
            let is_spread = part.kind() == "spread_element";
            if is_object && is_spread {
                let other = self.value(part.first());
                self.flow.spread(&mut terms, other);
                continue;
            }
            let value = self.value(part.field("value").or(Some(part)));
            if !is_spread {
                self.flow.mark(&value, Kind::Placed);
            }
            let key = part.field("key").unwrap_or(part);
            if key.kind() == "computed_property_name" {
                let key = self.value(key.first());
                self.flow.store(&terms[..1], &key, &value);
            } else if is_object {
                self.flow.store(&terms[..1], &[Term::Literal(key.name().into())], &value);
            } else {
                positions.push(value);
            }
        }
        if is_object {
            return terms;
        }
        self.flow.make(Made { kind: Some(Kind::List), items: positions.concat(), positions, ..Made::default() })
    }

    fn operation(&mut self, syntax: Syntax<'p>) -> Terms {
        if let Some(operand) = syntax.field("left")
            && operand.text().starts_with("typeof")
        {
            self.type_test(operand.first(), syntax.field("right"));
            return Terms::new();
        }
        let left = self.value(syntax.field("left"));
        let right = self.value(syntax.field("right"));
        match syntax.field("operator").map_or("", Syntax::text) {
            "===" | "!==" | "==" | "!=" => self.flow.compare(&left, &right),
            "in" => {
                self.flow.lookup(&right, &left, true);
            }
            "&&" | "instanceof" => {}
            operator => return self.combine(left, operator, right),
        }
        Terms::new()
    }

    /// As in `typeof subject === "string"`.
    fn type_test(&mut self, subject: Option<Syntax<'p>>, expected: Option<Syntax<'p>>) {
        let subject = self.value(subject);
        let expected = self.value(expected);
        for (name, kind) in TYPEOF_KINDS {
            if literals(&expected).any(|it| it.as_str() == Some(name)) {
                self.flow.test(&subject, kind);
            }
        }
    }

    /// An operator whose two sides are of one kind.
    fn combine(&mut self, left: Terms, operator: &str, right: Terms) -> Terms {
        let both = self.flow.combine(left, right);
        // Fallbacks and comparisons take operands of any kind.
        let takes_any_kind = operator.starts_with(['?', '|', '<', '>']);
        if !takes_any_kind {
            self.flow.mark(&both, if operator.starts_with('+') { Kind::Joined } else { Kind::Int });
        }
        both
    }
}

/// Whether the code copes with this member being absent, because it only tests it or has a fallback.
fn is_guarded(member: Syntax<'_>) -> bool {
    let Some(parent) = member.parent() else { return false };
    match parent.kind() {
        "unary_expression" | "parenthesized_expression" | "ternary_expression" => true,
        "member_expression" | "call_expression" => parent.has_token("optional_chain"),
        _ => {
            let Some(operator) = parent.field("operator") else { return false };
            let is_logical = operator.text().starts_with(['?', '|', '&']);
            let compares_with_nothing = parent.text().ends_with("undefined") || parent.text().ends_with("null");
            is_logical || compares_with_nothing
        }
    }
}
