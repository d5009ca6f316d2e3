//! Switches off the hooks that never fired because a condition's key was unknown, and that would now that it is known.

use super::Upgrade;
use crate::Result;
use crate::tables::documents::{self, Save};
use cuecard::validate::switch_off_if_awakened;
use serde_json::Value;

pub async fn convert(upgrade: &mut Upgrade<'_>) -> Result<()> {
    let bodies = sql!("SELECT body AS text FROM documents WHERE kind = 'hook' AND body <> ''").texts();
    let (bodies, version) = upgrade.store.read((bodies, documents::latest_version())).await?;
    let save = |body: &String| {
        let mut hook: Value = serde_json::from_str(body).ok()?;
        let id = hook["id"].as_str()?.to_owned();
        switch_off_if_awakened(&mut hook).then(|| Save { kind: "hook", id, body: hook.to_string() })
    };
    upgrade.commit(documents::save(bodies.iter().filter_map(save).collect(), version)).await
}
