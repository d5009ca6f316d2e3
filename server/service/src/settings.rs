//! The settings that can be changed while the server runs.

use crate::editing::{Edit, retry};
use crate::error::Result;
use crate::library::Overrides;
use crate::service::Service;
use crate::{client, json};
use chrono::Offset;
use cuecard::api::{Settings, SettingsAnswer, TimezoneList};
use cuecard::{Problem, engine::clock, lenient, make, model::Object, say};
use serde_json::{Value, json};

pub fn show(service: &Service) -> SettingsAnswer {
    let library = service.library();
    let mut settings = Settings::clone(&library.settings);
    make!(SettingsAnswer {
        has_llm_key: !std::mem::take(&mut settings.llm_key).is_empty(),
        settings,
        version: env!("CARGO_PKG_VERSION").into(),
        database: service.store.kind().into(),
        custom_actions: service.registry.names().map(Into::into).collect(),
        utc_offset_minutes: clock::now().with_timezone(&library.zone).offset().fix().local_minus_utc() / 60,
    })
}

/// UTC, and the zones that are named after a place. Abbreviations and fixed offsets are accepted but not offered.
pub fn timezones() -> TimezoneList {
    let names = chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name());
    let places = names.filter(|name| name.contains('/') && !name.starts_with("Etc/"));
    make!(TimezoneList { timezones: ["UTC"].into_iter().chain(places).map(String::from).collect() })
}

pub async fn change(service: &Service, body: Value) -> Result<SettingsAnswer> {
    let changes = changes(body)?;
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        for field in ["helper_model_id", "embedding_model_id"] {
            let id = changes.get(field).and_then(Value::as_str);
            if let Some(id) = id.filter(|id| *id != "default" && edit.library.models.get(id).is_none()) {
                let message = say!("there is no model \"{id}\"", "找不到模型“{id}”");
                return Err(Problem::new(&format!("/{field}"), "missing_model", message).into());
            }
        }
        change_in(&mut edit, changes.clone());
        edit.commit().await
    })
    .await?;
    Ok(show(service))
}

/// Stores settings that have been checked. Null stands for the start-up value.
pub fn change_in(edit: &mut Edit, changes: Object) {
    let (old_url, has_new_key) = (edit.library.settings.llm_url.clone(), changes.contains_key("llm_key"));
    let mut stored = edit.library.overrides.all().pop().unwrap_or_default();
    stored.0.extend(changes);
    stored.0.retain(|_, value| !value.is_null());
    edit.put(&stored);
    // A key goes only to the provider that it was given for.
    let url = edit.library.settings.llm_url.clone();
    if !has_new_key && !old_url.is_empty() && !client::same_origin(&old_url, &url) {
        stored.0.remove("llm_key");
    }
    if has_new_key || !stored.0.contains_key("llm_key") {
        stored.0.remove(Overrides::KEY_URL);
    }
    if stored.0.contains_key("llm_key") && !url.is_empty() {
        stored.0.entry(Overrides::KEY_URL).or_insert(url.into());
    }
    edit.put(&stored);
}

/// The known settings in a body, checked and in their own types. Null stands for the start-up value.
pub(crate) fn changes(body: Value) -> Result<Object, Problem> {
    let trimmed = |(key, value): (String, Value)| match value.as_str().map(str::trim) {
        Some("") => (key, Value::Null),
        Some(text) => (key, text.into()),
        None => (key, value),
    };
    // The key always reads as empty, so sending that back must not remove it.
    let fields = json::object(body).into_iter().filter(|(key, value)| key != "llm_key" || value != "");
    let given: Object = fields.map(trimmed).collect();
    let read: Settings = lenient::read(given.clone().into())?;
    if !read.llm_url.is_empty() {
        client::base_url(&read.llm_url).map_err(|problem| problem.under("/llm_url"))?;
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
        ("/transcript_days", read.transcript_days.into(), 1.0, 36_500.0),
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
    let known = json::object(json!(read)).into_iter();
    Ok(known
        .filter_map(|(key, value)| Some((key.clone(), if given.get(&key)?.is_null() { Value::Null } else { value })))
        .collect())
}
