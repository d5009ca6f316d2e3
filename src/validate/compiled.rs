//! The checks that need the engine's compilers, and so run on the server only.

use super::{Report, hint};
use crate::catalog::{TEMPLATE_NAMES, ValueKind};
use crate::{Message, clock, problem::pointer, template};
use serde_json::Value;

impl Report<'_> {
    pub(super) fn compile(&mut self, path: &str, value: &Value, kind: ValueKind) {
        let text = match (value, kind) {
            (Value::String(text), _) => text,
            (Value::Array(items), ValueKind::Json) => {
                let items = items.iter().enumerate();
                return items.for_each(|(index, item)| self.compile(&format!("{path}/{index}"), item, kind));
            }
            (Value::Object(object), ValueKind::Json) => {
                return object.iter().for_each(|(key, item)| self.compile(&pointer(path, key), item, kind));
            }
            _ => return,
        };
        match kind {
            ValueKind::Regex => {
                if let Err(error) = regex::Regex::new(text) {
                    let error = error.to_string();
                    let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                    self.refuse(
                        path,
                        "bad_regex",
                        say!("not a valid regular expression: {cause}", "正则表达式有误：{cause}"),
                    );
                }
            }
            ValueKind::Expression => match template::expression_names(text) {
                Ok(names) => self.names(path, names, template::unknown_call(text, true)),
                Err(Message { en, zh }) => {
                    self.refuse(path, "bad_expr", say!("not a valid expression: {en}", "表达式有误：{zh}"))
                }
            },
            ValueKind::Template | ValueKind::Json | ValueKind::Moment if template::is_template(text) => {
                match template::names(text) {
                    Ok(names) => self.names(path, names, template::unknown_call(text, false)),
                    Err(Message { en, zh }) => {
                        let message = say!(
                            "not a valid template, so it is used as written: {en}",
                            "模板有误，将按原文使用：{zh}"
                        );
                        self.warn(path, "bad_template", message);
                    }
                }
            }
            ValueKind::Line | ValueKind::Event | ValueKind::Reference(_)
                if template::is_template(text) && is_in_action(path) =>
            {
                let message =
                    say!("this field takes no template, so it is used as written", "这一项不支持模板，将按原文使用");
                self.warn(path, "no_template", message);
            }
            ValueKind::Question if template::is_template(text) => {
                let message = say!(
                    "a question takes no template; the model is shown the latest lines anyway",
                    "问题不支持模板；模型本来就会看到最近的对话"
                );
                self.warn(path, "no_template", message);
            }
            ValueKind::Cron => {
                if let Err(cause) = clock::next_cron(text, chrono_tz::UTC, clock::now()) {
                    self.refuse(
                        path,
                        "bad_cron",
                        say!("not a valid cron line: {cause}", "时间表（cron）有误：{cause}"),
                    );
                } else if text.split_whitespace().count() > 5 {
                    let message = say!(
                        "this line has more than five fields, so its first is read as seconds; for eight in the morning write 0 8 * * *",
                        "这一行超过五项，第一项会被当作秒；每天早上八点应写作 0 8 * * *"
                    );
                    self.warn(path, "cron_seconds", message);
                }
            }
            ValueKind::Moment if clock::moment(text, clock::now(), chrono_tz::UTC).is_none() => {
                let message = say!(
                    "expected a time such as 08:30, a date such as 2027-05-03, or both",
                    "应为时间（如 08:30）、日期（如 2027-05-03），或两者都写"
                );
                self.refuse(path, "bad_time", message);
            }
            ValueKind::Zone => _ = self.take(path, clock::zone(text)),
            _ => {}
        }
    }

    fn names(&mut self, path: &str, used: Vec<String>, unknown_call: Option<Message>) {
        if let Some(Message { en, zh }) = unknown_call {
            self.warn(path, "unknown_call", say!("this fails when it runs: {en}", "运行时会出错：{zh}"));
        }
        let answers = self.answer_names.clone();
        let known = || TEMPLATE_NAMES.iter().map(|(name, _)| *name).chain(answers.iter().map(String::as_str));
        for name in used.iter().filter(|name| !known().any(|known| known == *name)) {
            let Message { en, zh } = hint(name, known());
            self.warn(path, "unknown_name", say!("\"{name}\" has no value here{en}", "“{name}”在这里没有值{zh}"));
        }
    }
}

fn is_in_action(path: &str) -> bool {
    ["/actions", "/steps", "/when_spent"].iter().any(|list| path.starts_with(list))
}
