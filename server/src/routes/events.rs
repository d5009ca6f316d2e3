//! Posting an event, for real or as a dry run.

use super::prelude::*;
use crate::runtime::{dry_run, events};
use crate::{http::door::header, token};

/// How long a repeat gets the first answer.
const KEY_LIFE: TimeDelta = TimeDelta::days(1);

pub fn routes() -> Routes {
    route_list![post, test]
}

/// Post an event, and get what its hooks did
#[utoipa::path(post, path = "/api/events", request_body = EventRequest, responses((status = 200, body = EventAnswer)),
    params(("Idempotency-Key" = Option<String>, Header, description = "A repeat within a day gets the first answer")))]
async fn post(
    app: App,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
    Body(request): Body<EventRequest>,
) -> Reply<EventAnswer> {
    let once = header(&headers, "idempotency-key").map(|key| {
        let mut body = json!(request);
        body.sort_all_objects();
        let owner = caller.key.as_ref().map_or("", |key| &key.id);
        (format!("once:{}", token::digest(&[owner, key])), token::digest(&[&body.to_string()]))
    });
    let (event, context) = request.into_event()?;
    let answer = app.transact(move |tx, attempt| {
        let Some((key, body)) = &once else { return events::post(tx, attempt, &event, Some(&context)) };
        match tx.record::<(String, EventAnswer)>(key)? {
            Some((first_body, answer)) if first_body == *body => Ok(answer),
            Some(_) => {
                let message =
                    say!("this Idempotency-Key was used with another body", "该 Idempotency-Key 已用于另一个请求");
                Err(Failure::new(StatusCode::CONFLICT, "idempotency_conflict", message))
            }
            None => {
                let answer = events::post(tx, attempt, &event, Some(&context))?;
                tx.set_record(key, &event.user_id, KEY_LIFE, &(body, &answer)).map(|()| answer)
            }
        }
    });
    answer.await.map(Json)
}

/// Try an event without changing anything, and get a trace
#[utoipa::path(post, path = "/api/hooks/test", request_body = TestRequest, responses((status = 200, body = EventAnswer)))]
async fn test(app: App, Body(request): Body<TestRequest>) -> Reply<EventAnswer> {
    dry_run::test(&app, request).await.map(Json)
}
