//! Making, changing and revoking keys.

use crate::{
    chat::part,
    form::{Form, words},
    prelude::*,
    rule::Source,
};
use cuecard::{
    api::{Key, KeyList, Role},
    catalog::Thing,
};
use gloo_net::http::Method;

/// Each role's value, name and what it may do.
fn roles() -> [(Role, Item); 3] {
    let role = |role, value, label, help: &str| (role, Item { help: help.into(), ..Item::new(value, label) });
    [
        role(
            Role::Bot,
            "bot",
            tr("Bot", "机器人"),
            tr("Posts events, chats and reads state.", "可以发送事件、对话和读取状态。"),
        ),
        role(
            Role::Metrics,
            "metrics",
            tr("Metrics", "监控"),
            tr("Reads /metrics and nothing else.", "只能读取 /metrics。"),
        ),
        role(
            Role::Admin,
            "admin",
            tr("Admin", "管理员"),
            tr("Can do all that you can do here.", "可以做你在这里能做的一切。"),
        ),
    ]
}

/// `token` gets the token of a bot key that was just made, for the snippets.
pub fn list(token: RwSignal<String>) -> AnyView {
    let keys = load::<KeyList>(|| "/api/keys".into());
    let (form, made) = (Form::new(|| json!({ "role": "bot", "follow_chat": true })), RwSignal::new(Value::Null));
    let create = move || {
        spawn(async move {
            let body = untrack(|| form.whole());
            form.busy.set(true);
            if let Some(answer) = form.settle(api::create("/api/keys", &body).await) {
                form.discard();
                made.set(answer);
                keys.reload();
            }
        });
    };
    Effect::new(move || {
        token.set(made.with(|made| if made["key"]["role"] == "bot" { words(&made["token"]) } else { String::new() }))
    });
    let revoke = Callback::new(move |key: Key| {
        spawn(async move {
            let (name, action) = (&key.name, tr("Revoke", "吊销"));
            let text = tr("Whatever uses this key stops working at once.", "使用这个密钥的程序会立即失效。");
            if confirm(&trf!("Revoke “{name}”?", "吊销“{name}”？"), text, action).await {
                let revoked = report(api::delete(&format!("/api/keys/{}", api::encode(&key.id))).await).is_some();
                if revoked && made.with_untracked(|made| made["key"]["id"] == key.id) {
                    made.set(Value::Null);
                }
                keys.reload();
            }
        });
    });
    let (edited, characters) = (RwSignal::new(Value::Null), Source::of(Thing::Character));
    let rows = move |list: &KeyList| match list.keys.as_slice() {
        [] => note(
            "muted",
            tr("No keys yet. Name your bot to make its key.", "还没有密钥。给机器人起个名字，就能生成一个。"),
        ),
        keys => {
            view! { <ul class="keys">{keys.iter().map(|key| row(key, edited, revoke)).collect_view()}</ul> }.into_any()
        }
    };
    let shown_once = move || {
        let text = tr("Copy this key now. It is not shown again.", "请现在复制这个密钥，之后不会再显示。");
        made.with(|made| made["token"].as_str().map(Into::into))
            .map(|token| view! { <div class="new-key" role="status">{note("", text)}{snippet(token)}</div> })
            .into_any()
    };
    let is_disabled = Signal::derive(move || form.busy.get() || words(&form.get("/name")).trim().is_empty());
    view! {
        {keys.view(rows)}
        {dynamic(shown_once)}
        <div class="row">
            <div class="grow">
                <TextInput label=tr("Name of the new key", "新密钥的名称") placeholder=tr("Such as “QQ bot”", "比如“QQ 机器人”") bare=true
                    value=form.text("/name") on_enter=Callback::new(move |()| if !is_disabled.get() { create() }) />
            </div>
            <Button icon=icons::KEY label=tr("Make a key", "生成密钥") disabled=is_disabled on_click=create />
        </div>
        {form.problems()}
        {fold(tr("Role, history and limits", "权限、历史与限制"), RwSignal::new(false), move || view! {
            <div class="stack">
                <Picker label=tr("Role", "权限") value=form.text("/role") items=roles().map(|(_, item)| item).to_vec() />
                {fields(form, characters)}
            </div>
        }.into_any())}
        {editor(edited, keys, characters)}
    }
    .into_any()
}

/// Open while `edited` holds a key.
fn editor(edited: RwSignal<Value>, keys: Load<KeyList>, characters: Source) -> AnyView {
    let form = Form::new(move || edited.get());
    // Edits survive closing the dialog by accident, and are dropped when another key is opened.
    let owner = StoredValue::new(String::new());
    Effect::new(move || {
        let id = words(&edited.read()["id"]);
        if !id.is_empty() && id != owner.get_value() {
            form.discard();
            owner.set_value(id);
        }
    });
    let save = move || {
        spawn(async move {
            if form.save(Method::PUT, &format!("/api/keys/{}", api::encode(&owner.get_value())), "key").await.is_some()
            {
                notify(tr("Saved", "已保存"));
                keys.fetch().await;
                edited.set(Value::Null);
            }
        });
    };
    let open = Bind::new(move || !edited.read().is_null(), move |_: bool| edited.set(Value::Null));
    view! {
        <Dialog title=tr("Edit the key", "编辑密钥") open class="wide">
            {form.line("/name", tr("Name", "名称"), "")}
            {fields(form, characters)}
            {form.buttons(tr("Save", "保存"), save.into())}
        </Dialog>
    }
    .into_any()
}

/// The fields for a key's history, limits and default identity.
fn fields(form: Form, characters: Source) -> AnyView {
    let for_bots = move || {
        let suggestions: Vec<_> = characters.items().into_iter().take(8).map(|item| (item.value, item.label)).collect();
        let all = tr("Empty allows all.", "留空则不限制。");
        let limits = view! {
            <div class="pair">
                <Tags label=tr("Only these characters", "只允许这些角色") help=all suggestions value=form.list("/character_ids") />
                {form.tags("/channels", tr("Only these channels", "只允许这些频道"), all)}
            </div>
        };
        part(tr("Limits", "限制"), limits.into_any())
    };
    let identity = view! {
        {note("help", tr("For a client that cannot say who is talking, these stand in.", "如果客户端无法说明是谁在对话，就使用下面的默认值。"))}
        <div class="pair">
            {form.line("/character_id", tr("Character id", "角色 ID"), "")}
            {form.line("/user_id", tr("User id", "用户 ID"), "")}
            {form.line("/conversation_id", tr("Conversation id", "会话 ID"), "")}
            {form.line("/channel", tr("Channel", "频道"), "")}
        </div>
    };
    [
        when(move || form.get("/role") != "metrics", move || part(tr("History", "聊天记录"), history(form))),
        when(move || form.get("/role") == "bot", for_bots),
        part(tr("Default identity", "默认身份"), identity.into_any()),
    ]
    .into_any()
}

fn history(form: Form) -> AnyView {
    // `keep_history` needs `transcripts`, so each switch also moves the other where necessary.
    let (reads, keeps) = (form.flag("/transcripts"), form.flag("/keep_history"));
    let set_reads = move |on: bool| {
        reads.set(on);
        keeps.set(on && keeps.get());
    };
    let set_keeps = move |on: bool| {
        keeps.set(on);
        reads.set(on || reads.get());
    };
    let following = tr(
        "When a user edits or deletes a message or swipes back, what those turns changed is undone. Turn it off for a bot that answers old messages on purpose.",
        "用户编辑、删除消息或切回之前的回复时，撤销那几轮造成的变化。如果机器人会特意回复旧消息，请关闭。",
    );
    let undecided = tr(
        "This key dates from before that choice. Until you make it, only SillyTavern's requests are followed.",
        "这个密钥创建时还没有这个选项。在你做出选择之前，只跟随 SillyTavern 的请求。",
    );
    view! {
        {form.switch("/follow_chat", tr("State follows the visible chat", "状态跟随用户看到的聊天"), following)}
        {when(move || form.get("/follow_chat").is_null(), move || note("callout", undecided))}
        <Toggle label=tr("May read chats", "可以读取聊天记录") value=Bind::new(move || reads.get(), set_reads)
            help=tr("Lets the bot read and clear stored chats.", "允许机器人读取和清空已保存的聊天。") />
        <Toggle label=tr("Cuecard keeps the history", "由 Cuecard 保存历史") value=Bind::new(move || keeps.get(), set_keeps)
            help=tr("The bot sends only the new message, and Cuecard adds what came before.", "机器人只需发送新消息，之前的内容由 Cuecard 补上。") />
    }
    .into_any()
}

/// A key's defaults, limits and permissions on one line.
fn summary(key: &Key) -> String {
    let allowed = [key.character_ids.as_slice(), &key.channels].concat().join(tr(", ", "、"));
    let mut facts =
        vec![key.character_id.clone(), key.user_id.clone(), key.conversation_id.clone(), key.channel.clone()];
    facts.retain(|id| !id.is_empty());
    facts.extend((!allowed.is_empty()).then(|| trf!("only {allowed}", "仅限 {allowed}")));
    facts.extend(key.transcripts.then(|| tr("reads chats", "可读聊天记录").into()));
    facts.extend(key.keep_history.then(|| tr("history is kept for it", "代存历史").into()));
    facts.join(" · ")
}

fn row(key: &Key, edited: RwSignal<Value>, revoke: Callback<Key>) -> AnyView {
    let role = roles().into_iter().find(|(role, _)| *role == key.role).map(|(_, item)| item.label).unwrap_or_default();
    let (name, revoked, stored) = (&key.name, key.clone(), json!(key));
    view! {
        <li>
            <div class="grow"><strong>{name.clone()}</strong>{note("help", summary(key))}</div>
            {badge(if key.role == Role::Admin { "warn" } else { "" }, role)}
            <span class="help">{time::ago(key.created_at)}</span>
            <Button class="ghost square" icon=icons::EDIT label=trf!("Edit {name}", "编辑 {name}") on_click=move || edited.set(stored.clone()) />
            <Button class="ghost square danger" icon=icons::TRASH label=trf!("Revoke {name}", "吊销 {name}")
                on_click=move || revoke.run(revoked.clone()) />
        </li>
    }
    .into_any()
}
