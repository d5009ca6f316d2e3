//! The five tiers: mention, plot, relations, keyword, rotation. The first that matches picks the speaker.

use super::cast::Cast;
use super::{Cause, Tier, names, reasons};
use crate::{Message, arithmetic::tidy, text::Folded};

type Pick = Option<(usize, Cause)>;
type Rule = fn(&mut Cast) -> Pick;

pub(super) fn pick(cast: &mut Cast, tried: &mut Vec<Tier>) -> Pick {
    let tiers: [(Cause, Rule); 5] = [
        // The plot and the relations leave out a member who speaks only when named, so naming one counts here.
        (Cause::Mention, |cast| cast.mentioned().map(|member| (member, Cause::Mention)).or_else(|| cast.summoned())),
        (Cause::Plot, plot),
        (Cause::Relation, relation),
        (Cause::Keyword, |cast| Some((names::best(&cast.hits)?, Cause::Keyword))),
        (Cause::Rotation, rotation),
    ];
    tiers.into_iter().find_map(|(cause, rule)| {
        let pick = rule(cast);
        let Message { en, zh } = match pick {
            Some((member, cause)) => reasons::chosen(cause, cast.members[member].name),
            None => reasons::passed(cause, cast),
        };
        tried.push(Tier { cause, matched: pick.is_some(), reason: en, reason_zh: zh });
        pick
    })
}

/// The plot node's participants who can speak, or else those whom its summary or title names.
pub(super) fn in_plot(cast: &Cast) -> Vec<usize> {
    let Some(node) = &cast.scene.active_plot_node else { return Vec::new() };
    let mut members: Vec<usize> =
        cast.free().filter(|&member| node.participants.iter().any(|id| id == cast.members[member].id)).collect();
    if members.is_empty() {
        let hits = cast.hits_in(&Folded::new(&format!("{}\n{}", node.summary, node.title)));
        members.extend(cast.free().filter(|&member| hits.iter().any(|hit| hit.member == member)));
    }
    members
}

fn plot(cast: &mut Cast) -> Pick {
    let members = in_plot(cast);
    members.iter().for_each(|&member| cast.note(member, Cause::Plot, 0.0));
    Some((cast.next_in_ring(|member| members.contains(&member))?, Cause::Plot))
}

/// Each member's relation weight, where the scene gives one.
pub(super) fn weights(cast: &Cast) -> Vec<Option<f64>> {
    let mut weights = vec![None; cast.members.len()];
    for relation in &cast.scene.relations {
        if let Some(member) = cast.position(&relation.character_id) {
            let weight = relation.affection + relation.trust * 0.8 + relation.familiarity * 0.5;
            weights[member] = Some(tidy(weight.clamp(-1e12, 1e12)));
        }
    }
    weights
}

pub(super) fn relation(cast: &mut Cast) -> Pick {
    let weights = weights(cast);
    cast.free().find(|&member| weights[member].is_some())?;
    // A member with no row weighs 0, which still beats letting the last speaker go on.
    let weight = |member: usize| weights[member].unwrap_or(0.0);
    let others = cast.others(|_| true);
    others
        .iter()
        .filter(|&&member| weights[member].is_some())
        .for_each(|&member| cast.note(member, Cause::Relation, weight(member)));
    Some((others.into_iter().rev().max_by(|&a, &b| weight(a).total_cmp(&weight(b)))?, Cause::Relation))
}

pub(super) fn rotation(cast: &mut Cast) -> Pick {
    Some((cast.next_in_ring(|_| true)?, Cause::Rotation))
}
