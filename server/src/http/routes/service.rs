//! Routes for whoever watches over the server.

use crate::http::extract::Json;
use crate::http::routing::{Routes, route_list};
use axum::{extract::State, response::IntoResponse};
use cuecard_service::Service;
use serde_json::{Value, json};

pub fn routes() -> Routes {
    route_list![health].route("/metrics", axum::routing::get(metrics))
}

/// Answer as long as the server is up
#[utoipa::path(get, path = "/healthz", responses((status = 200, body = Object)), security(()))]
async fn health() -> Json<Value> {
    Json(json!({"status": "ok"}))
}

async fn metrics(State(service): State<Service>) -> impl IntoResponse {
    service.metrics.hooks.set(service.library().rules.len() as i64);
    let text = service.metrics.encode(service.store.counters());
    ([("content-type", "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
