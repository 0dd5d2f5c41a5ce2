//! A round's assignments as tables, with a row for each case and a column for each term of the laws.
//!
//! The laws have terms in common, such as `f(s, a)`, so assignments with the same cases share a table.

use serde::{Deserialize, Serialize};

use crate::model::language::Language;
use crate::reducer::law::Expr;
use crate::reducer::subject::Assignment;

/// Chunks start small, so that a slow reducer is stopped in time.
const CHUNK_SIZES: [usize; 3] = [8, 64, 256];
/// A reducer that works in place is noticed in one of the first chunks, before the pool can swell.
const CHUNKS_WITH_A_LOOK: usize = 2;

#[derive(Serialize)]
pub(crate) struct Table {
    /// The first columns: each operand's index in the pool.
    cases: Vec<Vec<usize>>,
    /// The runs of rows to do at a time: the first, the end, and whether to look for changes in the pool afterwards.
    chunks: Vec<(usize, usize, bool)>,
    /// The other columns.
    formulas: Vec<Formula>,
    comparisons: Vec<Comparison>,
}

#[derive(PartialEq, Serialize)]
struct Formula {
    /// An expression over `s`, `a` and `b`, which stand for the columns of `inputs`.
    code: String,
    inputs: Vec<usize>,
    watch: bool,
    trace: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Comparison {
    /// The assignment's position in the round.
    pub index: usize,
    sides: [usize; 2],
    watch: bool,
    collect: usize,
}

/// How a worker is to make its calls.
#[derive(Clone, Copy)]
pub(super) struct Calling {
    pub batch: bool,
    pub language: Language,
    pub on_copies: bool,
}

pub(super) fn tables(assignments: &[Assignment<'_>], calling: Calling) -> Vec<Table> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, assignment) in assignments.iter().enumerate() {
        match groups.iter_mut().find(|group| assignments[group[0]].cases == assignment.cases) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups.iter().map(|group| Table::new(assignments, group, calling)).collect()
}

impl Table {
    fn new(assignments: &[Assignment<'_>], group: &[usize], calling: Calling) -> Self {
        let cases = &assignments[group[0]].cases;
        let arity = group.iter().map(|&index| assignments[index].equation.arity()).max().unwrap_or(0);
        let mut table = Self {
            cases: (0..=arity).map(|operand| cases.iter().map(|case| case[operand]).collect()).collect(),
            chunks: chunks(cases.len()),
            formulas: Vec::new(),
            comparisons: Vec::new(),
        };
        for &index in group {
            let Assignment { equation, watch, trace, collect, .. } = assignments[index];
            let [left, right] = &equation.0;
            let sides = [table.column(left, calling, watch, trace), table.column(right, calling, false, false)];
            table.comparisons.push(Comparison { index, sides, watch, collect });
        }
        table
    }

    /// The column that holds `expr`. A watched one is never shared, so determinism compares two calls.
    fn column(&mut self, expr: &Expr, calling: Calling, watch: bool, trace: bool) -> usize {
        let (outermost, parts) = match expr {
            Expr::State => return 0,
            Expr::Update(index) => return index + 1,
            _ => expr.split(),
        };
        let inputs = parts.iter().map(|part| self.column(part, calling, false, false)).collect();
        let is_repeat = |name: &str| name != "s" && parts[1..].iter().any(|update| parts[0].mentions(update));
        // JavaScript's collections tell objects apart by identity, so a write that arrives again must be a new one.
        let copies_repeats = calling.language == Language::JavaScript;
        let code = outermost.code(calling.batch, calling.language, &mut |name| {
            !watch && (calling.on_copies || (copies_repeats && is_repeat(name)))
        });
        let formula = Formula { code, inputs, watch, trace };
        let position = self.formulas.iter().position(|known| *known == formula).unwrap_or_else(|| {
            self.formulas.push(formula);
            self.formulas.len() - 1
        });
        self.cases.len() + position
    }
}

fn chunks(rows: usize) -> Vec<(usize, usize, bool)> {
    let (mut chunks, mut start) = (Vec::new(), 0);
    while start < rows {
        let end = rows.min(start + CHUNK_SIZES[chunks.len().min(CHUNK_SIZES.len() - 1)]);
        chunks.push((start, end, end < rows && chunks.len() < CHUNKS_WITH_A_LOOK));
        start = end;
    }
    chunks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::law::Claim;

    #[test]
    fn four_laws_take_eight_calls_and_determinism_takes_two() {
        let claims = [Claim::Deterministic, Claim::Associative, Claim::Commutative, Claim::Idempotent];
        let equations = claims.map(|claim| claim.equations(false, &[]).remove(0));
        let assignment = |(index, equation)| Assignment {
            equation,
            cases: vec![[0; 4]],
            watch: index == 0,
            trace: false,
            collect: 0,
        };
        let assignments: Vec<Assignment<'_>> = equations.iter().enumerate().map(assignment).collect();
        let [table] = &tables(&assignments, Calling { batch: false, language: Language::Python, on_copies: false })[..]
        else {
            panic!("assignments with the same cases share a table")
        };
        assert_eq!(table.formulas.len(), 8);
        assert!(table.comparisons.iter().all(|assignment| assignment.sides[0] != assignment.sides[1]));
    }
}
