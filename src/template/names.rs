//! The values and functions that a template can use, as `catalog::TEMPLATE_NAMES` lists them.

use super::functions::{Dice, days_since};
use crate::lenient::json_number;
use crate::model::{Clause, Condition, Hook, Object, Stat, State};
use crate::record::Record;
use chrono::{Datelike, Timelike};
use chrono_tz::Tz;
use minijinja::Value;
use minijinja::value::{Serde, merge_maps};
use serde_json::json;
use std::cell::Cell;

/// What the templates of one action or condition see.
pub(crate) struct Names<'a> {
    pub record: &'a Record,
    pub state: &'a State,
    hook: Option<&'a Hook>,
    /// The hook's own time zone, if it names one.
    zone: Option<Tz>,
    /// The values that actions such as `ask` and `let` have named so far.
    values: Option<&'a Object>,
    /// How often the hook has already run for this kind of event. With `path`, the place in the hook, it seeds `random`
    /// and `pick`.
    run: usize,
    pub path: &'a str,
    /// How many sets of dice have been made at this place, so that each rolls differently.
    dice_made: Cell<u32>,
}

impl<'a> Names<'a> {
    pub fn new(record: &'a Record, state: &'a State) -> Self {
        Self { record, state, hook: None, zone: None, values: None, run: 0, path: "", dice_made: Cell::new(0) }
    }

    pub fn in_hook(self, hook: &'a Hook, zone: Option<Tz>, path: &'a str) -> Self {
        Self { hook: Some(hook), zone, path, ..self }
    }

    pub fn in_run(self, run: usize, values: &'a Object) -> Self {
        Self { run, values: Some(values), ..self }
    }

    /// The same names at another place in the hook.
    pub fn at<'b>(&'b self, path: &'b str) -> Names<'b> {
        Names { path, dice_made: Cell::new(0), ..*self }
    }

    /// The values and functions for rendering `text`. Those that are costly to make are included only if the text
    /// contains their name.
    pub fn context(&self, text: &str) -> Value {
        let mut values = self.basic_values();
        if text.contains("now") {
            values.insert("now".into(), self.now());
        }
        if text.contains("tier") {
            values.insert("tier".into(), self.tiers().into());
        }
        if let Some(hook) = self.hook.filter(|_| text.contains("args") || text.contains("match")) {
            values.extend(parts_of_message(&hook.conditions, &self.record.event.text("message")));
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
        self.zone.unwrap_or(self.record.zone)
    }

    fn basic_values(&self) -> Object {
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

    /// Dice that depend only on the turn's seed and the place in the hook, so that a regenerated turn rolls the same
    /// numbers.
    fn dice(&self) -> Dice {
        let Self { record, run, path, .. } = self;
        let (hook_id, number) = (self.hook.map_or("", |hook| &hook.id), self.dice_made.get());
        self.dice_made.set(number + 1);
        Dice::new(record.seed, format!("{hook_id} {} {run} {path} {number}", record.event.kind))
    }
}

/// `args` and `match`, from the first `command` and the first `message_matches` that the message meets.
pub(crate) fn parts_of_message(clauses: &[Clause], message: &str) -> Object {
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
