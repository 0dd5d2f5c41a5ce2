//! Known findings, so that a run fails only on new ones.
//!
//! One line of JSON for each, sorted, with no line number or witness: branches merge it as they do code.

use std::fs::File;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::replace::replace_own;
use super::sources::{Limit, read_text};
use crate::model::error::{Error, Result};
use crate::model::finding::{Allowed, Finding};
use crate::model::phrases::{counted, listed};
use crate::model::report::Report;
use crate::model::rule::{Rule, Severity};

/// Format 2 has every key of format 1, so one reader serves both.
const VERSION: u32 = 2;
const MARK: &str = "reducer-lab-baseline";

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(rename = "reducer-lab-baseline")]
    version: u32,
}

/// One entry. Those of format 1 have only a file, a subject, a rule, a law and a reason.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Known {
    pub file: String,
    pub subject: String,
    pub rule: Rule,
    /// In format 1: which law or invariant, for `required-law`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub law: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    severity: Option<Severity>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<String>,
    /// With the next three, this says what a run must have checked to know that the finding is gone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The user's own, kept when the file is updated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

pub(crate) struct Baseline {
    /// Sorted.
    entries: Vec<Known>,
}

/// Says whether the run would have found an entry's fault, had it still been there.
type WasChecked<'a> = &'a dyn Fn(&Known) -> bool;

impl Known {
    fn of(finding: &Finding, reason: Option<String>) -> Self {
        Self {
            file: finding.location.file.clone(),
            subject: finding.subject.clone(),
            rule: finding.rule,
            law: None,
            severity: Some(finding.severity),
            causes: finding.causes.clone(),
            target: Some(finding.target.clone()),
            fields: finding.fields.clone(),
            nodes: finding.nodes.clone(),
            key: finding.key.clone(),
            reason,
        }
    }

    fn topic(&self) -> (&str, &str, Rule) {
        (&self.file, &self.subject, self.rule)
    }

    fn is_of_format_1(&self) -> bool {
        self.severity.is_none()
    }

    fn is_exactly(&self, finding: &Finding) -> bool {
        self.severity == Some(finding.severity) && self.causes == finding.causes
    }

    /// A finding that has been partly mended is still known. One with a new cause, or a graver one, is not.
    fn covers(&self, finding: &Finding) -> bool {
        match self.severity {
            Some(known) => known <= finding.severity && finding.causes.iter().all(|cause| self.causes.contains(cause)),
            None => self.law.as_ref().is_none_or(|law| finding.causes.contains(law)),
        }
    }

    fn has_grown_into(&self, finding: &Finding) -> bool {
        self.causes.iter().any(|cause| finding.causes.contains(cause))
    }

    /// A run that saw only part of a finding's place cannot say that the rest has been mended.
    fn keep_unchecked_parts_of(&mut self, old: &Known) {
        self.severity = self.severity.min(old.severity);
        self.target.clone_from(&old.target);
        for (ours, theirs) in
            [(&mut self.causes, &old.causes), (&mut self.fields, &old.fields), (&mut self.nodes, &old.nodes)]
        {
            ours.extend(theirs.iter().cloned());
            ours.sort();
            ours.dedup();
        }
    }

    /// Why it does not cover the finding that it has grown into.
    fn growth(&self, finding: &Finding) -> String {
        let new = finding.causes.iter().filter(|cause| !self.causes.contains(cause));
        let new: Vec<String> = new.map(|cause| format!("`{cause}`")).collect();
        if new.is_empty() { "as a warning".into() } else { format!("without {}", listed(&new)) }
    }
}

impl Baseline {
    /// A file that is about to be recorded need not exist.
    pub fn read(path: &Path, may_be_missing: bool) -> Result<Self> {
        let shown = path.display();
        if !path.exists() {
            let missing = Error(format!("there is no baseline {shown}. Record one with --update-baseline"));
            return if may_be_missing { Ok(Self { entries: Vec::new() }) } else { Err(missing) };
        }
        let text = read_text(path, Limit::Data)?;
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        match lines.next().and_then(|(_, line)| serde_json::from_str(line).ok()) {
            Some(Header { version: 1..=VERSION }) => {}
            Some(Header { version }) => {
                return Err(Error(format!(
                    "{shown} has format version {version}, and this release reads up to {VERSION}"
                )));
            }
            None => {
                let header = serde_json::json!(Header { version: VERSION });
                return Err(Error(format!("{shown} is not a reducer-lab baseline: its first line is not {header}")));
            }
        }
        let entry =
            |(number, line): (u32, &str)| parse_entry(line).map_err(|why| Error(format!("{shown}:{number}: {why}")));
        let mut entries = lines.map(entry).collect::<Result<Vec<Known>>>()?;
        entries.sort();
        Ok(Self { entries })
    }

    /// Moves known findings to the report's allowed ones, and lists the entries whose finding is gone.
    pub fn apply(&self, report: &mut Report, was_checked: WasChecked<'_>) {
        let matches = self.pair_off(&report.findings, &[Known::is_exactly, Known::covers]);
        for entry in self.unmatched(&matches) {
            let name = format!("{} {} in {}", entry.rule, entry.subject, entry.file);
            let mut new = report.findings.iter().zip(&matches).filter(|(_, entry)| entry.is_none());
            match new.find(|(finding, _)| topic(finding) == entry.topic() && entry.has_grown_into(finding)) {
                Some((grown, _)) => {
                    report.notes.push(format!("{name} is in the baseline, but {}.", entry.growth(grown)))
                }
                None if was_checked(entry) => report.stale.push(name),
                None => {}
            }
        }

        let loose = matches.iter().flatten().filter(|&&entry| self.entries[entry].is_of_format_1()).count();
        if loose > 0 {
            report.notes.push(format!(
                "{} matched by a baseline entry of format 1, which cannot tell a new cause from the old one. \
                 --update-baseline migrates it, with its reason.",
                counted(loose, "finding")
            ));
        }
        for (finding, entry) in std::mem::take(&mut report.findings).into_iter().zip(matches) {
            match entry {
                Some(entry) => report.allowed.push(allowed(finding, &self.entries[entry])),
                None => report.findings.push(finding),
            }
        }
    }

    /// Makes all of the report's findings known, and drops the entries whose finding is gone.
    pub fn update(path: &Path, report: &mut Report, was_checked: WasChecked<'_>) -> Result<()> {
        // Another run may have updated the file meanwhile, so it is read again under a lock. The lock is on its
        // folder, since the file itself is about to be replaced.
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let lock = File::open(folder).map_err(|error| Error::io("write", path, &error))?;
        lock.lock().map_err(|error| Error::io("lock", folder, &error))?;
        let baseline = Self::read(path, true)?;

        let matches = baseline.pair_off(&report.findings, &[Known::is_exactly, Known::covers, Known::has_grown_into]);
        let mut entries: Vec<Known> =
            baseline.unmatched(&matches).filter(|entry| !was_checked(entry)).cloned().collect();
        for (finding, entry) in std::mem::take(&mut report.findings).into_iter().zip(matches) {
            let old = entry.map(|entry| &baseline.entries[entry]);
            let mut new = Known::of(&finding, old.and_then(|it| it.reason.clone()));
            if let Some(old) = old.filter(|old| !old.is_of_format_1() && !was_checked(old)) {
                new.keep_unchecked_parts_of(old);
            }
            report.allowed.push(allowed(finding, &new));
            entries.push(new);
        }
        entries.sort();
        let header = serde_json::json!(Header { version: VERSION });
        let lines = entries.iter().map(|entry| serde_json::to_string(entry).expect("an entry holds only texts") + "\n");
        let text = format!("{header}\n{}", lines.collect::<String>());
        replace_own(&[(path.into(), text, MARK)]).map_err(|error| Error(error.to_string()))
    }

    /// For each finding, the entry that stands for it. Each entry stands for one at most, and each of `tests` gets
    /// those that the earlier ones left over.
    fn pair_off(&self, findings: &[Finding], tests: &[fn(&Known, &Finding) -> bool]) -> Vec<Option<usize>> {
        let mut matches = vec![None; findings.len()];
        let mut is_taken = vec![false; self.entries.len()];
        for fits in tests {
            for (finding, slot) in findings.iter().zip(&mut matches).filter(|(_, slot)| slot.is_none()) {
                let first = self.entries.partition_point(|entry| entry.topic() < topic(finding));
                let end = self.entries.partition_point(|entry| entry.topic() <= topic(finding));
                if let Some(entry) = (first..end).find(|&entry| !is_taken[entry] && fits(&self.entries[entry], finding))
                {
                    is_taken[entry] = true;
                    *slot = Some(entry);
                }
            }
        }
        matches
    }

    fn unmatched(&self, matches: &[Option<usize>]) -> impl Iterator<Item = &Known> + use<'_> {
        let taken: std::collections::HashSet<usize> = matches.iter().flatten().copied().collect();
        self.entries.iter().enumerate().filter(move |(index, _)| !taken.contains(index)).map(|(_, entry)| entry)
    }
}

fn topic(finding: &Finding) -> (&str, &str, Rule) {
    (&finding.location.file, &finding.subject, finding.rule)
}

fn allowed(finding: Finding, entry: &Known) -> Allowed {
    Allowed { finding, reason: entry.reason.clone().unwrap_or("in the baseline".into()) }
}

fn parse_entry(line: &str) -> Result<Known, String> {
    if line.starts_with("<<<<<<<") {
        return Err("an unresolved merge conflict".into());
    }
    // The parser only saw this one line, so its line number would mislead.
    serde_json::from_str(line).map_err(|error| error.to_string().replace(" at line 1", ","))
}
