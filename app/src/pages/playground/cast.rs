//! The cast: who is in the scene, and how each takes part.

use super::scene::{Scene, member_path};
use crate::{
    chat::avatar,
    form::{items, pointer_key, words},
    prelude::*,
};

pub fn card(scene: Scene) -> AnyView {
    let ids = scene.form.list("/character_ids");
    let members = Memo::new(move |_| ids.get());
    let others = Memo::new(move |_| {
        let (all, members) = (scene.characters.get().unwrap_or_default(), members.get());
        let others =
            items(&all["characters"]).iter().map(|known| Item::new(&words(&known["id"]), &words(&known["name"])));
        others.filter(|other| !members.contains(&other.value)).collect::<Vec<_>>()
    });
    // Typing an unknown name creates a character.
    let add = move |chosen: String| {
        let known = find(scene, &chosen);
        spawn(async move {
            let id = if known.is_some() { known } else { create(scene, chosen).await };
            let members = untrack(|| ids.get());
            match id {
                Some(id) if members.contains(&id) => {
                    let name = untrack(|| scene.name(&id));
                    notify(trf!("{name} is already in the cast", "{name}已经在成员里了"));
                }
                id => ids.set(members.into_iter().chain(id).collect()),
            }
        });
    };
    let rows = move || members.get().into_iter().map(|id| untrack(|| member(scene, id))).collect_view().into_any();
    view! {
        <Card title=tr("Cast", "成员")>
            <div class="folds">{dynamic(rows)}</div>
            <Picker label=tr("Add a character", "添加角色") adds=true custom=true items=others value=Bind::new(String::new, add) />
        </Card>
    }
    .into_any()
}

/// The id of the member or the character that has this id or name.
fn find(scene: Scene, typed: &str) -> Option<String> {
    let all = scene.characters.get().unwrap_or_default();
    let stored = items(&all["characters"]).iter().map(|known| (words(&known["id"]), words(&known["name"])));
    let known: Vec<(String, String)> = scene.cast.get().into_iter().chain(stored).collect();
    let by_name = || known.iter().find(|(_, name)| name.to_lowercase() == typed.to_lowercase());
    known.iter().find(|(id, _)| id == typed).or_else(by_name).map(|(id, _)| id.clone())
}

async fn create(scene: Scene, name: String) -> Option<String> {
    let answer = report(api::create("/api/characters", &json!({ "name": name, "time_aware": true })).await)?;
    scene.characters.reload();
    Some(words(&answer["character"]["id"]))
}

/// A row that opens to show more.
pub fn details_row(summary: AnyView, body: AnyView) -> AnyView {
    view! { <details class="fold"><summary>{summary}{icon(icons::DOWN)}</summary><div class="stack">{body}</div></details> }.into_any()
}

fn member(scene: Scene, id: String) -> AnyView {
    let (form, id) = (scene.form, StoredValue::new(id));
    let at = move |key: &str| member_path(&id.get_value(), key);
    let summary = move || {
        let name = scene.name(&id.get_value());
        let muted = (form.get(&at("muted")) == true).then(|| badge("warn", tr("Muted", "已静音")));
        let quiet = (form.get(&at("mention_only")) == true).then(|| badge("", tr("If named", "仅点名")));
        (avatar(&id.get_value(), &name), note("grow clip", name), muted.or(quiet)).into_any()
    };
    let body = view! {
        <TextInput label=tr("Name in this scene", "在本场景的名字") placeholder=scene.name(&id.get_value()) value=form.text(&at("name")) />
        {form.tags(&at("aliases"), tr("More aliases", "额外的别名"), "")}
        {form.switch(&at("muted"), tr("Muted", "静音"), "")}
        {form.switch(&at("mention_only"), tr("Speaks only when named", "只在被点名时发言"), "")}
        <div class="row">
            <Button class="small danger" label=tr("Remove from the scene", "移出场景") on_click=move || remove(scene, &id.get_value()) />
        </div>
    };
    details_row(dynamic(summary), body.into_any())
}

/// Removes a member from the cast, the relations and the plot.
fn remove(scene: Scene, id: &str) {
    let form = scene.form;
    let keep = |path: &str, stays: &dyn Fn(&Value) -> bool| {
        if let Value::Array(list) = form.get(path) {
            form.set(path, list.into_iter().filter(stays).collect());
        }
    };
    keep("/relations", &|pair| pair["char_a"] != id && pair["char_b"] != id);
    keep("/active_plot_node/participants", &|member| member != id);
    keep("/inactive_plot_node/participants", &|member| member != id);
    form.set(&format!("/members/{}", pointer_key(id)), Value::Null);
    keep("/character_ids", &|member| member != id);
    focus(".cast-pane .picker button");
}
