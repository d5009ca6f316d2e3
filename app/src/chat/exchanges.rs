//! Groups a transcript's lines by turn, and groups regenerated turns as alternate versions of one exchange.

use cuecard::api::{TranscriptMessage, TurnSummary};

/// The lines of one turn, such as a message and its reply, or one line that no turn made.
#[derive(Clone, Default, PartialEq)]
pub struct Version {
    pub lines: Vec<TranscriptMessage>,
}

impl Version {
    pub fn turn(&self) -> Option<&TurnSummary> {
        self.lines.iter().find_map(|line| line.turn.as_ref())
    }

    pub fn is_taken_back(&self) -> bool {
        self.lines.iter().all(|line| line.taken_back)
    }

    /// The position of the last line. The first line may be missing, since a page can begin in the middle of a turn.
    fn position(&self) -> i64 {
        self.lines.last().map_or(0, |line| line.position)
    }
}

/// One place in a chat, with each version that it has had, oldest first.
#[derive(Clone, PartialEq)]
pub struct Exchange {
    pub versions: Vec<Version>,
}

impl Exchange {
    /// Which version the user sees. It is none once an edit or a delete has taken them all back.
    pub fn visible_index(&self) -> Option<usize> {
        self.versions.iter().rposition(|version| !version.is_taken_back())
    }

    pub fn visible(&self) -> Option<&Version> {
        self.versions.get(self.visible_index()?)
    }
}

pub fn exchanges(lines: &[TranscriptMessage]) -> Vec<Exchange> {
    let mut versions: Vec<Version> = Vec::new();
    for line in lines {
        let of_this_turn = |version: &&mut Version| version.lines.iter().any(|known| known.turn_id == line.turn_id);
        match versions.iter_mut().rfind(of_this_turn).filter(|_| !line.turn_id.is_empty()) {
            Some(version) => version.lines.push(line.clone()),
            None => versions.push(Version { lines: vec![line.clone()] }),
        }
    }
    let mut exchanges: Vec<(i64, Exchange)> = Vec::new();
    for version in versions {
        let position = version.position();
        match exchanges.binary_search_by_key(&position, |(position, _)| *position) {
            Ok(at) => exchanges[at].1.versions.push(version),
            Err(at) => exchanges.insert(at, (position, Exchange { versions: vec![version] })),
        }
    }
    exchanges.into_iter().map(|(_, exchange)| exchange).collect()
}

#[cfg(test)]
mod tests {
    use super::{TranscriptMessage, Version, exchanges};

    /// A line is its position, its turn and its text, which starts with `-` if it was taken back. An exchange is its
    /// versions, with `*` before the visible one.
    fn check(lines: &[(i64, &str, &str)], expected: &[&str]) {
        let line = |&(position, turn, text): &(i64, &str, &str)| {
            let (content, taken_back) = (text.trim_start_matches('-').into(), text.starts_with('-'));
            cuecard::make!(TranscriptMessage { position, turn_id: turn.into(), content, taken_back })
        };
        let mut found = Vec::new();
        for exchange in exchanges(&lines.iter().map(line).collect::<Vec<_>>()) {
            let describe = |(at, version): (usize, &Version)| {
                let texts: Vec<&str> = version.lines.iter().map(|line| line.content.as_str()).collect();
                format!("{}{}", if exchange.visible_index() == Some(at) { "*" } else { "" }, texts.join(" "))
            };
            found.push(exchange.versions.iter().enumerate().map(describe).collect::<Vec<_>>().join(" | "));
        }
        assert_eq!(found, expected);
    }

    #[test]
    fn a_regenerate_is_an_alternate_with_its_own_message() {
        check(&[(1, "a", "-hi"), (1, "b", "hey"), (2, "a", "-one"), (2, "b", "two")], &["hi one | *hey two"]);
    }

    #[test]
    fn a_swipe_back_shows_the_earlier_version() {
        check(&[(1, "a", "hi"), (2, "a", "one"), (1, "b", "-hi"), (2, "b", "-two")], &["*hi one | hi two"]);
    }

    #[test]
    fn a_deleted_turn_has_no_visible_version() {
        check(&[(1, "a", "-hi"), (2, "a", "-one"), (3, "b", "so"), (4, "b", "two")], &["hi one", "*so two"]);
    }

    #[test]
    fn a_page_may_begin_inside_an_exchange() {
        check(&[(1, "b", "hi"), (2, "a", "-one"), (2, "b", "two")], &["*hi two | one"]);
    }

    #[test]
    fn lines_without_a_turn_stand_alone() {
        check(&[(1, "", "hi"), (2, "", "ho"), (3, "a", "one")], &["*hi", "*ho", "*one"]);
    }
}
