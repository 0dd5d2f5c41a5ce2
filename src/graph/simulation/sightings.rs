//! Gathers what the rules find in many runs, and keeps the best witness of each fault.

use crate::graph::facts::Facts;
use crate::graph::log::{RunLog, Stop};
use crate::graph::routes;
use crate::graph::rules::{self, Findings};
use crate::model::finding::{Evidence, Finding};
use crate::model::rule::{Rule, Severity};
use crate::model::script::{Answer, AnswerKind, Script};
use crate::model::value::Value;

pub(super) struct Sighting {
    pub finding: Finding,
    pub script: Script,
    /// It came after something that was invented.
    pub is_doubtful: bool,
    /// How many of the ordinary runs showed it.
    pub runs: usize,
}

#[derive(Default)]
pub(super) struct Sightings(pub Vec<Sighting>);

impl Sighting {
    /// What the rules find in one run. `sure_steps` says how many of its steps follow from nothing invented.
    pub fn all_in(facts: &Facts, source: &Facts, log: &RunLog, script: &Script, sure_steps: usize) -> Vec<Self> {
        let found = |log: &RunLog, is_doubtful| {
            let (mut facts, mut findings) = (facts.clone(), Findings::default());
            routes::learn(&mut facts, log);
            rules::apply(&facts, source, log, &mut findings);
            findings.merged().into_iter().map(move |finding| Self {
                finding,
                script: script.clone(),
                is_doubtful,
                runs: 1,
            })
        };
        if sure_steps > log.steps.len() {
            return found(log, false).collect();
        }
        let divergence = log.divergence.clone().filter(|it| it.step + 1 < sure_steps);
        // An invented route may be why the run ended, but not why a channel refused its writes.
        let is_refused =
            sure_steps == log.steps.len() && matches!(log.stop, Some(Stop::Conflict(_) | Stop::Reducer(_)));
        let stop = if is_refused { log.stop.clone() } else { Some(Stop::Other("what follows is invented".into())) };
        let start = RunLog { divergence, stop, ..RunLog::new(log.kind, log.steps[..sure_steps].into()) };
        let mut all: Vec<Self> = found(&start, false).collect();
        let later: Vec<Self> = found(log, true).filter(|it| all.iter().all(|sure| !sure.is_same_fault(it))).collect();
        all.extend(later.into_iter().filter(|it| !may_be_invented(&it.finding)));
        all
    }

    pub fn is_same_fault(&self, other: &Self) -> bool {
        self.finding.is_same_fault(&other.finding)
    }

    /// Simpler scripts to try, the boldest first. The steps of a race are counted in its own script, so that stays.
    pub fn simpler_scripts(&self) -> Vec<Script> {
        let (script, mut all) = (&self.script, Vec::new());
        if matches!(self.finding.witness, Evidence::Schedules(_)) {
            return all;
        }
        if script.turns.len() > 1 {
            all.push(Script { turns: script.turns[..1].into(), ..script.clone() });
        }
        let replies = || script.answers.iter().enumerate().filter(|(_, it)| it.value.get("tool_calls").is_some());
        for (index, answer) in replies() {
            // The reply is then the first of the run.
            if let Some((first, original)) =
                replies().next().filter(|(first, it)| *first < index && it.site == answer.site)
            {
                let mut answers = script.answers[..=first].to_vec();
                answers[first] = Answer { value: answer.value.clone(), ..original.clone() };
                all.push(Script { answers, ..script.clone() });
            }
        }
        let drawn = |it: &Answer| it.kind == AnswerKind::Reply && it.value.get("tool_calls").is_some();
        if let Some(last) = script.answers.iter().rposition(drawn) {
            all.push(Script { answers: script.answers[..last].into(), ..script.clone() });
        }
        for (turn, input) in script.turns.iter().enumerate() {
            let Value::Map(entries) = input else { continue };
            for left_out in 0..entries.len() {
                let mut simpler = script.clone();
                simpler.turns[turn] = Value::Map([&entries[..left_out], &entries[left_out + 1..]].concat());
                all.push(simpler);
            }
        }
        all
    }

    pub fn ends_the_run(&self) -> bool {
        matches!(self.finding.rule, Rule::WriteConflict | Rule::BrokenHistory | Rule::Crashes)
            || (self.finding.rule, self.finding.severity) == (Rule::BadWrite, Severity::Error)
    }

    /// Even its simplest script has a reply that calls tools, which a model need not give.
    fn needs_a_call(&self) -> bool {
        self.script.answers.iter().any(|it| it.value.get("tool_calls").is_some())
    }

    /// A guess is never an error, and nor is a failure that needs some route or reply, or an earlier turn.
    pub fn into_finding(self, whole_runs: usize) -> Finding {
        let needs_luck = self.ends_the_run() && (self.runs < whole_runs || self.needs_a_call());
        let is_certain = !self.is_doubtful && !needs_luck && self.script.turns.len() == 1;
        Finding { run: Some(Box::new(self.script)), ..self.finding }.warning_unless(is_certain)
    }

    pub fn take_witness_of(&mut self, simpler: Self) {
        *self = Self { runs: self.runs, ..simpler };
    }
}

/// Whether an invented write, route or state is enough to bring the finding about.
fn may_be_invented(finding: &Finding) -> bool {
    match finding.rule {
        // An invented write may equal a real one, which then only seems to be written back.
        Rule::Echo => finding.severity == Severity::Warning,
        Rule::JoinNeverRuns
        | Rule::UnknownRead
        | Rule::StuckLoop
        | Rule::BadWrite
        | Rule::BrokenHistory
        | Rule::MissingReducer => true,
        _ => false,
    }
}

impl Sightings {
    /// Whether some failure has been in each of `runs`, so that more must show whether it always is.
    pub fn has_a_constant_failure(&self, runs: usize) -> bool {
        self.0.iter().any(|it| it.ends_the_run() && it.runs >= runs)
    }

    pub fn add(&mut self, of_one_run: Vec<Sighting>) {
        for new in of_one_run {
            let Some(known) = self.0.iter_mut().find(|known| known.is_same_fault(&new)) else {
                self.0.push(new);
                continue;
            };
            known.runs += 1;
            let rank = |it: &Sighting| (it.is_doubtful, it.finding.severity, it.script.turns.len());
            if rank(&new) < rank(known) {
                known.take_witness_of(new);
            }
        }
    }
}
