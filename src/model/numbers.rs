//! A character's own numbers, and named levels of any number.

use super::{Character, Decay, Stat, State};
use crate::lenient;
use macro_rules_attribute::apply;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc};

/// Gives a number in `vars` what the built-in values have.
#[apply(wire!)]
pub struct Variable {
    pub label: String,
    /// What each new user starts with. If absent, what `initial_state` says, or 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initial: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decay: Option<Decay>,
    /// The most that it can rise in one day.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daily_gain_cap: Option<f64>,
}

/// A named level, which lasts up to the next one's `from`.
#[apply(wire!)]
pub struct NamedTier {
    pub from: f64,
    pub name: String,
    /// Takes the place of the built-in direction for the value.
    pub prompt: String,
}

/// The tiers of each number that has any, by `affection` or `vars.coins`. Every event holds a copy, which is free.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "BTreeMap<String, Vec<NamedTier>>", into = "BTreeMap<String, Vec<NamedTier>>")]
pub struct Tiers(Option<Arc<BTreeMap<String, Vec<NamedTier>>>>);

impl From<BTreeMap<String, Vec<NamedTier>>> for Tiers {
    fn from(tiers: BTreeMap<String, Vec<NamedTier>>) -> Self {
        Self((!tiers.is_empty()).then(|| tiers.into()))
    }
}

impl From<Tiers> for BTreeMap<String, Vec<NamedTier>> {
    fn from(tiers: Tiers) -> Self {
        tiers.0.map(Arc::unwrap_or_clone).unwrap_or_default()
    }
}

impl Tiers {
    /// Each number with its tiers, as they were written.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[NamedTier])> {
        self.0.iter().flat_map(|tiers| tiers.iter()).map(|(field, tiers)| (field.as_str(), tiers.as_slice()))
    }

    /// The tier in which a value of this number lies. There is none below the lowest.
    pub fn at(&self, field: &str, value: f64) -> Option<&NamedTier> {
        let reached = self.0.as_ref()?.get(field)?.iter().filter(|tier| tier.from <= value);
        reached.max_by(|one, other| one.from.total_cmp(&other.from))
    }

    /// The tier in which a state's number lies.
    pub fn of(&self, field: &str, state: &State) -> Option<&NamedTier> {
        self.at(field, state.number(field)?)
    }
}

/// What bounds a built-in value or a declared variable.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub min: f64,
    pub max: f64,
    pub daily_gain_cap: Option<f64>,
}

impl Scale {
    /// Nothing for the mood, and for a variable that the character does not declare.
    pub fn of(field: &str, character: Option<&Character>) -> Option<Self> {
        match Stat::from_key(field) {
            Some(stat) => {
                let daily_gain_cap = character.and_then(|character| character.daily_gain_cap.get(&stat)).copied();
                Some(Self { min: 0.0, max: stat.max(), daily_gain_cap })
            }
            None => character?.variables.get(field.strip_prefix("vars.")?).map(Variable::scale),
        }
    }

    pub fn hold(self, value: f64) -> f64 {
        value.min(self.max).max(self.min)
    }
}

impl Variable {
    #[doc(hidden)]
    pub fn scale(&self) -> Scale {
        Scale {
            min: self.min.unwrap_or(f64::MIN),
            max: self.max.unwrap_or(f64::MAX),
            daily_gain_cap: self.daily_gain_cap,
        }
    }
}

impl Character {
    /// What a declared variable is for a new user.
    #[doc(hidden)]
    pub fn starting_value(&self, name: &str) -> Option<f64> {
        let variable = self.variables.get(name)?;
        let given = variable.initial.or_else(|| lenient::number(self.initial_state.vars.get(name)?));
        Some(variable.scale().hold(given.unwrap_or(0.0)))
    }
}

impl State {
    /// The value of `affection` or `vars.coins`. A variable that is not set is 0, and one that holds text has none.
    #[doc(hidden)]
    pub fn number(&self, field: &str) -> Option<f64> {
        match field.strip_prefix("vars.") {
            Some(name) => self.vars.get(name).map_or(Some(0.0), lenient::number),
            None => Stat::from_key(field).map(|stat| self.get(stat)),
        }
    }
}
