//! Findings about how a field is declared.

use super::reproduction;
use super::runtime::Python;
use super::source::Field;
use crate::model::finding::{Evidence, Finding};
use crate::model::rule::Rule;
use crate::model::value::Value;
use crate::project::Misfit;
use crate::reducer::generate::Start;

fn about_field(
    python: &Python<'_>,
    field: &Field<'_>,
    rule: Rule,
    message: String,
    facts: [(&str, String); 2],
) -> Finding {
    let facts = Evidence::Facts { facts: facts.map(|(label, text)| (label.into(), text)).into() };
    Finding {
        target: format!("{}:{}", python.workspace.relative(&field.module.path), field.qualified_name()),
        fields: vec![field.qualified_name()],
        ..Finding::new(rule, field.key, python.workspace.location(&field.module.path, field.line), message, facts)
    }
}

pub(super) fn not_installed(python: &Python<'_>, field: &Field<'_>, reducer: &str, why: &Misfit) -> Finding {
    let message = format!("`{}`: the reducer `{reducer}` {why}", field.qualified_name());
    let outcome = match why {
        Misfit::NoSignature | Misfit::Parameters(_) => "ValueError when the graph is built",
        Misfit::Async(_) => "a channel that stores coroutines",
        Misfit::NotCallable | Misfit::Hidden(_) => "a plain channel, which keeps only the last write",
    };
    let facts = [("declared", reducer.into()), ("LangGraph gives", outcome.into())];
    let test = "assert hasattr(channel, \"operator\") and not inspect.iscoroutinefunction(channel.operator), channel";
    Finding {
        reproduction: reproduction::of_channel(python, field, test),
        ..about_field(python, field, Rule::ReducerNotInstalled, message, facts)
    }
}

pub(super) fn default_ignored(
    python: &Python<'_>,
    field: &Field<'_>,
    default: &Value,
    start: &Start,
) -> Option<Finding> {
    let real = match start {
        _ if default.is_blank() => return None,
        Start::Value(start) if !start.is_same_as(default) => start.brief(),
        Start::Unset => "nothing, so the first write replaces the default".into(),
        _ => return None,
    };
    let message =
        format!("`{}` has the default {}, but its channel starts as {real}", field.qualified_name(), default.brief());
    let facts = [("default", default.brief()), ("channel starts as", real)];
    let test = format!(
        "assert repr(channel.value) == {}, channel.value",
        Value::from(default.to_string().replace('"', "'").as_str())
    );
    Some(Finding {
        reproduction: reproduction::of_channel(python, field, &test),
        ..about_field(python, field, Rule::DefaultIgnored, message, facts)
    })
}
