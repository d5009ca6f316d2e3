//! Seeded hooks and events, shaped like those of a server that hosts many characters.

use fastrand::Rng;
use serde_json::{Value, json};

pub const EVENTS: [&str; 6] = [
    "conversation.before_receive",
    "character.before_turn.finished",
    "model.after_call",
    "reply.before_send",
    "character.after_turn.finished",
    "relationship.changed",
];
const MOODS: [&str; 7] = ["happy", "sad", "angry", "calm", "excited", "anxious", "neutral"];
const CHANNELS: [&str; 3] = ["qq", "telegram", "web"];
const HOOKS_A_CHARACTER: usize = 20;
/// The hooks that apply to everyone do not grow with the number of characters.
pub const GLOBAL_HOOKS: usize = 10;

/// A hook in terms that all three engines can express.
pub struct Spec {
    /// A name, or `character.*`.
    pub event: &'static str,
    pub character: Option<String>,
    pub user: Option<String>,
    pub mood: Option<&'static str>,
    pub channel: Option<&'static str>,
    /// A value, whether the level is its least (else its most), and the level. The initial state meets none.
    pub threshold: (&'static str, bool, u32),
}

fn pick(rng: &mut Rng, from: &[&'static str]) -> &'static str {
    from[rng.usize(..from.len())]
}

pub fn characters(hooks: usize) -> usize {
    hooks / HOOKS_A_CHARACTER
}

/// The first `global` hooks apply to everyone; of the rest, nine in ten to one character and one to one user.
pub fn specs(hooks: usize, global: usize) -> Vec<Spec> {
    let mut rng = Rng::with_seed(1);
    let spec = |index| {
        let (scoped, for_user) = (index >= global, rng.u8(..10) == 0);
        Spec {
            event: if rng.u8(..20) == 0 { "character.*" } else { pick(&mut rng, &EVENTS) },
            character: (scoped && !for_user).then(|| format!("char-{}", index % characters(hooks))),
            user: (scoped && for_user).then(|| format!("user-{}", rng.usize(..hooks))),
            mood: (rng.u8(..10) < 3).then(|| pick(&mut rng, &MOODS)),
            channel: (rng.u8(..10) < 2).then(|| pick(&mut rng, &CHANNELS)),
            threshold: match rng.u8(..3) {
                0 => ("affection", true, rng.u32(55..=90)),
                1 => ("trust", true, rng.u32(55..=90)),
                _ => ("energy", false, rng.u32(20..=60)),
            },
        }
    };
    (0..hooks).map(spec).collect()
}

impl Spec {
    pub fn hook(&self, index: usize) -> Value {
        let (stat, at_least, level) = self.threshold;
        let mut conditions = json!({format!("{stat}_{}", if at_least { "gte" } else { "lte" }): level});
        for (key, value) in [("mood_is", self.mood), ("channel", self.channel)] {
            value.into_iter().for_each(|value| conditions[key] = value.into());
        }
        let scope =
            self.character.as_ref().map_or(if self.user.is_some() { "user" } else { "global" }, |_| "character");
        json!({
            "id": format!("hk_{index}"), "name": format!("Hook {index}"), "event": self.event, "conditions": conditions,
            "scope": scope, "character_id": self.character, "user_id": self.user,
            "actions": [{"type": "prompt_inject", "content": "Speak warmly, and mention something you remember."}],
        })
    }
}

/// Events with their state, spread over all the characters and users of a set of that many hooks.
pub fn events(hooks: usize) -> Vec<Value> {
    let mut rng = Rng::with_seed(2);
    let event = |_| {
        let user = rng.usize(..hooks);
        json!({
            "event": {
                "type": pick(&mut rng, &EVENTS), "character_id": format!("char-{}", rng.usize(..characters(hooks))),
                "user_id": format!("user-{user}"), "conversation_id": format!("chat-{user}"),
                "payload": {"channel": pick(&mut rng, &CHANNELS), "message": "How was your day?"},
            },
            "state": {
                "mood": pick(&mut rng, &MOODS), "affection": rng.u32(..=100), "trust": rng.u32(..=100), "energy": rng.u32(..=100),
            },
        })
    };
    (0..1000).map(event).collect()
}
