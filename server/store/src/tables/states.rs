//! A character's state: one row for each conversation, one for each user, and one for all of them.

use crate::column::{Json, json};
use crate::{Error, Query, Result, Statement};
use cuecard::engine::{Owners, Slot, Slots};
use cuecard::{api::Who, make};
use postgres_from_row::FromRow;
use serde::Deserialize;

/// The ids that give this [`Owners`] name again. `user_id` is the row's own, if it has one.
pub(crate) fn who(character_id: String, owner: &str, user_id: String) -> Who {
    let mut who = make!(Who { character_id, user_id });
    match owner.split_once('/').and_then(|(_, tagged)| tagged.split_once(':')) {
        Some(("u", id)) => who.user_id = id.into(),
        Some((_, id)) => who.conversation_id = id.into(),
        None => {}
    }
    who
}

pub fn load(character_id: &str, owners: &Owners) -> impl Query<Output = Slots> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        place: i64,
        body: Json<Slot>,
    }
    let [scene, bond, global] = owners.all();
    let statement = sql!(
        "SELECT CAST(0 AS BIGINT) AS place, body FROM states WHERE character_id = ?1 AND owner = ?2
        UNION ALL SELECT 1, body FROM states WHERE character_id = ?1 AND owner = ?3
        UNION ALL SELECT 2, body FROM states WHERE character_id = ?1 AND owner = ?4",
        character_id,
        scene,
        bond,
        global
    );
    statement.rows().map(|rows: Vec<Row>| {
        let mut slots = Slots::default();
        rows.into_iter().for_each(|row| slots[row.place as usize] = Some(row.body.0));
        slots
    })
}

pub fn save(character_id: &str, owner: &str, slot: &Slot) -> Statement {
    let text = "INSERT INTO states VALUES (?1, ?2, ?3) ON CONFLICT (character_id, owner) DO UPDATE SET body = ?3";
    sql!(text, character_id, owner, json(slot))
}

/// Leaves a slot that is stored as it is.
pub fn add(character_id: &str, owner: &str, slot: &Slot) -> Statement {
    sql!("INSERT INTO states VALUES (?, ?, ?) ON CONFLICT DO NOTHING", character_id, owner, json(slot))
}

/// Whether any state or any memory is stored under this id.
pub fn exist_for(character_id: &str) -> impl Query<Output = bool> + use<> {
    let text = "SELECT COUNT(*) AS number FROM (SELECT 1) AS one
        WHERE EXISTS (SELECT 1 FROM states WHERE character_id = ?1) OR EXISTS (SELECT 1 FROM memories WHERE character_id = ?1)";
    sql!(text, character_id).number().map(|count| count > 0)
}

/// A slot that holds stored injections.
#[derive(Deserialize, FromRow)]
pub struct WithPrompts {
    pub character_id: String,
    pub owner: String,
    body: String,
}

/// The next slots after a character's id and an owner. Two empty texts start at the first.
pub fn with_prompts(after: &(String, String), limit: u32) -> impl Query<Output = Vec<WithPrompts>> + use<> {
    let text = r#"SELECT character_id, owner, body FROM states
        WHERE (character_id, owner) > (?, ?) AND body LIKE '%"prompts":%' ORDER BY character_id, owner LIMIT ?"#;
    sql!(text, &after.0, &after.1, limit).rows()
}

impl WithPrompts {
    pub fn slot(&self) -> Result<Slot> {
        serde_json::from_str(&self.body).map_err(Error::damaged)
    }

    /// Changes no row if the slot has changed since it was read.
    pub fn replace(&self, slot: &Slot) -> Statement {
        let text = "UPDATE states SET body = ? WHERE character_id = ? AND owner = ? AND body = ?";
        sql!(text, json(slot), &self.character_id, &self.owner, &self.body)
    }
}
