//! Stored group chats.

use super::{ExecutionLog, Time};
use crate::world::{Decision, PlotNode, Strategy};
use macro_rules_attribute::apply;
use std::collections::BTreeMap;

#[apply(wire!)]
pub struct Group {
    pub id: String,
    pub name: String,
    /// The cast, in the order that breaks ties.
    pub character_ids: Vec<String>,
    pub narrator_id: String,
    /// What is particular to a member in this group, by character id.
    pub members: BTreeMap<String, Member>,
    pub relations: Vec<PairRelation>,
    pub active_plot_node: Option<PlotNode>,
    /// A plot node that is switched off. It has no effect, and is kept to be switched on again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inactive_plot_node: Option<PlotNode>,
    pub config: GroupConfig,
    /// The lines recorded so far, the narrator's aside. An update leaves it as it is.
    pub turn_count: u64,
    /// The last member whose line was recorded. An update leaves it as it is.
    pub last_speaker: String,
}

impl Group {
    /// Takes a character out of the cast, the narrator's seat, the relations and the plot.
    pub fn remove_member(&mut self, id: &str) {
        self.character_ids.retain(|member| member != id);
        self.members.remove(id);
        self.relations.retain(|pair| pair.char_a != id && pair.char_b != id);
        for plot in self.active_plot_node.iter_mut().chain(&mut self.inactive_plot_node) {
            plot.participants.retain(|member| member != id);
        }
        if self.narrator_id == id {
            self.narrator_id.clear();
        }
    }
}

#[apply(wire!)]
pub struct Member {
    /// Overrides the character's name.
    pub name: String,
    /// Added to the character's aliases.
    pub aliases: Vec<String>,
    pub muted: bool,
    /// Speaks only when named.
    pub mention_only: bool,
}

/// How two members stand with each other, in either direction.
#[apply(wire!)]
pub struct PairRelation {
    pub char_a: String,
    pub char_b: String,
    pub affection: f64,
    pub trust: f64,
    pub familiarity: f64,
}

#[apply(wire!)]
pub struct GroupConfig {
    #[default(Strategy::Natural)]
    pub speaker_strategy: Strategy,
    #[default = true]
    pub auto_narrate: bool,
    /// Narrate every so many turns; 0 turns that off.
    #[default = 5]
    pub narrate_interval: u64,
}

/// One line of a group's history: a member's, a user's or the narrator's.
#[apply(wire!)]
pub struct GroupLine {
    pub id: String,
    pub speaker_id: String,
    pub user_id: String,
    pub user_name: String,
    pub narrator: bool,
    pub content: String,
    /// The turn in which the member said it, if the server played it.
    pub turn_id: String,
    /// Kept for the lines that the server played.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<Why>,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub created_at: Time,
}

/// Why a member or the narrator spoke.
#[apply(wire!)]
pub struct Why {
    pub decision: Decision,
    pub alternatives: Vec<Alternative>,
    /// The runs of hooks on the group's events that led to the line.
    pub logs: Vec<ExecutionLog>,
}

/// What another strategy would have picked.
#[apply(wire!)]
pub struct Alternative {
    pub strategy: Strategy,
    pub speaker_id: String,
}
