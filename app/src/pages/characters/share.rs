//! "Share": downloads a character as a card, with its rules inside.

use super::OpenCharacter;
use crate::{form::Form, prelude::*};
use gloo_net::http::Method;

pub fn button(subject: OpenCharacter) -> AnyView {
    let open = RwSignal::new(false);
    let button = move || {
        view! {
            <Button icon=icons::DOWNLOAD label=tr("Share", "分享") on_click=move || open.set(true) />
            <Dialog title=tr("Share as a card", "分享为角色卡") open>{dialog(subject)}</Dialog>
        }
        .into_any()
    };
    when(move || !subject.profile.read().is_null(), button)
}

fn dialog(subject: OpenCharacter) -> AnyView {
    let (form, path) = (
        Form::new(move || subject.profile.get()),
        StoredValue::new(format!("/api/characters/{}", api::encode(&subject.id.get_value()))),
    );
    let save = move || {
        spawn(
            async move { _ = form.save(Method::PUT, &path.get_value(), "character").await.map(|_| subject.all.reload()) },
        );
    };
    let download = move |format: &str, class: &'static str, label: &'static str| {
        let (href, file) =
            (format!("{}/card?format={format}", path.get_value()), format!("{}.{format}", subject.name()));
        view! { <a class=class href=href download=file>{label}</a> }
    };
    let downloads = move || {
        view! { <footer>{download("json", "button", "JSON")}{download("png", "button primary", tr("Download the PNG", "下载 PNG"))}</footer> }.into_any()
    };
    let help = tr(
        "The card holds the saved profile, world books, variables, tiers, and the hooks for this character with their workflows. SillyTavern opens it as an ordinary card.",
        "角色卡包含已保存的人设、世界书、变量、等级，以及这个角色的钩子和它们用到的工作流。SillyTavern 可以把它当作普通角色卡打开。",
    );
    let left_out = tr(
        "Left out: users and their chats, webhook addresses and secrets, hooks for one user or for every character, and lore that hooks wrote.",
        "不包含：用户及其聊天、Webhook 的网址和密钥、针对某个用户或所有角色的钩子，以及钩子写入的世界书条目。",
    );
    view! {
        {note("", help)}
        {note("muted", left_out)}
        <div class="pair">{form.line("/kept/creator", tr("Creator", "作者"), "")}{form.line("/kept/character_version", tr("Version", "版本"), "")}</div>
        {note("help", tr("A card with the same creator and a higher version updates the character in place.", "作者相同、版本更高的角色卡会原地更新角色。"))}
        {when(move || form.unsaved(), move || form.buttons(tr("Save", "保存"), save.into()))}
        {when(move || !form.unsaved(), downloads)}
    }
    .into_any()
}
