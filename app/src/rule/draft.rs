//! A JSON document under edit, and the problems found in it.

use super::values::text;
use crate::{
    form::{pointer_key, unescape_key},
    prelude::*,
};
use cuecard::{
    api::Validation,
    catalog::{Param, ValueKind},
};

/// The JSON pointer of a key below `path`.
pub fn child(path: &str, key: &str) -> String {
    format!("{path}/{}", pointer_key(key))
}

/// Writes a value at a JSON pointer, creating missing objects.
pub fn put(mut place: &mut Value, path: &str, value: Value) {
    for key in path.split('/').skip(1).map(unescape_key) {
        place = match (place, key.parse::<usize>()) {
            (Value::Array(items), Ok(at)) => match items.get_mut(at) {
                Some(item) => item,
                None => return,
            },
            (other, _) => {
                if !other.is_object() {
                    *other = json!({});
                }
                &mut other[key]
            }
        };
    }
    *place = value;
}

/// Where the object at `path` holds this parameter, under whichever spelling it was written.
fn place_of(json: &Value, path: &str, param: &Param) -> String {
    let found = json.pointer(path).and_then(Value::as_object).and_then(|object| param.find(object));
    child(path, found.map_or(param.key, |(key, _)| key))
}

pub(super) fn read_param(json: &Value, path: &str, param: &Param) -> Value {
    json.pointer(&place_of(json, path, param)).cloned().unwrap_or_default()
}

/// Null removes the parameter, which leaves it to its default.
pub(super) fn write_param(json: &mut Value, path: &str, param: &Param, value: Value) {
    if !value.is_null() {
        put(json, &place_of(json, path, param), value);
    } else if let Some(Value::Object(object)) = json.pointer_mut(path) {
        object.retain(|key, _| param.spellings().all(|spelling| spelling != key));
    }
}

#[derive(Clone, Copy)]
pub struct Draft {
    pub json: RwSignal<Value>,
    pub found: RwSignal<Validation>,
}

impl Draft {
    pub fn new(json: Value) -> Self {
        Self { json: RwSignal::new(json), found: RwSignal::default() }
    }

    /// Reactive. Null where there is nothing.
    pub fn get(self, path: &str) -> Value {
        self.json.try_with(|json| json.pointer(path).cloned()).flatten().unwrap_or_default()
    }

    pub fn text(self, path: &str) -> String {
        text(&self.get(path))
    }

    pub fn edit(self, change: impl FnOnce(&mut Value)) {
        if let Some(mut json) = self.json.try_write() {
            change(&mut json);
        }
    }

    pub fn set(self, path: &str, value: Value) {
        self.edit(|json| put(json, path, value));
    }

    pub fn bind(self, path: &str) -> Bind<Value> {
        let (from, to) = (path.to_owned(), path.to_owned());
        Bind::new(move || self.get(&from), move |value| self.set(&to, value))
    }

    /// Binds one parameter of the object at `path`. If it is absent it reads as its default, except in a text or number
    /// box.
    pub fn param(self, path: &str, param: &'static Param) -> Bind<Value> {
        let (from, to) = (path.to_owned(), path.to_owned());
        let typed = matches!(param.kind, ValueKind::Number { .. } | ValueKind::Integer { .. } | ValueKind::Line);
        let get = move || match self.json.try_with(|json| read_param(json, &from, param)).unwrap_or_default() {
            Value::Null if !typed => param.default_value(),
            value => value,
        };
        Bind::new(get, move |value| self.edit(|json| write_param(json, &to, param, value)))
    }

    /// Whether the parameter says something other than its default. Reactive.
    pub fn is_set(self, path: &str, param: &Param) -> bool {
        let value = self.json.with(|json| read_param(json, path, param));
        !(value.is_null() || value == "" || value == json!([]) || value == param.default_value())
    }
}
