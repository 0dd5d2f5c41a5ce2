//! The methods of lists, sets, dicts and strings.

use super::Reader;
use crate::language::infer::{Kind, Term, Terms, View, argument, literals};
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
    pub(super) fn method(
        &mut self,
        owner: &Terms,
        name: &str,
        arguments: &[Terms],
        keywords: &[(&'p str, Terms)],
    ) -> Terms {
        let first = argument(arguments, 0);
        let has_default = arguments.len() > 1;
        let names_a_key = literals(&first).any(|it| it.as_str().is_some());
        match name {
            "pop" if !has_default && !names_a_key => return self.flow.values(owner),
            "get" | "pop" | "setdefault" => return self.entry(owner, name, arguments),
            "items" => return self.view(owner, View::Entries),
            "keys" => return self.view(owner, View::Keys),
            "values" => return self.view(owner, View::Values),
            "append" | "insert" | "appendleft" => self.add_item(owner, Kind::List, arguments),
            "add" => self.add_item(owner, Kind::Set, arguments),
            "extend" => return self.add_all(owner, Kind::List, &first),
            "union" | "difference" | "intersection" => return self.add_all(owner, Kind::Set, &first),
            "update" => return self.update(owner, &first),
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
            "startswith" | "removeprefix" => self.search_text(owner, &first, "", "a"),
            "endswith" => self.search_text(owner, &first, "a", ""),
            "split" | "rsplit" | "partition" => self.search_text(owner, &first, "a", "b"),
            _ if TEXT_METHODS.contains(&name) => {
                self.flow.mark(owner, Kind::Str);
                return owner.clone();
            }
            "copy" | "model_copy" | "model_dump" | "dict" | "_replace" => return owner.clone(),
            _ => {}
        }
        Terms::new()
    }

    /// A dict's `get`, `pop` or `setdefault`.
    fn entry(&mut self, owner: &[Term], method: &str, arguments: &[Terms]) -> Terms {
        let (key, default) = (argument(arguments, 0), argument(arguments, 1));
        let is_optional = method != "pop" || arguments.len() > 1;
        self.flow.mark(owner, Kind::Map);
        let mut found = self.flow.lookup(owner, &key, is_optional);
        self.flow.mark_like(&found, &default);
        if method == "setdefault" {
            self.flow.store(owner, &[], &default);
        }
        found.extend(default.into_iter().filter(|it| !matches!(it, Term::Literal(_))));
        found
    }

    /// A dict's `items`, `keys` or `values`.
    fn view(&mut self, owner: &[Term], view: View) -> Terms {
        self.flow.mark(owner, Kind::Map);
        self.flow.view(owner, view)
    }

    fn add_item(&mut self, owner: &[Term], kind: Kind, arguments: &[Terms]) {
        let item = arguments.last().cloned().unwrap_or_default();
        self.flow.mark(owner, kind);
        self.flow.mark(&item, Kind::Placed);
        self.flow.store(owner, &item, &[]);
    }

    fn add_all(&mut self, owner: &Terms, kind: Kind, other: &[Term]) -> Terms {
        self.flow.mark(owner, kind);
        self.flow.mark(other, Kind::Joined);
        let items = self.flow.items(other);
        self.flow.store(owner, &items, &[]);
        owner.clone()
    }

    fn update(&mut self, owner: &Terms, other: &[Term]) -> Terms {
        self.flow.mark_like(other, owner);
        self.flow.mark(other, Kind::Joined);
        let items = self.flow.items(other);
        let values = self.flow.values(other);
        // Asking for the owner's values records that its keys are computed.
        self.flow.values(owner);
        self.flow.store(owner, &items, &values);
        owner.clone()
    }

    /// Offers each text that is `sought` in `owner`, alone and between `before` and `after`.
    fn search_text(&mut self, owner: &[Term], sought: &Terms, before: &str, after: &str) {
        self.flow.mark(owner, Kind::Str);
        let parts = [sought.clone(), self.flow.items(sought)].concat();
        for part in literals(&parts).filter_map(Value::as_str) {
            self.flow.suggest(owner, [part.into(), format!("{before}{part}{after}").as_str().into()]);
        }
    }
}
