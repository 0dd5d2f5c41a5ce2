//! Finds the reducers of state fields, without running anything.

use std::path::{Path, PathBuf};

use rayon::iter::Either;
use rayon::prelude::*;

use super::declared::Declared;
use super::runtime::JavaScript;
use super::syntax::{File, Space, Syntax};
use crate::model::error::{Error, Result};
use crate::model::report::Gap;
use crate::model::span::Location;
use crate::project::Files;

/// A file with none of these words declares no reducer, and is only parsed if another imports from it.
const TELLTALES: [&str; 5] = ["reducer", "Annotation", "DeltaChannel", "StateGraph", "MessagesZod"];

impl<'p> JavaScript<'p> {
    pub(super) fn place(&self, syntax: Syntax<'_>) -> Location {
        self.workspace.location(&syntax.file.path, syntax.line())
    }

    /// Parses the files that may declare a reducer, or those that have the word `mentioning`.
    pub(super) fn parse_all(&self, files: &[PathBuf], mentioning: Option<&str>) -> (Vec<&File>, Vec<Gap>) {
        let words = mentioning.as_ref().map_or(&TELLTALES[..], std::slice::from_ref);
        let read = |path: &PathBuf| {
            let text = self.workspace.sources.code_if(path, |text| words.iter().any(|word| text.contains(word)))?;
            Some(match self.project.read(path) {
                Ok(file) => Either::Left(file),
                Err(reason) => Either::Right(Gap {
                    location: self.workspace.location(path, 1),
                    reason: reason.clone(),
                    // A file that is too large to read is a bundle, whose source is checked where it is written.
                    hides_reducers: text.is_ok_and(|text| text.contains("langgraph")),
                }),
            })
        };
        files.par_iter().filter(|path| Files::is_javascript(path)).filter_map(read).partition_map(|it| it)
    }

    /// What `name` means in `file`, exported or not.
    pub(super) fn exported(&self, file: &Path, name: &str) -> Result<Syntax<'_>> {
        let found = self.project.export(self.parsed(file)?, name, Space::Value);
        found.ok_or_else(|| Error(format!("{} has no `{name}`", self.workspace.relative(file))))
    }

    pub(super) fn parsed(&self, path: &Path) -> Result<&File> {
        self.project.read(path).map_err(|why| Error(format!("cannot read {}: {why}", self.workspace.relative(path))))
    }

    pub(super) fn gaps(&self, file: &File) -> Vec<Gap> {
        let mut gaps = Vec::new();
        let mut gap = |at, reason: &str, hides_reducers| {
            gaps.push(Gap { location: self.place(at), reason: reason.into(), hides_reducers })
        };
        file.root().walk(&mut |it| {
            if it.kind() == "new_expression" && it.callee() == Some("StateGraph") {
                gap(
                    it,
                    "the graph rules do not read TypeScript or JavaScript, so only its reducers were checked",
                    false,
                );
            } else if it.node.is_error() && file.text.contains("langgraph") {
                gap(it, "syntax error", it.text().contains("reducer"));
            }
            !it.node.is_error()
        });
        gaps.dedup_by(|a, b| (&a.location, &a.reason) == (&b.location, &b.reason));
        gaps
    }

    pub(super) fn declared_in(&'p self, file: &'p File) -> Vec<Declared<'p>> {
        let mut found = Vec::new();
        file.root().walk(&mut |it| {
            found.extend(self.declared_by(it));
            true
        });
        found
    }

    fn declared_by(&'p self, call: Syntax<'p>) -> Option<Declared<'p>> {
        let value = |syntax: Syntax<'p>| self.project.definition(syntax, Space::Value);
        if call.kind() == "object" {
            return legacy_channel(call);
        }
        let (name, arguments) = (call.callee()?, call.arguments());
        let options = |index: usize| arguments.get(index).map(|&it| value(it)).filter(|it| it.kind() == "object");
        let receiver = call.field("function").and_then(|it| it.field("object"));
        let types = call.field("type_arguments").map(Syntax::parts).unwrap_or_default();
        let with = |reducer| Declared {
            at: Some(call),
            types: [0, 1].map(|it| types.get(it).copied()),
            batch: Some(name.starts_with("Delta")),
            ..Declared::alone(reducer)
        };
        Some(match name {
            "Annotation" => Declared {
                start: options(0)?.property("default"),
                ..with(reducer_of(options(0)?).or_else(|| self.stray_reducer(options(0)?))?)
            },
            "DeltaChannel" => Declared {
                start: options(1).and_then(|it| it.property("initialValueFactory")),
                ..with(*arguments.first()?)
            },
            "ReducedValue" | "DeltaValue" => Declared {
                schemas: [arguments.first().copied(), options(1)?.property("inputSchema")],
                ..with(options(1)?.property("reducer")?)
            },
            "withLangGraph" | "register" => {
                let (reducer, schema) = (
                    value(options(1)?.property("reducer")?),
                    if name == "register" { receiver } else { arguments.first().copied() },
                );
                Declared {
                    schemas: [schema, reducer.property("schema")],
                    start: options(1)?.property("default"),
                    ..with(reducer.property("fn")?)
                }
            }
            "reducer" if receiver?.text().ends_with("langgraph") => {
                Declared { schemas: [receiver, arguments.get(1).copied()], ..with(*arguments.first()?) }
            }
            _ => return None,
        })
    }
}

fn reducer_of(options: Syntax<'_>) -> Option<Syntax<'_>> {
    options.property("reducer").or(options.property("value"))
}

/// The oldest form: `new StateGraph({ channels: { key: { value, default } } })`.
fn legacy_channel(options: Syntax<'_>) -> Option<Declared<'_>> {
    let channels = options.ancestors().nth(2)?;
    let name = channels.field("key").or(channels.field("name"));
    let is_channels = name.is_some_and(|it| it.name().to_lowercase().ends_with("channels"))
        || channels.field("type").is_some_and(|it| it.text().contains("StateGraphArgs"));
    if !is_channels || !channels.file.text.contains("StateGraph") {
        return None;
    }
    let reducer = reducer_of(options).filter(|it| it.constant().is_none())?;
    Some(Declared { at: Some(options), start: options.property("default"), ..Declared::alone(reducer) })
}
