//! What the source says about one reducer and its field.

use super::syntax::Syntax;

/// Each pair is for the state and the update.
#[derive(Clone, Copy)]
pub(super) struct Declared<'p> {
    pub reducer: Syntax<'p>,
    /// The call that declares the field.
    pub at: Option<Syntax<'p>>,
    pub types: [Option<Syntax<'p>>; 2],
    pub schemas: [Option<Syntax<'p>>; 2],
    /// A function that makes the start value.
    pub start: Option<Syntax<'p>>,
    pub batch: Option<bool>,
}

impl<'p> Declared<'p> {
    pub fn alone(reducer: Syntax<'p>) -> Self {
        Self { reducer, at: None, types: [None; 2], schemas: [None; 2], start: None, batch: None }
    }

    pub fn name(&self) -> &'p str {
        self.reducer.text().lines().next().unwrap_or_default()
    }

    /// The name of the state's variable, and the field's key.
    pub fn field(&self) -> Option<(&'p str, &'p str)> {
        let mut names = self
            .at?
            .ancestors()
            .filter(|it| ["pair", "variable_declarator"].contains(&it.kind()))
            .filter_map(|it| it.field("key").or(it.field("name")));
        let key = names.next().map_or("field", Syntax::name);
        Some((names.last().map_or("state", Syntax::name), key))
    }
}
