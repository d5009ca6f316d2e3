//! Serde reads a hook or a workflow through the validator, which parses its conditions and actions.

use super::{Context, Reader};
use crate::Error;
use crate::model::{Hook, Workflow};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

impl<'de> Deserialize<'de> for Hook {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read_as_stored(deserializer, super::hook)
    }
}

impl<'de> Deserialize<'de> for Workflow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read_as_stored(deserializer, super::workflow)
    }
}

fn read_as_stored<'de, D: Deserializer<'de>, T>(deserializer: D, read: Reader<T>) -> Result<T, D::Error> {
    let checked = read(&Value::deserialize(deserializer)?, &Context::STORED);
    checked.value.ok_or_else(|| de::Error::custom(Error::from(checked.problems)))
}
