//! Finds the picture that goes with a card: the PNG that it is in, or its main icon.

use crate::pictures::{self, Picture};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cuecard::{Problem, say};
use serde_json::Value;
use std::io::{Cursor, Read};
use zip::ZipArchive;

/// Returns the card's picture. `file` is the PNG, charx or JSON that held the `card`. A picture that is written into
/// the card's JSON is taken out of it.
pub fn take(file: &[u8], card: &mut Value, warnings: &mut Vec<Problem>) -> Option<Picture> {
    let inline = take_inline(card);
    let found = if file.starts_with(b"\x89PNG") {
        pictures::read(file)
    } else if let Some(bytes) = inline.or_else(|| from_charx(file, card)) {
        pictures::read(&bytes)
    } else {
        return None;
    };
    found.map_err(|problem| warnings.push(left_out(&problem))).ok()
}

pub fn left_out(Problem { message, message_zh, .. }: &Problem) -> Problem {
    Problem::new("", "left_out", say!("{message}, so it was left out", "{message_zh}，因此没有导入"))
}

/// Returns the JSON pointer of an icon's `uri`: that of the icon called `main`, or else of the first.
fn icon(card: &Value) -> Option<String> {
    let assets = card["data"]["assets"].as_array()?.iter().enumerate();
    let (index, _) =
        assets.filter(|(_, asset)| asset["type"] == "icon").min_by_key(|(_, asset)| asset["name"] != "main")?;
    Some(format!("/data/assets/{index}/uri"))
}

fn take_inline(card: &mut Value) -> Option<Vec<u8>> {
    let places = icon(card).into_iter().chain(["/data/avatar".into(), "/avatar".into()]);
    places.collect::<Vec<_>>().into_iter().find_map(|place| {
        let address = card.pointer_mut(&place)?;
        let bytes = from_data_address(address.as_str()?)?;
        address.take();
        Some(bytes)
    })
}

pub fn from_data_address(address: &str) -> Option<Vec<u8>> {
    STANDARD.decode(address.strip_prefix("data:image/")?.split_once(";base64,")?.1.trim()).ok()
}

/// Reads the icon out of a charx. It reads one byte more than a picture may have, so that a larger one is refused.
fn from_charx(file: &[u8], card: &Value) -> Option<Vec<u8>> {
    let path = card.pointer(&icon(card)?)?.as_str()?.strip_prefix("embeded://")?;
    let (mut archive, mut bytes) = (ZipArchive::new(Cursor::new(file)).ok()?, Vec::new());
    archive.by_name(path).ok()?.take(pictures::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
