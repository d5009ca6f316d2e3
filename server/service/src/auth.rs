//! Who a token belongs to, and the admin's sessions and sign-in links.

use crate::caller::Caller;
use crate::editing::{Edit, retry};
use crate::error::{Error, Result};
use crate::library::{Library, Session};
use crate::service::Service;
use crate::token;
use chrono::TimeDelta;
use cuecard::api::{Key, Role};
use cuecard::engine::clock;
use cuecard_store::{digest, tables::records};
use std::sync::Arc;
use subtle::ConstantTimeEq;

pub const SESSION_LIFE: TimeDelta = TimeDelta::days(30);
const LINK_LIFE: TimeDelta = TimeDelta::days(1);

/// Returns the caller, if the token is the admin's or belongs to a key with this role.
pub async fn authorise(service: &Service, token: &str, role: Role) -> Result<Caller> {
    let mut caller = identify(service, token);
    if caller.is_none() && !token.is_empty() {
        // Another node may have made the key or the session a moment ago.
        service.refresh().await?;
        caller = identify(service, token);
    }
    let caller = caller.ok_or(Error::Unauthorized)?;
    caller.check_role(role).map(|()| caller)
}

/// Looks the token up in this node's library, without reading the database.
pub fn identify(service: &Service, token: &str) -> Option<Caller> {
    if is_admin_token(service, token) {
        return Some(Caller::admin());
    }
    let library = service.library();
    if let Some(credential) = library.keys.get(&digest(&[token])) {
        return Some(Caller { role: credential.key.role, key: Some(with_ids(&library, &credential.key)) });
    }
    let session = library.sessions.get(&session_hash(service, token))?;
    (session.expires > clock::now()).then(Caller::admin)
}

/// Returns the key with the id of each character that its limits give by name, so that either spelling is allowed.
fn with_ids(library: &Library, key: &Arc<Key>) -> Arc<Key> {
    let mut shown = key.clone();
    for id in key.character_ids.iter().filter_map(|name| library.id_for_name(name)) {
        Arc::make_mut(&mut shown).character_ids.push(id.into());
    }
    shown
}

pub fn is_admin_token(service: &Service, token: &str) -> bool {
    token.as_bytes().ct_eq(service.admin_token.as_bytes()).into()
}

/// The hash depends on the admin token, so that changing that token ends every session.
fn session_hash(service: &Service, token: &str) -> String {
    digest(&[token, &service.admin_token])
}

/// Starts an admin's session, and returns its token.
pub async fn open_session(service: &Service) -> Result<String> {
    let (token, now) = (token::random("ccs_")?, clock::now());
    let session = Session { hash: session_hash(service, &token), expires: now + SESSION_LIFE };
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        for old in edit.library.sessions.all().iter().filter(|old| old.expires < now) {
            edit.remove::<Session>(&old.hash);
        }
        edit.put(&session);
        edit.commit().await
    })
    .await?;
    Ok(token)
}

pub async fn close_session(service: &Service, token: &str) -> Result<()> {
    let hash = session_hash(service, token);
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        // Anybody may sign out, so a token that is no session must leave nothing behind.
        if edit.library.sessions.get(&hash).is_none() {
            return Ok(());
        }
        edit.remove::<Session>(&hash);
        edit.commit().await
    })
    .await
}

/// Returns the token of a new link that signs the admin in once.
pub async fn new_link(service: &Service) -> Result<String> {
    let token = token::random("")?;
    service.write(records::set(&link_key(service, &token), clock::now() + LINK_LIFE, &true)).await?;
    Ok(token)
}

/// Uses the link up, and returns whether it was still valid.
pub async fn spend_link(service: &Service, token: &str) -> Result<bool> {
    Ok(service.write(records::take(&link_key(service, token), clock::now())).await? > 0)
}

fn link_key(service: &Service, token: &str) -> String {
    format!("link:{}", session_hash(service, token))
}
