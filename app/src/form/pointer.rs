//! Reading and writing JSON by pointers.

use cuecard::model::Object;
use serde_json::Value;

/// Makes text safe as one key of a JSON pointer.
pub fn pointer_key(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// The inverse of [`pointer_key`].
pub fn unescape_key(key: &str) -> String {
    key.replace("~1", "/").replace("~0", "~")
}

/// Splits a pointer into its first key and the pointer that remains.
pub fn first_key(path: &str) -> (String, &str) {
    let path = path.strip_prefix('/').unwrap_or(path);
    let (key, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
    (unescape_key(key), rest)
}

/// Writes at a JSON pointer, creating missing objects. Null removes the key, and any object that this leaves empty.
pub fn place(target: &mut Value, path: &str, value: Value) {
    if path.is_empty() {
        return *target = value;
    }
    let (key, rest) = first_key(path);
    match target {
        Value::Array(list) => {
            _ = key.parse().ok().and_then(|at: usize| list.get_mut(at)).map(|item| place(item, rest, value))
        }
        Value::Object(object) => {
            let inner = object.entry(&key).or_insert(Value::Null);
            place(inner, rest, value);
            if inner.is_null() || inner.as_object().is_some_and(Object::is_empty) {
                object.retain(|kept, _| *kept != key);
            }
        }
        _ => {
            *target = Object::new().into();
            place(target, path, value);
        }
    }
}

#[test]
fn a_pointer_makes_its_path_and_null_clears_it() {
    use serde_json::json;
    let mut value = json!({ "relations": [{ "trust": 1 }] });
    let path = format!("/members/{}/muted", pointer_key("a/~b"));
    place(&mut value, &path, true.into());
    place(&mut value, "/relations/0/trust", 2.into());
    place(&mut value, "/relations/7/trust", 3.into());
    assert_eq!(value, json!({ "relations": [{ "trust": 2 }], "members": { "a/~b": { "muted": true } } }));
    place(&mut value, &path, Value::Null);
    assert_eq!(value, json!({ "relations": [{ "trust": 2 }] }));
}
