//! News of runs and lines as they are committed. Each listener follows the tables at its own pace, so it hears every
//! node, and a slow one holds up nobody.

use crate::caller::Caller;
use crate::error::Result;
use crate::service::Service;
use chrono::TimeDelta;
use cuecard::api::{ChatNotification, Notification};
use cuecard::model::ExecutionLog;
use cuecard::{engine::clock, make};
use cuecard_store::tables::feed::{self, Entry, Run, Unread};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

const BATCH: u32 = 100;
/// A listener that falls further behind than this skips to the present.
const MAX_BACKLOG: i64 = 10_000;
/// Lines that are older than this when they appear have been imported.
const MAX_AGE: TimeDelta = TimeDelta::minutes(5);
/// How long a key that was skipped may still turn up, and how many such keys are remembered.
const GAP_LIFE: Duration = Duration::from_secs(30);
const MAX_GAPS: usize = 500;

#[derive(Clone)]
pub struct Listener {
    runs: Cursor,
    lines: Cursor,
}

#[derive(Default)]
pub struct News {
    pub runs: Vec<Notification>,
    /// For the admin alone.
    pub chats: Vec<ChatNotification>,
    pub may_be_more: bool,
}

impl Listener {
    /// Hears what is committed from now on.
    pub async fn start(service: &Service) -> Result<Self> {
        let (run, line) = service.store.read((feed::latest_run(), feed::latest_line())).await?;
        Ok(Self { runs: Cursor::at(run), lines: Cursor::at(line) })
    }

    /// What has happened since the last call, as far as the caller may know.
    pub async fn catch_up(&mut self, service: &Service, caller: &Caller) -> Result<News> {
        let since = clock::now() - MAX_AGE;
        let runs = (feed::runs(&self.runs.unread()), feed::latest_run());
        let lines = caller.is_admin().then(|| (feed::lines(&self.lines.unread(), since), feed::latest_line()));
        let ((runs, latest_run), lines) = service.store.read((runs, lines)).await?;
        let (lines, latest_line) = lines.unwrap_or_default();
        let may_be_more = runs.len().max(lines.len()) >= BATCH as usize;

        let mut runs = self.runs.pass(runs, latest_run);
        runs.retain(|Run { log, channel }| caller.allows(&log.character_id, channel));
        let mut chats = self.lines.pass(lines, latest_line);
        chats.dedup();
        Ok(News { runs: runs.into_iter().map(|run| notification(run.log)).collect(), chats, may_be_more })
    }
}

fn notification(log: ExecutionLog) -> Notification {
    let ExecutionLog {
        hook_id, hook_name, event_type, conversation_id, status, display_message, event_id, test, ..
    } = log;
    make!(Notification { hook_id, hook_name, event_type, conversation_id, status, display_message, event_id, test })
}

/// How far a table has been read. PostgreSQL gives out keys before it commits, so a row can appear after one with a
/// higher key: the keys that were skipped are asked for again for a while.
#[derive(Clone)]
struct Cursor {
    highest: i64,
    gaps: BTreeMap<i64, Instant>,
}

impl Cursor {
    fn at(highest: i64) -> Self {
        Self { highest, gaps: BTreeMap::new() }
    }

    fn unread(&self) -> Unread {
        Unread { after: self.highest, missed: self.gaps.keys().copied().collect(), limit: BATCH }
    }

    /// Moves past the entries, which are in order, and answers their news. `latest` is the table's highest key.
    fn pass<T>(&mut self, entries: Vec<Entry<T>>, latest: i64) -> Vec<T> {
        let now = Instant::now();
        for &Entry { seq, .. } in &entries {
            let skipped = (self.highest + 1).max(seq - MAX_GAPS as i64)..seq;
            self.gaps.extend(skipped.map(|seq| (seq, now)));
            self.gaps.remove(&seq);
            self.highest = self.highest.max(seq);
        }
        self.gaps.retain(|_, noticed| now - *noticed < GAP_LIFE);
        while self.gaps.len() > MAX_GAPS {
            self.gaps.pop_first();
        }
        if latest - self.highest > MAX_BACKLOG {
            *self = Self::at(latest - i64::from(BATCH));
        }
        entries.into_iter().filter_map(|entry| entry.news).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(keys: &[i64]) -> Vec<Entry<i64>> {
        keys.iter().map(|&seq| Entry { seq, news: Some(seq) }).collect()
    }

    #[test]
    fn a_row_that_commits_late_is_asked_for_until_it_comes() {
        let mut cursor = Cursor::at(10);
        assert_eq!(cursor.pass(entries(&[11, 14]), 14), [11, 14]);
        assert_eq!((cursor.unread().after, cursor.unread().missed), (14, vec![12, 13]));
        assert_eq!(cursor.pass(entries(&[13, 15]), 15), [13, 15]);
        assert_eq!((cursor.unread().after, cursor.unread().missed), (15, vec![12]));
    }

    #[test]
    fn a_listener_that_is_far_behind_skips_ahead_and_remembers_few_gaps() {
        let mut cursor = Cursor::at(0);
        cursor.pass(entries(&[4000, 8000]), 8000);
        assert_eq!(cursor.unread().missed.len(), MAX_GAPS);
        cursor.pass(entries(&[8001]), 50_000);
        assert_eq!((cursor.unread().after, cursor.unread().missed), (49_900, vec![]));
    }
}
