//! What a character is told of the past and of the time: its memories, the story so far, what it said first, the hour.

use super::{bullets, recall::EARLIER_LINES};
use crate::Lang;
use crate::api::ChatMessage;
use crate::catalog::WEEKDAYS;
use crate::model::{Character, Memory, Time};
use crate::text::{clip, language_of};
use chrono::{DateTime, Datelike, TimeDelta};
use chrono_tz::Tz;

/// A shorter pause than this is not mentioned to the model.
const SHORTEST_ABSENCE: TimeDelta = TimeDelta::minutes(10);

/// What has been loaded of a chat, beside its memories.
#[derive(Clone, Debug, Default)]
pub struct Past {
    /// The latest lines before the message, oldest first, for recall and for the helper model.
    pub lines: Vec<ChatMessage>,
    /// A summary of the lines that were cut from kept history.
    pub summary: String,
    /// What the character has said unasked since the user's last line, if the history lacks it.
    pub said_first: Vec<String>,
    pub user_spoke_at: Option<Time>,
}

/// The language of a turn's instructions: the character's, and failing that the chat's.
pub fn language(character: Option<&Character>, lines: &[ChatMessage], message: &str) -> Lang {
    let latest = lines.iter().rev().take(EARLIER_LINES).map(|line| line.content.as_str());
    let chat = latest.chain([message]).map(|line| clip(line, 250)).collect::<Vec<_>>().join(" ");
    character.map_or_else(|| language_of(&chat), |character| character.lang(&chat))
}

/// The text that takes the place of the user's message in a turn in which the character speaks first.
pub fn speaking_first(instruction: &str, lang: Lang) -> String {
    say!(
        "(The user has not written anything new. Write to them first, in character, with your message alone. {instruction})",
        "（对方没有发来新消息。请以角色的身份主动开口，只写你要说的话。{instruction}）"
    )
    .pick(lang)
}

/// Lists the memories. Each has its date, without which "an exam tomorrow" would stay tomorrow for ever.
pub fn memories(memories: &[Memory], now: DateTime<Tz>, lang: Lang) -> String {
    let line = |memory: &Memory| {
        // A title may be what gives the content its meaning, as in "Allergy: peanuts".
        let says_more = !crate::facts::is_excerpt(&memory.title, memory);
        let title = if says_more { format!("{}: ", clip(&memory.title, 60)) } else { String::new() };
        let (content, date) =
            (title + &clip(&memory.content, 600), memory.created_at.with_timezone(&now.timezone()).date_naive());
        let age = match (now.date_naive() - date).num_days() {
            ..=0 => say!("today", "今天"),
            1 => say!("yesterday", "昨天"),
            days => say!("{days} days ago", "{days} 天前"),
        };
        let age = age.pick(lang);
        say!("{content} (noted {date}, {age})", "{content}（记于 {date}，{age}）").pick(lang)
    };
    bullets(lang.pick("You remember:", "你记得："), memories.iter().map(line))
}

impl Past {
    pub fn story(&self, lang: Lang) -> String {
        let summary = &self.summary;
        if summary.is_empty() {
            return String::new();
        }
        say!("Earlier in this conversation:\n{summary}", "这段对话早些时候：\n{summary}").pick(lang)
    }

    pub fn own_words(&self, lang: Lang) -> String {
        let heading =
            lang.pick("Since their last message, you have written to them:", "对方上次发言之后，你主动说过：");
        bullets(heading, self.said_first.iter().map(|line| clip(line, 2000)))
    }

    pub fn time(&self, now: DateTime<Tz>, lang: Lang) -> String {
        let day = WEEKDAYS[now.weekday().num_days_from_monday() as usize].label.get(lang);
        let (date, time) = (now.date_naive(), now.format("%H:%M"));
        let clock = say!("It is {day}, {date}, {time} local time.", "现在是当地时间 {date} {day} {time}。").pick(lang);
        let absence = self.user_spoke_at.map(|then| now.to_utc() - then).filter(|away| *away >= SHORTEST_ABSENCE);
        let Some(away) = absence else { return clock };
        let (days, hours, minutes) = (away.num_days(), away.num_hours(), away.num_minutes());
        let away = match (days, hours) {
            (2.., _) => say!("{days} days", "{days} 天"),
            (_, 2..) => say!("{hours} hours", "{hours} 小时"),
            _ => say!("{minutes} minutes", "{minutes} 分钟"),
        };
        let away = away.pick(lang);
        say!("{clock} Before now, the user last wrote {away} ago.", "{clock}在此之前，对方上一次发言是 {away}前。")
            .pick(lang)
    }
}

#[cfg(test)]
mod tests {
    use super::{Past, memories};
    use crate::Lang;
    use crate::model::{Memory, Time};
    use chrono_tz::Asia::Shanghai;

    fn at(time: &str) -> Time {
        time.parse().unwrap()
    }

    #[test]
    fn a_memory_is_dated_by_the_local_calendar() {
        let exam = make!(Memory { content: "Exam tomorrow.".into(), created_at: at("2031-03-01T15:30:00Z") });
        let now = at("2031-03-01T16:30:00Z").with_timezone(&Shanghai);
        assert_eq!(memories(&[exam], now, Lang::En), "You remember:\n- Exam tomorrow. (noted 2031-03-01, yesterday)");
    }

    #[test]
    fn a_title_is_given_where_the_content_lacks_it() {
        let titled = |title: &str| make!(Memory { title: title.into(), content: "Peanuts, badly".into() });
        let text =
            memories(&[titled("Allergy"), titled("Peanuts…")], Time::UNIX_EPOCH.with_timezone(&Shanghai), Lang::En);
        assert!(text.contains("- Allergy: Peanuts, badly (") && text.contains("- Peanuts, badly ("), "{text}");
    }

    #[test]
    fn the_time_names_an_absence_but_not_a_pause() {
        let now = at("2031-03-04T00:05:00Z").with_timezone(&Shanghai);
        let told = |spoke, lang| Past { user_spoke_at: Some(at(spoke)), ..Past::default() }.time(now, lang);
        assert_eq!(told("2031-03-04T00:00:00Z", Lang::En), "It is Tuesday, 2031-03-04, 08:05 local time.");
        assert!(told("2031-03-01T00:00:00Z", Lang::En).ends_with("last wrote 3 days ago."));
        assert!(told("2031-03-03T00:00:00Z", Lang::Zh).ends_with("是 24 小时前。"));
    }
}
