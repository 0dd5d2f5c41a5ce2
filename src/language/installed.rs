//! Corrects what source says of a project's reducers with what LangGraph really installed.

use super::front_end::Field;
use super::host::protocol::build::{Declared, Fate};
use super::inventory::Inventory;
use crate::model::finding::Finding;
use crate::model::language::Language;
use crate::model::rule::Rule;
use crate::project::Workspace;
use crate::reducer::declaration::{Installed, Misfit};
use crate::reducer::generate::Start;

/// What one built graph made of one field.
pub(crate) struct Installation<'a> {
    pub declared: Declared,
    /// For use where source shows no such field.
    pub field: Field<'a>,
    pub language: Language,
    /// The file whose check builds the graph again.
    pub target: String,
}

impl Installation<'_> {
    fn is_about(&self, field: &Field<'_>) -> bool {
        let (ours, theirs) = (&self.field, field);
        let is_inherited = self.declared.lineage[1..].contains(&theirs.usage.schema)
            || (theirs.reducer.location == ours.reducer.location && !theirs.reducer.is_foreign);
        ours.usage.key == theirs.usage.key && (self.is_own(field) || is_inherited)
    }

    fn is_own(&self, field: &Field<'_>) -> bool {
        (&self.field.file, self.field.usage.qualified_name()) == (&field.file, field.usage.qualified_name())
    }

    /// A library's reducer that one of the user's replaces was meant to be.
    fn misfit(&self) -> Option<Misfit> {
        match self.declared.fate {
            Fate::Kept => None,
            Fate::Replaced if self.declared.is_from_a_library => None,
            Fate::Replaced => Some(Misfit::Replaced),
            Fate::Rejected => Some(Misfit::Clashes),
            Fate::Dropped => {
                Some(Misfit::Hidden("is lost, because another schema of the graph declares the key without it".into()))
            }
        }
    }
}

impl<'a> Inventory<'a> {
    pub fn correct(&mut self, installations: Vec<Installation<'a>>, workspace: &Workspace) {
        for installation in &installations {
            let name = installation.field.usage.qualified_name();
            let is_reported =
                |finding: &Finding| finding.rule == Rule::ReducerNotInstalled && finding.fields.contains(&name);
            if !installation.declared.is_declared {
                // The channel has a reducer although this schema leaves it out.
                self.findings
                    .retain(|it| !(is_reported(it) && it.location.file == installation.field.usage.location.file));
            } else if self.findings.iter().any(is_reported) {
                continue;
            } else if let Some(misfit) = installation.misfit() {
                self.report(installation, &misfit, workspace);
            } else if installation.declared.fate == Fate::Kept {
                self.confirm(installation, workspace);
            }
        }
    }

    fn report(&mut self, installation: &Installation<'a>, misfit: &Misfit, workspace: &Workspace) {
        let mut known = self.candidates.iter().flat_map(|it| &it.fields);
        let field = known.find(|it| installation.is_own(it)).unwrap_or(&installation.field);
        // Only the whole graph shows it, so neither the field's own target nor its reproduction would.
        for mut finding in field.judge(Installed::No(misfit), installation.language, workspace) {
            finding.target.clone_from(&installation.target);
            finding.reproduction = None;
            self.findings.push(finding);
        }
    }

    fn confirm(&mut self, installation: &Installation<'a>, workspace: &Workspace) {
        let start = installation.declared.start.first().cloned().map_or(Start::Unset, Start::Value);
        let mut is_known = false;
        for candidate in self.candidates.iter_mut().filter(|it| it.fields.iter().any(|it| installation.is_about(it))) {
            is_known = true;
            if candidate.fields.iter().all(|it| installation.is_own(it)) {
                candidate.start = Some(start.clone());
            }
        }
        if !is_known && !installation.declared.is_from_a_library {
            let first_new = self.candidates.len();
            self.group(vec![installation.field.clone()], installation.language, workspace, false);
            self.candidates[first_new].about.target.clone_from(&installation.target);
        }
    }
}
