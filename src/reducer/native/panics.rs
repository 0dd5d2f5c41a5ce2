//! Turns a reducer's panic into a result, without the message that Rust would print for each.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::model::outcome::{Failure, FailureKind};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Failure>> = const { RefCell::new(None) };
}

#[inline]
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Failure> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if CATCHING.get() {
                let failure = Failure::new(FailureKind::Crash, "panic", info.payload_as_str().unwrap_or_default());
                CAUGHT.set(Some(Failure { location: info.location().map(Into::into), ..failure }));
            } else {
                previous(info);
            }
        }));
    });
    let was_catching = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(was_catching);
    result.map_err(|_| CAUGHT.take().unwrap_or_else(|| Failure::new(FailureKind::Crash, "panic", "")))
}
