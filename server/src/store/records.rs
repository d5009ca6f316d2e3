//! Values that are kept under a key for a while.

use crate::{json, prelude::*};
use serde::de::DeserializeOwned;

impl Tx<'_> {
    pub fn record<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        Ok(self.db.bodies("SELECT body FROM records WHERE key = ? AND expires > ?", args![key, self.now])?.pop())
    }

    /// `user_id` says whose erasure takes the record with it.
    pub fn set_record(&self, key: &str, user_id: &str, life: TimeDelta, value: &impl Serialize) -> Result<()> {
        let sql = "INSERT INTO records VALUES (?1, ?2, ?3, ?4) ON CONFLICT (key) DO UPDATE SET expires = ?3, body = ?4";
        self.db.execute(sql, args![key, user_id, self.now + life, json::text(value)]).map(drop)
    }

    pub fn expire_record(&self, key: &str, life: TimeDelta) -> Result<()> {
        self.db.execute("UPDATE records SET expires = ? WHERE key = ?", args![self.now + life, key]).map(drop)
    }
}
