//! Runs the idle and cron timers and the delayed steps that have come due. Every node does, and each job runs once.

use crate::error::Result;
use crate::library::Library;
use crate::names;
use crate::schedule::{self, Sweep};
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation};
use chrono::TimeDelta;
use cuecard::api::{OutboxMessage, Who};
use cuecard::engine::{Delayed, Rule, clock, decide};
use cuecard::make;
use cuecard::model::{Event, Scope, Time};
use cuecard_store::Query;
use cuecard_store::tables::jobs::{self, Job, Kind, NewJob, Status};
use cuecard_store::tables::participants::{self, Participant};
use futures::{StreamExt, stream};
use tracing::Instrument;

/// How many jobs of a kind one round takes.
const BATCH: u32 = 256;
/// How many jobs run together, so that they share commits and yet leave room for requests.
const AT_ONCE: usize = 12;
/// How many chats one step of a sweep takes.
const CHATS_AT_ONCE: u32 = 200;
/// A cron time that was missed by more than this, as when the server was down, is skipped.
const BADLY_OVERDUE: TimeDelta = TimeDelta::minutes(10);

/// Moves the cron times, since the server may have been started in another time zone.
pub async fn rezone(service: &Service) -> Result<()> {
    service.write(schedule::rezone(&service.library(), clock::now())).await.map(drop)
}

/// Says whether there were any.
pub async fn run_due(service: &Service) -> Result<bool> {
    let now = clock::now();
    let kinds = [Kind::Delay, Kind::Idle, Kind::Cron, Kind::Sweep, Kind::Tick];
    let due = service.store.read(Vec::from(kinds.map(|kind| jobs::due(kind, now, BATCH)))).await?;
    let runs: Vec<_> = due.into_iter().flatten().map(|job| run(service, job)).collect();
    let outcomes: Vec<Result<()>> = stream::iter(runs).buffer_unordered(AT_ONCE).collect().await;
    let has_run = !outcomes.is_empty();
    outcomes.into_iter().collect::<Result<()>>().map(|()| has_run)
}

async fn run(service: &Service, job: Job) -> Result<()> {
    let (id, kind) = (job.id.clone(), job.kind());
    let work = async {
        match kind {
            Kind::Cron | Kind::Sweep => state::run(service, Spread::new(job)?, None).await,
            _ => state::run(service, Fire::new(job)?, None).await,
        }
    };
    match work.instrument(tracing::info_span!("job", id)).await {
        // A job that can never run must not hold up those behind it.
        Err(error) if !error.is_passing() => {
            tracing::error!(job = id, "a job failed: {error}");
            service.write(jobs::settle(kind, &id, Status::Failed, &error.to_string(), clock::now())).await.map(drop)
        }
        outcome => outcome,
    }
}

fn enabled_rule<'a>(context: &Context<'a>, job: &Job) -> Option<&'a Rule> {
    context.library.rules.get(&job.hook_id).map(AsRef::as_ref).filter(|rule| rule.hook.enabled)
}

/// A cron time becomes a sweep, and a sweep sets the timers of one page of chats and queues the next page.
struct Spread {
    job: Job,
    sweep: Option<Sweep>,
    /// No chat's: the job stands in for one, so that two nodes cannot both run it.
    who: Who,
}

impl Spread {
    fn new(job: Job) -> Result<Self> {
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

impl Operation for Spread {
    /// Nothing if another node has run the job.
    type Loaded = Option<Vec<Participant>>;
    type Answer = ();

    fn who(&self) -> &Who {
        &self.who
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Self::Loaded)> {
        let library = service.refresh().await?;
        let mut page = None;
        if let Some((sweep, rule)) = self.sweep.as_ref().zip(library.rules.get(&self.job.hook_id)) {
            let mut hook = rule.hook.clone();
            names::resolve(service, &mut hook.character_id).await?;
            page =
                active_since(rule, sweep).map(|since| participants::active(&hook, since, &sweep.after, CHATS_AT_ONCE));
        }
        let (common, still_waits, page) = service.store.read((common, jobs::still_waits(&self.job), page)).await?;
        Ok((common, still_waits.then(|| page.unwrap_or_default())))
    }

    fn decide(&self, context: Context, page: &Self::Loaded) -> Decision<()> {
        let (mut changes, now) = (Changes::new(&context), context.now);
        let Some(page) = page else { return Ok(((), changes)) };
        changes.guarded([jobs::delete(&self.job)]);
        match (enabled_rule(&context, &self.job), &self.sweep) {
            (None, _) => {}
            // A later time may have been missed only just.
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
                    let event = schedule::timer_event(sweep.sets, chat.who(), &chat.group_id, &chat.channel);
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

/// A timer of one chat, or a delayed step.
struct Fire {
    job: Job,
    event: Event,
    delayed: Option<Delayed>,
    who: Who,
}

struct Chat {
    /// The timer's own participant, and the one who was active last.
    own: Option<Participant>,
    latest: Option<Participant>,
}

impl Fire {
    fn new(job: Job) -> Result<Self> {
        let delayed: Option<Delayed> = (job.kind() == Kind::Delay).then(|| job.body()).transpose()?;
        let event = delayed.as_ref().map_or_else(|| job.body(), |delayed| Ok(delayed.event.clone()))?;
        Ok(Self { who: state::who(&event), job, event, delayed })
    }

    /// Activity outside a hook's scope does not move its timer, and yet ends the silence.
    fn is_interrupted(&self, library: &Library, rule: &Rule, chat: &Chat) -> bool {
        let is_outside =
            |last: &Participant| !rule.covers(library, &last.character_id, &last.user_id, &last.conversation_id);
        matches!(rule.hook.scope, Scope::Character | Scope::User) && chat.latest.as_ref().is_some_and(is_outside)
    }

    fn say(&self, changes: &mut Changes, event: &Event, content: String, now: Time) {
        let Event { conversation_id, character_id, user_id, group_id, .. } = event.clone();
        let (id, channel) = (clock::new_id("out"), event.channel().into());
        let body = &make!(OutboxMessage {
            id,
            content,
            conversation_id,
            character_id,
            user_id,
            group_id,
            channel,
            created_at: now
        });
        let silence = (self.job.kind() == Kind::Idle).then(|| jobs::silence(&schedule::chat_of(event)));
        let (holder, hook_id) = (silence.as_deref().unwrap_or_default(), &self.job.hook_id);
        changes.guarded([NewJob {
            id: &body.id,
            kind: Kind::Message,
            hook_id,
            holder,
            target: "",
            event,
            due: now,
            body,
        }
        .queue(now)]);
        changes.news.has_due_jobs = true;
    }
}

impl Operation for Fire {
    /// Nothing if another node has run the job, or its time has moved.
    type Loaded = Option<Chat>;
    type Answer = ();

    fn who(&self) -> &Who {
        &self.who
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Self::Loaded)> {
        let conversation_id = &self.who.conversation_id;
        let latest = (self.job.kind() == Kind::Idle && !conversation_id.is_empty())
            .then(|| participants::latest_in(conversation_id));
        let query = (common, jobs::still_waits(&self.job), participants::get(&self.who), latest);
        let (common, still_waits, own, latest) = service.store.load(query).await?;
        Ok((common, still_waits.then(|| Chat { own, latest: latest.flatten() })))
    }

    fn decide(&self, context: Context, chat: &Self::Loaded) -> Decision<()> {
        let mut changes = Changes::new(&context);
        let Some(chat) = chat else { return Ok(((), changes)) };
        changes.guarded([match self.delayed {
            // A delay's row stays, so that a regenerated turn does not queue it again.
            Some(_) => jobs::settle(Kind::Delay, &self.job.id, Status::Done, "", context.now),
            None => jobs::delete(&self.job),
        }]);
        if enabled_rule(&context, &self.job).is_none_or(|rule| self.is_interrupted(context.library, rule, chat)) {
            return Ok(((), changes));
        }

        let (mut event, lookup) = (self.event.clone(), context.lookup());
        let outcome = match &self.delayed {
            Some(delayed) => decide::delayed(context.setup(&lookup), delayed)?,
            None => {
                if let Some(own) = &chat.own {
                    event.payload.insert("channel".into(), own.channel.as_str().into());
                    event.payload.extend(
                        (!own.user_name.is_empty()).then(|| ("user_name".into(), own.user_name.as_str().into())),
                    );
                }
                decide::timer(context.setup(&lookup), &event, &self.job.hook_id)?
            }
        };
        for content in &outcome.work.messages {
            self.say(&mut changes, &event, content.clone(), context.now);
        }
        changes.conclude(outcome, &event);
        Ok(((), changes))
    }
}
