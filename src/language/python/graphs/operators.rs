//! Logic, comparisons and arithmetic.

use ruff_python_ast::{CmpOp, Expr, ExprBoolOp, ExprCompare, Operator};

use super::interpreter::Interpreter;
use super::values::{Dict, Known, List, Part, shared};
use crate::graph::condition::{Condition, Test};
use crate::language::python::source::constant;
use crate::model::value::Value;

impl<'p> Interpreter<'p> {
    /// `and` or `or`.
    pub fn short_circuit(&mut self, operation: &'p ExprBoolOp) -> Known<'p> {
        let Some((last, leading)) = operation.values.split_last() else { return Known::Opaque };
        let is_or = operation.op.is_or();
        for operand in leading {
            let value = self.value(operand);
            if self.is_unknown_while_building(&value) {
                return Known::Opaque;
            }
            // An empty default stands for an empty channel.
            if is_or && leading.len() == 1 && value.stems_from().is_some() && is_empty_literal(last) {
                return value;
            }
            let is_true = self.truth(&value, operand);
            if is_true == is_or {
                // What was taken to be false must stay false for the test around it.
                return if !is_true && matches!(value, Known::Opaque | Known::Measure(_)) {
                    Known::Constant(false.into())
                } else {
                    value
                };
            }
        }
        self.value(last)
    }

    pub fn equality(left: &Known<'p>, right: &Known<'p>) -> Known<'p> {
        match (left, right) {
            (Known::Constant(left), Known::Constant(right)) => Known::Constant((left == right).into()),
            (Known::Part(Part { key, is_whole: true, .. }), Known::Constant(value)) => {
                Known::Test(Condition::that(key, Test::Equals(value.clone())))
            }
            // A slice or a sum of texts passes for a list.
            (Known::List(_), Known::Constant(Value::Str(_) | Value::Int(_) | Value::Float(_))) => Known::Opaque,
            (Known::List(_) | Known::Dict(_) | Known::Function(_) | Known::Builder(_), Known::Constant(_)) => {
                Known::Constant(false.into())
            }
            _ => Known::Opaque,
        }
    }

    pub fn negation(&self, value: Known<'p>) -> Known<'p> {
        match value {
            Known::Test(condition) => Known::Test(condition.denied()),
            Known::Part(Part { key, is_whole: true, .. }) => Known::Test(Condition::that(&key, Test::Truthy).denied()),
            Known::Part(Part { key, .. }) | Known::Measure(key) => Known::Measure(key),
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

    pub fn comparison(&mut self, comparison: &'p ExprCompare) -> Known<'p> {
        if let Some(test) = self.emptiness(comparison) {
            return test;
        }
        let left = self.value(&comparison.left);
        let rights: Vec<Known<'p>> = comparison.comparators.iter().map(|it| self.value(it)).collect();
        let ([op], [right]) = (&*comparison.ops, rights.as_slice()) else { return Known::Opaque };
        let result = match (op, left.constant(), right) {
            (CmpOp::Eq | CmpOp::NotEq | CmpOp::Is | CmpOp::IsNot, ..) => Self::equality(&left, right),
            (CmpOp::In | CmpOp::NotIn, Some(wanted), _) => self.membership(wanted, right, &comparison.left),
            (_, Some(Value::Int(a)), Known::Constant(Value::Int(b))) => Known::Constant(is_ordered(*a, *op, *b).into()),
            (CmpOp::In | CmpOp::NotIn, ..) => Known::Opaque,
            _ => self.threshold(comparison, [&left, right]).map_or(Known::Opaque, Known::Test),
        };
        let result = match (result, left.stems_from()) {
            (Known::Opaque, Some(key)) if is_spelt_out(right) => Known::Measure(key),
            (result, _) => result,
        };
        if matches!(op, CmpOp::NotEq | CmpOp::IsNot | CmpOp::NotIn) { self.negation(result) } else { result }
    }

    /// `<` or its like between a channel and a bound.
    fn threshold(&self, comparison: &'p ExprCompare, sides: [&Known<'p>; 2]) -> Option<Condition> {
        let [left, right] = sides.map(|it| it.stems_from().or(it.carries()));
        let is_less = matches!(comparison.ops[0], CmpOp::Lt | CmpOp::LtE);
        let (key, bound, bound_code, holds) = match left {
            Some(key) => (key, right, &comparison.comparators[0], is_less),
            None => (right?, None, &*comparison.left, !is_less),
        };
        // A call, as of a clock, may give another bound each time.
        let is_steady = bound.is_some() || !bound_code.is_call_expr();
        let code = self.module.at(comparison).text().into();
        is_steady.then_some(Condition { key, test: Test::Below { code, bound }, holds })
    }

    /// `wanted in collection`, where `at` spells `wanted`.
    fn membership(&mut self, wanted: &Value, collection: &Known<'p>, at: &'p Expr) -> Known<'p> {
        if let (Value::Str(key), Known::Dict(dict)) = (wanted, collection)
            && dict.borrow().is_state
        {
            if dict.borrow().get(key).is_some() {
                return Known::Constant(true.into());
            }
            self.read(key, &dict.borrow(), at);
            return Known::Test(Condition::that(key, Test::IsSet));
        }
        let List { items, is_open, .. } = collection.elements();
        let members: Option<Vec<&Value>> = items.iter().map(Known::constant).collect();
        match members {
            Some(members) if !is_open => Known::Constant(members.contains(&wanted).into()),
            _ => Known::Opaque,
        }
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
                merged.merge(left);
                merged.merge(right);
                Known::Dict(shared(merged))
            }
            (_, Operator::Add, _) if may_be_a_list(left) || may_be_a_list(right) => {
                let mut joined = left.elements();
                joined.extend(right.elements());
                Known::List(shared(joined))
            }
            _ => Known::Opaque,
        }
    }
}

fn is_empty_literal(expr: &Expr) -> bool {
    match expr {
        Expr::List(it) => it.elts.is_empty(),
        Expr::Dict(it) => it.items.is_empty(),
        _ => constant(expr).is_some_and(|it| it.is_blank()),
    }
}

fn is_spelt_out(value: &Known<'_>) -> bool {
    let List { items, is_open, .. } = value.elements();
    value.constant().is_some() || (!is_open && items.iter().all(|it| it.constant().is_some()))
}

fn is_ordered(left: i128, op: CmpOp, right: i128) -> bool {
    match op {
        CmpOp::Lt => left < right,
        CmpOp::LtE => left <= right,
        CmpOp::Gt => left > right,
        _ => left >= right,
    }
}

fn may_be_a_list(value: &Known<'_>) -> bool {
    matches!(value, Known::List(_)) || value.carries().is_some()
}
