//! Stores NekoBot's relationships, moods and memories. What is here already stays, since it is the newer.

use super::{Feeling, ImportedMemory};
use crate::editing::Edit;
use crate::error::Result;
use cuecard::api::ImportReport;
use cuecard::engine::{Owners, Slot};
use cuecard::model::{State, Time};
use cuecard::{Problem, say};
use cuecard_store::Store;
use cuecard_store::tables::memories::NewVersion;
use cuecard_store::tables::{memories, participants, records, states, versions};
use std::collections::HashSet;

/// Starts the key of a note that a memory has been imported, by which one that was deleted since stays deleted.
const IMPORTED: &str = "imported:";

pub async fn save_feelings(
    store: &Store,
    edit: &mut Edit<'_>,
    feelings: &[Feeling],
    report: &mut ImportReport,
) -> Result<()> {
    if feelings.is_empty() {
        return Ok(());
    }
    let owners = |it: &Feeling| Owners::of(&it.who.user_id, &it.who.conversation_id);
    let loads: Vec<_> = feelings.iter().map(|it| states::load(&it.who.character_id, &owners(it))).collect();
    let held = store.read(loads).await?;
    let is_mood = |it: &Feeling| !it.who.conversation_id.is_empty();
    let in_a_chat: HashSet<_> =
        feelings.iter().filter(|it| is_mood(it)).map(|it| (&it.who.character_id, &it.who.user_id)).collect();
    let mut kept = 0;
    for (feeling, [scene, bond, _]) in feelings.iter().zip(held) {
        let Feeling { who, values, .. } = feeling;
        let (owner, held) =
            if is_mood(feeling) { (owners(feeling).scene, scene) } else { (owners(feeling).bond, bond) };
        if let Some(held) = held {
            let here = State::default().patched(&held.values);
            kept += usize::from(here.patched(values) != here);
            continue;
        }
        // Raising the version makes a turn that is under way start over from the imported state, so that it cannot
        // overwrite it.
        edit.also(versions::raise(&Owners::key(&who.character_id, &owner)));
        edit.also(states::add(
            &who.character_id,
            &owner,
            &Slot { values: values.clone(), saved_at: edit.now, ..Slot::default() },
        ));
        if is_mood(feeling) || !in_a_chat.contains(&(&who.character_id, &who.user_id)) {
            edit.also(participants::introduce(who));
        }
    }
    if kept > 0 {
        let message = say!(
            "{kept} relationships or moods differ from those stored here, which were kept",
            "有 {kept} 份关系或心情与现有的不同，已保留现有的"
        );
        report.warnings.push(Problem::new("", "kept_stored", message));
    }
    report.imported.states = feelings.len() as u64;
    Ok(())
}

pub async fn save_memories(
    store: &Store,
    edit: &mut Edit<'_>,
    all: &[ImportedMemory],
    report: &mut ImportReport,
) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    let characters: HashSet<&str> = all.iter().map(|remembered| remembered.who.character_id.as_str()).collect();
    let loads: Vec<_> = characters.into_iter().map(memories::ids_of).collect();
    let held: HashSet<String> = store.read(loads).await?.into_iter().flatten().collect();
    let imported: HashSet<String> = store.read(records::keys_starting(IMPORTED)).await?.into_iter().collect();
    let (now, zone, mut expired) = (edit.now, edit.library.zone, 0);
    for ImportedMemory { who, memory, created_at } in all {
        let mut memory = memory.clone();
        let written = created_at.and_then(|time| time.in_zone(zone));
        memory.created_at = written.map_or(now, |time| time.min(now));
        if memory.expires_at().is_some_and(|end| end <= now) {
            expired += 1;
            continue;
        }
        report.imported.memories += 1;
        let note = format!("{IMPORTED}{}", memory.id);
        if !held.contains(&memory.id) && !imported.contains(&note) {
            edit.also(NewVersion::of(&memory, "").add(who));
            edit.also(records::set_for(&who.user_id, &note, Time::MAX_UTC, &true));
        }
    }
    if expired > 0 {
        let message = say!(
            "did not move: {expired} short-term memories that are over seven days old",
            "没有迁移：{expired} 条已超过七天的短期记忆"
        );
        report.warnings.push(Problem::new("", "not_moved", message));
    }
    Ok(())
}
