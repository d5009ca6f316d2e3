//! Creating, reading, changing and deleting stored things.

use super::prelude::*;
use crate::stored::Stored;

type Saved<T> = Result<(T, Vec<Problem>)>;

fn finish<T: Stored>(tx: &Tx, (thing, mut warnings): (T, Vec<Problem>), old: Option<&T>, strict: bool) -> Saved<T> {
    let thing = thing.settle(tx, old, &mut warnings)?;
    if strict && !warnings.is_empty() {
        return Err(cuecard::Error::from(warnings).into());
    }
    Ok((thing.save(tx)?, warnings))
}

pub async fn create<T: Stored>(app: &App, json: &Value, strict: bool) -> Saved<T> {
    let mut read = app.check(T::read, json).accept(strict)?;
    let create = move |tx: &Tx| {
        let (id, _) = read.0.id_and_name();
        if id.is_empty() {
            *id = clock::new_id(T::PREFIX);
        }
        if T::held(&tx.library(), id).is_some() {
            return Err(Failure::taken(id));
        }
        finish(tx, read, None, strict)
    };
    app.store.write(create).await
}

/// Saves what `edit` makes of the stored thing, with no other save in between.
pub async fn update<T: Stored>(
    app: &App,
    id: String,
    strict: bool,
    edit: impl FnOnce(&T) -> Result<Value> + Send + 'static,
) -> Saved<T> {
    let checker = app.clone();
    let update = move |tx: &Tx| {
        let old = T::find(&tx.library(), &id)?;
        finish(tx, checker.check(T::read, &edit(&old)?).accept(strict)?, Some(&old), strict)
    };
    app.store.write(update).await
}

/// The edit that a `PUT` asks for.
pub fn edited(old: &impl Serialize, body: Value, query: &SaveQuery) -> Result<Value> {
    Ok(if query.replace {
        validate::merged(&json!({"id": json!(old)["id"]}), body)
    } else {
        validate::merged(old, body)
    }?)
}

/// With the warnings that saving it now would give.
pub async fn fetch<T: Stored>(app: &App, id: &str) -> Saved<T> {
    if T::held(&app.library(), id).is_none() {
        // Another node may have made it a moment ago.
        app.store.refresh().await?;
    }
    let thing = T::find(&app.library(), id)?;
    let warnings = app.check(T::read, &json!(thing)).warnings;
    Ok((thing, warnings))
}

pub async fn delete<T: Stored>(app: &App, id: String) -> Reply<Success> {
    app.store.write(move |tx| T::find(&tx.library(), &id).and_then(|_| T::delete(tx, &id))).await?;
    Ok(Json(Success::default()))
}

macro_rules! collections {
    ($($shelf:ident: $thing:ident, $one:ident, $many:ident at $all:literal $each:literal;)*) => {
        $(mod $shelf {
            use crate::routes::{prelude::*, stored};

            pub fn routes() -> Routes {
                route_list![list, create, fetch, update, delete]
            }

            /// List all
            #[utoipa::path(get, path = $all, responses((status = 200, body = $many)))]
            async fn list(app: App) -> Json<$many> {
                Json(app.library().$shelf.all().into())
            }

            /// Create one
            #[utoipa::path(post, path = $all, params(SaveQuery), request_body = $thing, responses((status = 201, body = $one)))]
            async fn create(app: App, Query(query): Query<SaveQuery>, body: Raw) -> Created<$one> {
                let (thing, warnings) = stored::create(&app, &body.object()?, query.strict).await?;
                Ok((StatusCode::CREATED, Json($one::new(thing, warnings))))
            }

            /// Read one
            #[utoipa::path(get, path = $each, responses((status = 200, body = $one)))]
            async fn fetch(app: App, Path(id): Path) -> Reply<$one> {
                stored::fetch(&app, &id).await.map(|(thing, warnings)| Json($one::new(thing, warnings)))
            }

            /// Change the fields given
            #[utoipa::path(put, path = $each, params(SaveQuery), request_body = $thing, responses((status = 200, body = $one)))]
            async fn update(app: App, Path(id): Path, Query(query): Query<SaveQuery>, body: Raw) -> Reply<$one> {
                let body = body.object()?;
                let saved = stored::update(&app, id, query.strict, move |old| stored::edited(old, body, &query)).await;
                saved.map(|(thing, warnings)| Json($one::new(thing, warnings)))
            }

            /// Delete one
            #[utoipa::path(delete, path = $each, responses((status = 200, body = Success)))]
            async fn delete(app: App, Path(id): Path) -> Reply<Success> {
                stored::delete::<$thing>(&app, id).await
            }
        })*

        pub fn routes() -> Routes {
            Routes::new()$(.merge($shelf::routes()))*
        }
    };
}

collections! {
    characters: Character, CharacterAnswer, CharacterList at "/api/characters" "/api/characters/{id}";
    books: WorldBook, WorldBookAnswer, WorldBookList at "/api/world-books" "/api/world-books/{id}";
    workflows: Workflow, WorkflowAnswer, WorkflowList at "/api/workflows" "/api/workflows/{id}";
    groups: Group, GroupEnvelope, GroupList at "/api/groups" "/api/groups/{id}";
}
