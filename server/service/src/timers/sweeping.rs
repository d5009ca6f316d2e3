//! Sets a hook's timers in all active chats, a page of chats at a time.

use super::enabled_rule;
use crate::error::Result;
use crate::names;
use crate::schedule::{self, Sweep};
use crate::service::Service;
use crate::state::{Changes, Context, Decision, Operation};
use chrono::TimeDelta;
use cuecard::api::Who;
use cuecard::engine::Rule;
use cuecard::make;
use cuecard::model::Time;
use cuecard_store::Query;
use cuecard_store::tables::jobs::{self, Job, Kind};
use cuecard_store::tables::participants::{self, Participant};

/// How many chats one step of a sweep takes.
const CHATS_AT_ONCE: u32 = 200;

/// A cron time that was missed by more than this, as when the server was down, is skipped.
const BADLY_OVERDUE: TimeDelta = TimeDelta::minutes(10);

/// One step of setting a hook's timers in all active chats. A cron time queues a sweep, and a sweep sets the timers of
/// one page of chats and queues the next page.
pub(super) struct SweepStep {
    job: Job,
    sweep: Option<Sweep>,
    /// Names no real chat. It gives the job a state version of its own, so that two nodes cannot both commit it.
    who: Who,
}

impl SweepStep {
    pub(super) fn new(job: Job) -> Result<Self> {
        let sweep = (job.kind() == Kind::Sweep).then(|| job.body()).transpose()?;
        Ok(Self { sweep, who: make!(Who { conversation_id: format!("\u{1F}timers of {}", job.hook_id) }), job })
    }
}

/// From when on a chat must have been active for a sweep to take it.
fn active_since(rule: &Rule, sweep: &Sweep) -> Option<Time> {
    let within = match sweep.sets {
        Kind::Idle => schedule::idle_time(rule)?,
        _ => TimeDelta::days(rule.hook.active_within_days.unwrap_or(30).into()),
    };
    Some(sweep.began.checked_sub_signed(within).unwrap_or_default().max(Time::UNIX_EPOCH))
}

impl Operation for SweepStep {
    /// `None` if another node has run the job.
    type Loaded = Option<Vec<Participant>>;
    type Answer = ();

    fn who(&self) -> &Who {
        &self.who
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Self::Loaded)> {
        let library = service.refresh().await?;
        let (mut chats, mut users) = (None, None);
        if let Some((sweep, rule)) = self.sweep.as_ref().zip(library.rules.get(&self.job.hook_id))
            && let Some(since) = active_since(rule, sweep)
        {
            let mut hook = rule.hook.clone();
            names::resolve(service, &mut hook.character_id).await?;
            if schedule::is_per_user(sweep.sets, rule) {
                users = Some(participants::active_users(&hook, since, &sweep.after, CHATS_AT_ONCE));
            } else {
                chats = Some(participants::active(&hook, since, &sweep.after, CHATS_AT_ONCE));
            }
        }
        let query = (common, jobs::still_waits(&self.job), chats, users);
        let (common, still_waits, chats, users) = service.store.read(query).await?;
        Ok((common, still_waits.then(|| chats.or(users).unwrap_or_default())))
    }

    fn decide(&self, context: Context, page: &Self::Loaded) -> Decision<()> {
        let (mut changes, now) = (Changes::new(&context), context.now);
        let Some(page) = page else { return Ok(((), changes)) };
        changes.guarded([jobs::delete(&self.job)]);
        match (enabled_rule(&context, &self.job), &self.sweep) {
            (None, _) => {}
            // The overdue time is skipped, but a later one that was missed by less still runs.
            (Some(rule), None) if now - self.job.due() > BADLY_OVERDUE => {
                changes.guarded(schedule::next_cron(rule, context.library.zone, now - BADLY_OVERDUE, now));
            }
            (Some(rule), None) => {
                changes.guarded([schedule::sweep(
                    rule,
                    &Sweep { sets: Kind::Tick, began: now, after: Who::default() },
                    now,
                )]);
                changes.guarded(schedule::next_cron(rule, context.library.zone, now, now));
            }
            (Some(rule), Some(sweep)) => {
                let idle = schedule::idle_time(rule).filter(|_| sweep.sets == Kind::Idle);
                changes.guarded(page.iter().filter_map(|chat| {
                    let event = schedule::timer_event(
                        sweep.sets,
                        chat.who(),
                        &chat.group_id,
                        &chat.channel,
                        &chat.connector_id,
                    );
                    let due = idle.map_or(now, |idle| chat.active_at() + idle);
                    // A chat that was active since the sweep began has set its own timer, which may have run by now.
                    let has_had_its_own = idle.is_some() && chat.active_at() >= sweep.began && due <= now;
                    (!has_had_its_own).then(|| schedule::set_timer(sweep.sets, rule, &event, due, |job| job.queue(now)))
                }));
                let last = page.last().filter(|_| page.len() == CHATS_AT_ONCE as usize);
                changes.guarded(last.map(|last| schedule::sweep(rule, &Sweep { after: last.who(), ..*sweep }, now)));
            }
        }
        Ok(((), changes))
    }
}
