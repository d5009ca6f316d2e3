//! Reads dates and times of day as people write them.

use crate::lenient::narrow;
use crate::model::Time;
use crate::text::clip;
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use chrono_tz::Tz;

/// The calendar day of a date, or of a moment in this zone.
pub fn local_date(text: &str, zone: Tz) -> Option<NaiveDate> {
    match DateTime::parse_from_rfc3339(text) {
        Ok(moment) => Some(moment.with_timezone(&zone).date_naive()),
        Err(_) => date_and_time(text)?.0,
    }
}

/// The moment that a local date, a local time or both name. A time without a date means its next occurrence after
/// `now`.
pub fn moment(text: &str, now: Time, zone: Tz) -> Option<Time> {
    if let Ok(moment) = DateTime::parse_from_rfc3339(text.trim()) {
        return Some(moment.to_utc());
    }
    // A local time that falls into the gap at the start of summer time is moved on by an hour.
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
    let text = narrow(&clip(text.trim(), 60));
    let date = ["%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日"]
        .iter()
        .find_map(|form| NaiveDate::parse_and_remainder(&text, form).ok());
    let rest = date.map_or(text.as_str(), |(_, rest)| rest).trim_start_matches(['T', ' ']);
    let rest = if rest.ends_with('点') { format!("{rest}0") } else { rest.trim_end_matches('分').into() };
    let forms = ["%H:%M", "%H:%M:%S%.f", "%I:%M %p", "%H点%M"];
    let time = forms.iter().find_map(|form| NaiveTime::parse_from_str(&rest, form).ok());
    (rest.is_empty() || time.is_some()).then_some((date.map(|(date, _)| date), time))
}

#[cfg(test)]
mod tests {
    use super::{local_date, moment};
    use crate::testing::{edge_number, seeded};
    use proptest::prelude::*;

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

    /// Each `#` is replaced by a number.
    #[rustfmt::skip]
    const FORMS: &[&str] = &[
        "#:#", "#:#:#.#", "#:# pm", "#点", "#点#分", "#-#-#", "#/#/# #:#", "#年#月#日 #点#", "+#-12-31 23:#", "-#-1-1",
        "+262142-12-31 #:#", "-262143-1-1 #:#", "9999-12-31T23:59:#-23:59", "2027-03-28T#:#:#Z",
    ];

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn any_date_or_time_is_read_or_refused(
            form in prop::sample::select(FORMS),
            numbers in prop::collection::vec(edge_number(), 5),
            zone in prop::sample::select(&chrono_tz::TZ_VARIANTS[..]),
        ) {
            let text = numbers.iter().fold(form.to_owned(), |text, number| text.replacen('#', number, 1));
            let now = "2027-03-27T19:00:00Z".parse().unwrap();
            // A time without a date is always still to come.
            if let (None, Some(moment)) = (local_date(&text, zone), moment(&text, now, zone)) {
                prop_assert!(moment > now || form.contains('-'));
            }
        }
    }
}
