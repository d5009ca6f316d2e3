//! The Conversations page: every chat, live, with the chosen one's transcript and the person in it.

mod list;
mod person;

use crate::{
    chat::{self, Thread},
    form::{items, words},
    prelude::*,
    rule::Names,
};
use cuecard::{
    api::{Chat, ChatList},
    catalog::Thing,
};

/// The ids that name one transcript. The page's URL holds them as the API takes them.
#[derive(Clone, Default, PartialEq)]
struct ChatId {
    character_id: String,
    user_id: String,
    conversation_id: String,
    group_id: String,
}

impl ChatId {
    fn of(chat: &Chat) -> Self {
        let Chat { character_id, user_id, conversation_id, group_id, .. } = chat.clone();
        Self { character_id, user_id, conversation_id, group_id }
    }

    /// The chat that the URL names, if any.
    fn chosen() -> Memo<Option<Self>> {
        let [character, user, conversation, group] =
            ["character_id", "user_id", "conversation_id", "group_id"].map(router::query);
        Memo::new(move |_| {
            let id = Self {
                character_id: character.get(),
                user_id: user.get(),
                conversation_id: conversation.get(),
                group_id: group.get(),
            };
            (id != Self::default()).then_some(id)
        })
    }

    fn query(&self) -> [(&'static str, &str); 4] {
        [
            ("character_id", &self.character_id),
            ("user_id", &self.user_id),
            ("conversation_id", &self.conversation_id),
            ("group_id", &self.group_id),
        ]
    }

    /// The URL of this page with this chat open. `ChatId::default()` opens none. Reactive.
    fn href(&self) -> String {
        router::with_query(&self.query())
    }

    fn messages_path(&self) -> String {
        api::url("/api/messages", &self.query())
    }

    fn is_group(&self) -> bool {
        !self.group_id.is_empty()
    }
}

/// What characters and groups are called.
#[derive(Clone, Copy)]
struct Directory {
    names: Names,
    groups: Load<Value>,
}

impl Directory {
    /// Reactive.
    fn character(self, id: &str) -> String {
        self.names.of(Thing::Character, id)
    }

    /// A chat's heading: the user and the character, or else the group's title on its platform or its cast's name.
    /// Reactive.
    fn heading(self, id: &ChatId, user_name: &str, title: &str) -> Heading {
        if !id.is_group() {
            let title = chat::user_label(user_name, &id.user_id, &id.conversation_id);
            return Heading { title, detail: self.character(&id.character_id) };
        }
        let groups = self.groups.get().unwrap_or_default();
        let stored = items(&groups["groups"]).iter().find(|group| group["id"] == id.group_id);
        let name = stored.map(|group| words(&group["name"])).filter(|name| !name.is_empty());
        let title = Some(title.to_owned()).filter(|title| !title.is_empty()).or(name);
        Heading { title: title.unwrap_or_else(|| id.conversation_id.clone()), detail: tr("Group", "群聊").into() }
    }
}

struct Heading {
    title: String,
    detail: String,
}

pub fn page() -> AnyView {
    let directory = Directory { names: Names::load(), groups: load(|| "/api/groups".into()) };
    let (chosen, search) = (ChatId::chosen(), list::Search::new());
    let panes = move || match chosen.get() {
        Some(id) => untrack(|| panes(id, directory, search.chats)),
        None => {
            let text = tr(
                "Read what was said, what each reply changed, and why.",
                "查看聊了什么、每条回复改变了什么，以及为什么。",
            );
            let title = tr("Choose a conversation", "选择一段对话");
            view! { <div class="card unchosen"><Empty icon=icons::CHAT title text /></div> }.into_any()
        }
    };
    view! {
        <Header title=tr("Conversations", "对话") />
        <div class=move || if chosen.read().is_some() { "conversations reading" } else { "conversations" }>
            {search.pane(chosen, directory)}
            {dynamic(panes)}
        </div>
    }
    .into_any()
}

/// The transcript, and the person beside it.
fn panes(id: ChatId, directory: Directory, chats: Load<ChatList>) -> AnyView {
    let path = id.messages_path();
    let history = chat::load_transcript(Memo::new(move |_| path.clone()));
    let exchanges = Memo::new(move |_| chat::exchanges(&history.load.get().unwrap_or_default().messages));
    let people = person::People::new(id.clone(), history.load);
    let thread = Thread {
        name_of: Callback::new(move |id: String| directory.character(&id)),
        is_group: id.is_group(),
        explained: None,
        actions: None,
    };
    let heading = move || {
        let listed = chats.get().and_then(|list| list.chats.iter().find(|chat| ChatId::of(chat) == id).cloned());
        let title = listed.as_ref().map_or("", |chat| &chat.title);
        let Heading { title, detail } = directory.heading(&id, &people.chosen.get().unwrap_or_default().name, title);
        let channel = listed.map(|chat| chat.channel).filter(|channel| !channel.is_empty());
        let detail = [detail, id.conversation_id.clone()].join(" · ");
        view! {
            <div class="grow"><h2 class="clip">{title}</h2>{note("help clip", detail.trim_matches([' ', '·']))}</div>
            {channel.map(|channel| badge("", channel))}
        }
        .into_any()
    };
    let empty =
        || view! { <Empty icon=icons::CHAT title=tr("This chat has no lines", "这段对话没有内容") /> }.into_any();
    let lines = [
        history.load.placeholder(),
        when(move || history.load.get().is_some_and(|page| page.messages.is_empty()), empty),
        history.earlier_button(),
        thread.view(exchanges),
        history.latest_button(),
    ];
    let back = tr("All conversations", "全部对话");
    view! {
        <section class="card chat-pane" aria-label=tr("Chat", "聊天")>
            <header>
                <a class="button ghost square to-list" title=back aria-label=back href=|| ChatId::default().href()>{icon(icons::LEFT)}</a>
                {dynamic(heading)}
            </header>
            {chat::transcript(lines.into_any())}
        </section>
        {people.pane(directory)}
    }
    .into_any()
}
