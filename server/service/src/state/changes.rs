//! The plain value that a decision leaves to be committed.

use super::{Context, Told, addressed_like};
use crate::library::Draft;
use crate::schedule;
use crate::service::Service;
use cuecard::api::Who;
use cuecard::catalog;
use cuecard::engine::{Delayed, Outcome, Owners, Record, SPEAKS_FIRST, Write, clock};
use cuecard::model::{Author, Event, ExecutionLog, LogLevel, LoreEntry, Status, Time};
use cuecard_store::formats::{Texts, speech::Speak};
use cuecard_store::tables::events::{self, Origin};
use cuecard_store::tables::jobs::{Kind, NewJob, Webhook};
use cuecard_store::tables::{claims, ledger, logs, participants, states};
use cuecard_store::{Commit, digest};

pub(crate) struct Changes {
    pub statements: Commit,
    pub draft: Draft,
    /// Whether anything was changed that another decision on this state could depend on. History alone is not.
    pub is_guarded: bool,
    /// The people besides the user whose words the events and the answer may hold.
    pub quoted: Vec<Author>,
    pub told: Told,
    pub news: News,
    pub(super) changes_global_slot: bool,
    who: Who,
    pub(super) now: Time,
}

/// What the rest of the process is told once the commit has gone through.
#[derive(Default)]
pub(crate) struct News {
    pub has_lines: bool,
    pub has_due_jobs: bool,
    /// How a turn has ended, as its label in the metrics.
    pub turn: Option<&'static str>,
    events: u64,
    runs: Vec<Status>,
    /// Each `log` action's hook, level and text.
    logged: Vec<(String, LogLevel, String)>,
}

/// What an outcome came from.
pub(crate) struct Source<'a> {
    pub event: &'a Event,
    /// The turn's id and its root. Both are empty outside turns.
    pub turn_id: &'a str,
    pub root: &'a str,
}

impl<'a> Source<'a> {
    pub fn event(event: &'a Event) -> Self {
        Self { event, turn_id: "", root: "" }
    }
}

impl Changes {
    pub fn new(context: &Context) -> Self {
        Self {
            statements: Commit::new(),
            draft: Draft::new(context.library.clone()),
            is_guarded: false,
            quoted: Vec::new(),
            told: Told::default(),
            news: News::default(),
            changes_global_slot: false,
            who: context.who.clone(),
            now: context.now,
        }
    }

    /// Adds statements that other work on this state could depend on.
    pub fn guarded(&mut self, statements: impl IntoIterator<Item = cuecard_store::Statement>) {
        let before = self.statements.len();
        self.statements.extend(statements);
        self.is_guarded |= self.statements.len() > before;
    }

    /// Notes a turn or a posted event, which ends its chat's silence: timers start afresh, and waiting nudges go.
    /// What a character says first is no such activity.
    pub fn note_activity(&mut self, event: &Event, is_message: bool) {
        if event.user_id.is_empty() && event.conversation_id.is_empty() || event.metadata.contains_key(SPEAKS_FIRST) {
            return;
        }
        self.statements.push(participants::note_activity(event, self.now));
        if is_message || self.draft.library.rules.listening(catalog::IDLE).next().is_some() {
            self.drop_nudges(&schedule::chat_of(event));
            self.guarded(schedule::restart_silence(&self.draft.library, &self.who, event, self.now));
        }
    }

    pub fn add_history(&mut self, records: &mut [Record], logs: &[ExecutionLog], origin: Origin, texts: &Texts) {
        records.iter_mut().for_each(Record::shorten);
        self.statements.extend(events::add(records, origin, texts, &self.quoted, self.now));
        let channel = records.first().map(|record| record.event.channel()).unwrap_or_default();
        self.statements.extend(logs.iter().map(|log| logs::add(log, &channel, self.now)));
        self.news.events += if origin == Origin::FailedTurn { 0 } else { records.len() as u64 };
        self.news.runs.extend(logs.iter().map(|log| log.status));
    }

    /// All that work outside a turn has decided, with its history.
    pub fn conclude(&mut self, mut outcome: Outcome, event: &Event) {
        self.quoted.append(&mut outcome.work.ranked);
        self.add_history(&mut outcome.records, &outcome.work.logs, Origin::Event, &Texts::default());
        self.add_effects(&outcome, &Source::event(event));
    }

    /// All but the history. Answers the lore entries that were new.
    pub fn add_effects(&mut self, outcome: &Outcome, source: &Source) -> Vec<Write> {
        let (who, now) = (self.who.clone(), self.now);
        let owners = Owners::of(&who.user_id, &who.conversation_id);
        let changed = owners.all().into_iter().zip(&outcome.slots);
        self.guarded(changed.filter_map(|(owner, slot)| Some(states::save(&who.character_id, owner, slot.as_ref()?))));
        self.changes_global_slot |= matches!(outcome.slots, [.., Some(_)]);
        self.guarded(outcome.changes.iter().map(|change| ledger::add(&who, &owners, change, now)));
        self.guarded(outcome.work.claims.iter().map(|claim| claims::add(claim, &who, source.root)));

        self.told.source = source.turn_id.into();
        let mut new_lore = Vec::new();
        for write in &outcome.work.writes {
            match write {
                Write::Memory(memory) => self.told.memories.push(memory.as_ref().clone()),
                Write::Lore { book_id, entry } => new_lore.extend(self.add_lore(book_id, entry)),
                Write::Log { hook_id, level, message } => {
                    self.news.logged.push((hook_id.clone(), *level, message.clone()))
                }
                Write::Webhook { key, hook_id, url, secret, body } => {
                    let body = &Webhook { url: url.clone(), secret: secret.clone(), body: body.clone() };
                    let (id, event) = (&job_id("msg", source.root, key), source.event);
                    let job = NewJob {
                        id,
                        kind: Kind::Webhook,
                        hook_id,
                        holder: source.root,
                        target: url,
                        event,
                        due: now,
                        body,
                    };
                    self.guarded([job.queue(now)]);
                    self.news.has_due_jobs = true;
                }
                Write::Delay { key, seconds, rest } => {
                    self.delay(source.root, key, now + clock::seconds(*seconds), rest)
                }
                Write::Speak { key, speech } => {
                    let (chat, instruction) = (addressed_like(source.event), speech.instruction.clone());
                    let speak = Speak { chat, instruction, holder: String::new(), is_counted: false };
                    self.speak(&job_id("job", source.root, key), &speech.hook_id, source.root, &speak);
                }
                Write::ToOwner { key, content } => {
                    self.tell_owner(&job_id("out", source.root, key), source.event, content)
                }
                Write::Unasked { .. } | Write::LeftOut { .. } => {}
            }
        }
        new_lore
    }

    pub fn delay(&mut self, root: &str, key: &str, due: Time, rest: &Delayed) {
        let (id, Delayed { hook_id, event, .. }) = (&job_id("job", root, key), rest);
        self.guarded([
            NewJob { id, kind: Kind::Delay, hook_id, holder: root, target: "", event, due, body: rest }.queue(self.now)
        ]);
    }

    fn add_lore(&mut self, book_id: &str, entry: &LoreEntry) -> Option<Write> {
        let mut entry = Box::new(entry.clone());
        entry.author = Some(self.author()).filter(|author| *author != Author::default());
        let is_new = self.draft.add_lore(book_id, &entry, &self.who.character_id);
        is_new.then(|| Write::Lore { book_id: book_id.into(), entry })
    }

    pub fn author(&self) -> Author {
        Author::of(&self.who.user_id, &self.who.conversation_id)
    }
}

/// Within a turn the id is the same in each regenerate, so that nothing is queued twice.
fn job_id(prefix: &str, root: &str, key: &str) -> String {
    if root.is_empty() { clock::new_id(prefix) } else { format!("{prefix}_{}", digest(&[root, key])) }
}

impl News {
    pub(super) fn publish(self, service: &Service) {
        let metrics = &service.metrics;
        metrics.events.inc_by(self.events);
        self.runs.iter().for_each(|status| _ = metrics.runs.get_or_create(&[("status", status.key())]).inc());
        self.turn.into_iter().for_each(|outcome| _ = metrics.turns.get_or_create(&[("outcome", outcome)]).inc());
        if self.has_lines || !self.runs.is_empty() {
            service.logged.notify_waiters();
        }
        if self.has_due_jobs {
            service.queued.notify_waiters();
        }
        // The text is a quoted field, so that a user's line breaks cannot forge a line of the log.
        for (hook, level, text) in self.logged {
            match level {
                LogLevel::Debug => tracing::debug!(target: "hook", hook, text),
                LogLevel::Warning => tracing::warn!(target: "hook", hook, text),
                LogLevel::Error => tracing::error!(target: "hook", hook, text),
                _ => tracing::info!(target: "hook", hook, text),
            }
        }
    }
}
