//! Finds the card inside a PNG or a charx, and refuses other binary files by name.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use cuecard::{Message, Problem, say};
use std::io::{Cursor, Read};

/// The most that a card may unpack to.
const MAX_CARD_BYTES: usize = 32 << 20;

/// Where a signature stands, the signature, and the format's name.
const FOREIGN: &[(usize, &[u8], &str)] = &[
    (8, b"WEBP", "WebP"),
    (0, b"GIF8", "GIF"),
    (4, b"ftyp", "AVIF/HEIC/MP4"),
    (0, b"%PDF", "PDF"),
    (0, b"\x1F\x8B", "gzip"),
    (0, b"7z\xBC\xAF", "7z"),
    (0, b"Rar!", "RAR"),
    (0, b"SQLite format 3", "SQLite"),
    (0, b"\x6F\x00", "RisuAI module (.risum)"),
];

/// The JSON inside a container, or `None` if the bytes are no container.
pub fn unwrap(bytes: &[u8]) -> Result<Option<Vec<u8>>, Problem> {
    if bytes.starts_with(b"\x89PNG") {
        return from_png(bytes).map(Some);
    }
    let jpeg = bytes.starts_with(b"\xFF\xD8\xFF");
    if jpeg || bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06") {
        // The central directory at the end finds the entries, also behind the picture that RisuAI puts in front.
        return match zip::ZipArchive::new(Cursor::new(bytes)) {
            Ok(archive) => from_charx(archive).map(Some),
            Err(_) if jpeg => Err(foreign("JPEG")),
            Err(cause) => Err(broken("zip", cause)),
        };
    }
    let signed =
        |(at, signature, _): &&(usize, &[u8], &str)| bytes.get(*at..).is_some_and(|rest| rest.starts_with(signature));
    FOREIGN.iter().find(signed).map_or(Ok(None), |(.., name)| Err(foreign(name)))
}

fn from_png(bytes: &[u8]) -> Result<Vec<u8>, Problem> {
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(bytes), png::Limits { bytes: 8 * MAX_CARD_BYTES });
    // Some card editors write wrong checksums, and chat clients read those cards all the same.
    decoder.ignore_checksums(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info().map_err(|cause| broken("PNG", cause))?;
    reader.finish().map_err(|cause| broken("PNG", cause))?;
    let mut texts = ["ccv3", "chara"].into_iter().filter_map(|keyword| text_chunk(reader.info(), keyword));
    let text = texts.find(|text| !text.as_ref().is_ok_and(|text| text.trim().is_empty()));
    let text = text.or_else(|| backyard_comment(reader.info()).map(Ok)).ok_or_else(|| {
        no_card(say!(
            "this PNG is only a picture: it holds no character card. Chat apps and image editors strip the card, so use the original file",
            "这张 PNG 只是图片，里面没有角色卡。聊天软件和修图工具会去掉角色卡数据，请使用原始文件"
        ))
    })?;
    decode(text.map_err(|cause| broken("PNG", cause))?.trim())
}

/// Backyard AI keeps its card in the EXIF user comment, in base64. `eyJ` is how a JSON object starts there.
fn backyard_comment(info: &png::Info) -> Option<String> {
    let exif = exif::Reader::new().read_raw(info.exif_metadata.as_ref()?.to_vec()).ok()?;
    let exif::Value::Undefined(comment, _) = &exif.get_field(exif::Tag::UserComment, exif::In::PRIMARY)?.value else {
        return None;
    };
    let text = str::from_utf8(comment.strip_prefix(b"ASCII\0\0\0")?).ok()?;
    text.starts_with("eyJ").then(|| text.trim_end_matches('\0').into())
}

fn text_chunk(info: &png::Info, keyword: &str) -> Option<Result<String, png::DecodingError>> {
    let wanted = |found: &str| found.eq_ignore_ascii_case(keyword);
    let plain = info.uncompressed_latin1_text.iter().find(|chunk| wanted(&chunk.keyword));
    let compressed = || {
        let mut chunk = info.compressed_latin1_text.iter().find(|chunk| wanted(&chunk.keyword))?.clone();
        Some(chunk.decompress_text_with_limit(MAX_CARD_BYTES).and_then(|()| chunk.get_text()))
    };
    let international = || {
        let mut chunk = info.utf8_text.iter().find(|chunk| wanted(&chunk.keyword))?.clone();
        Some(chunk.decompress_text_with_limit(MAX_CARD_BYTES).and_then(|()| chunk.get_text()))
    };
    plain.map(|chunk| Ok(chunk.text.clone())).or_else(compressed).or_else(international)
}

fn decode(text: &str) -> Result<Vec<u8>, Problem> {
    if text.starts_with("rcc||") {
        return Err(foreign("RisuAI rcc (encrypted)"));
    }
    let digits: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'=').collect();
    STANDARD_NO_PAD.decode(digits).map_err(|cause| {
        let message = say!("the card in this PNG is not base64: {cause}", "PNG 里的角色卡不是 base64：{cause}");
        Problem::new("", "broken_file", message)
    })
}

fn from_charx(mut archive: zip::ZipArchive<Cursor<&[u8]>>) -> Result<Vec<u8>, Problem> {
    let Some(index) = archive.index_for_name("card.json") else {
        return Err(match archive.index_for_name("manifest.json") {
            Some(_) if archive.file_names_raw().any(|name| name.starts_with(b"characters/")) => {
                foreign("Backyard AI (.byaf)")
            }
            _ => no_card(say!(
                "this zip is no charx card: it has no card.json at its root. Unpack it and import the files in it",
                "这个 zip 不是 charx 角色卡：根目录下没有 card.json。请先解压，再导入里面的文件"
            )),
        });
    };
    let entry = archive.by_index(index).map_err(|cause| broken("charx", cause))?;
    let mut json = Vec::new();
    entry.take(MAX_CARD_BYTES as u64 + 1).read_to_end(&mut json).map_err(|cause| broken("charx", cause))?;
    if json.len() > MAX_CARD_BYTES {
        let limit = MAX_CARD_BYTES >> 20;
        let message = say!("card.json is over the limit of {limit} MiB", "card.json 超过了 {limit} MiB 的上限");
        return Err(Problem::new("", "too_large", message));
    }
    Ok(json)
}

/// Refuses a format that Cuecard knows and does not read.
pub fn foreign(name: &str) -> Problem {
    let message = say!(
        "this file's format is {name}, which Cuecard does not read. Export it as a V2 or V3 card (PNG, JSON or charx) or as SillyTavern World Info",
        "这个文件的格式是 {name}，Cuecard 无法读取。请导出为 V2 或 V3 角色卡（PNG、JSON 或 charx）或 SillyTavern 世界书"
    );
    Problem::new("", "unsupported_format", message)
}

fn no_card(message: Message) -> Problem {
    Problem::new("", "no_card", message)
}

fn broken(format: &str, cause: impl std::fmt::Display) -> Problem {
    let message =
        say!("this {format} file is damaged or cut off: {cause}", "这个 {format} 文件已损坏或不完整：{cause}");
    Problem::new("", "broken_file", message)
}

#[cfg(test)]
mod tests;
