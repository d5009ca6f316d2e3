//! Gives each chat's latest turn its effects, so that it can still be regenerated.

use super::turns::{Positions, standing_id};
use super::{BATCH, Upgrade, old};
use crate::column::{Json, Micros, NEVER, time};
use crate::formats::turn::StoredEffects;
use crate::tables::conversations::{self, TranscriptId};
use crate::tables::turns::{self, EndedTurn, Ending};
use crate::{Commit, Query, Result, Statement};
use chrono::TimeDelta;
use cuecard::api::Who;
use cuecard::engine::{Claim, Owners, Write};
use cuecard::make;
use cuecard::model::{Author, Memory, Time, WorldBook};
use cuecard::turn::follow::Marks;
use postgres_from_row::FromRow;
use serde::Deserialize;
use std::collections::HashMap;

/// How long the first release kept what it takes to undo a turn.
const UNDO_LIFE: TimeDelta = TimeDelta::days(30);

#[derive(Deserialize, FromRow)]
struct Chat {
    character_id: String,
    user_id: String,
    conversation_id: String,
    group_id: String,
    channel: String,
}

impl Chat {
    fn who(&self) -> Who {
        let [character_id, user_id, conversation_id] =
            [&self.character_id, &self.user_id, &self.conversation_id].map(Clone::clone);
        make!(Who { character_id, user_id, conversation_id })
    }
}

/// The key of a `latest:` record is a digest of its ids, so the records are found from the chats.
pub async fn convert(upgrade: &mut Upgrade<'_>) -> Result<()> {
    let page = "SELECT character_id, user_id, conversation_id, group_id, channel FROM participants
        WHERE (character_id, user_id, conversation_id) > (?, ?, ?) ORDER BY character_id, user_id, conversation_id LIMIT ?";
    // Turns with neither a user nor a conversation have left no participant.
    let nameless =
        "SELECT character_id, '' AS user_id, '' AS conversation_id, '' AS group_id, '' AS channel FROM states
        WHERE owner = ?";
    let nameless = upgrade.store.read(sql!(nameless, Owners::of("", "").scene).rows()).await?;
    convert_chats(upgrade, nameless).await?;
    let mut after = Who::default();
    loop {
        let next = sql!(page, &after.character_id, &after.user_id, &after.conversation_id, BATCH);
        let chats: Vec<Chat> = upgrade.store.read(next.rows()).await?;
        let Some(last) = chats.last() else { return Ok(()) };
        after = last.who();
        convert_chats(upgrade, chats).await?;
    }
}

async fn convert_chats(upgrade: &mut Upgrade<'_>, chats: Vec<Chat>) -> Result<()> {
    let records: Vec<_> = chats.iter().map(|chat| old::record(old::key("latest:", &chat.who(), ""))).collect();
    let records = upgrade.store.read(records).await?;
    let (mut commit, mut positions, mut books) = (Commit::new(), Positions::default(), Books::default());
    for (chat, record) in chats.iter().zip(records) {
        let Some(record) = record else { continue };
        if let Some(latest) = record.read() {
            commit.extend(convert_chat(upgrade, chat, latest, &mut positions, &mut books).await?);
        }
        commit.push(old::delete([&record]));
    }
    upgrade.commit(commit).await
}

async fn convert_chat(
    upgrade: &Upgrade<'_>,
    chat: &Chat,
    latest: old::Latest,
    positions: &mut Positions,
    books: &mut Books,
) -> Result<Commit> {
    let (who, root) = (chat.who(), latest.root.as_str());
    let traces = (claims(&who, root), delays(root), memories(&who, root));
    let query = (old::record(format!("done:{root}")), standing_id(&who, root), traces);
    let (record, turn_id, (claims, delays, memories)) = upgrade.store.read(query).await?;
    let Some((done, record)) = record.and_then(|record| Some((record.read::<old::Done>()?, record))) else {
        return Ok(Commit::new());
    };
    let old::Done { number, undo, displaced, lore, answers } = done;
    let mut writes = delays;
    for (book_id, entry_id) in lore {
        writes.extend(books.entry(upgrade, book_id, &entry_id).await?);
    }
    let effects = StoredEffects { lore_timers: Vec::new(), number, undo, displaced, claims, writes, answers, memories };

    let mut commit = match turn_id {
        Some(id) => vec![turns::put_back(&id, &effects)],
        None => {
            let transcript = TranscriptId::of(&who, &chat.group_id);
            let position = positions.of(upgrade, &transcript, &who, root).await?;
            let at = record.expires().checked_sub_signed(UNDO_LIFE).unwrap_or_default();
            let mut commit = without_record(chat, &latest, effects, position, at);
            commit.push(conversations::advance(&transcript, position + 1, &chat.channel, "", None));
            commit
        }
    };
    commit.extend([name_turns_in_memories(&who), old::delete([&record])]);
    Ok(commit)
}

/// Stores a latest turn whose own record had expired, so that its message and reply are no longer known.
fn without_record(chat: &Chat, latest: &old::Latest, effects: StoredEffects, position: i64, at: Time) -> Commit {
    let named = effects.undo.iter().map(|undo| &undo.change.turn_id).find(|id| !id.is_empty());
    let unknown =
        Marks { history: Marks::UNKNOWN, message: Marks::UNKNOWN, opening: Marks::UNKNOWN, ..Marks::default() };
    let turn = EndedTurn {
        id: named.cloned().unwrap_or_else(|| format!("turn_{}", latest.root)),
        root: latest.root.clone(),
        who: chat.who(),
        channel: chat.channel.clone(),
        conversation_key: TranscriptId::of(&chat.who(), &chat.group_id).key,
        position,
        marks: Marks { request: latest.fingerprint.clone(), ..unknown.clone() },
        at,
        effects,
        ..EndedTurn::default()
    };
    let failed_since = latest.is_passed.then(|| {
        let id = format!("turn_after_{}", latest.root);
        let effects = StoredEffects::default();
        EndedTurn { root: id.clone(), id, position: 0, ending: Ending::Failed, marks: unknown, effects, ..turn.clone() }
    });
    let author = [Author::of(&chat.user_id, &chat.conversation_id)];
    let add = |turn| turns::add(&turn, &author).then(sql!("ON CONFLICT DO NOTHING"));
    [turn].into_iter().chain(failed_since).map(add).collect()
}

/// Has each of the chat's memories name the turn that wrote it. The first release stored the turn's root instead.
fn name_turns_in_memories(who: &Who) -> Statement {
    const STANDING: &str = "FROM turns WHERE character_id = ?1 AND user_id = ?2 AND conversation_id = ?3
        AND status = 'finished' AND taken_back = 0";
    let text = format!(
        "UPDATE memories SET turn_id = (SELECT MAX(id) {STANDING} AND root = memories.turn_id)
        WHERE character_id = ?1 AND owner = ?4 AND turn_id IN (SELECT root {STANDING})"
    );
    let owner = Owners::of(&who.user_id, &who.conversation_id).bond;
    sql!(text, &who.character_id, &who.user_id, &who.conversation_id, owner)
}

fn claims(who: &Who, root: &str) -> impl Query<Output = Vec<Claim>> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        hook_id: String,
        slot: String,
        at: Micros,
        expires: i64,
    }
    let claim = |Row { hook_id, slot, at, expires }| Claim {
        hook_id,
        slot,
        at: at.0,
        since: Time::UNIX_EPOCH,
        expires: (expires != NEVER).then(|| time(expires)),
    };
    sql!("SELECT hook_id, slot, at, expires FROM claims WHERE holder = ? AND reserved_by = '' AND slot IN", root)
        .list(Claim::slots(&who.character_id, &who.user_id, &who.conversation_id))
        .each(claim)
}

/// The delayed steps that still wait. Their keys were not stored, so the jobs' ids stand in.
fn delays(root: &str) -> impl Query<Output = Vec<Write>> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        id: String,
        micros: i64,
        body: String,
    }
    let write = |Row { id, micros, body }| {
        Some(Write::Delay { key: id, seconds: micros as f64 / 1e6, rest: serde_json::from_str(&body).ok()? })
    };
    // The cast keeps SQLite from choosing the index of due jobs.
    let text = "SELECT id, due - at AS micros, body FROM jobs
        WHERE holder = ? AND holder <> '' AND CAST(kind AS TEXT) = 'delay' AND status = 'pending'";
    sql!(text, root).each(write).map(|writes| writes.into_iter().flatten().collect())
}

fn memories(who: &Who, root: &str) -> impl Query<Output = Vec<String>> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        body: Json<Memory>,
    }
    let text = "SELECT body FROM memories WHERE character_id = ? AND owner = ? AND turn_id = ? ORDER BY seq";
    sql!(text, &who.character_id, Owners::of(&who.user_id, &who.conversation_id).bond, root)
        .each(|row: Row| row.body.0.content)
}

/// The books that one batch has read.
#[derive(Default)]
struct Books(HashMap<String, WorldBook>);

impl Books {
    /// Returns `None` if the entry has been deleted since.
    async fn entry(&mut self, upgrade: &Upgrade<'_>, book_id: String, entry_id: &str) -> Result<Option<Write>> {
        if !self.0.contains_key(&book_id) {
            let stored = sql!("SELECT body AS text FROM documents WHERE kind = 'world_book' AND id = ?", &book_id);
            let book =
                upgrade.store.read(stored.texts()).await?.pop().and_then(|body| serde_json::from_str(&body).ok());
            self.0.insert(book_id.clone(), book.unwrap_or_default());
        }
        let entry = self.0[&book_id].entries.iter().rfind(|entry| entry.id == entry_id).cloned();
        Ok(entry.map(|entry| Write::Lore { book_id, entry: entry.into() }))
    }
}
