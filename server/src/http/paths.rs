//! What kind of thing a path names.

/// Whether programs, and not people, ask for this path.
pub fn is_api(path: &str) -> bool {
    matches!(path.split('/').nth(1), Some("api" | "v1" | "metrics" | "models")) && !path.starts_with("/api/docs")
}

pub fn is_gateway(path: &str) -> bool {
    path.starts_with("/v1/")
}
