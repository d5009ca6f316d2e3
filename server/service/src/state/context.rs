//! What every decision about a character's state is given.

use crate::library::Library;
use cuecard::Registry;
use cuecard::api::Who;
use cuecard::engine::custom::Answers;
use cuecard::engine::{Claim, Edit, Host, Owners, Setup, Slots, Spent};
use cuecard::model::{Author, Time, Workflow};
use cuecard_store::Query;
use cuecard_store::tables::claims::{self, Tally};
use cuecard_store::tables::open_turns::{self, PendingEdit};
use cuecard_store::tables::states;
use std::sync::Arc;

/// The state and the allowances of one character, user and conversation.
pub(crate) struct Stored {
    pub slots: Slots,
    claims: Vec<Tally>,
    pending: Vec<PendingEdit>,
}

/// What has to be read beside the state. Most libraries need neither.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Needs {
    claims: bool,
    /// What the user's open turns have spent or set.
    pending: bool,
}

impl Needs {
    pub const ALL: Self = Self { claims: true, pending: true };

    pub fn of(library: &Library, who: &Who) -> Self {
        let has_variables = || library.characters.get(&who.character_id).is_some_and(|it| !it.variables.is_empty());
        Self { claims: library.rules.make_claims(), pending: library.rules.check_variables() || has_variables() }
    }
}

impl Stored {
    pub fn load(who: &Who, needs: Needs, now: Time) -> impl Query<Output = Self> + use<> {
        let slots = states::load(&who.character_id, &Owners::of(&who.user_id, &who.conversation_id));
        let (claims, pending) =
            (needs.claims.then(|| claims::load(who, now)), needs.pending.then(|| open_turns::pending_edits(who, now)));
        (slots, claims, pending).map(|(slots, claims, pending)| Self {
            slots,
            claims: claims.unwrap_or_default(),
            pending: pending.unwrap_or_default(),
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub who: &'a Who,
    pub library: &'a Arc<Library>,
    pub stored: &'a Stored,
    pub answers: &'a Answers,
    pub custom_actions: &'a Registry,
    pub now: Time,
    pub seed: u64,
}

/// What the engine looks up as it goes.
pub(crate) struct Lookup<'a> {
    library: &'a Library,
    stored: &'a Stored,
    /// The roots of the turns whose claims and edits do not count, since they are being taken back or run again.
    pub released: Vec<&'a str>,
    /// The claims of the turns that are being put back.
    pub restored: Vec<&'a Claim>,
}

impl<'a> Context<'a> {
    pub fn lookup(&self) -> Lookup<'a> {
        Lookup { library: self.library, stored: self.stored, released: Vec::new(), restored: Vec::new() }
    }

    /// Whose chats the stored injections came from.
    pub fn prompt_authors(&self) -> impl Iterator<Item = Author> {
        let kept = self.stored.slots.iter().flatten().flat_map(|slot| &slot.prompts);
        kept.filter_map(|kept| kept.author.clone())
    }

    pub fn setup(&self, host: &'a Lookup) -> Setup<'a> {
        Setup {
            rules: &self.library.rules,
            character: self.library.characters.get(&self.who.character_id).map(Arc::as_ref),
            host,
            slots: &self.stored.slots,
            answers: self.answers,
            custom_actions: self.custom_actions,
            now: self.now,
            zone: self.library.zone,
            seed: self.seed,
        }
    }
}

impl Host for Lookup<'_> {
    fn workflow(&self, key: &str) -> Option<Arc<Workflow>> {
        self.library.workflow(key).cloned()
    }

    fn claims(&self, claim: &Claim) -> Spent {
        let mut spent = Spent::by(self.restored.iter().copied(), claim);
        let counted = self.stored.claims.iter().filter(|tally| tally.counts_against(claim));
        for tally in counted.filter(|tally| !self.released.contains(&tally.holder.as_str())) {
            let total = if tally.reserved_by.is_empty() { &mut spent.committed } else { &mut spent.reserved };
            *total += tally.number as u64;
            spent.latest = spent.latest.max(Some(tally.latest()));
        }
        spent
    }

    fn pending_edits(&self) -> Vec<&Edit> {
        let others = self.stored.pending.iter().filter(|pending| !self.released.contains(&pending.root.as_str()));
        others.map(|pending| &pending.edit).collect()
    }

    fn has_jobs(&self) -> bool {
        true
    }

    fn unique_name(&self, character_id: &str) -> Option<&str> {
        self.library.unique_name(character_id)
    }

    fn has_owner_chat(&self) -> bool {
        self.library.has_owner_chat()
    }
}
