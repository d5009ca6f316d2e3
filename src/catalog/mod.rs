//! Each event, condition, action and hook field, described once. The validator, the builder's forms and the reference
//! page are all drawn from here.

mod actions;
mod conditions;
mod control;
mod events;
mod fields;
mod vocabulary;

pub use {actions::*, conditions::*, control::Control, events::*, fields::*, vocabulary::*};

/// A label in English and in Chinese.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Text {
    pub en: &'static str,
    pub zh: &'static str,
}

pub const fn t(en: &'static str, zh: &'static str) -> Text {
    Text { en, zh }
}

impl Text {
    pub fn get(self, lang: crate::Lang) -> &'static str {
        lang.pick(self.en, self.zh)
    }
}

#[derive(Debug, PartialEq)]
pub struct Choice {
    pub value: &'static str,
    pub label: Text,
}

const fn choice(value: &'static str, en: &'static str, zh: &'static str) -> Choice {
    Choice { value, label: t(en, zh) }
}

/// The kind of a value, which says both how to check it and which control edits it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueKind {
    /// One line of plain text.
    Line,
    /// Free text that may hold `{{ … }}`.
    Template,
    Number {
        min: f64,
        max: f64,
    },
    Integer {
        min: f64,
        max: f64,
    },
    /// A number from 0 to `max`.
    Slider {
        max: f64,
    },
    /// A number from 0 to 1, which the admin shows as a percentage.
    Chance,
    /// A number of seconds, from 0 to a year.
    Duration,
    Toggle,
    /// Exactly one of these.
    Choice(&'static [Choice]),
    /// Free text, with these as suggestions.
    Suggest(&'static [Choice]),
    /// A list of words, with these as suggestions.
    Tags(&'static [Choice]),
    /// The id of a thing, which need not exist yet.
    Reference(Thing),
    /// `["HH:MM", "HH:MM"]`.
    TimeRange,
    /// A list out of [`WEEKDAYS`].
    Weekdays,
    /// An object from one of [`STATS`], or `vars.NAME`, to a number.
    Levels,
    /// The amount for the action's `field`: a number or, for `mood`, the new mood.
    Amount,
    /// An object from one of these fields to its amount: the other way to write `field` and `delta`.
    Amounts(&'static [Choice]),
    Event,
    Regex,
    Expression,
    Cron,
    Zone,
    Url,
    /// Once saved, it reads as a `stored:` reference.
    Secret,
    /// A text, a number, or true or false.
    Scalar,
    /// A question in plain words, which holds no template.
    Question,
    /// An object from a variable's name to a number.
    VariableLevels,
    /// An object from a variable's name to its value.
    VariableValues,
    /// An object from one of [`STATS`], or `vars.NAME`, to the name of a tier.
    TierNames,
    /// A relationship value, or `vars.NAME`.
    Ranked,
    /// A local time or date, or a template that gives one.
    Moment,
    /// An object of conditions, as a hook has.
    Conditions,
    /// A list of actions.
    Actions,
    /// Any JSON, whose strings are templates.
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thing {
    Character,
    User,
    Conversation,
    Workflow,
    WorldBook,
}

/// A parameter of an action, or a field of a hook.
#[derive(Debug, PartialEq)]
pub struct Param {
    pub key: &'static str,
    /// Other spellings of the key.
    pub aliases: &'static [&'static str],
    pub label: Text,
    pub help: Text,
    pub kind: ValueKind,
    /// `kind`, for programs made for the first release.
    pub control: Control,
    pub required: bool,
    /// The JSON that stands in when the key is absent; empty for none.
    pub default: &'static str,
    /// Folded away in the builder until asked for.
    pub advanced: bool,
    /// An amount that may also be a template.
    pub computable: bool,
}

const fn param(key: &'static str, label: Text, kind: ValueKind) -> Param {
    let help = t("", "");
    Param {
        key,
        aliases: &[],
        label,
        help,
        kind,
        control: Control::nearest(kind),
        required: false,
        default: "",
        advanced: false,
        computable: false,
    }
}

impl Param {
    const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    const fn or(self, default: &'static str) -> Self {
        Self { default, ..self }
    }

    const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn advanced(self) -> Self {
        Self { advanced: true, ..self }
    }

    const fn computable(self) -> Self {
        Self { computable: true, ..self }
    }

    const fn help(self, en: &'static str, zh: &'static str) -> Self {
        Self { help: t(en, zh), ..self }
    }

    /// The spelling and value under which an object holds this parameter. Null counts as absent.
    pub fn find<'a>(&self, object: &'a crate::model::Object) -> Option<(&'static str, &'a serde_json::Value)> {
        let held = || self.spellings().filter_map(|key| Some((key, object.get(key).filter(|value| !value.is_null())?)));
        held().find(|(_, value)| *value != "").or_else(|| held().next())
    }

    pub fn spellings(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.key).chain(self.aliases.iter().copied())
    }

    pub fn default_value(&self) -> serde_json::Value {
        serde_json::from_str(self.default).unwrap_or_default()
    }
}

const WHOLE: ValueKind = ValueKind::Integer { min: -2e9, max: 2e9 };
