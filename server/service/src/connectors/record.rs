//! Puts lines into a transcript without a turn: those that get no answer, and a greeting.

use crate::error::Result;
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation};
use cuecard::api::Who;
use cuecard::engine::clock;
use cuecard::model::Event;
use cuecard_store::tables::conversations::{self, Conversation, TranscriptId};
use cuecard_store::tables::inbox;
use cuecard_store::tables::messages::{self, Line};
use cuecard_store::{Commit, Query};

/// Adds the lines, unless the inbox message with this key has been handled meanwhile. `also` must mark that message as
/// handled.
pub async fn record(service: &Service, key: &str, event: &Event, lines: Vec<Line>, also: Commit) -> Result<()> {
    let who = state::who(event);
    let transcript = TranscriptId::of(&who, &event.group_id);
    state::run(service, Record { key: key.into(), who, transcript, event: event.clone(), lines, also }, None).await
}

struct Record {
    key: String,
    who: Who,
    transcript: TranscriptId,
    event: Event,
    lines: Vec<Line>,
    also: Commit,
}

impl Operation for Record {
    type Loaded = Option<Conversation>;
    type Answer = ();

    fn who(&self) -> &Who {
        &self.who
    }

    fn other_key(&self) -> Option<String> {
        state::transcript_key(&self.transcript)
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Self::Loaded)> {
        let query = (common, inbox::still_waits(&self.key), conversations::get(&self.transcript));
        let (common, still_waits, conversation) = service.store.load(query).await?;
        Ok((common, still_waits.then_some(conversation)))
    }

    fn decide(&self, context: Context, conversation: &Self::Loaded) -> Decision<()> {
        let (Self { transcript, event, .. }, mut changes) = (self, Changes::new(&context));
        let Some(conversation) = conversation else { return Ok(((), changes)) };
        let mut position = conversation.last_position;
        for line in &self.lines {
            position += 1;
            let line = Line { id: clock::new_id("line"), position, at: context.now, ..line.clone() };
            changes.guarded([messages::add(&transcript.key, &line, true)]);
        }
        let (channel, user_name) = (event.channel(), event.text("user_name"));
        changes.guarded([conversations::advance(transcript, position, &channel, &user_name, Some(context.now))]);
        changes.note_activity(event, true);
        changes.guarded(self.also.iter().cloned());
        changes.news.has_lines = true;
        Ok(((), changes))
    }
}
