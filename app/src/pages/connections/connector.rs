//! One connector: its status, the chats that wait for approval, and switching it off or deleting it.

use super::{Connections, connector_path, editor, guide, platform_name};
use crate::{
    chat::user_label,
    form::{Form, alert},
    i18n::count,
    load::keyed,
    prelude::*,
};
use cuecard::api::{Connector, ConnectorKind, ConnectorStatus, Knock};

pub fn view(connections: Connections, id: String) -> AnyView {
    let name = id.clone();
    let id = StoredValue::new(id);
    let stored = Memo::new(move |_| connections.find(&id.get_value()));
    let connector = Memo::new(move |_| api::read::<Connector>(&stored.get()));
    let (form, editing) = (Form::new(move || stored.get()), RwSignal::new(false));
    let switch = move |enabled: bool| {
        let path = connector_path(&id.get_value());
        spawn(async move {
            report(api::put(&path, &json!({ "enabled": enabled })).await);
            connections.list.reload();
        });
    };
    let enabled = Bind::new(move || connector.read().enabled, switch);
    let warnings = move || {
        let (about, mut warnings) = connections.warnings.get();
        warnings.retain(|warning| about == id.get_value() && !connector.read().notices.contains(warning));
        problem_list("warn", &warnings)
    };
    let knocks = move || {
        let row = |knock: Knock| {
            let key = format!("{} {} {}", knock.conversation_id, knock.user_id, knock.knocked_at);
            Row::new(key, move || knock_row(connections, id.get_value(), knock.clone()))
        };
        connector.get().knocks.into_iter().map(row).collect()
    };
    view! {
        <article class="card connector" aria-label=name.clone()>
            <div class="connector-head">
                {dynamic(move || summary(connections, &connector.get()))}
                <div class="row">
                    <Toggle bare=true label=trf!("{name} is on", "启用 {name}") value=enabled />
                    <Button class="ghost square small" icon=icons::EDIT label=trf!("Edit {name}", "编辑 {name}") on_click=move || editing.set(!editing.get() || form.unsaved()) />
                    <Button class="ghost square small danger" icon=icons::TRASH label=trf!("Delete {name}", "删除 {name}")
                        on_click=move || spawn(delete(connections, id.get_value())) />
                </div>
            </div>
            {dynamic(move || advice(&connector.get()))}
            {dynamic(warnings)}
            {keyed(knocks)}
            {when(move || editing.get(), move || editor::stored_connector(connections, form, connector.read().kind, editing))}
        </article>
    }
    .into_any()
}

fn waits_for_dial(connector: &Connector) -> bool {
    connector.status == ConnectorStatus::Connecting
        && connector.kind == ConnectorKind::Onebot
        && connector.url.is_empty()
}

fn summary(connections: Connections, connector: &Connector) -> AnyView {
    let Connector { id, kind, character_id, group_id, account, allow, .. } = connector;
    let (tone, status) = match connector.status {
        ConnectorStatus::Connected => ("good", tr("Connected", "已连接")),
        ConnectorStatus::Error => ("bad", tr("Not working", "出错了")),
        ConnectorStatus::Off => ("", tr("Off", "已停用")),
        _ if waits_for_dial(connector) => ("warn", tr("Waiting for NapCat", "等待 NapCat 连入")),
        _ => ("warn", tr("Connecting…", "正在连接…")),
    };
    let chosen = editor::speaker(character_id, group_id);
    let known = connections.speakers.get().into_iter().find(|item| item.value == chosen);
    let speaker = known.map_or_else(|| format!("{character_id}{group_id}"), |item| item.label);
    let audience = match allow.len() as u64 {
        _ if allow.iter().any(|entry| entry == "*") => tr("open to everyone", "对所有人开放").into(),
        0 => tr("nobody is allowed yet", "还没有允许任何人").into(),
        allowed => count(allowed, "user or chat allowed", "users or chats allowed", "个用户或聊天已允许"),
    };
    let facts = [platform_name(*kind), account, &speaker, &audience];
    let facts: Vec<&str> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    view! {
        <div class="grow">
            <div class="row"><strong>{id.clone()}</strong>{badge(tone, status)}</div>
            {note("help", facts.join(" · "))}
        </div>
    }
    .into_any()
}

/// The connector's error and notices, or the next step in setting it up.
fn advice(connector: &Connector) -> AnyView {
    let id = connector.id.clone();
    let is_new =
        connector.status == ConnectorStatus::Connected && connector.allow.is_empty() && connector.knocks.is_empty();
    let first_message = tr(
        "Now write to the bot. Your chat will appear here, for you to approve.",
        "现在给机器人发一条消息。这个聊天会出现在这里，等你批准。",
    );
    view! {
        {alert(capital(lang().pick(&connector.error, &connector.error_zh)))}
        {problem_list("warn", &connector.notices)}
        {waits_for_dial(connector).then(|| guide::dial_address(move || id.clone()))}
        {is_new.then(|| note("callout accent", first_message))}
    }
    .into_any()
}

/// A private chat is approved by its conversation's id, so that its user is not heard in every group.
fn knock_row(connections: Connections, connector_id: String, knock: Knock) -> AnyView {
    let Knock { conversation_id, is_group, title, user_id, user_name, knocked_at, .. } = knock;
    let user = user_label(&user_name, &user_id, "");
    let text = match (is_group, title.is_empty()) {
        (false, _) => trf!("{user} wrote in private", "{user} 发来了私聊"),
        (true, true) => trf!("{user} wrote in a group", "{user} 在一个群里发了言"),
        (true, false) => trf!("{user} wrote in the group “{title}”", "{user} 在群“{title}”里发了言"),
    };
    let (path, entry) = (connector_path(&connector_id), conversation_id.clone());
    let decide = move |verdict: &'static str, done: &'static str| {
        let (path, body) = (format!("{path}/{verdict}"), json!({ "id": entry }));
        move || {
            let (path, body) = (path.clone(), body.clone());
            spawn(async move {
                if report(api::post(&path, &body).await).is_some() {
                    notify(done);
                    connections.list.reload();
                }
            });
        }
    };
    let approve = decide("allow", tr("Approved. Its next message is answered.", "已批准，下一条消息就会得到回复。"));
    let deny = decide("deny", tr("Denied", "已拒绝"));
    view! {
        <div class="callout knock" role="group" aria-label=text.clone()>
            <div class="grow">
                <p>{text.clone()}</p>
                <p class="help row"><span class="mono">{conversation_id}</span>{time::ago(knocked_at)}</p>
            </div>
            <Button class="primary small" icon=icons::CHECK label=tr("Approve", "批准") on_click=approve />
            <Button class="ghost small" label=tr("Deny", "拒绝") on_click=deny />
        </div>
    }
    .into_any()
}

async fn delete(connections: Connections, id: String) {
    let text = tr(
        "Its token, its lists and the messages that it has not sent are deleted with it. Chats, state and memories stay.",
        "它的令牌、名单和还没发出的消息会一起删除。聊天记录、状态和记忆会保留。",
    );
    if confirm(&trf!("Delete “{id}”?", "删除“{id}”？"), text, tr("Delete", "删除")).await
        && report(api::delete(&connector_path(&id)).await).is_some()
    {
        notify(tr("Deleted", "已删除"));
        connections.list.reload();
    }
}
