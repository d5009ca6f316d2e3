//! The settings that can be changed while the server runs.

use crate::http::error::Reply;
use crate::http::extract::{Json, Raw};
use crate::http::routing::{Routes, route_list};
use axum::extract::State;
use cuecard::api::{Settings, SettingsAnswer, TimezoneList};
use cuecard_service::{Service, settings};

pub fn routes() -> Routes {
    route_list![show, change, timezones]
}

/// Read the settings in force
#[utoipa::path(get, path = "/api/settings", responses((status = 200, body = SettingsAnswer)))]
async fn show(State(service): State<Service>) -> Json<SettingsAnswer> {
    Json(settings::show(&service))
}

/// Change the settings given
#[utoipa::path(put, path = "/api/settings", request_body = Settings, responses((status = 200, body = SettingsAnswer)))]
async fn change(State(service): State<Service>, body: Raw) -> Reply<SettingsAnswer> {
    Ok(Json(settings::change(&service, body.object()?).await?))
}

/// List the names of time zones
#[utoipa::path(get, path = "/api/timezones", responses((status = 200, body = TimezoneList)))]
async fn timezones() -> Json<TimezoneList> {
    Json(settings::timezones())
}
