//! Who has talked with whom, and when they last did.

use crate::column::Micros;
use crate::query::{containing, given};
use crate::{Query, Statement};
use cuecard::api::{Conversation, ConversationList, ConversationQuery, Who};
use cuecard::model::{Event, Hook, Scope, Time};
use cuecard::{make, text::clip, validate::MAX_ID_BYTES};
use postgres_from_row::FromRow;
use serde::Deserialize;

const SELECT: &str = "SELECT character_id, user_id, conversation_id, group_id, channel, user_name, connector_id, at, unanswered FROM participants";

#[derive(Deserialize, FromRow)]
pub struct Participant {
    pub character_id: String,
    pub user_id: String,
    pub conversation_id: String,
    pub group_id: String,
    pub channel: String,
    pub user_name: String,
    /// The connector through which they last wrote, if any.
    pub connector_id: String,
    at: Micros,
    /// How many messages idle and cron timers have queued since.
    pub unanswered: i64,
}

impl Participant {
    pub fn active_at(&self) -> Time {
        self.at.0
    }

    pub fn who(&self) -> Who {
        let Self { character_id, user_id, conversation_id, .. } = self;
        make!(Who {
            character_id: character_id.clone(),
            user_id: user_id.clone(),
            conversation_id: conversation_id.clone()
        })
    }
}

/// The time is kept to within a second, which spares most writes, unless the user has been in another chat since. An
/// empty channel, name or connector leaves the stored one.
pub fn note_activity(event: &Event, now: Time) -> Statement {
    sql!(
        "INSERT INTO participants (character_id, user_id, conversation_id, group_id, channel, at, user_name, connector_id)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (character_id, user_id, conversation_id) DO UPDATE
        SET group_id = ?4, at = ?6, unanswered = 0, channel = COALESCE(NULLIF(?5, ''), participants.channel),
            user_name = COALESCE(NULLIF(?7, ''), participants.user_name),
            connector_id = COALESCE(NULLIF(?8, ''), participants.connector_id)
        WHERE participants.at < ?6 - 1000000 OR ?5 NOT IN ('', participants.channel) OR ?7 NOT IN ('', participants.user_name)
            OR ?8 NOT IN ('', participants.connector_id) OR participants.unanswered > 0
            OR ?2 <> '' AND EXISTS (SELECT 1 FROM participants AS other
                WHERE other.character_id = ?1 AND other.user_id = ?2 AND other.at > participants.at)",
        &event.character_id,
        &event.user_id,
        &event.conversation_id,
        &event.group_id,
        clip(&event.channel(), MAX_ID_BYTES),
        now,
        clip(&event.text("user_name"), 200),
        &event.connector_id
    )
}

/// Lists someone whose state was set by hand, without counting them as active.
pub fn introduce(who: &Who) -> Statement {
    let text = "INSERT INTO participants (character_id, user_id, conversation_id, group_id, channel, at)
        VALUES (?, ?, ?, '', '', 0) ON CONFLICT DO NOTHING";
    sql!(text, &who.character_id, &who.user_id, &who.conversation_id)
}

fn theirs(who: &Who) -> Statement {
    let text = "WHERE character_id = ? AND user_id = ? AND conversation_id = ?";
    sql!(text, &who.character_id, &who.user_id, &who.conversation_id)
}

pub fn get(who: &Who) -> impl Query<Output = Option<Participant>> + use<> {
    sql!(SELECT).then(theirs(who)).first()
}

/// The user's latest chat with the character, other than this one.
pub fn latest_elsewhere(who: &Who) -> impl Query<Output = Option<Participant>> + use<> {
    let text = "WHERE character_id = ? AND user_id = ? AND user_id <> '' AND conversation_id <> ? AND at > 0
        ORDER BY at DESC LIMIT 1";
    sql!(SELECT).then(sql!(text, &who.character_id, &who.user_id, &who.conversation_id)).first()
}

/// `more` is negative for a message that could not be written after all.
pub fn count_unanswered(who: &Who, more: i64) -> Statement {
    let update = sql!("UPDATE participants SET unanswered = unanswered + ?", more);
    update.then(theirs(who)).then(sql!("AND unanswered + ? >= 0", more))
}

/// The channels on which the character has talked with the user or, where there is none, in the conversation.
pub fn channels(who: &Who) -> impl Query<Output = Vec<String>> + use<> {
    sql!("SELECT DISTINCT channel AS text FROM participants WHERE character_id = ? AND at > 0", &who.character_id)
        .and("user_id = ?", given(&who.user_id))
        .and("conversation_id = ?", who.user_id.is_empty().then_some(&who.conversation_id))
        .texts()
}

pub fn latest_in(conversation_id: &str, connector_id: &str) -> impl Query<Output = Option<Participant>> + use<> {
    let latest =
        sql!("WHERE conversation_id = ? AND connector_id = ? ORDER BY at DESC LIMIT 1", conversation_id, connector_id);
    sql!(SELECT).then(latest).first()
}

pub fn count_of(character_id: &str) -> impl Query<Output = i64> + use<> {
    sql!("SELECT COUNT(*) AS number FROM participants WHERE character_id = ?", character_id).number()
}

/// For each chat in a hook's scope that was active since a moment, its latest participant. `after` is the last of the
/// page before. Without a conversation id, each pair of a character and a user is a chat of its own.
pub fn active(hook: &Hook, since: Time, after: &Who, limit: u32) -> impl Query<Output = Vec<Participant>> + use<> {
    let (in_scope, id) = scope_of(hook);
    let Who { character_id, user_id, conversation_id, .. } = after;
    sql!(SELECT)
        .then(sql!("WHERE (conversation_id, character_id, user_id) > (?, ?, ?)", conversation_id, character_id, user_id))
        .and("(conversation_id <> ? OR connector_id <> '')", given(conversation_id))
        .and("at > ?", Some(since))
        .and(in_scope, given(id))
        .then(sql!(
            "AND (conversation_id = '' OR NOT EXISTS (SELECT 1 FROM participants AS later
                WHERE later.conversation_id = participants.conversation_id AND later.connector_id = participants.connector_id
                AND (later.at, later.character_id, later.user_id) > (participants.at, participants.character_id, participants.user_id)"
        ))
        .and(in_scope, given(id))
        .then(sql!(")) ORDER BY conversation_id, character_id, user_id LIMIT ?", limit))
        .rows()
}

/// [`active`], but for each character and user their latest chat. A chat that has no user stands for one.
pub fn active_users(
    hook: &Hook,
    since: Time,
    after: &Who,
    limit: u32,
) -> impl Query<Output = Vec<Participant>> + use<> {
    let (in_scope, id) = scope_of(hook);
    let Who { character_id, user_id, conversation_id, .. } = after;
    sql!(SELECT)
        .then(sql!(
            "WHERE (character_id, user_id, conversation_id) > (?, ?, ?)",
            character_id,
            user_id,
            conversation_id
        ))
        .then(sql!("AND (user_id = '' OR character_id <> ? OR user_id <> ?) AND at > ?", character_id, user_id, since))
        .and(in_scope, given(id))
        .then(sql!(
            "AND (user_id = '' OR NOT EXISTS (SELECT 1 FROM participants AS later
                WHERE later.character_id = participants.character_id AND later.user_id = participants.user_id
                AND (later.at, later.conversation_id) > (participants.at, participants.conversation_id)"
        ))
        .and(in_scope, given(id))
        .then(sql!(")) ORDER BY character_id, user_id, conversation_id LIMIT ?", limit))
        .rows()
}

/// The condition that keeps to a hook's scope, and the id for it.
fn scope_of(hook: &Hook) -> (&'static str, &str) {
    match hook.scope {
        Scope::Character => ("character_id = ?", &hook.character_id),
        Scope::Conversation => ("conversation_id = ?", &hook.conversation_id),
        Scope::User => ("user_id = ?", &hook.user_id),
        _ => ("", ""),
    }
}

/// Most recent first.
pub fn list(query: &ConversationQuery) -> impl Query<Output = ConversationList> + use<> {
    let pattern = query.q.as_deref().map(|text| containing(text.trim()));
    let matching = sql!("WHERE 1 = 1")
        .and("character_id = ?", query.character_id.as_ref())
        .and("user_id = ?", query.user_id.as_ref())
        .and("LOWER(user_name || ' ' || user_id || ' ' || conversation_id) LIKE LOWER(?) ESCAPE '!'", pattern);
    let total = sql!("SELECT COUNT(*) AS number FROM participants").then(matching.clone()).number();
    let order = sql!("ORDER BY at DESC LIMIT ? OFFSET ?", query.limit.min(10_000), query.offset);
    let page = sql!(SELECT).then(matching).then(order).rows::<Participant>();
    let characters =
        sql!("SELECT character_id AS text FROM participants UNION SELECT character_id FROM states ORDER BY 1");
    (total, page, characters.texts()).map(|(total, page, character_ids)| {
        let listed = |Participant { character_id, user_id, user_name, conversation_id, channel, at, .. }| {
            make!(Conversation { character_id, user_id, user_name, conversation_id, channel, active_at: at.0 })
        };
        make!(ConversationList {
            conversations: page.into_iter().map(listed).collect(),
            total: total as u64,
            character_ids
        })
    })
}

/// The names of a conversation's users that stand somewhere in this text.
pub fn names_within(conversation_id: &str, text: &str) -> impl Query<Output = Vec<String>> + use<> {
    let select = "SELECT DISTINCT user_name AS text FROM participants
        WHERE conversation_id = ?1 AND user_name <> '' AND REPLACE(?2, user_name, '') <> ?2 LIMIT 100";
    sql!(select, conversation_id, text).texts()
}
