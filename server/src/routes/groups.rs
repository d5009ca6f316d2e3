//! The WorldEngine, for one scene or for a stored group.

use super::prelude::*;
use crate::{group, stored::Stored};
use cuecard::world::{self, Decision, Narration, Scene};

pub fn routes() -> Routes {
    route_list![decide, narrate, post, history, clear]
}

/// Pick the next speaker, and say whether to narrate
#[utoipa::path(post, path = "/api/world/decide", request_body = Scene, responses((status = 200, body = Decision)))]
async fn decide(app: App, Body(mut scene): Body<Scene>) -> Reply<Decision> {
    scene.seed.get_or_insert_with(|| fastrand::u64(..));
    Ok(Json(world::decide_with(&scene, &app).await?))
}

/// Say whether the narrator should step in
#[utoipa::path(post, path = "/api/world/narrate", request_body = Scene, responses((status = 200, body = Narration)))]
async fn narrate(app: App, Body(scene): Body<Scene>) -> Json<Narration> {
    Json(world::should_narrate_with(&scene, &app).await)
}

/// Record a line, and get the narrator's and the next speaker's parts
#[utoipa::path(post, path = "/api/groups/{id}/messages", request_body = GroupMessage, responses((status = 200, body = GroupAnswer)))]
async fn post(app: App, Path(id): Path, body: Raw) -> Reply<GroupAnswer> {
    let message = crate::json::read_with("message", body.object()?)?;
    // On a task of its own, so that a client that hangs up leaves no line without its events.
    app.tasks.spawn(group::post(app.clone(), id, message)).await.map_err(Failure::internal)?.map(Json)
}

/// List a group's latest lines, oldest first
#[utoipa::path(get, path = "/api/groups/{id}/messages", params(Page), responses((status = 200, body = GroupHistory)))]
async fn history(app: App, Path(id): Path, Query(page): Query<Page>) -> Reply<GroupHistory> {
    app.store
        .read(move |tx| Group::find(&*tx.library().caught_up(tx.db)?, &id).and_then(|_| tx.lines(&id, &page)))
        .await
        .map(Json)
}

/// Start a group's chat afresh
#[utoipa::path(delete, path = "/api/groups/{id}/messages", responses((status = 200, body = Success)))]
async fn clear(app: App, Path(id): Path) -> Reply<Success> {
    let clear = move |tx: &Tx| {
        let mut group = Group::find(&tx.library(), &id)?;
        (group.turn_count, group.last_speaker) = Default::default();
        tx.clear_lines(&id)?;
        tx.put(&group)
    };
    app.store.write(clear).await.map(|()| Json(Success::default()))
}
