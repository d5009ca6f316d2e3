//! What kind of thing a path names.

use super::extract::header;
use axum::http::HeaderMap;

/// Whether programs, and not people, ask for this path.
pub fn is_api(path: &str) -> bool {
    matches!(path.split('/').nth(1), Some("api" | "v1" | "metrics" | "onebot")) && !path.starts_with("/api/docs")
}

pub fn is_gateway(path: &str) -> bool {
    path.starts_with("/v1/")
}

/// Whether a chat client's base URL lacks `/v1`. To a browser, `/models` is a page of the admin.
pub fn lacks_v1(path: &str, headers: &HeaderMap) -> bool {
    let wants_page = header(headers, "accept").is_some_and(|kinds| kinds.contains("text/html"));
    path == "/chat/completions" || path == "/models" && !wants_page
}
