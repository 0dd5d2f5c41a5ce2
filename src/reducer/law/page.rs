//! What each law means. `explain`, the reports and the manual all show this text.

use super::expr::Equation;
use crate::model::law::Law;

impl Law {
    /// What the law says, in plain words.
    pub fn statement(self) -> &'static str {
        match self {
            Law::Purity => {
                "The reducer leaves its arguments as they were, gives equal results for equal inputs in any \
                 thread or process, and touches nothing outside itself. Printing and logging do not count."
            }
            Law::Associativity => {
                "Merging two updates and applying the merge gives the same state as applying them one by one. \
                 For a batch reducer: one batch of writes gives the same state as the same writes in two."
            }
            Law::Commutativity => "Two updates give the same state whichever comes first.",
            Law::Idempotence => "Applying an update twice gives the same state as applying it once.",
            Law::NoneSafety => "The reducer raises neither when the state is None nor when the update is None.",
        }
    }

    /// The law as an equation, where it is one.
    pub fn formula(self) -> Option<String> {
        let [claim] = self.claims() else { return None };
        let Equation([left, right]) = claim.equations(false, &[]).pop()?;
        Some(format!("{} = {}", left.render(false), right.render(false)))
    }

    /// What breaking it means in a running graph.
    pub fn consequence(self) -> &'static str {
        match self {
            Law::Purity => {
                "LangGraph calls a reducer more than once per write and shares its arguments with running \
                 nodes, so a run can differ from its own replay."
            }
            Law::Associativity => {
                "Writes that are merged before they arrive, as a subgraph's are, give another state than the \
                 same writes sent one by one."
            }
            Law::Commutativity => {
                "Writes of one step are applied in order of node name, so if two parallel nodes write here, \
                 renaming one changes the result."
            }
            Law::Idempotence => {
                "A write that arrives again, from a retry, a subgraph or a node that returns its whole state, \
                 changes the state again."
            }
            Law::NoneSafety => {
                "A node that returns None for this key makes a real write, and the state is None once the \
                 reducer or an Overwrite has stored None. If the reducer raises, the whole step fails."
            }
        }
    }
}
