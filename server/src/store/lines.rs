//! The history of group chats.

use super::Filter;
use crate::{json, prelude::*};

const LINES_KEPT: u32 = 10_000;

impl Tx<'_> {
    pub fn add_line(&self, group: &Group, line: &GroupLine) -> Result<()> {
        if group.turn_count.is_multiple_of(100) {
            let sql = "DELETE FROM lines WHERE group_id = ?1
                AND seq <= (SELECT seq FROM lines WHERE group_id = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2)";
            self.db.execute(sql, args![&group.id, LINES_KEPT])?;
        }
        let sql = "INSERT INTO lines (group_id, user_id, body) VALUES (?, ?, ?)";
        self.db.execute(sql, args![&group.id, &line.user_id, json::text(line)]).map(drop)
    }

    pub fn lines(&self, group_id: &str, page: &Page) -> Result<GroupHistory> {
        let filter = Filter::new("group_id = ?", args![group_id]);
        let (total, (mut messages, next_cursor)) =
            (self.count("lines", &filter)?, self.page("lines", filter, page, 200)?);
        messages.reverse();
        Ok(make!(GroupHistory { messages, total, next_cursor }))
    }

    pub fn clear_lines(&self, group_id: &str) -> Result<u64> {
        self.delete("lines", &Filter::new("group_id = ?", args![group_id]))
    }
}
