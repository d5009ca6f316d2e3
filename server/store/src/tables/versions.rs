//! What orders work between nodes. Each piece of state has a version, which a commit expects and raises.

use crate::column::Micros;
use crate::{Query, Statement};
use cuecard::{model::Time, text::stable_hash};
use postgres_from_row::FromRow;
use serde::Deserialize;

#[derive(Clone, Copy, Debug)]
pub struct Version {
    key: i64,
    number: i64,
    holder: i64,
    held_until: Time,
}

#[derive(Deserialize, FromRow)]
struct Row {
    key: i64,
    version: i64,
    holder: i64,
    held_until: Micros,
}

/// Hashes a name. A collision does no harm: it only makes the work on two names wait for each other.
fn key(name: &str) -> i64 {
    stable_hash(&[name]) as i64
}

/// One version for each name, in their order. There must be at least one.
pub fn of(names: &[String]) -> impl Query<Output = Vec<Version>> + use<> {
    let keys: Vec<i64> = names.iter().map(|name| key(name)).collect();
    // For `IN`, SQLite would build a temporary index each time, which costs more than these few look-ups.
    let selects = vec!["SELECT key, version, holder, held_until FROM versions WHERE key = ?"; keys.len()];
    let params = keys.iter().map(|&key| key.into()).collect();
    let statement = Statement { sql: selects.join(" UNION ALL ").into(), params };
    statement.rows().map(move |rows: Vec<Row>| {
        let version = |&key: &i64| match rows.iter().find(|row| row.key == key) {
            Some(row) => Version { key, number: row.version, holder: row.holder, held_until: row.held_until.0 },
            None => Version { key, number: 0, holder: 0, held_until: Time::UNIX_EPOCH },
        };
        keys.iter().map(version).collect()
    })
}

/// Makes work that has loaded this state start over.
pub fn raise(name: &str) -> Statement {
    sql!(
        "INSERT INTO versions VALUES (?, 1, 0, 0) ON CONFLICT (key) DO UPDATE SET version = versions.version + 1",
        key(name)
    )
}

/// Ends this holder's holds on these names.
pub fn release(names: &[String], holder: i64) -> Statement {
    sql!("UPDATE versions SET holder = 0, held_until = 0 WHERE holder = ? AND key IN", holder)
        .list(names.iter().map(|name| key(name)))
}

impl Version {
    pub fn is_held_by_another(&self, holder: i64, now: Time) -> bool {
        self.held_until > now && self.holder != holder
    }

    /// Raises the version, and conflicts if it is no longer the one that was loaded.
    pub fn guard(&self) -> Statement {
        self.write(0, Time::UNIX_EPOCH)
    }

    /// [`Self::guard`], which also keeps others off the state for a while. `self` becomes the raised version.
    pub fn hold(&mut self, holder: i64, until: Time) -> Statement {
        let statement = self.write(holder, until);
        *self = Self { number: self.number + 1, holder, held_until: until, ..*self };
        statement
    }

    fn write(&self, holder: i64, until: Time) -> Statement {
        sql!(
            "INSERT INTO versions VALUES (?1, ?2 + 1, ?3, ?4) ON CONFLICT (key) DO UPDATE
            SET version = CASE WHEN versions.version = ?2 THEN ?2 + 1 END, holder = ?3, held_until = ?4",
            self.key,
            self.number,
            holder,
            until
        )
    }
}
