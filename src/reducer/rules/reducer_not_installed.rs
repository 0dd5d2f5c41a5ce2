//! A reducer that LangGraph never calls.

use super::trigger::Trigger;
use crate::model::finding::Finding;
use crate::model::language::Language;
use crate::model::rule::{Page, Rule, Severity};
use crate::reducer::declaration::{Declaration, Installed, Misfit};

pub(super) const PAGE: Page = Page {
    rule: Rule::ReducerNotInstalled,
    severity: Severity::Error,
    when: "A field declares a reducer that LangGraph drops or rejects, or a subclass declares the field again \
        without it.",
    consequence: "Where it is dropped, each write replaces the value and parallel writes raise InvalidUpdateError. \
        Where it is rejected, the graph cannot be built.",
    fix: "Write `Annotated[T, reducer]` as the outermost type, with a function of exactly two positional \
        parameters as the last item.",
    other_fixes: &[(
        Language::JavaScript,
        "Put a plain function of two parameters under the key `reducer`. With zod, register the reducer last, and \
            do not wrap the field afterwards.",
    )],
    exempt: "`Required` and `NotRequired` around the annotation, and notes before the reducer.",
    example: r#"
 class State(TypedDict):
-    notes: Annotated[list[str], operator.add, "What was found"]
+    notes: Annotated[list[str], "What was found", operator.add]"#,
};

pub(super) const TRIGGER: Trigger = Trigger::Declaration(judge);

fn judge(&Declaration { field, language, reducer, ref channel }: &Declaration<'_>) -> Option<Finding> {
    let Installed::No(misfit) = channel else { return None };
    let outcome = match misfit {
        Misfit::NoSignature | Misfit::Parameters(_) | Misfit::Clashes => "ValueError when the graph is built",
        Misfit::Replaced => "a channel with the other reducer",
        Misfit::Async => "a channel that never gets the result",
        Misfit::NotCallable | Misfit::Hidden(_) => "a plain channel, which keeps only the last write",
    };
    let message = format!("`{}`: the reducer `{reducer}` {}", field.qualified_name(), misfit.phrase(language));
    let finding = Finding::about_key(&PAGE, &field.key, &field.location, message);
    Some(finding.with_fact("declared", reducer).with_fact("LangGraph gives", outcome))
}
