//! The members of a scene, and where a text names them.

use super::{Candidate, Cause, Reason, Scene};
use crate::text::{Folded, spaced};
use crate::{Error, Problem};
use std::{cmp::Reverse, ops::Range};

const MAX_CAST: usize = 1000;
/// Each name costs one scan of the text. These bound the time and the memory of all the scans together.
const MAX_SCANNED_BYTES: usize = 64 << 20;
const MAX_HITS: usize = 100_000;

/// First words that are not first names.
#[rustfmt::skip]
const TITLES: &[&str] = &[
    "the", "a", "an", "mr", "mrs", "ms", "miss", "dr", "doctor", "prof", "professor", "sir", "lady", "lord", "captain",
    "old", "little", "uncle", "aunt", "king", "queen", "prince", "princess", "master",
];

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

/// A place where a text names a member.
#[derive(Clone, Debug)]
pub(super) struct Hit {
    pub member: usize,
    pub span: Range<usize>,
    /// Whether an `@` stands before it.
    pub mention: bool,
    /// Whether the first name stood for the whole.
    partial: bool,
    chars: usize,
}

impl Hit {
    /// The longest name wins, then the earliest in the text.
    fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.chars), self.span.start, self.partial, self.member)
    }
}

pub(super) struct Cast<'a> {
    pub scene: &'a Scene,
    pub members: Vec<Member<'a>>,
    pub message: Folded,
    /// Where the message names a member who is not muted, in order.
    pub hits: Vec<Hit>,
    pub last: Option<usize>,
}

impl<'a> Cast<'a> {
    pub fn new(scene: &'a Scene) -> Result<Self, Error> {
        let refuse = |code, message| Err(Problem::new("/character_ids", code, message).into());
        if scene.character_ids.len() > MAX_CAST {
            return refuse("too_many", say!("a cast is limited to {MAX_CAST} members", "群成员最多 {MAX_CAST} 位"));
        }
        let members = Vec::with_capacity(scene.character_ids.len());
        let mut cast = Self { scene, members, message: Folded::new(&scene.message), hits: Vec::new(), last: None };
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
        cast.hits = cast.hits_in(&cast.message);
        Ok(cast)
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

    /// Where a text names members. A name inside a longer one does not count, nor does one in an e-mail address.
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
            stands_out && !self.members[hit.member].muted
        });
        hits
    }

    /// Where the message calls members by `@` and their id.
    fn id_mentions(&self) -> impl Iterator<Item = Hit> {
        let members = self.members.iter().enumerate().filter(|(_, member)| !member.muted);
        members.filter_map(|(member, Member { id, .. })| {
            let id = Folded::new(id);
            let whole = |span: &Range<usize>| !self.message.after(span.end).starts_with('_');
            self.message
                .find(id.as_str())
                .filter(whole)
                .filter_map(|span| hit(&self.message, member, span, &id, false))
                .find(|hit| hit.mention)
        })
    }

    /// Everyone whom the message calls with `@`, in the order in which it does.
    pub fn all_mentioned(&self) -> Vec<usize> {
        let is_whole = |hit: &&Hit| hit.mention && !self.message.after(hit.span.end).starts_with('_');
        let by_name = self.hits.iter().filter(is_whole).map(|hit| (hit.span.start, hit.member));
        let mut places: Vec<_> = by_name.chain(self.id_mentions().map(|hit| (hit.span.start, hit.member))).collect();
        places.sort_by_key(|(start, _)| *start);
        places.dedup_by_key(|(start, _)| *start);
        let mut members = Vec::new();
        for (_, member) in places {
            members.extend((!members.contains(&member)).then_some(member));
        }
        members
    }

    /// Whom the message calls with `@`: names first, then ids.
    pub fn mentioned(&self) -> Option<usize> {
        let by_id = || self.id_mentions().min_by_key(Hit::rank).map(|hit| hit.member);
        // In `@char_b`, the name Char gives way to the id.
        let by_name = |whole: bool| {
            best(
                self.hits
                    .iter()
                    .filter(|hit| hit.mention && whole != self.message.after(hit.span.end).starts_with('_')),
            )
        };
        self.message.as_str().contains('@').then(|| by_name(true).or_else(by_id).or_else(|| by_name(false)))?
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

pub(super) fn best<'h>(hits: impl IntoIterator<Item = &'h Hit>) -> Option<usize> {
    hits.into_iter().min_by_key(|hit| hit.rank()).map(|hit| hit.member)
}

fn hit(text: &Folded, member: usize, span: Range<usize>, name: &Folded, partial: bool) -> Option<Hit> {
    let mailbox = |c: char| spaced(c) || "_+-".contains(c);
    let (before, after) = (text.before(span.start), text.after(span.end));
    let at = before.strip_suffix('@');
    let latin = name.as_str().is_ascii();
    // What follows the name, up to the end of what could be one address. The bound keeps the whole search linear.
    let token = || after.chars().take(64).take_while(|&c| mailbox(c) || c == '.' || c == '@').collect::<String>();
    let domain = |rest: &str| {
        rest.split_once('.').is_some_and(|(_, ending)| ending.starts_with(|c: char| spaced(c) && c.is_alphabetic()))
    };
    let follows = |test: fn(char) -> bool| at.is_some_and(|local| local.ends_with(|c| test(c) || "_+-".contains(c)));
    let in_domain = follows(char::is_alphanumeric) && domain(&token())
        || latin && follows(|c| c.is_ascii_alphanumeric()) && !after_mention(before);
    let in_mailbox = at.is_none()
        && after.starts_with(['@', '.', '_', '+', '-'])
        && token().split_once('@').is_some_and(|(_, rest)| domain(rest));
    (!in_domain && !in_mailbox).then(|| Hit {
        member,
        span,
        mention: at.is_some(),
        partial,
        chars: name.as_str().chars().count(),
    })
}

/// Whether this text ends in `@name@`, as when two mentions are written with nothing between them.
fn after_mention(before: &str) -> bool {
    before.chars().rev().skip(1).take(64).find(|c| !c.is_alphanumeric()) == Some('@')
}

fn first_name(name: &Folded) -> Option<Folded> {
    let mut words = name.as_str().split([' ', '·', '・', '•']).map(|word| word.trim_end_matches(['.', ',']));
    let first = words.find(|word| !word.is_empty() && !TITLES.contains(word))?;
    let usable = first.len() < name.as_str().len() && (first.chars().count() > 1 || !first.chars().all(spaced));
    usable.then(|| Folded::new(first))
}

impl From<Member<'_>> for Candidate {
    fn from(member: Member) -> Self {
        let score = member.reasons.iter().fold(0.0, |score, reason| score + reason.weight);
        Self {
            character_id: member.id.into(),
            name: member.name.into(),
            score: crate::model::tidy(score),
            reasons: member.reasons,
        }
    }
}
