//! A person's words in the rows of others, where prompts brought them. The words go, and the rows stay.

use super::{chats, mark};
use crate::column::json;
use crate::formats::events::{Packed, pack, unpack};
use crate::formats::turn::{StoredEffects, StoredOpenTurn, StoredTimeline, TurnPlan};
use crate::formats::{Texts, escaped};
use crate::query::containing;
use crate::{Commit, Error, Query, Result, Statement};
use cuecard::api::Who;
use cuecard::engine::KeptPrompt;
use cuecard::model::{Author, Injection};
use cuecard::prompt::{LORE, SAID_FIRST, SUMMARY};
use postgres_from_row::FromRow;
use serde::Deserialize;

/// What to search for to find the rows that quote a person.
#[derive(Clone)]
pub struct Clues {
    pub person: Author,
    /// The keys of the transcripts that they shared with others.
    pub groups: Vec<String>,
    /// Words of theirs that hooks stored in format 1, which recorded no author. Those are searched for as text.
    pub words: Vec<String>,
}

impl Clues {
    /// Returns the SQL condition for a row that may quote the person. `in_groups` is the SQL that goes before and after
    /// the list of their groups' keys, for a table that can be searched by those.
    fn condition(&self, text_column: &str, in_groups: Option<(&str, &str)>) -> Statement {
        let mut condition = sql!("quotes LIKE ?", mark(&self.person));
        if let Some((opening, closing)) = in_groups.filter(|_| !self.groups.is_empty()) {
            condition = condition.then(sql!(format!("OR {opening}"))).list(&self.groups).then(sql!(closing.to_owned()));
        }
        for words in &self.words {
            let start: String = words.chars().take(200).collect();
            condition =
                condition.then(sql!(format!("OR {text_column} LIKE ? ESCAPE '!'"), containing(&escaped(&start))));
        }
        condition
    }

    pub fn fit(&self, kept: &KeptPrompt) -> bool {
        match &kept.author {
            Some(author) => *author == self.person,
            None => self.words.iter().any(|words| kept.injection.content.contains(words)),
        }
    }
}

/// Deletes the idempotent answers that may quote the person. A repeat of one of those requests is then taken as new.
pub fn forget_answers(clues: &Clues) -> Statement {
    sql!("DELETE FROM idempotency_keys WHERE").then(clues.condition("answer", Some(("conversation_key IN", ""))))
}

/// A table whose rows may quote. A turn moves from the first to the others, so they are searched in this order.
#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    OpenTurns,
    Timelines,
    Turns,
    Events,
}

/// The two columns of a row that may need scrubbing.
#[derive(Deserialize, FromRow)]
pub struct Quotation {
    key: String,
    body: String,
    more: String,
}

impl Holder {
    pub const ALL: [Self; 4] = [Self::OpenTurns, Self::Timelines, Self::Turns, Self::Events];

    pub fn keys(self, clues: &Clues) -> impl Query<Output = Vec<String>> + use<> {
        let (select, condition) = match self {
            Self::OpenTurns => {
                let in_groups = "conversation_id IN (SELECT conversation_id FROM conversations WHERE key IN";
                ("SELECT id AS text FROM open_turns WHERE", clues.condition("body", Some((in_groups, ")"))))
            }
            Self::Timelines => {
                let in_groups = "turn_id IN (SELECT id FROM turns WHERE conversation_key IN";
                ("SELECT turn_id AS text FROM timelines WHERE", clues.condition("body || sent", Some((in_groups, ")"))))
            }
            Self::Turns => ("SELECT id AS text FROM turns WHERE", clues.condition("effects", None)),
            Self::Events => {
                ("SELECT CAST(seq AS TEXT) AS text FROM events WHERE", clues.condition("body || rest", None))
            }
        };
        sql!(select).then(condition).texts()
    }

    pub fn rows(self, keys: &[String]) -> impl Query<Output = Vec<Quotation>> + use<> {
        let rows = match self {
            Self::OpenTurns => sql!("SELECT id AS key, body, plan AS more FROM open_turns WHERE id IN").list(keys),
            Self::Timelines => {
                sql!("SELECT turn_id AS key, body, '' AS more FROM timelines WHERE turn_id IN").list(keys)
            }
            Self::Turns => sql!("SELECT id AS key, effects AS body, '' AS more FROM turns WHERE id IN").list(keys),
            Self::Events => sql!("SELECT CAST(seq AS TEXT) AS key, body, rest AS more FROM events WHERE seq IN")
                .list(keys.iter().filter_map(|key| key.parse::<i64>().ok())),
        };
        rows.rows()
    }

    /// The chats whose work in flight could write these rows back as they were.
    pub fn chats(self, keys: &[String]) -> Option<impl Query<Output = Vec<Who>> + use<>> {
        let select = sql!("SELECT character_id, user_id, conversation_id FROM open_turns WHERE id IN").list(keys);
        (self == Self::OpenTurns).then(|| chats(select))
    }

    /// One statement for each row. It changes nothing if the row has changed since it was read.
    pub fn scrub(self, rows: Vec<Quotation>, clues: &Clues) -> Result<Commit> {
        let scrub = |row| match self {
            Self::OpenTurns => scrub_open_turn(row, clues),
            Self::Timelines => scrub_timeline(row),
            Self::Turns => scrub_turn(row, clues),
            Self::Events => scrub_events(row),
        };
        rows.into_iter().map(scrub).collect()
    }
}

/// Returns stand-ins for a turn's message and reply, so that a row can be read and written back with its marks where
/// they were.
fn placeholders() -> Texts {
    Texts { message: "\u{1}".repeat(40), reply: "\u{2}".repeat(40) }
}

/// A stored prompt does not say whose words each part holds, so every part that a hook could have filled goes.
fn drop_quoting_parts(prompt: &mut Vec<Injection>) {
    let may_quote = |key: &str| key.starts_with(LORE) || [SAID_FIRST, SUMMARY].contains(&key);
    prompt.retain(|part| !may_quote(&part.key) && part.hook_id.is_empty());
}

/// Empties the lists of matched lore entries, since a hook may have named an entry after what its author said.
fn without_entry_names(packed: &Packed, texts: &Texts) -> Result<Packed> {
    let mut records = unpack(packed, texts)?;
    for record in records.iter_mut().filter(|record| record.event.kind == "character.after_world_book_match") {
        for list in ["entries", "matches"] {
            record.event.payload.insert(list.into(), serde_json::Value::Array(Vec::new()));
        }
    }
    Ok(pack(&records, texts))
}

fn scrub_open_turn(Quotation { key, body, more }: Quotation, clues: &Clues) -> Result<Statement> {
    let texts = placeholders();
    let mut turn: StoredOpenTurn = texts.restore(&body)?;
    turn.work.lines.clear();
    drop_quoting_parts(&mut turn.prompt);
    drop_quoting_parts(&mut turn.end.effects.prompt);
    turn.quoted.retain(|author| *author != clues.person);
    turn.events = without_entry_names(&turn.events, &texts)?;
    let plan = TurnPlan { omits_sent: true, ..serde_json::from_str(&more).map_err(Error::damaged)? };
    let text = "UPDATE open_turns SET body = ?, plan = ? WHERE id = ? AND body = ?";
    Ok(sql!(text, texts.elide(json(&turn)), json(&plan), key, body))
}

fn scrub_timeline(Quotation { key, body, .. }: Quotation) -> Result<Statement> {
    let texts = placeholders();
    let mut timeline: StoredTimeline = texts.restore(&body)?;
    drop_quoting_parts(&mut timeline.prompt);
    drop_quoting_parts(&mut timeline.end.effects.prompt);
    Ok(sql!("UPDATE timelines SET body = ?, sent = '' WHERE turn_id = ?", texts.elide(json(&timeline)), key))
}

/// Drops the person's injections that the turn had replaced, which taking the turn back would otherwise restore.
fn scrub_turn(Quotation { key, body, .. }: Quotation, clues: &Clues) -> Result<Statement> {
    let mut effects: StoredEffects = serde_json::from_str(&body).map_err(Error::damaged)?;
    for displaced in &mut effects.displaced {
        displaced.old.take_if(|kept| clues.fit(kept));
    }
    Ok(sql!("UPDATE turns SET effects = ? WHERE id = ? AND effects = ?", json(&effects), key, body))
}

fn scrub_events(Quotation { key, body, more }: Quotation) -> Result<Statement> {
    let Packed { body, rest } = without_entry_names(&Packed { body, rest: more }, &placeholders())?;
    Ok(sql!("UPDATE events SET body = ?, rest = ? WHERE seq = CAST(? AS BIGINT)", body, rest, key))
}
