//! The turns of the first release's last day become turns, messages and timelines.
//!
//! None gets a parent, so following the chat takes none of them back: their effects were not kept. [`super::latest`]
//! then gives each chat's latest turn its effects.

use super::{Upgrade, old};
use crate::formats::{Texts, turn::StoredTimeline};
use crate::tables::conversations::{self, TranscriptId};
use crate::tables::events::{self, Origin};
use crate::tables::messages::{self, Line, Role};
use crate::tables::timelines;
use crate::tables::turns::{self, EndedTurn, Ending};
use crate::{Commit, Query, Result, Statement};
use chrono::TimeDelta;
use cuecard::api::{TurnStatus, Who};
use cuecard::{Message, engine::clock, model::Time, turn::wording};
use std::collections::HashMap;

/// A batch is small, since a turn can be megabytes long.
const BATCH: u32 = 50;
/// How long the first release kept a turn's record.
const RECORD_LIFE: TimeDelta = TimeDelta::days(1);
/// What an open turn's key starts with while it waits for [`super::open_turns`].
pub const STILL_OPEN: &str = "open:";

pub async fn convert(upgrade: &mut Upgrade<'_>) -> Result<()> {
    loop {
        let records = upgrade.store.read(old::records("turn:", BATCH)).await?;
        if records.is_empty() {
            return Ok(());
        }
        let (mut commit, mut positions) = (Commit::new(), Positions::default());
        for record in &records {
            let Some(turn) = record.read::<old::Turn>() else { continue };
            let at = record.expires().checked_sub_signed(RECORD_LIFE).unwrap_or_default();
            commit.extend(match turn.status {
                TurnStatus::Open if turn.expires > clock::now() => {
                    vec![sql!(
                        "UPDATE records SET key = ? WHERE key = ?",
                        format!("{STILL_OPEN}{}", record.name()),
                        &record.key
                    )]
                }
                TurnStatus::Finished => {
                    let position = positions.of(upgrade, &turn.transcript(), &turn.who(), &turn.root).await?;
                    finished(turn, position, at)
                }
                _ => failed(turn, at),
            });
        }
        commit.push(old::delete(&records));
        upgrade.commit(commit).await?;
    }
}

/// Gives out the positions of one batch.
#[derive(Default)]
pub struct Positions {
    last_by_transcript: HashMap<String, i64>,
    by_root: HashMap<String, i64>,
}

impl Positions {
    /// The position of an earlier attempt at this turn, or else the next two of the transcript.
    pub async fn of(&mut self, upgrade: &Upgrade<'_>, transcript: &TranscriptId, who: &Who, root: &str) -> Result<i64> {
        let earlier = sql!("SELECT position AS number").then(standing(who, root)).number();
        let (earlier, stored) = upgrade.store.read((earlier, conversations::get(transcript))).await?;
        let last = self.last_by_transcript.entry(transcript.key.clone()).or_insert(stored.last_position);
        let next = || {
            *last += 2;
            *last - 1
        };
        Ok(*self
            .by_root
            .entry(root.into())
            .or_insert_with(|| Some(earlier).filter(|found| *found > 0).unwrap_or_else(next)))
    }
}

/// The part of a `SELECT` that finds the attempt at a turn whose effects count.
pub fn standing(who: &Who, root: &str) -> Statement {
    sql!(
        "FROM turns WHERE character_id = ? AND user_id = ? AND conversation_id = ? AND root = ?
        AND status = 'finished' AND taken_back = 0",
        &who.character_id,
        &who.user_id,
        &who.conversation_id,
        root
    )
}

pub fn standing_id(who: &Who, root: &str) -> impl Query<Output = Option<String>> + use<> {
    sql!("SELECT id AS text").then(standing(who, root)).texts().map(|mut ids| ids.pop())
}

fn finished(turn: old::Turn, position: i64, at: Time) -> Commit {
    let (transcript, is_listed) = (turn.transcript(), turn.is_listed());
    let texts = Texts { message: turn.event.text("message").into(), reply: turn.end.reply.clone() };
    let user_name = turn.event.text("user_name").to_string();
    let mut ended = EndedTurn { position, ..ended(&turn, Ending::Finished, at) };
    ended.marks.replies.push(wording::digest(&wording::spoken(&texts.reply)));

    let mut commit = if turn.regenerated { take_back_earlier_attempt(&ended) } else { Commit::new() };
    for (role, position, content) in
        [(Role::User, position, &texts.message), (Role::Assistant, position + 1, &texts.reply)]
    {
        let line = Line {
            id: format!("{}_{}", ended.id, role.name()),
            position,
            role,
            turn_id: ended.id.clone(),
            character_id: ended.who.character_id.clone(),
            user_id: ended.who.user_id.clone(),
            user_name: user_name.clone(),
            at,
            content: content.clone(),
            ..Line::default()
        };
        commit.push(messages::add(&transcript.key, &line, is_listed && !content.is_empty()));
    }
    commit.push(conversations::advance(&transcript, position + 1, &ended.channel, &user_name, is_listed.then_some(at)));
    commit.extend(with_timeline(&ended, turn, &texts));
    commit
}

/// Takes back the attempt that this turn regenerated. Its reply's digests are cleared, so that no request can put back
/// a turn whose effects were not kept.
fn take_back_earlier_attempt(turn: &EndedTurn) -> Commit {
    let earlier = sql!("IN (SELECT id").then(standing(&turn.who, &turn.root)).then(sql!(")"));
    let lines = "UPDATE messages SET taken_back = 1 WHERE conversation_key = ? AND position IN (?, ?) AND turn_id";
    vec![
        sql!(lines, &turn.conversation_key, turn.position, turn.position + 1).then(earlier.clone()),
        sql!("UPDATE turns SET taken_back = 1, replies = '[]' WHERE id").then(earlier),
    ]
}

fn failed(mut turn: old::Turn, at: Time) -> Commit {
    let ending = if turn.status == TurnStatus::Failed { Ending::Failed } else { Ending::Expired };
    let error = (!turn.error.is_empty()).then(|| Message { en: turn.error.clone(), zh: turn.error.clone() });
    let ended = EndedTurn { error, ..ended(&turn, ending, at) };
    // It has no lines, so its events and its timeline hold the message themselves.
    let texts = Texts::default();
    let events = events::add(&turn.take_events(), Origin::FailedTurn, &texts, &[], at);
    events.into_iter().chain(with_timeline(&ended, turn, &texts)).collect()
}

fn ended(turn: &old::Turn, ending: Ending, at: Time) -> EndedTurn {
    let mut ended = EndedTurn {
        id: turn.event.turn_id.clone(),
        root: turn.root.clone(),
        who: turn.who(),
        channel: turn.channel(),
        conversation_key: turn.transcript().key,
        ending,
        regenerated: turn.regenerated,
        marks: turn.marks(),
        runs: turn.work.logs.len() as u64,
        at,
        ..EndedTurn::default()
    };
    ended.effects.number = turn.number;
    ended
}

fn with_timeline(ended: &EndedTurn, turn: old::Turn, texts: &Texts) -> [Statement; 2] {
    let author = [turn.author()];
    let old::Turn { prompt, work, state_before, end, sent, .. } = turn;
    let timeline = StoredTimeline { prompt, logs: work.logs, state_before, end, recalled: Vec::new() };
    let sent = sent.as_ref().map(|sent| sent.get());
    [turns::add(ended, &author), timelines::add(&ended.id, timeline, sent, texts, &author, ended.at)]
}
