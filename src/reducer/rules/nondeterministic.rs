//! A reducer whose result is not a function of its arguments.

use super::trigger::Trigger;
use crate::model::language::Language;
use crate::model::law::Claim;
use crate::model::rule::{Page, Rule, Severity};

pub(super) const PAGE: Page = Page {
    rule: Rule::Nondeterministic,
    severity: Severity::Error,
    when: "Equal inputs give different results, through a clock, randomness, hash order or hidden state.",
    consequence: "A router sees one result and the commit stores another, and a thread that is resumed or replayed \
        in another process ends in another state.",
    fix: "Make ids and timestamps in the node and pass them in the update. Replace `list(set(items))` with \
        `list(dict.fromkeys(items))`. Keep what the reducer must remember in the state.",
    other_fixes: &[
        (
            Language::JavaScript,
            "Make ids and timestamps in the node and pass them in the update. Keep what the reducer must remember in \
            the state.",
        ),
        (
            Language::Rust,
            "Make ids and timestamps in the node and pass them in the update. Where order shows, use a `BTreeMap` or a \
            `BTreeSet`, not a hashed one. Keep what the reducer must remember in the state.",
        ),
    ],
    exempt: "Fresh ids on LangChain messages, except in a batch reducer. A generator that is seeded inside the \
        call.",
    example: r#"
 def add_tags(tags: list[str], new: list[str]) -> list[str]:
-    return list(set(tags + new))
+    return list(dict.fromkeys(tags + new))

 class State(TypedDict):
     tags: Annotated[list[str], add_tags]"#,
};

pub(super) const TRIGGER: Trigger =
    Trigger::Witness(|witness, _| witness.breaks(Claim::Deterministic).then(|| witness.summary.clone()));
