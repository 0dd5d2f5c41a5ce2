//! Languages.

pub mod host;
pub mod infer;
pub mod javascript;
#[cfg(test)]
mod protocol_tests;
pub mod python;
