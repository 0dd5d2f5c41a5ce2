//! The page of a law or of a rule, as text.

use std::fmt::{self, Display, Formatter};

use strum::VariantArray;

use super::style::{BOLD, GREEN, PLAIN, Pen, RED};
use crate::model::error::{Error, Result};
use crate::model::language::Language;
use crate::model::law::Law;
use crate::model::rule::Rule;
use crate::model::suggestion::suggestion;

/// Enough for Markdown to take the example for code.
const EXAMPLE_INDENT: usize = 4;

#[derive(Clone, Copy)]
pub(crate) enum Topic {
    Index,
    Law(Law),
    Rule(Rule),
}

impl Topic {
    pub fn named(name: &str) -> Result<Self> {
        name.parse().map(Topic::Law).or_else(|_| name.parse().map(Topic::Rule)).map_err(|_| {
            let names = index().into_iter().map(|(name, _)| name);
            Error(format!("there is no law or rule named `{name}`.{}", suggestion(name, names)))
        })
    }
}

/// The name and the kind of each topic.
fn index() -> Vec<(String, String)> {
    let laws = Law::VARIANTS.iter().map(|law| (law.to_string(), "law".into()));
    laws.chain(Rule::VARIANTS.iter().map(|rule| (rule.to_string(), rule.page().severity.to_string()))).collect()
}

impl Display for Topic {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let pen = &mut Pen::new(out);
        match *self {
            Topic::Index => pen.table(0, &index()),
            Topic::Law(law) => write_law(pen, law),
            Topic::Rule(rule) => write_rule(pen, rule),
        }
    }
}

fn write_part(pen: &mut Pen<'_, '_>, label: &str, text: &str) -> fmt::Result {
    pen.blank()?;
    pen.paragraph(0, PLAIN, &format!("{label}: {text}"))
}

fn write_law(pen: &mut Pen<'_, '_>, law: Law) -> fmt::Result {
    pen.line(0, &[(BOLD, &law), (PLAIN, &" (law)")])?;
    write_part(pen, "It says", law.statement())?;
    if let Some(formula) = law.formula() {
        write_part(pen, "As an equation", &formula)?;
    }
    write_part(pen, "If it is broken", law.consequence())
}

fn write_rule(pen: &mut Pen<'_, '_>, rule: Rule) -> fmt::Result {
    let page = rule.page();
    pen.line(0, &[(BOLD, &rule), (PLAIN, &format!(" ({})", page.severity))])?;
    write_part(pen, "When", page.when)?;
    write_part(pen, "In a graph", page.consequence)?;
    write_part(pen, "Fix", page.fix)?;
    if page.fix_in(Language::JavaScript) != page.fix {
        write_part(pen, "Fix in JavaScript", page.fix_in(Language::JavaScript))?;
    }
    write_part(pen, "Not this", page.exempt)?;
    // The example starts with an empty line.
    for line in page.example.lines() {
        match line.chars().next() {
            None => pen.blank()?,
            Some('-') => pen.line(EXAMPLE_INDENT, &[(RED, &line)])?,
            Some('+') => pen.line(EXAMPLE_INDENT, &[(GREEN, &line)])?,
            Some(_) => pen.line(EXAMPLE_INDENT, &[(PLAIN, &line)])?,
        }
    }
    Ok(())
}
