//! Expressions other than calls.

use ruff_python_ast::visitor;
use ruff_python_ast::{
    CmpOp, Comprehension, Expr, ExprBoolOp, ExprCompare, ExprDict, ExprSubscript, Operator, UnaryOp,
};

use super::{Code, MAX_STEPS, Reader};
use crate::language::infer::{Kind, Made, Term, Terms, join, literals};
use crate::language::python::source::{constant, dotted};
use crate::model::value::Value;

impl<'p> Reader<'p, '_> {
    pub(super) fn value(&mut self, expr: &'p Expr) -> Terms {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Terms::new();
        }
        if let Some(path) = dotted(expr).filter(|path| self.variable(path[0]).is_none()) {
            return self.outside(path);
        }
        match expr {
            Expr::Name(name) => self.variable(&name.id).cloned().unwrap_or_default(),
            Expr::Attribute(it) => {
                let owner = self.value(&it.value);
                if it.attr.starts_with("__") { owner } else { self.flow.member(&owner, &it.attr, false, true) }
            }
            Expr::Subscript(it) => self.subscript(it),
            Expr::Call(it) => self.call(it),
            Expr::Compare(it) => self.comparison(it),
            Expr::BinOp(it) => self.operation(&it.left, it.op, &it.right),
            Expr::BoolOp(it) => self.either(it),
            Expr::If(it) => {
                self.value(&it.test);
                [self.value(&it.body), self.value(&it.orelse)].concat()
            }
            Expr::Named(it) => {
                let terms = self.value(&it.value);
                self.assign(&it.target, terms.clone());
                terms
            }
            Expr::List(it) => self.display(expr, &it.elts, Kind::List),
            Expr::Set(it) => self.display(expr, &it.elts, Kind::Set),
            Expr::Tuple(it) => self.display(expr, &it.elts, Kind::Tuple),
            Expr::Dict(it) => self.dictionary(it),
            Expr::ListComp(it) => self.comprehension(&it.generators, Kind::List, Some(&it.elt), None),
            Expr::Generator(it) => self.comprehension(&it.generators, Kind::List, Some(&it.elt), None),
            Expr::SetComp(it) => self.comprehension(&it.generators, Kind::Set, Some(&it.elt), None),
            Expr::DictComp(it) => self.comprehension(&it.generators, Kind::Map, it.key.as_deref(), Some(&it.value)),
            Expr::Lambda(it) => self.nested(it.parameters.as_deref(), Code::Lambda(&it.body)),
            Expr::Starred(it) => {
                let collection = self.value(&it.value);
                self.flow.items(&collection)
            }
            Expr::UnaryOp(it) if it.op == UnaryOp::USub && constant(expr).is_none() => {
                let operand = self.value(&it.operand);
                self.flow.mark(&operand, Kind::Int);
                operand
            }
            Expr::Yield(it) => {
                let item = self.optional_value(it.value.as_deref());
                let generator = self.flow.list_of(item);
                join(&mut self.frame().returned, generator);
                Terms::new()
            }
            _ => self.literal(expr),
        }
    }

    pub(super) fn optional_value(&mut self, expr: Option<&'p Expr>) -> Terms {
        match expr {
            Some(expr) => self.value(expr),
            None => Terms::new(),
        }
    }

    pub(super) fn values(&mut self, exprs: &'p [Expr]) -> Vec<Terms> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// A literal. Any other expression is only read for its parts.
    fn literal(&mut self, expr: &'p Expr) -> Terms {
        visitor::walk_expr(self, expr);
        match constant(expr) {
            Some(value) => self.flow.literal(value),
            None if expr.is_f_string_expr() => vec![Term::Of(Kind::Str)],
            None => Terms::new(),
        }
    }

    fn either(&mut self, operation: &'p ExprBoolOp) -> Terms {
        let options = self.values(&operation.values);
        // In `x or []`, the fallback shows what `x` is.
        if let [first, fallback] = options.as_slice()
            && operation.op.is_or()
            && !operation.values[1].is_compare_expr()
        {
            self.flow.mark_like(first, fallback);
        }
        options.concat()
    }

    fn subscript(&mut self, subscript: &'p ExprSubscript) -> Terms {
        let (owner, key) = (self.value(&subscript.value), self.value(&subscript.slice));
        if subscript.slice.is_slice_expr() {
            self.flow.mark(&owner, Kind::Iterable);
            return owner;
        }
        if let [Term::Literal(Value::Int(index))] = key.as_slice() {
            self.flow.mark(&owner, Kind::Iterable);
            if let Some(part) = self.flow.part_of_tuple(&owner, *index) {
                return part;
            }
        }
        self.flow.lookup(&owner, &key, !subscript.ctx.is_load())
    }

    fn comparison(&mut self, comparison: &'p ExprCompare) -> Terms {
        let mut left = self.value(&comparison.left);
        let mut operands = left.clone();
        for (op, right) in comparison.ops.iter().zip(&comparison.comparators) {
            let right = self.value(right);
            match op {
                CmpOp::In | CmpOp::NotIn => {
                    if literals(&left).next().is_some() {
                        self.flow.lookup(&right, &left, true);
                    }
                    let built: Terms = right.iter().filter(|it| !matches!(it, Term::Input(_))).cloned().collect();
                    let choices = self.flow.items(&built);
                    self.flow.compare(&left, &choices);
                }
                CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE => {
                    self.flow.mark_like(&left, &right);
                    self.flow.mark_like(&right, &left);
                }
                _ => self.flow.compare(&left, &right),
            }
            operands.extend(right.iter().cloned());
            left = right;
        }
        // `type(x)` stands for `x`, so to compare it with a class is to test `x`.
        let (subjects, others): (Terms, Terms) = operands.into_iter().partition(|it| matches!(it, Term::Input(_)));
        self.test_instance(&subjects, &others);
        Terms::new()
    }

    pub(super) fn operation(&mut self, left: &'p Expr, op: Operator, right: &'p Expr) -> Terms {
        let (left, right) = (self.value(left), self.value(right));
        self.combine(left, op, right)
    }

    pub(super) fn combine(&mut self, left: Terms, op: Operator, right: Terms) -> Terms {
        let both = self.flow.combine(left, right);
        let is_arithmetic = matches!(op, Operator::Mult | Operator::Div | Operator::FloorDiv | Operator::Pow);
        self.flow.mark(&both, if is_arithmetic { Kind::Int } else { Kind::Joined });
        both
    }

    fn display(&mut self, whole: &'p Expr, parts: &'p [Expr], kind: Kind) -> Terms {
        let positions = self.values(parts);
        for (part, terms) in parts.iter().zip(&positions) {
            if kind != Kind::Tuple && !part.is_starred_expr() {
                self.flow.mark(terms, Kind::Placed);
            }
        }
        let made = match kind {
            Kind::Tuple => Made { kind: Some(kind), positions, ..Made::default() },
            _ => Made { kind: Some(kind), items: positions.concat(), ..Made::default() },
        };
        let mut terms = self.flow.make(made);
        if kind == Kind::List
            && let Some(value) = constant(whole)
        {
            terms.push(Term::Literal(value));
        }
        terms
    }

    fn dictionary(&mut self, dictionary: &'p ExprDict) -> Terms {
        let mut terms = self.flow.make(Made { kind: Some(Kind::Map), ..Made::default() });
        for entry in &dictionary.items {
            let value = self.value(&entry.value);
            match &entry.key {
                Some(key) => {
                    let key = self.value(key);
                    self.flow.mark(&value, Kind::Placed);
                    self.flow.store(&terms[..1], &key, &value);
                }
                None => self.flow.spread(&mut terms, value),
            }
        }
        terms
    }

    fn comprehension(
        &mut self,
        generators: &'p [Comprehension],
        kind: Kind,
        item: Option<&'p Expr>,
        value: Option<&'p Expr>,
    ) -> Terms {
        for generator in generators {
            let collection = self.value(&generator.iter);
            let items = self.flow.items(&collection);
            self.assign(&generator.target, items);
            for test in &generator.ifs {
                self.value(test);
            }
        }
        let items = self.optional_value(item);
        let values = self.optional_value(value);
        self.flow.make(Made { kind: Some(kind), items, values, ..Made::default() })
    }
}
