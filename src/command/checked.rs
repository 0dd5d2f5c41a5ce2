//! Whether a run would have found a known fault, had it still been there. Only then may its entry be dropped.

use std::path::PathBuf;

use super::examine::{Examined, WHOLE_PROJECT};
use super::scope::Scope;
use crate::graph::coverage::{Coverage, Sight, sight};
use crate::graph::rules;
use crate::model::report::Report;
use crate::model::rule::Rule;
use crate::project::Known;

pub(super) struct Checked<'a> {
    scope: &'a Scope<'a>,
    graphs: &'a [Coverage],
    reducers: &'a [Examined],
    /// The fields whose reducer LangGraph does not use, and which were therefore not run.
    not_installed: Vec<String>,
    /// Every file that was needed could be read, so what the run did not find is not there.
    has_read_everything: bool,
}

impl<'a> Checked<'a> {
    pub fn new(scope: &'a Scope<'a>, report: &Report, graphs: &'a [Coverage], reducers: &'a [Examined]) -> Self {
        let lost = report.findings.iter().filter(|finding| finding.rule == Rule::ReducerNotInstalled);
        let has_unread_file = report.not_analysed.iter().any(|gap| gap.hides_reducers)
            || scope.languages.all().iter().any(|front_end| front_end.has_met_a_broken_file());
        let not_installed = lost.flat_map(|finding| finding.fields.clone()).collect();
        Self { scope, graphs, reducers, not_installed, has_read_everything: !has_unread_file }
    }

    pub fn includes(&self, known: &Known) -> bool {
        let is_about_a_graph = rules::pages().any(|page| page.rule == known.rule);
        match &known.target {
            _ if !self.can_be_parsed(&known.file) => false,
            Some(file) if is_about_a_graph => self.includes_graph(known, file),
            Some(target) if known.fields.is_empty() => self.includes_function(known, target),
            Some(target) => known.fields.iter().all(|field| self.includes_field(known, file_of(target), field)),
            // An entry of format 1 does not say which graph or field it came from, so it may be any.
            None if is_about_a_graph => {
                self.includes_everything() && self.graphs.iter().all(|it| it.facts.blind_spots.is_empty())
            }
            None => self.includes_everything() && self.includes_any_reducer_like(known),
        }
    }

    fn includes_graph(&self, known: &Known, file: &str) -> bool {
        let is_shared = file == WHOLE_PROJECT;
        let graphs: Vec<&Coverage> = self.graphs.iter().filter(|graph| is_shared || graph.facts.name == file).collect();
        match sight(&graphs, known.rule, &known.nodes, known.key.as_deref()) {
            Sight::Examined | Sight::Gone(_) if is_shared => self.includes_everything(),
            Sight::Examined => true,
            Sight::Gone(_) => self.would_show_all_of(file),
            Sight::Obscured(_) => false,
        }
    }

    /// A function that no field uses is only checked when it is named.
    fn includes_function(&self, known: &Known, target: &str) -> bool {
        match self.reducers.iter().find(|reducer| reducer.about.target == target) {
            Some(reducer) => could_show(reducer, known),
            None => self.would_show_all_of(file_of(target)) && !self.defines(file_of(target), &known.subject),
        }
    }

    /// `file` declares the first of the entry's fields.
    fn includes_field(&self, known: &Known, file: &str, field: &str) -> bool {
        let is_alone = known.fields.len() == 1;
        let has_field = |reducer: &&Examined| {
            reducer.serves(field).any(|it| !is_alone || [file, &known.file].contains(&it.location.file.as_str()))
        };
        let users: Vec<&Examined> = self.reducers.iter().filter(has_field).collect();
        if !users.is_empty() {
            return users.iter().all(|reducer| could_show(reducer, known));
        }
        let is_gone = if is_alone { self.would_show_all_of(file) } else { self.includes_everything() };
        is_gone && !self.not_installed.iter().any(|it| it == field)
    }

    fn includes_any_reducer_like(&self, known: &Known) -> bool {
        let is_like = |reducer: &&Examined| {
            reducer.about.name == known.subject || reducer.about.fields.iter().any(|it| it.key == known.subject)
        };
        let like: Vec<&Examined> = self.reducers.iter().filter(is_like).collect();
        if like.is_empty() {
            self.would_show_all_of(&known.file) && !self.defines(&known.file, &known.subject)
        } else {
            like.iter().all(|reducer| could_show(reducer, known))
        }
    }

    fn includes_everything(&self) -> bool {
        self.has_read_everything && self.scope.encloses(&self.scope.context.workspace.root)
    }

    /// Whether `file` was read whole, or is known to have been deleted.
    fn would_show_all_of(&self, file: &str) -> bool {
        let path = self.path(file);
        let is_deleted = !path.exists() && self.scope.languages.of(&path).is_some() && self.scope.encloses(&path);
        let was_read = self.scope.files.binary_search(&path).is_ok() && self.can_be_parsed(file);
        self.has_read_everything && (is_deleted || was_read)
    }

    fn can_be_parsed(&self, file: &str) -> bool {
        let path = self.path(file);
        !path.exists() || self.scope.languages.of(&path).is_none_or(|front_end| front_end.verify_syntax(&path).is_ok())
    }

    fn defines(&self, file: &str, name: &str) -> bool {
        let path = self.path(file);
        self.scope.languages.of(&path).is_some_and(|front_end| front_end.function(&path, name).is_ok())
    }

    fn path(&self, file: &str) -> PathBuf {
        self.scope.context.workspace.root.join(file)
    }
}

/// The part before the name, in a target such as `state.py:State.log`.
fn file_of(target: &str) -> &str {
    target.rsplit_once(':').map_or(target, |(file, _)| file)
}

fn could_show(reducer: &Examined, known: &Known) -> bool {
    reducer.could_show(known.rule, known.causes.iter().chain(&known.law))
}
