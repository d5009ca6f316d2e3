//! Access keys.

use super::prelude::*;
use crate::{store::Credential, token};

pub fn routes() -> Routes {
    route_list![list, create, revoke]
}

/// List the keys, without their tokens
#[utoipa::path(get, path = "/api/keys", responses((status = 200, body = KeyList)))]
async fn list(app: App) -> Json<KeyList> {
    let keys: Vec<Key> = app.library().keys.all().into_iter().map(|held| Arc::unwrap_or_clone(held.key)).collect();
    Json(make!(KeyList { total: keys.len() as u64, keys }))
}

/// Make a key; its token is shown this once
#[utoipa::path(post, path = "/api/keys", request_body = Key, responses((status = 201, body = NewKey)))]
async fn create(app: App, Body(mut key): Body<Key>) -> Created<NewKey> {
    if key.name.trim().is_empty() {
        return Err(Problem::new("/name", "required", say!("name is required", "请填写名称")).into());
    }
    validate::stored_id(&key.id)?;
    validate::ids(&[
        ("/character_id", &key.character_id),
        ("/user_id", &key.user_id),
        ("/conversation_id", &key.conversation_id),
    ])?;
    let token = token::random("cck_")?;
    let create = move |tx: &Tx| {
        if key.id.is_empty() {
            key.id = clock::new_id("key");
        } else if tx.library().keys.find(|held| held.key.id == key.id).is_some() {
            return Err(Failure::taken(&key.id));
        }
        key.created_at = tx.now;
        tx.put(&Credential { hash: token::digest(&[&token]), key: key.clone().into() })?;
        Ok(make!(NewKey { key, token }))
    };
    Ok((StatusCode::CREATED, Json(app.store.write(create).await?)))
}

/// Revoke a key
#[utoipa::path(delete, path = "/api/keys/{id}", responses((status = 200, body = Success)))]
async fn revoke(app: App, Path(id): Path) -> Reply<Success> {
    let revoke = move |tx: &Tx| {
        let held = tx.library().keys.find(|held| held.key.id == id).cloned();
        tx.remove::<Credential>(&held.ok_or_else(|| Failure::missing("Key", "密钥"))?.hash)
    };
    app.store.write(revoke).await.map(|()| Json(Success::default()))
}
