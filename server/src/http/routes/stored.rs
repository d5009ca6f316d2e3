//! Characters, world books, workflows and groups, which all have the same five routes.

use crate::http::routing::Routes;
use cuecard_service::{Result, Service};

/// Most things are answered as they are stored.
async fn as_stored<T>(_: &Service, things: Vec<T>) -> Result<Vec<T>> {
    Ok(things)
}

macro_rules! collections {
    ($($shelf:ident: $thing:ident, $one:ident, $many:ident at $all:literal $each:literal, shown by $shown:path;)*) => {
        $(mod $shelf {
            use crate::http::error::{Created, Reply};
            use crate::http::extract::{Json, Path, Query, Raw};
            use crate::http::routing::{Routes, route_list};
            use axum::{extract::State, http::StatusCode};
            use cuecard::api::{$many, $one, SaveQuery, Success, ThingKind};
            use cuecard::model::$thing;
            use cuecard_service::{Service, trash};
            use cuecard_service::editing::{self, Saved};

            pub fn routes() -> Routes {
                route_list![list, create, fetch, update, delete]
            }

            async fn answer(service: &Service, saved: Saved<$thing>) -> Reply<$one> {
                let thing = $shown(service, vec![saved.thing]).await?.pop().unwrap_or_default();
                Ok(Json($one::new(thing, saved.warnings)))
            }

            /// List all
            #[utoipa::path(get, path = $all, responses((status = 200, body = $many)))]
            async fn list(State(service): State<Service>) -> Reply<$many> {
                let all = service.refresh().await?.$shelf.all();
                Ok(Json($shown(&service, all).await?.into()))
            }

            /// Create one
            #[utoipa::path(post, path = $all, params(SaveQuery), request_body = $thing, responses((status = 201, body = $one)))]
            async fn create(State(service): State<Service>, Query(query): Query<SaveQuery>, body: Raw) -> Created<$one> {
                let saved = editing::create(&service, &body.object()?, query.strict).await?;
                Ok((StatusCode::CREATED, answer(&service, saved).await?))
            }

            /// Read one
            #[utoipa::path(get, path = $each, responses((status = 200, body = $one)))]
            async fn fetch(State(service): State<Service>, Path(id): Path) -> Reply<$one> {
                answer(&service, editing::fetch(&service, &id).await?).await
            }

            /// Change the fields given
            #[utoipa::path(put, path = $each, params(SaveQuery), request_body = $thing, responses((status = 200, body = $one)))]
            async fn update(
                State(service): State<Service>,
                Path(id): Path,
                Query(query): Query<SaveQuery>,
                body: Raw,
            ) -> Reply<$one> {
                let body = body.object()?;
                let change = |old: &$thing| editing::edited(old, body.clone(), &query);
                answer(&service, editing::update(&service, &id, query.strict, change).await?).await
            }

            /// Delete one
            #[utoipa::path(delete, path = $each, responses((status = 200, body = Success)))]
            async fn delete(State(service): State<Service>, Path(id): Path) -> Reply<Success> {
                trash::delete(&service, ThingKind::$thing, &id).await?;
                Ok(Json(Success::default()))
            }
        })*

        pub fn routes() -> Routes {
            Routes::new()$(.merge($shelf::routes()))*
        }
    };
}

collections! {
    characters: Character, CharacterAnswer, CharacterList
        at "/api/characters" "/api/characters/{id}", shown by super::as_stored;
    books: WorldBook, WorldBookAnswer, WorldBookList
        at "/api/world-books" "/api/world-books/{id}", shown by super::as_stored;
    workflows: Workflow, WorkflowAnswer, WorkflowList
        at "/api/workflows" "/api/workflows/{id}", shown by super::as_stored;
    groups: Group, GroupEnvelope, GroupList
        at "/api/groups" "/api/groups/{id}", shown by cuecard_service::groups::with_progress;
}
