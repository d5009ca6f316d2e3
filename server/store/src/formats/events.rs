//! The events of one commit, as one row: the first in full, and each of the others as what differs from the one before.

use super::Texts;
use crate::Result;
use crate::column::json;
use cuecard::engine::Record;
use cuecard::model::{Event, Gate, Object, Stat, State, StatePatch, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const PIPELINE: &str = "ai_pipeline";
const CHARACTER: &str = "character_runtime";

/// The types that every turn raises, with their sources. A row names one by its place here, so the list only grows.
const USUAL: [(&str, &str); 26] = [
    ("conversation.before_receive", PIPELINE),
    ("pipeline.before_attachments", PIPELINE),
    ("pipeline.after_attachments", PIPELINE),
    ("pipeline.before_knowledge", PIPELINE),
    ("pipeline.after_knowledge", PIPELINE),
    ("character.before_turn.started", CHARACTER),
    ("character.after_profile_load", CHARACTER),
    ("character.after_memory_retrieve", CHARACTER),
    ("character.after_world_book_match", CHARACTER),
    ("character.after_reaction_plan", CHARACTER),
    ("character.before_turn.finished", CHARACTER),
    ("prompt.before_render", PIPELINE),
    ("prompt.after_render", PIPELINE),
    ("model.before_call", PIPELINE),
    ("model.on_stream_chunk", PIPELINE),
    ("model.after_call", PIPELINE),
    ("reply.before_send", PIPELINE),
    ("reply.after_send", PIPELINE),
    ("character.after_turn.started", CHARACTER),
    ("character.after_state_update", CHARACTER),
    ("character.after_turn.finished", CHARACTER),
    ("memory.after_extract", CHARACTER),
    ("state.changed", CHARACTER),
    ("relationship.changed", CHARACTER),
    ("tool.before_call", PIPELINE),
    ("tool.after_call", PIPELINE),
];

/// Returns the fields that a checkpoint's payload has when there is nothing to report. A payload with just these is not
/// stored.
fn plain_fields(event_type: &str) -> Object {
    let fields = match event_type {
        "pipeline.after_attachments" => json!({"attachments": []}),
        "pipeline.after_knowledge" => json!({"knowledge_count": 0}),
        "character.after_profile_load" => json!({"character_name": ""}),
        "character.after_memory_retrieve" => json!({"memory_count": 0}),
        "character.after_world_book_match" => json!({"entries": [], "matches": []}),
        "character.after_reaction_plan" => json!({"plan": ""}),
        "prompt.after_render" => json!({"prompt_length": 0}),
        "memory.after_extract" => json!({"memory": ""}),
        _ => Value::Null,
    };
    if let Value::Object(fields) = fields { fields } else { Object::new() }
}

/// Ids count up, so all but this many characters of an event's id are usually those of the one before.
const OWN_ID_CHARS: usize = 6;

/// The fields of a payload that an event usually shares with the one before.
const CARRIED: [&str; 4] = ["channel", "message", "user_name", "reply"];

/// The columns `body` and `rest`.
#[derive(Default, Serialize, Deserialize)]
pub struct Packed {
    pub body: String,
    pub rest: String,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Kind {
    Usual(usize),
    /// A type and a source.
    Other(String, String),
}

#[derive(Serialize, Deserialize)]
struct Difference {
    #[serde(rename = "t")]
    kind: Kind,
    #[serde(rename = "i")]
    id_end: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    id_start: Option<String>,
    /// Without the carried fields that are the same.
    #[serde(rename = "p", skip_serializing_if = "Option::is_none")]
    payload: Option<Object>,
    #[serde(rename = "m", skip_serializing_if = "Option::is_none")]
    metadata: Option<Object>,
    #[serde(rename = "s", skip_serializing_if = "Option::is_none")]
    state: Option<StatePatch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Time>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    verdicts: Vec<(String, Gate)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reserved: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<u64>,
    /// The event in full, where the other fields cannot describe it.
    #[serde(skip_serializing_if = "Option::is_none")]
    whole: Option<Box<Record>>,
}

pub fn pack(records: &[Record], texts: &Texts) -> Packed {
    let differences: Vec<Difference> = records.windows(2).map(|pair| difference(&pair[0], &pair[1])).collect();
    Packed {
        body: records.first().map(|first| texts.elide(json(first))).unwrap_or_default(),
        rest: if differences.is_empty() { String::new() } else { texts.elide(json(&differences)) },
    }
}

pub fn unpack(Packed { body, rest }: &Packed, texts: &Texts) -> Result<Vec<Record>> {
    let mut records: Vec<Record> = if body.is_empty() { Vec::new() } else { vec![texts.restore(body)?] };
    let differences: Vec<Difference> = if rest.is_empty() { Vec::new() } else { texts.restore(rest)? };
    for difference in differences {
        records.extend(records.last().map(|before| apply(before, difference)));
    }
    Ok(records)
}

/// Returns two texts to search the column `rest` for. It contains one of them if it holds an event of this type.
pub(crate) fn traces_of(event_type: &str) -> [String; 2] {
    let written_out = format!("\"t\":[{}", json(event_type));
    let usual = USUAL.iter().position(|(kind, _)| *kind == event_type).map(|place| format!("\"t\":{place},"));
    [usual.unwrap_or_else(|| written_out.clone()), written_out]
}

/// Returns a text that the column `rest` contains if it holds the event with this id.
pub(crate) fn trace_of_id(id: &str) -> String {
    format!("\"i\":{}", json(&split_id(id).1))
}

fn split_id(id: &str) -> (&str, &str) {
    id.split_at(id.char_indices().nth_back(OWN_ID_CHARS - 1).map_or(0, |(place, _)| place))
}

fn difference(before: &Record, record: &Record) -> Difference {
    let (earlier, event) = (&before.event, &record.event);
    let usual = USUAL.iter().position(|usual| *usual == (event.kind.as_str(), event.source.as_str()));
    let is_carried = |key: &str, value| CARRIED.contains(&key) && earlier.payload.get(key) == Some(value);
    let own_fields = event.payload.iter().filter(|(key, value)| !is_carried(key, *value));
    let own_fields: Object = own_fields.map(|(key, value)| (key.clone(), value.clone())).collect();
    let (id_start, id_end) = split_id(&event.id);
    Difference {
        kind: usual.map_or_else(|| Kind::Other(event.kind.clone(), event.source.clone()), Kind::Usual),
        id_end: id_end.into(),
        id_start: (id_start != split_id(&earlier.id).0).then(|| id_start.into()),
        payload: (own_fields != plain_fields(&event.kind)).then_some(own_fields),
        metadata: (event.metadata != earlier.metadata).then(|| event.metadata.clone()),
        state: (record.state != before.state).then(|| state_difference(&before.state, &record.state)),
        at: (event.created_at != earlier.created_at).then_some(event.created_at),
        verdicts: record.verdicts.clone(),
        reserved: record.reserved.clone(),
        runs: (record.runs > 0).then_some(record.runs),
        whole: (!follows_from(before, record)).then(|| record.clone().into()),
    }
}

/// Whether the record shares with the one before all that a [`Difference`] has no field for.
fn follows_from(before: &Record, record: &Record) -> bool {
    fn setting(record: &Record) -> impl PartialEq {
        let Record { event, turn_count, seed, zone, character_name, name_is_shared, test, .. } = record;
        let ids = [&event.character_id, &event.user_id, &event.conversation_id, &event.group_id, &event.turn_id];
        (ids, turn_count, seed, zone, character_name, name_is_shared, test)
    }
    let is_dropped = |key: &&str| before.event.payload.contains_key(*key) && !record.event.payload.contains_key(*key);
    setting(before) == setting(record) && record.timer_of.is_none() && !CARRIED.iter().any(is_dropped)
}

fn state_difference(before: &State, state: &State) -> StatePatch {
    let mut patch = StatePatch::default();
    patch.mood = (state.mood != before.mood).then(|| state.mood.clone());
    for &stat in Stat::ALL {
        patch.set(stat, Some(state.get(stat)).filter(|value| *value != before.get(stat)));
    }
    let removed = before.vars.keys().filter(|name| !state.vars.contains_key(*name));
    patch.vars.extend(removed.map(|name| (name.clone(), Value::Null)));
    let changed = state.vars.iter().filter(|(name, value)| before.vars.get(*name) != Some(value));
    patch.vars.extend(changed.map(|(name, value)| (name.clone(), value.clone())));
    patch
}

fn apply(before: &Record, difference: Difference) -> Record {
    if let Some(whole) = difference.whole {
        return *whole;
    }
    let mut record = before.clone();
    let Event { id, kind, source, payload, metadata, created_at, .. } = &mut record.event;
    (*kind, *source) = match difference.kind {
        Kind::Usual(place) => USUAL.get(place).map(|&(kind, source)| (kind.into(), source.into())).unwrap_or_default(),
        Kind::Other(kind, source) => (kind, source),
    };
    *id = [difference.id_start.as_deref().unwrap_or(split_id(id).0), &difference.id_end].concat();
    *created_at = difference.at.unwrap_or(*created_at);
    payload.retain(|key, _| CARRIED.contains(&key.as_str()));
    payload.extend(difference.payload.unwrap_or_else(|| plain_fields(kind)));
    if let Some(changed) = difference.metadata {
        *metadata = changed;
    }
    if let Some(patch) = &difference.state {
        record.state.patch(patch);
    }
    let Difference { verdicts, reserved, runs, .. } = difference;
    Record { verdicts, reserved, runs: runs.unwrap_or(0), timer_of: None, muted: false, ..record }
}
