//! A three-way merge of JSON values.

use serde_json::Value;

/// `theirs` with the changes that led from `base` to `mine`. Where both changed the same thing, mine wins.
pub fn merge(base: &Value, mine: &Value, theirs: &Value) -> Value {
    match (mine, theirs) {
        _ if mine == base => theirs.clone(),
        _ if theirs == base => mine.clone(),
        (Value::Object(own), Value::Object(other)) => {
            let keys = other.keys().chain(own.keys().filter(|key| !other.contains_key(*key)));
            let merged = keys.map(|key| (key.clone(), merge(&base[key], &mine[key], &theirs[key])));
            merged.filter(|(_, value)| !value.is_null()).collect()
        }
        (Value::Array(mine), Value::Array(theirs)) => lists(base.as_array().map_or(&[], Vec::as_slice), mine, theirs),
        _ => mine.clone(),
    }
}

/// Merges by index if neither list changed length, and otherwise by the items added and removed.
fn lists(base: &[Value], mine: &[Value], theirs: &[Value]) -> Value {
    if mine.len() == base.len() && theirs.len() == base.len() {
        return base.iter().zip(mine).zip(theirs).map(|((base, mine), theirs)| merge(base, mine, theirs)).collect();
    }
    let kept = theirs.iter().filter(|item| mine.contains(item) || !base.contains(item));
    let added = mine.iter().filter(|item| !base.contains(item) && !theirs.contains(item));
    kept.chain(added).cloned().collect()
}

#[test]
fn changes_to_different_places_all_stay() {
    use serde_json::json;
    for [base, mine, theirs, expected] in [
        [
            json!({}),
            json!({"a": {"name": "A"}}),
            json!({"b": {"muted": true}}),
            json!({"a": {"name": "A"}, "b": {"muted": true}}),
        ],
        [json!({"a": 1, "b": 1}), json!({"b": 1}), json!({"a": 1, "b": 2}), json!({"b": 2})],
        [json!({"a": 1}), json!({"a": 2}), json!({"a": 3}), json!({"a": 2})],
        [json!(["a", "b"]), json!(["b", "c", "e"]), json!(["a", "b", "d"]), json!(["b", "d", "c", "e"])],
        [json!(["23:00", "08:00"]), json!(["22:00", "08:00"]), json!(["23:00", "09:00"]), json!(["22:00", "09:00"])],
        [Value::Null, json!(["a"]), json!(["b"]), json!(["b", "a"])],
    ] {
        assert_eq!(merge(&base, &mine, &theirs), expected);
    }
}
