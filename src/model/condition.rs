//! What must hold for a hook to fire.

use super::{Commands, Stat};
use crate::text::Folded;

/// One condition and the place in the hook where it was written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Clause {
    /// A JSON pointer below `/conditions`, such as `/any/0/trust_gte`.
    pub path: Box<str>,
    pub condition: Condition,
}

impl Clause {
    /// The first clause, at any depth, whose condition passes a test.
    #[doc(hidden)]
    pub fn find<'a>(clauses: &'a [Self], wanted: &dyn Fn(&Condition) -> bool) -> Option<&'a Self> {
        clauses.iter().find_map(|clause| match &clause.condition {
            Condition::All(members) | Condition::Any(members) | Condition::Not(members) => Self::find(members, wanted),
            condition => wanted(condition).then_some(clause),
        })
    }

    /// The conditions, at any depth, that are not under a `not`.
    #[doc(hidden)]
    pub fn wanted(clauses: &[Self]) -> Vec<&Condition> {
        let mut all = Vec::new();
        for clause in clauses {
            match &clause.condition {
                Condition::All(members) | Condition::Any(members) => all.extend(Self::wanted(members)),
                Condition::Not(_) => {}
                condition => all.push(condition),
            }
        }
        all
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Condition {
    All(Vec<Clause>),
    Any(Vec<Clause>),
    /// Holds unless all of these hold.
    Not(Vec<Clause>),
    Is(Attribute, String),
    MoodIsNot(String),
    AtLeast(Stat, f64),
    AtMost(Stat, f64),
    /// Minutes after midnight, both ends included. An end before the start wraps past midnight.
    TimeRange(u32, u32),
    WeekdayIn(Vec<chrono::Weekday>),
    MessageContains(Keywords),
    ReplyContains(Keywords),
    MessageMatches(Pattern),
    ToolNameIn(Vec<String>),
    Chance(f64),
    EveryNTurns(u64),
    CrossesAbove(Vec<(String, f64)>),
    CrossesBelow(Vec<(String, f64)>),
    Expr(String),
    /// A question that the helper model answers with yes or no.
    Judge(String),
    Command(Commands),
    /// Variables by their names. All must hold.
    VarAtLeast(Vec<(String, f64)>),
    VarAtMost(Vec<(String, f64)>),
    VarIs(Vec<(String, serde_json::Value)>),
    /// Numbers, as `affection` or `vars.coins`, each with the name of a tier.
    TierIs(Vec<(String, String)>),
    /// A key that Cuecard does not know. It keeps the whole hook from matching.
    Unknown,
}

impl Condition {
    #[doc(hidden)]
    pub fn commands(&self) -> Option<&Commands> {
        if let Self::Command(commands) = self { Some(commands) } else { None }
    }
}

/// Something about an event that a condition can require to be one exact value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Attribute {
    Conversation,
    User,
    Character,
    Mood,
    Channel,
    Source,
}

/// Words of which any one must be found.
#[derive(Clone, Debug)]
pub struct Keywords(pub(crate) Vec<Folded>);

impl Keywords {
    #[doc(hidden)]
    pub fn found_in(&self, text: &Folded) -> bool {
        self.0.iter().any(|word| text.contains(word))
    }
}

/// A regular expression, compiled when first used.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    #[cfg(feature = "engine")]
    compiled: std::sync::OnceLock<Result<regex::Regex, regex::Error>>,
}

impl Pattern {
    pub(crate) fn new(source: String) -> Self {
        Self {
            source,
            #[cfg(feature = "engine")]
            compiled: std::sync::OnceLock::new(),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    #[cfg(feature = "engine")]
    pub(crate) fn regex(&self) -> Result<&regex::Regex, &regex::Error> {
        self.compiled.get_or_init(|| regex::Regex::new(&self.source)).as_ref()
    }
}
