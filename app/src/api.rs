//! The browser's client of the REST API.

use crate::{i18n::lang, i18n::tr, router, tab::tab};
use gloo_net::http::{Method, RequestBuilder};
use leptos::prelude::{UpdateValue, WithValue};
use serde_json::Value;
use wasm_bindgen::JsValue;

pub use crate::wire::{encode, parse, read, url};

/// A failed request.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// The HTTP status, or 0 if no response came.
    pub status: u16,
    pub error: cuecard::Error,
}

impl Failure {
    pub fn new(status: u16, body: &str) -> Self {
        Self { status, error: parse(body).unwrap_or_default() }
    }

    /// Whether the request may have taken effect all the same. A proxy answers 502 or 504 when it loses the answer.
    pub fn is_unanswered(&self) -> bool {
        matches!(self.status, 0 | 502 | 504)
    }

    /// The cause, in the page's language.
    pub fn text(&self) -> String {
        let status = self.status;
        match self.error.problems.first() {
            Some(problem) => problem.text(lang()).into(),
            None if status == 0 => tr("Cannot reach the server.", "连不上服务器。").into(),
            None if self.error.error.is_empty() => {
                trf!("Unexpected answer from the server ({status}).", "服务器的应答异常（{status}）。")
            }
            None => self.error.error.clone(),
        }
    }
}

/// Sends a request and returns the status and body, or status 0 if no response came. A 401 leads to signing in.
pub async fn exchange(method: Method, path: &str, body: JsValue) -> (u16, String) {
    let kind = if body.is_string() { "application/json" } else { "application/octet-stream" };
    let answer = async {
        let request = RequestBuilder::new(path).method(method);
        let request =
            if body.is_undefined() { request.build() } else { request.header("content-type", kind).body(body) };
        let response = request.ok()?.send().await.ok()?;
        Some((response.status(), response.text().await.ok()?))
    };
    let answer = answer.await.unwrap_or_default();
    if answer.0 == 401 && path != "/api/login" {
        router::sign_in_again();
    }
    answer
}

pub fn outcome((status, body): &(u16, String)) -> Result<Value, Failure> {
    match status {
        200..300 if body.is_empty() => Ok(Value::Null),
        200..300 => serde_json::from_str(body).map_err(|_| Failure::new(*status, "")),
        _ => Err(Failure::new(*status, body)),
    }
}

async fn send(method: Method, path: &str, body: JsValue) -> Result<Value, Failure> {
    outcome(&exchange(method, path, body).await)
}

pub async fn get(path: &str) -> Result<Value, Failure> {
    send(Method::GET, path, JsValue::UNDEFINED).await
}

pub async fn post(path: &str, body: &Value) -> Result<Value, Failure> {
    send(Method::POST, path, body.to_string().into()).await
}

/// Unique enough for ids that the browser makes.
pub fn new_id() -> String {
    format!("{:x}{:x}", js_sys::Date::now() as u64, (js_sys::Math::random() * 1e9) as u64)
}

/// Posts a new item to a collection such as `/api/hooks`. The id is chosen here, so that a retry after a lost response
/// replaces the item from the first try instead of making a second.
pub async fn create(collection: &str, thing: &Value) -> Result<Value, Failure> {
    let earlier = tab().unanswered.with_value(|ids| ids.get(collection).cloned());
    let own = cuecard::lenient::text(&thing["id"]).filter(|id| !id.trim().is_empty());
    let id = own.or(earlier.clone()).unwrap_or_else(|| format!("{}_{}", id_prefix(collection), new_id()));
    let mut thing = thing.clone();
    thing["id"] = id.as_str().into();

    let mut outcome = post(collection, &thing).await;
    let is_own = earlier.as_ref() == Some(&id);
    if is_own && outcome.as_ref().is_err_and(|failure| failure.error.problems.iter().any(|it| it.code == "id_taken")) {
        let path = format!("{collection}/{}", encode(&id));
        outcome = match collection {
            // A key's token is shown only once, so a key whose answer was lost is of no use.
            "/api/keys" => delete(&path).await.and(post(collection, &thing).await),
            _ => put(&format!("{path}?replace=true"), &thing).await,
        };
    }
    tab().unanswered.update_value(|ids| match &outcome {
        Ok(_) => _ = ids.remove(collection),
        Err(failure) if failure.is_unanswered() => _ = ids.insert(collection.into(), id),
        Err(_) => {}
    });
    outcome
}

/// The prefix that the server gives to ids in this collection.
fn id_prefix(collection: &str) -> &'static str {
    match collection {
        "/api/hooks" => "hk",
        "/api/workflows" => "wf",
        "/api/characters" => "chr",
        "/api/world-books" => "wb",
        "/api/groups" => "grp",
        _ => "key",
    }
}

pub async fn put(path: &str, body: &Value) -> Result<Value, Failure> {
    send(Method::PUT, path, body.to_string().into()).await
}

pub async fn patch(path: &str, body: &Value) -> Result<Value, Failure> {
    send(Method::PATCH, path, body.to_string().into()).await
}

pub async fn delete(path: &str) -> Result<Value, Failure> {
    send(Method::DELETE, path, JsValue::UNDEFINED).await
}

/// Posts a file's bytes as they are.
pub async fn upload(path: &str, file: &web_sys::File) -> Result<Value, Failure> {
    send(Method::POST, path, file.into()).await
}
