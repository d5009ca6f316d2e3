//! Undoes what a saved hook has done to everyone's values, after showing how much that is.

use crate::{
    form::alert,
    i18n::count,
    prelude::*,
    rule::{Editor, text},
    runs,
};
use cuecard::{api::Reverted, model::Time};

/// Shown once the hook has been saved.
pub fn button(editor: Editor) -> AnyView {
    let open = RwSignal::new(false);
    let button = move || {
        view! {
            <Button class="ghost" icon=icons::REFRESH label=tr("Revert", "撤销影响") on_click=move || open.set(true) />
            <Dialog title=tr("Revert what this hook did", "撤销这个钩子造成的变化") open>{dialog(editor, open)}</Dialog>
        }
        .into_any()
    };
    when(move || editor.path().is_some(), button)
}

/// `period` is `all`, `saved` or a number of hours.
fn request(hook: &Value, period: &str) -> Value {
    let hours_ago = |hours: i64| Time::from_timestamp_millis(tab().now.get_untracked() - hours * 3_600_000);
    let since =
        if period == "saved" { hook["updated_at"].clone() } else { json!(period.parse().ok().and_then(hours_ago)) };
    json!({ "hook_id": text(&hook["id"]), "since": since })
}

fn dialog(editor: Editor, open: RwSignal<bool>) -> AnyView {
    let (period, is_busy) = (RwSignal::new("all".to_owned()), RwSignal::new(false));
    // The request that was previewed, which is the one to send, and its answer.
    let preview = RwSignal::new(None::<Result<(Value, Reverted), String>>);
    Effect::new(move || {
        let chosen = period.get();
        let request = request(&editor.stored.read_untracked(), &chosen);
        preview.set(None);
        spawn(async move {
            let mut dry_run = request.clone();
            dry_run["dry_run"] = true.into();
            let answer = api::post("/api/ledger/revert", &dry_run).await;
            if period.try_get_untracked() == Some(chosen) {
                preview.set(Some(answer.map(|answer| (request, api::read(&answer))).map_err(|failure| failure.text())));
            }
        });
    });
    let revert = move || {
        let Some(Ok((request, _))) = preview.get_untracked() else { return };
        is_busy.set(true);
        spawn(async move {
            match api::post("/api/ledger/revert", &request).await {
                Ok(answer) => {
                    let done = extent(&api::read(&answer));
                    notify(trf!("Reverted {done}", "已撤销 {done}"));
                    open.set(false);
                    refresh();
                }
                Err(failure) => _ = preview.try_set(Some(Err(failure.text()))),
            }
            is_busy.try_set(false);
        });
    };
    let shown = move || match &*preview.read() {
        None => note("muted", tr("Counting…", "正在统计…")),
        Some(Err(cause)) => alert(cause.clone()),
        Some(Ok((_, found))) if found.changes == 0 => {
            note("muted", tr("There is nothing to revert.", "没有可以撤销的变化。"))
        }
        Some(Ok((_, found))) => {
            let extent = extent(found);
            [note("", trf!("This undoes {extent}.", "将撤销 {extent}。")), runs::totals(&found.totals)].into_any()
        }
    };
    let is_idle =
        Signal::derive(move || is_busy.get() || !matches!(&*preview.read(), Some(Ok((_, found))) if found.changes > 0));
    let options = options(&[
        ("all", tr("All that the ledger holds", "变化记录里的全部")),
        ("saved", tr("Since its latest save", "最近一次保存之后")),
        ("1", tr("The last hour", "最近一小时")),
        ("24", tr("The last day", "最近一天")),
        ("168", tr("The last week", "最近一周")),
    ]);
    let help = tr(
        "Its changes to values are undone for everyone, and other changes stay. What it said, sent or remembered stays too, and so does the hook.",
        "它对数值的改动会对所有人撤销，其他改动不受影响。已经说出、发出或记住的内容保留，钩子本身也不会关闭。",
    );
    view! {
        {note("muted", help)}
        <Select label=tr("Which changes", "范围") value=period options />
        <div class="stack" role="status">{dynamic(shown)}</div>
        <footer>
            <Button label=tr("Cancel", "取消") on_click=move || open.set(false) />
            <Button class="primary danger" label=tr("Revert", "撤销") disabled=is_idle on_click=revert />
        </footer>
    }
    .into_any()
}

fn extent(reverted: &Reverted) -> String {
    let (changes, users) =
        (count(reverted.changes, "change", "changes", "项变化"), count(reverted.users, "user", "users", "位用户"));
    trf!("{changes} for {users}", "{users}的 {changes}")
}
