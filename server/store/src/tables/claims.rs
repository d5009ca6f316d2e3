//! Once-marks, cooldowns and daily counts.

use crate::column::Micros;
use crate::query::given;
use crate::{Query, Statement};
use cuecard::api::{MarkQuery, Who};
use cuecard::{engine::Claim, model::Time};
use postgres_from_row::FromRow;
use serde::Deserialize;

/// A count of claims with the same hook, slot and holder, made in one quarter of an hour.
#[derive(Deserialize, FromRow)]
pub struct Tally {
    pub hook_id: String,
    pub slot: String,
    /// The root of the turn that made them, if one did.
    pub holder: String,
    /// The turn that made them, while it is open.
    pub reserved_by: String,
    latest: Micros,
    pub number: i64,
}

impl Tally {
    pub fn latest(&self) -> Time {
        self.latest.0
    }

    pub fn counts_against(&self, claim: &Claim) -> bool {
        self.hook_id == claim.hook_id && self.slot == claim.slot && self.latest.0 >= claim.since
    }
}

fn slots(who: &Who) -> [String; 4] {
    Claim::slots(&who.character_id, &who.user_id, &who.conversation_id)
}

/// Loads every claim that could limit an event with these ids. They are counted by quarter of an hour: every time
/// zone's day starts at one, so no count spans two days.
pub fn load(who: &Who, now: Time) -> impl Query<Output = Vec<Tally>> + use<> {
    sql!("SELECT hook_id, slot, holder, reserved_by, MAX(at) AS latest, COUNT(*) AS number FROM claims WHERE slot IN")
        .list(slots(who))
        .then(sql!("AND expires > ? GROUP BY hook_id, slot, holder, reserved_by, at / 900000000", now))
        .rows()
}

/// Stores a claim. `holder` is the root of the turn that makes it, if any.
pub fn add(claim: &Claim, who: &Who, holder: &str) -> Statement {
    insert(claim, who, holder, "", claim.expires)
}

/// Holds the allowance for an open turn, until that expires.
pub fn reserve(claim: &Claim, who: &Who, holder: &str, turn_id: &str, until: Time) -> Statement {
    insert(claim, who, holder, turn_id, Some(until))
}

fn insert(claim: &Claim, who: &Who, holder: &str, reserved_by: &str, expires: Option<Time>) -> Statement {
    sql!(
        "INSERT INTO claims (hook_id, slot, holder, reserved_by, character_id, user_id, conversation_id, at, expires)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        &claim.hook_id,
        &claim.slot,
        holder,
        reserved_by,
        &who.character_id,
        &who.user_id,
        &who.conversation_id,
        claim.at,
        expires
    )
}

pub fn prolong(who: &Who, turn_id: &str, until: Time) -> Statement {
    sql!("UPDATE claims SET expires = ? WHERE reserved_by = ? AND slot IN", until, turn_id).list(slots(who))
}

/// Gives back what an open turn has reserved.
pub fn release(who: &Who, turn_id: &str) -> Statement {
    sql!("DELETE FROM claims WHERE reserved_by = ? AND slot IN", turn_id).list(slots(who))
}

/// Removes the claims of a committed turn.
pub fn take_back(who: &Who, holder: &str) -> Statement {
    sql!("DELETE FROM claims WHERE holder = ? AND reserved_by = '' AND slot IN", holder).list(slots(who))
}

pub fn reset(query: &MarkQuery) -> Statement {
    let MarkQuery { hook_id, character_id, user_id, conversation_id, .. } = query;
    let theirs = sql!("DELETE FROM claims WHERE ((1 = 1")
        .and("character_id = ?", given(character_id))
        .and("user_id = ?", given(user_id));
    // Within a conversation, its once-marks go whoever spent them. Other claims follow the user, wherever made.
    let matching = match given(conversation_id) {
        None => theirs.then(sql!("))")),
        Some(id) => theirs.and("conversation_id = ?", user_id.is_empty().then_some(id)).then(sql!(
            "AND slot NOT LIKE ?) OR slot = ?)",
            format!("{}%", Claim::CONVERSATION),
            format!("{}{id}", Claim::CONVERSATION)
        )),
    };
    matching.and("hook_id = ?", given(hook_id))
}

/// Each hook's id with a conversation in which it has spent its once-mark. Deleted hooks are left out.
pub fn conversation_marks() -> impl Query<Output = Vec<(String, String)>> {
    #[derive(Deserialize, FromRow)]
    struct Mark {
        hook_id: String,
        conversation_id: String,
    }
    let text = "SELECT hook_id, conversation_id FROM claims WHERE slot LIKE ? AND reserved_by = ''
        AND NOT EXISTS (SELECT 1 FROM documents WHERE kind = 'deleted' AND id = 'hook/' || hook_id AND body <> '')
        ORDER BY at, slot";
    sql!(text, format!("{}%", Claim::CONVERSATION)).each(|mark: Mark| (mark.hook_id, mark.conversation_id))
}
