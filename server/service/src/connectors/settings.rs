//! Checks a connector's settings. A token is never shown, and is dropped when the address changes to another host.

use super::access::EVERYONE;
use super::kinds::describe;
use crate::client;
use crate::library::Library;
use cuecard::api::{Connector, ConnectorKind};
use cuecard::{Problem, say, text::clip, validate};
use std::collections::HashSet;

const MAX_MERGE_MS: u32 = 60_000;
const MAX_ENTRIES: usize = 10_000;

pub fn token(connector: &Connector) -> &str {
    (describe(connector.kind).token)(connector)
}

/// Where the token is sent. Empty for a connector that is dialled.
fn address(connector: &Connector) -> &str {
    (describe(connector.kind).address)(connector)
}

/// Whether the two have the same platform, token and address, so that a connection made for one serves the other.
pub fn connect_alike(one: &Connector, other: &Connector) -> bool {
    (one.kind, token(one), address(one)) == (other.kind, token(other), address(other))
}

pub fn hide_token(connector: &mut Connector) {
    connector.has_token = !token(connector).is_empty();
    (connector.token, connector.access_token) = Default::default();
}

/// Gives a connector that has no token the one that it had, unless that would go to another host.
pub fn keep_token(connector: &mut Connector, old: &Connector) {
    let stays_home = address(connector).is_empty() || client::same_origin(address(old), address(connector));
    if token(connector).is_empty() && connector.kind == old.kind && stays_home {
        (connector.token, connector.access_token) = (old.token.clone(), old.access_token.clone());
    }
}

/// Tidies a connector for storing, or says why it cannot be stored.
pub fn check(connector: &mut Connector) -> Result<(), Problem> {
    let Connector { id, character_id, group_id, owner_chat, token, api_url, access_token, url, .. } = connector;
    for text in [id, character_id, group_id, owner_chat, token, api_url, access_token, url] {
        *text = text.trim().into();
    }
    forget_what_is_read_only(connector);
    if connector.id.is_empty() {
        return Err(required("id"));
    }
    validate::stored_id(&connector.id)?;
    validate::ids(&[("/character_id", &connector.character_id), ("/group_id", &connector.group_id)])?;
    if connector.character_id.is_empty() == connector.group_id.is_empty() {
        let message = say!("choose who speaks: either a character or a group", "请选择由谁发言：一个角色，或一个群聊");
        return Err(Problem::new("/character_id", "one_speaker", message));
    }
    if connector.merge_ms > MAX_MERGE_MS {
        let message = say!("must be from 0 to {MAX_MERGE_MS}", "应在 0 到 {MAX_MERGE_MS} 之间");
        return Err(Problem::new("/merge_ms", "out_of_range", message));
    }
    if !(0.0..=1.0).contains(&connector.chime_in_chance) {
        return Err(Problem::new("/chime_in_chance", "out_of_range", say!("must be from 0 to 1", "应在 0 到 1 之间")));
    }
    tidy_list(connector.kind, &mut connector.allow, "/allow")?;
    tidy_list(connector.kind, &mut connector.deny, "/deny")?;
    check_owner_chat(connector)?;
    (describe(connector.kind).check)(connector)
}

pub fn required(field: &str) -> Problem {
    Problem::new(&format!("/{field}"), "required", say!("{field} is required", "请填写 {field}"))
}

/// Clears the read-only fields, which a client may send back as it has read them.
fn forget_what_is_read_only(connector: &mut Connector) {
    (connector.has_token, connector.status, connector.error, connector.error_zh) = Default::default();
    (connector.account, connector.notices, connector.knocks) = Default::default();
}

fn is_number(text: &str) -> bool {
    text.parse::<i64>().is_ok()
}

fn tidy_list(kind: ConnectorKind, list: &mut Vec<String>, path: &str) -> Result<(), Problem> {
    if list.len() > MAX_ENTRIES {
        return Err(Problem::new(
            path,
            "too_many",
            say!("the limit is {MAX_ENTRIES} entries", "最多 {MAX_ENTRIES} 项"),
        ));
    }
    for (index, entry) in list.iter_mut().enumerate() {
        *entry = entry.trim().into();
        validate::id(&format!("{path}/{index}"), entry)?;
        // Platforms show their ids as bare numbers, and owners copy them that way.
        if is_number(entry) {
            entry.insert_str(0, describe(kind).user_prefix);
        }
    }
    let mut seen = HashSet::new();
    list.retain(|entry| !entry.is_empty() && seen.insert(entry.clone()));
    Ok(())
}

/// Checks `owner_chat`, in which a bare user's number stands for that user's private chat.
fn check_owner_chat(connector: &mut Connector) -> Result<(), Problem> {
    let Connector { kind, owner_chat, .. } = connector;
    let prefix = describe(*kind).private_chat_prefix;
    if is_number(owner_chat) {
        owner_chat.insert_str(0, prefix);
    }
    if owner_chat.is_empty() || (describe(*kind).is_conversation_id)(owner_chat) {
        return Ok(());
    }
    let given = clip(owner_chat, 60);
    let message = say!(
        "\"{given}\" is no chat of this platform; write it like {prefix}12345",
        "“{given}”不是这个平台的聊天，请写成 {prefix}12345 这样的形式"
    );
    Err(Problem::new("/owner_chat", "bad_chat", message))
}

/// Returns warnings about settings that can be stored, but will not do what the owner meant.
pub fn warnings(library: &Library, connector: &Connector) -> Vec<Problem> {
    let mut warnings = Vec::from_iter(missing_speaker(library, connector));
    let platform = describe(connector.kind);
    let examples = platform.id_examples;
    for (path, list) in [("/allow", &connector.allow), ("/deny", &connector.deny)] {
        let can_match = |entry: &str| entry == EVERYONE || is_number(entry) || (platform.is_conversation_id)(entry);
        for (index, entry) in list.iter().enumerate().filter(|(_, entry)| !can_match(entry)).take(10) {
            let message = say!(
                "\"{entry}\" matches nobody; ids are written like {examples}",
                "“{entry}”不会匹配任何人；ID 的写法是 {examples}"
            );
            warnings.push(Problem::new(&format!("{path}/{index}"), "matches_nobody", message));
        }
    }
    let is_twin = |other: &Connector| other.id != connector.id && other.enabled && connect_alike(other, connector);
    if let Some(twin) = library.connectors.find(is_twin).filter(|_| connector.enabled && !address(connector).is_empty())
    {
        let id = &twin.id;
        let message = say!(
            "the connection \"{id}\" uses the same account; switch one of the two off",
            "接入“{id}”用的是同一个账号，请停用其中一个"
        );
        warnings.push(Problem::new("", "same_account", message));
    }
    warnings
}

pub fn missing_speaker(library: &Library, connector: &Connector) -> Option<Problem> {
    let Connector { character_id, group_id, .. } = connector;
    if !group_id.is_empty() {
        let has_members = library.groups.get(group_id).is_some_and(|group| !group.character_ids.is_empty());
        let message = say!(
            "the group \"{group_id}\" is missing or has no members, so nobody answers",
            "群聊“{group_id}”不存在或没有成员，因此没有人回复"
        );
        return (!has_members).then(|| Problem::new("/group_id", "missing_group", message));
    }
    let message = say!(
        "the character \"{character_id}\" is missing, so the model answers with no profile",
        "找不到角色“{character_id}”，模型会在没有人设的情况下回复"
    );
    library.character(character_id).is_none().then(|| Problem::new("/character_id", "missing_character", message))
}
