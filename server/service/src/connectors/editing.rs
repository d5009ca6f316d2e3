//! Adding, changing and deleting connectors, and reading them with how they are doing.

use super::access::{self, Access};
use super::kinds::describe;
use super::lookup::stored;
use super::settings::{self, check, connect_alike, hide_token, keep_token, required, token};
use crate::editing::{Edit, retry};
use crate::error::{Error, Result};
use crate::json;
use crate::service::Service;
use cuecard::api::{Connector, ConnectorAnswer, ConnectorList, ConnectorStatus, SaveQuery};
use cuecard::engine::clock;
use cuecard::{Problem, lenient, make, say, validate};
use cuecard_store::tables::connector_leases::{self, Health};
use cuecard_store::tables::{knocks, platform_chats};
use serde_json::{Value, json};

/// Oldest first.
pub async fn list(service: &Service) -> Result<ConnectorList> {
    let mut connectors = Vec::new();
    for connector in service.refresh().await?.connectors.all() {
        connectors.push(shown(service, connector).await?);
    }
    Ok(make!(ConnectorList { total: connectors.len() as u64, connectors }))
}

pub async fn fetch(service: &Service, id: &str) -> Result<ConnectorAnswer> {
    let library = service.refresh().await?;
    let connector = stored(&library, id)?;
    Ok(make!(ConnectorAnswer {
        warnings: settings::warnings(&library, &connector),
        connector: shown(service, connector).await?
    }))
}

pub async fn create(service: &Service, body: &Value, query: &SaveQuery) -> Result<ConnectorAnswer> {
    if body["kind"].is_null() {
        return Err(required("kind").into());
    }
    let mut connector: Connector = lenient::read(body.clone())?;
    if connector.id.trim().is_empty() {
        connector.id = clock::new_id("con");
    }
    check(&mut connector)?;
    require_token(&connector)?;
    retry(|| async {
        let edit = Edit::begin(service).await?;
        if edit.library.connectors.get(&connector.id).is_some() {
            return Err(Error::taken(&connector.id));
        }
        save(service, edit, connector.clone(), query, json::unknown_keys(body, &connector)).await
    })
    .await
}

pub async fn update(service: &Service, id: &str, body: &Value, query: &SaveQuery) -> Result<ConnectorAnswer> {
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        let old = stored(&edit.library, id)?;
        let mut connector = changed(&old, body, query)?;
        let mut warnings = json::unknown_keys(body, &connector);
        let token_field = describe(connector.kind).token_field;
        // The token reads as empty, so sending that back must not remove it.
        if !body.get(token_field).is_some_and(Value::is_null) {
            keep_token(&mut connector, &old);
            if token(&connector).is_empty() && !token(&old).is_empty() {
                let message = say!(
                    "the token was for another host, and has been removed; enter it again",
                    "原令牌属于另一个主机，已被清除，请重新填写"
                );
                warnings.push(Problem::new(&format!("/{token_field}"), "token_removed", message));
            }
        }
        if !connect_alike(&old, &connector) || !old.enabled {
            edit.also(connector_leases::forget_health(id));
        }
        save(service, edit, connector, query, warnings).await
    })
    .await
}

/// Adds a user or a chat to `allow` or to `deny`, and takes it off the other list.
pub async fn set_access(service: &Service, id: &str, entry: &str, is_allowed: bool) -> Result<ConnectorAnswer> {
    if entry.trim().is_empty() {
        return Err(required("id").into());
    }
    retry(|| async {
        let edit = Edit::begin(service).await?;
        let mut connector = stored(&edit.library, id)?;
        let Connector { allow, deny, .. } = &mut connector;
        let (joined, left) = if is_allowed { (allow, deny) } else { (deny, allow) };
        joined.push(entry.into());
        left.retain(|listed| listed != entry.trim());
        check(&mut connector)?;
        save(service, edit, connector, &SaveQuery::default(), Vec::new()).await
    })
    .await
}

/// Deletes the connector and the messages that it has not handled. Its chats' transcripts and state stay.
pub async fn delete(service: &Service, id: &str) -> Result<()> {
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        stored(&edit.library, id)?;
        edit.remove::<Connector>(id);
        platform_chats::abandon(id).into_iter().for_each(|statement| edit.also(statement));
        edit.commit().await
    })
    .await
}

/// The connector as a `PUT` leaves it, with a token only if the body has one.
fn changed(old: &Connector, body: &Value, query: &SaveQuery) -> Result<Connector, Problem> {
    let mut kept = old.clone();
    hide_token(&mut kept);
    // Naming a group replaces the character, and the other way round.
    let names = |field: &str| lenient::text(&body[field]).is_some_and(|id| !id.trim().is_empty());
    if names("character_id") || names("group_id") {
        (kept.character_id, kept.group_id) = Default::default();
    }
    let kept = if query.replace { json!({"id": old.id, "kind": old.kind}) } else { json!(kept) };
    let mut connector: Connector = lenient::read(validate::merged(&kept, body.clone())?)?;
    if connector.kind != old.kind {
        let message =
            say!("a connection keeps its platform; add a new one instead", "接入的平台不能更改，请另外添加一个");
        return Err(Problem::new("/kind", "fixed", message));
    }
    check(&mut connector).map(|()| connector)
}

/// A token is required, unless the platform can do without one.
fn require_token(connector: &Connector) -> Result<(), Problem> {
    let is_optional = (describe(connector.kind).is_token_optional)(connector);
    if is_optional || !token(connector).is_empty() {
        Ok(())
    } else {
        Err(required(describe(connector.kind).token_field))
    }
}

async fn save(
    service: &Service,
    mut edit: Edit<'_>,
    connector: Connector,
    query: &SaveQuery,
    mut warnings: Vec<Problem>,
) -> Result<ConnectorAnswer> {
    warnings.extend(settings::warnings(&edit.library, &connector));
    if query.strict && !warnings.is_empty() {
        return Err(Error::Invalid(warnings.into()));
    }
    edit.put(&connector);
    edit.commit().await?;
    Ok(make!(ConnectorAnswer { connector: shown(service, connector).await?, warnings }))
}

/// Returns the connector as the API shows it: without its token, and with its status and its knocks.
async fn shown(service: &Service, mut connector: Connector) -> Result<Connector> {
    let query = (connector_leases::get(&connector.id, clock::now()), knocks::list(&connector.id));
    let (lease, mut knocks) = service.store.read(query).await?;
    let off = Health { status: ConnectorStatus::Off, ..Health::default() };
    let health = if connector.enabled { lease.map(|lease| lease.health).unwrap_or_default() } else { off };
    let error = health.error.unwrap_or_default();
    (connector.status, connector.error, connector.error_zh) = (health.status, error.message, error.message_zh);
    (connector.account, connector.notices) = (health.account, health.notices);
    connector.notices.extend(settings::missing_speaker(&service.library(), &connector));
    knocks.retain(|knock| access::of(&connector, &knock.user_id, &knock.conversation_id) == Access::Unknown);
    connector.knocks = knocks;
    hide_token(&mut connector);
    Ok(connector)
}
