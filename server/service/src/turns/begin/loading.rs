//! What a new turn reads from the database: its place in the chat, and the lines and memories before it.

use super::Begin;
use crate::error::{Error, Result};
use crate::memory_cache::UserMemories;
use crate::models;
use crate::service::Service;
use crate::turns::placing::{self, Placed};
use crate::turns::rewinding::Earlier;
use crate::turns::{kept_history, past, sources};
use cuecard::engine::clock;
use cuecard::model::Injection;
use cuecard::prompt::past::Past;
use cuecard::prompt::recall::PLACES;
use cuecard::turn::follow::Placement;
use cuecard_store::Query;
use cuecard_store::tables::conversations::{self, Conversation};
use cuecard_store::tables::messages::{self, Line};
use cuecard_store::tables::open_turns::{self, Neighbour};
use std::sync::Arc;

/// How many lines show whether a group's latest message is already recorded, and what a character has said first.
const LATEST_LINES: u32 = 24;

pub(super) struct Loaded {
    pub placed: Placed,
    pub neighbours: Vec<Neighbour>,
    pub conversation: Conversation,
    pub earlier: Earlier,
    pub remembered: Arc<UserMemories>,
    /// The summary and when the user last spoke. Its lines are filled in later.
    pub past: Past,
    /// The lines that the turn follows: its kept history, or else the latest, where it has a use for them.
    pub lines: Vec<Line>,
    pub earlier_prompt: Vec<Injection>,
}

impl Begin {
    /// Reads `common` in the same round trip as what every turn needs.
    pub(super) async fn read<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Loaded)> {
        let Self { who, transcript, .. } = self;
        let names: Vec<&str> = self.names.iter().map(String::as_str).collect();
        let seen = self.seen(&names);
        let kept = self.keeps_history.then(|| kept_history::load(transcript, &who.character_id));
        let latest = (!self.keeps_history && transcript.is_group()).then(|| messages::latest(transcript, LATEST_LINES));
        let library = service.library();
        let (common, recent_turns, neighbours, conversation, memories, (kept, latest)) = service
            .store
            .load((
                common,
                placing::recent_turns(who, &seen),
                open_turns::in_scene(who, clock::now()),
                conversations::get(transcript),
                service.memories.check(who, &models::vector_model(&library)),
                (kept, latest),
            ))
            .await?;

        let placed = placing::place(service, who, &seen, recent_turns).await?;
        let Placement { repeats, continues, take_back, put_back, .. } = &placed.placement;
        if continues.is_none() && seen.generation_type == "continue" && !seen.trailing.is_empty() {
            return Err(Error::NothingToContinue);
        }
        let ids: Vec<String> = repeats.iter().chain(continues).chain(take_back).chain(put_back).cloned().collect();
        let remembered = service.memories.catch_up(&service.store, memories).await?;
        // Any lines after the latest turn's are ones that a character said first. After a rewind there may be such
        // lines before it, too.
        let may_have_said_first =
            !ids.is_empty() || conversation.last_position > placed.latest().map_or(0, |latest| latest.position + 1);
        let lacks_history = seen.history.is_none() && (library.rules.may_ask() || remembered.versions() > PLACES);
        let mut lines = kept.or(latest);
        let needs_lines = lines.is_none() && (may_have_said_first || lacks_history);
        let mut earlier = Earlier::default();
        if needs_lines || !ids.is_empty() {
            let named = Earlier::load(who, &ids, continues.as_ref(), placed.tree.newest);
            let latest = needs_lines.then(|| messages::latest(transcript, LATEST_LINES));
            let (named, latest) = service.store.load((named, latest)).await?;
            (earlier, lines) = (named, lines.or(latest));
        }
        let earlier_prompt = match continues {
            Some(id) => sources::earlier_prompt(service, id).await?,
            None => Vec::new(),
        };

        let (mut lines, hidden, is_unasked) = (lines.unwrap_or_default(), placed.hidden(), self.new.unasked.is_some());
        lines.retain(|line| !hidden.contains(&line.turn_id));
        if !is_unasked {
            past::drop_waiting_nudges(service, who, self.new.connector_id(), &mut lines).await?;
        }
        let character = library.characters.get(&who.character_id);
        let wanted = past::Wanted {
            who,
            transcript,
            hidden: &hidden,
            hidden_from: placed
                .tree
                .nodes
                .iter()
                .filter(|node| take_back.contains(&node.id))
                .map(|node| node.position)
                .min(),
            summary: self.keeps_history && character.is_some_and(|character| character.auto_memory_turns > 0),
            absence: character.is_some_and(|character| character.time_aware),
            is_unasked,
        };
        let past = wanted.load(service).await?;
        Ok((common, Loaded { placed, neighbours, conversation, earlier, remembered, past, lines, earlier_prompt }))
    }
}
