//! The text that goes to the server and comes back: URLs and JSON.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Parses through a `Value`, which adds much less WASM for each type than parsing the text directly.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(serde_json::from_str::<Value>(json)?)
}

/// Deserializes a response, or returns the type's default if it does not fit.
pub fn read<T: DeserializeOwned + Default>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap_or_default()
}

/// Makes text safe as one segment of a path or one value of a query.
pub fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Appends the pairs to the path as a query, leaving out empty values.
pub fn url(path: &str, pairs: &[(&str, &str)]) -> String {
    let mut url = path.to_owned();
    for (key, value) in pairs.iter().filter(|(_, value)| !value.is_empty()) {
        url = format!("{url}{}{key}={}", if url.contains('?') { '&' } else { '?' }, encode(value));
    }
    url
}
