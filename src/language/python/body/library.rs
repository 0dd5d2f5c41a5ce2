//! The built-in and library functions that reducers lean on.

use ruff_python_ast::Operator;

use super::Reader;
use crate::language::infer::messages::{any_message, removal};
use crate::language::infer::{Kind, Made, Term, Terms, argument, literals};
use crate::language::python::known_types::TIMESTAMPS;
use crate::model::messages::REMOVE_ALL_MESSAGES;
use crate::model::shape::Shape;
use crate::model::value::Value;

impl<'p> Reader<'p, '_> {
    pub(super) fn library(&mut self, qualified: &str, arguments: &[Terms], keywords: &[(&'p str, Terms)]) -> Terms {
        let (first, second) = (argument(arguments, 0), argument(arguments, 1));
        if qualified.starts_with("re.") {
            for pattern in literals(&first).filter_map(Value::as_str) {
                self.flow.pattern(pattern);
            }
            return Terms::new();
        }
        let all = arguments.concat();
        let name = qualified.rsplit('.').next().unwrap_or_default();
        match name {
            "fromisoformat" | "isoparse" => self.suggest_texts(&first, &TIMESTAMPS),
            "loads" => self.suggest_texts(&first, &[r#"{"a": 1}"#, r#"["a"]"#]),
            "int" | "float" => self.suggest_texts(&first, &["1", "2"]),
            "isinstance" => self.test_instance(&first, &second),
            "abs" | "range" => self.flow.mark(&all, Kind::Int),
            "type" | "itemgetter" | "copy" | "deepcopy" | "dict" | "OrderedDict" | "str" | "round" => return all,
            "cast" => {
                self.flow.narrow(&second);
                return second;
            }
            "hasattr" | "getattr" => {
                let has_default = arguments.len() > 2;
                return self.attributes_named(&first, &second, name == "hasattr" || has_default);
            }
            "max" | "min" if arguments.len() > 1 => {
                self.sort_by(&all, keywords);
                if keywords.is_empty() {
                    self.flow.mark(&all, Kind::Int);
                }
                return all;
            }
            "add" | "iadd" | "or_" | "ior" | "concat" => return self.combine(first, Operator::Add, second),
            "_add_messages" | "add_messages" => return self.add_messages(&all),
            "convert_to_messages" => {
                let messages = self.messages_in(&all);
                return self.flow.list_of(messages);
            }
            "message_chunk_to_message" => return first,
            _ => return self.iteration(name, arguments, keywords),
        }
        Terms::new()
    }

    /// The functions that go through a collection.
    fn iteration(&mut self, name: &str, arguments: &[Terms], keywords: &[(&'p str, Terms)]) -> Terms {
        let (first, second) = (argument(arguments, 0), argument(arguments, 1));
        match name {
            "len" => {
                self.flow.mark(&first, Kind::Iterable);
                vec![Term::Of(Kind::Int)]
            }
            "max" | "min" | "sum" | "next" => {
                let items = self.flow.items(&first);
                self.sort_by(&items, keywords);
                if name == "sum" && arguments.len() == 1 {
                    self.flow.mark(&items, Kind::Int);
                }
                items
            }
            "set" => self.gather(Kind::Set, &first, keywords),
            "chain" => self.gather(Kind::List, &arguments.concat(), keywords),
            "list" | "tuple" | "frozenset" | "sorted" | "reversed" | "iter" | "deque" | "fromkeys" | "any" | "all" => {
                self.gather(Kind::List, &first, keywords)
            }
            "from_iterable" => {
                let lists = self.flow.items(&first);
                let items = self.flow.items(&lists);
                self.flow.list_of(items)
            }
            "enumerate" => {
                let items = self.flow.items(&first);
                self.flow.rows(vec![vec![Term::Of(Kind::Int)], items])
            }
            "zip" => {
                let columns = arguments.iter().map(|column| self.flow.items(column)).collect();
                self.flow.rows(columns)
            }
            "map" | "filter" => {
                let items = self.flow.items(&second);
                let mapped = self.apply(&first, std::slice::from_ref(&items), &[]);
                self.flow.list_of(if name == "map" { mapped } else { items })
            }
            "reduce" => {
                let items = self.flow.items(&second);
                self.apply(&first, &[argument(arguments, 2), items], &[])
            }
            _ => Terms::new(),
        }
    }

    /// A new collection with the items of `source`.
    fn gather(&mut self, kind: Kind, source: &[Term], keywords: &[(&'p str, Terms)]) -> Terms {
        let items = self.flow.items(source);
        self.sort_by(&items, keywords);
        self.flow.make(Made { kind: Some(kind), items, ..Made::default() })
    }

    fn suggest_texts(&mut self, terms: &[Term], texts: &[&str]) {
        self.flow.suggest(terms, texts.iter().map(|&text| text.into()));
    }

    fn attributes_named(&mut self, owner: &[Term], names: &[Term], optional: bool) -> Terms {
        let mut found = Terms::new();
        for name in literals(names).filter_map(Value::as_str) {
            found.extend(self.flow.member(owner, name, optional, true));
        }
        found
    }

    fn messages_in(&mut self, lists: &[Term]) -> Terms {
        self.flow.mark(lists, Kind::Joined);
        let messages = self.flow.items(lists);
        self.flow.test_class(&messages, &Shape::union([any_message(), Shape::Str]));
        messages
    }

    fn add_messages(&mut self, lists: &[Term]) -> Terms {
        let messages = self.messages_in(lists);
        self.flow.test_class(&messages, &removal());
        let ids = self.flow.member(&messages, "id", true, true);
        self.flow.suggest(&ids, [REMOVE_ALL_MESSAGES.into()]);
        self.flow.list_of(messages)
    }
}
