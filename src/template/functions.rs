//! The functions that a template can call: `random`, `pick` and `days_since`.

use crate::text::{clip, roll};
use crate::{clock, lenient};
use chrono_tz::Tz;
use minijinja::{Error, ErrorKind, Value, value::ValueKind};
use std::sync::atomic::{AtomicU64, Ordering};

/// Up to here every whole number is exact as a float.
const LARGEST_ROLL: f64 = 1e15;

/// A repeatable series of random numbers.
pub struct Dice {
    seed: u64,
    place: String,
    rolls: AtomicU64,
}

impl Dice {
    /// Dice with the same seed and place roll the same series.
    pub fn new(seed: u64, place: String) -> Self {
        Self { seed, place, rolls: 0.into() }
    }

    /// A whole number from 0 up to, but not including, `sides`.
    fn roll(&self, sides: f64) -> f64 {
        let number = self.rolls.fetch_add(1, Ordering::Relaxed);
        (roll(self.seed, &self.place, &number.to_string()) * sides).floor()
    }

    pub fn between(&self, one_end: &Value, other_end: &Value) -> Result<i64, Error> {
        let end = |value: &Value| {
            let text = if matches!(value.kind(), ValueKind::Number | ValueKind::String) {
                value.to_string()
            } else {
                String::new()
            };
            let number = lenient::number(&text.into()).filter(|number| number.abs() <= LARGEST_ROLL);
            number.ok_or_else(|| invalid_call("random takes two numbers, as in random(5, 20)".into()))
        };
        let (one, other) = (end(one_end)?, end(other_end)?);
        let (lowest, highest) = (one.min(other).ceil(), one.max(other).floor());
        if lowest > highest {
            return Err(invalid_call(format!("no whole number lies between {one} and {other}")));
        }
        Ok((lowest + self.roll(highest - lowest + 1.0)) as i64)
    }

    pub fn pick(&self, list: &Value) -> Result<Value, Error> {
        let is_list = matches!(list.kind(), ValueKind::Seq | ValueKind::Iterable);
        match list.len().filter(|length| is_list && *length > 0) {
            Some(length) => list.get_item_by_index(self.roll(length as f64) as usize),
            None => Err(invalid_call("pick takes a list that is not empty, as in pick([\"tea\", \"cake\"])".into())),
        }
    }
}

/// The calendar days from `date` to `today`. A date that is not set gives undefined and no error, so that a hook needs
/// no special case for a user's first check-in.
pub fn days_since(date: &Value, today: chrono::NaiveDate, zone: Tz) -> Result<Value, Error> {
    let text = date.as_str().map(str::trim);
    if date.is_undefined() || date.is_none() || text == Some("") {
        return Ok(Value::UNDEFINED);
    }
    match text.and_then(|text| clock::local_date(text, zone)) {
        Some(date) => Ok((today - date).num_days().into()),
        None => Err(invalid_call(format!(
            "days_since takes a date such as 2026-05-03, not \"{}\"",
            clip(text.unwrap_or_default(), 60)
        ))),
    }
}

fn invalid_call(cause: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, cause)
}
