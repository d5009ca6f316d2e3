//! Undoes what a hook has done to everyone's values.
//!
//! Each slot is reverted in a commit of its own, which also marks its rows in the ledger. So a revert holds up one user
//! at a time, and one that is repeated, or that runs beside another, finds nothing left to do.

use crate::error::{Error, Result};
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation};
use cuecard::api::{RevertRequest, Reverted, Who};
use cuecard::engine::decide;
use cuecard::model::{Author, Change, Event, Time};
use cuecard::{Problem, say, validate};
use cuecard_store::Query;
use cuecard_store::tables::ledger::{self, Account, Entry};
use futures::{StreamExt, TryStreamExt, stream};
use std::collections::{BTreeSet, HashSet};

const ROWS_AT_ONCE: u32 = 2000;
/// How many slots are reverted together, so that they share commits and yet leave room for requests.
const AT_ONCE: usize = 12;

pub async fn revert(service: &Service, request: RevertRequest) -> Result<Reverted> {
    validate::id("/hook_id", &request.hook_id)?;
    if request.hook_id.is_empty() {
        return Err(Problem::new("/hook_id", "required", say!("hook_id is required", "请指定钩子")).into());
    }
    // On a task of its own, so that a client that hangs up leaves no revert half done.
    let shared = service.clone();
    service.tasks.spawn(async move { revert_all(&shared, &request).await }).await.map_err(Error::internal)?
}

async fn revert_all(service: &Service, request: &RevertRequest) -> Result<Reverted> {
    let accounts = accounts(service, request).await?;
    // A hook that has been deleted can still be reverted.
    if accounts.is_empty()
        && service.store.read(cuecard_store::tables::revisions::of(&request.hook_id)).await?.is_empty()
    {
        return Err(Error::NotFound("Hook", "钩子"));
    }
    let work: Vec<_> = accounts.into_iter().map(|account| revert_one(service, request, account)).collect();
    let mut done = stream::iter(work).buffer_unordered(AT_ONCE);
    let (mut reverted, mut users) = (Reverted::default(), HashSet::new());
    while let Some((user, undone)) = done.try_next().await? {
        reverted.changes += undone.len() as u64;
        undone.iter().for_each(|change| change.add_to(&mut reverted.totals));
        users.extend((!undone.is_empty()).then_some(user));
    }
    reverted.users = users.len() as u64;
    Ok(reverted)
}

async fn accounts(service: &Service, request: &RevertRequest) -> Result<BTreeSet<Account>> {
    let (mut accounts, mut after) = (BTreeSet::new(), 0);
    loop {
        let page = service.store.read(ledger::accounts(&request.hook_id, request.since, after, ROWS_AT_ONCE)).await?;
        let Some((last, _)) = page.last() else { return Ok(accounts) };
        after = *last;
        accounts.extend(page.into_iter().map(|(_, account)| account));
    }
}

/// Returns whose changes were undone, and which.
async fn revert_one(service: &Service, request: &RevertRequest, account: Account) -> Result<(Author, Vec<Change>)> {
    let revert = Revert { who: account.who(), account, hook_id: request.hook_id.clone(), since: request.since };
    let user = Author::of(&revert.who.user_id, &revert.who.conversation_id);
    if request.dry_run {
        return Ok((user, decide::standing(&changes(&service.store.read(revert.entries()).await?))));
    }
    Ok((user, state::run(service, revert, None).await?))
}

fn changes(entries: &[Entry]) -> Vec<Change> {
    entries.iter().map(|entry| entry.change.clone()).collect()
}

struct Revert {
    who: Who,
    account: Account,
    hook_id: String,
    since: Option<Time>,
}

impl Revert {
    fn entries(&self) -> impl Query<Output = Vec<Entry>> + use<> {
        ledger::unreverted(&self.account, &self.hook_id, self.since)
    }
}

impl Operation for Revert {
    type Loaded = Vec<Entry>;
    type Answer = Vec<Change>;

    fn who(&self) -> &Who {
        &self.who
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Vec<Entry>)> {
        Ok(service.store.read((common, self.entries())).await?)
    }

    fn decide(&self, context: Context, entries: &Vec<Entry>) -> Decision<Vec<Change>> {
        let (rows, lookup, mut commit) = (changes(entries), context.lookup(), Changes::new(&context));
        commit.guarded(entries.iter().map(Entry::mark_reverted));
        commit.conclude(decide::revert(context.setup(&lookup), &rows), &Event::default());
        Ok((decide::standing(&rows), commit))
    }
}
