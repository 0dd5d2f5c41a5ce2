//! State schemas and their fields, inherited ones included.

use ruff_python_ast::helpers::map_subscript;
use ruff_python_ast::{Expr, ExprCall, Stmt, StmtClassDef};
use ruff_text_size::{Ranged, TextSize};

use super::annotation::Declaration;
use super::module::{At, Module};
use super::names::{Symbol, dotted};
use super::notes::Channel;
use super::project::Project;
use crate::graph::facts::ROOT_KEY;
use crate::reducer::declaration::Misfit;

/// Longer chains of base classes are circular.
pub(super) const MAX_ANCESTRY: usize = 16;
/// Bases that are known to add no field.
const EMPTY_BASES: [&str; 4] = ["TypedDict", "BaseModel", "Generic", "object"];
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

impl Project {
    /// The schema that `expr` names.
    pub fn schema<'p>(&'p self, expr: At<'p, Expr>) -> Option<Schema<'p>> {
        self.named_schema(expr, MAX_ANCESTRY)
    }

    fn named_schema<'p>(&'p self, expr: At<'p, Expr>, depth: usize) -> Option<Schema<'p>> {
        let expr = self.unquoted(expr);
        let generic = expr.with(map_subscript(expr.node));
        let symbol = self.resolve(generic);
        match (&symbol, symbol.external()) {
            (Symbol::Class(class), _) => Some(self.class_schema(*class, depth.checked_sub(1)?)),
            (Symbol::Value(At { module, node: Expr::Call(call) }), _) => self.functional_schema(module.at(call)),
            (_, Some((package @ ("langgraph" | "langchain"), name @ ("MessagesState" | "AgentState")))) => {
                let library = self.synthetic("messages_state", MESSAGES_STATE).ok()?;
                let mut schema = self.class_schema(library.at(library.body.last()?.as_class_def_stmt()?), 0);
                schema.fields[0].module = expr.module;
                schema.fields[0].line = expr.line();
                let is_complete = name == "MessagesState";
                let lineage = vec![format!("{package}.{name}")];
                Some(Schema { extends_library_state: true, is_typed_dict: true, is_complete, lineage, ..schema })
            }
            _ => None,
        }
    }

    pub(super) fn class_schema<'p>(&'p self, class: At<'p, StmtClassDef>, depth: usize) -> Schema<'p> {
        let mut schema = Schema::empty(class.node.name.as_str(), class);
        let mut bases: Vec<_> = class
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
        if !schema.is_typed_dict {
            bases.reverse();
        }
        for (base, known) in bases {
            match known {
                Some(known) => schema.inherit(known),
                None => schema.inherit_unknown(base.text()),
            }
        }
        for statement in &class.node.body {
            if let Stmt::AnnAssign(it) = statement
                && let Expr::Name(key) = &*it.target
                && !class.with(&*it.annotation).text().contains("ClassVar")
            {
                let default = it.value.as_deref().map(|value| class.with(value));
                self.declare(&mut schema, &key.id, class.with(&it.annotation), default);
            }
        }
        schema
    }

    pub(super) fn functional_schema<'p>(&'p self, call: At<'p, ExprCall>) -> Option<Schema<'p>> {
        let [Expr::StringLiteral(name), Expr::Dict(fields)] = &*call.node.arguments.args else { return None };
        if self.resolve(call.with(&call.node.func)).external() != Some(("typing", "TypedDict")) {
            return None;
        }
        let mut schema = Schema { is_typed_dict: true, ..Schema::empty(name.value.to_str(), call) };
        for item in &fields.items {
            match item.key.as_ref().and_then(Expr::as_string_literal_expr) {
                Some(key) => self.declare(&mut schema, key.value.to_str(), call.with(&item.value), None),
                None => schema.is_complete = false,
            }
        }
        Some(schema)
    }

    /// A state that is one annotated type, which LangGraph keeps in a single channel.
    pub(super) fn root_schema<'p>(&'p self, state: At<'p, Expr>) -> Option<Schema<'p>> {
        let mut schema = Schema::empty("StateGraph", state);
        self.declare(&mut schema, ROOT_KEY, state, None);
        matches!(schema.fields[0].declaration.channel, Channel::Reduced { .. } | Channel::Lost { .. }).then_some(schema)
    }

    fn declare<'p>(
        &'p self,
        schema: &mut Schema<'p>,
        key: &'p str,
        annotation: At<'p, Expr>,
        default: Option<At<'p, Expr>>,
    ) {
        let mut declaration = self.declaration(annotation);
        let inherited = schema.take_field(key);
        if matches!(declaration.channel, Channel::Plain)
            && let Some(Field { owner, declaration: overridden, .. }) = inherited
            && let Channel::Reduced { reducer, certain, .. } = overridden.channel
        {
            let base = if owner == schema.name { "its base class" } else { &format!("`{owner}`") };
            let why =
                format!("that {base} gives it is lost, because `{}` declares the field again without it", schema.name);
            declaration.channel = Channel::Lost { reducer, why: Misfit::Hidden(why), certain };
        }
        schema.fields.push(Field {
            key,
            owner: schema.name,
            module: schema.module,
            line: annotation.line(),
            owner_end: schema.end,
            declaration,
            default,
        });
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

    fn inherit(&mut self, base: Schema<'p>) {
        self.extends_library_state |= base.extends_library_state;
        self.is_complete &= base.is_complete;
        self.is_model |= base.is_model;
        self.lineage.extend(base.lineage);
        // Only the stand-in for a library's state has no real file.
        let is_from_library = base.module.path.is_relative();
        for mut field in base.fields {
            if is_from_library {
                field.owner = self.name;
                field.owner_end = self.end;
            }
            self.fields.retain(|other| other.key != field.key);
            self.fields.push(field);
        }
    }

    /// Takes what can be told from the spelling of a base whose source is not at hand.
    fn inherit_unknown(&mut self, base: &str) {
        let head = base.split('[').next().unwrap_or_default();
        self.is_model |= head.ends_with("BaseModel");
        self.is_complete &= EMPTY_BASES.iter().any(|it| head.ends_with(it));
    }

    fn take_field(&mut self, key: &str) -> Option<Field<'p>> {
        let index = self.fields.iter().position(|field| field.key == key)?;
        Some(self.fields.remove(index))
    }
}
