//! JSON from bytes as people save them, within limits that bound the memory it takes.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use cuecard::model::Object;
use cuecard::text::{clip, regex};
use cuecard::{Message, Problem, lenient, say, validate};
use encoding_rs::{Encoding, GB18030, GBK, UTF_8, UTF_16BE, UTF_16LE};
use regex::{Captures, Regex};
use serde::Serialize;
use serde::de::{DeserializeOwned, Visitor};
use serde_json::{Value, json};
use std::{borrow::Cow, sync::LazyLock};

/// Leaves room below the parser's own limit for the records that input gets wrapped in.
const MAX_DEPTH: usize = 100;

/// Any text may hold this many values, and one more for each [`BYTES_A_VALUE`] of its length, up to [`MAX_VALUES`].
const FREE_VALUES: usize = 200_000;
const BYTES_A_VALUE: usize = 8;
const MAX_VALUES: usize = 4_000_000;
/// An imported file may be denser and hold more, so that the most hooks that a server takes fit into one.
const BYTES_A_FILE_VALUE: usize = 4;
const MAX_FILE_VALUES: usize = 6_000_000;
/// An array or an object that is not empty starts with room for several values.
const CONTAINER_WEIGHT: usize = 3;
/// About what one value takes once it is parsed, however short it was as text.
const PARSED_VALUE_BYTES: usize = 100;

pub fn parse(bytes: &[u8]) -> Result<Value, Problem> {
    parse_within(bytes, weight_limit)
}

/// [`parse`] for an imported file that was not compressed.
pub(crate) fn parse_file(bytes: &[u8]) -> Result<Value, Problem> {
    parse_within(bytes, |text| (FREE_VALUES + text.len() / BYTES_A_FILE_VALUE).min(MAX_FILE_VALUES))
}

/// Holds one item of an export to the most values that any file may have, however dense it is.
pub(crate) fn check_stored_weight(text: &[u8]) -> Result<(), Problem> {
    check_weight(text, MAX_FILE_VALUES)
}

fn parse_within(bytes: &[u8], weight_limit: fn(&[u8]) -> usize) -> Result<Value, Problem> {
    let text = decode(bytes)?;
    let text = text.trim_start_matches('\u{FEFF}');
    check_weight(text.as_bytes(), weight_limit(text.as_bytes()))?;
    let value = serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&without_halves(text)))
        .map_err(|error| malformed(text, &error))?;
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

/// The text that [`parse`] would read, for a caller that builds no tree of it.
pub fn readable(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    Ok(match decode(bytes)? {
        Cow::Borrowed(text) => without_halves(text.trim_start_matches('\u{FEFF}')),
        Cow::Owned(text) => without_halves(text.trim_start_matches('\u{FEFF}')).into_owned().into(),
    })
}

pub fn malformed(text: &str, error: &serde_json::Error) -> Problem {
    Problem::new("", "bad_json", explain(text, error))
}

/// About how many bytes of memory [`parse`] takes for this input.
pub fn parsed_size(bytes: &[u8]) -> usize {
    bytes.len() + weight(bytes).min(weight_limit(bytes)) * PARSED_VALUE_BYTES
}

fn check_weight(text: &[u8], limit: usize) -> Result<(), Problem> {
    // No byte adds more than an opening bracket does, so short input needs no counting.
    if text.len() * (CONTAINER_WEIGHT + 1) <= limit || weight(text) <= limit {
        return Ok(());
    }
    let message = say!(
        "the JSON is over the limit of {limit} values for its size, in which a list or an object counts as four",
        "JSON 中的值超过了该大小对应的上限 {limit} 个（每个列表或对象按四个计）"
    );
    Err(Problem::new("", "too_many_values", message))
}

fn weight_limit(text: &[u8]) -> usize {
    (FREE_VALUES + text.len() / BYTES_A_VALUE).min(MAX_VALUES)
}

/// Counts the values inside arrays and objects without building any, each container as [`CONTAINER_WEIGHT`] more.
fn weight(text: &[u8]) -> usize {
    let (mut weight, mut in_string) = (0, false);
    let mut bytes = text.iter().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => _ = bytes.next(),
            _ if in_string => {}
            b',' => weight += 1,
            b'[' | b'{' if !matches!(bytes.peek(), Some(b']' | b'}')) => weight += CONTAINER_WEIGHT + 1,
            _ => {}
        }
    }
    weight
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

/// Learns a struct's field names by letting it ask for them. Its JSON would lack those that are left out when empty.
struct FieldNames(&'static [&'static str]);

impl<'de> serde::Deserializer<'de> for &mut FieldNames {
    type Error = serde::de::value::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.0 = fields;
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(serde::de::Error::custom("only the names are wanted"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct newtype_struct
        seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// A problem for each key of `given` that is no field of such a thing as `example`.
pub fn unknown_keys<T: Serialize + DeserializeOwned>(given: &Value, example: &T) -> Vec<Problem> {
    let (mut known, mut declared) = (object(json!(example)), FieldNames(&[]));
    _ = T::deserialize(&mut declared);
    known.extend(declared.0.iter().map(|name| (name.to_string(), Value::Null)));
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

/// The pointer of each action of this type in these lists of a hook or a workflow, and in their branches.
pub(crate) fn actions_of_type(owner: &Value, lists: &[&str], kind: &str) -> Vec<String> {
    let mut found = Vec::new();
    for list in lists {
        for (index, action) in owner[list].as_array().into_iter().flatten().enumerate() {
            let (own_kind, path) = (action["type"].as_str().unwrap_or_default().trim(), format!("/{list}/{index}"));
            let inner = if own_kind == "if" { actions_of_type(action, &["then", "else"], kind) } else { Vec::new() };
            found.extend((own_kind == kind).then(|| path.clone()));
            found.extend(inner.into_iter().map(|inner| format!("{path}{inner}")));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_of(item: &str, count: usize) -> Vec<u8> {
        format!("[{}]", vec![item; count].join(",")).into_bytes()
    }

    #[test]
    fn a_field_that_is_left_out_when_empty_is_no_unknown_key() {
        let given = json!({"initiative": {}, "language": "zh", "langauge": "zh"});
        let found = unknown_keys(&given, &cuecard::model::Character::default());
        assert_eq!(found.iter().map(|problem| problem.path.as_str()).collect::<Vec<_>>(), ["/langauge"]);
    }

    #[test]
    fn punctuation_inside_text_weighs_nothing() {
        assert_eq!(weight(br#"["a,[{\",", "\\", []]"#), CONTAINER_WEIGHT + 3);
    }

    #[test]
    fn a_flood_of_tiny_values_is_refused_and_a_long_list_of_real_ones_is_not() {
        for tiny in ["0", "[0]", "{}", r#"{"a":0}"#] {
            assert_eq!(parse(&list_of(tiny, 400_000)).unwrap_err().code, "too_many_values", "{tiny}");
        }
        let entry = r#"{"content":"The tide is in.","keywords":["tide"]}"#;
        assert_eq!(parse(&list_of(entry, 20_000)).unwrap().as_array().unwrap().len(), 20_000);
    }
}
