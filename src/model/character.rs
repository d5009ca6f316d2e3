//! A character's profile and settings.

use super::{Decay, Object, Scale, Stat, StatePatch, Tiers, Variable};
use crate::Lang;
use crate::lenient::{self, minute_of_day};
use crate::text::{clip, language_of};
use macro_rules_attribute::apply;
use std::collections::BTreeMap;

/// A character's profile. Events may name a character that has none.
#[apply(wire!)]
pub struct Character {
    pub id: String,
    pub name: String,
    pub aliases: Vec<String>,
    pub description: String,
    pub personality: String,
    pub scenario: String,
    pub first_message: String,
    /// Other ways to open a chat. They are numbered from 1, after `first_message`.
    pub alternate_greetings: Vec<String>,
    pub system_prompt: String,
    pub example_dialogue: String,
    /// Instructions that come last in the prompt.
    pub post_history_instructions: String,
    /// A reminder that stands among the latest messages: SillyTavern's character's note.
    pub depth_prompt: String,
    /// How many messages follow `depth_prompt`.
    #[default = 4]
    pub depth_prompt_depth: u32,
    /// What `{{char}}` stands for, where that is not the name.
    pub nickname: String,
    /// The values that each new user and conversation starts from.
    pub initial_state: StatePatch,
    pub world_book_ids: Vec<String>,
    /// Whether the model is asked to report mood, relationship changes and a memory in a hidden tag.
    pub self_report: bool,
    /// The most that the model's report can move one value in one turn.
    #[default = 3.0]
    pub self_report_cap: f64,
    pub decay: BTreeMap<Stat, Decay>,
    /// The most that a value can rise in one day, over all hooks and reports.
    pub daily_gain_cap: BTreeMap<Stat, f64>,
    /// Its own numbers, by their names in `vars`.
    pub variables: BTreeMap<String, Variable>,
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Vec<super::NamedTier>>))]
    pub tiers: Tiers,
    /// The model that speaks for the character, whatever name a client sends; `default` if empty.
    pub model_id: String,
    /// The most characters of kept history that go into a prompt.
    #[default = 24_000]
    pub history_budget: u32,
    /// A digest of each part as its card had it, by which a newer card tells what has been edited here.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub card_digests: BTreeMap<String, String>,
    /// The language of the instructions that Cuecard writes for the model. If absent, that of the profile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Lang>,
    /// Whether the character is told the local time, and how long the user was away.
    pub time_aware: bool,
    /// Limits on what the character says from idle and cron timers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initiative: Option<Initiative>,
    /// The helper model updates the memories after this many turns, and after a silence. 0 is never.
    pub auto_memory_turns: u32,
    /// What an imported card held beside the fields above, as it was written.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub kept: Object,
}

impl Character {
    /// The first message and then its alternatives, as written.
    pub fn greetings(&self) -> impl Iterator<Item = &str> {
        [&self.first_message].into_iter().chain(&self.alternate_greetings).map(String::as_str)
    }

    /// The value that a declared variable has for a new user.
    #[doc(hidden)]
    pub fn starting_value(&self, name: &str) -> Option<f64> {
        let variable = self.variables.get(name)?;
        let given = variable.initial.or_else(|| lenient::number(self.initial_state.vars.get(name)?));
        Some(variable.scale().hold(given.unwrap_or(0.0)))
    }

    /// The language in which to address a model for this character. `chat` decides only if the profile says nothing.
    #[doc(hidden)]
    pub fn lang(&self, chat: &str) -> Lang {
        let prose = [&self.description, &self.personality, &self.scenario, &self.system_prompt, &self.first_message];
        let prose = prose.map(|text| clip(text, 400).replace("{{char}}", "").replace("{{user}}", "")).join(" ");
        match self.language {
            Some(language) => language,
            None if prose.contains(char::is_alphabetic) => language_of(&prose),
            // A name in Latin letters is common in a Chinese chat, and so says nothing.
            None if language_of(&self.name) == Lang::Zh => Lang::Zh,
            None => language_of(chat),
        }
    }
}

impl Scale {
    /// The bounds of a field. `None` for the mood, and for a variable that the character does not declare.
    pub fn of(field: &str, character: Option<&Character>) -> Option<Self> {
        match Stat::from_key(field) {
            Some(stat) => {
                let daily_gain_cap = character.and_then(|character| character.daily_gain_cap.get(&stat)).copied();
                Some(Self { min: 0.0, max: stat.max(), daily_gain_cap })
            }
            None => character?.variables.get(field.strip_prefix("vars.")?).map(Variable::scale),
        }
    }
}

/// When and how often a character may speak first.
#[apply(wire!)]
pub struct Initiative {
    /// `["23:00", "08:00"]`: what would be said from the first local time on waits until the second.
    pub quiet_hours: Vec<String>,
    /// It says no more once this many of its messages have had no answer.
    pub max_unanswered: Option<u32>,
}

impl Initiative {
    /// How many minutes of the quiet hours are left at this minute of the day. 0 outside them.
    #[doc(hidden)]
    pub fn quiet_minutes_left(&self, minute: u32) -> u32 {
        const DAY: u32 = 24 * 60;
        let [from, to] = self.quiet_hours.as_slice() else { return 0 };
        let (Ok(from), Ok(to)) = (minute_of_day(from), minute_of_day(to)) else { return 0 };
        let after_start = |minute: u32| (minute + DAY - from) % DAY;
        let length = if to == from + DAY { DAY } else { after_start(to) };
        length.saturating_sub(after_start(minute))
    }
}

#[cfg(test)]
mod tests {
    use super::{Character, Initiative};
    use crate::Lang;

    #[test]
    fn the_language_follows_the_setting_then_the_profile_then_the_chat() {
        let with =
            |name: &str, description: &str| make!(Character { name: name.into(), description: description.into() });
        assert_eq!(with("Mochi", "{{char}} runs a 茶 house.").lang("今天喝什么"), Lang::En);
        assert_eq!(with("Mochi", "{{char}}是{{user}}的猫").lang("Good morning to you"), Lang::Zh);
        assert_eq!(Character { language: Some(Lang::Zh), ..with("Mochi", "A cat.") }.lang("Hi"), Lang::Zh);
        assert_eq!(
            ["Some 茶?", "帮我看看 Python", "好"].map(|chat| with("Mochi", "").lang(chat)),
            [Lang::En, Lang::Zh, Lang::Zh]
        );
    }

    #[test]
    fn quiet_hours_include_their_start_and_may_pass_midnight() {
        let left = |hours: [&str; 2], minute| {
            make!(Initiative { quiet_hours: hours.map(String::from).into() }).quiet_minutes_left(minute)
        };
        assert_eq!([1379, 1380, 0, 479, 480].map(|minute| left(["23:00", "08:00"], minute)), [0, 540, 480, 1, 0]);
        assert_eq!(
            [left(["13:00", "14:00"], 810), left(["08:00", "08:00"], 480), left(["0:00", "24:00"], 60)],
            [30, 0, 1380]
        );
    }
}
