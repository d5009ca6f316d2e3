//! What a new turn settles at its start: which turn it repeats, what it takes back, and which of its lines are shown.

use super::{Begin, Loaded};
use cuecard::api::Who;
use cuecard::turn::{follow::Placement, wording};
use cuecard::{text::clip, validate};
use cuecard_store::digest;
use cuecard_store::formats::turn::TurnPlan;
use cuecard_store::tables::messages::{Line, Role};
use cuecard_store::tables::open_turns::Neighbour;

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
        let spoken = || lines.iter().rev().filter(|line| line.role != Role::Narrator);
        if !self.keeps_history
            && request.transcript.is_none()
            && spoken().next().is_some_and(|line| line.turn_id.is_empty())
        {
            return (false, false);
        }
        // Several characters may answer one message, each in a turn of its own.
        let has_answered = |line: &Line| line.role == Role::Assistant && line.character_id == self.who.character_id;
        let asked = spoken().take_while(|line| !has_answered(line)).find(|line| line.role == Role::User);
        (!asked.is_some_and(|line| line.user_id == self.who.user_id && line.content == request.message), true)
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
