//! Answers a run's questions: from its script where that has the answer, and else with what has been tried least.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use rand::RngExt;

use super::brief::{Brief, Hints};
use super::draw::{Drawer, WORDS};
use super::question::{Question, Topic};
use crate::model::mask::Mask;
use crate::model::script::{Answer, Script};
use crate::model::shape::Shape;
use crate::model::value::Value;
use crate::reducer::generate::{Random, stream};

/// A kind of text on which its node stopped counts as tried this many times more.
const SETBACK: usize = 4;
/// Calls in which a tool stopped are made again this often.
pub(super) const RETRIES: usize = 4;

pub(crate) struct Author {
    pub(super) brief: Arc<Brief>,
    pub(super) random: Random,
    /// Its answers are those of the run so far.
    pub script: Script,
    /// Whether nodes get stand-ins for the state, which note what they read.
    pub has_spies: bool,
    /// Whether the input is the user's own, so that a misfit is theirs to mend.
    pub has_given_input: bool,
    /// Whether a value of no known type was drawn, which may be what a failure is due to.
    pub has_guessed: bool,
    /// Literals that lead to the node that is wanted next.
    pub(super) favoured: Vec<Value>,
    /// New questions get the plainest answer.
    pub(super) is_terse: bool,
    /// Keys that some code looked up in vain, in something other than the state.
    pub(super) missed_keys: BTreeSet<String>,
    /// How often each tool has stopped. Such a tool may take nothing but its own literals.
    pub(super) stops: HashMap<String, usize>,
    /// The calls that this run chose: the site, the option, and its tools.
    pub(super) last_calls: Vec<(String, usize, Vec<String>)>,
    source_mask: OnceLock<Mask>,
    known: HashMap<String, Answer>,
    /// How often each option was taken, for each site and kind of choice.
    tried: HashMap<(String, Choice), Vec<usize>>,
    /// The kind of text that each site got last in this run.
    pub(super) last_texts: HashMap<String, usize>,
    pub(super) rounds: HashMap<String, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Choice {
    Calls,
    Text,
    Person,
    Route,
}

impl Author {
    pub fn new(brief: Arc<Brief>, seed: u64) -> Self {
        Self {
            brief,
            random: stream(seed, 0),
            script: Script::default(),
            has_spies: true,
            has_given_input: false,
            has_guessed: false,
            favoured: Vec::new(),
            is_terse: false,
            missed_keys: BTreeSet::new(),
            stops: HashMap::new(),
            last_calls: Vec::new(),
            source_mask: OnceLock::new(),
            known: HashMap::new(),
            tried: HashMap::new(),
            last_texts: HashMap::new(),
            rounds: HashMap::new(),
        }
    }

    pub fn begin(&mut self, mut script: Script) {
        self.known = script.answers.drain(..).map(|answer| (answer.place.clone(), answer)).collect();
        self.script = script;
        self.rounds.clear();
        self.last_texts.clear();
        self.last_calls.clear();
    }

    pub fn answer(&mut self, question: &Question) -> Value {
        let (Question { place, site, .. }, kind) = (question, question.topic.kind());
        if let Some(again) = self.script.answers.iter().find(|it| it.place == *place && it.kind == kind) {
            return again.value.clone();
        }
        let known = self
            .known
            .remove(place)
            .filter(|it| it.site == *site && it.kind == kind && question.topic.admits(&it.value));
        let value = known.map_or_else(|| self.draw(question), |it| it.value);
        self.script.answers.push(Answer { place: place.clone(), site: site.clone(), kind, value: value.clone() });
        value
    }

    /// `node` stopped, perhaps on the text or the arguments that it was given.
    pub(super) fn note_stop(&mut self, node: &str) {
        let stops = self.stops.entry(node.into()).or_default();
        *stops += 1;
        let is_worth_a_retry =
            |(.., tools): &&(_, _, Vec<String>)| *stops <= RETRIES && tools.iter().any(|it| it == node);
        for (site, option, _) in self.last_calls.iter().filter(is_worth_a_retry) {
            self.tried.entry((site.clone(), Choice::Calls)).and_modify(|counts| counts[*option] = 0);
        }
        for (site, &option) in self.last_texts.iter().filter(|(site, _)| site.rsplit('/').next() == Some(node)) {
            self.tried.entry((site.clone(), Choice::Text)).and_modify(|counts| counts[option] += SETBACK);
        }
    }

    /// Shows only the words of the source and of what was drawn.
    pub(super) fn mask(&self) -> Mask {
        let of_the_source = || {
            let mut mask = Mask::default();
            mask.allow(&WORDS.join(" "));
            mask.allow("content tool_calls name args update goto stand-in call reply");
            self.brief.facts.channels.keys().for_each(|key| mask.allow(key));
            self.brief.source.iter().for_each(|text| mask.allow(text));
            mask
        };
        let mut mask = self.source_mask.get_or_init(of_the_source).clone();
        if self.has_given_input {
            self.script.turns.iter().for_each(|input| mask.allow_value(input));
        }
        mask
    }

    /// Whether some model has tools, or pairs of them, that it has not called, or a person has answers left.
    pub(super) fn has_untried_answers(&self) -> bool {
        let matters =
            |(site, choice): &(String, Choice)| matches!(choice, Choice::Calls | Choice::Person) && !site.contains('/');
        self.tried.iter().any(|(question, counts)| matters(question) && counts.contains(&0))
    }

    pub(super) fn least_tried(&mut self, site: &str, choice: Choice, options: usize) -> usize {
        let counts = self.tried.entry((site.into(), choice)).or_default();
        counts.resize(options.max(counts.len()), 0);
        let least = counts[..options].iter().min();
        let candidates: Vec<usize> = (0..options).filter(|&option| Some(&counts[option]) == least).collect();
        let chosen = candidates[self.random.random_range(0..candidates.len())];
        counts[chosen] += 1;
        chosen
    }

    /// What the asking code compares with, or else what any node does, since a value may be tested steps later.
    pub(super) fn literals(&mut self, hints: &Hints) -> Vec<Value> {
        if !self.favoured.is_empty() && self.random.random_ratio(2, 3) {
            return self.favoured.clone();
        }
        if !hints.literals.is_empty() && self.random.random_ratio(3, 4) {
            return hints.literals.clone();
        }
        self.brief.hints().flat_map(|hints| hints.literals.iter().cloned()).collect()
    }

    pub(super) fn drawer<'a>(&'a mut self, literals: &'a [Value]) -> Drawer<'a> {
        let (random, has_guessed) = (&mut self.random, &mut self.has_guessed);
        Drawer { random, literals, prefers_literals: false, missed_keys: &self.missed_keys, has_guessed }
    }

    pub(super) fn value(&mut self, shape: &Shape, hints: &Hints) -> Value {
        let literals = self.literals(hints);
        self.drawer(&literals).value(shape)
    }

    fn draw(&mut self, question: &Question) -> Value {
        let Question { site, hints, topic, .. } = question;
        match topic {
            Topic::Reply(terms) => self.reply(question, terms),
            Topic::Structured { schema } => self.json(schema, hints),
            Topic::Typed {} => self.value(&Shape::Str, hints),
            Topic::Resume {} => self.resumption(site, hints),
            Topic::Write { node } => self.write(node),
            Topic::Route { node } => self.route(node, 1..usize::MAX),
            Topic::Choice { count } => Value::Int(self.least_tried(site, Choice::Route, *count) as i128),
        }
    }

    pub(super) fn json_of(&mut self, shape: &Shape, hints: &Hints) -> Value {
        self.value(shape, hints).rewritten(&mut as_list)
    }

    pub(super) fn json(&mut self, schema: &serde_json::Value, hints: &Hints) -> Value {
        self.json_of(&Shape::of_json_schema(schema), hints)
    }
}

/// JSON has no tuples.
pub(super) fn as_list(part: Value) -> Value {
    if let Value::Seq(_, items) = part { Value::list(items) } else { part }
}
