//! Conditions and actions keep the JSON that they were written as.

use serde::{Serialize, Serializer};
use serde_json::{Value, value::RawValue};

/// A parsed value together with the JSON it was written as. It serialises as that JSON, so no spelling is lost.
#[derive(Clone, Debug)]
pub struct Written<T> {
    json: Box<RawValue>,
    parsed: T,
}

impl<T> Written<T> {
    pub(crate) fn new(json: &Value, parsed: T) -> Self {
        Self { json: serde_json::value::to_raw_value(json).unwrap_or_default(), parsed }
    }

    pub fn to_json(&self) -> Value {
        serde_json::from_str(self.json.get()).unwrap_or_default()
    }
}

impl<T> Default for Written<Vec<T>> {
    fn default() -> Self {
        Self::new(&Value::Array(Vec::new()), Vec::new())
    }
}

impl<T> std::ops::Deref for Written<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.parsed
    }
}

impl<T> PartialEq for Written<T> {
    fn eq(&self, other: &Self) -> bool {
        self.json.get() == other.json.get()
    }
}

impl<T> Serialize for Written<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}
