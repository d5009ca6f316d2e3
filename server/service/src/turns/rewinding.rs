//! The earlier turns that a step takes back and puts back, and what that means outside the state.

use crate::library::{Draft, Library};
use crate::state::Changes;
use cuecard::api::Who;
use cuecard::engine::{Write, clock};
use cuecard::turn::TurnEffects;
use cuecard_store::Query;
use cuecard_store::formats::turn::{StoredEffects, TurnPlan};
use cuecard_store::tables::turns::{self, EndedTurn};
use cuecard_store::tables::{claims, jobs, memories::Rewind, messages, windows};
use std::{collections::BTreeSet, sync::Arc};

/// The turns that a plan names, as they are now.
#[derive(Default)]
pub struct Earlier {
    named: Vec<EndedTurn>,
    /// Those that have finished since the plan was made, oldest first.
    newer: Vec<EndedTurn>,
    continued_reply: String,
}

impl Earlier {
    pub fn load(
        who: &Who,
        ids: &[String],
        continues: Option<&String>,
        known_until: i64,
    ) -> impl Query<Output = Self> + use<> {
        let named = (!ids.is_empty()).then(|| turns::by_id(ids));
        let continued = continues.map(|id| messages::of_turns(std::slice::from_ref(id)));
        (named, turns::finished_since(who, known_until), continued).map(|(named, newer, continued)| Self {
            named: named.unwrap_or_default(),
            newer,
            continued_reply: continued.and_then(|texts| texts.into_values().next()).unwrap_or_default().reply,
        })
    }

    fn get(&self, id: &String) -> Option<&EndedTurn> {
        self.named.iter().find(|turn| turn.id == *id)
    }
}

pub struct Rewinding<'a> {
    /// Newest first.
    pub take_back: Vec<&'a EndedTurn>,
    /// Oldest first.
    pub put_back: Vec<&'a EndedTurn>,
    /// The latest attempt at the same turn.
    pub replaced: Option<&'a EndedTurn>,
    /// The turn whose reply is being extended, and that reply.
    pub continued: Option<(&'a EndedTurn, &'a str)>,
}

impl<'a> Rewinding<'a> {
    /// Works out what is left to do of a plan. A turn that has committed since the plan was made stays, unless it is
    /// another attempt at this turn or at one that is put back, since only one attempt at a turn may count.
    pub fn new(plan: &TurnPlan, root: &str, earlier: &'a Earlier) -> Self {
        let put_back: Vec<_> =
            plan.put_back.iter().filter_map(|id| earlier.get(id)).filter(|turn| turn.taken_back).collect();
        let is_rival =
            |turn: &&EndedTurn| turn.root == root || put_back.iter().any(|restored| restored.root == turn.root);
        let planned = plan.take_back.iter().filter_map(|id| earlier.get(id));
        let repeated = plan.repeats.as_ref().and_then(|id| earlier.get(id));
        Self {
            take_back: earlier
                .newer
                .iter()
                .rev()
                .filter(is_rival)
                .chain(planned)
                .filter(|turn| !turn.taken_back)
                .collect(),
            replaced: earlier.newer.iter().rfind(|turn| turn.root == root).or(repeated),
            continued: plan
                .continues
                .as_ref()
                .and_then(|id| earlier.get(id))
                .map(|turn| (turn, earlier.continued_reply.as_str())),
            put_back,
        }
    }

    /// The library with the lore that hooks wrote, as the rewound chat has it.
    pub fn library(&self, library: &Arc<Library>) -> Arc<Library> {
        let mut draft = Draft::new(library.clone());
        self.rewind_lore(&mut draft);
        draft.library
    }

    fn rewind_lore(&self, draft: &mut Draft) {
        for write in self.take_back.iter().flat_map(|turn| &turn.effects.writes) {
            if let Write::Lore { book_id, entry } = write {
                draft.remove_lore(book_id, entry);
            }
        }
        for write in self.put_back.iter().flat_map(|turn| &turn.effects.writes) {
            // A book that has been deleted since stays deleted.
            if let Write::Lore { book_id, entry } = write
                && draft.library.books.get(book_id).is_some()
            {
                draft.add_lore(book_id, entry, "");
            }
        }
    }

    /// Rewinds all but the state itself. `redone` are the effects that the turns which are put back now have. What a
    /// turn has sent out stays sent.
    pub fn commit(&self, who: &Who, redone: Vec<TurnEffects>, changes: &mut Changes) {
        self.rewind_lore(&mut changes.draft);
        for turn in &self.take_back {
            changes.guarded([
                turns::take_back(&turn.id),
                messages::set_taken_back(&turn.conversation_key, turn.position, &turn.id, true),
                claims::take_back(who, &turn.root),
                jobs::call_off(&turn.root),
            ]);
        }
        for (turn, effects) in self.put_back.iter().zip(redone) {
            changes.guarded(effects.claims.iter().map(|claim| claims::add(claim, who, &turn.root)));
            for write in &effects.writes {
                if let Write::Delay { key, seconds, rest } = write {
                    changes.delay(&turn.root, key, turn.at + clock::seconds(*seconds), rest);
                }
            }
            changes.guarded([
                turns::put_back(&turn.id, &StoredEffects::new(effects, turn.effects.memories.clone())),
                messages::set_taken_back(&turn.conversation_key, turn.position, &turn.id, false),
            ]);
        }
        let upkeeps: BTreeSet<&str> = self.take_back.iter().map(|turn| turn.upkeep.as_str()).collect();
        changes.guarded(upkeeps.into_iter().filter(|id| !id.is_empty()).map(|id| turns::mark_unread(who, id)));
        let earliest = self.take_back.iter().chain(&self.put_back).min_by_key(|turn| turn.position);
        changes.guarded(earliest.map(|turn| windows::forget_summaries(&turn.conversation_key, turn.position)));
        changes.told.rewind = self.memories();
        changes.guarded(changes.told.rewind.statements(who));
    }

    pub fn memories(&self) -> Rewind {
        let sources = |turns: &[&EndedTurn]| turns.iter().flat_map(|turn| turn.memory_sources()).collect();
        Rewind { take_back: sources(&self.take_back), put_back: sources(&self.put_back) }
    }
}
