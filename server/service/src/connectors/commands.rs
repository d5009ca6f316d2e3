//! Commands. They are never merged with other messages, and those that hooks answer work in groups without a mention.

/// What Cuecard answers by itself, unless a hook has the same command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BuiltIn {
    Start,
    Reset,
}

/// Whether it is written as a command, whoever may answer it.
pub fn has_slash(text: &str) -> bool {
    text.starts_with(['/', '／'])
}

/// Reads a built-in command. `/start` may have more words, since a link to a Telegram bot adds one.
pub fn built_in(text: &str) -> Option<BuiltIn> {
    let words = text.strip_prefix(['/', '／'])?.to_lowercase();
    match words.split_whitespace().collect::<Vec<_>>()[..] {
        ["start", ..] => Some(BuiltIn::Start),
        ["reset"] => Some(BuiltIn::Reset),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_word_is_a_built_in_command() {
        let found = ["/start", "/Start ref42", "／reset", "/reset the board", "/started", "reset"].map(built_in);
        assert_eq!(found, [Some(BuiltIn::Start), Some(BuiltIn::Start), Some(BuiltIn::Reset), None, None, None]);
    }
}
