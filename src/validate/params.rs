//! Checks values against the catalog's controls.

use super::{Report, formula, hint, not_a_choice};
use crate::catalog::{MAX_DELAY_SECONDS, Param, Text, ValueKind};
use crate::{Message, Problem, lenient, model::Object, problem::pointer};
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// What a webhook secret starts with once the server has put the secret itself away.
pub const SECRET_REFERENCE: &str = "stored:";

/// The key in a Standard Webhooks secret. Text without the `whsec_` prefix is its own key.
pub fn secret_bytes(secret: &str) -> Option<Vec<u8>> {
    match secret.strip_prefix("whsec_") {
        Some(encoded) => STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).ok().filter(|key| !key.is_empty()),
        None => Some(secret.into()),
    }
}

/// The checked parameters of an object, under their main spellings and with defaults filled in.
pub(super) struct Params(Object);

impl Params {
    pub fn get<T: DeserializeOwned + Default>(&mut self, key: &str) -> T {
        self.0.swap_remove(key).and_then(|value| lenient::read(value).ok()).unwrap_or_default()
    }
}

impl Report<'_> {
    /// Reads `known` from `object`, and warns of keys that are neither those nor in `others`.
    pub(super) fn params(&mut self, path: &str, object: &Object, known: &[Param], others: &[&'static str]) -> Params {
        let mut params = Object::new();
        for param in known {
            let (key, found) = param.find(object).map_or((param.key, None), |(key, value)| (key, Some(value)));
            let blank = found.is_some_and(|value| value.as_str().is_some_and(|text| text.trim().is_empty()));
            let free_text = matches!(param.kind, ValueKind::Template | ValueKind::Json);
            let value = match found {
                Some(value)
                    if param.computable
                        && !matches!(param.kind, ValueKind::Amount | ValueKind::Json)
                        && formula(value).is_some() =>
                {
                    self.formula(&pointer(path, key), value)
                }
                Some(value) if !blank || free_text || param.kind == ValueKind::Scalar => {
                    self.value(&pointer(path, key), value, param.kind)
                }
                _ if param.required => {
                    let Text { en, zh } = param.label;
                    self.refuse(
                        &pointer(path, key),
                        "required",
                        say!("\"{en}\" is required", "请填写“{zh}”").naming(param.key),
                    );
                    None
                }
                _ => Some(param.default_value()),
            };
            if blank && free_text && param.required {
                self.warn(&pointer(path, key), "empty", say!("the text is empty", "内容是空的"));
            }
            params.insert(param.key.into(), value.unwrap_or_default());
        }
        let spellings = || known.iter().flat_map(Param::spellings).chain(others.iter().copied());
        let unknown = object.keys().filter(|key| self.context.thorough && !spellings().any(|known| known == *key));
        for key in unknown.take(Self::MOST).collect::<Vec<_>>() {
            let Message { en, zh } = hint(key, spellings());
            let message = say!("\"{key}\" is kept but means nothing here{en}", "“{key}”会被保留，但在这里不起作用{zh}");
            self.warn(&pointer(path, key), "unknown_key", message);
        }
        Params(params)
    }

    /// The value in its plain form, if it suits the control.
    pub(super) fn value(&mut self, path: &str, value: &Value, kind: ValueKind) -> Option<Value> {
        let value = self.take(path, plain(value, kind))?;
        #[cfg(feature = "engine")]
        if self.context.thorough {
            self.compile(path, &value, kind);
        }
        Some(value)
    }
}

fn plain(value: &Value, kind: ValueKind) -> Result<Value, Problem> {
    let text = || lenient::read::<String>(value.clone());
    Ok(match kind {
        ValueKind::Number { min, max } => within(lenient::read(value.clone())?, min, max)?,
        ValueKind::Integer { min, max } => within(lenient::read::<i64>(value.clone())? as f64, min, max)?,
        ValueKind::Slider { max } => within(lenient::read(value.clone())?, 0.0, max)?,
        ValueKind::Chance => within(lenient::read(value.clone())?, 0.0, 1.0)?,
        ValueKind::Duration => duration(lenient::read(value.clone())?)?,
        ValueKind::Toggle => lenient::read::<bool>(value.clone())?.into(),
        ValueKind::Choice(choices) => {
            let word = text()?.trim().to_lowercase();
            let word = if word == "warn" { "warning" } else { &word };
            match choices.iter().find(|choice| choice.value == word || choice.label.zh == word) {
                Some(choice) => choice.value.into(),
                None => return Err(not_a_choice(word, &choices.iter().map(|choice| choice.value).collect::<Vec<_>>())),
            }
        }
        ValueKind::Tags(_) | ValueKind::Weekdays => {
            let words = lenient::read::<Vec<String>>(value.clone())?;
            words.iter().map(|word| word.trim()).filter(|word| !word.is_empty()).collect()
        }
        ValueKind::Reference(_) | ValueKind::Event => {
            let id = text()?;
            super::id("", id.trim())?;
            id.trim().into()
        }
        ValueKind::Cron | ValueKind::Zone => lenient::narrow(text()?.trim()).into(),
        ValueKind::Url => web_address(text()?.trim())?,
        ValueKind::Secret if secret_bytes(text()?.trim()).is_none() => {
            return Err(Problem::new(
                "",
                "bad_secret",
                say!("whsec_ must be followed by base64", "whsec_ 后面必须是 base64"),
            ));
        }
        ValueKind::Secret => text()?.trim().into(),
        ValueKind::Amounts(_)
        | ValueKind::Levels
        | ValueKind::VariableLevels
        | ValueKind::VariableValues
        | ValueKind::TierNames => lenient::read::<Object>(value.clone())?.into(),
        ValueKind::Ranked => super::ranked_field(&text()?)?.into(),
        // Whatever holds these reads them itself, so that each problem has its own place.
        ValueKind::Conditions | ValueKind::Actions => Value::Null,
        // A `delay` could be stored with anything under `until` before that meant something.
        ValueKind::Moment => lenient::text(value).unwrap_or_else(|| value.to_string()).trim().into(),
        ValueKind::Question => question(text()?.trim())?,
        ValueKind::Amount | ValueKind::Scalar | ValueKind::Json | ValueKind::TimeRange => value.clone(),
        ValueKind::Line | ValueKind::Template | ValueKind::Suggest(_) | ValueKind::Regex | ValueKind::Expression => {
            text()?.into()
        }
    })
}

fn question(text: &str) -> Result<Value, Problem> {
    const LONGEST: usize = 2000;
    match text.chars().count() {
        0 => Err(Problem::new("", "required", say!("write the question", "请填写问题"))),
        1..=LONGEST => Ok(text.into()),
        _ => Err(Problem::new(
            "",
            "too_long",
            say!("a question is limited to {LONGEST} characters", "问题最长 {LONGEST} 个字符"),
        )),
    }
}

pub(super) fn within(number: f64, min: f64, max: f64) -> Result<Value, Problem> {
    if (min..=max).contains(&number) {
        return Ok(lenient::json_number(number));
    }
    let message = say!("{number} is outside the limit of {min} to {max}", "{number} 超出了 {min} 到 {max} 的范围");
    Err(Problem::new("", "out_of_range", message))
}

/// The builder shows a length of time in any unit, so the message quotes no seconds.
fn duration(seconds: f64) -> Result<Value, Problem> {
    let days = MAX_DELAY_SECONDS / 86_400.0;
    let message = if seconds < 0.0 {
        say!("a length of time cannot be negative", "时长不能是负数")
    } else if seconds > MAX_DELAY_SECONDS {
        say!("a length of time has a limit of {days} days", "时长最多 {days} 天")
    } else {
        return Ok(lenient::json_number(seconds));
    };
    Err(Problem::new("", "out_of_range", message))
}

fn web_address(url: &str) -> Result<Value, Problem> {
    let lower = url.to_lowercase();
    let rest = lower.strip_prefix("https://").or(lower.strip_prefix("http://")).unwrap_or_default();
    let message = if rest.is_empty() || rest.starts_with(['/', ':', '?', '#']) {
        say!("expected a URL that starts with https:// or http://", "应为以 https:// 或 http:// 开头的网址")
    } else if rest.contains("{{") || rest.contains(char::is_whitespace) {
        say!(
            "a URL may hold neither spaces nor a template; put values in the body",
            "网址不能含空格或模板；请把变量放进请求体"
        )
    } else {
        return Ok(url.into());
    };
    Err(Problem::new("", "bad_url", message))
}
