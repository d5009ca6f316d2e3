//! What a new turn settles at its start: which turn it repeats, what it takes back, and which of its lines are shown.

use super::{Begin, Loaded};
use cuecard::api::Who;
use cuecard::turn::{follow::Placement, wording};
use cuecard::{text::clip, validate};
use cuecard_store::digest;
use cuecard_store::formats::turn::TurnPlan;
use cuecard_store::tables::messages::{Line, Role};
use cuecard_store::tables::open_turns::Neighbour;
use std::borrow::Cow;

impl Begin {
    /// Returns the turn's root, which all attempts at one turn share. It is that of the ended or open turn which this
    /// one repeats, or else a new one that a retry would also get.
    pub(super) fn root(&self, loaded: &Loaded, committed_turns: u64) -> String {
        let Who { character_id, user_id, conversation_id, .. } = &self.who;
        if loaded.placed.placement.continues.is_some() {
            return self.id.clone();
        }
        let is_same_request = |open: &&Neighbour| open.user_id == *user_id && open.request == self.fingerprint;
        let open = loaded.neighbours.iter().find(is_same_request).filter(|_| !self.fingerprint.is_empty());
        loaded.placed.repeated().map(|node| &node.root).or(open.map(|open| &open.root)).cloned().unwrap_or_else(|| {
            let own = if self.fingerprint.is_empty() { &self.id } else { &self.fingerprint };
            let after = loaded.placed.latest().map_or("", |latest| &latest.root);
            digest(&[character_id, user_id, conversation_id, own, after, &committed_turns.to_string()])
        })
    }

    /// Whether the transcript shows the message, and the reply.
    fn listing(&self, lines: &[Line]) -> (bool, bool) {
        let request = &self.new.request;
        if request.transcript == Some(false) {
            return (false, false);
        } else if self.new.part.is_some() || self.new.unasked.is_some() {
            return (false, true);
        } else if !self.transcript.is_group() {
            return (true, true);
        }
        // A bot that posts its lines to the group's route will post this reply there too.
        let latest = lines.iter().rfind(|line| line.role != Role::Narrator);
        if !self.keeps_history && request.transcript.is_none() && latest.is_some_and(|line| line.turn_id.is_empty()) {
            return (false, false);
        }
        (self.recorded_message(lines).is_none(), true)
    }

    /// Where the message is among a group's lines. Several characters may answer it, each in a turn of its own.
    fn recorded_message(&self, lines: &[Line]) -> Option<usize> {
        let has_answered = |line: &Line| line.role == Role::Assistant && line.character_id == self.who.character_id;
        let mut unanswered = lines.iter().enumerate().rev().take_while(|(_, line)| !has_answered(line));
        let (place, asked) = unanswered.find(|(_, line)| line.role == Role::User)?;
        let is_same = asked.user_id == self.who.user_id && asked.content == self.new.request.message;
        (is_same && self.transcript.is_group()).then_some(place)
    }

    /// The lines for the kept history. The message follows that history, so it must not be in it too.
    pub(super) fn without_own_message<'a>(&self, lines: &'a [Line]) -> Cow<'a, [Line]> {
        let mut lines = Cow::Borrowed(lines);
        if let Some(place) = self.recorded_message(&lines) {
            lines.to_mut().remove(place);
        }
        lines
    }

    pub(super) fn plan(&self, loaded: &Loaded) -> TurnPlan {
        let (request, marks) = (&self.new.request, self.seen(&[]).marks());
        let Placement { parent_id, repeats, continues, take_back, put_back } = loaded.placed.placement.clone();
        let (lists_message, lists_reply) = self.listing(&loaded.lines);
        TurnPlan {
            group_id: request.group_id.clone(),
            channel: request.channel.clone(),
            user_name: clip(&request.user_name, 200),
            message_id: clip(&request.message_id, validate::MAX_ID_BYTES),
            parent_id,
            repeats,
            continues,
            take_back,
            put_back,
            known_until: loaded.placed.tree.newest,
            after_position: loaded.placed.latest().map_or(0, |latest| latest.position),
            history: marks.history,
            message: marks.message,
            opening: marks.opening,
            prefill: self.new.trailing.last().map(|line| wording::spoken(line)).unwrap_or_default(),
            starts_a_line: request.generation_type == "normal",
            keeps_history: self.keeps_history,
            lists_message,
            lists_reply,
            why: self.new.part.clone(),
            omits_sent: false,
            errand: self.new.unasked.as_ref().map(|unasked| unasked.errand.clone()),
        }
    }
}
