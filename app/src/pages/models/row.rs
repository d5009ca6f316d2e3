//! One model in the list: what it is, its test, and deleting it.

use super::{Models, TestStatus, editor};
use crate::{
    chat::DEFAULT_MODEL,
    form::{Form, alert},
    i18n::thousands,
    prelude::*,
    things,
};
use cuecard::api::{Model, ThingKind};

pub fn view(models: Models, id: String) -> AnyView {
    let name = id.clone();
    let id = StoredValue::new(id);
    let stored = Memo::new(move |_| models.find(&id.get_value()));
    let (form, editing) = (Form::new(move || stored.get()), RwSignal::new(false));
    let last_test = Memo::new(move |_| {
        models.last_test.get().filter(|(tested, _)| *tested == id.get_value()).map(|(_, last_test)| last_test)
    });
    let outcome = move || match last_test.get() {
        None => ().into_any(),
        // Hide the result while there are edits, since it is about the saved model.
        Some(_) if form.unsaved() => ().into_any(),
        Some(TestStatus::Waiting) => note("callout", tr("Asking the model…", "正在询问模型…")),
        Some(TestStatus::Worked(text)) => note("callout good", text),
        Some(TestStatus::Failed(text)) => alert(text),
    };
    let warnings = move || {
        let (about, warnings) = models.warnings.get();
        (about == id.get_value()).then(|| problem_list("warn", &warnings)).into_any()
    };
    let testing = Signal::derive(move || last_test.get() == Some(TestStatus::Waiting));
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
            {things::used_by(ThingKind::Model, name.clone().into())}
            {dynamic(warnings)}
            <div role="status">{dynamic(outcome)}</div>
            {when(move || editing.get(), move || editor::stored_model(models, form, id.get_value(), editing))}
        </article>
    }
    .into_any()
}

fn summary(models: Models, model: &Model) -> AnyView {
    let Model { id, fallback_id, price_in, price_out, .. } = model;
    let uses = [
        (id == DEFAULT_MODEL, tr("Default", "默认")),
        (*id == models.setting("helper_model_id"), tr("Helper", "辅助")),
        (*id == models.setting("embedding_model_id"), tr("Embeddings", "向量")),
    ];
    let uses = uses.into_iter().filter(|(holds, _)| *holds).map(|(_, name)| badge("accent", name));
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
            <div class="row"><strong>{id.clone()}</strong>{note("muted", &model.model)}{uses.collect_view()}</div>
            {note("help mono clip", &model.url)}
            {note("help", capital(&facts.join(" · ")))}
        </div>
    }
    .into_any()
}

async fn delete(models: Models, id: String) {
    if things::delete(ThingKind::Model, &id, &id, tr("Its key is deleted with it.", "它的密钥会一起删除。")).await
    {
        models.last_test.set(None);
        reload_all();
    }
}
