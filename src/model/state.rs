//! How a character feels, and how it stands with a user.

use super::Object;
use crate::arithmetic::tidy;
use macro_rules_attribute::apply;

/// Mood, intensity and energy belong to a character in a conversation; the rest to a character and a user.
#[apply(wire!)]
pub struct State {
    #[default = "calm"]
    pub mood: String,
    #[default = 0.5]
    pub mood_intensity: f64,
    #[default = 70.0]
    pub energy: f64,
    #[default = 50.0]
    pub affection: f64,
    #[default = 50.0]
    pub trust: f64,
    #[default = 30.0]
    pub familiarity: f64,
    #[default = 30.0]
    pub dependency: f64,
    #[default = 50.0]
    pub security: f64,
    pub jealousy: f64,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub vars: Object,
}

/// Some of the values of a [`State`].
#[apply(wire!)]
pub struct StatePatch {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mood: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mood_intensity: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub energy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affection: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trust: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub familiarity: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dependency: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jealousy: Option<f64>,
    /// A null removes a variable.
    #[serde(skip_serializing_if = "Object::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub vars: Object,
}

/// One of the numbers of a [`State`].
#[apply(word!)]
pub enum Stat {
    MoodIntensity,
    Energy,
    #[default]
    Affection,
    Trust,
    Familiarity,
    Dependency,
    Security,
    Jealousy,
}

macro_rules! stats {
    ($($stat:ident $field:ident),*) => {
        impl Stat {
            pub const ALL: &[Self] = &[$(Self::$stat),*];

            pub const fn key(self) -> &'static str {
                match self { $(Self::$stat => stringify!($field)),* }
            }
        }

        impl State {
            pub fn get(&self, stat: Stat) -> f64 {
                match stat { $(Stat::$stat => self.$field),* }
            }

            /// Sets a value, clamped to its range. NaN changes nothing.
            pub fn set(&mut self, stat: Stat, value: f64) {
                let value = if value.is_nan() { self.get(stat) } else { tidy(value.clamp(0.0, stat.max())) };
                match stat { $(Stat::$stat => self.$field = value),* }
            }
        }

        impl StatePatch {
            pub fn get(&self, stat: Stat) -> Option<f64> {
                match stat { $(Stat::$stat => self.$field),* }
            }

            pub fn set(&mut self, stat: Stat, value: Option<f64>) {
                match stat { $(Stat::$stat => self.$field = value),* }
            }
        }
    };
}

stats!(MoodIntensity mood_intensity, Energy energy, Affection affection, Trust trust, Familiarity familiarity,
    Dependency dependency, Security security, Jealousy jealousy);

impl Stat {
    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|stat| stat.key() == key)
    }

    /// The top of the range; every range starts at 0.
    pub const fn max(self) -> f64 {
        if matches!(self, Self::MoodIntensity) { 1.0 } else { 100.0 }
    }

    pub const fn is_relationship(self) -> bool {
        !matches!(self, Self::MoodIntensity | Self::Energy)
    }
}

impl State {
    /// Takes the patch's values in place of its own.
    pub fn patch(&mut self, patch: &StatePatch) {
        if let Some(mood) = &patch.mood {
            self.mood.clone_from(mood);
        }
        for &stat in Stat::ALL {
            patch.get(stat).into_iter().for_each(|value| self.set(stat, value));
        }
        self.vars.extend(patch.vars.clone());
        self.vars.retain(|_, value| !value.is_null());
    }

    /// This state with the patch's values in place of its own.
    pub fn patched(&self, patch: &StatePatch) -> Self {
        let mut state = self.clone();
        state.patch(patch);
        state
    }
}

impl From<&State> for StatePatch {
    fn from(state: &State) -> Self {
        let mut patch = Self { mood: Some(state.mood.clone()), vars: state.vars.clone(), ..Self::default() };
        Stat::ALL.iter().for_each(|&stat| patch.set(stat, Some(state.get(stat))));
        patch
    }
}
