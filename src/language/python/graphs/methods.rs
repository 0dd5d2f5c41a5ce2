//! The methods of lists, dicts, strings and parts of the state.

use ruff_python_ast::Expr;

use super::interpreter::Interpreter;
use super::values::{Arguments, Dict, Entry, Known, List, Part, Shared, shared};
use crate::model::value::Value;

/// Methods that only a container has, and those that change one but that other objects have too.
const SURE_MUTATORS: [&str; 7] = ["append", "extend", "insert", "sort", "reverse", "setdefault", "popitem"];
const LIKELY_MUTATORS: [&str; 6] = ["update", "add", "pop", "remove", "clear", "discard"];

impl<'p> Interpreter<'p> {
    pub fn method(&mut self, owner: &Known<'p>, name: &str, arguments: &Arguments<'p>, at: &'p Expr) -> Known<'p> {
        let first = arguments.positional.first().cloned().unwrap_or_default();
        if SURE_MUTATORS.contains(&name) || LIKELY_MUTATORS.contains(&name) {
            self.mutate(owner, at, LIKELY_MUTATORS.contains(&name));
        }
        match (owner, name) {
            (Known::Dict(_) | Known::Part(_) | Known::OutputOf(_), "get" | "setdefault") => {
                let known_reads = self.reads.len();
                let item = self.item(owner, &first, at);
                // `setdefault` puts the key there itself.
                self.reads[known_reads..].iter_mut().for_each(|read| read.is_of_the_input &= name == "get");
                item
            }
            (Known::Part(_), "values") => Known::List(shared(List { carries: None, ..owner.elements() })),
            (Known::Part(part), "copy") => {
                let is_shallow = part.is_whole && arguments.named.is_empty();
                let inner = Known::Part(Part { is_whole: false, is_through_copy: true, ..part.clone() });
                let items = vec![if is_shallow { inner } else { Known::Opaque }];
                Known::List(shared(List { items, ..owner.elements() }))
            }
            (Known::List(list), "copy") => Known::List(shared(list.borrow().clone())),
            (Known::List(list), _) => {
                self.change_list(list, name, arguments);
                Known::Opaque
            }
            (Known::Dict(dict), "update") => {
                let more = self.dictionary(arguments, at);
                dict.borrow_mut().merge(&more);
                Known::Opaque
            }
            (Known::Dict(dict), "pop" | "clear") => {
                dict.borrow_mut().remove(&first);
                Known::Opaque
            }
            (Known::Dict(_), "copy" | "model_copy" | "model_dump" | "dict") => self.copy_dict(owner, arguments, at),
            (Known::Dict(dict), "items" | "keys" | "values") => view(&dict.borrow(), name),
            (Known::Constant(Value::Str(text)), "lower") => Known::Constant(text.to_lowercase().as_str().into()),
            (Known::Constant(Value::Str(text)), "upper") => Known::Constant(text.to_uppercase().as_str().into()),
            (Known::Function(_), "with_config" | "with_retry") => owner.clone(),
            (Known::Constant(_), _) => Known::Opaque,
            _ => self.lend(arguments),
        }
    }

    fn change_list(&self, list: &Shared<List<'p>>, method: &str, arguments: &Arguments<'p>) {
        let argument = arguments.positional.first().cloned().unwrap_or_default();
        let is_repeated = self.open_loops > 0;
        match method {
            "append" => list.borrow_mut().extend(List {
                items: vec![argument],
                is_open: is_repeated,
                carries: None,
                is_rearranged: false,
            }),
            "extend" => {
                let more = argument.elements();
                list.borrow_mut().extend(List { is_open: more.is_open || is_repeated, ..more });
            }
            "insert" if list.borrow().carries.is_some() && argument.constant().is_some() => {
                let mut list = list.borrow_mut();
                list.items.insert(0, arguments.positional.get(1).cloned().unwrap_or_default());
                list.is_rearranged = true;
            }
            "insert" | "pop" | "remove" | "clear" | "sort" | "reverse" => {
                *list.borrow_mut() =
                    List { items: vec![Known::Opaque], is_open: true, carries: None, is_rearranged: false };
            }
            "update" | "add" => list.borrow_mut().forget(),
            _ => {}
        }
    }

    /// An option other than `update=` may leave keys out or copy deeply.
    fn copy_dict(&mut self, dict: &Known<'p>, arguments: &Arguments<'p>, at: &'p Expr) -> Known<'p> {
        if arguments.named.iter().any(|(name, _)| name != "update") {
            return Known::Opaque;
        }
        let positional = [dict].into_iter().chain(arguments.named("update")).cloned().collect();
        self.dictionary(&Arguments { positional, ..Arguments::default() }, at)
    }
}

/// A dict's `items`, `keys` or `values`, if all its entries are known.
fn view<'p>(dict: &Dict<'p>, method: &str) -> Known<'p> {
    if dict.is_open || dict.is_state {
        return Known::Opaque;
    }
    let part = |entry: &Entry<'p>| match (method, Known::Constant(entry.key.clone())) {
        ("items", key) => Known::list(vec![key, entry.value.clone()], false),
        ("keys", key) => key,
        _ => entry.value.clone(),
    };
    Known::list(dict.entries.iter().map(part).collect(), false)
}
