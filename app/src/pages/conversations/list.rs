//! The list of chats, most recent first, with its search and filters.

use super::{ChatId, Directory, Heading};
use crate::{
    chat::initial,
    i18n::thousands,
    pages::filters::{self, Filter},
    prelude::*,
    rule::Source,
};
use cuecard::{
    api::{Chat, ChatList},
    catalog::Thing,
};

const PAGE: u64 = 50;

#[derive(Clone, Copy)]
pub struct Search {
    text: Filter,
    channel: Filter,
    character: Filter,
    /// Counted from 0.
    page: Memo<u64>,
    pub chats: Load<ChatList>,
}

impl Search {
    pub fn new() -> Self {
        let [text, channel, character] = ["q", "channel", "character"].map(Filter::new);
        let page = router::query("page");
        let page = Memo::new(move |_| page.get().parse::<u16>().map_or(0, u64::from));
        let chats = load::<ChatList>(move || {
            let path = format!("/api/chats?limit={PAGE}&offset={}", page.get() * PAGE);
            api::url(
                &path,
                &[("q", text.get().trim()), ("channel", &channel.get()), ("character_id", &character.get())],
            )
        });
        Self { text, channel, character, page, chats: chats.live() }
    }

    pub fn pane(self, chosen: Memo<Option<ChatId>>, directory: Directory) -> AnyView {
        let characters = Source::of(Thing::Character);
        let channels = Signal::derive(move || {
            let list = self.chats.get().unwrap_or_default();
            list.channels.iter().map(|channel| Item::new(channel, channel)).collect::<Vec<_>>()
        });
        let rows = move |list: &ChatList| {
            let keyed = |chat: Chat| {
                let key = format!("{} {}", ChatId::of(&chat).messages_path(), chat.active_at.timestamp_millis());
                Row::new(key + &chat.title + &chat.preview, move || row(chat.clone(), chosen, directory))
            };
            list.chats.iter().cloned().map(keyed).collect()
        };
        view! {
            <section class="card chats" aria-label=tr("Conversations", "对话列表")>
                <div class="filters">
                    {self.text.search(tr("Search names and lines", "搜索名字和聊天内容"))}
                    {self.character.picker(tr("Character", "角色"), tr("Any character", "所有角色"), Signal::derive(move || characters.items()))}
                    {self.channel.picker(tr("Channel", "频道"), tr("Any channel", "所有频道"), channels)}
                </div>
                <div class="chat-rows">{self.chats.list(rows, move || self.nothing())}</div>
                {when(move || self.page.get() > 0 || self.total() > PAGE, move || self.pager())}
            </section>
        }
        .into_any()
    }

    fn total(self) -> u64 {
        self.chats.get().map_or(0, |list| list.total)
    }

    fn nothing(self) -> AnyView {
        let is_filtered = [self.text, self.channel, self.character].iter().any(|filter| !filter.get().is_empty());
        if is_filtered || self.page.get() > 0 {
            return filters::no_match("/conversations");
        }
        let text = tr("Each chat appears here as it happens.", "每段对话都会实时出现在这里。");
        view! {
            <Empty icon=icons::CHAT title=tr("No conversations yet", "还没有对话") text>
                <a class="button" href="/connections">{tr("Connect a bot", "接入机器人")}</a>
            </Empty>
        }
        .into_any()
    }

    fn pager(self) -> AnyView {
        let href = |page: u64| router::with_query(&[("page", &page.to_string())]);
        let newer = Signal::derive(move || self.page.get().checked_sub(1).map(href));
        let older =
            Signal::derive(move || Some(self.page.get() + 1).filter(|next| next * PAGE < self.total()).map(href));
        let position = Signal::derive(move || {
            let (page, pages) = (self.page.get() + 1, thousands(self.total().div_ceil(PAGE)));
            format!("{page} / {pages}")
        });
        filters::pager(position, (tr("Newer", "较新"), newer), (tr("Older", "更早"), older))
    }
}

fn row(chat: Chat, chosen: Memo<Option<ChatId>>, directory: Directory) -> AnyView {
    let id = StoredValue::new(ChatId::of(&chat));
    let is_chosen = move || (chosen.get() == id.try_get_value()).then_some("true");
    let summary = move || {
        let Heading { title, detail } = directory.heading(&id.get_value(), &chat.user_name, &chat.title);
        view! {
            {initial(&title)}
            <div class="grow">
                <div class="chat-title"><strong class="clip">{title.clone()}</strong>{note("help clip", detail)}{time::ago(chat.active_at)}</div>
                {note("muted clip", &chat.preview)}
            </div>
        }
        .into_any()
    };
    view! { <a href=move || id.try_with_value(ChatId::href) aria-current=is_chosen>{dynamic(summary)}</a> }.into_any()
}
