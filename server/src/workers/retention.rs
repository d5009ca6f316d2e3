//! Keeps the database bounded: history by age and by count, and everything else when it expires.

use crate::{prelude::*, store::jobs};

/// The most rows that one statement deletes, so that other writes are not kept waiting.
const STEP: i64 = 5000;
const HISTORY: [(&str, &str); 4] =
    [("events", "1 = 1"), ("logs", "1 = 1"), ("ledger", "1 = 1"), ("jobs", "status <> 'pending'")];

/// Says whether there is more to delete.
pub async fn by_count(app: App) -> Result<bool> {
    let (kept, mut more) = (i64::from(app.library().settings.retention_rows), false);
    for (table, settled) in HISTORY {
        let oldest = format!("SELECT seq FROM {table} WHERE {settled} ORDER BY seq LIMIT 1");
        let (oldest, surplus) =
            app.store.read(move |tx| Ok((tx.db.number(&oldest, &[])?, tx.head(table)? - kept))).await?;
        if oldest > 0 && oldest <= surplus {
            let (sql, end) = (format!("DELETE FROM {table} WHERE seq <= ? AND {settled}"), surplus.min(oldest + STEP));
            app.store.write(move |tx| tx.db.execute(&sql, args![end])).await?;
            more |= end < surplus;
        }
    }
    Ok(more)
}

/// Says whether there is more to delete.
pub async fn by_age(app: App) -> Result<bool> {
    let (now, mut more) = (clock::now(), false);
    let too_old = now - TimeDelta::days(app.library().settings.retention_days.min(36_500).into());
    let history = HISTORY.map(|(table, settled)| (table, format!("at < ? AND {settled}"), too_old));
    let expired = ["records", "claims", "memories"].map(|table| (table, "expires < ?".into(), now));
    let unheard = ("jobs", format!("kind = '{}' AND at < ?", jobs::MESSAGE), now - jobs::MESSAGE_LIFE);
    for (table, condition, limit) in history.into_iter().chain(expired).chain([unheard]) {
        // A reader looks first, since finding nothing takes a scan of the whole table.
        let any = format!("SELECT 1 FROM {table} WHERE {condition} LIMIT 1");
        if !app.store.read(move |tx| tx.db.query(&any, args![limit])).await?.is_empty() {
            let delete = move |tx: &Tx| {
                let row = tx.db.dialect("rowid", "ctid");
                tx.db.execute(
                    &format!(
                        "DELETE FROM {table} WHERE {row} IN (SELECT {row} FROM {table} WHERE {condition} LIMIT {STEP})"
                    ),
                    args![limit],
                )
            };
            more |= app.store.write(delete).await? == STEP as u64;
        }
    }
    Ok(more)
}
