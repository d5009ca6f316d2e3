//! Stores a turn that has ended, well or badly: its node in the tree, its lines, its events and its timeline.

use super::kept_history::user_label;
use super::{Closing, TurnHandle};
use crate::state::Changes;
use cuecard::Message;
use cuecard::engine::clock;
use cuecard::model::{Author, Time};
use cuecard::turn::{follow::Marks, wording};
use cuecard_store::formats::Texts;
use cuecard_store::formats::turn::{StoredEffects, StoredTimeline};
use cuecard_store::tables::events::Origin;
use cuecard_store::tables::messages::{self, Line, Role};
use cuecard_store::tables::open_turns::{self, Head, OpenTurn};
use cuecard_store::tables::turns::{self, EndedTurn, Ending};
use cuecard_store::tables::{conversations, timelines};

pub struct Ended {
    pub open: OpenTurn,
    pub ending: Ending,
    /// 0 if its lines have no place in the transcript.
    pub position: i64,
    pub regenerated: bool,
    /// The reply as the user saw it.
    pub reply: String,
    /// The message that delivers it, if the character spoke first.
    pub outbox_id: String,
    pub effects: StoredEffects,
    pub error: Option<Message>,
}

impl Ended {
    pub fn store(self, closing: &Closing, now: Time, changes: &mut Changes) {
        let texts = Texts { message: self.open.turn.event.text("message").into(), reply: self.reply.clone() };
        let conversation_key = self.store_lines(&texts, now, changes);
        let marks = self.marks();
        let Self {
            open: OpenTurn { head, mut turn, recalled, state_before, end, .. },
            ending,
            position,
            regenerated,
            effects,
            error,
            ..
        } = self;
        let Head { id, who, root, plan, .. } = head;

        // What the hooks of a failed turn did never took effect, so their runs are in its timeline alone.
        let (origin, runs) =
            if ending.has_committed() { (Origin::Turn, &turn.work.logs[..]) } else { (Origin::FailedTurn, &[][..]) };
        changes.add_history(&mut turn.records, runs, origin, &texts);
        changes.news.turn = Some(match ending {
            Ending::Finished if regenerated => "regenerated",
            Ending::Finished | Ending::SpokeFirst => "finished",
            Ending::Continued => "continued",
            Ending::Failed | Ending::Expired => "failed",
        });

        let displaced = effects.displaced.iter().filter_map(|displaced| displaced.old.as_ref()?.author.clone());
        let quoted_by_effects: Vec<Author> = displaced.collect();
        let node = EndedTurn {
            id: id.clone(),
            parent_id: plan.continues.unwrap_or(plan.parent_id),
            root,
            who,
            channel: plan.channel,
            conversation_key,
            position,
            ending,
            taken_back: false,
            regenerated,
            message_id: plan.message_id,
            marks,
            runs: turn.work.logs.len() as u64,
            at: now,
            error,
            effects,
            upkeep: String::new(),
        };
        let timeline = StoredTimeline { prompt: turn.prompt, recalled, logs: turn.work.logs, state_before, end };
        let sent = closing.sent.as_deref().filter(|_| !plan.omits_sent);
        turn.quoted.push(changes.author());
        changes.guarded([
            open_turns::delete(&id),
            turns::add(&node, &quoted_by_effects),
            timelines::add(&id, timeline, sent, &texts, &turn.quoted, now),
        ]);
    }

    fn marks(&self) -> Marks {
        let Head { request, plan, who, .. } = &self.open.head;
        let user = user_label(&plan.user_name, &who.user_id);
        let character = self.open.turn.records.first().map_or("", |record| &record.character_name);
        let mut replies = Vec::new();
        if self.ending == Ending::Finished {
            // A bot may send the words of `say` as messages of their own.
            let alone = (!self.open.end.effects.said.is_empty()).then(|| wording::spoken(&self.open.end.reply));
            for reply in [&self.reply].into_iter().chain(&alone) {
                replies.extend(wording::forms(reply, user, character));
                replies
                    .extend((!plan.prefill.is_empty()).then(|| wording::digest(&format!("{}{reply}", plan.prefill))));
            }
        }
        Marks { request: request.clone(), history: plan.history, message: plan.message, opening: plan.opening, replies }
    }

    /// Stores the turn's message and reply, and returns the transcript's key.
    fn store_lines(&self, texts: &Texts, now: Time, changes: &mut Changes) -> String {
        let Head { id, who, plan, .. } = &self.open.head;
        let transcript = TurnHandle::of(&self.open.head).transcript();
        let line = |role, position, content: &String| Line {
            id: clock::new_id("line"),
            position,
            role,
            turn_id: id.clone(),
            character_id: who.character_id.clone(),
            user_id: who.user_id.clone(),
            user_name: plan.user_name.clone(),
            taken_back: false,
            at: now,
            content: content.clone(),
            why: plan.why.clone().filter(|_| role == Role::Assistant),
            outbox_id: self.outbox_id.clone(),
        };
        let lines = [
            (line(Role::User, self.position, &texts.message), plan.lists_message),
            (line(Role::Assistant, self.position + 1, &texts.reply), plan.lists_reply),
        ];
        let mut has_listed = false;
        for (line, is_listed) in lines.iter().filter(|(line, _)| !line.content.is_empty()) {
            let is_listed = *is_listed && self.position > 0;
            has_listed |= is_listed;
            changes.guarded([messages::add(&transcript.key, line, is_listed)]);
        }
        changes.news.has_lines |= has_listed;
        let last_position = if self.position > 0 { self.position + 1 } else { 0 };
        changes.guarded([conversations::advance(
            &transcript,
            last_position,
            &plan.channel,
            &plan.user_name,
            has_listed.then_some(now),
        )]);
        transcript.key
    }
}
