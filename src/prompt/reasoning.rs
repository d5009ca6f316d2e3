//! Tells a model's thinking from its reply, where both come in one text.

const TAGS: [(&str, &str); 2] = [("<think>", "</think>"), ("<thinking>", "</thinking>")];

/// The reasoning with the space after it, and the reply. Some chat templates write the opening tag themselves, so a
/// closing one is enough. Reasoning that was cut off leaves no reply.
pub fn split(text: &str) -> (&str, &str) {
    let closed_at = TAGS.iter().filter_map(|(_, close)| Some(text.rfind(close)? + close.len())).max();
    let reply = match closed_at {
        Some(end) => text.get(end..).unwrap_or_default().trim_start(),
        None if TAGS.iter().any(|(open, _)| text.trim_start().starts_with(open)) => "",
        None => text,
    };
    text.split_at(text.len() - reply.len())
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn reasoning_ends_at_its_last_closing_tag() {
        assert_eq!(split("<think>嗯</think>\n\n好。"), ("<think>嗯</think>\n\n", "好。"));
        assert_eq!(split("Hm.</thinking>Yes."), ("Hm.</thinking>", "Yes."));
        assert_eq!(split(" <think>Let me"), (" <think>Let me", ""));
        assert_eq!(split("Write <think> first."), ("", "Write <think> first."));
    }
}
