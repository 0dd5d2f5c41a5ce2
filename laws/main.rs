//! The built-in reducers against the five laws: one test for each cell of the table.

mod table;

use table::Expected::{Breaks, Holds, NotApplicable, OnlyFreshIds, OnlyListOrder};

table::laws! {
    //                purity        associativity  commutativity  idempotence  none_safety
    merge_orders:     Holds,        Holds,         Breaks,        Holds,       Breaks;
    latest_orders:    Holds,        Holds,         Holds,         Holds,       Holds;
    dedup_ids:        Holds,        Holds,         Breaks,        Holds,       Breaks;
    unique_ids:       Holds,        Holds,         OnlyListOrder, Holds,       Holds;
    add_messages:     OnlyFreshIds, Breaks,        Breaks,        Breaks,      Breaks;
    append:           Holds,        Holds,         OnlyListOrder, Breaks,      NotApplicable;
    append_batch:     Holds,        Holds,         OnlyListOrder, Breaks,      NotApplicable;
    append_in_place:  Breaks,       Holds,         OnlyListOrder, Breaks,      NotApplicable;
    add:              Holds,        Holds,         Holds,         Breaks,      NotApplicable;
    max:              Holds,        Holds,         Holds,         Holds,       NotApplicable;
    min:              Holds,        Holds,         Holds,         Holds,       NotApplicable;
    union:            Holds,        Holds,         Holds,         Holds,       NotApplicable;
    last_write:       Holds,        Holds,         Breaks,        Holds,       Holds;
}
