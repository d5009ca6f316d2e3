//! The users who have talked with a character.

use super::{
    OpenCharacter, href,
    lists::{pager, search_box},
};
use crate::{pages::filters::page_start, prelude::*};
use cuecard::api::{Conversation, ConversationList};
use cuecard::model::Time;

const PAGE: usize = 50;

pub fn state_href(character: &str, user: &str, conversation: &str) -> String {
    api::url(&format!("{}/state", href(character)), &[("user", user), ("conversation", conversation)])
}

pub fn tab(subject: OpenCharacter) -> AnyView {
    let (typed, offset) = (RwSignal::new(String::new()), RwSignal::new(0_usize));
    let sought = time::settled(typed.into(), 200);
    let list = load::<ConversationList>(move || {
        let (id, sought) = (subject.id.get_value(), sought.get());
        api::url(
            &format!("/api/conversations?limit={PAGE}&offset={}", offset.get()),
            &[("character_id", &id), ("q", sought.trim())],
        )
    });
    Effect::new(move || {
        if let Some(list) = list.get().filter(|list| list.conversations.is_empty() && list.total > 0) {
            offset.set(page_start(offset.get_untracked(), PAGE, list.total as usize));
        }
    });
    let draw = move |list: &ConversationList| {
        if list.conversations.is_empty() {
            return nobody(subject, sought.get().trim());
        }
        view! {
            <div class="card list">{list.conversations.iter().map(row).collect_view()}</div>
            {pager(offset, PAGE, list.total as usize)}
        }
        .into_any()
    };
    (search_box(tr("Find a user or conversation", "查找用户或会话"), typed, offset), list.live().view(draw)).into_any()
}

fn row(talked: &Conversation) -> AnyView {
    let Conversation { character_id, user_id, user_name, conversation_id, channel, .. } = talked;
    let has_talked = talked.active_at != Time::UNIX_EPOCH;
    let last_active =
        if has_talked { time::ago(talked.active_at) } else { tr("Has not talked yet", "还没聊过").into_any() };
    view! {
        <a href=state_href(character_id, user_id, conversation_id)>
            <strong class="clip">{if user_name.is_empty() { user_id } else { user_name }.clone()}</strong>
            <span class="grow clip muted">{conversation_id.clone()}</span>
            {(!channel.is_empty()).then(|| badge("", channel))}
            <span class="help">{last_active}</span>
            {icon(icons::RIGHT)}
        </a>
    }
    .into_any()
}

fn nobody(subject: OpenCharacter, sought: &str) -> AnyView {
    let (id, name) = (subject.id.get_value(), subject.name());
    let (title, link, label) = if sought.is_empty() {
        (
            trf!("Nobody has talked with {name} yet", "还没有人和{name}聊过"),
            href(&id) + "?tab=chat",
            tr("Start a chat", "去聊一句").into(),
        )
    } else {
        let label = trf!("Set up the state for “{sought}”", "为“{sought}”设置状态");
        (tr("No such user yet", "还没有这个用户").into(), state_href(&id, sought, ""), label)
    };
    let text = tr("Each user has their own affection, trust and memories.", "每个用户都有各自的好感度、信任度和记忆。");
    view! { <div class="card"><Empty icon=icons::PEOPLE title text><a class="button" href=link>{label}</a></Empty></div> }.into_any()
}
