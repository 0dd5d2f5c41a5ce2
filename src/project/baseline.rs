//! Known findings, so that a run fails only on new ones.
//!
//! One line of JSON for each, sorted, with no line number or witness: branches merge it as they do code.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::text::{Limit, read_text};
use crate::model::error::{Error, Result};
use crate::model::finding::{Allowed, Finding};
use crate::model::report::Report;
use crate::model::report::replace_own;
use crate::model::rule::Rule;
use crate::reducer::law::Claim;

const VERSION: u32 = 1;
const MARK: &str = "reducer-lab-baseline";

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(rename = "reducer-lab-baseline")]
    version: u32,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    file: String,
    subject: String,
    rule: Rule,
    /// Which law or invariant, for `required-law`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    law: Option<String>,
    /// The user's own, kept when the file is updated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

pub(crate) struct Baseline {
    path: PathBuf,
    entries: Vec<Entry>,
}

impl Entry {
    fn of(finding: &Finding) -> Self {
        let law =
            finding.calls().filter(|_| finding.rule == Rule::RequiredLaw).and_then(|witness| match &witness.claim {
                Claim::Invariant(name) => Some(name.clone()),
                claim => claim.law().map(|law| law.to_string()),
            });
        Self {
            file: finding.location.file.clone(),
            subject: finding.subject.clone(),
            rule: finding.rule,
            law,
            reason: None,
        }
    }

    fn key(&self) -> impl Ord {
        (&self.file, &self.subject, self.rule, &self.law)
    }
}

impl Baseline {
    /// A file that is about to be recorded need not exist.
    pub fn read(path: &Path, may_be_missing: bool) -> Result<Self> {
        if !path.exists() {
            let missing = Error(format!("there is no baseline {}. Record one with --update-baseline", path.display()));
            return if may_be_missing { Ok(Self { path: path.into(), entries: Vec::new() }) } else { Err(missing) };
        }
        let text = read_text(path, Limit::Data)?;
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        match lines.next().and_then(|(_, line)| serde_json::from_str::<Header>(line).ok()) {
            Some(Header { version: VERSION }) => {}
            Some(Header { version }) => {
                return Err(Error(format!(
                    "{} has format version {version}, and this release reads version {VERSION}",
                    path.display()
                )));
            }
            None => {
                let header = serde_json::json!(Header { version: VERSION });
                return Err(Error(format!(
                    "{} is not a reducer-lab baseline: its first line is not {header}",
                    path.display()
                )));
            }
        }
        let entry = |(number, line): (u32, &str)| {
            let why = |error: serde_json::Error| {
                if line.starts_with("<<<<<<<") {
                    "an unresolved merge conflict".into()
                } else {
                    error.to_string().replace(" at line 1", ",")
                }
            };
            serde_json::from_str(line).map_err(|error| Error(format!("{}:{number}: {}", path.display(), why(error))))
        };
        let mut entries = lines.map(entry).collect::<Result<Vec<Entry>>>()?;
        entries.sort();
        Ok(Self { path: path.into(), entries })
    }

    /// Moves known findings to the report's allowed ones; each entry covers one. With `update`, new
    /// findings become known, and stale entries go. `was_checked` says whether a file and subject were looked at.
    pub fn apply(self, report: &mut Report, update: bool, was_checked: impl Fn(&str, &str) -> bool) -> Result<()> {
        let mut is_used = vec![false; self.entries.len()];
        let mut recorded = Vec::new();
        for finding in std::mem::take(&mut report.findings) {
            let new = Entry::of(&finding);
            let first = self.entries.partition_point(|entry| entry.key() < Entry::key(&new));
            let known = (first..self.entries.len())
                .take_while(|&index| self.entries[index].key() == new.key())
                .find(|&index| !is_used[index]);
            known.into_iter().for_each(|index| is_used[index] = true);
            match known.map(|index| self.entries[index].clone()).or(update.then_some(new)) {
                Some(entry) => {
                    report
                        .allowed
                        .push(Allowed { finding, reason: entry.reason.clone().unwrap_or("in the baseline".into()) });
                    recorded.push(entry);
                }
                None => report.findings.push(finding),
            }
        }
        let unused = self.entries.into_iter().zip(is_used).filter(|(_, is_used)| !is_used).map(|(entry, _)| entry);
        let (stale, elsewhere): (Vec<Entry>, _) = unused.partition(|entry| was_checked(&entry.file, &entry.subject));
        if !update {
            report.stale =
                stale.iter().map(|entry| format!("{} {} in {}", entry.rule, entry.subject, entry.file)).collect();
            return Ok(());
        }
        recorded.extend(elsewhere);
        recorded.sort();
        let lines = [serde_json::to_string(&Header { version: VERSION })]
            .into_iter()
            .chain(recorded.iter().map(serde_json::to_string));
        let text = lines
            .map(|line| line.map(|line| line + "\n"))
            .collect::<Result<String, _>>()
            .map_err(|error| Error(error.to_string()))?;
        replace_own(&[(self.path, text, MARK)]).map_err(|error| Error(error.to_string()))
    }
}
