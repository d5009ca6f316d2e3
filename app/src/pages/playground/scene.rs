//! The group that the playground plays. Edits save themselves, and the demo is stored only once it is used.

use crate::{
    form::{Form, items, pointer_key, words},
    prelude::*,
};
use gloo_net::http::Method;

#[derive(Clone, Copy)]
pub struct Scene {
    pub id: Memo<String>,
    pub groups: Load<Value>,
    pub characters: Load<Value>,
    pub form: Form,
    /// The stored scene, with its warnings.
    pub checked: Load<Value>,
    /// Each member's id and name.
    pub cast: Memo<Vec<(String, String)>>,
    /// The demo's bundle while it is shown because no scene is stored. Null otherwise.
    demo: Memo<Value>,
    demo_stored: RwSignal<bool>,
}

impl Scene {
    pub fn new(wanted: String) -> Self {
        let (groups, characters) = (load::<Value>(|| "/api/groups".into()), load::<Value>(|| "/api/characters".into()));
        let may_use_demo = wanted.is_empty();
        let demo = Memo::new(move |_| {
            let unused = groups.get().is_some_and(|list| items(&list["groups"]).is_empty());
            if unused && may_use_demo { crate::content::demo() } else { Value::Null }
        });
        let group = Memo::new(move |_| {
            let (list, demo) = (groups.get().unwrap_or_default(), demo.read());
            let mut all = items(&list["groups"]).iter().chain(items(&demo["groups"]));
            all.find(|group| wanted.is_empty() || group["id"] == wanted).cloned().unwrap_or_default()
        });
        let form = Form::new(move || group.get());
        let cast = Memo::new(move |_| {
            let (list, demo) = (characters.get().unwrap_or_default(), demo.read());
            let named = |id: String| {
                let profile =
                    items(&list["characters"]).iter().chain(items(&demo["characters"])).find(|known| known["id"] == id);
                let names = [
                    words(&form.get(&member_path(&id, "name"))),
                    profile.map(|known| words(&known["name"])).unwrap_or_default(),
                ];
                let name = names.into_iter().find(|name| !name.trim().is_empty()).unwrap_or_else(|| id.clone());
                (id, name)
            };
            items(&form.get("/character_ids")).iter().map(words).map(named).collect()
        });
        let id = Memo::new(move |_| group.with(|group| words(&group["id"])));
        let is_listed = move || !id.read().is_empty() && demo.read().is_null();
        let checked = load(move || if is_listed() { path_of(&id.get()) } else { String::new() });
        let scene = Self { id, groups, characters, form, checked, cast, demo, demo_stored: RwSignal::new(false) };
        Effect::new(move || {
            let edits = form.edits.get();
            spawn(async move {
                time::sleep(300).await;
                if !edits.is_empty() && form.edits.with_untracked(|latest| *latest == edits) {
                    _ = scene.flush().await;
                }
            });
        });
        scene
    }

    /// Whether the server has this scene. Reactive.
    pub fn is_stored(self) -> bool {
        self.id.with(|id| !id.is_empty()) && (self.demo.with(Value::is_null) || self.demo_stored.get())
    }

    /// Reactive.
    pub fn path(self) -> String {
        path_of(&self.id.get())
    }

    /// A member's name, or the id of one who has left. Reactive.
    pub fn name(self, id: &str) -> String {
        self.cast.with(|cast| cast.iter().find(|member| member.0 == id).map_or(id, |member| &member.1).to_owned())
    }

    /// What the members can be called by: their names, then their aliases. Reactive.
    pub fn names_and_aliases(self) -> Vec<String> {
        let (list, demo, cast) = (self.characters.get().unwrap_or_default(), self.demo.read(), self.cast.get());
        let mut names: Vec<String> = cast.iter().map(|(_, name)| name.clone()).collect();
        for (id, _) in &cast {
            let mut profiles = items(&list["characters"]).iter().chain(items(&demo["characters"]));
            let own = profiles.find(|known| known["id"] == *id).map_or(&[][..], |profile| items(&profile["aliases"]));
            for alias in own.iter().chain(items(&self.form.get(&member_path(id, "aliases")))).map(words) {
                names.extend((!names.contains(&alias)).then_some(alias));
            }
        }
        names
    }

    /// The `model_id` of a member's profile. Reactive.
    pub fn model_id(self, id: &str) -> String {
        let list = self.characters.get().unwrap_or_default();
        let profile = items(&list["characters"]).iter().find(|known| known["id"] == id);
        profile.map(|profile| words(&profile["model_id"])).unwrap_or_default()
    }

    /// Saves the scene as it is shown, first storing the demo if necessary.
    pub async fn flush(self) -> Result<(), Failure> {
        let form = self.form;
        while form.busy.get_untracked() {
            time::sleep(30).await;
        }
        if !self.demo.with_untracked(Value::is_null) && !self.demo_stored.get_untracked() {
            form.busy.set(true);
            self.demo_stored.set(form.settle(self.store_demo().await).is_some());
        } else {
            form.failure.set(None);
        }
        if untrack(|| self.is_stored() && form.unsaved()) {
            form.save(Method::PUT, &untrack(|| self.path()), "group").await;
            self.checked.reload();
        }
        form.failure.get_untracked().map_or(Ok(()), Err)
    }

    /// Stores what the server lacks of the demo's scene. Its hooks are left out, since they would act on real chats.
    async fn store_demo(self) -> Result<Value, Failure> {
        let demo = self.demo.get_untracked();
        for (path, key) in
            [("/api/world-books", "world_books"), ("/api/characters", "characters"), ("/api/groups", "groups")]
        {
            let stored = api::get(path).await?;
            for thing in items(&demo[key])
                .iter()
                .filter(|thing| items(&stored[key]).iter().all(|known| known["id"] != thing["id"]))
            {
                api::post(path, thing).await?;
            }
        }
        self.characters.reload();
        Ok(demo)
    }

    /// Says so when a save has failed. The edits stay on screen.
    pub fn save_failure(self) -> AnyView {
        dynamic(move || {
            let warn = |cause: String| {
                view! {
                    <div class="callout bad" role="alert">
                        {note("grow", trf!("The scene is not saved: {cause}", "场景没有保存：{cause}"))}
                        <Button class="small" label=tr("Save again", "重新保存") on_click=move || spawn(async move { _ = self.flush().await }) />
                    </div>
                }
            };
            self.form.cause().map(warn).into_any()
        })
    }
}

fn path_of(id: &str) -> String {
    format!("/api/groups/{}", api::encode(id))
}

/// The JSON pointer to one member's setting.
pub fn member_path(id: &str, key: &str) -> String {
    format!("/members/{}/{key}", pointer_key(id))
}
