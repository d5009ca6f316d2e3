//! The form of a model, for a new one and for one that is stored.

use super::{Models, model_path};
use crate::{
    chat::{DEFAULT_MODEL, part},
    form::{Form, words},
    prelude::*,
};
use gloo_net::http::Method;

/// Shown on request, and for as long as there is no model.
pub fn new_model(models: Models, adding: RwSignal<bool>) -> AnyView {
    let form = Form::new(move || {
        let has_default = models.ids.read().iter().any(|id| id == DEFAULT_MODEL);
        json!({ "id": if has_default { "" } else { DEFAULT_MODEL }, "timeout_s": 120 })
    });
    let create = move || {
        form.busy.set(true);
        let body = form.whole();
        spawn(async move {
            if let Some(answer) = form.settle(api::create("/api/models", &body).await) {
                models.saved(&answer).await;
                form.discard();
                adding.set(false);
            }
        });
    };
    let help = tr(
        "What you call it here. The one named “default” speaks for every character that has no model of its own.",
        "你在这里对它的称呼。名为“default”的模型，供所有没有单独指定模型的角色使用。",
    );
    let card = move || {
        view! {
            <Card title=tr("A new model", "新模型") class="new-model">
                {form.line("/id", tr("Name", "名称"), help)}
                {fields(models, form, String::new(), ().into_any())}
                {buttons(form, adding, create.into())}
            </Card>
        }
        .into_any()
    };
    when(move || adding.get() || models.ids.with(Vec::is_empty), card)
}

/// `open` is cleared once the edits are saved or given up.
pub fn stored_model(models: Models, form: Form, id: String, open: RwSignal<bool>) -> AnyView {
    let path = StoredValue::new(model_path(&id));
    let save = move || {
        spawn(async move {
            if let Some(answer) = form.save(Method::PUT, &path.get_value(), "model").await {
                open.set(untrack(|| form.unsaved()));
                models.saved(&answer).await;
            }
        });
    };
    let forget_key = move || {
        let path = path.get_value();
        spawn(async move {
            let text =
                tr("It cannot be shown or brought back, only typed again.", "移除后无法查看或恢复，只能重新填写。");
            if !confirm(tr("Remove the key?", "移除密钥？"), text, tr("Remove", "移除")).await {
                return;
            }
            report(api::put(&path, &json!({ "key": null })).await);
            models.last_test.set(None);
            models.list.reload();
        });
    };
    let key_notice = move || {
        let text = tr(
            "A key is saved. Type another to replace it. It is dropped if the address moves to another host.",
            "已保存密钥，输入新的即可替换。接口地址换到别的主机时，密钥会被清除。",
        );
        view! {
            <div class="row">
                {note("help grow", text)}
                <Button class="ghost small danger" label=tr("Remove the key", "移除密钥") on_click=forget_key />
            </div>
        }
        .into_any()
    };
    let key_notice = when(move || form.get("/has_key") == true, key_notice);
    view! { <div class="stack model-editor">{fields(models, form, id, key_notice)}{buttons(form, open, save.into())}</div> }.into_any()
}

fn fields(models: Models, form: Form, id: String, key_notice: AnyView) -> AnyView {
    let fallback = move || {
        let choices = models.choices(tr("None", "不使用"), &id);
        let help = tr("Tried when this one is down, slow or over its limit.", "这个模型故障、超时或超出限额时改用它。");
        untrack(|| form.select("/fallback_id", tr("Fallback", "备用模型"), help, choices))
    };
    view! {
        <div class="pair">
            <TextInput label=form.label("/url", tr("Base URL", "接口地址")) kind="url" placeholder="http://localhost:11434/v1" value=form.text("/url") />
            {form.line("/model", tr("The provider's name for the model", "服务商那边的模型名"), "")}
        </div>
        <TextInput label=form.label("/key", tr("API key", "API 密钥")) kind="password" value=form.text("/key") />
        {key_notice}
        <div class="trio">
            {dynamic(fallback)}
            {form.amount("/timeout_s", tr("Seconds of silence allowed", "无响应多少秒后放弃"), "")}
            {form.amount("/daily_token_limit", tr("Most tokens in a day", "每日 token 上限"), tr("0 sets no limit.", "填 0 则不限。"))}
        </div>
        {prices(form)}
    }
    .into_any()
}

fn prices(form: Form) -> AnyView {
    let cached = tr("Empty counts as input.", "留空则按输入计价。");
    let prices = view! {
        <div class="trio">
            {form.amount("/price_in", tr("Input", "输入"), "")}
            {form.amount("/price_out", tr("Output", "输出"), "")}
            {form.amount("/price_cached", tr("Cached input", "缓存命中的输入"), cached)}
        </div>
    };
    part(tr("Prices for a million tokens, in your currency", "每百万 token 的价格（币种自定）"), prices.into_any())
}

fn buttons(form: Form, open: RwSignal<bool>, save: Handler) -> AnyView {
    let is_blank = move |path: &str| words(&form.get(path)).trim().is_empty();
    let is_disabled = Signal::derive(move || form.busy.get() || !form.unsaved() || is_blank("/id") || is_blank("/url"));
    let cancel = move || {
        form.discard();
        open.set(false);
    };
    view! {
        {form.problems()}
        <div class="row">
            <Button class="primary" label=tr("Save and test", "保存并测试") disabled=is_disabled on_click=save />
            <Button class="ghost" label=tr("Cancel", "取消") disabled=form.busy on_click=cancel />
        </div>
    }
    .into_any()
}
