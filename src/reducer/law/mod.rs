//! The laws as equations, and in words.

mod claim;
mod expr;
mod page;
#[cfg(test)]
mod tests;

pub(crate) use expr::{Equation, Expr, MORE, OPERANDS, operand};
