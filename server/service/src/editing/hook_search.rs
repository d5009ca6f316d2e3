//! Finds hooks by the words that the admin shows of them, in either language, and not by the keys of their JSON.

use crate::library::Library;
use cuecard::catalog::{self, CHANNELS, FIELDS, MOODS, TRIGGER_MODES, Text, WEEKDAYS};
use cuecard::lenient;
use cuecard::model::Hook;
use serde_json::{Value, json};
use std::collections::HashMap;

pub struct Search<'a> {
    /// In lower case.
    wanted: Vec<String>,
    /// What each value that has a label is called: moods, fields, variables, and the ids of characters and workflows.
    labels: HashMap<&'a str, String>,
}

impl<'a> Search<'a> {
    pub fn new(text: &str, library: &'a Library) -> Self {
        let mut labels: HashMap<&str, String> = HashMap::new();
        let mut name = |value: &'a str, label: &str| *labels.entry(value).or_default() += &format!("\n{label}");
        for choice in [MOODS, FIELDS, CHANNELS, WEEKDAYS, TRIGGER_MODES].into_iter().flatten() {
            name(choice.value, choice.label.en);
            name(choice.value, choice.label.zh);
        }
        for character in library.characters.iter() {
            name(&character.id, &character.name);
            character.variables.iter().for_each(|(key, variable)| name(key, &variable.label));
        }
        library.workflows.iter().for_each(|workflow| name(&workflow.id, &workflow.name));
        Self { wanted: text.to_lowercase().split_whitespace().map(String::from).collect(), labels }
    }

    /// Whether each wanted word is part of the hook's text, or is the whole key of one of its conditions or actions.
    pub fn finds(&self, hook: &Hook) -> bool {
        let mut words = Words { labels: &self.labels, text: String::new(), keys: Vec::new() };
        words.hook(hook);
        let text = words.text.to_lowercase();
        self.wanted.iter().all(|word| text.contains(word) || words.keys.contains(&word.as_str()))
    }
}

/// Gathers what one hook can be found by.
struct Words<'a> {
    labels: &'a HashMap<&'a str, String>,
    text: String,
    keys: Vec<&'static str>,
}

impl Words<'_> {
    fn add(&mut self, text: &str) {
        self.text.push('\n');
        self.text.push_str(text);
    }

    fn add_both(&mut self, label: Text) {
        self.add(label.en);
        self.add(label.zh);
    }

    fn add_labelled(&mut self, value: &str) {
        self.add(value);
        if let Some(labels) = self.labels.get(catalog::canonical_mood(value).trim_start_matches("vars.")) {
            self.text.push_str(labels);
        }
    }

    fn hook(&mut self, hook: &Hook) {
        for text in [&hook.id, &hook.name, &hook.description, &hook.event, &hook.user_id, &hook.conversation_id] {
            self.add(text);
        }
        self.add_labelled(&hook.character_id);
        if let Some(event) = catalog::event_info(&hook.event) {
            self.add_both(event.label);
        }
        if let Some(mode) = json!(hook.trigger_mode).as_str().filter(|mode| *mode != "always") {
            self.add_labelled(mode);
        }
        hook.permissions.channels.iter().for_each(|channel| self.add_labelled(channel));
        self.conditions(&hook.conditions.to_json());
        hook.when_spent.iter().chain([&hook.actions]).for_each(|actions| self.actions(&actions.to_json()));
    }

    fn conditions(&mut self, conditions: &Value) {
        conditions.as_array().into_iter().flatten().for_each(|member| self.conditions(member));
        for (key, value) in conditions.as_object().into_iter().flatten() {
            if catalog::GROUP_KEYS.contains(&key.as_str()) {
                self.conditions(value);
                continue;
            }
            match catalog::condition_info(key) {
                Some(info) => {
                    self.keys.push(info.key);
                    self.add(info.subject.en);
                    self.add(info.verb.en);
                    self.add(&format!("{}{}", info.subject.zh, info.verb.zh));
                }
                None => self.add(key),
            }
            self.value(value);
        }
    }

    fn actions(&mut self, actions: &Value) {
        for action in actions.as_array().into_iter().flatten() {
            let kind = action["type"].as_str().unwrap_or_default().trim();
            match catalog::action_info(kind) {
                Some(info) => {
                    self.keys.push(info.key);
                    self.add_both(info.label);
                }
                None => self.add(kind),
            }
            for (key, value) in action.as_object().into_iter().flatten() {
                match key.as_str() {
                    "type" | "secret" => {}
                    "conditions" => self.conditions(value),
                    "then" | "else" => self.actions(value),
                    _ => self.value(value),
                }
            }
        }
    }

    /// The keys within a value are the user's own, such as the names of variables.
    fn value(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.value(item)),
            Value::Object(entries) => {
                for (key, item) in entries {
                    self.add_labelled(key);
                    self.value(item);
                }
            }
            _ => self.add_labelled(&lenient::text(value).unwrap_or_default()),
        }
    }
}
