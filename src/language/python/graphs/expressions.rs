//! Expressions: literals, subscripts and comprehensions here, calls and operators by their own modules.

use ruff_python_ast::{
    Comprehension, Expr, ExprDict, ExprDictComp, ExprFString, ExprSlice, ExprSubscript, InterpolatedStringElement,
    UnaryOp,
};
use ruff_text_size::Ranged;

use super::interpreter::{Interpreter, Question};
use super::values::{Body, Dict, Known, List, Scope, shared};
use crate::language::python::source::constant;
use crate::model::value::Value;

impl<'p> Interpreter<'p> {
    pub fn value(&mut self, expr: &'p Expr) -> Known<'p> {
        self.steps += 1;
        self.position = Question { expression: std::ptr::from_ref(expr).addr(), number: 0, ..self.position };
        match expr {
            _ if self.is_exhausted() => Known::Opaque,
            Expr::Name(name) => self.name(&name.id, name.start()),
            Expr::Attribute(it) => {
                let owner = self.value(&it.value);
                self.attribute(&owner, &it.attr, Some(expr))
            }
            Expr::Subscript(it) => self.subscript(it, expr),
            Expr::Call(call) => self.call(call, expr),
            Expr::Yield(it) => {
                let value = self.value_or_none(it.value.as_deref());
                self.yielded.push(value);
                self.last_return = Some(self.module.at(expr));
                Known::Opaque
            }
            Expr::YieldFrom(it) => {
                let more = self.value(&it.value).elements();
                self.yielded.extend(more.items);
                Known::Opaque
            }
            Expr::Await(it) => self.value(&it.value),
            Expr::Named(it) => {
                let value = self.value(&it.value);
                self.assign(&it.target, value.clone());
                value
            }
            Expr::If(it) => {
                let test = self.value(&it.test);
                let is_true = self.truth(&test, &it.test);
                self.value(if is_true { &it.body } else { &it.orelse })
            }
            Expr::BoolOp(it) => self.short_circuit(it),
            Expr::UnaryOp(it) if it.op == UnaryOp::Not => {
                let operand = self.value(&it.operand);
                self.negation(operand)
            }
            Expr::Compare(it) => self.comparison(it),
            Expr::BinOp(it) => {
                let (left, right) = (self.value(&it.left), self.value(&it.right));
                Self::operation(&left, it.op, &right)
            }
            Expr::List(it) => self.display(&it.elts),
            Expr::Tuple(it) => self.display(&it.elts),
            Expr::Dict(it) => self.dict_display(it),
            Expr::ListComp(it) => self.comprehension(&it.generators, &[&it.elt]),
            Expr::Generator(it) => self.comprehension(&it.generators, &[&it.elt]),
            Expr::DictComp(it) => self.dict_comprehension(it, expr),
            Expr::Lambda(it) => self.function("<lambda>", it.parameters.as_deref(), None, Body::Lambda(&it.body)),
            Expr::FString(it) => self.formatted(it).map_or(Known::Opaque, |text| Known::string(&text)),
            _ => constant(expr).map_or(Known::Opaque, Known::Constant),
        }
    }

    /// What a `return` or a `yield` gives.
    pub fn value_or_none(&mut self, expr: Option<&'p Expr>) -> Known<'p> {
        match expr {
            Some(expr) => self.value(expr),
            None => Known::NONE,
        }
    }

    fn subscript(&mut self, subscript: &'p ExprSubscript, at: &'p Expr) -> Known<'p> {
        let (owner, key) = (self.value(&subscript.value), self.value(&subscript.slice));
        if let Expr::Slice(slice) = &*subscript.slice {
            return Self::sliced(&owner, slice);
        }
        if key.constant() == Some(&Value::Int(-1))
            && let Some(read) = self.reads.last_mut()
            && owner.carries().as_ref() == Some(&read.key)
        {
            read.is_of_last_item = true;
        }
        self.item(&owner, &key, at)
    }

    fn formatted(&mut self, text: &'p ExprFString) -> Option<String> {
        // Every part is evaluated, since any of them may read the state.
        let mut parts = Vec::new();
        for element in text.value.elements() {
            parts.push(self.formatted_part(element));
        }
        if text.value.is_implicit_concatenated() {
            return None;
        }
        parts.into_iter().collect()
    }

    fn formatted_part(&mut self, element: &'p InterpolatedStringElement) -> Option<String> {
        match element {
            InterpolatedStringElement::Literal(it) => Some(it.value.to_string()),
            InterpolatedStringElement::Interpolation(it) => match self.value(&it.expression).constant()? {
                _ if it.format_spec.is_some() => None,
                Value::Str(text) => Some(text.to_string()),
                other => Some(other.to_string()),
            },
        }
    }

    fn display(&mut self, parts: &'p [Expr]) -> Known<'p> {
        let mut list = List::default();
        for part in parts {
            match part {
                Expr::Starred(it) => list.extend(self.value(&it.value).elements()),
                _ => list.items.push(self.value(part)),
            }
        }
        Known::List(shared(list))
    }

    fn dict_display(&mut self, display: &'p ExprDict) -> Known<'p> {
        let mut dict = Dict::default();
        for entry in &display.items {
            if let Some(key_expr) = &entry.key {
                let (key, value) = (self.value(key_expr), self.value(&entry.value));
                dict.set(&key, value, self.module.at(key_expr));
            } else {
                dict.merge(&self.value(&entry.value));
            }
        }
        Known::Dict(shared(dict))
    }

    fn dict_comprehension(&mut self, comprehension: &'p ExprDictComp, at: &'p Expr) -> Known<'p> {
        let key = comprehension.key.as_deref().unwrap_or(&comprehension.value);
        let keys_and_values = self.comprehension(&comprehension.generators, &[key, &comprehension.value]).elements();
        let mut dict = Dict { is_open: keys_and_values.is_open, ..Dict::default() };
        if !dict.is_open {
            for pair in keys_and_values.items.chunks_exact(2) {
                dict.set(&pair[0], pair[1].clone(), self.module.at(at));
            }
        }
        Known::Dict(shared(dict))
    }

    fn comprehension(&mut self, generators: &'p [Comprehension], outputs: &[&'p Expr]) -> Known<'p> {
        let scope = shared(Scope { parent: Some(self.scope.clone()), ..Scope::default() });
        let mut list = List::default();
        self.inside(self.module, scope, |it| it.generate(generators, outputs, &mut list));
        Known::List(shared(list))
    }

    fn generate(&mut self, generators: &'p [Comprehension], outputs: &[&'p Expr], list: &mut List<'p>) {
        let Some((generator, rest)) = generators.split_first() else {
            for output in outputs {
                list.items.push(self.value(output));
            }
            return;
        };
        let elements = self.value(&generator.iter).elements();
        list.is_open |= elements.is_open;
        for item in elements.items {
            self.assign(&generator.target, item);
            let passes = self.passes_all(&generator.ifs);
            list.is_open |= passes.is_none();
            if passes == Some(true) {
                self.generate(rest, outputs, list);
            }
        }
    }

    /// Whether an item gets through a comprehension's `if`s. `None` means that building code leaves it open.
    fn passes_all(&mut self, tests: &'p [Expr]) -> Option<bool> {
        for test in tests {
            let value = self.value(test);
            if self.is_unknown_while_building(&value) {
                return None;
            }
            if !self.truth(&value, test) {
                return Some(false);
            }
        }
        Some(true)
    }

    fn sliced(owner: &Known<'p>, slice: &ExprSlice) -> Known<'p> {
        let List { items, is_open, carries, is_rearranged } = owner.elements();
        let (lower, upper) = (slice.lower.as_deref(), slice.upper.as_deref());
        let is_a_tail =
            upper.is_none() && lower.and_then(Expr::as_unary_op_expr).is_some_and(|it| it.op == UnaryOp::USub);
        if is_a_tail && matches!(owner, Known::Part(_)) {
            let is_open = lower.and_then(constant) != Some(Value::Int(-1));
            return Known::List(shared(List { items, is_open, carries, is_rearranged: true }));
        }
        let length = items.len();
        let Some((from, to)) = slice_position(lower, 0, length).zip(slice_position(upper, length, length)) else {
            return Known::list(items, true);
        };
        if !is_open {
            return Known::list(items.get(from..to).unwrap_or_default().into(), false);
        }
        // `items[:1]` must not pass for a fan-out.
        let takes_one =
            upper.and_then(constant) == Some(Value::Int(1)) || lower.and_then(constant) == Some(Value::Int(-1));
        if takes_one {
            Known::list(items, false)
        } else {
            Known::List(shared(List { items, is_open, carries, is_rearranged }))
        }
    }
}

/// Where a slice's bound falls in a list of `length`, if the bound is a literal or is left out.
fn slice_position(bound: Option<&Expr>, default: usize, length: usize) -> Option<usize> {
    let Some(bound) = bound else { return Some(default) };
    let Value::Int(index) = constant(bound)? else { return None };
    let length = length as i128;
    let from_start = if index < 0 { index + length } else { index };
    Some(from_start.clamp(0, length) as usize)
}
