//! Once-marks, cooldowns and daily counts.

use super::Filter;
use crate::prelude::*;
use cuecard::engine::Claim;

impl Tx<'_> {
    /// The claims that count against the same allowance, but for those of the turn that is being run again.
    pub fn count_claims(&self, claim: &Claim, holder: &str) -> Result<u64> {
        let sql = "SELECT COUNT(*) FROM claims
            WHERE hook_id = ?1 AND slot = ?2 AND at >= ?3 AND expires > ?4 AND (holder <> ?5 OR holder = '')";
        Ok(self.db.number(sql, args![&claim.hook_id, &claim.slot, claim.since, claim.at, holder])? as u64)
    }

    /// Stores claims for good or, given an open turn's id and its end, reserves them until then.
    pub fn add_claims(&self, claims: &[Claim], who: &Who, holder: &str, reserved: Option<(&str, Time)>) -> Result<()> {
        claims.iter().try_for_each(|claim| {
            let (by, expires) = reserved.map_or(("", claim.expires), |(by, end)| (by, Some(end)));
            let row = args![
                &claim.hook_id,
                &claim.slot,
                holder,
                by,
                &who.character_id,
                &who.user_id,
                &who.conversation_id,
                claim.at,
                expires
            ];
            self.db.execute("INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row).map(drop)
        })
    }

    /// Drops what one attempt at a turn has reserved or, for no attempt, what the turn has confirmed.
    pub fn release_claims(&self, holder: &str, reserved_by: &str) -> Result<()> {
        self.db.execute("DELETE FROM claims WHERE holder = ? AND reserved_by = ?", args![holder, reserved_by]).map(drop)
    }

    pub fn reset_marks(&self, query: &MarkQuery) -> Result<u64> {
        let ids = [("character_id", query.character_id.as_str()), ("user_id", &query.user_id)];
        let mut theirs = Filter::any().equal(&ids);
        // Within a conversation, its once-marks go whoever spent them. Other claims follow the user, wherever made.
        if !query.conversation_id.is_empty() {
            if query.user_id.is_empty() {
                theirs = theirs.equal(&[("conversation_id", &query.conversation_id)]);
            }
            theirs.sql = format!("(({} AND slot NOT LIKE '{}%') OR slot = ?)", theirs.sql, Claim::CONVERSATION);
            theirs.args.push(format!("{}{}", Claim::CONVERSATION, query.conversation_id).into());
        }
        self.delete("claims", &theirs.equal(&[("hook_id", &query.hook_id)]))
    }

    /// Each hook's id with a conversation in which it has spent its once-mark.
    pub fn conversation_marks(&self) -> Result<Vec<(String, String)>> {
        let sql =
            "SELECT hook_id, conversation_id FROM claims WHERE slot LIKE ? AND reserved_by = '' ORDER BY at, slot";
        let rows = self.db.query(sql, args![format!("{}%", Claim::CONVERSATION)])?;
        Ok(rows.iter().map(|row| (row.text(0).into(), row.text(1).into())).collect())
    }
}
