//! Time, time zones, cron lines and ids.

mod dates;

pub use dates::{local_date, moment};

use crate::{Message, Problem, model::Time, spelling::hint, text::clip};
use chrono::{SubsecRound, TimeDelta};
use chrono_tz::Tz;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// The present, to the microsecond, which is what the store keeps.
pub fn now() -> Time {
    chrono::Utc::now().trunc_subsecs(6)
}

pub fn seconds(seconds: f64) -> TimeDelta {
    TimeDelta::microseconds((seconds * 1e6) as i64)
}

pub fn zone(name: &str) -> Result<Tz, Problem> {
    let zones = || chrono_tz::TZ_VARIANTS.iter().copied();
    name.parse().ok().or_else(|| zones().find(|zone| zone.name().eq_ignore_ascii_case(name))).ok_or_else(|| {
        let Message { en, zh } = hint(name, zones().map(Tz::name));
        let name = clip(name, 60);
        let message = say!(
            "\"{name}\" is not an IANA time zone such as Asia/Shanghai{en}",
            "“{name}”不是 IANA 时区名（如 Asia/Shanghai）{zh}"
        );
        Problem::new("", "bad_timezone", message)
    })
}

/// `TZ`, else the operating system's zone, else UTC.
pub fn machine_zone() -> Tz {
    let names = [std::env::var("TZ").ok(), iana_time_zone::get_timezone().ok()];
    names.iter().flatten().find_map(|name| name.trim_start_matches(':').parse().ok()).unwrap_or(Tz::UTC)
}

/// The first moment after `after` that a cron line names.
pub fn next_cron(line: &str, zone: Tz, after: Time) -> Result<Time, String> {
    let cron: croner::Cron = line.parse().map_err(|error: croner::errors::CronError| error.to_string())?;
    let next = cron.find_next_occurrence(&after.trunc_subsecs(0).with_timezone(&zone), false);
    next.map(|time| time.to_utc()).map_err(|_| "it names no time in the future".into())
}

/// When the calendar day that holds `time` began.
pub fn start_of_day(time: Time, zone: Tz) -> Time {
    let date = time.with_timezone(&zone).date_naive();
    // Some zones skip midnight when summer time begins.
    let first = (0..3).find_map(|hour| date.and_hms_opt(hour, 0, 0)?.and_local_timezone(zone).earliest());
    first.map_or(time, |start| start.to_utc())
}

/// A prefix and twelve hex digits. They count up from a random start, which keeps a database index on them compact.
pub fn new_id(prefix: &str) -> String {
    static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| AtomicU64::new(fastrand::u64(..)));
    format!("{prefix}_{:012x}", NEXT.fetch_add(1, Ordering::Relaxed) & 0xFFFF_FFFF_FFFF)
}
