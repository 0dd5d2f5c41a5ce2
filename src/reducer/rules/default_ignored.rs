//! A field's default that never reaches its channel.

use super::trigger::Trigger;
use crate::model::finding::Finding;
use crate::model::rule::{Page, Rule, Severity};
use crate::reducer::declaration::{Declaration, Installed};
use crate::reducer::generate::Start;

pub(super) const PAGE: Page = Page {
    rule: Rule::DefaultIgnored,
    severity: Severity::Warning,
    when: "A reducer field's default differs from the value that its channel really starts with.",
    consequence: "LangGraph starts the channel as `T()` and never reads the default, so the first write is reduced \
        into zero or an empty value.",
    fix: "Pass the value in the graph's input, or write it from the first node.",
    other_fixes: &[],
    exempt: "Defaults that are None or empty.",
    example: r#"
 @dataclass
 class State:
-    credits: Annotated[int, operator.add] = 50
+    credits: Annotated[int, operator.add] = 0"#,
};

pub(super) const TRIGGER: Trigger = Trigger::Declaration(judge);

fn judge(&Declaration { field, language, ref channel, .. }: &Declaration<'_>) -> Option<Finding> {
    let Installed::Yes { start, default: Some(default) } = channel else { return None };
    let real = match start {
        _ if default.is_blank() => return None,
        Start::Value(start) if !start.is_same_as(default) => start.brief_in(language),
        Start::Unset => "nothing, so the first write replaces the default".into(),
        _ => return None,
    };
    let default = default.brief_in(language);
    let message = format!("`{}` has the default {default}, but its channel starts as {real}", field.qualified_name());
    let finding = Finding::about_key(&PAGE, &field.key, &field.location, message);
    Some(finding.with_fact("default", default).with_fact("channel starts as", real))
}
