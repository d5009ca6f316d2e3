//! Signing in with the admin token.

use crate::{preferences, prelude::*};

pub fn page() -> AnyView {
    set_title(tr("Sign in", "登录"));
    let (next, expired) = (router::query("next"), router::query("expired"));
    let spent =
        tr("That sign-in link has been used. Enter the admin token.", "这个登录链接已经用过了，请输入管理员令牌。");
    let error = RwSignal::new(if expired.get_untracked().is_empty() { String::new() } else { spent.into() });
    // Read at the last moment, so that what was typed or filled in before hydration counts.
    let token = NodeRef::<leptos::html::Input>::new();
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let password = token.get().map(|input| input.value()).unwrap_or_default();
        spawn(async move {
            match api::post("/api/login", &json!({ "password": password.trim() })).await {
                Ok(_) => _ = window().location().replace(own_page(&next.get_untracked())),
                Err(failure) if failure.status == 401 => {
                    error.set(tr("That is not the admin token.", "管理员令牌不正确。").into())
                }
                Err(failure) => error.set(failure.text()),
            }
        });
    };
    let help = tr(
        "Or open the sign-in link that Cuecard printed when it started.",
        "也可以打开 Cuecard 启动时打印的登录链接。",
    );
    view! {
        <form class="card login" on:submit=submit>
            {logo()}
            <h1>{tr("Sign in", "登录")}</h1>
            <label class="field">
                <span class="label">{tr("Admin token", "管理员令牌")}</span>
                <input class="input" type="password" autocomplete="current-password" required autofocus node_ref=token />
            </label>
            <div role="alert">{dynamic(move || note("problem bad", error.get()))}</div>
            <button class="button primary" disabled=|| !tab().ready.get()>{tr("Sign in", "登录")}</button>
            {note("help", help)}
        </form>
        <div class="row">{preferences::buttons()}</div>
    }
    .into_any()
}

/// Returns `next` if it is a path on this site, and `/` otherwise, to prevent an open redirect.
fn own_page(next: &str) -> &str {
    let local =
        next.starts_with('/') && !next.starts_with("//") && !next.contains(|c: char| c == '\\' || c.is_control());
    if local { next } else { "/" }
}

#[test]
fn sign_in_leads_only_to_this_site() {
    assert_eq!(own_page("/hooks?q=a"), "/hooks?q=a");
    for foreign in ["", "//a.invalid", "/\\a.invalid", "/\t/a.invalid", "https://a.invalid", "javascript:0"] {
        assert_eq!(own_page(foreign), "/");
    }
}
