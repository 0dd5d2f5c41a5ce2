//! What a call in a reducer's body says about its arguments, by what JavaScript's own functions and methods do.

use super::body::Reader;
use super::syntax::Syntax;
use crate::language::infer::{Kind, Made, Terms, View, argument};

impl<'p> Reader<'p> {
    pub fn call(&mut self, call: Syntax<'p>) -> Terms {
        let arguments: Vec<Terms> = call.arguments().into_iter().map(|it| self.value(Some(it))).collect();
        let callee = call.field("function").or(call.field("constructor"));
        if let Some(result) = self.global_function(callee.map_or("", Syntax::text), &arguments) {
            return result;
        }
        let owner = self.value(callee.and_then(|it| it.field("object")));
        if !owner.is_empty() {
            return self.method(&owner, call.callee().unwrap_or_default(), &arguments);
        }
        let function = self.value(callee);
        self.apply(&function, &arguments)
    }

    /// `None` if `name` is not one of the globals that are understood.
    fn global_function(&mut self, name: &str, arguments: &[Terms]) -> Option<Terms> {
        let first = argument(arguments, 0);
        Some(match name {
            "Array.isArray" => {
                self.flow.test(&first, Kind::List);
                Terms::new()
            }
            "Object.assign" | "structuredClone" | "Object.freeze" => arguments.concat(),
            "Math.max" | "Math.min" => {
                self.flow.mark(&arguments.concat(), Kind::Int);
                Terms::new()
            }
            "Set" | "Array.from" => {
                let items = self.flow.items(&first);
                self.flow.list_of(items)
            }
            "Map" | "Object.fromEntries" => {
                let rows = self.flow.items(&first);
                let keys = self.flow.position(&rows, 0);
                let values = self.flow.position(&rows, 1);
                self.flow.make(Made { kind: Some(Kind::Map), items: keys, values, ..Made::default() })
            }
            "Object.entries" | "Object.keys" | "Object.values" => {
                self.flow.mark(&first, Kind::Map);
                self.view(&first, name.trim_start_matches("Object."))
            }
            _ => return None,
        })
    }

    fn method(&mut self, owner: &Terms, name: &str, arguments: &[Terms]) -> Terms {
        let first = argument(arguments, 0);
        match name {
            "map" | "flatMap" | "filter" | "forEach" | "some" | "every" | "find" | "findLast" | "findIndex"
            | "sort" | "toSorted" | "reduce" => self.method_with_callback(owner, name, arguments),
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
            "entries" | "keys" | "values" => self.view(owner, name),
            "startsWith" | "endsWith" | "toLowerCase" | "toUpperCase" | "trim" => {
                self.flow.mark(owner, Kind::Str);
                self.flow.compare(owner, &first);
                owner.clone()
            }
            _ => owner.clone(),
        }
    }

    /// A method of arrays that calls its first argument on the items.
    fn method_with_callback(&mut self, array: &Terms, name: &str, arguments: &[Terms]) -> Terms {
        self.flow.mark(array, Kind::List);
        let items = self.flow.items(array);
        let given = match name {
            "reduce" => [argument(arguments, 1), items.clone()],
            "sort" | "toSorted" => [items.clone(), items.clone()],
            _ => [items.clone(), Terms::new()],
        };
        let returned = self.apply(&argument(arguments, 0), &given);
        match name {
            "map" => self.flow.list_of(returned),
            "reduce" | "flatMap" => returned,
            "find" | "findLast" => items,
            _ => array.clone(),
        }
    }

    /// The `entries`, `keys` or `values` of a collection.
    fn view(&mut self, collection: &Terms, name: &str) -> Terms {
        let view = match name {
            "entries" => View::Entries,
            "keys" => View::Keys,
            _ => View::Values,
        };
        self.flow.view(collection, view)
    }
}
