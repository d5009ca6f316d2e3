//! A character's own numbers, and named levels of any number.

use super::{Stat, State};
use crate::arithmetic::amount;
use macro_rules_attribute::apply;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{collections::BTreeMap, sync::Arc};

/// Declares a number in `vars`, with a range, decay and a daily cap like those of the built-in values.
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

/// A steady drift toward a resting value.
#[apply(wire!)]
pub struct Decay {
    pub baseline: f64,
    pub per_day: f64,
}

/// A named level, which lasts up to the next one's `from`.
#[apply(wire!)]
pub struct NamedTier {
    pub from: f64,
    pub name: String,
    /// Takes the place of the built-in direction for the value.
    pub prompt: String,
}

/// The tiers of each number that has any, keyed as `affection` or `vars.coins`. Copies share their data, since every
/// event holds one.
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

    /// The tiers of one number.
    pub fn all_of(&self, field: &str) -> &[NamedTier] {
        self.0.as_ref().and_then(|tiers| tiers.get(field)).map_or(&[], Vec::as_slice)
    }

    /// The tier in which a value of this number lies. There is none below the lowest.
    pub fn at(&self, field: &str, value: f64) -> Option<&NamedTier> {
        let reached = self.all_of(field).iter().filter(|tier| tier.from <= value);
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

impl State {
    /// The value of `affection` or `vars.coins`. A variable that is not set is 0, and one that holds text has none.
    #[doc(hidden)]
    pub fn number(&self, field: &str) -> Option<f64> {
        match field.strip_prefix("vars.") {
            Some(name) => amount(self.vars.get(name).unwrap_or(&Value::Null)),
            None => Stat::from_key(field).map(|stat| self.get(stat)),
        }
    }
}
