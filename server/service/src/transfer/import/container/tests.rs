use super::*;
use crate::testing::generators::{check_parser, damaged_bytes, unless_refused, zipped};
use base64::engine::general_purpose::STANDARD;
use png::text_metadata::{EncodableTextChunk, ITXtChunk, TEXtChunk, ZTXtChunk};
use proptest::strategy::Union;

const CARD: &str = r#"{"name":"阿芜"}"#;

fn picture(before: &[impl EncodableTextChunk], after: &[impl EncodableTextChunk]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = png::Encoder::new(&mut bytes, 2, 2).write_header().unwrap();
    before.iter().for_each(|chunk| writer.write_text_chunk(chunk).unwrap());
    writer.write_image_data(&[0; 4]).unwrap();
    after.iter().for_each(|chunk| writer.write_text_chunk(chunk).unwrap());
    writer.finish().unwrap();
    bytes
}

fn either_side<T: EncodableTextChunk>(chunk: T) -> [Vec<u8>; 2] {
    let (some, none): ([T; 1], [T; 0]) = ([chunk], []);
    [picture(&some, &none), picture(&none, &some)]
}

fn archive(files: &[(&str, &[u8])]) -> Vec<u8> {
    zipped(files.iter().copied())
}

fn containers() -> Vec<Vec<u8>> {
    let text = STANDARD.encode(CARD);
    let mut packed = ITXtChunk::new("chara", &text);
    packed.compressed = true;
    let charx = archive(&[("assets/a.png", b"PK\x03\x04 is not an entry"), ("card.json", CARD.as_bytes())]);
    let pictures = [
        either_side(TEXtChunk::new("chara", &text)),
        either_side(TEXtChunk::new("Chara", format!("{}\r\n", text.trim_end_matches('=')))),
        either_side(ZTXtChunk::new("ccv3", &text)),
        either_side(ITXtChunk::new("chara", &text)),
        either_side(packed),
    ];
    let behind_jpeg = [b"\xFF\xD8\xFF\xE0 a picture \xFF\xD9", charx.as_slice()].concat();
    pictures.into_iter().flatten().chain([charx, behind_jpeg]).collect()
}

#[test]
fn the_card_is_found_in_every_container() {
    for (number, bytes) in containers().iter().enumerate() {
        assert_eq!(unwrap(bytes), Ok(Some(CARD.into())), "container {number}");
    }
}

#[test]
fn ccv3_wins_over_chara() {
    let bytes =
        picture(&[TEXtChunk::new("chara", STANDARD.encode("{}"))], &[ZTXtChunk::new("ccv3", STANDARD.encode(CARD))]);
    assert_eq!(unwrap(&bytes), Ok(Some(CARD.into())));
}

#[test]
fn text_is_no_container() {
    for bytes in [&b""[..], b"{}", b"\xEF\xBB\xBF[]", b"\xFF\xFE{\x00}\x00"] {
        assert_eq!(unwrap(bytes), Ok(None));
    }
}

#[test]
fn other_files_are_refused_by_name() {
    let with = |keyword: &str, text: &str| either_side(TEXtChunk::new(keyword, text))[1].clone();
    let cut = |bytes: Vec<u8>| bytes[..bytes.len() - 30].to_vec();
    for (bytes, words) in [
        (b"\xFF\xD8\xFF\xE0 a picture".to_vec(), "JPEG"),
        (b"RIFF\0\0\0\0WEBPVP8 ".to_vec(), "WebP"),
        (archive(&[("notes.txt", b"hello")]), "no card.json"),
        (archive(&[("manifest.json", b"{}"), ("characters/a/character.json", b"{}")]), "Backyard"),
        (archive(&[("card.json", &vec![b' '; MAX_CARD_BYTES + 1])]), "limit of 32 MiB"),
        (cut(archive(&[("card.json", b"{}")])), "cut off"),
        (with("Software", "paint"), "only a picture"),
        (with("chara", "rcc||rccv1||abc"), "RisuAI"),
        (with("chara", "not base64!"), "not base64"),
        (cut(with("chara", &STANDARD.encode(CARD))), "cut off"),
    ] {
        let message = unwrap(&bytes).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_damaged_container_is_read_or_refused_with_a_cause() {
    let files = Union::new(containers().into_iter().map(damaged_bytes));
    check_parser(500, files, |bytes| unless_refused(unwrap(&bytes).map_err(Into::into)).is_some());
}
