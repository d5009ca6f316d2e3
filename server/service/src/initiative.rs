//! Sends what a timer's hooks have to say, within the character's quiet hours and its cap on unanswered messages.

use crate::schedule;
use crate::state::{self, Changes, Context};
use chrono::{TimeDelta, Timelike};
use chrono_tz::Tz;
use cuecard::catalog;
use cuecard::engine::{Work, Write, clock};
use cuecard::model::{Event, Initiative, Time};
use cuecard_store::formats::speech::{Postponed, Speak, Words};
use cuecard_store::tables::conversations::{self, Conversation, TranscriptId};
use cuecard_store::tables::jobs::{self, Kind, NewJob};
use cuecard_store::tables::messages::{self, Line, Role};
use cuecard_store::tables::participants;

/// A timer that has gone off, and the chat that it is for.
pub struct TimerInChat<'a> {
    pub event: &'a Event,
    pub hook_id: &'a str,
    /// Whether these are the steps after a `delay`. The user has asked for those, as for a reminder, so they are
    /// neither postponed nor capped.
    pub is_delayed: bool,
    pub unanswered: i64,
    pub conversation: &'a Conversation,
}

/// Takes all that a run has to say out of its work.
pub fn take_words(work: &mut Work) -> Vec<Words> {
    let fixed = work.messages.drain(..).chain(work.said.drain(..)).map(Words::Fixed);
    let own =
        work.writes.extract_if(.., |write| matches!(write, Write::Speak { .. })).filter_map(|write| match write {
            Write::Speak { speech, .. } => Some(Words::Own(speech.instruction)),
            _ => None,
        });
    fixed.chain(own).collect()
}

/// Returns when the quiet hours end, or `None` outside them.
pub fn quiet_until(initiative: &Initiative, zone: Tz, now: Time) -> Option<Time> {
    let local = now.with_timezone(&zone);
    let left = Some(initiative.quiet_minutes_left(local.hour() * 60 + local.minute())).filter(|left| *left > 0)?;
    let (left, this_minute) = (TimeDelta::minutes(left.into()), local.with_second(0)?.with_nanosecond(0)?);
    // The clocks may change in between, and may skip the very minute.
    let by_the_clock = (this_minute.naive_local() + left).and_local_timezone(zone).latest();
    Some(by_the_clock.unwrap_or(this_minute + left).to_utc())
}

impl TimerInChat<'_> {
    pub fn say(&self, mut words: Vec<Words>, context: &Context, changes: &mut Changes) {
        let Self { event, hook_id, .. } = *self;
        let character = context.library.characters.get(&event.character_id);
        let limits = character.and_then(|character| character.initiative.as_ref()).filter(|_| !self.is_delayed);
        if let Some(most) = limits.and_then(|limits| limits.max_unanswered) {
            words.truncate((i64::from(most) - self.unanswered).max(0) as usize);
        }
        if words.is_empty() {
            return;
        }
        let is_nudge = !self.is_delayed && event.kind == catalog::IDLE;
        let holder = &if is_nudge { jobs::silence(&schedule::chat_of(event)) } else { String::new() };
        if let Some(due) = limits.and_then(|limits| quiet_until(limits, context.library.zone, context.now)) {
            let (id, body) = (&clock::new_id("job"), &Postponed { event: event.clone(), words });
            let job = NewJob { id, kind: Kind::Postponed, hook_id, holder, target: "", event, due, body };
            return changes.guarded([job.queue(context.now)]);
        }

        let is_counted = !self.is_delayed;
        changes.guarded(is_counted.then(|| participants::count_unanswered(context.who, words.len() as i64)));
        for (words, position) in words.into_iter().zip(self.conversation.last_position + 1..) {
            match words {
                Words::Fixed(content) => {
                    let outbox_id = changes.send(event, hook_id, holder, &content);
                    self.record(Line { position, content, outbox_id, at: context.now, ..Line::default() }, changes);
                }
                Words::Own(instruction) => {
                    let chat = state::addressed_like(event);
                    let speak = Speak { chat, instruction, holder: holder.clone(), is_counted };
                    changes.speak(&clock::new_id("job"), hook_id, holder, &speak);
                }
            }
        }
    }

    fn record(&self, line: Line, changes: &mut Changes) {
        let Event { character_id, user_id, conversation_id, group_id, .. } = self.event;
        if user_id.is_empty() && conversation_id.is_empty() && group_id.is_empty() {
            return;
        }
        let transcript = TranscriptId::of(&state::who(self.event), group_id);
        let line = Line {
            id: clock::new_id("line"),
            role: Role::Assistant,
            character_id: character_id.clone(),
            user_id: user_id.clone(),
            user_name: self.event.text("user_name").into(),
            ..line
        };
        changes.guarded([
            messages::add(&transcript.key, &line, true),
            conversations::advance(&transcript, line.position, &self.event.channel(), &line.user_name, Some(line.at)),
        ]);
        changes.news.has_lines = true;
    }
}

#[cfg(test)]
mod tests {
    use super::quiet_until;
    use chrono_tz::Europe::Berlin;
    use cuecard::make;
    use cuecard::model::{Initiative, Time};

    #[test]
    fn quiet_hours_end_by_the_local_clock_also_on_the_night_that_it_changes() {
        let night = make!(Initiative { quiet_hours: vec!["23:00".into(), "08:00".into()] });
        let until = |now: &str| quiet_until(&night, Berlin, now.parse().unwrap());
        let at = |time: &str| Some(time.parse::<Time>().unwrap());
        assert_eq!(until("2031-01-10T22:30:20Z"), at("2031-01-11T07:00:00Z"));
        assert_eq!(until("2031-03-29T22:30:00Z"), at("2031-03-30T06:00:00Z"));
        assert_eq!(until("2031-01-11T07:00:00Z"), None);
    }
}
