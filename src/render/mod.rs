//! Reports as text and as files, a file for each format. Nothing here judges.

pub mod answers;
mod assertion;
mod coverage;
pub mod explain;
mod files;
mod format;
mod fuzz_text;
mod github;
mod html;
mod json;
mod junit;
mod markdown;
mod markup;
mod notices;
mod pages;
mod sarif;
pub mod style;
mod text;
mod timeline;
mod words;

pub use format::Format;
