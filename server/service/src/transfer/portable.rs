//! JSON that means the same after JavaScript has read and written it. JavaScript rounds integers past 2^53, writes
//! `1.0` as `1`, and moves keys that look like numbers to the front.

use cuecard::lenient;
use serde::Serialize;
use serde_json::{Number, Value, json};

/// The one key of an object that stands for a large integer, whose digits it holds as text.
const INTEGER: &str = "$integer";
const LARGEST_SAFE: u64 = (1 << 53) - 1;

/// The item as an export holds it.
pub fn pack(item: &impl Serialize) -> Value {
    let mut value = json!(item);
    wrap_integers(&mut value);
    value
}

fn wrap_integers(value: &mut Value) {
    match value {
        Value::Number(number) if is_unsafe(number) => *value = json!({INTEGER: number.to_string()}),
        Value::Array(items) => items.iter_mut().for_each(wrap_integers),
        Value::Object(fields) => {
            fields.values_mut().for_each(wrap_integers);
            // A user's own object that looks like a wrapper gets one more dollar sign, so that it comes back as it was.
            if let Some((key, inner)) = take_wrapper(value) {
                *value = json!({format!("${key}"): inner});
            }
        }
        _ => {}
    }
}

/// Undoes [`pack`].
pub fn unpack(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(unpack),
        Value::Object(fields) => {
            fields.values_mut().for_each(unpack);
            let Some((key, inner)) = take_wrapper(value) else { return };
            let digits = inner.as_str().filter(|_| key == INTEGER);
            *value = match digits.and_then(|digits| digits.parse::<Number>().ok()) {
                Some(number) => number.into(),
                None if key == INTEGER => json!({key: inner}),
                None => json!({key.replacen('$', "", 1): inner}),
            };
        }
        _ => {}
    }
}

/// Takes the field out of an object whose only key is [`INTEGER`], with any number of dollar signs.
fn take_wrapper(value: &mut Value) -> Option<(String, Value)> {
    let fields = value.as_object_mut().filter(|fields| fields.len() == 1)?;
    let is_wrapper = |key: &String| key.strip_suffix(INTEGER).is_some_and(|front| front.chars().all(|c| c == '$'));
    fields.keys().all(is_wrapper).then(|| std::mem::take(fields).into_iter().next())?
}

fn is_unsafe(number: &Number) -> bool {
    number.as_i128().is_some_and(|whole| whole.unsigned_abs() > LARGEST_SAFE.into())
}

/// Returns a text by which to compare items. It is the same for two that differ only as JavaScript would change them.
pub fn canonical(item: &impl Serialize) -> String {
    let mut value = json!(item);
    value.sort_all_objects();
    drop_fractions(&mut value);
    value.to_string()
}

fn drop_fractions(value: &mut Value) {
    match value {
        Value::Number(number) if !is_unsafe(number) => {
            *value = lenient::json_number(number.as_f64().unwrap_or_default())
        }
        Value::Array(items) => items.iter_mut().for_each(drop_fractions),
        Value::Object(fields) => fields.values_mut().for_each(drop_fractions),
        _ => {}
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// What `JSON.parse` and `JSON.stringify` may make of a value.
    pub fn through_javascript(value: &Value) -> Value {
        match value {
            Value::Number(number) => lenient::json_number(number.as_f64().unwrap()),
            Value::Array(items) => items.iter().map(through_javascript).collect(),
            Value::Object(fields) => fields.iter().rev().map(|(key, item)| (key, through_javascript(item))).collect(),
            other => other.clone(),
        }
    }

    #[test]
    fn any_value_comes_back_from_javascript_as_it_was() {
        for value in [
            json!([u64::MAX, i64::MIN, LARGEST_SAFE, LARGEST_SAFE + 2, 0.1, 1.0, 1e300]),
            json!({"b": 1, "2": {"id": 1_234_567_890_123_456_789_u64}, "1": null}),
            json!({"$integer": "5"}),
            json!({"$$integer": {"$integer": u64::MAX}}),
            json!({"$integer": "5", "more": true}),
        ] {
            let mut back = through_javascript(&pack(&value));
            unpack(&mut back);
            assert_eq!(canonical(&back), canonical(&value));
        }
    }

    #[test]
    fn only_large_integers_are_wrapped() {
        let packed = pack(&json!([LARGEST_SAFE, LARGEST_SAFE + 1, 2.5]));
        assert_eq!(packed, json!([LARGEST_SAFE, {"$integer": "9007199254740992"}, 2.5]));
        assert_ne!(canonical(&(LARGEST_SAFE + 1)), canonical(&(LARGEST_SAFE + 2)));
    }
}
