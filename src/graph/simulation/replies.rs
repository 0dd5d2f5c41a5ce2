//! What a model replies, and what a person answers to an interrupt.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::author::{Author, Choice, RETRIES, as_list};
use super::brief::Hints;
use super::draw::Drawer;
use super::question::{Question, ReplyTerms, Tool};
use crate::model::shape::Shape;
use crate::model::value::Value;

/// After this many replies in a row that call tools, the model answers.
const MAX_ROUNDS: usize = 3;
/// What people say to an interrupt whose code does not show what it expects.
const USUAL_ANSWERS: [&str; 2] = ["yes", "no"];
/// How many of the texts that an interrupt's own node compares with are tried in turn.
const MAX_OWN_ANSWERS: usize = 6;
/// The last kind of text: JSON with the keys that the code looks up.
const RECORD: usize = 4;

impl Author {
    pub(super) fn reply(&mut self, question: &Question, terms: &ReplyTerms) -> Value {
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
        let option = self.least_tried(site, Choice::Text, RECORD + usize::from(!hints.keys.is_empty()));
        // Code that looks up keys may want JSON, so a stop on it speaks against the values only.
        if option != RECORD {
            self.last_texts.insert(site.clone(), option);
        }
        let literals = self.literals(hints);
        let texts: Vec<&Value> = literals.iter().filter(|it| it.as_str().is_some()).collect();
        match (option, texts.choose(&mut self.random)) {
            (1 | 2, Some(&literal)) => literal.clone(),
            (3, _) => as_text(&self.drawer(&literals).value(&Shape::INT)),
            (RECORD, _) => as_text(&self.record(hints)),
            _ => self.drawer(&[]).word(),
        }
    }

    /// Has each key that the code looks up.
    fn record(&mut self, hints: &Hints) -> Value {
        self.has_guessed = true;
        let brief = self.brief.clone();
        let guesses = [Shape::Str, Shape::Exactly("1".into()), Shape::INT, Shape::list(Shape::Str)];
        let entry = |key: &String| {
            let is_plain = |shape: &&Shape| !shape.any(|it| matches!(it, Shape::Object(..)));
            let guess = &guesses[self.random.random_range(0..guesses.len())];
            (key.as_str().into(), self.json_of(brief.shapes.get(key).filter(is_plain).unwrap_or(guess), hints))
        };
        Value::Map(hints.keys.iter().map(entry).collect())
    }

    pub(super) fn resumption(&mut self, site: &str, hints: &Hints) -> Value {
        self.has_guessed = true;
        let own = hints.literals.iter().filter(|it| it.as_str().is_some());
        let mut texts: Vec<Value> = own.take(MAX_OWN_ANSWERS).cloned().collect();
        texts.extend(USUAL_ANSWERS.map(Value::from));
        let option = self.least_tried(site, Choice::Person, texts.len() + 4);
        match option.checked_sub(texts.len()) {
            None => texts.swap_remove(option),
            Some(0) => self.random.random::<bool>().into(),
            Some(1) => self.record(hints),
            Some(2) => Value::list([self.record(hints)]),
            // A later node may be the one that tests it.
            Some(_) => self.value(&Shape::Str, &Hints::default()),
        }
    }
}

fn as_text(value: &Value) -> Value {
    serde_json::json!(value).to_string().as_str().into()
}
