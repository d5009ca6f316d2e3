//! Whether a name in a text stands for a member, or is part of a handle or an e-mail address.

use crate::text::{Folded, spaced};
use std::{cmp::Reverse, ops::Range};

/// First words that are not first names.
#[rustfmt::skip]
const TITLES: &[&str] = &[
    "the", "a", "an", "mr", "mrs", "ms", "miss", "dr", "doctor", "prof", "professor", "sir", "lady", "lord", "captain",
    "old", "little", "uncle", "aunt", "king", "queen", "prince", "princess", "master",
];

/// A place where a text names a member.
#[derive(Clone, Debug)]
pub(super) struct Hit {
    pub member: usize,
    pub span: Range<usize>,
    /// Whether an `@` stands before it.
    pub mention: bool,
    /// Whether the first name stood for the whole.
    partial: bool,
    pub chars: usize,
}

impl Hit {
    /// The longest name wins, then the earliest in the text.
    pub fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.chars), self.span.start, self.partial, self.member)
    }
}

pub(super) fn best<'h>(hits: impl IntoIterator<Item = &'h Hit>) -> Option<usize> {
    hits.into_iter().min_by_key(|hit| hit.rank()).map(|hit| hit.member)
}

pub(super) fn hit(text: &Folded, member: usize, span: Range<usize>, name: &Folded, partial: bool) -> Option<Hit> {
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
    let in_handle = after.strip_prefix('_').is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
        || at.is_some() && after.strip_prefix("-bot").is_some_and(|rest| !rest.starts_with(spaced))
        || before.strip_suffix('_').is_some_and(|rest| rest.ends_with(spaced));
    (!in_domain && !in_mailbox && !in_handle).then(|| Hit {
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

pub(super) fn first_name(name: &Folded) -> Option<Folded> {
    let mut words = name.as_str().split([' ', '·', '・', '•']).map(|word| word.trim_end_matches(['.', ',']));
    let first = words.find(|word| !word.is_empty() && !TITLES.contains(word))?;
    let usable = first.len() < name.as_str().len() && (first.chars().count() > 1 || !first.chars().all(spaced));
    usable.then(|| Folded::new(first))
}
