//! Makes a program that gets hold of one of the user's functions without starting their application.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ruff_python_ast::Stmt;

use super::runtime::Python;
use super::source::{Imported, Link, Module, Program, Slicer, Snippet, is_standard, mentions};
use crate::model::value::Value;

/// Top-level code with one of these in it does more than define things, so importing it could do harm.
const SIGNS_OF_AN_APPLICATION: [&str; 11] =
    ["invoke(", "stream(", "input(", "open(", "connect(", "run(", "environ", "getenv", "dotenv", "Chat", "while "];
const USUAL_PACKAGES: [&str; 4] = ["langgraph", "langchain_core", "pydantic", "typing_extensions"];
const STANDARD_MODULES: [&str; 7] = ["copy", "inspect", "os", "pickle", "runpy", "subprocess", "sys"];

/// Gets `wanted` into the variable `name`, by importing if that is harmless and by quoting the source if not.
/// Each of `classes` is a module and a name that `body` needs.
pub(super) fn program(
    python: &Python<'_>,
    slicer: Slicer<'_>,
    wanted: &Snippet,
    name: &str,
    classes: &BTreeSet<(&str, &str)>,
    body: &str,
) -> String {
    let sliced = slicer.finish();
    let is_nested = sliced.0.iter().flat_map(|plan| &plan.statements).any(|it| it.code.starts_with([' ', '\t']));
    let home = python.project.module(sliced.0[wanted.module].file.as_ref()).ok();
    let importable = home.filter(|it| !is_nested && it.path.is_absolute() && is_harmless(python, it, &mut Vec::new()));

    let mut lines = importable.map_or_else(|| quoting(&sliced), |home| importing(python, home, wanted));
    for (module, class) in classes.iter().filter(|(module, _)| *module != "builtins") {
        let line = format!("from {module} import {}", class.split('.').next().unwrap_or_default());
        let is_quoted = importable.is_none() && sliced.0.iter().any(|plan| plan.name == *module);
        if !is_quoted && !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.push(format!("\n{name} = {}\n{body}", wanted.code));

    let mut text = lines.join("\n").replace("\r\n", "\n") + "\n";
    let used: Vec<&str> = STANDARD_MODULES.into_iter().filter(|it| text.contains(&format!("{it}."))).collect();
    if !used.is_empty() {
        text = format!("import {}\n{text}", used.join(", "));
    }
    if importable.is_some() { text } else { format!("from __future__ import annotations\n{text}") }
}

fn importing(python: &Python<'_>, home: &Module, wanted: &Snippet) -> Vec<String> {
    let mut lines = Vec::new();
    if home.root != python.workspace.root {
        lines.push(format!("sys.path.insert(0, {})", Value::from(python.workspace.relative(&home.root).as_str())));
    }
    let words: BTreeSet<&str> = wanted.code.split(|it: char| !it.is_alphanumeric() && it != '_').collect();
    let names: BTreeSet<&str> = home.top_level_names().filter(|it| words.contains(it)).collect();
    if !names.is_empty() {
        lines.push(format!("from {} import {}", home.name, Vec::from_iter(names).join(", ")));
    }
    lines
}

fn quoting(sliced: &Program) -> Vec<String> {
    let mut lines = Vec::new();
    let has_loggers = sliced.0.iter().any(|plan| !plan.loggers.is_empty());
    for plan in sliced.0.iter().rev() {
        lines.extend(plan.loggers.iter().map(|logger| format!("{logger} = __import__(\"logging\").getLogger()")));
        for statement in plan.statements.iter().filter(|it| !it.late) {
            let text = textwrap::dedent(&statement.code);
            let imported = statement.imported.as_ref();
            let alias = imported.and_then(|it| Some((&it.name, it.alias.as_ref()?)));
            let may_be_absent = statement.types_only && imported.is_some_and(|it| !is_usual(it));
            match (&statement.link, statement.binds.first(), alias) {
                // Every module's statements are quoted here, so this one stands for them all.
                (Link::Module, Some(name), _) => lines.push(format!("{name} = sys.modules[__name__]")),
                (Link::Member, _, Some((original, alias))) => lines.push(format!("{alias} = {original}")),
                (Link::Member, ..) => {}
                _ if lines.contains(&text) => {}
                (_, Some(name), _) if may_be_absent && plan.loggers.contains(name) => {}
                // LangGraph and pydantic evaluate annotations.
                (_, Some(name), _) if may_be_absent => {
                    lines.push(format!("try:\n    {}\nexcept ImportError:\n    {name} = object", text.trim_end()));
                }
                // A logger's set-up may fail, and then the plain one above serves.
                _ if statement.types_only && has_loggers && imported.is_none() => {
                    lines.push(format!(
                        "try:\n{}\nexcept Exception:\n    pass",
                        textwrap::indent(&text, "    ").trim_end()
                    ));
                }
                _ => lines.push(text),
            }
        }
    }
    lines
}

fn is_usual(imported: &Imported) -> bool {
    let package = imported.module.split('.').next().unwrap_or_default();
    USUAL_PACKAGES.contains(&package) || is_standard(package)
}

/// Whether importing `module` defines things and does nothing more.
fn is_harmless<'p>(python: &'p Python<'_>, module: &'p Module, visited: &mut Vec<&'p Path>) -> bool {
    if visited.contains(&module.path.as_path()) {
        return true;
    }
    visited.push(&module.path);
    let is_importable = module.name.split('.').all(|part| {
        !part.starts_with(|it: char| it.is_ascii_digit()) && part.chars().all(|it| it.is_alphanumeric() || it == '_')
    });
    let packages = module.path.ancestors().skip(1).map(|it| it.join("__init__.py")).take_while(|it| it.is_file());
    let mut reached: Vec<PathBuf> = packages.collect();
    for statement in &module.body {
        let text = module.at(statement).text();
        match statement {
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => {}
            Stmt::If(it) if mentions(&it.test, "__name__") || mentions(&it.test, "TYPE_CHECKING") => {}
            Stmt::Expr(it) if it.value.is_string_literal_expr() => {}
            Stmt::Import(_) | Stmt::ImportFrom(_) if Imported::all_of(statement).iter().all(is_usual) => {}
            Stmt::Import(_) | Stmt::ImportFrom(_) => match python.project.imported_file(module, statement) {
                Some(file) => reached.push(file),
                None => return false,
            },
            _ if SIGNS_OF_AN_APPLICATION.iter().any(|sign| text.contains(sign)) => return false,
            _ => {}
        }
    }
    is_importable
        && reached.iter().all(|file| python.project.module(file).is_ok_and(|it| is_harmless(python, it, visited)))
}
