//! What becomes of a connector's chats, across the tables, when it is deleted or a chat gets a new id.

use super::conversations::TranscriptId;
use crate::Commit;
use crate::column::json;
use cuecard::engine::Owners;

/// Drops all that only this connector could deal with. Transcripts and state stay.
pub fn abandon(connector_id: &str) -> Commit {
    let delete = |table| sql!(format!("DELETE FROM {table} WHERE connector_id = ?"), connector_id);
    let mut commit = Vec::from(["inbox", "knocks", "jobs", "connector_leases"].map(delete));
    commit.push(sql!("UPDATE participants SET connector_id = '' WHERE connector_id = ?", connector_id));
    commit
}

/// Has a group's transcript, state and waiting messages follow it to a new conversation id. Whatever the new one has
/// of its own already stays, so doing this twice changes nothing.
pub fn follow(connector_id: &str, old: &TranscriptId, new: &TranscriptId) -> Commit {
    let (old_id, new_id) = (&old.who.conversation_id, &new.who.conversation_id);
    let is_unused = "NOT EXISTS (SELECT 1 FROM conversations AS taken WHERE taken.key = ?1)";
    let rekey = |table| {
        let text = format!("UPDATE {table} SET conversation_key = ?1 WHERE conversation_key = ?2 AND {is_unused}");
        sql!(text, &new.key, &old.key)
    };
    let mut commit = Vec::from(["messages", "history_windows", "turns"].map(rekey));
    let [old_field, new_field] = [old_id, new_id].map(|id| format!("\"conversation_id\":{}", json(id)));
    commit.extend([
        sql!(
            "UPDATE inbox SET conversation_id = ? WHERE connector_id = ? AND conversation_id = ?",
            new_id,
            connector_id,
            old_id
        ),
        // A delayed step has no connector yet, and its body holds the event that it goes on from.
        sql!(
            "UPDATE jobs SET conversation_id = ?, body = REPLACE(body, ?, ?)
            WHERE connector_id IN (?, '') AND conversation_id = ?",
            new_id,
            old_field,
            new_field,
            connector_id,
            old_id
        ),
        sql!(
            format!("UPDATE conversations SET key = ?1, conversation_id = ?3 WHERE key = ?2 AND {is_unused}"),
            &new.key,
            &old.key,
            new_id
        ),
        sql!(
            "UPDATE states SET owner = ?1 WHERE owner = ?2 AND NOT EXISTS
                (SELECT 1 FROM states AS taken WHERE taken.character_id = states.character_id AND taken.owner = ?1)",
            Owners::of("", new_id).scene,
            Owners::of("", old_id).scene
        ),
        sql!(
            "UPDATE participants SET conversation_id = ?1 WHERE conversation_id = ?2 AND connector_id = ?3
            AND NOT EXISTS (SELECT 1 FROM participants AS taken WHERE taken.conversation_id = ?1
                AND taken.character_id = participants.character_id AND taken.user_id = participants.user_id)",
            new_id,
            old_id,
            connector_id
        ),
        sql!("DELETE FROM knocks WHERE connector_id = ? AND conversation_id = ?", connector_id, old_id),
    ]);
    commit
}
