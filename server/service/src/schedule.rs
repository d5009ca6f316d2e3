//! When idle and cron timers are set, moved and cancelled, and when memory upkeep is due. `due_jobs` runs them.

use crate::json;
use crate::library::Library;
use chrono::TimeDelta;
use chrono_tz::Tz;
use cuecard::api::Who;
use cuecard::engine::{Rule, clock};
use cuecard::model::{CronPer, Event, Time};
use cuecard::{catalog, make};
use cuecard_store::tables::jobs::{self, Kind, NewJob};
use cuecard_store::{Commit, Statement, digest};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// The silence after which memory upkeep reads the turns that have not filled a round.
const UPKEEP_SILENCE: TimeDelta = TimeDelta::minutes(10);

/// The body of a job that sets a timer in each active chat.
#[derive(Serialize, Deserialize)]
pub struct Sweep {
    /// [`Kind::Idle`] or [`Kind::Tick`].
    pub sets: Kind,
    /// When the sweep began.
    pub began: Time,
    /// The last participant of the page before.
    pub after: Who,
}

pub fn idle_time(rule: &Rule) -> Option<TimeDelta> {
    rule.hook.idle_s.filter(|_| rule.hook.enabled && rule.listens_to(catalog::IDLE)).map(clock::seconds)
}

fn cron_line(rule: &Rule) -> Option<&str> {
    rule.hook.cron.as_deref().filter(|_| rule.hook.enabled && rule.listens_to(catalog::CRON))
}

pub fn chat_of(event: &Event) -> String {
    jobs::chat(&event.character_id, &event.user_id, &event.conversation_id, &event.connector_id)
}

pub fn timer_event(kind: Kind, who: Who, group_id: &str, channel: &str, connector_id: &str) -> Event {
    make!(Event {
        kind: if kind == Kind::Idle { catalog::IDLE } else { catalog::CRON }.into(),
        source: "timer".into(),
        character_id: who.character_id,
        user_id: who.user_id,
        conversation_id: who.conversation_id,
        group_id: group_id.into(),
        connector_id: connector_id.into(),
        payload: json::object(json!({"channel": channel})),
    })
}

/// Whether timers of this kind go off once for each user, and not once in each chat.
pub fn is_per_user(kind: Kind, rule: &Rule) -> bool {
    kind == Kind::Tick && rule.hook.cron_per == Some(CronPer::User)
}

/// Sets a timer. A hook has one of a kind in each chat, or for each user. `write` decides what becomes of one that is
/// already set.
pub fn set_timer(
    kind: Kind,
    rule: &Rule,
    event: &Event,
    due: Time,
    write: impl FnOnce(&NewJob<Event>) -> Statement,
) -> Statement {
    let name = match kind {
        Kind::Idle => "idle",
        Kind::Cron => "cron",
        _ => "tick",
    };
    let Event { character_id, user_id, .. } = event;
    let whose =
        if is_per_user(kind, rule) && !user_id.is_empty() { digest(&[character_id, user_id]) } else { chat_of(event) };
    let (id, hook_id) = (&format!("{name}:{}:{whose}", rule.hook.id), &rule.hook.id);
    write(&NewJob { id, kind, hook_id, holder: "", target: "", event, due, body: event })
}

/// Starts the silence of the event's chat afresh, for each idle hook that covers it.
pub fn restart_silence(library: &Library, who: &Who, event: &Event, now: Time) -> Commit {
    let covering = library
        .rules
        .listening(catalog::IDLE)
        .filter(|rule| rule.covers(library, &who.character_id, &who.user_id, &who.conversation_id));
    let timer = |rule| {
        let due = now + idle_time(rule)?;
        let idle = timer_event(Kind::Idle, who.clone(), &event.group_id, &event.channel(), &event.connector_id);
        Some(set_timer(Kind::Idle, rule, &idle, due, |job| job.replace(now)))
    };
    covering.filter_map(timer).collect()
}

pub fn sweep(rule: &Rule, sweep: &Sweep, now: Time) -> Statement {
    let (id, event) = (&clock::new_id("sweep"), &Event::default());
    NewJob { id, kind: Kind::Sweep, hook_id: &rule.hook.id, holder: "", target: "", event, due: now, body: sweep }
        .queue(now)
}

/// Brings a hook's timers in line with it, after a save or a delete.
pub fn reschedule(id: &str, old: Option<&Rule>, new: Option<&Rule>, zone: Tz, now: Time) -> Commit {
    let mut commit = Commit::new();
    commit.extend(match (old.and_then(idle_time), new.and_then(idle_time)) {
        (None, None) => None,
        (Some(_), None) => Some(jobs::cancel_timers(Kind::Idle, id)),
        (Some(before), Some(after)) => (before != after).then(|| jobs::shift_timers(Kind::Idle, id, after - before)),
        // A hook that has just become an idle hook also sets timers in the chats that are already silent.
        (None, Some(_)) => {
            new.map(|rule| sweep(rule, &Sweep { sets: Kind::Idle, began: now, after: Who::default() }, now))
        }
    });
    if old.and_then(cron_line).is_some() {
        commit.push(jobs::cancel_timers(Kind::Cron, id));
    }
    commit.extend(new.and_then(|rule| next_cron(rule, zone, now, now)));
    commit
}

/// Sets the hook's timer to its first cron time after a moment. A timer that is already due is left, so that it still
/// runs.
pub fn next_cron(rule: &Rule, zone: Tz, after: Time, now: Time) -> Option<Statement> {
    let due = clock::next_cron(cron_line(rule)?, rule.zone.unwrap_or(zone), after).ok()?;
    Some(set_timer(Kind::Cron, rule, &Event::default(), due, |job| job.replace_unless_due(now)))
}

/// Sets every cron time anew, for when the server's time zone may have changed.
pub fn rezone(library: &Library, now: Time) -> Commit {
    library.rules.listening(catalog::CRON).filter_map(|rule| next_cron(rule, library.zone, now, now)).collect()
}

/// A character, user and conversation have one job of each name, which is moved to `due`.
fn chat_job(name: &str, kind: Kind, chat: &Event, due: Time, now: Time) -> Statement {
    let id = &format!("{name}:{}", digest(&[&chat.character_id, &chat.user_id, &chat.conversation_id, &chat.group_id]));
    NewJob { id, kind, hook_id: "", holder: "", target: "", event: chat, due, body: chat }.replace(now)
}

/// Schedules memory upkeep after the turn with this number: at once if it completes a round of `every` turns, and in
/// any case after a silence.
pub fn upkeep(chat: &Event, number: u64, every: u32, now: Time) -> Commit {
    let round = number.is_multiple_of(every.into()).then(|| chat_job("upkeep", Kind::Upkeep, chat, now, now));
    round.into_iter().chain([chat_job("upkeep-in-silence", Kind::Upkeep, chat, now + UPKEEP_SILENCE, now)]).collect()
}

pub fn summary(chat: &Event, now: Time) -> Statement {
    chat_job("summary", Kind::Summary, chat, now, now)
}
