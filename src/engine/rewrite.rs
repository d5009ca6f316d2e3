//! The regex replacements of `reply_replace`.

use crate::Message;
use regex::Regex;

const MAX_REPLY_BYTES: usize = 4 << 20;

pub(super) fn replace(regex: &Regex, reply: &str, with: &str) -> Result<String, Message> {
    let (mut rewritten, mut end) = (String::new(), 0);
    for (found, captures) in regex.captures_iter(reply).filter_map(|captures| Some((captures.get(0)?, captures))) {
        rewritten.push_str(reply.get(end..found.start()).unwrap_or_default());
        captures.expand(with, &mut rewritten);
        end = found.end();
        if rewritten.len() > MAX_REPLY_BYTES {
            return Err(say!(
                "a rewritten reply is limited to {MAX_REPLY_BYTES} bytes",
                "改写后的回复最多 {MAX_REPLY_BYTES} 字节"
            ));
        }
    }
    Ok(rewritten + reply.get(end..).unwrap_or_default())
}

/// Escapes every dollar sign that names no group, such as that of a price. `${name}` names one, and so do `$1` to `$9`
/// if the regex has that many.
pub(super) fn literal_dollars(regex: &Regex, with: &str) -> String {
    let mut parts = with.split('$');
    let head = parts.next().unwrap_or_default().to_owned();
    parts.fold(head, |text, part| {
        let mut rest = part.chars();
        match rest.next().and_then(|c| c.to_digit(10)) {
            Some(group) if group > 0 && (group as usize) < regex.captures_len() => {
                format!("{text}${{{group}}}{}", rest.as_str())
            }
            _ if part.starts_with('{') && !part.starts_with("{{") => format!("{text}${part}"),
            _ => format!("{text}$${part}"),
        }
    })
}
