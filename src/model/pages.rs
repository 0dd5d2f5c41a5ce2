//! What each rule means. `explain`, the reports and the manual all show this text.

use super::rule::Rule;
use super::rule::Severity::{self, Error, Warning};

/// The explanation of one rule.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// The usual severity of its findings.
    pub severity: Severity,
    /// When the rule fires.
    pub when: &'static str,
    /// What the fault does to a running graph.
    pub consequence: &'static str,
    /// How to put it right.
    pub fix: &'static str,
    /// What looks similar, but is left alone.
    pub exempt: &'static str,
}

impl Rule {
    /// The rule's explanation.
    pub fn page(self) -> Page {
        match self {
            Rule::MutatesState => Page {
                severity: Error,
                when: "The reducer changes the state it was given, at any depth.",
                consequence: "LangGraph hands the same state object to each router's preview and then to the commit, \
                    so a write can land twice, in the order that tasks finish. Checkpoints that are still being saved \
                    change too.",
                fix: "Build a new value, and copy every nested value that you change: `existing + update` or \
                    `{**existing, **update}` in Python, `[...existing, ...update]` in JavaScript.",
                exempt: "Filling in the missing id of a LangChain message.",
            },
            Rule::MutatesUpdate => Page {
                severity: Error,
                when: "The reducer changes the update it was given, at any depth.",
                consequence: "The same update object is reduced again after each router and is saved as the task's \
                    write, so later calls and replays see something that the node never wrote.",
                fix: "Copy the update, or the item, before changing it.",
                exempt: "Filling in the missing id of a LangChain message.",
            },
            Rule::Nondeterministic => Page {
                severity: Error,
                when: "Equal inputs give different results, through a clock, randomness, hash order or hidden state.",
                consequence: "A router sees one result and the commit stores another, and a thread that is resumed \
                    or replayed in another process ends in another state.",
                fix: "Make ids and timestamps in the node and pass them in the update. In Python, replace \
                    `list(set(items))` with `list(dict.fromkeys(items))`. Keep what the reducer must remember in the state.",
                exempt: "Fresh ids on LangChain messages, except in a batch reducer. A generator that is seeded \
                    inside the call.",
            },
            Rule::SideEffect => Page {
                severity: Error,
                when: "The reducer touches a file, the network, a process or a variable outside itself.",
                consequence: "A reducer runs once per write, once more for each conditional edge, and again on \
                    replay, so the effect happens an unpredictable number of times.",
                fix: "Move the effect into a node.",
                exempt: "Printing, logging, importing, and a cache in front of a pure helper.",
            },
            Rule::Crashes => Page {
                severity: Error,
                when: "The reducer raises by accident, hangs or kills its process, on a reachable state and an \
                    update of the declared type.",
                consequence: "The step fails at its barrier, after every node in it has run, and fails again when \
                    the thread is resumed.",
                fix: "Handle the input, narrow the declared type, or refuse the input with an exception of your own.",
                exempt: "A `raise`, `throw` or `assert` in your code, a validating library's error, and inputs that were \
                    guessed because the type is loose.",
            },
            Rule::ReturnsNothing => Page {
                severity: Error,
                when: "Every call returns None or undefined.",
                consequence: "LangGraph stores what the reducer returns, so each write empties the channel.",
                fix: "Return the new state. Look for a missing `return`, and for methods such as `update` and \
                    `forEach`, which return nothing.",
                exempt: "A reducer that returns None for some updates only, as a reset.",
            },
            Rule::BatchingDependent => Page {
                severity: Error,
                when: "A batch reducer gives another state for one batch of writes than for the same writes in two.",
                consequence: "A DeltaChannel reduces step by step while it runs, but replays all its writes in one \
                    call when it loads, so the reloaded thread differs from the live one.",
                fix: "Apply the whole rule to each write in turn, inside the loop over the batch.",
                exempt: "Differences that are only float rounding.",
            },
            Rule::RequiredLaw => Page {
                severity: Error,
                when: "A law or an invariant that you require is violated.",
                consequence: "Whatever relies on that law or invariant can go wrong for the inputs shown.",
                fix: "Change the reducer until the witness passes, or stop requiring the law.",
                exempt: "Laws that you do not require. They are shown as traits.",
            },
            Rule::DuplicateInUpdate => Page {
                severity: Warning,
                when: "The reducer drops repeats across writes, but keeps them within one write.",
                consequence: "A node that returns one item twice, say from two overlapping searches, leaves a \
                    duplicate in a list that the rest of the graph takes to be unique.",
                fix: "Add each item to the seen set as you keep it.",
                exempt: "Reducers that append, replace or cap without dropping repeats, and those that replace all the rows of a group.",
            },
            Rule::LosesItem => Page {
                severity: Warning,
                when: "An update that names some items of a keyed collection loses or corrupts another.",
                consequence: "Data that no node asked to change disappears from the state, with no error.",
                fix: "Carry over every item that the update does not name. Look for positions that are reused \
                    after a removal, and for branches that skip an append.",
                exempt: "Caps, evictions, resets, replace reducers, and removals that the update asks for.",
            },
            Rule::BreaksAfterCheckpoint => Page {
                severity: Warning,
                when: "The reducer behaves differently on the state as LangGraph's serialiser gives it back.",
                consequence: "The first turn works. After a resume, or on the next turn, a tuple has become a list, \
                    a Counter a plain dict or a JavaScript Date a string, and the result changes or the reducer raises.",
                fix: "Convert the state on the way in, as in `Counter(existing)` or `new Date(existing)`, or keep \
                    plain data in it.",
                exempt: "A type that changes without changing the result.",
            },
            Rule::ReducerNotInstalled => Page {
                severity: Error,
                when: "A field declares a reducer that LangGraph drops or rejects, or a subclass declares the field \
                    again without it.",
                consequence: "Where it is dropped, each write replaces the value and parallel writes raise \
                    InvalidUpdateError. Where it is rejected, the graph cannot be built.",
                fix: "Write `Annotated[T, reducer]` as the outermost type, with a function of exactly two positional \
                    parameters as the last item. With zod, register the reducer last, and do not wrap the field afterwards.",
                exempt: "`Required` and `NotRequired` around the annotation, and notes before the reducer.",
            },
            Rule::FirstWriteSkipsReducer => Page {
                severity: Warning,
                when: "The channel starts unset, and storing the first write as it is differs from reducing it.",
                consequence: "LangGraph starts a channel as `T()`. When that call fails, as for Optional, a union or \
                    Any, or in JavaScript when there is no `default`, the first write is stored without calling the reducer.",
                fix: "Declare a type that can be built empty, such as `list[str]`, and use NotRequired if the key \
                    may be missing. In JavaScript, give the field a `default`.",
                exempt: "Reducers that would have returned the first write unchanged.",
            },
            Rule::DefaultIgnored => Page {
                severity: Warning,
                when: "A reducer field's default differs from the value that its channel really starts with.",
                consequence: "LangGraph starts the channel as `T()` and never reads the default, so the first write \
                    is reduced into zero or an empty value.",
                fix: "Pass the value in the graph's input, or write it from the first node.",
                exempt: "Defaults that are None or empty.",
            },
            Rule::WriteConflict => Page {
                severity: Error,
                when: "Two tasks of one step write a key that has no reducer. Send targets and subgraph outputs count. It \
                    is a warning when only some routes or paths do it.",
                consequence: "LangGraph raises InvalidUpdateError at the barrier, even for equal values, and the step saves no \
                    checkpoint.",
                fix: "Give the key a reducer, write it from one node only, or give the subgraph an output schema without \
                    it.",
                exempt: "Branches that exclude each other, and a key whose reducer is reported as not installed.",
            },
            Rule::OrderDependent => Page {
                severity: Warning,
                when: "Tasks of one step write a key, and which value survives depends on their names or on the order of \
                    their Sends.",
                consequence: "One task's result is silently discarded, and renaming a node changes which.",
                fix: "Write only the entries that change, give each task its own key, collect all the values, or use a reducer that picks by content, such as \
                    the highest version.",
                exempt: "List order, float rounding, equal values, and different keys of a merged dict.",
            },
            Rule::Echo => Page {
                severity: Error,
                when: "A subgraph, or a node that returns the state it read, writes a value back, and reducing it again \
                    changes the state.",
                consequence: "What was already in the channel is added once more, or a removal is undone.",
                fix: "Return only what is new. Keep the key out of a subgraph's input or output schema, or call the \
                    subgraph from a node that returns only the added items.",
                exempt: "Reducers that absorb the echo, as add_messages does when nothing is removed.",
            },
            Rule::UnknownKey => Page {
                severity: Warning,
                when: "A node writes a key that no channel has.",
                consequence: "LangGraph drops the write without a word.",
                fix: "Correct the spelling, or add the key to the state.",
                exempt: "A subgraph's private keys.",
            },
            Rule::RouterMissesWrite => Page {
                severity: Warning,
                when: "A router reads a key that a sibling writes in the same step.",
                consequence: "The router sees the state from before the step, plus its own node's writes, so it decides on a stale \
                    value.",
                fix: "Put the router after a node that joins the branches.",
                exempt: "A router that reads the last item of what its own node has just written.",
            },
            Rule::JoinRunsTwice => Page {
                severity: Warning,
                when: "Branches of unequal length trigger one node in two steps.",
                consequence: "The node runs twice, the first time on half the results.",
                fix: "Join with a list, as in `add_edge([a, b], node)`, or add the node with `defer=True`.",
                exempt: "Loops, and branches that exclude each other.",
            },
            Rule::MutatesSnapshot => Page {
                severity: Error,
                when: "A node changes a channel's value in place.",
                consequence: "The value is shared with parallel tasks and with checkpoints that are being saved, so the change \
                    bypasses the reducer and lands in the order that tasks finish.",
                fix: "Copy the value before changing it, and return the change as an update.",
                exempt: "Setting a key on the node's own copy of the state dict.",
            },
            Rule::FinishOrderDependent => Page {
                severity: Error,
                when: "Two finish orders of one graph and one input committed different states.",
                consequence: "The result depends on how fast each model or tool answers, so it cannot be reproduced.",
                fix: "Stop reducers and nodes from changing shared values in place. `reducer-lab check` points at the \
                    lines.",
                exempt: "Fresh ids, clocks and random choices, which also differ when the order is the same.",
            },
            Rule::NotReproduced => Page {
                severity: Warning,
                when: "Folding a recorded step's writes with today's reducer does not give the value that was stored.",
                consequence: "A thread that is replayed or forked from before that step ends in another state, and a \
                    DeltaChannel loads with another value.",
                fix: "If the reducer was changed on purpose, migrate or retire the old threads. If not, look for a \
                    clock, randomness or mutation with `reducer-lab check`.",
                exempt: "Fresh ids on LangChain messages, and steps that were edited or run twice.",
            },
        }
    }
}
