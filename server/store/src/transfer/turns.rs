//! The lists of turns: those that have ended, their timelines, and those that are still open.

use super::paging::{Order, Table};
use super::{Item, stand_ins, unless_stored};
use crate::column::{Flag, Json, Micros, json};
use crate::formats::turn::{Sent, StoredEffects, StoredOpenTurn, StoredTimeline, TurnPlan};
use crate::tables::turns::{self, EndedTurn, Ending};
use crate::{Commit, Query, Statement};
use cuecard::api::Who;
use cuecard::turn::{follow::Marks, wording::Digest};
use cuecard::{Message, engine::Owners, make, model::Time};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Turn {
    id: String,
    parent_id: String,
    root: String,
    #[serde(flatten)]
    who: Who,
    channel: String,
    transcript_id: String,
    position: u32,
    ending: Ending,
    taken_back: bool,
    regenerated: bool,
    message_id: String,
    recognised_by: Digests,
    runs: u32,
    ended_at: Time,
    error: Option<Cause>,
    effects: StoredEffects,
    /// The run of memory upkeep that has read it.
    #[serde(default)]
    upkeep: String,
    /// Hashes of the people whose words it holds, by which their erasure finds it.
    quotes: String,
}

/// [`Marks`], with each digest in hexadecimal.
#[derive(Serialize, Deserialize)]
struct Digests {
    request: String,
    history: String,
    message: String,
    opening: String,
    replies: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Cause {
    en: String,
    zh: String,
}

impl Digests {
    fn of(marks: Marks) -> Self {
        let hex = |digest: Digest| format!("{digest:016x}");
        let [history, message, opening] = [marks.history, marks.message, marks.opening].map(hex);
        Self {
            request: marks.request,
            history,
            message,
            opening,
            replies: marks.replies.into_iter().map(hex).collect(),
        }
    }

    fn into_marks(self) -> Result<Marks, String> {
        let read = |hex: String| {
            let number = u64::from_str_radix(&hex, 16).map_err(|_| format!("\"{hex}\" is not a hexadecimal digest"));
            number.map(u64::cast_signed)
        };
        Ok(Marks {
            request: self.request,
            history: read(self.history)?,
            message: read(self.message)?,
            opening: read(self.opening)?,
            replies: self.replies.into_iter().map(read).collect::<Result<_, _>>()?,
        })
    }
}

impl Item for Turn {
    const TABLE: Table = Table { name: "turns", order: Order::AsStored, long: &["effects", "error"] };
    const IDENTITY: &[&str] = &["/id"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        let item = |(turn, quotes): (EndedTurn, String)| Self {
            id: turn.id,
            parent_id: turn.parent_id,
            root: turn.root,
            who: turn.who,
            channel: turn.channel,
            transcript_id: turn.conversation_key,
            position: turn.position as u32,
            ending: turn.ending,
            taken_back: turn.taken_back,
            regenerated: turn.regenerated,
            message_id: turn.message_id,
            recognised_by: Digests::of(turn.marks),
            runs: turn.runs as u32,
            ended_at: turn.at,
            error: turn.error.map(|Message { en, zh }| Cause { en, zh }),
            effects: turn.effects,
            upkeep: turn.upkeep,
            quotes,
        };
        let quotes = sql!("SELECT quotes AS text").then(rows.clone()).texts();
        let turns = turns::select(sql!("WHERE seq IN (SELECT seq").then(rows).then(sql!(") ORDER BY seq")));
        (turns, quotes).map(move |(turns, quotes)| turns.into_iter().zip(quotes).map(item).collect())
    }

    fn store(self) -> Result<Commit, String> {
        let turn = EndedTurn {
            id: self.id,
            parent_id: self.parent_id,
            root: self.root,
            who: self.who,
            channel: self.channel,
            conversation_key: self.transcript_id,
            position: self.position.into(),
            ending: self.ending,
            taken_back: self.taken_back,
            regenerated: self.regenerated,
            message_id: self.message_id,
            marks: self.recognised_by.into_marks()?,
            runs: self.runs.into(),
            at: self.ended_at,
            error: self.error.map(|Cause { en, zh }| Message { en, zh }),
            effects: self.effects,
            upkeep: self.upkeep,
        };
        let quotes = sql!("UPDATE turns SET quotes = ? WHERE id = ? AND quotes = ''", self.quotes, &turn.id);
        Ok(vec![unless_stored(turns::add(&turn, &[])), quotes])
    }
}

#[derive(Serialize, Deserialize)]
pub struct Timeline {
    turn_id: String,
    ended_at: Time,
    timeline: StoredTimeline,
    /// What the model was sent, which is kept for a day.
    sent: Option<Sent>,
    quotes: String,
}

impl Item for Timeline {
    const TABLE: Table = Table { name: "timelines", order: Order::By(&["turn_id"]), long: &["body", "sent"] };
    const IDENTITY: &[&str] = &["/turn_id"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            turn_id: String,
            quotes: String,
            at: Micros,
            body: String,
            sent: String,
        }
        let item = |Row { turn_id, quotes, at, body, sent }| {
            let texts = stand_ins();
            let sent = (!sent.is_empty()).then(|| texts.restore(&sent)).transpose()?;
            Ok(Self { turn_id, ended_at: at.0, timeline: texts.restore(&body)?, sent, quotes })
        };
        sql!("SELECT turn_id, quotes, at, body, sent").then(rows).try_each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let texts = stand_ins();
        let sent = self.sent.map(|sent| texts.elide(json(&sent))).unwrap_or_default();
        let text = "INSERT INTO timelines (turn_id, quotes, at, body, sent) VALUES (?, ?, ?, ?, ?)";
        let body = texts.elide(json(&self.timeline));
        Ok(vec![unless_stored(sql!(text, self.turn_id, self.quotes, self.ended_at, body, sent))])
    }
}

#[derive(Serialize, Deserialize)]
pub struct OpenTurn {
    id: String,
    root: String,
    #[serde(flatten)]
    who: Who,
    request: String,
    number: u32,
    awaits_tools: bool,
    expires_at: Time,
    message: String,
    plan: TurnPlan,
    progress: StoredOpenTurn,
    quotes: String,
}

impl Item for OpenTurn {
    const TABLE: Table = Table { name: "open_turns", order: Order::By(&["id"]), long: &["message", "body"] };
    const IDENTITY: &[&str] = &["/id"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            id: String,
            root: String,
            character_id: String,
            user_id: String,
            conversation_id: String,
            request: String,
            number: i64,
            awaits_tools: Flag,
            expires: Micros,
            message: Json<String>,
            plan: Json<TurnPlan>,
            body: String,
            quotes: String,
        }
        let item = |row: Row| {
            Ok(Self {
                id: row.id,
                root: row.root,
                who: make!(Who {
                    character_id: row.character_id,
                    user_id: row.user_id,
                    conversation_id: row.conversation_id
                }),
                request: row.request,
                number: row.number as u32,
                awaits_tools: row.awaits_tools.0,
                expires_at: row.expires.0,
                message: row.message.0,
                plan: TurnPlan { known_until: 0, ..row.plan.0 },
                progress: stand_ins().restore(&row.body)?,
                quotes: row.quotes,
            })
        };
        let columns = "SELECT id, root, character_id, user_id, conversation_id, request, number, awaits_tools, expires,
            message, plan, body, quotes";
        sql!(columns).then(rows).try_each(item)
    }

    fn store(mut self) -> Result<Commit, String> {
        crate::formats::events::unpack(&self.progress.events, &stand_ins()).map_err(|cause| cause.to_string())?;
        // `known_until` is the key of a row, so it is found anew among the rows here.
        self.plan.known_until = 0;
        let scene = Owners::of(&self.who.user_id, &self.who.conversation_id).scene;
        Ok(vec![unless_stored(sql!(
            "INSERT INTO open_turns (id, root, character_id, user_id, conversation_id, scene, request, number, awaits_tools,
                expires, message, plan, body, quotes) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11,
                REPLACE(?12, '\"known_until\":0,', '\"known_until\":' || (SELECT COALESCE(MAX(seq), 0) FROM turns) || ','),
                ?13, ?14)",
            self.id,
            self.root,
            self.who.character_id,
            self.who.user_id,
            self.who.conversation_id,
            scene,
            self.request,
            self.number,
            self.awaits_tools,
            self.expires_at,
            json(&self.message),
            json(&self.plan),
            stand_ins().elide(json(&self.progress)),
            self.quotes
        ))])
    }
}
