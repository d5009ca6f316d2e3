//! Commands: messages that start with a set word.

use crate::text::Folded;

/// The most characters in the first word of a command. A longer word is not looked at, however long the message is.
const LONGEST_WORD: usize = 100;
const MAX_ARGUMENTS: usize = 100;

/// Commands of which the message must be one. Each is a word, or a few.
#[derive(Clone, Debug)]
pub struct Commands(Vec<Command>);

#[derive(Clone, Debug)]
struct Command {
    first: String,
    rest: Vec<Folded>,
}

impl Commands {
    /// Fails with the first command that no message could match, such as a lone `/`.
    pub(crate) fn new(written: Vec<String>) -> Result<Self, String> {
        let read = |text: String| match Self::first_word(&text) {
            Some(first) => Ok(Command { first, rest: text.split_whitespace().skip(1).map(Folded::new).collect() }),
            None => Err(text),
        };
        written.into_iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    /// A text's first word without case, width, a leading `/`, `#` or `!`, or a trailing `@bot`.
    #[doc(hidden)]
    pub fn first_word(text: &str) -> Option<String> {
        let word: String =
            text.trim_start().chars().take_while(|c| !c.is_whitespace()).take(LONGEST_WORD + 1).collect();
        if word.chars().count() > LONGEST_WORD {
            return None;
        }
        let folded = Folded::new(&word);
        let bare = folded.as_str().strip_prefix(['/', '#', '!']).unwrap_or(folded.as_str());
        bare.split('@').next().filter(|word| !word.is_empty()).map(String::from)
    }

    #[doc(hidden)]
    pub fn first_words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|command| command.first.as_str())
    }

    /// The number of words in the longest command that the message starts with. `first_word` is [`Self::first_word`] of
    /// the message.
    #[doc(hidden)]
    pub fn words_matched(&self, first_word: &str, message: &str) -> Option<usize> {
        let goes_on_alike = |command: &&Command| {
            let following = message.split_whitespace().skip(1).take(command.rest.len()).map(Folded::new);
            following.eq(command.rest.iter().cloned())
        };
        let matching = self.0.iter().filter(|command| command.first == first_word).filter(goes_on_alike);
        matching.map(|command| command.rest.len() + 1).max()
    }

    /// The words that follow the command, as they were typed. `None` if the message starts with none of the commands.
    #[doc(hidden)]
    pub fn arguments<'a>(&self, message: &'a str) -> Option<Vec<&'a str>> {
        let length = self.words_matched(&Self::first_word(message)?, message)?;
        Some(message.split_whitespace().skip(length).take(MAX_ARGUMENTS).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::Commands;
    use crate::testing::{seeded, text_of};
    use proptest::prelude::*;

    #[test]
    fn a_command_stands_first_and_whole_however_it_is_typed() {
        let commands = Commands::new(["签到", "/Gift", "check in"].map(String::from).into()).unwrap();
        for (message, expected) in [
            ("签到", Some(&[][..])),
            (" ／签到\n", Some(&[])),
            ("！ＧＩＦＴ　玫瑰  Two", Some(&["玫瑰", "Two"])),
            ("#gift@mochi_bot @lin", Some(&["@lin"])),
            ("Check IN now", Some(&["now"])),
            ("check", None),
            ("你签到了吗", None),
            ("签到了", None),
            ("gifts", None),
            ("//gift", None),
            ("a gift", None),
            ("", None),
        ] {
            assert_eq!(commands.arguments(message).as_deref(), expected, "{message}");
        }
        assert_eq!(Commands::new(vec!["/".into()]).unwrap_err(), "/");
    }

    const SYNTAX: &[&str] =
        &["/", "／", "#", "！", "@", "＠bot", " ", "\t", "gift", "ＧＩＦＴ", "签到", "check in", "´"];

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn any_command_knows_itself_and_hands_over_the_words_after_it(
            command in text_of(SYNTAX, 4),
            rest in text_of(SYNTAX, 6),
        ) {
            if let Ok(commands) = Commands::new(vec![command.clone()]) {
                let message = format!("{command} {rest}");
                prop_assert_eq!(commands.arguments(&message), Some(rest.split_whitespace().collect()));
                prop_assert!(commands.arguments(&rest).is_none_or(|words| words.iter().all(|word| rest.contains(word))));
            }
        }
    }
}
