//! The versioned migrations. A released one is never edited: add a file to the list, and have it set
//! `meta.schema_version`, which is what makes an older Cuecard refuse the database.

use crate::{Error, Result};
use refinery::{Migration, Runner, Target};

pub const MIGRATIONS: [&str; 2] = [include_str!("../migrations/1.sql"), include_str!("../migrations/2.sql")];
pub const CURRENT: i64 = MIGRATIONS.len() as i64;
pub const READ_VERSION: &str = "SELECT value FROM meta WHERE key = 'schema_version'";

/// How a database spells the two kinds of key that the migrations use.
pub struct Dialect {
    /// An ever-rising key that the database gives out.
    pub serial: &'static str,
    /// An integer key that the row brings along.
    pub row_key: &'static str,
}

/// Returns the migrations to run, in order, on a database whose `meta` names this version. Empty if it is up to date.
pub fn runners(found: Option<i64>, dialect: &Dialect) -> Result<Vec<Runner>> {
    match found {
        Some(CURRENT) => return Ok(Vec::new()),
        Some(found) if !(0..CURRENT).contains(&found) => return Err(Error::Newer { found, known: CURRENT }),
        _ => {}
    }
    let migration = |(sql, number): (&&str, i64)| {
        let sql = sql.replace("SERIAL", dialect.serial).replace("ROWKEY", dialect.row_key);
        Migration::unapplied(&format!("V{number}__format"), &sql).map_err(Error::unavailable)
    };
    let migrations = MIGRATIONS.iter().zip(1..).map(migration).collect::<Result<Vec<_>>>()?;
    // Grouped, so that a migration and the note that it was applied are one transaction.
    let runner = || Runner::new(&migrations).set_grouped(true);
    // The first release kept no history of its migrations, so that is filled in first.
    let history = (found == Some(1)).then(|| runner().set_target(Target::FakeVersion(1)));
    Ok(history.into_iter().chain([runner()]).collect())
}
