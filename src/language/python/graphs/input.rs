//! What a node or a router is given, and the declared types of the state's keys.

use ruff_python_ast::Expr;
use ruff_python_ast::helpers::map_subscript;

use crate::graph::declared::Sort;
use crate::language::host::protocol::build::InputDescription;
use crate::language::python::origins::names_in;
use crate::language::python::source::{At, Project, Schema, Symbol};

#[derive(Clone, Default)]
pub(super) struct Input {
    pub keys: Vec<String>,
    /// No other key is given.
    pub is_complete: bool,
    /// Its methods and other attributes, if they are known.
    pub members: Option<Vec<String>>,
    /// It gets the channels' own values. Pydantic validates a node's input, which copies its lists and dicts.
    pub is_shared: bool,
}

impl From<Schema<'_>> for Input {
    fn from(schema: Schema<'_>) -> Self {
        Self {
            keys: schema.fields.iter().map(|it| it.key.into()).collect(),
            is_complete: schema.is_complete,
            members: schema.is_typed_dict.then(Vec::new),
            is_shared: !schema.is_model,
        }
    }
}

impl From<&InputDescription> for Input {
    fn from(InputDescription { keys, members, is_validated }: &InputDescription) -> Self {
        Self { keys: keys.clone(), is_complete: true, members: Some(members.clone()), is_shared: !is_validated }
    }
}

impl Input {
    pub fn lacks(&self, name: &str, is_a_channel: bool) -> bool {
        let has = |names: &Vec<String>| names.iter().any(|it| it == name);
        // A private attribute is set by the class's own code.
        let is_no_member = !name.starts_with('_') && self.members.as_ref().map_or(is_a_channel, |it| !has(it));
        self.is_complete && !has(&self.keys) && is_no_member
    }
}

/// The standard types that an annotation chooses between, by name. `None` stands for any other.
fn alternatives<'p>(project: &'p Project, annotation: At<'p, Expr>) -> Vec<Option<String>> {
    let symbol = project.resolve(annotation.with(map_subscript(annotation.node)));
    match (annotation.node, symbol.external()) {
        (Expr::BinOp(union), _) => {
            [&union.left, &union.right].iter().flat_map(|it| alternatives(project, annotation.with(it))).collect()
        }
        (Expr::NoneLiteral(_), _) => vec![Some("None".into())],
        (Expr::Subscript(it), Some(("typing", "Optional"))) => {
            [alternatives(project, annotation.with(&it.slice)), vec![Some("None".into())]].concat()
        }
        (_, Some(("builtins" | "typing" | "collections", name))) => vec![Some(name.into())],
        _ => vec![None],
    }
}

/// Whether `+=` changes a value of this type in place.
pub(super) fn is_container<'p>(project: &'p Project, annotation: At<'p, Expr>) -> bool {
    const OTHERS: [&str; 7] =
        ["deque", "Deque", "MutableSequence", "MutableMapping", "Counter", "defaultdict", "DefaultDict"];
    let first = alternatives(project, annotation).swap_remove(0);
    first.is_some_and(|name| matches!(sort(&name), Some(Sort::List | Sort::Map)) || OTHERS.contains(&name.as_str()))
}

/// Empty if some alternative is of no plain sort.
pub(super) fn sorts<'p>(project: &'p Project, annotation: At<'p, Expr>) -> Vec<Sort> {
    alternatives(project, annotation).into_iter().map(|name| sort(&name?)).collect::<Option<_>>().unwrap_or_default()
}

fn sort(name: &str) -> Option<Sort> {
    match name {
        "None" => Some(Sort::Nothing),
        "bool" | "int" | "float" => Some(Sort::Number),
        "str" => Some(Sort::Text),
        "list" | "List" | "Sequence" | "set" | "Set" => Some(Sort::List),
        "dict" | "Dict" => Some(Sort::Map),
        _ => None,
    }
}

pub(super) fn names_a_message<'p>(project: &'p Project, annotation: At<'p, Expr>) -> bool {
    libraries_in(project, annotation).iter().any(|path| path.split('.').nth(1) == Some("messages"))
}

/// The dotted name of each thing from a library that an annotation names.
pub(super) fn libraries_in<'p>(project: &'p Project, annotation: At<'p, Expr>) -> Vec<String> {
    let symbols = names_in(annotation.node).into_iter().map(|name| project.resolve(annotation.with(name)));
    symbols.filter_map(|it| if let Symbol::External(path) = it { Some(path) } else { None }).collect()
}
