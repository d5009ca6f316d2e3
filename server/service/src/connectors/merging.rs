//! Which of a chat's waiting messages make the next turn.

use super::incoming::Incoming;
use chrono::TimeDelta;
use cuecard::model::Time;

/// The most messages in one turn, so that someone who never pauses is answered too.
pub const MOST_MERGED: usize = 20;
/// The pictures of an album come one by one, and belong together whatever the connector's setting.
const ALBUM_WINDOW: TimeDelta = TimeDelta::seconds(1);

#[derive(Clone)]
pub struct Waiting {
    /// The key of its row in the inbox.
    pub key: String,
    pub received_at: Time,
    pub message: Incoming,
    /// A command, an edit or a stale message is never merged.
    pub stands_alone: bool,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    /// The places of the messages to take.
    Take(Vec<usize>),
    /// Their user may still be typing.
    WaitUntil(Time),
}

/// Chooses the first waiting message, and those that its user sent soon after it. Other users' messages in between are
/// left for later turns.
pub fn next(waiting: &[Waiting], window: TimeDelta, now: Time) -> Next {
    let Some(first) = waiting.first() else { return Next::Take(Vec::new()) };
    let window_after = |last: &Waiting| if last.message.album.is_empty() { window } else { window.max(ALBUM_WINDOW) };
    let (mut taken, mut last) = (vec![0], first);
    if first.stands_alone || window_after(first).is_zero() {
        return Next::Take(taken);
    }
    for (place, later) in waiting.iter().enumerate().skip(1) {
        if later.message.user_id != first.message.user_id {
            continue;
        }
        let is_same_album = !last.message.album.is_empty() && later.message.album == last.message.album;
        let is_close = !window.is_zero() && later.received_at - last.received_at <= window;
        if later.stands_alone || !(is_close || is_same_album) || taken.len() == MOST_MERGED {
            return Next::Take(taken);
        }
        taken.push(place);
        last = later;
    }
    let end = last.received_at + window_after(last);
    if end > now { Next::WaitUntil(end) } else { Next::Take(taken) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(ms: i64) -> Time {
        Time::UNIX_EPOCH + TimeDelta::milliseconds(ms)
    }

    /// A message is its user and its time. `/` marks a command, and `+` a picture of an album.
    fn check(messages: &[(&str, i64)], window_ms: i64, now_ms: i64) -> Next {
        let waiting = messages.iter().map(|&(user, ms)| Waiting {
            key: String::new(),
            received_at: at(ms),
            stands_alone: user.ends_with('/'),
            message: Incoming {
                user_id: user.trim_end_matches(['/', '+']).into(),
                album: if user.ends_with('+') { "album" } else { "" }.into(),
                ..Incoming::default()
            },
        });
        next(&waiting.collect::<Vec<_>>(), TimeDelta::milliseconds(window_ms), at(now_ms))
    }

    #[test]
    fn each_message_keeps_the_window_open() {
        let messages = [("a", 0), ("b", 100), ("a", 900), ("a", 1800)];
        assert_eq!(check(&messages, 1000, 2000), Next::WaitUntil(at(2800)));
        assert_eq!(check(&messages, 1000, 2800), Next::Take(vec![0, 2, 3]));
        assert_eq!(check(&[("a", 0), ("a", 1001)], 1000, 1001), Next::Take(vec![0]));
    }

    #[test]
    fn a_command_neither_waits_nor_joins() {
        assert_eq!(check(&[("a/", 0), ("a", 1)], 1000, 1), Next::Take(vec![0]));
        assert_eq!(check(&[("a", 0), ("a/", 1), ("a", 2)], 1000, 2), Next::Take(vec![0]));
    }

    #[test]
    fn with_no_window_only_an_album_is_merged() {
        assert_eq!(check(&[("a", 0), ("a", 0)], 0, 0), Next::Take(vec![0]));
        assert_eq!(check(&[("a+", 0), ("a+", 10)], 0, 10), Next::WaitUntil(at(1010)));
        assert_eq!(check(&[("a+", 0), ("a+", 10), ("a", 10)], 0, 10), Next::Take(vec![0, 1]));
    }

    #[test]
    fn a_user_who_never_pauses_is_answered_all_the_same() {
        assert_eq!(check(&[("a", 0); 30], 1000, 0), Next::Take((0..MOST_MERGED).collect()));
    }
}
