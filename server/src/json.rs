//! JSON from bytes as people save them, and JSON for the store.

use crate::{prelude::*, turn::card_text::regex};
use axum::http::{HeaderValue, header::CONTENT_TYPE};
use axum::{body::Body, response::IntoResponse, response::Response};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use cuecard::Message;
use encoding_rs::{Encoding, GB18030, GBK, UTF_8, UTF_16BE, UTF_16LE};
use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use std::{borrow::Cow, sync::LazyLock};

/// Leaves room below the parser's own limit for the records that input gets wrapped in.
const MAX_DEPTH: usize = 100;

pub fn parse(bytes: &[u8]) -> Result<Value, Problem> {
    let text = decode(bytes)?;
    let text = text.trim_start_matches('\u{FEFF}');
    let value = serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&without_halves(text)))
        .map_err(|error| Problem::new("", "bad_json", explain(text, &error)))?;
    if !too_deep(&value, MAX_DEPTH) {
        return Ok(value);
    }
    let field = value.as_object().and_then(|fields| fields.iter().find(|(_, value)| too_deep(value, MAX_DEPTH - 1)));
    let path = field.map(|(key, _)| pointer(key)).unwrap_or_default();
    Err(Problem::new(
        &path,
        "too_deep",
        say!("JSON nesting is limited to {MAX_DEPTH} levels", "JSON 最多嵌套 {MAX_DEPTH} 层"),
    ))
}

/// JavaScript cuts an emoji in half when it shortens text. Each half left alone becomes U+FFFD, and no place moves.
fn without_halves(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?i-u)\\(\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}"));
    ESCAPE.replace_all(text, |found: &Captures| if found.get(1).is_some() { &found[0] } else { r"\ufffd" }.to_owned())
}

/// The place as an editor shows it, in characters, and the cause as a person would put it.
fn explain(text: &str, error: &serde_json::Error) -> Message {
    let (line, full) = (error.line(), error.to_string());
    let cause = full.split(" at line ").next().unwrap_or_default();
    let written = text.split('\n').nth(line.saturating_sub(1)).unwrap_or_default();
    let (before, rest) = written.split_at(written.floor_char_boundary(error.column().saturating_sub(1)));
    let column = before.chars().count() + 1;
    if error.is_eof() {
        return say!(
            "the JSON is cut off at line {line}, column {column}: {cause}",
            "JSON 在第 {line} 行第 {column} 列处被截断：{cause}"
        );
    }
    let found = clip(rest.trim_end(), 20);
    let Message { en, zh } = match rest.chars().next() {
        Some('`') => say!("remove the Markdown fence around it", "请去掉 Markdown 代码块标记"),
        Some('/' | '#') => say!("JSON has no comments", "JSON 不能写注释"),
        Some('\'' | '“' | '”' | '‘' | '，' | '：' | '｛' | '｝' | '【' | '】' | '\u{3000}' | '\u{A0}') => {
            say!(
                "JSON takes only plain ASCII punctuation and double quotes, found {found}",
                "JSON 只能用半角标点和双引号，实际是 {found}"
            )
        }
        _ => say!("{cause}, found {found}", "{cause}，实际是 {found}"),
    };
    say!("invalid JSON at line {line}, column {column}: {en}", "JSON 第 {line} 行第 {column} 列有误：{zh}")
}

fn too_deep(value: &Value, room: usize) -> bool {
    match value {
        Value::Array(items) => room == 0 || items.iter().any(|item| too_deep(item, room - 1)),
        Value::Object(fields) => room == 0 || fields.values().any(|item| too_deep(item, room - 1)),
        _ => false,
    }
}

/// UTF-8 or UTF-16, with a byte-order mark or without, or what Chinese Windows calls ANSI.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    let encoding = match bytes {
        [0, _, ..] => UTF_16BE,
        [_, 0, ..] => UTF_16LE,
        _ => Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding),
    };
    if encoding != UTF_8 {
        return Ok(encoding.decode_with_bom_removal(bytes).0);
    }
    let valid = match std::str::from_utf8(bytes) {
        Ok(text) => return Ok(text.into()),
        // Cut off inside a character, which the parser will say.
        Err(error) if error.error_len().is_none() => return Ok(String::from_utf8_lossy(bytes)),
        Err(error) => &bytes[..error.valid_up_to()],
    };
    // Big5 and other code pages would decode too, as nonsense.
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let is_gb = detector.guess(None, Utf8Detection::Deny) == GBK;
    GB18030.decode_without_bom_handling_and_without_replacement(bytes).filter(|_| is_gb).ok_or_else(|| {
        let line = valid.split(|byte| *byte == b'\n').count();
        let message = say!(
            "line {line} is not UTF-8 text; save the file as UTF-8",
            "第 {line} 行不是 UTF-8 文本，请另存为 UTF-8"
        );
        Problem::new("", "bad_encoding", message)
    })
}

/// A problem for each key of `given` that `known` lacks.
pub fn unknown_keys(given: &Value, known: &impl Serialize) -> Vec<Problem> {
    let known = object(json!(known));
    let unknown = given.as_object().into_iter().flatten().filter(|(key, _)| !known.contains_key(*key));
    let problem = |(key, _): (&String, &Value)| {
        let (Message { en, zh }, key) = (validate::hint(key, known.keys().map(String::as_str)), clip(key, 60));
        Problem::new(
            &pointer(&key),
            "unknown_key",
            say!("\"{key}\" means nothing here{en}", "“{key}”在这里不起作用{zh}"),
        )
    };
    unknown.take(100).map(problem).collect()
}

/// Reads a request whose main field may be left out, but not given under another name.
pub fn read_with<T: DeserializeOwned + Default + Serialize>(field: &str, given: Value) -> Result<T, Problem> {
    match given.get(field).is_none().then(|| unknown_keys(&given, &T::default()).into_iter().next()).flatten() {
        Some(Problem { message, message_zh, .. }) => Err(Problem::new(
            &pointer(field),
            "required",
            say!("{field} is missing, and {message}", "缺少 {field}，且{message_zh}"),
        )),
        None => lenient::read(given),
    }
}

fn pointer(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// An answer. It is written in one piece, which is much faster than axum's own.
pub struct Json<T>(pub T);

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], Body::from(text(&self.0))).into_response()
    }
}

/// Our own types always serialise.
pub fn text(value: &impl Serialize) -> String {
    let mut bytes = Vec::with_capacity(1024);
    serde_json::to_writer(&mut bytes, value).ok().and_then(|()| String::from_utf8(bytes).ok()).unwrap_or_default()
}

pub fn object(value: Value) -> Object {
    match value {
        Value::Object(fields) => fields,
        _ => Object::new(),
    }
}
