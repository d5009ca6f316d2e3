//! Characters' state, its ledger, and who has talked with whom.

use super::Filter;
use crate::{json, prelude::*};
use cuecard::engine::{Owners, Slot};

impl Tx<'_> {
    /// In the order of [`Owners::all`].
    pub fn slots(&self, character_id: &str, owners: &Owners) -> Result<[Option<Slot>; 3]> {
        let all @ [scene, bond, global] = owners.all();
        let sql = "SELECT owner, body FROM states WHERE character_id = ?1 AND owner = ?2
            UNION ALL SELECT owner, body FROM states WHERE character_id = ?1 AND owner = ?3
            UNION ALL SELECT owner, body FROM states WHERE character_id = ?1 AND owner = ?4";
        let rows = self.db.query(sql, args![character_id, scene, bond, global])?;
        let [scene, bond, global] =
            all.map(|owner| rows.iter().find(|row| row.text(0) == owner).map(|row| row.json(1)).transpose());
        Ok([scene?, bond?, global?])
    }

    pub fn set_slot(&self, character_id: &str, owner: &str, slot: &Slot) -> Result<()> {
        let sql = "INSERT INTO states VALUES (?1, ?2, ?3) ON CONFLICT (character_id, owner) DO UPDATE SET body = ?3";
        self.db.execute(sql, args![character_id, owner, json::text(slot)]).map(drop)
    }

    /// Forgets what a hook has added to later prompts, so that it does not come back with the hook's switch or its id.
    pub(super) fn drop_injections(&self, hook: &Hook) -> Result<()> {
        if !hook.actions.iter().any(|action| matches!(action, Action::PromptInject(_) | Action::Workflow { .. })) {
            return Ok(());
        }
        let sql = r#"SELECT character_id, owner, body FROM states WHERE body LIKE '%"prompts":%'"#;
        for row in self.db.query(sql, &[])? {
            let mut slot: Slot = row.json(2)?;
            if slot.prompts.extract_if(.., |kept| kept.hook_id == hook.id).count() > 0 {
                self.set_slot(row.text(0), row.text(1), &slot)?;
            }
        }
        Ok(())
    }

    pub fn add_change(&self, who: &Who, owners: &Owners, change: &Change) -> Result<()> {
        let of_scene =
            change.field == "mood" || Stat::from_key(&change.field).is_some_and(|stat| !stat.is_relationship());
        let owner = if of_scene { &owners.scene } else { &owners.bond };
        let sql = "INSERT INTO ledger (character_id, owner, user_id, at, body) VALUES (?, ?, ?, ?, ?)";
        self.db.execute(sql, args![&who.character_id, owner, &who.user_id, self.now, json::text(change)]).map(drop)
    }

    pub fn ledger(&self, who: &Who, page: &Page) -> Result<Ledger> {
        let owners = Owners::of(&who.user_id, &who.conversation_id);
        let filter =
            Filter::new("character_id = ? AND owner IN (?, ?)", args![&who.character_id, &owners.scene, &owners.bond]);
        let total = self.count("ledger", &filter)?;
        let (changes, next_cursor) = self.page("ledger", filter, page, 200)?;
        Ok(make!(Ledger { changes, total, next_cursor }))
    }

    /// Notes that the event's conversation is active. The time is kept to within a second, which spares most writes.
    pub fn note_activity(&self, event: &Event) -> Result<()> {
        let sql = "INSERT INTO conversations VALUES (?1, ?2, ?3, ?4, ?5, ?6)
            ON CONFLICT (character_id, user_id, conversation_id) DO UPDATE
            SET group_id = ?4, at = ?6, channel = CASE WHEN ?5 = '' THEN conversations.channel ELSE ?5 END
            WHERE conversations.at < ?6 - 1000000 OR ?5 NOT IN ('', conversations.channel)";
        let channel = clip(&event.channel(), validate::MAX_ID_BYTES);
        self.db
            .execute(
                sql,
                args![&event.character_id, &event.user_id, &event.conversation_id, &event.group_id, channel, self.now],
            )
            .map(drop)
    }

    /// Lists a pair whose state was set by hand, without counting it as active.
    pub fn introduce(&self, who: &Who) -> Result<()> {
        let sql = "INSERT INTO conversations VALUES (?, ?, ?, '', '', 0) ON CONFLICT DO NOTHING";
        self.db.execute(sql, args![&who.character_id, &who.user_id, &who.conversation_id]).map(drop)
    }

    /// Most recent first, each with its group's id.
    pub fn conversations(&self, filter: &Filter, limit: i64, offset: i64) -> Result<Vec<(Conversation, String)>> {
        let sql = format!(
            "SELECT character_id, user_id, conversation_id, channel, at, group_id FROM conversations WHERE {}
            ORDER BY at DESC LIMIT ? OFFSET ?",
            filter.sql
        );
        let rows = self.db.query(&sql, &[&filter.args[..], args![limit, offset]].concat())?;
        let read = |row: &super::db::Row| {
            let [character_id, user_id, conversation_id, channel] =
                [0, 1, 2, 3].map(|column| row.text(column).to_owned());
            (
                make!(Conversation { character_id, user_id, conversation_id, channel, active_at: row.time(4) }),
                row.text(5).into(),
            )
        };
        Ok(rows.iter().map(read).collect())
    }

    pub fn characters_with_state(&self) -> Result<Vec<String>> {
        let rows = self
            .db
            .query("SELECT character_id FROM conversations UNION SELECT character_id FROM states ORDER BY 1", &[])?;
        Ok(rows.iter().map(|row| row.text(0).into()).collect())
    }

    /// Removes all that is stored about a user, and the state of conversations in which no one else took part.
    pub fn erase_user(&self, user_id: &str) -> Result<u64> {
        let private = "SELECT conversation_id FROM conversations WHERE user_id = ?1
            EXCEPT SELECT conversation_id FROM conversations WHERE user_id NOT IN (?1, '')";
        let Owners { scene, bond } = Owners::of(user_id, "");
        let scenes =
            self.db.query(private, args![user_id])?.into_iter().map(|row| Owners::of(user_id, row.text(0)).scene);
        let mut removed = 0;
        for owner in scenes.chain([scene, bond]) {
            removed += self.db.execute("DELETE FROM states WHERE owner = ?", args![owner])?;
        }
        for table in super::tables::TABLES.iter().filter(|table| table.columns.contains("user_id")) {
            removed += self.delete(table.name, &Filter::new("user_id = ?", args![user_id]))?;
        }
        Ok(removed)
    }
}
