//! Reads what a platform answers, up to a limit.

use base64::{Engine, engine::general_purpose::STANDARD};
use reqwest::header::CONTENT_TYPE;
use reqwest::{RequestBuilder, Response};
use std::time::Duration;

pub const MAX_PICTURE_BYTES: usize = 8 << 20;
const PICTURE_TIMEOUT: Duration = Duration::from_secs(20);

/// Reads the body. Returns `None` if it is longer than the limit.
pub async fn body(mut response: Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

/// Fetches a picture as a `data:` URL. One without a known image type is taken for a JPEG, as the platforms' photos
/// are.
pub async fn picture(request: RequestBuilder) -> Option<String> {
    let response = request.timeout(PICTURE_TIMEOUT).send().await.ok().filter(|it| it.status().is_success())?;
    let declared = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let kind = ["image/png", "image/gif", "image/webp"].into_iter().find(|kind| declared.starts_with(kind));
    let bytes = body(response, MAX_PICTURE_BYTES).await.ok()??;
    Some(format!("data:{};base64,{}", kind.unwrap_or("image/jpeg"), STANDARD.encode(bytes)))
}
