//! Takes the fields that Cuecard uses out of an object. What is left over is what it keeps.

use cuecard::imported::{is_blank, is_spelling};
use cuecard::{Problem, lenient, model::Object, say, text};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A leftover field larger than this is dropped. It is a picture or a sound, and would make its card too large to save
/// again.
const MAX_KEPT_BYTES: usize = 256 << 10;

pub struct Fields {
    pub path: String,
    pub rest: Object,
}

impl Fields {
    pub fn new(path: &str, value: Value) -> Result<Self, Problem> {
        let rest = lenient::read(value).map_err(|problem| problem.under(path))?;
        Ok(Self { path: path.into(), rest })
    }

    /// The object under this key, or an empty one.
    pub fn child(&mut self, key: &str) -> Result<Self, Problem> {
        Ok(Self { rest: self.take(&[key])?.unwrap_or_default(), path: format!("{}/{key}", self.path) })
    }

    /// The value under the first of these names that has one, in snake case or camel case.
    pub fn take<T: DeserializeOwned>(&mut self, spellings: &[&str]) -> Result<Option<T>, Problem> {
        let given = |name: &&str| self.rest.iter().find(|(key, value)| is_spelling(key, name) && !is_blank(value));
        let Some(key) = spellings.iter().find_map(given).map(|(key, _)| key.clone()) else {
            self.rest.retain(|key, _| !spellings.iter().any(|name| is_spelling(key, name)));
            return Ok(None);
        };
        let value = self.rest.shift_remove(&key).unwrap_or_default();
        // Some files repeat a value under a second name.
        self.rest.retain(|key, other| *other != value || !spellings.iter().any(|name| is_spelling(key, name)));
        lenient::read(value).map(Some).map_err(|problem| problem.under(&format!("{}/{key}", self.path)))
    }

    pub fn text(&mut self, spellings: &[&str]) -> Result<String, Problem> {
        Ok(self.take::<String>(spellings)?.unwrap_or_default().replace("\r\n", "\n"))
    }

    pub fn words(&mut self, spellings: &[&str]) -> Result<Vec<String>, Problem> {
        let words = self.take::<Vec<Option<String>>>(spellings)?.into_iter().flatten().flatten();
        Ok(words.map(|word| word.trim().to_owned()).filter(|word| !word.is_empty()).collect())
    }

    /// Returns the fields that were not taken, with the rest of `extensions` among them.
    pub fn kept(mut self, mut extensions: Self, warnings: &mut Vec<Problem>) -> Object {
        for Self { path, rest } in [&mut self, &mut extensions] {
            rest.retain(|key, value| {
                let fits = value.to_string().len() <= MAX_KEPT_BYTES;
                if !fits {
                    let limit = MAX_KEPT_BYTES >> 10;
                    let message = say!(
                        "{key} is not used and is over {limit} KiB, so it was left out",
                        "{key} 不会被使用，且超过 {limit} KiB，因此没有导入"
                    );
                    warnings.push(Problem::new(path, "left_out", message));
                }
                fits
            });
        }
        self.rest.extend((!extensions.rest.is_empty()).then(|| ("extensions".into(), extensions.rest.into())));
        self.rest
    }
}

/// Makes an id of the name and a hash of the content. The same content always gets the same id, and other content with
/// that name another.
pub fn id_for(name: &str, content: &[&str]) -> String {
    let name: String = name.to_lowercase().chars().take(40).collect();
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let hash = format!("{:08x}", text::stable_hash(content) >> 32);
    words.chain([hash.as_str()]).collect::<Vec<_>>().join("-")
}
