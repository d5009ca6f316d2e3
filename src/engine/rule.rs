//! A hook, with what the engine works out once about it.

use super::Host;
use crate::api::Who;
use crate::model::{Action, Attribute, Clause, Commands, Condition, Hook, Logic, TriggerMode};
use crate::{catalog, clock};
use chrono_tz::Tz;
use foldhash::fast::FixedState;
use std::hash::BuildHasher;

/// The index seeds the hashes of attributes with 0 to 5, so no command hashes like one of them.
const COMMAND_SEED: u64 = 6;

#[derive(Debug)]
pub struct Rule {
    pub hook: Hook,
    /// Breaks ties between hooks that were created at the same moment.
    pub order: i64,
    pub zone: Option<Tz>,
    /// The hook's event with an alias resolved.
    pub pattern: String,
    pub(super) unknown_condition: Option<Box<str>>,
    pub(super) has_judge: bool,
    /// Whether it has an `every_n_turns`.
    pub(super) counts_turns: bool,
    /// The hashes of the commands that the hook requires the message to be one of. Empty if it requires none.
    pub(super) commands: Box<[u64]>,
}

impl Rule {
    pub fn new(hook: Hook, order: i64) -> Self {
        let required =
            hook.conditions.iter().filter(|_| hook.condition_logic == Logic::And || hook.conditions.len() == 1);
        Self {
            commands: command_hashes(required.map(|clause| &clause.condition).find(|it| it.commands().is_some()))
                .into(),
            zone: hook.timezone.as_deref().and_then(|name| clock::zone(name).ok()),
            pattern: catalog::canonical_event(&hook.event).into(),
            unknown_condition: Clause::find(&hook.conditions, &|c| matches!(c, Condition::Unknown))
                .map(|clause| clause.path.clone()),
            has_judge: Clause::find(&hook.conditions, &|c| matches!(c, Condition::Judge(_))).is_some(),
            counts_turns: Clause::find(&hook.conditions, &|c| matches!(c, Condition::EveryNTurns(_))).is_some(),
            hook,
            order,
        }
    }

    pub fn listens_to(&self, event: &str) -> bool {
        self.pattern == event || (self.pattern.ends_with('*') && catalog::pattern_matches(&self.pattern, event))
    }

    pub(crate) fn has_unknown_condition(&self) -> bool {
        self.unknown_condition.is_some()
    }

    pub(crate) fn has_judge(&self) -> bool {
        self.has_judge
    }

    /// Whether the hook's scope takes in this chat, by the character's id or by its name.
    pub fn covers(&self, host: &dyn Host, character_id: &str, user_id: &str, conversation_id: &str) -> bool {
        let covers = |character| self.hook.covers(character, user_id, conversation_id);
        covers(character_id) || host.unique_name(character_id).is_some_and(covers)
    }

    /// Whether it has a once-mark, a cooldown or a daily limit.
    pub(super) fn makes_claims(&self) -> bool {
        matches!(self.hook.trigger_mode, TriggerMode::OncePerConversation | TriggerMode::OncePerUser)
            || self.hook.cooldown_s.is_some()
            || self.hook.daily_limit.is_some()
    }

    /// Whether it could put a question to the helper model, itself or through a workflow.
    pub fn may_ask(&self) -> bool {
        self.has_judge
            || self.hook.all_actions().any(|action| action.asks_model() || matches!(action, Action::Workflow { .. }))
    }

    /// Whether the hook may test a variable before spending it, as a shop does, or may mute. What open turns have done
    /// must then be loaded.
    pub(super) fn checks_variables(&self) -> bool {
        let looks_at_one = |condition: &Condition| {
            matches!(condition, Condition::VarAtLeast(_) | Condition::VarAtMost(_) | Condition::VarIs(_))
        };
        Clause::find(&self.hook.conditions, &looks_at_one).is_some()
            || !self.commands.is_empty()
            || self.hook.all_actions().any(|action| matches!(action, Action::If(_) | Action::Mute { .. }))
    }

    /// Whether the hook could fire for this user on this channel, in some state.
    pub(super) fn could_hear(&self, host: &dyn Host, who: &Who, channel: &str) -> bool {
        let hook = &self.hook;
        let rules_out = |clause: &Clause| match &clause.condition {
            Condition::Is(Attribute::Character, id) => {
                *id != who.character_id && host.unique_name(&who.character_id) != Some(id)
            }
            Condition::Is(Attribute::User, id) => *id != who.user_id,
            Condition::Is(Attribute::Channel, name) => name != channel,
            _ => false,
        };
        self.covers(host, &who.character_id, &who.user_id, &who.conversation_id)
            && hook.permissions.allow(channel)
            && self.unknown_condition.is_none()
            && (hook.condition_logic == Logic::Or || !hook.conditions.iter().any(rules_out))
    }

    /// The hashes of the commands that it answers in a turn, wherever in its conditions they stand.
    pub(super) fn turn_commands(&self) -> Vec<u64> {
        let hashes = command_hashes(Clause::wanted(&self.hook.conditions));
        let in_turn = || catalog::EVENTS.iter().any(|event| event.stage.is_of_turn() && self.listens_to(event.name));
        if self.hook.enabled && !hashes.is_empty() && in_turn() { hashes } else { Vec::new() }
    }

    pub(super) fn rank(&self) -> impl Ord + use<> {
        (self.hook.priority, self.hook.created_at, self.order)
    }
}

pub(super) fn hash_command(first_word: &str) -> u64 {
    FixedState::with_seed(COMMAND_SEED).hash_one(first_word)
}

/// The hashes of the commands' first words, each once.
fn command_hashes<'a>(conditions: impl IntoIterator<Item = &'a Condition>) -> Vec<u64> {
    let commands = conditions.into_iter().filter_map(Condition::commands);
    let mut hashes: Vec<u64> = commands.flat_map(Commands::first_words).map(hash_command).collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}
