//! Reads Telegram's updates. New kinds keep appearing, so whatever is not understood is passed over.

use crate::connectors::download::MAX_PICTURE_BYTES;
use crate::connectors::incoming::{Incoming, Piece, Update};
use cuecard::engine::clock;
use cuecard::model::Time;
use serde_json::Value;
use std::fmt;

/// What the ids of users and of conversations start with.
pub const PREFIX: &str = "telegram:";

/// The fields of a message that hold something other than text, with what the model is told of each.
const MEDIA: [(&str, &str); 11] = [
    ("photo", "[picture]"),
    ("sticker", "[sticker]"),
    ("animation", "[animation]"),
    ("video", "[video]"),
    ("video_note", "[video]"),
    ("voice", "[voice message]"),
    ("audio", "[audio]"),
    ("document", "[file]"),
    ("location", "[location]"),
    ("contact", "[contact]"),
    ("poll", "[poll]"),
];

/// A chat, or one topic of it. `Display` writes its conversation id.
#[derive(Debug, PartialEq)]
pub struct Chat {
    pub id: i64,
    pub topic: Option<i64>,
}

impl Chat {
    pub fn read(conversation_id: &str) -> Option<Self> {
        let numbers = conversation_id.strip_prefix(PREFIX)?;
        Some(match numbers.split_once(':') {
            Some((id, topic)) => Self { id: id.parse().ok()?, topic: Some(topic.parse().ok()?) },
            None => Self { id: numbers.parse().ok()?, topic: None },
        })
    }
}

impl fmt::Display for Chat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}", self.id)?;
        self.topic.map_or(Ok(()), |topic| write!(f, ":{topic}"))
    }
}

pub struct Bot {
    id: i64,
    pub username: String,
}

impl Bot {
    pub fn read(me: &Value) -> Self {
        Self { id: me["id"].as_i64().unwrap_or_default(), username: text(&me["username"]).into() }
    }

    fn is_called(&self, username: &str) -> bool {
        username.eq_ignore_ascii_case(&self.username)
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn read(update: &Value, bot: &Bot) -> Option<Update> {
    let is_edit = update.get("message").is_none();
    let message = update.get(if is_edit { "edited_message" } else { "message" })?;
    let chat_id = message["chat"]["id"].as_i64()?;
    if let Some(moved) = moved(message, chat_id) {
        return Some(moved);
    }
    // An anonymous admin or a channel writes as a chat, beside a dummy user.
    let sender = message.get("sender_chat").filter(|chat| chat.is_object()).unwrap_or(&message["from"]);
    let sender_id = sender["id"].as_i64().filter(|id| *id != bot.id)?;
    let (id, date) = (message["message_id"].as_i64()?, message[if is_edit { "edit_date" } else { "date" }].as_i64());
    let edit = if is_edit { format!(":{}", update["update_id"]) } else { String::new() };
    // A plain reply has a thread id too, which must not be sent back.
    let topic = message["message_thread_id"].as_i64().filter(|_| message["is_topic_message"] == true);
    // In a topic, a line that replies to nothing replies to the topic's creation.
    let quoted = Some(&message["reply_to_message"]).filter(|quoted| quoted.get("forum_topic_created").is_none());
    let quoted = quoted.unwrap_or(&Value::Null);

    let mut incoming = Incoming {
        id: id.to_string(),
        // Message ids start over in each bot's chat with a user, so the bot's id is part of this.
        fingerprint: format!("{}:{id}{edit}", bot.id),
        is_edit,
        is_editable: true,
        conversation_id: Chat { id: chat_id, topic }.to_string(),
        is_group: matches!(text(&message["chat"]["type"]), "group" | "supergroup"),
        chat_title: text(&message["chat"]["title"]).into(),
        user_id: format!("{PREFIX}{sender_id}"),
        user_name: name(sender),
        is_from_bot: sender["is_bot"] == true,
        sent_at: date.and_then(|date| Time::from_timestamp(date, 0)).unwrap_or_else(clock::now),
        pieces: Vec::from_iter(media(message)),
        pictures: Vec::from_iter(picture(message)),
        album: text(&message["media_group_id"]).into(),
        reply_to: quoted["message_id"].as_i64().map(|id| id.to_string()).unwrap_or_default(),
        is_for_bot: quoted["from"]["id"] == bot.id,
    };
    read_text(text(&message["text"]), &message["entities"], bot, &mut incoming);
    read_text(text(&message["caption"]), &message["caption_entities"], bot, &mut incoming);
    let has_content = !incoming.text(Some("")).is_empty();
    has_content.then(|| Update::Message(Box::new(incoming)))
}

/// Reads the notice that a group has become a supergroup, which Telegram sends to both the old chat and the new.
fn moved(message: &Value, chat_id: i64) -> Option<Update> {
    let (from, to) = match (message["migrate_from_chat_id"].as_i64(), message["migrate_to_chat_id"].as_i64()) {
        (Some(from), _) => (from, chat_id),
        (None, to) => (chat_id, to?),
    };
    let [from, to] = [from, to].map(|id| Chat { id, topic: None }.to_string());
    Some(Update::Moved { from, to })
}

fn name(sender: &Value) -> String {
    let full = format!("{} {}", text(&sender["first_name"]), text(&sender["last_name"]));
    let names = [full.trim(), text(&sender["title"]), text(&sender["username"])];
    names.into_iter().find(|name| !name.is_empty()).unwrap_or_default().into()
}

fn media(message: &Value) -> Option<Piece> {
    let (field, label) = MEDIA.into_iter().find(|(field, _)| !message[field].is_null())?;
    Some(Piece::Other(format!("{label}{} ", text(&message[field]["emoji"]))))
}

/// The file id of the largest size that is not too large.
fn picture(message: &Value) -> Option<String> {
    let sizes = message["photo"].as_array().into_iter().flatten();
    let fitting = sizes.filter(|size| size["file_size"].as_u64().unwrap_or_default() <= MAX_PICTURE_BYTES as u64);
    Some(fitting.max_by_key(|size| size["width"].as_u64())?["file_id"].as_str()?.into())
}

/// Adds the text, cut at its mentions. An entity's place counts UTF-16 units.
fn read_text(words: &str, entities: &Value, bot: &Bot, incoming: &mut Incoming) {
    let units: Vec<u16> = words.encode_utf16().collect();
    let place = |number: &Value| usize::try_from(number.as_u64()?).ok();
    let span = |entity: &Value| {
        let start = place(&entity["offset"])?;
        Some(start..start.checked_add(place(&entity["length"])?)?)
    };
    let mut marked: Vec<_> = entities.as_array().into_iter().flatten().filter_map(|it| Some((span(it)?, it))).collect();
    marked.sort_by_key(|(span, _)| span.start);

    let mut read = 0;
    for (span, entity) in marked {
        let kind = text(&entity["type"]);
        let (Some(before), Some(within)) = (units.get(read..span.start), units.get(span.clone())) else { continue };
        if !matches!(kind, "mention" | "text_mention" | "bot_command") {
            continue;
        }
        let written = String::from_utf16_lossy(within);
        let piece = match (kind, written.split_once('@')) {
            ("text_mention", _) if entity["user"]["id"] == bot.id => Piece::Bot,
            ("text_mention", _) => {
                Piece::Mention { user_id: format!("{PREFIX}{}", entity["user"]["id"]), name: written }
            }
            ("mention", Some((_, username))) if bot.is_called(username) => Piece::Bot,
            ("mention", Some((_, username))) => Piece::Mention { user_id: String::new(), name: username.into() },
            (_, Some((command, username))) if bot.is_called(username) => {
                incoming.is_for_bot = true;
                Piece::Typed(command.into())
            }
            (_, Some(_)) => Piece::Other(written),
            (_, None) => Piece::Typed(written),
        };
        incoming.pieces.extend(typed(before).into_iter().chain([piece]));
        read = span.end;
    }
    incoming.pieces.extend(typed(units.get(read..).unwrap_or_default()));
}

fn typed(units: &[u16]) -> Option<Piece> {
    (!units.is_empty()).then(|| Piece::Typed(String::from_utf16_lossy(units)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::generators::{check_parser, damaged};
    use serde_json::json;

    fn bot() -> Bot {
        Bot::read(&json!({"id": 9, "username": "Tea_bot"}))
    }

    /// An update with a message of Lin's in a group, and these fields.
    fn update(fields: Value) -> Value {
        let mut message = json!({
            "message_id": 5, "date": 1_900_000_000, "chat": {"id": -100, "type": "supergroup", "title": "Tea"},
            "from": {"id": 5_000_000_001_i64, "first_name": "Lin", "last_name": "Wei"},
        });
        message.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        json!({"update_id": 1, "message": message})
    }

    fn message(fields: Value) -> Incoming {
        match read(&update(fields), &bot()) {
            Some(Update::Message(message)) => *message,
            other => unreachable!("{other:?}"),
        }
    }

    #[test]
    fn mentions_are_found_by_utf16_units_in_any_case() {
        let entities =
            json!([{"type": "mention", "offset": 16, "length": 10}, {"type": "mention", "offset": 5, "length": 8}]);
        let message = message(json!({"text": "🙂🙂 @tea_BOT & @Mochi_fan", "entities": entities}));
        assert_eq!((message.text(Some("Bo")), message.typed()), ("🙂🙂 @Bo & @Mochi_fan".into(), "🙂🙂   &".into()));
        assert_eq!((message.user_id.as_str(), message.user_name.as_str()), ("telegram:5000000001", "Lin Wei"));
    }

    #[test]
    fn a_command_with_a_name_is_for_that_bot_alone() {
        let command = |text: &str| {
            message(json!({"text": text, "entities": [{"type": "bot_command", "offset": 0, "length": 14}]}))
        };
        let (ours, theirs) = (command("/start@tea_bot x"), command("/start@any_bot x"));
        assert_eq!((ours.calls_bot(), ours.typed()), (true, "/start x".into()));
        assert_eq!((theirs.calls_bot(), theirs.typed()), (false, "x".into()));
    }

    #[test]
    fn only_a_topic_is_a_conversation_of_its_own_and_its_creation_is_no_quote() {
        let created = json!({"message_id": 3, "from": {"id": 9}, "forum_topic_created": {"name": "Trips"}});
        let in_topic = message(
            json!({"text": "hi", "message_thread_id": 3, "is_topic_message": true, "reply_to_message": created}),
        );
        assert_eq!((in_topic.conversation_id.as_str(), in_topic.calls_bot()), ("telegram:-100:3", false));
        let reply = message(
            json!({"text": "hi", "message_thread_id": 3, "reply_to_message": {"message_id": 3, "from": {"id": 9}}}),
        );
        assert_eq!((reply.conversation_id.as_str(), reply.calls_bot()), ("telegram:-100", true));
        assert_eq!(Chat::read("telegram:-100:3"), Some(Chat { id: -100, topic: Some(3) }));
    }

    #[test]
    fn an_anonymous_admin_is_no_bot() {
        let message = message(
            json!({"text": "hi", "from": {"id": 1, "is_bot": true}, "sender_chat": {"id": -100, "title": "Tea"}}),
        );
        assert_eq!((message.is_from_bot, message.user_name.as_str()), (false, "Tea"));
    }

    #[test]
    fn a_photo_is_its_largest_size_and_its_caption() {
        let sizes = json!([{"file_id": "s", "width": 90}, {"file_id": "l", "width": 800}, {"file_id": "xl", "width": 9000, "file_size": 1 << 30}]);
        let message = message(json!({"photo": sizes, "caption": "my cat"}));
        assert_eq!((message.text(None), message.pictures), ("[picture] my cat".into(), vec!["l".to_owned()]));
    }

    #[test]
    fn service_messages_are_passed_over_but_for_a_move() {
        assert_eq!(read(&update(json!({"new_chat_members": []})), &bot()), None);
        assert_eq!(read(&json!({"update_id": 1, "message_reaction": {}}), &bot()), None);
        let moved = Update::Moved { from: "telegram:-7".into(), to: "telegram:-100".into() };
        assert_eq!(read(&update(json!({"migrate_from_chat_id": -7})), &bot()), Some(moved));
    }

    fn busy_update() -> Value {
        update(json!({
            "text": "🙂 @tea_bot /go@x 好", "caption": "c", "photo": [{"file_id": "f", "width": 1, "file_size": 2}],
            "entities": [
                {"type": "mention", "offset": 3, "length": 8}, {"type": "bot_command", "offset": 12, "length": 5},
                {"type": "text_mention", "offset": 18, "length": 1, "user": {"id": 4}},
            ],
            "message_thread_id": 3, "is_topic_message": true, "reply_to_message": {"message_id": 2, "from": {"id": 9}},
        }))
    }

    #[test]
    fn a_damaged_update_is_passed_over_or_can_be_answered() {
        check_parser(1000, damaged(busy_update()), |update| {
            let Some(Update::Message(message)) = read(&update, &bot()) else { return false };
            assert!(Chat::read(&message.conversation_id).is_some());
            assert!(!message.text(Some("Bo")).is_empty());
            true
        });
    }
}
