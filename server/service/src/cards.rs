//! A card's text outside a turn: its greetings, and a trial of its lore.

use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::json;
use crate::service::Service;
use cuecard::api::{GreetingList, GreetingQuery, LoreTest, LoreTestAnswer};
use cuecard::engine::{LoadedState, Owners, Record, Slots, clock};
use cuecard::make;
use cuecard::model::Event;
use cuecard::prompt::card_text::Context;
use cuecard::prompt::lore::{self, Scene, timers::Timers};
use cuecard_store::tables::states;
use serde_json::json;

const NO_SUCH_CHARACTER: Error = Error::NotFound("Character", "角色");

/// Returns the character's greetings, with their macros filled in as they would be in this chat's prompt.
pub async fn greetings(service: &Service, caller: &Caller, key: &str, query: &GreetingQuery) -> Result<GreetingList> {
    let library = service.refresh().await?;
    caller.check_character(library.character_id(key))?;
    let character = library.character(key).ok_or(NO_SUCH_CHARACTER)?;
    let owners = Owners::of(&query.user_id, &query.conversation_id);
    let [scene, ..] = service.store.load(states::load(&character.id, &owners)).await?;

    let macros = Context::of_chat(Some(character), &query.user_name, &query.conversation_id);
    let macros = macros.at(clock::now(), library.zone);
    let greetings = (0..).map_while(|number| macros.greeting(number)).map(|greeting| greeting.text().trim().into());
    Ok(make!(GreetingList {
        greetings: greetings.collect(),
        chosen: scene.and_then(|scene| scene.greeting).unwrap_or(0)
    }))
}

/// Searches one book as a turn would, with no timer running, and changes nothing.
pub async fn try_lore(service: &Service, book_id: &str, test: &LoreTest) -> Result<LoreTestAnswer> {
    let library = service.refresh().await?;
    let book = library.books.get(book_id).ok_or(Error::NotFound("World book", "世界书"))?;
    let character = match test.character_id.as_str() {
        "" => library.characters.find(|character| character.world_book_ids.iter().any(|id| id == book_id)),
        key => Some(library.character(key).ok_or(NO_SUCH_CHARACTER)?),
    };
    let (character, now, seed) = (character.map(AsRef::as_ref), clock::now(), fastrand::u64(..));

    let mut state = LoadedState::open(Slots::default(), character, now).state;
    state.patch(&test.state);
    let event = make!(Event {
        character_id: character.map(|character| character.id.clone()).unwrap_or_default(),
        payload: json::object(json!({"message": test.message, "user_name": test.user_name})),
        created_at: now,
    });
    let record = Record {
        event,
        state,
        turn_count: test.history.len() as u64 / 2 + 1,
        seed,
        zone: library.zone,
        character_name: character.map(|character| character.name.clone()).unwrap_or_default(),
        ..Record::default()
    };
    let chat = Context::of_chat(character, &test.user_name, "").at(now, library.zone);
    let macros = Context { message: &test.message, turn_seed: seed, ..chat };
    let lines: Vec<&str> = test.history.iter().map(|line| line.content.as_str()).chain([&*test.message]).collect();

    let timers = Timers::new();
    let scene =
        Scene { lines: &lines, with_card: true, macros: &macros, record: &record, timers: &timers, greeting: 0 };
    let found = lore::select(std::slice::from_ref(book), &scene);
    let spent = found.spent.iter().sum::<usize>() as u32;
    Ok(make!(LoreTestAnswer { matches: found.matches, spent, budget: book.budget() }))
}
