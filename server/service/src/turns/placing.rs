//! Finds where a new turn belongs in its chat's tree, and reads no more of the tree than that takes.

use crate::error::Result;
use crate::service::Service;
use cuecard::api::Who;
use cuecard::turn::follow::{self, Node, Placement, Seen};
use cuecard_store::Query;
use cuecard_store::tables::turns::{self, Tree};

/// Nearly every turn follows one of these.
const NEWEST: u32 = 8;
/// How far back a chat can be rewound, alternates included.
const REACH: u32 = 1000;

/// The newest turns of a chat.
pub struct RecentTurns {
    tree: Tree,
    /// Whether an older turn may be the one at which the request's history ends.
    has_older_alike: bool,
}

pub struct Placed {
    pub placement: Placement,
    pub tree: Tree,
}

pub fn recent_turns(who: &Who, seen: &Seen) -> impl Query<Output = RecentTurns> + use<> {
    let mut openings = seen.openings();
    // A client may send any number of lines in a row, and a statement takes only so many parameters.
    openings.drain(..openings.len().saturating_sub(100));
    let older = (!openings.is_empty()).then(|| turns::has_older_opening(who, &openings, NEWEST, REACH));
    (turns::tree(who, NEWEST), older).map(|(tree, older)| RecentTurns { tree, has_older_alike: older == Some(true) })
}

pub async fn place(service: &Service, who: &Who, seen: &Seen<'_>, recent_turns: RecentTurns) -> Result<Placed> {
    let RecentTurns { tree, has_older_alike } = recent_turns;
    let placement = follow::place(&tree.nodes, seen);
    let may_reach_further = has_older_alike
        || seen.starts_a_chat()
        || follow::latest(&tree.nodes).is_none()
        || !placement.put_back.is_empty();
    if tree.nodes.len() < NEWEST as usize || !may_reach_further {
        return Ok(Placed { placement, tree });
    }
    let tree = service.store.read(turns::tree(who, REACH)).await?;
    Ok(Placed { placement: follow::place(&tree.nodes, seen), tree })
}

impl Placed {
    pub fn latest(&self) -> Option<&Node> {
        follow::latest(&self.tree.nodes)
    }

    pub fn repeated(&self) -> Option<&Node> {
        self.tree.nodes.iter().find(|node| Some(&node.id) == self.placement.repeats.as_ref())
    }

    /// The turns whose lines the new one does not follow.
    pub fn hidden(&self) -> Vec<String> {
        self.placement.take_back.iter().chain(&self.placement.continues).cloned().collect()
    }
}
