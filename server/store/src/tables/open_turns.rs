//! Turns between their steps, so that any node can take the next.

use crate::column::{Flag, Json, Micros, json};
use crate::digest::quotes;
use crate::formats::turn::{StoredOpenTurn, TurnPlan};
use crate::formats::{Texts, escaped, events};
use crate::query::containing;
use crate::{Query, Result, Statement};
use cuecard::api::{TurnEnd, Who};
use cuecard::engine::{Edit, Owners};
use cuecard::model::{Author, Memory, State, Time};
use cuecard::{make, turn::Turn};
use postgres_from_row::FromRow;
use serde::Deserialize;

const HEAD: &str = "id, character_id, user_id, conversation_id, root, request, number, awaits_tools, expires, plan";

/// An open turn without its work.
#[derive(Clone, Default)]
pub struct Head {
    pub id: String,
    pub who: Who,
    pub root: String,
    /// A digest that a repeat of its request would also have. May be empty.
    pub request: String,
    pub number: u64,
    /// Whether the model has asked for tools, whose results a later request will bring.
    pub awaits_tools: bool,
    pub expires: Time,
    pub plan: TurnPlan,
}

#[derive(Clone, Default)]
pub struct OpenTurn {
    pub head: Head,
    pub turn: Turn,
    /// The start of each memory in the prompt, with its score.
    pub recalled: Vec<Memory>,
    pub state_before: State,
    /// The turn's result so far.
    pub end: TurnEnd,
    /// A digest of each tool exchange that a request has brought.
    pub heard: Vec<String>,
}

#[derive(Deserialize, FromRow)]
struct Row {
    id: String,
    character_id: String,
    user_id: String,
    conversation_id: String,
    root: String,
    request: String,
    number: i64,
    awaits_tools: Flag,
    expires: Micros,
    plan: Json<TurnPlan>,
    message: Json<String>,
    body: String,
}

impl Row {
    fn head(self) -> Head {
        let Row { id, character_id, user_id, conversation_id, root, request, .. } = self;
        let who = make!(Who { character_id, user_id, conversation_id });
        let (number, awaits_tools, expires) = (self.number as u64, self.awaits_tools.0, self.expires.0);
        Head { id, who, root, request, number, awaits_tools, expires, plan: self.plan.0 }
    }

    fn whole(mut self) -> Result<OpenTurn> {
        let texts = Texts { message: std::mem::take(&mut self.message.0), reply: String::new() };
        let stored: StoredOpenTurn = texts.restore(&self.body)?;
        let StoredOpenTurn {
            mut event,
            work,
            answers,
            prompt,
            used,
            streamed,
            quoted,
            state_before,
            end,
            heard,
            recalled,
            ..
        } = stored;
        let records = events::unpack(&stored.events, &texts)?;
        event.payload.insert("message".into(), texts.message.into());
        let head = self.head();
        let (root, number, is_continuation) = (head.root.clone(), head.number, head.plan.continues.is_some());
        let turn =
            Turn { event, root, number, is_continuation, work, answers, records, prompt, used, streamed, quoted };
        Ok(OpenTurn { head, turn, recalled, state_before, end, heard })
    }
}

fn heads(condition: Statement) -> impl Query<Output = Vec<Head>> {
    sql!(format!("SELECT {HEAD}, '\"\"' AS message, '' AS body FROM open_turns")).then(condition).each(Row::head)
}

fn whole(condition: Statement) -> impl Query<Output = Option<OpenTurn>> {
    let row = sql!(format!("SELECT {HEAD}, message, body FROM open_turns")).then(condition).first();
    row.try_map(|row: Option<Row>| row.map(Row::whole).transpose())
}

fn scene(who: &Who) -> String {
    Owners::of(&who.user_id, &who.conversation_id).scene
}

pub fn save(open: OpenTurn) -> Statement {
    let OpenTurn { head, turn, recalled, state_before, end, heard } = open;
    let Turn { mut event, work, answers, records, prompt, used, streamed, quoted, .. } = turn;
    let texts = Texts { message: event.text("message").into(), reply: String::new() };
    event.payload.insert("message".into(), "".into());
    let own = Author::of(&head.who.user_id, &head.who.conversation_id);
    let quotes = quotes(quoted.iter().chain([&own]));
    let events = events::pack(&records, &texts);
    let stored = StoredOpenTurn {
        event,
        work,
        answers,
        prompt,
        recalled,
        used,
        streamed,
        quoted,
        state_before,
        end,
        heard,
        events,
    };
    sql!(
        "INSERT INTO open_turns (id, character_id, user_id, conversation_id, scene, root, request, number, awaits_tools,
            quotes, expires, plan, message, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)
        ON CONFLICT (id) DO UPDATE SET awaits_tools = ?9, quotes = ?10, expires = ?11, body = ?14",
        &head.id,
        &head.who.character_id,
        &head.who.user_id,
        &head.who.conversation_id,
        scene(&head.who),
        &head.root,
        &head.request,
        head.number,
        head.awaits_tools,
        quotes,
        head.expires,
        json(&head.plan),
        json(&texts.message),
        texts.elide(json(&stored))
    )
}

pub fn get(id: &str) -> impl Query<Output = Option<OpenTurn>> + use<> {
    whole(sql!("WHERE id = ?", id))
}

pub fn head(id: &str) -> impl Query<Output = Option<Head>> + use<> {
    heads(sql!("WHERE id = ?", id)).map(|mut heads| heads.pop())
}

/// One of the [binding edits](cuecard::engine::Work::binding_edits) of an open turn.
pub struct PendingEdit {
    pub root: String,
    pub edit: Edit,
}

/// Reads those of the user's open turns with the character, in any conversation. Of several attempts at a turn, one
/// counts.
pub fn pending_edits(who: &Who, now: Time) -> impl Query<Output = Vec<PendingEdit>> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        root: String,
        body: String,
    }
    let theirs = sql!(
        "SELECT root, body FROM open_turns WHERE character_id = ? AND user_id = ?",
        &who.character_id,
        &who.user_id
    )
    .and("conversation_id = ?", who.user_id.is_empty().then_some(&who.conversation_id))
    .then(sql!(
        r#"AND expires > ? AND (body LIKE '%"Add":-%' OR body LIKE '%"Set":%') ORDER BY root, expires DESC"#,
        now
    ));
    theirs.rows().try_map(|mut rows: Vec<Row>| {
        rows.dedup_by(|later, first| later.root == first.root);
        let mut all = Vec::new();
        for Row { root, body } in rows {
            let stored: StoredOpenTurn = Texts::default().restore(&body)?;
            all.extend(stored.work.binding_edits().map(|edit| PendingEdit { root: root.clone(), edit }));
        }
        Ok(all)
    })
}

/// The newest turn that waits for the results of tools, and began with this request.
pub fn awaiting_tools(who: &Who, request: &str, now: Time) -> impl Query<Output = Option<OpenTurn>> + use<> {
    whole(sql!(
        "WHERE character_id = ? AND scene = ? AND user_id = ? AND request = ? AND awaits_tools = 1 AND expires > ?
        ORDER BY expires DESC LIMIT 1",
        &who.character_id,
        scene(who),
        &who.user_id,
        request,
        now
    ))
}

/// The turn that has raised this event.
pub fn holding(event_id: &str) -> impl Query<Output = Option<OpenTurn>> + use<> {
    let [first, later] =
        [format!("\"{event_id}\""), events::trace_of_id(event_id)].map(|trace| containing(&escaped(&trace)));
    whole(sql!("WHERE body LIKE ? ESCAPE '!' OR body LIKE ? ESCAPE '!' LIMIT 1", first, later))
}

/// What another turn in the same conversation has to know of an open one.
#[derive(Deserialize, FromRow)]
pub struct Neighbour {
    pub user_id: String,
    pub root: String,
    pub request: String,
    pub number: i64,
}

pub fn in_scene(who: &Who, now: Time) -> impl Query<Output = Vec<Neighbour>> + use<> {
    let text =
        "SELECT user_id, root, request, number FROM open_turns WHERE character_id = ? AND scene = ? AND expires > ?";
    sql!(text, &who.character_id, scene(who), now).rows()
}

pub fn expired(now: Time, limit: u32) -> impl Query<Output = Vec<Head>> {
    heads(sql!("WHERE expires <= ? LIMIT ?", now, limit))
}

pub fn prolong(id: &str, now: Time, until: Time) -> Statement {
    sql!("UPDATE open_turns SET expires = ? WHERE id = ? AND expires > ?", until, id, now)
}

pub fn delete(id: &str) -> Statement {
    sql!("DELETE FROM open_turns WHERE id = ?", id)
}
