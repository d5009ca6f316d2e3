//! The Settings page: the model, the keys that bots use and how to connect one, the time zone and retention.

mod keys;
mod snippets;

use crate::{
    form::{Form, alert, once_loaded, words},
    prelude::*,
};
use cuecard::api::ModelTest;
use gloo_net::http::Method;
use wasm_bindgen::JsCast;

const PATH: &str = "/api/settings";

pub fn page() -> AnyView {
    let stored = load::<Value>(|| PATH.into());
    let token = RwSignal::new(String::new());
    let (model, general) = (Form::of(stored, "settings"), Form::of(stored, "settings"));
    view! {
        <Header title=tr("Settings", "设置") />
        <div class="settings">
            {section(
                tr("Model", "模型"),
                tr(
                    "Any OpenAI-compatible server. Chat, the playground and the gateway use it; hooks work without one.",
                    "任何兼容 OpenAI 的服务都可以。聊天、演练场和网关会用到它；没有模型，钩子也照常运行。",
                ),
                once_loaded(stored, move || model_fields(stored, model)),
            )}
            {section(
                tr("Keys", "密钥"),
                tr("Give each bot its own key, so that you can revoke one alone.", "给每个机器人单独的密钥，方便单独吊销。"),
                keys::list(token),
            )}
            {section(
                tr("Connect a bot", "接入机器人"),
                tr("Point a client at Cuecard in place of the model, and your hooks run on every message.", "把客户端的模型地址改成 Cuecard，每条消息就都会经过你的钩子。"),
                snippets::chooser(token),
            )}
            {section(
                tr("Time and history", "时间与记录"),
                tr("Old events and runs are removed. State and memories stay.", "过期的事件和运行记录会被清理，状态和记忆不受影响。"),
                once_loaded(stored, move || general_fields(stored, general)),
            )}
            {section(tr("About", "关于"), "", stored.view(about))}
        </div>
    }
    .into_any()
}

fn section(title: &'static str, text: &'static str, body: AnyView) -> AnyView {
    view! { <section aria-label=title><div><h2>{title}</h2>{note("muted", text)}</div><div class="card stack">{body}</div></section> }
        .into_any()
}

async fn save(stored: Load<Value>, form: Form) -> bool {
    let saved = form.save(Method::PUT, PATH, "settings").await.is_some();
    stored.reload();
    saved
}

#[derive(Clone)]
enum Trial {
    Untried,
    Waiting,
    Worked(String),
    Failed(String),
}

async fn try_model() -> Trial {
    match api::post("/api/settings/test-model", &json!({})).await.map(|answer| api::read::<ModelTest>(&answer)) {
        Ok(ModelTest { error: Some(problem), .. }) => Trial::Failed(problem.text(lang()).into()),
        Ok(ModelTest { latency_ms, reply, .. }) => {
            let reply = cuecard::text::clip(reply.trim(), 80);
            Trial::Worked(trf!(
                "It answered in {latency_ms} ms: “{reply}”",
                "模型在 {latency_ms} 毫秒内回答：“{reply}”"
            ))
        }
        Err(failure) => Trial::Failed(failure.text()),
    }
}

fn model_fields(stored: Load<Value>, form: Form) -> AnyView {
    let trial = RwSignal::new(Trial::Untried);
    let unset = move || words(&form.get("/llm_url")).trim().is_empty();
    let save_and_test = move || {
        trial.set(Trial::Waiting);
        spawn(async move {
            let saved = !untrack(|| form.unsaved()) || save(stored, form).await;
            trial.set(if saved && !untrack(unset) { try_model().await } else { Trial::Untried });
        });
    };
    let forget_key = move || {
        spawn(async move {
            report(api::put(PATH, &json!({ "llm_key": null })).await);
            stored.reload();
        });
    };
    let has_key = move || stored.get().is_some_and(|answer| answer["has_llm_key"] == true);
    let key_notice = move || {
        view! {
            <div class="row">
                {note("help", tr("A key is saved. Type another to replace it.", "已保存密钥，输入新的即可替换。"))}
                <Button class="ghost small danger" label=tr("Remove the key", "移除密钥") on_click=forget_key />
            </div>
        }
        .into_any()
    };
    let outcome = move || match trial.get() {
        Trial::Untried => ().into_any(),
        Trial::Waiting => note("callout", tr("Asking the model…", "正在询问模型…")),
        Trial::Worked(text) => note("callout good", text),
        Trial::Failed(text) => alert(text),
    };
    let held = Signal::derive(move || matches!(trial.get(), Trial::Waiting) || (unset() && !form.unsaved()));
    let button = move || {
        let label = if form.unsaved() {
            tr("Save and test", "保存并测试")
        } else {
            tr("Test the connection", "测试连接")
        };
        view! { <button type="button" class="button primary" disabled=held on:click=move |_| save_and_test()>{label}</button> }
    };
    view! {
        <TextInput label=tr("Base URL", "接口地址") kind="url" placeholder="http://localhost:11434/v1" value=form.text("/llm_url") />
        <div class="pair">
            {form.line("/llm_model", tr("Model name", "模型名称"), "")}
            {form.amount("/llm_timeout_s", tr("Give up after this many seconds of silence", "无响应多少秒后放弃"), "")}
        </div>
        <TextInput label=tr("API key", "API 密钥") kind="password" value=form.text("/llm_key") />
        {when(has_key, key_notice)}
        {form.problems()}
        <div class="row">{button}</div>
        <div role="status">{dynamic(outcome)}</div>
    }
    .into_any()
}

/// The time zones that the browser knows.
fn zones() -> Option<Vec<Item>> {
    let intl = js_sys::Reflect::get(&js_sys::global(), &"Intl".into()).ok()?;
    let list: js_sys::Function = js_sys::Reflect::get(&intl, &"supportedValuesOf".into()).ok()?.dyn_into().ok()?;
    let names = js_sys::Array::from(&list.call1(&intl, &"timeZone".into()).ok()?);
    let names = ["UTC".to_owned()].into_iter().chain(names.iter().filter_map(|name| name.as_string()));
    // People in China look for their zone under the capital's name.
    let also = |name: &str| if name == "Asia/Shanghai" { "Beijing China 北京 上海 中国" } else { "" };
    Some(names.map(|name| Item { keywords: also(&name).into(), ..Item::new(&name, &name.replace('_', " ")) }).collect())
}

fn general_fields(stored: Load<Value>, form: Form) -> AnyView {
    let zones = Memo::new(move |_| tab().ready.get().then(zones).flatten().unwrap_or_default());
    let clock = move || {
        let offset = stored.get().and_then(|answer| answer["utc_offset_minutes"].as_i64()).unwrap_or_default();
        let minutes = (tab().now.get() / 60_000 + offset).rem_euclid(24 * 60);
        let now = format!("{:02}:{:02}", minutes / 60, minutes % 60);
        note(
            "help",
            trf!(
                "Times of day, weekdays and daily limits follow it. For your hooks it is now {now}.",
                "时间段、星期和每日上限都按这个时区计算。对钩子来说，现在是 {now}。"
            ),
        )
    };
    let save = move || {
        spawn(async move {
            if save(stored, form).await {
                notify(tr("Saved", "已保存"));
            }
        });
    };
    view! {
        <div class="field">
            <Picker label=tr("Time zone", "时区") value=form.text("/timezone") items=zones custom=true />
            {dynamic(clock)}
        </div>
        <div class="pair">
            {form.amount("/retention_days", tr("Days of history to keep", "记录保留天数"), "")}
            {form.amount("/retention_rows", tr("Most events and runs to keep", "最多保留的事件和运行条数"), "")}
        </div>
        {form.buttons(tr("Save", "保存"), save.into())}
    }
    .into_any()
}

fn about(answer: &Value) -> AnyView {
    let database = if answer["database"] == "postgres" { "PostgreSQL" } else { "SQLite" };
    view! {
        <div class="row">
            {note("grow", format!("Cuecard {} · {database}", words(&answer["version"])))}
            <a class="button" href="/api/docs/" target="_blank">{icon(icons::BOOK)}{tr("API reference", "API 文档")}</a>
            <a class="button" href="/api/export" download="cuecard.json">{icon(icons::DOWNLOAD)}{tr("Export everything", "导出全部数据")}</a>
        </div>
    }
    .into_any()
}
