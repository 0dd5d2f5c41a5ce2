//! Calls: of helpers, which are read too, and of the library functions and methods that reducers lean on.

use ruff_python_ast::{Expr, ExprCall, Operator};

use super::Reader;
use crate::language::infer::messages::{any_message, removal};
use crate::language::infer::{Kind, Made, Term, Terms, join, literals};
use crate::language::python::known_types::TIMESTAMPS;
use crate::language::python::source::dotted;
use crate::model::messages::REMOVE_ALL_MESSAGES;
use crate::model::shape::Shape;
use crate::model::value::Value;

const TEXT_METHODS: [&str; 12] = [
    "lower",
    "upper",
    "casefold",
    "strip",
    "lstrip",
    "rstrip",
    "title",
    "replace",
    "encode",
    "splitlines",
    "isdigit",
    "capitalize",
];

impl<'p> Reader<'p, '_> {
    pub(super) fn call(&mut self, call: &'p ExprCall) -> Terms {
        let arguments: Vec<Terms> = call.arguments.args.iter().map(|argument| self.value(argument)).collect();
        let keywords =
            call.arguments.keywords.iter().map(|it| (it.arg.as_deref().unwrap_or("**"), self.value(&it.value)));
        let keywords: Vec<(&'p str, Terms)> = keywords.collect();

        let is_outside = dotted(&call.func).is_some_and(|path| self.variable(path[0]).is_none());
        let callee = if is_outside || !call.func.is_attribute_expr() { self.value(&call.func) } else { Terms::new() };
        if let Expr::Attribute(method) = &*call.func
            && callee.is_empty()
        {
            let owner = self.value(&method.value);
            return self.method(&owner, &method.attr, &arguments, &keywords);
        }
        self.apply(&callee, &arguments, &keywords)
    }

    fn apply(&mut self, callee: &[Term], arguments: &[Terms], keywords: &[(&'p str, Terms)]) -> Terms {
        let is_ours = callee.iter().any(|term| matches!(term, Term::Function(_)));
        let mut result = Terms::new();
        for term in callee {
            let more = match term {
                Term::Function(function) => self.invoke(*function, arguments, keywords),
                Term::Named(name) if !is_ours => self.library(name, arguments, keywords),
                // `Model(**item)` wants the model's fields.
                Term::Class(Shape::Object(_, fields)) => {
                    keywords
                        .iter()
                        .filter(|(name, _)| *name == "**")
                        .for_each(|(_, it)| self.flow.test_class(it, fields));
                    Terms::new()
                }
                _ => Terms::new(),
            };
            join(&mut result, more);
        }
        result
    }

    pub(super) fn test_instance(&mut self, subject: &[Term], classes: &[Term]) {
        for class in [classes.to_vec(), self.flow.items(classes)].concat() {
            if let Term::Class(class) = class {
                self.flow.test_class(subject, &class);
            }
        }
    }

    /// Applies a `key=` function to the items that it will see.
    fn sort_by(&mut self, items: &Terms, keywords: &[(&'p str, Terms)]) {
        for (_, key) in keywords.iter().filter(|(name, _)| *name == "key") {
            self.apply(key, std::slice::from_ref(items), &[]);
            self.flow.lookup(items, &literals(key).cloned().map(Term::Literal).collect::<Terms>(), false);
        }
    }

    fn library(&mut self, qualified: &str, arguments: &[Terms], keywords: &[(&'p str, Terms)]) -> Terms {
        let argument = |index: usize| arguments.get(index).cloned().unwrap_or_default();
        let (first, second, all) = (argument(0), argument(1), arguments.concat());
        let mut suggest = |texts: &[&str]| self.flow.suggest(&first, texts.iter().map(|&text| text.into()));
        match qualified.rsplit('.').next().unwrap_or_default() {
            _ if qualified.starts_with("re.") => {
                literals(&first).filter_map(Value::as_str).for_each(|pattern| self.flow.pattern(pattern));
            }
            "fromisoformat" | "isoparse" => suggest(&TIMESTAMPS),
            "loads" => suggest(&[r#"{"a": 1}"#, r#"["a"]"#]),
            "int" | "float" => suggest(&["1", "2"]),
            "isinstance" => self.test_instance(&first, &second),
            "type" | "itemgetter" | "copy" | "deepcopy" | "dict" | "OrderedDict" | "str" | "round" => return all,
            "cast" => {
                self.flow.narrow(&second);
                return second;
            }
            "len" => {
                self.flow.mark(&first, Kind::Iterable);
                return vec![Term::Of(Kind::Int)];
            }
            "abs" | "range" => self.flow.mark(&all, Kind::Int),
            name @ ("hasattr" | "getattr") => {
                let optional = name == "hasattr" || arguments.len() > 2;
                let names: Vec<&str> = literals(&second).filter_map(Value::as_str).collect();
                return names.into_iter().flat_map(|name| self.flow.member(&first, name, optional, true)).collect();
            }
            "max" | "min" if arguments.len() > 1 => {
                self.sort_by(&all, keywords);
                if keywords.is_empty() {
                    self.flow.mark(&all, Kind::Int);
                }
                return all;
            }
            name @ ("max" | "min" | "sum" | "next") => {
                let items = self.flow.items(&first);
                self.sort_by(&items, keywords);
                if name == "sum" && arguments.len() == 1 {
                    self.flow.mark(&items, Kind::Int);
                }
                return items;
            }
            name @ ("list" | "tuple" | "set" | "frozenset" | "sorted" | "reversed" | "iter" | "deque" | "chain"
            | "fromkeys" | "any" | "all") => {
                let items = self.flow.items(if name == "chain" { &all } else { &first });
                self.sort_by(&items, keywords);
                let kind = if name == "set" { Kind::Set } else { Kind::List };
                return self.flow.make(Made { kind: Some(kind), items, ..Made::default() });
            }
            "from_iterable" => {
                let lists = self.flow.items(&first);
                let items = self.flow.items(&lists);
                return self.flow.list_of(items);
            }
            "enumerate" => {
                let items = self.flow.items(&first);
                return self.flow.rows(vec![vec![Term::Of(Kind::Int)], items]);
            }
            "zip" => {
                let columns = arguments.iter().map(|column| self.flow.items(column)).collect();
                return self.flow.rows(columns);
            }
            name @ ("map" | "filter") => {
                let items = self.flow.items(&second);
                let mapped = self.apply(&first, std::slice::from_ref(&items), &[]);
                return self.flow.list_of(if name == "map" { mapped } else { items });
            }
            "reduce" => {
                let items = self.flow.items(&second);
                return self.apply(&first, &[argument(2), items], &[]);
            }
            "add" | "iadd" | "or_" | "ior" | "concat" => return self.combine(first, Operator::Add, second),
            name @ ("_add_messages" | "add_messages" | "convert_to_messages") => {
                self.flow.mark(&all, Kind::Joined);
                let items = self.flow.items(&all);
                self.flow.test_class(&items, &Shape::union([any_message(), Shape::Str]));
                if name != "convert_to_messages" {
                    self.flow.test_class(&items, &removal());
                    let ids = self.flow.member(&items, "id", true, true);
                    self.flow.suggest(&ids, [REMOVE_ALL_MESSAGES.into()]);
                }
                return self.flow.list_of(items);
            }
            "message_chunk_to_message" => return first,
            _ => {}
        }
        Terms::new()
    }

    fn method(&mut self, owner: &Terms, name: &str, arguments: &[Terms], keywords: &[(&'p str, Terms)]) -> Terms {
        let argument = |index: usize| arguments.get(index).cloned().unwrap_or_default();
        let (first, second) = (argument(0), argument(1));
        match name {
            "get" | "pop" | "setdefault"
                if name != "pop" || arguments.len() > 1 || literals(&first).any(|it| it.as_str().is_some()) =>
            {
                self.flow.mark(owner, Kind::Map);
                let found = self.flow.lookup(owner, &first, name != "pop" || arguments.len() > 1);
                self.flow.mark_like(&found, &second);
                self.flow.store(owner, &[], if name == "setdefault" { &second } else { &[] });
                return [found, second.into_iter().filter(|it| !matches!(it, Term::Literal(_))).collect()].concat();
            }
            "pop" => return self.flow.values(owner),
            "items" | "keys" | "values" => {
                self.flow.mark(owner, Kind::Map);
                let (keys, values) = (self.flow.items(owner), self.flow.values(owner));
                return match name {
                    "items" => self.flow.rows(vec![keys, values]),
                    "keys" => self.flow.list_of(keys),
                    _ => self.flow.list_of(values),
                };
            }
            "append" | "insert" | "add" | "appendleft" => {
                let item = arguments.last().cloned().unwrap_or_default();
                self.flow.mark(owner, if name == "add" { Kind::Set } else { Kind::List });
                self.flow.mark(&item, Kind::Placed);
                self.flow.store(owner, &item, &[]);
            }
            "extend" | "update" | "union" | "difference" | "intersection" => {
                match name {
                    "extend" => self.flow.mark(owner, Kind::List),
                    "update" => self.flow.mark_like(&first, owner),
                    _ => self.flow.mark(owner, Kind::Set),
                }
                self.flow.mark(&first, Kind::Joined);
                let (items, values) =
                    (self.flow.items(&first), self.flow.values(if name == "update" { &first } else { &[] }));
                self.flow.values(if name == "update" { owner } else { &[] });
                self.flow.store(owner, &items, &values);
                return owner.clone();
            }
            "sort" => {
                let items = self.flow.items(owner);
                self.sort_by(&items, keywords);
            }
            "index" => return self.flow.lookup(owner, &first, true),
            "join" => {
                let items = self.flow.items(&first);
                self.flow.mark(&items, Kind::Str);
                return vec![Term::Of(Kind::Str)];
            }
            "startswith" | "endswith" | "split" | "rsplit" | "partition" | "removeprefix" => {
                self.flow.mark(owner, Kind::Str);
                let parts = [first.clone(), self.flow.items(&first)].concat();
                for part in literals(&parts).filter_map(Value::as_str) {
                    let (before, after) = match name {
                        "startswith" | "removeprefix" => ("", "a"),
                        "endswith" => ("a", ""),
                        _ => ("a", "b"),
                    };
                    self.flow.suggest(owner, [part.into(), format!("{before}{part}{after}").as_str().into()]);
                }
            }
            _ if TEXT_METHODS.contains(&name) => {
                self.flow.mark(owner, Kind::Str);
                return owner.clone();
            }
            "copy" | "model_copy" | "model_dump" | "dict" | "_replace" => return owner.clone(),
            _ => {}
        }
        Terms::new()
    }
}
