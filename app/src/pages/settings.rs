//! The Settings page: the time zone, retention, what was deleted, and what this server is.

use crate::{
    form::{Form, once_loaded, words},
    prelude::*,
    rule, things,
};
use gloo_net::http::Method;

const PATH: &str = "/api/settings";

pub fn page() -> AnyView {
    let stored = load::<Value>(|| PATH.into());
    let general = Form::of(stored, "settings");
    view! {
        <Header title=tr("Settings", "设置") />
        <div class="settings">
            {section(
                tr("Time and history", "时间与记录"),
                tr("Old events, runs and chats are removed. State and memories stay.", "过期的事件、运行记录和聊天记录会被清理，状态和记忆不受影响。"),
                once_loaded(stored, move || general_fields(stored, general)),
            )}
            {section(
                tr("Recently deleted", "最近删除"),
                tr("Hooks, workflows, characters, books, scenes and models stay here for a week.", "删除的钩子、工作流、角色、世界书、场景和模型会在这里保留一周。"),
                things::deleted_list(),
            )}
            {section(tr("About", "关于"), "", stored.view(about))}
        </div>
    }
    .into_any()
}

fn general_fields(stored: Load<Value>, form: Form) -> AnyView {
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
            if form.save(Method::PUT, PATH, "settings").await.is_some() {
                notify(tr("Saved", "已保存"));
            }
            stored.reload();
        });
    };
    view! {
        <div class="field">
            <Picker label=form.label("/timezone", tr("Time zone", "时区")) value=form.text("/timezone") items=rule::zones() custom=true />
            {dynamic(clock)}
        </div>
        <div class="pair">
            {form.amount("/retention_days", tr("Days of history to keep", "记录保留天数"), "")}
            {form.amount("/retention_rows", tr("Most events and runs to keep", "最多保留的事件和运行条数"), "")}
        </div>
        {form.amount(
            "/transcript_days",
            tr("Days of chats to keep", "聊天保留天数"),
            tr("Older lines leave the Conversations page and the history that Cuecard keeps for bots.", "更早的内容会从对话页以及 Cuecard 替机器人保存的历史中删除。"),
        )}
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
