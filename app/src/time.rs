//! Times and lengths of time as text, on the user's clock. The server knows that clock from a cookie.

use crate::{
    i18n::tr,
    tab::{remember, spawn, tab},
};
use chrono::{Datelike, NaiveDate, TimeDelta, Timelike};
use cuecard::model::Time;
use leptos::prelude::*;
use std::time::Duration;

/// How many minutes the browser's clock is ahead of UTC at a moment.
fn browser_offset(date: &js_sys::Date) -> i32 {
    -date.get_timezone_offset() as i32
}

/// How many minutes the user's clock is ahead of UTC now.
pub fn utc_offset() -> i32 {
    tab().seed.with_value(|seed| seed.utc_offset)
}

/// Stores the browser's UTC offset in a cookie. Returns whether the server rendered this page with another offset.
pub fn learn_utc_offset() -> bool {
    let (assumed, real) = (utc_offset(), browser_offset(&js_sys::Date::new_0()));
    remember("offset", &real.to_string());
    tab().seed.update_value(|seed| seed.utc_offset = real);
    assumed != real
}

/// The time on the user's clock. Reactive, since only the browser knows when summer time began.
fn local(time: Time) -> Time {
    let then = || js_sys::Date::new(&(time.timestamp_millis() as f64).into());
    let minutes = if tab().ready.get() { browser_offset(&then()) } else { utc_offset() };
    time.checked_add_signed(TimeDelta::minutes(minutes.into())).unwrap_or(time)
}

/// "14:05". Reactive.
pub fn clock(time: Time) -> String {
    let time = local(time);
    format!("{:02}:{:02}", time.hour(), time.minute())
}

/// "Mar 4". Reactive.
pub fn day(time: Time) -> String {
    date(local(time).date_naive())
}

/// "Mar 4".
pub fn date(date: NaiveDate) -> String {
    const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let (name, month, day) = (MONTHS[date.month0() as usize], date.month(), date.day());
    trf!("{name} {day}", "{month}月{day}日")
}

/// "Mar 4 14:05". Reactive.
pub fn stamp(time: Time) -> String {
    format!("{} {}", day(time), clock(time))
}

/// "5 min ago", or the day once it is a week past. Reactive.
pub fn relative(time: Time) -> String {
    let seconds = (tab().now.get() - time.timestamp_millis()) / 1000;
    let (n, en, zh) = match seconds.abs() {
        0..60 => return tr("just now", "刚刚").into(),
        n @ 60..3600 => (n / 60, "min", "分钟"),
        n @ 3600..86_400 => (n / 3600, "h", "小时"),
        n @ 86_400..604_800 => (n / 86_400, "d", "天"),
        _ => return day(time),
    };
    if seconds < 0 { trf!("in {n} {en}", "{n} {zh}后") } else { trf!("{n} {en} ago", "{n} {zh}前") }
}

/// A `<time>` that keeps itself current, with the exact time on hover. The API writes "never" as the start of 1970.
pub fn ago(time: Time) -> AnyView {
    if time == Time::UNIX_EPOCH {
        return view! { <span>{tr("Never", "从未")}</span> }.into_any();
    }
    let exact = move || format!("{}:{:02}", stamp(time), time.second());
    view! { <time title=exact>{move || relative(time)}</time> }.into_any()
}

/// The units of a length of time: seconds in it, then its name for one, for many and in Chinese.
pub const UNITS: [(f64, &str, &str, &str); 4] = [
    (1.0, "second", "seconds", "秒"),
    (60.0, "minute", "minutes", "分钟"),
    (3600.0, "hour", "hours", "小时"),
    (86_400.0, "day", "days", "天"),
];

/// The largest of [`UNITS`] that measures this many seconds exactly.
pub fn unit_of(seconds: f64) -> usize {
    UNITS.iter().rposition(|(size, ..)| seconds >= *size && seconds % size == 0.0).unwrap_or(0)
}

/// "90 minutes".
pub fn duration(seconds: f64) -> String {
    let (size, one, many, zh) = UNITS[unit_of(seconds)];
    let (n, en) = (seconds / size, if seconds == size { one } else { many });
    trf!("{n} {en}", "{n} {zh}")
}

/// Waits, in the browser.
pub async fn sleep(milliseconds: u64) {
    let (done, wait) = futures::channel::oneshot::channel();
    set_timeout(move || _ = done.send(()), Duration::from_millis(milliseconds));
    _ = wait.await;
}

/// Debounces `source`.
pub fn settled(source: Signal<String>, milliseconds: u64) -> Signal<String> {
    let still = RwSignal::new(source.get_untracked());
    Effect::new(move || {
        let value = source.get();
        spawn(async move {
            sleep(milliseconds).await;
            if source.try_get_untracked().as_ref() == Some(&value) && still.try_get_untracked().as_ref() != Some(&value)
            {
                still.set(value);
            }
        });
    });
    still.into()
}
