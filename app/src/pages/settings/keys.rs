//! Making and revoking keys.

use crate::{
    form::{Form, words},
    prelude::*,
};
use cuecard::api::{Key, KeyList, Role};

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
    let (form, made) = (Form::new(|| json!({ "role": "bot" })), RwSignal::new(Value::Null));
    let create = move || {
        spawn(async move {
            let body = untrack(|| form.whole());
            form.busy.set(true);
            if let Some(answer) = form.settle(api::post("/api/keys", &body).await) {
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
    let rows = move |list: &KeyList| match list.keys.as_slice() {
        [] => note(
            "muted",
            tr("No keys yet. Name your bot to make its key.", "还没有密钥。给机器人起个名字，就能生成一个。"),
        ),
        keys => view! { <ul class="keys">{keys.iter().map(|key| row(key, revoke)).collect_view()}</ul> }.into_any(),
    };
    let shown_once = move || {
        let text = tr("Copy this key now. It is not shown again.", "请现在复制这个密钥，之后不会再显示。");
        made.with(|made| made["token"].as_str().map(Into::into))
            .map(|token| view! { <div class="new-key" role="status">{note("", text)}{snippet(token)}</div> })
            .into_any()
    };
    let held = Signal::derive(move || form.busy.get() || words(&form.get("/name")).trim().is_empty());
    let defaults = tr(
        "For a client that cannot say who is talking, these stand in.",
        "如果客户端无法说明是谁在对话，就使用下面的默认值。",
    );
    view! {
        {keys.view(rows)}
        {dynamic(shown_once)}
        <div class="row">
            <div class="grow">
                <TextInput label=tr("Name of the new key", "新密钥的名称") placeholder=tr("Such as “QQ bot”", "比如“QQ 机器人”") bare=true
                    value=form.text("/name") on_enter=Callback::new(move |()| if !held.get() { create() }) />
            </div>
            <Button icon=icons::KEY label=tr("Make a key", "生成密钥") disabled=held on_click=create />
        </div>
        {form.problems()}
        {fold(tr("Role and default identity", "权限与默认身份"), RwSignal::new(false), move || view! {
            <div class="stack">
                <Picker label=tr("Role", "权限") value=form.text("/role") items=roles().map(|(_, item)| item).to_vec() />
                {note("help", defaults)}
                <div class="pair">
                    {form.line("/character_id", tr("Character id", "角色 ID"), "")}
                    {form.line("/user_id", tr("User id", "用户 ID"), "")}
                    {form.line("/conversation_id", tr("Conversation id", "会话 ID"), "")}
                    {form.line("/channel", tr("Channel", "频道"), "")}
                </div>
            </div>
        }.into_any())}
    }
    .into_any()
}

fn row(key: &Key, revoke: Callback<Key>) -> AnyView {
    let role = roles().into_iter().find(|(role, _)| *role == key.role).map(|(_, item)| item.label).unwrap_or_default();
    let defaults = [&key.character_id, &key.user_id, &key.conversation_id, &key.channel].map(String::as_str);
    let defaults: Vec<&str> = defaults.into_iter().filter(|id| !id.is_empty()).collect();
    let (name, revoked) = (&key.name, key.clone());
    view! {
        <li>
            <div class="grow"><strong>{name.clone()}</strong>{note("help", defaults.join(" · "))}</div>
            {badge(if key.role == Role::Admin { "warn" } else { "" }, role)}
            <span class="help">{time::ago(key.created_at)}</span>
            <Button class="ghost square danger" icon=icons::TRASH label=trf!("Revoke {name}", "吊销 {name}")
                on_click=move || revoke.run(revoked.clone()) />
        </li>
    }
    .into_any()
}
