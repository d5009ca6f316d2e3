//! The rule by which state follows the chat that the user sees: given the recorded turns and a request, where the new
//! turn belongs, which turns it takes back, and which it puts back.
//!
//! Wrongly taking a turn back is worse than wrongly keeping one, so every step here asks for evidence.

use super::wording::{self, Digest};
use crate::api::ChatMessage;
use std::collections::{HashMap, HashSet};

/// The `parent_id` of a chat's first turn is this prefix and a digest of the greeting.
const START: &str = "start:";

/// A recorded turn of one character, user and conversation id.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub id: String,
    /// A turn's id, a chat's start, or empty.
    pub parent_id: String,
    /// Shared by a turn and its regenerates.
    pub root: String,
    /// Its place in the transcript, which its regenerates share too.
    pub position: i64,
    pub fate: Fate,
    pub marks: Marks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Fate {
    /// Its effects count.
    #[default]
    Stands,
    TakenBack,
    /// It never committed.
    Failed,
}

/// What a turn is recognised by.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// What a repeat of its request would share with it: the message id, or else the whole request. May be empty.
    pub request: String,
    pub history: Digest,
    pub message: Digest,
    /// The [`wording::opening`] of the message.
    pub opening: Digest,
    /// Each form in which a client may send the reply back.
    pub replies: Vec<Digest>,
}

impl Marks {
    /// Takes the place of a digest that was not recorded, as in the turns of the first release.
    pub const UNKNOWN: Digest = 0;
}

/// The parts of a request that show where its turn belongs.
#[derive(Clone, Copy, Default)]
pub struct Seen<'a> {
    /// The lines before the message. A bot may send none.
    pub history: Option<&'a [ChatMessage]>,
    pub message: &'a str,
    /// The assistant's lines after the message: a prefill, another speaker's reply, or a reply to continue.
    pub trailing: &'a [String],
    pub request: &'a str,
    pub generation_type: &'a str,
    pub has_conversation_id: bool,
    /// The names that this character goes by.
    pub names: &'a [&'a str],
    /// Whether the history may take turns back. If not, only a regenerate of the latest turn does.
    pub follows: bool,
    /// Whether Cuecard keeps the history, which then ends at the latest turn.
    pub is_kept: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    pub parent_id: String,
    /// The earlier attempt at the same turn, if this is a regenerate.
    pub repeats: Option<String>,
    /// The turn whose reply this request only extends.
    pub continues: Option<String>,
    /// Newest first.
    pub take_back: Vec<String>,
    /// Oldest first.
    pub put_back: Vec<String>,
}

impl Seen<'_> {
    /// The marks of the turn that this request begins, before it has a reply.
    pub fn marks(&self) -> Marks {
        Marks {
            request: self.request.into(),
            history: wording::history(self.lines()),
            message: wording::digest(self.message),
            opening: wording::opening(self.message),
            replies: Vec::new(),
        }
    }

    /// The [`Marks::opening`] of each turn that this request could follow or continue, so that only those need be
    /// loaded.
    pub fn openings(&self) -> Vec<Digest> {
        let mut openings = exchanges(self.lines()).next().map(|exchange| exchange.openings).unwrap_or_default();
        if !self.trailing.is_empty() {
            openings.extend(wording::readings(self.message).map(wording::opening));
        }
        openings
    }

    /// Whether the history is enough to make the request the first of its chat.
    pub fn starts_a_chat(&self) -> bool {
        self.start().is_some() && self.names_its_chat()
    }

    /// Without a generation type and a conversation id, two chats that open with one greeting look the same.
    fn names_its_chat(&self) -> bool {
        !self.generation_type.is_empty() && self.has_conversation_id
    }

    /// The chat's start, if the history is just a greeting.
    fn start(&self) -> Option<String> {
        let is_greeting = !self.lines().is_empty() && self.lines().iter().all(|line| line.role == "assistant");
        is_greeting.then(|| start_of(self.lines()))
    }

    /// The message, with these lines after it as its replies. Another speaker may have said the same, so a name in front
    /// counts only if it is this character's.
    fn answered_by(&self, lines: &[String]) -> Exchange {
        let is_own = |name: &str| self.names.iter().any(|own| own.eq_ignore_ascii_case(name));
        let mut replies = Vec::new();
        for line in lines.iter().map(|line| wording::spoken(line)) {
            let without_name = wording::split_name(&line).filter(|(name, _)| is_own(name)).map(|(_, rest)| rest);
            replies.extend([line.as_str()].into_iter().chain(without_name).map(wording::digest));
        }
        Exchange { openings: wording::readings(self.message).map(wording::opening).collect(), replies }
    }

    fn lines(&self) -> &[ChatMessage] {
        self.history.filter(|_| !self.is_kept).unwrap_or_default()
    }
}

fn start_of(greeting: &[ChatMessage]) -> String {
    format!("{START}{:x}", wording::history(greeting))
}

/// Whether a node's `parent_id` names a turn.
pub fn is_turn_id(parent_id: &str) -> bool {
    !parent_id.is_empty() && !parent_id.starts_with(START)
}

/// The turn that a regenerate without other evidence would replace.
pub fn latest(nodes: &[Node]) -> Option<&Node> {
    nodes.iter().filter(|node| node.fate == Fate::Stands).max_by_key(|node| node.position)
}

/// Decides where a request's turn belongs. `nodes` are the turns that had ended when the request came, oldest first.
pub fn place(nodes: &[Node], seen: &Seen) -> Placement {
    let tree = Tree { nodes, by_id: nodes.iter().map(|node| (node.id.as_str(), node)).collect() };
    if let Some(continued) = tree.continued(seen) {
        let placement = if seen.follows { tree.rewind_to(&continued.id, seen) } else { Placement::default() };
        return Placement { continues: Some(continued.id.clone()), ..placement };
    }

    let marks = seen.marks();
    let parent = tree.best(tree.candidates(seen), seen.lines(), 0);
    // Some bots send the same example lines with every request. If the matching turn was itself sent with this very
    // history, the history is such an example and no record of the chat.
    let is_fixed = parent.is_some_and(|parent| parent.marks.history == marks.history);
    let start = seen.start().filter(|_| !tree.has_reply(seen.lines()));
    let mut placement = match (parent, &start) {
        (Some(parent), _) if seen.follows && !is_fixed => tree.rewind_to(&parent.id, seen),
        (None, Some(start)) if seen.follows && seen.starts_a_chat() => tree.rewind_to(start, seen),
        _ => Placement::default(),
    };
    placement.parent_id = parent.map(|parent| parent.id.clone()).or(start).unwrap_or_default();

    let repeated = latest(nodes).filter(|latest| {
        let is_same_request = !marks.request.is_empty() && latest.marks.request == marks.request;
        // The history may show that the latest turn belongs to another chat, or further on in this one.
        let may_be_meant = placement.parent_id.is_empty()
            || latest.parent_id.is_empty()
            || latest.parent_id == placement.parent_id
            || !is_turn_id(&latest.parent_id) && !is_turn_id(&placement.parent_id);
        let is_in_history = placement.parent_id == latest.id && !is_fixed;
        is_same_request || may_be_meant && !is_in_history && tree.is_swiped(latest, seen, &marks)
    });
    if let Some(repeated) = repeated {
        placement.repeats = Some(repeated.id.clone());
        if !placement.take_back.contains(&repeated.id) {
            placement.take_back.insert(0, repeated.id.clone());
        }
        if placement.parent_id.is_empty() {
            placement.parent_id.clone_from(&repeated.parent_id);
        }
    } else if seen.is_kept {
        placement.parent_id = latest(nodes).map(|latest| latest.id.clone()).unwrap_or_default();
    } else {
        placement.repeats = tree.earlier_attempt(&placement, &marks).map(|attempt| attempt.id.clone());
    }
    placement
}

/// A user's lines and the assistant's lines after them, in each way that they can be read.
struct Exchange {
    openings: Vec<Digest>,
    replies: Vec<Digest>,
}

impl Exchange {
    fn is(&self, node: &Node) -> bool {
        node.fate != Fate::Failed
            && self.openings.contains(&node.marks.opening)
            && node.marks.replies.iter().any(|reply| self.replies.contains(reply))
    }
}

/// The exchanges of a history, newest first. A user's lines at its end, which nobody has answered, are none.
fn exchanges(history: &[ChatMessage]) -> impl Iterator<Item = Exchange> {
    let mut runs =
        history.chunk_by(|one, next| is_users(one) == is_users(next)).rev().skip_while(|run| is_users(&run[0]));
    std::iter::from_fn(move || {
        let (replies, asked) = (runs.next()?, runs.next()?);
        let openings = asked.iter().flat_map(|line| wording::readings(&line.content).map(wording::opening)).collect();
        Some(Exchange { openings, replies: replies.iter().flat_map(|line| reply_digests(&line.content)).collect() })
    })
}

fn is_users(line: &ChatMessage) -> bool {
    line.role == "user"
}

fn reply_digests(line: &str) -> Vec<Digest> {
    wording::readings(&wording::spoken(line)).map(wording::digest).collect()
}

struct Tree<'a> {
    nodes: &'a [Node],
    by_id: HashMap<&'a str, &'a Node>,
}

impl<'a> Tree<'a> {
    /// The node and its ancestors, newest first.
    fn lineage(&self, id: &str) -> impl Iterator<Item = &'a Node> {
        let parent = |node: &&Node| self.by_id.get(node.parent_id.as_str()).copied();
        std::iter::successors(self.by_id.get(id).copied(), parent).take(self.nodes.len())
    }

    /// The recorded exchanges that are like the one at which the history ends.
    fn candidates(&self, seen: &Seen) -> Vec<&'a Node> {
        let Some(last) = exchanges(seen.lines()).next() else { return Vec::new() };
        self.nodes.iter().filter(|node| last.is(node)).collect()
    }

    /// The candidate with the longest matching history, and then the latest. `skipped` is how many turns at the end
    /// of its lineage the history does not hold.
    fn best(&self, candidates: Vec<&'a Node>, history: &[ChatMessage], skipped: usize) -> Option<&'a Node> {
        if candidates.len() < 2 {
            return candidates.first().copied();
        }
        let exchanges: Vec<Exchange> = exchanges(history).collect();
        let greeting = history.split(is_users).next().filter(|lines| !lines.is_empty()).map(start_of);
        let matching = |node: &&Node| {
            let earlier = self.lineage(&node.id).skip(skipped).zip(&exchanges);
            let length = earlier.take_while(|(node, exchange)| exchange.is(node)).count();
            let first = (length + skipped).checked_sub(1).and_then(|back| self.lineage(&node.id).nth(back));
            let reaches_the_greeting = length == exchanges.len() && first.map(|it| &it.parent_id) == greeting.as_ref();
            length + usize::from(reaches_the_greeting)
        };
        candidates.into_iter().max_by_key(matching)
    }

    /// The turn whose reply the request ends with.
    fn continued(&self, seen: &Seen) -> Option<&'a Node> {
        let ending = seen.answered_by(std::slice::from_ref(seen.trailing.last()?));
        let can_go_on = |node: &&Node| ending.is(node) && (seen.follows || node.fate == Fate::Stands);
        self.best(self.nodes.iter().filter(can_go_on).collect(), seen.lines(), 1)
    }

    /// Whether one of these lines is a recorded reply, which makes them a history trimmed at its start.
    fn has_reply(&self, lines: &[ChatMessage]) -> bool {
        let digests: Vec<Digest> = lines.iter().flat_map(|line| reply_digests(&line.content)).collect();
        self.nodes.iter().any(|node| node.marks.replies.iter().any(|reply| digests.contains(reply)))
    }

    /// Makes `anchor`, a turn or a chat's start, the end of its chat.
    fn rewind_to(&self, anchor: &str, seen: &Seen) -> Placement {
        let lineage: Vec<&Node> = self.lineage(anchor).collect();
        let restored: Vec<&Node> = lineage.iter().copied().take_while(|node| node.fate == Fate::TakenBack).collect();
        // The fork is the last turn that the chat which the user sees shares with the turns that now stand.
        let fork = restored.last().map_or(anchor, |oldest| &oldest.parent_id);
        let fork_is_evidence = is_turn_id(fork) || !fork.is_empty() && seen.names_its_chat();
        let rival_roots: HashSet<&str> = restored.iter().map(|node| node.root.as_str()).collect();

        let mut beyond: HashSet<&str> = fork_is_evidence.then_some(fork).into_iter().collect();
        let mut rivals = Vec::new();
        for node in self.nodes.iter().filter(|node| node.fate != Fate::Failed) {
            if beyond.contains(node.parent_id.as_str()) || rival_roots.contains(node.root.as_str()) {
                beyond.insert(&node.id);
                rivals.extend((node.fate == Fate::Stands).then_some(node));
            }
        }
        if !rivals.is_empty() {
            // In a group, the character may have answered this very message already.
            let exchanges: Vec<Exchange> = exchanges(seen.lines()).chain([seen.answered_by(seen.trailing)]).collect();
            // Two turns can have the same words. A rival is visible only if the history has them more often than the
            // lineage explains.
            let is_visible = |rival: &Node| {
                let Some(shown) = exchanges.iter().find(|exchange| exchange.is(rival)) else { return false };
                let times_shown = exchanges.iter().filter(|exchange| exchange.is(rival)).count();
                times_shown > lineage.iter().filter(|node| shown.is(node)).count()
            };
            rivals.retain(|rival| !is_visible(rival));
        }
        let ids = |nodes: Vec<&Node>| nodes.into_iter().rev().map(|node| node.id.clone()).collect();
        Placement { take_back: ids(rivals), put_back: ids(restored), ..Placement::default() }
    }

    /// Whether the request's type says that it replaces this turn. The type can be left over from an earlier call, so
    /// the request must also resemble the turn's.
    fn is_swiped(&self, latest: &Node, seen: &Seen, marks: &Marks) -> bool {
        let is_alike = match seen.history {
            None => true,
            Some(lines) => {
                [marks.message, Marks::UNKNOWN].contains(&latest.marks.message)
                    || !lines.is_empty() && latest.marks.history == marks.history
            }
        };
        // If a later turn has failed, the swipe is meant for that turn and not for this one.
        let mut later = self.nodes.iter().rev().take_while(|node| node.id != latest.id);
        let is_passed = later.any(|node| node.fate == Fate::Failed && node.root != latest.root);
        matches!(seen.generation_type, "swipe" | "regenerate") && !seen.is_kept && is_alike && !is_passed
    }

    /// A turn with the same parent and the same message that does not stand once the chat is rewound.
    fn earlier_attempt(&self, placement: &Placement, marks: &Marks) -> Option<&'a Node> {
        let is_gone = |node: &Node| node.fate == Fate::TakenBack || placement.take_back.contains(&node.id);
        let is_sibling = |node: &Node| !node.parent_id.is_empty() && node.parent_id == placement.parent_id;
        let attempt =
            self.nodes.iter().rfind(|node| is_sibling(node) && node.marks.message == marks.message && is_gone(node))?;
        let has_standing_twin =
            self.nodes.iter().any(|node| node.root == attempt.root && node.fate == Fate::Stands && !is_gone(node));
        (!has_standing_twin).then_some(attempt)
    }
}

#[cfg(test)]
mod tests;
