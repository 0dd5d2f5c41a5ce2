//! Declarations whose reducer LangGraph.js drops.

use super::declared::Declared;
use super::runtime::JavaScript;
use super::syntax::{File, Space, Syntax};
use crate::reducer::declaration::Misfit;

/// These hand back the very schema that they were called on.
const HARMLESS_METHODS: [&str; 4] = ["register", "langgraph", "brand", "metadata"];

impl<'p> JavaScript<'p> {
    /// Why LangGraph will not see the reducer. `states` are what the graphs of its file are given.
    pub(super) fn misfit(&self, declared: &Declared<'p>, states: &[Syntax<'p>]) -> Option<Misfit> {
        let at = declared.at?;
        if let Some(method) = Self::wrapper(at, states) {
            let (name, place) = (method.text(), self.place(method));
            return Some(Misfit::Hidden(format!(
                "is lost, because `.{name}()` at {place} makes a new schema without it"
            )));
        }
        let key = declared.reducer.parent()?.field("key")?.name();
        let is_misplaced = at.callee() == Some("Annotation") && !["reducer", "value"].contains(&key);
        is_misplaced.then(|| Misfit::Hidden(format!("is under `{key}` and not `reducer`, so LangGraph ignores it")))
    }

    /// A function of two parameters among `options`, under whatever key.
    pub(super) fn stray_reducer(&'p self, options: Syntax<'p>) -> Option<Syntax<'p>> {
        let parts = options.parts();
        if parts.iter().any(|it| it.kind() == "spread_element") {
            return None;
        }
        let mut values = parts.into_iter().filter_map(|it| it.field("value"));
        values.find(|&it| self.project.definition(it, Space::Value).parameters().len() == 2)
    }

    /// LangGraph finds a zod field's reducer by the schema's identity, and most methods make a new schema.
    fn wrapper(call: Syntax<'p>, states: &[Syntax<'p>]) -> Option<Syntax<'p>> {
        if !["withLangGraph", "register", "reducer"].contains(&call.callee()?) {
            return None;
        }
        let method_on = |it: Syntax<'p>| it.parent().filter(|it| it.kind() == "member_expression")?.field("property");
        let on_field = method_on(call).filter(|it| !HARMLESS_METHODS.contains(&it.text()));
        let rewraps = |it: &Syntax<'p>| {
            ["partial", "required"].contains(&it.text())
                && it.ancestors().nth(1).is_some_and(|call| call.arguments().is_empty())
        };
        let object = call.ancestors().nth(3).filter(|it| it.callee() == Some("object"));
        let on_object = object.and_then(method_on).filter(rewraps);
        let name = object.and_then(Syntax::parent).and_then(|it| it.field("name")).map(Syntax::text);
        // A wrapped copy only matters where it is the one that a graph is given.
        let of_state = |state: &Syntax<'p>| {
            let method =
                state.field("function").filter(|it| name.is_some() && it.field("object").map(Syntax::text) == name);
            method?.field("property").filter(rewraps)
        };
        on_field.or(on_object).or_else(|| states.iter().find_map(of_state))
    }

    /// What each `StateGraph` of `file` is given as its state.
    pub(super) fn states_of_graphs(&'p self, file: &'p File) -> Vec<Syntax<'p>> {
        let mut states = Vec::new();
        file.root().walk(&mut |it| {
            if it.callee() == Some("StateGraph") {
                states.extend(it.arguments().first().map(|&state| self.project.definition(state, Space::Value)));
            }
            true
        });
        states
    }
}
