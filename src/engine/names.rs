//! The values and functions that a template can use, as `catalog::TEMPLATE_NAMES` lists them.

use super::{Record, Rule, clock};
use crate::lenient::{self, json_number};
use crate::model::{Clause, Condition, Object, Stat, State};
use crate::text::{clip, roll};
use chrono::{Datelike, Timelike};
use chrono_tz::Tz;
use minijinja::value::{Serde, ValueKind, merge_maps};
use minijinja::{Error, ErrorKind, Value};
use serde_json::json;
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

/// Up to here every whole number is exact as a float.
const LARGEST_ROLL: f64 = 1e15;

/// What the templates of one action or condition see.
pub(super) struct Names<'a> {
    pub record: &'a Record,
    pub state: &'a State,
    rule: Option<&'a Rule>,
    /// What `ask`, `let` and the like have named so far.
    values: Option<&'a Object>,
    /// How often the hook has already run for this kind of event, and the place in the hook. Each rolls its own dice.
    run: usize,
    pub path: &'a str,
    rendered: Cell<u32>,
}

impl<'a> Names<'a> {
    pub fn new(record: &'a Record, state: &'a State) -> Self {
        Self { record, state, rule: None, values: None, run: 0, path: "", rendered: Cell::new(0) }
    }

    pub fn in_hook(self, rule: &'a Rule, path: &'a str) -> Self {
        Self { rule: Some(rule), path, ..self }
    }

    pub fn in_run(self, run: usize, values: &'a Object) -> Self {
        Self { run, values: Some(values), ..self }
    }

    /// The same names at another place in the hook.
    pub fn at<'b>(&'b self, path: &'b str) -> Names<'b> {
        Names { path, rendered: Cell::new(0), ..*self }
    }

    /// The context for this template. What takes any work is left out unless its name occurs in the text.
    pub fn context(&self, text: &str) -> Value {
        let mut values = self.plain();
        if text.contains("now") {
            values.insert("now".into(), self.now());
        }
        if text.contains("tier") {
            values.insert("tier".into(), self.tiers().into());
        }
        if let Some(rule) = self.rule.filter(|_| text.contains("args") || text.contains("match")) {
            values.extend(parts_of_message(&rule.hook.conditions, &self.record.event.text("message")));
        }
        values.extend(self.values.cloned().into_iter().flatten());

        let mut functions = Vec::new();
        if text.contains("random") {
            let dice = self.dice();
            functions.push(("random", Value::from_function(move |from: Value, to: Value| dice.between(&from, &to))));
        }
        if text.contains("pick") {
            let dice = self.dice();
            functions.push(("pick", Value::from_function(move |list: Value| dice.pick(&list))));
        }
        if text.contains("days_since") {
            let (today, zone) = (self.record.event.created_at.with_timezone(&self.zone()).date_naive(), self.zone());
            functions.push(("days_since", Value::from_function(move |date: Value| days_since(&date, today, zone))));
        }
        let values = Value::from(Serde(values));
        if functions.is_empty() { values } else { merge_maps([values, Value::from_pairs(functions)]) }
    }

    pub fn zone(&self) -> Tz {
        self.rule.and_then(|rule| rule.zone).unwrap_or(self.record.zone)
    }

    fn plain(&self) -> Object {
        let (event, state) = (&self.record.event, self.state);
        let mut flat: Object =
            Stat::ALL.iter().map(|&stat| (stat.key().into(), json_number(state.get(stat)))).collect();
        flat.insert("mood".into(), state.mood.as_str().into());
        let either = |name: &str, id: &str| if name.is_empty() { id } else { name }.to_owned();
        let entries: [(&str, serde_json::Value); 12] = [
            ("message", event.text("message").into()),
            ("reply", event.text("reply").into()),
            ("state", flat.into()),
            ("vars", state.vars.clone().into()),
            ("payload", event.payload.clone().into()),
            ("char", either(&self.record.character_name, &event.character_id).into()),
            ("user", either(&event.text("user_name"), &event.user_id).into()),
            ("character_id", event.character_id.as_str().into()),
            ("user_id", event.user_id.as_str().into()),
            ("conversation_id", event.conversation_id.as_str().into()),
            ("channel", event.channel().into()),
            ("event", event.kind.as_str().into()),
        ];
        entries.into_iter().map(|(name, value)| (name.into(), value)).collect()
    }

    fn now(&self) -> serde_json::Value {
        let local = self.record.event.created_at.with_timezone(&self.zone());
        let pretend = self.record.pretend.unwrap_or_default();
        let minute = pretend.minute.unwrap_or(local.num_seconds_from_midnight() / 60);
        json!({
            "date": local.date_naive().to_string(),
            "time": format!("{:02}:{:02}", minute / 60, minute % 60),
            "hour": minute / 60,
            "weekday": pretend.weekday.unwrap_or(local.weekday()).to_string().to_lowercase(),
        })
    }

    /// A variable's tier is `tier.coins`, and also `tier.vars.coins` and `tier["vars.coins"]`.
    fn tiers(&self) -> Object {
        let (mut all, mut of_variables) = (Object::new(), Object::new());
        for (field, _) in self.record.tiers.iter() {
            let name = self.record.tiers.of(field, self.state).map_or("", |tier| &tier.name);
            all.insert(field.into(), name.into());
            of_variables.extend(field.strip_prefix("vars.").map(|variable| (variable.into(), name.into())));
        }
        for (variable, name) in &of_variables {
            all.entry(variable).or_insert_with(|| name.clone());
        }
        all.insert("vars".into(), of_variables.into());
        all
    }

    /// They depend on the turn's seed and on the place alone, so a regenerate rolls the same.
    fn dice(&self) -> Dice {
        let Self { record, run, path, .. } = self;
        let (hook_id, number) = (self.rule.map_or("", |rule| &rule.hook.id), self.rendered.get());
        self.rendered.set(number + 1);
        Dice {
            seed: record.seed,
            place: format!("{hook_id} {} {run} {path} {number}", record.event.kind),
            rolls: 0.into(),
        }
    }
}

/// `args` and `match`, from the first `command` and the first `message_matches` that the message meets.
pub(super) fn parts_of_message(clauses: &[Clause], message: &str) -> Object {
    let mut parts = Object::new();
    for condition in Clause::wanted(clauses) {
        match condition {
            Condition::Command(commands) if !parts.contains_key("args") => {
                parts.extend(commands.arguments(message).map(|arguments| ("args".into(), arguments.into())));
            }
            Condition::MessageMatches(pattern) if !parts.contains_key("match") => {
                if let Some(groups) = pattern.regex().ok().and_then(|regex| regex.captures(message)) {
                    let texts = groups.iter().map(|group| group.map_or("", |group| group.as_str()));
                    parts.insert("match".into(), texts.collect());
                }
            }
            _ => {}
        }
    }
    parts
}

struct Dice {
    seed: u64,
    place: String,
    rolls: AtomicU64,
}

impl Dice {
    /// A whole number from 0 up to, but not including, `sides`.
    fn roll(&self, sides: f64) -> f64 {
        let number = self.rolls.fetch_add(1, Ordering::Relaxed);
        (roll(self.seed, &self.place, &number.to_string()) * sides).floor()
    }

    fn between(&self, one_end: &Value, other_end: &Value) -> Result<i64, Error> {
        let end = |value: &Value| {
            let text = if matches!(value.kind(), ValueKind::Number | ValueKind::String) {
                value.to_string()
            } else {
                String::new()
            };
            let number = lenient::number(&text.into()).filter(|number| number.abs() <= LARGEST_ROLL);
            number.ok_or_else(|| mistake("random takes two numbers, as in random(5, 20)".into()))
        };
        let (one, other) = (end(one_end)?, end(other_end)?);
        let (lowest, highest) = (one.min(other).ceil(), one.max(other).floor());
        if lowest > highest {
            return Err(mistake(format!("no whole number lies between {one} and {other}")));
        }
        Ok((lowest + self.roll(highest - lowest + 1.0)) as i64)
    }

    fn pick(&self, list: &Value) -> Result<Value, Error> {
        let is_list = matches!(list.kind(), ValueKind::Seq | ValueKind::Iterable);
        match list.len().filter(|length| is_list && *length > 0) {
            Some(length) => list.get_item_by_index(self.roll(length as f64) as usize),
            None => Err(mistake("pick takes a list that is not empty, as in pick([\"tea\", \"cake\"])".into())),
        }
    }
}

/// Calendar days. A date that is not set has no answer, so that a first check-in needs no case of its own.
fn days_since(date: &Value, today: chrono::NaiveDate, zone: Tz) -> Result<Value, Error> {
    let text = date.as_str().map(str::trim);
    if date.is_undefined() || date.is_none() || text == Some("") {
        return Ok(Value::UNDEFINED);
    }
    match text.and_then(|text| clock::local_date(text, zone)) {
        Some(date) => Ok((today - date).num_days().into()),
        None => Err(mistake(format!(
            "days_since takes a date such as 2026-05-03, not \"{}\"",
            clip(text.unwrap_or_default(), 60)
        ))),
    }
}

fn mistake(cause: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, cause)
}
