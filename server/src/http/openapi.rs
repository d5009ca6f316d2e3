//! The OpenAPI document, with what all routes share filled in, and a page for it that works offline.

use axum::Router;
use cuecard::api::Namesake;
use cuecard::model::{Scope, Status};
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_swagger_ui::{Config, SwaggerUi};

/// Event-driven hooks and a group-chat WorldEngine for AI chat characters.
#[derive(OpenApi)]
#[openapi(info(title = "Cuecard"), components(schemas(cuecard::Error, Namesake, Scope, Status)))]
struct Shared;

pub fn router(routes: utoipa::openapi::OpenApi) -> Router {
    let mut document = json!(Shared::openapi().merge_from(routes));
    document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    document["security"] = json!([{"token": []}]);
    for (path, methods) in document["paths"].as_object_mut().into_iter().flatten() {
        methods.as_object_mut().into_iter().flatten().for_each(|(method, operation)| complete(path, method, operation));
    }
    let text = axum::body::Bytes::from(document.to_string());
    let serve = move || async move { ([(axum::http::header::CONTENT_TYPE, "application/json")], text) };
    let page = SwaggerUi::new("/api/docs").config(Config::from("/api/openapi.json").validator_url("none"));
    Router::new().route("/api/openapi.json", axum::routing::get(serve)).merge(page)
}

fn complete(path: &str, method: &str, operation: &mut Value) {
    let words: Vec<&str> =
        path.split(|c: char| !c.is_alphanumeric()).filter(|word| !["", "api"].contains(word)).collect();
    operation["operationId"] = format!("{method}_{}", words.join("_")).into();
    operation["tags"] = json!([path.trim_start_matches("/api").split('/').nth(1)]);
    let mut parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
    // Every field of a query has a default.
    parameters.iter_mut().for_each(|parameter| parameter["required"] = false.into());
    let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
    parameters
        .extend(names.map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}})));
    operation["parameters"] = parameters.into();
    if !path.starts_with("/v1") {
        let content = json!({"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}});
        operation["responses"]["default"] = json!({"description": "What was wrong, and where", "content": content});
    }
}
