//! A cron line in words.

use crate::i18n::{join, lang, tr};
use cuecard::catalog::WEEKDAYS;
use std::ops::RangeInclusive;

const DAY_NAMES: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// More times of day than this are not listed.
const MOST_TIMES: usize = 6;

/// Marks the words of a sentence that stand out.
type Stress = fn(&str) -> String;

/// "Every Monday at 08:00". A line that is beyond these words is quoted.
pub fn in_words(line: &str, stress: Stress) -> String {
    describe(&line.to_lowercase(), stress).unwrap_or_else(|| {
        let line = stress(line.trim());
        trf!("On the schedule {line}", "按时间表{line}")
    })
}

/// The numbers that a field such as `1-5,7` or `*/2` stands for, in order. `names` are those from the range's start on.
fn numbers(field: &str, range: RangeInclusive<usize>, names: &[&str]) -> Option<Vec<usize>> {
    let number = |word: &str| {
        let named = names.iter().position(|name| word.len() == 3 && name.to_lowercase().starts_with(word));
        named.map(|place| place + range.start()).or(word.parse().ok()).filter(|number| range.contains(number))
    };
    let mut found = Vec::new();
    for part in field.split(',') {
        let (span, step) = part.split_once('/').map_or((part, None), |(span, step)| (span, Some(step)));
        let (first, last) = match span.split_once('-') {
            _ if span == "*" => (*range.start(), *range.end()),
            Some((first, last)) => (number(first)?, number(last)?),
            None if step.is_none() => (number(span)?, number(span)?),
            None => return None,
        };
        found.extend((first..=last).step_by(step.unwrap_or("1").parse().ok().filter(|step| *step > 0)?));
    }
    found.sort_unstable();
    found.dedup();
    (!found.is_empty()).then_some(found)
}

/// The step between the numbers, if they start at 0 and are evenly spaced up to `round`.
fn even_gap(numbers: &[usize], round: usize) -> Option<usize> {
    let gap = round / numbers.len();
    numbers.iter().copied().eq((0..round).step_by(gap)).then_some(gap)
}

fn listed(words: impl Iterator<Item = String>, stress: Stress) -> String {
    join(words.map(|word| stress(&word)).collect(), tr(", ", "、"), tr(" and ", "和"))
}

fn describe(line: &str, stress: Stress) -> Option<String> {
    let [minutes, hours, dates, months, weekdays] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let (minutes, hours) = (numbers(minutes, 0..=59, &[])?, numbers(hours, 0..=23, &[])?);
    let days = days(dates, months, weekdays, stress)?;
    let every_day = tr("Every day", "每天");
    if minutes.len() * hours.len() <= MOST_TIMES {
        let times = hours.iter().flat_map(|hour| minutes.iter().map(move |minute| format!("{hour:02}:{minute:02}")));
        let (days, times) = (days.as_deref().unwrap_or(every_day), listed(times, stress));
        return Some(trf!("{days} at {times}", "{days}{times}"));
    }
    let interval = interval(&minutes, &hours, stress)?;
    Some(days.map_or_else(|| crate::ui::capital(&interval), |days| trf!("{days}, {interval}", "{days}，{interval}")))
}

/// "every 15 minutes from 09:00 to 17:45".
fn interval(minutes: &[usize], hours: &[usize], stress: Stress) -> Option<String> {
    let (first, last) = (*hours.first()?, *hours.last()?);
    let is_unbroken = last - first + 1 == hours.len();
    let gap = match minutes {
        [_] if is_unbroken => 60,
        [_] => 60 * even_gap(hours, 24)?,
        _ => even_gap(minutes, 60).filter(|_| is_unbroken)?,
    };
    let gap = stress(&crate::time::duration(gap as f64 * 60.0));
    if even_gap(hours, 24).is_some() && minutes.first() == Some(&0) {
        return Some(trf!("every {gap}", "每隔{gap}"));
    }
    let [from, to] = [(first, minutes.first()?), (last, minutes.last()?)]
        .map(|(hour, minute)| stress(&format!("{hour:02}:{minute:02}")));
    Some(trf!("every {gap} from {from} to {to}", "从{from} 到{to} 每隔{gap}"))
}

/// The days in words, such as "Every Monday and Friday". `Some(None)` is every day, and `None` has no clear wording.
fn days(dates: &str, months: &str, weekdays: &str, stress: Stress) -> Option<Option<String>> {
    let chosen = numbers(weekdays, 0..=7, &DAY_NAMES)?;
    // Cron counts from Sunday, which is also 7.
    let from_monday: Vec<usize> = (0..7).filter(|day| chosen.iter().any(|chosen| (chosen + 6) % 7 == *day)).collect();
    match (dates, months) {
        ("*", "*") if from_monday.len() == 7 => Some(None),
        ("*", "*") => {
            let days = listed(from_monday.into_iter().map(|day| WEEKDAYS[day].label.get(lang()).into()), stress);
            Some(Some(trf!("Every {days}", "每{days}")))
        }
        _ if dates == "*" || weekdays != "*" => None,
        _ => {
            let dates = listed(numbers(dates, 1..=31, &[])?.iter().map(ToString::to_string), stress);
            let month = |month: usize| lang().pick(MONTHS[month - 1].into(), format!("{month} 月"));
            let months = match months {
                "*" => tr("every month", "每月").into(),
                _ => listed(numbers(months, 1..=12, &MONTHS)?.into_iter().map(month), stress),
            };
            Some(Some(trf!("On day {dates} of {months}", "{months}{dates} 日")))
        }
    }
}

#[test]
fn a_line_reads_as_words_or_is_quoted() {
    for (line, expected) in [
        ("0 8 * * *", "Every day at 08:00"),
        ("30 8,20 * * MON-WED", "Every Monday, Tuesday and Wednesday at 08:30 and 20:30"),
        ("*/15 * * * *", "Every 15 minutes"),
        ("0 */2 * * 0,6", "Every Saturday and Sunday, every 2 hours"),
        ("5 9-17 * * *", "Every 1 hour from 09:05 to 17:05"),
        ("0 9 1,15 * *", "On day 1 and 15 of every month at 09:00"),
        ("0 0 25 dec *", "On day 25 of December at 00:00"),
        ("*/7 * * * *", "On the schedule */7 * * * *"),
        ("0 8 L * *", "On the schedule 0 8 L * *"),
        ("0 8 1 * 1", "On the schedule 0 8 1 * 1"),
        ("*/0 25 * * *", "On the schedule */0 25 * * *"),
    ] {
        assert_eq!(in_words(line, |words| words.into()), expected);
    }
}
