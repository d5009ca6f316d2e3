//! What the idle and cron timers and the delayed steps do once they have come due.

use crate::error::Result;
use crate::initiative::{self, Occasion};
use crate::library::Library;
use crate::names;
use crate::schedule::{self, Sweep};
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation};
use crate::turns::kept_history;
use chrono::TimeDelta;
use cuecard::api::Who;
use cuecard::engine::{Delayed, Rule, clock, custom::Call, decide};
use cuecard::make;
use cuecard::model::{Event, Scope, Time};
use cuecard::prompt::recall::EARLIER_LINES;
use cuecard_store::Query;
use cuecard_store::formats::speech::{Postponed, Words};
use cuecard_store::tables::conversations::{self, Conversation, TranscriptId};
use cuecard_store::tables::jobs::{self, Job, Kind, Status};
use cuecard_store::tables::messages::{self, Line};
use cuecard_store::tables::participants::{self, Participant};
use cuecard_store::tables::slow_jobs;

/// How many chats one step of a sweep takes.
const CHATS_AT_ONCE: u32 = 200;
/// A cron time that was missed by more than this, as when the server was down, is skipped.
const BADLY_OVERDUE: TimeDelta = TimeDelta::minutes(10);

/// Moves the cron times, since the server may have been started in another time zone.
pub async fn rezone(service: &Service) -> Result<()> {
    service.write(schedule::rezone(&service.library(), clock::now())).await.map(drop)
}

/// Whether a job may wait for the helper model.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    /// If it comes to a question, it changes nothing and is left to be run as a slow job.
    Quick,
    Slow,
}

pub(crate) async fn run(service: &Service, job: &Job, pace: Pace) -> Result<()> {
    match job.kind() {
        Kind::Cron | Kind::Sweep => state::run(service, Spread::new(job.clone())?, None).await,
        _ => state::run(service, Fire::new(job.clone(), pace)?, None).await,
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

/// A timer of one chat, a delayed step, or what a timer had to say in the quiet hours.
struct Fire {
    job: Job,
    pace: Pace,
    event: Event,
    task: Task,
    who: Who,
    transcript: TranscriptId,
}

enum Task {
    Raise,
    Resume(Box<Delayed>),
    Say(Vec<Words>),
}

struct Chat {
    /// The timer's own participant, and the one who was active last.
    own: Option<Participant>,
    latest: Option<Participant>,
    conversation: Conversation,
    /// The latest lines, for the helper model.
    lines: Vec<Line>,
}

impl Fire {
    fn new(job: Job, pace: Pace) -> Result<Self> {
        let (event, task) = match job.kind() {
            Kind::Delay => job.body().map(|rest: Box<Delayed>| (rest.event.clone(), Task::Resume(rest)))?,
            Kind::Postponed => job.body().map(|Postponed { event, words }| (event, Task::Say(words)))?,
            _ => (job.body()?, Task::Raise),
        };
        let who = state::who(&event);
        Ok(Self { transcript: TranscriptId::of(&who, &event.group_id), who, job, pace, event, task })
    }

    /// Activity outside a hook's scope does not move its timer, and yet ends the silence.
    fn is_interrupted(&self, library: &Library, rule: &Rule, chat: &Chat) -> bool {
        // An event that was posted into a connector's chat has set a timer beside the one that the chat has.
        let is_carried = chat.own.as_ref().is_some_and(|own| !own.connector_id.is_empty());
        if self.job.kind() == Kind::Idle && self.event.connector_id.is_empty() && is_carried {
            return true;
        }
        let is_outside =
            |last: &Participant| !rule.covers(library, &last.character_id, &last.user_id, &last.conversation_id);
        matches!(rule.hook.scope, Scope::Character | Scope::User) && chat.latest.as_ref().is_some_and(is_outside)
    }

    /// The event, with what is now known of its user.
    fn current_event(&self, chat: &Chat) -> Event {
        let mut event = self.event.clone();
        if let (Task::Raise, Some(own)) = (&self.task, &chat.own) {
            event.payload.insert("channel".into(), own.channel.as_str().into());
            event
                .payload
                .extend((!own.user_name.is_empty()).then(|| ("user_name".into(), own.user_name.as_str().into())));
        }
        event
    }

    /// Runs the hooks, and answers what they have to say.
    fn work(
        &self,
        context: &Context,
        chat: &Chat,
        event: &Event,
        changes: &mut Changes,
    ) -> Result<Vec<Words>, Box<Call>> {
        let lookup = context.lookup();
        let mut outcome = match &self.task {
            Task::Say(words) => return Ok(words.clone()),
            Task::Resume(delayed) => decide::delayed(context.setup(&lookup), delayed)?,
            Task::Raise => {
                let lines = kept_history::messages(
                    &chat.lines,
                    self.transcript.is_group(),
                    &self.who.character_id,
                    context.library,
                );
                decide::timer(context.setup(&lookup), event, &self.job.hook_id, &lines)?
            }
        };
        let words = initiative::take_words(&mut outcome.work);
        changes.conclude(outcome, event);
        Ok(words)
    }

    /// A custom action could be followed by a question, and would then run twice.
    fn must_be_slow(&self, call: &Call, context: &Context) -> bool {
        self.pace == Pace::Quick && (matches!(call, Call::Question(_)) || context.library.rules.may_ask())
    }
}

impl Operation for Fire {
    /// Nothing if another node has run the job, or its time has moved.
    type Loaded = Option<Chat>;
    type Answer = ();

    fn who(&self) -> &Who {
        &self.who
    }

    fn other_key(&self) -> Option<String> {
        state::transcript_key(&self.transcript)
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Self::Loaded)> {
        let conversation_id = &self.who.conversation_id;
        let latest = (self.job.kind() == Kind::Idle && !conversation_id.is_empty())
            .then(|| participants::latest_in(conversation_id, &self.event.connector_id));
        let lines = (self.pace == Pace::Slow).then(|| messages::latest(&self.transcript, EARLIER_LINES as u32));
        let conversation = conversations::get(&self.transcript);
        let query = (common, jobs::still_waits(&self.job), participants::get(&self.who), latest, conversation, lines);
        let (common, still_waits, own, latest, conversation, lines) = service.store.load(query).await?;
        let chat = Chat { own, latest: latest.flatten(), conversation, lines: lines.unwrap_or_default() };
        Ok((common, still_waits.then_some(chat)))
    }

    fn decide(&self, context: Context, chat: &Self::Loaded) -> Decision<()> {
        let (mut changes, is_delayed) = (Changes::new(&context), matches!(self.task, Task::Resume(_)));
        let Some(chat) = chat else { return Ok(((), changes)) };
        changes.guarded([match is_delayed {
            // A delay's row stays, so that a regenerated turn does not queue it again.
            true => jobs::settle(Kind::Delay, &self.job.id, Status::Done, "", context.now),
            false => jobs::delete(&self.job),
        }]);
        if enabled_rule(&context, &self.job).is_none_or(|rule| self.is_interrupted(context.library, rule, chat)) {
            return Ok(((), changes));
        }

        let event = &self.current_event(chat);
        let words = match self.work(&context, chat, event, &mut changes) {
            Err(call) if self.must_be_slow(&call, &context) => {
                let mut handover = Changes::new(&context);
                handover.statements.push(slow_jobs::make_slow(&self.job));
                return Ok(((), handover));
            }
            worked => worked?,
        };
        let unanswered = chat.own.as_ref().map_or(0, |own| own.unanswered);
        let occasion =
            Occasion { event, hook_id: &self.job.hook_id, is_delayed, unanswered, conversation: &chat.conversation };
        occasion.say(words, &context, &mut changes);
        Ok(((), changes))
    }
}
