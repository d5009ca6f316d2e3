//! The lists of what characters know and feel: state, participants, marks, memories and the ledger.

use super::paging::{Order, Table};
use super::{Item, end, unless_stored};
use crate::column::{Flag, Json, Micros, json};
use crate::tables::memories::NewVersion;
use crate::tables::{claims, ledger, states::who};
use crate::{Commit, Error, Query, Statement};
use cuecard::api::Who;
use cuecard::engine::{Claim, Owners, Slot};
use cuecard::make;
use cuecard::model::{Change, Memory, Time};
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reach {
    /// A character in one conversation.
    Scene,
    /// A character with one user.
    Bond,
    Global,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    #[serde(flatten)]
    who: Who,
    reach: Reach,
    state: Slot,
}

impl Item for State {
    const TABLE: Table = Table { name: "states", order: Order::By(&["character_id", "owner"]), long: &["body"] };
    const IDENTITY: &[&str] = &["/character_id", "/user_id", "/conversation_id", "/reach"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            character_id: String,
            owner: String,
            body: Json<Slot>,
        }
        let item = |Row { character_id, owner, body }| {
            let reach = match owner.split_once('/') {
                Some(("scene", _)) => Reach::Scene,
                Some(_) => Reach::Bond,
                None => Reach::Global,
            };
            Self { who: who(character_id, &owner, String::new()), reach, state: body.0 }
        };
        sql!("SELECT character_id, owner, body").then(rows).each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let owners = Owners::of(&self.who.user_id, &self.who.conversation_id);
        let [scene, bond, global] = owners.all();
        let owner = match self.reach {
            Reach::Scene => scene,
            Reach::Bond => bond,
            Reach::Global => global,
        };
        let text = "INSERT INTO states (character_id, owner, body) VALUES (?, ?, ?)";
        Ok(vec![unless_stored(sql!(text, self.who.character_id, owner, json(&self.state)))])
    }
}

#[derive(Serialize, Deserialize)]
pub struct Participant {
    #[serde(flatten)]
    who: Who,
    user_name: String,
    group_id: String,
    channel: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    connector_id: String,
    active_at: Time,
    /// How much idle and cron timers have said since.
    #[serde(default)]
    unanswered: u32,
}

impl Item for Participant {
    const TABLE: Table =
        Table { name: "participants", order: Order::By(&["character_id", "user_id", "conversation_id"]), long: &[] };
    const IDENTITY: &[&str] = &["/character_id", "/user_id", "/conversation_id"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        let item = |row: crate::tables::participants::Participant| {
            let (who, active_at) = (row.who(), row.active_at());
            Self {
                who,
                user_name: row.user_name,
                group_id: row.group_id,
                channel: row.channel,
                connector_id: row.connector_id,
                active_at,
                unanswered: row.unanswered as u32,
            }
        };
        sql!(
            "SELECT character_id, user_id, conversation_id, group_id, channel, user_name, connector_id, at, unanswered"
        )
        .then(rows)
        .each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let Self { who, user_name, group_id, channel, connector_id, active_at, unanswered } = self;
        Ok(vec![unless_stored(sql!(
            "INSERT INTO participants (character_id, user_id, conversation_id, user_name, group_id, channel, connector_id, at,
                unanswered)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            who.character_id,
            who.user_id,
            who.conversation_id,
            user_name,
            group_id,
            channel,
            connector_id,
            active_at,
            unanswered
        ))])
    }
}

/// In the order of [`Claim::slots`].
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Allowance {
    OncePerConversation,
    OncePerUser,
    Cooldown,
    DailyLimit,
}

/// One firing of a hook, counted against an allowance.
#[derive(Serialize, Deserialize)]
pub struct Mark {
    hook_id: String,
    allowance: Allowance,
    #[serde(flatten)]
    who: Who,
    /// The root of the turn that made it, if one did.
    turn_root: String,
    /// The open turn that has only reserved it.
    reserved_by: String,
    at: Time,
    expires_at: Option<Time>,
}

impl Item for Mark {
    const TABLE: Table = Table { name: "claims", order: Order::By(&["slot", "hook_id"]), long: &[] };
    const IDENTITY: &[&str] = &["/hook_id", "/allowance", "/character_id", "/user_id", "/conversation_id", "/at"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            hook_id: String,
            slot: String,
            holder: String,
            reserved_by: String,
            character_id: String,
            user_id: String,
            conversation_id: String,
            at: Micros,
            expires: i64,
        }
        let item = |Row { hook_id, slot, holder, reserved_by, character_id, user_id, conversation_id, at, expires }| {
            let allowance = match slot.split_once('/') {
                Some(("conversation", _)) => Allowance::OncePerConversation,
                Some(("user", _)) => Allowance::OncePerUser,
                Some(("cooldown", _)) => Allowance::Cooldown,
                Some(("day", _)) => Allowance::DailyLimit,
                _ => return Err(Error::damaged(format!("a mark of the hook {hook_id} counts against \"{slot}\""))),
            };
            let who = make!(Who { character_id, user_id, conversation_id });
            Ok(Self { hook_id, allowance, who, turn_root: holder, reserved_by, at: at.0, expires_at: end(expires) })
        };
        let columns = "SELECT hook_id, slot, holder, reserved_by, character_id, user_id, conversation_id, at, expires";
        sql!(columns).then(rows).then(sql!(", at")).try_each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let Self { hook_id, allowance, who, turn_root, reserved_by, at, expires_at } = self;
        let slot = Claim::slots(&who.character_id, &who.user_id, &who.conversation_id)[allowance as usize].clone();
        let claim = Claim { hook_id, slot, at, since: at, expires: expires_at };
        Ok(vec![match expires_at.filter(|_| !reserved_by.is_empty()) {
            Some(until) => claims::reserve(&claim, &who, &turn_root, &reserved_by, until),
            None => claims::add(&claim, &who, &turn_root),
        }])
    }
}

/// A version of a memory. The last of an id that is not taken back counts.
#[derive(Serialize, Deserialize)]
pub struct Remembered {
    #[serde(flatten)]
    who: Who,
    /// The turn or the upkeep that wrote it, if one did.
    turn_id: String,
    taken_back: bool,
    /// Whether this version says that the memory is gone.
    #[serde(default)]
    removed: bool,
    memory: Memory,
}

impl Item for Remembered {
    const TABLE: Table = Table { name: "memories", order: Order::AsStored, long: &["body"] };
    const IDENTITY: &[&str] = &["/character_id", "/user_id", "/conversation_id", "/memory/id", "/memory/created_at"];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            character_id: String,
            owner: String,
            user_id: String,
            turn_id: String,
            taken_back: Flag,
            removed: Flag,
            body: Json<Memory>,
        }
        let item = |Row { character_id, owner, user_id, turn_id, taken_back, removed, body }| Self {
            who: who(character_id, &owner, user_id),
            turn_id,
            taken_back: taken_back.0,
            removed: removed.0,
            memory: body.0,
        };
        sql!("SELECT character_id, owner, user_id, turn_id, taken_back, removed, body").then(rows).each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let Self { who, turn_id, taken_back, removed, memory } = self;
        if taken_back && turn_id.is_empty() {
            return Err("a memory that was taken back has no turn_id".into());
        }
        Ok(vec![NewVersion { taken_back, removed, ..NewVersion::of(&memory, &turn_id) }.add(&who)])
    }
}

#[derive(Serialize, Deserialize)]
pub struct LedgerEntry {
    #[serde(flatten)]
    who: Who,
    committed_at: Time,
    change: Change,
}

impl Item for LedgerEntry {
    const TABLE: Table = Table { name: "ledger", order: Order::AsStored, long: &["body"] };
    const IDENTITY: &[&str] = &[];

    fn select(rows: Statement) -> impl Query<Output = Vec<Self>> {
        #[derive(Deserialize, FromRow)]
        struct Row {
            character_id: String,
            owner: String,
            user_id: String,
            at: Micros,
            body: Json<Change>,
        }
        let item = |Row { character_id, owner, user_id, at, body }| Self {
            who: who(character_id, &owner, user_id),
            committed_at: at.0,
            change: body.0,
        };
        sql!("SELECT character_id, owner, user_id, at, body").then(rows).each(item)
    }

    fn store(self) -> Result<Commit, String> {
        let owners = Owners::of(&self.who.user_id, &self.who.conversation_id);
        Ok(vec![ledger::add(&self.who, &owners, &self.change, self.committed_at)])
    }
}
