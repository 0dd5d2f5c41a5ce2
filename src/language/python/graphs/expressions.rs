//! Literals, operators and comprehensions.

use ruff_python_ast::{
    CmpOp, Comprehension, Expr, ExprCompare, ExprFString, InterpolatedStringElement, Operator, UnaryOp,
};
use ruff_text_size::Ranged;

use super::interpreter::Interpreter;
use super::values::{Body, Condition, Dict, Known, List, Part, Scope, shared};
use crate::language::python::source::constant;
use crate::model::value::Value;

impl<'p> Interpreter<'p> {
    pub fn value(&mut self, expr: &'p Expr) -> Known<'p> {
        self.steps += 1;
        match expr {
            _ if self.is_exhausted() => Known::Opaque,
            Expr::Name(name) => self.name(&name.id, name.start()),
            Expr::Attribute(it) => {
                let owner = self.value(&it.value);
                self.attribute(&owner, &it.attr, Some(expr))
            }
            Expr::Subscript(it) => {
                let (owner, key) = (self.value(&it.value), self.value(&it.slice));
                match (&*it.slice, self.reads.last_mut()) {
                    (Expr::Slice(slice), _) => {
                        return Self::sliced(
                            &owner,
                            slice.lower.as_deref().map(constant),
                            slice.upper.as_deref().map(constant),
                        );
                    }
                    (_, Some(read))
                        if key.constant() == Some(&Value::Int(-1)) && owner.carries().as_ref() == Some(&read.key) =>
                    {
                        read.is_of_last_item = true
                    }
                    _ => {}
                }
                self.item(&owner, &key, expr)
            }
            Expr::Call(call) => self.call(call, expr),
            Expr::Yield(it) => {
                let value = it.value.as_ref().map_or(Known::NONE, |value| self.value(value));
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
            Expr::BoolOp(it) => {
                let mut value = Known::Opaque;
                for (position, operand) in it.values.iter().enumerate() {
                    value = self.value(operand);
                    let is_last = position + 1 == it.values.len();
                    if !is_last && self.is_building() && self.settled(&value).is_none() {
                        return Known::Opaque;
                    }
                    if !is_last && self.truth(&value, operand) == it.op.is_or() {
                        return if matches!(value, Known::Opaque) && !it.op.is_or() {
                            Known::Constant(false.into())
                        } else {
                            value
                        };
                    }
                }
                value
            }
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
            Expr::Dict(it) => {
                let mut dict = Dict::default();
                for entry in &it.items {
                    match (entry.key.as_ref().map(|key| (self.value(key), key)), self.value(&entry.value)) {
                        (Some((key, at)), value) => dict.set(&key, value, self.module.at(at)),
                        (None, other) => dict.merge(&other),
                    }
                }
                Known::Dict(shared(dict))
            }
            Expr::ListComp(it) => self.comprehension(&it.generators, &[&it.elt]),
            Expr::Generator(it) => self.comprehension(&it.generators, &[&it.elt]),
            Expr::DictComp(it) => {
                let parts =
                    self.comprehension(&it.generators, &[it.key.as_deref().unwrap_or(&it.value), &it.value]).elements();
                let mut dict = Dict { is_open: parts.is_open, ..Dict::default() };
                parts
                    .items
                    .chunks_exact(2)
                    .filter(|_| !parts.is_open)
                    .for_each(|pair| dict.set(&pair[0], pair[1].clone(), self.module.at(expr)));
                Known::Dict(shared(dict))
            }
            Expr::Lambda(it) => self.function("<lambda>", it.parameters.as_deref(), None, Body::Lambda(&it.body)),
            Expr::FString(it) => self.formatted(it).map_or(Known::Opaque, |text| Known::string(&text)),
            _ => constant(expr).map_or(Known::Opaque, Known::Constant),
        }
    }

    fn formatted(&mut self, text: &'p ExprFString) -> Option<String> {
        let part = |element: &'p InterpolatedStringElement| match element {
            InterpolatedStringElement::Literal(it) => Some(it.value.to_string()),
            InterpolatedStringElement::Interpolation(it) => {
                match self.value(&it.expression).constant().filter(|_| it.format_spec.is_none())? {
                    Value::Str(text) => Some(text.to_string()),
                    other => Some(other.to_string()),
                }
            }
        };
        // Every part is evaluated, since any of them may read the state.
        let parts: Vec<Option<String>> = text.value.elements().map(part).collect();
        parts.into_iter().collect::<Option<String>>().filter(|_| !text.value.is_implicit_concatenated())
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

    fn comprehension(&mut self, generators: &'p [Comprehension], outputs: &[&'p Expr]) -> Known<'p> {
        let scope = shared(Scope { parent: Some(self.scope.clone()), ..Scope::default() });
        let mut list = List::default();
        self.inside(self.module, scope, |it| it.generate(generators, outputs, &mut list));
        Known::List(shared(list))
    }

    fn generate(&mut self, generators: &'p [Comprehension], outputs: &[&'p Expr], list: &mut List<'p>) {
        let Some((generator, rest)) = generators.split_first() else {
            return list.items.extend(outputs.iter().map(|output| self.value(output)));
        };
        let elements = self.value(&generator.iter).elements();
        list.is_open |= elements.is_open;
        for item in elements.items {
            self.assign(&generator.target, item);
            let passes = generator.ifs.iter().all(|test| {
                let value = self.value(test);
                let is_unknowable = self.is_building() && self.settled(&value).is_none();
                list.is_open |= is_unknowable;
                !is_unknowable && self.truth(&value, test)
            });
            if passes {
                self.generate(rest, outputs, list);
            }
        }
    }

    fn sliced(owner: &Known<'p>, lower: Option<Option<Value>>, upper: Option<Option<Value>>) -> Known<'p> {
        let List { items, is_open, carries } = owner.elements();
        let position = |bound: &Option<Option<Value>>, default| match bound {
            None => Some(default),
            Some(Some(Value::Int(index))) => {
                Some(if *index < 0 { index + items.len() as i128 } else { *index }.clamp(0, items.len() as i128)
                    as usize)
            }
            _ => None,
        };
        match position(&lower, 0).zip(position(&upper, items.len())) {
            Some((from, to)) if !is_open => Known::list(items.get(from..to).unwrap_or_default().into(), false),
            // `items[:1]` must not pass for a fan-out.
            Some(_) if upper == Some(Some(Value::Int(1))) || lower == Some(Some(Value::Int(-1))) => {
                Known::list(items, false)
            }
            bounds => Known::List(shared(List { items, is_open: true, carries: carries.filter(|_| bounds.is_some()) })),
        }
    }

    pub fn equality(left: &Known<'p>, right: &Known<'p>) -> Known<'p> {
        match (left, right) {
            (Known::Constant(left), Known::Constant(right)) => Known::Constant((left == right).into()),
            (Known::Part(Part { key, is_whole: true, .. }), Known::Constant(value)) => {
                Known::Test(Condition { key: key.clone(), value: Some(value.clone()), holds: true })
            }
            (Known::List(_) | Known::Dict(_) | Known::Function(_) | Known::Builder(_), Known::Constant(_)) => {
                Known::Constant(false.into())
            }
            _ => Known::Opaque,
        }
    }

    fn negation(&self, value: Known<'p>) -> Known<'p> {
        match value {
            Known::Test(condition) => Known::Test(Condition { holds: !condition.holds, ..condition }),
            Known::Part(Part { key, is_whole: true, .. }) => Known::Test(Condition { key, value: None, holds: false }),
            other => self.settled(&other).map_or(Known::Opaque, |is_true| Known::Constant((!is_true).into())),
        }
    }

    /// `len(x) > 0` and its like, as a test of whether a channel is empty.
    fn emptiness(&mut self, comparison: &'p ExprCompare) -> Option<Known<'p>> {
        let call = comparison.left.as_call_expr().filter(|it| self.module.at(&*it.func).text() == "len")?;
        let is_full = match (&*comparison.ops, constant(&comparison.comparators[0])?) {
            ([CmpOp::Gt | CmpOp::NotEq], Value::Int(0)) | ([CmpOp::GtE], Value::Int(1)) => true,
            ([CmpOp::Eq], Value::Int(0)) | ([CmpOp::Lt], Value::Int(1)) => false,
            _ => return None,
        };
        let collection = self.value(call.arguments.args.first()?);
        let is_empty = self.negation(collection);
        Some(if is_full { self.negation(is_empty) } else { is_empty })
    }

    fn comparison(&mut self, comparison: &'p ExprCompare) -> Known<'p> {
        if let Some(test) = self.emptiness(comparison) {
            return test;
        }
        let left = self.value(&comparison.left);
        let rights: Vec<Known<'p>> = comparison.comparators.iter().map(|it| self.value(it)).collect();
        let ([op], [right]) = (&*comparison.ops, rights.as_slice()) else { return Known::Opaque };
        let result = match (op, left.constant(), right) {
            (CmpOp::Eq | CmpOp::NotEq | CmpOp::Is | CmpOp::IsNot, ..) => Self::equality(&left, right),
            (CmpOp::In | CmpOp::NotIn, Some(Value::Str(key)), Known::Dict(dict)) if dict.borrow().is_state => {
                self.read(key, &comparison.left);
                Known::Test(Condition {
                    key: key.to_string(),
                    value: Some(Value::Constant("is set".into())),
                    holds: true,
                })
            }
            (CmpOp::In | CmpOp::NotIn, Some(wanted), _) => {
                let List { items, is_open, .. } = right.elements();
                let members: Option<Vec<&Value>> = items.iter().map(Known::constant).collect();
                members
                    .filter(|_| !is_open)
                    .map_or(Known::Opaque, |members| Known::Constant(members.contains(&wanted).into()))
            }
            (_, Some(Value::Int(a)), Known::Constant(Value::Int(b))) => Known::Constant(
                match op {
                    CmpOp::Lt => a < b,
                    CmpOp::LtE => a <= b,
                    CmpOp::Gt => a > b,
                    _ => a >= b,
                }
                .into(),
            ),
            _ => Known::Opaque,
        };
        if matches!(op, CmpOp::NotEq | CmpOp::IsNot | CmpOp::NotIn) { self.negation(result) } else { result }
    }

    pub fn operation(left: &Known<'p>, op: Operator, right: &Known<'p>) -> Known<'p> {
        match (left, op, right) {
            (Known::Constant(Value::Str(a)), Operator::Add, Known::Constant(Value::Str(b))) => {
                Known::string(&format!("{a}{b}"))
            }
            (Known::Constant(Value::Int(a)), Operator::Add, Known::Constant(Value::Int(b))) => {
                Known::Constant(Value::Int(a.saturating_add(*b)))
            }
            (Known::Constant(Value::Int(a)), Operator::Sub, Known::Constant(Value::Int(b))) => {
                Known::Constant(Value::Int(a.saturating_sub(*b)))
            }
            (Known::Dict(_), Operator::BitOr, _) | (_, Operator::BitOr, Known::Dict(_)) => {
                let mut merged = Dict::default();
                [left, right].into_iter().for_each(|part| merged.merge(part));
                Known::Dict(shared(merged))
            }
            (_, Operator::Add, _)
                if [left, right].iter().any(|it| matches!(it, Known::List(_)) || it.carries().is_some()) =>
            {
                let mut joined = left.elements();
                joined.extend(right.elements());
                Known::List(shared(joined))
            }
            _ => Known::Opaque,
        }
    }
}
