//! Answers a run's questions: from its script where that has the answer, and else with what has been tried least.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::brief::{Brief, Hints};
use super::draw::{Drawer, holds_messages, message};
use super::question::{Question, ReplyTerms, Tool, Topic};
use crate::graph::behaviour::{Move, Write};
use crate::graph::facts::ChannelKind;
use crate::graph::sketch::Hole;
use crate::model::messages::is_message;
use crate::model::script::{Answer, Script};
use crate::model::shape::Shape;
use crate::model::value::Value;
use crate::reducer::generate::{Random, stream};

/// After this many replies in a row that call tools, the model answers.
const MAX_ROUNDS: usize = 3;
/// A kind of text on which its node stopped counts as tried this many times more.
const SETBACK: usize = 4;
/// Calls in which a tool stopped are made again this often.
const RETRIES: usize = 4;
/// What people say to an interrupt whose code does not show what it expects.
const USUAL_ANSWERS: [&str; 2] = ["yes", "no"];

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
    stops: HashMap<String, usize>,
    /// The calls that this run chose: the site, the option, and its tools.
    last_calls: Vec<(String, usize, Vec<String>)>,
    known: HashMap<String, Answer>,
    /// How often each option was taken, for each site and kind of choice.
    tried: HashMap<(String, Choice), Vec<usize>>,
    /// The kind of text that each site got last in this run.
    last_texts: HashMap<String, usize>,
    rounds: HashMap<String, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Choice {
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
        let known = self.known.remove(place).filter(|it| it.site == *site && it.kind == kind);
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

    /// Whether some model has tools, or pairs of them, that it has not called.
    pub(super) fn has_untried_calls(&self) -> bool {
        self.tried
            .iter()
            .any(|((site, choice), counts)| *choice == Choice::Calls && !site.contains('/') && counts.contains(&0))
    }

    fn least_tried(&mut self, site: &str, choice: Choice, options: usize) -> usize {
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

    fn json(&mut self, schema: &serde_json::Value, hints: &Hints) -> Value {
        self.json_of(&Shape::of_json_schema(schema), hints)
    }

    fn reply(&mut self, question: &Question, terms: &ReplyTerms) -> Value {
        let called = self.calls(&question.site, terms);
        let rounds = self.rounds.entry(question.site.clone()).or_default();
        *rounds = if called.is_empty() { 0 } else { *rounds + 1 };
        if called.is_empty() {
            let content = match &terms.schema {
                Some(schema) => as_text(&self.json(schema, &question.hints)),
                None => self.text(question),
            };
            return Value::record([("content", content)]);
        }
        let mut calls: Vec<Value> = Vec::new();
        for tool in called {
            // A model does not make the very same call twice.
            let new = (0..RETRIES).map(|_| self.call(tool, &question.hints)).find(|call| !calls.contains(call));
            calls.push(new.unwrap_or_else(|| self.call(tool, &question.hints)));
        }
        Value::record([("content", "".into()), ("tool_calls", Value::list(calls))])
    }

    fn call(&mut self, tool: &Tool, of_the_caller: &Hints) -> Value {
        let brief = self.brief.clone();
        let hints = brief.part(&tool.name).map_or(of_the_caller, |it| &it.hints);
        let prefers_literals = self.stops.contains_key(&tool.name) && !hints.literals.is_empty();
        let literals = if prefers_literals { hints.literals.clone() } else { self.literals(hints) };
        let arguments =
            Drawer { prefers_literals, ..self.drawer(&literals) }.value(&Shape::of_json_schema(&tool.schema));
        let arguments =
            if arguments.entries().is_some() { arguments.rewritten(&mut as_list) } else { Value::Map(Vec::new()) };
        Value::record([("name", tool.name.as_str().into()), ("args", arguments)])
    }

    /// What a library's tools do beside each other is not the user's to mend, so only their own are called together.
    fn calls<'t>(&mut self, site: &str, terms: &'t ReplyTerms) -> Vec<&'t Tool> {
        let is_done = self.is_terse || self.rounds.get(site).is_some_and(|&rounds| rounds >= MAX_ROUNDS);
        if is_done || terms.tools.is_empty() {
            // The tool that stands for a structured answer comes last.
            return terms.tools.last().into_iter().filter(|_| terms.must_call).collect();
        }
        let mut options: Vec<Vec<&Tool>> = terms.tools.iter().map(|tool| vec![tool]).collect();
        let own: Vec<&Tool> = terms.tools.iter().filter(|tool| tool.is_own && terms.may_call_several).collect();
        options.extend(own.iter().map(|&tool| vec![tool, tool]));
        if own.len() > 1 {
            options.push(own);
        }
        if !terms.must_call {
            options.push(Vec::new());
        }
        let chosen = self.least_tried(site, Choice::Calls, options.len());
        self.last_calls.push((site.into(), chosen, options[chosen].iter().map(|tool| tool.name.clone()).collect()));
        options.swap_remove(chosen)
    }

    /// A word, one of the literals, a number, or JSON with the keys that the code looks up.
    fn text(&mut self, Question { site, hints, .. }: &Question) -> Value {
        if self.is_terse {
            return self.drawer(&[]).word();
        }
        let option = self.least_tried(site, Choice::Text, 4 + usize::from(!hints.keys.is_empty()));
        self.last_texts.insert(site.clone(), option);
        let literals = self.literals(hints);
        let texts: Vec<&Value> = literals.iter().filter(|it| it.as_str().is_some()).collect();
        match (option, texts.choose(&mut self.random)) {
            (1 | 2, Some(&literal)) => literal.clone(),
            (3, _) if literals.len() > texts.len() => as_text(&self.drawer(&literals).value(&Shape::INT)),
            (4, _) => as_text(&self.record(hints)),
            _ => self.drawer(&[]).word(),
        }
    }

    /// Has each key that the code looks up.
    fn record(&mut self, hints: &Hints) -> Value {
        self.has_guessed = true;
        let brief = self.brief.clone();
        let guesses = [Shape::Str, Shape::Str, Shape::INT, Shape::list(Shape::Str)];
        let entry = |key: &String| {
            let is_plain = |shape: &&Shape| !shape.any(|it| matches!(it, Shape::Object(..)));
            let guess = &guesses[self.random.random_range(0..guesses.len())];
            (key.as_str().into(), self.json_of(brief.shapes.get(key).filter(is_plain).unwrap_or(guess), hints))
        };
        Value::Map(hints.keys.iter().map(entry).collect())
    }

    fn resumption(&mut self, site: &str, hints: &Hints) -> Value {
        self.has_guessed = true;
        let mut texts = self.literals(hints);
        texts.retain(|it| it.as_str().is_some());
        texts.extend(USUAL_ANSWERS.map(Value::from));
        match self.least_tried(site, Choice::Person, 5) {
            0 => self.random.random::<bool>().into(),
            1 => self.record(hints),
            2 => Value::list([self.record(hints)]),
            _ => texts.swap_remove(self.random.random_range(0..texts.len())),
        }
    }

    /// One write for each key that the node's source writes, and one of its `goto`s.
    fn write(&mut self, node: &str) -> Value {
        let brief = self.brief.clone();
        let writes = brief.facts.topology.find(node).map_or(&[][..], |it| &brief.facts.nodes[it].writes);
        let hints = brief.part(node).map(|it| it.hints.clone()).unwrap_or_default();
        let mut update = Vec::new();
        for (key, shape) in &brief.shapes {
            let own: Vec<&Write> = writes.iter().filter(|it| it.key == *key && !it.is_incidental).collect();
            let Some(write) = own.choose(&mut self.random) else { continue };
            let is_spelt_out = !write.value.any(&|part| Hole::of(part).is_some());
            // An unknown write to a reducer need not have the state's type.
            let is_drawable = brief.facts.is_kind(key, ChannelKind::Plain)
                || !shape.any(|it| *it == Shape::Any)
                || holds_messages(shape);
            if is_spelt_out {
                update.push((key.as_str(), write.value.clone()));
            } else if is_drawable {
                update.push((key, self.value(shape, &hints).rewritten(&mut as_reply)));
            }
        }
        Value::record([("update", Value::record(update)), ("goto", self.route(node, 0..1))])
    }

    /// Where one move leads, of those among the node's `choices`.
    fn route(&mut self, node: &str, choices: std::ops::Range<usize>) -> Value {
        let brief = self.brief.clone();
        let all = brief.facts.topology.find(node).map_or(&[][..], |it| &brief.facts.nodes[it].choices);
        let moves: Vec<&Move> = all.iter().take(choices.end).skip(choices.start).flatten().collect();
        let chosen = moves.choose(&mut self.random).map_or(&[][..], |it| &it.nodes);
        Value::list(chosen.iter().map(|&target| brief.facts.node_name(target).into()))
    }
}

/// JSON has no tuples.
fn as_list(part: Value) -> Value {
    if let Value::Seq(_, items) = part { Value::list(items) } else { part }
}

fn as_text(value: &Value) -> Value {
    serde_json::json!(value).to_string().as_str().into()
}

/// A message that a node writes is the model's.
fn as_reply(part: Value) -> Value {
    match part.get("content") {
        Some(content) if is_message(&part) => message("AIMessage", [("content", content.clone())]),
        _ => part,
    }
}
