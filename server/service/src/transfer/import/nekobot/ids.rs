//! NekoBot's ways of naming a QQ chat, as the ids under which Cuecard's QQ connector looks for it.

/// A chat, and the user in it if the name tells.
#[derive(Debug, PartialEq)]
pub struct Scope {
    pub conversation_id: String,
    pub user_id: String,
}

/// Reads one of NekoBot's names for a chat. It names each user of a group apart, and those all become the group's one
/// conversation.
pub fn scope(written: &str) -> Scope {
    let parts: Vec<&str> = written.split(if written.starts_with("qq_") { '_' } else { ':' }).collect();
    let (conversation_id, user_id) = match parts.as_slice() {
        ["qq", "user" | "private", user] => (format!("qq:private:{user}"), *user),
        ["qq", "group", group] => (format!("qq:group:{group}"), ""),
        ["qq", "group", group, user] | ["qq", "group", group, "user", user] => (format!("qq:group:{group}"), *user),
        _ => written.strip_prefix("web:").map_or((written.into(), ""), |chat| (chat.into(), written)),
    };
    Scope { conversation_id, user_id: user_id.into() }
}

pub fn conversation_id(written: &str) -> String {
    scope(written).conversation_id
}

/// A `target_id` is a user's id, but older versions wrote the name of the chat.
pub fn user_id(target: &str) -> String {
    Some(scope(target).user_id).filter(|user| !user.is_empty()).unwrap_or_else(|| target.into())
}
