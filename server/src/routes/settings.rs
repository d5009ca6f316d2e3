//! The settings that can be changed while the server runs.

use super::prelude::*;
use crate::outward::{model, same_origin};
use crate::store::Location;
use chrono::Offset;

pub fn routes() -> Routes {
    route_list![show, change, test_model]
}

/// Read the settings in force
#[utoipa::path(get, path = "/api/settings", responses((status = 200, body = SettingsAnswer)))]
async fn show(app: App) -> Json<SettingsAnswer> {
    let library = app.library();
    let mut settings = Settings::clone(&library.settings);
    Json(make!(SettingsAnswer {
        has_llm_key: !std::mem::take(&mut settings.llm_key).is_empty(),
        settings,
        version: env!("CARGO_PKG_VERSION").into(),
        database: if matches!(app.store.location, Location::File(_)) { "sqlite" } else { "postgres" }.into(),
        custom_actions: app.registry.names().map(Into::into).collect(),
        utc_offset_minutes: clock::now().with_timezone(&library.zone).offset().fix().local_minus_utc() / 60,
    }))
}

/// The known settings in a body, checked and in their own types. Null stands for the start-up value.
fn changes(body: Value) -> Result<Object, Problem> {
    let trimmed = |(key, value): (String, Value)| match value.as_str().map(str::trim) {
        Some("") => (key, Value::Null),
        Some(text) => (key, text.into()),
        None => (key, value),
    };
    // The key always reads as empty, so sending that back must not remove it.
    let fields = crate::json::object(body).into_iter().filter(|(key, value)| key != "llm_key" || value != "");
    let given: Object = fields.map(trimmed).collect();
    let read: Settings = lenient::read(given.clone().into())?;
    if !read.llm_url.is_empty() {
        model::base_url(&read.llm_url)?;
    }
    if !read.timezone.is_empty() {
        clock::zone(&read.timezone).map_err(|problem| problem.under("/timezone"))?;
    }
    if read.llm_key.contains(char::is_control) {
        return Err(Problem::new("/llm_key", "bad_key", say!("a key must be one line", "密钥只能有一行")));
    }
    let ranges = [
        ("/llm_timeout_s", read.llm_timeout_s, 0.1, 3600.0),
        ("/retention_days", read.retention_days.into(), 1.0, 36_500.0),
        ("/retention_rows", read.retention_rows.into(), 100.0, 1e9),
    ];
    if let Some((path, _, least, most)) =
        ranges.into_iter().find(|(_, value, least, most)| value < least || value > most)
    {
        return Err(Problem::new(
            path,
            "out_of_range",
            say!("must be from {least} to {most}", "应在 {least} 到 {most} 之间"),
        ));
    }
    let known = crate::json::object(json!(read)).into_iter();
    Ok(known
        .filter_map(|(key, value)| Some((key.clone(), if given.get(&key)?.is_null() { Value::Null } else { value })))
        .collect())
}

/// Change the settings given
#[utoipa::path(put, path = "/api/settings", request_body = Settings, responses((status = 200, body = SettingsAnswer)))]
async fn change(app: App, body: Raw) -> Reply<SettingsAnswer> {
    let changes = changes(body.object()?)?;
    let save = move |tx: &Tx| {
        let (before, has_new_key) = (tx.library(), changes.contains_key("llm_key"));
        let mut stored = before.overrides.all().pop().unwrap_or_default();
        stored.0.extend(changes);
        stored.0.retain(|_, value| !value.is_null());
        tx.put(&stored)?;
        let after = tx.library();
        // A key goes only to the provider that it was given for.
        if !has_new_key
            && !before.settings.llm_url.is_empty()
            && !same_origin(&before.settings.llm_url, &after.settings.llm_url)
        {
            stored.0.remove("llm_key");
            tx.put(&stored)?;
        }
        if after.zone == before.zone { Ok(()) } else { tx.rezone() }
    };
    app.store.write(save).await?;
    Ok(show(app).await)
}

/// Ask the saved model for one word
#[utoipa::path(post, path = "/api/settings/test-model", responses((status = 200, body = ModelTest)))]
async fn test_model(app: App) -> Json<ModelTest> {
    let began = std::time::Instant::now();
    let asked = async { app.model()?.ask("Reply with one word: hello").await }.await;
    Json(make!(ModelTest {
        success: asked.is_ok(),
        latency_ms: began.elapsed().as_millis() as u64,
        error: asked.as_ref().err().map(Failure::problem),
        reply: clip(&asked.unwrap_or_default(), 300),
    }))
}
