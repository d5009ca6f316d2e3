//! Idle and cron timers and delayed steps: when they are queued, and what happens when they come due.

use super::{Attempt, Stage, who};
use crate::store::jobs::{self, Job, NewJob};
use crate::{json, prelude::*, store::Filter, token};
use cuecard::catalog;
use cuecard::engine::{Delayed, Rule};
use std::collections::HashSet;

/// A cron time that was missed by more than this, as when the server was down, is skipped.
const BADLY_OVERDUE: TimeDelta = TimeDelta::minutes(10);

fn idle_time(rule: &Rule) -> Option<TimeDelta> {
    rule.hook.idle_s.filter(|_| rule.hook.enabled && rule.listens_to(catalog::IDLE)).map(clock::seconds)
}

fn cron_line(rule: &Rule) -> Option<&str> {
    rule.hook.cron.as_deref().filter(|_| rule.hook.enabled && rule.listens_to(catalog::CRON))
}

/// What tells conversations apart. One without an id is a character's with a user.
fn chat(event: &Event) -> String {
    match event.conversation_id.as_str() {
        "" => token::digest(&[&event.character_id, &event.user_id]),
        id => token::digest(&[id]),
    }
}

fn timer_event(kind: &str, conversation: Conversation, group_id: String) -> Event {
    let Conversation { character_id, user_id, conversation_id, channel, .. } = conversation;
    let payload = json::object(json!({"channel": channel}));
    make!(Event {
        kind: kind.into(),
        source: "timer".into(),
        character_id,
        user_id,
        conversation_id,
        group_id,
        payload
    })
}

impl Tx<'_> {
    /// Notes a turn or a posted event, which starts its conversation's silence afresh.
    pub fn touch(&self, event: &Event) -> Result<()> {
        let Event { character_id, user_id, conversation_id, .. } = event;
        if user_id.is_empty() && conversation_id.is_empty() {
            return Ok(());
        }
        self.note_activity(event)?;
        let library = self.library();
        let timers = library
            .rules
            .listening(catalog::IDLE)
            .filter(|rule| rule.hook.covers(character_id, user_id, conversation_id));
        for (rule, idle) in timers.filter_map(|rule| Some((rule, idle_time(rule)?))) {
            let this = Filter::new(
                "character_id = ? AND user_id = ? AND conversation_id = ?",
                args![character_id, user_id, conversation_id],
            );
            for (conversation, group_id) in self.conversations(&this, 1, 0)? {
                self.set_timer(jobs::IDLE, rule, &timer_event(catalog::IDLE, conversation, group_id), self.now + idle)?;
            }
        }
        Ok(())
    }

    /// Activity outside a hook's scope does not move its timer, and yet ends the silence.
    fn had_last_word(&self, hook: &Hook, Event { conversation_id, .. }: &Event) -> Result<bool> {
        if conversation_id.is_empty() || !matches!(hook.scope, Scope::Character | Scope::User) {
            return Ok(true);
        }
        let latest = self.conversations(&Filter::new("conversation_id = ?", args![conversation_id]), 1, 0)?;
        Ok(latest.iter().all(|(last, _)| hook.covers(&last.character_id, &last.user_id, conversation_id)))
    }

    fn set_timer(&self, kind: &str, rule: &Rule, event: &Event, due: Time) -> Result<()> {
        let id = &format!("{kind}:{}:{}", rule.hook.id, chat(event));
        self.drop_job(id)?;
        self.queue(&NewJob { id, kind, hook_id: &rule.hook.id, holder: "", event, due, body: event })
    }

    /// Brings a hook's timers in line with it, after a save or a delete.
    pub fn reschedule(&self, id: &str, old: Option<&Rule>) -> Result<()> {
        let library = self.library();
        let new = library.rules.get(id).map(Arc::as_ref);
        let cancel = |kind| self.delete("jobs", &Filter::any().equal(&[("kind", kind), ("hook_id", id)])).map(drop);
        match (old.and_then(idle_time), new.and_then(|rule| Some((rule, idle_time(rule)?)))) {
            (None, None) => {}
            (Some(_), None) => cancel(jobs::IDLE)?,
            (Some(before), Some((_, idle))) => {
                let shift = (idle - before).num_microseconds().unwrap_or_default();
                self.db.execute(
                    "UPDATE jobs SET due = due + ? WHERE kind = ? AND hook_id = ?",
                    args![shift, jobs::IDLE, id],
                )?;
            }
            // Silences that are under way count; those that are already longer do not.
            (None, Some((rule, idle))) => {
                for (event, active_at) in self.active(catalog::IDLE, rule, idle)? {
                    self.set_timer(jobs::IDLE, rule, &event, active_at + idle)?;
                }
            }
        }
        if old.and_then(cron_line).is_some() {
            cancel(jobs::CRON)?;
        }
        new.map_or(Ok(()), |rule| self.next_cron(rule, self.now))
    }

    fn next_cron(&self, rule: &Rule, after: Time) -> Result<()> {
        let next = cron_line(rule)
            .and_then(|line| clock::next_cron(line, rule.zone.unwrap_or(self.library().zone), after).ok());
        next.map_or(Ok(()), |due| self.set_timer(jobs::CRON, rule, &Event::default(), due))
    }

    /// Moves the cron times, since the server's time zone may have changed. Those that are due still run.
    pub fn rezone(&self) -> Result<()> {
        let due = self.due(jobs::CRON, Filter::any(), u32::MAX)?;
        let (library, due) = (self.library(), due.iter().map(Job::hook_id).collect::<HashSet<_>>());
        let waiting = library.rules.listening(catalog::CRON);
        waiting.filter(|rule| !due.contains(rule.hook.id.as_str())).try_for_each(|rule| self.next_cron(rule, self.now))
    }

    /// An event for each conversation in the hook's scope that was active within this time, with its latest ids.
    fn active(&self, kind: &str, rule: &Rule, within: TimeDelta) -> Result<Vec<(Event, Time)>> {
        let since = self.now.checked_sub_signed(within).unwrap_or_default().max(Time::UNIX_EPOCH);
        let all = self.conversations(&Filter::new("at > ?", args![since]), i64::MAX, 0)?.into_iter();
        let events =
            all.map(|(conversation, group_id)| (conversation.active_at, timer_event(kind, conversation, group_id)));
        let mut seen = HashSet::new();
        let wanted = |(_, event): &(Time, Event)| {
            rule.hook.covers(&event.character_id, &event.user_id, &event.conversation_id) && seen.insert(chat(event))
        };
        Ok(events.filter(wanted).map(|(active_at, event)| (event, active_at)).collect())
    }
}

/// Runs a timer or a delayed step, unless another node has or its time has moved.
pub fn run_job(tx: &Tx, attempt: &mut Attempt, kind: &str, id: &str) -> Result<()> {
    let Some(job) = tx.due(kind, Filter::new("id = ?", args![id]), 1)?.pop() else { return Ok(()) };
    let library = tx.library();
    match library.rules.get(job.hook_id()).filter(|rule| rule.hook.enabled) {
        Some(rule) if kind == jobs::CRON => {
            tx.drop_job(id)?;
            if tx.now - job.due() > BADLY_OVERDUE {
                // A later time may have been missed only just.
                return tx.next_cron(rule, tx.now - BADLY_OVERDUE);
            }
            let within = TimeDelta::days(rule.hook.active_within_days.unwrap_or(30).into());
            for (event, _) in tx.active(catalog::CRON, rule, within)? {
                tx.set_timer(jobs::TICK, rule, &event, tx.now)?;
            }
            return tx.next_cron(rule, tx.now);
        }
        Some(rule) if kind == jobs::IDLE && !tx.had_last_word(&rule.hook, &job.body()?)? => {}
        Some(_) => fire(tx, attempt, &job)?,
        None => {}
    }
    // A delay's row stays, so that a regenerated turn does not queue it again.
    if kind == jobs::DELAY { tx.settle(kind, id, jobs::DONE, "", tx.now).map(drop) } else { tx.drop_job(id).map(drop) }
}

fn fire(tx: &Tx, attempt: &mut Attempt, job: &Job) -> Result<()> {
    let delayed: Option<Delayed> = (job.kind() == jobs::DELAY).then(|| job.body()).transpose()?;
    let event = &delayed.as_ref().map_or_else(|| job.body(), |delayed| Ok(delayed.event.clone()))?;
    let mut stage = Stage::enter(tx, attempt, who(event))?;
    if delayed.is_none() {
        stage.turn_count = stage.standing.count_posted(&stage.library.rules, &event.kind, None);
    }
    let ((), outcome) = stage.play(&attempt.answers, |run| {
        // No prompt is being built, so what is added to one waits for the next turn.
        run.work.prompt_sent = true;
        Ok(match &delayed {
            Some(delayed) => run.resume_delayed(delayed),
            None => run.raise(event.clone(), None, Some(job.hook_id())),
        }?)
    })?;
    stage.conclude(&outcome, event)?;
    outcome.work.messages.into_iter().try_for_each(|content| {
        let Event { conversation_id, character_id, user_id, group_id, .. } = event.clone();
        let (id, channel, created_at) = (clock::new_id("out"), event.channel().into(), tx.now);
        let body = &make!(OutboxMessage {
            id,
            content,
            conversation_id,
            character_id,
            user_id,
            group_id,
            channel,
            created_at
        });
        tx.queue(&NewJob {
            id: &body.id,
            kind: jobs::MESSAGE,
            hook_id: job.hook_id(),
            holder: "",
            event,
            due: tx.now,
            body,
        })
    })
}
