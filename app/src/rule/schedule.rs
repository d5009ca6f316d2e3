//! Controls for times of day, days of the week and cron lines.

use super::values::{text, words};
use crate::prelude::*;
use cuecard::{catalog::WEEKDAYS, validate};

/// `HH:MM`, which is all that a time box accepts.
fn clock(text: &str) -> String {
    let minute = validate::minute_of_day(text).map(|minute| minute.min(24 * 60 - 1));
    minute.map(|minute| format!("{:02}:{:02}", minute / 60, minute % 60)).unwrap_or_default()
}

/// A half-typed time reads as empty, and is not passed on.
pub fn time_box(label: String, get: Bind<String>) -> AnyView {
    let value = Bind::new(move || clock(&get.get()), move |time: String| _ = (!time.is_empty()).then(|| get.set(time)));
    view! { <TextInput label value kind="time" bare=true /> }.into_any()
}

pub(super) fn time_range(label: &str, value: Bind<Value>) -> AnyView {
    let end = |at: usize, label: String| {
        let set = move |time: String| {
            let mut ends = [0, 1].map(|end| value.get()[end].clone());
            ends[at] = time.into();
            value.set(ends.to_vec().into());
        };
        time_box(label, Bind::new(move || text(&value.get()[at]), set))
    };
    let (from, to) = (end(0, trf!("{label}: from", "{label}：从")), end(1, trf!("{label}: to", "{label}：到")));
    view! { <div class="joined">{from}<span class="muted">{tr("and", "至")}</span>{to}</div> }.into_any()
}

/// The days in a list, counted from Monday.
pub(super) fn days(value: &Value) -> Vec<usize> {
    let day = |word: &String| Some(validate::weekday(word).ok()?.num_days_from_monday() as usize);
    words(value).iter().filter_map(day).collect()
}

fn day_buttons(label: &str, chosen: Bind<Vec<usize>>) -> AnyView {
    let button = |day: usize| {
        let name = WEEKDAYS[day].label.get(lang());
        let flip =
            move |_| chosen.set((0..7).filter(|other| chosen.get().contains(other) != (*other == day)).collect());
        view! {
            <button type="button" aria-label=name aria-pressed=move || chosen.get().contains(&day).to_string() on:click=flip>
                {lang().pick(name.get(..2), name.strip_prefix('周'))}
            </button>
        }
    };
    view! { <div class="days" role="group" aria-label=label.to_owned()>{(0..7).map(button).collect_view()}</div> }
        .into_any()
}

pub(super) fn weekdays(label: &str, value: Bind<Value>) -> AnyView {
    let set = move |days: Vec<usize>| value.set(days.into_iter().map(|day| WEEKDAYS[day].value).collect());
    day_buttons(label, Bind::new(move || days(&value.get()), set))
}

/// The time and the days, counted from Monday, of a cron line that says no more than that.
pub(super) fn weekly(cron: &str) -> Option<(String, Vec<usize>)> {
    let [minute, hour, "*", "*", days] = cron.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let time = Some(clock(&format!("{hour}:{minute}"))).filter(|time| !time.is_empty())?;
    let mut found = Vec::new();
    for part in days.replace('*', "1-7").split(',') {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let day = |text: &str| text.parse::<usize>().ok().filter(|day| *day <= 7);
        found.extend((day(first)?..=day(last)?).map(|day| (day + 6) % 7));
    }
    Some((time, (0..7).filter(|day| found.contains(day)).collect()))
}

fn cron_line(time: &str, days: &[usize]) -> String {
    let minute = validate::minute_of_day(time).unwrap_or(8 * 60);
    let listed: Vec<String> = days.iter().map(|day| ((day + 1) % 7).to_string()).collect();
    let days = if listed.len().is_multiple_of(7) { "*".into() } else { listed.join(",") };
    format!("{} {} * * {days}", minute % 60, minute / 60)
}

/// A time and days to click, beside the line itself for whatever they cannot say.
pub(super) fn cron(label: &str, line: Bind<String>) -> AnyView {
    let read = move || weekly(&line.get()).unwrap_or_default();
    let time = Bind::new(move || read().0, move |time: String| line.set(cron_line(&time, &read().1)));
    let days = Bind::new(move || read().1, move |days: Vec<usize>| line.set(cron_line(&read().0, &days)));
    view! {
        <div class="row schedule">
            {time_box(tr("Time", "时间").into(), time)}
            {day_buttons(tr("Days", "星期"), days)}
            <TextInput label value=line class="mono" placeholder="0 8 * * *" bare=true />
        </div>
    }
    .into_any()
}

#[test]
fn simple_cron_lines_read_as_a_time_and_days() {
    assert_eq!(weekly("5 8 * * 1-3,0"), Some(("08:05".into(), vec![0, 1, 2, 6])));
    assert_eq!(cron_line("08:05", &[0, 1, 2, 6]), "5 8 * * 1,2,3,0");
    assert_eq!(weekly("0 23 * * *").map(|(time, days)| cron_line(&time, &days)).as_deref(), Some("0 23 * * *"));
    for other in ["", "*/5 * * * *", "0 8 1 * *", "0 8 * * */2", "0 8 * * 9", "0 25 * * *"] {
        assert_eq!(weekly(other), None, "{other}");
    }
}
