//! Erasing a user and clearing a chat, which several pages offer.

use crate::{chat::user_label, prelude::*};

/// Asks, erases, and returns whether it did. With no `user_id`, it erases whoever is known only by the conversation.
pub async fn erase_user(name: &str, user_id: &str, conversation_id: &str) -> bool {
    let name = user_label(name, user_id, conversation_id);
    let path = match user_id {
        "" => api::url("/api/users", &[("conversation_id", conversation_id)]),
        id => format!("/api/users/{}", api::encode(id)),
    };
    let text = tr(
        "Their chats, state, memories and history are removed for every character, with the lore and prompts that hooks made from their words. This cannot be undone.",
        "这个用户在所有角色那里的聊天、状态、记忆和记录都会被删除，钩子根据其发言写下的世界书条目和提示词也会删除，无法恢复。",
    );
    let erased = confirm(&trf!("Erase {name}?", "抹除 {name}？"), text, tr("Erase", "抹除")).await
        && report(api::delete(&path).await).is_some();
    if erased {
        notify(trf!("Erased {name}", "已抹除 {name}"));
    }
    erased
}

/// Asks, clears the transcript that a path of `/api/messages` names, and returns whether it did.
pub async fn clear_chat(path: &str) -> bool {
    let text = tr(
        "Its lines are removed, and cannot be brought back. State and memories stay.",
        "聊天内容会被删除，无法恢复。状态和记忆保留。",
    );
    confirm(tr("Clear this chat?", "清空这段聊天？"), text, tr("Clear", "清空")).await
        && report(api::delete(path).await).is_some()
}
