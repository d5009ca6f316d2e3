//! The newest runs and lines by their keys, which is how a node hears of those that any node has committed.

use crate::{Query, Statement};
use cuecard::api::ChatNotification;
use cuecard::make;
use cuecard::model::{ExecutionLog, Time};
use postgres_from_row::FromRow;
use serde::Deserialize;

/// A row, and what there is to tell of it.
pub struct Entry<T> {
    pub seq: i64,
    pub news: Option<T>,
}

/// The rows to read: up to `limit` after a key, and some before it that were not there yet.
pub struct Unread {
    pub after: i64,
    pub missed: Vec<i64>,
    pub limit: u32,
}

impl Unread {
    fn of(&self, select: Statement) -> Statement {
        let missed = select.clone().then(sql!("WHERE seq IN")).list(self.missed.iter().copied());
        let newer = select.then(sql!("WHERE seq > ? ORDER BY seq LIMIT ?", self.after, self.limit));
        missed.then(sql!("UNION ALL SELECT * FROM (")).then(newer).then(sql!(") AS newer ORDER BY seq"))
    }
}

pub fn latest_run() -> impl Query<Output = i64> {
    sql!("SELECT COALESCE(MAX(seq), 0) AS number FROM logs").number()
}

pub fn latest_line() -> impl Query<Output = i64> {
    sql!("SELECT COALESCE(MAX(seq), 0) AS number FROM messages").number()
}

pub struct Run {
    pub log: ExecutionLog,
    pub channel: String,
}

/// Only a successful run is news.
pub fn runs(unread: &Unread) -> impl Query<Output = Vec<Entry<Run>>> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        seq: i64,
        body: String,
        channel: String,
    }
    let select = sql!(
        "SELECT seq, CASE WHEN status = 'success' AND imported = 0 THEN body ELSE '' END AS body, channel FROM logs"
    );
    let entry = |Row { seq, body, channel }| Entry {
        seq,
        news: serde_json::from_str(&body).ok().map(|log| Run { log, channel }),
    };
    unread.of(select).rows().map(move |rows: Vec<Row>| rows.into_iter().map(entry).collect())
}

/// Only a line that its transcript shows is news. Imported ones are older than `since`.
pub fn lines(unread: &Unread, since: Time) -> impl Query<Output = Vec<Entry<ChatNotification>>> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        seq: i64,
        shown: i64,
        character_id: String,
        user_id: String,
        conversation_id: String,
        group_id: String,
    }
    let select = sql!(
        "SELECT seq, CASE WHEN at > ? THEN listed ELSE 0 END AS shown, chat.character_id, chat.user_id, conversation_id,
            group_id FROM messages JOIN conversations AS chat ON key = conversation_key",
        since
    );
    let entry = |Row { seq, shown, character_id, user_id, conversation_id, group_id }| {
        let chat = make!(ChatNotification { character_id, user_id, conversation_id, group_id });
        Entry { seq, news: (shown == 1).then_some(chat) }
    };
    unread.of(select).rows().map(move |rows: Vec<Row>| rows.into_iter().map(entry).collect())
}
