//! One parsed file.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal};
use ruff_python_ast::{AnyNodeRef, PySourceType, Stmt, Suite};
use ruff_source_file::LineIndex;
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::bindings::{Bindings, MODULE, Role, suites};
use crate::project::{MAX_NESTING, too_deep};

pub(crate) struct Module {
    /// The file, or the folder of a namespace package.
    pub path: PathBuf,
    /// Its dotted name when `root` is on the import path.
    pub name: String,
    pub root: PathBuf,
    pub text: Arc<str>,
    pub body: Suite,
    pub(super) bindings: Bindings,
    lines: LineIndex,
}

/// A piece of syntax and the module that it stands in.
pub(crate) struct At<'p, T> {
    pub module: &'p Module,
    pub node: &'p T,
}

/// Finds syntax that is too deep for the code that follows it by recursion.
#[derive(Default)]
struct Nesting {
    depth: usize,
    too_deep_at: Option<TextSize>,
}

impl<'a> SourceOrderVisitor<'a> for Nesting {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        self.depth += 1;
        self.too_deep_at = self.too_deep_at.or((self.depth > MAX_NESTING).then(|| node.start()));
        if self.too_deep_at.is_some() { TraversalSignal::Skip } else { TraversalSignal::Traverse }
    }

    fn leave_node(&mut self, _: AnyNodeRef<'a>) {
        self.depth -= 1;
    }
}

impl Module {
    /// The error is a line and what is wrong there.
    pub(super) fn parse(path: &Path, text: Arc<str>) -> Result<Self, (u32, String)> {
        let lines = LineIndex::from_source_text(&text);
        let line = |offset| lines.line_index(offset).get() as u32;
        let parsed = ruff_python_parser::parse_unchecked_source(&text, PySourceType::Python);
        let mut nesting = Nesting::default();
        nesting.visit_body(parsed.suite());
        if let Some(offset) = nesting.too_deep_at {
            // Dropping the tree would recurse to its bottom.
            std::mem::forget(parsed);
            return Err((line(offset), too_deep()));
        }
        if let Some(error) = parsed.errors().first() {
            return Err((line(error.location.start()), format!("syntax error: {}", error.error)));
        }
        let body = parsed.into_suite();
        let mut parts: Vec<_> = path.file_stem().filter(|stem| *stem != "__init__").into_iter().collect();
        let mut root = path.parent().unwrap_or(path);
        while let (true, Some(name), Some(parent)) =
            (root.join("__init__.py").is_file(), root.file_name(), root.parent())
        {
            parts.insert(0, name);
            root = parent;
        }
        let name = parts.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join(".");
        Ok(Self { path: path.into(), name, root: root.into(), bindings: Bindings::of(&body), text, body, lines })
    }

    pub fn at<'p, T>(&'p self, node: &'p T) -> At<'p, T> {
        At { module: self, node }
    }

    pub fn is_installed(&self) -> bool {
        ["site-packages", "dist-packages"].iter().any(|folder| self.root.ends_with(folder))
    }

    pub fn column(&self, offset: TextSize) -> usize {
        (offset - self.lines.line_start(self.lines.line_index(offset), &self.text)).to_usize()
    }

    pub fn line(&self, offset: TextSize) -> u32 {
        self.lines.line_index(offset).get() as u32
    }

    pub fn top_level_names(&self) -> impl Iterator<Item = &str> {
        self.bindings.top_level()
    }

    /// Whether code other than its definition sets or changes the top-level variable `name`.
    pub fn may_change(&self, name: &str) -> bool {
        let all = self.bindings.all(name);
        all.iter().any(|it| it.role == Role::Change)
            || all.iter().filter(|it| it.scope == MODULE && it.gives_value()).count() > 1
    }

    /// The names that code in `range` sets, each with whether it is bound anew rather than changed.
    pub fn names_set_in(&self, range: TextRange) -> Vec<(&str, bool)> {
        self.bindings
            .within(range)
            .filter(|(_, role)| *role != Role::Invoke)
            .map(|(name, role)| (name, role == Role::Define))
            .collect()
    }

    pub fn end(&self) -> TextSize {
        TextSize::of(&*self.text)
    }

    /// The statement's text with the indentation of its line, so that its later lines still align.
    pub(super) fn indented(&self, range: TextRange) -> String {
        let line = &self.text[self.lines.line_start(self.lines.line_index(range.start()), &self.text).to_usize()..];
        let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
        format!("{}{}", &line[..indent], &self.text[range])
    }

    /// The statement that covers exactly `range`.
    pub(super) fn statement(&self, range: TextRange) -> Option<&Stmt> {
        self.statements_around(range.start()).into_iter().find(|statement| statement.range() == range)
    }

    /// The top-level statements that have a part on `line`.
    pub fn statements_on(&self, line: u32) -> &[Stmt] {
        let from = self.body.partition_point(|it| self.line(it.end()) < line);
        &self.body[from..self.body.partition_point(|it| self.line(it.start()) <= line).max(from)]
    }

    /// The statements that contain `offset`, outermost first.
    pub fn statements_around(&self, offset: TextSize) -> Vec<&Stmt> {
        fn containing(suite: &[Stmt], offset: TextSize) -> Option<&Stmt> {
            suite.get(suite.partition_point(|it| it.end() <= offset)).filter(|it| it.start() <= offset)
        }
        let outermost = containing(&self.body, offset);
        std::iter::successors(outermost, |&outer| suites(outer).into_iter().find_map(|it| containing(it, offset)))
            .collect()
    }
}

impl<'p, T: Ranged> At<'p, T> {
    pub fn text(self) -> &'p str {
        &self.module.text[self.node.range()]
    }

    pub fn line(self) -> u32 {
        self.module.line(self.node.start())
    }

    /// Tells this piece of syntax from every other in the project.
    pub fn place(self) -> String {
        format!("{}@{}", self.module.path.display(), self.node.start().to_u32())
    }
}

impl<'p, T> At<'p, T> {
    /// Another piece of syntax in the same module.
    pub fn with<U>(self, node: &'p U) -> At<'p, U> {
        At { module: self.module, node }
    }
}

impl<T> Clone for At<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for At<'_, T> {}

impl<T> Deref for At<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.node
    }
}
