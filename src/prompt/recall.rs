//! Chooses the memories that bear on a message.

use crate::text::{Folded, spaced, unspaced};

const MOST: usize = 8;
/// The other places go to the newest memories.
const MOST_BY_RELEVANCE: usize = 6;
const MOST_TERMS: usize = 128;
const COMMON_WORDS: &str =
    "the and are was were you your for that this with have has had not but what how who why did does can";
const COMMON_CHARACTERS: &str = "我你他她它们的了是在有不吗呢吧啊这那个就也都很";

/// Positions in `memories`, which are folded and newest first. A term weighs more the fewer memories hold it.
pub fn choose(message: &str, memories: &[&str]) -> Vec<usize> {
    let mut scores = vec![0.0; memories.len()];
    for (term, weight) in if memories.len() > MOST { terms(message) } else { Vec::new() } {
        let holders: Vec<usize> = (0..memories.len()).filter(|place| memories[*place].contains(&term)).collect();
        let rarity = (memories.len() as f64 / holders.len().max(1) as f64).ln();
        holders.into_iter().for_each(|place| scores[place] += weight * rarity);
    }
    let mut chosen: Vec<usize> = (0..memories.len()).filter(|place| scores[*place] > 0.0).collect();
    chosen.sort_by(|one, other| scores[*other].total_cmp(&scores[*one]));
    chosen.truncate(MOST_BY_RELEVANCE);
    let newest: Vec<usize> =
        (0..memories.len()).filter(|place| !chosen.contains(place)).take(MOST - chosen.len()).collect();
    chosen.extend(newest);
    chosen.sort_unstable_by(|one, other| other.cmp(one));
    chosen
}

/// Words, and in scripts without spaces, pairs of characters and, weighing less, single ones.
fn terms(message: &str) -> Vec<(String, f64)> {
    let folded = Folded::new(&crate::text::clip(message, 2000));
    let is_telling = |word: &&str| word.len() > 2 && !COMMON_WORDS.split(' ').any(|common| common == *word);
    // Without a plural's ending, a word finds its singular too.
    let words = folded
        .as_str()
        .split(|c| !spaced(c))
        .filter(is_telling)
        .map(|word| word.strip_suffix('s').filter(is_telling).unwrap_or(word));
    let characters: Vec<char> = folded.as_str().chars().collect();
    let is_rare = |c: &char| !COMMON_CHARACTERS.contains(*c);
    let pairs = characters.windows(2).filter(|pair| pair.iter().all(|c| unspaced(*c)) && pair.iter().any(is_rare));
    let singles = characters.iter().filter(|c| unspaced(**c) && is_rare(c)).map(|c| (c.to_string(), 0.3));
    let strong = words.map(String::from).chain(pairs.map(String::from_iter)).map(|term| (term, 1.0));
    let mut seen = std::collections::HashSet::new();
    strong.chain(singles).filter(|(term, _)| seen.insert(term.clone())).take(MOST_TERMS).collect()
}
