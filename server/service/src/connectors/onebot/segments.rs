//! A OneBot message as its segments, whether it came as a list or as a string with codes such as `[CQ:at,qq=123]`.

use serde_json::{Value, json};

const CODE_START: &str = "[CQ:";

#[derive(Debug, PartialEq)]
pub struct Segment {
    pub kind: String,
    pub data: Value,
}

pub fn read(message: &Value) -> Vec<Segment> {
    let segment = |json: &Value| Some(Segment { kind: json["type"].as_str()?.into(), data: json["data"].clone() });
    match message {
        Value::String(string) => from_string(string),
        Value::Array(list) => list.iter().filter_map(segment).collect(),
        single => segment(single).into_iter().collect(),
    }
}

/// Reads a string with CQ codes. It is split before anything is unescaped, so that what a user typed never becomes a
/// code.
fn from_string(mut rest: &str) -> Vec<Segment> {
    let mut segments = Vec::new();
    while let Some((before, opened)) = rest.split_once(CODE_START)
        && let Some((code, after)) = opened.split_once(']')
    {
        segments.extend(text(before));
        let mut fields = code.split(',');
        let kind = fields.next().unwrap_or_default().into();
        let pairs = fields.filter_map(|field| field.split_once('='));
        let data = pairs.map(|(key, value)| (key, unescape(&value.replace("&#44;", ",")))).collect();
        segments.push(Segment { kind, data });
        rest = after;
    }
    segments.extend(text(rest));
    segments
}

fn text(escaped: &str) -> Option<Segment> {
    (!escaped.is_empty()).then(|| Segment { kind: "text".into(), data: json!({"text": unescape(escaped)}) })
}

/// `&amp;` comes last, so that an escape which a user typed stays as it was.
fn unescape(text: &str) -> String {
    text.replace("&#91;", "[").replace("&#93;", "]").replace("&amp;", "&")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::generators::seeded;
    use proptest::prelude::*;

    const TRICKY: &str = r"(\[CQ:|\[|\]|&amp;|&#91;|&#44;|&|,|=|at|好){1,12}";

    fn escape(text: &str) -> String {
        text.replace('&', "&amp;").replace('[', "&#91;").replace(']', "&#93;")
    }

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn whatever_was_escaped_comes_back(typed in TRICKY, value in TRICKY) {
            let string = format!("{}[CQ:image,url={}]", escape(&typed), escape(&value).replace(',', "&#44;"));
            let expected = json!([{"type": "text", "data": {"text": typed}}, {"type": "image", "data": {"url": value}}]);
            prop_assert_eq!(from_string(&string), read(&expected));
        }

        #[test]
        fn any_string_has_segments_and_no_more_codes_than_it_closes(string in TRICKY) {
            let segments = from_string(&string);
            prop_assert!(!segments.is_empty());
            prop_assert!(segments.iter().filter(|it| it.kind != "text").count() <= string.matches(']').count());
        }
    }
}
