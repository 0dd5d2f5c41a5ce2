//! All that is particular to Python or JavaScript, behind one trait.

pub mod front_end;
pub mod host;
mod infer;
pub mod installed;
pub mod inventory;
pub mod javascript;
#[cfg(test)]
mod protocol_tests;
pub mod python;
