//! Routes for whoever watches over the server.

use super::prelude::*;

pub fn routes() -> Routes {
    route_list![health].route("/metrics", axum::routing::get(metrics))
}

/// Answer as long as the server is up
#[utoipa::path(get, path = "/healthz", responses((status = 200, body = Object)), security(()))]
async fn health() -> Json<Value> {
    Json(json!({"status": "ok"}))
}

async fn metrics(app: App) -> impl IntoResponse {
    app.store.metrics.hooks.set(app.library().rules.len() as i64);
    ([("content-type", "application/openmetrics-text; version=1.0.0; charset=utf-8")], app.store.metrics.encode())
}
