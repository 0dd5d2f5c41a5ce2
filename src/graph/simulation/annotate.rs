//! Adds to the log of a run what only source shows.

use std::sync::Arc;

use crate::graph::behaviour::{Behaviour, Doer, Write};
use crate::graph::facts::{ChannelKind, Facts};
use crate::graph::log::RunLog;

pub(super) fn annotate(log: &mut RunLog, source: &Facts) {
    for task in log.steps.iter_mut().flat_map(|step| &mut step.tasks) {
        let Some(read) = source.nodes.get(task.node) else { continue };
        let seen = Arc::make_mut(&mut task.behaviour);
        give_lines(seen, read);
        for tool in std::mem::take(&mut seen.idle_tools).into_iter().map(Doer::Tool) {
            seen.writes.extend(likely_writes(read, &tool, source));
        }
    }
}

/// A run only knows the function that writes or changes a key.
fn give_lines(seen: &mut Behaviour, read: &Behaviour) {
    for write in &mut seen.writes {
        let own = read.writes_to(&write.key).filter(|it| it.by == write.by);
        let likeness = |it: &&Write| (it.value != write.value, it.write_back.is_some() != write.write_back.is_some());
        if let Some(location) = own.min_by_key(likeness).map(|it| it.location.clone()) {
            write.location = location;
        }
    }
    for change in &mut seen.changes {
        if let Some(spelt) = read.changes.iter().find(|it| it.key == change.key && it.by != Doer::Router) {
            change.clone_from(spelt);
        }
    }
}

/// What a tool would have written with real services, as far as that can clash.
fn likely_writes(read: &Behaviour, tool: &Doer, source: &Facts) -> Vec<Write> {
    let plain = source.channels.keys().filter(|key| source.is_kind(key, ChannelKind::Plain));
    let writes = plain.filter_map(|key| read.writes_to(key).find(|it| it.by == *tool));
    writes.map(|it| Write { is_certain: false, write_back: None, ..it.clone() }).collect()
}
