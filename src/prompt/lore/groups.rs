//! Inclusion groups: of the entries that share a group, a prompt takes one.

use crate::lenient::split_list;
use crate::model::LoreEntry;
use crate::text::roll;
use std::collections::{BTreeMap, HashSet};

pub struct Contender<'a> {
    pub entry: &'a LoreEntry,
    pub is_sticky: bool,
    /// How many of its keywords came up.
    pub score: usize,
}

pub fn names(entry: &LoreEntry) -> impl Iterator<Item = &str> {
    split_list(&entry.group)
}

/// The positions of the contenders that lose one of their groups. The groups in `taken` were won in an earlier round.
pub fn losers(contenders: &[Contender], taken: &HashSet<&str>, seed: u64) -> HashSet<usize> {
    let mut groups: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (place, contender) in contenders.iter().enumerate() {
        names(contender.entry).for_each(|name| groups.entry(name).or_default().push(place));
    }
    let mut lost = HashSet::new();
    // An entry that is out anyway must not win another of its groups.
    groups.iter().filter(|(name, _)| taken.contains(**name)).for_each(|(_, members)| lost.extend(members));
    for (name, mut members) in groups {
        members.retain(|place| !lost.contains(place));
        let winner = winner(contenders, &members, roll(seed, "lore group", name));
        lost.extend(members.into_iter().filter(|place| Some(*place) != winner));
    }
    lost
}

/// The winner of one group: a sticky entry, else the override with the highest priority, else one drawn by weight.
/// `draw` is a random number from 0 to 1.
fn winner(contenders: &[Contender], members: &[usize], draw: f64) -> Option<usize> {
    let mut members: Vec<(usize, &Contender)> = members.iter().map(|&place| (place, &contenders[place])).collect();
    if let Some((place, _)) = members.iter().find(|(_, member)| member.is_sticky) {
        return Some(*place);
    }
    let best_score = members.iter().map(|(_, member)| member.score).max()?;
    members.retain(|(_, member)| !member.entry.group_scoring || member.score == best_score);
    let overrides = members.iter().rev().filter(|(_, member)| member.entry.group_override);
    if let Some((place, _)) = overrides.max_by_key(|(_, member)| member.entry.priority) {
        return Some(*place);
    }
    let weight = |member: &Contender| f64::from(member.entry.group_weight);
    let mut left = draw * members.iter().map(|(_, member)| weight(member)).sum::<f64>();
    let drawn = members.iter().find(|(_, member)| {
        left -= weight(member);
        left < 0.0
    });
    drawn.or(members.first()).map(|(place, _)| *place)
}
