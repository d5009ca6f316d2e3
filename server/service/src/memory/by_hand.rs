//! Listing, searching, adding, editing and deleting memories. No turn takes back what the owner has done.

use crate::characters::check;
use crate::error::{Error, Result};
use crate::recall;
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation, Told};
use cuecard::api::{MemoryList, MemoryQuery, Page, Who};
use cuecard::engine::clock;
use cuecard::model::Memory;
use cuecard::prompt::{facts, recall::Query as Wanted};
use cuecard::{Problem, lenient, make, say, validate};
use cuecard_store::Query;
use cuecard_store::tables::memories::{self, Rewind, Version};
use cuecard_store::tables::participants;
use serde_json::Value;

const NO_SUCH_MEMORY: Error = Error::NotFound("Memory", "记忆");

pub async fn list(service: &Service, who: &Who, query: &MemoryQuery, page: &Page) -> Result<MemoryList> {
    let Some(message) = query.q.as_deref().filter(|message| !message.trim().is_empty()) else {
        return Ok(service.store.read(memories::list(who, page, clock::now())).await?);
    };
    let (remembered, mut wanted) = (recall::remembered(service, who).await?, Wanted::new(message, &[]));
    wanted.vector = recall::query_vector(service, who, &remembered, message, &[]).await;
    let standing = remembered.standing(&Rewind::default(), false, clock::now());
    let memories = recall::rank(&wanted, &standing, page.limit.unwrap_or(200).min(10_000) as usize);
    Ok(make!(MemoryList { memories, total: standing.len() as u64 }))
}

/// Adds a memory. If its fact is already known, returns the memory that holds it instead, unless the new one has an id
/// of its own.
pub async fn add(service: &Service, who: Who, mut memory: Memory) -> Result<Memory> {
    check(&who)?;
    validate::stored_id(&memory.id)?;
    check_content(&memory)?;
    let has_own_id = !memory.id.is_empty();
    if !has_own_id {
        memory.id = clock::new_id("mem");
    }
    (memory.created_at, memory.score) = (clock::now(), None);
    let _alone = service.locks.lock(vec![format!("memory/{}", memory.id)]).await;
    if has_own_id && service.store.read(memories::owner_of(&memory.id)).await?.is_some() {
        return Err(Error::IdTaken(memory.id));
    }
    state::run(service, Add { who, told: Told { memories: vec![memory], ..Told::default() }, has_own_id }, None).await
}

/// Changes the fields that are given.
pub async fn edit(service: &Service, id: &str, fields: Value) -> Result<Memory> {
    let who = service.store.read(memories::owner_of(id)).await?.ok_or(NO_SUCH_MEMORY)?;
    state::run(service, Edit { who, id: id.into(), fields }, None).await
}

pub async fn forget(service: &Service, id: &str) -> Result<()> {
    let who = service.store.read(memories::owner_of(id)).await?.ok_or(NO_SUCH_MEMORY)?;
    state::run(service, Forget { who, id: id.into() }, None).await
}

fn check_content(memory: &Memory) -> Result<(), Problem> {
    match memory.content.trim() {
        "" => Err(Problem::new("/content", "required", say!("content is required", "请填写内容"))),
        _ => Ok(()),
    }
}

struct Add {
    who: Who,
    told: Told,
    has_own_id: bool,
}

impl Operation for Add {
    type Loaded = Vec<Version>;
    type Answer = Memory;

    fn who(&self) -> &Who {
        &self.who
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Vec<Version>)> {
        let known = (!self.has_own_id).then(|| self.told.known(&self.who));
        let (common, known) = service.store.load((common, known)).await?;
        Ok((common, known.unwrap_or_default()))
    }

    fn decide(&self, context: Context, known: &Vec<Version>) -> Decision<Memory> {
        let (statements, mut stored) = self.told.store(&self.who, known, context.now);
        let mut changes = Changes::new(&context);
        changes.guarded(statements.into_iter().chain([participants::introduce(&self.who)]));
        Ok((stored.pop().unwrap_or_default(), changes))
    }
}

struct Edit {
    who: Who,
    id: String,
    fields: Value,
}

impl Edit {
    fn applied_to(&self, old: &Memory) -> Result<Memory, Problem> {
        let reworded = self.fields["content"].as_str().map(|content| facts::reworded(old, content));
        let mut memory: Memory =
            lenient::read(validate::merged(reworded.as_ref().unwrap_or(old), self.fields.clone())?)?;
        (memory.created_at, memory.score) = (old.created_at, None);
        check_content(&memory).map(|()| memory)
    }
}

impl Operation for Edit {
    type Loaded = Vec<Version>;
    type Answer = Memory;

    fn who(&self) -> &Who {
        &self.who
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Vec<Version>)> {
        Ok(service.store.load((common, memories::named(&self.who, std::slice::from_ref(&self.id), &[]))).await?)
    }

    fn decide(&self, context: Context, versions: &Vec<Version>) -> Decision<Memory> {
        let old = Rewind::default().standing(versions, context.now).pop().ok_or(NO_SUCH_MEMORY)?;
        let memory = self.applied_to(&old.memory).map_err(Error::from)?;
        let mut changes = Changes::new(&context);
        changes.guarded(state::revise(&self.who, old, &memory, ""));
        Ok((memory, changes))
    }
}

/// Deleting is an `Operation` like any other change, so that an upkeep which has read the memory cannot write it back.
struct Forget {
    who: Who,
    id: String,
}

impl Operation for Forget {
    type Loaded = ();
    type Answer = ();

    fn who(&self) -> &Who {
        &self.who
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, ())> {
        Ok((service.store.load(common).await?, ()))
    }

    fn decide(&self, context: Context, (): &()) -> Decision<()> {
        let mut changes = Changes::new(&context);
        changes.guarded([memories::delete(&self.id)]);
        Ok(((), changes))
    }
}
