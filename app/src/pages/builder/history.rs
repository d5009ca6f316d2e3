//! A hook's earlier saves, to look at and to restore.

use crate::{
    prelude::*,
    rule::{Editor, editable, sentence, text},
};
use cuecard::catalog;
use std::collections::HashSet;

/// Shown once the hook has been saved.
pub fn button(editor: Editor) -> AnyView {
    let open = RwSignal::new(false);
    let button = move || {
        view! {
            <Button class="ghost" icon=icons::HISTORY label=tr("History", "历史") on_click=move || open.set(true) />
            <Dialog title=tr("History", "历史版本") open class="drawer">{revisions(editor, open)}</Dialog>
        }
        .into_any()
    };
    when(move || editor.path().is_some(), button)
}

fn revisions(editor: Editor, open: RwSignal<bool>) -> AnyView {
    load::<Value>(move || format!("{}/revisions", editor.path().unwrap_or_default())).view(move |list| {
        let saves = &list["revisions"];
        let count = saves.as_array().map_or(0, Vec::len);
        (0..count).map(|at| revision(editor, open, &saves[at], &saves[at + 1], at == 0)).collect_view().into_any()
    })
}

/// The names of the fields in which two saves differ.
fn differences(new: &Value, old: &Value) -> String {
    let (new, old) = (editable(new), editable(old));
    let added = old.as_object().into_iter().flatten().filter(|(key, _)| new.get(key).is_none());
    let keys = new.as_object().into_iter().flatten().chain(added).map(|(key, _)| key.as_str());
    let label = |key: &str| match key {
        "event" => tr("Event", "事件").to_owned(),
        "conditions" | "condition_logic" => tr("Conditions", "条件").into(),
        "actions" => tr("Actions", "动作").into(),
        "permissions" => tr("Channels", "频道").into(),
        "enabled" => tr("Switch", "开关").into(),
        _ => catalog::hook_field(key).map_or(key, |param| param.label.get(lang())).into(),
    };
    let mut labels: Vec<String> = keys.filter(|key| new[key] != old[key]).map(label).collect();
    let mut seen = HashSet::new();
    labels.retain(|label| seen.insert(label.clone()));
    labels.join(tr(", ", "、"))
}

fn revision(editor: Editor, open: RwSignal<bool>, save: &Value, before: &Value, current: bool) -> AnyView {
    let (number, json) = (text(&save["revision"]), format!("{:#}", editable(save)));
    let title = trf!("Revision {number}", "第 {number} 版");
    let changed = Some(differences(save, before)).filter(|changed| !before.is_null() && !changed.is_empty());
    let restore = move || {
        let path = format!("{}/revisions/{number}/restore", editor.path().unwrap_or_default());
        let done = trf!("Restored revision {number}", "已恢复到第 {number} 版");
        spawn(async move {
            let (question, cost) = (
                tr("Drop your unsaved edits?", "放弃未保存的修改？"),
                tr("This revision takes their place.", "它们会被这个版本取代。"),
            );
            if editor.unsaved.get() && !confirm(question, cost, tr("Restore", "恢复")).await {
                return;
            }
            if let Some(mut answer) = report(api::post(&path, &json!({})).await) {
                open.set(false);
                editor.reset(answer["hook"].take());
                notify(done);
            }
        });
    };
    view! {
        <article class="trace" aria-label=title.clone()>
            <header>
                <strong>{title.clone()}</strong>
                <span class="help grow">{time::ago(api::read(&save["updated_at"]))}</span>
                {match current {
                    true => badge("accent", tr("Current", "当前")),
                    false => view! { <Button class="small" label=tr("Restore", "恢复") on_click=restore /> }.into_any(),
                }}
            </header>
            {changed.map(|changed| note("help", trf!("Changed: {changed}", "改动：{changed}")))}
            <p class="sentence">{format!("{}{}", text(&save["name"]), tr(": ", "："))}{sentence::show(&sentence::hook(save, editor.names))}</p>
            {fold("JSON", RwSignal::new(false), move || snippet(json.clone()))}
        </article>
    }
    .into_any()
}
