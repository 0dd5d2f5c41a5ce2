//! Reads a reducer's body and its helpers for what they expect of their arguments.

use std::collections::HashMap;

use super::project::Project;
use super::syntax::{FUNCTIONS, Space, Syntax};
use crate::language::infer::{Body, Flow, Kind, Made, Term, Terms, join, literals};
use crate::model::value::Value;

const MAX_STEPS: usize = 40_000;
const MAX_DEPTH: usize = 8;

struct Reader<'p> {
    project: &'p Project,
    flow: Flow,
    /// By the id of the declaration and the name, which makes closures work with no scopes to keep.
    variables: HashMap<(usize, &'p str), Terms>,
    functions: Vec<Syntax<'p>>,
    /// What each function that is being read has returned so far.
    returned: Vec<Terms>,
    steps: usize,
}

pub(super) fn read<'p>(project: &'p Project, reducer: Syntax<'p>) -> Body {
    let mut reader = Reader {
        project,
        flow: Flow::default(),
        variables: HashMap::new(),
        functions: Vec::new(),
        returned: Vec::new(),
        steps: 0,
    };
    let arguments = [reader.flow.body.state, reader.flow.body.update].map(|node| vec![Term::Input(node)]);
    let function = reader.value(Some(reducer));
    let returned = reader.apply(&function, &arguments);
    reader.flow.mark(&returned, Kind::Joined);
    reader.flow.body
}

impl<'p> Reader<'p> {
    fn apply(&mut self, callee: &[Term], arguments: &[Terms]) -> Terms {
        let mut result = Terms::new();
        for term in callee.iter().filter(|_| self.returned.len() < MAX_DEPTH).collect::<Vec<_>>() {
            let Term::Function(index) = term else { continue };
            let function = self.functions[*index];
            function
                .parameters()
                .into_iter()
                .zip(arguments)
                .for_each(|(it, given)| self.bind(it.field("pattern").unwrap_or(it), given.clone()));
            self.returned.push(Terms::new());
            let value = self.value(function.field("body"));
            join(&mut result, self.returned.pop().into_iter().flatten().chain(value));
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
                    let target = part.field("value").or(part.field("left")).unwrap_or(part);
                    let found = if part.kind() == "rest_pattern" {
                        terms.clone()
                    } else {
                        self.key(&terms, part.field("key").unwrap_or(target).name(), part.field("right").is_some())
                    };
                    self.bind(target, found);
                }
            }
            "array_pattern" => {
                for (index, part) in pattern.parts().into_iter().enumerate() {
                    let found = self.flow.position(&terms, index);
                    self.bind(part, found);
                }
            }
            "rest_pattern" | "assignment_pattern" => {
                pattern.first().into_iter().for_each(|it| self.bind(it, terms.clone()))
            }
            _ => {
                let (owner, key) = (self.value(pattern.field("object")), self.value(pattern.field("index")));
                self.flow.mark(&terms, Kind::Placed);
                self.flow.store(&owner, &key, &terms);
            }
        }
    }

    fn key(&mut self, owner: &[Term], name: &str, optional: bool) -> Terms {
        self.flow.lookup(owner, &[Term::Literal(name.into())], optional)
    }

    fn value(&mut self, syntax: Option<Syntax<'p>>) -> Terms {
        self.steps += 1;
        let Some(syntax) = syntax.map(Syntax::bare).filter(|_| self.steps < MAX_STEPS) else { return Terms::new() };
        if let Some(constant) = syntax.constant() {
            return self.flow.literal(if constant.is_nothing() { Value::None } else { constant });
        }
        match syntax.kind() {
            kind if FUNCTIONS.contains(&kind) => {
                self.functions.push(syntax);
                vec![Term::Function(self.functions.len() - 1)]
            }
            "identifier" | "shorthand_property_identifier" => {
                let known = syntax
                    .declaration(syntax.text(), Space::Value)
                    .and_then(|it| self.variables.get(&(it.id(), syntax.text())));
                known.cloned().unwrap_or_else(|| self.outside(syntax))
            }
            "member_expression" => {
                match (self.value(syntax.field("object")), syntax.field("property").map_or("", Syntax::text)) {
                    (owner, _) if owner.is_empty() => self.outside(syntax),
                    (owner, "length" | "size") => {
                        self.flow.mark(&owner, Kind::Iterable);
                        vec![Term::Of(Kind::Int)]
                    }
                    (owner, name) => self.key(&owner, name, is_guarded(syntax)),
                }
            }
            "subscript_expression" => {
                let (owner, key) = (self.value(syntax.field("object")), self.value(syntax.field("index")));
                self.flow.lookup(&owner, &key, is_guarded(syntax))
            }
            "call_expression" | "new_expression" => self.call(syntax),
            "binary_expression" | "augmented_assignment_expression" => self.operation(syntax),
            "variable_declarator" | "assignment_expression" => {
                let terms = self.value(syntax.field("value").or(syntax.field("right")));
                syntax.first().into_iter().for_each(|target| self.bind(target, terms.clone()));
                terms
            }
            "ternary_expression" => {
                ["condition", "consequence", "alternative"].map(|part| self.value(syntax.field(part)))[1..].concat()
            }
            "array" | "object" => self.display(syntax),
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

    /// A constant or a helper from outside the function.
    fn outside(&mut self, name: Syntax<'p>) -> Terms {
        let definition = self.project.definition(name, Space::Value);
        let is_foreign = definition.file.is_installed() && !name.file.is_installed() && definition.constant().is_none();
        if is_foreign
            || definition.contains(name) && !FUNCTIONS.contains(&definition.kind())
            || definition.kind().ends_with("identifier")
            || self.returned.len() >= MAX_DEPTH
        {
            return Terms::new();
        }
        self.returned.push(Terms::new());
        let terms = self.value(
            Some(definition).filter(|it| !it.kind().ends_with("_parameter") && it.kind() != "class_declaration"),
        );
        self.returned.pop();
        terms
    }

    fn statement(&mut self, syntax: Syntax<'p>) {
        match syntax.kind() {
            "return_statement" => {
                let value = self.value(syntax.first());
                self.returned.last_mut().into_iter().for_each(|all| join(all, value.clone()));
            }
            // What one turn of a loop stores, the next may read.
            "for_in_statement" => {
                let collection = self.value(syntax.field("right"));
                self.flow.mark(&collection, if syntax.has_token("in") { Kind::Map } else { Kind::Iterable });
                let items = self.flow.items(&collection);
                syntax.field("left").into_iter().for_each(|target| self.bind(target, items.clone()));
                (0..2).for_each(|_| drop(self.value(syntax.field("body"))));
            }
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
            _ => syntax.parts().into_iter().for_each(|part| drop(self.value(Some(part)))),
        }
    }

    fn display(&mut self, syntax: Syntax<'p>) -> Terms {
        let is_object = syntax.kind() == "object";
        let mut terms =
            self.flow.make(Made { kind: Some(if is_object { Kind::Map } else { Kind::List }), ..Made::default() });
        let mut positions = Vec::new();
        for part in syntax.parts() {
            if is_object && part.kind() == "spread_element" {
                let other = self.value(part.first());
                [Kind::Map, Kind::Joined].into_iter().for_each(|kind| self.flow.mark(&other, kind));
                join(&mut terms, other);
                continue;
            }
            let value = self.value(part.field("value").or(Some(part)));
            if part.kind() != "spread_element" {
                self.flow.mark(&value, Kind::Placed);
            }
            match part.field("key").unwrap_or(part) {
                key if key.kind() == "computed_property_name" => {
                    let key = self.value(key.first());
                    self.flow.store(&terms[..1], &key, &value);
                }
                key if is_object => self.flow.store(&terms[..1], &[Term::Literal(key.name().into())], &value),
                _ => positions.push(value),
            }
        }
        if is_object {
            terms
        } else {
            self.flow.make(Made { kind: Some(Kind::List), items: positions.concat(), positions, ..Made::default() })
        }
    }

    fn operation(&mut self, syntax: Syntax<'p>) -> Terms {
        let (operand, operator) = (syntax.field("left"), syntax.field("operator").map_or("", Syntax::text));
        let is_typeof = operand.is_some_and(|it| it.text().starts_with("typeof"));
        let (mut left, right) = (
            self.value(if is_typeof { operand.and_then(Syntax::first) } else { operand }),
            self.value(syntax.field("right")),
        );
        match operator {
            _ if is_typeof => {
                let kinds =
                    [("string", Kind::Str), ("number", Kind::Int), ("boolean", Kind::Bool), ("object", Kind::Map)];
                let tested = kinds.into_iter().filter(|(name, _)| literals(&right).any(|it| it.as_str() == Some(name)));
                tested.for_each(|(_, kind)| self.flow.test(&left, kind));
            }
            "===" | "!==" | "==" | "!=" => self.flow.compare(&left, &right),
            "in" => drop(self.flow.lookup(&right, &left, true)),
            "&&" | "instanceof" => {}
            _ => {
                self.flow.mark_like(&left, &right);
                self.flow.mark_like(&right, &left);
                join(&mut left, right);
                left.retain(|term| !matches!(term, Term::Literal(_)));
                if !operator.starts_with(['?', '|', '<', '>']) {
                    self.flow.mark(&left, if operator.starts_with('+') { Kind::Joined } else { Kind::Int });
                }
                return left;
            }
        }
        Terms::new()
    }

    fn call(&mut self, call: Syntax<'p>) -> Terms {
        let arguments: Vec<Terms> = call.arguments().into_iter().map(|it| self.value(Some(it))).collect();
        let (first, callee) =
            (arguments.first().cloned().unwrap_or_default(), call.field("function").or(call.field("constructor")));
        match callee.map_or("", Syntax::text) {
            "Array.isArray" => self.flow.test(&first, Kind::List),
            "Object.assign" | "structuredClone" | "Object.freeze" => return arguments.concat(),
            "Math.max" | "Math.min" => self.flow.mark(&arguments.concat(), Kind::Int),
            "Set" | "Array.from" => {
                let items = self.flow.items(&first);
                return self.flow.list_of(items);
            }
            "Map" | "Object.fromEntries" => {
                let rows = self.flow.items(&first);
                let (items, values) = (self.flow.position(&rows, 0), self.flow.position(&rows, 1));
                return self.flow.make(Made { kind: Some(Kind::Map), items, values, ..Made::default() });
            }
            name @ ("Object.entries" | "Object.keys" | "Object.values") => {
                self.flow.mark(&first, Kind::Map);
                return self.method(&first, &name["Object.".len()..], &[]);
            }
            _ => {
                let owner = self.value(callee.and_then(|it| it.field("object")));
                if !owner.is_empty() {
                    return self.method(&owner, call.callee().unwrap_or_default(), &arguments);
                }
                let function = self.value(callee);
                return self.apply(&function, &arguments);
            }
        }
        Terms::new()
    }

    fn method(&mut self, owner: &Terms, name: &str, arguments: &[Terms]) -> Terms {
        let first = arguments.first().cloned().unwrap_or_default();
        match name {
            "map" | "flatMap" | "filter" | "forEach" | "some" | "every" | "find" | "findLast" | "findIndex"
            | "sort" | "toSorted" | "reduce" => {
                self.flow.mark(owner, Kind::List);
                let items = self.flow.items(owner);
                let leading =
                    if name == "reduce" { arguments.get(1).cloned().unwrap_or_default() } else { items.clone() };
                let mapped = self.apply(
                    &first,
                    &[
                        leading,
                        if name.ends_with("orted") || name == "sort" || name == "reduce" {
                            items.clone()
                        } else {
                            Terms::new()
                        },
                    ],
                );
                match name {
                    "map" => self.flow.list_of(mapped),
                    "reduce" | "flatMap" => mapped,
                    "find" | "findLast" => items,
                    _ => owner.clone(),
                }
            }
            "concat" => {
                self.flow.mark(owner, Kind::List);
                self.flow.mark(&first, Kind::Joined);
                [owner.clone(), first].concat()
            }
            "push" | "add" | "unshift" | "set" => {
                let item = arguments.last().cloned().unwrap_or_default();
                self.flow.mark(&item, Kind::Placed);
                self.flow.store(owner, &first, if name == "set" { &item } else { &[] });
                owner.clone()
            }
            "get" | "at" | "has" | "includes" | "indexOf" => self.flow.lookup(owner, &first, true),
            "entries" | "keys" | "values" => {
                let (keys, values) = (self.flow.items(owner), self.flow.values(owner));
                if name == "entries" {
                    self.flow.rows(vec![keys, values])
                } else {
                    self.flow.list_of(if name == "keys" { keys } else { values })
                }
            }
            "startsWith" | "endsWith" | "toLowerCase" | "toUpperCase" | "trim" => {
                self.flow.mark(owner, Kind::Str);
                self.flow.compare(owner, &first);
                owner.clone()
            }
            _ => owner.clone(),
        }
    }
}

/// Whether the code copes with this member being absent, because it only tests it or has a fallback.
fn is_guarded(member: Syntax<'_>) -> bool {
    member.parent().is_some_and(|parent| match parent.kind() {
        "unary_expression" | "parenthesized_expression" | "ternary_expression" => true,
        "member_expression" | "call_expression" => parent.has_token("optional_chain"),
        _ => parent.field("operator").is_some_and(|it| {
            it.text().starts_with(['?', '|', '&'])
                || parent.text().ends_with("undefined")
                || parent.text().ends_with("null")
        }),
    })
}
