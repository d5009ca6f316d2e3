//! Hooks and their revisions.

use super::{prelude::*, stored};
use crate::stored::Stored;
use cuecard::{catalog, engine::Rule};

pub fn routes() -> Routes {
    route_list![list, create, fetch, update, delete, toggle, check, revisions, restore]
}

fn answer((hook, warnings): (Hook, Vec<Problem>)) -> Json<HookAnswer> {
    Json(HookAnswer::new(hook, warnings))
}

fn mentions(hook: &Hook, wanted: &str) -> bool {
    let holds = |text: &String| text.to_lowercase().contains(wanted);
    [&hook.id, &hook.name, &hook.description, &hook.event].into_iter().any(holds)
        || holds(&crate::json::text(&(&hook.conditions, &hook.actions)))
}

/// List hooks, in the order in which they run
#[utoipa::path(get, path = "/api/hooks", params(HookQuery), responses((status = 200, body = HookList)))]
async fn list(app: App, Query(query): Query<HookQuery>) -> Reply<HookList> {
    let checker = app.clone();
    let list = move |tx: &Tx| {
        let (library, text) = (tx.library().caught_up(tx.db)?, query.q.map(|text| text.trim().to_lowercase()));
        let wanted = |rule: &Rule| {
            query.scope.is_none_or(|scope| scope == rule.hook.scope)
                && query.enabled.is_none_or(|enabled| enabled == rule.hook.enabled)
                && query.event.as_deref().is_none_or(|event| rule.listens_to(catalog::canonical_event(event)))
                && text.as_deref().is_none_or(|text| mentions(&rule.hook, text))
        };
        let found = library.rules.select(wanted);
        let page =
            found.iter().skip(query.offset as usize).take(query.limit.map_or(usize::MAX, |limit| limit as usize));
        let mut list =
            make!(HookList { hooks: page.map(|rule| rule.hook.clone()).collect(), total: found.len() as u64 });
        if query.details {
            let tallies = tx.tallies(Time::UNIX_EPOCH)?;
            for hook in &list.hooks {
                let (runs, last_run) =
                    tallies.get(&hook.id).map_or((0, None), |(tally, last)| (tally.runs, Some(*last)));
                let warnings = checker.check(Hook::read, &json!(hook)).warnings;
                list.details.insert(hook.id.clone(), make!(HookDetails { runs, last_run, warnings }));
            }
        }
        Ok(list)
    };
    app.store.read(list).await.map(Json)
}

/// Create a hook
#[utoipa::path(post, path = "/api/hooks", params(SaveQuery), request_body = Hook, responses((status = 201, body = HookAnswer)))]
async fn create(app: App, Query(query): Query<SaveQuery>, body: Raw) -> Created<HookAnswer> {
    let mut fields = crate::json::object(body.object()?);
    fields.retain(|key, _| !["revision", "created_at", "updated_at"].contains(&key.as_str()));
    Ok((StatusCode::CREATED, answer(stored::create(&app, &fields.into(), query.strict).await?)))
}

/// Read a hook
#[utoipa::path(get, path = "/api/hooks/{id}", responses((status = 200, body = HookAnswer)))]
async fn fetch(app: App, Path(id): Path) -> Reply<HookAnswer> {
    stored::fetch(&app, &id).await.map(answer)
}

/// Change the fields given
#[utoipa::path(put, path = "/api/hooks/{id}", params(SaveQuery), request_body = Hook, responses((status = 200, body = HookAnswer)))]
async fn update(app: App, Path(id): Path, Query(query): Query<SaveQuery>, body: Raw) -> Reply<HookAnswer> {
    let (body, strict) = (body.object()?, query.strict);
    let edit = move |old: &Hook| {
        if query.revision.is_some_and(|revision| revision != old.revision) {
            let message =
                say!("this hook was saved elsewhere after you opened it", "在你打开之后，这个钩子已在别处被修改");
            return Err(Failure::new(StatusCode::CONFLICT, "stale_revision", message));
        }
        stored::edited(old, body, &query)
    };
    stored::update(&app, id, strict, edit).await.map(answer)
}

/// Delete a hook and its marks; its logs and revisions stay
#[utoipa::path(delete, path = "/api/hooks/{id}", responses((status = 200, body = Success)))]
async fn delete(app: App, Path(id): Path) -> Reply<Success> {
    stored::delete::<Hook>(&app, id).await
}

/// Switch a hook on or off
#[utoipa::path(post, path = "/api/hooks/{id}/toggle", request_body = Toggle, responses((status = 200, body = HookAnswer)))]
async fn toggle(app: App, Path(id): Path, Body(toggle): Body<Toggle>) -> Reply<HookAnswer> {
    // Not validated again, so that a hook whose custom action is gone can still be switched off.
    let switch = move |tx: &Tx| {
        let mut hook = Hook::find(&tx.library(), &id)?;
        hook.enabled = toggle.enabled.unwrap_or(!hook.enabled);
        tx.save_hook(hook)
    };
    let hook = app.store.write(switch).await?;
    let warnings = app.check(Hook::read, &json!(hook)).warnings;
    Ok(answer((hook, warnings)))
}

/// Check a hook without saving it
#[utoipa::path(post, path = "/api/hooks/validate", request_body = Hook, responses((status = 200, body = Validation)))]
async fn check(app: App, body: Raw) -> Reply<Validation> {
    let validate::Checked { problems, warnings, .. } = app.check(Hook::read, &body.object()?);
    Ok(Json(make!(Validation { problems, warnings })))
}

/// List a hook's saves, also after it was deleted
#[utoipa::path(get, path = "/api/hooks/{id}/revisions", responses((status = 200, body = RevisionList)))]
async fn revisions(app: App, Path(id): Path) -> Reply<RevisionList> {
    match app.store.read(move |tx| tx.revisions(&id)).await? {
        revisions if revisions.is_empty() => Err(Failure::missing("Hook", "钩子")),
        revisions => Ok(Json(make!(RevisionList { total: revisions.len() as u64, revisions }))),
    }
}

/// Save an earlier revision as the newest
#[utoipa::path(post, path = "/api/hooks/{id}/revisions/{revision}/restore", responses((status = 200, body = HookAnswer)))]
async fn restore(app: App, Path((id, revision)): Path<(String, u32)>) -> Reply<HookAnswer> {
    let restore = move |tx: &Tx| {
        let earlier = tx.revisions(&id)?.into_iter().find(|hook| hook.revision == revision);
        tx.save_hook(earlier.ok_or_else(|| Failure::missing("Revision", "该版本"))?)
    };
    let hook = app.store.write(restore).await?;
    let warnings = app.check(Hook::read, &json!(hook)).warnings;
    Ok(answer((hook, warnings)))
}
