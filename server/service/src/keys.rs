//! Access keys.

use crate::editing::{Edit, retry};
use crate::error::{Error, Result};
use crate::library::{Credential, Library};
use crate::service::Service;
use crate::{json, token};
use cuecard::api::{Key, KeyList, NewKey, Role};
use cuecard::model::Object;
use cuecard::{Problem, engine::clock, lenient, make, say, validate};
use cuecard_store::digest;
use serde_json::{Value, json};
use std::sync::Arc;

/// The most characters, and the most channels, that a key may be limited to.
const MAX_LIMITS: usize = 1000;

pub fn list(service: &Service) -> KeyList {
    let credentials = service.library().keys.all();
    let keys: Vec<Key> = credentials.into_iter().map(|credential| Arc::unwrap_or_clone(credential.key)).collect();
    make!(KeyList { total: keys.len() as u64, keys })
}

pub fn get(service: &Service, id: &str) -> Result<Key> {
    Ok(Key::clone(&find(&service.library(), id)?.key))
}

pub async fn create(service: &Service, mut key: Key) -> Result<NewKey> {
    check(&key)?;
    if key.id.is_empty() {
        key.id = clock::new_id("key");
    }
    key.created_at = clock::now();
    key.follow_chat.get_or_insert(true);
    let token = token::random("cck_")?;
    let credential = Credential { hash: digest(&[&token]), key: key.clone().into() };
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        if find(&edit.library, &key.id).is_ok() {
            return Err(Error::taken(&key.id));
        }
        edit.put(&credential);
        edit.commit().await
    })
    .await?;
    Ok(make!(NewKey { key, token }))
}

/// Changes the fields given. The token, the id and the time of creation stay.
pub async fn change(service: &Service, id: &str, changes: &Value) -> Result<Key> {
    // A misspelt limit would otherwise leave the key open, without a word.
    let unknown = json::unknown_keys(changes, &Key::default());
    if !unknown.is_empty() {
        return Err(cuecard::Error::from(unknown).into());
    }
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        let old = find(&edit.library, id)?;
        let mut fields: Object = json::object(json!(old.key));
        fields.extend(json::object(changes.clone()));
        let mut key: Key = lenient::read(fields.into())?;
        (key.id, key.created_at) = (old.key.id.clone(), old.key.created_at);
        check(&key)?;
        edit.put(&Credential { hash: old.hash.clone(), key: key.clone().into() });
        edit.commit().await?;
        Ok(key)
    })
    .await
}

pub async fn revoke(service: &Service, id: &str) -> Result<()> {
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        let credential = find(&edit.library, id)?;
        edit.remove::<Credential>(&credential.hash);
        edit.commit().await
    })
    .await
}

fn find(library: &Library, id: &str) -> Result<Arc<Credential>> {
    library.keys.find(|credential| credential.key.id == id).cloned().ok_or_else(|| Error::NotFound("Key", "密钥"))
}

fn check(key: &Key) -> Result<(), Problem> {
    if key.name.trim().is_empty() {
        return Err(Problem::new("/name", "required", say!("name is required", "请填写名称")));
    }
    validate::stored_id(&key.id)?;
    validate::ids(&[
        ("/character_id", &key.character_id),
        ("/user_id", &key.user_id),
        ("/conversation_id", &key.conversation_id),
    ])?;
    for (path, limits) in [("/character_ids", &key.character_ids), ("/channels", &key.channels)] {
        if key.role == Role::Admin && !limits.is_empty() {
            let message = say!(
                "an admin key can change its own limits, so it takes none; make a bot key",
                "管理员密钥可以修改自己的限制，因此不能设置限制；请改用机器人密钥"
            );
            return Err(Problem::new(path, "not_limitable", message));
        }
        if limits.len() > MAX_LIMITS {
            let message = say!("the limit is {MAX_LIMITS} items", "最多 {MAX_LIMITS} 项");
            return Err(Problem::new(path, "too_many", message));
        }
        limits.iter().enumerate().try_for_each(|(index, id)| validate::ids(&[(&format!("{path}/{index}"), id)]))?;
    }
    Ok(())
}
