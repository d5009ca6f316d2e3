//! The questions that Cuecard itself puts to a model.

use super::call::Call;
use super::choice::{self, Preference};
use super::request::{Message, Request};
use super::usage;
use crate::error::{Error, Result};
use crate::model_error::ModelError;
use crate::service::Service;
use cuecard::api::{Model, ModelTest, Who};
use cuecard::prompt::helper::HelperPrompt;
use cuecard::turn::wording;
use cuecard::{make, text::clip};
use std::time::{Duration, Instant};

/// The reply to one message, as the model wrote it. An empty id stands for `default`.
pub async fn ask(service: &Service, model_id: &str, question: &str, about: &Who) -> Result<String> {
    let route = choice::route(&service.library(), Preference { model_id, name: "" })?;
    reply_to(service, &Request::of([Message::new("user", question)], false), route, about, "").await
}

/// The helper model's answer, as it wrote it. The call is counted with the turn, if there is one.
pub async fn ask_helper(service: &Service, prompt: &HelperPrompt, about: &Who, turn_id: &str) -> Result<String> {
    let library = service.library();
    let route = choice::route(&library, Preference { model_id: choice::helper_id(&library), name: "" })?;
    let request = Request::of([Message::new("system", &prompt.task), Message::new("user", &prompt.data)], false);
    // The whole call has a deadline, since a model that keeps sending a little would never reach its limit of silence.
    let deadline: Duration = route.iter().map(choice::silence_limit).sum();
    let answer = tokio::time::timeout(deadline, reply_to(service, &request, route, about, turn_id)).await;
    answer.map_err(|_| ModelError::Silent(deadline))?
}

/// Asks for one word as a stream, as a turn would. No fallback hides a failure.
pub async fn test(service: &Service, model_id: &str) -> ModelTest {
    let began = Instant::now();
    let request = Request::of([Message::new("user", "Reply with one word: hello")], true);
    let found = choice::find(&service.library(), model_id);
    let asked = match found {
        Ok(model) => reply_to(service, &request, vec![model], &Who::default(), "").await,
        Err(error) => Err(Error::Model(error)),
    };
    make!(ModelTest {
        success: asked.is_ok(),
        latency_ms: began.elapsed().as_millis() as u64,
        error: asked.as_ref().err().map(Error::problem),
        reply: clip(wording::spoken(&asked.unwrap_or_default()).trim(), 300),
    })
}

async fn reply_to(
    service: &Service,
    request: &Request,
    route: Vec<Model>,
    about: &Who,
    turn_id: &str,
) -> Result<String> {
    let mut call = Call::new(service, request, route);
    let outcome = call.run(&mut ()).await;
    usage::save(service, call.records(about, turn_id)).await;
    outcome?;
    call.reply.check()?;
    Ok(call.reply.text)
}
