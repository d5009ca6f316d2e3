//! Time, time zones, cron lines and ids.

use crate::{Message, Problem, model::Time};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound, TimeDelta};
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
        let Message { en, zh } = crate::validate::hint(name, zones().map(Tz::name));
        let name = crate::text::clip(name, 60);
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

/// The calendar day of a date, or of a moment in this zone.
pub fn local_date(text: &str, zone: Tz) -> Option<NaiveDate> {
    match DateTime::parse_from_rfc3339(text) {
        Ok(moment) => Some(moment.with_timezone(&zone).date_naive()),
        Err(_) => date_and_time(text)?.0,
    }
}

/// The moment that a local date, a local time or both name. A time alone is the next that the clock shows it.
pub fn moment(text: &str, now: Time, zone: Tz) -> Option<Time> {
    if let Ok(moment) = DateTime::parse_from_rfc3339(text.trim()) {
        return Some(moment.to_utc());
    }
    // A time that summer time skips comes an hour later.
    let in_zone = |local: NaiveDateTime| {
        let at = |hours| local.checked_add_signed(TimeDelta::hours(hours))?.and_local_timezone(zone).earliest();
        (0..3).find_map(at).map(|moment| moment.to_utc())
    };
    match date_and_time(text)? {
        (Some(date), time) => in_zone(date.and_time(time.unwrap_or_default())),
        (None, time) => {
            let (time, days) = (time?, now.with_timezone(&zone).date_naive().iter_days());
            days.take(3).filter_map(|date| in_zone(date.and_time(time))).find(|moment| *moment > now)
        }
    }
}

/// Reads `2027-05-03`, `2027/5/3` or `2027年5月3日`, then `8:30`, `08:30:15`, `8:30 pm` or `8点30`. Either may be absent.
fn date_and_time(text: &str) -> Option<(Option<NaiveDate>, Option<NaiveTime>)> {
    let text = crate::lenient::narrow(&crate::text::clip(text.trim(), 60));
    let date = ["%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日"]
        .iter()
        .find_map(|form| NaiveDate::parse_and_remainder(&text, form).ok());
    let rest = date.map_or(text.as_str(), |(_, rest)| rest).trim_start_matches(['T', ' ']);
    let rest = if rest.ends_with('点') { format!("{rest}0") } else { rest.trim_end_matches('分').into() };
    let forms = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%H点%M"];
    let time = forms.iter().find_map(|form| NaiveTime::parse_from_str(&rest, form).ok());
    (rest.is_empty() || time.is_some()).then_some((date.map(|(date, _)| date), time))
}

/// A prefix and twelve hex digits. They count up from a random start, which keeps a database index on them compact.
pub fn new_id(prefix: &str) -> String {
    static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| AtomicU64::new(fastrand::u64(..)));
    format!("{prefix}_{:012x}", NEXT.fetch_add(1, Ordering::Relaxed) & 0xFFFF_FFFF_FFFF)
}

#[cfg(test)]
mod tests {
    use super::moment;

    #[test]
    fn a_moment_is_local_and_a_time_alone_is_the_next_one() {
        // 20:00 in Berlin, on the evening before summer time begins.
        let (now, zone) = ("2027-03-27T19:00:00Z".parse().unwrap(), chrono_tz::Europe::Berlin);
        for (text, expected) in [
            ("21:30", "2027-03-27T20:30:00Z"),
            ("２１：３０：１５", "2027-03-27T20:30:15Z"),
            ("9:30pm", "2027-03-27T20:30:00Z"),
            ("20:00", "2027-03-28T18:00:00Z"),
            ("2:30", "2027-03-28T01:30:00Z"),
            ("8点", "2027-03-28T06:00:00Z"),
            ("2027-05-03", "2027-05-02T22:00:00Z"),
            ("2027年5月3日 8点30分", "2027-05-03T06:30:00Z"),
            ("2027/5/3T08:30", "2027-05-03T06:30:00Z"),
            ("2027-05-03T08:30:00+08:00", "2027-05-03T00:30:00Z"),
        ] {
            assert_eq!(moment(text, now, zone), expected.parse().ok(), "{text}");
        }
        for text in ["", "soon", "25:00", "2027-02-30", "2027-05-03 later", "8"] {
            assert_eq!(moment(text, now, zone), None, "{text}");
        }
    }
}
