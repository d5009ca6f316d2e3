//! Applies the settings of cards and lorebooks that the first release stored without using them.

use super::Upgrade;
use crate::Result;
use crate::column::json;
use crate::tables::documents::{self, Document, Save};
use cuecard::imported::FirstRelease;
use serde_json::Value;

/// A page is short, since a book can take many megabytes.
const PAGE: u32 = 20;

pub async fn convert(upgrade: &mut Upgrade<'_>) -> Result<()> {
    let mut old = FirstRelease::default();
    rewrite(upgrade, "character", |written| old.character(written).map(|character| json(&character))).await?;
    rewrite(upgrade, "world_book", |written| old.book(written).map(|book| json(&book))).await
}

/// Saves the body that `change` returns, for each document of a kind.
async fn rewrite(
    upgrade: &mut Upgrade<'_>,
    kind: &'static str,
    mut change: impl FnMut(&Value) -> Option<String>,
) -> Result<()> {
    let text = "SELECT kind, id, place, version, body FROM documents WHERE kind = ? AND id > ? ORDER BY id LIMIT ?";
    let mut after = String::new();
    loop {
        let query = (sql!(text, kind, &after, PAGE).rows::<Document>(), documents::latest_version());
        let (page, version) = upgrade.store.read(query).await?;
        let Some(last) = page.last() else { return Ok(()) };
        after.clone_from(&last.id);
        let saves = page.into_iter().filter_map(|Document { id, body, .. }| {
            Some(Save { kind, id, body: change(&serde_json::from_str(&body).ok()?)? })
        });
        let commit = documents::save(saves.collect(), version);
        upgrade.commit(commit).await?;
    }
}
