//! Reads JSON as people write it: numbers as ids, numeric strings, `"true"`, null for an absent field, and a list as
//! one comma-separated string. What still does not fit is refused with its JSON pointer.

use crate::{Problem, problem::pointer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};
use serde_json::Value;
use std::fmt;

pub fn read<T: DeserializeOwned>(value: Value) -> Result<T, Problem> {
    T::deserialize(Lenient(value)).map_err(|Refusal(problem)| problem)
}

/// A finite number, written as one or as text.
pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => number.as_f64(),
        Value::String(text) => narrow(text.trim()).parse().ok().filter(|n: &f64| n.is_finite()),
        _ => None,
    }
}

/// JSON for a number, without a fraction when it is whole.
pub fn json_number(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 9e15 { (number as i64).into() } else { number.into() }
}

/// Text, or a number that stands for its digits, such as a QQ id.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(n) if n.is_f64() => n.as_f64().map(|n| json_number(n).to_string()),
        Value::Number(n) => Some(n.to_string()),
        _ => None,
    }
}

/// Minutes after midnight of `HH:MM`, `H:MM` or `HH:MM:SS`, in either width. `24:00` ends the day.
pub fn minute_of_day(text: &str) -> Result<u32, Problem> {
    let narrow = narrow(text);
    let parts: Option<Vec<u32>> = narrow.split(':').map(|part| part.trim().parse().ok()).collect();
    match parts.as_deref() {
        Some(&[hour @ 0..24, minute @ 0..60] | &[hour @ 0..24, minute @ 0..60, 0..60]) => Ok(hour * 60 + minute),
        Some([24, 0]) => Ok(24 * 60),
        _ => Err(mismatch(&text.into(), "a time such as 08:30", "时间，如 08:30")),
    }
}

/// Turns full-width digits, letters and punctuation into ASCII.
pub(crate) fn narrow(text: &str) -> String {
    text.chars().map(crate::text::narrow).collect()
}

const LIST_SEPARATORS: [char; 3] = [',', '，', '、'];

/// The items of a list that is written as one text. A comma inside a `/pattern/flags` separates nothing.
pub fn split_list(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim_start();
    let items = std::iter::from_fn(move || {
        let protected = pattern_length(rest).unwrap_or(0);
        let end = rest.get(protected..)?.find(LIST_SEPARATORS).map_or(rest.len(), |at| protected + at);
        let (item, after) = (!rest.is_empty()).then(|| rest.split_at(end))?;
        rest = after.strip_prefix(LIST_SEPARATORS).unwrap_or(after).trim_start();
        Some(item.trim())
    });
    items.filter(|item| !item.is_empty())
}

/// The length of the `/pattern/` that the text starts with. `/help, /stop` is two commands, and no pattern.
fn pattern_length(text: &str) -> Option<usize> {
    let source = text.strip_prefix('/')?;
    let is_escaped = |at: usize| source.get(..at).is_some_and(|before| before.ends_with('\\'));
    let (end, _) = source.match_indices('/').find(|(at, _)| !is_escaped(*at))?;
    let (inside, after) = source.split_at(end);
    let after_flags = after.get(1..)?.trim_start_matches(|flag| PATTERN_FLAGS.contains(flag)).trim_start();
    let is_whole = after_flags.is_empty() || after_flags.starts_with(LIST_SEPARATORS);
    (is_whole && !inside.trim_end().ends_with(LIST_SEPARATORS)).then_some(end + 2)
}

/// The flags that may follow a JavaScript pattern.
pub const PATTERN_FLAGS: &str = "gimsuy";

pub(crate) fn mismatch(found: &Value, en: &str, zh: &str) -> Problem {
    let found = crate::text::clip(&found.to_string(), 60);
    Problem::new("", "wrong_type", say!("expected {en}, found {found}", "应为{zh}，实际是 {found}"))
}

#[derive(Debug)]
struct Refusal(Problem);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Refusal {}

impl de::Error for Refusal {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        let cause = crate::text::clip(&cause.to_string(), 300);
        Self(Problem::new("", "invalid", say!("{cause}", "无效的值：{cause}")))
    }

    fn unknown_variant(found: &str, choices: &'static [&'static str]) -> Self {
        Self(crate::spelling::not_a_choice(found, choices))
    }
}

struct Lenient(Value);

impl Lenient {
    fn refuse<T>(&self, en: &str, zh: &str) -> Result<T, Refusal> {
        Err(Refusal(mismatch(&self.0, en, zh)))
    }

    fn whole(&self) -> Result<i64, Refusal> {
        match self.0.as_i64().or_else(|| json_number(number(&self.0)?).as_i64()) {
            Some(whole) => Ok(whole),
            None => self.refuse("a whole number", "整数"),
        }
    }

    /// What is no number at all is left for its reader to refuse.
    fn require_range(&self, least: f64, most: f64) -> Result<(), Refusal> {
        let message = match number(&self.0) {
            Some(found) if found > most => say!("the number is too large", "这个数太大了"),
            Some(found) if found < least && least < 0.0 => say!("the number is too far below 0", "这个数太小了"),
            _ => return Ok(()),
        };
        Err(Refusal(Problem::new("", "out_of_range", message)))
    }

    fn entries(self, skip_nulls: bool) -> Result<Entries, Refusal> {
        match self.0 {
            Value::Object(map) => Ok(Entries { rest: map.into_iter(), skip_nulls, current: None }),
            _ => self.refuse("an object", "对象"),
        }
    }
}

macro_rules! same_as {
    ($target:ident: $($method:ident)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
            self.$target(visitor)
        })*
    };
}

/// Serde's own refusal of a number that is too large would name the Rust type.
macro_rules! within_range {
    ($target:ident: $($method:ident $kind:ty),*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
            self.require_range(<$kind>::MIN.into(), <$kind>::MAX.into())?;
            self.$target(visitor)
        })*
    };
}

impl<'de> de::Deserializer<'de> for Lenient {
    type Error = Refusal;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        self.0.deserialize_any(visitor).map_err(de::Error::custom)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        let word = text(&self.0).map(|text| text.trim().to_ascii_lowercase());
        match (self.0.as_bool(), word.as_deref()) {
            (Some(true), _) | (_, Some("true" | "1" | "yes" | "on")) => visitor.visit_bool(true),
            (Some(false), _) | (_, Some("false" | "0" | "no" | "off")) => visitor.visit_bool(false),
            _ => self.refuse("true or false", " true 或 false"),
        }
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        visitor.visit_i64(self.whole()?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        match self.0.as_u64().or(u64::try_from(self.whole().unwrap_or(-1)).ok()) {
            Some(count) => visitor.visit_u64(count),
            None => self.refuse("a whole number, 0 or more", "不小于 0 的整数"),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        number(&self.0).map_or_else(|| self.refuse("a number", "数字"), |number| visitor.visit_f64(number))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        match self.0 {
            Value::String(text) => visitor.visit_string(text),
            _ => text(&self.0).map_or_else(|| self.refuse("text", "文本"), |text| visitor.visit_string(text)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        let items = match self.0 {
            Value::Array(items) => items,
            Value::String(text) => split_list(&text).map(Value::from).collect(),
            Value::Number(_) => vec![self.0],
            _ => return self.refuse("a list", "列表"),
        };
        visitor.visit_seq(Items(items.into_iter().enumerate()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Refusal> {
        visitor.visit_map(self.entries(false)?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Refusal> {
        visitor.visit_map(self.entries(true)?)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Refusal> {
        match self.0.as_str() {
            Some(word) => visitor.visit_enum(word.trim().to_ascii_lowercase().into_deserializer()),
            None => self.refuse("text", "文本"),
        }
    }

    within_range!(deserialize_i64: deserialize_i8 i8, deserialize_i16 i16, deserialize_i32 i32);
    within_range!(deserialize_u64: deserialize_u8 u8, deserialize_u16 u16, deserialize_u32 u32);
    same_as!(deserialize_f64: deserialize_f32);
    same_as!(deserialize_string: deserialize_str);

    serde::forward_to_deserialize_any! {
        char bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct identifier ignored_any
    }
}

struct Items(std::iter::Enumerate<std::vec::IntoIter<Value>>);

impl<'de> de::SeqAccess<'de> for Items {
    type Error = Refusal;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Refusal> {
        let Some((index, item)) = self.0.next() else { return Ok(None) };
        seed.deserialize(Lenient(item)).map(Some).map_err(|Refusal(p)| Refusal(p.under(&format!("/{index}"))))
    }
}

struct Entries {
    rest: serde_json::map::IntoIter,
    skip_nulls: bool,
    current: Option<(String, Value)>,
}

impl<'de> de::MapAccess<'de> for Entries {
    type Error = Refusal;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Refusal> {
        self.current = self.rest.find(|(_, value)| !(self.skip_nulls && value.is_null()));
        let Some((key, _)) = &self.current else { return Ok(None) };
        let read = seed.deserialize(key.as_str().into_deserializer());
        read.map(Some).map_err(|Refusal(p)| Refusal(p.under(&pointer("", key))))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Refusal> {
        let (key, value) = self.current.take().unwrap_or_default();
        seed.deserialize(Lenient(value)).map_err(|Refusal(p)| Refusal(p.under(&pointer("", &key))))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comma_inside_a_pattern_separates_nothing() {
        for (text, expected) in [
            ("sun，/mo{1,3}n/i, /a\\/,b/、 ,tide,", &["sun", "/mo{1,3}n/i", "/a\\/,b/", "tide"][..]),
            ("/help, /stop, /i", &["/help", "/stop", "/i"]),
            ("/usr/bin,/", &["/usr/bin", "/"]),
        ] {
            assert_eq!(super::split_list(text).collect::<Vec<_>>(), expected);
        }
    }
}
