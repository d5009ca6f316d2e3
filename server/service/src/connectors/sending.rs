//! Sends a chat's queued messages in order.
//!
//! Each part is noted as sent once the platform has taken it. If the process dies or the connection breaks between
//! the two, that one part goes again.

use super::access::{self, Access};
use super::platform::SendError;
use super::running::RunningConnector;
use super::speakers::Speakers;
use super::splitting;
use crate::error::Result;
use cuecard::api::Connector;
use cuecard::engine::clock;
use cuecard::turn::wording;
use cuecard::{Problem, say, text::clip};
use cuecard_store::tables::inbox::NewRow;
use cuecard_store::tables::jobs::Status;
use cuecard_store::tables::outgoing::{self, Body, Outgoing};
use cuecard_store::{Commit, Statement};
use std::time::Duration;
use tokio::time::sleep;

const MAX_NAME_CHARS: usize = 100;
/// The seconds before each retry. The last goes for all that follow.
const BACK_OFF: [u64; 5] = [1, 1, 2, 4, 8];
/// How long a bubble takes to type: a time for each byte, up to a limit.
const TYPING_PER_BYTE: Duration = Duration::from_millis(25);
const LONGEST_TYPING: Duration = Duration::from_secs(3);

/// Sends the chat's queued messages, and returns when none is left or the connector stops.
pub async fn drain(running: &RunningConnector, conversation_id: &str) -> Result<()> {
    while !running.stop.is_cancelled() {
        let now = clock::now();
        let Some(job) = running.service.store.load(outgoing::next(&running.id, conversation_id, now)).await? else {
            break;
        };
        match (job.due() - now).to_std() {
            // The owner may discard it meanwhile, so it is read again.
            Ok(wait) => _ = running.stop.run_until_cancelled(sleep(wait.min(Duration::from_secs(1)))).await,
            Err(_) => send(running, &job).await?,
        }
    }
    Ok(())
}

async fn send(running: &RunningConnector, job: &Outgoing) -> Result<()> {
    let connector = running.settings()?;
    let body = match job.body() {
        Ok(body) if is_welcome(&connector, job, &body) => body,
        Ok(_) => {
            let problem = Problem::new("", "not_allowed", say!("this chat is not allowed", "这个聊天不在允许之列"));
            return note(running, vec![outgoing::fail(&job.id, &problem)]).await;
        }
        Err(error) => return note(running, vec![outgoing::discard(&job.id)]).await.and(Err(error.into())),
    };
    let Body { message, reply_to, name } = &body;
    let name = name
        .clone()
        .unwrap_or_else(|| Speakers::of(running.service.library(), &connector).label(&message.character_id));
    let content = wording::unsigned(&message.content, &name);
    let label = if name.is_empty() { name } else { format!("{}: ", clip(&name, MAX_NAME_CHARS)) };
    let limit = running.platform.length_limit().saturating_sub(label.encode_utf16().count());
    let parts = splitting::parts(content, limit, connector.bubbles);

    let mut uncertainty = job.error().filter(|error| error.code == timed_out().code);
    for (index, part) in parts.iter().enumerate().filter(|(_, part)| part.end > job.progress as usize) {
        let words = content.get(part.clone()).unwrap_or_default();
        if connector.bubbles && index > 0 {
            let pause = LONGEST_TYPING.min(TYPING_PER_BYTE * words.len() as u32);
            running.stop.run_until_cancelled(running.typing(&job.conversation_id, sleep(pause))).await;
        }
        if running.stop.is_cancelled() {
            return Ok(());
        }
        let (text, quoted) = (format!("{label}{words}"), if index == 0 { reply_to.as_str() } else { "" });
        let mut commit = Commit::new();
        match running.platform.send(&job.conversation_id, &text, quoted).await {
            Ok(message_id) => commit.extend(remember(running, job, &body, &message_id)),
            Err(SendError::TimedOut) => uncertainty = Some(timed_out()),
            Err(SendError::Later(problem, wait)) => return note(running, vec![postpone(job, wait, &problem)]).await,
            Err(SendError::Refused(problem)) => return note(running, vec![outgoing::fail(&job.id, &problem)]).await,
            Err(SendError::Moved(to)) => return running.inbox.follow(&job.conversation_id, &to).await,
        }
        let status = match uncertainty {
            _ if index + 1 < parts.len() => Status::Pending,
            Some(_) => Status::Failed,
            None => Status::Done,
        };
        commit.push(outgoing::advance(&job.id, part.end as u64, status, uncertainty.as_ref()));
        note(running, commit).await?;
    }
    // With no part left to send, as for a blank message, nothing above has ended the job.
    let has_sent_any = parts.last().is_some_and(|last| last.end > job.progress as usize);
    if has_sent_any { Ok(()) } else { note(running, vec![outgoing::discard(&job.id)]).await }
}

/// Whether the chat may still be written to. A timer must not go on writing to a chat that the owner has since denied.
fn is_welcome(connector: &Connector, job: &Outgoing, body: &Body) -> bool {
    job.conversation_id == connector.owner_chat
        || access::of(connector, &body.message.user_id, &job.conversation_id) == Access::Allowed
}

/// Records a message that the bot has sent to a group, so that a reply to it is known to be for the bot, and for which
/// character.
fn remember(running: &RunningConnector, job: &Outgoing, body: &Body, message_id: &str) -> Option<Statement> {
    let (key, conversation_id) = (&running.inbox.sent_key(&job.conversation_id, message_id), &job.conversation_id);
    let row = NewRow { key, connector_id: &running.id, conversation_id, user_id: "" };
    (!body.message.group_id.is_empty()).then(|| row.sent(&body.message.character_id, clock::now()))
}

fn postpone(job: &Outgoing, wait: Duration, problem: &Problem) -> Statement {
    let usual = BACK_OFF.get(job.attempts as usize).or(BACK_OFF.last()).copied().unwrap_or_default();
    outgoing::postpone(&job.id, clock::now() + wait.max(Duration::from_secs(usual)), problem)
}

fn timed_out() -> Problem {
    let message = say!(
        "the platform did not answer in time; the message may have arrived, so it was not sent again",
        "平台没有及时应答；消息可能已经送达，因此没有重发"
    );
    Problem::new("", "timed_out", message)
}

/// Stores how far a message has come. It waits out an unavailable database, since a part that is not recorded would be
/// sent again.
async fn note(running: &RunningConnector, commit: Commit) -> Result<()> {
    loop {
        match running.service.store.write(commit.clone()).await.map_err(crate::Error::from) {
            Err(error) if error.is_transient() => sleep(Duration::from_millis(500)).await,
            outcome => return outcome.map(drop),
        }
    }
}
