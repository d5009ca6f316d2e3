//! The Playground: a stored group chat in three columns, the cast, the chat and why each speaker was picked.

mod cast;
mod chat_pane;
mod direction;
mod player;
mod scene;
mod why;

use crate::{
    form::{items, once_loaded, words},
    prelude::*,
    things,
};
use cuecard::api::ThingKind;
use player::Player;
use scene::Scene;

fn href(id: &str) -> String {
    format!("/playground/{}", api::encode(id))
}

/// The scene with this id. With none it is the first, or the demo.
pub fn page(id: String) -> AnyView {
    let scene = Scene::new(id);
    let player = Player::new(scene);
    let columns = move || {
        view! {
            <div class="playground">
                <div class="stack cast-pane">{cast::card(scene)}{direction::cards(scene)}</div>
                {chat_pane::pane(player)}
                {why::pane(player)}
            </div>
        }
        .into_any()
    };
    let missing = || {
        view! {
            <Empty icon=icons::SEARCH title=tr("There is no such scene", "没有这个场景")>
                <a class="button" href="/playground">{tr("Open another", "打开其他场景")}</a>
            </Empty>
        }
        .into_any()
    };
    let found = move || scene.form.get("/id").is_string();
    let create = move || {
        spawn(async move {
            let (stored, name) = (untrack(|| scene.groups.get()).unwrap_or_default(), tr("New scene", "新场景"));
            let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name} {number}")));
            let is_free = |name: &String| items(&stored["groups"]).iter().all(|group| group["name"] != *name);
            let group = json!({ "name": names.find(is_free) });
            if scene.flush().await.is_ok()
                && let Some(answer) = report(api::create("/api/groups", &group).await)
            {
                router::go(&href(&words(&answer["group"]["id"])));
            }
        });
    };
    view! {
        <Header title=tr("Playground", "演练场")>
            {when(found, move || chooser(scene))}
            <Button icon=icons::PLUS label=tr("New scene", "新建场景") on_click=create />
        </Header>
        {scene.save_failure()}
        {things::warnings(scene.checked)}
        {things::used_by(ThingKind::Group, scene.id.into())}
        {once_loaded(scene.groups, move || (when(found, columns), when(move || !found(), missing)).into_any())}
    }
    .into_any()
}

fn chooser(scene: Scene) -> AnyView {
    let scenes = Memo::new(move |_| {
        let item = |id: &Value, name: &Value| {
            Item::new(&words(id), name.as_str().filter(|name| !name.is_empty()).unwrap_or(&words(id)))
        };
        let (current, all) =
            (item(&scene.form.get("/id"), &scene.form.get("/name")), scene.groups.get().unwrap_or_default());
        let others = items(&all["groups"]).iter().map(|group| item(&group["id"], &group["name"]));
        [current.clone()].into_iter().chain(others.filter(|other| other.value != current.value)).collect::<Vec<_>>()
    });
    let open = move |id: String| {
        spawn(async move {
            if id != scene.id.get_untracked() && router::may_leave().await {
                router::go(&href(&id));
            }
        });
    };
    view! { <Picker label=tr("Scene", "场景") bare=true items=scenes value=Bind::new(move || scene.id.get(), open) /> }
        .into_any()
}
