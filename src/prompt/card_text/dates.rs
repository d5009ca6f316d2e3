//! Times and dates as SillyTavern's macros write them, which is in the formats of Moment.js.

use crate::Lang;
use chrono::{DateTime, Datelike, FixedOffset, Timelike};

/// Moment's tokens, longest first, each with its `strftime` form in English and in Chinese.
const TOKENS: &[(&str, &str, &str)] = &[
    ("YYYY", "%Y", "%Y"),
    ("YY", "%y", "%y"),
    ("MMMM", "%B", "%-m月"),
    ("MMM", "%b", "%-m月"),
    ("MM", "%m", "%m"),
    ("M", "%-m", "%-m"),
    ("DD", "%d", "%d"),
    ("Do", "%-d", "%-d日"),
    ("D", "%-d", "%-d"),
    ("dddd", "%A", "星期{day}"),
    ("ddd", "%a", "周{day}"),
    ("HH", "%H", "%H"),
    ("H", "%-H", "%-H"),
    ("hh", "%I", "%I"),
    ("h", "%-I", "%-I"),
    ("mm", "%M", "%M"),
    ("m", "%-M", "%-M"),
    ("ss", "%S", "%S"),
    ("s", "%-S", "%-S"),
    ("A", "%p", "{half}"),
    ("a", "%P", "{half}"),
    ("LTS", "%-I:%M:%S %p", "%H:%M:%S"),
    ("LT", "%-I:%M %p", "%H:%M"),
    ("LLLL", "%A, %B %-d, %Y %-I:%M %p", "%Y年%-m月%-d日星期{day} %H:%M"),
    ("LLL", "%B %-d, %Y %-I:%M %p", "%Y年%-m月%-d日 %H:%M"),
    ("LL", "%B %-d, %Y", "%Y年%-m月%-d日"),
    ("L", "%m/%d/%Y", "%Y/%m/%d"),
    ("Z", "%:z", "%:z"),
];

/// The format that a macro of this name stands for.
pub fn format_of(name: &str) -> Option<&'static str> {
    Some(match name {
        "time" => "LT",
        "date" => "LL",
        "weekday" => "dddd",
        "isotime" => "HH:mm",
        "isodate" => "YYYY-MM-DD",
        _ => return None,
    })
}

/// The offset of `UTC+8` or `utc-5`.
pub fn offset(text: &str) -> Option<FixedOffset> {
    let hours: i8 = text.trim().to_ascii_lowercase().strip_prefix("utc")?.parse().ok()?;
    FixedOffset::east_opt(i32::from(hours) * 3600)
}

/// Text in square brackets stays as it is.
pub fn write(time: DateTime<FixedOffset>, format: &str, lang: Lang) -> String {
    let day = ["一", "二", "三", "四", "五", "六", "日"][time.weekday().num_days_from_monday() as usize];
    let half = if time.hour() < 12 { "上午" } else { "下午" };
    let (mut written, mut rest) = (String::new(), format);
    while let Some(first) = rest.chars().next() {
        let token = TOKENS.iter().find_map(|(token, en, zh)| Some((rest.strip_prefix(token)?, lang.pick(en, zh))));
        if let Some((after, form)) = token {
            written.push_str(&time.format(&form.replace("{day}", day).replace("{half}", half)).to_string());
            rest = after;
        } else if let Some(quoted) = rest.strip_prefix('[') {
            let (literal, after) = quoted.split_once(']').unwrap_or((quoted, ""));
            written.push_str(literal);
            rest = after;
        } else {
            written.push(first);
            rest = rest.get(first.len_utf8()..).unwrap_or_default();
        }
    }
    written
}
