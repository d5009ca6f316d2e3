//! Versioned migrations. A released one is never edited: add a file to the list.

use super::Db;
use crate::prelude::*;

const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql")];

pub fn migrate(db: &Db) -> Result<()> {
    // Looked at before anything is set, so that a newer database stays untouched.
    let current = applied(db)? == MIGRATIONS.len();
    if let Db::Sqlite(_) = db {
        db.query("PRAGMA journal_mode = WAL", &[])?;
    }
    if current {
        return Ok(());
    }
    let serial = db.dialect("INTEGER PRIMARY KEY AUTOINCREMENT", "BIGSERIAL PRIMARY KEY");
    db.transaction(|| {
        for migration in MIGRATIONS.iter().skip(applied(db)?) {
            db.script(&migration.replace("SERIAL", serial))?;
        }
        db.execute("UPDATE meta SET value = ? WHERE key = 'schema_version'", args![MIGRATIONS.len() as i64]).map(drop)
    })
}

fn applied(db: &Db) -> Result<usize> {
    let exists = db.dialect(
        "SELECT COUNT(*) FROM sqlite_master WHERE name = 'meta'",
        "SELECT COUNT(*) FROM pg_tables WHERE tablename = 'meta' AND schemaname = current_schema()",
    );
    if db.number(exists, &[])? == 0 {
        return Ok(0);
    }
    let (found, known) = (db.number("SELECT value FROM meta WHERE key = 'schema_version'", &[])?, MIGRATIONS.len());
    usize::try_from(found).ok().filter(|found| *found <= known).ok_or_else(|| {
        let message = say!(
            "the database comes from a newer Cuecard (schema version {found}; this one knows {known}) and was left untouched",
            "数据库来自更新版本的 Cuecard（结构版本 {found}，本程序只支持到 {known}），未作任何改动"
        );
        Failure::new(StatusCode::SERVICE_UNAVAILABLE, "newer_database", message)
    })
}
