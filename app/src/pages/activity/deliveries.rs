//! Webhook deliveries, sending one again, and resuming a receiver that asked for no more.

use super::CursorPages;
use crate::{i18n::count, load::keyed, prelude::*, runs::cause};
use cuecard::api::{Delivery, DeliveryList, DeliveryStatus, PausedReceiver};

pub fn view() -> AnyView {
    let pages = CursorPages::new();
    let deliveries = load::<DeliveryList>(move || pages.path("/api/deliveries", &[])).polled();
    let rows = move |list: &DeliveryList| {
        let keyed_row = |delivery: Delivery| {
            // An attempt is counted when it begins, and has its outcome later.
            let Delivery { id, attempts, status, paused, error, next_attempt_at, .. } = &delivery;
            let key = json!([id, attempts, status, paused, error, next_attempt_at]).to_string();
            Row::new(key, move || row(delivery.clone(), deliveries))
        };
        list.deliveries.iter().cloned().map(keyed_row).collect()
    };
    let empty = || {
        let text = tr(
            "Each call that a hook makes to a webhook is listed here, with its retries.",
            "钩子每次调用 Webhook 都会列在这里，包括重试。",
        );
        view! { <Empty icon=icons::SEND title=tr("No deliveries yet", "还没有投递记录") text /> }.into_any()
    };
    let paused = move || {
        let row = |receiver: PausedReceiver| Row::new(receiver.url.clone(), move || pause(&receiver, deliveries));
        deliveries.get().unwrap_or_default().paused.iter().cloned().map(row).collect()
    };
    view! {
        {keyed(paused)}
        <div class="card">{deliveries.list(rows, empty)}</div>
        {pages.pager(Signal::derive(move || deliveries.get()?.next_cursor))}
    }
    .into_any()
}

fn pause(receiver: &PausedReceiver, deliveries: Load<DeliveryList>) -> AnyView {
    let (url, since) = (receiver.url.clone(), receiver.paused_at);
    let resume = move || {
        let body = json!({ "url": url });
        spawn(async move {
            if report(api::post("/api/deliveries/resume", &body).await).is_some() {
                notify(tr("Resumed", "已恢复"));
                deliveries.reload();
            }
        });
    };
    let text = move || {
        let since = time::stamp(since);
        trf!(
            "Paused since {since}, when it answered that it is gone (410). Its webhooks wait until you resume it.",
            "这个地址在 {since} 回答说已停用（410），所以暂停了投递。恢复之前，发往它的 Webhook 会一直等待。"
        )
    };
    view! {
        <div class="callout warn paused" role="group" aria-label=tr("Paused receiver", "已暂停的地址")>
            {icon(icons::PAUSE)}
            <div class="grow">{note("mono", &receiver.url)}<p>{text}</p></div>
            <Button class="small" icon=icons::PLAY label=tr("Resume", "恢复投递") on_click=resume />
        </div>
    }
    .into_any()
}

fn row(delivery: Delivery, deliveries: Load<DeliveryList>) -> AnyView {
    let Delivery { id, hook_id, url, body, error, error_zh, status, paused, .. } = delivery;
    let (tone, state) = match status {
        DeliveryStatus::Delivered => ("good", tr("Delivered", "已送达")),
        DeliveryStatus::Failed => ("bad", tr("Failed", "失败")),
        _ if paused => ("warn", tr("Paused", "已暂停")),
        _ => ("warn", tr("Pending", "等待中")),
    };
    let resend = move || {
        let path = format!("/api/deliveries/{}/resend", api::encode(&id));
        spawn(async move {
            if report(api::post(&path, &json!({})).await).is_some() {
                notify(tr("Sending it again", "正在重新发送"));
                deliveries.reload();
            }
        });
    };
    let next = delivery.next_attempt_at.filter(|_| status == DeliveryStatus::Pending && !paused).map(|next| {
        let next = move || format!("{} {}", tr("next try", "下次尝试"), time::stamp(next));
        view! { <span>{next}</span> }
    });
    view! {
        <article class="delivery" aria-label=url.clone()>
            <div class="grow">
                <p class="mono clip">{url.clone()}</p>
                <p class="help row">
                    {time::ago(delivery.created_at)}
                    <span>{count(delivery.attempts.into(), "attempt", "attempts", "次尝试")}</span>
                    {next}
                    <a class="link" href=format!("/hooks/{}", api::encode(&hook_id))>{tr("Its hook", "所属钩子")}</a>
                </p>
                {note("problem bad", cause(&error, &error_zh))}
                {fold(tr("Body", "请求体"), RwSignal::new(false), move || snippet(body.clone()))}
            </div>
            {badge(tone, state)}
            <Button class="small" icon=icons::REFRESH label=tr("Resend", "重新发送") disabled=paused on_click=resend />
        </article>
    }
    .into_any()
}
