//! The form of a connector, for a new one and for one that is stored.

use super::{Connections, PATH, connector_path, guide, platform_name};
use crate::{
    chat::part,
    form::{Form, items, words},
    prelude::*,
};
use cuecard::api::ConnectorKind;
use gloo_net::http::Method;

/// Encodes `character_id` or `group_id` as the one value of the "Who speaks" picker.
pub fn speaker(character_id: &str, group_id: &str) -> String {
    match (character_id, group_id) {
        ("", "") => String::new(),
        (id, "") => format!("character_id:{id}"),
        (_, id) => format!("group_id:{id}"),
    }
}

pub fn speakers() -> Memo<Vec<Item>> {
    let (characters, groups) = (load::<Value>(|| "/api/characters".into()), load::<Value>(|| "/api/groups".into()));
    Memo::new(move |_| {
        let (characters, groups) = (characters.get().unwrap_or_default(), groups.get().unwrap_or_default());
        let item = |value: String, thing: &Value, heading: &str| Item {
            group: heading.into(),
            ..Item::new(&value, &words(&thing["name"]))
        };
        let character = |one: &Value| item(speaker(&words(&one["id"]), ""), one, tr("Characters", "角色"));
        let group = |one: &Value| item(speaker("", &words(&one["id"])), one, tr("Whole casts", "整个群聊的角色"));
        items(&characters["characters"])
            .iter()
            .map(character)
            .chain(items(&groups["groups"]).iter().map(group))
            .collect()
    })
}

pub fn new_connector(
    connections: Connections,
    kind: ConnectorKind,
    adding: RwSignal<Option<ConnectorKind>>,
) -> AnyView {
    let (name, taken) = (platform_name(kind), connections.ids.get());
    let numbered =
        |number: usize| if number == 1 { name.to_lowercase() } else { format!("{}-{number}", name.to_lowercase()) };
    let mut start = json!({ "id": (1..=taken.len() + 1).map(numbered).find(|id| !taken.contains(id)), "kind": kind, "merge_ms": 1000 });
    if let Some((field, id)) = connections.speakers.get().first().and_then(|first| first.value.split_once(':')) {
        start[field] = id.into();
    }
    if kind == ConnectorKind::Onebot {
        start["access_token"] = guide::new_token().into();
    }
    let form = Form::new(move || start.clone());
    let create = move || {
        spawn(async move {
            if let Some(answer) = form.create(PATH, "connector").await {
                connections.saved(&answer).await;
                adding.set(None);
            }
        });
    };
    let (is_dialled, more) = (RwSignal::new(true), RwSignal::new(false));
    focus(".new-connector input");
    view! {
        <Card title=trf!("Add {name}", "添加 {name}") class="new-connector">
            {dynamic(move || guide::steps(kind, is_dialled.get()))}
            {account(form, kind, is_dialled)}
            <div class="pair">
                {speaker_field(connections, form)}
                {form.line("/id", tr("Name", "名称"), tr("What you call this connection here.", "你在这里对这个接入的称呼。"))}
            </div>
            {fold(tr("More settings", "更多设置"), more, move || behaviour(form, kind))}
            {form.problems()}
            <div class="row">
                <Button class="primary" label=tr("Connect", "连接") disabled=form.busy on_click=create />
                <Button class="ghost" label=tr("Cancel", "取消") disabled=form.busy on_click=move || adding.set(None) />
            </div>
        </Card>
    }
    .into_any()
}

/// `open` is cleared once the edits are saved.
pub fn stored_connector(connections: Connections, form: Form, kind: ConnectorKind, open: RwSignal<bool>) -> AnyView {
    let save = move || {
        let path = connector_path(&words(&form.get("/id")));
        spawn(async move {
            if let Some(answer) = form.save(Method::PUT, &path, "connector").await {
                open.set(untrack(|| form.unsaved()));
                connections.saved(&answer).await;
            }
        });
    };
    view! {
        <div class="stack connector-editor">
            {account(form, kind, RwSignal::new(words(&form.get("/url")).is_empty()))}
            {speaker_field(connections, form)}
            {behaviour(form, kind)}
            {form.buttons(tr("Save", "保存"), save.into())}
        </div>
    }
    .into_any()
}

fn speaker_field(connections: Connections, form: Form) -> AnyView {
    let value = Bind::new(
        move || speaker(&words(&form.get("/character_id")), &words(&form.get("/group_id"))),
        move |chosen: String| {
            for field in ["character_id", "group_id"] {
                let id = chosen.strip_prefix(field).and_then(|rest| rest.strip_prefix(':'));
                form.set(&format!("/{field}"), id.unwrap_or_default().into());
            }
        },
    );
    let label = form.label("/character_id", tr("Who speaks", "由谁发言"));
    view! { <Picker label value items=connections.speakers placeholder=tr("Add a character first", "请先添加角色") /> }
        .into_any()
}

/// The token and, for QQ, which side opens the connection.
fn account(form: Form, kind: ConnectorKind, is_dialled: RwSignal<bool>) -> AnyView {
    let kept = tr("A token is saved. Type another to replace it.", "已保存令牌，输入新的即可替换。");
    let has_token = form.get("/has_token") == true;
    if kind != ConnectorKind::Onebot {
        let (label, help) = (form.label("/token", tr("Bot token", "机器人令牌")), if has_token { kept } else { "" });
        return view! { <TextInput label help kind="password" value=form.text("/token") /> }.into_any();
    }
    let direction = Bind::new(
        move || if is_dialled.get() { "in" } else { "out" }.to_owned(),
        move |chosen: String| {
            is_dialled.set(chosen == "in");
            if chosen == "in" {
                form.set("/url", "".into());
            }
        },
    );
    let directions = options(&[
        ("in", tr("NapCat connects to Cuecard", "NapCat 连接 Cuecard")),
        ("out", tr("Cuecard connects to NapCat", "Cuecard 连接 NapCat")),
    ]);
    let address = move || match is_dialled.get() {
        true => untrack(|| guide::dial_address(move || words(&form.get("/id")))),
        false => untrack(|| {
            let label = form.label("/url", tr("NapCat's address", "NapCat 的地址"));
            view! { <TextInput label kind="url" placeholder="ws://localhost:3001" value=form.text("/url") /> }
                .into_any()
        }),
    };
    let same =
        tr("The same here and in NapCat. It is not shown again.", "这里和 NapCat 里要填同一个。保存后不再显示。");
    view! {
        <div class="row"><Segmented label=tr("Direction", "连接方向") value=direction options=directions /></div>
        {dynamic(address)}
        {form.line("/access_token", tr("Access token", "访问令牌"), if has_token { kept } else { same })}
    }
    .into_any()
}

fn behaviour(form: Form, kind: ConnectorKind) -> AnyView {
    let ids = match kind {
        ConnectorKind::Onebot => tr(
            "QQ numbers, groups as qq:group:12345, or * for everyone.",
            "QQ 号、群（写作 qq:group:12345），或用 * 表示所有人。",
        ),
        _ => tr("Telegram ids of users and groups, or * for everyone.", "用户和群的 Telegram ID，或用 * 表示所有人。"),
    };
    let owner = tr(
        "Your own number. It is told when the model fails, and gets what hooks say to the owner.",
        "你自己的号码。模型故障时会通知它，钩子对主人说的话也会发到这里。",
    );
    let who = view! {
        {form.tags("/allow", tr("Allowed", "允许"), ids)}
        {form.tags("/deny", tr("Denied", "拒绝"), tr("These are never heard, even if they are allowed.", "即使在允许之列，也不会理会。"))}
        {form.line("/owner_chat", tr("The owner's chat", "主人的聊天"), owner)}
    };
    let no_limit = tr("0 sets no limit.", "填 0 则不限。");
    let cap = tr(
        "Ends a loop with another bot. Empty is 20 in a group and 60 in private.",
        "防止和别的机器人对聊不停。留空则群里 20 条，私聊 60 条。",
    );
    let merged = tr("Messages this close together get one reply.", "间隔在此之内的消息只回复一次。");
    let how = view! {
        <div class="trio">
            {form.amount("/merge_ms", tr("Wait for more, in ms", "等待后续消息（毫秒）"), merged)}
            {form.amount("/daily_reply_limit", tr("Replies a day for each user", "每人每日回复上限"), no_limit)}
            {form.amount("/replies_per_minute", tr("Replies a minute in a chat", "每个聊天每分钟回复上限"), cap)}
        </div>
        {form.chance("/chime_in_chance", tr("Chance of joining in unasked in a group", "群里没被叫到也插话的概率"), 0.0)}
        {form.switch("/bubbles", tr("Send a reply as a few short messages", "把回复拆成几条短消息发送"), "")}
    };
    let server = (kind != ConnectorKind::Onebot).then(|| {
        let help = tr("Only for a Bot API server of your own.", "只有自建 Bot API 服务器时才需要填写。");
        form.line("/api_url", tr("API address", "API 地址"), help)
    });
    view! {
        <div class="stack">
            {part(tr("Who is heard", "理会谁"), who.into_any())}
            {part(tr("How it replies", "怎样回复"), how.into_any())}
            {server}
        </div>
    }
    .into_any()
}
