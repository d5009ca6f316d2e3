//! Whether a connector's `allow` and `deny` lists let a user or a chat in.

use cuecard::api::Connector;

pub const EVERYONE: &str = "*";

#[derive(Debug, PartialEq)]
pub enum Access {
    Allowed,
    Denied,
    /// Neither list names the user or the chat.
    Unknown,
}

pub fn of(connector: &Connector, user_id: &str, conversation_id: &str) -> Access {
    let is_listed = |list: &[String]| {
        list.iter().any(|entry| entry == EVERYONE || entry == user_id || is_within(conversation_id, entry))
    };
    if is_listed(&connector.deny) {
        Access::Denied
    } else if is_listed(&connector.allow) {
        Access::Allowed
    } else {
        Access::Unknown
    }
}

/// Whether the conversation is this chat or one of its topics.
pub fn is_within(conversation_id: &str, chat_id: &str) -> bool {
    let is_topic = |rest: &str| rest.starts_with(':') && chat_id.ends_with(|last: char| last.is_ascii_digit());
    conversation_id.strip_prefix(chat_id).is_some_and(|rest| rest.is_empty() || is_topic(rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use cuecard::make;

    fn access(allow: &str, deny: &str, user_id: &str, conversation_id: &str) -> Access {
        let list = |entries: &str| entries.split_whitespace().map(String::from).collect();
        of(&make!(Connector { allow: list(allow), deny: list(deny) }), user_id, conversation_id)
    }

    #[test]
    fn an_entry_is_a_user_or_a_chat_with_its_topics_and_deny_wins() {
        assert_eq!(access("", "", "1", "qq:private:1"), Access::Unknown);
        assert_eq!(access("1", "", "1", "qq:group:9"), Access::Allowed);
        assert_eq!(access("telegram:-9", "", "telegram:1", "telegram:-9:4"), Access::Allowed);
        assert_eq!(access("telegram:-9 telegram qq:group", "", "telegram:1", "telegram:-90"), Access::Unknown);
        assert_eq!(access("*", "telegram:1", "telegram:1", "telegram:-9"), Access::Denied);
        assert_eq!(access("1", "qq:group:9", "1", "qq:group:9"), Access::Denied);
    }
}
