//! NekoBot's times, most of which name no zone.

use chrono::{DateTime, FixedOffset, NaiveDateTime, TimeZone};
use chrono_tz::Tz;
use cuecard::model::Time;
use serde_json::Value;

/// A time as NekoBot wrote it. Times are ordered by what the local clock showed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct WrittenTime {
    local: NaiveDateTime,
    exact: Option<Time>,
}

impl WrittenTime {
    /// Returns `None` unless it is in the form of ISO 8601, as Python writes it.
    pub fn read(value: &Value) -> Option<Self> {
        let text = value.as_str()?.trim().replacen(' ', "T", 1);
        match text.parse::<DateTime<FixedOffset>>() {
            Ok(time) => Some(Self { local: time.naive_local(), exact: Some(time.to_utc()) }),
            Err(_) => Some(Self { local: text.parse().ok()?, exact: None }),
        }
    }

    /// Returns the exact moment. `zone` applies only if the time names none.
    pub fn in_zone(self, zone: Tz) -> Option<Time> {
        self.exact.or_else(|| Some(zone.from_local_datetime(&self.local).earliest()?.to_utc()))
    }
}

#[test]
fn a_time_without_a_zone_is_in_the_servers() {
    let read = |text: &str| Some(WrittenTime::read(&text.into())?.in_zone(Tz::Asia__Shanghai)?.to_rfc3339());
    for text in ["2026-05-01T20:00:00.000", "2026-05-01 20:00:00", "2026-05-01T12:00:00Z", "2026-05-01T14:00:00+02:00"]
    {
        assert_eq!(read(text).as_deref(), Some("2026-05-01T12:00:00+00:00"), "{text}");
    }
    assert_eq!(read("01/05/2026 20:00"), None);
}
