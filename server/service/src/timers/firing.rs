//! Runs the hooks of a timer or a delayed step in one chat.

use super::{Pace, enabled_rule};
use crate::error::Result;
use crate::initiative::{self, TimerInChat};
use crate::library::Library;
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation};
use crate::turns::kept_history;
use cuecard::api::Who;
use cuecard::engine::{Delayed, Rule, custom::Call, decide};
use cuecard::model::{Event, Scope};
use cuecard::prompt::recall::EARLIER_LINES;
use cuecard_store::Query;
use cuecard_store::formats::speech::{Postponed, Words};
use cuecard_store::tables::conversations::{self, Conversation, TranscriptId};
use cuecard_store::tables::jobs::{self, Job, Kind, Status};
use cuecard_store::tables::messages::{self, Line};
use cuecard_store::tables::participants::{self, Participant};
use cuecard_store::tables::slow_jobs;

/// Runs a timer of one chat, a delayed step, or the sending of words that waited for the quiet hours to end.
pub(super) struct FireTimer {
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

pub(super) struct LoadedChat {
    /// The timer's own participant, and the one who was active last.
    own: Option<Participant>,
    latest: Option<Participant>,
    conversation: Conversation,
    /// The latest lines, for the helper model.
    lines: Vec<Line>,
}

impl FireTimer {
    pub(super) fn new(job: Job, pace: Pace) -> Result<Self> {
        let (event, task) = match job.kind() {
            Kind::Delay => job.body().map(|rest: Box<Delayed>| (rest.event.clone(), Task::Resume(rest)))?,
            Kind::Postponed => job.body().map(|Postponed { event, words }| (event, Task::Say(words)))?,
            _ => (job.body()?, Task::Raise),
        };
        let who = state::who(&event);
        Ok(Self { transcript: TranscriptId::of(&who, &event.group_id), who, job, pace, event, task })
    }

    /// Whether the chat's silence has ended without the timer being moved, as it does after activity outside the hook's
    /// scope.
    fn is_interrupted(&self, library: &Library, rule: &Rule, chat: &LoadedChat) -> bool {
        // An event that was posted to a connector's chat through the API sets a second idle timer there. Only the
        // connector's own counts.
        let is_carried = chat.own.as_ref().is_some_and(|own| !own.connector_id.is_empty());
        if self.job.kind() == Kind::Idle && self.event.connector_id.is_empty() && is_carried {
            return true;
        }
        let is_outside =
            |last: &Participant| !rule.covers(library, &last.character_id, &last.user_id, &last.conversation_id);
        matches!(rule.hook.scope, Scope::Character | Scope::User) && chat.latest.as_ref().is_some_and(is_outside)
    }

    /// The event, with what is now known of its user.
    fn current_event(&self, chat: &LoadedChat) -> Event {
        let mut event = self.event.clone();
        if let (Task::Raise, Some(own)) = (&self.task, &chat.own) {
            event.payload.insert("channel".into(), own.channel.as_str().into());
            event
                .payload
                .extend((!own.user_name.is_empty()).then(|| ("user_name".into(), own.user_name.as_str().into())));
        }
        event
    }

    /// Runs the hooks, and returns what they have to say.
    fn work(
        &self,
        context: &Context,
        chat: &LoadedChat,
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

    /// Whether a quick job must be handed to the slow lane before this call is made. That holds for a custom action too
    /// if any hook may ask the model, since the action would otherwise run in both attempts.
    fn must_be_slow(&self, call: &Call, context: &Context) -> bool {
        self.pace == Pace::Quick && (matches!(call, Call::Question(_)) || context.library.rules.may_ask())
    }
}

impl Operation for FireTimer {
    /// `None` if another node has run the job, or its time has moved.
    type Loaded = Option<LoadedChat>;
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
        let chat = LoadedChat { own, latest: latest.flatten(), conversation, lines: lines.unwrap_or_default() };
        Ok((common, still_waits.then_some(chat)))
    }

    fn decide(&self, context: Context, chat: &Self::Loaded) -> Decision<()> {
        let (mut changes, is_delayed) = (Changes::new(&context), matches!(self.task, Task::Resume(_)));
        let Some(chat) = chat else { return Ok(((), changes)) };
        changes.guarded([match is_delayed {
            // A delay's row stays, so that a regenerated turn does not queue it again.
            true => jobs::settle(Kind::Delay, &self.job.id, Status::Done, None, context.now),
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
        let timer =
            TimerInChat { event, hook_id: &self.job.hook_id, is_delayed, unanswered, conversation: &chat.conversation };
        timer.say(words, &context, &mut changes);
        Ok(((), changes))
    }
}
