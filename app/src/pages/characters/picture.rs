//! Uploads or removes a character's picture.

use super::OpenCharacter;
use crate::{
    chat::{avatar, picture_digest},
    prelude::*,
};
use gloo_net::http::Method;
use leptos::ev;

/// A picture is saved at once, apart from the form.
pub fn editor(subject: OpenCharacter) -> AnyView {
    let change = move |method: Method, body: wasm_bindgen::JsValue| {
        spawn(async move {
            let path = format!("/api/characters/{}/avatar", api::encode(&subject.id.get_value()));
            if report(api::outcome(&api::exchange(method, &path, body).await)).is_some() {
                refresh();
            }
        });
    };
    let choose = move |event: ev::Event| {
        let input = event_target::<web_sys::HtmlInputElement>(&event);
        if let Some(file) = input.files().and_then(|files| files.get(0)) {
            change(Method::PUT, file.into());
        }
        input.set_value("");
    };
    let remove = move || {
        let remove = move || {
            spawn(async move {
                let (question, text) =
                    (tr("Remove the picture?", "移除头像？"), tr("This cannot be undone.", "移除后无法恢复。"));
                if confirm(question, text, tr("Remove", "移除")).await {
                    change(Method::DELETE, wasm_bindgen::JsValue::UNDEFINED);
                }
            });
        };
        view! { <Button class="ghost small" label=tr("Remove the picture", "移除头像") on_click=remove /> }.into_any()
    };
    view! {
        <div class="row portrait">
            {dynamic(move || avatar(&subject.id.get_value(), &subject.name()))}
            <label class="button small">
                <input type="file" class="unseen" accept="image/png,image/jpeg,image/webp,image/gif" on:change=choose />
                {tr("Choose a picture", "选择头像")}
            </label>
            {when(move || picture_digest(&subject.id.get_value()).is_some(), remove)}
        </div>
    }
    .into_any()
}
