//! The OpenAI-compatible gateway: the two halves of a turn around a call to the model.

mod request;
mod stream;
mod ticket;

use crate::outward::model::{self, Answer};
use crate::routes::prelude::*;
use crate::turn::cue;
use axum::http::header::CONTENT_TYPE;
use request::Request;
use ticket::{Ticket, Verdict};

const TURN_HEADER: &str = "x-cuecard-turn";

pub fn routes() -> Routes {
    route_list![completions, models]
}

/// List the characters, and the provider's models
#[utoipa::path(get, path = "/v1/models", responses((status = 200, body = Object)))]
async fn models(app: App) -> Json<Value> {
    let library = app.library();
    let mut ids = Vec::from_iter(Some(library.settings.llm_model.clone()).filter(|name| !name.is_empty()));
    for character in library.characters.all() {
        let is_unique = library.character(&character.name).is_some_and(|found| found.id == character.id);
        ids.push(if is_unique { character.name } else { character.id });
    }
    let mut data: Vec<Value> =
        ids.iter().map(|id| json!({"id": id, "object": "model", "created": 0, "owned_by": "cuecard"})).collect();
    if let Ok(Ok(listed)) = tokio::time::timeout(Duration::from_secs(3), async { app.model()?.list().await }).await {
        let theirs = listed["data"].as_array().into_iter().flatten();
        data.extend(
            theirs.filter(|model| model["id"].is_string() && !ids.iter().any(|id| model["id"] == *id)).cloned(),
        );
    }
    Json(json!({"object": "list", "data": data}))
}

/// OpenAI's chat completions, as a turn
#[utoipa::path(post, path = "/v1/chat/completions", request_body = Object, responses((status = 200, body = Object)))]
async fn completions(
    app: App,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
    body: Raw,
) -> Result<Response> {
    let mut request = Request::read(&app.library(), &caller, &headers, body.object()?)?;
    drop(body);
    let mut ticket = Ticket::new(&app, &request);
    let answered = answer(&app, &mut request, &mut ticket).await;
    let turn = ticket.turn_id().map(|id| [(TURN_HEADER, id.to_owned())]);
    let response = match answered {
        Ok(Answered::Whole(response)) => response,
        Ok(Answered::Streaming(answer)) => {
            (passed_on(&answer), stream::relay(&app, answer.body, ticket)).into_response()
        }
        Err(failure) => {
            ticket.fail(&failure.to_string()).await;
            failure.into_response()
        }
    };
    Ok((turn, response).into_response())
}

enum Answered {
    Whole(Response),
    Streaming(Answer),
}

async fn answer(app: &App, request: &mut Request, ticket: &mut Ticket) -> Result<Answered> {
    let streams = request.body["stream"] == true;
    let as_asked = |whole: Value| if streams { stream::just(&whole) } else { Json(whole).into_response() };
    if let Some(reply) = ticket.open(request).await? {
        let envelope = json!({"id": clock::new_id("chatcmpl"), "created": clock::now().timestamp(), "model": request.body["model"]});
        return Ok(Answered::Whole(as_asked(completion(envelope, &reply))));
    }
    let mut answer = app.model()?.complete(&request.body).await?;
    if answer.is_stream(streams) {
        return Ok(Answered::Streaming(answer));
    }
    let headers = passed_on(&answer);
    if answer.status.as_u16() >= 400 {
        let (status, body) = (answer.status, answer.bytes().await?);
        let failure = model::broken(format!("it answered {status}: {}", model::complaint(&body)));
        ticket.fail(&failure.to_string()).await;
        let body = if crate::json::parse(&body).is_ok_and(|json| json.is_object()) {
            body
        } else {
            failure.openai().to_string().into()
        };
        return Ok(Answered::Whole((status, headers, [(CONTENT_TYPE, "application/json")], body).into_response()));
    }
    let whole = settle(answer.json().await?, ticket).await?;
    Ok(Answered::Whole((headers, as_asked(whole)).into_response()))
}

/// Gives the first choice to the turn, and takes hidden tags out of all.
async fn settle(mut whole: Value, ticket: &mut Ticket) -> Result<Value> {
    let message = &whole["choices"][0]["message"];
    if !message.is_object() {
        return Err(model::broken(format!(
            "its answer holds no reply: {}",
            model::complaint(whole.to_string().as_bytes())
        )));
    }
    let raw = request::text(&message["content"]);
    let verdict = ticket
        .close(None, raw.clone(), request::tool_calls(message).into_iter().map(|(_, call)| call).collect())
        .await?;
    whole["choices"].as_array_mut().into_iter().flatten().for_each(hide_tags);
    match verdict {
        Verdict::Reply(reply) if reply != cue::read(&raw, "").0 => {
            whole["choices"][0]["message"]["content"] = reply.into()
        }
        Verdict::Blocked(reply) => return Ok(completion(whole, &reply)),
        _ => {}
    }
    Ok(whole)
}

fn hide_tags(choice: &mut Value) {
    request::texts_mut(choice.pointer_mut("/message/content"))
        .into_iter()
        .for_each(|text| *text = cue::read(text, "").0);
}

fn completion(mut envelope: Value, reply: &str) -> Value {
    envelope["object"] = "chat.completion".into();
    envelope["choices"] =
        json!([{"index": 0, "message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}]);
    envelope
}

/// The provider's headers that clients act on.
fn passed_on(answer: &Answer) -> HeaderMap {
    let is_wanted = |name: &str| {
        ["retry-after", "x-ratelimit-", "x-request-id", "x-should-retry"].iter().any(|start| name.starts_with(start))
    };
    answer
        .headers
        .iter()
        .filter(|(name, _)| is_wanted(name.as_str()))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}
