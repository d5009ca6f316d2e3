//! A batch: the messages of one user that are handled as one turn, and whom they are for.

use crate::connectors::commands::{self, BuiltIn};
use crate::connectors::incoming::{Incoming, Piece};
use crate::connectors::merging::Waiting;
use crate::connectors::record::record;
use crate::connectors::running::RunningConnector;
use crate::connectors::settling::{EditableTurn, Settlement};
use crate::connectors::speakers::{self, Speakers};
use crate::error::Result;
use chrono::TimeDelta;
use cuecard::api::{Connector, Who};
use cuecard::engine::clock;
use cuecard::{make, text::clip};
use cuecard_store::Commit;
use cuecard_store::tables::messages::{Line, Role};
use cuecard_store::tables::{inbox, participants};
use std::sync::Arc;

/// A message that is older than this when its turn comes, as after downtime, is recorded and not answered.
const STALE_AFTER: TimeDelta = TimeDelta::minutes(5);

pub struct Batch<'a> {
    pub running: &'a RunningConnector,
    pub connector: Arc<Connector>,
    pub speakers: Speakers,
    pub settlement: Settlement,
    /// The turn's message id. A second attempt after a crash has the same id, and so counts as a regenerate.
    pub turn_key: String,
    /// The character who is quoted, or whose command it is.
    pub addressee: Option<String>,
    /// Whether the message is a command that a hook answers.
    pub is_command: bool,
    /// Whether the user typed the name of anyone who may speak.
    names_anyone: bool,
    earlier: Vec<Incoming>,
    last: Incoming,
}

pub fn is_stale(message: &Incoming) -> bool {
    clock::now() - message.sent_at > STALE_AFTER
}

/// Returns the first character that has a hook for this message as a command.
pub fn commanded(running: &RunningConnector, speakers: &Speakers, message: &Incoming) -> Option<String> {
    // A command that names another bot is not read as typed.
    if matches!(message.pieces.first(), Some(Piece::Other(_))) {
        return None;
    }
    let text = message.text(None);
    let has_command = |character_id: &&String| {
        let (user_id, conversation_id) = (message.user_id.clone(), message.conversation_id.clone());
        let who = make!(Who { character_id: String::clone(character_id), user_id, conversation_id });
        speakers.library.rules.is_command(&*speakers.library, &who, running.platform.channel(), &text)
    };
    speakers.character_ids.iter().find(has_command).cloned()
}

impl<'a> Batch<'a> {
    /// Returns `None` if `taken` is empty.
    pub fn new(
        running: &'a RunningConnector,
        connector: Arc<Connector>,
        speakers: Speakers,
        taken: Vec<Waiting>,
    ) -> Option<Self> {
        let (keys, mut earlier): (Vec<_>, Vec<_>) = taken.into_iter().map(|one| (one.key, one.message)).unzip();
        let turn_key = keys.first()?.clone();
        let editable = EditableTurn { turn_key: turn_key.clone(), messages: earlier.clone(), edits: 0 };
        let last = earlier.pop()?;

        let mut event = running.event(&last.conversation_id);
        (event.character_id, event.user_id) = (speakers.first().into(), last.user_id.clone());
        event.payload.insert("user_name".into(), clip(&last.user_name, 200).into());
        if last.is_group || speakers.cast.is_some() {
            event.group_id = speakers::group_id(&connector).into();
        }
        let (reply_to, title) =
            if last.is_group { (last.id.clone(), last.chat_title.clone()) } else { Default::default() };
        let settlement = Settlement { event, keys, reply_to, title, editable: last.is_editable.then_some(editable) };
        Some(Self {
            running,
            connector,
            speakers,
            settlement,
            turn_key,
            addressee: None,
            is_command: false,
            names_anyone: false,
            earlier,
            last,
        })
    }

    /// Replaces the batch's messages with those of an earlier turn that has been edited, so that the turn runs again.
    pub fn replace_with_edited(&mut self, edited: EditableTurn) {
        if let Some((last, earlier)) = edited.messages.split_last() {
            (self.last, self.earlier) = (last.clone(), earlier.into());
        }
        self.turn_key.clone_from(&edited.turn_key);
        self.settlement.editable = Some(edited);
    }

    pub fn last(&self) -> &Incoming {
        &self.last
    }

    pub fn messages(&self) -> impl Iterator<Item = &Incoming> {
        self.earlier.iter().chain([&self.last])
    }

    /// Finds out whom the messages are for, by what they quote and by any command in them.
    pub async fn find_addressee(&mut self) -> Result<()> {
        let (running, mut quoted) = (self.running, None);
        for message in self.earlier.iter_mut().chain([&mut self.last]) {
            if !message.reply_to.is_empty() {
                let key = running.inbox.sent_key(&message.conversation_id, &message.reply_to);
                let speaker = running.service.store.load(inbox::speaker(&key)).await?;
                message.is_for_bot |= speaker.is_some();
                quoted = speaker.or(quoted);
            }
            running.platform.fill_in_details(message).await;
        }
        let commanded = commanded(running, &self.speakers, &self.last).filter(|_| self.earlier.is_empty());
        self.is_command = commanded.is_some();
        if self.is_command {
            self.settlement.editable = None;
        }
        self.names_anyone = self.finds_name().await?;
        let quoted = quoted.filter(|id| self.speakers.character_ids.contains(id) && !self.names_anyone);
        self.addressee = commanded.or(quoted);
        Ok(())
    }

    async fn finds_name(&self) -> Result<bool> {
        let typed = self.typed();
        if !self.speakers.is_named_in(&typed, Vec::new()) {
            return Ok(false);
        }
        let users = participants::names_within(&self.last.conversation_id, &typed);
        Ok(self.speakers.is_named_in(&typed, self.running.service.store.read(users).await?))
    }

    /// What the user typed in all the messages.
    pub fn typed(&self) -> String {
        self.messages().map(Incoming::typed).collect::<Vec<_>>().join("\n")
    }

    /// Returns the built-in command that the batch asks for. In a group only `/start` works, and only when it is
    /// addressed to this bot.
    pub fn built_in(&self) -> Option<BuiltIn> {
        let applies = |command: &BuiltIn| !self.last.is_group || *command == BuiltIn::Start && self.last.calls_bot();
        commands::built_in(&self.last.typed()).filter(|command| !self.is_command && applies(command))
    }

    pub fn wants_answer(&self) -> bool {
        let is_called = self.is_command || self.messages().any(Incoming::calls_bot) || self.names_anyone;
        !self.last.is_group || is_called || fastrand::f64() < self.connector.chime_in_chance
    }

    /// Each message as the transcript has it. A command loses its mention of the bot, which would hide it from hooks.
    pub fn texts(&self) -> Vec<String> {
        let bot_name = (!self.is_command).then(|| self.speakers.bot_name(self.addressee.as_deref()));
        self.messages().map(|message| message.text(bot_name.as_deref())).collect()
    }

    pub fn line(&self, role: Role, character_id: &str, content: &str) -> Line {
        let (user_id, user_name) = (self.last.user_id.clone(), self.settlement.event.text("user_name").into());
        Line { role, character_id: character_id.into(), user_id, user_name, content: content.into(), ..Line::default() }
    }

    /// Adds lines to the transcript without a turn. `also` must mark the batch's messages as handled.
    pub async fn record(&self, lines: Vec<Line>, also: Commit) -> Result<()> {
        record(&self.running.service, self.settlement.key(), &self.settlement.event, lines, also).await
    }
}
