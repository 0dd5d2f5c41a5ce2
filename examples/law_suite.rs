//! A law suite, as another crate would keep it under `tests/`.
#![cfg(test)]

use std::collections::BTreeMap;

use reducer_lab::{Law, Reducer};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Bid {
    amount: u32,
    bidder: String,
}

fn best_bids(best: &mut BTreeMap<String, Bid>, bids: BTreeMap<String, Bid>) {
    for (lot, bid) in bids {
        if best.get(&lot).is_none_or(|known| *known < bid) {
            best.insert(lot, bid);
        }
    }
}

#[test]
fn bids_may_arrive_in_any_order_and_twice() {
    let report = Reducer::new("best_bids", best_bids).require([Law::Commutativity, Law::Idempotence]).check();
    report.write_files("target/reports", "best_bids").unwrap();
    report.assert_holds();
}
