//! The pictures of characters. They are stored as they came, without the text that a PNG carries.

use crate::caller::Caller;
use crate::editing::{Edit, Stored, retry};
use crate::error::{Error, Result};
use crate::service::Service;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cuecard::api::AvatarList;
use cuecard::model::Character;
use cuecard::{Problem, make, say};
use cuecard_store::digest;
use cuecard_store::tables::pictures;
pub use cuecard_store::tables::pictures::Picture;

pub const MAX_BYTES: usize = 8 << 20;

const PNG: &[u8] = b"\x89PNG\r\n\x1A\n";
/// The chunks that hold a card, which must not be handed out with its picture.
const TEXT_CHUNKS: [&[u8]; 4] = [b"tEXt", b"zTXt", b"iTXt", b"eXIf"];

/// Takes a PNG, JPEG, WebP or GIF file.
pub fn read(file: &[u8]) -> Result<Picture, Problem> {
    let is_at = |at: usize, signature: &[u8]| file.get(at..).is_some_and(|rest| rest.starts_with(signature));
    let kinds: [(usize, &[u8], &str); 4] = [
        (0, PNG, "image/png"),
        (0, b"\xFF\xD8\xFF", "image/jpeg"),
        (8, b"WEBP", "image/webp"),
        (0, b"GIF8", "image/gif"),
    ];
    let Some((.., media_type)) = kinds.into_iter().find(|(at, signature, _)| is_at(*at, signature)) else {
        let message = say!("the picture is no PNG, JPEG, WebP or GIF file", "图片不是 PNG、JPEG、WebP 或 GIF 文件");
        return Err(Problem::new("", "bad_picture", message));
    };
    let parts = if is_at(0, PNG) { without_text(file) } else { vec![file] };
    if parts.iter().map(|part| part.len()).sum::<usize>() > MAX_BYTES {
        return Err(too_large());
    }
    let data = STANDARD.encode(parts.concat());
    Ok(Picture { digest: digest(&[&data]), media_type: media_type.into(), data })
}

fn too_large() -> Problem {
    let limit = MAX_BYTES >> 20;
    Problem::new("", "too_large", say!("the picture is over the limit of {limit} MiB", "图片超过了 {limit} MiB 的上限"))
}

/// Returns the PNG's signature and all its chunks but those of text. A chunk is its length, its type, its data and a
/// checksum.
fn without_text(png: &[u8]) -> Vec<&[u8]> {
    let (mut parts, mut rest) = (vec![PNG], png.get(PNG.len()..).unwrap_or_default());
    while let Some(length) = rest.first_chunk().map(|length| u32::from_be_bytes(*length) as usize)
        && let Some((chunk, after)) = rest.split_at_checked(length.saturating_add(12))
    {
        if !TEXT_CHUNKS.contains(&&chunk[4..8]) {
            parts.push(chunk);
        }
        rest = if &chunk[4..8] == b"IEND" { &[] } else { after };
    }
    // What is left of a file that was cut off counts toward the limit.
    parts.push(rest);
    parts
}

/// A picture as it is served.
pub struct File {
    pub digest: String,
    pub media_type: String,
    pub bytes: Vec<u8>,
}

pub async fn get(service: &Service, caller: &Caller, character: &str) -> Result<File> {
    let id = service.refresh().await?.character_id(character).to_owned();
    caller.check_character(&id)?;
    let Picture { digest, media_type, data } =
        service.store.read(pictures::get(&id)).await?.ok_or(Error::NotFound("Picture", "头像"))?;
    Ok(File { digest, media_type, bytes: STANDARD.decode(data).map_err(Error::internal)? })
}

pub async fn list(service: &Service) -> Result<AvatarList> {
    Ok(make!(AvatarList { avatars: service.store.read(pictures::digests()).await? }))
}

/// Stores the character's picture. `None` removes it.
pub async fn set(service: &Service, character: &str, picture: Option<Picture>) -> Result<()> {
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        let id = Character::find(&edit.library, edit.library.character_id(character))?.id;
        edit.also(picture.as_ref().map_or_else(|| pictures::delete(&id), |picture| pictures::save(&id, picture)));
        edit.commit().await
    })
    .await
}
