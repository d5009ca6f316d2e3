//! Recognises a line when a client sends it back: trimmed, without reasoning or the hidden tag, perhaps with a name
//! in front. Lines are compared by digest, so that a turn's record holds no text.

use crate::api::ChatMessage;
use crate::prompt::{cue, reasoning};
use crate::text::stable_hash;

/// A hash of a text that ignores white space. It is stored, so it must stay the same in every release.
pub type Digest = i64;

/// The longest name that is looked for in front of a line.
const MAX_NAME_BYTES: usize = 120;

pub fn digest(text: &str) -> Digest {
    stable_hash(&[&text.split_whitespace().collect::<String>()]) as Digest
}

/// The digest of a message's first paragraph. A user's line is known by that alone, since a client may append an
/// instruction to it for one request.
pub fn opening(message: &str) -> Digest {
    digest(message.trim_start().split("\n\n").next().unwrap_or_default())
}

/// A digest of a whole history.
pub fn history(lines: &[ChatMessage]) -> Digest {
    stable_hash(&lines.iter().flat_map(|line| [&line.role, line.content.trim()]).collect::<Vec<_>>()) as Digest
}

/// A reply as the user saw it.
pub fn spoken(reply: &str) -> String {
    let may_have_tags = reply.contains('<') || reply.contains('＜');
    if may_have_tags { reasoning::split(&cue::read(reply, "").0).1 } else { reply.into() }
}

/// The name in front of a line, and the rest.
pub fn split_name(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.trim_start().split_once([':', '：'])?;
    (name.len() <= MAX_NAME_BYTES && !name.contains('\n')).then_some((name.trim(), rest))
}

/// The line as it stands, and without a name in front.
pub fn readings(line: &str) -> impl Iterator<Item = &str> {
    [line].into_iter().chain(split_name(line).map(|(_, rest)| rest))
}

/// The digests of a reply as it stands, and as a client may have changed it: without a name that the model wrote in
/// front, and with the user's and the character's name in place of their macros.
pub fn forms(reply: &str, user: &str, character: &str) -> Vec<Digest> {
    let filled = reply.replace("{{user}}", user).replace("{{char}}", character);
    let mut forms: Vec<Digest> = readings(reply).chain((filled != reply).then_some(&*filled)).map(digest).collect();
    forms.dedup();
    forms
}

/// The line without this speaker's own name in front, which a model may copy from the script that it was shown.
pub fn unsigned<'a>(line: &'a str, speaker: &str) -> &'a str {
    split_name(line).filter(|(name, _)| *name == speaker).map_or(line, |(_, rest)| rest.trim_start())
}

/// A reply with the words of `say` actions after it, each behind a blank line.
pub fn followed_by(reply: &str, said: &[String]) -> String {
    let parts = [reply].into_iter().chain(said.iter().map(String::as_str));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}
