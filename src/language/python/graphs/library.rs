//! The built-in and library functions that graphs are written with.

use std::rc::Rc;

use ruff_python_ast::{Expr, ExprCall};

use super::interpreter::Interpreter;
use super::values::{Arguments, Dict, Function, Known, List, Part, shared};
use crate::model::value::Value;

/// A range of this length or more is not worth spelling out.
const LONG_RANGE: i128 = 1_000;

impl<'p> Interpreter<'p> {
    pub fn library(&mut self, name: &str, arguments: Arguments<'p>, call: &'p ExprCall, at: &'p Expr) -> Known<'p> {
        let first = arguments.positional.first().cloned().unwrap_or_default();
        let second = arguments.positional.get(1);
        match (name, &first) {
            ("StateGraph", _) => self.new_builder(call, at),
            ("dict", _) | ("replace" | "asdict", Known::Dict(_)) => self.dictionary(&arguments, at),
            ("list", _) if arguments.positional.is_empty() => Known::list(Vec::new(), false),
            ("list" | "tuple", _) => Known::List(shared(first.elements())),
            ("sorted" | "reversed" | "iter", _) => some_items_of(&first),
            ("filter", _) => some_items_of(second.unwrap_or(&first)),
            ("next", _) => first.elements().any_item(),
            ("max" | "min", _) if arguments.positional.len() == 1 => first.elements().any_item(),
            ("getattr", _) => match second.and_then(Known::text) {
                Some(attribute) => self.attribute(&first, attribute, Some(at)),
                None => Known::Opaque,
            },
            ("cast", _) => second.cloned().unwrap_or_default(),
            ("RunnableLambda", _) => first,
            ("partial", Known::Function(function)) => partial(function, arguments),
            ("len", Known::List(list)) if !list.borrow().is_open => int(list.borrow().items.len() as i128),
            ("len" | "int" | "float" | "bool", Known::Part(Part { key, .. }) | Known::Measure(key)) => {
                Known::Measure(key.clone())
            }
            ("hasattr" | "isinstance", Known::Dict(dict)) => {
                self.has_inspected_state |= dict.borrow().is_state;
                Known::Opaque
            }
            ("deepcopy" | "copy", Known::Dict(dict)) if dict.borrow().is_state => {
                let dict = dict.borrow();
                Known::Dict(shared(Dict { is_detached: dict.is_detached || name == "deepcopy", ..dict.clone() }))
            }
            ("range", _) => range(&arguments.positional).unwrap_or_default(),
            ("enumerate", _) => enumerate(&first, arguments.get(1, "start")),
            ("zip", _) => zip(&arguments.positional),
            _ if name.starts_with(char::is_uppercase) => Known::Built(Rc::new((name.into(), arguments))),
            _ => Known::Opaque,
        }
    }
}

fn int<'p>(number: i128) -> Known<'p> {
    Known::Constant(Value::Int(number))
}

fn as_int(known: &Known<'_>) -> Option<i128> {
    if let Some(Value::Int(number)) = known.constant() { Some(*number) } else { None }
}

/// Any number of the collection's items, in any order.
fn some_items_of<'p>(collection: &Known<'p>) -> Known<'p> {
    Known::list(vec![collection.elements().any_item()], true)
}

/// The first of `arguments` is the function itself.
fn partial<'p>(function: &Function<'p>, arguments: Arguments<'p>) -> Known<'p> {
    let mut function = function.clone();
    function.given.positional.extend(arguments.positional.into_iter().skip(1));
    function.given.named.extend(arguments.named);
    Known::Function(Rc::new(function))
}

fn range<'p>(bounds: &[Known<'p>]) -> Option<Known<'p>> {
    let (from, to) = match bounds {
        [to] => (0, as_int(to)?),
        [from, to] => (as_int(from)?, as_int(to)?),
        _ => return None,
    };
    (to.saturating_sub(from) < LONG_RANGE).then(|| Known::list((from..to).map(int).collect(), false))
}

fn enumerate<'p>(collection: &Known<'p>, start: Option<&Known<'p>>) -> Known<'p> {
    let List { items, is_open, .. } = collection.elements();
    let start = if is_open { None } else { start.map_or(Some(0), as_int) };
    let row = |(item, offset): (Known<'p>, i128)| {
        let index = start.map_or(Known::Opaque, |start| int(start + offset));
        Known::list(vec![index, item], false)
    };
    Known::list(items.into_iter().zip(0..).map(row).collect(), is_open)
}

fn zip<'p>(collections: &[Known<'p>]) -> Known<'p> {
    let columns: Vec<List<'p>> = collections.iter().map(Known::elements).collect();
    let is_open = columns.iter().any(|column| column.is_open);
    let cell = |column: &List<'p>, row: usize| {
        if is_open && !column.is_open { Known::Opaque } else { column.items[row].clone() }
    };
    let row = |row| Known::list(columns.iter().map(|column| cell(column, row)).collect(), false);
    let length = columns.iter().map(|column| column.items.len()).min().unwrap_or(0);
    Known::list((0..length).map(row).collect(), is_open)
}
