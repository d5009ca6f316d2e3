//! The turn behind one gateway request. If the request goes away first, the turn is given up.

use super::request::Request;
use crate::{prelude::*, turn};

/// Messages that take more than this, as with pictures, are left out of the timeline.
const MAX_SENT_BYTES: usize = 1 << 20;

pub struct Ticket {
    app: App,
    /// A background call has none.
    turn_id: Option<String>,
    is_settled: bool,
    sent: Option<Value>,
    /// Whether the reply must be held until it is whole.
    pub holds_reply: bool,
}

/// What becomes of the model's answer.
pub enum Verdict {
    Unchanged,
    Reply(String),
    /// This reply goes out in place of the tool calls.
    Blocked(String),
}

impl Ticket {
    pub fn new(app: &App, request: &Request) -> Self {
        let turn_id = request.opening.as_ref().map(|opening| opening.turn_id.clone());
        Self { app: app.clone(), turn_id, is_settled: false, sent: None, holds_reply: false }
    }

    pub fn turn_id(&self) -> Option<&str> {
        self.turn_id.as_deref()
    }

    /// Begins the turn, or continues the one that waits for these tool results, and amends the request. Answers the
    /// reply if a hook has blocked the turn.
    pub async fn open(&mut self, request: &mut Request) -> Result<Option<String>> {
        let Some(opening) = request.opening.clone() else { return Ok(None) };
        let (tools, results) = (std::mem::take(&mut request.tools), std::mem::take(&mut request.results));
        let opened = self.app.transact(move |tx, attempt| {
            let mut waiting = if results.is_empty() { None } else { opening.waiting(tx)? };
            // Results that the turn has had are a retry, which starts it over.
            match waiting.take_if(|turn| turn.hears(&tools)) {
                Some(waiting) => waiting.use_tools(tx, attempt, None, &results),
                None => turn::begin(tx, attempt, &opening, &tools),
            }
        });
        let turn = opened.await?;
        (self.turn_id, self.is_settled) = (Some(turn.id().into()), !turn.is_open());
        if self.is_settled {
            return Ok(Some(turn.end.reply));
        }
        request.amend(&turn.prompt);
        self.holds_reply = request.body["stream"] == true && turn.may_alter_reply(&self.app.library());
        let messages = &request.body["messages"];
        self.sent = (request.by_admin && crate::json::text(messages).len() <= MAX_SENT_BYTES).then(|| messages.clone());
        Ok(None)
    }

    /// Commits the turn or, if the model asks for tools, leaves it open for their results.
    pub async fn close(&mut self, chunk: Option<String>, raw: String, calls: Vec<ToolStep>) -> Result<Verdict> {
        let (Some(id), sent) = (self.turn_id.clone(), self.sent.take()) else { return Ok(Verdict::Unchanged) };
        let closed = self.app.transact(move |tx, attempt| {
            let mut turn = tx.turn(&id)?;
            turn.sent.clone_from(&sent);
            if calls.is_empty() {
                return turn.finish(tx, attempt, chunk.as_deref(), &raw).map(|end| Verdict::Reply(end.reply));
            }
            match turn.use_tools(tx, attempt, chunk.as_deref(), &calls)? {
                turn if turn.is_open() => turn.wait_for_tools(tx).map(|()| Verdict::Unchanged),
                turn => Ok(Verdict::Blocked(turn.end.reply)),
            }
        });
        closed.await.inspect(|_| self.is_settled = true)
    }

    pub fn fail(&mut self, cause: &str) -> impl Future<Output = ()> + use<> {
        let (app, cause, sent) = (self.app.clone(), cause.to_owned(), self.sent.take());
        let open = self.turn_id.clone().filter(|_| !std::mem::replace(&mut self.is_settled, true));
        async move {
            let Some(id) = open else { return };
            let abandon = move |tx: &Tx| {
                let mut turn = tx.turn(&id)?;
                turn.sent = sent;
                turn.abandon(tx, &cause)
            };
            // A turn that cannot be given up now expires by itself.
            _ = app.store.write(abandon).await;
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if !self.is_settled && self.turn_id.is_some() {
            let failing = self.fail("the client went away");
            self.app.tasks.spawn(failing);
        }
    }
}
