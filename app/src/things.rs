//! What all stored things share: who uses them, deleting them, and bringing them back.

use crate::{form::words, i18n::count, prelude::*};
use cuecard::Problem;
use cuecard::api::{DeletedList, DeletedThing, Dependant, DependantList, ThingKind};

fn noun(kind: ThingKind) -> &'static str {
    match kind {
        ThingKind::Hook => tr("hook", "钩子"),
        ThingKind::Workflow => tr("workflow", "工作流"),
        ThingKind::Character => tr("character", "角色"),
        ThingKind::WorldBook => tr("world book", "世界书"),
        ThingKind::Group => tr("scene", "场景"),
        ThingKind::Model => tr("model", "模型"),
        ThingKind::Connector => tr("connection", "接入"),
        ThingKind::Key => tr("key", "密钥"),
        _ => tr("setting", "设置"),
    }
}

/// The address of the page that shows the thing.
fn page(kind: ThingKind, id: &str) -> String {
    let below = |list: &str| format!("{list}/{}", api::encode(id));
    match kind {
        ThingKind::Hook => below("/hooks"),
        ThingKind::Workflow => below("/workflows"),
        ThingKind::Character => below("/characters"),
        ThingKind::WorldBook => below("/characters/world-books"),
        ThingKind::Group => below("/playground"),
        ThingKind::Connector => "/connections".into(),
        ThingKind::Key => "/connections?tab=keys".into(),
        _ => "/models".into(),
    }
}

fn api_path(kind: ThingKind, id: &str) -> String {
    let list = match kind {
        ThingKind::Hook => "hooks",
        ThingKind::Workflow => "workflows",
        ThingKind::Character => "characters",
        ThingKind::WorldBook => "world-books",
        ThingKind::Group => "groups",
        _ => "models",
    };
    format!("/api/{list}/{}", api::encode(id))
}

fn about(path: &str, kind: ThingKind, id: &str) -> String {
    api::url(path, &[("kind", &words(&json!(kind))), ("id", id)])
}

fn label(Dependant { kind, id, name, .. }: &Dependant) -> String {
    let noun = noun(*kind);
    match (kind, id.as_str()) {
        (ThingKind::Setting, "helper_model_id") => {
            tr("Cuecard (as its helper model)", "Cuecard（作为辅助模型）").into()
        }
        (ThingKind::Setting, _) => tr("Cuecard (for embeddings)", "Cuecard（作为向量模型）").into(),
        (ThingKind::Model, _) => trf!("{name} (as its fallback)", "{name}（作为备用）"),
        _ => trf!("{name} ({noun})", "{name}（{noun}）"),
    }
}

/// The first few dependants, and words for the rest.
fn shortlist(list: &DependantList) -> (&[Dependant], String) {
    const MOST_NAMED: usize = 12;
    let named = list.dependants.get(..MOST_NAMED).unwrap_or(&list.dependants);
    let rest = match list.total.saturating_sub(named.len() as u64) {
        0 => String::new(),
        more => trf!("and {more} more", "还有 {more} 项"),
    };
    (named, rest)
}

/// Links to all that uses a thing. Nothing if nothing does, or while the id is empty.
pub fn used_by(kind: ThingKind, id: Signal<String>) -> AnyView {
    let path = move || id.with(|id| if id.is_empty() { String::new() } else { about("/api/dependants", kind, id) });
    let list = load::<DependantList>(path);
    dynamic(move || {
        let Some(list) = list.get().filter(|list| list.total > 0) else { return ().into_any() };
        let (named, rest) = shortlist(&list);
        let link = |user: &Dependant| view! { <a class="chip clip" href=page(user.kind, &user.id)>{label(user)}</a> };
        let title = tr("Used by", "正在使用它的");
        view! {
            <div class="row used-by" role="group" aria-label=title>
                <span class="help" aria-hidden="true">{title}</span>
                {named.iter().map(link).collect_view()}
                {note("help", rest)}
            </div>
        }
        .into_any()
    })
}

/// A stored thing's warnings, except those about a book's entries, which are shown beside each entry.
pub fn warnings(answer: Load<Value>) -> AnyView {
    dynamic(move || {
        let mut warnings: Vec<Problem> = api::read(&answer.get().unwrap_or_default()["warnings"]);
        warnings.retain(|warning| !warning.path.starts_with("/entries/"));
        problem_list("warn", &warnings)
    })
}

/// Deletes a thing, offers to undo that, and returns whether it did. It asks first if anything uses the thing, or if
/// there is a `consequence` to tell of.
pub async fn delete(kind: ThingKind, id: &str, name: &str, consequence: &str) -> bool {
    let Some(users) = report(api::get(&about("/api/dependants", kind, id)).await) else { return false };
    let users: DependantList = api::read(&users);
    if users.total > 0 || !consequence.is_empty() {
        let (named, rest) = shortlist(&users);
        let names: Vec<String> = named.iter().map(label).chain((!rest.is_empty()).then_some(rest)).collect();
        let names = names.join(tr(", ", "、"));
        let used = if names.is_empty() {
            names
        } else {
            trf!("It is used by: {names}. ", "正在使用它的有：{names}。")
        };
        let days = count(DeletedThing::DAYS_KEPT as u64, "day", "days", "天");
        let text = trf!(
            "{used}{consequence} For {days} it can be brought back in Settings.",
            "{used}{consequence}{days}内可以在“设置”里恢复。"
        );
        if !confirm(&trf!("Delete “{name}”?", "删除“{name}”？"), &text, tr("Delete", "删除")).await {
            return false;
        }
    }
    if report(api::delete(&api_path(kind, id)).await).is_none() {
        return false;
    }
    let id = id.to_owned();
    notify_with(trf!("Deleted “{name}”", "已删除“{name}”"), tr("Undo", "撤销"), move || {
        restore(kind, &id)
    });
    true
}

fn restore(kind: ThingKind, id: &str) {
    let thing = json!({ "kind": kind, "id": id });
    leptos::task::spawn_local(async move {
        report(api::post("/api/deleted/restore", &thing).await);
        reload_all();
    });
}

/// What was deleted and can still be brought back.
pub fn deleted_list() -> AnyView {
    let rows = |list: &DeletedList| {
        let row =
            |thing: DeletedThing| Row::new(format!("{} {}", thing.kind as u8, thing.id), move || deleted_row(&thing));
        list.deleted.iter().cloned().map(row).collect()
    };
    let empty = || note("muted", tr("Nothing has been deleted lately.", "最近没有删除任何内容。"));
    view! { <div class="deleted">{load::<DeletedList>(|| "/api/deleted".into()).list(rows, empty)}</div> }.into_any()
}

fn deleted_row(thing: &DeletedThing) -> AnyView {
    let (kind, id, name) = (thing.kind, StoredValue::new(thing.id.clone()), thing.name.clone());
    let question = trf!("Delete “{name}” for good?", "彻底删除“{name}”？");
    let discard = move || {
        let (question, path) = (question.clone(), about("/api/deleted", kind, &id.get_value()));
        spawn(async move {
            if confirm(&question, tr("This cannot be undone.", "删除后无法恢复。"), tr("Delete", "删除")).await
            {
                report(api::delete(&path).await);
                reload_all();
            }
        });
    };
    view! {
        <div role="group" aria-label=name.clone()>
            <div class="grow">
                <p class="clip"><strong>{name.clone()}</strong></p>
                <p class="help">{format!("{} · ", capital(noun(kind)))}{time::ago(thing.deleted_at)}</p>
            </div>
            <Button class="small" label=tr("Restore", "恢复") on_click=move || restore(kind, &id.get_value()) />
            <Button class="ghost square small danger" icon=icons::TRASH label=tr("Delete for good", "彻底删除") on_click=discard />
        </div>
    }
    .into_any()
}
