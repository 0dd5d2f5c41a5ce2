//! What the interpreter knows about a value.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use ruff_python_ast::{Expr, Parameters, Stmt, StmtClassDef};

use crate::graph::condition::Condition;
use crate::graph::sketch::Hole;
use crate::language::python::source::{At, Module, Schema};
use crate::model::value::{SeqKind, Value};

pub(super) type Shared<T> = Rc<RefCell<T>>;

pub(super) fn shared<T>(value: T) -> Shared<T> {
    Rc::new(RefCell::new(value))
}

#[derive(Clone, Default)]
pub(super) enum Known<'p> {
    #[default]
    Opaque,
    Constant(Value),
    List(Shared<List<'p>>),
    Dict(Shared<Dict<'p>>),
    /// The value of a channel, or something inside it.
    Part(Part),
    /// Something that is worked out from this channel alone, such as its length.
    Measure(String),
    /// The truth of a test on the state.
    Test(Condition),
    Function(Rc<Function<'p>>),
    Class(At<'p, StmtClassDef>),
    Instance(At<'p, StmtClassDef>, Shared<Scope<'p>>),
    Module(&'p Module),
    /// Something from a library, by its last name.
    Library(String),
    /// What calling such a thing gave.
    Built(Rc<(String, Arguments<'p>)>),
    Builder(Shared<Builder<'p>>),
    /// A graph that has really been built, with the keys that it takes, only adds to, and hands back.
    Compiled(Rc<[String]>),
    OutputOf(Output<'p>),
    /// What a generator yields.
    Yields(Shared<List<'p>>),
}

/// What a compiled graph returned when it was invoked.
#[derive(Clone)]
pub(super) struct Output<'p> {
    /// A `Builder` or a `Compiled`.
    pub graph: Rc<Known<'p>>,
    pub given: Shared<Dict<'p>>,
    /// The one key that was picked out of it.
    pub key: Option<String>,
}

#[derive(Clone, Default)]
pub(super) struct List<'p> {
    pub items: Vec<Known<'p>>,
    /// Its length is not known, and each item stands for any number like it.
    pub is_open: bool,
    /// It holds what this channel held.
    pub carries: Option<String>,
    /// That is only the channel's last items, or something stands in front of it.
    pub is_rearranged: bool,
}

#[derive(Clone, Default)]
pub(super) struct Dict<'p> {
    pub entries: Vec<Entry<'p>>,
    /// It may have keys besides these.
    pub is_open: bool,
    /// It is the state or a copy of it, so every other key has its channel's value.
    pub is_state: bool,
    /// It is a deep copy of the state, which shares nothing with the channels.
    pub is_detached: bool,
    pub carries: Option<String>,
    /// Any of the entries that it carries may have been replaced.
    pub is_overwritten: bool,
}

#[derive(Clone)]
pub(super) struct Entry<'p> {
    pub key: Value,
    pub value: Known<'p>,
    pub at: At<'p, Expr>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Part {
    pub key: String,
    pub is_whole: bool,
    /// It was reached through `.copy()`, which only shares its parts for a plain container.
    pub is_through_copy: bool,
    /// It was reached through a deep copy.
    pub is_detached: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Body<'p> {
    Block(&'p [Stmt]),
    Lambda(&'p Expr),
}

#[derive(Clone)]
pub(super) struct Function<'p> {
    pub name: &'p str,
    pub module: &'p Module,
    pub parameters: Option<&'p Parameters>,
    pub returns: Option<&'p Expr>,
    pub body: Body<'p>,
    pub closure: Option<Shared<Scope<'p>>>,
    /// Defaults, evaluated where the function was defined.
    pub defaults: Vec<(&'p str, Known<'p>)>,
    /// What a partial or a bound method has filled in.
    pub given: Arguments<'p>,
}

#[derive(Clone, Default)]
pub(super) struct Arguments<'p> {
    pub positional: Vec<Known<'p>>,
    pub named: Vec<(String, Known<'p>)>,
}

#[derive(Default)]
pub(super) struct Scope<'p> {
    pub names: HashMap<&'p str, Known<'p>>,
    pub parent: Option<Shared<Scope<'p>>>,
}

/// A `StateGraph`, as far as the calls on it could be followed.
#[derive(Clone)]
pub(super) struct Builder<'p> {
    pub at: At<'p, Expr>,
    pub state: Option<Schema<'p>>,
    /// `Some(None)` is a schema that was given but could not be read.
    pub input: Option<Option<Schema<'p>>>,
    pub output: Option<Option<Schema<'p>>>,
    pub nodes: Vec<Node<'p>>,
    /// Each is its sources, of which a join has several, and its target.
    pub edges: Vec<(Vec<String>, String, At<'p, Expr>)>,
    pub routers: Vec<Router<'p>>,
    pub has_checkpointer: bool,
    /// It was compiled to stop before or after some node.
    pub pauses: bool,
    /// Calls whose node names were not known.
    pub skipped: Vec<At<'p, Expr>>,
}

#[derive(Clone)]
pub(super) struct Node<'p> {
    pub name: String,
    pub action: Known<'p>,
    pub deferred: bool,
    pub input: Option<Option<Schema<'p>>>,
    pub at: At<'p, Expr>,
}

#[derive(Clone)]
pub(super) struct Router<'p> {
    pub source: String,
    pub route: Known<'p>,
    pub path_map: Known<'p>,
    pub at: At<'p, Expr>,
}

impl<'p> Known<'p> {
    pub const NONE: Self = Known::Constant(Value::None);

    pub fn list(items: Vec<Known<'p>>, is_open: bool) -> Self {
        Known::List(shared(List { items, is_open, carries: None, is_rearranged: false }))
    }

    /// A text that code has built. One that is doubled in a loop soon stops being a name or a key.
    pub fn string(text: &str) -> Self {
        const MAX_BYTES: usize = 4_096;
        if text.len() > MAX_BYTES { Known::Opaque } else { Known::Constant(text.into()) }
    }

    pub fn text(&self) -> Option<&str> {
        self.constant()?.as_str()
    }

    pub fn constant(&self) -> Option<&Value> {
        if let Known::Constant(value) = self { Some(value) } else { None }
    }

    pub fn built(&self, wanted: &str) -> Option<&Arguments<'p>> {
        match self {
            Known::Built(built) if built.0 == wanted => Some(&built.1),
            _ => None,
        }
    }

    /// The channel whose whole value this holds, perhaps with more.
    pub fn carries(&self) -> Option<String> {
        match self {
            Known::Part(part) => part.is_whole.then(|| part.key.clone()),
            Known::List(list) => list.borrow().carries.clone(),
            Known::Dict(dict) => dict.borrow().carries.clone(),
            _ => None,
        }
    }

    /// The channel that it is a part or a measure of.
    pub fn stems_from(&self) -> Option<String> {
        match self {
            Known::Part(Part { key, .. }) | Known::Measure(key) => Some(key.clone()),
            _ => None,
        }
    }

    /// What a loop over it yields.
    pub fn elements(&self) -> List<'p> {
        let open = |item| List { items: vec![item], is_open: true, carries: self.carries(), is_rearranged: false };
        match self {
            Known::List(list) | Known::Yields(list) => list.borrow().clone(),
            Known::Dict(dict) if !dict.borrow().is_open && !dict.borrow().is_state => List {
                items: dict.borrow().entries.iter().map(|it| Known::Constant(it.key.clone())).collect(),
                ..List::default()
            },
            Known::Part(part) => open(Known::Part(Part { is_whole: false, ..part.clone() })),
            _ => open(Known::Opaque),
        }
    }

    /// The value, with holes where it is not known or is a channel's.
    pub fn sketch(&self, depth: usize) -> Value {
        match self {
            Known::Constant(value) => value.clone(),
            Known::Part(part) if part.is_whole => Hole::Shared(&part.key).into(),
            Known::List(list) if depth > 0 && !list.borrow().is_open => {
                Value::Seq(SeqKind::List, list.borrow().items.iter().map(|item| item.sketch(depth - 1)).collect())
            }
            Known::Dict(dict) if depth > 0 && !dict.borrow().entries.is_empty() && !dict.borrow().is_state => {
                Value::Map(
                    dict.borrow().entries.iter().map(|it| (it.key.clone(), it.value.sketch(depth - 1))).collect(),
                )
            }
            Known::Dict(dict) if !dict.borrow().is_open && dict.borrow().entries.is_empty() => Value::Map(Vec::new()),
            _ => Hole::Unknown.into(),
        }
    }

    pub fn removes_messages(&self) -> bool {
        let is_removal = |item: &Known<'_>| item.built("RemoveMessage").is_some();
        is_removal(self) || matches!(self, Known::List(list) if list.borrow().items.iter().any(is_removal))
    }
}

impl<'p> Dict<'p> {
    pub fn state() -> Self {
        Self { is_state: true, ..Self::default() }
    }

    pub fn get(&self, key: &str) -> Option<&Known<'p>> {
        self.entries.iter().find(|entry| entry.key.as_str() == Some(key)).map(|entry| &entry.value)
    }

    pub fn set(&mut self, key: &Known<'p>, value: Known<'p>, at: At<'p, Expr>) {
        match key.constant() {
            Some(key) => {
                self.entries.retain(|entry| entry.key != *key);
                self.entries.push(Entry { key: key.clone(), value, at });
            }
            None => self.forget(),
        }
    }

    /// Any key may have been set.
    pub fn forget(&mut self) {
        self.is_open = true;
        self.is_overwritten = true;
    }

    /// Once a key is taken out of the state, it is no longer known to be written back whole.
    pub fn remove(&mut self, key: &Known<'p>) {
        self.entries.retain(|entry| key.constant().is_some_and(|key| entry.key != *key));
        self.is_open |= self.is_state;
        self.is_state = false;
        self.is_overwritten = true;
    }

    /// As `update` does.
    pub fn merge(&mut self, other: &Known<'p>) {
        let Known::Dict(other) = other else {
            self.is_overwritten |= self.carries.is_some();
            self.is_open = true;
            self.carries = self.carries.take().or(other.carries());
            return;
        };
        // A dict that is merged into itself is borrowed already, and gains nothing.
        let Ok(other) = other.try_borrow() else { return };
        for entry in &other.entries {
            self.set(&Known::Constant(entry.key.clone()), entry.value.clone(), entry.at);
        }
        self.is_open |= other.is_open;
        self.is_state |= other.is_state;
        self.is_detached |= other.is_detached;
        self.is_overwritten |= other.is_overwritten || (other.is_open && self.carries.is_some());
        self.carries = self.carries.take().or(other.carries.clone());
    }
}

impl<'p> Arguments<'p> {
    pub fn get(&self, position: usize, name: &str) -> Option<&Known<'p>> {
        self.named(name).or(self.positional.get(position))
    }

    pub fn named(&self, name: &str) -> Option<&Known<'p>> {
        self.named.iter().rev().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

impl<'p> List<'p> {
    /// Any item may have been replaced, so none is surely a part of the state.
    pub fn forget(&mut self) {
        self.is_open = true;
        self.items.iter_mut().filter(|item| matches!(item, Known::Part(_))).for_each(|item| *item = Known::Opaque);
    }

    /// What is known of any one item.
    pub fn any_item(&self) -> Known<'p> {
        let is_alike = |first: &&Known<'p>| {
            self.items.iter().all(|item| matches!((item, first), (Known::Part(a), Known::Part(b)) if a == b))
        };
        self.items.first().filter(is_alike).cloned().unwrap_or_default()
    }

    pub fn extend(&mut self, other: List<'p>) {
        const MAX_ITEMS: usize = 1_024;
        self.is_open |= other.is_open || self.items.len() + other.items.len() > MAX_ITEMS;
        self.is_rearranged |=
            other.is_rearranged || (self.carries.is_none() && other.carries.is_some() && !self.items.is_empty());
        self.items.extend(other.items);
        self.items.truncate(MAX_ITEMS);
        self.carries = self.carries.take().or(other.carries);
    }
}
