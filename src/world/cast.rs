//! The members of a scene, and where a text names them.

use super::names::{Hit, best, first_name, hit};
use super::{Candidate, Cause, Reason, Scene, address};
use crate::arithmetic::tidy;
use crate::text::{Folded, clip};
use crate::{Error, Problem};
use std::{cmp::Reverse, ops::Range};

const MAX_CAST: usize = 1000;
/// Each name costs one scan of the text. These bound the time and the memory of all the scans together.
const MAX_SCANNED_BYTES: usize = 64 << 20;
const MAX_HITS: usize = 100_000;
const MAX_USER_NAMES: usize = 100;
const MAX_NAME_CHARS: usize = 200;

pub(super) struct Member<'a> {
    pub id: &'a str,
    pub name: &'a str,
    /// The name and the aliases.
    names: Vec<Folded>,
    first_name: Option<Folded>,
    pub muted: bool,
    pub mention_only: bool,
    pub reasons: Vec<Reason>,
}

pub(super) struct Cast<'a> {
    pub scene: &'a Scene,
    pub members: Vec<Member<'a>>,
    pub message: Folded,
    /// Where the message names a member who is not muted, in order. A member's own name in their line is left out.
    pub hits: Vec<Hit>,
    pub muted_hits: Vec<Hit>,
    /// The users' names that hold a member's name and more.
    namesakes: Vec<Folded>,
    pub last: Option<usize>,
}

impl<'a> Cast<'a> {
    pub fn new(scene: &'a Scene) -> Result<Self, Error> {
        let refuse = |code, message| Err(Problem::new("/character_ids", code, message).into());
        if scene.character_ids.len() > MAX_CAST {
            return refuse("too_many", say!("a cast is limited to {MAX_CAST} members", "群成员最多 {MAX_CAST} 位"));
        }
        let members = Vec::with_capacity(scene.character_ids.len());
        let (hits, muted_hits, namesakes) = Default::default();
        let mut cast =
            Self { scene, members, message: Folded::new(&scene.message), hits, muted_hits, namesakes, last: None };
        scene.character_ids.iter().filter(|id| !id.trim().is_empty()).for_each(|id| _ = cast.seat(id));
        if cast.members.is_empty() {
            return refuse(
                "empty_cast",
                say!("the cast is empty: name at least one character", "群里没有角色，请至少添加一位"),
            );
        }
        let plot = scene.active_plot_node.as_ref().map_or(0, |node| node.title.len() + node.summary.len());
        let names = cast.name_count();
        if names.saturating_mul(cast.message.as_str().len() + plot) > MAX_SCANNED_BYTES {
            let most = MAX_SCANNED_BYTES / names;
            let message = say!(
                "with {names} names in the cast, the message and the plot are limited to {most} bytes",
                "群里共有 {names} 个名字，消息和剧情合计最多 {most} 字节"
            );
            return Err(Problem::new("/message", "too_long", message).into());
        }
        cast.last = cast.position(&scene.last_speaker);
        let user_names =
            scene.user_names.iter().take(MAX_USER_NAMES).map(|name| Folded::new(&clip(name, MAX_NAME_CHARS)));
        cast.namesakes = user_names.filter(|name| !cast.hits_in(name).is_empty()).collect();
        let hits = cast.hits_in(&cast.message).into_iter().filter(|hit| !cast.is_own_name(hit));
        (cast.muted_hits, cast.hits) = hits.partition(|hit| cast.members[hit.member].muted);
        Ok(cast)
    }

    /// Whether the hit is the last speaker naming themselves. If the scene does not say who wrote the message, a line
    /// that calls that member must be someone else's.
    fn is_own_name(&self, hit: &Hit) -> bool {
        let is_label = self.message.after(hit.span.end).starts_with(':');
        let is_called = hit.mention || !is_label && address::is_address(&self.message, hit);
        Some(hit.member) == self.last && !self.scene.from_user && (self.scene.from_member || !is_called)
    }

    /// Whether searching the text for every name would take no more than one `share`-th of the limit on scanned bytes.
    pub fn can_afford(&self, text: &str, share: usize) -> bool {
        self.name_count().saturating_mul(text.len()) <= MAX_SCANNED_BYTES / share
    }

    fn name_count(&self) -> usize {
        self.members.iter().map(|member| member.names.len() + usize::from(member.first_name.is_some())).sum()
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.members.iter().position(|member| member.id == id)
    }

    /// The place of the member with this id, who is added if need be.
    pub fn seat(&mut self, id: &'a str) -> usize {
        if let Some(place) = self.position(id) {
            return place;
        }
        let profile = self.scene.characters.get(id).and_then(Option::as_ref);
        let name = profile.map(|profile| profile.name.trim()).filter(|name| !name.is_empty()).unwrap_or(id);
        let aliases = profile.into_iter().flat_map(|profile| &profile.aliases).map(String::as_str);
        let names: Vec<Folded> = [name].into_iter().chain(aliases).map(Folded::new).collect();
        let (muted, mention_only) = profile.map_or((false, false), |profile| (profile.muted, profile.mention_only));
        let flags = [(muted, Cause::Muted), (mention_only, Cause::MentionOnly)];
        let reasons =
            flags.into_iter().filter(|(set, _)| *set).map(|(_, cause)| Reason { cause, weight: 0.0 }).collect();
        self.members.push(Member { id, name, first_name: first_name(&names[0]), names, muted, mention_only, reasons });
        self.members.len() - 1
    }

    /// The member who can speak and has this id or name.
    pub fn find(&self, key: &str) -> Option<usize> {
        let folded = Folded::new(key);
        let by_name = || {
            self.members
                .iter()
                .position(|member| member.names.iter().chain(&member.first_name).any(|name| *name == folded))
        };
        let named = |member: usize| self.hits.iter().any(|hit| hit.member == member);
        self.position(key.trim()).or_else(by_name).filter(|&member| self.is_free(member) || named(member))
    }

    /// Where a text names members, muted ones too. A name inside a longer one, a member's or a user's, does not count.
    pub fn hits_in(&self, text: &Folded) -> Vec<Hit> {
        let (mut hits, share) = (Vec::new(), MAX_HITS.div_ceil(self.name_count().max(1)));
        for (member, Member { names, first_name, .. }) in self.members.iter().enumerate() {
            for (name, partial) in
                names.iter().map(|name| (name, false)).chain(first_name.iter().map(|name| (name, true)))
            {
                hits.extend(
                    text.find(name.as_str()).filter_map(|span| hit(text, member, span, name, partial)).take(share),
                );
            }
        }
        hits.sort_by_key(|hit| (hit.span.start, Reverse(hit.chars), self.members[hit.member].muted, hit.rank()));
        let mut covered = 0;
        hits.retain(|hit| {
            let stands_out = covered < hit.span.end;
            covered = covered.max(hit.span.end);
            stands_out && !self.is_in_users_name(text, &hit.span)
        });
        hits
    }

    fn is_in_users_name(&self, text: &Folded, span: &Range<usize>) -> bool {
        let (before, after) = (text.before(span.start), text.after(span.end));
        let name = text.as_str().get(span.clone()).unwrap_or_default();
        let mut around = self.namesakes.iter().filter_map(|longer| longer.as_str().split_once(name));
        around.any(|(start, end)| start.len() + end.len() > 0 && before.ends_with(start) && after.starts_with(end))
    }

    /// Where a text calls members by `@` and their id.
    fn id_mentions(&self, text: &Folded) -> impl Iterator<Item = Hit> {
        let members = self.members.iter().enumerate().filter(|(_, member)| !member.muted);
        members.filter_map(|(member, Member { id, .. })| {
            let id = Folded::new(id);
            let spans = text.find(id.as_str()).filter(|span| !self.is_in_users_name(text, span));
            spans.filter_map(|span| hit(text, member, span, &id, false)).find(|hit| hit.mention)
        })
    }

    /// Everyone whom a text calls with `@` and who is not muted, in the order in which it does.
    pub fn mentioned_in(&self, text: &Folded) -> Vec<usize> {
        if !text.as_str().contains('@') {
            return Vec::new();
        }
        let by_name = self.hits_in(text).into_iter().filter(|hit| hit.mention && !self.members[hit.member].muted);
        let mut hits: Vec<Hit> = by_name.chain(self.id_mentions(text)).collect();
        hits.sort_by_key(|hit| hit.span.start);
        hits.dedup_by_key(|hit| hit.span.start);
        let mut members = Vec::new();
        for Hit { member, .. } in hits {
            members.extend((!members.contains(&member)).then_some(member));
        }
        members
    }

    /// Whom the message calls with `@`: the longest name, or else an id.
    pub fn mentioned(&self) -> Option<usize> {
        let by_name = || best(self.hits.iter().filter(|hit| hit.mention));
        let by_id = || self.id_mentions(&self.message).filter(|hit| !self.is_own_name(hit)).min_by_key(Hit::rank);
        self.message.as_str().contains('@').then(|| by_name().or_else(|| Some(by_id()?.member)))?
    }

    /// A member who speaks only when named, and whom the message names.
    pub fn summoned(&self) -> Option<(usize, Cause)> {
        let is_reserved = |member: &usize| self.members[*member].mention_only;
        let named = || best(self.hits.iter().filter(|hit| is_reserved(&hit.member)));
        let mentioned = self.mentioned().filter(is_reserved).map(|member| (member, Cause::Mention));
        mentioned.or_else(|| Some((named()?, Cause::MentionOnly)))
    }

    /// Whom the message mentions, else whom it names.
    pub fn named(&self) -> Option<(usize, Cause)> {
        self.mentioned().map(|member| (member, Cause::Mention)).or_else(|| Some((best(&self.hits)?, Cause::Keyword)))
    }

    pub fn is_free(&self, member: usize) -> bool {
        !self.members[member].muted && !self.members[member].mention_only
    }

    /// The members who may speak unasked.
    pub fn free(&self) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(|&member| self.is_free(member))
    }

    /// The free members that pass a test, without the last speaker unless that leaves nobody.
    pub fn others(&self, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut members: Vec<usize> = self.free().filter(|&member| wanted(member)).collect();
        if members.len() > 1 {
            members.retain(|&member| Some(member) != self.last);
        }
        members
    }

    /// The first free member after the last speaker that passes a test, going round the cast.
    pub fn next_in_ring(&self, wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let (size, start) = (self.members.len(), self.last.map_or(0, |last| last + 1));
        (start..start + size).map(|place| place % size).find(|&member| self.is_free(member) && wanted(member))
    }

    pub fn note(&mut self, member: usize, cause: Cause, weight: f64) {
        self.members[member].reasons.push(Reason { cause, weight });
    }
}

impl From<Member<'_>> for Candidate {
    fn from(member: Member) -> Self {
        let score = member.reasons.iter().fold(0.0, |score, reason| score + reason.weight);
        Self { character_id: member.id.into(), name: member.name.into(), score: tidy(score), reasons: member.reasons }
    }
}
