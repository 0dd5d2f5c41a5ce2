//! `reducer-lab explain`.

use std::fmt;

use strum::VariantArray;

use super::output;
use crate::model::error::{Error, Result};
use crate::model::report::Status;
use crate::model::rule::Rule;
use crate::model::suggestion::suggestion;
use crate::reducer::law::Law;
use crate::render::style::{BOLD, PLAIN, Pen};

/// A title and labelled paragraphs.
type Entry = (String, String, Vec<(&'static str, String)>);

fn entries() -> impl Iterator<Item = Entry> {
    let laws = Law::VARIANTS.iter().map(|&law| {
        let mut parts = vec![("It says", law.statement().into())];
        parts.extend(law.formula().map(|formula| ("As an equation", formula)));
        parts.push(("If it is broken", law.consequence().into()));
        (law.to_string(), "law".into(), parts)
    });
    let rules = Rule::VARIANTS.iter().map(|&rule| {
        let page = rule.page();
        let parts =
            [("When", page.when), ("In a graph", page.consequence), ("Fix", page.fix), ("Not this", page.exempt)];
        (rule.to_string(), page.severity.to_string(), parts.map(|(label, text)| (label, text.into())).into())
    });
    laws.chain(rules)
}

pub(super) fn run(name: Option<&str>) -> Result<Status> {
    let unknown =
        |name| Error(format!("there is no law or rule named `{name}`.{}", suggestion(name, entries().map(|it| it.0))));
    let chosen = name.map(|name| entries().find(|it| it.0 == name).ok_or_else(|| unknown(name))).transpose()?;
    output::print(&fmt::from_fn(|out| {
        let pen = &mut Pen::new(out);
        let Some((name, kind, parts)) = &chosen else {
            return pen.table(0, &entries().map(|(name, kind, _)| (name, kind)).collect::<Vec<_>>());
        };
        pen.line(0, &[(BOLD, name), (PLAIN, &format!(" ({kind})"))])?;
        parts.iter().try_for_each(|(label, text)| {
            pen.blank().and_then(|()| pen.paragraph(0, PLAIN, &format!("{label}: {text}")))
        })
    }))?;
    Ok(Status::Clean)
}
