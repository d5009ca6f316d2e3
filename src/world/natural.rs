//! The `natural` strategy: whoever is addressed answers, a running exchange goes on, plot and relations weigh in, and
//! nobody waits more than 15 turns. Each member gets a score, and the highest speaks.

use super::cast::Cast;
use super::{Cause, address, tiers};
use crate::text::Folded;

const LONGEST_WAIT: usize = 15;
/// How many lines back a mention is still owed its answer.
const MENTION_LINES: usize = 24;

// A mention outweighs being overdue, which outweighs an address, which outweighs the weights from `EXCHANGE` down put
// together.
const MENTION: f64 = 80.0;
const OVERDUE: f64 = 30.0;
const ADDRESSED: f64 = 15.0;
/// Replaces `OVERDUE` in a cast too large for everyone to speak within the limit. Someone is always overdue there, and
/// an address should still win.
const CROWDED: f64 = 9.0;
/// For naming a member who speaks only when named. It gives way to an address.
const SUMMONED: f64 = 8.0;
const EXCHANGE: f64 = 3.0;
/// A user's bare mention of a name is an invitation; between characters it is mostly talk about that person.
const NAMED_BY_USER: f64 = 4.5;
const NAMED: f64 = 1.0;
const PLOT: f64 = 2.0;
const RELATION: f64 = 1.5;
const WAITING: f64 = 0.5;
const JUST_SPOKE: f64 = -10.0;

pub(super) fn pick(cast: &mut Cast) -> Option<(usize, Cause)> {
    let scene = cast.scene;
    let mentions = cast.mentioned_in(&cast.message);
    // A caller may leave `from_user` out. A message that mentions the last speaker with @ is then taken as a user's,
    // provided that the history already ends with that speaker's line.
    let already_spoke = scene.recent_messages.last().is_none_or(|line| line.speaker_id == scene.last_speaker);
    let from_user = scene.from_user || (!scene.from_member && mentions.first().copied() == cast.last && already_spoke);
    // The member who said the message, if one did.
    let author = cast.last.filter(|_| !from_user);
    // The members who spoke, newest first.
    let earlier = scene.recent_messages.iter().rev().take(200).filter_map(|line| cast.position(&line.speaker_id));
    let spoke: Vec<usize> = author.into_iter().chain(earlier).collect();

    let owed = if from_user { Vec::new() } else { unanswered_mentions(cast) };
    let mentioned = owed.into_iter().chain(mentions).find(|&member| Some(member) != author);
    mentioned.into_iter().for_each(|member| cast.note(member, Cause::Mention, MENTION));
    let others = || cast.hits.iter().filter(|hit| Some(hit.member) != author);
    let addressed = address::addressee(&cast.message, &others().collect::<Vec<_>>());
    let named: Vec<usize> =
        (0..cast.members.len()).filter(|&member| others().any(|hit| hit.member == member)).collect();
    for &member in &named {
        match addressed == Some(member) {
            true => cast.note(member, Cause::Addressed, ADDRESSED),
            false if cast.members[member].mention_only => cast.note(member, Cause::Keyword, SUMMONED),
            false => cast.note(member, Cause::Keyword, if author.is_some() { NAMED } else { NAMED_BY_USER }),
        }
    }

    let free: Vec<usize> = cast.free().collect();
    let partner =
        spoke.iter().copied().chain(cast.last).find(|member| Some(*member) != author && free.contains(member));
    partner.into_iter().for_each(|member| cast.note(member, Cause::Exchange, EXCHANGE));
    author.into_iter().for_each(|member| cast.note(member, Cause::JustSpoke, JUST_SPOKE));
    tiers::in_plot(cast).into_iter().for_each(|member| cast.note(member, Cause::Plot, PLOT));
    let weights = tiers::weights(cast);
    let mut waits = Vec::new();
    for &member in free.iter().filter(|&&member| Some(member) != author) {
        if let Some(weight) = weights[member].filter(|weight| *weight != 0.0) {
            cast.note(member, Cause::Relation, round(RELATION * (weight / 230.0).clamp(-1.0, 1.0)));
        }
        let wait = spoke.iter().position(|&speaker| speaker == member).unwrap_or(spoke.len());
        if wait > 1 {
            cast.note(member, Cause::Waiting, round(WAITING * (wait as f64 / LONGEST_WAIT as f64).min(1.0)));
        }
        waits.push((wait, member));
    }
    // If the longest waiters took turns from now on, the k-th of them would speak after k more turns.
    waits.sort_by_key(|&(wait, member)| (std::cmp::Reverse(wait), member));
    if waits.iter().enumerate().any(|(ahead, (wait, _))| wait + ahead >= LONGEST_WAIT) {
        cast.note(waits[0].1, Cause::Overdue, if free.len() > LONGEST_WAIT + 1 { CROWDED } else { OVERDUE });
    }

    let score = |member: usize| cast.members[member].reasons.iter().map(|reason| reason.weight).sum::<f64>();
    let (size, start) = (cast.members.len(), cast.last.map_or(0, |last| last + 1));
    let ring = (start..start + size).map(|place| place % size);
    let able = ring.filter(|member| free.contains(member) || named.contains(member) || mentioned == Some(*member));
    let winner = able.rev().max_by(|&a, &b| score(a).total_cmp(&score(b)))?;
    let strongest = cast.members[winner]
        .reasons
        .iter()
        .filter(|reason| reason.weight > 0.0)
        .max_by(|a, b| a.weight.total_cmp(&b.weight));
    Some((winner, strongest.map_or(Cause::Rotation, |reason| reason.cause)))
}

/// Who has been called with `@` since a user last wrote, and has not spoken since, in the order of the calls.
fn unanswered_mentions(cast: &Cast) -> Vec<usize> {
    let lines = &cast.scene.recent_messages;
    let users_line = lines.iter().rposition(|line| cast.position(&line.speaker_id).is_none()).unwrap_or(0);
    let mut owed = Vec::new();
    for line in lines.iter().skip(users_line.max(lines.len().saturating_sub(MENTION_LINES))) {
        if line.content.contains(['@', '＠']) && cast.can_afford(&line.content, MENTION_LINES) {
            owed.extend(cast.mentioned_in(&Folded::new(&line.content)));
        }
        let speaker = cast.position(&line.speaker_id);
        owed.retain(|member| Some(*member) != speaker);
    }
    owed
}

fn round(weight: f64) -> f64 {
    (weight * 100.0).round() / 100.0
}
