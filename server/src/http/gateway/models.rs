//! `/v1/models`: what a client can send as `model`.

use crate::http::error::Reply;
use crate::http::extract::{Json, Path};
use crate::http::routing::{Routes, route_list};
use axum::extract::{Extension, State};
use axum::routing::get;
use cuecard_service::{Caller, Error, Service, chat, models};
use serde_json::{Value, json};

pub fn routes() -> Routes {
    // Providers' ids hold slashes, as in `Qwen/Qwen3-8B`, which not every client encodes.
    route_list![list, fetch].route("/v1/models/{id}/{*rest}", get(fetch_with_slash))
}

/// List the characters, the named models, and the provider's
#[utoipa::path(get, path = "/v1/models", responses((status = 200, body = Object)))]
async fn list(State(service): State<Service>, Extension(caller): Extension<Caller>) -> Json<Value> {
    let names = chat::model_names(&service.library(), &caller);
    let mut theirs = models::listed_by_provider(&service).await;
    theirs.retain(|model| !names.iter().any(|name| model["id"] == *name));
    let data: Vec<Value> = names.iter().map(|name| entry(name)).chain(theirs).collect();
    Json(json!({"object": "list", "data": data}))
}

/// Read one of them
#[utoipa::path(get, path = "/v1/models/{id}", responses((status = 200, body = Object)))]
async fn fetch(State(service): State<Service>, Extension(caller): Extension<Caller>, Path(id): Path) -> Reply<Value> {
    let library = service.library();
    // The list shows a character by its name, and its id works as well.
    let is_character = library.characters.get(&id).is_some() && caller.check_character(&id).is_ok();
    if is_character || chat::model_names(&library, &caller).contains(&id) {
        return Ok(Json(entry(&id)));
    }
    let found = models::listed_by_provider(&service).await.into_iter().find(|model| model["id"] == id);
    Ok(Json(found.ok_or_else(|| Error::NotFound("Model", "模型"))?))
}

async fn fetch_with_slash(
    service: State<Service>,
    caller: Extension<Caller>,
    Path((start, rest)): Path<(String, String)>,
) -> Reply<Value> {
    fetch(service, caller, Path(format!("{start}/{rest}"))).await
}

fn entry(id: &str) -> Value {
    json!({"id": id, "object": "model", "created": 0, "owned_by": "cuecard"})
}
