//! Writes a character as a V3 card that other programs read, with its rules inside and nothing private.

mod book;
mod picture;
mod rules;

use super::pack::{NUMBERS, Pack, SETTINGS, VERSION};
use crate::editing::Stored;
use crate::error::{Error, Result};
use crate::library::Library;
use crate::service::Service;
use crate::{json, pictures};
use cuecard::imported::is_spelling;
use cuecard::model::{Character, Object, WorldBook};
use serde_json::{Value, json};

/// The kept fields of an imported card that are written out again. Its other kept fields may be private to another
/// program.
const FACTS: [&str; 8] = [
    "creator",
    "creator_notes",
    "creator_notes_multilingual",
    "character_version",
    "tags",
    "source",
    "creation_date",
    "group_only_greetings",
];
/// The fields that a V1 reader looks for beside `data`.
const V1_FIELDS: [&str; 6] = ["name", "description", "personality", "scenario", "first_mes", "mes_example"];

pub async fn card(service: &Service, character: &str) -> Result<Value> {
    let library = service.refresh().await?;
    Ok(write(&library, &Character::find(&library, library.character_id(character))?))
}

/// The card inside the character's picture or, if that is no PNG, inside a plain one.
pub async fn card_in_png(service: &Service, character: &str) -> Result<Vec<u8>> {
    let card = card(service, character).await?;
    let own = match pictures::get(service, &crate::Caller::admin(), character).await {
        Err(Error::NotFound(..)) => None,
        found => Some(found?.bytes),
    };
    picture::with_card(own, card)
}

fn write(library: &Library, character: &Character) -> Value {
    let books: Vec<WorldBook> = character
        .world_book_ids
        .iter()
        .filter_map(|id| library.books.get(id))
        .map(|book| book.to_world_book())
        .filter_map(book::public)
        .collect();
    let mut data = json!({
        "name": character.name,
        "description": character.description,
        "personality": character.personality,
        "scenario": character.scenario,
        "first_mes": character.first_message,
        "mes_example": character.example_dialogue,
        "system_prompt": character.system_prompt,
        "post_history_instructions": character.post_history_instructions,
        "alternate_greetings": character.alternate_greetings,
        "group_only_greetings": [],
        "tags": [],
        "creator": "",
        "creator_notes": "",
        "character_version": "",
        "extensions": extensions(character, pack(library, character, &books)),
    });
    if !character.nickname.is_empty() {
        data["nickname"] = character.nickname.as_str().into();
    }
    for fact in FACTS {
        if let Some((_, value)) = character.kept.iter().find(|(key, value)| is_spelling(key, fact) && !value.is_null())
        {
            data[fact] = value.clone();
        }
    }
    if !books.is_empty() {
        data["character_book"] = book::character_book(&character.name, &books);
    }
    let mut card = json!({"spec": "chara_card_v3", "spec_version": "3.0"});
    V1_FIELDS.into_iter().for_each(|field| card[field] = data[field].clone());
    card["data"] = data;
    card
}

fn extensions(character: &Character, pack: Pack) -> Object {
    let mut extensions = json::object(character.kept.get("extensions").cloned().unwrap_or_default());
    extensions.retain(|key, _| !["world", "fav", "depth_prompt"].iter().any(|name| is_spelling(key, name)));
    let note = json!({"prompt": character.depth_prompt, "depth": character.depth_prompt_depth, "role": "system"});
    extensions.extend([("depth_prompt".into(), note), ("cuecard".into(), json!(pack))]);
    extensions
}

fn pack(library: &Library, character: &Character, books: &[WorldBook]) -> Pack {
    let mut fields = json::object(json!(character));
    fields.retain(|key, _| NUMBERS.contains(&key.as_str()) || SETTINGS.contains(&key.as_str()));
    let (hooks, workflows) = rules::of(library, character);
    let with_own_id = |book: &WorldBook| {
        let mut book = book.clone();
        book.id = rules::id_in_card(character, &book.id);
        json!(book)
    };
    Pack {
        version: VERSION,
        character_id: character.id.clone(),
        hooks,
        workflows,
        books: books.iter().map(with_own_id).collect(),
        fields,
    }
}
