//! Looks up settings in a `kept` object and its `extensions`, and remembers which were understood.

use crate::lenient;
use crate::model::Object;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub struct Kept<'a> {
    /// The settings not read so far. Those of `extensions` come first, since that holds the exact value where a setting
    /// is in both places.
    unread: Vec<(&'a str, &'a Value)>,
}

/// Whether a key is this name in snake case, in camel case or in any other.
pub fn is_spelling(key: &str, name: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(key).eq(letters(name))
}

pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

/// Whether a setting with this value does nothing in the program that wrote it.
fn is_off(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(is_off),
        _ => is_blank(value) || value == false || value.as_f64() == Some(0.0),
    }
}

impl<'a> Kept<'a> {
    pub fn new(kept: &'a Object) -> Self {
        let extensions = kept.get("extensions").and_then(Value::as_object).into_iter().flatten();
        let all = extensions.chain(kept.iter().filter(|(key, _)| *key != "extensions"));
        Self { unread: all.filter(|(_, value)| !is_blank(value)).map(|(key, value)| (key.as_str(), value)).collect() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.unread.iter().any(|(key, _)| is_spelling(key, name))
    }

    /// Reads a setting in any spelling. A value that `parse` refuses stays unread, and so is reported as unused.
    pub fn read<T>(&mut self, name: &str, parse: impl FnOnce(&'a Value) -> Option<T>) -> Option<T> {
        let (_, value) = self.unread.iter().find(|(key, _)| is_spelling(key, name))?;
        let parsed = parse(value)?;
        self.unread.retain(|(key, _)| !is_spelling(key, name));
        Some(parsed)
    }

    pub fn get<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        self.read(name, |value| lenient::read(value.clone()).ok())
    }

    /// Sets the field if the setting is there.
    pub fn set<T: DeserializeOwned>(&mut self, name: &str, field: &mut T) {
        if let Some(value) = self.get(name) {
            *field = value;
        }
    }

    /// The names of the settings that are on and were not understood, apart from the `harmless` ones.
    pub fn unread(self, harmless: &[&str]) -> Vec<String> {
        let is_harmless = |key: &str| harmless.iter().any(|name| is_spelling(key, name));
        let acting = self.unread.into_iter().filter(|(key, value)| !is_off(value) && !is_harmless(key));
        acting.map(|(key, _)| key.into()).collect()
    }
}
