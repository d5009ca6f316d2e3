//! One step of a turn: the engine takes up the turn's work on the current state, and the turn is stored or committed.

use super::ending::Ended;
use super::rewinding::Rewinding;
use super::{Closing, OPEN_LIFE, Progress, Said, TurnHandle};
use crate::schedule;
use crate::state::{Changes, Context, Decision, Source, addressed_like};
use cuecard::engine::{Claim, Write};
use cuecard::turn::{self, Advanced, Finished, Rewind, Step, Turn, TurnEffects, wording};
use cuecard_store::formats::turn::{SpeakJob, StoredEffects, TurnPlan};
use cuecard_store::tables::conversations::{self, Conversation};
use cuecard_store::tables::jobs::{self, Kind, Status};
use cuecard_store::tables::open_turns::{self, OpenTurn};
use cuecard_store::tables::turns::{self, EndedTurn, Ending};
use cuecard_store::tables::{claims, messages};

pub struct StepContext<'a> {
    pub context: Context<'a>,
    pub rewinding: Rewinding<'a>,
    pub conversation: &'a Conversation,
    pub closing: &'a Closing,
}

impl StepContext<'_> {
    /// Takes the step. The turn commits if the step sends its reply or a hook has blocked it, and is otherwise stored
    /// as open.
    pub fn take(&self, mut open: OpenTurn, step: Step) -> Decision<Progress> {
        let Self { context, rewinding, .. } = self;
        let is_first = matches!(step, Step::Begin { .. });
        let had_claims = !open.turn.work.claims.is_empty();
        let effects =
            |turns: &[&EndedTurn]| turns.iter().map(|turn| turn.effects.to_effects()).collect::<Vec<TurnEffects>>();
        let (taken_back, put_back) = (effects(&rewinding.take_back), effects(&rewinding.put_back));
        let rewind = Rewind { take_back: taken_back.iter().collect(), put_back: put_back.iter().collect() };

        let root = open.head.root.clone();
        let mut lookup = context.lookup();
        lookup.released = rewinding.take_back.iter().map(|turn| turn.root.as_str()).chain([root.as_str()]).collect();
        lookup.restored = put_back.iter().flat_map(|effects| &effects.claims).collect();
        rewinding.replaced.iter().for_each(|replaced| open.turn.answers.inherit(&replaced.effects.answers));
        let advanced = turn::advance(std::mem::take(&mut open.turn), context.setup(&lookup), &rewind, step)?;
        let Advanced { turn, end, finished, state_before } = advanced;
        if is_first {
            open.state_before = state_before;
        }
        (open.head.number, open.head.expires) = (turn.number, context.now + OPEN_LIFE);
        (open.turn, open.end) = (turn, end);

        let progress = Progress {
            turn: TurnHandle::of(&open.head),
            prompt: open.turn.prompt.clone(),
            end: open.end.clone(),
            is_open: finished.is_none(),
            holds_reply: finished.is_none() && turn::may_alter_reply(&open.turn, &context.library.rules, &lookup),
            is_continuation: open.turn.is_continuation,
            ..Progress::default()
        };
        let mut changes = Changes::new(context);
        changes.quoted.clone_from(&open.turn.quoted);
        changes.statements.extend(self.closing.also.iter().cloned());
        changes.guarded(had_claims.then(|| claims::release(context.who, &open.head.id)));
        changes.note_activity(&open.turn.event, is_first);
        match finished {
            Some(finished) => {
                self.commit(open, finished, &mut changes);
                self.hand_over(&progress, !is_first, &mut changes);
            }
            None => {
                let reserve = |claim| claims::reserve(claim, context.who, &root, &open.head.id, open.head.expires);
                changes.guarded(open.turn.work.claims.iter().map(reserve));
                changes.guarded([open_turns::save(open)]);
            }
        }
        Ok((progress, changes))
    }

    fn commit(&self, mut open: OpenTurn, finished: Finished, changes: &mut Changes) {
        let Finished { mut outcome, mut effects, put_back } = finished;
        let Self { context, rewinding, conversation, closing } = self;
        rewinding.commit(context.who, put_back, changes);
        if closing.carried.is_some() {
            // A platform's user must not win an allowance back by editing the message that spent it.
            let is_made_again =
                |old: &&Claim| effects.claims.iter().any(|new| (&new.hook_id, &new.slot) == (&old.hook_id, &old.slot));
            let spent = rewinding.replaced.map(|turn| turn.effects.to_effects().claims).unwrap_or_default();
            let kept: Vec<Claim> = spent.iter().filter(|old| !is_made_again(old)).cloned().collect();
            outcome.work.claims.extend(kept.iter().cloned());
            effects.claims.extend(kept);
        }

        let source = Source { event: &open.turn.event, turn_id: &open.head.id, root: &open.head.root };
        // An entry that was there already is not this turn's to take back.
        effects.writes.retain(|write| !matches!(write, Write::Lore { .. }));
        effects.writes.extend(changes.add_effects(&outcome, &source));
        let remembered = outcome.work.writes.iter().filter_map(|write| match write {
            Write::Memory(memory) => Some(memory.content.clone()),
            _ => None,
        });
        let effects = StoredEffects::new(effects, remembered.collect());

        let reply = wording::followed_by(&outcome.work.reply.take().unwrap_or_default(), &outcome.work.said);
        (open.turn.records, open.turn.work) = (outcome.records, outcome.work);
        let (ending, position) = match rewinding.replaced.filter(|replaced| replaced.position > 0) {
            _ if open.turn.is_continuation => (Ending::Continued, 0),
            _ if open.head.plan.errand.is_some() => (Ending::SpokeFirst, conversation.last_position + 1),
            Some(replaced) => (Ending::Finished, replaced.position),
            None => (Ending::Finished, conversation.last_position.max(open.head.plan.after_position + 1) + 1),
        };
        self.extend_continued(&open.head.plan, &reply, changes);
        let (transcript, is_part) = (TurnHandle::of(&open.head).transcript(), open.head.plan.why.is_some());
        let regenerated = rewinding.replaced.is_some();
        let outbox_id = self.deliver(&mut open, &reply, changes).unwrap_or_default();
        self.schedule_upkeep(&open.turn, changes);
        Ended { open, ending, position, regenerated, reply, outbox_id, effects, error: None }.store(
            closing,
            context.now,
            changes,
        );
        if is_part && !regenerated {
            changes.guarded([conversations::count_line(&transcript, &context.who.character_id)]);
        }
    }

    /// Lets the connector that carries the turn queue its reply in the same commit.
    fn hand_over(&self, progress: &Progress, has_called_model: bool, changes: &mut Changes) {
        let Some(carried) = &self.closing.carried else { return };
        changes.guarded((carried.on_commit)(Said {
            character_id: progress.turn.character_id.clone(),
            reply: wording::spoken(&progress.end.reply),
            effects: progress.end.effects.clone(),
            has_called_model,
            part: None,
        }));
        changes.news.has_due_jobs = true;
    }

    /// Ends the job of a turn in which the character spoke first, and returns the id of the message that it queues. One
    /// that a hook has blocked says nothing, since nobody waits for its reply.
    fn deliver(&self, open: &mut OpenTurn, reply: &str, changes: &mut Changes) -> Option<String> {
        let SpeakJob { job_id, hook_id, holder } = open.head.plan.errand.as_ref()?;
        changes.guarded([jobs::settle(Kind::Speak, job_id, Status::Done, None, self.context.now)]);
        let is_heard = open.turn.work.blocked.is_none() && !reply.trim().is_empty();
        open.head.plan.lists_reply = is_heard;
        is_heard.then(|| changes.send(&open.turn.event, hook_id, holder, reply))
    }

    fn schedule_upkeep(&self, turn: &Turn, changes: &mut Changes) {
        let character = self.context.library.characters.get(&self.context.who.character_id);
        let every = character.map_or(0, |character| character.auto_memory_turns);
        if every > 0 && !turn.is_continuation {
            changes.guarded(schedule::upkeep(&addressed_like(&turn.event), turn.number, every, self.context.now));
        }
    }

    /// Adds a continuation to the reply that it extends. A client may send that reply back whole, as its last line with
    /// the new piece, or as the piece alone, so the turn is recognised by all three.
    fn extend_continued(&self, plan: &TurnPlan, piece: &str, changes: &mut Changes) {
        let Some((turn, reply)) = self.rewinding.continued else { return };
        let whole = [reply, piece].join(if plan.starts_a_line { "\n\n" } else { "" });
        let mut replies = turn.marks.replies.clone();
        replies.extend([&whole, &format!("{}{piece}", plan.prefill), piece].map(wording::digest));
        replies.dedup();
        changes.guarded([
            turns::set_replies(&turn.id, &replies),
            messages::set_reply(&turn.conversation_key, turn.position, &turn.id, &whole),
        ]);
        changes.news.has_lines = true;
    }
}
