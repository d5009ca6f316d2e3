//! Memories as a turn's timeline and a user's page show them.

use crate::prelude::*;
use cuecard::model::{Memory, Visibility};

/// A memory's score, its kind, and when and where it was learned.
pub fn memory_facts(memory: &Memory) -> AnyView {
    let kind = match memory.memory_type.as_str() {
        "long" => tr("Long-term", "长期"),
        "short" => tr("Short-term", "短期"),
        "relationship" => tr("Relationship", "关系"),
        other => other,
    };
    let chat = &memory.conversation_id;
    view! {
        <div class="row help">
            {memory.score.map(|score| badge("accent", trf!("Score {score:.2}", "得分 {score:.2}")))}
            {memory.pinned.then(|| badge("good", tr("Pinned", "已置顶")))}
            {(memory.visibility == Visibility::Private).then(|| badge("", tr("Private", "仅私聊")))}
            <span>{kind.to_owned()}</span>
            {time::ago(memory.created_at)}
            {(!chat.is_empty()).then(|| view! { <span class="clip">{trf!("in {chat}", "来自会话 {chat}")}</span> })}
        </div>
    }
    .into_any()
}

/// The memories in a turn's prompt, the best first.
pub fn recalled(memories: &[Memory]) -> AnyView {
    if memories.is_empty() {
        return note("help", tr("No memory was recalled.", "这一轮没有想起任何记忆。"));
    }
    let mut ranked: Vec<&Memory> = memories.iter().collect();
    ranked.sort_by(|one, other| other.score.unwrap_or_default().total_cmp(&one.score.unwrap_or_default()));
    let row =
        |memory: &Memory| view! { <li><div class="grow">{note("", &memory.content)}{memory_facts(memory)}</div></li> };
    view! { <ul class="memories">{ranked.into_iter().map(row).collect_view()}</ul> }.into_any()
}
