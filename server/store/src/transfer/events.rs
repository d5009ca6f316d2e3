//! The lists of past events, and of the runs that they caused.

use super::paging::{Order, Table};
use super::{Item, stand_ins};
use crate::column::{Json, Micros, Word, json};
use crate::formats::Texts;
use crate::formats::events::{Packed, unpack};
use crate::tables::events::{self, Origin};
use crate::tables::logs;
use crate::{Commit, Query, Statement};
use cuecard::engine::Record;
use cuecard::model::{ExecutionLog, Object, Time};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The most that the events of one group may come to once each has all its fields.
const MAX_GROUP_BYTES: usize = 64 << 20;

/// The events that were committed together, such as the checkpoints of a turn.
#[derive(Serialize, Deserialize)]
pub struct EventGroup {
    origin: Origin,
    committed_at: Time,
    /// Each has the fields in which it differs from the one before, and null for one that it lacks.
    events: Vec<Object>,
    quotes: String,
}

fn texts(origin: Origin) -> Texts {
    if origin == Origin::Event { Texts::default() } else { stand_ins() }
}

/// The event's own fields, and beside them what the engine saw and decided.
fn flatten(record: &Record) -> Object {
    let [mut fields, context] = [json!(record.event), json!(record)].map(|value| match value {
        Value::Object(fields) => fields,
        _ => Object::new(),
    });
    fields.extend(context.into_iter().filter(|(key, _)| key != "event"));
    fields.insert("seed".into(), record.seed.to_string().into());
    fields
}

fn unflatten(fields: &Object) -> Result<Record, String> {
    let mut record = fields.clone();
    let seed = fields.get("seed").and_then(Value::as_str).and_then(|digits| digits.parse::<u64>().ok());
    record.insert("seed".into(), seed.ok_or("an event's seed must be digits in quotes")?.into());
    record.insert("event".into(), fields.clone().into());
    serde_json::from_value(record.into()).map_err(|cause| cause.to_string())
}

fn differences(records: &[Record]) -> Vec<Object> {
    let mut before = Object::new();
    let difference = |record| {
        let fields = flatten(record);
        let changed = fields.iter().filter(|(key, value)| before.get(*key) != Some(value));
        let lacking = before.keys().filter(|key| !fields.contains_key(*key)).map(|key| (key, &Value::Null));
        let difference = changed.chain(lacking).map(|(key, value)| (key.clone(), value.clone())).collect();
        before = fields;
        difference
    };
    records.iter().map(difference).collect()
}

fn records(differences: Vec<Object>) -> Result<Vec<Record>, String> {
    let (mut fields, mut bytes) = (Object::new(), 0);
    let record = |difference: Object| {
        fields.extend(difference);
        fields.retain(|_, value| !value.is_null());
        bytes += json(&fields).len();
        if bytes > MAX_GROUP_BYTES {
            return Err(format!("these events are over the limit of {} MiB", MAX_GROUP_BYTES >> 20));
        }
        unflatten(&fields)
    };
    differences.into_iter().map(record).collect()
}

impl Item for EventGroup {
    const TABLE: Table = Table { name: "events", order: Order::AsStored, long: &["body", "rest"] };
    const IDENTITY: &[&str] = &["/events/0/id", "/committed_at"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            origin: Word<Origin>,
            at: Micros,
            body: String,
            rest: String,
            quotes: String,
        }
        let item = |Row { origin, at, body, rest, quotes }| {
            let records = unpack(&Packed { body, rest }, &texts(origin.0))?;
            Ok(Self { origin: origin.0, committed_at: at.0, events: differences(&records), quotes })
        };
        sql!("SELECT origin, at, body, rest, quotes").then(rows).try_each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let records = records(self.events)?;
        let insert = events::insert(&records, self.origin, &texts(self.origin), self.quotes, self.committed_at);
        Ok(vec![insert.ok_or("this group has no events")?])
    }
}

/// As the API shows it.
#[derive(Serialize, Deserialize)]
pub struct Log(ExecutionLog);

impl Item for Log {
    const TABLE: Table = Table { name: "logs", order: Order::AsStored, long: &["body"] };
    const IDENTITY: &[&str] = &["/id"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            body: Json<ExecutionLog>,
        }
        sql!("SELECT body").then(rows).each(|row: Row| Self(row.body.0))
    }

    fn store(self) -> Result<Commit, String> {
        Ok(vec![logs::add_imported(&self.0)])
    }
}
