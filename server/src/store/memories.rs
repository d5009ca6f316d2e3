//! What characters remember about users.

use super::Filter;
use crate::{json, prelude::*};
use cuecard::{engine::Owners, text::Folded};

/// How far back a turn looks for something to recall.
const SEARCHED: u32 = 5000;

impl Tx<'_> {
    /// `holder` is the turn that wrote it, if any.
    pub fn add_memory(&self, who: &Who, holder: &str, memory: &Memory) -> Result<()> {
        let sql = "INSERT INTO memories (id, character_id, owner, user_id, holder, expires, folded, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        let folded = Folded::new(&clip(&format!("{} {} {}", memory.title, memory.summary, memory.content), 1000));
        let row = args![
            &memory.id,
            &who.character_id,
            owner(who),
            &who.user_id,
            holder,
            memory.expires_at(),
            folded.as_str(),
            json::text(memory)
        ];
        self.db.execute(sql, row).map(drop)
    }

    pub fn memories(&self, who: &Who, page: &Page) -> Result<MemoryList> {
        let total = self.count("memories", &self.remembered(who))?;
        let (memories, next_cursor) = self.page("memories", self.remembered(who), page, 200)?;
        Ok(make!(MemoryList { memories, total, next_cursor }))
    }

    /// The memories that `choose` picks, by position, from their folded texts, newest first. Those that `holder`
    /// wrote are left out, since its turn is being run again.
    pub fn recall(&self, who: &Who, holder: &str, choose: impl FnOnce(&[&str]) -> Vec<usize>) -> Result<Vec<Memory>> {
        let filter = self.remembered(who).and("holder <> ?", Some(holder));
        let (rows, _) = self.rows("memories", "folded", filter, &Page::default(), SEARCHED)?;
        let chosen = choose(&rows.iter().map(|row| row.text(1)).collect::<Vec<_>>());
        let bodies = chosen
            .into_iter()
            .filter_map(|place| rows.get(place))
            .map(|row| self.db.bodies("SELECT body FROM memories WHERE seq = ?", args![row.int(0)]));
        Ok(bodies.collect::<Result<Vec<Vec<Memory>>>>()?.concat())
    }

    pub fn forget_turn(&self, who: &Who, holder: &str) -> Result<u64> {
        self.delete("memories", &self.remembered(who).and("holder = ?", Some(holder)))
    }

    fn remembered<'a>(&self, who: &'a Who) -> Filter<'a> {
        Filter::new("character_id = ? AND owner = ? AND expires > ?", args![&who.character_id, owner(who), self.now])
    }
}

fn owner(who: &Who) -> String {
    Owners::of(&who.user_id, &who.conversation_id).bond
}
