//! The names of fields, events and statuses, and values and errors as text, in the page's language.

use crate::{prelude::*, rule::text};
use cuecard::{
    catalog::{self, FIELDS, MOODS},
    model::{Change, Status},
};

/// The name of a value of the state.
pub fn field_label(field: &str) -> String {
    if field == Change::MUTE {
        return tr("Ignored until", "不理用户，直到").into();
    }
    field.strip_prefix("vars.").map_or_else(|| capital(catalog::label(FIELDS, field, lang())), variable_label)
}

/// What the characters call a variable, or else its name.
pub fn variable_label(name: &str) -> String {
    let labels = tab().variable_label.get_value();
    labels.and_then(|labels| labels.try_run(name.into())).unwrap_or_else(|| name.into())
}

/// What one of Cuecard's events is called; any other is its name.
pub fn event_label(name: &str) -> String {
    catalog::event_info(name).map_or(name.into(), |event| capital(event.label.get(lang())))
}

/// Each status with its tone and its name.
pub fn statuses() -> [(Status, &'static str, &'static str); 6] {
    [
        (Status::Success, "good", tr("Success", "成功")),
        (Status::Partial, "warn", tr("Partly failed", "部分失败")),
        (Status::Failed, "bad", tr("Failed", "失败")),
        (Status::Timeout, "bad", tr("Timed out", "超时")),
        (Status::Denied, "warn", tr("Denied", "被拒绝")),
        (Status::Skipped, "warn", tr("Skipped", "已跳过")),
    ]
}

pub fn status(status: Status) -> AnyView {
    statuses().into_iter().find(|known| known.0 == status).map(|(_, tone, name)| badge(tone, name)).into_any()
}

/// A value of the state, in the page's language.
pub fn value_text(field: &str, value: &Value) -> String {
    match value {
        Value::Null => "–".into(),
        mute if field == Change::MUTE => time::stamp(api::read(&mute["until"])),
        Value::String(mood) if field == "mood" => catalog::label(MOODS, catalog::canonical_mood(mood), lang()).into(),
        _ => value.as_f64().map_or_else(|| text(value), number),
    }
}

/// Falls back to English, since provider errors and those stored by the first release have no Chinese text.
pub(super) fn in_language<'a>(error: &'a str, error_zh: &'a str) -> &'a str {
    lang().pick(error, if error_zh.is_empty() { error } else { error_zh })
}

/// Why something failed, in the page's language.
pub fn cause(error: &str, error_zh: &str) -> String {
    capital(in_language(error, error_zh))
}
