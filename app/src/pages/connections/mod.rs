//! The Connections page: characters on Telegram and QQ, the keys of bots, and the messages that have not gone out.

mod connector;
mod editor;
mod guide;
mod keys;
mod outbox;
mod snippets;

use crate::{
    form::{items, once_loaded, words},
    load::keyed,
    prelude::*,
};
use cuecard::{
    Problem,
    api::{Connector, ConnectorKind},
};

const PATH: &str = "/api/connectors";

/// What the parts of the page share.
#[derive(Clone, Copy)]
struct Connections {
    list: Load<Value>,
    ids: Memo<Vec<String>>,
    /// The characters and the groups, as the values of [`editor::speaker`].
    speakers: Memo<Vec<Item>>,
    /// The connector that was last saved, and what the server had to say about it.
    warnings: RwSignal<(String, Vec<Problem>)>,
}

fn connector_path(id: &str) -> String {
    format!("{PATH}/{}", api::encode(id))
}

fn platform_name(kind: ConnectorKind) -> &'static str {
    if kind == ConnectorKind::Onebot { "QQ" } else { "Telegram" }
}

impl Connections {
    fn new() -> Self {
        let list = load::<Value>(|| PATH.into()).polled();
        let ids = Memo::new(move |_| {
            let connectors: Vec<Connector> = api::read(&list.get().unwrap_or_default()["connectors"]);
            connectors.into_iter().map(|connector| connector.id).collect()
        });
        Self { list, ids, speakers: editor::speakers(), warnings: RwSignal::default() }
    }

    /// The stored connector with this id, or null. Reactive.
    fn find(self, id: &str) -> Value {
        let list = self.list.get().unwrap_or_default();
        items(&list["connectors"]).iter().find(|one| one["id"] == id).cloned().unwrap_or_default()
    }

    async fn saved(self, answer: &Value) {
        self.warnings.set((words(&answer["connector"]["id"]), api::read(&answer["warnings"])));
        self.list.fetch().await;
    }
}

pub fn page() -> AnyView {
    let (connections, tab) = (Connections::new(), router::query("tab"));
    let text = tr(
        "Put a character on Telegram or QQ, or let a bot of your own call Cuecard.",
        "把角色放到 Telegram 或 QQ 上，或者让你自己的机器人调用 Cuecard。",
    );
    let sections =
        [("", tr("Platforms", "平台")), ("keys", tr("Bot keys", "机器人密钥")), ("outbox", tr("Outbox", "发件箱"))];
    // The forms are hidden and not removed, so that a half-filled one, or a key that is shown once, outlasts a look
    // at another tab.
    view! {
        <Header title=tr("Connections", "接入") text />
        {tabs("tab", &sections)}
        <div class="stack connections" hidden=move || !tab.get().is_empty()>
            {once_loaded(connections.list, move || platforms(connections))}
        </div>
        <div class="settings" hidden=move || tab.get() != "keys">{bots()}</div>
        {when(move || tab.get() == "outbox", outbox::view)}
    }
    .into_any()
}

fn platforms(connections: Connections) -> AnyView {
    let adding = RwSignal::new(None::<ConnectorKind>);
    let rows = move || {
        let row = |id: String| Row::new(id.clone(), move || connector::view(connections, id.clone()));
        connections.ids.get().into_iter().map(row).collect()
    };
    let choice = move |kind: ConnectorKind, text: &'static str| {
        let name = platform_name(kind);
        view! {
            <button type="button" class="card way" on:click=move |_| adding.set(Some(kind))>
                <span class="symbol">{icon(icons::PLUS)}</span>
                <strong>{trf!("Add {name}", "添加 {name}")}</strong>
                <span class="muted">{text}</span>
            </button>
        }
    };
    let next = move || {
        match adding.get() {
        Some(kind) => untrack(|| editor::new_connector(connections, kind, adding)),
        None => view! {
            <div class="ways">
                {choice(ConnectorKind::Telegram, tr("With a bot's token from BotFather.", "需要一个来自 BotFather 的机器人令牌。"))}
                {choice(ConnectorKind::Onebot, tr("Through NapCat, or another OneBot 11 program.", "通过 NapCat 或其他 OneBot 11 实现。"))}
            </div>
        }
        .into_any(),
    }
    };
    (keyed(rows), dynamic(next)).into_any()
}

fn bots() -> AnyView {
    let token = RwSignal::new(String::new());
    let keys = section(
        tr("Keys", "密钥"),
        tr("Give each bot its own key, so that you can revoke one alone.", "给每个机器人单独的密钥，方便单独吊销。"),
        keys::list(token),
    );
    let snippets = section(
        tr("Connect a bot", "接入机器人"),
        tr(
            "Point a client at Cuecard in place of the model, and your hooks run on every message.",
            "把客户端的模型地址改成 Cuecard，每条消息就都会经过你的钩子。",
        ),
        snippets::chooser(token),
    );
    (keys, snippets).into_any()
}
