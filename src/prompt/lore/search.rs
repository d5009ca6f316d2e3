//! The search for lore, in rounds: the first reads the chat, and each later one the entries of the round before.

use super::book::{Book, Entry};
use super::groups::{self, Contender};
use super::keys::{Key, Keys, Text};
use super::timers::{self, Phase, Timers};
use crate::api::{LeftOut, LoreCause, LoreMatch};
use crate::engine::Record;
use crate::model::{Author, LoreEntry, SecondaryLogic};
use crate::prompt::card_text::{Context, Filled};
use crate::text::{clip, roll};
use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

const MAX_ROUNDS: usize = 50;
/// The most entries that are reported as used, and the most as left out.
const MAX_MATCHES: usize = 100;

/// The turn for which lore is sought.
pub struct Scene<'a> {
    /// Oldest first, with the user's message last.
    pub lines: &'a [&'a str],
    /// Whether Cuecard supplies the card. If not, the client sends the card's lore.
    pub with_card: bool,
    pub macros: &'a Context<'a>,
    /// What conditions see. It also holds the turn's number and its seed.
    pub record: &'a Record,
    pub timers: &'a Timers,
    pub greeting: u32,
}

#[derive(Default)]
pub struct Found<'a> {
    /// Lowest priority first.
    pub chosen: Vec<Chosen<'a>>,
    pub matches: Vec<LoreMatch>,
    /// The keys of the timers that the chosen entries start.
    pub timers: Vec<String>,
    /// For the chosen and the reported entries that hooks wrote, the users in whose chats they were written.
    pub authors: Vec<Author>,
    /// For each book, the characters of its budget that are spent.
    pub spent: Vec<usize>,
}

pub struct Chosen<'a> {
    pub entry: &'a LoreEntry,
    pub text: Filled,
    /// Whether it is in every turn's prompt.
    pub is_constant: bool,
    place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place {
    book: usize,
    entry: usize,
}

/// An entry that has been called up.
struct Activation<'a> {
    place: Place,
    entry: &'a Entry,
    keys: Arc<Keys>,
    cause: LoreCause,
    keyword: &'a str,
    phase: Phase,
}

struct Search<'a, 's> {
    books: &'a [Book],
    scene: &'s Scene<'s>,
    /// Newest first.
    lines: Vec<Text<'s>>,
    /// What each round has added, for the next to read.
    rounds: Vec<Text<'s>>,
    /// Entries with a `delay_until_recursion` up to this need wait no longer.
    level: u32,
    called: HashSet<Place>,
    /// The entries that are held back for now, but that a later round could let through.
    waiting: Vec<(Activation<'a>, LeftOut)>,
    taken_groups: HashSet<&'a str>,
    said: HashSet<&'a str>,
    reported_left_out: usize,
    found: Found<'a>,
}

pub fn select<'a>(books: &'a [Book], scene: &Scene) -> Found<'a> {
    let mut search = Search {
        books,
        scene,
        lines: scene.lines.iter().rev().map(|line| Text::new(*line)).collect(),
        rounds: Vec::new(),
        level: 0,
        called: HashSet::new(),
        waiting: Vec::new(),
        taken_groups: HashSet::new(),
        said: HashSet::new(),
        reported_left_out: 0,
        found: Found { spent: vec![0; books.len()], ..Found::default() },
    };
    for _ in 0..MAX_ROUNDS {
        let added = search.round();
        if !search.prepare_next_round(added) {
            break;
        }
    }
    for (call, why) in std::mem::take(&mut search.waiting) {
        search.report(&call, Some(why));
    }
    search.found.chosen.sort_by_key(|chosen| (chosen.entry.priority, chosen.place));
    search.found
}

/// Whether nothing but the budget can keep the entry out of a prompt.
pub fn is_constant(entry: &LoreEntry) -> bool {
    let has_timer = entry.cooldown > 0 || entry.delay > 0 || entry.delay_until_recursion > 0;
    let has_rule = !entry.conditions.is_empty() || !entry.excluded_keywords.is_empty() || !entry.group.is_empty();
    entry.always_on && entry.probability >= 1.0 && !has_timer && !has_rule
}

impl<'a> Search<'a, '_> {
    /// Runs one round. Returns the text of the entries that it took, which the next round searches.
    fn round(&mut self) -> String {
        let mut calls: Vec<Activation> = std::mem::take(&mut self.waiting).into_iter().map(|(call, _)| call).collect();
        calls.extend(self.new_calls());
        let mut passed = Vec::new();
        for call in calls {
            match self.obstacle(&call) {
                None => passed.push(call),
                Some(why @ (LeftOut::SecondaryKeywords | LeftOut::AwaitsRecursion)) if self.can_recur(&call) => {
                    self.waiting.push((call, why));
                }
                why => self.report(&call, why),
            }
        }
        // Constants come first, so that what else comes up never changes the cached start of the prompt.
        passed.sort_by_key(|Activation { entry: Entry { written, .. }, phase, place, .. }| {
            (Reverse((is_constant(written), *phase == Phase::Sticky, written.always_on, written.priority)), *place)
        });
        let contenders: Vec<Contender> = passed.iter().map(|call| self.contender(call)).collect();
        let losers = groups::losers(&contenders, &self.taken_groups, self.scene.record.seed);
        let mut added = String::new();
        for (index, call) in passed.iter().enumerate() {
            let left_out =
                if losers.contains(&index) { Some(LeftOut::Group) } else { self.take(call, &mut added).err() };
            self.report(call, left_out);
        }
        added
    }

    /// Returns whether another round is needed: there is new text to search, or entries have waited for the others to
    /// finish.
    fn prepare_next_round(&mut self, added: String) -> bool {
        let levels = self.waiting.iter().map(|(call, _)| call.entry.written.delay_until_recursion);
        match levels.filter(|level| *level > self.level).min() {
            _ if !added.is_empty() => self.level = self.level.max(1),
            Some(next) if !self.rounds.is_empty() => self.level = next,
            _ => return false,
        }
        self.rounds.push(Text::new(added));
        true
    }

    fn can_recur(&self, call: &Activation) -> bool {
        self.books[call.place.book].settings.recursive && !call.entry.written.exclude_recursion
    }

    /// The messages that the entry searches.
    fn lines_for(&self, place: Place, entry: &LoreEntry) -> &[Text<'_>] {
        let depth = entry.scan_depth.unwrap_or(self.books[place.book].settings.scan_depth) as usize;
        &self.lines[..depth.min(self.lines.len())]
    }

    fn new_calls(&mut self) -> Vec<Activation<'a>> {
        let mut calls = Vec::new();
        for (index, book) in self.books.iter().enumerate() {
            let candidates = match self.rounds.last() {
                None => book.candidates(&self.lines),
                Some(newest) if book.settings.recursive => book.candidates(std::slice::from_ref(newest)),
                Some(_) => continue,
            };
            for place in candidates.into_iter().map(|entry| Place { book: index, entry }) {
                if !self.called.contains(&place)
                    && let Some(call) = self.call(place)
                {
                    self.called.insert(place);
                    calls.push(call);
                }
            }
        }
        calls
    }

    fn call(&self, place: Place) -> Option<Activation<'a>> {
        let book = &self.books[place.book];
        let entry: &'a Entry = book.entries.get(place.entry)?;
        let written = Some(&entry.written).filter(|entry| entry.enabled && !entry.content.trim().is_empty())?;
        let phase = timers::phase(self.scene.timers, book.id(), written, self.scene.record.turn_count);
        let keys = entry.keys(self.scene.macros);
        let found_in = |texts: &[Text]| {
            let at = keys.primary.iter().position(|key| texts.iter().any(|text| key.is_in(text)))?;
            written.keywords.get(at).map(String::as_str)
        };
        let (cause, keyword) = match self.rounds.last() {
            _ if written.always_on => (LoreCause::AlwaysOn, ""),
            _ if phase == Phase::Sticky => (LoreCause::Sticky, ""),
            None => (LoreCause::Keyword, found_in(self.lines_for(place, written))?),
            Some(_) if written.exclude_recursion => return None,
            Some(newest) => (LoreCause::Recursion, found_in(std::slice::from_ref(newest))?),
        };
        Some(Activation { place, entry, keys, cause, keyword, phase })
    }

    fn has_come_up(&self, call: &Activation, key: &Key) -> bool {
        self.lines_for(call.place, &call.entry.written).iter().chain(&self.rounds).any(|text| key.is_in(text))
    }

    fn obstacle(&self, call: &Activation) -> Option<LeftOut> {
        let (entry, Scene { record, lines, .. }) = (&call.entry.written, self.scene);
        let messages = timers::messages_by(record.turn_count).max(lines.len() as u64);
        let is_sticky = call.phase == Phase::Sticky;
        Some(if entry.from_card && !self.scene.with_card {
            LeftOut::Client
        } else if entry.greeting.is_some_and(|number| number != self.scene.greeting) {
            LeftOut::Greeting
        } else if messages < entry.delay.into() {
            LeftOut::Delay
        } else if call.phase == Phase::Cooldown {
            LeftOut::Cooldown
        } else if !is_sticky && entry.delay_until_recursion > self.level {
            LeftOut::AwaitsRecursion
        } else if !is_sticky && !entry.always_on && !self.secondary_keys_agree(call) {
            LeftOut::SecondaryKeywords
        } else if !is_sticky && call.keys.excluded.iter().any(|key| self.has_come_up(call, key)) {
            LeftOut::ExcludedKeyword
        } else if !call.entry.conditions_hold(record) {
            LeftOut::Conditions
        } else {
            return None;
        })
    }

    fn secondary_keys_agree(&self, call: &Activation) -> bool {
        let mut found = call.keys.secondary.iter().map(|key| self.has_come_up(call, key));
        match call.entry.written.secondary_logic {
            _ if call.keys.secondary.is_empty() => true,
            SecondaryLogic::NotAll => !found.all(|found| found),
            SecondaryLogic::NotAny => !found.any(|found| found),
            SecondaryLogic::AndAll => found.all(|found| found),
            SecondaryLogic::AndAny => found.any(|found| found),
        }
    }

    fn contender(&self, call: &Activation<'a>) -> Contender<'a> {
        let entry = &call.entry.written;
        let counts_secondary = matches!(entry.secondary_logic, SecondaryLogic::AndAny | SecondaryLogic::AndAll);
        let keys = call.keys.primary.iter().chain(call.keys.secondary.iter().filter(|_| counts_secondary));
        let score = if entry.group.is_empty() { 0 } else { keys.filter(|key| self.has_come_up(call, key)).count() };
        Contender { entry, is_sticky: call.phase == Phase::Sticky, score }
    }

    /// Puts the entry into the prompt, and its text into `added` if it may call up others.
    fn take(&mut self, call: &Activation<'a>, added: &mut String) -> Result<(), LeftOut> {
        let (place, phase, entry) = (call.place, call.phase, &call.entry.written);
        let book = &self.books[place.book].settings;
        let is_lucky = || roll(self.scene.record.seed, &book.id, &place.entry.to_string()) < entry.probability;
        if phase != Phase::Sticky && entry.probability < 1.0 && !is_lucky() {
            return Err(LeftOut::Chance);
        }
        // A card's own book is often attached a second time, as a file.
        if self.said.contains(entry.content.as_str()) {
            return Err(LeftOut::Duplicate);
        }
        let text = self.scene.macros.fill(&entry.content);
        let plain = text.text();
        let size = if entry.ignore_budget { 0 } else { plain.chars().count() };
        if self.found.spent[place.book] + size > book.budget as usize {
            return Err(LeftOut::Budget);
        }
        if book.recursive && !entry.prevent_recursion {
            added.extend([&plain, "\n", &text.hidden_keys]);
        }
        if plain.trim().is_empty() {
            return Err(LeftOut::Empty);
        }
        self.found.spent[place.book] += size;
        self.said.insert(&entry.content);
        self.taken_groups.extend(groups::names(entry));
        // A second match does not renew a sticky entry.
        self.found.timers.extend(timers::key(&book.id, entry).filter(|_| phase == Phase::Ready));
        self.found.chosen.push(Chosen { entry, text, is_constant: is_constant(entry), place });
        Ok(())
    }

    fn report(&mut self, call: &Activation, left_out: Option<LeftOut>) {
        let entry = &call.entry.written;
        self.reported_left_out += usize::from(left_out.is_some());
        let number = if left_out.is_some() { self.reported_left_out } else { self.found.chosen.len() };
        if left_out.is_none() || number <= MAX_MATCHES {
            self.found.authors.extend(entry.author.clone());
        }
        if number <= MAX_MATCHES {
            self.found.matches.push(LoreMatch {
                book_id: self.books[call.place.book].id().into(),
                entry_id: entry.id.clone(),
                name: clip(entry.title(), 80),
                cause: call.cause,
                keyword: clip(call.keyword, 80),
                left_out,
            });
        }
    }
}
