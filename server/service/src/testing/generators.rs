//! What the parsers' property tests share: a fixed seed, and generators that damage a valid sample.
//!
//! To search further than the usual run does, set `PROPTEST_CASES`.

use crate::error::{Error, Result};
use cuecard::model::Time;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use std::cell::Cell;
use std::fmt::Debug;

const LATEST_TIME: &str = "+262142-12-31T23:59:59Z";
const EARLIEST_TIME: &str = "-262143-01-01T00:00:00Z";

/// Pieces of the grammars that are written inside JSON strings: macros, tags, codes, patterns and decorators.
const FRAGMENTS: &[&str] = &[
    "{{",
    "}}",
    "{{char}}",
    "{{random::",
    "{{roll:",
    "{%",
    "<%",
    "<think>",
    "</think>",
    "<cue ",
    "/>",
    "[CQ:at",
    "@@depth ",
    "::",
    ":",
    "/",
    "(",
    "[",
    "]",
    "@",
    "\"",
    "\\",
    "\n",
    "\n\n",
    " ",
    "\0",
    "7",
    "99999999999999999999",
    "你好",
    "，",
    "🙂",
    "İ",
];

/// The same cases in every run, and no file of failures left in the source tree.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Gives each input to `parse`, which must not panic, and which returns whether it accepted the input.
///
/// Fails unless a tenth of the inputs were accepted, since inputs that are all refused at the first check test nothing
/// that comes after it.
pub fn check_parser<T: Debug>(cases: u32, inputs: impl Strategy<Value = T>, parse: impl Fn(T) -> bool) {
    let (tried, accepted) = (Cell::new(0_u32), Cell::new(0_u32));
    proptest!(seeded(cases), |(input in inputs)| {
        tried.set(tried.get() + 1);
        accepted.set(accepted.get() + u32::from(parse(input)));
    });
    let (tried, accepted) = (tried.get(), accepted.get());
    assert!(accepted * 10 >= tried, "only {accepted} of {tried} inputs were accepted");
}

/// The value, unless the input was refused. A refusal must blame the input, and say why.
#[track_caller]
pub fn unless_refused<T>(outcome: Result<T>) -> Option<T> {
    let check = |error: &Error| {
        assert!(matches!(error, Error::Invalid(_)), "{error}");
        assert!(!error.problem().code.is_empty() && !error.problem().message.is_empty(), "{error:?}");
    };
    outcome.inspect_err(check).ok()
}

/// A text of up to `most` of these fragments, in any order.
pub fn spliced(fragments: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    vec(select(fragments), 0..=most).prop_map(|parts| parts.concat())
}

/// The bytes with a few of them overwritten, and sometimes cut short.
pub fn damaged_bytes(sample: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    (vec(any::<(Index, u8)>(), 1..4), prop::option::weighted(0.2, any::<Index>())).prop_map(move |(changes, end)| {
        let mut bytes = sample.clone();
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(end.map_or(usize::MAX, |end| end.index(sample.len())));
        bytes
    })
}

/// The JSON with a few of its values, at any depth, replaced, removed, or given text that they did not have.
pub fn damaged(sample: Value) -> impl Strategy<Value = Value> {
    let damage = prop_oneof![
        5 => any::<Index>().prop_map(Damage::KeepType),
        3 => odd_value().prop_map(Damage::Replace),
        2 => (any::<Index>(), spliced(FRAGMENTS, 5)).prop_map(|(place, text)| Damage::InsertText(place, text)),
        1 => any::<Index>().prop_map(Damage::CopyFrom),
        1 => Just(Damage::Remove),
    ];
    let places = pointers(&sample, "");
    vec((any::<Index>(), damage), 1..4).prop_map(move |damages| {
        let mut json = sample.clone();
        for (place, damage) in damages {
            damage.apply(&mut json, place.get::<String>(&places), &places);
        }
        json
    })
}

#[derive(Clone, Debug)]
enum Damage {
    Replace(Value),
    /// Replaces the value with an extreme one of its own type, which gets past a reader that checks types.
    KeepType(Index),
    /// Puts text into a string, and replaces a value of any other type with it.
    InsertText(Index, String),
    /// Replaces the value with another part of the same JSON, which also makes ids repeat.
    CopyFrom(Index),
    Remove,
}

impl Damage {
    /// Does nothing if earlier damage has removed the place.
    fn apply(self, json: &mut Value, pointer: &str, places: &[String]) {
        let new = match self {
            Self::Replace(value) => value,
            Self::KeepType(choice) => {
                let Some(old) = json.pointer(pointer) else { return };
                choice.get(extremes_like(old).as_array().unwrap()).clone()
            }
            Self::CopyFrom(source) => json.pointer(source.get::<String>(places)).cloned().unwrap_or_default(),
            Self::InsertText(place, text) => {
                let old = json.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
                let (before, after) = old.split_at(old.floor_char_boundary(place.index(old.len() + 1)));
                format!("{before}{text}{after}").into()
            }
            Self::Remove => return remove(json, pointer),
        };
        if let Some(old) = json.pointer_mut(pointer) {
            *old = new;
        }
    }
}

fn remove(json: &mut Value, pointer: &str) {
    let Some((parent, key)) = pointer.rsplit_once('/') else { return };
    match (json.pointer_mut(parent), key.parse::<usize>()) {
        (Some(Value::Object(fields)), _) => _ = fields.shift_remove(&key.replace("~1", "/").replace("~0", "~")),
        (Some(Value::Array(items)), Ok(index)) if index < items.len() => _ = items.remove(index),
        _ => {}
    }
}

/// Returns a list of values of the same type as this one.
fn extremes_like(value: &Value) -> Value {
    match value {
        Value::Null => json!([null]),
        Value::Bool(flag) => json!([!flag]),
        Value::Number(number) if number.is_f64() => json!([0.0, -1e308, 1e308, 5e-324]),
        Value::Number(_) => json!([0, i32::MAX, u32::MAX, i64::MAX, u64::MAX, i64::MIN]),
        Value::String(text) if text.parse::<Time>().is_ok() => json!([LATEST_TIME, EARLIEST_TIME]),
        Value::String(text) => json!(["", "好".repeat(300), text.repeat(2)]),
        Value::Array(items) => json!([[], items.iter().chain(items).collect::<Vec<_>>()]),
        Value::Object(_) => json!([{}]),
    }
}

/// Values at the edges of their types, alone or in lists and objects.
fn odd_value() -> impl Strategy<Value = Value> {
    let numbers = json!([-1, 0, 1, 2.5, 1e308, -1e308, i32::MAX, u32::MAX, i64::MIN, i64::MAX, u64::MAX]);
    let texts = json!(["", " ", "7", "-1e999", "NaN", "１２", LATEST_TIME, EARLIEST_TIME]);
    let others = json!([null, true, false, [], [[]], {}, {"$integer": "-9223372036854775808"}]);
    let one_of = |list: Value| select(list.as_array().unwrap().clone());
    let leaf = prop_oneof![
        3 => one_of(numbers),
        2 => one_of(texts),
        2 => one_of(others),
        1 => spliced(FRAGMENTS, 8).prop_map(Value::from),
    ];
    let leaf = leaf.boxed();
    prop_oneof![
        8 => leaf.clone(),
        1 => vec(leaf.clone(), 1..3).prop_map(Value::from),
        1 => vec((select(vec!["type", "id", "text", "0", "好"]), leaf), 1..3).prop_map(Value::from_iter),
    ]
}

/// The JSON pointer of every place in a value, the value's own first.
fn pointers(value: &Value, own: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, item)| (key.replace('~', "~0").replace('/', "~1"), item)).collect()
        }
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, child)| pointers(child, &format!("{own}/{key}")));
    [own.to_owned()].into_iter().chain(below).collect()
}

/// A zip of these files.
pub fn zipped<'a>(files: impl IntoIterator<Item = (&'a str, impl AsRef<[u8]>)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
