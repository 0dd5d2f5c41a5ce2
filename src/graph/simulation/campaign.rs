//! Runs one graph until its nodes have run, varies the order where its tasks meet, and shrinks what that finds.

use std::collections::BTreeSet;

use super::annotate::annotate;
use super::budget::Budget;
use super::history::keys_with_calls;
use super::inputs::Given;
use super::meetings::Meetings;
use super::progress::Progress;
use super::sightings::{Sighting, Sightings};
use super::stage::Stage;
use crate::graph::explore::Observation;
use crate::graph::facts::BlindSpot;
use crate::graph::fuzz::unexplained_stop;
use crate::graph::options::Options;
use crate::graph::refold::{self, Channels, TaskOrder};
use crate::model::coverage::GraphCoverage;
use crate::model::error::{Error, Result};
use crate::model::finding::Finding;
use crate::model::fuzz_report::{FuzzSummary, GraphReport};
use crate::model::rule::Rule;
use crate::model::script::Script;

/// How often a node that no run reached is called alone before it is given up.
const TRIES_ALONE: usize = 4;

pub(crate) struct Simulated {
    pub findings: Vec<Finding>,
    pub coverage: GraphCoverage,
    pub has_run: BTreeSet<String>,
    /// Those of them that did not have to be called alone.
    pub reached: BTreeSet<String>,
    /// The nodes that wrote to a list which held something, each with its key, without echoing it.
    pub clean_writes: BTreeSet<(String, String)>,
    /// The keys that some node wrote, though its source shows no such write.
    pub surprises: BTreeSet<String>,
    pub summary: FuzzSummary,
    /// What the runs could not see.
    pub gaps: Vec<BlindSpot>,
    /// Why steps, or orders of them, may have been missed.
    pub doubts: Vec<String>,
    /// What ended the runs before their time.
    pub failure: Option<Error>,
}

struct Campaign<'a, S> {
    stage: &'a S,
    options: &'a Options,
    budget: &'a Budget,
    progress: Progress,
    sightings: Sightings,
    meetings: Meetings,
    task_order: TaskOrder,
    /// The nodes that ran to their end without being called alone.
    reached: BTreeSet<String>,
    gaps: Vec<BlindSpot>,
    clean_writes: BTreeSet<(String, String)>,
    /// Why the runs ended early, unless one of them did not.
    early_end: Option<Option<String>>,
    /// The first script in which a model was sent a tool call, and the keys that its calls were written to.
    with_tool_calls: Option<(Script, BTreeSet<String>)>,
}

/// `stored` are the scripts of known findings, which are run first.
pub(crate) fn simulate<S: Stage>(
    stage: &S,
    given: &Given,
    stored: &[&Script],
    budget: &Budget,
    options: &Options,
) -> Simulated {
    let mut campaign = Campaign {
        stage,
        options,
        budget,
        progress: Progress::default(),
        sightings: Sightings::default(),
        meetings: Meetings::default(),
        task_order: TaskOrder::default(),
        reached: BTreeSet::new(),
        gaps: Vec::new(),
        clean_writes: BTreeSet::new(),
        early_end: None,
        with_tool_calls: None,
    };
    let mut whole_runs = 0;
    let mut all = || {
        for &script in stored {
            campaign.meetings.forget();
            campaign.play(script.clone())?;
        }
        let searched = campaign.search(given);
        whole_runs = campaign.progress.runs;
        searched?;
        campaign.try_long_histories(given)?;
        campaign.call_the_rest_alone(given)?;
        campaign.shrink()
    };
    let failure = all().err();
    campaign.finish(given, whole_runs, failure)
}

impl<S: Stage> Campaign<'_, S> {
    fn search(&mut self, given: &Given) -> Result<()> {
        let brief = self.stage.author().brief.clone();
        let mut played: Vec<Script> = Vec::new();
        for number in 0..self.budget.runs.max(given.inputs.len()) {
            let mut author = self.stage.author();
            let is_complete = self.progress.missing(&brief).is_empty() && !author.has_untried_answers();
            let is_settled = is_complete && !self.sightings.has_a_constant_failure(self.progress.runs);
            let patience = self.budget.quiet_runs * if is_settled { 1 } else { 3 };
            let is_spent = self.progress.quiet_runs >= patience || self.progress.tasks >= self.budget.tasks;
            if is_spent && number >= given.inputs.len() {
                break;
            }
            author.favoured.clear();
            author.has_guessed = false;
            author.has_given_input = !given.inputs.is_empty();
            // Some code takes nothing but a real dict.
            let has_spies = !self.progress.needs.has_stopped || number % 3 != 1;
            let steered = if number > 1 && number % 3 != 0 { self.progress.steered(&mut author) } else { None };
            let mut script = author.opening(number, given, &self.progress.needs);
            if let Some(steered) = steered.filter(|it| !it.answers.is_empty()) {
                script = Script { turns: steered.turns, answers: steered.answers, ..script };
            }
            let is_repeat = played.contains(&script) && author.has_spies == has_spies;
            author.has_spies = has_spies;
            drop(author);
            if is_repeat {
                self.progress.quiet_runs += 1;
                continue;
            }
            self.play(script)?;
            played.push(self.stage.author().script.clone());
        }
        Ok(())
    }

    /// No run is long enough to reach the window of a trim.
    fn try_long_histories(&mut self, given: &Given) -> Result<()> {
        let Some((known, keys)) = self.with_tool_calls.take().filter(|_| given.inputs.is_empty()) else {
            return Ok(());
        };
        self.stage.author().is_terse = true;
        for is_shifted in [false, true] {
            let is_broken = |it: &Sighting| it.finding.rule == Rule::BrokenHistory;
            let script = self.stage.author().after_a_long_history(&known, &keys, is_shifted);
            let Some(script) = script.filter(|_| !self.sightings.0.iter().any(is_broken)) else { break };
            let seen = self.observe(script)?;
            let script = self.stage.author().script.clone();
            let found = self.judge(seen, &script).into_iter().filter(is_broken);
            self.sightings.add(found.map(|it| Sighting { runs: 0, ..it }).collect());
        }
        self.stage.author().is_terse = false;
        Ok(())
    }

    fn call_the_rest_alone(&mut self, given: &Given) -> Result<()> {
        let brief = self.stage.author().brief.clone();
        self.stage.author().has_given_input = false;
        for part in (0..TRIES_ALONE).flat_map(|_| &brief.parts) {
            if self.progress.has_run.contains(&part.name) {
                continue;
            }
            let script = self.stage.author().alone(part, given, &self.progress.needs);
            if let Some(script) = script {
                self.play(script)?;
            }
        }
        Ok(())
    }

    fn observe(&self, script: Script) -> Result<Observation<S::Run>> {
        self.stage.author().begin(script);
        let mut seen = self.stage.observe()?;
        annotate(&mut seen.log, &self.stage.author().brief.facts);
        let orders = self.options.task_orders();
        refold::observed::refold(&seen.facts, &mut seen.log, &self.stage.channels(&seen.run), orders)?;
        Ok(seen)
    }

    fn play(&mut self, script: Script) -> Result<()> {
        let mut seen = self.observe(script)?;
        let script = self.stage.author().script.clone();
        self.progress.note(&seen.log, self.stage.remarks(&seen.run), &mut self.stage.author());
        self.note_clean_writes(&seen);
        for spot in &seen.facts.blind_spots {
            if !self.gaps.contains(spot) {
                self.gaps.push(spot.clone());
            }
        }
        if script.alone.is_none() {
            self.task_order.note(&seen.log);
            if seen.log.tasks().iter().any(|(.., task)| !task.behaviour.prompts.is_empty()) {
                self.with_tool_calls.get_or_insert_with(|| (script.clone(), keys_with_calls(&seen.log)));
            }
            let early_end = unexplained_stop(&seen.log);
            self.early_end = Some(self.early_end.take().unwrap_or(early_end.clone()).and(early_end));
            self.meetings.vary(self.stage, &mut seen, self.budget, self.options.seed)?;
            let ended = self.stage.remarks(&seen.run).attempts.iter().filter(|it| it.stop.is_none() && !it.is_inner);
            self.reached.extend(ended.map(|it| it.name.clone()));
        }
        let found = self.judge(seen, &script);
        self.sightings.add(found);
        Ok(())
    }

    fn note_clean_writes(&mut self, Observation { facts, log, run }: &Observation<S::Run>) {
        let channels = self.stage.channels(run);
        for (step, _, task) in log.tasks().into_iter().filter(|(step, ..)| log.steps[*step].echoes.is_empty()) {
            let onto_something = task.behaviour.writes.iter().filter(|it| channels.length(step, &it.key) > Some(0));
            self.clean_writes.extend(onto_something.map(|it| (facts.node_name(task.node).into(), it.key.clone())));
        }
    }

    fn judge(&self, Observation { facts, mut log, run }: Observation<S::Run>, script: &Script) -> Vec<Sighting> {
        let (remarks, mut script) = (self.stage.remarks(&run), script.clone());
        if remarks.has_read_data {
            let mut mask = self.stage.author().mask();
            mask.cover(&mut log);
            mask.cover_keys(&mut log);
            for value in script.turns.iter_mut().chain(script.answers.iter_mut().map(|it| &mut it.value)) {
                *value = mask.masked(value);
            }
        }
        let sure_steps =
            if script.alone.is_some() { 0 } else { remarks.first_doubtful_step.map_or(usize::MAX, |it| it + 1) };
        Sighting::all_in(&facts, &self.stage.author().brief.facts, &log, &script, sure_steps)
    }

    fn shrink(&mut self) -> Result<()> {
        if self.progress.tasks >= self.budget.tasks {
            return Ok(());
        }
        let mut sightings = std::mem::take(&mut self.sightings);
        let mut author = self.stage.author();
        (author.is_terse, author.has_spies, author.has_given_input) = (true, true, false);
        drop(author);
        let shrunk = sightings.0.iter_mut().try_for_each(|it| self.shrink_one(it));
        self.sightings = sightings;
        shrunk
    }

    fn shrink_one(&self, sighting: &mut Sighting) -> Result<()> {
        let mut failed = Vec::new();
        for _ in 0..self.budget.shrinks {
            let Some(candidate) = sighting.simpler_scripts().into_iter().find(|it| !failed.contains(it)) else { break };
            let seen = self.observe(candidate.clone())?;
            let script = self.stage.author().script.clone();
            let is_as_good = |it: &Sighting| {
                it.is_same_fault(sighting)
                    && (it.is_doubtful, it.finding.severity) <= (sighting.is_doubtful, sighting.finding.severity)
            };
            if let Some(simpler) = self.judge(seen, &script).into_iter().find(is_as_good) {
                sighting.take_witness_of(simpler);
            }
            failed.push(candidate);
        }
        Ok(())
    }

    fn finish(self, given: &Given, whole_runs: usize, failure: Option<Error>) -> Simulated {
        let brief = self.stage.author().brief.clone();
        let coverage = self.progress.coverage(&brief);
        let findings: Vec<Finding> = self.sightings.0.into_iter().map(|it| it.into_finding(whole_runs)).collect();
        // On the user's own input, it is no excuse that a node runs on some other state.
        let excused = if given.inputs.is_empty() { &self.progress.has_run } else { &self.reached };
        let unended = brief.parts.iter().filter(|part| !excused.contains(&part.name));
        let stopped = unended.filter_map(|part| self.progress.stops.get_key_value(&part.name));
        let inner = self.progress.inner_stops.iter().filter_map(|(name, stop)| Some((name, stop.as_ref()?)));
        let stopped = stopped.chain(inner).map(|(name, why)| format!("`{name}` never ran to its end: {why}"));
        let doubts: Vec<String> = self.early_end.flatten().into_iter().chain(self.meetings.doubts()).collect();
        let mut undecided: Vec<String> = doubts.iter().cloned().chain(stopped).collect();
        undecided.dedup();
        let shown = GraphReport {
            name: brief.facts.name.clone(),
            runs: self.meetings.shown,
            undecided,
            ..GraphReport::default()
        };
        let races = findings.iter().any(|it| it.rule == Rule::FinishOrderDependent);
        let summary = FuzzSummary {
            schedules: self.meetings.schedules,
            exhaustive: (!self.meetings.is_sampled).into(),
            threaded: self.meetings.is_threaded.into(),
            finish_order_dependent: races.into(),
            ..self.task_order.summary(shown)
        };
        Simulated {
            findings,
            coverage,
            has_run: self.progress.has_run,
            surprises: self.progress.surprises,
            reached: self.reached,
            clean_writes: self.clean_writes,
            summary,
            gaps: self.gaps,
            doubts,
            failure,
        }
    }
}
