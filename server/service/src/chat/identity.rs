//! Works out who is talking. Cuecard's headers come first, then the body's `cuecard` object, then the headers and
//! fields that particular clients send.

use super::quirks;
use crate::json;
use crate::raw_json::{self, Fields};
use cuecard::api::TurnRequest;
use cuecard::{Problem, lenient, say};
use serde_json::value::RawValue;

/// Gives a header's decoded value by its name in lower case, unless it is blank.
pub type Headers<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Takes the `cuecard` object out of the body, since the model must not see it.
pub fn take(headers: Headers, fields: &mut Fields) -> Result<TurnRequest, Problem> {
    let own = fields.remove("cuecard").filter(|own| own.get() != "null");
    let own = own.map(|own| read_own(&own).map_err(|problem| problem.under("/cuecard")));
    let mut turn = own.transpose()?.unwrap_or_default();
    let user = quirks::USER_FIELDS.into_iter().find_map(|name| fields.get(name).and_then(raw_json::text));
    let sources = [
        (&mut turn.character_id, "x-cuecard-character", None),
        (&mut turn.user_id, "x-cuecard-user", headers(quirks::USER_HEADER).or(user)),
        (&mut turn.user_name, "x-cuecard-user-name", headers(quirks::USER_NAME_HEADER)),
        (&mut turn.conversation_id, "x-cuecard-conversation", headers(quirks::CHAT_HEADER)),
        (&mut turn.channel, "x-cuecard-channel", None),
        (&mut turn.message_id, "x-cuecard-message", None),
    ];
    for (field, header, clients_own) in sources {
        if let Some(value) = headers(header).or(clients_own.filter(|_| field.is_empty())) {
            *field = value;
        }
    }
    Ok(turn)
}

fn read_own(own: &RawValue) -> Result<TurnRequest, Problem> {
    let own = json::parse(own.get().as_bytes())?;
    // The headers' names have no `-id`, so people tend to leave `_id` out of these fields too.
    for id in ["character_id", "user_id", "conversation_id"] {
        let short = id.trim_end_matches("_id");
        if own.get(short).is_some() && own.get(id).is_none() {
            let message = say!("this field is called {id}", "这个字段应写作 {id}");
            return Err(Problem::new(&format!("/{short}"), "unknown_key", message));
        }
    }
    lenient::read(own)
}
