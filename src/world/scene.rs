//! What the WorldEngine is asked, and what it answers.

use macro_rules_attribute::apply;
use std::collections::BTreeMap;

/// A group chat at the moment when someone must speak next.
#[apply(wire!)]
pub struct Scene {
    pub message: String,
    /// The cast. Its order breaks ties.
    pub character_ids: Vec<String>,
    /// By id. Without a profile, the id is the name.
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, Profile>))]
    pub characters: BTreeMap<String, Option<Profile>>,
    /// The lines before `message`, oldest first.
    pub recent_messages: Vec<Line>,
    pub relations: Vec<Relation>,
    pub active_plot_node: Option<PlotNode>,
    /// The member who spoke last.
    pub last_speaker: String,
    /// Set when a user, and not `last_speaker`, wrote `message`.
    pub from_user: bool,
    /// Set when `last_speaker` is known to have written `message`, so that even an `@` of their own name is passed over.
    pub from_member: bool,
    /// The names of users in the chat, at most 100. A member's name inside one of them does not call the member.
    pub user_names: Vec<String>,
    pub narrator_id: String,
    pub turn_count: u64,
    /// Narrate every so many turns; 0 turns that off.
    #[default = 5]
    pub narrate_interval: u64,
    pub strategy: Strategy,
    /// Makes the `random` strategy repeatable. The server picks one if there is none.
    pub seed: Option<u64>,
}

#[apply(wire!)]
pub struct Profile {
    pub name: String,
    pub aliases: Vec<String>,
    pub description: String,
    pub muted: bool,
    /// Speaks only when named.
    pub mention_only: bool,
}

#[apply(wire!)]
pub struct Line {
    /// Empty for a user's or the narrator's line.
    pub speaker_id: String,
    pub content: String,
}

/// How a member stands with whoever spoke last.
#[apply(wire!)]
pub struct Relation {
    pub character_id: String,
    pub affection: f64,
    pub trust: f64,
    pub familiarity: f64,
}

#[apply(wire!)]
pub struct PlotNode {
    pub title: String,
    pub summary: String,
    pub level: PlotLevel,
    pub participants: Vec<String>,
}

#[apply(word!)]
pub enum PlotLevel {
    #[default]
    #[serde(alias = "")]
    Normal,
    Important,
    TurningPoint,
    Ending,
}

#[apply(word!)]
pub enum Strategy {
    /// Five tiers: mention, plot, relations, keyword, rotation.
    #[default]
    WorldEngine,
    /// Whoever is addressed answers, a running exchange goes on, and nobody waits more than 15 turns.
    Natural,
    /// Whoever is named, else the first of the cast.
    Mention,
    RoundRobin,
    Random,
    /// Whoever is named, else the strongest relation.
    Relevance,
    NarratorDriven,
    /// Asks a [`Decider`](super::Decider), and falls back to the five tiers.
    Llm,
}

#[apply(wire!)]
pub struct Decision {
    /// Empty when every member is muted or waits to be named.
    pub speaker_id: String,
    pub reason: String,
    pub should_narrate_before: bool,
    pub should_narrate_after: bool,
    /// A [`Trigger`], or empty.
    pub narrate_trigger: String,
    pub confidence: f64,
    pub reason_zh: String,
    /// What settled it.
    pub cause: Cause,
    /// The strategy that answered.
    pub strategy: Strategy,
    /// For the five tiers: each that was tried, the winner last.
    pub tiers: Vec<Tier>,
    pub candidates: Vec<Candidate>,
    /// Why the rules answered in place of the decider.
    pub fallback: Option<String>,
}

#[apply(wire!)]
pub struct Tier {
    /// `mention`, `plot`, `relation`, `keyword` or `rotation`.
    pub cause: Cause,
    pub matched: bool,
    pub reason: String,
    pub reason_zh: String,
}

#[apply(wire!)]
pub struct Candidate {
    pub character_id: String,
    pub name: String,
    /// The sum of the reasons' weights. Only `natural` decides by it.
    pub score: f64,
    pub reasons: Vec<Reason>,
}

#[apply(wire!)]
pub struct Reason {
    pub cause: Cause,
    pub weight: f64,
}

/// A ground for or against a member speaking next.
#[apply(word!)]
pub enum Cause {
    Mention,
    Plot,
    Relation,
    /// The name stands somewhere in the message.
    Keyword,
    #[default]
    Rotation,
    /// The name is used as a form of address.
    Addressed,
    /// The member is the other side of the running exchange.
    Exchange,
    /// The member has been silent for a while.
    Waiting,
    /// The member would otherwise wait more than 15 turns.
    Overdue,
    JustSpoke,
    Muted,
    MentionOnly,
    First,
    Random,
    Narrator,
    Model,
    Nobody,
}

#[apply(word!)]
pub enum Trigger {
    Ending,
    TurningPoint,
    SceneChange,
    #[default]
    Interval,
    /// The decider judged that the scene needs it.
    Model,
}

#[apply(wire!)]
pub struct Narration {
    pub should_narrate: bool,
    /// A [`Trigger`], or empty.
    pub trigger: String,
    /// Why the rules answered in place of the decider.
    pub fallback: Option<String>,
}

impl Scene {
    pub(super) fn has_muted_narrator(&self) -> bool {
        self.characters.get(&self.narrator_id).and_then(Option::as_ref).is_some_and(|narrator| narrator.muted)
    }
}

impl Trigger {
    pub const fn key(self) -> &'static str {
        match self {
            Self::Ending => "ending",
            Self::TurningPoint => "turning_point",
            Self::SceneChange => "scene_change",
            Self::Interval => "interval",
            Self::Model => "model",
        }
    }
}

/// A [`Decider`](super::Decider)'s answer.
#[apply(wire!)]
pub struct Judgement {
    /// A member's id or name.
    pub speaker: String,
    /// Absent leaves narration to the rules.
    pub narrate: Option<bool>,
}
