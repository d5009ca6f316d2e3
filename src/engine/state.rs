//! The stored form of a character's state, and its decay, which is worked out on reading.

use crate::arithmetic::tidy;
use crate::clock;
use crate::lenient::{self, json_number};
use crate::model::{Author, Character, Decay, Injection, Stat, State, StatePatch, Time};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The names under which a character's three slots are stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Owners {
    pub scene: String,
    pub bond: String,
}

impl Owners {
    pub const GLOBAL: &str = "global";
    /// What the name of a user's bond starts with. The user's id follows.
    pub const USER_BOND: &str = "bond/u:";

    /// Whether a field is stored with the scene, and not with the bond.
    pub fn is_of_scene(field: &str) -> bool {
        field == "mood" || Stat::from_key(field).is_some_and(|stat| !stat.is_relationship())
    }

    /// Where one id is empty, the other is used for both slots. The prefixes `u:` and `c:` keep user 10001 and
    /// conversation 10001 apart.
    pub fn of(user_id: &str, conversation_id: &str) -> Self {
        let (user, conversation) = (("u", user_id), ("c", conversation_id));
        let (scene, bond) = match (user_id, conversation_id) {
            ("", _) => (conversation, conversation),
            (_, "") => (user, user),
            _ => (conversation, user),
        };
        Self { scene: ["scene/", scene.0, ":", scene.1].concat(), bond: ["bond/", bond.0, ":", bond.1].concat() }
    }

    /// Keys that two events share whenever one could change what the other sees: state, marks or a turn's budget.
    pub fn contended(character_id: &str, user_id: &str, conversation_id: &str) -> [String; 2] {
        let Self { scene, bond } = Self::of(user_id, conversation_id);
        [scene, Self::key(character_id, &bond)]
    }

    /// The lock key of one slot. A scene's key leaves out the character, because all characters in a conversation share
    /// its once-marks.
    pub fn key(character_id: &str, owner: &str) -> String {
        if owner.starts_with("scene/") { owner.into() } else { format!("{character_id}\u{1F}{owner}") }
    }

    pub fn all(&self) -> [&str; 3] {
        [&self.scene, &self.bond, Self::GLOBAL]
    }
}

/// What is stored for a character in a conversation (the scene), with a user (the bond), or everywhere.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Slot {
    pub values: StatePatch,
    pub saved_at: Time,
    /// For each decaying value, the moment up to which its decay is already in `values`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub decayed_to: BTreeMap<String, Time>,
    /// Injections that outlive their turn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prompts: Vec<KeptPrompt>,
    /// For each capped value, the start of a day and what it has gained since.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub gains: BTreeMap<String, (Time, f64)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mute: Option<Mute>,
    /// For each hook that has been reverted, when the first and the last of the changes that were undone were made.
    /// Taking their turns back must not undo them again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reverted: Vec<(String, Time, Time)>,
    /// The number of turns that have committed and have not been taken back.
    pub turns: u64,
    /// The numbers of the turns that have committed while one with a lower number was still open.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turns_ahead: Vec<u64>,
    /// Events posted without a turn id, by name. Counted only while a hook asks.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub posted: BTreeMap<String, u64>,
    /// For each lore entry that is sticky or has a cooldown, the number of the turn that last called it up.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub lore_timers: BTreeMap<String, u64>,
    /// The number of the greeting that opened the chat, if a turn has named one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub greeting: Option<u32>,
    /// In a bond: the mood and energy that were set by hand for the user's new conversations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scene_start: Option<Box<StatePatch>>,
}

/// The scene, the bond and the global slot, in the order of [`Owners::all`].
pub type Slots = [Option<Slot>; 3];

/// Blocks a user's turns for a while. An edit sets it, so it shows in the ledger and is taken back with its turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mute {
    pub until: Time,
    /// What the user gets in place of a reply.
    pub reply: String,
}

impl Mute {
    /// Returns `None` for 0 seconds, which lifts a mute.
    pub(super) fn lasting(seconds: f64, reply: String, now: Time) -> Option<Self> {
        (seconds > 0.0).then(|| Self { until: now + clock::seconds(seconds), reply })
    }
}

/// An injection that outlives its turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptPrompt {
    #[serde(flatten)]
    pub injection: Injection,
    /// Whose chat it came from. The first release did not store this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<Author>,
    /// The id of the deleted workflow that it came through, if any. It then has no effect until that is restored.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub set_aside_with: String,
}

/// One character's state in one conversation with one user.
#[derive(Clone, Debug, Default)]
pub struct LoadedState {
    pub state: State,
    pub scene: Slot,
    pub bond: Slot,
    pub global: Slot,
}

impl LoadedState {
    pub fn open(slots: Slots, character: Option<&Character>, now: Time) -> Self {
        let [scene, bond, global] = slots.map(|slot| slot.unwrap_or(Slot { saved_at: now, ..Slot::default() }));
        let mut loaded = Self { state: State::default(), scene, bond, global };
        let Self { state, scene, bond, .. } = &mut loaded;
        if let Some(character) = character {
            state.patch(&character.initial_state);
        }
        bond.scene_start.iter().for_each(|start| state.patch(start));
        state.patch(&scene.values);
        state.patch(&bond.values);
        let rules = character.map(|character| &character.decay);
        for (slot, relationship) in [(scene, false), (bond, true)] {
            let mut earlier = std::mem::take(&mut slot.decayed_to);
            for (&stat, decay) in rules.into_iter().flatten().filter(|(stat, _)| stat.is_relationship() == relationship)
            {
                let since = earlier.remove(stat.key()).unwrap_or(slot.saved_at);
                let (value, since) = decayed(state.get(stat), stat.max() / 10_000.0, decay, since, now);
                state.set(stat, value);
                slot.decayed_to.insert(stat.key().into(), since);
            }
            if let Some(character) = character.filter(|_| relationship) {
                open_variables(state, slot, &earlier, character, now);
            }
            slot.saved_at = now;
        }
        loaded
    }

    /// The user's mute, while it lasts.
    pub fn mute(&self, now: Time) -> Option<&Mute> {
        self.bond.mute.as_ref().filter(|mute| mute.until > now)
    }

    /// The slots as they are now, in the order of [`Owners::all`]. A slot that has not changed since [`Self::open`]
    /// need not be stored.
    pub fn slots(&self) -> [Slot; 3] {
        let (mut scene, mut bond) = (self.scene.clone(), self.bond.clone());
        scene.values.mood = Some(self.state.mood.clone());
        // A null keeps a removed variable from coming back out of the character's initial state.
        bond.values.vars.values_mut().for_each(|value| *value = serde_json::Value::Null);
        bond.values.vars.extend(self.state.vars.clone());
        for &stat in Stat::ALL {
            let slot = if stat.is_relationship() { &mut bond } else { &mut scene };
            slot.values.set(stat, Some(self.state.get(stat)));
        }
        [scene, bond, self.global.clone()]
    }
}

/// Gives each declared variable its stored value or its first one, decayed and within its range.
fn open_variables(
    state: &mut State,
    bond: &mut Slot,
    decayed_to: &BTreeMap<String, Time>,
    character: &Character,
    now: Time,
) {
    for (name, variable) in &character.variables {
        let stored = bond.values.vars.get(name).filter(|value| !value.is_null());
        // Text that was stored before the variable was declared is left as it is.
        let Some(mut value) = stored.map_or_else(|| character.starting_value(name), lenient::number) else { continue };
        if let Some(decay) = &variable.decay {
            let field = format!("vars.{name}");
            let mut since = stored.map_or(now, |_| decayed_to.get(&field).copied().unwrap_or(bond.saved_at));
            (value, since) = decayed(value, 0.01, decay, since, now);
            bond.decayed_to.insert(field, since);
        }
        state.vars.insert(name.clone(), json_number(tidy(variable.scale().hold(value))));
    }
}

/// Returns the value after decay, and the moment up to which the decay is in it. Decay moves in whole steps and the
/// time left over is kept, so values stay round and frequent saves lose nothing.
fn decayed(value: f64, step: f64, decay: &Decay, since: Time, now: Time) -> (f64, Time) {
    let per_second = decay.per_day / 86_400.0;
    let drift = ((now - since).as_seconds_f64() * per_second / step).round().max(0.0) * step;
    let gap = decay.baseline - value;
    if per_second <= 0.0 {
        (value, now)
    } else if drift >= gap.abs() {
        (decay.baseline, now)
    } else {
        (value + drift.copysign(gap), since.checked_add_signed(clock::seconds(drift / per_second)).unwrap_or(now))
    }
}
