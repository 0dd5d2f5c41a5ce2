//! Calls, and which kind of callee each goes to. Helpers are read too.

use ruff_python_ast::{Expr, ExprCall};

use super::Reader;
use crate::language::infer::{Term, Terms, join, literals};
use crate::language::python::source::dotted;
use crate::model::shape::Shape;

impl<'p> Reader<'p, '_> {
    pub(super) fn call(&mut self, call: &'p ExprCall) -> Terms {
        let arguments = self.values(&call.arguments.args);
        let mut keywords = Vec::new();
        for keyword in &call.arguments.keywords {
            keywords.push((keyword.arg.as_deref().unwrap_or("**"), self.value(&keyword.value)));
        }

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

    pub(super) fn apply(&mut self, callee: &[Term], arguments: &[Terms], keywords: &[(&'p str, Terms)]) -> Terms {
        let is_ours = callee.iter().any(|term| matches!(term, Term::Function(_)));
        let mut result = Terms::new();
        for term in callee {
            let more = match term {
                Term::Function(function) => self.invoke(*function, arguments, keywords),
                Term::Named(name) if !is_ours => self.library(name, arguments, keywords),
                // `Model(**item)` wants the model's fields.
                Term::Class(Shape::Object(_, fields)) => {
                    for (_, unpacked) in keywords.iter().filter(|(name, _)| *name == "**") {
                        self.flow.test_class(unpacked, fields);
                    }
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
    pub(super) fn sort_by(&mut self, items: &Terms, keywords: &[(&'p str, Terms)]) {
        for (_, key) in keywords.iter().filter(|(name, _)| *name == "key") {
            self.apply(key, std::slice::from_ref(items), &[]);
            self.flow.lookup(items, &literals(key).cloned().map(Term::Literal).collect::<Terms>(), false);
        }
    }
}
