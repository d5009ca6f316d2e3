//! Reads OneBot's events. Implementations differ, so numbers may come as text, and anything may be missing.

use super::segments::{self, Segment};
use crate::connectors::incoming::{Incoming, Piece, Update};
use cuecard::engine::clock;
use cuecard::model::Time;
use cuecard::{lenient, text::clip};
use serde_json::Value;

/// What conversation ids start with.
pub const PRIVATE: &str = "qq:private:";
const GROUP: &str = "qq:group:";

/// The segments that hold something other than text, with what the model is told of each.
const MEDIA: [(&str, &str); 10] = [
    ("image", "[图片]"),
    ("face", "[表情]"),
    ("mface", "[表情]"),
    ("record", "[语音]"),
    ("video", "[视频]"),
    ("file", "[文件]"),
    ("location", "[位置]"),
    ("forward", "[聊天记录]"),
    ("json", "[卡片]"),
    ("xml", "[卡片]"),
];

#[derive(Debug, PartialEq)]
pub enum Chat {
    Private(i64),
    Group(i64),
}

impl Chat {
    pub fn read(conversation_id: &str) -> Option<Self> {
        match conversation_id.strip_prefix(PRIVATE) {
            Some(number) => number.parse().ok().map(Self::Private),
            None => conversation_id.strip_prefix(GROUP)?.parse().ok().map(Self::Group),
        }
    }
}

pub fn number(value: &Value) -> Option<i64> {
    lenient::text(value)?.trim().parse().ok()
}

/// Returns a person's name in this group (`card`), or else their nickname.
pub fn name(person: &Value) -> String {
    let mut names = ["card", "nickname"].into_iter().filter_map(|field| lenient::text(&person[field]));
    names.find(|name| !name.trim().is_empty()).unwrap_or_default().trim().into()
}

/// Whether QQ is logged in, if the event tells.
pub fn is_online(event: &Value) -> Option<bool> {
    match event["post_type"].as_str()? {
        "meta_event" => event["status"]["online"].as_bool(),
        "notice" => (event["notice_type"] == "bot_offline").then_some(false),
        "message" => Some(true),
        _ => None,
    }
}

/// Returns `None` for an event that is not a message, and for the bot's own messages.
pub fn read(event: &Value) -> Option<Update> {
    let self_id = number(&event["self_id"]);
    let user_id = number(&event["user_id"]).filter(|id| event["post_type"] == "message" && Some(*id) != self_id)?;
    // A private message from a group's member can have a `group_id` too.
    let is_group = event["message_type"] == "group";
    let conversation_id =
        if is_group { format!("{GROUP}{}", number(&event["group_id"])?) } else { format!("{PRIVATE}{user_id}") };
    let id = clip(&lenient::text(&event["message_id"]).unwrap_or_default(), 100);
    let mut incoming = Incoming {
        fingerprint: if id.is_empty() { clock::new_id("message") } else { id.clone() },
        id,
        conversation_id,
        is_group,
        chat_title: event["group_name"].as_str().filter(|_| is_group).unwrap_or_default().into(),
        user_id: user_id.to_string(),
        user_name: name(&event["sender"]),
        sent_at: number(&event["time"]).and_then(|time| Time::from_timestamp(time, 0)).unwrap_or_else(clock::now),
        ..Incoming::default()
    };
    segments::read(&event["message"]).iter().for_each(|segment| add(segment, self_id, &mut incoming));
    let has_content = !incoming.text(Some("")).is_empty();
    has_content.then(|| Update::Message(Box::new(incoming)))
}

fn add(Segment { kind, data }: &Segment, self_id: Option<i64>, incoming: &mut Incoming) {
    let field = |name: &str| lenient::text(&data[name]).unwrap_or_default();
    match kind.as_str() {
        "text" => incoming.pieces.push(Piece::Typed(field("text"))),
        "at" if self_id.is_some() && number(&data["qq"]) == self_id => incoming.pieces.push(Piece::Bot),
        "at" => {
            let name =
                if field("qq") == "all" { "全体成员".into() } else { field("name").trim_start_matches('@').into() };
            incoming.pieces.push(Piece::Mention { user_id: field("qq"), name });
        }
        "reply" => incoming.reply_to = field("id"),
        "image" => {
            incoming.pictures.extend([field("url"), field("file")].into_iter().find(|it| it.starts_with("http")))
        }
        _ => {}
    }
    let label = MEDIA.into_iter().find(|(media, _)| media == kind);
    incoming.pieces.extend(label.map(|(_, label)| Piece::Other(label.into())));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::generators::{check_parser, damaged};
    use serde_json::json;

    /// A message of Lin's in a group, with these fields.
    fn event(fields: Value) -> Value {
        let mut event = json!({
            "post_type": "message", "message_type": "group", "time": 1_900_000_000, "self_id": 3_000_000_001_i64,
            "message_id": -77, "user_id": "2500000001", "group_id": 900, "message": "hi",
            "sender": {"nickname": "Lin", "card": "小林"},
        });
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        event
    }

    fn message(fields: Value) -> Incoming {
        match read(&event(fields)) {
            Some(Update::Message(message)) => *message,
            other => unreachable!("{other:?}"),
        }
    }

    #[test]
    fn a_string_and_a_list_of_segments_read_the_same() {
        let list = json!([
            {"type": "reply", "data": {"id": -5}}, {"type": "at", "data": {"qq": 3_000_000_001_i64}},
            {"type": "text", "data": {"text": " [a]&b "}}, {"type": "at", "data": {"qq": "7"}}, {"type": "new", "data": null},
            {"type": "image", "data": {"file": "a.jpg", "url": "https://x.test/?a=1,2&b"}},
        ]);
        let string = "[CQ:reply,id=-5][CQ:at,qq=3000000001] &#91;a&#93;&amp;b [CQ:at,qq=7][CQ:new]\
            [CQ:image,file=a.jpg,url=https://x.test/?a=1&#44;2&amp;b]";
        let read = message(json!({"message": list}));
        assert_eq!(read, message(json!({"message": string})));
        assert_eq!((read.text(Some("阿波")), read.reply_to.as_str()), ("@阿波 [a]&b @7[图片]".into(), "-5"));
        assert_eq!(read.pictures, ["https://x.test/?a=1,2&b"]);
    }

    #[test]
    fn the_card_comes_before_the_nickname_and_the_type_decides_the_chat() {
        let private = message(json!({"message_type": "private", "sender": {"nickname": "Lin", "card": " "}}));
        assert_eq!((private.conversation_id.as_str(), private.user_name.as_str()), ("qq:private:2500000001", "Lin"));
        let group = message(json!({}));
        assert_eq!((group.conversation_id.as_str(), group.user_name.as_str()), ("qq:group:900", "小林"));
    }

    #[test]
    fn own_messages_and_notices_are_passed_over() {
        for fields in [
            json!({"user_id": 3_000_000_001_i64}),
            json!({"post_type": "message_sent"}),
            json!({"post_type": "notice"}),
        ] {
            assert_eq!(read(&event(fields)), None);
        }
    }

    fn busy_event() -> Value {
        event(json!({"message": [
            {"type": "reply", "data": {"id": "1"}}, {"type": "at", "data": {"qq": "all", "name": "x"}},
            {"type": "text", "data": {"text": "好"}}, {"type": "image", "data": {"url": "http://x.test/"}},
        ]}))
    }

    #[test]
    fn a_damaged_event_is_passed_over_or_can_be_answered() {
        let with_codes = event(json!({"message": "[CQ:reply,id=1][CQ:at,qq=7]好&#91;[CQ:image,url=http://x.test/]"}));
        for sample in [busy_event(), with_codes] {
            check_parser(500, damaged(sample), |event| {
                let is_online = is_online(&event);
                let Some(Update::Message(message)) = read(&event) else { return false };
                assert_eq!(is_online, Some(true));
                assert!(Chat::read(&message.conversation_id).is_some());
                assert!(!message.text(Some("Bo")).is_empty());
                true
            });
        }
    }
}
