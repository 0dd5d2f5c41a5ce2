//! Schedules per second of eight tasks that append to one list.

use reducer_lab::Reducer;
use reducer_lab::fuzz::{Graph, Options, START};
use shuttle::sync::{Arc, Mutex};

use crate::rates::{Clock, Rates};
use crate::workers::python_peer;

const TASKS: u32 = 8;
const ALL_ORDERS: usize = 40_320;
const SHUTTLE_SCHEDULES: usize = 3_000;

fn append_on_threads() {
    let list = Arc::new(Mutex::new(Vec::new()));
    let spawn = |task| {
        let list = list.clone();
        shuttle::thread::spawn(move || list.lock().unwrap().push(task))
    };
    (0..TASKS).map(spawn).collect::<Vec<_>>().into_iter().for_each(|thread| thread.join().unwrap());
    assert_eq!(list.lock().unwrap().len(), TASKS as usize);
}

pub fn measure(rates: &mut Rates) {
    let mut graph = Graph::new("timed");
    let list = graph.channel("list", &Reducer::new("append", |list: &mut Vec<u32>, more: &[u32]| list.extend(more)));
    for number in 0..TASKS {
        graph.node(&number.to_string(), move |task| task.write(list, vec![number])).edge(START, &number.to_string());
    }
    let fuzz =
        |seed| graph.fuzz_with(&Options { seed, orders: ALL_ORDERS, ..Options::default() }).fuzz.unwrap().schedules;
    let [ours, one, two, shuttle, langgraph] =
        ["reducer-lab", "one core elapsed", "two cores elapsed", "shuttle", "LangGraph"]
            .map(|it| format!("schedules, {it}"));
    rates.measure(&ours, Clock::OneCore, fuzz);
    rates.measure(&one, Clock::Elapsed(1), fuzz);
    rates.measure(&two, Clock::Elapsed(2), fuzz);
    rates.measure(&shuttle, Clock::OneCore, |_| {
        shuttle::check_random(append_on_threads, SHUTTLE_SCHEDULES);
        SHUTTLE_SCHEDULES
    });
    rates.measure_reported(&langgraph, |_| python_peer("langgraph"));
    [(&ours, &shuttle), (&ours, &langgraph), (&two, &one)].into_iter().for_each(|(a, b)| rates.compare(a, b));
}
