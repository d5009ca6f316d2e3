//! A client's request for a chat completion, read into the turn that it asks for.

use super::identity::{self, Headers};
use super::lines::{self, Line};
use super::{quirks, reading};
use crate::caller::Caller;
use crate::error::Result;
use crate::idempotency::Idempotency;
use crate::json;
use crate::library::Library;
use crate::models::{DEFAULT, Request};
use crate::raw_json::{self, Fields};
use crate::turns::NewTurn;
use cuecard::api::{TurnRequest, Who};
use cuecard::{make, validate};
use std::ops::Range;

/// A request for one reply from a model.
pub struct Chat {
    pub(super) request: Request,
    /// Where the user's new words are among the request's messages.
    pub(super) asked: Range<usize>,
    /// `None` for a background call, such as for a chat's title, which runs no hooks.
    pub(super) turn: Option<NewTurn>,
    pub(super) about: Who,
    /// What the client sent as `model`, unless that names a character.
    pub(super) model_name: String,
    pub(super) once: Option<Idempotency>,
}

impl Chat {
    pub fn read(
        library: &Library,
        caller: &Caller,
        headers: Headers,
        idempotency_key: Option<&str>,
        body: &[u8],
    ) -> Result<Self> {
        let text = json::readable(body)?;
        let mut fields = Fields::of_body(&text)?;
        let mut turn = identity::take(headers, &mut fields)?;
        let model = fields.remove("model").and_then(|model| raw_json::text(&model)).unwrap_or_default();
        let named = library.character(&model);
        if let Some(named) = named.filter(|_| turn.character_id.is_empty()) {
            turn.character_id.clone_from(&named.id);
        }
        let about = admit(library, caller, &turn)?;
        let once = idempotency_key.map(|key| Idempotency::new(caller, key, &(&turn, &text)));

        let messages = fields.remove("messages");
        let lines = lines::read(messages.as_deref())?;
        let request = Request { fields: fields.into_owned(), messages: lines.iter().map(Line::to_message).collect() };
        let is_background = headers("x-cuecard-task").is_some()
            || quirks::BACKGROUND_TYPES.contains(&turn.generation_type.as_str())
            || reading::is_task(&lines, request.streams());
        let with_card = named.is_some();
        let model_name = if with_card { String::new() } else { model };
        if is_background {
            return Ok(Self { request, asked: 0..0, turn: None, about, model_name, once });
        }

        let reading = reading::read(lines, &turn.generation_type)?;
        if turn.message.is_empty() {
            turn.message = reading.message;
        }
        turn.attachments.extend(reading.attachments);
        turn.history.get_or_insert(reading.history);
        let (trailing, tools, results) = (reading.trailing, reading.tools, reading.results);
        let retry_fingerprint = once.as_ref().map(Idempotency::fingerprint).unwrap_or_default();
        let turn =
            NewTurn { request: turn, trailing, with_card, tools, results, retry_fingerprint, ..NewTurn::default() };
        Ok(Self { request, asked: reading.asked, turn: Some(turn), about, model_name, once })
    }

    pub fn streams(&self) -> bool {
        self.request.streams()
    }
}

/// Returns whom the call is about, with the key's defaults filled in. The key's limits are checked here because they
/// also apply to background calls, which begin no turn.
fn admit(library: &Library, caller: &Caller, turn: &TurnRequest) -> Result<Who> {
    let mut ids = [&turn.character_id, &turn.user_id, &turn.conversation_id, &turn.channel];
    if let Some(key) = &caller.key {
        let defaults = [&key.character_id, &key.user_id, &key.conversation_id, &key.channel];
        ids.iter_mut().zip(defaults).filter(|(id, _)| id.is_empty()).for_each(|(id, default)| *id = default);
    }
    let [character, user_id, conversation_id, channel] = ids;
    let character_id = library.character_id(character);
    validate::ids(&[("/character_id", character_id), ("/user_id", user_id), ("/conversation_id", conversation_id)])?;
    caller.check(character_id, channel)?;
    Ok(make!(Who {
        character_id: character_id.into(),
        user_id: user_id.clone(),
        conversation_id: conversation_id.clone()
    }))
}

/// What this caller can send as `model`: the default model's name, the characters, and the other models' ids.
pub fn model_names(library: &Library, caller: &Caller) -> Vec<String> {
    let mut names = Vec::from_iter(Some(library.settings.llm_model.clone()).filter(|name| !name.is_empty()));
    for character in
        library.characters.all().into_iter().filter(|character| caller.check_character(&character.id).is_ok())
    {
        let is_unique = library.character(&character.name).is_some_and(|found| found.id == character.id);
        names.push(if is_unique { character.name } else { character.id });
    }
    for model in library.models.all() {
        if model.id != DEFAULT && !names.contains(&model.id) {
            names.push(model.id);
        }
    }
    names
}
