//! Reconciles a file's characters with the stored ones: new versions of cards, ids that are in use, pictures and books.

use super::bundle::{Bundle, Item};
use super::versions::{Comparison, Relation, Version, have_different_creators};
use crate::editing::Edit;
use crate::error::Result;
use crate::library::Library;
use crate::service::Service;
use cuecard::api::{ImportOutcome, ImportReport, Namesake};
use cuecard::catalog::{self, CARD_PARTS};
use cuecard::model::{Character, WorldBook};
use cuecard::text::stable_hash;
use cuecard::{Lang, Message, Problem, say, validate};
use cuecard_store::tables::{participants, pictures};
use std::collections::{BTreeMap, HashSet};

/// The characters and books to save.
pub struct Cast {
    pub characters: Vec<Item<Character>>,
    pub books: Vec<Item<WorldBook>>,
    /// The ids under which a stored thing is kept, and not replaced.
    pub derived: HashSet<String>,
}

/// Returns the characters and books to save, and adds their pictures to the edit.
pub async fn fit(service: &Service, edit: &mut Edit<'_>, bundle: &Bundle, report: &mut ImportReport) -> Result<Cast> {
    let mut cast = Cast {
        characters: bundle.characters.clone(),
        books: bundle.books.clone(),
        derived: bundle.rest.derived.clone(),
    };
    if cast.characters.is_empty() {
        return Ok(cast);
    }
    let held_pictures = service.store.read(pictures::digests()).await?;
    if bundle.rest.is_card {
        fit_card(service, edit, bundle, &held_pictures, &mut cast, report).await?;
        return Ok(cast);
    }
    for Item { thing: character, .. } in &mut cast.characters {
        if let Some(picture) =
            bundle.rest.pictures.get(&character.id).filter(|_| !held_pictures.contains_key(&character.id))
        {
            edit.also(pictures::save(&character.id, picture));
        }
        if cast.derived.contains(&character.id) && fills_placeholder(&edit.library, character) {
            cast.derived.remove(&character.id);
        }
    }
    Ok(cast)
}

/// Whether the character stored under this id is a placeholder that only holds books, as one that a hook made is. If
/// so, those books are added to the incoming character.
fn fills_placeholder(library: &Library, incoming: &mut Character) -> bool {
    let Some(held) = library.characters.get(&incoming.id) else { return false };
    let mut bare = Character::default();
    (bare.id, bare.name, bare.world_book_ids) = (held.id.clone(), held.id.clone(), held.world_book_ids.clone());
    if **held != bare {
        return false;
    }
    bare.world_book_ids.retain(|id| !incoming.world_book_ids.contains(id));
    incoming.world_book_ids.extend(bare.world_book_ids);
    true
}

async fn fit_card(
    service: &Service,
    edit: &mut Edit<'_>,
    bundle: &Bundle,
    held_pictures: &BTreeMap<String, String>,
    cast: &mut Cast,
    report: &mut ImportReport,
) -> Result<()> {
    let Some(Item { thing, place, .. }) = cast.characters.first().cloned() else { return Ok(()) };
    let picture = bundle.rest.pictures.get(&thing.id);
    let book = cast.books.first().map(|item| item.thing.clone());
    let rules = super::pack::digest_of(bundle.rest.pack.as_ref());
    let mut card =
        Version { character: thing, book, rules, picture: picture.map(|it| it.digest.clone()).unwrap_or_default() };
    card.character.card_digests = card.digests();

    let is_placeholder = |held: &Version| fills_placeholder(&edit.library, &mut held.character.clone());
    let held = Version::held(&edit.library, &card, held_pictures).filter(|held| !is_placeholder(held));
    let fitted = match held {
        Some(held) => relate(held, card, bundle.namesake, place, report),
        None => card,
    };
    let Version { mut character, book, picture: digest, .. } = fitted;
    if edit.library.characters.get(&character.id).is_none()
        && can_take_its_name(service, &edit.library, &character).await?
    {
        character.id.clone_from(&character.name);
        fills_placeholder(&edit.library, &mut character);
    }
    if let Some(picture) = picture.filter(|it| it.digest == digest && held_pictures.get(&character.id) != Some(&digest))
    {
        edit.also(pictures::save(&character.id, picture));
    }

    // The fitted character and book already hold what was to be kept of the stored ones, so they may replace those.
    // Only a book that its owner has detached is left as it is.
    cast.derived.retain(|id| {
        book.as_ref().is_some_and(|book| book.id == *id) && !is_attached(&edit.library, &character.id, id)
    });
    report.items[place].id.clone_from(&character.id);
    cast.characters[0].thing = character;
    match (book, cast.books.first_mut()) {
        (Some(book), Some(item)) => {
            report.items[item.place].id.clone_from(&book.id);
            item.thing = book;
        }
        (Some(book), None) => cast.books.push(Item { path: String::new(), thing: book, place: usize::MAX }),
        (None, _) => {
            cast.books.drain(..).for_each(|item| report.items[item.place].outcome = ImportOutcome::Unchanged);
        }
    }
    Ok(())
}

fn is_attached(library: &Library, character_id: &str, book_id: &str) -> bool {
    library.characters.get(character_id).is_some_and(|held| held.world_book_ids.iter().any(|id| id == book_id))
}

/// Returns what is to be stored: the stored character as it is, that character updated, or the card as a second
/// character.
fn relate(held: Version, card: Version, choice: Namesake, place: usize, report: &mut ImportReport) -> Version {
    let Comparison { relation, changes, conflicts } = held.compare(&card);
    let name = held.character.name.clone();
    let is_safe = relation == Relation::Newer && conflicts.is_empty();
    if choice == Namesake::Update || choice == Namesake::Auto && is_safe {
        let updated = held.updated(card, &changes);
        report.items[place].changes = changes;
        return updated;
    }
    if have_different_creators(&held.character, &card.character) {
        return beside(&held, card);
    }
    if relation == Relation::Same {
        if held.is_edited(&card) {
            let message = say!(
                "\"{name}\" was imported before and differs here, so it was kept; to take the file's, delete it first",
                "“{name}”以前导入过，且与文件不同，已保留现有的；如需使用文件中的，请先删除它"
            );
            report.warnings.push(Problem::new("", "kept_stored", message));
        }
        return held.completed(card);
    }
    if choice == Namesake::Add {
        return beside(&held, card);
    }

    let is_added = relation == Relation::Unclear && held.character.id != card.character.id;
    let parts = |lang| conflicts.iter().map(|part| catalog::label(CARD_PARTS, part, lang)).collect::<Vec<_>>();
    let (en, zh) = (parts(Lang::En).join(", "), parts(Lang::Zh).join("、"));
    let Message { en, zh } = match relation {
        Relation::Newer => say!(
            "this is a newer version of \"{name}\", but it would replace what may have been edited here ({en}), so nothing was changed",
            "这是“{name}”的新版本，但会覆盖可能在这里修改过的内容（{zh}），因此没有改动"
        ),
        Relation::Older => {
            say!("this is an older version of \"{name}\", so nothing was changed", "这是“{name}”的旧版本，因此没有改动")
        }
        _ if is_added => say!(
            "nothing shows whether this is a new version of the \"{name}\" that is here, so it is added beside it",
            "无法判断这是不是现有角色“{name}”的新版本，因此作为另一个角色导入"
        ),
        _ => say!(
            "nothing shows whether this is a new version of the \"{name}\" that is here, so nothing was changed",
            "无法判断这是不是现有角色“{name}”的新版本，因此没有改动"
        ),
    };
    let message =
        say!("{en}; you can update that character, or keep both", "{zh}；你可以选择更新现有的角色，或两个都保留");
    report.warnings.push(Problem::new("", "namesake", message));
    report.items[place].changes = changes;
    report.items[place].could_update.clone_from(&held.character.id);
    if is_added { beside(&held, card) } else { held }
}

/// Returns the card under ids that differ from the stored character's, even if both were made from the same texts.
fn beside(held: &Version, mut card: Version) -> Version {
    let shares_book = card.book.as_ref().is_some_and(|book| held.character.world_book_ids.contains(&book.id));
    if card.character.id == held.character.id || shares_book {
        let parts: Vec<&str> = card.character.card_digests.values().map(String::as_str).collect();
        card.character.id = format!("{}-{:04x}", card.character.id, stable_hash(&parts) >> 48);
        if let Some(book) = &mut card.book {
            book.id = format!("{}-lore", card.character.id);
            card.character.world_book_ids = vec![book.id.clone()];
        }
    }
    card
}

/// Whether the card should take its name as its id. It should if bots, hooks or groups already use the name as an id,
/// so that their state and rules stay with it.
async fn can_take_its_name(service: &Service, library: &Library, card: &Character) -> Result<bool> {
    let name = &card.name;
    let is_free = library
        .character(name)
        .is_none_or(|held| held.id == *name && fills_placeholder(library, &mut Character::clone(held)));
    if !is_free || validate::stored_id(name).is_err() {
        return Ok(false);
    }
    let is_named = library.characters.get(name).is_some()
        || library.groups.iter().any(|group| group.character_ids.contains(name))
        || !library.rules.select(|rule| rule.hook.character_id == *name).is_empty();
    Ok(is_named || service.store.read(participants::count_of(name)).await? > 0)
}

/// Attaches each new book from NekoBot to the stored characters that used it there. An empty list of readers means all
/// of NekoBot's characters, which here are those whose id is their name.
pub fn attach_books(edit: &mut Edit, before: &Library, readers: &[(String, Vec<String>)]) {
    for (book_id, readers) in readers.iter().filter(|(id, _)| before.books.get(id).is_none()) {
        let reads = |it: &&Character| readers.contains(&it.id) || readers.is_empty() && it.id == it.name;
        let lacking = edit.library.characters.iter().filter(reads).filter(|it| !it.world_book_ids.contains(book_id));
        for mut character in lacking.cloned().collect::<Vec<_>>() {
            character.world_book_ids.push(book_id.clone());
            edit.put(&character);
        }
    }
}
