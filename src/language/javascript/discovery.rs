//! Finds the reducers of state fields, without running anything.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::iter::Either;
use rayon::prelude::*;

use super::reducer::{Declared, JavaScriptReducer};
use super::runtime::JavaScript;
use super::syntax::{FUNCTIONS, File, Space, Syntax};
use crate::model::error::{Error, Result};
use crate::model::reducer_report::{FieldUse, Origin, ReducerReport};
use crate::model::report::Gap;
use crate::model::span::Location;
use crate::project::text::read_source;
use crate::project::{Files, Inventory, Wanted};

const TELLTALES: [&str; 5] = ["reducer", "Annotation", "DeltaChannel", "StateGraph", "MessagesZod"];

impl<'p> JavaScript<'p> {
    pub(super) fn place(&self, syntax: Syntax<'_>) -> Location {
        self.workspace.location(&syntax.file.path, syntax.line())
    }

    pub fn inventory(&'p self, files: &[PathBuf], wanted: Wanted<'_>) -> Result<Inventory<'p>> {
        let words = match wanted {
            Wanted::All => TELLTALES.to_vec(),
            Wanted::Named(name) | Wanted::In(_, name) => vec![name.rsplit('.').next().unwrap_or(name)],
        };
        let read = |path: &PathBuf| {
            let text = read_source(path);
            let matters = text.as_ref().map_or(true, |text| words.iter().any(|word| text.contains(word)));
            // A file that is too large to read is a bundle, whose source is checked where it is written.
            let gap = |reason: &String| Gap {
                location: self.workspace.location(path, 1),
                reason: reason.clone(),
                hides_reducers: text.as_ref().is_ok_and(|text| text.contains("langgraph")),
            };
            matters.then(|| self.project.read(path).map_err(gap).map_or_else(Either::Right, Either::Left))
        };
        let (parsed, unread): (Vec<&File>, Vec<Gap>) =
            files.par_iter().filter(|path| Files::is_javascript(path)).filter_map(read).partition_map(|it| it);
        let mut fields: Vec<Declared<'p>> = parsed.par_iter().flat_map_iter(|file| self.declared_in(file)).collect();
        let mut inventory = Inventory::default();
        let is_field = |it: &Declared<'p>, name: &str| {
            it.field().is_some_and(|(schema, key)| key == name || format!("{schema}.{key}") == name)
        };
        let definition = |it: &Declared<'p>| self.project.definition(it.reducer, Space::Value);
        let mut functions = Vec::new();
        match wanted {
            Wanted::All => inventory.gaps = parsed.iter().flat_map(|file| self.gaps(file)).chain(unread).collect(),
            Wanted::Named(name) => {
                fields.retain(|it| is_field(it, name) || (it.name() == name && !definition(it).file.is_installed()));
                let own = parsed.iter().filter_map(|file| {
                    file.root().declaration(name, Space::Value).filter(|it| it.as_import(name).is_none())
                });
                functions.extend(
                    own.filter(|it| {
                        fields.is_empty() && self.project.definition(*it, Space::Value).parameters().len() == 2
                    })
                    .map(|it| (it, name)),
                );
            }
            Wanted::In(path, name) => {
                let found = self.project.export(self.parsed(path)?, name, Space::Value);
                let id = found.map(|it| self.project.definition(it, Space::Value).id());
                fields.retain(|it| {
                    Some(definition(it).id()) == id || (it.reducer.file.path == path && is_field(it, name))
                });
                if fields.is_empty() {
                    functions.push((
                        found.ok_or_else(|| Error(format!("{} has no `{name}`", self.workspace.relative(path))))?,
                        name,
                    ));
                }
            }
        }
        for (function, name) in functions {
            let about = ReducerReport {
                name: name.into(),
                location: self.place(function),
                target: format!("{}:{name}", self.workspace.relative(&function.file.path)),
                ..ReducerReport::default()
            };
            inventory.candidates.push((
                Box::new(JavaScriptReducer {
                    language: self,
                    about,
                    declared: Declared::alone(function),
                    installed: None,
                }),
                true,
            ));
        }
        self.add_fields(&mut inventory, fields, !matches!(wanted, Wanted::All));
        Ok(inventory)
    }

    /// `package:name`, as it would be imported from `folder`.
    pub fn importable(&'p self, package: &str, name: &str, folder: &Path) -> Option<Result<Inventory<'p>>> {
        let entry = self.project.file(&self.project.locate(&folder.join("package.json"), package)?)?;
        let Some(function) = self.project.export(entry, name, Space::Value) else {
            return Some(Err(Error(format!("`{package}` exports no `{name}`"))));
        };
        let location = self.place(self.project.definition(function, Space::Value));
        let about = ReducerReport {
            name: name.into(),
            location,
            origin: Origin::Library,
            target: format!("{package}:{name}"),
            ..ReducerReport::default()
        };
        let reducer =
            JavaScriptReducer { language: self, about, declared: Declared::alone(function), installed: Some(entry) };
        Some(Ok(Inventory { candidates: vec![(Box::new(reducer), true)], ..Inventory::default() }))
    }

    pub(super) fn parsed(&self, path: &Path) -> Result<&File> {
        self.project.read(path).map_err(|why| Error(format!("cannot read {}: {why}", self.workspace.relative(path))))
    }

    fn gaps(&self, file: &File) -> Vec<Gap> {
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

    fn declared_in(&'p self, file: &'p File) -> Vec<Declared<'p>> {
        let mut found = Vec::new();
        file.root().walk(&mut |it| {
            found.extend(self.declared_by(it));
            true
        });
        found
    }

    fn declared_by(&'p self, call: Syntax<'p>) -> Option<Declared<'p>> {
        let value = |syntax: Syntax<'p>| self.project.definition(syntax, Space::Value);
        let reducer_of = |options: Syntax<'p>| options.property("reducer").or(options.property("value"));
        if call.kind() == "object" {
            // The oldest form: `new StateGraph({ channels: { key: { value, default } } })`.
            let channels = call.ancestors().nth(2).filter(|it| {
                it.field("key").or(it.field("name")).is_some_and(|it| it.name().to_lowercase().ends_with("channels"))
                    || it.field("type").is_some_and(|it| it.text().contains("StateGraphArgs"))
            })?;
            let reducer =
                reducer_of(call).filter(|it| it.constant().is_none() && channels.file.text.contains("StateGraph"))?;
            return Some(Declared { at: Some(call), start: call.property("default"), ..Declared::alone(reducer) });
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

    fn add_fields(&'p self, inventory: &mut Inventory<'p>, fields: Vec<Declared<'p>>, named: bool) {
        let mut reducers: Vec<JavaScriptReducer<'p>> = Vec::new();
        let (mut positions, mut states) = (HashMap::new(), HashMap::new());
        for declared in fields {
            let Some(((schema, key), at)) = declared.field().zip(declared.at) else { continue };
            let (used_at, target) =
                (self.place(at), format!("{}:{schema}.{key}", self.workspace.relative(&at.file.path)));
            let field = FieldUse { schema: schema.into(), key: key.into(), location: used_at.clone() };
            let states = states.entry(&at.file.path).or_insert_with(|| self.states_of_graphs(at.file));
            if let Some(finding) = self.dropped_reducer(&declared, states, &field, &target) {
                inventory.findings.push(finding);
                continue;
            }
            let definition = self.project.definition(declared.reducer, Space::Value);
            let spelling = [declared.types, declared.schemas, [declared.start, None]]
                .map(|all| all.map(|it| it.map(Syntax::text)));
            let position = *positions.entry((definition.id(), &at.file.path, spelling)).or_insert_with(|| {
                let is_library = definition.file.is_installed()
                    || definition
                        .declaration(definition.text(), Space::Value)
                        .is_some_and(|it| it.as_import(definition.text()).is_some());
                let (location, origin) = if is_library {
                    (used_at.clone(), Origin::Library)
                } else {
                    (self.place(definition), Origin::Project)
                };
                let name = if FUNCTIONS.contains(&declared.reducer.bare().kind()) {
                    format!("reducer of {schema}.{key}")
                } else {
                    declared.name().into()
                };
                let about = ReducerReport {
                    name,
                    location,
                    origin,
                    target,
                    batch: declared.batch == Some(true),
                    ..ReducerReport::default()
                };
                reducers.push(JavaScriptReducer { language: self, about, declared, installed: None });
                reducers.len() - 1
            });
            reducers[position].about.fields.push(field);
        }
        inventory.candidates.extend(reducers.into_iter().map(|reducer| (Box::new(reducer) as _, named)));
    }
}
