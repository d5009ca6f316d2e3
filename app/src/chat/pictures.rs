//! The pictures of characters, which every avatar looks up in one short list.

use crate::prelude::*;

/// Loads the list once for all pages, and again on each new page and each refresh.
pub fn load_pictures() {
    let list = load::<Value>(|| "/api/avatars".into()).live();
    Effect::watch(move || tab().opened.get(), move |_, _, _| list.reload(), false);
    let digest = move |id: String| Some(list.get()?["avatars"][id].as_str()?.to_owned());
    tab().picture_digest.set_value(Some(Callback::new(digest)));
}

/// The digest of the character's picture, if it has one. Reactive.
pub fn picture_digest(id: &str) -> Option<String> {
    tab().picture_digest.get_value()?.run(id.into())
}

/// The character's picture, or nothing if it has none.
pub fn picture(id: &str) -> AnyView {
    let id = id.to_owned();
    // The digest in the address lets the browser keep the picture until it changes.
    let address = Memo::new(move |_| {
        let digest = picture_digest(&id)?;
        Some(api::url(&format!("/api/characters/{}/avatar", api::encode(&id)), &[("v", &digest)]))
    });
    dynamic(move || address.get().map(|address| view! { <img src=address alt="" loading="lazy" /> }).into_any())
}
