//! JSON that is read one level at a time. What Cuecard only passes on stays text, and takes no more memory than that.

use crate::json;
use cuecard::{Problem, lenient, say};
use serde::de::{Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use std::{borrow::Cow, fmt};

/// The most fields of one object, and items of one list, that are taken apart.
pub const MAX_ITEMS: usize = 50_000;

/// An object's fields, in their order. Of two with one name, the later counts.
#[derive(Default)]
pub struct Fields<'a>(Vec<(String, Cow<'a, RawValue>)>);

/// A list's items.
pub struct Items<'a>(pub Vec<&'a RawValue>);

/// Serialises a value. That cannot fail for Cuecard's own types.
pub fn raw(value: &(impl Serialize + ?Sized)) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).unwrap_or_default()
}

/// The value, if it has this type.
pub fn read<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Option<T> {
    serde_json::from_str(json.get()).ok()
}

/// Text, or a number that stands for its digits.
pub fn text(json: &RawValue) -> Option<String> {
    read(json).or_else(|| lenient::text(&read::<serde_json::Number>(json)?.into()))
}

impl<'a> Fields<'a> {
    /// Reads a request's body, which [`json::readable`] has made text of.
    pub fn of_body(text: &'a str) -> Result<Self, Problem> {
        match text.trim_start().chars().next() {
            None => Ok(Self::default()),
            Some('{') => serde_json::from_str(text).map_err(|error| json::malformed(text, &error)),
            Some(_) => {
                serde_json::from_str::<&RawValue>(text).map_err(|error| json::malformed(text, &error))?;
                Err(Problem::new("", "wrong_type", say!("the body must be a JSON object", "请求体必须是 JSON 对象")))
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<&RawValue> {
        self.0.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_ref())
    }

    pub fn remove(&mut self, name: &str) -> Option<Cow<'a, RawValue>> {
        self.0.extract_if(.., |(key, _)| key == name).last().map(|(_, value)| value)
    }

    pub fn set(&mut self, name: &str, value: &(impl Serialize + ?Sized)) {
        let value = Cow::Owned(raw(value));
        match self.0.iter_mut().rfind(|(key, _)| key == name) {
            Some((_, old)) => *old = value,
            None => self.0.push((name.into(), value)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &RawValue)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_ref()))
    }

    pub fn into_owned(self) -> Fields<'static> {
        Fields(self.0.into_iter().map(|(key, value)| (key, Cow::Owned(value.into_owned()))).collect())
    }
}

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FieldsVisitor)
    }
}

impl<'de> Deserialize<'de> for Items<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(ItemsVisitor)
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((key, value)) = map.next_entry()? {
            if fields.len() == MAX_ITEMS {
                return Err(A::Error::custom(format!("an object is over the limit of {MAX_ITEMS} fields")));
            }
            fields.push((key, Cow::Borrowed(value)));
        }
        Ok(Fields(fields))
    }
}

struct ItemsVisitor;

impl<'de> Visitor<'de> for ItemsVisitor {
    type Value = Items<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            if items.len() == MAX_ITEMS {
                return Err(A::Error::custom(format!("a list is over the limit of {MAX_ITEMS} items")));
            }
            items.push(item);
        }
        Ok(Items(items))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_changed_keeps_its_text_and_its_place() {
        let mut fields: Fields =
            serde_json::from_str(r#"{"a":1,"seed":18446744073709551617,"b":[ 1.0 ],"a":2}"#).unwrap();
        assert_eq!(fields.remove("a").unwrap().get(), "2");
        fields.set("c", "你");
        assert_eq!(raw(&fields).get(), r#"{"seed":18446744073709551617,"b":[ 1.0 ],"c":"你"}"#);
    }
}
