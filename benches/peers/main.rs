//! reducer-lab beside its peers. `cargo bench` times each pair in one run, and prints the ratios.

mod draws;
#[path = "../../tests/support/environment.rs"]
#[expect(dead_code, reason = "only the newest LangGraph is timed")]
mod environment;
mod faults;
#[path = "../../tests/support/planted.rs"]
mod planted;
mod rates;
mod rust_reducers;
mod schedules;
mod workers;

fn main() {
    let mut rates = rates::Rates::new();
    rust_reducers::measure(&mut rates);
    faults::measure(&mut rates);
    schedules::measure(&mut rates);
    workers::measure(&mut rates);
    rates.print();
}
