//! Puts a card into a PNG.

use crate::error::{Error, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cuecard::text::stable_hash;
use png::text_metadata::{EncodableTextChunk, TEXtChunk};
use serde_json::Value;

/// The signature and the header chunk, with which every PNG starts.
const HEAD_BYTES: usize = 33;
/// The shape of a card's picture in SillyTavern.
const PLAIN_SIZE: (u32, u32) = (400, 600);
const PLAIN_COLOURS: [[u8; 3]; 4] = [[90, 79, 220], [31, 132, 122], [196, 92, 74], [66, 112, 176]];

/// Returns a PNG with the card inside. `own` is the character's stored picture, which has no text chunks.
pub fn with_card(own: Option<Vec<u8>>, mut card: Value) -> Result<Vec<u8>> {
    let is_png = |file: &Vec<u8>| file.starts_with(b"\x89PNG") && file.len() > HEAD_BYTES;
    let mut file = own.filter(is_png).map_or_else(|| plain(card["name"].as_str().unwrap_or_default()), Ok)?;
    let mut chunks = Vec::new();
    // A V3 reader takes `ccv3`, and an older one the same card as V2.
    for (keyword, spec, version) in [("chara", "chara_card_v2", "2.0"), ("ccv3", "chara_card_v3", "3.0")] {
        (card["spec"], card["spec_version"]) = (spec.into(), version.into());
        TEXtChunk::new(keyword, STANDARD.encode(card.to_string())).encode(&mut chunks).map_err(Error::internal)?;
    }
    file.splice(HEAD_BYTES..HEAD_BYTES, chunks);
    Ok(file)
}

/// Draws a PNG of one colour, which is chosen by the name.
fn plain(name: &str) -> Result<Vec<u8>> {
    let ((width, height), mut file) = (PLAIN_SIZE, Vec::new());
    let colour = PLAIN_COLOURS[stable_hash(&[name]) as usize % PLAIN_COLOURS.len()];
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().map_err(Error::internal)?;
    writer.write_image_data(&colour.repeat((width * height) as usize)).map_err(Error::internal)?;
    writer.finish().map_err(Error::internal)?;
    Ok(file)
}
