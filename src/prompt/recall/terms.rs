//! Splits a text into what recall compares: stems of words and, in scripts without spaces, characters and their pairs.

use crate::text::{Folded, clip, spaced, stable_hash, unspaced};
use rust_stemmers::{Algorithm, Stemmer};
use std::collections::HashSet;
use std::sync::LazyLock;

static COMMON_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about after all also am an and any are as at be because been before being but by can could d did didn do does \
     doesn doing don for from had has have having he her hers him his how i if in into is isn it its just ll m me my of \
     on or our re s she should so some such t than that the their them then there these they this those to too us ve \
     very was wasn we were what when where which while who whom why will with would you your"
        .split(' ')
        .collect()
});
const COMMON_CHARACTERS: &str = "我你他她它们的了是在有吗呢吧啊呀哦这那个就也都很什么";

/// A hash of a stem, a character or a pair of characters. Its lowest bit is set for common ones, such as "the" and 的.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    fn new(text: &str, is_common: bool) -> Self {
        Self((stable_hash(&[text]) as u32) << 1 | u32::from(is_common))
    }

    pub fn is_common(self) -> bool {
        self.0 & 1 == 1
    }
}

/// The terms in the first `limit` characters, sorted, each as often as it occurs.
pub fn of(text: &str, limit: usize) -> Vec<Term> {
    let folded = Folded::new(&clip(text, limit));
    let stemmer = Stemmer::create(Algorithm::English);
    let mut terms = Vec::new();
    for word in folded.as_str().split(|c| !spaced(c)).filter(|word| !word.is_empty()) {
        terms.push(Term::new(&stemmer.stem(word), COMMON_WORDS.contains(word)));
    }
    for run in folded.as_str().split(|c: char| !(unspaced(c) && c.is_alphanumeric())) {
        let characters: Vec<char> = run.chars().collect();
        for piece in characters.windows(1).chain(characters.windows(2)) {
            let is_common = piece.iter().any(|c| COMMON_CHARACTERS.contains(*c));
            terms.push(Term::new(&String::from_iter(piece), is_common));
        }
    }
    terms.sort_unstable();
    terms
}
