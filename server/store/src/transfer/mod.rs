//! The lists of an export, beside the documents: how each is read from the tables, and how its items are stored again.
//!
//! An item's type is the export's format, and is never renamed or retyped. It names people by their ids and moments as
//! RFC 3339 times, and holds nothing that the tables only derive for their own use.

mod events;
pub mod format1;
mod paging;
mod pictures;
mod platforms;
mod requests;
mod states;
mod transcripts;
mod turns;
mod work;

pub use paging::Cursor;

use crate::column::{NEVER, time};
use crate::formats::Texts;
use crate::query::Param;
use crate::{Commit, Query, Result, Snapshot, Statement};
use cuecard::model::Time;
use futures::future::BoxFuture;
use paging::Table;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// Imported ahead of the hooks, which then go on from their last revision.
pub const HOOK_REVISIONS: List = List::of::<work::HookRevision>("hook_revisions");
pub const LOGS: List = List::of::<events::Log>("logs");
pub const JOBS: List = List::of::<work::Job>("jobs");
pub const MARKS: List = List::of::<states::Mark>("marks");

/// In the order in which they are imported. Jobs come last, so that all that they act on is there when they run.
pub const LISTS: &[List] = &[
    HOOK_REVISIONS,
    List::of::<pictures::Picture>("pictures"),
    List::of::<states::State>("states"),
    List::of::<states::Participant>("participants"),
    MARKS,
    List::of::<states::Remembered>("memories"),
    List::of::<states::LedgerEntry>("ledger"),
    List::of::<transcripts::Transcript>("transcripts"),
    List::of::<transcripts::HistoryStart>("history_starts"),
    List::of::<transcripts::Message>("messages"),
    List::of::<turns::Turn>("turns"),
    List::of::<turns::Timeline>("timelines"),
    List::of::<turns::OpenTurn>("open_turns"),
    List::of::<events::EventGroup>("events"),
    LOGS,
    List::of::<requests::ModelCall>("usage"),
    List::of::<requests::FirstAnswer>("first_answers"),
    List::of::<requests::TurnBudget>("turn_budgets"),
    List::of::<work::PausedReceiver>("paused_receivers"),
    List::of::<platforms::Knock>("knocks"),
    List::of::<platforms::PlatformMessage>("platform_messages"),
    JOBS,
];

trait Item: Serialize + DeserializeOwned + Send + 'static {
    const TABLE: Table;
    /// The JSON pointers of the fields that tell one item from another. With none, all of it does.
    const IDENTITY: &'static [&'static str];

    /// Reads one page of items. `rows` is the rest of a `SELECT`, from its `FROM` on.
    fn select(rows: Statement) -> impl Query<Output = Vec<Self>>;

    /// Returns the statements that store the item, which leave any stored row with the same key as it is. An error says
    /// what is wrong with the item.
    fn store(self) -> Result<Commit, String>;
}

type Page<'a> = BoxFuture<'a, Result<Option<Vec<Value>>>>;

pub struct List {
    pub name: &'static str,
    identity: &'static [&'static str],
    page: for<'a> fn(&'a Snapshot, &'a mut Cursor) -> Page<'a>,
    read: fn(Value) -> Result<Incoming, String>,
}

/// An item that has been checked.
pub struct Incoming {
    /// As an export of this server would hold it.
    pub item: Value,
    pub commit: Commit,
}

impl Incoming {
    /// How much text its statements carry.
    pub fn bytes(&self) -> usize {
        let params = self.commit.iter().flat_map(|statement| &statement.params);
        params.map(|param| if let Param::Text(text) = param { text.len() } else { 0 }).sum()
    }
}

/// Whether there is anything that a shorter retention could delete.
pub fn has_history() -> impl Query<Output = bool> {
    let text = "SELECT COUNT(*) AS number FROM (SELECT 1) AS one WHERE EXISTS (SELECT 1 FROM events)
        OR EXISTS (SELECT 1 FROM logs) OR EXISTS (SELECT 1 FROM ledger) OR EXISTS (SELECT 1 FROM messages)";
    sql!(text).number().map(|count| count > 0)
}

impl List {
    const fn of<T: Item>(name: &'static str) -> Self {
        Self { name, identity: T::IDENTITY, page: page::<T>, read: read::<T> }
    }

    /// The next items, or `None` at the end. A page holds about a megabyte, or one item that is larger.
    pub async fn page(&self, snapshot: &Snapshot, cursor: &mut Cursor) -> Result<Option<Vec<Value>>> {
        (self.page)(snapshot, cursor).await
    }

    /// Checks an item of an export. An error says what is wrong with it.
    pub fn read(&self, item: Value) -> Result<Incoming, String> {
        (self.read)(item)
    }

    /// What an item shares with every copy of itself, also with one that has changed since.
    pub fn identity<'a>(&self, item: &'a Value) -> Vec<Option<&'a Value>> {
        let pointers = if self.identity.is_empty() { &[""] } else { self.identity };
        pointers.iter().map(|pointer| item.pointer(pointer)).collect()
    }
}

fn page<'a, T: Item>(snapshot: &'a Snapshot, cursor: &'a mut Cursor) -> Page<'a> {
    Box::pin(async move {
        let Some(rows) = cursor.advance(snapshot, &T::TABLE).await? else { return Ok(None) };
        let items = snapshot.read(T::select(rows)).await?;
        Ok(Some(items.into_iter().map(|item| json!(item)).collect()))
    })
}

fn read<T: Item>(written: Value) -> Result<Incoming, String> {
    let item: T = serde_json::from_value(written).map_err(|cause| cause.to_string())?;
    Ok(Incoming { item: json!(item), commit: item.store()? })
}

/// What stands for a turn's message and reply wherever the turn repeats them. The texts are in the list `messages`.
fn stand_ins() -> Texts {
    Texts {
        message: "[the message of this turn, which is in the list of messages]".into(),
        reply: "[the reply of this turn, which is in the list of messages]".into(),
    }
}

/// Reads a column that holds an end time, which is `None` for something that never ends.
fn end(micros: i64) -> Option<Time> {
    (micros != NEVER).then(|| time(micros))
}

fn unless_stored(insert: Statement) -> Statement {
    insert.then(sql!("ON CONFLICT DO NOTHING"))
}
