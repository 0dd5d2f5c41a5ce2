//! State schemas and their fields, inherited ones included.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprCall, Stmt, StmtClassDef};
use ruff_text_size::{Ranged, TextSize};

use super::annotation::{Channel, Declaration};
use super::module::{At, Module};
use super::names::{Symbol, dotted};
use super::project::Project;
use crate::project::Misfit;

const MAX_ANCESTRY: usize = 16;
/// What a subclass of `MessagesState` or `AgentState` inherits.
const MESSAGES_STATE: &str = "\
from typing import Annotated
from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages
class MessagesState:
    messages: Annotated[list[AnyMessage], add_messages]
";

/// A class, or a `TypedDict(...)` call, whose fields may be a graph's state.
#[derive(Clone)]
pub(crate) struct Schema<'p> {
    pub name: &'p str,
    pub module: &'p Module,
    pub end: TextSize,
    pub fields: Vec<Field<'p>>,
    /// The identities of this schema and of all its bases.
    pub lineage: Vec<String>,
    /// It extends one of LangGraph's or LangChain's own states.
    pub extends_library_state: bool,
    pub is_typed_dict: bool,
    /// It is a pydantic model.
    pub is_model: bool,
    /// Whether `fields` is the whole list, which an unknown base prevents.
    pub is_complete: bool,
}

#[derive(Clone)]
pub(crate) struct Field<'p> {
    pub key: &'p str,
    /// The schema that declares it, or the first in the project to inherit it from a library.
    pub owner: &'p str,
    pub module: &'p Module,
    pub line: u32,
    /// Where the owner's definition ends, and its name is bound.
    pub owner_end: TextSize,
    pub declaration: Declaration<'p>,
    default: Option<At<'p, Expr>>,
}

/// The schemas that a module defines, and those that it gives to a graph or an agent.
#[derive(Default)]
pub(crate) struct Mentions<'p> {
    pub defined: Vec<Schema<'p>>,
    pub states: Vec<Schema<'p>>,
    /// Used only to filter a graph's input or output.
    pub filters: Vec<Schema<'p>>,
}

impl Project {
    pub fn schemas<'p>(&'p self, module: &'p Module) -> Mentions<'p> {
        let mut finder = Finder { project: self, module, found: Mentions::default() };
        finder.visit_body(&module.body);
        finder.found
    }

    /// The schema that `expr` names.
    pub fn schema<'p>(&'p self, expr: At<'p, Expr>) -> Option<Schema<'p>> {
        self.named_schema(expr, MAX_ANCESTRY)
    }

    fn named_schema<'p>(&'p self, expr: At<'p, Expr>, depth: usize) -> Option<Schema<'p>> {
        let expr = self.unquoted(expr);
        let generic = expr.node.as_subscript_expr().map_or(expr, |it| expr.with(&it.value));
        let symbol = self.resolve(generic);
        match (&symbol, symbol.external()) {
            (Symbol::Class(class), _) => Some(self.class_schema(*class, depth.checked_sub(1)?)),
            (Symbol::Value(At { module, node: Expr::Call(call) }), _) => self.functional_schema(module.at(call)),
            (_, Some((package @ ("langgraph" | "langchain"), name @ ("MessagesState" | "AgentState")))) => {
                let library = self.synthetic("messages_state", MESSAGES_STATE).ok()?;
                let mut schema = self.class_schema(library.at(library.body.last()?.as_class_def_stmt()?), 0);
                (schema.fields[0].module, schema.fields[0].line) = (expr.module, expr.line());
                let (is_complete, lineage) = (name == "MessagesState", vec![format!("{package}.{name}")]);
                Some(Schema { extends_library_state: true, is_typed_dict: true, is_complete, lineage, ..schema })
            }
            _ => None,
        }
    }

    fn class_schema<'p>(&'p self, class: At<'p, StmtClassDef>, depth: usize) -> Schema<'p> {
        let mut schema = Schema::empty(class.node.name.as_str(), class);
        let bases: Vec<_> = class
            .node
            .bases()
            .iter()
            .map(|base| (class.with(base), self.named_schema(class.with(base), depth)))
            .collect();
        let is_typed_dict = |(base, known): &(At<'p, Expr>, Option<Schema<'p>>)| match known {
            Some(known) => known.is_typed_dict,
            None => base.text().ends_with("TypedDict"),
        };
        schema.is_typed_dict = bases.iter().any(is_typed_dict);
        // A TypedDict takes a key from its last base that has it, any other class from its first.
        let mut bases = bases;
        if !schema.is_typed_dict {
            bases.reverse();
        }
        for (base, known) in bases {
            let Some(known) = known else {
                let head = base.text().split('[').next().unwrap_or_default();
                schema.is_model |= head.ends_with("BaseModel");
                schema.is_complete &=
                    ["TypedDict", "BaseModel", "Generic", "object"].iter().any(|it| head.ends_with(it));
                continue;
            };
            schema.extends_library_state |= known.extends_library_state;
            schema.is_complete &= known.is_complete;
            schema.is_model |= known.is_model;
            schema.lineage.extend(known.lineage);
            for mut field in known.fields {
                if known.module.path.is_relative() {
                    (field.owner, field.owner_end) = (schema.name, schema.end);
                }
                schema.fields.retain(|other| other.key != field.key);
                schema.fields.push(field);
            }
        }
        for statement in &class.node.body {
            if let Stmt::AnnAssign(it) = statement
                && let Expr::Name(key) = &*it.target
                && !class.with(&*it.annotation).text().contains("ClassVar")
            {
                self.declare(
                    &mut schema,
                    &key.id,
                    class.with(&it.annotation),
                    it.value.as_deref().map(|it| class.with(it)),
                );
            }
        }
        schema
    }

    fn functional_schema<'p>(&'p self, call: At<'p, ExprCall>) -> Option<Schema<'p>> {
        let [Expr::StringLiteral(name), Expr::Dict(fields)] = &*call.node.arguments.args else { return None };
        self.resolve(call.with(&call.node.func)).external().filter(|it| *it == ("typing", "TypedDict"))?;
        let mut schema = Schema { is_typed_dict: true, ..Schema::empty(name.value.to_str(), call) };
        for item in &fields.items {
            match item.key.as_ref().and_then(Expr::as_string_literal_expr) {
                Some(key) => self.declare(&mut schema, key.value.to_str(), call.with(&item.value), None),
                None => schema.is_complete = false,
            }
        }
        Some(schema)
    }

    fn declare<'p>(
        &'p self,
        schema: &mut Schema<'p>,
        key: &'p str,
        annotation: At<'p, Expr>,
        default: Option<At<'p, Expr>>,
    ) {
        let mut declaration = self.declaration(annotation);
        let inherited =
            schema.fields.iter().position(|field| field.key == key).map(|index| schema.fields.remove(index));
        if let (
            Channel::Plain,
            Some(Field {
                owner,
                declaration: Declaration { channel: Channel::Reduced { reducer, certain, .. }, .. },
                ..
            }),
        ) = (&declaration.channel, inherited)
        {
            let base = if owner == schema.name { "its base class" } else { &format!("`{owner}`") };
            let why =
                format!("that {base} gives it is lost, because `{}` declares the field again without it", schema.name);
            declaration.channel = Channel::Lost { reducer, why: Misfit::Hidden(why), certain };
        }
        let (owner, module, owner_end) = (schema.name, schema.module, schema.end);
        schema.fields.push(Field { key, owner, module, line: annotation.line(), owner_end, declaration, default });
    }
}

pub(crate) struct DefaultValue<'p> {
    pub expression: At<'p, Expr>,
    /// The expression is a function that makes the value.
    pub is_factory: bool,
}

impl<'p> Field<'p> {
    pub fn qualified_name(&self) -> String {
        format!("{}.{}", self.owner, self.key)
    }

    /// Whether its reducer is one that LangGraph cannot call.
    pub fn is_rejected(&self) -> bool {
        matches!(&self.declaration.channel, Channel::Lost { why, .. } if !matches!(why, Misfit::Hidden(_)))
    }

    /// The default, seen through `field(...)` and `Field(...)`.
    pub fn default_value(&self) -> Option<DefaultValue<'p>> {
        let default = self.default?;
        let describes_field =
            |callee: &Expr| dotted(callee).is_some_and(|path| path[path.len() - 1].eq_ignore_ascii_case("field"));
        let Some(call) = default.node.as_call_expr().filter(|call| describes_field(&call.func)) else {
            return Some(DefaultValue { expression: default, is_factory: false });
        };
        let plain = call.arguments.find_argument_value("default", 0).filter(|it| !it.is_ellipsis_literal_expr());
        let expression = plain.or(call.arguments.find_keyword("default_factory").map(|it| &it.value))?;
        Some(DefaultValue { expression: default.with(expression), is_factory: plain.is_none() })
    }
}

impl<'p> Schema<'p> {
    fn empty<T: Ranged>(name: &'p str, definition: At<'p, T>) -> Self {
        Self {
            name,
            module: definition.module,
            end: definition.end(),
            fields: Vec::new(),
            lineage: vec![definition.place()],
            extends_library_state: false,
            is_typed_dict: false,
            is_model: false,
            is_complete: true,
        }
    }
}

struct Finder<'p> {
    project: &'p Project,
    module: &'p Module,
    found: Mentions<'p>,
}

impl<'p> Visitor<'p> for Finder<'p> {
    fn visit_stmt(&mut self, statement: &'p Stmt) {
        match statement {
            Stmt::ClassDef(class) => {
                let schema = self.project.class_schema(self.module.at(class), MAX_ANCESTRY);
                self.found.defined.extend((!schema.fields.is_empty()).then_some(schema));
            }
            // Middleware names its state in a class attribute.
            Stmt::Assign(it)
                if it.targets.iter().any(|target| self.module.at(target).text().ends_with("state_schema")) =>
            {
                self.found.states.extend(self.project.schema(self.module.at(&it.value)));
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expr: &'p Expr) {
        if let Expr::Call(call) = expr {
            let schema = |argument: Option<&'p Expr>| self.project.schema(self.module.at(argument?));
            let keyword = |name| call.arguments.find_keyword(name).map(|it| &it.value);
            let callee = self.module.at(&*call.func).text();
            let builds_graph = callee.split('[').next().is_some_and(|name| name.ends_with("StateGraph"));
            self.found
                .states
                .extend(schema(call.arguments.args.first().filter(|_| builds_graph).or(keyword("state_schema"))));
            if builds_graph {
                self.found.filters.extend(
                    ["input", "output", "input_schema", "output_schema"]
                        .into_iter()
                        .filter_map(|it| schema(keyword(it))),
                );
            } else if callee.ends_with("TypedDict") {
                self.found.defined.extend(self.project.functional_schema(self.module.at(call)));
            }
        }
        visitor::walk_expr(self, expr);
    }
}
