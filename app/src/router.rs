//! Client-side navigation. Any `<a href>` to a page works, and every way of leaving asks first if edits are unsaved.

use crate::tab::{Notice, confirm, spawn, tab};
use crate::{i18n::tr, wire};
use leptos::{ev, prelude::*};
use percent_encoding::percent_decode_str;
use wasm_bindgen::{JsCast, JsValue};

fn split(url: &str) -> (&str, &str) {
    url.split_once('?').unwrap_or((url, ""))
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// This server's address as the browser sees it, or `""` until the page is hydrated. Reactive.
pub fn origin() -> String {
    tab().ready.get().then(|| window().location().origin().ok()).flatten().unwrap_or_default()
}

/// The current path, still encoded. Reactive.
pub fn path() -> String {
    tab().url.with(|url| split(url).0.into())
}

/// One value of the current query, or `""`.
pub fn query(key: &'static str) -> Memo<String> {
    Memo::new(move |_| {
        let url = tab().url.get();
        let value = split(&url).1.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        decode(&value.unwrap_or_default().replace('+', " "))
    })
}

/// The current URL with these values in its query; an empty value removes its key. Reactive.
pub fn with_query(pairs: &[(&str, &str)]) -> String {
    let url = tab().url.get();
    let (path, query) = split(&url);
    let stays = |pair: &&str| !pair.is_empty() && pairs.iter().all(|(key, _)| pair.split('=').next() != Some(key));
    let kept = query.split('&').filter(stays).collect::<Vec<_>>().join("&");
    wire::url(&if kept.is_empty() { path.into() } else { format!("{path}?{kept}") }, pairs)
}

/// Changes the query in place: the page stays, and history gains no entry.
pub fn set_query(pairs: &[(&str, &str)]) {
    replace(&untrack(|| with_query(pairs)));
}

/// Goes to a page without asking about unsaved edits.
pub fn go(url: &str) {
    _ = window().history().and_then(|history| history.push_state_with_url(&JsValue::NULL, "", Some(url)));
    if split(url).0 != untrack(path) {
        window().scroll_to_with_x_and_y(0.0, 0.0);
    }
    show(url);
}

fn show(url: &str) {
    if split(url).0 != untrack(path) {
        tab().opened.set(split(url).0.into());
    }
    tab().url.set(url.into());
}

/// Like [`go`], in place of the current entry of history.
pub fn replace(url: &str) {
    show(url);
    rename(url);
}

/// Gives the page on screen another URL, without drawing it anew.
pub fn rename(url: &str) {
    _ = window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(url)));
    tab().url.set(url.into());
}

/// While `unsaved` is true, leaving the page asks first.
pub fn guard(unsaved: Signal<bool>) {
    tab().editors.update_value(|editors| {
        editors.retain(|editor| editor.try_get_untracked().is_some());
        editors.push(unsaved);
    });
}

fn has_unsaved() -> bool {
    tab().editors.get_value().iter().any(|editor| editor.try_get_untracked() == Some(true))
}

/// Whether there is nothing to lose, or the user agrees to lose it.
pub async fn may_leave() -> bool {
    let text = tr("Your edits on this page will be lost.", "本页的修改将会丢失。");
    !has_unsaved() || confirm(tr("Leave without saving?", "不保存就离开？"), text, tr("Leave", "离开")).await
}

/// Goes to the sign-in page after a 401. If edits are unsaved, it offers to sign in from a new tab instead.
pub fn sign_in_again() {
    if has_unsaved() {
        let text = tr("You were signed out. Sign in, then save again.", "登录已失效。请重新登录后再保存。");
        let open = std::sync::Arc::new(|| _ = window().open_with_url_and_target("/login", "_blank"));
        Notice { tone: "bad", title: text.into(), action: Some((tr("Sign in", "登录"), open)), ..Notice::default() }
            .show();
    } else if untrack(path) != "/login" {
        _ = window().location().set_href(&wire::url("/login", &[("next", &tab().url.get_untracked())]));
    }
}

/// Goes to a page, asking first if that would lose edits.
pub fn leave_for(url: String) {
    spawn(async move {
        if split(&url).0 == untrack(path) || may_leave().await {
            go(&url);
        }
    });
}

/// The page that a plain click on a link asks for.
fn destination(click: &ev::MouseEvent) -> Option<String> {
    let link =
        click.target()?.dyn_into::<web_sys::Element>().ok()?.closest("a[href]:not([target], [download])").ok()??;
    let href = link.get_attribute("href")?;
    let first = href.strip_prefix('/').filter(|rest| !rest.starts_with('/'))?.split(['/', '?']).next()?;
    let plain =
        !(click.default_prevented() || click.ctrl_key() || click.meta_key() || click.shift_key() || click.alt_key());
    (plain && crate::PAGES.contains(&first)).then_some(href)
}

/// Takes over links and the back button for the life of the tab.
pub fn listen() {
    window_event_listener(ev::click, |click| {
        if let Some(url) = destination(&click) {
            click.prevent_default();
            leave_for(url);
        }
    });
    window_event_listener(ev::popstate, |_| {
        let location = window().location();
        let url = location.pathname().unwrap_or_default() + &location.search().unwrap_or_default();
        if has_unsaved() && split(&url).0 != untrack(path) {
            // The browser has already moved, so step forward again until the user has answered.
            go(&tab().url.get_untracked());
            leave_for(url);
        } else {
            show(&url);
        }
    });
    window_event_listener(ev::beforeunload, |event| {
        if has_unsaved() {
            event.prevent_default();
        }
    });
}
