//! Decides what a card means for a character that is here already, and carries a new version over to it.
//!
//! A character keeps a digest of each part as its card had it. A part that the new card changes is taken from the card,
//! and the others stay as they are here. Only where both sides have changed one part would an edit be lost.

use super::lorebook::with_new_lore;
use super::pack::{self, RULES};
use crate::library::Library;
use crate::transfer::pack::own_id;
use cuecard::catalog::CARD_PARTS;
use cuecard::imported::is_spelling;
use cuecard::lenient;
use cuecard::model::{Character, LoreEntry, WorldBook};
use cuecard::text::stable_hash;
use serde_json::{Value, json};
use std::cmp::Ordering;
use std::collections::BTreeMap;

const LORE: &str = "lore";
const AVATAR: &str = "avatar";
/// The words for a version that comes before its release, earliest first.
const PRERELEASES: [&str; 3] = ["alpha", "beta", "rc"];

type Digests = BTreeMap<String, String>;

/// A character with what came with its card.
#[derive(Clone)]
pub struct Version {
    pub character: Character,
    pub book: Option<WorldBook>,
    /// The digest of its picture, or empty.
    pub picture: String,
    /// The digest of its card's rules, or empty.
    pub rules: String,
}

/// How a card stands to a character of the same name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    /// The character was made from this very card.
    Same,
    /// The same creator, and a higher version.
    Newer,
    Older,
    /// Nothing shows which is newer, or whether one creator made both.
    Unclear,
}

pub struct Comparison {
    pub relation: Relation,
    /// The parts that an update changes.
    pub changes: Vec<String>,
    /// Those of them that were edited here, or may have been.
    pub conflicts: Vec<String>,
}

fn fact(character: &Character, name: &str) -> String {
    let value = character.kept.iter().find(|(key, _)| is_spelling(key, name));
    value.and_then(|(_, value)| lenient::text(value)).unwrap_or_default().trim().to_lowercase()
}

pub fn have_different_creators(one: &Character, other: &Character) -> bool {
    let [one, other] = [one, other].map(|character| fact(character, "creator"));
    !one.is_empty() && !other.is_empty() && one != other
}

/// `v1.10` is higher than `1.9`, `2` is `2.0`, and `2.0-beta1` is lower than that. Returns `None` if either has no
/// number.
fn compare_versions(one: &str, other: &str) -> Option<Ordering> {
    let numbers = |text: &str| -> Vec<u64> {
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
    };
    let rank = |version: &str| {
        let stage = PRERELEASES.iter().enumerate().find_map(|(stage, word)| Some((stage, version.split_once(word)?)));
        let (stage, (release, attempt)) = stage.unwrap_or((PRERELEASES.len(), (version, "")));
        let mut release = numbers(release);
        while release.len() > 1 && release.last() == Some(&0) {
            release.pop();
        }
        let attempt = numbers(attempt);
        (release.len() + attempt.len() > 0).then_some((release, stage, attempt))
    };
    Some(rank(one)?.cmp(&rank(other)?))
}

fn digest(value: &Value) -> String {
    format!("{:016x}", stable_hash(&[&value.to_string()]))
}

/// Returns the entry's fields that differ from their defaults, so that a field which a later release adds changes no
/// digest.
fn settings(entry: &LoreEntry, defaults: &Value) -> Value {
    let mut fields = crate::json::object(json!(entry));
    fields.retain(|key, value| key != "id" && key != "kept" && defaults[key] != *value);
    fields.into()
}

impl Version {
    /// Finds the stored character that the card could be a version of. One of the same name by another creator counts
    /// only if it has the card's id, as a copy with the same texts does.
    pub fn held(library: &Library, card: &Self, pictures: &Digests) -> Option<Self> {
        let (name, creator) = (&card.character.name, fact(&card.character, "creator"));
        let namesake =
            |fits: &dyn Fn(&Character) -> bool| library.characters.find(|held| held.name == *name && fits(held));
        let digests = card.digests();
        let may_be_theirs = |held: &Character| !have_different_creators(held, &card.character);
        let with_its_id = library.characters.get(&card.character.id);
        let character = namesake(&|held| may_be_theirs(held) && is_made_from(held, &digests))
            .or_else(|| with_its_id.filter(|held| may_be_theirs(held)))
            .or_else(|| namesake(&|held| fact(held, "creator") == creator))
            .or_else(|| namesake(&may_be_theirs))
            .or(with_its_id)?;
        // Books that came in the card's pack are compared as part of its rules, and not here.
        let books = character.world_book_ids.iter().filter(|id| own_id(&character.id, id).is_none());
        let mut books = books.filter_map(|id| library.books.get(id));
        let book = books.find(|book| book.entries().any(|entry| entry.from_card)).map(|book| book.to_world_book());
        let picture = pictures.get(&character.id).cloned().unwrap_or_default();
        Some(Self {
            character: Character::clone(character),
            book,
            picture,
            rules: pack::digest_here(library, character),
        })
    }

    pub fn digests(&self) -> Digests {
        let (fields, defaults) = (json!(self.character), json!(LoreEntry::default()));
        let from_card = self.book.iter().flat_map(|book| &book.entries).filter(|entry| entry.from_card);
        let entries: Vec<Value> = from_card.map(|entry| settings(entry, &defaults)).collect();
        let lore = json!([entries, self.book.as_ref().map(|book| (book.scan_depth, book.recursive))]);
        let part = |name: &str| match name {
            AVATAR => self.picture.clone(),
            LORE => digest(&lore),
            RULES => self.rules.clone(),
            field => digest(&fields[field]),
        };
        CARD_PARTS.iter().map(|named| (named.value.into(), part(named.value))).collect()
    }

    pub fn compare(&self, card: &Self) -> Comparison {
        let (base, here, new) = (&self.character.card_digests, self.digests(), card.digests());
        let is_edited = |part: &str| base.get(part) != here.get(part);
        let is_changed = |part: &&str| match *part {
            // A card as JSON has no picture, and a picture that the owner chose stays.
            AVATAR if card.picture.is_empty() || is_edited(AVATAR) && !self.picture.is_empty() => false,
            part => new.get(part) != base.get(part) && new.get(part) != here.get(part),
        };
        let changes: Vec<String> =
            CARD_PARTS.iter().map(|part| part.value).filter(is_changed).map(Into::into).collect();
        let conflicts = changes.iter().filter(|part| *part != AVATAR && is_edited(part)).cloned().collect();

        let [creator, version] =
            ["creator", "character_version"].map(|name| [self, card].map(|it| fact(&it.character, name)));
        let is_same_creator = !creator[0].is_empty() && creator[0] == creator[1];
        // A character from the first release has no digests, but its id is made of its card's texts.
        let is_same_card =
            is_made_from(&self.character, &new) || !base.contains_key(LORE) && self.character.id == card.character.id;
        let relation = match compare_versions(&version[1], &version[0]).filter(|_| is_same_creator) {
            Some(Ordering::Greater) => Relation::Newer,
            _ if is_same_card || changes.iter().all(|part| part == AVATAR) => Relation::Same,
            Some(Ordering::Less) => Relation::Older,
            _ => Relation::Unclear,
        };
        Comparison { relation, changes, conflicts }
    }

    /// Whether any text or lore differs from the card's.
    pub fn is_edited(&self, card: &Self) -> bool {
        let here = self.digests();
        card.digests().iter().any(|(part, digest)| part != AVATAR && here.get(part) != Some(digest))
    }

    /// This character with what the same card has and it lacks: a picture that it never had, and a book that is gone.
    pub fn completed(mut self, card: Self) -> Self {
        let never_had_one = self.character.card_digests.get(AVATAR).is_none_or(String::is_empty);
        if self.picture.is_empty() && never_had_one && !card.picture.is_empty() {
            self.character.card_digests.insert(AVATAR.into(), card.picture.clone());
            self.picture = card.picture;
        }
        self.book = self.book.or(card.book.filter(|book| self.character.world_book_ids.contains(&book.id)));
        self
    }

    /// This character with these parts of the card. Its id, its settings and the lore that was added here stay.
    pub fn updated(mut self, card: Self, changes: &[String]) -> Self {
        let (mut fields, new_fields, digests) = (json!(self.character), json!(card.character), card.digests());
        for part in changes.iter().filter(|part| ![LORE, AVATAR, RULES].contains(&part.as_str())) {
            fields[part] = new_fields[part].clone();
        }
        let mut character = serde_json::from_value(fields).unwrap_or(self.character);
        let new_aliases = card.character.aliases.into_iter().filter(|alias| !character.aliases.contains(alias));
        let new_aliases: Vec<String> = new_aliases.collect();
        character.aliases.extend(new_aliases);
        character.kept = card.character.kept;
        let earlier_picture = character.card_digests.remove(AVATAR).filter(|_| card.picture.is_empty());
        character.card_digests = digests;
        character.card_digests.extend(earlier_picture.map(|picture| (AVATAR.into(), picture)));

        if changes.iter().any(|part| part == LORE) {
            self.book = with_new_lore(self.book, card.book);
            let unattached =
                self.book.iter().map(|book| book.id.clone()).find(|id| !character.world_book_ids.contains(id));
            character.world_book_ids.extend(unattached);
        }
        let picture = if changes.iter().any(|part| part == AVATAR) { card.picture } else { self.picture };
        Self { character, book: self.book, picture, rules: card.rules }
    }
}

/// Whether the character was made from this card. The picture does not count, since the same card may come as JSON or
/// as a PNG.
fn is_made_from(character: &Character, card: &Digests) -> bool {
    card.iter().all(|(part, digest)| part == AVATAR || character.card_digests.get(part) == Some(digest))
}

#[test]
fn versions_compare_by_their_numbers() {
    for (one, other, expected) in [
        ("v1.10", "1.9", Some(Ordering::Greater)),
        ("2", "2.0.0", Some(Ordering::Equal)),
        ("1.0", "1.0.1", Some(Ordering::Less)),
        ("2.0", "2.0-rc.2", Some(Ordering::Greater)),
        ("2.0-beta3", "2.0-rc1", Some(Ordering::Less)),
        ("main", "1", None),
    ] {
        assert_eq!(compare_versions(one, other), expected, "{one} and {other}");
    }
}
