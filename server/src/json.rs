//! JSON from bytes as people save them, and JSON for the store.

use crate::prelude::*;
use encoding_rs::{Encoding, GB18030, UTF_8, UTF_16BE, UTF_16LE};
use std::borrow::Cow;

/// Leaves room below the parser's own limit for the records that input gets wrapped in.
const MAX_DEPTH: usize = 100;

pub fn parse(bytes: &[u8]) -> Result<Value, Problem> {
    let value = serde_json::from_str(decode(bytes)?.trim_start_matches('\u{FEFF}')).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        let message = if error.is_eof() {
            say!(
                "the JSON is cut off at line {line}, column {column}: {cause}",
                "JSON 在第 {line} 行第 {column} 列处被截断：{cause}"
            )
        } else {
            say!(
                "invalid JSON at line {line}, column {column}: {cause}",
                "JSON 第 {line} 行第 {column} 列有误：{cause}"
            )
        };
        Problem::new("", "bad_json", message)
    })?;
    if !too_deep(&value, MAX_DEPTH) {
        return Ok(value);
    }
    let field = value.as_object().and_then(|fields| fields.iter().find(|(_, value)| too_deep(value, MAX_DEPTH - 1)));
    let path = field.map(|(key, _)| format!("/{key}")).unwrap_or_default();
    Err(Problem::new(
        &path,
        "too_deep",
        say!("JSON nesting is limited to {MAX_DEPTH} levels", "JSON 最多嵌套 {MAX_DEPTH} 层"),
    ))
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
    let (valid, rest) = match std::str::from_utf8(bytes) {
        Ok(text) => return Ok(text.into()),
        // Cut off inside a character, which the parser will say.
        Err(error) if error.error_len().is_none() => return Ok(String::from_utf8_lossy(bytes)),
        Err(error) => bytes.split_at(error.valid_up_to()),
    };
    // In GB text nearly every character takes two high bytes, while accents in Western text stand alone.
    let paired = rest.windows(2).any(|pair| pair.iter().all(|byte| *byte > 0xA0));
    GB18030.decode_without_bom_handling_and_without_replacement(bytes).filter(|_| paired).ok_or_else(|| {
        let line = valid.split(|byte| *byte == b'\n').count();
        let message = say!(
            "line {line} is not UTF-8 text; save the file as UTF-8",
            "第 {line} 行不是 UTF-8 文本，请另存为 UTF-8"
        );
        Problem::new("", "bad_encoding", message)
    })
}

/// Our own types always serialise.
pub fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub fn object(value: Value) -> Object {
    match value {
        Value::Object(fields) => fields,
        _ => Object::new(),
    }
}
