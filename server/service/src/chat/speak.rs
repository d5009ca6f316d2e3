//! One whole reply for the server's own use, as in group play.

use super::exchange;
use super::incoming::Chat;
use super::outlet::{Spoken, Update};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::models::{Completion, Message, Request, Role};
use crate::service::Service;
use crate::turns::NewTurn;
use cuecard::api::{ChatMessage, Who};
use cuecard::prompt::reasoning;

/// Gets one reply from the model of the character in `about`, within `turn` if one is given. A narrator has no turn.
/// With `on_text` the model streams, and each final piece of the reply is passed on, without reasoning.
pub async fn speak(
    service: &Service,
    caller: &Caller,
    turn: Option<NewTurn>,
    about: &Who,
    messages: Vec<ChatMessage>,
    on_text: Option<&(dyn Fn(&str) + Sync)>,
) -> Result<Spoken> {
    let request = Request::of(messages.iter().map(Message::from), on_text.is_some());
    let last_users = request.messages.iter().rposition(|message| message.role == Role::User);
    let asked = last_users.map_or(messages.len()..messages.len(), |at| at..at + 1);
    let chat = Chat { request, asked, turn, about: about.clone(), model_name: String::new(), once: None };

    let mut filter = reasoning::Filter::default();
    let mut show = |chunks: &[Completion]| {
        let deltas = chunks.iter().flat_map(Completion::choices).filter_map(|choice| choice.delta.get());
        let text: String = deltas.map(|delta| filter.push(&delta.text())).collect();
        if let Some(on_text) = on_text.filter(|_| !text.is_empty()) {
            on_text(&text);
        }
    };
    let mut updates = exchange::start(service, caller, chat);
    while let Some(update) = updates.recv().await {
        match update {
            Update::Begin(_) | Update::KeepAlive => {}
            Update::Chunks(chunks) => show(&chunks),
            Update::End(_, ending) => {
                let delivery = (*ending)?;
                let spoken = delivery.outcome.clone()?;
                show(&delivery.into_chunks());
                return Ok(spoken);
            }
        }
    }
    Err(Error::internal("an exchange with a model ended without an answer"))
}
