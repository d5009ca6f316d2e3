//! What is stored about characters and their users: state, its ledger, memories and marks.

use super::prelude::*;
use crate::runtime::{Stage, events};
use crate::store::Filter;

pub fn routes() -> Routes {
    route_list![state, set_state, ledger, memories, remember, forget, conversations, reset_marks, erase_user]
}

fn check(who: &Who) -> Result<(), Problem> {
    validate::ids(&[
        ("/character_id", &who.character_id),
        ("/user_id", &who.user_id),
        ("/conversation_id", &who.conversation_id),
    ])
}

/// Read a character's state with a user in a conversation
#[utoipa::path(get, path = "/api/state", params(Who), responses((status = 200, body = StateAnswer)))]
async fn state(app: App, Query(who): Query<Who>) -> Reply<StateAnswer> {
    let state = app.store.read(move |tx| Ok(Stage::open(tx, who, tx.now)?.standing.state)).await?;
    Ok(Json(make!(StateAnswer { state })))
}

/// Set the values given, and run no hook
#[utoipa::path(patch, path = "/api/state", params(Who), request_body = StatePatch, responses((status = 200, body = StateAnswer)))]
async fn set_state(app: App, Query(who): Query<Who>, body: Raw) -> Reply<StateAnswer> {
    check(&who)?;
    // Ids put in the body by mistake would otherwise set somebody else's values.
    let body = body.object()?;
    let unknown = crate::json::unknown_keys(&body, &State::default());
    if !unknown.is_empty() {
        return Err(cuecard::Error::from(unknown).into());
    }
    let patch: StatePatch = lenient::read(body)?;
    let state = app.transact(move |tx, attempt| events::edit(tx, attempt, &who, &patch)).await?;
    Ok(Json(make!(StateAnswer { state })))
}

/// List who moved which value, newest first
#[utoipa::path(get, path = "/api/ledger", params(Who, Page), responses((status = 200, body = Ledger)))]
async fn ledger(app: App, Query(who): Query<Who>, Query(page): Query<Page>) -> Reply<Ledger> {
    app.store.read(move |tx| tx.ledger(&who, &page)).await.map(Json)
}

/// List what a character remembers about a user, newest first
#[utoipa::path(get, path = "/api/memories", params(Who, Page), responses((status = 200, body = MemoryList)))]
async fn memories(app: App, Query(who): Query<Who>, Query(page): Query<Page>) -> Reply<MemoryList> {
    app.store.read(move |tx| tx.memories(&who, &page)).await.map(Json)
}

#[derive(Serialize, utoipa::ToSchema)]
struct MemoryAnswer {
    memory: Memory,
}

/// Add a memory
#[utoipa::path(post, path = "/api/memories", params(Who), request_body = Memory, responses((status = 201, body = MemoryAnswer)))]
async fn remember(app: App, Query(who): Query<Who>, Body(mut memory): Body<Memory>) -> Created<MemoryAnswer> {
    check(&who)?;
    validate::stored_id(&memory.id)?;
    if memory.content.trim().is_empty() {
        return Err(Problem::new("/content", "required", say!("content is required", "请填写内容")).into());
    }
    let add = move |tx: &Tx| {
        if memory.id.is_empty() {
            memory.id = clock::new_id("mem");
        } else if tx.count("memories", &Filter::new("id = ?", args![&memory.id]))? > 0 {
            return Err(Failure::taken(&memory.id));
        }
        memory.created_at = tx.now;
        tx.introduce(&who)?;
        tx.add_memory(&who, "", &memory).map(|()| MemoryAnswer { memory })
    };
    Ok((StatusCode::CREATED, Json(app.store.write(add).await?)))
}

/// Delete a memory
#[utoipa::path(delete, path = "/api/memories/{id}", responses((status = 200, body = Success)))]
async fn forget(app: App, Path(id): Path) -> Reply<Success> {
    match app.store.write(move |tx| tx.delete("memories", &Filter::new("id = ?", args![id]))).await? {
        0 => Err(Failure::missing("Memory", "记忆")),
        _ => Ok(Json(Success::default())),
    }
}

/// List who has talked with whom, most recent first
#[utoipa::path(get, path = "/api/conversations", params(ConversationQuery), responses((status = 200, body = ConversationList)))]
async fn conversations(app: App, Query(query): Query<ConversationQuery>) -> Reply<ConversationList> {
    let list = move |tx: &Tx| {
        let pattern =
            query.q.map(|text| format!("%{}%", text.trim().replace('!', "!!").replace('%', "!%").replace('_', "!_")));
        let filter = Filter::any()
            .and("character_id = ?", query.character_id)
            .and("LOWER(user_id || ' ' || conversation_id) LIKE LOWER(?) ESCAPE '!'", pattern);
        let page = tx.conversations(&filter, query.limit.min(10_000).into(), query.offset.into())?;
        Ok(make!(ConversationList {
            conversations: page.into_iter().map(|(conversation, _)| conversation).collect(),
            total: tx.count("conversations", &filter)?,
            character_ids: tx.characters_with_state()?,
        }))
    };
    app.store.read(list).await.map(Json)
}

/// Reset once-marks, cooldowns and daily counts
#[utoipa::path(delete, path = "/api/marks", params(MarkQuery), responses((status = 200, body = Removed)))]
async fn reset_marks(app: App, Query(query): Query<MarkQuery>) -> Reply<Removed> {
    Ok(Json(make!(Removed { removed: app.store.write(move |tx| tx.reset_marks(&query)).await? })))
}

/// Erase all that is stored about a user
#[utoipa::path(delete, path = "/api/users/{id}", responses((status = 200, body = Removed)))]
async fn erase_user(app: App, Path(id): Path) -> Reply<Removed> {
    Ok(Json(make!(Removed { removed: app.store.write(move |tx| tx.erase_user(&id)).await? })))
}
