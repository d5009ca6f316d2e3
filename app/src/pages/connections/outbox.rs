//! The messages that wait to go out, and those that have failed.

use crate::{pages::filters::CursorPages, prelude::*};
use cuecard::{
    api::{OutgoingList, OutgoingMessage},
    text::clip,
};

const PATH: &str = "/api/outgoing";

pub fn view() -> AnyView {
    let pages = CursorPages::new();
    let outbox = load::<OutgoingList>(move || pages.path(PATH, &[])).polled();
    let rows = move |list: &OutgoingList| {
        let keyed_row = |message: OutgoingMessage| {
            let cause = message.error.as_ref().map_or("", |error| &error.message);
            Row::new(format!("{} {} {cause}", message.id, message.has_failed), move || row(message.clone(), outbox))
        };
        list.messages.iter().cloned().map(keyed_row).collect()
    };
    let empty = || {
        let text = tr(
            "A message that waits for a platform or a bot, or that has failed, is listed here for a day.",
            "正在等待平台或机器人取走的消息，以及发送失败的消息，会在这里保留一天。",
        );
        view! { <Empty icon=icons::SEND title=tr("Everything has gone out", "消息都已发出") text /> }.into_any()
    };
    view! {
        <div class="card">{outbox.list(rows, empty)}</div>
        {pages.pager(Signal::derive(move || outbox.get()?.next_cursor))}
    }
    .into_any()
}

fn row(message: OutgoingMessage, outbox: Load<OutgoingList>) -> AnyView {
    let OutgoingMessage { id, connector_id, conversation_id, content, has_failed, error, created_at, .. } = message;
    let (tone, state) = if has_failed { ("bad", tr("Failed", "失败")) } else { ("warn", tr("Waiting", "等待中")) };
    let route = match connector_id.as_str() {
        "" => tr("for a bot to fetch", "等待机器人取走").into(),
        _ => trf!("through {connector_id}", "经由 {connector_id}"),
    };
    let path = StoredValue::new(format!("{PATH}/{}", api::encode(&id)));
    let resend = move || {
        let path = path.get_value() + "/resend";
        spawn(async move {
            report(api::post(&path, &json!({})).await);
            outbox.reload();
        });
    };
    let discard = move || {
        let path = path.get_value();
        spawn(async move {
            let (title, text) =
                (tr("Discard this message?", "丢弃这条消息？"), tr("It will not be sent.", "它将不会被发送。"));
            if confirm(title, text, tr("Discard", "丢弃")).await {
                report(api::delete(&path).await);
                outbox.reload();
            }
        });
    };
    view! {
        <article class="delivery" aria-label=conversation_id.clone()>
            <div class="grow">
                <p class="outgoing">{clip(&content, 300)}</p>
                <p class="help row">{time::ago(created_at)}<span class="mono">{conversation_id.clone()}</span><span>{route}</span></p>
                {problem_list(tone, error.as_slice())}
            </div>
            {badge(tone, state)}
            {has_failed.then(|| view! { <Button class="small" icon=icons::REFRESH label=tr("Resend", "重新发送") on_click=resend /> })}
            <Button class="ghost square small danger" icon=icons::TRASH label=tr("Discard", "丢弃") on_click=discard />
        </article>
    }
    .into_any()
}
