//! One model in the list: what it is, its test, and deleting it.

use super::{Models, Trial, editor, model_path};
use crate::{
    chat::DEFAULT_MODEL,
    form::{Form, alert, items, words},
    i18n::thousands,
    prelude::*,
};
use cuecard::api::Model;

pub fn view(models: Models, id: String) -> AnyView {
    let name = id.clone();
    let id = StoredValue::new(id);
    let stored = Memo::new(move |_| models.find(&id.get_value()));
    let (form, editing) = (Form::new(move || stored.get()), RwSignal::new(false));
    let trial =
        Memo::new(move |_| models.trial.get().filter(|(tested, _)| *tested == id.get_value()).map(|(_, trial)| trial));
    let outcome = move || match trial.get() {
        None => ().into_any(),
        Some(Trial::Waiting) => note("callout", tr("Asking the model…", "正在询问模型…")),
        Some(Trial::Worked(text)) => note("callout good", text),
        Some(Trial::Failed(text)) => alert(text),
    };
    let warnings = move || {
        let (about, warnings) = models.warnings.get();
        (about == id.get_value()).then(|| problem_list("warn", &warnings)).into_any()
    };
    let testing = Signal::derive(move || trial.get() == Some(Trial::Waiting));
    view! {
        <article class="model" aria-label=name.clone()>
            <div class="model-head">
                {dynamic(move || summary(models, &api::read(&stored.get())))}
                <div class="row">
                    <Button class="small" icon=icons::PLAY label=tr("Test", "测试") disabled=testing on_click=move || models.test(id.get_value()) />
                    <Button class="ghost square small" icon=icons::EDIT label=trf!("Edit {name}", "编辑 {name}") on_click=move || editing.set(!editing.get() || form.unsaved()) />
                    <Button class="ghost square small danger" icon=icons::TRASH label=trf!("Delete {name}", "删除 {name}")
                        on_click=move || spawn(delete(models, id.get_value())) />
                </div>
            </div>
            {dynamic(warnings)}
            <div role="status">{dynamic(outcome)}</div>
            {when(move || editing.get(), move || editor::stored_model(models, form, id.get_value(), editing))}
        </article>
    }
    .into_any()
}

fn summary(models: Models, model: &Model) -> AnyView {
    let Model { id, fallback_id, price_in, price_out, .. } = model;
    let duties = [
        (id == DEFAULT_MODEL, tr("Default", "默认")),
        (*id == models.setting("helper_model_id"), tr("Helper", "辅助")),
        (*id == models.setting("embedding_model_id"), tr("Embeddings", "向量")),
    ];
    let duties = duties.into_iter().filter(|(holds, _)| *holds).map(|(_, duty)| badge("accent", duty));
    let limit = thousands(model.daily_token_limit);
    let facts = [
        (price_in + price_out > 0.0).then(|| {
            trf!(
                "{price_in} in, {price_out} out for a million tokens",
                "每百万 token 输入 {price_in}、输出 {price_out}"
            )
        }),
        (!fallback_id.is_empty()).then(|| trf!("falls back to {fallback_id}", "备用模型 {fallback_id}")),
        (model.daily_token_limit > 0).then(|| trf!("at most {limit} tokens a day", "每日最多 {limit} token")),
    ];
    let facts: Vec<String> = facts.into_iter().flatten().collect();
    view! {
        <div class="grow">
            <div class="row"><strong>{id.clone()}</strong>{note("muted", &model.model)}{duties.collect_view()}</div>
            {note("help mono clip", &model.url)}
            {note("help", capital(&facts.join(" · ")))}
        </div>
    }
    .into_any()
}

/// Asks first, and names what uses the model.
async fn delete(models: Models, id: String) {
    let Some(characters) = report(api::get("/api/characters").await) else { return };
    let users = untrack(|| dependants(models, &id, items(&characters["characters"]))).join(tr(", ", "、"));
    let mut text = tr("Its key is deleted with it.", "它的密钥会一起删除。").to_owned();
    if !users.is_empty() {
        text = trf!("It is used by: {users}. {text}", "正在使用它的有：{users}。{text}");
    }
    if confirm(&trf!("Delete “{id}”?", "删除“{id}”？"), &text, tr("Delete", "删除")).await
        && report(api::delete(&model_path(&id)).await).is_some()
    {
        notify(tr("Deleted", "已删除"));
        models.trial.set(None);
        models.list.reload();
        models.settings.reload();
    }
}

fn dependants(models: Models, id: &str, characters: &[Value]) -> Vec<String> {
    let speaks_with = |character: &&Value| character["model_id"] == id;
    let mut users: Vec<String> =
        characters.iter().filter(speaks_with).map(|character| words(&character["name"])).collect();
    for other in models.ids.get().into_iter().filter(|other| models.find(other)["fallback_id"] == id) {
        users.push(trf!("the model {other} (as its fallback)", "模型 {other}（作为备用）"));
    }
    let duties = [
        (id == DEFAULT_MODEL, tr("every character with no model of its own", "所有没有单独指定模型的角色")),
        (id == models.setting("helper_model_id"), tr("Cuecard (as its helper model)", "Cuecard（作为辅助模型）")),
        (id == models.setting("embedding_model_id"), tr("Cuecard (for embeddings)", "Cuecard（作为向量模型）")),
    ];
    users.extend(duties.into_iter().filter(|(holds, _)| *holds).map(|(_, duty)| duty.into()));
    users
}
