//! What `fuzz` is asked to do.

use std::path::Path;

use crate::graph::options::Options;
use crate::model::finding::Finding;

pub(crate) struct Request<'a> {
    /// With none, graphs are generated.
    pub targets: &'a [String],
    pub options: Options,
    pub against_langgraph: bool,
    /// JSON, or `@` and a file that holds it.
    pub input: Option<&'a str>,
    /// In the same form.
    pub context: Option<&'a str>,
    pub config: Option<&'a str>,
    /// Findings whose runs are tried first.
    pub stored: &'a [&'a Finding],
    pub checkpoints: Option<&'a Path>,
    pub shows_stored_text: bool,
}
