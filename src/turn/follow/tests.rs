use super::*;
use crate::testing::seeded;
use proptest::prelude::*;

fn line(role: &str, content: &str) -> ChatMessage {
    ChatMessage { role: role.into(), content: content.into() }
}

/// The recorded turns of one conversation id, kept as the server keeps them.
#[derive(Default)]
struct Recorder {
    nodes: Vec<Node>,
    /// Each turn's message and reply.
    texts: Vec<String>,
}

impl Recorder {
    fn run(&mut self, seen: Seen, reply: &str) -> Placement {
        let placement = place(&self.nodes, &seen);
        for node in &mut self.nodes {
            if placement.take_back.contains(&node.id) {
                assert_eq!(std::mem::replace(&mut node.fate, Fate::TakenBack), Fate::Stands);
            } else if placement.put_back.contains(&node.id) {
                assert_eq!(std::mem::replace(&mut node.fate, Fate::Stands), Fate::TakenBack);
            }
        }
        if placement.continues.is_none() {
            let id = self.nodes.len().to_string();
            let repeated = self.nodes.iter().find(|node| Some(&node.id) == placement.repeats.as_ref());
            let (root, position) =
                repeated.map_or((id.clone(), self.nodes.len() as i64), |it| (it.root.clone(), it.position));
            let marks = Marks { replies: vec![wording::digest(reply)], ..seen.marks() };
            let parent_id = placement.parent_id.clone();
            self.nodes.push(Node { id, parent_id, root, position, fate: Fate::Stands, marks });
            self.texts.push(format!("{}|{reply}", seen.message));
        }
        placement
    }

    fn send(&mut self, history: &[ChatMessage], message: &str, generation_type: &str, reply: &str) -> Placement {
        self.run(Seen { generation_type, ..seen(history, message) }, reply)
    }

    fn standing(&self) -> Vec<&str> {
        let mut standing: Vec<_> =
            self.nodes.iter().zip(&self.texts).filter(|(node, _)| node.fate == Fate::Stands).collect();
        standing.sort_by_key(|(node, _)| node.position);
        standing.into_iter().map(|(_, text)| text.as_str()).collect()
    }
}

fn seen<'a>(history: &'a [ChatMessage], message: &'a str) -> Seen<'a> {
    Seen {
        history: Some(history),
        message,
        has_conversation_id: true,
        follows: true,
        names: &["Mira"],
        ..Seen::default()
    }
}

fn chat(texts: &[&str]) -> Vec<ChatMessage> {
    texts.iter().zip(["user", "assistant"].iter().cycle()).map(|(text, role)| line(role, text)).collect()
}

fn recorded(texts: &[&str]) -> Recorder {
    let mut recorder = Recorder::default();
    for end in (0..texts.len()).step_by(2) {
        recorder.send(&chat(&texts[..end]), texts[end], "", texts[end + 1]);
    }
    recorder
}

#[test]
fn lines_are_known_as_clients_send_them_back() {
    for sent_back in
        ["Come in.\nSit.", " Come in.  \nSit. ", "Mira: Come in.\nSit.", "<think>Hm.</think>Come in. Sit.<cue/>"]
    {
        let mut recorder = recorded(&["one", "Come in.\nSit.", "two", "B"]);
        recorder.send(&chat(&["Lin：one", sent_back]), "three", "", "C");
        assert_eq!(recorder.standing(), ["one|Come in.\nSit.", "three|C"], "{sent_back}");
    }
}

#[test]
fn an_edited_reply_is_no_evidence() {
    let mut recorder = recorded(&["one", "A", "two", "B"]);
    assert_eq!(recorder.send(&chat(&["one", "A", "two", "B!"]), "three", "", "C"), Placement::default());
}

#[test]
fn of_like_exchanges_the_longest_match_is_the_parent() {
    let mut recorder = recorded(&["one", "A", "ok", "Ok", "two", "B", "ok", "Ok"]);
    recorder.send(&chat(&["one", "A", "ok", "Ok"]), "three", "", "C");
    assert_eq!(recorder.standing(), ["one|A", "ok|Ok", "three|C"]);
}

#[test]
fn a_stale_swipe_type_replaces_nothing() {
    let mut recorder = recorded(&["one", "A"]);
    assert!(recorder.send(&[], "Name this chat.", "swipe", "Title").take_back.is_empty());
    let mut recorder = recorded(&["ok", "A"]);
    recorder.send(&chat(&["ok", "A"]), "ok", "swipe", "B");
    assert_eq!(recorder.standing(), ["ok|A", "ok|B"]);
}

#[test]
fn the_second_of_two_like_exchanges_can_be_deleted() {
    let mut recorder = recorded(&["one", "A", "go on", "Hm.", "go on", "Hm."]);
    recorder.send(&chat(&["one", "A", "go on", "Hm."]), "two", "", "B");
    assert_eq!(recorder.standing(), ["one|A", "go on|Hm.", "two|B"]);
}

#[test]
fn speaking_twice_in_one_round_keeps_the_first_reply() {
    let history = chat(&["one", "A"]);
    for (first_speaker, kept) in [("Mira: B", 3), ("Otto: B", 2)] {
        let mut recorder = recorded(&["one", "A", "two", "B"]);
        recorder.run(Seen { trailing: &[first_speaker.into(), "Bo: C".into()], ..seen(&history, "two") }, "D");
        assert_eq!(recorder.standing().len(), kept, "{first_speaker}");
    }
}

#[test]
fn a_greeting_starts_a_chat_only_with_a_type_and_a_conversation_id() {
    let greeting = [line("assistant", "Welcome.")];
    for (generation_type, has_conversation_id, left) in [("normal", true, 1), ("", true, 2), ("normal", false, 2)] {
        let mut recorder = Recorder::default();
        for message in ["helo", "hello"] {
            recorder.run(Seen { generation_type, has_conversation_id, ..seen(&greeting, message) }, message);
        }
        assert_eq!(recorder.standing().len(), left);
    }
}

#[test]
fn only_this_characters_reply_is_continued() {
    let recorder = recorded(&["one", "A", "two", "B"]);
    let ending = |text: &str| place(&recorder.nodes, &Seen { trailing: &[text.into()], ..seen(&[], "one") });
    assert_eq!((ending("Mira: A").continues, ending("A").take_back), (Some("0".into()), vec!["1".to_owned()]));
    assert_eq!([ending("Otto: A").continues, ending("*She looks up*").continues], [None, None]);
}

#[test]
fn a_key_that_does_not_follow_only_regenerates() {
    let mut recorder = recorded(&["one", "A", "two", "B"]);
    let history = chat(&["one", "A"]);
    let again = Seen { follows: false, request: "m3", ..seen(&history, "three") };
    recorder.run(again, "C");
    recorder.run(again, "D");
    assert_eq!(recorder.standing(), ["one|A", "two|B", "three|D"]);
}

#[derive(Clone, Debug)]
enum Move {
    Send(u8),
    Swipe,
    /// Shows an earlier state of the chat again, as swiping back or returning to a branch does.
    Return(prop::sample::Index),
    EditAndRegenerate(prop::sample::Index, u8),
    Delete(prop::sample::Index),
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let index = any::<prop::sample::Index>;
    let one = prop_oneof![
        3 => (0..3u8).prop_map(Move::Send),
        1 => Just(Move::Swipe),
        1 => index().prop_map(Move::Return),
        1 => (index(), 0..3u8).prop_map(|(at, text)| Move::EditAndRegenerate(at, text)),
        1 => index().prop_map(Move::Delete),
    ];
    prop::collection::vec(one, 1..40)
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn the_turns_that_stand_are_those_of_the_visible_chat(moves in moves()) {
        let mut recorder = Recorder::default();
        let mut visible = vec![line("assistant", "Welcome.")];
        let mut earlier = vec![visible.clone()];
        for (number, one) in moves.into_iter().enumerate() {
            let exchanges = visible.len() / 2;
            let (kept, message, generation_type) = match one {
                Move::Send(text) => (exchanges, text.to_string(), "normal"),
                Move::Swipe if exchanges > 0 => (exchanges - 1, visible[visible.len() - 2].content.clone(), "swipe"),
                Move::EditAndRegenerate(at, text) if exchanges > 0 => (at.index(exchanges), text.to_string(), "regenerate"),
                Move::Return(at) => {
                    visible = at.get(&earlier).clone();
                    continue;
                }
                Move::Delete(at) => {
                    visible.truncate(1 + 2 * at.index(exchanges + 1));
                    continue;
                }
                _ => continue,
            };
            visible.truncate(1 + 2 * kept);
            let reply = format!("Reply {number}");
            recorder.send(&visible, &message, generation_type, &reply);
            visible.extend([line("user", &message), line("assistant", &reply)]);
            earlier.push(visible.clone());
            let replayed: Vec<_> = visible[1..].chunks(2).map(|pair| format!("{}|{}", pair[0].content, pair[1].content)).collect();
            prop_assert_eq!(recorder.standing(), replayed);
        }
    }

    #[test]
    fn a_history_without_evidence_takes_nothing_back(
        exchanges in prop::collection::vec((0..3u8, 0..2u8), 1..20),
        kept_lines in 0..6usize,
        examples in prop::collection::vec(0..2u8, 0..2),
    ) {
        let (mut windowed, mut fixed, mut lines) = (Recorder::default(), Recorder::default(), Vec::new());
        // The examples are exchanges that may also really happen.
        let examples: Vec<_> = examples.iter().flat_map(|text| chat(&[&text.to_string(), "0"])).collect();
        for (message, reply) in exchanges {
            let (message, reply) = (message.to_string(), reply.to_string());
            let window = &lines[lines.len().saturating_sub(kept_lines)..];
            prop_assert!(windowed.send(window, &message, "", &reply).take_back.is_empty());
            prop_assert!(fixed.send(&examples, &message, "", &reply).take_back.is_empty());
            lines.extend(chat(&[&message, &reply]));
        }
    }
}
